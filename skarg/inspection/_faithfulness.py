"""Measuring whether fragments are what a prediction rests on."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from skarg._utils.composites import last_input
from skarg.features import TreeGraphTransformer
from skarg.inspection._hiding import ablations, hide, nodes_of, with_words
from skarg.inspection._models import unwrap
from skarg.structures import dag_layout


def fragment_faithfulness(estimator: Any, X: Any, *, random_state: Any = 0) -> pd.DataFrame:
    """Test whether fragments carry a prediction, by keeping only them and by removing the top one.

    Faithful fragments agree with the model, and removing the top one costs more than removing a
    random one. The default model decides from its fragments alone, so it always ``agrees``, and its
    ``random_drop`` is 0 unless the random fragment meets a shown one. For that model the test is in
    the three masked columns, so pass a pipeline.

    With several labels a sample, the most clearly predicted one is tested.

    Parameters
    ----------
    estimator : TCGNNClassifier, or a pipeline or search that ends in one
        The fitted tree-constrained graph neural network (TC-GNN).
    X : list, DataFrame or Graphs
        The samples, in the form that ``estimator`` predicts from.
    random_state : int or RandomState, default=0
        Picks the random fragments.

    Returns
    -------
    DataFrame
        A row for each sample, numbered from 0.

        - ``from_fragments``: the class that comes of the shown fragments alone, with the bias and
          the context.
        - ``agrees``: whether that is the model's prediction.
        - ``top_drop``: how far the predicted class's probability falls when the top fragment's
          nodes are taken out of the sum, or with ``additive=False`` out of every cluster.
        - ``random_drop``: the same for another valid fragment, as near in size as there is one.
        - ``median_share``: the median share of the tree that a fragment holds.

        A word's vector has seen other words too. So with a pipeline, three more columns
        hide words from its encoder: ``agrees_masked`` uses the fragments with all other words
        hidden, and ``top_drop_masked`` and ``random_drop_masked`` hide the one fragment's words and
        run the whole model. A fragment's words are those that it holds or whose tags it holds.
        These three are left out after ``TreeGraphTransformer(in_context=True)``.

    See Also
    --------
    skarg.TCGNNClassifier.extract_fragments : The fragments that are tested.
    masked_f1 : The same hiding as a score for a search.

    Examples
    --------
    >>> from nltk import Tree
    >>> from skarg import TCGNNClassifier
    >>> trees = [Tree.fromstring("(S (MD must))"), Tree.fromstring("(S (VBD rose))")] * 20
    >>> model = TCGNNClassifier(max_epochs=1, random_state=0).fit(trees, ["claim", "premise"] * 20)
    >>> fragment_faithfulness(model, trees[:2])["top_drop"].gt(0).tolist()
    [True, True]
    """
    before, classifier = unwrap(estimator)
    graphs = classifier._check_graphs(last_input(estimator, X))
    if not len(graphs):
        raise ValueError("X is empty; there are no fragments to test.")
    rng = check_random_state(random_state)
    kernel = classifier._architecture_["kernel"]
    fragments = classifier.extract_fragments(graphs)
    shown = nodes_of(fragments, graphs)
    top = nodes_of([listed[:1] for listed in fragments], graphs)
    other = np.zeros_like(top)
    edges = np.split(graphs.edges.T, graphs.edge_offsets[1:-1], axis=1)
    for row, (start, size) in enumerate(zip(graphs.node_offsets, graphs.n_nodes, strict=False)):
        nodes = fragments[row][0].nodes
        other[start + random_fragment(edges[row], size, nodes, kernel, rng)] = True

    logits = classifier._logits(graphs)
    original = classifier._probabilities(logits)
    rows = np.arange(len(graphs))
    predicted = classifier._choose(logits)
    from_shown, without = ablations(classifier, graphs, shown)
    alone = classifier._choose(from_shown(graphs))
    columns = {"from_fragments": classifier.classes_[alone], "agrees": alone == predicted}
    for name, removed in (("top", top), ("random", other)):
        after = classifier._probabilities(without(removed))
        columns[f"{name}_drop"] = (original - after)[rows, predicted]
    sizes = [np.median([len(fragment.nodes) for fragment in listed]) for listed in fragments]
    columns["median_share"] = np.array(sizes) / graphs.n_nodes
    last = None if before is None else before[-1]
    if isinstance(last, TreeGraphTransformer) and not last.in_context:
        masked = hide(last, graphs, ~with_words(shown, graphs))
        columns["agrees_masked"] = classifier._choose(from_shown(masked)) == predicted
        for name, removed in (("top", top), ("random", other)):
            masked = hide(last, graphs, with_words(removed, graphs))
            after = classifier.predict_proba(masked)
            columns[f"{name}_drop_masked"] = (original - after)[rows, predicted]
    return pd.DataFrame(columns)


def random_fragment(
    edge_index: NDArray[Any], n_nodes: int, like: tuple[int, ...], kernel: str | None, rng: Any
) -> NDArray[np.intp]:
    """Draw a valid fragment of one graph, not ``like`` if possible, and nearest it in size."""
    children, required = dag_layout(edge_index, n_nodes, kernel)
    nearest: list[int] = list(like)
    gap = np.inf
    for start in rng.permutation([node for node, below in enumerate(children) if below]):
        nodes: list[int] = []
        optional: list[int] = []
        forced = [start]
        reached = {start}
        while forced or (optional and len(nodes) < len(like)):
            nodes.append(forced.pop() if forced else optional.pop(rng.randint(len(optional))))
            for child in children[nodes[-1]]:
                if child not in reached:
                    reached.add(child)
                    (forced if required[child] else optional).append(child)
        if len(nodes) > 1 and abs(len(nodes) - len(like)) < gap and set(nodes) != set(like):
            nearest = nodes
            gap = abs(len(nodes) - len(like))
        if gap == 0:
            break
    return np.sort(nearest)
