"""Reading a token a line, with BIO tags and link offsets."""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from skarg._utils.parameters import check
from skarg._utils.warning import warn
from skarg.io._conll._tags import STANCE, Tag, parse_tag
from skarg.io._shared._json import json_value
from skarg.io._shared._labels import check_labels
from skarg.io._shared._reading import InputFile, StrPath, input_files, read_all
from skarg.io._shared._text import BOM, Spans
from skarg.structures import Component, Document, Link

_SUFFIXES = (".conll", ".bio", ".iob", ".dat", ".abs", ".tsv")
_NEW_DOCUMENT = re.compile(r"#\s*newdoc(?:\s+id\s*=\s*(.*))?")
_ORIGINAL_TEXT = re.compile(r"#\s*original_text\s*=\s*(.*)")
_NUMBER = re.compile(r"(?:[0-9]+[_-])?[0-9]+")
_HEADINGS = {"tag", "tags", "label", "labels", "bio", "ner"}
# Label Studio parts its columns by spaces, and leaves those within a label as they are.
_OF_LABEL_STUDIO = re.compile(r"(\S+) +(-X-) +(_) +([BI]-.+)")
_NOT_SPACE = re.compile(r"\S")


class _Row(NamedTuple):
    line: int
    fields: list[str]
    after_blank: bool


@dataclass
class _Block:
    """The rows of one document."""

    mark: str = ""
    id: str | None = None
    text: str | None = None
    text_line: int = 0
    rows: list[_Row] = field(default_factory=list)


def read_conll(
    path: StrPath,
    *,
    offsets: str = "relative",
    columns: tuple[int, int] | None = None,
    blank_line: str = "auto",
    encoding: str | None = None,
    on_error: str = "raise",
) -> list[Document]:
    r"""Read files that have a token and its tag on each line.

    The tags are BIO, BIOES or BILOU, and may hold a stance and links, as in [1]_ and in
    :doc:`the manual </docs/reference/formats>`. The text is the tokens joined by spaces, unless
    :func:`write_conll` recorded the original.

    Parameters
    ----------
    path : str or path-like
        A file, or a folder or zip archive of ``.conll``, ``.bio``, ``.iob``, ``.dat``, ``.abs``
        and ``.tsv`` files.
    offsets : {"relative", "absolute"}, default="relative"
        What a link's number counts. "relative" is the distance to the target in components.
        "absolute" is the position of the target's first token in the document, from 1.
    columns : (int, int), optional
        The columns of the token and the tag, from 0. By default the tag is last, and the token is
        first, or second after a column of numbers.
    blank_line : {"auto", "document", "sentence"}, default="auto"
        What a blank line ends. With "auto", the ``# newdoc`` and ``-DOCSTART-`` lines decide.
    encoding : str, optional
        The files' encoding, needed only if it is not UTF-8, UTF-16, UTF-32 or Windows-1252.
    on_error : {"raise", "skip"}, default="raise"
        Whether faulty files are an error, or are named in a warning while the others are read.

    Returns
    -------
    list of Document
        The documents of all files, in order. An ``id`` comes from a ``# newdoc id =`` line, or else
        from the file's name, with a number if the file holds several.

    References
    ----------
    .. [1] Steffen Eger, Johannes Daxenberger and Iryna Gurevych (2017). Neural End-to-End Learning
       for Computational Argumentation Mining. ACL, 11-22.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from skarg.io import read_conll
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "a.conll")
    ...     _ = file.write_text("Act B-Claim\n: O\ndelay B-Premise:-1:Support\ncosts I-Premise\n")
    ...     document = read_conll(file)[0]
    >>> document.components[1].text, document.links
    ('delay costs', [Link(1, 0, 'Support')])
    """
    check("offsets", offsets, ("relative", "absolute"))
    check("blank_line", blank_line, ("auto", "document", "sentence"))
    if columns is not None and np.shape(columns) != (2,):
        raise ValueError(
            f"columns must be two numbers, for the token and the tag; got {columns!r}."
        )

    def parse(file: InputFile) -> list[Document]:
        return parse_conll(file, encoding, offsets == "absolute", columns, blank_line)

    return check_labels(read_all(input_files(path, _SUFFIXES), parse, on_error), path)


