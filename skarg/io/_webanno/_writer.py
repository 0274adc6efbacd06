"""Writing WebAnno TSV 3.3."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import accumulate, pairwise

from skarg.io._shared._annotators import stamp_of, with_guesses_marked
from skarg.io._shared._labels import LABEL, text_labels
from skarg.io._shared._offsets import token_spans, utf16_length
from skarg.io._shared._reading import StrPath
from skarg.io._shared._text import Spans
from skarg.io._shared._writing import Rendered, as_input, write_each
from skarg.io._webanno._reader import SENTENCE_ID, TEXT_LAYER, parse_webanno
from skarg.io._webanno._rows import escape, gap
from skarg.structures import Component, Document, Link, is_unannotated


def write_webanno(
    documents: Iterable[Document],
    path: StrPath,
    *,
    span_layer: str = "custom.Span|label",
    relation_layer: str = "custom.Relation|label",
) -> None:
    """Write each document as a ``.tsv`` file, which INCEpTION imports with its annotations.

    The project must have the layers that :doc:`the manual </docs/reference/formats>` names. What
    the format cannot hold is named in a warning.

    Parameters
    ----------
    documents : iterable of Document
        The documents to write. Each file is named by its document's ``id``.
    path : str or path-like
        A folder, which is made if need be, or a ``.tsv`` file for a single document.
    span_layer : str, default="custom.Span|label"
        The layer for components. Give its internal name, the feature for the label, and any
        attributes to write as further features, separated by ``|``.
    relation_layer : str, default="custom.Relation|label"
        The layer for links, in the same form.
    """
    for layer in (span_layer, relation_layer):
        if not re.fullmatch(r"[\w.]+(\|\w+)+", layer):
            raise ValueError(f"Expected a layer such as 'custom.Span|label'; got {layer!r}.")
    wanted = ["|".join(a.split("|")[:2]) for a in (span_layer, relation_layer, TEXT_LAYER)]

    parse = partial(parse_webanno, wanted=wanted)

    def render(document: Document, name: str) -> Rendered:
        content = "\n".join([*_lines(document, span_layer, relation_layer), ""])
        if is_unannotated(document):
            stamp = stamp_of(parse(as_input((content.encode(), None), name), "utf-8"))
            content = content.replace("\n#Text=", f"\n{SENTENCE_ID}{stamp}\n#Text=", 1)
        return content.encode(), None

    found = with_guesses_marked(documents)
    write_each(found, path, "WebAnno TSV", ".tsv", render, parse)


def _values(part: Component | Link, layer: str) -> list[str]:
    values = [part.label, *map(part.attributes.get, layer.split("|")[2:])]
    return ["*" if v in (None, "") else escape(str(v), is_value=True) for v in values]


def _lines(document: Document, span_layer: str, relation_layer: str) -> Iterator[str]:
    from skarg._text import split_sentences

    text = document.text
    tokens = token_spans(text, [cut for c in document.components for cut in (c.start, c.end)])
    starts = [start for start, _ in tokens]
    covered = [
        range(*(bisect_left(starts, at) for at in (c.start, c.end))) for c in document.components
    ]
    inner = {t for run in covered for t in run[1:]}
    firsts = {0, *(bisect_left(starts, start) for start, _ in split_sentences(text))} - inner
    sentences = [range(*ends) for ends in pairwise(sorted({*firsts, len(tokens)}))]
    ids = [f"{s}-{t + 1}" for s, run in enumerate(sentences, 1) for t in range(len(run))]
    # For each layer's line in the header, and each token, the annotations stacked on it.
    columns: dict[str, list[list[list[str]]]] = {}

    def add(header: str, run: Iterable[int], values: list[str]) -> None:
        if header not in columns:
            columns[header] = [[] for _ in tokens]
        for t in run:
            columns[header][t].append(values)

    for n, (component, run) in enumerate(zip(document.components, covered, strict=True), 1):
        add(f"#T_SP={span_layer}", run, [f"{v}[{n}]" for v in _values(component, span_layer)])
    for n, label in enumerate(text_labels(document), len(covered) + 1):
        value = f"{escape(label, is_value=True)}[{n}]"
        add(f"#T_SP={TEXT_LAYER}|{LABEL}", range(len(tokens)), [value])
    for link in document.links:
        source = covered[link.source]
        target = covered[link.target]
        if source and target:
            origin = f"{ids[source[0]]}[{link.source + 1}_{link.target + 1}]"
            header = f"#T_RL={relation_layer}|BT_{span_layer.partition('|')[0]}"
            add(header, target[:1], [*_values(link, relation_layer), origin])
    yield from ("#FORMAT=WebAnno TSV 3.3", *columns, "")
    offsets = _in_utf16(text, tokens)
    for run in sentences:
        end = tokens[run[-1]][1]
        after = text[end : starts[run.stop] if run.stop < len(tokens) else len(text)]
        # Spacing that a reader would not guess is kept as the end of the sentence.
        kept = after * (run.stop == len(tokens) or after != gap(len(after)))
        yield ""
        yield from (f"#Text={escape(s)}" for s in (text[starts[run[0]] : end] + kept).split("\n"))
        for t in run:
            cells = [
                "|".join(values[i] for values in stacks[t]) or "_"
                for header, stacks in columns.items()
                for i in range(header.count("|"))
            ]
            place = [ids[t], "{}-{}".format(*offsets[t]), escape(text[slice(*tokens[t])])]
            yield "\t".join([*place, *cells, ""])


def _in_utf16(text: str, tokens: Spans) -> Spans:
    cuts = [0, *(cut for token in tokens for cut in token)]
    offsets = list(accumulate(utf16_length(text[start:end]) for start, end in pairwise(cuts)))
    return list(zip(offsets[::2], offsets[1::2], strict=True))
