"""The reasons of each side, with their quotes, their evidence and the objections to them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from skarg._utils.progress import progress_bar
from skarg.discussions._copies import wording
from skarg.discussions._passages import LEANING, Passage
from skarg.discussions._summary import SIDES

_OTHER_SIDE = {"for": "against", "against": "for"}
_AT_ONCE, _SAMPLE, _OBJECTIONS_TRIED = 1000, 3000, 25
# What a heading needs: a score for its key point, and a probability for its side.
_CLOSE, _SURE = 0.75, 0.75
# From texts and their topics to their stances and probabilities of being for.
_Judge = Callable[[list[str], list[str]], tuple[list[str], Any]]
# A comment's row, and a passage's place in it.
_Place = tuple[int, int]
# A text's position, its key point's, and the score.
_Match = tuple[int, int, float]
# A reason's number, the role, where the quote stands, and its score.
_Quote = tuple[int, str, _Place, float]


def find_reasons(
    comments: pd.DataFrame,
    passages: list[list[Passage]],
    topic: str,
    listed: dict[str, str] | None,
    analyzer: Any,
    judge: _Judge,
    verbose: bool,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a summary's ``reasons`` and ``quotes``; ``listed`` has the user's reasons."""
    originals = comments["original"].tolist()
    places = _sentences_by_side(comments["stance"], originals, passages)
    texts = {side: [passages[r][i].text for (r, i), *_ in own] for side, own in places.items()}
    reasons: list[tuple[str, str]] = []
    quotes: list[_Quote] = []

    def quote(role: str, side: str, matches: Iterable[_Match]) -> None:
        for i, number, score in matches:
            quotes.extend((len(reasons) + number, role, place, score) for place in places[side][i])

    total = sum(len(texts[side]) for side in (*SIDES, *_OTHER_SIDE))
    with progress_bar(total, "Finding reasons", verbose, "sentence") as bar:
        for side in SIDES:
            own = [reason for reason, stance in (listed or {}).items() if stance == side]
            sample = _frame(_sampled(texts[side]), topic)
            if listed is None and texts[side]:
                own = _found(clone(analyzer).set_params(key_points=None), sample, side, judge)
            if own and texts[side]:
                model = clone(analyzer).set_params(key_points=own).fit(sample)
                quote("reason", side, _matches(model, texts[side], topic, bar))
                if other := _OTHER_SIDE.get(side):
                    similar = _matches(model, texts[other], topic, bar)
                    quote("objection", other, _contradicting(similar, texts[other], own, judge))
            reasons += [(reason, side) for reason in own]
    quotes += list(_linked(quotes, passages, comments))
    return _tables(reasons, quotes, passages, originals, keep_all=listed is not None)


def _sentences_by_side(
    stances: Iterable[str], originals: list[int], passages: list[list[Passage]]
) -> dict[str, list[list[_Place]]]:
    """Return the places of each sentence that argues. A letter's stands in each of its copies."""
    found: dict[str, dict[tuple[int, str], list[_Place]]] = {side: {} for side in SIDES}
    for row, stance in enumerate(stances):
        for i, passage in enumerate(passages[row]):
            if stance in SIDES and passage.argues:
                key = originals[row], wording(passage.text)
                found[stance].setdefault(key, []).append((row, i))
    return {side: list(own.values()) for side, own in found.items()}


def _frame(texts: list[str], topic: str) -> pd.DataFrame:
    return pd.DataFrame({"text": texts, "topic": topic}, dtype=object)


def _sampled(texts: list[str]) -> list[str]:
    """Return no more than the analyzer would learn from, since ``fit`` also matches them all."""
    rows = np.random.default_rng(0).permutation(len(texts))[:_SAMPLE]
    return [texts[row] for row in sorted(rows)]


def _matches(model: Any, texts: list[str], topic: str, bar: Any) -> Iterator[_Match]:
    """Yield the texts that make a key point."""
    for start in range(0, len(texts), _AT_ONCE):
        scores = model.decision_function(_frame(texts[start : start + _AT_ONCE], topic))
        for i in np.flatnonzero(scores.max(axis=1) >= model.threshold).tolist():
            yield start + i, int(scores[i].argmax()), float(scores[i].max())
        bar.update(len(scores))