def parse_conll(
    file: InputFile,
    encoding: str | None,
    absolute: bool = False,
    columns: tuple[int, int] | None = None,
    blank_line: str = "auto",
) -> list[Document]:
    blocks = _blocks(file.lines(encoding), file.name, columns[1] if columns else -1)
    blocks = _at_blank_lines(blocks, file.name, blank_line)
    columns = _columns([row for block in blocks for row in block.rows], file.name, columns)
    documents = []
    for number, block in enumerate(blocks, 1):
        id = block.id or (f"{file.id}-{number}" if len(blocks) > 1 else file.id)
        documents.append(_document(block, file.name, id, absolute, columns))
    return documents


def _fields(line: str) -> list[str]:
    if "\t" in line:
        return [field.strip() for field in line.split("\t")]
    if found := _OF_LABEL_STUDIO.fullmatch(line):
        return list(found.groups())
    return line.split()


def _is_comment(line: str, fields: list[str], tag_column: int) -> bool:
    """Tell comments from tokens such as ``#`` and ``#topic``."""
    if not line.startswith("#"):
        return False
    if "\t" in line:
        return fields[0].startswith("# ")
    if len(fields) == 2 and fields[0].strip("#"):
        return False
    tagged = len(fields) > max(tag_column, -tag_column) and parse_tag(fields[tag_column])
    return not tagged or "=" in fields


def _blocks(lines: list[str], name: str, tag_column: int) -> list[_Block]:
    blocks = [_Block()]
    after_blank = False
    for number, whole in enumerate(lines, 1):
        line = whole.strip()
        if line.startswith(BOM + "#"):
            line = line[1:]
        fields = _fields(line)
        if not line:
            after_blank = True
        elif fields[0] == "-DOCSTART-" or (line[0] == "#" and _NEW_DOCUMENT.fullmatch(line)):
            found = _NEW_DOCUMENT.fullmatch(line)
            blocks.append(_Block(fields[0], found[1] if found else None))
            after_blank = False
        elif line[0] == "#" and (found := _ORIGINAL_TEXT.fullmatch(line)):
            text = json_value(found[1], f"{name}, line {number}, text")
            if not isinstance(text, str) or len(blocks) == 1:
                raise ValueError(
                    f"{name}, line {number}: expected one JSON string, after a '# newdoc' line."
                )
            blocks[-1].text = text
            blocks[-1].text_line = number
        elif not _is_comment(line, fields, tag_column):
            is_first = len(blocks) == 1 and not blocks[0].rows
            if not (is_first and len(fields) > 1 and fields[-1].lower() in _HEADINGS):
                blocks[-1].rows.append(_Row(number, fields, after_blank))
                after_blank = False
    return blocks if blocks[0].rows else blocks[1:]


def _at_blank_lines(blocks: list[_Block], name: str, ends: str) -> list[_Block]:
    """Split the blocks further, if a blank line ``ends`` a document."""
    if ends == "auto" and len(blocks) == 1 and blocks[0].rows:
        rows = blocks[0].rows
        is_lone = blocks[0].mark == "-DOCSTART-"
        if not blocks[0].mark or (is_lone and not rows[0].after_blank):
            ends = "document"
        elif is_lone and any(row.after_blank for row in rows[1:]):
            warn(
                f"{name} has one -DOCSTART-, so it was read as one document whose blank lines end "
                "sentences. Pass blank_line='sentence' if that is right, or else 'document'."
            )
    split = []
    for block in blocks:
        cuts = [i for i, row in enumerate(block.rows) if i and row.after_blank]
        if ends == "document" and cuts and block.text is None:
            parts = enumerate(pairwise([0, *cuts, len(block.rows)]), 1)
            split += [
                _Block("", block.id and f"{block.id}-{n}", rows=block.rows[a:b])
                for n, (a, b) in parts
            ]
        else:
            split.append(block)
    return split


def _join_spaced_labels(rows: list[_Row]) -> None:
    """Mend the rows that are too wide because their last tag is one such as ``B-Major Claim``."""
    last = min(len(row.fields) for row in rows) - 1
    for row in rows:
        tag, *rest = row.fields[last:]
        if last and tag.startswith(("B-", "I-")) and rest and not any(map(parse_tag, rest)):
            row.fields[last:] = [" ".join([tag, *rest])]


