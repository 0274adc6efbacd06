"""The fragments that mark each class."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from nltk import Tree
from numpy.typing import NDArray

from skarg._utils.composites import last_input
from skarg._utils.parameters import Integer, check
from skarg._utils.targets import refuse_blank_labels
from skarg.classification import TCGNNClassifier
from skarg.inspection._models import unwrap
from skarg.structures import Fragment, Graphs

_NUMBER = re.compile(r"[\d.,]*\d")
_KEY = ["label", "fragment"]
_COLUMNS = ["label", "fragment", "n_samples", "n_elsewhere", "score", "weight", "example", "tree"]


def rank_fragments(
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    top: int | None = 10,
    unique: bool = False,
    words: bool = True,
    max_depth: int | None = None,
    min_count: int = 2,
) -> pd.DataFrame:
    """Rank the fragments that are typical of each class, as in Figure 2 of Ruggeri et al. [1]_.

    Parameters
    ----------
    estimator : TCGNNClassifier, or a pipeline or search that ends in one, or a list of those
        The fitted tree-constrained graph neural network (TC-GNN). Give fits with several seeds to
        pool their rankings; fits on several folds are a harder test of their stability.
    X : list, DataFrame or Graphs
        The samples, in the form that ``estimator`` predicts from.
    y : array-like, optional
        The samples' classes, or their indicator matrix; by default the predicted ones, which suits
        unlabelled samples.
    top : int or None, default=10
        How many fragments to keep for each class. None keeps all.
    unique : bool, default=False
        Keep only fragments that no other class has, as the paper does.
    words : bool, default=True
        With False, fragments that differ only in their words are counted together. Case never
        tells words apart, and unless ``additive=False`` every number counts as ``#``.
    max_depth : int, optional
        Count only this many levels below a fragment's top. Large fragments, as from a high
        ``alpha``, seldom recur whole.
    min_count : int, default=2
        Leave out fragments found in fewer of the class's samples.

    Returns
    -------
    DataFrame
        By class, best first: ``label``; ``fragment``, in brackets; ``n_samples`` and
        ``n_elsewhere``, the samples that show it in this class and in the others; ``weight``, its
        mean contribution in this class; ``score``, the z-value of the difference between the two
        rates, times that weight unless ``additive=False``; ``example``, the text of one occurrence;
        and ``tree``.

        For a list of models, the numbers are means over them, and ``stability`` is the share of
        the models that have the fragment among their own ``top``.

    See Also
    --------
    skarg.plotting.TopFragmentsDisplay : Draws the ranking.
    explain_predictions : The strongest fragment of each sample.

    References
    ----------
    .. [1] Federico Ruggeri, Marco Lippi and Paolo Torroni. Tree-Constrained Graph Neural Networks
       for Argument Mining.

    Examples
    --------
    >>> from nltk import Tree
    >>> from skarg import TCGNNClassifier
    >>> trees = [Tree.fromstring("(S (MD must))"), Tree.fromstring("(S (VBD rose))")] * 20
    >>> model = TCGNNClassifier(max_epochs=1, random_state=0).fit(trees, ["claim", "premise"] * 20)
    >>> rank_fragments(model, trees, top=1)["label"].tolist()
    ['claim', 'premise']
    """
    check("top", top, [Integer(1), None])
    check("max_depth", max_depth, [Integer(1), None])
    check("min_count", min_count, Integer(1))
    is_list = isinstance(estimator, list | tuple)
    models = estimator if is_list else [estimator]
    if not models:
        raise ValueError("estimator is an empty list; pass at least one fitted model.")
    tables = [_rank(model, X, y, words, max_depth) for model in models]

    def best(table: pd.DataFrame) -> pd.DataFrame:
        typical = (table["n_samples"] >= min_count) & (table["score"] >= 0)
        table = table[typical & ~(unique & (table["n_elsewhere"] > 0))].sort_values(
            ["label", "score", "n_samples", "fragment"], ascending=[True, False, False, True]
        )
        return table.groupby("label").head(top or len(table)).reset_index(drop=True)

    if not is_list:
        return best(tables[0])
    means = dict.fromkeys(["n_samples", "n_elsewhere", "score"], "sum")
    ways = means | {"weight": "mean", "example": "first", "tree": "first"}
    pooled = pd.concat(tables).groupby(_KEY, as_index=False).agg(ways)
    pooled[list(means)] /= len(models)
    pooled = best(pooled)
    votes = Counter(key for table in tables for key in best(table)[_KEY].itertuples(index=False))
    shares = [votes[key] / len(models) for key in pooled[_KEY].itertuples(index=False)]
    return pooled.assign(stability=shares)


def _rank(model: Any, X: Any, y: Any, words: bool, max_depth: int | None) -> pd.DataFrame:
    """Score every fragment that one model shows, for each class."""
    _, classifier = unwrap(model)
    graphs = classifier._check_graphs(last_input(model, X))
    labels = classifier.predict(graphs) if y is None else _checked_labels(y, classifier, graphs)
    classes = classifier.classes_.tolist()
    is_additive = classifier._is_sum_of_nodes
    pattern = partial(_pattern, words=words, max_depth=max_depth, merge_numbers=is_additive)

    def occurrences_for(wanted: Any) -> dict[str, dict[int, Fragment]]:
        return _occurrences(classifier.extract_fragments(graphs, classes=wanted), pattern)

    if classifier._multilabel_:
        members = dict(zip(classes, labels.T > 0, strict=True))
        found = {label: occurrences_for(label) for label in members}
    else:
        members = {label: labels == label for label in np.unique(labels).tolist()}
        # Where y is another grouping than the classes, fragments speak for the predictions.
        speak_for_y = is_additive and members.keys() <= set(classes)
        found = dict.fromkeys(members, occurrences_for(labels if speak_for_y else None))
    rows = []
    for label, inside in members.items():
        size = int(inside.sum())
        for name, occurrences in found[label].items():
            own = [fragment for row, fragment in occurrences.items() if inside[row]]
            if own:
                elsewhere = len(occurrences) - len(own)
                score = _z_value(len(own), size, elsewhere, len(inside) - size)
                weight = float(np.mean([fragment.weight for fragment in own]))
                if is_additive:  # It must both be common in the class and speak for it.
                    score = abs(score * weight) * (1 if min(score, weight) >= 0 else -1)
                example = own[0].text, own[0].tree
                rows.append((label, name, len(own), elsewhere, score, weight, *example))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _checked_labels(y: Any, classifier: TCGNNClassifier, graphs: Graphs) -> NDArray[Any]:
    labels = np.asarray(y.toarray() if hasattr(y, "toarray") else y)
    shape = (len(graphs), len(classifier.classes_)) if classifier._multilabel_ else (len(graphs),)
    if labels.shape != shape:
        raise ValueError(f"y has the shape {labels.shape}; expected {shape}.")
    # Among strings, NumPy would have turned NaN into "nan".
    as_given = np.array(y, object) if isinstance(y, list) else labels
    missing = np.argwhere(pd.isna(as_given))
    if len(missing):
        raise ValueError(f"y has no label in row {missing[0, 0]}. Drop the rows without one.")
    refuse_blank_labels(labels, "y")
    return labels


def _occurrences(
    fragments: list[list[Fragment]], pattern: Callable[[Tree], Tree]
) -> dict[str, dict[int, Fragment]]:
    """Return, for each pattern, its strongest occurrence in each row."""
    found: dict[str, dict[int, Fragment]] = defaultdict(dict)
    for row, listed in enumerate(fragments):
        for each in listed:
            general = Fragment((), pattern(each.tree), each.weight, text=each.text)
            found[str(general)].setdefault(row, general)
    return found


def _pattern(tree: Tree, words: bool, max_depth: int | None, merge_numbers: bool) -> Tree:
    top = Tree(tree.label(), [])
    stack = [(tree, top, 1)]
    while stack:
        original, copy, depth = stack.pop()
        for child in original if max_depth is None or depth <= max_depth else ():
            if isinstance(child, Tree):
                copy.append(Tree(child.label(), []))
                stack.append((child, copy[-1], depth + 1))
            elif words and merge_numbers and _NUMBER.fullmatch(child):
                copy.append("#")
            elif words:
                copy.append(child if child.startswith("-") else child.lower())
    return top


def _z_value(count: int, size: int, other_count: int, other_size: int) -> float:
    rate = (count + other_count) / (size + other_size)
    if not other_size or rate == 1:
        return 0.0
    spread = (rate * (1 - rate) * (1 / size + 1 / other_size)) ** 0.5
    return float((count / size - other_count / other_size) / spread)
