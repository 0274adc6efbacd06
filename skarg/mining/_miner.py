"""The estimator that takes raw text to an argument graph."""

import sys
from collections.abc import Iterator, Sequence
from copy import copy, deepcopy
from dataclasses import replace
from functools import partial
from typing import ClassVar, Literal, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from skarg._encoders import EncoderLike
from skarg._utils.composites import last_step
from skarg._utils.parameters import BOOLEAN, Integer, Number, check_parameters
from skarg._utils.ragged import runs
from skarg._utils.warning import warn
from skarg._utils.workers import N_JOBS, Runner
from skarg.metrics import component_f1, refuse_class_scorer, relation_f1, respelled_documents
from skarg.mining._annotations import (
    Answers,
    Texts,
    annotations,
    labels_of,
    training_documents,
    wrap_texts,
)
from skarg.mining._bundled import load_bundled, warn_if_foreign
from skarg.mining._explaining import Explanations, explain
from skarg.mining._labelling import Label, fit_classifier
from skarg.mining._linking import FindLinks, LabelAndLink
from skarg.mining._parts import (
    PART_NAMES,
    default_part,
    explainer,
    is_default,
    leaves_labels_to_linker,
    set_up_parts,
)
from skarg.mining._scope import KeepScope
from skarg.mining._segmenting import Segment
from skarg.mining._steps import Run, Step, Training, take_steps
from skarg.mining._thesis import OwnThesis
from skarg.persistence import Saved
from skarg.structures import Document, check_documents

# Both fit and predict take those of these steps that are on, in this order.
STEPS: list[type[Step]] = [Segment, KeepScope, LabelAndLink, Label, FindLinks, OwnThesis]
# The encoder's states for this much text stay in memory until it is mined.
_CHARACTERS_AT_ONCE = 200_000


