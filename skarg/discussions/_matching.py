"""Which comment gives which reason: by its closest sentence, a second reading, and its side."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.base import clone

from skarg._utils.aliases import Floats
from skarg._utils.workers import Runner
from skarg.discussions._comments import Comments
from skarg.discussions._frames import map_pairs
from skarg.discussions._graph import Graph
from skarg.discussions._headings import sample_of
from skarg.discussions._quotes import Quote
from skarg.discussions._sentences import Sentences
from skarg.discussions._shares import chances, known_table
from skarg.discussions._stances import SIDES

if TYPE_CHECKING:
    from skarg.discussions._key_points import KeyPointAnalyzer

# The log-odds of a match, from a logistic regression on model-labelled forum posts. The closest
# sentence's log-odds count alone, or together with the verifier's. Among many sentences, one is
# close by chance.
_ALONE = 0.85
_EACH_OF_TWO = 0.5
_BY_CHANCE = 0.4
_CONSTANT = -0.6
# The weight of the log-probability of the reason's side, and the probability that bars it.
_SIDE = 1.2
_BARRED = 0.12
# From this probability on, about as many comments are matched as truly give the reason.
_EVEN = 0.3
# The verifier reads pairs from this probability on, and unless told otherwise so much in all.
_WORTH_READING = 0.06
_CHARACTERS_READ = 2_000_000


class Matches:
    """How well each comment's words fit each of the ``listed`` reasons, whatever its side.

    ``closeness`` has a score for each sentence and reason, or 0 if that is too low for a match.
    """

    def __init__(
        self,
        listed: dict[str, str],
        comments: Comments,
        sentences: Sentences,
        topic: str,
        analyzer: "KeyPointAnalyzer",
        runner: Runner,
    ) -> None:
        self._reasons = list(listed)
        self._sides = [SIDES.index(side) for side in listed.values()]
        self._comments = comments
        self._sentences = sentences
        self._analyzer = analyzer
        self._runner = runner
        scores = self._score_sentences(topic)
        is_quoted = pd.Index(self._reasons, object).isin(sentences.texts)
        for side in set(self._sides):
            # Reasons that were found among the comments overlap, so a sentence gives just one.
            rivals = is_quoted & np.equal(self._sides, side)
            closest = scores[:, rivals].max(axis=1, keepdims=True, initial=0)
            scores[:, rivals] *= scores[:, rivals] == closest
        self.closeness = scores * (scores >= analyzer.threshold)
        # For each row and reason, the place of the closest sentence, and its log-odds.
        self._best = np.full((len(comments.texts), len(listed)), -1)
        self._close = np.full(self._best.shape, -np.inf)
        for number, own in enumerate(scores.T):
            places = np.argsort(own[sentences.numbers], kind="stable")[::-1]
            rows, firsts = np.unique(sentences.rows[places], return_index=True)
            self._best[rows, number] = places[firsts]
            self._close[rows, number] = logit(own[sentences.numbers[places[firsts]]])
        lengths = np.bincount(sentences.rows, minlength=len(comments.texts))
        self._close -= _BY_CHANCE * np.log(lengths.clip(1))[:, None]
        self._odds = _ALONE * self._close + _CONSTANT

    def _score_sentences(self, topic: str) -> Floats:
        texts = self._sentences.texts
        if not texts or not self._reasons:
            return np.zeros((len(texts), len(self._reasons)))
        every_row = np.ones(len(self._comments.texts), bool)
        model = clone(self._analyzer).set_params(key_points=self._reasons, verify=False)
        model.fit(sample_of(self._sentences.of_rows(every_row), topic))
        frame = pd.DataFrame({"text": texts, "topic": topic})
        parts = map_pairs(model.decision_function, frame, "Matching reasons", self._runner)
        return np.concatenate(list(parts)).clip(0, 1 - 1e-6)

    def verify(self, decided: pd.DataFrame) -> None:
        """Have the verifier read the pairs that are most in doubt."""
        if not self._analyzer.verify:
            return
        p = self.probabilities(decided)
        cells = defaultdict(list)
        for row, number in np.argwhere(p >= _WORTH_READING).tolist():
            passage = self._sentences.places[self._best[row, number]]
            cells[passage.text, self._reasons[number]].append((row, number))
        doubt = np.minimum(p / _EVEN, (1 - p) / (1 - _EVEN))
        # Sorted, so that no sum depends on the order of the rows.
        doubts = {pair: sum(sorted(doubt[cell] for cell in own)) for pair, own in cells.items()}
        pairs = sorted(cells, key=lambda pair: (-round(doubts[pair], 6), pair))
        if self._analyzer.verify == "auto":
            totals = np.cumsum([len(text) + len(reason) for text, reason in pairs])
            pairs = pairs[: np.searchsorted(totals, _CHARACTERS_READ)]
        model = clone(self._analyzer).set_params(verbose=self._runner.verbose)
        for pair, verdict in zip(pairs, model._verdicts(model.verifier, pairs), strict=True):
            for cell in cells[pair]:
                self._odds[cell] = _EACH_OF_TWO * (self._close[cell] + verdict) + _CONSTANT

    def probabilities(self, decided: pd.DataFrame) -> Floats:
        """Return a probability for each row and reason. Only a sure side bars the other's."""
        p_side = chances(decided)[:, self._sides]
        return expit(self._odds + _SIDE * np.log(p_side.clip(_BARRED))) * (p_side > _BARRED)

    def quotes(
        self,
        decided: pd.DataFrame,
        known: Mapping[int, set[int]],
        is_seen: list[bool],
        graph: Graph,
    ) -> Iterator[Quote]:
        """Yield the sentence that gives each reason.

        ``known`` has those that a person set, who chose only among the reasons that ``is_seen``.
        """
        p = self.probabilities(decided)
        truth = np.nan_to_num(known_table(known, *p.shape))
        voice_of = self._comments.voice_of
        taught = sorted((row for row in known if row in voice_of), key=voice_of.__getitem__)
        shifts = graph.lessons([voice_of[row] for row in taught], (truth - p)[taught])
        odds = logit(p) - logit(_EVEN)
        unaided = expit(odds)
        odds[list(voice_of)] += shifts[list(voice_of.values())]
        self._follow_copies(known, truth, odds)
        scores = expit(odds)
        scores[list(known)] = truth[list(known)]
        scores = np.where(is_seen, scores, np.maximum(unaided, truth))
        for row, number in np.argwhere(scores >= self._analyzer.threshold).tolist():
            start = 0
            end = len(self._comments.texts[row])
            if self._best[row, number] >= 0:
                passage = self._sentences.places[self._best[row, number]]
                start = passage.start
                end = passage.end
            yield Quote(number, "reason", row, start, end, scores[row, number])

    def _follow_copies(self, known: Mapping[int, set[int]], truth: Floats, odds: Floats) -> None:
        """Give a comment the reasons that a person set for the very same words."""
        twins = defaultdict(list)
        for row in known:
            twins[self._comments.bodies[row]].append(row)
        for row in self._comments.voice_of:
            own = twins.get(self._comments.bodies[row])
            if own:
                odds[row] = logit(truth[own].mean(axis=0))
