"""``skarg mine``: documents in, argument graphs out."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import skarg
from skarg._utils.wording import count
from skarg.cli._messages import printable, say
from skarg.cli._mining_input import COLUMNS, Given, given_documents
from skarg.cli._output import (
    ALL_FORMATS,
    DOCUMENT_FORMATS,
    Rows,
    SheetRow,
    Target,
    check_documents_fit,
    for_reader,
    write_documents,
    write_rows,
)
from skarg.cli._records import applied, chunked
from skarg.cli._settings import Reading
from skarg.io import format_jsonl, fresh_names
from skarg.structures import Document, Fragment, Link

# For each document and each of its components, the fragments behind its label.
_Fragments = list[list[list[Fragment]]]


def mine(
    names: list[str],
    file: str | None,
    out: Path | None,
    format: str | None,
    reading: Reading,
    miner: "skarg.ArgumentMiner | None" = None,
    threshold: float | None = None,
) -> None:
    """Run ``skarg mine``. The miner is loaded only once the first input has been read."""
    inputs = [*names, *filter(None, [file])]
    target = Target.of(out, format, for_reader("jsonl"), inputs, ALL_FORMATS)
    chunks = _checked_chunks(given_documents(names, reading, target.format), target)
    first = next(chunks, None)
    if first is None:
        raise ValueError(f"{', '.join(names)} holds no text.")
    from skarg._utils.composites import last_step
    from skarg.cli._models import load_miner

    if miner is None:
        miner = skarg.ArgumentMiner.pretrained() if file is None else load_miner(file)
    if threshold is not None:
        miner.set_params(link_threshold=threshold)
    threshold = None if miner.linker_ is None else miner.link_threshold_
    tally = Counter[str]()
    # Where the linker gives the labels, fragments come from a second model, and are not reasons.
    shows_reasons = target.format == "html" and "label" in miner.steps_
    fragments: _Fragments = []

    def predict(documents: list[Document]) -> list[Document]:
        if not shows_reasons:
            return miner.predict(documents)
        found, explained = miner.predict(documents, return_fragments=True)
        fragments.extend(explained)
        return found

    def mined() -> Iterator[list[Given]]:
        for chunk in chain([first], chunks):
            documents = [given.document for given in chunk]
            found = applied(predict, documents, [given.place for given in chunk])
            for each in found:
                tally.update(text=1, component=len(each.components), link=len(each.links))
            yield [replace(given, document=new) for given, new in zip(chunk, found, strict=True)]

    columns = dict.fromkeys(name for given in first for name in given.document.attributes)
    attributes = list(getattr(last_step(miner.linker_), "attribute_classes_", ()))
    _write(target, mined(), fragments, list(columns), attributes, threshold)
    totals = [count(tally[noun], noun) for noun in ("component", "link", "text")]
    line = "Found {} and {} in {}".format(*totals) + target.done()
    if threshold is not None:
        line += f" Links need a probability of at least {threshold:.2g};"
        line += " --link-threshold changes that."
    say(line)


def _checked_chunks(documents: Iterator[Given], target: Target) -> Iterator[list[Given]]:
    """Yield the documents in chunks, and refuse each chunk's files before its work is done."""
    for chunk in chunked(documents, lambda given: len(given.document.text)):
        if target.format in DOCUMENT_FORMATS:
            check_documents_fit(target, [given.document for given in chunk])
        yield chunk


def _write(
    target: Target,
    chunks: Iterator[list[Given]],
    fragments: _Fragments,
    kept: list[str],
    attributes: list[str],
    threshold: float | None,
) -> None:
    documents = ([given.document for given in chunk] for chunk in chunks)
    if target.format in DOCUMENT_FORMATS:
        write_documents(target, documents)
    elif target.format == "html":
        whole = list(chain.from_iterable(documents))  # Mining them fills ``fragments``.
        with target.opened() as write:
            write(skarg.plotting.format_html(whole, fragments or None, threshold))
    elif target.format in ("jsonl", "text"):
        with target.opened() as write:
            for chunk in documents:
                write(format_jsonl(chunk) if target.format == "jsonl" else _outlines(chunk))
    else:
        added = fresh_names([*COLUMNS, *attributes], kept)
        write_rows(target, kept + added, (_rows(chunk, added, attributes) for chunk in chunks))


def _rows(chunk: list[Given], names: list[str], attributes: list[str]) -> Rows:
    """Return a row for each component and each further link; a text with none gets one row."""
    rows: Rows = []
    for given in chunk:
        document = given.document
        outgoing: list[list[tuple[object, ...]]] = [[] for _ in document.components]
        for link in document.links:
            outgoing[link.source].append((link.label, link.target, _rounded(link.probability)))
        cells: list[tuple[object, ...]] = []
        for i, part in enumerate(document.components):
            own = i, part.start, part.end, part.text, part.label, _rounded(part.probability)
            known = [part.attributes.get(name) for name in attributes]
            cells += [(*own, *link, *known) for link in outgoing[i] or [(None, None, None)]]
        for values in cells or [(None, None, None, document.text)]:
            row = document.attributes | dict(zip(names, (document.id, *values), strict=False))
            rows.append(SheetRow(row, *given.origin) if given.origin else row)
    return rows


def _rounded(probability: float | None) -> float | None:
    return None if probability is None else round(probability, 6)


def _outlines(documents: list[Document]) -> str:
    lines = []
    for document in documents:
        entries, alone = skarg.plotting.outline(document)
        lines.append(f"# {document.id}")
        for entry in entries:
            links = [entry.link, *entry.others] if entry.link else entry.others
            lines.append("    " * entry.depth + _outline_line(document, entry.component, links))
        lines += [_outline_line(document, number, []) for number in alone]
        lines.append("")
    return printable("\n".join(lines) + "\n")


def _outline_line(document: Document, number: int, links: list[Link]) -> str:
    part = document.components[number]
    known = ", ".join(map(str, part.attributes.values()))
    label = f"{part.label} ({known})" if known else part.label
    aims = "".join(f", {link.label} [{link.target + 1}]" for link in links)
    words = " ".join(part.text.split())
    return f"[{number + 1}] {label}{aims}: {words}"
