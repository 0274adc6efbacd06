"""JSON Lines of documents, the format that holds everything."""

from collections.abc import Iterable, Iterator
from dataclasses import fields

from skarg._utils.files import write_atomically
from skarg.io._shared._json import Json, errors_at, filled, get, json_records, json_values, to_json
from skarg.io._shared._labels import check_labels
from skarg.io._shared._reading import InputFile, StrPath, input_files, read_all
from skarg.io._shared._writing import as_documents, single_file, writing
from skarg.structures import Component, Document, Link, marked

_VERSION = 1
_FIELDS: dict[type, list[str]] = {
    kind: [field.name for field in fields(kind) if field.init]
    for kind in (Document, Component, Link)
}
_REQUIRED: dict[type, int] = {Document: 1, Component: 3, Link: 3}


def read_jsonl(
    path: StrPath,
    *,
    finished: bool = False,
    encoding: str | None = None,
    on_error: str = "raise",
) -> list[Document]:
    """Read documents from JSON Lines, as :func:`write_jsonl` writes them.

    :doc:`The manual </docs/reference/formats>` lists the keys. A JSON array is read too. For rows
    of a text and a label, use :func:`read_table`.

    Parameters
    ----------
    path : str or path-like
        A file, or a folder or zip archive of ``.jsonl`` and ``.ndjson`` files.
    finished : bool, default=False
        Whether a person has checked every document. Training and scoring otherwise leave out those
        that a miner wrote.
    encoding : str, optional
        The files' encoding, needed only if it is not UTF-8, UTF-16, UTF-32 or Windows-1252.
    on_error : {"raise", "skip"}, default="raise"
        Whether faulty files are an error, or are named in a warning while the others are read.

    Returns
    -------
    list of Document
        The documents of all files, in order.
    """

    def parse(file: InputFile) -> Iterator[Document]:
        for place, record in json_records(file, encoding):
            with errors_at(place):
                document = _document(record)
            yield marked(document, True) if finished else document

    return check_labels(read_all(input_files(path, (".jsonl", ".ndjson")), parse, on_error), path)


def write_jsonl(documents: Iterable[Document], path: StrPath) -> None:
    """Write documents to one file, a JSON object a line, with nothing left out.

    Parameters
    ----------
    documents : iterable of Document
        The documents to write. Their attributes must be values that JSON can hold.
    path : str or path-like
        The file to write.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from skarg.io import read_jsonl, write_jsonl
    >>> from skarg.structures import Component, Document
    >>> documents = [Document("We must act.", [Component(0, 11, "Claim", probability=0.9)])]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_jsonl(documents, pathlib.Path(folder, "out.jsonl"))
    ...     read_jsonl(folder) == documents
    True
    """
    write_atomically(single_file(path), format_jsonl(documents).encode())


def format_jsonl(documents: Iterable[Document]) -> str:
    """Return what :func:`write_jsonl` writes."""
    lines = []
    for i, document in enumerate(as_documents(documents)):
        record = {"version": _VERSION, "id": document.id} | _record(document)
        record["components"] = [_record(c) | {"text": c.text} for c in document.components]
        record["links"] = [_record(link) for link in document.links]
        with writing(document, i, "JSON Lines"):
            lines.append(to_json(record) + "\n")
            # Refuses what the reader would: nesting past the limit, keys such as 1 beside "1".
            next(json_values(lines[-1], "its JSON"))
    return "".join(lines)


def _record(part: Document | Component | Link) -> Json:
    return filled(**{name: getattr(part, name) for name in _FIELDS[type(part)]})


def _arguments(record: object, kind: type, name: str, also: str = "") -> Json:
    if not isinstance(record, dict):
        raise TypeError(f"{name} must be a JSON object; got {str(record)[:80]}.")
    known = _FIELDS[kind]
    for key in record:
        if key not in known and (key != also or not also):
            raise ValueError(
                f"{name} has the unknown key {key!r}; expected {', '.join(known)}. "
                "Other data goes under 'attributes'; read_table reads rows of text and label, "
                "and read_doccano and read_label_studio those tools' exports."
            )
    for key in known[: _REQUIRED[kind]]:
        if record.get(key) is None:
            raise ValueError(f"{name} has no {key!r}.")
    if not all(isinstance(s, list) and len(s) == 2 for s in get(record, "spans", list, default=[])):
        raise ValueError(f"the 'spans' of {name} must be pairs of offsets.")
    given = {key: value for key, value in record.items() if key != also and value is not None}
    # pandas and spreadsheets write 12 as 12.0.
    return given | {k: int(v) for k, v in given.items() if type(v) is float and v.is_integer()}


def _document(record: Json) -> Document:
    version = record.get("version", _VERSION)
    if version != _VERSION:
        raise ValueError(
            f"the format version is {version!r}, but this release reads only the number {_VERSION}."
        )
    arguments = _arguments(record, Document, "the document", "version")
    if type(arguments.get("id")) is int:
        arguments["id"] = str(arguments["id"])
    for key, kind, also in (("components", Component, "text"), ("links", Link, "")):
        arguments[key] = [
            kind(**_arguments(item, kind, f"{key[:-1]} {i}", also))
            for i, item in enumerate(get(arguments, key, list, default=[]))
        ]
    document = Document(**arguments)
    given = sorted(record.get("components") or [], key=lambda item: (item["start"], item["end"]))
    for item, component in zip(given, document.components, strict=True):
        if item.get("text") is not None and item["text"] != component.text:
            raise ValueError(
                f"the component at {component.start} quotes {item['text']!r}, but the text at its "
                f"offsets is {component.text!r}."
            )
    return document
