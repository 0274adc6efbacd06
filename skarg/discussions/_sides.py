"""Each comment's side: from its own words, its letter, similar comments, and what it answers."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from skarg._utils.aliases import Floats
from skarg._utils.workers import Runner
from skarg.discussions._comments import Comments
from skarg.discussions._frames import map_pairs
from skarg.discussions._graph import Graph
from skarg.discussions._passages import related
from skarg.discussions._stances import OTHER_SIDE, TAKEN_SIDES
from skarg.discussions._threads import inferred_relation, parents_first

if TYPE_CHECKING:
    from skarg.discussions._stance import StanceClassifier

_VARIANTS_READ = 15
# A comment that is set aside is lost to the reasons, so that takes more than even odds.
_OFF_TOPIC = 0.7
# A mere suggestion takes a side only if its own words show one this surely.
_SIDED_SUGGESTION = 0.9
# No reading is quite sure, or no neighbour could outweigh it.
_LEAST = 1e-3
# How far a reply's reading against its parent is believed, and how much of the parent it sees.
_REPLY_TRUST = 0.7
_OF_A_PARENT = 300


class Judge:
    """Reads texts with their topics."""

    def __init__(self, classifier: "StanceClassifier", runner: Runner) -> None:
        self._classifier = classifier
        self._runner = runner

    def __call__(self, texts: list[str], topics: str | list[str]) -> pd.DataFrame:
        """Return the columns ``p_for``, ``p_neutral`` and ``p_off_topic``."""
        columns = ["p_for", "p_neutral", "p_off_topic"]
        frame = pd.DataFrame({"text": texts, "topic": topics}, dtype=object)
        parts = [np.zeros((0, len(columns)))]
        for found in map_pairs(self._classifier.assess, frame, "Reading", self._runner):
            parts.append(found[columns].to_numpy(float))
        return pd.DataFrame(np.concatenate(parts).clip(_LEAST, 1 - _LEAST), columns=columns)


class Sides:
    """Reads the comments once, and then decides their sides under any set of known ones."""

    def __init__(self, comments: Comments, topic: str, graph: Graph, judge: Judge) -> None:
        self._comments = comments
        self._graph = graph
        read = self._read_voices(topic, judge)
        # The log-odds of "for" and of "neither".
        self._odds = np.column_stack(graph.smoothed(read[:, 0], read[:, 1]))
        only_suggests = [voice in comments.mere_suggestions for voice in comments.voices]
        self._odds[only_suggests, 1] = read[only_suggests, 1] + logit(_SIDED_SUGGESTION)
        self._agreements = self._read_replies(judge)
        is_doubted = read[:, 2] > logit(_OFF_TOPIC)
        voices = np.array(comments.voices, dtype=object)
        # The model takes much that is indirect for off the topic, and that would then be lost.
        kept = related(list(voices[is_doubted]), list(voices[~is_doubted]), topic)
        self._off_topic = set(voices[is_doubted]) - set(kept)

    def _read_voices(self, topic: str, judge: Judge) -> Floats:
        """Return three log-odds for each voice. A letter's are the mean of its variants'."""
        variants = defaultdict[int, Counter[str]](Counter)
        for row, voice in self._comments.voice_of.items():
            variants[voice][self._comments.bodies[row]] += 1
        chosen = []
        for voice, counts in sorted(variants.items()):
            # Among the rare ones, those of all lengths.
            ranked = sorted(counts, key=lambda body: (-counts[body], len(body) % 16, body))
            chosen += [(voice, body, counts[body]) for body in ranked[:_VARIANTS_READ]]
        read = logit(judge([body for _, body, _ in chosen], topic).to_numpy())
        sums = np.zeros((len(variants), 3))
        totals = np.zeros((len(variants), 1))
        for (voice, _, count), odds in zip(chosen, read, strict=True):
            sums[voice] += count * odds
            totals[voice] += count
        return sums / totals

    def _read_replies(self, judge: Judge) -> dict[int, float]:
        """Return for each reply the probability that it agrees with its parent."""
        comments = self._comments
        pairs = {
            row: (comments.texts[row], comments.bodies[comments.parents[row]][:_OF_A_PARENT])
            for row in comments.voice_of
            if comments.parents[row] in comments.voice_of
        }
        distinct = sorted(set(pairs.values()))
        read = judge([reply for reply, _ in distinct], [parent for _, parent in distinct])
        agreement = 0.5 + (read["p_for"] - 0.5) * (1 - read["p_neutral"])
        of_pair = dict(zip(distinct, agreement, strict=True))
        return {row: of_pair[pair] for row, pair in pairs.items()}

    def decide(self, known: Mapping[int, str]) -> pd.DataFrame:
        """Return each row's ``stance``, ``p_for``, ``p_neither`` and ``relation``."""
        comments = self._comments
        known_voices = self._known_voices(known)
        truth = np.reshape([_certain(stance) for stance in known_voices.values()], (-1, 2))
        errors = np.nan_to_num(truth - expit(self._odds[list(known_voices)]))
        chances = expit(self._odds + self._graph.lessons(list(known_voices), errors)).tolist()
        verdicts: dict[int, _Verdict] = {}
        for row in parents_first(comments.parents):
            voice = comments.voice_of.get(row, -1)
            parent = verdicts.get(comments.parents[row])
            if row in known or (voice in known_voices and not comments.is_reply(row)):
                verdict = _Verdict.certain(known.get(row) or known_voices[voice])
            elif voice < 0:
                verdict = self._plain(row, parent)
            else:
                verdict = _Verdict(*chances[voice])
                if parent and row in self._agreements:
                    verdict.follow(parent, self._agreements[row])
                if verdict.stance == "neither" and comments.voices[voice] in self._off_topic:
                    verdict.stance = "off-topic"
            verdict.relation = self._relation(row, verdict, parent)
            verdicts[row] = verdict
        frame = pd.DataFrame([vars(verdicts[row]) for row in range(len(verdicts))], dtype=object)
        return frame.astype({"p_for": float, "p_neither": float})

    def _known_voices(self, known: Mapping[int, str]) -> dict[int, str]:
        """Give a letter the side of its known copies, but not that of one edited copy alone."""
        comments = self._comments
        votes = defaultdict[int, Counter[str]](Counter)
        for row, stance in known.items():
            if row in comments.voice_of and not comments.is_reply(row):
                voice = comments.voice_of[row]
                votes[voice][stance] += 2 if comments.bodies[row] == comments.voices[voice] else 1
        return {
            voice: stance
            for voice, counts in votes.items()
            for stance, count in counts.items()
            if count >= 2 and 2 * count > counts.total()
        }

    def _plain(self, row: int, parent: "_Verdict | None") -> "_Verdict":
        """Return the verdict on a comment that no model has read, such as a bare "I agree"."""
        agrees = self._comments.agrees[row]
        if agrees is None or parent is None or parent.stance not in TAKEN_SIDES:
            return _Verdict.certain(str(self._comments.plain[row]))
        verdict = _Verdict(parent.p_for if agrees else 1 - parent.p_for, parent.p_neither)
        verdict.stance = parent.stance if agrees else OTHER_SIDE[parent.stance]
        return verdict

    def _relation(self, row: int, own: "_Verdict", parent: "_Verdict | None") -> str | None:
        if parent is None:
            return "unknown" if row in self._comments.orphans else None
        agrees = self._comments.agrees[row]
        if agrees is not None:
            return "supports" if agrees else "attacks"
        return inferred_relation(self._agreements.get(row, 0.5), own.leaning, parent.leaning)


