"""Finding the reasons that recur in many texts, and matching each text to one."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted

from skarg._encoders import Encoder, EncoderLike
from skarg._utils.cache import CacheSetting, CacheUse, ForTraining
from skarg._utils.parameters import Integer, Number, check_parameters
from skarg._utils.progress import progress_bar
from skarg._utils.ragged import offsets_of, runs
from skarg._utils.warning import warn
from skarg.discussions._clusters import PRIOR_TEXTS, find_heads, sample_sentences, sentences_of
from skarg.discussions._frames import Table, as_strings, read_frame
from skarg.discussions._models import KEY_POINT_MODEL, STANCE_MODEL, ReadsDiscussions, ScorerLike
from skarg.discussions._reader import MATCH
from skarg.discussions._vectors import unit
from skarg.structures import identity

Array = NDArray[Any]
_CHUNK = 1024
_MOST_VERIFIED = 5000
_COLUMNS = ["text", "topic", "stance"]
# All below were chosen on held-out training topics. The centre that is taken out of each vector:
_TOPIC_SHARE = 0.2
_MEAN_SHARE = 0.6
# The cosine at which a match scores 0.5, and the log-odds for a unit of cosine.
_EVEN = 0.4
_SLOPE = 8.0
# The weight of a key point's sure matches, and that of the verifier.
_FEEDBACK = 1.5
_TRUST = 0.6


class KeyPointAnalyzer(ClusterMixin, ReadsDiscussions):
    """Find the reasons that recur in many texts, or take yours, and match each text to one.

    A key point is a reason that several texts give, put as one short sentence. Each sentence of
    the texts becomes a vector, from which the analyzer removes what all texts on that topic and
    side have in common. It clusters the vectors, and names each large cluster by a short, central
    sentence that does not repeat an earlier key point. A text scores as its best sentence does.

    ``X`` is a DataFrame with the columns ``text``, ``topic`` and, if you know it, ``stance``. Each
    topic and stance has key points of its own. Give the stance where you can, since the vectors
    tell subjects apart better than sides. The bundled models are for English.

    Parameters
    ----------
    key_points : list of str, DataFrame or None, default=None
        Your own key points. A DataFrame, such as an edited ``summary_``, has the column ``text``,
        and may confine each to a ``topic`` and a ``stance``. With None, ``fit`` finds them in a
        sample of at most 2,000 different texts for each topic and stance.
    encoder : str, path-like or WordEncoder, default="skarg-key-points-1"
        What gives each sentence its vector. Besides the bundled one, it can be a
        sentence-transformers or Hugging Face model, by name or folder, or a
        :class:`~skarg.models.WordEncoder` of your own. The scores are calibrated for the bundled
        one, so check ``threshold`` with another.
    verifier : str, path-like or PairScorer, default="skarg-stance-2"
        The network for ``verify``. It can be any ``scorer`` of :class:`StanceClassifier`.
    max_key_points : int, default=10
        The most key points that are found for each topic and stance.
    threshold : float, default=0.5
        The score, above 0 and at most 1, from which a text counts as making a key point. Raise it
        for fewer and surer matches.
    verify : bool or "auto", default="auto"
        Have the ``verifier`` read each text together with its nearest key point. That is more
        precise, and several times as slow. "auto" does so if the key points are your own and
        ``fit`` is given at most 5,000 different texts.
    cache : bool or path-like, default=True
        Keep the sentences' vectors on disk, so that a sentence is read only once. True uses the
        user's cache folder, a path names another folder, and False keeps nothing. Of another
        encoder's vectors, only those of the sentences that ``fit`` learns from are kept.
    verbose : bool, default=False
        Show progress on standard error.

    Attributes
    ----------
    key_points_ : list of str
        Yours in your order, or those found, the commonest first for each topic and stance.
    summary_ : DataFrame
        A row for each key point: its ``text``, ``topic`` and ``stance`` ("" for any), the ``count``
        of texts that make it, and the ``row`` of ``X`` that it was taken from, or -1.
    labels_ : ndarray of shape (n_samples,)
        What ``predict`` gives for the texts that were fitted.

    See Also
    --------
    StanceClassifier : Predict the ``stance`` column.
    skarg.discussions.summarize : Join stances and reasons into one summary.

    References
    ----------
    The task is that of R. Bar-Haim, L. Eden, R. Friedman, Y. Kantor, D. Lahav and N. Slonim, "From
    Arguments to Key Points: Towards Automatic Argument Summarization", ACL 2020. The bundled
    models learned from their corpus, ArgKP.

    Examples
    --------
    >>> import pandas as pd
    >>> texts = ["Cages make the animals miserable.", "Tickets cost too much.", "It is raining."]
    >>> X = pd.DataFrame({"text": texts, "topic": "Close the zoo"})
    >>> KeyPointAnalyzer(["The zoo is expensive", "Captivity is cruel"]).fit_predict(X).tolist()
    [1, 0, -1]
    """

    _rules: ClassVar = {
        "max_key_points": Integer(1),
        "threshold": Number(0, 1, open_low=True),
        "verify": ("auto", True, False),
    }
    _saved: ClassVar = {
        "model": "_model_",  # The encoder as it was given to fit.
        "fingerprint": "_fingerprint_",
        "verifier": "_verifier_",  # The network that reads the best matches, or None.
        "points": "_points_",  # The columns of summary_.
        "labels": "labels_",
        "groups": "_groups_",  # The topic and stance that each of the centres belongs to.
        "centres": "_centres_",
        "vectors": "_vectors_",  # A row for each key point, before a centre is taken out.
    }
    _vectors_: Array

    def __init__(
        self,
        key_points: Sequence[str] | pd.DataFrame | None = None,
        *,
        encoder: EncoderLike = KEY_POINT_MODEL,
        verifier: ScorerLike = STANCE_MODEL,
        max_key_points: int = 10,
        threshold: float = 0.5,
        verify: bool | str = "auto",
        cache: CacheSetting = True,
        verbose: bool = False,
    ) -> None:
        self.key_points = key_points
        self.encoder = encoder
        self.verifier = verifier
        self.max_key_points = max_key_points
        self.threshold = threshold
        self.verify = verify
        self.cache = cache
        self.verbose = verbose

    @property
    def key_points_(self) -> list[str]:
        """The key points' texts."""
        return list(self._points_["text"])

    @property
    def summary_(self) -> pd.DataFrame:
        """A row for each key point."""
        return pd.DataFrame(self._points_)

    def fit(self, X: Table, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the key points, or learn how the texts put those that were given.

        Parameters
        ----------
        X : DataFrame
            The columns ``text``, ``topic`` and perhaps ``stance``.
        y : None
            Not used. It is there so that the analyzer fits into a pipeline.
        sample_weight : array-like of shape (n_samples,), optional
            How many texts each row stands for. By default each stands for one.

        Returns
        -------
        self : KeyPointAnalyzer
            The fitted analyzer.
        """
        check_parameters(self)
        frame = read_frame(X)
        given = _read_key_points(self.key_points)
        weights = np.ones(len(frame), int) if sample_weight is None else np.asarray(sample_weight)
        if weights.shape != (len(frame),) or not (np.isfinite(weights) & (weights >= 0)).all():
            raise ValueError(f"sample_weight must be {len(frame)} numbers, none of them negative.")
        verify = self.verify
        if verify == "auto":
            verify = given is not None and frame.text.nunique() <= _MOST_VERIFIED
        self._fingerprint_ = _fingerprint(self._find_encoder(self.encoder))
        self._model_ = self.encoder
        self._verifier_ = self.verifier if verify else None
        points = self._learn(frame.assign(weight=weights)[weights > 0], given)
        labels = self._predict(frame)
        counts = np.bincount(labels + 1, weights, len(points) + 1)[1:]
        points["count"] = counts.astype(weights.dtype)
        if given is None:
            points["group"] = points.groupby(["topic", "stance"], sort=False).ngroup()
            points = points.sort_values(["group", "count"], ascending=[True, False])
        order = points.index.to_numpy(int)
        self._points_ = points[[*_COLUMNS, "count", "row"]].to_dict("list")
        self._vectors_ = self._vectors_[order]
        self.labels_ = np.r_[order.argsort(), -1][labels]
        return self

    def predict(self, X: Table) -> Array:
        """Return the index of each text's key point, or -1 if it makes none.

        Parameters
        ----------
        X : DataFrame
            The columns ``text``, ``topic`` and perhaps ``stance``.

        Returns
        -------
        ndarray of shape (n_samples,)
            Positions in ``key_points_``, or -1 where no score reaches ``threshold``.
        """
        check_is_fitted(self, "labels_")
        return self._predict(read_frame(X))

    def decision_function(self, X: Table) -> Array:
        """Return a score from 0 to 1 for each text and key point.

        Parameters
        ----------
        X : DataFrame
            The columns ``text``, ``topic`` and perhaps ``stance``.

        Returns
        -------
        ndarray of shape (n_samples, n_key_points)
            The higher the score, the surer the match. A blank text scores 0, as does a key point
            of another topic or stance.
        """
        check_is_fitted(self, "labels_")
        frame = read_frame(X)
        result = np.zeros((len(frame), len(self._vectors_)))
        for rows, columns, scores in self._scores(frame):
            result[np.ix_(rows, columns)] = scores
        return result

    def _learn(self, frame: pd.DataFrame, given: pd.DataFrame | None) -> pd.DataFrame:
        """Learn each group's centre and each key point's vector, and return the key points."""
        cache = ForTraining(self.cache)
        self._groups_ = []
        centres = []
        samples = []
        found = []
        for (topic, stance), group in frame.groupby(["topic", "stance"], sort=False):
            sample = sample_sentences(group)
            if sample.empty:
                continue
            vectors = self._embed(sample.text, cache)
            about = self._embed([topic], cache)[0]
            # Few texts say little of what all have in common, so the topic stands in for them.
            mean = (vectors.sum(axis=0) + PRIOR_TEXTS * about / 2) / (len(vectors) + PRIOR_TEXTS)
            self._groups_.append([topic, stance])
            centres.append(_TOPIC_SHARE * about + _MEAN_SHARE * mean)
            samples.append(vectors.astype(np.float16))
            if given is None:
                chosen = find_heads(unit(vectors - centres[-1]), sample, self.max_key_points)
                found += [(sample.text[i], topic, stance, sample.row[i]) for i in chosen]
        points = pd.DataFrame(found, columns=[*_COLUMNS, "row"]) if given is None else given
        self._points_ = points.to_dict("list")
        self._centres_ = np.array(centres)
        self._vectors_ = self._with_feedback(self._embed(points.text, cache), samples)
        return points

    def _embed(self, texts: Iterable[str], cache: CacheUse) -> Array:
        """Return vectors of length 1 that are alike for sentences that give the same reason."""
        encoder = self._find_encoder(self._model_)
        self._check_unchanged("encoder", self._fingerprint_, _fingerprint(encoder))
        return unit(encoder.text_vectors(list(texts), cache=cache).astype(np.float32))

    def _open_to(self, topic: str, stance: str) -> Array:
        """Return the key points that texts of this topic and stance can make."""
        topics = np.array(self._points_["topic"], object)
        stances = np.array(self._points_["stance"], object)
        same_side = (stances == stance) | (stances == "") | (stance == "")
        return np.flatnonzero(((topics == topic) | (topics == "")) & same_side)

    def _with_feedback(self, points: Array, samples: list[Array]) -> Array:
        """Move each key point towards the sentences that surely make it, in their own words."""
        sums = points.copy()
        totals = np.ones(len(points))
        for group, centre, vectors in zip(self._groups_, self._centres_, samples, strict=True):
            own = self._open_to(*group)
            if len(own):
                similar = unit(vectors - centre) @ unit(points[own] - centre).T
                sure = (similar - _EVEN).clip(0) * (similar == similar.max(axis=1, keepdims=True))
                sure *= _FEEDBACK / sure.sum(axis=0).clip(1)
                sums[own] += sure.T @ vectors
                totals[own] += sure.sum(axis=0)
        return (sums / totals[:, None]).astype(np.float32)

    def _centre(self, topic: str, stance: str) -> Array:
        """Return what the texts of a topic and stance have in common, as far as it is known."""
        groups = np.array(self._groups_, object).reshape(-1, 2)
        same_topic = groups[:, 0] == topic
        for known in (same_topic & (groups[:, 1] == stance), same_topic):
            if known.any():
                return self._centres_[known].mean(axis=0)
        return (_TOPIC_SHARE + _MEAN_SHARE / 2) * self._embed([topic], self.cache)[0]

    def _scores(self, frame: pd.DataFrame) -> Iterator[tuple[Array, Array, Array]]:
        """Yield rows, the key points open to them, and their scores, a chunk at a time."""
        compared = not len(self._vectors_) or frame.empty
        with progress_bar(len(frame), "Matching key points", self.verbose) as progress:
            for (topic, stance), group in frame.groupby(["topic", "stance"], sort=False):
                own = self._open_to(topic, stance)
                if not len(own):
                    continue
                compared = True
                centre = self._centre(topic, stance)
                for rows in runs(range(len(group)), lambda _: 1, _CHUNK):
                    chunk = group.text.iloc[rows]
                    parts = chunk.map({text: sentences_of(text) for text in set(chunk)})
                    parts = parts[parts.map(len) > 0]
                    if len(parts):
                        yield parts.index.to_numpy(), own, self._match(list(parts), own, centre)
                    progress.update(len(chunk))
        if not compared:
            warn(
                "No key point has the topic and stance of any row, so nothing matches. Write both "
                f"as the key points do, such as {[self._points_[n][0] for n in _COLUMNS[1:]]}."
            )

    def _match(self, texts: list[list[str]], own: Array, centre: Array) -> Array:
        """Score the key points ``own`` by the best of each text's sentences."""
        sentences = list(chain(*texts))
        offsets = offsets_of(list(map(len, texts)))
        vectors = unit(self._embed(sentences, self.cache) - centre)
        points = unit(self._vectors_[own] - centre)
        similar = np.einsum("nd,kd->nk", vectors, points).astype(float)
        odds = _SLOPE * (np.maximum.reduceat(similar, offsets[:-1]) - _EVEN)
        if self._verifier_ is not None:
            pairs = []
            for (start, end), best in zip(pairwise(offsets), odds.argmax(axis=1), strict=True):
                sentence = sentences[start + similar[start:end, best].argmax()]
                pairs.append((sentence, self._points_["text"][own[best]]))
            verdicts = self._verdicts(self._verifier_, pairs)
            # The whole row moves, so the key point that was read stays the best.
            odds += _TRUST * (verdicts - odds.max(axis=1))[:, None]
        return expit(odds)

    def _verdicts(self, verifier: ScorerLike, pairs: list[tuple[str, str]]) -> Array:
        """Return the log-odds that each text makes its key point."""
        reader = self._find_scorer(verifier, "verifier")
        return reader.scores(reader.vectors(pairs, self.cache, self.verbose))[:, MATCH]

    def _predict(self, frame: pd.DataFrame) -> Array:
        check_parameters(self)
        labels = np.full(len(frame), -1)
        for rows, own, scores in self._scores(frame):
            labels[rows] = np.where(scores.max(axis=1) >= self.threshold, own[scores.argmax(1)], -1)
        return labels


def _read_key_points(points: object) -> pd.DataFrame | None:
    if points is None:
        return None
    if isinstance(points, list | tuple | np.ndarray | pd.Series):
        points = pd.DataFrame({"text": list(points)})
    if not isinstance(points, pd.DataFrame) or "text" not in points or points.empty:
        raise ValueError(
            "key_points must be a list of sentences, a DataFrame with the column 'text', or None "
            f"to find them; got {points!r:.100}."
        )
    table = pd.DataFrame({n: as_strings(points[n], n) if n in points else "" for n in _COLUMNS})
    blank = table.text == ""
    if blank.any():
        raise ValueError(f"Key point {blank.argmax()} is blank; remove it from key_points.")
    return table.assign(row=-1)


def _fingerprint(encoder: Encoder) -> str:
    """Join the parts of an encoder's fingerprint into one."""
    parts = encoder.fingerprints(encoder.text_fingerprint).values()
    return f"{'+'.join(map(identity, parts))} {encoder.fingerprint.partition(' ')[2]}".strip()