def _found(model: Any, sample: pd.DataFrame, side: str, judge: _Judge) -> list[str]:
    """Find the key points of a side, and name each by a sentence that can be its heading."""
    names = model.fit(sample).key_points_
    if not names:
        return []
    distinct, topic = sample.drop_duplicates("text"), sample["topic"][0]
    texts, scores = distinct["text"].tolist(), model.decision_function(distinct)
    # A sentence that is close to two key points would make one of them repeat the other.
    is_fit = ((scores >= _CLOSE).sum(axis=1) == 1) & [4 <= len(t.split()) <= 25 for t in texts]
    headings = []
    for name, own in zip(names, scores.T, strict=True):
        close = [texts[i] for i in np.argsort(-own)[:8] if is_fit[i] and own[i] >= _CLOSE]
        candidates = sorted(dict.fromkeys([name, *close]), key=lambda c: bool(LEANING.match(c)))
        headings.append(_heading(candidates, side, topic, judge))
    return list(dict.fromkeys(filter(None, headings)))


def _heading(candidates: list[str], side: str, topic: str, judge: _Judge) -> str | None:
    """Prefer a sentence that takes the side by itself. Concessions alone make no reason."""
    if side not in _OTHER_SIDE:
        return candidates[0]
    unopposed = []
    for sentence in candidates:
        (stance,), (p_for,) = judge([sentence], [topic])
        is_sure = max(p_for, 1 - p_for) >= _SURE
        if is_sure and stance == side:
            return sentence
        if not (is_sure and stance == _OTHER_SIDE[side]):
            unopposed.append(sentence)
    return next(iter(unopposed), None)


def _contradicting(
    matches: Iterator[_Match], texts: list[str], reasons: list[str], judge: _Judge
) -> Iterator[_Match]:
    """Of the other side's closest sentences to each reason, yield those that speak against it."""
    tried, closest = Counter[int](), []
    for match in sorted(matches, key=lambda match: -match[2]):
        tried[match[1]] += 1
        if tried[match[1]] <= _OBJECTIONS_TRIED:
            closest.append(match)
    if closest:
        verdicts = judge([texts[i] for i, *_ in closest], [reasons[n] for _, n, _ in closest])
        for (i, number, score), stance, p_for in zip(closest, *verdicts, strict=True):
            if stance == "against":
                yield i, number, score * (1 - p_for)


def _linked(
    quotes: list[_Quote], passages: list[list[Passage]], comments: pd.DataFrame
) -> Iterator[_Quote]:
    """Yield what supports or attacks a reason within a comment, and the replies that attack it."""
    given = {place: number for number, role, place, _ in quotes if role == "reason"}
    for row, own in enumerate(passages):
        for i, passage in enumerate(own):
            for target, attacks, p in passage.links if passage.argues else ():
                if (number := given.get((row, target))) is not None:
                    score = p if attacks or passage.is_evidence else p / 2
                    yield number, "objection" if attacks else "evidence", (row, i), score
    for row in comments.index[comments["relation"] == "attacks"]:
        parent = comments["parent"][row]
        numbers = {given[parent, i] for i in range(len(passages[parent])) if (parent, i) in given}
        # Where a post gives several reasons, there is no telling which one the reply is about.
        first = next((i for i, passage in enumerate(passages[row]) if passage.argues), None)
        if len(numbers) == 1 and first is not None:
            yield numbers.pop(), "objection", (row, first), 1.0


def _tables(
    reasons: list[tuple[str, str]],
    quotes: list[_Quote],
    passages: list[list[Passage]],
    originals: list[int],
    keep_all: bool,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Count the reasons, leave out found ones that only one comment gives, and sort both tables."""
    voices: list[set[int]] = [set() for _ in reasons]
    for number, role, (row, _), _score in quotes:
        if role == "reason":
            voices[number].add(originals[row])
    order = sorted(
        (number for number, own in enumerate(voices) if keep_all or len(own) > 1),
        key=lambda number: (SIDES.index(reasons[number][1]), -len(voices[number])),
    )
    ranks = {number: rank for rank, number in enumerate(order)}

    def is_in_copy(quote: _Quote) -> bool:
        return originals[quote[2][0]] != quote[2][0]

    rows = [
        (ranks[number], role, row, passages[row][i].start, passages[row][i].end, score)
        for number, role, (row, i), score in sorted(quotes, key=is_in_copy)
        if number in ranks
    ]
    names = ["reason", "role", "comment", "start", "end", "score"]
    table = pd.DataFrame(rows, columns=names).astype({"reason": int, "comment": int})
    table = table.sort_values(["reason", "role", "score"], ascending=[True, False, False])
    counted = [(*reasons[number], len(voices[number])) for number in order]
    return (
        pd.DataFrame(counted, columns=["reason", "stance", "comments"], dtype=object).astype(
            {"comments": int}
        ),
        table.drop_duplicates(names[:4], ignore_index=True),
    )