def _columns(rows: list[_Row], name: str, given: tuple[int, int] | None) -> tuple[int, int]:
    if not rows:
        return 0, -1
    if given is None:
        _join_spaced_labels(rows)
    width = len(rows[0].fields)
    for row in rows:
        if len(row.fields) < 2:
            raise ValueError(
                f"{name}, line {row.line}: expected a token and a tag, separated by a tab or "
                f"spaces, but found only {row.fields[0][:80]!r}."
            )
        if len(row.fields) != width:
            raise ValueError(
                f"{name}, line {row.line}: found {len(row.fields)} columns, but line "
                f"{rows[0].line} has {width}."
            )
    if given is not None:
        if not all(-width <= column < width for column in given):
            raise ValueError(f"{name} has {width} columns, so columns={given} does not fit.")
        return given
    token = int(width > 2 and all(_NUMBER.fullmatch(row.fields[0]) for row in rows))
    if any(value not in ("_", "", "-X-") for row in rows for value in row.fields[token + 1 : -1]):
        warn(
            f"{name}: read tokens from column {token} and tags from column {width - 1}, and left "
            "out the others. Pass columns=(token, tag) to choose."
        )
    return token, -1


def _place(block: _Block, name: str, column: int) -> tuple[str, Spans]:
    """Return the text, and each token's span in it."""
    pieces: list[str] = []
    spans: Spans = []
    cursor = 0
    for row in block.rows:
        token = row.fields[column]
        if not token:
            raise ValueError(f"{name}, line {row.line}: the token is empty.")
        if block.text is None:
            pieces += [("\n" if row.after_blank else " ") * bool(spans), token]
            start = cursor + bool(spans)
        else:
            word = _NOT_SPACE.search(block.text, cursor)
            start = word.start() if word else len(block.text)
            if not block.text.startswith(token, start):
                raise ValueError(
                    f"{name}, line {row.line}: the token is {token!r}, but the original text goes "
                    f"on {block.text[start : start + 30]!r}. If the tokens were edited, delete the "
                    "'# original_text' line."
                )
        cursor = start + len(token)
        spans.append((start, cursor))
    if block.text is None:
        return "".join(pieces), spans
    rest = block.text[cursor:].strip()
    if rest:
        raise ValueError(
            f"{name}, line {block.rows[-1].line if block.rows else block.text_line}: the tokens "
            f"end, but the original text goes on {rest[:30]!r}. If the file is whole and the "
            "tokens were edited, delete the '# original_text' line."
        )
    return block.text, spans


def _runs(rows: list[_Row], name: str, column: int) -> list[tuple[int, int, Tag]]:
    """Return each component's first and last row, and the tag of its first."""
    runs: list[tuple[int, int, Tag]] = []
    inside = False
    for i, row in enumerate(rows):
        tag = parse_tag(row.fields[column])
        if tag is None:
            raise ValueError(
                f"{name}, line {row.line}: {row.fields[column][:80]!r} is not a tag such as O, "
                "B-Claim or I-Premise:-1:Support. If the tags are in another column, pass columns=."
            )
        if inside and not tag.opens and tag.label == runs[-1][2].label:
            first, _, opening = runs[-1]
            if (tag.stance, tag.links) not in ((None, ()), (opening.stance, opening.links)):
                raise ValueError(
                    f"{name}, line {row.line}: {row.fields[column]!r} disagrees with the tag that "
                    f"opens its component, {rows[first].fields[column]!r}."
                )
            runs[-1] = first, i, opening
        elif tag.label is not None:
            runs.append((i, i, tag))
        inside = tag.label is not None and not tag.closes
    return runs


def _document(
    block: _Block, name: str, id: str, absolute: bool, columns: tuple[int, int]
) -> Document:
    runs = _runs(block.rows, name, columns[1])
    text, spans = _place(block, name, columns[0])
    starting_at = {first + 1: i for i, (first, _, _) in enumerate(runs)}
    components = []
    links = []
    for i, (first, last, tag) in enumerate(runs):
        stance = {} if tag.stance is None else {STANCE: tag.stance}
        components.append(
            Component(spans[first][0], spans[last][1], tag.label or "", attributes=stance)
        )
        for offset, label in tag.links:
            target = starting_at.get(offset, -1) if absolute else i + offset
            if not 0 <= target < len(runs):
                raise ValueError(
                    f"{name}, line {block.rows[first].line}: the link offset {offset} leads to no "
                    f"component of this document, which has {len(runs)}. If it counts tokens, pass "
                    "offsets='absolute'. If blank lines only end sentences, pass "
                    "blank_line='sentence', or start each document with a '# newdoc' line. A tag "
                    "such as B-result-support--1 is read as a label, a relation and a distance."
                )
            links.append(Link(i, target, label))
    return Document(text, components, links, id=id)
