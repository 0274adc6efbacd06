"""The graph-convolutional link predictor as a scikit-learn estimator."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from skarg._utils.parameters import BOOLEAN, Integer, Number, Rules, check
from skarg._utils.ragged import object_array
from skarg._utils.targets import given_weights
from skarg.linking._decoding import STRUCTURES
from skarg.linking._edges import EDGES
from skarg.linking._estimator import LinkEstimator
from skarg.linking._known import KnownEntries
from skarg.linking._prediction import Prediction
from skarg.linking._propagation import PROPAGATIONS
from skarg.linking._rules import RULES, build_rules, implied_structure
from skarg.linking._targets import AttributeValue, annotated_targets, read_training_set
from skarg.linking._windows import runs_of_windows
from skarg.metrics import LinkEntry, link_f1
from skarg.nn import Constraint
from skarg.structures import Document, Graphs, check_documents
from skarg.training import all_or_nothing

if TYPE_CHECKING:
    from skorch.callbacks import Callback


class GCNLinkPredictor(LinkEstimator):
    """Predict which arguments support or attack which, with their labels and attributes.

    A sample is a document whose arguments are known, and the prediction is a matrix of the links
    among them. A first pass scores every pair, and a graph convolutional network (GCN) [2]_ passes
    messages over those predicted links, and over any that are ``known``, for a second one. "Link
    prediction" in the manual's Methods has the details. Predict from the form of input that you
    trained on: a model that was fitted on Documents leans on paragraphs and surrounding words,
    which a plain list of arguments lacks.

    The model of Ding and Ito [1]_ is ``propagation="laplacian", n_layers=2,
    decoder="inner_product", cues=False, negative_ratio=1, n_members=1, label_weight=0,
    constraints=None``, on the embeddings of BERT large.

    Parameters
    ----------
    random_state : int or RandomState, optional
        Seeds the first weights, the validation sets and the order of training.
    structure : {"free", "acyclic", "forest", "auto"}, default="free"
        The shape that predicted links must have. "free" takes every pair above the threshold,
        "acyclic" allows no cycle, and "forest" also allows only one link out of an argument. "auto"
        is the strictest that the constraints of the fit imply. It can be changed after ``fit``.
    threshold : {"f1", "balanced_accuracy"} or float, default="f1"
        The probability that a link needs, or the score by which the validation documents choose it.
        The best threshold for F1 is usually below one half. Pass 0.5 or more for links that are
        more likely right than wrong. A number can be set after ``fit``.
    window : int or None, default=100
        How many targets are considered for each argument of a long document: all within a quarter
        of that number, and others by the thread's structure and by similarity. With None, every
        pair of up to 3,000 arguments is scored.
    constraints : "auto", sequence or None, default="auto"
        The rules that training steers towards: "out_degree" (one link out of an argument),
        "cycles" (none), "label_pairs" (links only between labels that the training data links), or
        your own :class:`skarg.nn.Constraint`. "auto" takes those of the three that the training
        data keeps. Only ``structure`` and ``allowed_links`` bind the predictions.
    allowed_links : sequence of (str, str), optional
        The source's and the target's label of every kind of link that may occur, such as
        ``[("premise", "claim")]``. Training keeps to them, and pairs with other predicted labels
        get the probability 0. A misspelt label is an error, and so is a list that allows none of
        the training links. By default all are allowed.
    propagation : {"predicted", "gcn", "laplacian"}, default="predicted"
        How messages pass. "predicted" passes them over the links of the first pass, and the others
        along ``edges``: "gcn" is the usual GCN, and "laplacian" multiplies by the normalised
        Laplacian.
    edges : sequence of str, default=("order", "paragraph")
        Which arguments "gcn" and "laplacian" join. "order" joins each to the one before and after,
        "paragraph" to those of its paragraph up to 16 places away, "similar" to the three nearest
        by cosine, and "all" to all others. Graphs that have edges of their own keep those.
    n_layers : int, default=1
        How many times messages pass. With 0 none do.
    decoder : {"directed", "inner_product"}, default="directed"
        How a pair is scored. "directed" is a small network that tells the source from the target.
        "inner_product" multiplies the two arguments' vectors, and so scores both directions alike.
    cues : bool, default=True
        Whether to use more than the arguments' embeddings: their places, the words in and around
        them, their similarities, their attributes, and the recurrent layer.
    negative_ratio : float, optional
        Each epoch trains on about this many unlinked pairs for each link. By default it takes all.
    label_weight : float, default=1.5
        The weight of labels, attributes and link types in the loss. With 0 they are not learned.
    n_members : int, default=3
        How many networks are trained and averaged. Each has its own validation set, so together
        they learn from nearly all documents. Training time grows in line with it.
    ridge : float or "auto", default="auto"
        Scales the penalty on the weights that read embeddings and cues, which keeps the network
        from memorising topics. It is used only with ``cues``. "auto" trains the first network with
        1 and with 0.1, and takes 0.1 if that is clearly better on the validation documents. With
        fewer than 20 of those it takes a tenth of the mean number of arguments, from 1 to 4.
    hidden_size : int, default=64
        The length of the vector that the network keeps for an argument.
    dropout : float, default=0.3
        The share of that vector that each training step hides, against overfitting.
    dual_rate : float, default=1.0
        How fast a constraint's multiplier changes in an epoch.
    tolerance : float, default=0.05
        The violation of a constraint above which its multiplier grows.
    learning_rate : float, default=0.005
        The step size of the optimiser, AdamW.
    weight_decay : float, default=0.05
        How strongly AdamW pulls the weights towards zero.
    batch_size : int, default=8
        How many documents each training step reads.
    max_epochs : int or "auto", default="auto"
        The most passes over the documents. "auto" is enough for 700 steps, but from 8 to 60.
    validation_fraction : float, default=0.1
        The share of the documents that is held out to pick the epoch, calibrate the probabilities
        and set the threshold. With 0 the last epoch is kept, and training data sets the threshold.
    patience : int or None, default=10
        Training stops after this many epochs without a better one. With None all epochs run.
    warm_start : bool, default=False
        Whether ``fit`` goes on from the last fit. If the documents bring new labels or link types,
        theirs take the place of the old ones.
    callbacks : list of skorch callbacks, optional
        Objects that are called during each network's training, such as skorch's ``Checkpoint``.
    device : str, default="auto"
        The torch device to train and predict on. "auto" is a CUDA GPU where there is one.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    threshold_ : float
        The probability above which a pair is a link.
    ridge_ : float
        The penalty that was used. It is ``ridge`` or the choice for "auto", and is scaled down in
        proportion where there are more than 5,000 arguments.
    node_classes_ : ndarray of str
        The labels of arguments. It is empty unless ``y`` held Documents.
    link_classes_ : ndarray of str
        The types of links. It is empty unless ``y`` held Documents.
    attribute_classes_ : dict of list
        The values of each attribute of the components that was learned. An attribute is learned if
        it has at most 12 values, all strings or booleans, each used three times on average, and
        if the transformer does not hand it to the model.
    multipliers_ : list of dict
        One dict, with the first network's multiplier for each constraint.
    history_ : skorch.history.History
        A row for each epoch of the first network. Its ``valid_score`` is the average precision.
    best_epoch_ : int
        The epoch whose weights the first network kept.
    net_ : skorch.NeuralNet
        The trained networks in their skorch wrapper.

    See Also
    --------
    skarg.ArgumentGraphTransformer : Makes this estimator's input.
    skarg.ArgumentMiner : Starts from raw text, in which the arguments are not yet marked.
    skarg.linking.decode_links : Turns probabilities into links of a given structure.
    skarg.metrics.link_scorer : Scores for searches and cross-validation.

    References
    ----------
    .. [1] S. Ding and T. Ito, "Graph Convolutional Networks for Link Prediction in Argument
       Structure Extraction".
    .. [2] T. N. Kipf and M. Welling, "Semi-supervised classification with graph convolutional
       networks", arXiv:1609.02907, 2016.

    Examples
    --------
    >>> from skarg import ArgumentGraphTransformer
    >>> from skarg.datasets import load_sample
    >>> documents = load_sample("train").documents[:10]
    >>> transformer = ArgumentGraphTransformer("skarg-en-1")
    >>> model = GCNLinkPredictor(random_state=0, n_members=1, max_epochs=2)
    >>> model.fit(transformer.transform(documents), documents).node_classes_.tolist()
    ['claim', 'premise']
    >>> new = transformer.transform([["We should act now.", "Delay raises the cost."]])
    >>> model.predict_proba(new)[0].shape
    (2, 2)
    """

    _rules: ClassVar[Rules] = {
        "structure": [*STRUCTURES, "auto"],
        "threshold": ["f1", "balanced_accuracy", Number(0, 1)],
        "window": [Integer(4), None],
        "propagation": PROPAGATIONS,
        "n_layers": Integer(0),
        "decoder": ["directed", "inner_product"],
        "cues": BOOLEAN,
        "negative_ratio": [Number(0, open_low=True), None],
        "label_weight": Number(0),
        "n_members": Integer(1),
        "ridge": [Number(0), "auto"],
    }

    def __init__(
        self,
        random_state: int | np.random.RandomState | None = None,
        *,
        structure: str = "free",
        threshold: str | float = "f1",
        window: int | None = 100,
        constraints: str | Sequence[str | Constraint] | None = "auto",
        allowed_links: Sequence[tuple[str, str]] | None = None,
        propagation: str = "predicted",
        edges: Sequence[str] = ("order", "paragraph"),
        n_layers: int = 1,
        decoder: str = "directed",
        cues: bool = True,
        negative_ratio: float | None = None,
        label_weight: float = 1.5,
        n_members: int = 3,
        ridge: str | float = "auto",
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
        callbacks: "Sequence[Callback] | None" = None,
        device: str = "auto",
        verbose: bool = False,
    ) -> None:
        self.random_state = random_state
        self.structure = structure
        self.threshold = threshold
        self.window = window
        self.constraints = constraints
        self.allowed_links = allowed_links
        self.propagation = propagation
        self.edges = edges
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

    @all_or_nothing
    def fit(
        self,
        X: Graphs,
        y: Iterable[LinkEntry],
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Train on argument graphs.

        Parameters
        ----------
        X : Graphs
            The documents, as :class:`~skarg.ArgumentGraphTransformer` gives them.
        y : list of matrices or of Document
            The links of each document. In a matrix, dense or sparse, ``[i, j]`` is 1 when argument
            ``i`` supports or attacks argument ``j``. Annotated Documents also teach labels,
            attributes and link types. Those that no person has annotated are left out.
        sample_weight : array-like of shape (n_documents,), optional
            Each document's weight in the loss. By default all weigh the same.
        groups : array-like of shape (n_documents,), optional
            A topic or an author for each document. No group is split between training and
            validation. By default each document is a group with its copies.

        Returns
        -------
        self : GCNLinkPredictor
            The fitted predictor.
        """
        rng = self._start_fit()
        graphs = self._training_graphs(X)
        data = read_training_set(
            graphs,
            y,
            sample_weight,
            groups,
            reading=self._reading(self.window),
            with_labels=self.label_weight > 0,
            known=self._scheme() if self._continues() else None,
            inputs=self._inputs_,
        )
        self._learn(data, rng)
        return self

    @property
    def threshold_(self) -> float:
        """The probability above which a pair is a link."""
        check_is_fitted(self)
        check("threshold", self.threshold, GCNLinkPredictor._rules["threshold"])
        if not isinstance(self.threshold, str):
            return self.threshold
        if self.threshold != self._threshold_score_:
            raise ValueError(
                f"threshold is {self.threshold!r}, but the fit chose one for "
                f"{self._threshold_score_!r}. Fit again, or pass a number."
            )
        return self._best_threshold_

    @property
    def ridge_(self) -> float:
        """The penalty that was used."""
        check_is_fitted(self)
        return float(self._architecture_["ridge"])

    def predict_proba(self, X: Graphs, known: KnownEntries = None) -> NDArray[np.object_]:
        """Estimate how likely each link is.

        Parameters
        ----------
        X : Graphs
            The documents, as :class:`~skarg.ArgumentGraphTransformer` gives them.
        known : list of Document or of matrices, optional
            The links and labels that are known of each document, as :meth:`predict` describes.

        Returns
        -------
        ndarray of shape (n_documents,)
            For a document of n arguments, an n × n matrix in which ``[i, j]`` is the probability
            that argument ``i`` supports or attacks argument ``j``.
        """
        predictions = self._predictions(X, known, for_matrices=True)
        return object_array([each.probabilities for each in predictions])

    def predict(self, X: Graphs, known: KnownEntries = None) -> NDArray[np.object_]:
        """Predict the links, by ``threshold_`` and ``structure``.

        Parameters
        ----------
        X : Graphs
            The documents, as :class:`~skarg.ArgumentGraphTransformer` gives them.
        known : list of Document or of matrices, optional
            What is known of each document already, or None. The model keeps it, and predicts the
            rest in its light. In a matrix, 1 is a known link, and 0 leaves a pair open. A Document
            gives links with their types, and labels; a label that is not known is "". What has a
            probability is a model's guess and is predicted anew, unless the Document's attribute
            "annotated" is True.

        Returns
        -------
        ndarray of shape (n_documents,)
            The matrices of :meth:`predict_proba`, with 1 for each link and 0 elsewhere.
        """
        matrices = []
        for links in map(self._decode, self._predictions(X, known, for_matrices=True)):
            matrices.append(links.matrix(np.ones_like(links.pairs.types, dtype=np.int64), 0))
        return object_array(matrices)

    def predict_node_labels(self, X: Graphs, known: KnownEntries = None) -> NDArray[np.object_]:
        """Predict each argument's label, if ``y`` held Documents in ``fit``.

        Parameters
        ----------
        X : Graphs
            The documents, as :class:`~skarg.ArgumentGraphTransformer` gives them.
        known : list of Document or of matrices, optional
            The links and labels that are known of each document, as :meth:`predict` describes.

        Returns
        -------
        ndarray of shape (n_documents,)
            For each document, an array with one of ``node_classes_`` for each argument.
        """
        self._check_has_labels()
        return object_array(
            [self.node_classes_[each.labels] for each in self._predictions(X, known)]
        )

    def predict_node_attributes(
        self, X: Graphs, known: KnownEntries = None
    ) -> list[list[dict[str, AttributeValue]]]:
        """Predict each argument's attributes, such as its stance, if ``y`` held Documents.

        Parameters
        ----------
        X : Graphs
            The documents, as :class:`~skarg.ArgumentGraphTransformer` gives them.
        known : list of Document or of matrices, optional
            The links and labels that are known of each document, as :meth:`predict` describes.

        Returns
        -------
        list of list of dict
            For each document and argument, values from ``attribute_classes_`` by their names.
        """
        self._check_has_labels()
        return [each.attributes for each in self._predictions(X, known)]

    def predict_link_types(self, X: Graphs, known: KnownEntries = None) -> NDArray[np.object_]:
        """Predict the links with their types, if ``y`` held Documents in ``fit``.

        Parameters
        ----------
        X : Graphs
            The documents, as :class:`~skarg.ArgumentGraphTransformer` gives them.
        known : list of Document or of matrices, optional
            The links and labels that are known of each document, as :meth:`predict` describes.

        Returns
        -------
        ndarray of shape (n_documents,)
            The matrices of :meth:`predict`, with one of ``link_classes_`` for 1, and "" for 0.
        """
        self._check_has_labels()
        matrices = []
        for links in map(self._decode, self._predictions(X, known, for_matrices=True)):
            matrix = links.matrix(self.link_classes_[links.pairs.types], "")
            for link in links.known.links:
                matrix[link.source, link.target] = link.label or matrix[link.source, link.target]
            matrices.append(matrix)
        return object_array(matrices)

    def annotate(
        self,
        X: Graphs,
        documents: Sequence[Document],
        *,
        known: KnownEntries = None,
        threshold: float | None = None,
        window: int | None = None,
    ) -> list[Document]:
        """Return documents of any length with all that the model predicts of them.

        Parameters
        ----------
        X : Graphs
            The documents, as :class:`~skarg.ArgumentGraphTransformer` gives them.
        documents : list of Document
            The Documents that ``X`` was made from.
        known : list of Document or of matrices, optional
            The links and labels that are known of each document, as :meth:`predict` describes.
            It may be ``documents`` itself.
        threshold : float, optional
            The probability that a link needs, in place of ``threshold_``.
        window : int, optional
            The number of candidates for each argument, in place of the ``window`` of the fit.

        Returns
        -------
        list of Document
            Copies whose links are those of :meth:`predict`, with their probabilities. Where they
            were learned, the links have types, and the components have labels and attributes.
            Otherwise a link's label is "", and the components stay as they are. What was ``known``
            stays as it was given, and gets no probability.
        """
        check("threshold", threshold, [Number(0, 1), None])
        check("window", window, [Integer(2), None])
        graphs = self._check_graphs(X)
        documents = check_documents(documents, "documents")
        if graphs.n_nodes.tolist() != [len(each.components) for each in documents]:
            raise ValueError("X has other numbers of arguments than documents; transform those.")
        scheme = self._scheme()
        predictions = self._predictions(graphs, known, window=window)
        return [
            self._decode(prediction, threshold).written_into(document, scheme, self._inputs_)
            for document, prediction in zip(documents, predictions, strict=True)
        ]

    def score(
        self, X: Graphs, y: Iterable[LinkEntry], sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the F1 of the predicted links.

        Parameters
        ----------
        X : Graphs
            The documents, as :class:`~skarg.ArgumentGraphTransformer` gives them.
        y : list of matrices or of Document
            The true links, as in :meth:`fit`.
        sample_weight : array-like of shape (n_documents,), optional
            The weight of each document's pairs. By default all weigh the same.

        Returns
        -------
        float
            The F1, pooled over all ordered pairs of the documents, from 0 to 1.
        """
        graphs = self._check_graphs(X)
        kept, entries = annotated_targets(y, graphs)
        weights = given_weights(sample_weight, len(graphs))[kept]
        return link_f1(entries, self.predict(graphs)[kept], sample_weight=weights)

    def constraint_violations(self, X: Graphs) -> dict[str, float]:
        """Measure how far the predicted probabilities break the constraints.

        A violation is the probability of links that a rule leaves no room for, per argument.

        Parameters
        ----------
        X : Graphs
            The documents, as :class:`~skarg.ArgumentGraphTransformer` gives them.

        Returns
        -------
        dict of float
            Each constraint's mean violation, under the names in ``multipliers_[0]``.
        """
        graphs = self._prepared(self._check_graphs(X), self._window_)
        if not len(graphs):
            raise ValueError("X is empty; a mean violation needs at least one document.")
        rules = build_rules(self._architecture_["constraints"], self._architecture_["forbidden"])
        rules |= self._own_constraints()
        network = self._network_.members[0]
        slope, shift = self._calibration_.tolist()
        measured = []
        reading = self._fitted_reading(self._window_)
        for run in runs_of_windows(graphs, reading.size):
            for _, (output, _, batch) in self._steps(run, reading.candidates):
                p = (slope * output.logits + shift).sigmoid()
                measured.append(network.measure(rules, p, output.extras, batch))
        return {name: torch.cat([m[name] for m in measured]).mean().item() for name in rules}

    def _decode(self, prediction: Prediction, threshold: float | None = None) -> Prediction:
        """Return the prediction with only the pairs that are links."""
        structure = self.structure
        if structure == "auto":
            structure = implied_structure(self._architecture_["constraints"])
        if threshold is None:
            threshold = self.threshold_
        return prediction.decoded(threshold, structure)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if isinstance(self.constraints, list | tuple):
            for name in (each for each in self.constraints if isinstance(each, str)):
                check("Each name in constraints", name, RULES)
        else:
            check("constraints, unless it is a list,", self.constraints, ["auto", None])
        self._own_constraints()
        if not isinstance(self.edges, list | tuple):
            raise ValueError(f"edges must be a list, such as ['order']; got {self.edges!r}.")
        for kind in self.edges:
            check("Each of edges", kind, EDGES)

    def _check_has_labels(self) -> None:
        check_is_fitted(self)
        if not len(self.node_classes_):
            raise ValueError(
                "This model learned no labels or link types. Fit it with annotated Documents as y, "
                "and a label_weight above 0."
            )
