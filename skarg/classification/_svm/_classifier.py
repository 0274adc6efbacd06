"""A support vector machine over tree kernels."""

from functools import partial
from hashlib import blake2b
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple, Self, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, softmax
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skarg._utils.aliases import ClassWeight, Floats, Indices
from skarg._utils.copies import copy_codes
from skarg._utils.holdout import group_codes, with_copies
from skarg._utils.parameters import Integer, Number, Rules, check_parameters
from skarg._utils.ragged import runs
from skarg._utils.targets import (
    decision_weights,
    encode_targets,
    encode_with_gaps,
    label_weights,
    labelled_rows,
    leave_out_gaps,
    sample_weights,
)
from skarg.classification._shared._inputs import GraphsLike
from skarg.classification._svm._memory import plan_landmarks
from skarg.classification._svm._nystroem import NystroemMachines
from skarg.classification._svm._solver import NEVER, ExactMachines, as_logits, calibrate
from skarg.kernels import Forest, check_settings, forest_kernel
from skarg.persistence import Saved
from skarg.structures import Graphs, as_graphs, check_fingerprint

# Kernel values held at once during prediction: 256 MB.
_MAX_VALUES = 1 << 25


class _Settings(TypedDict):
    kernel: str
    decay: float
    mu: float


class _Fitted(NamedTuple):
    """Machines over the ``support`` rows; an indicator matrix has a slope for each label."""

    support: Indices
    coef: Floats
    intercept: Floats
    slope: Floats | float


