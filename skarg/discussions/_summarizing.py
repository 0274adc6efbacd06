"""From many comments to a summary: what the user passes, checked before any model loads."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import pandas as pd

from skarg._utils.parameters import check
from skarg._utils.workers import N_JOBS, Runner
from skarg.discussions._comments import sort_out
from skarg.discussions._copies import wording
from skarg.discussions._corrections import Source, read_corrections
from skarg.discussions._inputs import (
    as_frame,
    cells,
    count_answers,
    find_columns,
    read_answers,
    read_reasons,
    sides_of,
)
from skarg.discussions._questions import is_open_question
from skarg.discussions._summary import Summary

if TYPE_CHECKING:
    from skarg.discussions._key_points import KeyPointAnalyzer
    from skarg.discussions._stance import StanceClassifier
    from skarg.mining import ArgumentMiner


def summarize(
    comments: pd.DataFrame | Iterable[str] | str | os.PathLike[str],
    topic: str | None = None,
    *,
    question: str | None = None,
    text: Hashable = None,
    by: str | Sequence[str] = (),
    id: str | None = None,
    reply_to: str | None = None,
    stance: Hashable = None,
    answers: Mapping[str, str] | None = None,
    reasons: Iterable[str] | pd.DataFrame | str | os.PathLike[str] | None = None,
    corrections: Source | Sequence[Source] | None = None,
    classifier: "StanceClassifier | None" = None,
    analyzer: "KeyPointAnalyzer | None" = None,
    miner: "ArgumentMiner | None" = None,
    n_jobs: int | None = None,
    verbose: bool = True,
) -> Summary:
    """Tell who is for, who is against, and why, from many comments on one topic.

    Each comment gets one stance, which is the side that it takes. One that only hints at its side
    takes it from similar comments. The sentences of each side are then grouped into reasons, and a
    comment counts once for each reason that it gives. Every copy of a campaign letter counts. No
    row is dropped: those that are empty, off the topic or not in English are counted apart. An
    answer such as "N/A" or "See attached" counts as empty.

    All counts are estimates. For shares with a guarantee, mark :meth:`Summary.to_check` and pass
    it as ``corrections``. The default models are for English, and work offline.

    Parameters
    ----------
    comments : pandas.DataFrame, list of str, or path-like
        One comment in each row. A file is read as by :func:`skarg.io.read_table`.
    topic : str, optional
        What people are for or against, as a proposal or a yes-or-no question. A mere subject,
        such as "Transport", has no sides.
    question : str, optional
        In place of ``topic``, an open question such as "What would improve our buses?". The
        answers then get themes, several to an answer, and no sides.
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
    stance : str, optional
        A column of answers to a closed question, such as "Strongly agree" or "No". A comment takes
        the side of its answer, and only those without one are read for a side. Beside a
        ``question``, its answers are only counted.
    answers : dict, optional
        For each of those answers that is no plain yes or no, "for", "against" or "neither".
    reasons : list of str, dict of reason to stance, pandas.DataFrame or path-like, optional
        The reasons to count. By default they are found among the comments' sentences. A table has
        the column ``reason`` and may have ``stance``, as ``Summary.reasons`` does. A reason is
        not looked for in comments that are surely of another stance. A missing one is predicted.
        For a ``question`` this is the codebook, which may have the columns ``description``,
        ``examples`` and ``parent``.
    corrections : pandas.DataFrame, path-like or a list of these, optional
        A table with the column ``comment_id``, and ``stance`` or ``reasons`` or both, with ``|``
        between the reasons. It can also be an edited table from :meth:`Summary.write`, of which
        only the changes count. What it sets stays so, and very similar comments learn from it.
    classifier : StanceClassifier, optional
        A fitted classifier, such as one that has learned from your labels. By default it is
        :meth:`StanceClassifier.pretrained`.
    analyzer : KeyPointAnalyzer, optional
        Groups the sentences into reasons. A copy of it is fitted to each side. By default it is
        ``KeyPointAnalyzer()``. Set its ``max_key_points`` for more or fewer reasons.
    miner : ArgumentMiner, optional
        A fitted miner, which finds the support for the best quotes of each reason. By default
        it is :meth:`skarg.ArgumentMiner.pretrained`.
    n_jobs : int, optional
        How many of joblib's workers read the comments, such as those of a Dask cluster. -1 is all.
        None is one, unless ``joblib.parallel_config`` says otherwise.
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
    subject = _subject(topic, question)
    check("n_jobs", n_jobs, N_JOBS)
    runner = Runner(n_jobs, verbose)
    if answers and (stance is None or question):
        raise ValueError(
            "answers= tells the side of each answer in a column. Name that with stance=, and "
            "pass a topic, since a question has no sides."
        )
    table, text = as_frame(comments, text)
    columns = find_columns(table, text, by, id, reply_to, stance)
    texts = cells(table[columns.text])
    closed = None if columns.stance is None else table[columns.stance]
    answered = {} if closed is None or question else read_answers(closed, answers)
    counts = None if closed is None else count_answers(closed)
    if not answered and not any(map(str.strip, texts)):
        raise ValueError(f"There are no comments: the column {columns.text!r} holds no text.")
    listed = None if reasons is None else read_reasons(reasons)
    given_ids = _stripped(table, columns.id)
    unnamed = "{}" if columns.id is None else "row {}"
    ids = [each or unnamed.format(n) for n, each in enumerate(given_ids, 1)]
    marks = read_corrections(corrections, ids, texts, str(columns.text), subject)
    if listed is not None:
        marks.check_list(listed["reason"])
    replies_to = _stripped(table, columns.reply_to)
    sorted_out = sort_out(texts, given_ids, replies_to, subject, english_only=classifier is None)

    # These bring torch, which a wrong argument should not wait for.
    from skarg.discussions._discussion import Discussion, find_models
    from skarg.discussions._open_question import OpenQuestion

    if question:
        asked = OpenQuestion(sorted_out, ids, subject, marks, runner)
        themes, quotes = asked.give_themes(listed)
        return Summary(
            subject,
            table,
            asked.found,
            themes,
            quotes,
            by=columns.by,
            check=asked.check,
            is_open=True,
            closed=counts,
        )
    discussion = Discussion(sorted_out, subject, find_models(classifier, analyzer, miner), runner)
    checked = discussion.take_sides(ids, answered, marks)
    counted, quotes = discussion.give_reasons(listed, marks)
    return Summary(
        subject,
        table,
        discussion.found,
        counted,
        quotes,
        by=columns.by,
        check=checked,
        closed=counts,
        answers=None if counts is None else sides_of(counts, answers),
    )


def _subject(topic: object, question: object) -> str:
    """Return the topic or the question, of which exactly one must be given."""
    subject = topic if question is None else question
    if not isinstance(subject, str) or not wording(subject) or None not in (topic, question):
        raise ValueError(
            'Pass either what people are for or against, as in topic="The town should build a '
            f'tram", or an open question, with question=; got {topic!r:.60} and {question!r:.60}.'
        )
    if question is None and is_open_question(subject):
        raise ValueError(
            f"Nobody can be for or against {subject!r:.100}. To find the themes of its answers, "
            "pass it as --question, or in Python as question=."
        )
    return subject.strip()


def _stripped(table: pd.DataFrame, column: Hashable) -> list[str]:
    return [""] * len(table) if column is None else [each.strip() for each in cells(table[column])]
