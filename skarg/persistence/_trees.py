"""scikit-learn's decision trees as arrays, checked before compiled code follows their indices."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from skarg.persistence._errors import Unknown

Columns = dict[str, NDArray[Any]]
# What histogram boosting runs on the numeric columns beside categorical ones.
NUMBER_CHECK = partial(check_array, dtype=[np.float64], ensure_all_finite=False)


def take_tree(tree: Any) -> dict[str, Any]:
    """Return the arguments of :func:`make_tree`."""
    state = tree.__getstate__()
    shape = {"n_features": tree.n_features, "n_classes": tree.n_classes}
    if hasattr(tree, "_n_categories"):
        shape["n_categories"] = tree._n_categories
    return shape | {"nodes": _columns(state["nodes"]), "values": state["values"]}


def make_tree(
    n_features: int, n_classes: Any, nodes: Columns, values: Any, n_categories: Any = None
) -> Any:
    """Return the ``tree_`` of a decision tree; ``n_categories`` came with scikit-learn 1.10."""
    from sklearn.tree._tree import NODE_DTYPE, Tree

    knows_categories = "split_kind" in NODE_DTYPE.names
    if knows_categories and n_categories is None:
        nodes = _with_numeric_splits(nodes)
        n_categories = np.full(n_features, -1)
    records = _records(nodes, NODE_DTYPE)
    n_classes = np.array(n_classes, dtype=np.intp)
    left = records["left_child"]
    right = records["right_child"]
    splits = left != -1
    depth = _depth(left, right, splits)
    _require((right[~splits] == -1).all(), "a leaf has a child")
    _require_below(records["feature"][splits], n_features, "feature")
    fits = values.shape == (len(records), len(n_classes), n_classes.max()) and n_classes.min() > 0
    _require(fits, "its values do not match its nodes")
    arguments = [n_features, n_classes, len(n_classes)]
    if knows_categories:
        # A split's set of categories needs no check: it has a bit for every value of a byte.
        _require(n_categories.shape == (n_features,), "it has other features")
        arguments.append(n_categories.astype(np.intp))
    tree = Tree(*arguments)
    state = {"max_depth": depth, "node_count": len(records), "nodes": records, "values": values}
    tree.__setstate__(state)
    return tree


def take_histogram_tree(tree: Any) -> dict[str, Any]:
    """Return the arguments of :func:`make_histogram_tree`."""
    sets = {"binned_sets": tree.binned_left_cat_bitsets, "raw_sets": tree.raw_left_cat_bitsets}
    return {"nodes": _columns(tree.nodes)} | sets


def make_histogram_tree(nodes: Columns, binned_sets: Any, raw_sets: Any) -> Any:
    """Return a tree of histogram boosting; the sets hold the categories that go left."""
    from sklearn.ensemble._hist_gradient_boosting import common, predictor

    records = _records(nodes, common.PREDICTOR_RECORD_DTYPE)
    splits = records["is_leaf"] == 0
    _depth(records["left"], records["right"], splits)
    _require(binned_sets.shape == raw_sets.shape == (len(raw_sets), 8), "a category set is cut")
    used = records["bitset_idx"][splits & (records["is_categorical"] != 0)]
    _require_below(used, len(raw_sets), "category set")
    return predictor.TreePredictor(records, binned_sets, raw_sets)


def check_trees(model: Any) -> None:
    """Refuse a model whose trees would read or write outside the data that it accepts."""
    name = type(model).__name__
    state = vars(model)
    if "tree_" in state:
        _require(model.tree_.n_features == model.n_features_in_, "it has other features")
        # The mask sets the width of the encoded data, at times after the width has been checked.
        mask = state.get("is_categorical_")
        if mask is not None:
            _require(mask.shape == (model.n_features_in_,), "it has other features")
    if name.startswith("GradientBoosting") and "estimators_" in state:
        _check_boosting(model)
    if name.startswith("HistGradientBoosting") and "_predictors" in state:
        _check_histogram_boosting(model)


def _check_boosting(model: Any) -> None:
    n_features = model.n_features_in_
    for each in model.estimators_.flat:
        _require(each.tree_.n_features == n_features, "it has other features")
    # A first guess of any other kind might change its shape with the data.
    kind = type(model.init_)
    if not kind.__module__.startswith(("builtins", "sklearn.dummy", "sklearn.linear_model")):
        raise Unknown(f"gradient boosting whose init is a {kind.__name__}")
    guess = model._raw_predict_init(np.zeros((2, n_features), dtype=np.float32))
    _require(guess.shape == (2, model.estimators_.shape[1]), "it has other classes")


def _check_histogram_boosting(model: Any) -> None:
    n_features = model.n_features_in_
    categorical = model._bin_mapper.is_categorical_
    _require(not getattr(model, "_in_fit", False), "its fit did not finish")
    _require(categorical.shape == (n_features,), "it has other features")
    if model._preprocessor is not None:
        (_, encoder, named), (_, check, numeric) = model._preprocessor.transformers_[:2]
        usual = type(encoder).__name__ == "OrdinalEncoder" and check.func is NUMBER_CHECK
        whole = named.dtype == numeric.dtype == bool and (named ^ numeric).sum() == n_features
        _require(usual and whole, "it has other features")
    for nodes in (tree.nodes for trees in model._predictors for tree in trees):
        splits = nodes[nodes["is_leaf"] == 0]
        _require_below(splits["feature_idx"], n_features, "feature")
        by_category = splits["feature_idx"][splits["is_categorical"] != 0]
        _require(categorical[by_category].all(), "it takes a number for a category")


def _with_numeric_splits(nodes: Columns) -> Columns:
    from sklearn.tree._utils import SPLIT_LEAF, SPLIT_NUMERIC

    kinds = np.where(nodes["left_child"] == -1, SPLIT_LEAF, SPLIT_NUMERIC)
    return nodes | {"split_kind": kinds, "left_cat_bitset": np.zeros((len(kinds), 8), np.uint32)}


def _columns(records: NDArray[Any]) -> Columns:
    return {name: records[name] for name in records.dtype.names or ()}


def _records(columns: Columns, dtype: Any) -> NDArray[Any]:
    if columns.keys() != set(dtype.names):
        raise Unknown("trees whose nodes are laid out by another version of scikit-learn")
    records = np.zeros(len(columns[dtype.names[0]]), dtype)
    for name, column in columns.items():
        records[name] = column
    return records


def _depth(left: NDArray[Any], right: NDArray[Any], splits: NDArray[np.bool_]) -> int:
    """Return the depth, once sure that each node but the first is the child of one earlier node."""
    children = np.stack([left, right])[:, splits]
    once = np.array_equal(np.sort(children, axis=None), np.arange(1, len(splits)))
    _require(len(splits) and once and (children > np.flatnonzero(splits)).all(), "it is no tree")
    level = np.zeros(1, dtype=np.intp)
    depth = 0
    while splits[level].any():
        parents = level[splits[level]]
        level = np.concatenate([left[parents], right[parents]])
        depth += 1
    return depth


def _require_below(indices: NDArray[Any], size: int, what: str) -> None:
    _require(((indices >= 0) & (indices < size)).all(), f"it names a {what} that is not there")


def _require(holds: Any, fault: str) -> None:
    if not holds:
        raise ValueError(f"a decision tree does not fit its model: {fault}")
