"""Finding the reasons that recur in many texts, and matching each text to one."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.base import ClusterMixin
from sklearn.cluster import AgglomerativeClustering
from sklearn.utils.validation import check_is_fitted

from skarg._text import split_sentences, tokenize
from skarg._utils.cache import CacheSetting, cached_map
from skarg._utils.checks import check_choice, check_number
from skarg._utils.progress import progress_bar
from skarg._utils.ragged import offsets_of
from skarg._utils.warning import warn
from skarg.discussions._frames import as_strings, read_frame
from skarg.discussions._models import KEY_POINT_MODEL, STANCE_MODEL, reason_encoder, stance_reader
from skarg.discussions._passages import LEANING
from skarg.discussions._reader import MATCH
from skarg.persistence import Saved

Array = NDArray[Any]
_CHUNK, _SAMPLE, _SAMPLE_SENTENCES, _MOST_VERIFIED = 1024, 2000, 3000, 5000
_COLUMNS = ["text", "topic", "stance"]
# All below were chosen on held-out training topics. The centre that is taken out of each vector:
_TOPIC_SHARE, _MEAN_SHARE, _PRIOR_TEXTS = 0.2, 0.6, 5
# The cosines at which clusters join, a key point repeats another, and a match scores 0.5.
_JOINED, _REPEATED, _EVEN = 0.27, 0.45, 0.4
# Log-odds for a unit of cosine, the weight of a key point's sure matches, and that of the verifier.
_SLOPE, _FEEDBACK, _TRUST = 8.0, 1.5, 0.6


class KeyPointAnalyzer(ClusterMixin, Saved):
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
    max_key_points : int, default=10
        The most key points that are found for each topic and stance.
    threshold : float, default=0.5
        The score, above 0 and at most 1, from which a text counts as making a key point. Raise it
        for fewer and surer matches.
    verify : bool or "auto", default="auto"
        Have the network of :class:`StanceClassifier` read each text together with its nearest key
        point. That is more precise, and several times as slow. "auto" does so if the key points
        are your own and ``fit`` is given at most 5,000 different texts.
    cache : bool or path-like, default=True
        Keep the sentences' vectors on disk, so that a sentence is read only once. True uses the
        user's cache folder, a path names another folder, and False keeps nothing.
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

    _saved: ClassVar = {
        "model": "_model_",
        "verifier": "_verifier_",  # The network that reads the best matches, or None.
        "points": "_points_",  # The columns of summary_.
        "labels": "labels_",
        "groups": "_groups_",  # The topic and stance that each of the centres belongs to.
        "centres": "_centres_",
        "vectors": "_vectors_",  # A row for each key point, before a centre is taken out.
    }

    def __init__(
        self,
        key_points: Any = None,
        *,
        max_key_points: int = 10,
        threshold: float = 0.5,
        verify: bool | str = "auto",
        cache: CacheSetting = True,
        verbose: bool = False,
    ) -> None:
        self.key_points = key_points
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

    def fit(self, X: Any, y: None = None, sample_weight: Any = None) -> Self:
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
        check_number("max_key_points", self.max_key_points, 1, integer=True)
        check_number("threshold", self.threshold, 0, 1, open_low=True)
        check_choice("verify", self.verify, ("auto", True, False))
        frame, given = read_frame(X), _read_key_points(self.key_points)
        weights = np.ones(len(frame), int) if sample_weight is None else np.asarray(sample_weight)
        if weights.shape != (len(frame),) or not (np.isfinite(weights) & (weights >= 0)).all():
            raise ValueError(f"sample_weight must be {len(frame)} numbers, none of them negative.")
        verify = self.verify
        if verify == "auto":
            verify = given is not None and frame.text.nunique() <= _MOST_VERIFIED
        self._model_, self._verifier_ = KEY_POINT_MODEL, STANCE_MODEL if verify else None
        self._groups_, centres, found, samples = [], [], [], []
        weighed = frame.assign(weight=weights)[weights > 0]
        for (topic, stance), group in weighed.groupby(["topic", "stance"], sort=False):
            if (sample := _sample(group)).empty:
                continue
            vectors, about = self._embed(sample.text), self._embed([topic])[0]
            # Few texts say little of what all have in common, so the topic stands in for them.
            mean = (vectors.sum(axis=0) + _PRIOR_TEXTS * about / 2) / (len(vectors) + _PRIOR_TEXTS)
            self._groups_.append([topic, stance])
            centres.append(_TOPIC_SHARE * about + _MEAN_SHARE * mean)
            samples.append(vectors.astype(np.float16))
            if given is None:
                chosen = _find(_unit(vectors - centres[-1]), sample, self.max_key_points)
                found += [(sample.text[i], topic, stance, sample.row[i]) for i in chosen]
        points = pd.DataFrame(found, columns=[*_COLUMNS, "row"]) if given is None else given
        self._points_, self._centres_ = points.to_dict("list"), np.array(centres)
        self._vectors_ = self._with_feedback(self._embed(points.text), samples)
        labels = self._predict(frame)
        counts = np.bincount(labels + 1, weights, len(points) + 1)[1:]
        points["count"] = counts.astype(weights.dtype)
        if given is None:
            points["group"] = points.groupby(["topic", "stance"], sort=False).ngroup()
            points = points.sort_values(["group", "count"], ascending=[True, False])
        order = points.index.to_numpy(int)
        self._points_ = points[[*_COLUMNS, "count", "row"]].to_dict("list")
        self._vectors_, self.labels_ = self._vectors_[order], np.r_[order.argsort(), -1][labels]
        return self

    def predict(self, X: Any) -> Array:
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

    def decision_function(self, X: Any) -> Array:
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

    def _embed(self, texts: Iterable[str]) -> Array:
        """Return vectors of length 1 that are alike for sentences that give the same reason."""
        encoder = reason_encoder(self._model_)

        def encode(chunk: list[str]) -> list[bytes]:
            vectors = encoder([tokenize(text) or ["."] for text in chunk])
            return [each.mean(dim=0).numpy().astype("<f2").tobytes() for each in vectors]

        name = f"reasons {encoder.cache_name}"
        rows = cached_map(
            encode, list(texts), namespace=name, cache=self.cache, description="", verbose=False
        )
        vectors = np.frombuffer(b"".join(rows), "<f2").reshape(-1, encoder.width)
        return _unit(vectors.astype(np.float32))

    def _open_to(self, topic: str, stance: str) -> Array:
        """Return the key points that texts of this topic and stance can make."""
        topics, stances = (np.array(self._points_[name], object) for name in ("topic", "stance"))
        same_side = (stances == stance) | (stances == "") | (stance == "")
        return np.flatnonzero(((topics == topic) | (topics == "")) & same_side)

    def _with_feedback(self, points: Array, samples: list[Array]) -> Array:
        """Move each key point towards the sentences that surely make it, in their own words."""
        sums, totals = points.copy(), np.ones(len(points))
        for group, centre, vectors in zip(self._groups_, self._centres_, samples, strict=True):
            if len(own := self._open_to(*group)):
                similar = _unit(vectors - centre) @ _unit(points[own] - centre).T
                sure = (similar - _EVEN).clip(0) * (similar == similar.max(axis=1, keepdims=True))
                sure *= _FEEDBACK / sure.sum(axis=0).clip(1)
                sums[own] += sure.T @ vectors
                totals[own] += sure.sum(axis=0)
        return (sums / totals[:, None]).astype(np.float32)

    def _scores(self, frame: pd.DataFrame) -> Iterator[tuple[Array, Array, Array]]:
        """Yield rows, the key points open to them, and their scores, a chunk at a time."""
        groups = np.array(self._groups_, object).reshape(-1, 2)
        compared = not len(self._vectors_) or frame.empty
        with progress_bar(len(frame), "Matching key points", self.verbose) as progress:
            for (topic, stance), group in frame.groupby(["topic", "stance"], sort=False):
                if not len(own := self._open_to(topic, stance)):
                    continue
                known, compared = groups[:, 0] == topic, True
                if (same_side := known & (groups[:, 1] == stance)).any():
                    known = same_side
                if known.any():
                    centre = self._centres_[known].mean(axis=0)
                else:
                    centre = (_TOPIC_SHARE + _MEAN_SHARE / 2) * self._embed([topic])[0]
                for start in range(0, len(group), _CHUNK):
                    chunk = group.text.iloc[start : start + _CHUNK]
                    parts = chunk.map({text: _sentences(text) for text in set(chunk)})
                    if len(parts := parts[parts.map(len) > 0]):
                        yield parts.index.to_numpy(), own, self._match(list(parts), own, centre)
                    progress.update(len(chunk))
        if not compared:
            warn(
                "No key point has the topic and stance of any row, so nothing matches. Write both "
                f"as the key points do, such as {[self._points_[n][0] for n in _COLUMNS[1:]]}."
            )

    def _match(self, texts: list[list[str]], own: Array, centre: Array) -> Array:
        """Score the key points ``own`` by the best of each text's sentences."""
        sentences, offsets = list(chain(*texts)), offsets_of(list(map(len, texts)))
        vectors, points = (
            _unit(self._embed(sentences) - centre),
            _unit(self._vectors_[own] - centre),
        )
        similar = np.einsum("nd,kd->nk", vectors, points).astype(float)
        odds = _SLOPE * (np.maximum.reduceat(similar, offsets[:-1]) - _EVEN)
        if self._verifier_:
            reader, names = stance_reader(self._verifier_), self._points_["text"]
            pairs = [
                (sentences[start + similar[start:end, best].argmax()], names[own[best]])
                for start, end, best in zip(offsets, offsets[1:], odds.argmax(axis=1), strict=False)
            ]
            verdicts = reader.scores(reader.vectors(pairs, self.cache))[:, MATCH]
            # The whole row moves, so the key point that was read stays the best.
            odds += _TRUST * (verdicts - odds.max(axis=1))[:, None]
        return expit(odds)

    def _predict(self, frame: pd.DataFrame) -> Array:
        check_number("threshold", self.threshold, 0, 1, open_low=True)
        labels = np.full(len(frame), -1)
        for rows, own, scores in self._scores(frame):
            labels[rows] = np.where(scores.max(axis=1) >= self.threshold, own[scores.argmax(1)], -1)
        return labels


