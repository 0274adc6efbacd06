"""The files that ``skarg summarize`` writes, and what it tells of them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import chain, combinations
from pathlib import Path

import skarg
from skarg import discussions
from skarg._utils.wording import count
from skarg.cli._messages import printable, say
from skarg.cli._output import Target, for_reader, write_rows

_FORMATS = ("html", "csv", "tsv", "xlsx", "json", "jsonl", "text")


class Outputs:
    """The files to write, which are checked before the models are loaded.

    Several questions share a page. Of any other file, each gets its own, with its number.
    """

    def __init__(
        self,
        inputs: list[str],
        outs: list[Path],
        format: str | None,
        save_reasons: Path | None,
        check: int | None,
        page_options: Mapping[str, bool],
        n_questions: int,
    ) -> None:
        self._page_options = page_options
        self._sample_size = check or 0
        self._listing = _listing(save_reasons, inputs, n_questions)
        self._pages = []
        # For each question, the files of its results, and that of its sample or None.
        self._results: list[list[Target]] = [[] for _ in range(n_questions)]
        self._samples: list[Target | None] = [None] * n_questions
        paths: Sequence[Path | None] = outs or [None]
        for out in paths:
            target = Target.of(out, format, for_reader("json"), inputs, _FORMATS)
            if target.format == "html":
                self._pages.append(target)
                continue
            for own, path in zip(self._results, _numbered(target.path, n_questions), strict=True):
                own.append(Target.of(path, target.format, "", inputs, _FORMATS))
        folder = next((out.expanduser().parent for out in outs if str(out) != "-"), Path())
        read = [Path(name).expanduser().resolve() for name in inputs]
        for number, file in enumerate(_numbered(folder / f"check-{check}.xlsx", n_questions)):
            # The same command is run again with the marked sample, which must stay as it is.
            if check and file and file.resolve() not in read:
                self._samples[number] = Target.of(file, None, "", inputs, for_editing=True)
        targets = [*self._pages, *chain(*self._results), self._listing, *self._samples]
        self._files = [target.path for target in targets if target and target.path]
        for first, second in combinations(self._files, 2):
            if first.resolve() == second.resolve():
                raise ValueError(f"Two outputs both name {first}. Choose two files.")

    def write(
        self, summaries: list[discussions.Summary], has_own_reasons: bool, has_corrections: bool
    ) -> None:
        """Write each file, and tell what was found and what can be done next."""
        self._write_files(summaries)
        for summary in summaries:
            if len(summaries) > 1:
                say(summary.topic)
            n_reasons = count(len(summary.reasons), "theme" if summary.is_open else "reason")
            say(f"Of {count(len(summary.table), 'row')}: {_counts(summary)}; {n_reasons}.")
            say(_shares(summary))
            for line in (
                *_answers(summary),
                *_letters(summary),
                *_corrected(summary, has_corrections),
            ):
                say(line)
        if self._files:
            say(f"Wrote {', '.join(map(str, self._files))}.")
        samples = [sample.path for sample in self._samples if sample]
        for file in samples:
            say(f"Mark every comment in {file}, and run again with --corrections {file}.")
        if not samples and any(map(_is_unchecked, summaries)):
            say("For figures that you can publish, add --check 60 and mark that sample.")
        can_list = len(summaries) == 1 and len(summaries[0].reasons)
        if can_list and not has_own_reasons and not has_corrections:
            step = "edit" if self._listing else "add --save-reasons reasons.xlsx, edit"
            name = self._listing.path if self._listing else "reasons.xlsx"
            say(
                f"To reword or join the reasons, {step} {name}, and run again with --reasons "
                f"{name}."
            )

    def _write_files(self, summaries: list[discussions.Summary]) -> None:
        # Where one file cannot be written, the others still are. The last one added goes first.
        with ExitStack() as writes:
            for summary, sample in zip(summaries, self._samples, strict=True):
                if sample:
                    content = discussions.format_sample(summary, self._sample_size)
                    writes.callback(sample.write_bytes, content)
            if self._listing:
                reasons = summaries[0].reasons
                rows = reasons.to_dict("records")
                writes.callback(write_rows, self._listing, list(reasons), [rows])
            for summary, targets in zip(summaries[::-1], self._results[::-1], strict=True):
                for target in reversed(targets):
                    writes.callback(_write_result, summary, target)
            for target in self._pages:
                writes.callback(self._write_page, summaries, target)

    def _write_page(self, summaries: list[discussions.Summary], target: Target) -> None:
        with target.opened() as write:
            write(skarg.plotting.format_summary_html(summaries, **self._page_options))


def _listing(path: Path | None, inputs: list[str], n_questions: int) -> Target | None:
    if path is None:
        return None
    if n_questions > 1:
        raise ValueError(
            "--save-reasons is for one question. For several, add --out results.xlsx, edit the "
            "sheet 'Reasons' in a question's workbook, and pass that to --corrections."
        )
    if path.suffix.lower() not in (".csv", ".tsv", ".xlsx"):
        raise ValueError(f"--save-reasons takes a .csv, .tsv or .xlsx file; got {path}.")
    return Target.of(path, None, "", inputs, for_editing=True)


def _numbered(path: Path | None, n_questions: int) -> list[Path | None]:
    if path is None or n_questions == 1:
        return [path] * n_questions
    return [path.with_stem(f"{path.stem}-{number}") for number in range(1, n_questions + 1)]


def _is_unchecked(summary: discussions.Summary) -> bool:
    return summary.check is None and bool((summary.comments["set_by"] == "model").any())


def _write_result(summary: discussions.Summary, target: Target) -> None:
    if target.format == "xlsx":
        target.write_bytes(discussions.format_summary(summary, "xlsx"))
        return
    with target.opened() as write:
        write(_formatted(summary, target.format))


def _counts(summary: discussions.Summary) -> str:
    names = {"neither": "answered"} if summary.is_open else {}
    return ", ".join(f"{n:,} {names.get(name, name)}" for name, n in summary.counts.items() if n)


def _shares(summary: discussions.Summary) -> str:
    if summary.is_open:
        themed = summary.quotes["comment"].nunique()
        return f"Without a theme: {count(max(summary.counts['neither'] - themed, 0), 'answer')}."
    ranges = []
    for share in summary.shares.loc[["for", "against"]].itertuples():
        low, high = discussions.in_per_cent(share.low, share.high)
        ranges.append(f"{low}% to {high}% {share.Index}")
    check = summary.check
    if check is None:
        return f"With no sample checked: {', and '.join(ranges)}."
    return (
        f"With 95% confidence: {', and '.join(ranges)}. "
        f"The model was wrong on {check.wrong:,} of the {check.size:,} checked."
    )


def _answers(summary: discussions.Summary) -> Iterator[str]:
    for answer, side in (summary.answers or {}).items():
        yield printable(f"The answer {answer!r} counts as {side}.")


def _letters(summary: discussions.Summary) -> Iterator[str]:
    table = discussions.without_letters(summary)
    if table["in_letters"].any() and not summary.is_open:
        letters = table["in_letters"]
        shares = table["share_without_letters"]
        yield (
            f"Campaign letters are {letters['for']:,} for and {letters['against']:,} against. "
            f"Without them, {shares['for']:.0%} are for and {shares['against']:.0%} against."
        )


def _corrected(summary: discussions.Summary, has_corrections: bool) -> Iterator[str]:
    if has_corrections:
        stances = count((summary.comments["set_by"] == "person").sum(), "comment")
        reasons = summary.comments["reasons_set"].sum()
        yield f"The corrections set the stance of {stances}, and the reasons of {reasons:,}."


def _formatted(summary: discussions.Summary, format: str) -> str:
    if format != "text":
        return discussions.format_summary(summary, format).decode()
    lines = [summary.topic, f"Estimated: {_counts(summary)}", _shares(summary)]
    for side, reasons in summary.reasons.groupby("stance", sort=False):
        lines += ["", "# themes" if summary.is_open else f"# {side}"]
        lines += [f"{each.comments:6,}  {each.reason}" for each in reasons.itertuples()]
    return printable("\n".join(lines) + "\n")
