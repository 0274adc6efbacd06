"""The summary of many comments, as one offline page."""

import hashlib
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

import skarg
from skarg import discussions
from skarg._utils.files import write_atomically
from skarg.io import single_file
from skarg.plotting._page import render
from skarg.plotting._summary_data import script_data
from skarg.plotting._summary_index import UNSURE
from skarg.plotting._summary_views import Question

if TYPE_CHECKING:
    from skarg.discussions import Summary

_SCRIPTS = ("data", "words", "work", "review", "sample", "comments")


def write_summary(
    summary: "Summary | Iterable[Summary]",
    path: str | os.PathLike[str],
    *,
    mask: bool = True,
    quotes_only: bool = False,
) -> None:
    """Write a page that tells who is for, who is against, and why, or what the answers are about.

    The page is one file that loads nothing else. Every number on it opens the comments behind it.
    Readers can search the comments, correct them, check a random sample, and download that work as
    ``corrections`` for :func:`~skarg.discussions.summarize`. The page holds the text and the id of
    every comment, and the columns in ``summary.by``, but no other column of the input.

    Parameters
    ----------
    summary : skarg.discussions.Summary or list of these
        From :func:`skarg.discussions.summarize`. Several make one report, with a part for each.
    path : str or path-like
        The file to write.
    mask : bool, default=True
        Hide email addresses, phone numbers, street addresses, postcodes, and the names in
        signatures and introductions. Some are missed, and other details may identify a writer, so
        read the page before you publish it. Your own topic or question stays as you wrote it.
    quotes_only : bool, default=False
        Leave out all of the comments but the quotes that the page shows. It then has no ids, no
        search and no review.

    See Also
    --------
    skarg.discussions.Summary.write : Write the result for a spreadsheet or a program.
    write_html : Show the arguments within each text.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from skarg.discussions import summarize
    >>> summary = summarize(["Trams cut air pollution."], "The town should build a tram")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_summary(summary, pathlib.Path(folder, "report.html"))
    """
    page = format_summary_html(summary, mask=mask, quotes_only=quotes_only)
    write_atomically(single_file(path), page.encode())


def format_summary_html(
    summary: "Summary | Iterable[Summary]", *, mask: bool = True, quotes_only: bool = False
) -> str:
    """Return the page."""
    summaries = list(summary) if isinstance(summary, Iterable) else [summary]
    if not summaries or not all(isinstance(each, discussions.Summary) for each in summaries):
        raise TypeError(f"Pass what summarize returns, or a list of these; got {summary!r:.100}.")
    return render(
        "summary",
        scripts=[] if quotes_only else [f"summary_{name}" for name in _SCRIPTS],
        questions=[Question(each, mask) for each in summaries],
        quotes_only=quotes_only,
        sides=discussions.SIDES,
        unsure_below=UNSURE,
        version=skarg.__version__,
        script_data=script_data,
        digest=lambda text: hashlib.sha256(text.encode()).hexdigest()[:32],
    )
