"""The options of ``skarg summarize``."""

# A line of \b keeps the help from rewrapping the example below it.
# ruff: noqa: D301

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

from skarg.cli._options import FORMAT, INPUT, column_option

if TYPE_CHECKING:
    from skarg.cli._settings import Reading


def summarize(
    reading: "Reading",
    input: Annotated[str, INPUT],
    topic: Annotated[
        str,
        Option(
            metavar="TEXT",
            help="What people are for or against, put as a proposal or as a yes-or-no question.",
        ),
    ] = "",
    question: Annotated[
        str,
        Option(
            metavar="TEXT",
            help="In place of --topic, an open question such as 'What would improve our buses?'. "
            "The answers then get themes, and no sides.",
        ),
    ] = "",
    ask: Annotated[
        list[str] | None,
        column_option(
            "In place of either, a column of a survey whose header is the question. Repeat it for "
            "one report on several. COLUMN+CLOSED adds the answers to a closed question."
        ),
    ] = None,
    out: Annotated[
        list[Path] | None,
        Option(
            "--out",
            "-o",
            metavar="FILE",
            help="The file to write: .html for the page, or .xlsx, .csv or .json for the result of "
            "each comment. Repeat it for several files.",
        ),
    ] = None,
    by: Annotated[
        list[str] | None,
        column_option(
            "Compare the groups in this column, such as districts. Repeat it for several."
        ),
    ] = None,
    id: Annotated[
        str | None,
        column_option(
            "The column that identifies each comment, if it is not named like 'id' or "
            "'comment_id'. Without one, the comments are numbered from 1."
        ),
    ] = None,
    reply_to: Annotated[
        str | None,
        column_option(
            "In a forum, the column with the id of the post that each one answers, if it is "
            "not named like 'reply_to' or 'parent_id'."
        ),
    ] = None,
    attachments: Annotated[
        str | None,
        column_option(
            "The column that names each row's PDF, Word or text files, from the table's folder. "
            "Their text is added to the comment."
        ),
    ] = None,
    stance: Annotated[
        str | None,
        column_option(
            "Take each side from the answers to a closed question in this column, such as "
            "'Strongly agree' or 'No'. Only comments without such an answer are read for a side."
        ),
    ] = None,
    answer: Annotated[
        list[str] | None,
        Option(
            metavar="ANSWER=SIDE",
            help="What an answer in the --stance column means, as in 'Option B=against'. Repeat it "
            "for each answer that is no plain yes or no.",
        ),
    ] = None,
    check: Annotated[
        int | None,
        Option(
            metavar="N",
            min=10,
            help="Also write check-N.xlsx, a random sample of N comments to mark. Passed back with "
            "--corrections, it gives each share a 95% interval. 60 is a good start.",
        ),
    ] = None,
    corrections: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE",
            help="A marked sample, an edited workbook from --out, or a table with the columns "
            "'comment_id', and 'stance' or 'reasons'. Repeat it for several files.",
        ),
    ] = None,
    reasons: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Count the reasons in this table, instead of finding some. It has a column "
            "'reason', and may have a column 'stance' that says for, against or neither.",
        ),
    ] = None,
    scorer: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Read the sides with this Hugging Face model, such as google/flan-t5-large. That "
            "takes far longer, and sets no language aside.",
        ),
    ] = None,
    save_reasons: Annotated[
        Path | None,
        Option(metavar="FILE", help="Also write the list of reasons to this .xlsx or .csv file."),
    ] = None,
    no_mask: Annotated[
        bool,
        Option(
            "--no-mask",
            help="Leave email addresses, phone numbers, street addresses, postcodes and writers' "
            "names on the page. Other outputs always keep them.",
        ),
    ] = False,
    quotes_only: Annotated[
        bool,
        Option(
            "--quotes-only",
            help="Put nothing of the comments into the page but the quotes that it shows.",
        ),
    ] = False,
    format: Annotated[
        Literal["html", "csv", "tsv", "xlsx", "json", "jsonl", "text"] | None, FORMAT
    ] = None,
) -> None:
    """Sum up many comments: who is for, who is against, and why.

    \b
      skarg summarize comments.xlsx --text Comment --topic "Keep the pool" --out report.html

    The page shows the share of each side, the reasons that recur, and quotes. Before you publish a
    share, add --check 60, mark the sample that it writes, and run again with --corrections and
    that file. The reasons are sentences from the comments, so some will be clumsy. To improve
    them, add --save-reasons reasons.xlsx, edit that file, and run again with --reasons
    reasons.xlsx.
    """
    if sum(map(bool, (topic.strip(), question.strip(), ask))) != 1:
        raise typer.BadParameter(
            'Pass either what people are for or against, as in --topic "The town should build a '
            'tram", or an open question, with --question, or the columns of a survey, with --ask.',
            param_hint="--topic",
        )
    if ask and (reading.text is not None or stance or attachments):
        raise typer.BadParameter(
            "It takes the place of --text and --stance, as in --ask Why+Choice, and does not go "
            "with --attachments.",
            param_hint="--ask",
        )
    has_sides = bool(ask or (stance and topic.strip()))
    if answer and not (has_sides and all("=" in each for each in answer)):
        raise typer.BadParameter(
            'It goes with --topic and --stance, as in --stance Choice --answer "Option B=against".',
            param_hint="--answer",
        )
    from skarg.cli._summarizing import Request, read_and_summarize
    from skarg.cli._summary_output import Outputs

    request = Request(
        topic=topic.strip(),
        question=question.strip(),
        ask=list(map(_with_closed, ask or [])),
        by=by or [],
        id=id,
        reply_to=reply_to,
        stance=stance,
        answers=dict(each.rsplit("=", 1) for each in answer) if answer else None,
        reasons=reasons,
        corrections=corrections or [],
        scorer=scorer,
        attachments=attachments,
    )
    inputs = [input, *(str(path) for path in (reasons, *request.corrections) if path)]
    page_options = {"mask": not no_mask, "quotes_only": quotes_only}
    n_questions = max(len(request.ask), 1)
    outputs = Outputs(inputs, out or [], format, save_reasons, check, page_options, n_questions)
    summaries = read_and_summarize(input, reading, request)
    outputs.write(summaries, has_own_reasons=bool(reasons), has_corrections=bool(corrections))


def _with_closed(columns: str) -> tuple[str, str | None]:
    """Split COLUMN+CLOSED. A plus at the end, as in "Aged 65+", belongs to the name."""
    text, _, closed = columns.rpartition("+")
    return (text.strip(), closed.strip()) if text and closed.strip() else (columns, None)