class ArgumentMiner(Saved):
    """Find the components of raw texts, label them, and link them.

    A component is a stretch of text that plays a part in an argument, such as a claim or a premise.
    A link says that one component supports or attacks another. :meth:`pretrained` gives a miner for
    English that is ready to use, and :meth:`fit` trains one on your own annotated documents.

    By default the segmenter finds the components, and the linker gives them labels, attributes and
    links together. If you pass a ``classifier``, a segmenter that learns nothing or a linker that
    learns no labels, or if there are no links to learn, there are three stages instead, and a
    classifier gives the labels. No default needs a download.

    A part that is left at None still has its nested parameters, such as ``segmenter__dropout``.
    Setting one puts the default estimator in that part's place. So setting one of the classifier's,
    such as ``classifier__clf__kernel``, asks for three stages.

    Parameters
    ----------
    segmenter : estimator, optional
        The part that finds the components. Its ``fit`` takes Documents, and its ``predict`` gives
        a list of (start, end) for each text. The default is :class:`~skarg.mining.TokenSegmenter`.
        In ``predict``, skarg's segmenters and their subclasses get Documents, and others strings.
        If it learns nothing, as with :class:`~skarg.mining.SentenceSegmenter` or any estimator
        whose ``requires_fit`` tag is False, the other parts are trained on its spans. The
        classifier then learns to reject some of them as "none".
    classifier : estimator or "drop", optional
        The part that labels the components in three stages. It gets a DataFrame with each span's
        ``text`` and context columns, or only the texts if it starts with a text vectorizer. The
        default is a pipeline of "graphs", a :class:`~skarg.TreeGraphTransformer` with context, and
        "clf", a :class:`~skarg.TCGNNClassifier`. A bare skarg classifier gets that transformer.
        Where the linker gives the labels, a small classifier is trained only to :meth:`explain`
        them. "drop" leaves that out, and with it the need for the English parser.
    linker : estimator or "drop", optional
        The part that finds the links. It gets whole Documents, and predicts a link matrix for each.
        The default is a pipeline of "graphs", which is
        ``ArgumentGraphTransformer("skarg-en-1", vectors="context", attributes=())``, and "links",
        which is ``GCNLinkPredictor(structure="auto")``. A bare :class:`~skarg.GCNLinkPredictor`
        gets that transformer, and a subclass of it is asked through its ``annotate``. With "drop",
        only components are found.
    encoder : str, path-like or WordEncoder, optional
        The encoder of the segmenter and the linker. It is a bundled one, "skarg-en-1" or
        "skarg-general-2", a Hugging Face name or folder, or a :class:`~skarg.models.WordEncoder` of
        your own. By default each part keeps its own.
        For another language, name a multilingual encoder and pass ``classifier="drop"``.
    link_threshold : float, optional
        The probability that a link needs. Raise it for fewer and surer links; that works after
        ``fit`` too. By default it is the linker's own, which gave the best F1 on the validation
        documents, and is usually below one half.
    link_window : int, optional
        Sets the ``window`` of the :class:`~skarg.GCNLinkPredictor`, also after ``fit``.
    faithful : bool, default=False
        Whether rules for English keep the map from misquoting. A component then takes in whatever
        negates, doubts or attributes it, such as "I do not believe that", and a view that the
        writer only reports or concedes cannot have the role "thesis".
    warm_start : bool, default=False
        Whether ``fit`` goes on from what the segmenter and the linker have learned. If the new
        documents use only the miner's labels, it keeps all of those, and otherwise it takes the
        new labels in their place. The encoder stays as it is, whatever ``encoder`` says. The
        classifier of three stages starts afresh.
    random_state : int or RandomState, optional
        Seeds every part whose own ``random_state`` is None. Pass a number to repeat a fit.
    n_jobs : int, optional
        How many of joblib's workers mine the texts in ``predict``, such as those of a Dask
        cluster. -1 is all. None is one, unless ``joblib.parallel_config`` says otherwise.
    verbose : bool, default=False
        Whether ``fit`` names its steps, and shows a progress bar for each network's training.

    Attributes
    ----------
    steps_ : list of str
        The names of the steps that :meth:`predict` takes, such as "segment" and "label_and_link".
    segmenter_ : estimator
        The fitted copy of the segmenter.
    classifier_ : estimator or None
        The fitted classifier. It is None if it was dropped, or if there was one label to learn.
    linker_ : estimator or None
        The fitted linker. It is None if it was dropped, or if there was no link to learn.
    classes_ : ndarray of str
        The labels of components.
    link_classes_ : ndarray of str
        The labels of links, such as "supports".
    link_threshold_ : float or None
        The probability that a link needs, or None if the linker has no threshold.

    See Also
    --------
    skarg.mining.TokenSegmenter : The default segmenter.
    skarg.GCNLinkPredictor : The default linker, which also serves for components that are known.
    skarg.TCGNNClassifier : Labels sentences, and explains its labels by tree fragments.
    skarg.metrics.component_f1 : Scores the mined components.
    skarg.metrics.relation_f1 : Scores the mined links.

    Examples
    --------
    >>> (document,) = ArgumentMiner.pretrained().predict(["The city should ban cars."])
    >>> [(part.text, part.label) for part in document.components]
    [('The city should ban cars', 'proposal')]
    """

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}
    _saved: ClassVar = {
        "segmenter": "segmenter_",
        "classifier": "classifier_",  # None if there is one class.
        "linker": "linker_",  # None if there are no links.
        "classes": "classes_",
        "link_classes": "link_classes_",
        "joint": "_joint_",  # Whether the linker gives the labels.
        "bundled": "_bundled_",  # The name of the bundled miner that this still is, or None.
        "rejects": "_rejects_",  # Whether the class "none" drops a span.
        "learned": "_learned_",  # What each step's fit returned, by its name.
    }
    _rules: ClassVar = {
        "link_threshold": [Number(0, 1), None],
        "link_window": [Integer(2), None],
        "faithful": BOOLEAN,
        "warm_start": BOOLEAN,
        "n_jobs": N_JOBS,
    }
    segmenter_: BaseEstimator
    classifier_: BaseEstimator | None
    linker_: BaseEstimator | None
    classes_: NDArray[np.object_]
    link_classes_: NDArray[np.object_]
    _joint_: bool
    _bundled_: str | None
    _rejects_: bool
    _learned_: dict[str, object]

    def __init__(
        self,
        segmenter: BaseEstimator | None = None,
        classifier: BaseEstimator | Literal["drop"] | None = None,
        linker: BaseEstimator | Literal["drop"] | None = None,
        *,
        encoder: EncoderLike | None = None,
        link_threshold: float | None = None,
        link_window: int | None = None,
        faithful: bool = False,
        warm_start: bool = False,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.segmenter = segmenter
        self.classifier = classifier
        self.linker = linker
        self.encoder = encoder
        self.link_threshold = link_threshold
        self.link_window = link_window
        self.faithful = faithful
        self.warm_start = warm_start
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @classmethod
    def pretrained(cls, name: str = "skarg-general-2") -> "ArgumentMiner":
        """Return a fitted miner for English that comes with skarg and needs no download.

        Its labels are "proposal", "opinion", "fact" and "experience". A component's
        ``attributes["role"]`` is "thesis", "claim" or "premise", and links are "supports" or
        "attacks". ``skarg/mining/models/MODEL_CARD.md`` gives its scores, limits and licences.

        Parameters
        ----------
        name : {"skarg-general-2", "skarg-general-1"}, default="skarg-general-2"
            Which miner to load. The weights under a name never change. The older one may cut a
            denial such as "I do not believe that" off a component.

        Returns
        -------
        ArgumentMiner
            A fitted miner. With ``warm_start=True``, :meth:`fit` adapts it to your own documents.
        """
        miner = load_bundled(name)
        miner._bundled_ = name
        return miner

    @property
    def steps_(self) -> list[str]:
        """The names of the steps that :meth:`predict` takes."""
        check_is_fitted(self)
        return [step.name for step in self._steps()]

    @property
    def link_threshold_(self) -> float | None:
        """The probability that a link needs."""
        check_is_fitted(self)
        own = getattr(last_step(self.linker_), "threshold_", None)
        return own if self.link_threshold is None else self.link_threshold

    def get_params(self, deep: bool = True) -> dict[str, object]:
        """Return the parameters.

        Parameters
        ----------
        deep : bool, default=True
            Whether to include the parts' parameters. A part that is None lists its default's.

        Returns
        -------
        dict
            Each parameter's value by its name.
        """
        params = super().get_params(deep)
        for name in PART_NAMES:
            if deep and params[name] is None:
                for key, value in default_part(name).get_params().items():
                    params[f"{name}__{key}"] = value
        return params

    def set_params(self, **params: object) -> Self:
        """Set parameters, nested ones included.

        Parameters
        ----------
        **params : dict
            Values by name, such as ``link_threshold=0.6`` or ``segmenter__dropout=0.1``.

        Returns
        -------
        self : ArgumentMiner
            This miner.
        """
        reached = {key.partition("__")[0] for key in params if "__" in key} & set(PART_NAMES)
        unset = [name for name in reached if params.get(name, getattr(self, name)) is None]
        super().set_params(**params | {name: default_part(name) for name in unset})
        # get_params lists None beside the default's own values; setting those changes nothing.
        for name in unset:
            if name in params and is_default(name, getattr(self, name)):
                setattr(self, name, None)
        return self

    def fit(self, X: Texts, y: Answers = None, *, groups: ArrayLike | None = None) -> Self:
        """Train all parts on annotated documents.

        A discontinuous component is learned from its first character to its last. An implicit one
        is left out, as is the shorter of two that overlap in the default segmenter, and a document
        that no person has annotated. Each of these three gives a warning.

        Parameters
        ----------
        X : list of Document or of str
            The annotated documents, or their texts if ``y`` holds the documents.
        y : list of Document, optional
            The annotated documents, if ``X`` holds plain texts.
        groups : array-like of shape (n_documents,), optional
            A topic or an author for each document. No group is split between training and
            validation. By default each document is a group with its copies.

        Returns
        -------
        self : ArgumentMiner
            The fitted miner.
        """
        check_parameters(self)
        if not self.warm_start:
            self._forget()
        # A warm start that fails must leave this miner as it was.
        trained = copy(self)
        trained._train(X, y, groups)
        self.__dict__.update(vars(trained))
        return self

    @overload
    def predict(self, X: Texts, *, return_fragments: Literal[False] = False) -> list[Document]: ...
    @overload
    def predict(
        self, X: Texts, *, return_fragments: Literal[True]
    ) -> tuple[list[Document], Explanations]: ...
    def predict(
        self, X: Texts, *, return_fragments: bool = False
    ) -> list[Document] | tuple[list[Document], Explanations]:
        """Find the components of texts, with their labels and links.

        Parameters
        ----------
        X : list of str or of Document
            The texts, which may be blank. A Document keeps its id and attributes, and its
            annotations are not read.
        return_fragments : bool, default=False
            Whether to return what :meth:`explain` would as well, without reading the texts again.

        Returns
        -------
        documents : list of Document
            Each has its text unchanged. A component's ``probability`` is that of its label, and a
            link's is that of there being a link; they are None if the part gives none.
        fragments : list of list of list of Fragment
            What :meth:`explain` gives, and only with ``return_fragments=True``.
        """
        check_is_fitted(self)
        check_parameters(self)
        refuse_class_scorer(
            "a Document",
            "Pass scoring=skarg.metrics.component_scorer() or relation_scorer(), or leave it None.",
        )
        numbered = list(enumerate(wrap_texts(X)))
        mine = partial(self._mine, wants_fragments=return_fragments)
        parts = Runner(self.n_jobs).map(
            mine, numbered, "Mining", _CHARACTERS_AT_ONCE, lambda each: len(each[1].text)
        )
        documents: list[Document] = []
        fragments: Explanations = []
        for found, explained in parts:
            documents += found
            fragments += explained
        if self._bundled_:
            warn_if_foreign(self._bundled_, documents)
        return (documents, fragments) if return_fragments else documents

    def explain(self, documents: Sequence[Document]) -> Explanations:
        """Return the tree fragments behind each component's label.

        In three stages, they are the classifier's own reasons. Where the linker gives the labels,
        they come from a second model, and are evidence for a label but no trace of its choice.

        Parameters
        ----------
        documents : list of Document
            Documents with labelled components, usually those that :meth:`predict` returned.

        Returns
        -------
        list of list of list of Fragment
            For each document and each of its components, the fragments, the strongest first. A
            ``span`` counts from the start of the component's own ``text``. The lists are empty if
            the classifier has no ``extract_fragments``.
        """
        check_is_fitted(self)
        explained: Explanations = []
        for given in _chunks(check_documents(documents, "documents")):
            explained += explain(self, given, Run(first=len(explained)))
        return explained

    def score(self, X: Texts, y: Answers = None) -> float:
        """Return the mean of component F1 and relation F1, by overlap, on annotated documents.

        Component F1 is the whole score if the miner has no linker, or if neither side has a link.
        Documents that no person has annotated are left out. Labels that differ from the miner's
        only in case or spaces are read as the miner's, and it is an error if none is the same.

        Parameters
        ----------
        X : list of Document or of str
            The annotated documents, or their texts if ``y`` holds the documents.
        y : list of Document, optional
            The annotated documents, if ``X`` holds plain texts.

        Returns
        -------
        float
            The mean of :func:`~skarg.metrics.component_f1` and :func:`~skarg.metrics.relation_f1`.
        """
        check_is_fitted(self)
        name = "X" if y is None else "y"
        gold = respelled_documents(annotations(X, y), self.classes_, self.link_classes_, name)
        predicted = self.predict(gold)
        scores = [component_f1(gold, predicted)]
        if self.linker_ is not None and any(each.links for each in [*gold, *predicted]):
            scores.append(relation_f1(gold, predicted))
        return float(np.mean(scores))

    def _mine(
        self, numbered: list[tuple[int, Document]], wants_fragments: bool
    ) -> tuple[list[Document], Explanations]:
        run = Run(first=numbered[0][0], wants_fragments=wants_fragments)
        given = _keeping_vectors([document for _, document in numbered])
        found = take_steps(self._steps(), given, run)
        fragments = explain(self, found, run) if wants_fragments else []
        return [replace(each, _analysis=each.analysis.without_words()) for each in found], fragments

    def _steps(self) -> list[Step]:
        steps = [kind(self) for kind in STEPS]
        return [step for step in steps if step.is_on()]

    def _forget(self) -> None:
        if getattr(self, "_bundled_", None):
            warn(
                f"fit starts afresh, and forgets what {self._bundled_} has learned. "
                "To adapt it instead, call set_params(warm_start=True) first."
            )
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)

    def _train(self, X: Texts, y: Answers, groups: ArrayLike | None) -> None:
        earlier = vars(self).copy()
        seed = None
        if self.random_state is not None:
            seed = int(check_random_state(self.random_state).randint(2**31))
        set_up_parts(self, seed)
        documents, codes = training_documents(X, y, groups)
        knows_labels = "classes_" in earlier and self._joint_
        knows_labels = knows_labels and labels_of(documents) <= set(self.classes_)
        has_links = knows_labels or any(document.links for document in documents)
        self._joint_ = leaves_labels_to_linker(self, has_links)
        self._learned_ = dict(earlier.get("_learned_", {}))
        self._bundled_ = None
        steps = self._steps()
        if self.verbose:
            print("The miner's steps:", ", ".join(step.name for step in steps), file=sys.stderr)
        training = Training(
            documents=_keeping_vectors(documents),
            groups=codes.tolist(),
            seed=seed,
            verbose=self.verbose,
            earlier_linker=earlier.get("linker_"),
        )
        for step in steps:
            self._learned_[step.name] = step.fit(training)
        training.documents = documents  # This frees the vectors.
        if self._joint_ and self.classifier is None:
            if knows_labels:
                self.classifier_ = earlier["classifier_"]
            else:
                self.classifier_ = fit_classifier(explainer(seed), documents, training)

    def __sklearn_clone__(self) -> Self:
        # Cross-validating a warm start must begin each fold from the bundled weights.
        if self.warm_start and getattr(self, "_bundled_", None):
            return deepcopy(self)
        return super().__sklearn_clone__()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "classes_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags


def _chunks(documents: list[Document]) -> Iterator[list[Document]]:
    return runs(documents, lambda document: len(document.text), _CHARACTERS_AT_ONCE)


def _keeping_vectors(documents: list[Document]) -> list[Document]:
    """Return copies in which each step finds the vectors that an earlier one has read."""
    encodings: dict[str, dict[object, NDArray[np.floating]]] = {}
    return [replace(d, _analysis=d.analysis.keeping_vectors(encodings)) for d in documents]
