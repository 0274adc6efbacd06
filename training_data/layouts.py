"""The same labelled text, laid out in the other ways that people lay theirs out."""

import random
from dataclasses import replace

from skarg import ConstituencyParser, Document
from skarg._text import analyze

_HEADINGS = (
    *("{}",) * 10, "Re: {}", "Subject: {}", "On {}", "About {}", "Comments on {}", "1. {}",
    "The case for {}", "The problem with {}", "Why I care about {}", "Response to {}",
    "Thoughts on {}",
)  # fmt: skip


def unbroken(document: Document) -> Document:
    """Join all paragraphs, as pasting often does."""
    return replace(document, text=document.text.replace("\n", " "))


def in_short_paragraphs(document: Document) -> Document:
    """Start a paragraph at most of the sentences, as people do in letters and web forms."""
    analysis, text = analyze(document.text), list(document.text)
    rng = random.Random(document.text)
    for start in analysis.spans[analysis.sentence_offsets[1:-1], 0]:
        inside = any(part.start < start < part.end for part in document.components)
        if text[start - 1] == " " and not inside and rng.random() < 0.6:
            text[start - 1] = "\n"
    return replace(document, text="".join(text))


def with_headings(document: Document) -> Document:
    """Put a heading over the text and some of its paragraphs, made of a noun phrase below it."""
    rng, text, parts = random.Random(document.text), document.text, document.components
    starts = [0, *(i + 1 for i, mark in enumerate(text) if mark == "\n" and rng.random() < 0.2)]
    for start in reversed(starts):
        phrases = _noun_phrases(text[start:].partition("\n")[0])
        if not phrases or any(part.start < start < part.end for part in parts):
            continue
        heading = rng.choice(_HEADINGS).format(rng.choice(phrases)) + "\n\n"
        text = text[:start] + heading[0].upper() + heading[1:] + text[start:]
        shifts = [len(heading) * (part.start >= start) for part in parts]
        parts = [
            replace(part, start=part.start + shift, end=part.end + shift)
            for part, shift in zip(parts, shifts, strict=True)
        ]
    return replace(document, text=text, components=parts)


def _noun_phrases(paragraph: str) -> list[str]:
    trees = ConstituencyParser(verbose=False).transform(analyze(paragraph).sentence_words[:1])
    return [
        " ".join(node.leaves())
        for tree in trees
        for node in tree.subtrees(lambda node: node.label() == "NP")
        if len(node.leaves()) <= 6
        and node.pos()[-1][1].startswith("NN")
        and all(map(str.isalpha, node.leaves()))
    ]
