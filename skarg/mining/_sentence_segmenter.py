"""Whole sentences as candidate components."""

from typing import Any

from skarg._text import split_sentences
from skarg._utils.stateless import Stateless
from skarg.mining._annotations import wrap_texts
from skarg.persistence import Saved


class SentenceSegmenter(Stateless, Saved):
    """Propose every sentence of an English text.

    It works by rule and learns nothing, so an :class:`~skarg.ArgumentMiner` teaches its classifier
    to reject the sentences that are no arguments.

    Examples
    --------
    >>> SentenceSegmenter().predict(["Dr. Lee saw a 2.5% rise. We must act."])
    [[(0, 24), (25, 37)]]
    """

    def predict(self, X: Any) -> list[list[tuple[int, int]]]:
        """Return the start and end of each sentence, as a list for each text or ``Document``."""
        return [split_sentences(document.text) for document in wrap_texts(X)]
