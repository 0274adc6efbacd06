"""``skarg summarize``: many comments in, one page out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

import skarg
from skarg import discussions
from skarg._utils.files import write_atomically
from skarg._utils.wording import count
from skarg.cli._messages import printable, say
from skarg.cli._output import Target, for_reader, write_rows
from skarg.cli._settings import Reading
from skarg.cli._sources import texts
from skarg.io import Table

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
    if save_reasons and save_reasons.resolve() in map(Path.resolve, outs):
        raise ValueError(f"--out and --save-reasons both name {save_reasons}. Choose two files.")
    listing = save_reasons and Target.of(save_reasons, None, "", inputs)
    with texts(name, reading) as source:
        if isinstance(source, Table):
            frame, text = discussions.table_frame(source), source.text
        else:
            rows = [{"id": each.id} | each.attributes | {"text": each.text} for each in source]
            frame, text = pd.DataFrame(rows, dtype=object), "text"
    discussions.find_columns(frame, text, by, id, reply_to, on_command_line=True)
    summary = discussions.summarize(
        frame, topic, text=text, by=by, id=id, reply_to=reply_to, reasons=reasons, verbose=True
    )
    if listing:
        write_rows(listing, list(summary.reasons), [summary.reasons.to_dict("records")])
    # The page comes first, since a workbook may refuse a very long comment.
    for target in sorted(targets, key=lambda target: target.format == "xlsx"):
        if target.format == "xlsx" and target.path:
            write_atomically(target.path, discussions.format_summary(summary, "xlsx"))
            continue
        with target.opened() as write:
            write(_formatted(summary, target.format))
    files = ", ".join(str(each.path) for each in [*targets, listing] if each and each.path)
    found = f"{_counts(summary)}; {count(len(summary.reasons), 'reason')}"
    say(f"Of {count(len(frame), 'row')}: {found}.")
    if files:
        say(f"Wrote {files}.")
    if reasons is None and len(summary.reasons):
        step = "edit" if save_reasons else "add --save-reasons reasons.xlsx, edit"
        file = save_reasons or "reasons.xlsx"
        say(f"To reword or join the reasons, {step} {file}, and run again with --reasons {file}.")


def _counts(summary: Any) -> str:
    names = {"copies": "copy"} if summary.counts["copies"] == 1 else {}
    return ", ".join(f"{n:,} {names.get(name, name)}" for name, n in summary.counts.items() if n)


def _formatted(summary: Any, format: str) -> str:
    if format == "html":
        return skarg.plotting.format_summary_html(summary)
    if format != "text":
        return discussions.format_summary(summary, format).decode()
    lines = [summary.topic, f"Estimated: {_counts(summary)}"]
    for side, reasons in summary.reasons.groupby("stance", sort=False):
        lines += ["", f"# {side}"]
        lines += [f"{each.comments:6,}  {each.reason}" for each in reasons.itertuples()]
    return printable("\n".join(lines) + "\n")
