"""A part of a tree or DAG that explains a prediction."""

from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nltk import Tree


@dataclass(frozen=True)
class Fragment:
    """Connected nodes of a tree or graph, and what they did for a prediction.

    Fragments are how the tree-constrained graph neural network (TC-GNN) explains itself.
    ``str(fragment)`` gives the fragment in brackets.

    Attributes
    ----------
    nodes : tuple of int
        The places of its nodes. A sentence's tree is counted in pre-order (each node before its
        children, words included), as in ``tree.treepositions()``. A graph from networkx or PyTorch
        Geometric is counted in its own order of nodes.
    tree : nltk.Tree
        Those nodes alone. One whose children are all left out is an empty ``Tree``. The parts of a
        disconnected set hang under a node labelled "…". In a directed acyclic graph (DAG) every
        node is a ``Tree``, and a shared one has its children under only one of its parents.
    weight : float
        What the fragment adds to the log-odds of the predicted class. It is negative if the
        fragment speaks against the prediction.
    span : tuple of int
        The start and end of the characters under its lowest nodes, gaps included, in the sentence.
        It is (-1, -1) if they are unknown.
    text : str
        Those characters.
    summary : str
        Its lowest nodes, as in ``"[NP] should … now"``: words, labels in brackets, and "…" for
        the words that it skips. For a DAG it is the whole fragment in brackets.
    valid : bool
        Whether the nodes are a fragment of the model's kernel. Only thresholding gives False.

    See Also
    --------
    skarg.TCGNNClassifier.extract_fragments : Finds the fragments of each sample.
    skarg.plotting.FragmentDisplay : Draws fragments on their tree.
    """

    nodes: tuple[int, ...]
    tree: "Tree" = field(hash=False)
    weight: float
    _: KW_ONLY
    span: tuple[int, int] = (-1, -1)
    text: str = ""
    summary: str = ""
    valid: bool = True

    def __str__(self) -> str:
        return brackets(self.tree)


@dataclass(frozen=True)
class Explanation:
    """One decision in full: ``bias``, ``context`` and the fragments' weights sum to ``log_odds``.

    Attributes
    ----------
    label : class
        The class that the weights speak for.
    log_odds : float
        ``log(p / (1 - p))``, where ``p`` is the probability of ``label``.
    bias : float
        The log-odds of ``label`` before the model has read anything. With ``additive=False`` it is
        all that the fragments leave unexplained.
    context : dict of float
        What each context column adds.
    fragments : list of Fragment
        The fragments that the decision was made from, starting with the one that speaks most for
        ``label``.

    See Also
    --------
    skarg.TCGNNClassifier.explain : Returns one for each sample.
    """

    label: Any
    log_odds: float
    bias: float
    context: dict[str, float]
    fragments: list[Fragment]


def brackets(tree: "Tree") -> str:
    """Print a tree of any depth on one line."""
    parts: list[str] = []
    stack = [tree]
    while stack:
        node = stack.pop()
        if isinstance(node, list):
            parts.append(f" ({node.label()}")  # type: ignore[attr-defined]
            stack += [None, *reversed(node)]
        else:
            parts.append(")" if node is None else f" {node}")
    return "".join(parts)[1:]


def summarize(labels: Any, parents: Any, is_word: Any, nodes: Collection[int]) -> str:
    """Spell out the lowest of ``nodes``: words, labels in brackets, and "…" for words skipped."""
    lowest = set(nodes) - {parents[node] for node in nodes}
    last = max(lowest, default=0)
    covered: set[int] = set()
    parts: list[str] = []
    for node, label in enumerate(labels):
        if node in lowest:
            parts.append(label if is_word[node] else f"[{label}]")
        if node in lowest or parents[node] in covered:
            covered.add(node)
        elif is_word[node] and parts and parts[-1] != "…" and node < last:
            parts.append("…")
    return " ".join(parts)
