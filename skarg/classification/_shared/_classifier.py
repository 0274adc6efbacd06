"""The base of the neural classifiers of trees."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar, Self, cast

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, softmax
from sklearn.base import ClassifierMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted
from torch import Tensor

from skarg._utils.aliases import ClassWeight, Floats, Indices
from skarg._utils.copies import copy_codes
from skarg._utils.holdout import group_codes, with_copies
from skarg._utils.parameters import Integer, Rules
from skarg._utils.targets import decision_weights, encode_targets, label_weights, sample_weights
from skarg.classification._shared._batches import TreeBatch, TreeCollator, learn_tree_vocabulary
from skarg.classification._shared._inputs import GraphsLike
from skarg.classification._shared._network import NodeNetwork
from skarg.classification._shared._supervision import Supervision
from skarg.classification._shared._task import Classification
from skarg.structures import Graphs
from skarg.training import (
    Architecture,
    Collate,
    GraphEstimator,
    Network,
    Output,
    Samples,
    Task,
    Training,
    all_or_nothing,
    feature_sample,
)

Split = tuple[Samples, Samples]


class TreeClassifier(ClassifierMixin, TransformerMixin, GraphEstimator):
    """Labels, weights, vocabularies and restarts around a network over trees."""

    _saved: ClassVar = {
        "classes": "classes_",
        "multilabel": "_multilabel_",  # Whether y was an indicator matrix.
        "decision_weights": "_decision_weights_",  # How far class_weight tilted the logits.
    }
    _rules: ClassVar[Rules] = {"n_init": Integer(1), "epoch_size": [Integer(1), None]}
    _kind = "trees"
    _task_class: ClassVar[type[Classification]] = Classification
    _averaged_epochs = 2

    class_weight: ClassWeight
    n_init: int
    epoch_size: int | None

    @property
    def decision_weights_(self) -> Floats:
        """What :meth:`predict` multiplies each class's probability by, or each label's odds."""
        check_is_fitted(self)
        return np.ones(len(self.classes_)) * self._decision_weights_

    @all_or_nothing
    def fit(
        self,
        X: GraphsLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Train on labelled trees.

        Parameters
        ----------
        X : Graphs, or list of nltk.Tree or networkx.DiGraph
            The samples, as :class:`~skarg.TreeGraphTransformer` makes them from sentences.
        y : array-like of shape (n_samples,) or (n_samples, n_labels)
            A class for each sample, or an indicator matrix of 0 and 1 with a column for each label.
            For :class:`~skarg.TCGNNClassifier`, None or NaN marks an unlabelled row.
        sample_weight : array-like of shape (n_samples,), optional
            How much each sample counts in the loss. One of weight 0 is left out.
        groups : array-like of shape (n_samples,), optional
            Each sample's document or topic; none is split between training and validation.
            With or without groups, neither are the copies of a text. A search passes its own
            ``groups`` on only with metadata routing enabled. Without that, name the pipeline's
            step, as in ``clf__groups=``.

        Returns
        -------
        self
            The fitted classifier.
        """
        rng = self._start_fit()
        graphs = self._training_graphs(X)
        given, task = self._supervise(graphs, y, sample_weight, groups)
        also_train = ~given.labelled & (given.weights > 0)
        rows = [
            self._split(given.counts, groups, rng, also_train, copies=given.copies)
            for _ in range(self._n_networks())
        ]
        seen = np.unique(np.concatenate([train for train, _ in rows]))
        if not self._continues():
            self._vocabulary_ = learn_tree_vocabulary(graphs, seen)
        given = replace(given, weights=given.weights / given.weights[seen].mean())
        self._decision_weights_ = given.decision_weights
        collate = self._prepare(graphs, given)

        networks = []
        trainings = []
        for member, (train, valid) in enumerate(rows):
            split = Samples(train, collate, self.epoch_size), Samples(valid, collate)
            network, training = self._best_start(graphs, task, split, rng, member)
            networks.append(network)
            trainings.append(training)
        network = self._combine(networks, Samples(seen, collate))
        self._keep(network, trainings[0])
        return self

    def predict(self, X: GraphsLike) -> NDArray[Any]:
        """Return the class whose probability times ``decision_weights_`` is largest.

        Without class weights, that is the most probable class. With them, a rare class can be
        chosen although another is more probable.

        Parameters
        ----------
        X : Graphs, or list of nltk.Tree or networkx.DiGraph
            The samples, made in the same way as in :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_labels)
            The classes. If ``y`` was an indicator matrix, a 1 for each label whose odds times its
            weight are above 1.
        """
        return self._predictions(self._logits(self._check_graphs(X)))

    def predict_proba(self, X: GraphsLike) -> Floats:
        """Return the probability of each class, with the effect of ``class_weight`` taken out.

        So a class's mean probability is about its share of the training samples, counted with
        ``sample_weight``. The largest need not be that of the class which :meth:`predict` gives.

        Parameters
        ----------
        X : Graphs, or list of nltk.Tree or networkx.DiGraph
            The samples, made in the same way as in :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            A column for each of ``classes_``. Rows add up to 1, unless ``y`` was an indicator
            matrix.
        """
        return self._probabilities(self._logits(self._check_graphs(X)))

    def transform(self, X: GraphsLike) -> Floats:
        """Return the vector that the network makes of each tree, for use in another model.

        Parameters
        ----------
        X : Graphs, or list of nltk.Tree or networkx.DiGraph
            The samples, made in the same way as in :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_samples, n_columns)
            The embeddings, with ``hidden_size`` columns for each network.
        """
        parts = [output.extras["embedding"] for output in self._run(self._check_graphs(X))]
        return _stack(parts, len(self.get_feature_names_out()))

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """Name the columns that :meth:`transform` returns.

        Parameters
        ----------
        input_features : array-like, optional
            Ignored; scikit-learn passes it.

        Returns
        -------
        ndarray of str
            The model's name with each column's number.
        """
        check_is_fitted(self)
        prefix = type(self).__name__.lower().removesuffix("classifier")
        return np.array([f"{prefix}{i}" for i in range(self._network_.width)], dtype=object)

    def _probabilities(self, logits: Floats) -> Floats:
        return expit(logits) if self._multilabel_ else softmax(logits, axis=1)

    def _predictions(self, logits: Floats) -> NDArray[Any]:
        if self._multilabel_:
            return (logits + np.log(self.decision_weights_) > 0).astype(int)
        return self.classes_[self._choose(logits)]

    def _choose(self, logits: Floats) -> Indices:
        """Return the place of the predicted class, or of the label nearest to being predicted."""
        return (logits + np.log(self.decision_weights_)).argmax(axis=1)

    def _supervise(
        self,
        graphs: Graphs,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
    ) -> tuple[Supervision, Classification]:
        """Return what the fit learns from, and its loss."""
        classes, codes = encode_targets(y, len(graphs), type(self).__name__, multilabel=True)
        return self._from_labels(graphs, self._adopt(classes, codes), sample_weight, groups)

    def _from_labels(
        self,
        graphs: Graphs,
        codes: Indices,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
    ) -> tuple[Supervision, Classification]:
        classes = self.classes_
        class_weight = self._class_weight(codes, sample_weight)
        weights = sample_weights(sample_weight, class_weight, classes, codes)
        by_label = None
        task = self._task_class(len(classes))
        if self._multilabel_:
            by_label = label_weights(class_weight, classes, codes, weights)
            task = replace(task, label_weights=torch.from_numpy(by_label))
        copies = copy_codes(graphs)
        given = Supervision(
            codes,
            matrix=codes.astype(np.float64) if self._multilabel_ else np.eye(len(classes))[codes],
            labelled=np.ones(len(codes), dtype=bool),
            weights=weights,
            label_weights=by_label,
            decision_weights=decision_weights(class_weight, classes, codes, sample_weight),
            groups=with_copies(group_codes(groups, len(graphs)), copies),
            copies=copies,
        )
        return given, task

    def _adopt(self, classes: NDArray[Any], codes: Indices) -> Indices:
        """Return ``codes`` as places among ``classes_``, which are new unless this fit goes on."""
        is_matrix = codes.ndim == 2
        if not self._continues():
            self.classes_ = classes
            self._multilabel_ = is_matrix
            return codes
        known = self.classes_.tolist()
        if is_matrix != self._multilabel_ or (is_matrix and classes.tolist() != known):
            form = f"the columns {known}" if self._multilabel_ else "one class for each sample"
            raise ValueError(
                f"warm_start=True goes on from a model whose y had {form}. Pass y in that form, or "
                "set warm_start=False."
            )
        new = [label for label in classes.tolist() if label not in known]
        if new:
            raise ValueError(
                f"y has the class {new[0]!r}, but warm_start=True goes on from a model of {known}. "
                "Set warm_start=False to learn other classes."
            )
        if len(self._members()) != self._n_networks():
            raise ValueError(
                f"warm_start=True goes on from the fitted model, whose n_members is "
                f"{len(self._members())}. Keep that, or set warm_start=False."
            )
        if is_matrix:
            return codes
        places = np.array([known.index(label) for label in classes.tolist()])
        return places[codes]

    def _n_networks(self) -> int:
        return 1

    def _best_start(
        self, graphs: Graphs, task: Task, split: Split, rng: np.random.Generator, member: int
    ) -> tuple[Network, Training]:
        train, valid = split
        n_starts = self.n_init if len(valid) and not self._continues() else 1
        starts = []
        for start in range(n_starts):
            network = cast(NodeNetwork, self._build_network(rng))
            network.standardizer.adapt(feature_sample(graphs, train.rows))
            training = self._train(network, task, train, valid, rng, member * n_starts + start)
            starts.append((network, training))
        return max(starts, key=lambda start: start[1].merit)

    def _class_weight(self, codes: Indices, sample_weight: ArrayLike | None) -> ClassWeight:
        return self.class_weight

    def _prepare(self, graphs: Graphs, given: Supervision) -> Collate:
        """Settle the architecture, and return what makes the batches to train on."""
        self._set_architecture(self._architecture(graphs.features.shape[1]))
        return TreeCollator(graphs, self._vocabulary_, given.codes, given.weights)

    def _combine(self, networks: list[Network], seen: Samples) -> Network:
        return networks[0]

    def _logits(self, graphs: Graphs) -> Floats:
        parts = [output.logits for output in self._run(graphs)]
        return self._from_network(_stack(parts, len(self.classes_)), graphs)

    def _from_network(self, logits: Floats, graphs: Graphs) -> Floats:
        """Turn the network's ``logits`` into those of the model's probabilities."""
        return logits - np.log(self.decision_weights_)

    def _collator(self, graphs: Graphs) -> Collate:
        return TreeCollator(graphs, self._vocabulary_)

    def _batches(self, graphs: Graphs, collate: Collate | None = None) -> Iterator[TreeBatch]:
        """Yield ``graphs`` in order, with the network set for inference."""
        if len(graphs):
            samples = Samples(np.arange(len(graphs)), collate or self._collator(graphs))
            yield from (cast(TreeBatch, batch) for batch, _ in self._loader(samples))

    @torch.no_grad()
    def _run(self, graphs: Graphs, collate: Collate | None = None) -> Iterator[Output]:
        for batch in self._batches(graphs, collate):
            yield self._network_(batch)

    def _architecture(self, n_features: int) -> Architecture:
        return {
            "n_symbols": len(self._vocabulary_["symbols"]),
            "n_features": n_features,
            "n_context_tokens": len(self._vocabulary_["context"]["vocabulary"]),
            "n_context_columns": len(self._vocabulary_["context"]["cuts"]),
            "n_classes": len(self.classes_),
            "width": int(self.hidden_size),
            "dropout": float(self.dropout),
        }

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        tags.classifier_tags.multi_label = True
        return tags


def _stack(parts: list[Tensor], width: int) -> Floats:
    return torch.cat(parts).cpu().double().numpy() if parts else np.zeros((0, width))
