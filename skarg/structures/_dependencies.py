"""Dependency trees from CoNLL-U and spaCy, with relations and tags as nodes."""

import io
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from skarg.structures._escapes import escape_word
from skarg.structures._packing import LooseGraph, as_features, check_acyclic, tree_edges
from skarg.structures._preorder import walk


class Word(NamedTuple):
    """One token; ``head`` is another's place in the sentence, or -1."""

    form: str
    tag: str
    relation: str
    head: int
    span: tuple[int, int]


class _Node(NamedTuple):
    label: str
    children: list["_Node"]
    word: int = -1


Sentence = tuple[str, list[Word]]


def dependency_graphs(
    sentences: Iterable[Sentence], features: Sequence[Any] | None
) -> Iterator[LooseGraph]:
    """Make each word a relation over its tag, with its dependents to the left and right."""
    listed = list(sentences)
    if features is not None and len(features) != len(listed):
        raise ValueError(f"features has {len(features)} arrays for {len(listed)} sentences.")
    for row, (text, words) in enumerate(listed):
        nodes, parents = walk(_tree(words), lambda node: node.children)
        labels = [escape_word(node.label) or "_" for node in nodes]
        order = [node.word for node in nodes if not node.children]
        spans = [words[number].span for number in order]
        rows = None
        if features is not None:
            rows = as_features(features[row], len(words), f"Sentence {row}")[order]
        yield LooseGraph(labels, tree_edges(parents), spans, rows, text)


def _tree(words: list[Word]) -> _Node:
    top = _Node("TEXT", [])
    relations = [_Node(word.relation, []) for word in words]
    for number, word in enumerate(words):
        head = relations[word.head] if word.head >= 0 else top
        head.children.append(relations[number])
        relations[number].children.append(_Node(word.tag, [_Node(word.form, [], number)]))
    return top if len(top.children) > 1 else top.children[0]


def spacy_sentences(docs: Any) -> Iterator[Sentence]:
    """Yield each ``Doc`` or ``Span`` of a list whole, or each sentence of a single one."""
    single = hasattr(docs, "sents")
    for row, doc in enumerate([docs] if single else docs):
        if not hasattr(doc, "sents"):
            raise TypeError(
                f"Row {row} is {doc!r:.60}; expected a spaCy Doc. Pass nlp.pipe(texts)."
            )
        if not len(doc):
            raise ValueError(f"The Doc in row {row} is empty.")
        if not any(token.dep_ for token in doc):
            raise ValueError(
                f"The Doc in row {row} has no dependencies; use a model with a parser."
            )
        for part in doc.sents if single else [doc]:
            first = part[0].i
            shift = part[0].idx
            words = []
            for token in part:
                head = token.head.i - first
                start = token.idx - shift
                head = head if token.head.i != token.i and 0 <= head < len(part) else -1
                span = start, start + len(token.text)
                words.append(Word(token.text, token.pos_ or token.tag_, token.dep_, head, span))
            _check_heads(words, f"The Doc in row {row}")
            yield part.text, words


def conllu_sentences(source: str | os.PathLike[str], encoding: str) -> Iterator[Sentence]:
    """Yield the sentences of a file, or of a string with several lines."""
    import conllu
    from conllu.exceptions import ParseException

    is_text = isinstance(source, str) and ("\n" in source or "\t" in source)
    name = "the CoNLL-U text" if is_text else str(source)
    count = 0
    try:
        text = str(source) if is_text else Path(source).expanduser().read_text(encoding)
        for tokens in conllu.parse_incr(io.StringIO(text.removeprefix("\ufeff"), newline=None)):
            if len(tokens):
                count += 1
                id = tokens.metadata.get("sent_id")
                known_as = f" ({id})" if id else ""
                yield _conllu_sentence(tokens, f"Sentence {count}{known_as} of {name}")
    except UnicodeError as error:
        raise ValueError(f"{name} is not in {encoding}; pass its encoding=. {error}") from None
    except ParseException as error:
        raise ValueError(f"Sentence {count + 1} of {name} is not CoNLL-U. {error}") from None
    if not count:
        raise ValueError(f"There is no sentence in {name}.")


def _conllu_sentence(tokens: Any, place: str) -> Sentence:
    # An id such as 2-3 is a written token of several words, and 2.1 a word that was left out.
    rows = [token for token in tokens if not isinstance(token.get("id"), tuple)]
    if not rows:
        raise ValueError(f"{place} has no words.")
    for number, row in enumerate(rows, start=1):
        if row.get("id") != number:
            raise ValueError(
                f"{place} has the id {row.get('id')} where {number} is due. Words count from 1, "
                "and a blank line ends each sentence."
            )
        if row.get("head") not in range(len(rows) + 1) or not {"form", "deprel"} <= row.keys():
            raise ValueError(
                f"{place}: word {number} needs a head from 0 to {len(rows)} in column 7 and a "
                f"relation in column 8; got {row.get('head')} and {row.get('deprel')}."
            )
    written: list[Any] = []
    owners: list[int] = []
    for token in tokens:
        first, mark, last = token["id"] if isinstance(token["id"], tuple) else (token["id"], "-", 0)
        if mark == "-" and first > len(owners):
            owners += [len(written)] * (min(max(first, last), len(rows)) - len(owners))
            written.append(token)
    forms = [token["form"] for token in written]
    text = tokens.metadata.get("text", "")
    spans = _find(forms, text)
    if not spans:
        glued = [(token.get("misc") or {}).get("SpaceAfter") == "No" for token in written]
        text = "".join(f + " " * (not g) for f, g in zip(forms, glued, strict=True))
        spans = _find(forms, text)
        text = text.removesuffix(" ")
    words = []
    for row, owner in zip(rows, owners, strict=True):
        tag = row.get("upos", "_").strip("_") or row.get("xpos") or "_"
        words.append(Word(row["form"], tag, row["deprel"], row["head"] - 1, spans[owner]))
    _check_heads(words, place)
    return text, words


def _find(forms: list[str], text: str) -> list[tuple[int, int]]:
    """Return the span of each form in turn, or nothing if one is not there."""
    spans = []
    end = 0
    for form in forms:
        start = text.find(form, end)
        if start < 0:
            return []
        end = start + len(form)
        spans.append((start, end))
    return spans


def _check_heads(words: list[Word], place: str) -> None:
    edges = [(word.head, number) for number, word in enumerate(words) if word.head >= 0]
    check_acyclic(edges, [word.form for word in words], place)
