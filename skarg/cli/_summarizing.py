"""``skarg summarize``: many comments in, one page out."""

from collections.abc import Sequence
from contextlib import ExitStack
from itertools import combinations
from pathlib import Path

import skarg
from skarg import discussions
from skarg._utils.wording import count
from skarg.cli._messages import printable, say
from skarg.cli._output import Target, for_reader, write_rows
from skarg.cli._settings import Reading
from skarg.cli._sources import table_of_documents, texts
from skarg.io import Table, visible_part

_FORMATS = ("html", "csv", "tsv", "xlsx", "json", "jsonl", "text")


def summarize(
    name: str,
    topic: str,
    outs: list[Path],
    format: str | None,
    by: list[str],
    id: str | None,
    reply_to: str | None,
    reasons: Path | None,
    save_reasons: Path | None,
    reading: Reading,
) -> None:
    """Run ``skarg summarize``. The models are loaded only once all else has been checked."""
    inputs = [name] if reasons is None else [name, str(reasons)]
    default = for_reader("json")
    paths: Sequence[Path | None] = outs or [None]
    targets = [Target.of(out, format, default, inputs, _FORMATS) for out in paths]
    if save_reasons and save_reasons.suffix.lower() not in (".csv", ".tsv", ".xlsx"):
        raise ValueError(f"--save-reasons takes a .csv, .tsv or .xlsx file; got {save_reasons}.")
    listing = save_reasons and Target.of(save_reasons, None, "", inputs, for_editing=True)
    files = [target.path for target in [*targets, listing] if target and target.path]
    for first, second in combinations(files, 2):
        if first.resolve() == second.resolve():
            raise ValueError(f"Two outputs both name {first}. Choose two files.")
    with texts(name, reading) as source:
        table = source if isinstance(source, Table) else table_of_documents(source, name)
        by = list(map(table.main_name, by))
        id = id and table.main_name(id)
        reply_to = reply_to and table.main_name(reply_to)
        frame = discussions.table_frame(visible_part(table, [*by, id, reply_to]))
    text = table.text
    discussions.find_columns(frame, text, by, id, reply_to, on_command_line=True)
    summary = discussions.summarize(
        frame, topic, text=text, by=by, id=id, reply_to=reply_to, reasons=reasons, verbose=True
    )
    # Where one file cannot be written, the others still are.
    with ExitStack() as writes:
        if listing:
            rows = summary.reasons.to_dict("records")
            writes.callback(write_rows, listing, list(summary.reasons), [rows])
        for target in reversed(targets):
            writes.callback(_write, summary, target)
    found = f"{_counts(summary)}; {count(len(summary.reasons), 'reason')}"
    say(f"Of {count(len(frame), 'row')}: {found}.")
    if files:
        say(f"Wrote {', '.join(map(str, files))}.")
    if reasons is None and len(summary.reasons):
        step = "edit" if save_reasons else "add --save-reasons reasons.xlsx, edit"
        file = save_reasons or "reasons.xlsx"
        say(f"To reword or join the reasons, {step} {file}, and run again with --reasons {file}.")


def _write(summary: discussions.Summary, target: Target) -> None:
    if target.format == "xlsx":
        target.write_bytes(discussions.format_summary(summary, "xlsx"))
        return
    with target.opened() as write:
        write(_formatted(summary, target.format))


def _counts(summary: discussions.Summary) -> str:
    names = {"copies": "copy"} if summary.counts["copies"] == 1 else {}
    return ", ".join(f"{n:,} {names.get(name, name)}" for name, n in summary.counts.items() if n)


def _formatted(summary: discussions.Summary, format: str) -> str:
    if format == "html":
        return skarg.plotting.format_summary_html(summary)
    if format != "text":
        return discussions.format_summary(summary, format).decode()
    lines = [summary.topic, f"Estimated: {_counts(summary)}"]
    for side, reasons in summary.reasons.groupby("stance", sort=False):
        lines += ["", f"# {side}"]
        lines += [f"{each.comments:6,}  {each.reason}" for each in reasons.itertuples()]
    return printable("\n".join(lines) + "\n")
