"""Trees as labelled spans over their words."""

import json
from dataclasses import dataclass

from nltk import Tree

from skarg.structures._escapes import escape_word, unescape_word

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
    def from_tree(cls, tree: Tree) -> "SpanTree":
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

    def to_tree(self) -> Tree:
        """Build the ``nltk.Tree``, rooted at ``ROOT``."""
        root = Tree("ROOT", [])
        open_nodes = [(root, len(self.words))]
        waiting = sorted(self.spans, key=lambda span: (-span[0], span[1]))
        for position, (word, tag) in enumerate(zip(self.words, self.tags, strict=True)):
            while open_nodes[-1][1] <= position:
                open_nodes.pop()
            while waiting and waiting[-1][0] == position:
                span = waiting.pop()
                for label in self.spans[span]:
                    node = Tree(label, [])
                    open_nodes[-1][0].append(node)
                    open_nodes.append((node, span[1]))
            open_nodes[-1][0].append(Tree(tag, [escape_word(word)]))
        return root

    def dump_structure(self) -> bytes:
        """Serialise all but the words."""
        return json.dumps([self.tags, list(self.spans.items())], separators=(",", ":")).encode()

    @classmethod
    def load_structure(cls, structure: bytes, words: list[str]) -> "SpanTree":
        """Put ``words`` under what :meth:`dump_structure` gave."""
        tags, spans = json.loads(structure)
        return cls(words, tags, {(start, end): tuple(chain) for (start, end), chain in spans})

    def slice(self, start: int, end: int) -> "SpanTree":
        """Keep the words in ``[start, end)``, clipping the spans that reach past them."""
        spans: dict[tuple[int, int], Chain] = {}
        for (first, last), chain in sorted(self.spans.items(), key=lambda s: s[0][1] - s[0][0]):
            clipped = (max(first, start) - start, min(last, end) - start)
            if clipped[0] < clipped[1]:
                inner = spans.get(clipped, ())
                spans[clipped] = chain + (inner[1:] if inner[:1] == chain[-1:] else inner)
        return SpanTree(self.words[start:end], self.tags[start:end], spans)
