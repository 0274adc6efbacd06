"""Telling whether a text is for or against its topic."""

import hashlib
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, logit, softmax
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skarg._text import is_blank
from skarg._utils.cache import CacheSetting
from skarg._utils.parameters import BOOLEAN, check_parameters
from skarg._utils.workers import N_JOBS, Runner
from skarg.discussions._frames import Table, map_pairs, read_frame
from skarg.discussions._learning import corrected, features_of, learn
from skarg.discussions._models import STANCE_MODEL, ReadsDiscussions, ScorerLike
from skarg.discussions._reader import AGAINST, FOR, NEUTRAL, OFF_TOPIC, Reader
from skarg.discussions._scorers import ScorerReader

Array = NDArray[Any]
_SIDES = ["against", "for"]
_NO_SIDE = ["neither", "neutral"]


class _Reading(NamedTuple):
    """What a scorer makes of some rows."""

    vectors: Array
    # The log-odds of "for" and of "neutral".
    odds: dict[str, Array]
    # The part of "neutral" that is due to a text's being off the topic.
    off_topic: Array


class StanceClassifier(ClassifierMixin, ReadsDiscussions):
    """Tell whether each text is for or against its topic.

    A text's stance is the side that it takes. The topic is a statement or a yes-or-no question,
    and "for" means agreeing with it as it is worded. A text that is for "Close the zoo" is
    therefore against "Keep the zoo". Word the topic simply, in the terms that the texts use.

    ``X`` is a DataFrame with the columns ``text`` and ``topic``. A neural network, by default a
    bundled one for English, reads each text together with its topic. It reads a long text in parts,
    and each part counts as far as it takes a side. :meth:`pretrained` needs no labels.
    :meth:`fit` keeps the same network, and learns corrections to it from your own labels.

    Parameters
    ----------
    scorer : str, path-like or PairScorer, default="skarg-stance-2"
        The network. Besides the bundled one, it can be the name or folder of a Hugging Face model
        for natural language inference, such as "facebook/bart-large-mnli", or of one that follows
        instructions, such as "google/flan-t5-large" or a chat model. It can also be a
        :class:`~skarg.models.PairScorer` of your own. Only the bundled network can tell what is
        off topic.
    abstain : bool, default=False
        Predict "neutral" for a text that is blank, is off the topic or takes no side. Otherwise
        every text gets a side, even a blank one.
    cache : bool or path-like, default=True
        Keep what the network has read on disk, so that a text is read only once. True uses the
        user's cache folder, a path names another folder, and False keeps nothing.
    n_jobs : int, optional
        How many of joblib's workers read the texts to predict, such as those of a Dask
        cluster. -1 is all. None is one, unless ``joblib.parallel_config`` says otherwise.
    verbose : bool, default=False
        Show progress on standard error.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The two sides, sorted: "against" and "for", unless ``fit`` was given other names.

    See Also
    --------
    KeyPointAnalyzer : Find the reasons that each side gives.
    skarg.discussions.summarize : Join stances and reasons into one summary.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"text": "Zoos are cruel.", "topic": ["Keep the zoo", "Close the zoo"]})
    >>> StanceClassifier.pretrained().predict(X).tolist()
    ['against', 'for']
    """

    _rules: ClassVar = {"abstain": BOOLEAN, "n_jobs": N_JOBS}
    _saved: ClassVar = {
        "model": "_model_",  # The scorer as it was given to fit.
        "fingerprint": "_fingerprint_",
        "sides": "_sides_",  # The label for against, and that for for.
        "corrections": "_corrections_",  # Weights for the log-odds of "for" and of "neutral".
        "labelled": "_labelled_",  # By a row's key, the shares of its labels that say so.
        "no_side": "_no_side_",
    }

    def __init__(
        self,
        scorer: ScorerLike = STANCE_MODEL,
        *,
        abstain: bool = False,
        cache: CacheSetting = True,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.scorer = scorer
        self.abstain = abstain
        self.cache = cache
        self.n_jobs = n_jobs
        self.verbose = verbose

    @classmethod
    def pretrained(cls, name: ScorerLike = STANCE_MODEL, **params: Any) -> Self:
        """Return a classifier that takes its scorer at its word, and so needs no labels.

        Parameters
        ----------
        name : str, path-like or PairScorer, default="skarg-stance-2"
            The ``scorer``. The default is for English, and needs no download. Its weights never
            change, and ``skarg/discussions/models/MODEL_CARD.md`` gives their sources and limits.
        **params : dict
            The classifier's parameters, such as ``abstain=True``.

        Returns
        -------
        StanceClassifier
            A classifier that is ready to predict.
        """
        model = cls(params.pop("scorer", name), **params)
        model._fingerprint_ = model._find_scorer(model.scorer, "scorer").fingerprint
        model._model_ = model.scorer
        model._sides_ = np.array(_SIDES)
        model._corrections_ = {}
        model._labelled_ = {}
        model._no_side_ = "neutral"
        return model

    @property
    def classes_(self) -> Array:
        """The two sides, sorted."""
        return np.sort(self._sides_)

    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Learn from labelled texts, trusting them as far as cross-validation bears them out.

        The correction is a linear model of the network's reading, and of the words that are used
        on each of your topics. It is used only if it clearly mends more held-out labels than it
        spoils, which often takes a hundred labels or more. So a few corrections, or texts of one
        side alone, do not tilt the rest. A labelled text keeps its label.

        Parameters
        ----------
        X : DataFrame
            The columns ``text`` and ``topic``.
        y : array-like of shape (n_samples,)
            "for" and "against", or two labels of your own. Rows labelled "neither" or "neutral"
            teach the classifier when to abstain, and it then uses the same word.

        Returns
        -------
        self : StanceClassifier
            The fitted classifier.
        """
        check_parameters(self)
        frame = read_frame(X)
        labels = _read_labels(y, len(frame))
        sided = ~np.isin(labels.astype(str), _NO_SIDE)
        sides = _find_sides(labels[sided])
        scorer = self._find_scorer(self.scorer, "scorer")
        vectors, odds, _ = _read(scorer, frame, self.cache, self.verbose)
        features = features_of(frame, vectors)
        is_for = labels == sides[1]
        prior = odds["for"]
        if list(sides) != _SIDES and prior[is_for].mean() < prior[sided & ~is_for].mean():
            sides = sides[::-1]
            is_for = labels == sides[1]
        self._corrections_ = {
            "for": learn(features[sided], prior[sided], is_for[sided], frame.topic[sided], True),
            "neutral": learn(features, odds["neutral"], ~sided, frame.topic, False),
        }
        verdicts = pd.DataFrame({"for": np.where(sided, is_for, np.nan), "neutral": ~sided})
        self._labelled_ = verdicts.groupby(np.array(_keys(frame))).mean().to_dict("index")
        self._no_side_ = "neither" if "neither" in labels.astype(str) else "neutral"
        self._model_ = self.scorer
        self._fingerprint_ = scorer.fingerprint
        self._sides_ = sides
        return self

    def assess(self, X: Table) -> pd.DataFrame:
        """Return all that the classifier knows of each row, from one reading.

        Parameters
        ----------
        X : DataFrame
            The columns ``text`` and ``topic``.

        Returns
        -------
        DataFrame
            With the index of ``X``. ``stance`` is the prediction. ``p_for`` is the probability of
            "for" if the text takes a side, and ``p_neutral`` that it takes none. ``p_off_topic``
            is the part of ``p_neutral`` that is due to its being about something else, and is
            0 unless the scorer is the bundled one.
        """
        check_is_fitted(self)
        check_parameters(self)
        frame = read_frame(X)
        codes = frame.groupby(["text", "topic"], sort=False).ngroup().to_numpy(int)
        distinct = frame.iloc[np.unique(codes, return_index=True)[1]]
        runner = Runner(self.n_jobs, self.verbose)
        parts = map_pairs(self._probabilities, distinct, "Reading stances", runner)
        result = pd.DataFrame(
            np.concatenate([np.zeros((0, 3)), *parts])[codes],
            X.index if isinstance(X, pd.DataFrame) else None,
            ["p_for", "p_neutral", "p_off_topic"],
        )
        stance = self.classes_[self._both(result).argmax(axis=1)]
        if self.abstain:
            stance = np.where(result.p_neutral > 0.5, self._no_side_, stance.astype(object))
        result.insert(0, "stance", stance)
        return result

    def predict(self, X: Table) -> Array:
        """Return each text's side, or with ``abstain`` perhaps "neutral".

        Parameters
        ----------
        X : DataFrame
            The columns ``text`` and ``topic``.

        Returns
        -------
        ndarray of shape (n_samples,)
            The label of each row.
        """
        return self.assess(X).stance.to_numpy(copy=True)

    def predict_proba(self, X: Table) -> Array:
        """Return the probability of each of ``classes_``, given that the text takes a side.

        Parameters
        ----------
        X : DataFrame
            The columns ``text`` and ``topic``.

        Returns
        -------
        ndarray of shape (n_samples, 2)
            A column for each of ``classes_``. Each row adds up to 1.
        """
        return self._both(self.assess(X))

    def _both(self, assessed: pd.DataFrame) -> Array:
        return np.column_stack([1 - assessed.p_for, assessed.p_for])[:, self._sides_.argsort()]

    def _probabilities(self, frame: pd.DataFrame) -> Array:
        """Return the columns ``p_for``, ``p_neutral`` and ``p_off_topic``."""
        scorer = self._find_scorer(self._model_, "scorer")
        self._check_unchanged("scorer", self._fingerprint_, scorer.fingerprint)
        vectors, odds, off_topic = _read(scorer, frame, self.cache)
        if self._corrections_:
            features = features_of(frame, vectors)
            for name, weights in self._corrections_.items():
                odds[name] = corrected(features, odds[name], weights)
        for row, key in enumerate(_keys(frame)):
            for name, share in self._labelled_.get(key, {}).items():
                if not np.isnan(share):
                    odds[name][row] = logit(0.001 + 0.998 * share)
        neutral = expit(odds["neutral"])
        columns = np.column_stack([expit(odds["for"]), neutral, neutral * off_topic])
        columns[list(map(is_blank, frame.text))] = 0.5, 1, 0
        return columns

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.classifier_tags.multi_class = False
        return tags


def _read(
    scorer: Reader | ScorerReader, frame: pd.DataFrame, cache: CacheSetting, verbose: bool = False
) -> _Reading:
    vectors = scorer.vectors(list(zip(frame.text, frame.topic, strict=True)), cache, verbose)
    scores = scorer.scores(vectors).astype(float)
    sided = np.logaddexp(scores[:, AGAINST], scores[:, FOR])
    neutral = np.logaddexp(scores[:, NEUTRAL], scores[:, OFF_TOPIC])
    odds = {"for": scores[:, FOR] - scores[:, AGAINST], "neutral": neutral - sided}
    return _Reading(vectors, odds, softmax(scores[:, [NEUTRAL, OFF_TOPIC]], axis=1)[:, 1])


def _keys(frame: pd.DataFrame) -> list[str]:
    """Return a key for each text and topic, from which neither can be read."""
    pairs = zip(frame.text, frame.topic, strict=True)
    return [hashlib.blake2b(ascii(pair).encode(), digest_size=8).hexdigest() for pair in pairs]


def _read_labels(y: ArrayLike, n_rows: int) -> Array:
    labels = np.asarray(y, dtype=object)
    if labels.shape != (n_rows,) or not n_rows:
        raise ValueError(
            f"y has the shape {labels.shape}; pass {n_rows or 'some'} labels, one a row."
        )
    missing = pd.isna(labels) | (labels.astype(str) == "")
    if missing.any():
        raise ValueError(f"y is missing in row {missing.argmax()}; label that row or drop it.")
    return labels


def _find_sides(labels: Array) -> Array:
    """Return the names of the two sides, sorted. Only ours are known without being seen."""
    sides = np.unique(labels.tolist())
    if set(sides.tolist()) <= set(_SIDES):
        return np.array(_SIDES)
    if len(sides) != 2:
        raise ValueError(
            "y must hold 'for' or 'against', or two sides of your own, and may hold 'neither'; got "
            f"{sides.tolist()!r:.200}. StanceClassifier.pretrained() needs no labels."
        )
    return sides
