"""Predicting the links among arguments."""

from skarg.linking._decoding import decode_links
from skarg.linking._predictor import GCNLinkPredictor

__all__ = ["GCNLinkPredictor", "decode_links"]
