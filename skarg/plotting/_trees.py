"""Laying out and drawing one tree, with sets of its nodes highlighted."""

from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

from skarg.plotting._canvas import Canvas, Point, Slant
from skarg.plotting._style import GREY, colour, one_line
from skarg.structures import unescape_word, walk

if TYPE_CHECKING:
    from nltk import Tree

_HEIGHT = 12.0
_BADGE = 11.0
_STRAND = 1.9
_STRIPE = 5.0


def draw_badge(canvas: Canvas, x: float, y: float, number: int) -> None:
    """Draw the numbered disc that stands for a highlighted set."""
    canvas.disc(x, y, _BADGE / 2 - 0.5, facecolor=colour(number))
    size = 7 if number < 9 else 5.5
    canvas.text(x, y, str(number + 1), align="center", size=size, weight="bold", color="white")


class TreeDrawing:
    """A tree in which every subtree has a band of its own, so that no two labels can collide.

    A node is striped with the colour of each set that holds it, and an edge has a strand for each
    set that holds both its ends. A set's number stands in its top node.

    With ``aligned``, the words stand in one row, or in one column if ``sideways``.
    """

    def __init__(
        self,
        canvas: Canvas,
        tree: "Tree",
        sets: Sequence[Collection[int]] = (),
        *,
        aligned: bool = False,
        sideways: bool = False,
    ) -> None:
        self._canvas = canvas
        self._sideways = sideways
        self._labels, self._parents, self._is_word = flatten(tree)
        nodes = range(len(self._labels))
        self._children: list[list[int]] = [[] for _ in nodes]
        for node in nodes[1:]:
            self._children[self._parents[node]].append(node)
        self._sets: list[list[int]] = []
        self._badges: list[list[int]] = []
        self._widths: list[float] = []
        for node, parent in enumerate(self._parents):
            holding = [k for k, held in enumerate(sets) if node in held]
            badges = [k for k in holding if parent not in sets[k]]
            label_width = canvas.width(self._labels[node], style=self._style(node)) + 5
            self._sets.append(holding)
            self._badges.append(badges)
            self._widths.append(max(label_width, _STRIPE * len(holding)) + _BADGE * len(badges))
        self._levels = self._find_levels(aligned)
        self._across, breadth = self._spread()
        self._starts, self._ends = self._stack()
        depth = self._ends[-1]
        self.width = depth if sideways else breadth
        self.height = breadth if sideways else depth

    def _style(self, node: int) -> Slant:
        return "italic" if self._is_word[node] else "normal"

    def _find_levels(self, aligned: bool) -> list[int]:
        levels = [0]
        for parent in self._parents[1:]:
            levels.append(levels[parent] + 1)
        last = max(levels)
        for node, parent in enumerate(self._parents):
            if aligned and self._is_word[node]:
                levels[node] = last
                if parent > 0 and len(self._children[parent]) == 1:
                    levels[parent] = last - 1
        return levels

    def _spread(self) -> tuple[list[float], float]:
        """Return each node's centre along the sentence, and the room that all of them take."""
        nodes = range(len(self._labels))
        row = max(_HEIGHT, _STRAND * max(map(len, self._sets))) + 1.5
        own = [row if self._sideways else width + 4 for width in self._widths]
        # First within each node's own band: its centre, and where its children's bands start.
        bands = own.copy()
        centres = [size / 2 for size in own]
        starts = [0.0] * len(nodes)
        for node in reversed(nodes):
            children = self._children[node]
            if children:
                borders = [0.0, *accumulate(bands[child] for child in children)]
                middle = (centres[children[0]] + borders[-2] + centres[children[-1]]) / 2
                indent = max(own[node] / 2 - middle, 0)
                centres[node] = indent + middle
                bands[node] = indent + max(borders[-1], middle + own[node] / 2)
                for child, border in zip(children, borders, strict=False):
                    starts[child] = indent + border
        for node in nodes[1:]:
            starts[node] += starts[self._parents[node]]
        return [start + centre for start, centre in zip(starts, centres, strict=True)], bands[0]

    def _stack(self) -> tuple[list[float], list[float]]:
        """Return where each level starts and ends, counted from the root."""
        sizes = [0.0] * (max(self._levels) + 1)
        gaps = sizes.copy()
        for node, level in enumerate(self._levels):
            strands = _STRAND * len(self._sets[node])
            if self._sideways:
                size = self._widths[node]
                gap = 7 + strands
            else:
                size = _HEIGHT
                gap = 13 + 2 * strands if len(self._children[node]) > 1 else 13
            sizes[level] = max(sizes[level], size)
            gaps[level] = max(gaps[level], gap)
        steps = [size + gap for size, gap in zip(sizes, gaps, strict=True)]
        starts = [0.0, *accumulate(steps[:-1])]
        return starts, [start + size for start, size in zip(starts, sizes, strict=True)]

    def draw(self, left: float, top: float) -> None:
        """Draw the tree from its top left corner."""
        for node in range(len(self._labels)):
            start = self._starts[self._levels[node]]
            across = self._across[node]
            if self._sideways:
                self._draw_node(node, left + start, top + across)
            else:
                x = left + across - self._widths[node] / 2
                self._draw_node(node, x, top + start + _HEIGHT / 2)
            if node:
                self._draw_edge(node, left, top)

    def _draw_node(self, node: int, x: float, y: float) -> None:
        sets = self._sets[node]
        badges = self._badges[node]
        for place, k in enumerate(badges):
            draw_badge(self._canvas, x + _BADGE * (place + 0.5), y, k)
        x += _BADGE * len(badges)
        width = self._widths[node] - _BADGE * len(badges)
        for place, k in enumerate(sets):
            stripe = width / len(sets)
            gid = f"fragment-{k}-node-{node}"
            corner = x + place * stripe, y - _HEIGHT / 2
            self._canvas.box(*corner, stripe, _HEIGHT, facecolor=(colour(k), 0.38), gid=gid)
        label = self._labels[node]
        self._canvas.text(x + width / 2, y, label, align="center", style=self._style(node))

    def _draw_edge(self, node: int, left: float, top: float) -> None:
        parent = self._parents[node]
        shared = [k for k in self._sets[parent] if k in self._sets[node]]
        if not shared:
            self._canvas.line(
                self._route(node, left, top, 0), color=GREY, linewidth=0.6, zorder=1.5
            )
        # Sideways, siblings share a stretch of line, so there each set needs its own track.
        tracks = self._sets[parent] if self._sideways else shared
        for k in shared:
            shift = _STRAND * (tracks.index(k) - (len(tracks) - 1) / 2)
            route = self._route(node, left, top, shift)
            self._canvas.line(
                route, color=colour(k), linewidth=1.4, gid=f"fragment-{k}-edge-{node}"
            )

    def _route(self, node: int, left: float, top: float, shift: float) -> list[Point]:
        """Return the line from the node's parent to the node, moved aside by ``shift``."""
        parent = self._parents[node]
        level = self._levels[parent]
        here = self._across[parent]
        there = self._across[node]
        turn = self._starts[level + 1]
        arrival = self._starts[self._levels[node]]
        if self._sideways:
            start = self._starts[level] + self._widths[parent]
            bus = (self._ends[level] + turn) / 2 + shift
            corners = [(start, here), (bus, here), (bus, there), (arrival, there)]
            return [(left + x, top + y + shift) for x, y in corners]
        corners = [(here, self._ends[level]), (there, turn), (there, arrival)]
        return _shifted([(left + x, top + y) for x, y in dict.fromkeys(corners)], shift)


def flatten(tree: "Tree") -> tuple[list[str], list[int], list[bool]]:
    """Return the nodes' labels and parents, and which are words, in pre-order."""
    nodes, parents = walk(tree, lambda node: node if hasattr(node, "label") else ())
    is_word = [not hasattr(node, "label") for node in nodes]
    labels = []
    for node, word in zip(nodes, is_word, strict=True):
        labels.append(one_line(unescape_word(str(node)) if word else node.label()))
    return labels, parents, is_word


def _shifted(points: list[Point], distance: float) -> list[Point]:
    """Return a parallel line, with mitred corners."""
    steps = np.diff(points, axis=0)
    normals = steps[:, ::-1] * (1, -1) / np.hypot(*steps.T)[:, None]
    before = np.vstack([normals[:1], normals])
    after = np.vstack([normals, normals[-1:]])
    mitres = (before + after) / (1 + (before * after).sum(axis=1, keepdims=True))
    return [(x, y) for x, y in (np.array(points) + distance * mitres).tolist()]
