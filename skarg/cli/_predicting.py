"""``skarg parse`` and ``skarg predict``: new columns for each row, a chunk at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import skarg
from skarg._utils.wording import count
from skarg.cli._messages import printable, say
from skarg.cli._mining import mine
from skarg.cli._output import (
    ALL_FORMATS,
    ROW_FORMATS,
    TOOL_FORMATS,
    Rows,
    SheetRow,
    Target,
    warn_of_unhiding,
    write_documents,
    write_rows,
)
from skarg.cli._records import applied, cell_text, chunked, context_column
from skarg.cli._settings import Reading
from skarg.cli._sources import of_whole_texts, texts
from skarg.io import Table, clean_cell, column_name, fresh_names, visible_part
from skarg.structures import Document

_SENTENCE_PLACE = ["document", "start", "end"]
_SENTENCE_COLUMNS = [*_SENTENCE_PLACE, "text"]
# The key of what the model reads of a sentence: no markup, and no words broken at line ends.
_PLAIN = "\0plain"
# A text, and the row that it is from.
_Item = tuple[str, dict[str, object]]
# The new cells of each row.
_Cells = list[list[object]]


def parse(name: str, out: Path | None, format: str | None, reading: Reading) -> None:
    with texts(name, reading) as source:
        is_plain = reading.lines or not isinstance(source, Table)
        if out is not None and out.suffix.lower() in (".mrg", ".ptb", ".trees"):
            format = format or "text"
        target = Target.of(out, format, "text" if is_plain else _like(name), [name])
        table = _as_table(source, name)
        parser = skarg.ConstituencyParser(verbose=False)

        def trees(items: list[_Item]) -> _Cells:
            found = parser.transform([text for text, _ in items])
            return [[" ".join(tree.pformat(2**31).split())] for tree in found]

        [column] = fresh_names(["tree"], table.names)
        chunks = _extended(table, [column], trees, "Parsed", target)
        if target.format != "text":
            write_rows(target, [*table.names, column], chunks)
            return
        warn_of_unhiding(table, target.format)
        with target.opened() as write:
            for chunk in chunks:
                write("".join(printable(row[column] or "") + "\n" for row in chunk))


def predict(
    file: str, name: str, out: Path | None, format: str | None, explain: bool, reading: Reading
) -> None:
    Target.of(out, format, "csv", [file, name], ALL_FORMATS)  # Before the slow imports.
    import pandas as pd

    from skarg._utils.composites import last_input, last_step
    from skarg.cli._models import context_of, is_miner, load_model, model_input

    model = load_model(file)
    if explain and not hasattr(last_step(model), "extract_fragments"):
        raise ValueError(
            f"--explain needs a tcgnn, but {file} holds a {type(last_step(model)).__name__}. "
            "A miner of three stages shows its fragments in its HTML report."
        )
    if is_miner(model):
        mine([name], file, out, format, reading, model)
        return
    target = Target.of(out, format, _like(name), [file, name], ROW_FORMATS + TOOL_FORMATS)
    with texts(name, reading) as source:
        table = _as_table(source, name)
        kinds = context_of(model)
        if target.format in TOOL_FORMATS:
            table = visible_part(table, [*reading.keep, *kinds])
        kept = reading.kept(table)
        if table.unit == "sentence":
            kept += _SENTENCE_PLACE
        spelling = {column_name(each): each for each in table.names}
        missing = [each for each in kinds if column_name(each) not in spelling]
        if missing:
            raise ValueError(
                f"{file} was trained with the column {missing[0]!r}, which {table.source} lacks."
            )
        decimal_mark = "," if table.sep == ";" else "."
        classes = model.classes_.tolist() if hasattr(model, "predict_proba") else []
        reasons = ["fragment", "weight"] if explain else []
        added = fresh_names(["prediction", *(f"p_{c}" for c in classes), *reasons], table.names)

        def labels(items: list[_Item]) -> _Cells:
            columns: dict[str, Sequence[object]] = {"text": [text for text, _ in items]}
            for each, kind in kinds.items():
                cells = (row.get(spelling[column_name(each)]) for _, row in items)
                columns[each] = context_column(cells, each, kind, decimal_mark)
            given = model_input(model, pd.DataFrame(columns))
            X = last_input(model, given)  # Transform once for both calls.
            last = last_step(model)
            rows = [[label] for label in last.predict(X).tolist()]
            if classes:
                for row, p in zip(rows, last.predict_proba(X).round(6).tolist(), strict=True):
                    row += p
            if explain:
                for row, fragments in zip(rows, last.extract_fragments(X), strict=True):
                    row += [fragments[0].summary, round(fragments[0].weight, 6)]
            return rows

        chunks = _extended(table, added, labels, "Labelled", target)
        if target.format in ROW_FORMATS:
            write_rows(target, table.names + added, chunks)
        else:
            rows = chain.from_iterable(chunks)
            write_documents(target, [list(_as_tasks(rows, table, kept, added[0]))])


def _as_tasks(
    rows: Iterable[dict[str, object]], table: Table, kept: list[str], prediction: str
) -> Iterator[Document]:
    """Yield each row as a text to annotate, whose label is the prediction."""
    id_name = table.id_column
    for row in rows:
        id = clean_cell(row.get(id_name)) if id_name else ""
        cells = {"input_label" if name == "label" else name: row.get(name) for name in kept}
        cells["label"] = row[prediction]
        attributes = {name: cell for name, cell in cells.items() if cell is not None}
        yield Document(cell_text(table, (0, row)), id=id or None, attributes=attributes)


def _like(name: str) -> str:
    """Return the format of rows that is closest to the input's."""
    formats = {".tsv": "tsv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl"}
    return formats.get(Path(name).suffix.lower(), "csv")


