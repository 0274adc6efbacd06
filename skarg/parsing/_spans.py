"""Trees as labelled spans over their words."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING

from skarg.structures import FlatTree, escape_word, unescape_word

if TYPE_CHECKING:
    from nltk import Tree

Chain = tuple[str, ...]


@dataclass(frozen=True)
class SpanTree:
    """A tree without its ``ROOT``.

    ``spans`` maps ``(first word, last word + 1)`` to the labels that cover exactly those words,
    outermost first.
    """

    words: list[str]
    tags: list[str]
    spans: dict[tuple[int, int], Chain]

    @classmethod
    def from_tree(cls, tree: "Tree") -> "SpanTree":
        """Flatten ``tree``; X over X on the same words counts once."""
        words: list[str] = []
        tags: list[str] = []
        spans: dict[tuple[int, int], Chain] = {}
        tops = list(tree) if tree.label() in ("ROOT", "TOP", "") else [tree]
        stack: list[tuple[Tree, int | None]] = [(node, None) for node in reversed(tops)]
        while stack:
            node, start = stack.pop()
            if start is not None:
                inner = spans.get((start, len(words)), ())
                if inner[:1] != (node.label(),):
                    spans[start, len(words)] = (node.label(), *inner)
            elif isinstance(node[0], str):
                words.append(unescape_word(node[0]))
                tags.append(node.label())
            else:
                stack.append((node, len(words)))
                stack.extend((child, None) for child in reversed(node))
        return cls(words, tags, spans)

    def to_tree(self) -> "Tree":
        """Build the ``nltk.Tree``, rooted at ``ROOT``."""
        return load_structure(self.dump_structure(), self.words).to_tree()

    def dump_structure(self) -> bytes:
        """Serialise all but the words, in pre-order: labels, parents and the words' places."""
        names = ["ROOT"]
        parents = [-1]
        leaves = []
        open_nodes = [(0, len(self.words))]
        waiting = sorted(self.spans, key=lambda span: (-span[0], span[1]))
        for position, tag in enumerate(self.tags):
            while open_nodes[-1][1] <= position:
                open_nodes.pop()
            while waiting and waiting[-1][0] == position:
                span = waiting.pop()
                for label in self.spans[span]:
                    parents.append(open_nodes[-1][0])
                    open_nodes.append((len(names), span[1]))
                    names.append(label)
            parents += [open_nodes[-1][0], len(names)]
            leaves.append(len(names) + 1)
            names += [tag, ""]
        return json.dumps([names, parents, leaves], separators=(",", ":")).encode()

    def slice(self, start: int, end: int) -> "SpanTree":
        """Keep the words in ``[start, end)``, clipping the spans that reach past them."""
        spans: dict[tuple[int, int], Chain] = {}
        for (first, last), chain in sorted(self.spans.items(), key=lambda s: s[0][1] - s[0][0]):
            clipped = (max(first, start) - start, min(last, end) - start)
            if clipped[0] < clipped[1]:
                inner = spans.get(clipped, ())
                spans[clipped] = chain + (inner[1:] if inner[:1] == chain[-1:] else inner)
        return SpanTree(self.words[start:end], self.tags[start:end], spans)


def load_structure(structure: bytes, words: list[str]) -> FlatTree:
    """Put ``words`` under what :meth:`SpanTree.dump_structure` gave."""
    tree = FlatTree(*json.loads(structure))
    for leaf, word in zip(tree.leaves, words, strict=True):
        tree.names[leaf] = escape_word(word)
    return tree
