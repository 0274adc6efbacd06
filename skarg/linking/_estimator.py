"""A link predictor's fitted state, and the steps that learn it and use it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import ClassVar, cast

import numpy as np
from numpy.typing import NDArray

from skarg._utils.ragged import object_array
from skarg._utils.warning import warn
from skarg.linking._batches import LinkCollator, learn_cue_vocabulary, prediction_batches
from skarg.linking._candidates import Candidates, all_pairs, likely_pairs
from skarg.linking._cues import BAG_SCALES
from skarg.linking._edges import N_NEIGHBORS, with_edges
from skarg.linking._known import KnownEntries, read_known, with_known
from skarg.linking._network import LinkEnsemble
from skarg.linking._prediction import (
    Prediction,
    WindowScores,
    assemble,
    best_threshold,
    calibrated,
    fit_calibration,
    window_scores,
)
from skarg.linking._propagation import PROPAGATIONS
from skarg.linking._ridge import ENOUGH_TO_CHOOSE, cautious_factor, train_and_choose_ridge
from skarg.linking._rules import RULES, forbidden_pairs, rules_that_hold
from skarg.linking._targets import AttributeValue, Scheme, Target, TrainingSet
from skarg.linking._task import Linking, pool, rare_label_weights
from skarg.linking._threads import attribute_names, filled_attributes, with_only
from skarg.linking._windows import Reading, check_sizes, runs_of_windows, windows
from skarg.metrics import refuse_class_scorer
from skarg.nn import Constraint, name_constraints
from skarg.structures import MAX_ARGUMENTS, THREAD_ATTRIBUTES, Graphs
from skarg.training import (
    Architecture,
    Ascent,
    ConstrainedEstimator,
    GraphEstimator,
    Samples,
    Step,
)

_DOCUMENTS_FOR_STATISTICS = 500
# What a warm start may change, although it shapes the weights.
_GROWING = (
    *("n_tokens", "n_node_classes", "n_link_classes", "attribute_sizes"),
    *("constraints", "forbidden"),
)
# The fewest steps in an epoch of long documents.
_LEAST_STEPS = 12
# Beyond this many arguments, the data outweighs the penalty on the weights.
_FULL_RIDGE = 5000
# The rows that one network learns from, and those that it is judged on.
Split = tuple[NDArray[np.intp], NDArray[np.intp]]


class LinkEstimator(GraphEstimator, ConstrainedEstimator):
    """The workings of :class:`GCNLinkPredictor`, which describes the parameters."""

    _saved: ClassVar = {
        "node_classes": "node_classes_",
        "link_classes": "link_classes_",
        "attribute_classes": "attribute_classes_",
        "inputs": "_inputs_",  # The names of the attributes that the network is told.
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
    ridge: str | float
    node_classes_: NDArray[np.object_]
    link_classes_: NDArray[np.object_]
    attribute_classes_: dict[str, list[AttributeValue]]
    _vocabulary_: NDArray[np.object_]
    _inputs_: list[str]
    _within_paragraphs_ = False

    def _scheme(self) -> Scheme:
        return Scheme(list(self.node_classes_), list(self.link_classes_), self.attribute_classes_)

    def _own_constraints(self) -> dict[str, Constraint]:
        listed = () if isinstance(self.constraints, str | None) else self.constraints
        return name_constraints([each for each in listed if not isinstance(each, str)], RULES)

    def _ascent(self) -> Ascent | None:
        return super()._ascent() if self._architecture_["constraints"] else None

    def _reads_discussions(self) -> bool:
        """Tell whether the network is of today's kind. A warm start keeps an older one as it is."""
        return not self.__sklearn_is_fitted__() or self._architecture_["discussions"]

    def _reading(self, window: int | None) -> Reading:
        if self._reads_discussions():
            size = None if window is None else max(window, MAX_ARGUMENTS)
            return Reading(size, partial(likely_pairs, size=window))
        return Reading(window, all_pairs)

    def _fitted_reading(self, window: int | None) -> Reading:
        reading = self._reading(window)
        if not self._within_paragraphs_:
            return reading
        from skarg.persistence._frozen._graphs import pairs_within_paragraphs

        return reading._replace(candidates=pairs_within_paragraphs)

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
        self._inputs_ = self._chosen_inputs(graphs)
        graphs = with_only(graphs, self._inputs_)
        return with_edges(graphs, self._chosen_edges(), N_NEIGHBORS, self.window)

    def _chosen_inputs(self, graphs: Graphs) -> list[str]:
        earlier = self._inputs_ if self._continues() else []
        filled = filled_attributes(graphs)
        for name in attribute_names(graphs):
            if name not in (*filled, *earlier, *THREAD_ATTRIBUTES):
                raise ValueError(
                    f"The transformer's attributes name {name!r}, which no argument of X has. "
                    "Correct its spelling, or leave it out."
                )
        is_read = self.cues and self._reads_discussions()
        return sorted({*earlier, *filled}) if is_read else earlier

    def _learn(self, data: TrainingSet, rng: np.random.Generator) -> None:
        # A lone argument has no pair, but its label still teaches.
        has_arguments = np.array([len(each.nodes) > 0 for each in data.targets])
        labelled = has_arguments & (data.weights > 0) & bool(data.scheme.labels)
        splits = [
            self._split(data.counts, data.groups, rng, labelled) for _ in range(self.n_members)
        ]
        used = np.union1d(*splits[0])
        can_choose = len(splits[0][1]) >= ENOUGH_TO_CHOOSE
        chooses_ridge = self.ridge == "auto" and self.cues and can_choose and not self._continues()
        self._shape(data, used, can_choose)
        ensemble = cast(LinkEnsemble, self._build_network(rng))
        weights = data.weights / data.weights[used].mean()
        collate = self._collator(data.documents, all_pairs, data.targets, weights)
        labels = np.concatenate([data.targets[row].nodes[:, 0] for row in used])
        task = Linking(label_weights=rare_label_weights(labels, len(data.scheme.labels)))
        varied = partial(collate, rng=np.random.default_rng(self._seed_))
        trainings = []
        for number, (member, (train, valid)) in enumerate(zip(ensemble, splits, strict=True)):
            member.rules |= self._own_constraints()
            member.adapt(collate(train[:: len(train) // _DOCUMENTS_FOR_STATISTICS + 1])[0])
            epoch = self._epoch(Samples(train, varied), data)
            member.ridge = self._architecture_["ridge"]
            run = partial(self._train, member, task, epoch, Samples(valid, collate), rng)
            if number == 0 and chooses_ridge:
                trainings.append(train_and_choose_ridge(member, run, self.n_members))
                self._architecture_["ridge"] = member.ridge
            else:
                trainings.append(run(number))
        self._calibrate(ensemble, splits, collate)
        self._keep(ensemble, trainings[0])

    def _epoch(self, train: Samples, data: TrainingSet) -> Samples:
        """Let a long document count as several, since a few would make too few steps."""
        usual_size = np.mean([len(data.documents[row].labels) for row in train.rows])
        row_size = int(usual_size // (self.window or MAX_ARGUMENTS))
        if row_size < 2:
            return train
        n_steps = len(train) * min(row_size / self.batch_size, 1)
        rows = train.rows.repeat(math.ceil(_LEAST_STEPS / n_steps))
        return replace(train, rows=rows, row_size=row_size)

    def _collator(
        self,
        documents: Sequence[Graphs],
        candidates: Candidates,
        targets: Sequence[Target] | None = None,
        weights: NDArray[np.float64] | None = None,
    ) -> LinkCollator:
        return LinkCollator(
            documents,
            self._vocabulary_,
            self.node_classes_,
            self._architecture_,
            candidates,
            targets,
            weights,
        )

    def _shape(self, data: TrainingSet, used: NDArray[np.intp], can_choose: bool) -> None:
        """Set all that is learned before training: classes, vocabulary, rules and architecture."""
        documents = [data.documents[row] for row in used]
        targets = [data.targets[row] for row in used]
        scheme = data.scheme
        earlier = self._architecture_ if self._continues() else None
        tokens = learn_cue_vocabulary(documents if self.cues else [])
        if earlier:
            tokens = np.append(self._vocabulary_, np.setdiff1d(tokens, self._vocabulary_))
        same_labels = earlier and scheme.labels == list(self.node_classes_)
        rules, forbidden = self._choose_rules(targets, scheme, earlier if same_labels else None)
        architecture = self._describe_network(documents, data.counts, scheme, earlier) | {
            "ridge": self._first_ridge(documents, can_choose, earlier),
            "n_tokens": len(tokens),
            "constraints": [*rules, *self._own_constraints()],
            "forbidden": forbidden,
        }
        # Any other change is refused before the network grows, which leaves the model as it was.
        self._set_architecture(architecture | {key: earlier[key] for key in _GROWING if earlier})
        if earlier:
            # The layers that new classes outdate, with how many of their rows still hold.
            stale = {"multipliers": 0}
            if not same_labels:
                stale |= {"label": 0, "affinity": 0, "from_labels": 0, "attributes": 0}
                stale |= {"blocking": 0, "told": 1}
            if scheme.types != list(self.link_classes_):
                stale["score"] = 1  # The first row scores the link itself.
            self._regrow({key: architecture[key] for key in _GROWING}, stale)
        self._vocabulary_ = tokens
        self._window_ = self.window
        self._edges_ = self._chosen_edges()
        self._n_neighbors_ = N_NEIGHBORS
        self._within_paragraphs_ = False
        self._barred_ = None if self.allowed_links is None else np.array(forbidden)
        self.node_classes_ = object_array(scheme.labels)
        self.link_classes_ = object_array(scheme.types)
        self.attribute_classes_ = scheme.attributes

    def _first_ridge(
        self, documents: Sequence[Graphs], can_choose: bool, earlier: Architecture | None
    ) -> float:
        """Return the penalty with which the first network is trained."""
        n_arguments = sum(len(each.labels) for each in documents)
        ridge = 1.0 if isinstance(self.ridge, str) else self.ridge
        if self.ridge == "auto" and self.cues and not can_choose:
            ridge = cautious_factor(n_arguments / len(documents))
        ridge *= min(1.0, _FULL_RIDGE / n_arguments)
        # A few new documents must not set the penalty that wears down what many have taught.
        return min(float(earlier["ridge"]), ridge) if earlier else ridge

    def _choose_rules(
        self, targets: Sequence[Target], scheme: Scheme, earlier: Architecture | None
    ) -> tuple[list[str], list[list[bool]]]:
        """Return the built-in rules to train under, and which label may not link to which."""
        names, forbidden = rules_that_hold(targets, len(scheme.labels))
        forbidden = forbidden or [[False]]  # Without labels, all arguments are of one class.
        if earlier:
            # A few new documents lack many a kind of link that the earlier ones had.
            names = [name for name in names if name in earlier["constraints"]]
            forbidden = np.logical_and(forbidden, earlier["forbidden"]).tolist()
        if self.constraints != "auto":
            names = [each for each in self.constraints or () if isinstance(each, str)]
        if self.allowed_links is not None:
            names.append("label_pairs")
            forbidden = forbidden_pairs(self.allowed_links, scheme.labels, targets)
        return [name for name in RULES if name in names], forbidden

    def _describe_network(
        self,
        documents: Sequence[Graphs],
        counts: NDArray[np.int64],
        scheme: Scheme,
        earlier: Architecture | None,
    ) -> Architecture:
        """Return the arguments of ``LinkEnsemble``, but for its vocabulary, rules and ridge."""
        contexts = np.concatenate([each.node_data["context"] for each in documents])
        n_context = next((each.size for each in contexts if each is not None), 0)
        n_links, n_others = counts.sum(axis=0).tolist()
        ratio = self.negative_ratio
        architecture = {
            "n_members": int(self.n_members),
            "n_features": documents[0].features.shape[1],
            "n_context": n_context if self.cues else 0,
            "n_node_classes": len(scheme.labels),
            "n_link_classes": len(scheme.types),
            "attribute_sizes": [1 + len(values) for values in scheme.attributes.values()],
            "width": int(self.hidden_size),
            "n_layers": int(self.n_layers),
            "propagation": self._chosen_propagation(),
            "decoder": self.decoder,
            "cues": self.cues,
            "recurrent": self.cues,
            "dropout": float(self.dropout),
            "link_rate": n_links / (n_links + n_others),
            "negative_share": 1.0 if ratio is None else min(1.0, ratio * n_links / n_others),
            "label_weight": float(self.label_weight),
            "embedding_scale": 0.3,
            "token_width": 32,
            "bag_scales": list(BAG_SCALES),
            "reach": 8,
            "discussions": self._reads_discussions(),
        }
        if earlier:
            architecture |= {name: earlier[name] for name in ("n_context", "recurrent")}
        return architecture

    def _calibrate(
        self, ensemble: LinkEnsemble, splits: list[Split], collate: LinkCollator
    ) -> None:
        """Set the calibration and the threshold by what each network makes of its held-out rows."""
        steps: list[Step] = []
        for member, (train, valid) in zip(ensemble, splits, strict=True):
            steps += self._outputs(Samples(valid if len(valid) else train, collate), member)
        logits, linked = pool(steps)
        held_out = all(len(valid) for _, valid in splits)
        self._calibration_ = fit_calibration(logits, linked) if held_out else np.array([1.0, 0.0])
        self._threshold_score_ = self.threshold if isinstance(self.threshold, str) else "f1"
        probabilities = calibrated(logits, self._calibration_)
        self._best_threshold_ = best_threshold(probabilities, linked, self._threshold_score_)

    # The steps of a prediction.

    def _prepared(self, graphs: Graphs, window: int | None) -> Graphs:
        """Return the graphs with the attributes and the edges that the network reads."""
        check_sizes(graphs, window)
        lacking = sorted(set(self._inputs_) - set(filled_attributes(graphs)))
        if lacking and (graphs.n_nodes > 1).any():
            warn(
                f"The model learned to use the attributes {lacking}, which no argument of X has. "
                "Its links will be less accurate without them."
            )
        return with_edges(
            with_only(graphs, self._inputs_), self._edges_, self._n_neighbors_, window
        )

    def _steps(
        self, documents: list[Graphs], candidates: Candidates
    ) -> Iterator[tuple[NDArray[np.intp], Step]]:
        """Run the network on ``documents`` in any order, and yield each batch with its rows."""
        collate = self._collator(documents, candidates)
        for rows in prediction_batches(documents, candidates):
            yield rows, self._output(Samples(rows, collate))

    def _scores(self, graphs: Graphs, reading: Reading) -> Iterator[WindowScores]:
        """Yield the scores of all documents' windows, in order."""
        for run in runs_of_windows(graphs, reading.size):
            scores: dict[int, WindowScores] = {}
            for rows, step in self._steps(run, reading.candidates):
                scores.update(zip(rows, window_scores(step), strict=True))
            yield from (scores[row] for row in range(len(run)))

    def _predictions(
        self,
        X: object,
        known: KnownEntries = None,
        *,
        window: int | None = None,
        for_matrices: bool = False,
    ) -> Iterator[Prediction]:
        refuse_class_scorer(
            "a matrix of links",
            "Pass scoring=skarg.metrics.link_scorer('f1'), or another of its scores.",
        )
        graphs = self._check_graphs(X)
        if for_matrices:
            check_sizes(graphs, None)
        window = window or self._window_
        reading = self._fitted_reading(window)
        scheme = self._scheme()
        told = read_known(known, graphs, scheme.labels)
        graphs = with_known(self._prepared(graphs, window), told, scheme.labels)
        scores = self._scores(graphs, reading)
        for n, own in zip(graphs.n_nodes, told, strict=True):
            plan = windows(n, reading.size)
            parts = islice(scores, len(plan))
            prediction = assemble(plan, parts, self._calibration_, scheme, own)
            yield prediction if self._barred_ is None else prediction.without(self._barred_)
