"""The model-labelled texts that the general miner learns from; see README.md in this folder."""

from training_data.council import load_council_speeches
from training_data.documents import load, load_twice_labelled
from training_data.written import load_written

__all__ = ["load", "load_council_speeches", "load_twice_labelled", "load_written"]