def _read_key_points(points: Any) -> pd.DataFrame | None:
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
    if (blank := table.text == "").any():
        raise ValueError(f"Key point {blank.argmax()} is blank; remove it from key_points.")
    return table.assign(row=-1)


def _sentences(text: str) -> list[str]:
    parts = (text[start:end] for start, end in split_sentences(text))
    return [part for part in parts if any(map(str.isalpha, part))]


def _sample(group: pd.DataFrame) -> pd.DataFrame:
    """Return a bounded number of distinct sentences, each with its weight and its first row."""

    def distinct(rows: pd.DataFrame, limit: int) -> pd.DataFrame:
        keys = rows.text.str.casefold().str.replace(r"[\W_]+", " ", regex=True).str.strip()
        rows = rows.groupby(keys.to_numpy()).agg({"text": "first", "row": "first", "weight": "sum"})
        # Priority sampling keeps the heavy rows, and leaves every sum of weights unbiased.
        priority = rows.weight.to_numpy() / (1 - np.random.default_rng(0).random(len(rows)))
        bar = np.sort(priority)[-limit - 1] if len(rows) > limit else 0
        return rows.assign(weight=rows.weight.clip(bar))[priority > bar].reset_index(drop=True)

    texts = distinct(group.reset_index(names="row"), _SAMPLE)
    sentences = texts.assign(text=texts.text.map(_sentences)).explode("text").dropna()
    return sentences if sentences.empty else distinct(sentences, _SAMPLE_SENTENCES)


