"""What a fitted TC-GNN's fragments say, and how far they can be trusted."""

from skarg.inspection._explain import explain_predictions
from skarg.inspection._faithfulness import fragment_faithfulness
from skarg.inspection._models import unwrap as unwrap
from skarg.inspection._ranking import rank_fragments
from skarg.inspection._scorers import masked_f1, neg_explanation_length

__all__ = [
    "explain_predictions",
    "fragment_faithfulness",
    "masked_f1",
    "neg_explanation_length",
    "rank_fragments",
]
