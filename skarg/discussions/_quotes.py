"""What speaks for and against the sentences that give a reason, and the tables of a summary."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from skarg._utils.aliases import Floats
from skarg.discussions._passages import Passage
from skarg.discussions._sentences import Sentences
from skarg.discussions._sides import Judge
from skarg.discussions._stances import OTHER_SIDE, SIDES
from skarg.io import node_type

if TYPE_CHECKING:
    from skarg.mining import ArgumentMiner

# For each reason, the other side's sentences that are read, and the comments that are mined.
_OBJECTIONS_TRIED = 15
_MINED = 10
_LONGEST_MINED = 5000


class Quote(NamedTuple):
    """A part of a comment, and its ``role`` for the reason of that number."""

    reason: int
    role: str
    comment: int
    start: int
    end: int
    score: float


def objections(
    listed: dict[str, str],
    sentences: Sentences,
    closeness: Floats,
    stances: pd.Series,
    judge: Judge,
) -> Iterator[Quote]:
    """Of the other side's closest sentences to each reason, yield those that speak against it.

    ``closeness`` has each sentence's score for each reason, or 0 if that is too low for a match.
    """
    sides = stances.to_numpy()[sentences.rows]
    for number, (reason, side) in enumerate(listed.items()):
        places = np.flatnonzero(sides == OTHER_SIDE.get(side))
        scores = closeness[:, number]
        distinct = np.unique(sentences.numbers[places])
        closest = distinct[np.argsort(-scores[distinct], kind="stable")][:_OBJECTIONS_TRIED]
        closest = closest[scores[closest] > 0]
        read = judge([sentences.texts[each] for each in closest], reason)
        for each, p_for, p_neutral in zip(closest, read["p_for"], read["p_neutral"], strict=True):
            if p_for < 0.5 and p_neutral <= 0.5:
                for place in places[sentences.numbers[places] == each]:
                    passage = sentences.places[place]
                    score = scores[each] * (1 - p_for)
                    row = sentences.rows[place]
                    yield Quote(number, "objection", row, passage.start, passage.end, score)


def mined(
    given: list[Quote],
    sentences: Sentences,
    closeness: Floats,
    texts: list[str],
    miner: "ArgumentMiner",
) -> Iterator[Quote]:
    """Yield what supports or attacks the best quotes of each reason, within their comments."""
    best: dict[int, set[str]] = {}
    for quote in sorted(given, key=lambda quote: (-quote.score, texts[quote.comment])):
        own = best.setdefault(quote.reason, set())
        text = texts[quote.comment]
        # One sentence has nothing to be linked to.
        has_links = len(sentences.passages[quote.comment]) > 1
        if has_links and len(own) < _MINED and len(text) <= _LONGEST_MINED:
            own.add(text)
    chosen = sorted(set().union(*best.values()))
    documents = dict(zip(chosen, miner.predict(chosen) if chosen else [], strict=True))
    for quote in given:
        document = documents.get(texts[quote.comment])
        if document is None:
            continue
        for link in document.links:
            source = document.components[link.source]
            passages = sentences.passages[quote.comment]
            passage = _passage_at(source.start, passages)
            target = _passage_at(document.components[link.target].start, passages)
            if not passage or not target or passage == target or passage.start == quote.start:
                continue
            is_close = closeness[sentences.number_of[target.text], quote.reason] > 0
            if target.start == quote.start or is_close:
                attacks = node_type(link.label) == "CA"
                p = link.probability or 1.0
                score = p if attacks or source.label in ("fact", "experience") else p / 2
                role = "objection" if attacks else "evidence"
                yield Quote(quote.reason, role, quote.comment, passage.start, passage.end, score)


def _passage_at(offset: int, passages: list[Passage]) -> Passage | None:
    return next(
        (each for each in passages if each.argues and each.start <= offset < each.end), None
    )


def attacking_replies(
    given: list[Quote], sentences: Sentences, comments: pd.DataFrame
) -> Iterator[Quote]:
    """Yield the replies that attack a post. If it gives several reasons, there is no telling."""
    reasons_of: dict[int, set[int]] = {}
    for quote in given:
        reasons_of.setdefault(quote.comment, set()).add(quote.reason)
    for row, parent in comments["parent"][comments["relation"] == "attacks"].items():
        first = next((each for each in sentences.passages[row] if each.argues), None)
        if first and len(reasons_of.get(parent, ())) == 1:
            yield Quote(min(reasons_of[parent]), "objection", row, first.start, first.end, 1.0)


def tables(
    reasons: pd.DataFrame, quotes: list[Quote], comments: pd.DataFrame, kept: set[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Count and sort the reasons. One that is not ``kept`` must be borne out by its own side."""
    table = pd.DataFrame(quotes, columns=Quote._fields)
    table = table.astype({"reason": int, "comment": int, "start": int, "end": int, "score": float})
    table["original"] = comments["original"].to_numpy()[table["comment"]]
    counts = table[table["role"] == "reason"].groupby("reason").nunique()
    counts = counts.reindex(reasons.index, fill_value=0)
    reasons = reasons.copy()
    reasons.insert(2, "comments", counts["comment"])
    shown = reasons.index[reasons["reason"].isin(kept) | _is_borne_out(reasons, table, comments)]
    order = sorted(shown, key=lambda n: (SIDES.index(reasons["stance"][n]), -counts["comment"][n]))
    table = table[table["reason"].isin(order)].copy()
    table["reason"] = pd.Index(order, dtype=int).get_indexer(table["reason"])
    texts = comments["text"].tolist()
    places = zip(table["comment"], table["start"], table["end"], strict=True)
    table["quote"] = pd.Series([texts[row][a:b] for row, a, b in places], table.index, object)
    table["is_copy"] = table.pop("original") != table["comment"]
    keys = {"reason": True, "role": False, "score": False, "is_copy": True, "quote": True}
    table = table.sort_values(list(keys), ascending=list(keys.values())).drop(columns="is_copy")
    table = table.drop_duplicates(["reason", "role", "comment", "start"], ignore_index=True)
    return reasons.loc[order].reset_index(drop=True), table


def _is_borne_out(reasons: pd.DataFrame, quotes: pd.DataFrame, comments: pd.DataFrame) -> pd.Series:
    """Tell for each reason whether two writers give it, and fewer of the other side than not."""
    given = quotes[quotes["role"] == "reason"].drop_duplicates(["reason", "original"])
    other_sides = reasons["stance"].map(OTHER_SIDE).to_numpy()[given["reason"]]
    is_opposed = comments["stance"].to_numpy()[given["comment"]] == other_sides
    n_opposed = np.bincount(given["reason"][is_opposed], minlength=len(reasons))
    n_others = np.bincount(given["reason"][~is_opposed], minlength=len(reasons))
    return pd.Series((n_others > 1) & (n_others > n_opposed), reasons.index)
