"""From many comments to a summary: the miner, the stances and the key points, joined."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from skarg._text import analyze, clean, is_foreign, reading_once
from skarg._utils.progress import progress_bar
from skarg._utils.warning import warn
from skarg.discussions._copies import find_originals, wording
from skarg.discussions._inputs import as_frame, cells, find_columns, read_reasons
from skarg.discussions._passages import Passage, find_passages, related
from skarg.discussions._reasons import find_reasons
from skarg.discussions._summary import SIDES, TAKEN_SIDES, Summary
from skarg.discussions._threads import find_parents, inferred_relation, stated_relation
from skarg.structures import Document

_CHARACTERS_AT_ONCE = 30_000
# A comment that is set aside is lost to the reasons, so that takes more than even odds.
_OFF_TOPIC = 0.7
# What people type into a box that they may not leave empty.
_NO_ANSWER = re.compile(
    r"[\s.\-–—_/#]*+(?:n[/.\\ ]?a|nan|nil|null|none|not applicable|nothing(?: to (?:add|say))?"
    r"|no (?:further )?(?:answer|comments?|response))?[\s.!\-–—]*+",
    re.IGNORECASE,
)
# Whole answers that give a side without naming the topic, which leaves a model nothing to read.
_YES = re.compile(
    r"yes(?: please)?|(?:i )?(?:strongly )?(?:agreed?|support(?: it| this)?)|in favou?r"
)
_NO = re.compile(r"no(?: thanks| way)?|(?:i )?(?:strongly )?(?:disagree|opposed?|object)|against")


def summarize(
    comments: Any,
    topic: str,
    *,
    text: str | None = None,
    by: str | Sequence[str] = (),
    id: str | None = None,
    reply_to: str | None = None,
    reasons: Iterable[str] | pd.DataFrame | str | os.PathLike[str] | None = None,
    classifier: Any = None,
    analyzer: Any = None,
    miner: Any = None,
    verbose: bool = True,
) -> Summary:
    """Tell who is for, who is against, and why, from many comments on one topic.

    Each comment gets one stance, which is the side that it takes. The sentences of each side are
    then grouped into reasons, and a comment counts once for each reason that it gives. Copies of
    a campaign letter count as one. No row is dropped: those that are empty, off the topic or not
    in English are counted apart. An answer such as "N/A" or "No comment" counts as empty.

    All counts are estimates. The default models are for English, and work offline.

    Parameters
    ----------
    comments : pandas.DataFrame, list of str, or path-like
        One comment in each row. A file is read as by :func:`skarg.io.read_table`.
    topic : str
        What people are for or against, as a proposal or a yes-or-no question. A mere subject,
        such as "Transport", has no sides.
    text : str, optional
        The column of the comments, if it is not named "text" or "sentence".
    by : str or list of str, default=()
        Columns whose groups the page compares, such as a district. Beyond 40 groups, the rarest
        are joined.
    id : str, optional
        The column that identifies each comment, if it is not named like "id" or "comment_id".
        Without one, the comments are numbered from 1.
    reply_to : str, optional
        In a forum, the column with the id of the post that each one answers, if it is not named
        like "reply_to" or "parent_id". Each reply is then found to support its parent, to attack
        it, or to do neither.
    reasons : list of str, dict of reason to stance, pandas.DataFrame or path-like, optional
        The reasons to count. By default they are found among the comments' sentences. A table has
        the column ``reason`` and may have ``stance``, as ``Summary.reasons`` does. A reason is
        looked for only in comments of its stance, which is predicted if it is missing.
    classifier : StanceClassifier, optional
        A fitted classifier, such as one that has learned from your labels. By default it is
        :meth:`StanceClassifier.pretrained`.
    analyzer : KeyPointAnalyzer, optional
        Groups the sentences into reasons. A copy of it is fitted to each side. By default it is
        ``KeyPointAnalyzer(verify=False)``. Set its ``max_key_points`` for more or fewer reasons.
    miner : ArgumentMiner, optional
        A fitted miner, which finds the sentences that argue and the support for them. By default
        it is :meth:`skarg.ArgumentMiner.pretrained`.
    verbose : bool, default=True
        Show a progress bar if the work takes long.

    Returns
    -------
    Summary
        The stance of each comment, the reasons, and the quotes behind them.

    See Also
    --------
    skarg.plotting.write_summary : Write the result as a page.
    StanceClassifier : Tell only who is for and who is against.
    KeyPointAnalyzer : Find only the reasons.

    Examples
    --------
    >>> texts = ["Trams cut air pollution.", "We cannot afford a tram.", "N/A"]
    >>> summarize(texts, "The town should build a tram").comments["stance"].tolist()
    ['for', 'against', 'empty']
    """
    if not isinstance(topic, str) or not wording(topic):
        raise ValueError(
            'Pass what people are for or against, as in topic="The town should build a tram"; '
            f"got {topic!r:.60}."
        )
    table, text = as_frame(comments, text)
    text, groups, id, reply_to = find_columns(table, text, by, id, reply_to)
    texts, listed = cells(table[text]), None if reasons is None else read_reasons(reasons)
    if not any(map(str.strip, texts)):
        raise ValueError(f"There are no comments: the column {text!r} holds no text.")
    ids = [""] * len(texts) if id is None else [each.strip() for each in cells(table[id])]
    answers = [""] * len(texts) if reply_to is None else cells(table[reply_to])
    parents, lost = find_parents(ids, [each.strip() for each in answers])
    is_bundled = classifier is None
    classifier, analyzer, miner = _models(classifier, analyzer, miner)

    read = _read(texts, topic, classifier, miner, is_bundled, verbose)
    stances, p_for, passages = map(list, zip(*(read[each] for each in texts), strict=True))
    replies = {*lost, *(row for row, parent in enumerate(parents) if parent >= 0)}
    for row, words in enumerate(map(wording, texts)):
        if row not in replies and (_YES.fullmatch(words) or _NO.fullmatch(words)):
            stances[row], p_for[row] = ("for", 1.0) if _YES.fullmatch(words) else ("against", 0.0)
    relations = _relate(parents, texts, stances, p_for, passages, classifier, verbose)
    for row in lost:
        relations[row] = "unknown"
    originals = find_originals(texts, p_for, parents)
    unnamed = "{}" if id is None else "row {}"
    found = pd.DataFrame(
        {
            "id": [each or unnamed.format(n) for n, each in enumerate(ids, 1)],
            "text": texts,
            "stance": [stances[row] for row in originals],
            "p_for": [p_for[row] for row in originals],
            "original": originals,
            "parent": parents,
            "relation": relations,
        },
        dtype=object,
    ).astype({"p_for": float, "original": int, "parent": int})
    if listed and (unsided := [reason for reason, side in listed.items() if not side]):
        p = _judge(classifier, unsided, topic)[1]
        listed |= dict(zip(unsided, np.where(p >= 0.5, "for", "against").tolist(), strict=True))
    judge = partial(_judge, classifier)
    counted, quotes = find_reasons(found, passages, topic, listed, analyzer, judge, verbose)
    places = zip(quotes["comment"], quotes["start"], quotes["end"], strict=True)
    quotes["quote"] = pd.Series([texts[row][a:b] for row, a, b in places], dtype=object)
    return Summary(topic.strip(), table, found, counted, quotes, groups)


def _models(classifier: Any, analyzer: Any, miner: Any) -> tuple[Any, Any, Any]:
    # They bring torch, which a wrong argument should not wait for.
    from skarg.discussions._key_points import KeyPointAnalyzer
    from skarg.discussions._stance import StanceClassifier
    from skarg.mining import ArgumentMiner

    return (
        StanceClassifier.pretrained() if classifier is None else classifier,
        KeyPointAnalyzer(verify=False) if analyzer is None else analyzer,
        ArgumentMiner.pretrained() if miner is None else miner,
    )


def _judge(classifier: Any, texts: list[str], topics: str | list[str]) -> tuple[list[str], Any]:
    """Return each text's stance, and its probability of being for."""
    found = classifier.assess(pd.DataFrame({"text": texts, "topic": topics}, dtype=object))
    cases = [found["p_off_topic"] > _OFF_TOPIC, found["p_neutral"] > 0.5, found["p_for"] >= 0.5]
    stances = np.select(cases, ["off-topic", "neither", "for"], "against")
    return stances.tolist(), found["p_for"].to_numpy()


