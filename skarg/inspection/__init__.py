"""What a fitted TC-GNN's fragments say, and how far they can be trusted."""

from skarg.inspection._faithfulness import fragment_faithfulness
from skarg.inspection._ranking import rank_fragments

__all__ = ["fragment_faithfulness", "rank_fragments"]
