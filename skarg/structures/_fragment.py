"""A part of a tree that explains a prediction."""

from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nltk import Tree


@dataclass(frozen=True)
class Fragment:
    """The nodes that a TC-GNN pooled into one cluster, and what they did for its prediction.

    Attributes
    ----------
    nodes : tuple of int
        Pre-order indices into the sentence's tree, words included, as in ``tree.treepositions()``.
    tree : nltk.Tree
        Those nodes alone; one whose children are all left out is an empty ``Tree``. The parts of a
        disconnected set hang under a node labelled "…".
    weight : float
        The fragment's Shapley value for the log-odds of the predicted class. It is negative if the
        fragment speaks against the prediction.
    span : tuple of int
        From the first to the last character of the sentence under its lowest nodes, gaps included;
        (-1, -1) if unknown.
    text : str
        Those characters.
    valid : bool
        Whether the nodes are a fragment of the model's kernel. Only thresholding gives False.
    """

    nodes: tuple[int, ...]
    tree: "Tree" = field(hash=False)
    weight: float
    _: KW_ONLY
    span: tuple[int, int] = (-1, -1)
    text: str = ""
    valid: bool = True

    def __str__(self) -> str:
        return self.tree.pformat(margin=2**31).replace(" )", ")")