def _chunks(texts: list[str], description: str, verbose: bool) -> Iterator[slice]:
    """Yield runs of texts that take little memory, and show the progress."""
    start = size = 0
    with progress_bar(len(texts), description, verbose, "comment") as bar:
        for end, text in enumerate(texts, 1):
            if (size := size + len(text)) >= _CHARACTERS_AT_ONCE or end == len(texts):
                yield slice(start, end)
                bar.update(end - start)
                start, size = end, 0


def _read(
    texts: list[str], topic: str, classifier: Any, miner: Any, english_only: bool, verbose: bool
) -> dict[str, tuple[str, float, list[Passage]]]:
    """Return for each different text its stance, its probability of being for, and its passages."""
    read: dict[str, tuple[str, float, list[Passage]]] = {}
    distinct = list(dict.fromkeys(texts))
    for chunk in _chunks(distinct, "Reading", verbose):
        with reading_once():
            for text in distinct[chunk]:
                # An emoji leaves no plain text, but is an answer.
                if _NO_ANSWER.fullmatch(analyze(text).plain or text):
                    read[text] = ("empty", np.nan, [])
                elif not wording(analyze(text).plain):
                    read[text] = ("neither", np.nan, [])
                elif english_only and is_foreign(analyze(text).words):
                    read[text] = ("not English", np.nan, [])
            if not (left := [text for text in distinct[chunk] if text not in read]):
                continue
            stances, p_for = _judge(classifier, left, topic)
            # One sentence has nothing to be linked to.
            long = [text for text in left if len(analyze(text).plain_sentences) > 1]
            mined = dict(zip(long, miner.predict(long) if long else [], strict=True))
            passages = (find_passages(mined.get(text) or Document(text), topic) for text in left)
            read |= zip(left, zip(stances, p_for, passages, strict=True), strict=True)
    # The model takes much that is indirect for off the topic, and setting it aside would lose it.
    doubted = [text for text in read if read[text][0] == "off-topic"]
    for text in related(doubted, [text for text in read if read[text][0] in SIDES], topic):
        read[text] = ("neither", *read[text][1:])
    if foreign := sum(read[text][0] == "not English" for text in texts):
        warn(
            f"{foreign:,} of the comments do not look like English, and are set aside. "
            "Translate them to have them counted."
        )
    return read