def _find(vectors: Array, sample: pd.DataFrame, limit: int) -> list[int]:
    """Cluster the sentences, and name the largest clusters that do not repeat each other."""
    labels, weights = np.zeros(len(vectors), int), sample.weight.to_numpy(float)
    if len(vectors) > 1:
        # Less of what few texts have in common was taken out, so they must be more alike.
        joined = _JOINED + _PRIOR_TEXTS / (len(vectors) + _PRIOR_TEXTS) / 4
        labels = AgglomerativeClustering(
            None, metric="precomputed", linkage="average", distance_threshold=1 - joined
        ).fit_predict((1 - vectors @ vectors.T).clip(0))
    # A key point stands alone: no fragment, essay or question, and no sequel to a sentence.
    words = sample.text.str.split().str.len().to_numpy()
    faults = 0.012 * (words - 12).clip(0) + 0.1 * (4 - words).clip(0)
    faults += 0.06 * sample.text.map(LEANING.match).notna().to_numpy()
    sizes, chosen = np.bincount(labels, weights), list[int]()
    # A sentence or two make a key point only where there are few.
    too_small = weights.min() * np.searchsorted([10, 60], len(vectors))
    for label in np.argsort(-sizes, kind="stable"):
        if len(chosen) == limit or (chosen and sizes[label] <= too_small):
            break
        members = np.flatnonzero(labels == label)
        central = vectors[members] @ _unit(vectors[members].mean(axis=0))
        best = members[np.argmax(central - faults[members])]
        if (vectors[chosen] @ vectors[best] < _REPEATED).all():
            chosen.append(best)
    return chosen


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)
