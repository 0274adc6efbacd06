"""Columns that describe where a span stands in its text. Labels never reach this module."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

from skarg._text._analysis import Analysis, analyze

COLUMNS = (
    "start",
    "end",
    "position",
    "position_from_end",
    "relative_position",
    "paragraph",
    "paragraph_from_end",
    "position_in_paragraph",
    "paragraph_size",
    "preceding_words",
    "following_words",
    "previous_sentence",
    "next_sentence",
)


def context_rows(
    text: str | Analysis,
    spans: Sequence[tuple[int, int]],
    sentences: Sequence[tuple[int, int]] | None = None,
) -> list[dict[str, Any]]:
    """Return the ``COLUMNS`` of each of ``spans``, which are in text order.

    ``start`` and ``end`` are as given, and the columns of words hold no marks.
    """
    analysis, given = (analyze(text) if isinstance(text, str) else text), spans
    text, spans = analysis.plain, analysis.to_plain(spans)
    sentences = analysis.plain_sentences if sentences is None else analysis.to_plain(sentences)
    starts, ends = zip(*sentences or [(0, 0)], strict=True)
    line_ends = [end for _, end in analysis.plain_paragraphs]
    paragraphs = [bisect_right(line_ends, start) for start, _ in spans]
    sizes = Counter(paragraphs)

    @cache  # The spans of one sentence share its neighbours, which may be long.
    def sentence(index: int) -> str:
        return text[starts[index] : ends[index]] if 0 <= index < len(starts) else ""

    rows = []
    for position, ((start, end), paragraph) in enumerate(zip(spans, paragraphs, strict=True)):
        first = min(bisect_right(ends, start), len(ends) - 1)
        last = max(bisect_left(starts, end) - 1, first)
        # The words around a span stop at its sentence's edge, or at the neighbouring span.
        left = max(starts[first], spans[position - 1][1] if position else 0)
        right = min(ends[last], spans[position + 1][0] if position + 1 < len(spans) else len(text))
        values = (
            *given[position],
            position,
            len(spans) - 1 - position,
            position / max(len(spans) - 1, 1),
            paragraph,
            len(line_ends) - 1 - paragraph,
            position - bisect_left(paragraphs, paragraph),
            sizes[paragraph],
            text[left:start].strip(),
            text[end:right].strip(),
            sentence(first - 1),
            sentence(last + 1),
        )
        rows.append(dict(zip(COLUMNS, values, strict=True)))
    return rows