def _relate(
    parents: list[int],
    texts: list[str],
    stances: list[Any],
    p_for: list[Any],
    passages: list[Any],
    classifier: Any,
    verbose: bool,
) -> list[str | None]:
    """Return each reply's relation to its parent, and give a bare "I agree" the side it implies."""
    relations: list[str | None] = [None] * len(texts)
    open_rows = []
    for row, parent in ((row, parent) for row, parent in enumerate(parents) if parent >= 0):
        relations[row] = (stated := stated_relation(clean(texts[row]))) or "neither"
        if not stated and passages[parent] and not np.isnan(p_for[row]):
            open_rows.append(row)
        is_bare = stances[row] not in TAKEN_SIDES or not any(each.argues for each in passages[row])
        if stated and is_bare and stances[parent] in TAKEN_SIDES:
            p_for[row] = p_for[parent] if stated == "supports" else 1 - p_for[parent]
            stances[row] = "for" if p_for[row] >= 0.5 else "against"
    replies = [texts[row] for row in open_rows]
    for chunk in _chunks(replies, "Reading replies", verbose):
        own = (passages[parents[row]] for row in open_rows[chunk])
        theses = [max(each, key=lambda p: (p.argues, p.is_thesis)).text[:300] for each in own]
        verdicts = zip(open_rows[chunk], *_judge(classifier, replies[chunk], theses), strict=True)
        for row, stance, p in verdicts:
            sides = [p_for[r] if stances[r] in TAKEN_SIDES else 0.5 for r in (row, parents[row])]
            relations[row] = inferred_relation(p if stance in TAKEN_SIDES else 0.5, *sides)
    return relations