class _Verdict:
    """What is decided of one comment. ``relation`` is that of a reply to its parent."""

    def __init__(self, p_for: float, p_neither: float) -> None:
        self.stance = _stance(p_for, p_neither)
        self.p_for = p_for
        self.p_neither = p_neither
        self.relation: str | None = None

    @classmethod
    def certain(cls, stance: str) -> "_Verdict":
        verdict = cls(*_certain(stance))
        verdict.stance = stance
        return verdict

    @property
    def leaning(self) -> float:
        return self.p_for if self.stance in TAKEN_SIDES else 0.5

    def follow(self, parent: "_Verdict", p_agrees: float) -> None:
        """Lean to the parent's side as far as the reply agrees with it, or else away from it."""
        message = _REPLY_TRUST * (2 * p_agrees - 1) * (2 * parent.leaning - 1)
        self.p_for = expit(logit(self.p_for) + logit(0.5 + message / 2))
        self.p_neither *= 1 - abs(message)
        self.stance = _stance(self.p_for, self.p_neither)


def _certain(stance: str) -> tuple[float, float]:
    """Return the probabilities of "for" and of "neither" that a sure stance has."""
    return (float(stance == "for"), 0.0) if stance in TAKEN_SIDES else (np.nan, 1.0)


def _stance(p_for: float, p_neither: float) -> str:
    if p_neither > 0.5:
        return "neither"
    return "for" if p_for >= 0.5 else "against"