def _as_table(source: Table | Iterable[Document], name: str) -> Table:
    if isinstance(source, Table):
        return source
    table = of_whole_texts(source, name) if isinstance(source, list) else None
    if table:
        return table
    rows = enumerate((row for document in source for row in _sentences(document)), 1)
    return Table("stdin" if name == "-" else name, "sentence", _SENTENCE_COLUMNS, "text", rows)


def _sentences(document: Document) -> Iterator[dict[str, object]]:
    from skarg._text import analyze

    analysis = analyze(document.text)
    for (start, end), plain in zip(analysis.sentences, analysis.plain_sentences, strict=True):
        cells = document.id, start, end, " ".join(document.text[start:end].split())
        row = dict(zip(_SENTENCE_COLUMNS, cells, strict=True))
        yield row | {_PLAIN: analysis.plain[slice(*plain)]}


def _extended(
    table: Table,
    names: list[str],
    compute: Callable[[list[_Item]], _Cells],
    verb: str,
    target: Target,
) -> Iterator[Rows]:
    """Yield the rows in their order with the new columns, which stay empty where no text is."""
    from skarg._text import tokenize
    from skarg.parsing import MAX_TOKENS

    blank: list[int] = []
    long: list[int] = []
    done = 0
    for chunk in chunked(table.records, lambda record: len(cell_text(table, record))):
        items = []
        places = []
        for line, row in chunk:
            text = clean_cell(row.pop(_PLAIN, None) or cell_text(table, (line, row)))
            row.update(dict.fromkeys(names))
            if not text:
                blank.append(line)
            elif len(text) > MAX_TOKENS and len(tokenize(text)) > MAX_TOKENS:
                long.append(line)
            else:
                items.append((text, row))
                places.append(table.place([line]))
        for (_, row), values in zip(items, applied(compute, items, places), strict=True):
            row.update(zip(names, values, strict=True))
        done += len(items)
        yield [SheetRow(row, table, line) for line, row in chunk]
    table.warn(blank, "no text; kept, with no result.")
    table.warn(long, f"over {MAX_TOKENS:,} words; kept, with no result.")
    say(f"{verb} {count(done, 'text')}{target.done()}")
