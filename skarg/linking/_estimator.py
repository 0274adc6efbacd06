"""A link predictor's fitted state, and the steps that learn it and use it."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skarg._utils.ragged import object_array
from skarg.linking._architecture import GROWING, choose_rules, describe_network, stale_weights
from skarg.linking._batches import (
    Candidates,
    LinkCollator,
    all_pairs,
    learn_cue_vocabulary,
    prediction_batches,
)
from skarg.linking._calibration import best_threshold, calibrated, fit_calibration
from skarg.linking._edges import N_NEIGHBORS, with_edges
from skarg.linking._network import LinkEnsemble
from skarg.linking._prediction import Prediction, WindowScores, assemble, window_scores
from skarg.linking._propagation import PROPAGATIONS
from skarg.linking._rules import RULES
from skarg.linking._targets import AttributeValue, Scheme
from skarg.linking._task import Linking, pool
from skarg.linking._training_set import TrainingSet
from skarg.linking._windows import check_sizes, runs_of_windows, windows
from skarg.metrics import refuse_class_scorer
from skarg.nn import Constraint, name_constraints
from skarg.structures import Graphs
from skarg.training import Ascent, ConstrainedEstimator, GraphEstimator, Samples, Step, Training

_DOCUMENTS_FOR_STATISTICS = 500


class Split(NamedTuple):
    """The rows of a training set that one network learns from, and those it is judged on."""

    train: NDArray[np.intp]
    valid: NDArray[np.intp]


class LinkEstimator(GraphEstimator, ConstrainedEstimator):
    """The workings of :class:`GCNLinkPredictor`, which describes the parameters."""

    _saved: ClassVar = {
        "node_classes": "node_classes_",
        "link_classes": "link_classes_",
        "attribute_classes": "attribute_classes_",
        "window": "_window_",
        "edges": "_edges_",  # The kinds of edge that the layers read.
        "n_neighbors": "_n_neighbors_",  # How many "similar" edges reach an argument.
        "barred": "_barred_",  # The pairs of labels that allowed_links leaves out, or None.
        "calibration": "_calibration_",  # The slope and shift of the logits.
        "threshold": "_best_threshold_",
        "threshold_score": "_threshold_score_",  # The score for which that threshold is best.
        "within_paragraphs": "_within_paragraphs_",  # Only a migration sets it.
    }
    _kind = "arguments"
    _averaged_epochs = 5
    _auto_epochs = 700, 8, 60
    _networks: ClassVar = {"gcn": LinkEnsemble}

    threshold: str | float
    window: int | None
    constraints: str | Sequence[str | Constraint] | None
    allowed_links: Sequence[tuple[str, str]] | None
    propagation: str
    edges: Sequence[str]
    n_layers: int
    decoder: str
    cues: bool
    negative_ratio: float | None
    label_weight: float
    n_members: int
    ridge: float
    node_classes_: NDArray[np.object_]
    link_classes_: NDArray[np.object_]
    attribute_classes_: dict[str, list[AttributeValue]]
    _vocabulary_: NDArray[np.object_]
    _within_paragraphs_ = False

    def _scheme(self) -> Scheme:
        return Scheme(list(self.node_classes_), list(self.link_classes_), self.attribute_classes_)

    def _own_constraints(self) -> dict[str, Constraint]:
        listed = () if isinstance(self.constraints, str | None) else self.constraints
        return name_constraints([each for each in listed if not isinstance(each, str)], RULES)

    def _ascent(self) -> Ascent | None:
        return super()._ascent() if self._architecture_["constraints"] else None

    def _candidates(self) -> Candidates:
        if not self._within_paragraphs_:
            return all_pairs
        from skarg.persistence._frozen._graphs import pairs_within_paragraphs

        return pairs_within_paragraphs

    # The steps of a fit.

    def _chosen_propagation(self) -> str:
        """Return the kind of layers to train. A warm start keeps a kind that only files have."""
        if not self._continues() or self.propagation != "predicted":
            return self.propagation
        fitted: str = self._architecture_["propagation"]
        return self.propagation if fitted in PROPAGATIONS else fitted

    def _chosen_edges(self) -> list[str]:
        return [] if self._chosen_propagation() == "predicted" else list(self.edges)

    def _training_graphs(self, X: object) -> Graphs:
        graphs = super()._training_graphs(X)
        check_sizes(graphs, self.window)
        return with_edges(graphs, self._chosen_edges(), N_NEIGHBORS, self.window)

    def _split_for_members(self, data: TrainingSet, rng: np.random.Generator) -> list[Split]:
        counts = data.count_pairs()
        # A lone argument has no pair, but its label still teaches.
        labelled = (data.sizes > 0) & (data.weights > 0) & bool(data.scheme.labels)
        splits = (self._split(counts, data.groups, rng, labelled) for _ in range(self.n_members))
        return [Split(*rows) for rows in splits]

    def _shape(self, data: TrainingSet, used: NDArray[np.intp]) -> None:
        """Set all that is learned before training: classes, vocabulary, rules and architecture."""
        documents = [data.documents[row] for row in used]
        targets = [data.targets[row] for row in used]
        scheme = data.scheme
        earlier = self._architecture_ if self._continues() else None
        tokens = learn_cue_vocabulary(documents if self.cues else [])
        if earlier:
            tokens = np.append(self._vocabulary_, np.setdiff1d(tokens, self._vocabulary_))
        same_labels = earlier and scheme.labels == list(self.node_classes_)
        rules, forbidden = choose_rules(self, targets, scheme, earlier if same_labels else None)
        architecture = describe_network(self, documents, data.count_pairs(), scheme, earlier) | {
            "propagation": self._chosen_propagation(),
            "n_tokens": len(tokens),
            "constraints": [*rules, *self._own_constraints()],
            "forbidden": forbidden,
        }
        # Any other change is refused before the network grows, which leaves the model as it was.
        self._set_architecture(architecture | {key: earlier[key] for key in GROWING if earlier})
        if earlier:
            grown = {key: architecture[key] for key in GROWING}
            self._regrow(grown, stale_weights(self._scheme(), scheme))
        self._vocabulary_ = tokens
        self._window_ = self.window
        self._edges_ = self._chosen_edges()
        self._n_neighbors_ = N_NEIGHBORS
        self._within_paragraphs_ = False
        self._barred_ = None if self.allowed_links is None else np.array(forbidden)
        self.node_classes_ = object_array(scheme.labels)
        self.link_classes_ = object_array(scheme.types)
        self.attribute_classes_ = scheme.attributes

    def _training_collator(self, data: TrainingSet, used: NDArray[np.intp]) -> LinkCollator:
        weights = data.weights / data.weights[used].mean()
        return LinkCollator(
            data.documents, self._vocabulary_, self._architecture_, all_pairs, data.targets, weights
        )

    def _train_members(
        self,
        ensemble: LinkEnsemble,
        task: Linking,
        splits: list[Split],
        collate: LinkCollator,
        rng: np.random.Generator,
    ) -> list[Training]:
        # Hiding paragraph breaks would falsify the edges.
        hides_breaks = self.cues and self._architecture_["propagation"] == "predicted"
        varied = partial(collate, rng=np.random.default_rng(self._seed_) if hides_breaks else None)
        trainings = []
        for number, (member, split) in enumerate(zip(ensemble, splits, strict=True)):
            member.rules |= self._own_constraints()
            stride = len(split.train) // _DOCUMENTS_FOR_STATISTICS + 1
            sample, _ = collate(split.train[::stride])
            member.adapt(sample)
            train = Samples(split.train, varied)
            valid = Samples(split.valid, collate)
            trainings.append(self._train(member, task, train, valid, rng, number))
        return trainings

    def _calibrate(
        self, ensemble: LinkEnsemble, splits: list[Split], collate: LinkCollator
    ) -> None:
        """Set the calibration and the threshold by what each network makes of its held-out rows."""
        steps: list[Step] = []
        for member, (train, valid) in zip(ensemble, splits, strict=True):
            steps += self._outputs(Samples(valid if len(valid) else train, collate), member)
        logits, linked = pool(steps)
        held_out = all(len(split.valid) for split in splits)
        self._calibration_ = fit_calibration(logits, linked) if held_out else np.array([1.0, 0.0])
        self._threshold_score_ = self.threshold if isinstance(self.threshold, str) else "f1"
        probabilities = calibrated(logits, self._calibration_)
        self._best_threshold_ = best_threshold(probabilities, linked, self._threshold_score_)

    # The steps of a prediction.

    def _with_edges(self, graphs: Graphs, window: int | None) -> Graphs:
        check_sizes(graphs, window)
        return with_edges(graphs, self._edges_, self._n_neighbors_, window)

    def _steps(self, documents: list[Graphs]) -> Iterator[tuple[NDArray[np.intp], Step]]:
        """Run the network on ``documents`` in any order, and yield each batch with its rows."""
        candidates = self._candidates()
        collate = LinkCollator(documents, self._vocabulary_, self._architecture_, candidates)
        for rows in prediction_batches(documents, candidates):
            yield rows, self._output(Samples(rows, collate))

    def _scores(self, graphs: Graphs, window: int | None) -> Iterator[WindowScores]:
        """Yield the scores of all documents' windows, in order."""
        for run in runs_of_windows(self._with_edges(graphs, window), window):
            scores: dict[int, WindowScores] = {}
            for rows, step in self._steps(run):
                scores.update(zip(rows, window_scores(step), strict=True))
            yield from (scores[row] for row in range(len(run)))

    def _predictions(
        self, X: object, *, window: int | None = None, for_matrices: bool = False
    ) -> Iterator[Prediction]:
        refuse_class_scorer(
            "a matrix of links",
            "Pass scoring=skarg.metrics.link_scorer('f1'), or another of its scores.",
        )
        graphs = self._check_graphs(X)
        if for_matrices:
            check_sizes(graphs, None)
        window = window or self._window_
        scores = self._scores(graphs, window)
        scheme = self._scheme()
        for n in graphs.n_nodes:
            plan = windows(n, window)
            prediction = assemble(plan, islice(scores, len(plan)), self._calibration_, scheme)
            yield prediction if self._barred_ is None else prediction.without(self._barred_)
