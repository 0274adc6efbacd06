"""The graph-convolutional link predictor as a scikit-learn estimator."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, ClassVar, Self

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from skarg._utils.checks import check_choice, check_number
from skarg._utils.holdout import group_codes
from skarg._utils.ragged import object_array
from skarg._utils.targets import given_weights
from skarg.linking._architecture import (
    GROWING,
    choose_rules,
    describe_network,
    stale_weights,
)
from skarg.linking._batches import (
    LinkCollator,
    count_candidates,
    learn_cue_vocabulary,
    prediction_batches,
)
from skarg.linking._calibration import calibrate
from skarg.linking._decoding import STRUCTURES, decode_links
from skarg.linking._network import LinkEnsemble
from skarg.linking._prediction import Prediction, WindowScores, assemble, window_scores
from skarg.linking._propagation import PROPAGATIONS
from skarg.linking._rules import RULES, build_rules, implied_structure
from skarg.linking._targets import Scheme, Target, read_targets
from skarg.linking._task import Linking, pool, rare_label_weights
from skarg.linking._windows import excerpt, runs_of_windows, warn_of_long_links, windows
from skarg.metrics import link_f1
from skarg.nn import Constraint, name_constraints
from skarg.structures import Graphs, check_argument_count
from skarg.training import Ascent, ConstrainedEstimator, GraphEstimator, Samples, Step

_DOCUMENTS_FOR_STATISTICS = 500


class GCNLinkPredictor(GraphEstimator, ConstrainedEstimator):
    """Predict which arguments support or attack which, with their labels and attributes.

    A recurrent layer reads the arguments in order, and a first pass scores every pair. Messages
    then pass over those predicted links, and a second pass decides. Known links are targets, never
    input. The model of Ding and Ito, *Graph Convolutional Networks for Link Prediction in Argument
    Structure Extraction*, is ``propagation="laplacian", n_layers=2, decoder="inner_product",
    cues=False, negative_ratio=1, n_members=1, label_weight=0, constraints=None``.

    Parameters
    ----------
    random_state : int or RandomState, optional
        Seeds the first weights, the validation sets and the order of training.
    structure : {"free", "acyclic", "forest", "auto"}, default="free"
        What :meth:`predict` may return; see :func:`skarg.linking.decode_links`. "auto" is the
        strictest that the constraints of the fit imply. It can be changed after ``fit``.
    pairs : {"all", "paragraph"}, default="all"
        The candidates. Other pairs get the probability 0.
    threshold : {"f1", "balanced_accuracy"} or float, default="f1"
        The score for which validation data sets the threshold, or the threshold itself. It can be
        changed after ``fit``.
    window : int or None, default=100
        A document with more arguments is read in overlapping windows of this many, so that time
        grows in line with its length. A link then reaches at least a quarter of a window.
    constraints : "auto", sequence or None, default="auto"
        The Lagrangian constraints of training: "out_degree" (at most one link out of an argument),
        "cycles" (none), "label_pairs" (only labels that link in the training data), or your own
        :class:`skarg.nn.Constraint`. "auto" takes those of the three that the training data keeps.
    allowed_links : sequence of (str, str), optional
        The source's and the target's label of every link that may be. Training keeps to them, and
        other pairs of predicted labels get the probability 0.
    one_outgoing : bool, default=False
        Add "out_degree" to the constraints.
    propagation : {"predicted", "relational", "gcn", "laplacian"}, default="predicted"
        "predicted" passes messages over the predicted links. The others pass them along the edges
        of :class:`ArgumentGraphTransformer`: with weights for each type of edge, as the usual GCN,
        or by the normalised Laplacian.
    n_layers : int, default=1
        Graph layers; with 0, no message passes.
    decoder : {"directed", "inner_product"}, default="directed"
        The inner product is symmetric.
    cues : bool, default=True
        Use the context, positions, words, similarities and the recurrent layer beside the
        embeddings.
    negative_ratio : float, optional
        Train each epoch on about this many non-links for each link, instead of on all.
    label_weight : float, default=1.5
        The weight of labels, attributes and link types in the loss, when ``y`` holds Documents.
        With 0 they are not learned.
    n_members : int, default=3
        Networks to average. Each has its own validation set, so together they learn from nearly
        all documents.
    ridge : float, default=1.0
        Scales the penalty on the weights that read embeddings and cues; used only with ``cues``.
    hidden_size : int, default=64
        The size of an argument's state.
    dropout : float, default=0.3
        The share of a state that each training step hides.
    dual_rate : float, default=1.0
        The step of dual ascent, per epoch.
    tolerance : float, default=0.05
        The violation above which the multiplier grows.
    learning_rate : float, default=0.005
        The step size of AdamW.
    weight_decay : float, default=0.05
        The weight decay of AdamW.
    batch_size : int, default=8
        Documents in a batch.
    max_epochs : int or "auto", default="auto"
        "auto" is enough for 700 steps, but from 8 to 60.
    validation_fraction : float, default=0.1
        The share held out, by whole documents or groups, to pick the epoch, calibrate and set the
        threshold. With 0 the last epoch is kept, and the threshold comes from the training data.
    patience : int or None, default=10
        Stop after this many epochs without a better one.
    warm_start : bool, default=False
        Go on from the last fit. New labels or link types take the place of the old ones.
    callbacks : list of skorch callbacks, optional
        They are called in the training of each member.
    device : str, default="auto"
        A torch device; "auto" is CUDA where there is one.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    threshold_ : float
    node_classes_, link_classes_ : ndarray of str
        Empty unless ``y`` held Documents.
    attribute_classes_ : dict of list
        The values of each attribute of the components that was learned: those that are strings
        or booleans and have at most 12 values, each used three times on average.
    multipliers_ : list of dict
        One dict, with λ for each constraint. Like the next two, it is the first member's.
    history_ : skorch.history.History
        ``valid_score`` is average precision over the candidates.
    best_epoch_ : int
    net_ : skorch.NeuralNet
    """

    _saved: ClassVar = {
        "node_classes": "node_classes_",
        "link_classes": "link_classes_",
        "attribute_classes": "attribute_classes_",
        "window": "_window_",
        "barred": "_barred_",  # The pairs of labels that allowed_links leaves out, or None.
        "pairs": "_pairs_",  # The candidates of the fit.
        "calibration": "_calibration_",  # The slope and shift of the logits.
        "thresholds": "_thresholds_",  # The best threshold for each score.
    }
    _kind = "arguments"
    node_classes_: NDArray[np.object_]
    link_classes_: NDArray[np.object_]
    _averaged_epochs = 5
    _auto_epochs = 700, 8, 60
    _networks: ClassVar = {"gcn": LinkEnsemble}

    def __init__(
        self,
        random_state: int | np.random.RandomState | None = None,
        *,
        structure: str = "free",
        pairs: str = "all",
        threshold: str | float = "f1",
        window: int | None = 100,
        constraints: str | Sequence[str | Constraint] | None = "auto",
        allowed_links: Sequence[tuple[str, str]] | None = None,
        one_outgoing: bool = False,
        propagation: str = "predicted",
        n_layers: int = 1,
        decoder: str = "directed",
        cues: bool = True,
        negative_ratio: float | None = None,
        label_weight: float = 1.5,
        n_members: int = 3,
        ridge: float = 1.0,
        hidden_size: int = 64,
        dropout: float = 0.3,
        dual_rate: float = 1.0,
        tolerance: float = 0.05,
        learning_rate: float = 0.005,
        weight_decay: float = 0.05,
        batch_size: int = 8,
        max_epochs: int | str = "auto",
        validation_fraction: float = 0.1,
        patience: int | None = 10,
        warm_start: bool = False,
        callbacks: Sequence[Any] | None = None,
        device: str = "auto",
        verbose: bool = False,
    ) -> None:
        self.random_state = random_state
        self.structure = structure
        self.pairs = pairs
        self.threshold = threshold
        self.window = window
        self.constraints = constraints
        self.allowed_links = allowed_links
        self.one_outgoing = one_outgoing
        self.propagation = propagation
        self.n_layers = n_layers
        self.decoder = decoder
        self.cues = cues
        self.negative_ratio = negative_ratio
        self.label_weight = label_weight
        self.n_members = n_members
        self.ridge = ridge
        self.hidden_size = hidden_size
        self.dropout = dropout
        self.dual_rate = dual_rate
        self.tolerance = tolerance
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.batch_size = batch_size
        self.max_epochs = max_epochs
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.warm_start = warm_start
        self.callbacks = callbacks
        self.device = device
        self.verbose = verbose

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Train on argument graphs.

        Parameters
        ----------
        X : Graphs
        y : list of matrices or of Document
            ``y[d][i, j] == 1`` when argument ``i`` of document ``d`` supports or attacks ``j``;
            dense or sparse. Documents also teach labels, attributes and link types.
        sample_weight : array-like of shape (n_documents,), optional
        groups : array-like of shape (n_documents,), optional
            No group is split between training and validation.
        """
        rng, graphs = self._start_fit(), self._training_graphs(X)
        known = self._scheme() if self._continues() else None
        whole, scheme = read_targets(y, graphs, self.label_weight > 0, known)
        plan = [
            (i, read) for i, n in enumerate(graphs.n_nodes) for read, _ in windows(n, self.window)
        ]
        rows = [row for row, _ in plan]
        documents = [excerpt(graphs[[row]], read) for row, read in plan]
        targets = [whole[row].within(read) for row, read in plan]
        weights = given_weights(sample_weight, len(graphs))
        warn_of_long_links(whole, plan, self.window)
        weights, owners = weights[rows], group_codes(groups, len(graphs))[rows]
        counts = count_candidates(documents, targets, weights, self.pairs)
        sizes = np.array([len(each.links) for each in targets])
        # A lone argument has no pair, but its label still teaches.
        labelled = sizes * (weights > 0) * len(scheme.labels) > 0
        splits = [self._split(counts, owners, rng, labelled) for _ in range(self.n_members)]
        used = np.union1d(*splits[0])
        self._shape([documents[i] for i in used], [targets[i] for i in used], counts, scheme)
        collate = self._collator(documents, targets, weights / weights[used].mean())
        hides_breaks = self.cues and (self.pairs, self.propagation) == ("all", "predicted")
        varied = partial(collate, rng=np.random.default_rng(self._seed_) if hides_breaks else None)
        ensemble: Any = self._build_network(rng)
        codes = np.concatenate([targets[row].nodes[:, 0] for row in used])
        task = Linking(label_weights=rare_label_weights(codes, len(scheme.labels)))
        steps: list[Step] = []
        trainings, n_pairs = [], 0
        for number, (train, valid) in enumerate(splits):
            member = ensemble.members[number]
            member.rules |= self._own_constraints()
            member.adapt(collate(train[:: len(train) // _DOCUMENTS_FOR_STATISTICS + 1])[0])
            samples = Samples(train, varied), Samples(valid, collate)
            trainings.append(self._train(member, task, *samples, rng, number))
            tuning = valid if len(valid) else train
            steps += self._outputs(Samples(tuning, collate), member)
            n_pairs += int((sizes * (sizes - 1))[tuning].sum())
        held_out = all(len(valid) for _, valid in splits)
        self._calibration_, self._thresholds_ = calibrate(*pool(steps), n_pairs, held_out)
        self._keep(ensemble, trainings[0])
        return self

    @property
    def threshold_(self) -> float:
        """The probability above which a pair is a link."""
        check_is_fitted(self)
        self._check_threshold()
        return self._thresholds_.get(self.threshold, self.threshold)  # type: ignore[arg-type]

    def predict_proba(self, X: Any) -> NDArray[np.object_]:
        """Return an n × n matrix a document: the probability that ``i`` links to ``j``."""
        return object_array([each.probabilities for each in self._predictions(X)])

    def predict(self, X: Any) -> NDArray[np.object_]:
        """Return an n × n matrix of zeros and ones a document."""
        return object_array([self._decode(each) for each in self._predictions(X)])

    def predict_node_labels(self, X: Any) -> NDArray[np.object_]:
        """Return an array of argument labels a document."""
        self._check_has_labels()
        codes = (each.label_probabilities.argmax(axis=1) for each in self._predictions(X))
        return object_array([self.node_classes_[each] for each in codes])

    def predict_node_attributes(self, X: Any) -> list[list[dict[str, Any]]]:
        """Return, for each document, a dict of each argument's attributes, such as its stance."""
        self._check_has_labels()
        return [each.attributes for each in self._predictions(X)]

    def predict_link_types(self, X: Any) -> NDArray[np.object_]:
        """Return an n × n matrix a document: each predicted link's type, and "" elsewhere."""
        self._check_has_labels()
        return object_array([self._typed_links(each) for each in self._predictions(X)])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the F1 of the link class, pooled over the documents' ordered pairs."""
        return link_f1(y, self.predict(X), sample_weight=sample_weight)

    def constraint_violations(self, X: Any) -> dict[str, float]:
        """Return each constraint's mean violation over ``X``, by the keys of ``multipliers_[0]``.

        A violation is the probability of links that the rule leaves no room for, per argument.
        """
        graphs, architecture = self._check_graphs(X), self._architecture_
        if not len(graphs):
            raise ValueError("X is empty; a mean violation needs at least one document.")
        names, measure = architecture["constraints"], self._network_.members[0].measure
        rules = build_rules(names, architecture["forbidden"]) | self._own_constraints()
        slope, shift = self._calibration_.tolist()
        measured = [
            measure(rules, (slope * output.logits + shift).sigmoid(), output.extras, batch)
            for run in runs_of_windows(graphs, self._window_)
            for _, (output, _, batch) in self._steps(run)
        ]
        return {name: torch.cat([m[name] for m in measured]).mean().item() for name in rules}

    def _scheme(self) -> Scheme:
        return Scheme(list(self.node_classes_), list(self.link_classes_), self.attribute_classes_)

    def _own_constraints(self) -> dict[str, Constraint]:
        listed = () if isinstance(self.constraints, str | None) else self.constraints
        return name_constraints([each for each in listed if not isinstance(each, str)], RULES)

    def _ascent(self) -> Ascent | None:
        return super()._ascent() if self._architecture_["constraints"] else None

    def _collator(self, documents: list[Graphs], *supervision: Any) -> LinkCollator:
        settings = self._vocabulary_, self._pairs_, self._architecture_
        return LinkCollator(documents, *settings, *supervision)

    def _decode(self, prediction: Prediction, threshold: float | None = None) -> NDArray[np.int64]:
        structure = self.structure
        if structure == "auto":
            structure = implied_structure(self._architecture_["constraints"])
        threshold = self.threshold_ if threshold is None else threshold
        return decode_links(prediction.probabilities, threshold=threshold, structure=structure)

    def _annotations(self, X: Any, threshold: float | None) -> Iterator[tuple[Any, Any, list[Any]]]:
        """Yield links, their probabilities and the components' fields, from one run."""
        labels = list(self.node_classes_)
        for each in self._predictions(X):
            yield self._typed_links(each, threshold), each.probabilities, each.fields(labels)

    def _typed_links(self, prediction: Prediction, threshold: float | None = None) -> NDArray[Any]:
        """Return the links' types and "" elsewhere, or zeros and ones if no type was learned."""
        links = self._decode(prediction, threshold)
        if not len(self.link_classes_):
            return links
        types = np.full(links.shape, "", dtype=object)
        types[links > 0] = self.link_classes_[prediction.link_types[links > 0]]
        return types

    def _steps(self, documents: list[Graphs]) -> Iterator[tuple[NDArray[np.intp], Step]]:
        """Run the network on ``documents`` in any order, and yield each batch with its rows."""
        collate = self._collator(documents)
        for rows in prediction_batches(documents, self._pairs_):
            yield rows, self._output(Samples(rows, collate))

    def _scores(self, graphs: Graphs) -> Iterator[WindowScores]:
        """Yield the scores of all documents' windows, in order."""
        for run in runs_of_windows(graphs, self._window_):
            scores: dict[int, WindowScores] = {}
            for rows, step in self._steps(run):
                scores.update(zip(rows, window_scores(step), strict=True))
            yield from (scores[row] for row in range(len(run)))

    def _predictions(self, X: Any) -> Iterator[Prediction]:
        graphs = self._check_graphs(X)
        scores, scheme = self._scores(graphs), self._scheme()
        for n in graphs.n_nodes:
            plan = windows(n, self._window_)
            prediction = assemble(plan, islice(scores, len(plan)), self._calibration_, scheme)
            if self._barred_ is not None:
                labels = prediction.label_probabilities.argmax(axis=1)
                prediction.probabilities[self._barred_[np.ix_(labels, labels)]] = 0
            yield prediction

    def _as_graphs(self, X: Any) -> Graphs:
        graphs = super()._as_graphs(X)
        if len(graphs):
            check_argument_count(graphs.n_nodes.max(), f"document {graphs.n_nodes.argmax()}")
        if "opening" not in graphs.node_data:  # skarg 0.1 made these graphs.
            lines = object_array([text.strip().partition("\n")[0][:200] for text in graphs.texts])
            added = {
                "opening": lines.repeat(graphs.n_nodes),
                "context": np.full(len(graphs.labels), None),
            }
            graphs = replace(graphs, node_data={**graphs.node_data, **added})
        return graphs

    def _shape(
        self, documents: list[Graphs], targets: list[Target], counts: NDArray[Any], scheme: Scheme
    ) -> None:
        """Set all that is learned before training: classes, vocabulary, rules and architecture."""
        earlier = self._architecture_ if self._continues() else None
        tokens = learn_cue_vocabulary(documents if self.cues else [])
        if earlier:
            tokens = np.append(self._vocabulary_, np.setdiff1d(tokens, self._vocabulary_))
        same_labels = earlier and scheme.labels == list(self.node_classes_)
        rules, forbidden = choose_rules(self, targets, scheme, earlier if same_labels else None)
        architecture = describe_network(self, documents, counts, scheme, earlier) | {
            "n_tokens": len(tokens),
            "constraints": [*rules, *self._own_constraints()],
            "forbidden": forbidden,
        }
        # Any other change is refused before the network grows, which leaves the model as it was.
        self._set_architecture(architecture | {key: earlier[key] for key in GROWING if earlier})
        if earlier:
            grown = {key: architecture[key] for key in GROWING}
            self._regrow(grown, stale_weights(self._scheme(), scheme))
        self._vocabulary_, self._pairs_, self._window_ = tokens, self.pairs, self.window
        self._barred_ = None if self.allowed_links is None else np.array(forbidden)
        self.node_classes_, self.link_classes_ = map(object_array, (scheme.labels, scheme.types))
        self.attribute_classes_ = scheme.attributes

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("structure", self.structure, (*STRUCTURES, "auto"))
        check_choice("pairs", self.pairs, ("all", "paragraph"))
        check_choice("propagation", self.propagation, PROPAGATIONS)
        check_choice("decoder", self.decoder, ("directed", "inner_product"))
        check_choice("cues", self.cues, (False, True))
        check_choice("one_outgoing", self.one_outgoing, (False, True))
        check_number("n_layers", self.n_layers, 0, integer=True)
        check_number("n_members", self.n_members, 1, integer=True)
        check_number("ridge", self.ridge, 0)
        check_number("label_weight", self.label_weight, 0)
        if self.window is not None:
            check_number("window", self.window, 4, integer=True)
        if isinstance(self.constraints, list | tuple):
            for name in (each for each in self.constraints if isinstance(each, str)):
                check_choice("Each name in constraints", name, RULES)
        else:
            check_choice("constraints, unless it is a list,", self.constraints, ("auto", None))
        self._own_constraints()
        if self.negative_ratio is not None:
            check_number("negative_ratio", self.negative_ratio, 0, open_low=True)
        self._check_threshold()

    def _check_threshold(self) -> None:
        if isinstance(self.threshold, str):
            check_choice("threshold", self.threshold, ("f1", "balanced_accuracy"))
        else:
            check_number("threshold", self.threshold, 0, 1)

    def _check_has_labels(self) -> None:
        check_is_fitted(self)
        if not len(self.node_classes_):
            raise ValueError(
                "This model learned no labels or link types. Fit it with annotated Documents as y, "
                "and a label_weight above 0."
            )
