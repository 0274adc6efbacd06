"""Reading one set of arguments, which is a Document, a list of strings or a table."""

from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from skarg._text import Analysis, as_analysed, clean, context_rows
from skarg._utils.ragged import offsets_of
from skarg.features._attributes import Attributes, read_attributes
from skarg.structures import Component, Document, check_text, describe_document


class Argument(NamedTuple):
    """An argument's plain text, and its place; ``opening`` is the start of its document."""

    text: str
    span: tuple[int, int]
    paragraph: int
    paragraph_from_end: int
    sentence: int
    preceding_words: str
    following_words: str
    opening: str


class Sample(NamedTuple):
    """A sample's analysis, what is known of each argument, and whether it is read as a text."""

    analysis: Analysis
    arguments: list[Argument]
    in_context: bool
    attributes: Attributes


def read_sample(row: object, position: int, only_context: bool, names: Sequence[str]) -> Sample:
    """Check one sample, and find the place and the plain text of each argument."""
    name = describe_document(position, row)
    if isinstance(row, str | bytes | Mapping | Set) or not isinstance(row, Document | Iterable):
        raise TypeError(
            f"X[{position}] is {row!r:.60}; expected a list of argument strings or a Document. "
            "For one set of arguments, pass [arguments]."
        )
    given, known = _texts_and_attributes(row, name)
    texts = [check_text(text, f"Argument {i} of {name}") for i, text in enumerate(given)]
    if isinstance(row, Document):
        analysis = row.analysis
        spans = [(part.start, part.end) for part in row.components]
        plain = analysis.to_plain(spans)
        sentences = analysis.plain_sentences
        texts = [
            _wording(part, analysis.plain[start:end])
            for part, (start, end) in zip(row.components, plain, strict=True)
        ]
    else:
        texts = [" ".join(clean(each).split()) for each in texts]
        starts = offsets_of([len(each) + 1 for each in texts]).tolist()
        spans = plain = sentences = [(start, after - 1) for start, after in pairwise(starts)]
        analysis = as_analysed(" ".join(texts), sentences)
    sentence_ends = [end for _, end in sentences]
    numbers = np.searchsorted(sentence_ends, [start for start, _ in plain], "right").tolist()
    opening = analysis.plain[:200].partition("\n")[0]
    arguments = [
        Argument(
            text=text,
            span=(place["start"], place["end"]),
            paragraph=place["paragraph"],
            paragraph_from_end=place["paragraph_from_end"],
            sentence=number,
            preceding_words=place["preceding_words"],
            following_words=place["following_words"],
            opening=opening,
        )
        for text, place, number in zip(texts, context_rows(analysis, spans), numbers, strict=True)
    ]
    in_context = only_context or isinstance(row, Document)
    return Sample(analysis, arguments, in_context, read_attributes(known, names, name))


def _wording(component: Component, covered: str) -> str:
    """Return the plain text that a component has ``covered``, unless it says something else."""
    if component.spans or component.implicit or not covered:
        return clean(component.text)
    return covered


def _texts_and_attributes(
    row: Document | Iterable[object], name: str
) -> tuple[list[object], list[dict[str, object]]]:
    if isinstance(row, Document):
        return [part.text for part in row.components], [part.attributes for part in row.components]
    if not isinstance(row, pd.DataFrame):
        texts = list(row)
        return texts, [{} for _ in texts]
    if "text" not in row.columns:
        raise ValueError(
            f"The table of {name} has the columns {list(row.columns)}, but none named 'text'. "
            "Rename the column that holds the arguments."
        )
    return list(row["text"]), row.to_dict("records")
