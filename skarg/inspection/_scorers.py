"""Scorers that let a search judge explanations beside predictions."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.metrics import f1_score
from sklearn.pipeline import Pipeline

from skarg._utils.composites import last_input, split_model
from skarg._utils.targets import rows_to_score
from skarg.classification import TCGNNClassifier
from skarg.features import TreeGraphTransformer
from skarg.inspection._hiding import ablations, hide, nodes_of, with_words
from skarg.structures import Graphs, as_graphs, check_fingerprint


def neg_explanation_length(
    estimator: BaseEstimator, X: ArrayLike, y: ArrayLike | None = None
) -> float:
    """Score how short the explanations are, as minus the mean number of nodes that they hold.

    It is negated because a search takes the highest score for the best. A node in several fragments
    counts once. A classifier of trees that shows no fragments, such as
    :class:`~skarg.TreeKernelSVC`, is explained by no less than the whole tree, so that counts.

    Parameters
    ----------
    estimator : estimator
        A fitted classifier, or a pipeline or search that ends in one.
    X : list, DataFrame or Graphs
        The samples, in the form that ``estimator`` predicts from.
    y : array-like, optional
        Ignored; scikit-learn passes it.

    Returns
    -------
    float
        The negated length, or NaN for a model that reads no graphs.

    See Also
    --------
    masked_f1 : Whether the explanations are enough.
    skarg.plotting.ExplanationLengthDisplay : Draws a score against this length.

    Examples
    --------
    >>> from nltk import Tree
    >>> from skarg import TCGNNClassifier
    >>> from sklearn.model_selection import cross_validate
    >>> trees = [Tree.fromstring("(MD must)"), Tree.fromstring("(VBD rose)")] * 20
    >>> model = TCGNNClassifier(validation_fraction=0, random_state=0)
    >>> scoring = {"f1": "f1_macro", "length": neg_explanation_length, "masked": masked_f1}
    >>> cross_validate(model, trees, [0, 1] * 20, scoring=scoring, cv=2)["test_length"].tolist()
    [-2.0, -2.0]
    """
    _, classifier = split_model(estimator)
    samples = last_input(estimator, X)
    if isinstance(classifier, TCGNNClassifier):
        graphs = classifier._check_graphs(samples)
        shown = nodes_of(classifier.extract_fragments(graphs), graphs)
        return -float(shown.sum() / len(graphs))
    try:
        return -float(as_graphs(samples, "dags", "neg_explanation_length").n_nodes.mean())
    except (TypeError, ValueError):
        return np.nan


def masked_f1(
    estimator: BaseEstimator,
    X: ArrayLike,
    y: ArrayLike,
    *,
    transformer: TreeGraphTransformer | None = None,
) -> float:
    """Score the macro F1 that is left when all words outside the fragments are hidden.

    A word's vector carries something of the whole sentence, so a short fragment can decide by words
    that it does not show. Here the encoder reads each sentence again with those words masked, and
    the model decides from the same fragments. A fragment's words are those that it holds or whose
    tags it holds. The tree's shape and the context columns stay as they are.

    A model that shows no fragments has nothing hidden, and gets its usual macro F1.

    Parameters
    ----------
    estimator : estimator
        A fitted classifier, or a pipeline or search that ends in one.
    X : list, DataFrame or Graphs
        The samples, in the form that ``estimator`` predicts from.
    y : array-like of shape (n_samples,) or (n_samples, n_labels)
        The true classes. Rows with None or NaN are left out.
    transformer : TreeGraphTransformer, optional
        What made ``X``, if that is graphs from another encoder than the default. Set it with
        ``functools.partial``. By default it is the pipeline's own.

    Returns
    -------
    float
        From 0 to 1.

    See Also
    --------
    neg_explanation_length : How long the explanations are.
    fragment_faithfulness : The same hiding, sample by sample.
    """
    before, classifier = split_model(estimator)
    samples = last_input(estimator, X)
    if isinstance(classifier, TCGNNClassifier):
        graphs = classifier._check_graphs(samples)
        reader = _reader(transformer, before, graphs)
        shown = nodes_of(classifier.extract_fragments(graphs), graphs)
        from_shown, _ = ablations(classifier, graphs, shown)
        logits = from_shown(hide(reader, graphs, ~with_words(shown, graphs)))
        predicted = classifier._predictions(logits)
    else:
        predicted = classifier.predict(samples)
    rows, labels = rows_to_score(y, len(predicted), "masked_f1")
    return float(f1_score(labels, predicted[rows], average="macro"))


def _reader(
    given: TreeGraphTransformer | None, before: Pipeline | None, graphs: Graphs
) -> TreeGraphTransformer:
    """Return a transformer that gives the words of ``graphs`` the vectors that they have."""
    if graphs.kind != "trees":
        raise ValueError(f"masked_f1 hides words of sentences, but these graphs are {graphs.kind}.")
    if not graphs.features.shape[1]:
        return TreeGraphTransformer(encoder=None)
    reader = given or (TreeGraphTransformer() if before is None else before[-1])
    if not isinstance(reader, TreeGraphTransformer) or reader.in_context:
        raise ValueError(
            "masked_f1 needs vectors that come straight from a TreeGraphTransformer without "
            f"in_context, so that it can make them anew; got {reader!r}."
        )
    made_by = {"encoder": graphs.fingerprint.get("encoder", "unknown")}
    try:
        check_fingerprint(made_by, reader.transform(graphs[:1].to_trees()), "The model")
    except ValueError as error:
        raise ValueError(
            f"masked_f1 must encode the sentences anew, but their encoder, {made_by['encoder']!r}, "
            "is not at hand. Search over a Pipeline that starts with the transformer, or score "
            "with functools.partial(masked_f1, transformer=...)."
        ) from error
    return reader
