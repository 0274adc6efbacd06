"""The result of summarizing, and its tables."""

import codecs
import operator
import os
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from skarg import io
from skarg._utils.files import write_atomically
from skarg.discussions._groups import group_sheets
from skarg.discussions._inputs import COMMENTS_SHEET, COUNTS_SHEET, HINTS_SHEET, REASONS_SHEET
from skarg.discussions._shares import COLUMNS, Check, random_order, unchecked_shares
from skarg.discussions._stances import SIDES, STANCES

# It stands for a suggestion that a person has replaced, and differs from whatever they wrote.
_CORRECTED = "(corrected)"
_HOW_TO_MARK = (
    "In the column 'stance', write for, against or neither beside every comment.",
    "Write off-topic for one that is about something else. Leave no comment out.",
    "To check the reasons too, write beside every comment the numbers of those that it gives, "
    "as in '2 5'. They are on the sheet 'Reasons'. Otherwise leave that whole column empty.",
)
_HOW_TO_MARK_THEMES = (
    "In the column 'reasons', write beside every answer the numbers of its themes, as in '2 5'.",
    "They are on the sheet 'Reasons'. An empty cell means that the answer has none of them.",
)
_AFTER_MARKING = "Save this file, and run the same command again with --corrections and its name."


@dataclass(frozen=True, repr=False, eq=False)
class Summary:
    """Who is for, who is against, and why: what :func:`summarize` returns.

    :func:`skarg.plotting.write_summary` makes a page of it. Comments and reasons are referred to
    by their position, from 0.

    Parameters
    ----------
    topic : str
        What people are for or against.
    table : pandas.DataFrame
        The input, with all its rows and columns.
    comments : pandas.DataFrame
        A row for each row of ``table``, with its ``id`` and ``text``. Its ``stance`` is "for",
        "against", "neither", "off-topic", "not English" or "empty". It was ``set_by`` the "model",
        an "answer" to a closed question, or a "person"; ``suggested`` is the stance from before
        any correction, and ``reasons_set`` tells whether a person set its reasons. ``p_neither``
        is the probability that it takes no side, and ``p_for`` that of "for" if it takes one.
        ``original`` is the comment that stands for its campaign letter, or else its own position.
        ``parent`` is the comment that it replies to, or else -1. A reply's ``relation`` to its
        parent is "supports", "attacks" or "neither", or "unknown" if the parent is missing. Its
        ``kind`` is "conditional" or "suggestion" if its wording shows that, and else "".
    reasons : pandas.DataFrame
        Each ``reason``, its ``stance``, and how many ``comments`` give it, copies included. If the
        reasons of a sample were checked, there is also an ``estimate`` of the true number, with a
        95% interval from ``low`` to ``high``.
    quotes : pandas.DataFrame
        The sentences behind the reasons, with the best first. Each row names a ``reason`` and a
        ``comment``. The ``quote`` stands from ``start`` to ``end`` in that comment. Its ``role``
        is "reason" if it gives the reason, "evidence" if it supports a sentence that does, or
        "objection". Its ``score``, from 0 to 1, tells how sure that is.
    by : tuple of str, default=()
        The columns of ``table`` whose groups the page compares.
    check : Check, optional
        What the random sample tells, if the corrections held one.
    is_open : bool, default=False
        Whether ``topic`` is an open question. Every answer's stance is then "neither", and the
        ``reasons`` are themes. They also have the title that they are a ``theme_of``, a typical
        ``quote``, a ``description`` and ``examples``.
    closed : pandas.Series, optional
        The count of each answer to the closed question, if there is one.
    answers : dict, optional
        Beside a topic, the side as which each of those answers counts.

    See Also
    --------
    summarize : Make a summary.
    """

    topic: str
    table: pd.DataFrame
    comments: pd.DataFrame
    reasons: pd.DataFrame
    quotes: pd.DataFrame
    by: tuple[Hashable, ...] = ()
    check: Check | None = None
    is_open: bool = False
    closed: pd.Series | None = None
    answers: dict[str, str] | None = None

    @property
    def counts(self) -> dict[str, int]:
        """The number of comments of each stance, copies included. They add up to the rows."""
        return {stance: int((self.comments["stance"] == stance).sum()) for stance in STANCES}

    @property
    def shares(self) -> pd.DataFrame:
        """The shares of "for", "against" and "neither", as ``estimate``, ``low`` and ``high``.

        The estimates add up to 1. Once a sample is checked, they are unbiased, and ``low`` to
        ``high`` is a 95% interval. Until then they are the shares as counted, and the range shows
        how far the model may be off, without a guarantee.
        """
        return unchecked_shares(self.comments) if self.check is None else self.check.shares.copy()

    def to_check(self, n: int) -> pd.DataFrame:
        """Return a random sample for a person to mark.

        Add the column ``stance``, and perhaps ``reasons``, fill in every row, and pass the table to
        :func:`summarize` as ``corrections``. It is then known as the random sample.

        Parameters
        ----------
        n : int
            The number of comments. A larger sample begins with the smaller one. Empty comments
            are never drawn, so there may be fewer.

        Returns
        -------
        pandas.DataFrame
            The columns ``comment_id`` and ``text``, with the comments' positions as its index.
            If some answered a closed question, a column ``stance`` has their answers.
        """
        if operator.index(n) < 1:
            raise ValueError(f"n is the size of the sample, such as 60; got {n}.")
        found = self.comments.loc[random_order(self.comments)[:n]]
        sample = found[["id", "text"]].rename(columns={"id": "comment_id"})
        is_ticked = found["set_by"] == "answer"
        return sample.assign(stance=found["stance"].where(is_ticked)) if is_ticked.any() else sample

    def to_frame(self) -> pd.DataFrame:
        """Return the input, with each comment's results in further columns.

        Returns
        -------
        pandas.DataFrame
            The columns of ``table``, and then ``comment_id``, ``stance``, ``p_for``, the
            ``reasons`` that the comment gives, and the id that it is a ``copy_of``. If there are
            replies, ``relation`` follows, and ``kind`` if any comment has one. Last come
            ``suggested_stance`` and ``suggested_reasons``, by which your edits are told from the
            model's work when you pass the table back as ``corrections``. A name that ``table`` has
            already gets a number.
        """
        found = self.comments
        ids = found["id"].to_numpy()
        reasons = _reasons_of_each(self, self.reasons["reason"].tolist(), " | ")
        added = {
            "comment_id": ids,
            "stance": found["stance"],
            "p_for": found["p_for"].round(4),
            "reasons": reasons,
            "copy_of": [ids[k] if k != row else None for row, k in enumerate(found["original"])],
        }
        if found["relation"].notna().any():
            added["relation"] = found["relation"]
        if found["kind"].any():
            added["kind"] = found["kind"]
        added["suggested_stance"] = found["stance"].mask(found["set_by"] == "person", _CORRECTED)
        added["suggested_reasons"] = reasons.mask(found["reasons_set"], _CORRECTED)
        names = io.fresh_names(added, map(str, self.table.columns))
        return self.table.assign(
            **{name: list(cells) for name, cells in zip(names, added.values(), strict=True)}
        )

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the result for a spreadsheet or a program.

        Parameters
        ----------
        path : str or path-like
            A .csv, .tsv or .jsonl file gets :meth:`to_frame`. An .xlsx or .json file also gets
            the counts, the shares, the reasons and the quotes. A workbook has a sheet for each
            column in ``by``.
        """
        suffix = Path(path).suffix.lower()
        if suffix not in (".csv", ".tsv", ".jsonl", ".ndjson", ".xlsx", ".json"):
            raise ValueError(
                f"{path} must end in .csv, .tsv, .jsonl, .xlsx or .json. For the page, call "
                "skarg.plotting.write_summary(summary, path)."
            )
        # Without the mark, Excel garbles the accents.
        mark = codecs.BOM_UTF8 if suffix in (".csv", ".tsv") else b""
        write_atomically(io.single_file(path), mark + format_summary(self, suffix[1:]))

    def __repr__(self) -> str:
        counts = ", ".join(f"{n:,} {name}" for name, n in self.counts.items() if n)
        return f"<Summary of {self.topic!r}: {counts}; {len(self.reasons)} reasons>"

    def __setstate__(self, state: dict[str, object]) -> None:
        from skarg.persistence import upgrade_summary

        vars(self).update(upgrade_summary(state))


def _reasons_of_each(summary: Summary, names: list[str], separator: str) -> pd.Series:
    stated = summary.quotes[summary.quotes["role"] == "reason"]
    given: list[list[str]] = [[] for _ in range(len(summary.comments))]
    for row, reason in sorted(set(zip(stated["comment"], stated["reason"], strict=True))):
        given[row].append(names[reason])
    return pd.Series([separator.join(each) for each in given], dtype=object)


def without_letters(summary: Summary) -> pd.DataFrame:
    """Return how many comments of each side are in campaign letters, and the shares of the rest."""
    found = summary.comments
    is_letter = found["original"].duplicated(keep=False)
    in_letters = found["stance"][is_letter].value_counts().reindex(SIDES, fill_value=0)
    others = found["stance"][~is_letter].value_counts().reindex(SIDES, fill_value=0)
    shares = others / max(others.sum(), 1)
    return pd.DataFrame({"in_letters": in_letters, "share_without_letters": shares})


def format_summary(summary: Summary, format: str) -> bytes:
    """Return the content of a file that :meth:`Summary.write` would write."""
    frames = {COMMENTS_SHEET: summary.to_frame()}
    if format in ("xlsx", "json"):
        quotes = summary.quotes.round(4)
        # Only the sheet of reasons has a column "reason", so that it can be read back.
        quotes.insert(0, "reason_text", summary.reasons["reason"].to_numpy()[quotes.pop("reason")])
        quotes.insert(2, "comment_id", summary.comments["id"].to_numpy()[quotes.pop("comment")])
        shares = summary.shares.join(without_letters(summary)).round(4).reset_index()
        frames |= {REASONS_SHEET: summary.reasons.round(1), "Quotes": quotes, "Shares": shares}
    if format == "xlsx":
        counts = pd.DataFrame([{"topic": summary.topic} | summary.counts])
        frames[REASONS_SHEET]["suggested_reason"] = summary.reasons["reason"]
        return _workbook(frames | {COUNTS_SHEET: counts} | group_sheets(summary))
    tables = {name: io.plain_rows(frame, "json" in format) for name, frame in frames.items()}
    if format == "json":
        whole: dict[str, object] = {"topic": summary.topic, "counts": summary.counts}
        for name, (names, rows) in tables.items():
            whole[name.lower()] = [dict(zip(names, row, strict=True)) for row in rows]
        text = io.format_json_lines([whole])
    else:
        text = io.format_rows(*tables[COMMENTS_SHEET], format)
    return text.encode("utf-8", "backslashreplace")


def format_sample(summary: Summary, n: int) -> bytes:
    """Return a workbook in which to mark a sample. It shows a person's marks, never the model's."""
    found = summary.comments
    reasons = summary.reasons.drop(columns=["comments", "quote", *COLUMNS], errors="ignore")
    reasons.insert(0, "number", range(1, len(reasons) + 1))
    numbers = _reasons_of_each(summary, list(map(str, reasons["number"])), " ")
    sample = summary.to_check(n).assign(
        stance=found["stance"].where(found["set_by"] != "model"),
        reasons=numbers.replace("", "none").where(found["reasons_set"]),
    )
    if sample["reasons"].notna().any():
        # These must not make it seem that the reasons of the whole sample were checked.
        sample["earlier_reasons"] = sample["reasons"]
    if (found["parent"] >= 0).any():
        parents = found["parent"][sample.index]
        sample["in_reply_to"] = found["text"].reindex(parents).to_numpy()
    if summary.is_open:
        del sample["stance"]
    hints = _HOW_TO_MARK_THEMES if summary.is_open else _HOW_TO_MARK
    steps = pd.DataFrame({HINTS_SHEET: [summary.topic, *hints, _AFTER_MARKING]})
    return _workbook({COMMENTS_SHEET: sample, REASONS_SHEET: reasons, HINTS_SHEET: steps})


def _workbook(frames: dict[str, pd.DataFrame]) -> bytes:
    tables = {name: io.plain_rows(frame, False) for name, frame in frames.items()}
    for _, rows in tables.values():
        for row in rows:
            row[:] = map(io.for_sheet, row)
    return io.format_xlsx(tables)
