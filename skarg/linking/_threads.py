"""Who said each argument, in which post, and which post that answers."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from skarg.structures import ATTRIBUTE, THREAD_ATTRIBUTES, Graphs

Codes = NDArray[np.intp]
Places = NDArray[np.intp] | NDArray[np.int32]


class Kin(IntEnum):
    """What the target's post is to the source's."""

    UNKNOWN = 0
    EARLIER = 1
    LATER = 2
    SIBLING = 3
    CHILD = 4
    OPENING = 5
    GRANDPARENT = 6
    PARENT = 7
    SAME = 8


# The speakers of a pair are unknown, the same, or different.
N_VOICES = 3
N_RELATIONS = N_VOICES * len(Kin)


@dataclass(frozen=True)
class Thread:
    """For each argument of one document, the codes of its speaker and its post, or -1.

    Posts count in the order in which they first appear. ``parents`` is the post that an argument's
    post answers, and ``grandparents`` the one which that answers.
    """

    speakers: Codes
    posts: Codes
    parents: Codes
    grandparents: Codes

    @classmethod
    def of(cls, document: Graphs) -> "Thread":
        """Without posts, a speaker's turn is one; without replies, each answers the one before."""
        speakers = _codes(_column(document, "speaker"), {})
        index: dict[str, int] = {}
        posts = _codes(_column(document, "post"), index)
        parents = _codes(_column(document, "reply_to"), index)
        if (posts < 0).all():
            posts = _turns(speakers)
        if (parents < 0).all():
            parents = np.maximum(posts - 1, -1)
        # The last entry serves the code -1.
        answered = np.full(len(posts) + len(index) + 1, -1)
        answered[posts] = parents
        return cls(speakers, posts, parents, answered[parents])

    def kin(self, sources: Places, targets: Places) -> NDArray[np.int8]:
        """Return the ``Kin`` of pairs; the two arrays are broadcast."""
        own = self.posts[sources]
        other = self.posts[targets]
        parent = self.parents[sources]
        cases = {
            Kin.UNKNOWN: (own < 0) | (other < 0),
            Kin.SAME: other == own,
            Kin.PARENT: other == parent,
            Kin.GRANDPARENT: other == self.grandparents[sources],
            Kin.CHILD: self.parents[targets] == own,
            Kin.OPENING: other == 0,
            Kin.SIBLING: (self.parents[targets] == parent) & (parent >= 0),
            Kin.EARLIER: other < own,
        }
        return np.select(list(cases.values()), np.array(list(cases), np.int8), np.int8(Kin.LATER))

    def relations(self, sources: Places, targets: Places) -> NDArray[np.int8]:
        """Code each pair's ``Kin`` together with its speakers; 0 where neither is known."""
        own = self.speakers[sources]
        other = self.speakers[targets]
        voices = np.where((own < 0) | (other < 0), 0, 1 + (own != other))
        return np.asarray(N_VOICES * self.kin(sources, targets) + voices, dtype=np.int8)


def attribute_tokens(document: Graphs, thread: Thread) -> list[list[str]]:
    """Return what the attributes say of each argument. No name of a speaker or post is among it."""
    sizes = np.bincount(thread.posts + 1)
    seen = np.zeros_like(sizes)
    categories = [name for name in attribute_names(document) if name not in THREAD_ATTRIBUTES]
    bags = []
    for i, post in enumerate(thread.posts):
        values = {name: _column(document, name)[i] for name in categories}
        bag = [f"has {name} {value.casefold()}" for name, value in values.items() if value]
        if post >= 0:
            size = sizes[post + 1]
            before = seen[post + 1]
            seen[post + 1] += 1
            bag.append(f"in post {min(before, 3)}")
            bag.append(f"to post end {min(size - 1 - before, 3)}")
            bag.append(f"post size {int(size).bit_length()}")
            bag.append(f"is a reply {thread.parents[i] >= 0} {before == 0}")
        if thread.speakers[i] >= 0:
            bag.append(f"by the first speaker {thread.speakers[i] == 0} {post == 0}")
        bags.append(bag)
    return bags


def attribute_names(graphs: Graphs) -> list[str]:
    """Return the attributes that the transformer was asked for."""
    return [name.removeprefix(ATTRIBUTE) for name in graphs.node_data if name.startswith(ATTRIBUTE)]


def filled_attributes(graphs: Graphs) -> list[str]:
    """Return the attributes that some argument has."""
    return [name for name in attribute_names(graphs) if any(_column(graphs, name))]


def with_only(graphs: Graphs, names: Collection[str]) -> Graphs:
    """Leave out all other attributes."""
    others = {ATTRIBUTE + name for name in attribute_names(graphs) if name not in names}
    kept = {name: column for name, column in graphs.node_data.items() if name not in others}
    return replace(graphs, node_data=kept)


def _column(graphs: Graphs, name: str) -> NDArray[np.object_]:
    if ATTRIBUTE + name in graphs.node_data:
        return graphs.node_data[ATTRIBUTE + name]
    return np.full(len(graphs.labels), "", dtype=object)


def _codes(values: NDArray[np.object_], index: dict[str, int]) -> Codes:
    codes = [index.setdefault(value, len(index)) if value else -1 for value in values]
    return np.array(codes, dtype=np.intp)


def _turns(speakers: Codes) -> Codes:
    has_speaker = speakers >= 0
    turns = np.full(len(speakers), -1)
    turns[has_speaker] = np.cumsum(np.diff(speakers[has_speaker], prepend=-1) != 0) - 1
    return turns
