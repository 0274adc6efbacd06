"""All sentences of a discussion, each different one once, and where they stand."""

from functools import cache, partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from skarg._utils.aliases import Indices
from skarg._utils.cache import CacheSetting
from skarg._utils.ragged import offsets_of
from skarg._utils.workers import Runner
from skarg.discussions._comments import Comments
from skarg.discussions._frames import CHARACTERS_AT_ONCE, characters
from skarg.discussions._models import KEY_POINT_MODEL, reason_encoder
from skarg.discussions._passages import Passage, find_passages
from skarg.discussions._private import private_spans
from skarg.discussions._vectors import unit


class Sentences:
    """The ``passages`` of each row, and the ``texts`` of those that argue, sorted.

    For each place where such a text stands, ``rows`` has the comment, ``places`` the passage, and
    ``numbers`` the position in ``texts``, which ``number_of`` gives for a text.
    """

    def __init__(self, comments: Comments, topic: str) -> None:
        find = cache(find_passages)
        self.passages: list[list[Passage]] = [[] for _ in comments.texts]
        for row in comments.voice_of:
            self.passages[row] = find(comments.bodies[row], comments.starts[row], topic)
        arguing = [
            (row, each) for row, own in enumerate(self.passages) for each in own if each.argues
        ]
        self.places = [passage for _, passage in arguing]
        self.texts = sorted({passage.text for passage in self.places})
        self.number_of = {text: number for number, text in enumerate(self.texts)}
        self.rows: Indices = np.array([row for row, _ in arguing], np.intp)
        self.numbers: Indices = np.array(
            [self.number_of[each.text] for each in self.places], np.intp
        )
        self._comments = comments
        self._originals = np.array(comments.originals, np.intp)

    def of_rows(self, is_chosen: NDArray[np.bool_]) -> list[str]:
        """Return the texts in the chosen rows, sorted, and each once for a letter."""
        chosen = is_chosen[self.rows]
        pairs = np.column_stack([self.numbers[chosen], self._originals[self.rows[chosen]]])
        return [self.texts[number] for number in np.unique(pairs, axis=0)[:, 0]]

    def with_private_details(self) -> set[str]:
        """Return the texts that hold a name or an address, which only a whole comment may show."""
        find = cache(private_spans)
        return {
            passage.text
            for row, passage in zip(self.rows, self.places, strict=True)
            for start, end, _ in find(self._comments.texts[row])
            if start < passage.end and passage.start < end
        }

    def voice_vectors(self, cache: CacheSetting, runner: Runner) -> NDArray[np.float32]:
        """Return for each voice the mean direction of its sentences."""
        comments = self._comments
        said = [[voice] for voice in comments.voices]
        for row, voice in comments.voice_of.items():
            if comments.originals[row] == row and self.passages[row]:
                said[voice] = [passage.text for passage in self.passages[row]]
        work = partial(_mean_directions, cache=cache)
        parts = list(runner.map(work, said, "Comparing", CHARACTERS_AT_ONCE, characters))
        return np.concatenate(parts) if parts else np.zeros((0, 1), np.float32)


def _mean_directions(said: list[list[str]], cache: CacheSetting) -> NDArray[np.float32]:
    vectors = reason_encoder(KEY_POINT_MODEL).text_vectors(list(chain(*said)), cache=cache)
    starts = offsets_of(list(map(len, said)))[:-1]
    return unit(np.add.reduceat(unit(vectors.astype(np.float32)), starts))
