"""``skarg mine``: documents in, argument graphs out."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import skarg
from skarg._utils.warning import warn
from skarg._utils.wording import count
from skarg.cli._messages import printable, say
from skarg.cli._output import (
    ALL_FORMATS,
    DOCUMENT_FORMATS,
    TOOL_FORMATS,
    Rows,
    Target,
    for_reader,
    write_documents,
    write_rows,
)
from skarg.cli._records import applied, cell_text, chunked
from skarg.cli._settings import Reading
from skarg.cli._sources import texts
from skarg.io import Table, column_name, format_jsonl, fresh_names
from skarg.structures import Document, Link

_COLUMNS = (
    *("document", "component", "start", "end", "text", "label", "probability"),
    *("link_label", "target", "link_probability"),
)


def mine(
    names: list[str],
    file: str | None,
    out: Path | None,
    format: str | None,
    reading: Reading,
    miner: Any = None,
    threshold: float | None = None,
) -> None:
    """Run ``skarg mine``. The miner is loaded only once the first input has been read."""
    inputs = [*names, *filter(None, [file])]
    target = Target.of(out, format, for_reader("jsonl"), inputs, ALL_FORMATS)
    placed = _documents(names, reading, target.format)
    given = chunked(placed, lambda pair: len(pair[1].text))
    if (first := next(given, None)) is None:
        raise ValueError(f"{', '.join(names)} holds no text.")
    from skarg._utils.composites import last_step
    from skarg.cli._models import load_miner

    if miner is None:
        miner = skarg.ArgumentMiner.pretrained() if file is None else load_miner(file)
    if threshold is not None:
        miner.set_params(link_threshold=threshold)
    threshold = None if miner.linker_ is None else miner.link_threshold_
    tally = Counter[str]()
    fragments: list[Any] = []

    def predict(documents: list[Document]) -> Any:
        if target.format != "html":
            return miner.predict(documents)
        found, explained = miner.predict(documents, return_fragments=True)
        fragments.extend(explained)
        return found

    def mined() -> Iterator[list[Document]]:
        for chunk in chain([first], given):
            found = applied(predict, [d for _, d in chunk], [place for place, _ in chunk])
            for each in found:
                tally.update(text=1, component=len(each.components), link=len(each.links))
            yield found

    columns = dict.fromkeys(name for _, document in first for name in document.attributes)
    attributes = list(getattr(last_step(miner.linker_), "attribute_classes_", ()))
    _write(target, mined(), fragments, list(columns), attributes, threshold)
    totals = [count(tally[noun], noun) for noun in ("component", "link", "text")]
    line = "Found {} and {} in {}".format(*totals) + target.done()
    if threshold is not None:
        line += f" Links need a probability of at least {threshold:.2g};"
        line += " --link-threshold changes that."
    say(line)


def _documents(names: list[str], reading: Reading, format: str) -> Iterator[tuple[str, Document]]:
    """Yield each document with its place, for messages."""
    seen, keep_text = Counter[str](), format in ("csv", "tsv", "xlsx")

    def unique(stem: str) -> str:
        # Writers name files by id, so two a.txt from different folders must differ.
        seen[stem] += 1
        return stem + (f"_{seen[stem]}" if seen[stem] > 1 else "")

    for name in names:
        # What goes back to an annotation tool keeps its ids, and loses its old annotations.
        with texts(name, reading, as_table=format not in TOOL_FORMATS) as source:
            name = "stdin" if name == "-" else name
            if isinstance(source, Table):
                yield from _of_rows(source, unique(Path(name).stem), keep_text)
                continue
            for document in source:
                id = document.id or "document"
                place = name if id == Path(name).stem else f"{name}, document {id!r}"
                if not document.text.strip():
                    warn(f"{place} has no text.")
                yield place, replace(document, id=unique(id))


def _of_rows(table: Table, stem: str, keep_text: bool) -> Iterator[tuple[str, Document]]:
    # The column "text" of the output is the component's.
    is_taken = column_name(table.text) in _COLUMNS
    kept = fresh_names([f"input_{table.text}"], table.names)[0] if is_taken else table.text
    blank = []
    for line, row in table.records:
        if not (text := cell_text(table, (line, row))).strip():
            blank.append(line)
        cells = {kept if name == table.text else name: cell for name, cell in row.items()}
        if not keep_text:
            cells.pop(kept, None)
        yield table.place([line]), Document(text, id=f"{stem}-{line}", attributes=cells)
    table.warn(blank, "no text; kept, with no result.")


def _write(
    target: Target,
    chunks: Iterator[list[Document]],
    fragments: list[Any],
    kept: list[str],
    attributes: list[str],
    threshold: float | None,
) -> None:
    if target.format in DOCUMENT_FORMATS:
        write_documents(target, chunks)
    elif target.format == "html":
        documents = list(chain.from_iterable(chunks))  # Mining them fills ``fragments``.
        with target.opened() as write:
            write(skarg.plotting.format_html(documents, fragments, threshold))
    elif target.format in ("jsonl", "text"):
        with target.opened() as write:
            for chunk in chunks:
                write(format_jsonl(chunk) if target.format == "jsonl" else _outlines(chunk))
    else:
        added = fresh_names([*_COLUMNS, *attributes], kept)
        write_rows(target, kept + added, (_rows(chunk, added, attributes) for chunk in chunks))


def _rows(documents: list[Document], names: list[str], attributes: list[str]) -> Rows:
    """Return a row for each component and each further link; a text with none gets one row."""
    rows = []
    for document in documents:
        outgoing: list[list[tuple[Any, ...]]] = [[] for _ in document.components]
        for link in document.links:
            outgoing[link.source].append((link.label, link.target, _rounded(link.probability)))
        cells = []
        for i, part in enumerate(document.components):
            own = i, part.start, part.end, part.text, part.label, _rounded(part.probability)
            known = [part.attributes.get(name) for name in attributes]
            cells += [(*own, *link, *known) for link in outgoing[i] or [(None, None, None)]]
        for values in cells or [(None, None, None, document.text)]:
            rows.append(
                document.attributes | dict(zip(names, (document.id, *values), strict=False))
            )
    return rows


def _rounded(probability: float | None) -> float | None:
    return None if probability is None else round(probability, 6)


def _outlines(documents: list[Document]) -> str:
    lines = []
    for document in documents:
        entries, alone = skarg.plotting.outline(document)
        lines.append(f"# {document.id}")
        for i, depth, link, others in [*entries, *((i, 0, None, []) for i in alone)]:
            part = document.components[i]
            links = "".join(_aim(each) for each in [link, *others] if each is not None)
            words = " ".join(part.text.split())
            known = ", ".join(map(str, part.attributes.values()))
            label = f"{part.label} ({known})" if known else part.label
            lines.append(f"{'    ' * depth}[{i + 1}] {label}{links}: {words}")
        lines.append("")
    return printable("\n".join(lines) + "\n")


def _aim(link: Link) -> str:
    return f", {link.label} [{link.target + 1}]"