class TreeKernelSVC(ClassifierMixin, Saved):
    """Classify parse trees with a support vector machine (SVM) and a normalised tree kernel.

    A tree kernel [1]_ scores two trees by the fragments that they share. It reads only labels,
    words and shape, so ``TreeGraphTransformer(encoder=None)`` is enough. Two classes share one
    machine; more get one each, against the rest. With an indicator matrix as ``y``, each label
    gets the machine that its column alone would give.

    Probabilities are a softmax of the margins, calibrated by five-fold cross-validation, which also
    moves the intercepts. :meth:`predict` always follows :meth:`decision_function`, and with
    ``class_weight=None`` it gives the most probable class. Fitting involves no chance and does not
    depend on the order of the samples.

    The model holds its support trees with a hash in place of each word and label. They cannot be
    read, but whoever has the model can test guesses, and with a word list rebuild the sentences.

    Parameters
    ----------
    kernel : {"stk", "sstk", "ptk"}, default="sstk"
        The subtree kernel, the subset tree kernel or the partial tree kernel. Each counts more
        kinds of fragment than the last; see :func:`skarg.kernels.tree_kernel`.
    decay : float in (0, 1], default=0.4
        The kernel's λ. Lower values give large fragments less weight.
    mu : float in (0, 1], default=0.4
        The kernel's μ, a factor for each node of a ``"ptk"`` fragment. The other kernels ignore it.
    C : float, default=1.0
        The cost of a margin violation. Lower values regularise more.
    class_weight : dict, "auto", "balanced" or None, default="auto"
        Multiplies ``C`` for the samples of each class. ``"balanced"`` gives every class the same
        total weight, and ``"auto"`` goes about half of that way, as for the TC-GNN. The weights
        move the margins and :meth:`predict`, and are taken out of :meth:`predict_proba`.
    n_jobs : int, default=None
        The number of threads for the kernel; ``None`` is one and -1 is every core, up to
        ``OMP_NUM_THREADS``.
    n_landmarks : int, default=None
        Approximate the kernel from this many training trees (Nyström's method), so that memory is
        about ``4 * n_samples * n_landmarks`` bytes. With ``None`` the machine is exact if that fits
        in ``max_memory``; otherwise :meth:`fit` warns and takes up to 4,000 landmarks. With no more
        distinct samples than landmarks, the machine is exact.
    max_memory : float, default=4.0
        Gigabytes that the kernel's matrices may take in :meth:`fit`, by an estimate made before
        they are allocated. The default holds the exact machine of 17,500 trees. An ``n_landmarks``
        that needs more is an error. The limit does not count the input or the rest of the process.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels, or the columns of an indicator matrix.
    decision_weights_ : ndarray of shape (n_classes,)
        How far ``class_weight`` favours each class. :meth:`predict` gives the class whose
        probability times this is largest, or the labels whose odds times this are above 1.
    support_ : ndarray of shape (n_support,)
        The rows of the training set that are support trees, or landmarks if the kernel is
        approximated; of repeated samples, the first.
    dual_coef_ : ndarray of shape (1, n_support) or (n_classes, n_support)
        The signed weight of each support tree in each machine.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        Each machine's constant term, with the shift from calibration.

    See Also
    --------
    skarg.kernels.tree_kernel : The kernel's values, for use in other models.
    TCGNNClassifier : A network that learns which fragments matter.

    References
    ----------
    .. [1] Alessandro Moschitti (2006). Making Tree Kernels Practical for Natural Language Learning.
       EACL.

    Examples
    --------
    >>> from nltk import Tree
    >>> from skarg import TreeKernelSVC
    >>> claim = "(S (NP (PRP We)) (VP (MD should) (VP (VB {}))))"
    >>> premise = "(S (NP (NNS {})) (VP (VBD rose)))"
    >>> texts = [claim.format("act"), claim.format("wait"), premise.format("Costs")]
    >>> trees = [Tree.fromstring(text) for text in texts]
    >>> svm = TreeKernelSVC().fit(trees, ["claim", "claim", "premise"])
    >>> svm.predict([Tree.fromstring(premise.format("Rents"))]).tolist()
    ['premise']
    """

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}
    _saved: ClassVar = {
        "classes": "classes_",
        "support": "support_",
        "dual_coef": "dual_coef_",
        "intercept": "intercept_",
        "slope": "_slope",  # From margins to logits; after an indicator matrix, one for each label.
        "decision_weights": "_decision_weights",  # How far class_weight tilted the logits.
        "support_trees": "_support_trees",  # Their labels, parents, offsets and hashed vocabulary.
        "settings": "_settings",  # The kernel, decay and mu of the fit.
        "fingerprint": "_fingerprint",  # The parser behind the training trees.
    }
    _rules: ClassVar[Rules] = {
        "C": Number(0, open_low=True),
        "n_landmarks": [Integer(1), None],
        "max_memory": Number(0, open_low=True),
    }

    def __init__(
        self,
        kernel: str = "sstk",
        decay: float = 0.4,
        mu: float = 0.4,
        C: float = 1.0,
        class_weight: ClassWeight = "auto",
        n_jobs: int | None = None,
        *,
        n_landmarks: int | None = None,
        max_memory: float = 4.0,
    ) -> None:
        self.kernel = kernel
        self.decay = decay
        self.mu = mu
        self.C = C
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.n_landmarks = n_landmarks
        self.max_memory = max_memory

    @property
    def decision_weights_(self) -> Floats:
        """What :meth:`predict` multiplies each class's probability by, or each label's odds."""
        check_is_fitted(self)
        return np.ones(len(self.classes_)) * self._decision_weights

    def fit(
        self,
        X: GraphsLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit the machines and their probabilities from one Gram matrix or its approximation.

        Parameters
        ----------
        X : Graphs or list of nltk.Tree
            The training trees. Leaf features and context are not used.
        y : array-like of shape (n_samples,) or (n_samples, n_labels)
            The labels, as strings or whole numbers; or a matrix of 0 and 1. Rows with None or NaN
            are left out, with a warning.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of 2 is the same as repeating the sample, and 0 as leaving it out.
        groups : array-like of shape (n_samples,), default=None
            Documents or topics. Calibration folds keep them whole where every class allows that.
            They always keep the copies of a text together.

        Returns
        -------
        self
            The fitted classifier.
        """
        check_settings(self.kernel, self.decay, self.mu, self.n_jobs)
        check_parameters(self)
        graphs = self._as_graphs(X)
        owner = type(self).__name__
        rows, labels = labelled_rows(y, len(graphs), owner)
        if len(rows) == len(graphs):
            classes, codes = encode_targets(y, len(graphs), owner, multilabel=True)
        else:
            classes, codes = encode_with_gaps(labels, rows, len(graphs), [], owner)
            codes, sample_weight = leave_out_gaps(codes, sample_weight, f"{owner} leaves them out.")
        weights = sample_weights(sample_weight, self.class_weight, classes, codes)

        forest = Forest.from_graphs(graphs)
        copies = copy_codes(graphs)
        in_group = None
        if groups is not None:
            in_group = with_copies(group_codes(groups, len(graphs)), copies)
        settings = _Settings(kernel=self.kernel, decay=self.decay, mu=self.mu)
        solve = partial(self._solve, forest, settings, in_group, copies)
        if codes.ndim == 1:
            fitted = solve(codes, weights, len(classes))
        else:
            table = label_weights(self.class_weight, classes, codes, weights)
            machines = []
            for column, costs in zip(codes.T, table.T, strict=True):
                machines.append(solve(column, weights * costs[column], 2))
            fitted = _side_by_side(machines)

        self.classes_ = classes
        self.support_ = fitted.support
        self.dual_coef_ = fitted.coef
        self.intercept_ = fitted.intercept
        self._slope = fitted.slope
        self._decision_weights = decision_weights(self.class_weight, classes, codes, sample_weight)
        self._support_trees = forest.take(self.support_).hashed()._asdict()
        # Kept apart from the parameters, so that set_params cannot change a fitted model.
        self._settings = settings
        self._fingerprint = {k: v for k, v in graphs.fingerprint.items() if k == "parser"}
        return self

    def _solve(
        self,
        forest: Forest,
        settings: _Settings,
        groups: Indices | None,
        copies: Indices,
        codes: Indices,
        weights: Floats,
        n_classes: int,
    ) -> _Fitted:
        present = np.unique(codes[weights > 0])
        if len(present) < 2:  # A label that is always or never on.
            margin = -NEVER if present.any() else NEVER
            return _Fitted(np.zeros(0, np.intp), np.zeros((1, 0)), np.array([margin]), 1.0)
        rows, weights = _distinct_samples(forest, codes, weights)
        in_group = None if groups is None else groups[rows]
        n_landmarks = plan_landmarks(len(rows), self.n_landmarks, self.max_memory)
        kernel = partial(forest_kernel, n_jobs=self.n_jobs, **settings)
        codes = codes[rows]
        costs = self.C * weights
        machines = (
            ExactMachines(kernel(forest.take(rows), None), codes, costs, n_classes)
            if n_landmarks is None
            else NystroemMachines(kernel, forest, rows, codes, costs, n_classes, int(n_landmarks))
        )
        used, coef, intercept = machines.fit()
        slope, shifts = calibrate(
            machines.held_out_margins, codes, weights, n_classes, in_group, copies[rows]
        )
        return _Fitted(rows[used], coef, intercept + shifts, slope)

    def decision_function(self, X: GraphsLike) -> Floats:
        """Return the margins.

        Parameters
        ----------
        X : Graphs or list of nltk.Tree
            Trees from the same parser as in :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            With two classes, a positive margin means ``classes_[1]``.
        """
        margins = self._margins(X)
        return margins[:, 0] if margins.shape[1] == 1 else margins

    def predict(self, X: GraphsLike) -> NDArray[Any]:
        """Return the class with the largest margin.

        Parameters
        ----------
        X : Graphs or list of nltk.Tree
            Trees from the same parser as in :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_labels)
            The classes, or an indicator matrix if ``y`` was one.
        """
        margins = self._margins(X)
        if np.ndim(self._slope):
            return (margins > 0).astype(int)
        return self.classes_[as_logits(margins).argmax(axis=1)]

    def predict_proba(self, X: GraphsLike) -> Floats:
        """Return the probability of each class, in the order of ``classes_``.

        The effect of ``class_weight`` is taken out, so a class's mean probability is about its
        share of the training samples, counted with ``sample_weight``.

        Parameters
        ----------
        X : Graphs or list of nltk.Tree
            Trees from the same parser as in :meth:`fit`.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The probabilities. Rows add up to 1, unless ``y`` was an indicator matrix.
        """
        logits = as_logits(self._margins(X)) * self._slope - np.log(self.decision_weights_)
        return expit(logits) if np.ndim(self._slope) else softmax(logits, axis=1)

    def _margins(self, X: GraphsLike) -> Floats:
        check_is_fitted(self)
        graphs = self._as_graphs(X)
        check_fingerprint(self._fingerprint, graphs, type(self).__name__)
        forest = Forest.from_graphs(graphs)
        support = Forest(**self._support_trees)
        margins = np.empty((len(graphs), len(self.intercept_)))
        for rows in runs(range(len(graphs)), lambda _: support.n_trees, _MAX_VALUES):
            trees = forest.take(np.array(rows)).hashed()
            gram = forest_kernel(trees, support, n_jobs=self.n_jobs, **self._settings)
            margins[rows] = gram @ self.dual_coef_.T + self.intercept_
        # A lead too small to show in the probabilities must not decide a prediction.
        return margins.round(12)

    def _as_graphs(self, X: GraphsLike) -> Graphs:
        return as_graphs(X, "trees", type(self).__name__)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.classifier_tags.multi_label = True
        return tags


def _side_by_side(machines: list[_Fitted]) -> _Fitted:
    """Join the machines of several labels over one list of support trees."""
    support = np.unique(np.concatenate([machine.support for machine in machines]))
    coef = np.zeros((len(machines), len(support)))
    for label, machine in enumerate(machines):
        coef[label, np.searchsorted(support, machine.support)] = machine.coef[0]
    intercepts = np.concatenate([machine.intercept for machine in machines])
    slopes = np.array([machine.slope for machine in machines])
    return _Fitted(support, coef, intercepts, slopes)


def _distinct_samples(forest: Forest, codes: Indices, weights: Floats) -> tuple[Indices, Floats]:
    """Return a row and the total weight of each distinct sample, by class and then by a digest.

    The digest shuffles the samples for the calibration folds in a way that depends only on what
    they are.
    """
    names = forest.vocabulary[forest.labels].tolist()
    to_parent = np.where(forest.parents < 0, 0, np.arange(len(names)) - forest.parents)
    found: dict[tuple[int, bytes], list[int]] = {}
    for row, (start, end) in enumerate(pairwise(forest.offsets.tolist())):
        if weights[row] > 0:
            labels = list(map(str, names[start:end]))
            tree = ascii((labels, to_parent[start:end].tolist()))
            digest = blake2b(tree.encode()).digest()
            found.setdefault((codes[row], digest), []).append(row)
    groups = [found[key] for key in sorted(found)]
    totals = [weights[group].sum() for group in groups]
    return np.array([group[0] for group in groups]), np.array(totals)
