"""From raw text to its argument graph."""

from skarg.mining._miner import ArgumentMiner
from skarg.mining._sentence_segmenter import SentenceSegmenter
from skarg.mining._token_segmenter import TokenSegmenter

__all__ = ["ArgumentMiner", "SentenceSegmenter", "TokenSegmenter"]
