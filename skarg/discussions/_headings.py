"""Finding the reasons of each side, and a sentence to head each."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, filterfalse, islice, product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import clone

from skarg._utils.warning import warn
from skarg.discussions._abuse import is_abusive
from skarg.discussions._passages import can_head
from skarg.discussions._sentences import Sentences
from skarg.discussions._sides import Judge
from skarg.discussions._stances import SIDES, TAKEN_SIDES

if TYPE_CHECKING:
    from skarg.discussions._key_points import KeyPointAnalyzer

_SAMPLE = 3000
# Of each group, so many sentences are read for their side, and so many compared with its members.
_CANDIDATES = 16
_COMPARED = 8
_MEMBERS = 6
# The score at which a sentence is close to a key point, and the probability of a sure side.
_CLOSE = 0.75
_SURE = 0.7


def sample_of(texts: list[str], topic: str) -> pd.DataFrame:
    """Return no more than the analyzer would learn from, since ``fit`` also matches them all."""
    rows = np.random.default_rng(0).permutation(len(texts))[:_SAMPLE]
    return pd.DataFrame(
        {"text": [texts[row] for row in sorted(rows)], "topic": topic}, dtype=object
    )


class _Group(NamedTuple):
    """Some of a key point's sentences, and those that could head it, the most central first."""

    members: list[str]
    candidates: list[str]


@dataclass
class Headings:
    """Groups the ``sentences`` of each side, where ``stances`` are those of their comments."""

    sentences: Sentences
    stances: pd.Series
    topic: str
    analyzer: "KeyPointAnalyzer"
    judge: Judge

    def find(self) -> dict[str, str]:
        """Return each reason with its side. A group that no sentence can head is no reason."""
        reasons: dict[str, str] = {}
        for side, group in self._sided_groups:
            candidates = _on_side(group.candidates, side, self.topic, self.judge)
            if candidates:
                reasons.setdefault(_most_general(candidates, group.members, self.analyzer), side)
        return reasons

    def replace(self, heading: str, side: str, barred: set[str]) -> str | None:
        """Return the nearest sentence that can head the same group, if one is not ``barred``."""
        own = (g for its, g in self._sided_groups if its == side and heading in g.candidates)
        group = next(own, _Group([], []))
        allowed = [text for text in group.candidates if text not in barred]
        others = _on_side(allowed, side, self.topic, self.judge)
        if others:
            frame = pd.DataFrame({"text": others, "topic": self.topic})
            model = clone(self.analyzer).set_params(key_points=[heading], verify=False)
            return others[model.fit(frame).decision_function(frame)[:, 0].argmax()]
        # Where the whole group has left the side, no comment loses its reason.
        if not group.members or not barred.issuperset(group.members):
            warn(
                f"The reason {heading!r:.100} is left out. The corrections put its comment on "
                "another side, and no other sentence can head it. To keep it, rename it."
            )
        return None

    @cached_property
    def _sided_groups(self) -> list[tuple[str, _Group]]:
        barred = {each.text for each in set(self.sentences.places) if not can_head(each)}
        barred |= self.sentences.with_private_details()
        groups = []
        for side in SIDES:
            texts = self.sentences.of_rows((self.stances == side).to_numpy())
            if texts:
                sample = sample_of(texts, self.topic)
                model = clone(self.analyzer).set_params(key_points=None).fit(sample)
                groups += [(side, group) for group in _groups(model, sample, barred)]
        return groups


def _groups(model: "KeyPointAnalyzer", sample: pd.DataFrame, barred: set[str]) -> Iterator[_Group]:
    if not model.key_points_:
        return
    distinct = sample.drop_duplicates("text")
    texts = distinct["text"].tolist()
    scores = model.decision_function(distinct)
    # A sentence that is close to two key points would make one of them repeat the other.
    is_single = (scores >= _CLOSE).sum(axis=1) <= 1
    for number, own in enumerate(scores.T):
        is_member = (scores.argmax(axis=1) == number) & (own >= model.threshold)
        ranked = [i for i in np.argsort(-own, kind="stable") if is_member[i]]
        candidates = [texts[i] for i in ranked if is_single[i] and texts[i] not in barred]
        if model.key_points_[number] in candidates:
            candidates.remove(model.key_points_[number])
            candidates.insert(0, model.key_points_[number])
        step = max(len(ranked) // (2 * _MEMBERS), 1)
        civil = islice(filterfalse(is_abusive, candidates), _CANDIDATES)
        yield _Group([texts[i] for i in ranked[::step][:_MEMBERS]], list(civil))


def _on_side(candidates: list[str], side: str, topic: str, judge: Judge) -> list[str]:
    """Keep the sentences that surely take the side by themselves, or else those that lean to it."""
    if side not in TAKEN_SIDES:
        return candidates
    read = judge(candidates, topic)
    p_side = (read["p_for"] if side == "for" else 1 - read["p_for"]) * (1 - read["p_neutral"])
    bar = _SURE if (p_side >= _SURE).any() else 0.5
    return list(compress(candidates, p_side >= bar))


def _most_general(candidates: list[str], members: list[str], analyzer: "KeyPointAnalyzer") -> str:
    """Return the candidate whose point most of the members make too."""
    if not analyzer.verify or len(candidates) == 1:
        return candidates[0]
    pairs = list(product(members, candidates[:_COMPARED]))
    made = expit(analyzer._verdicts(analyzer.verifier, pairs)).reshape(len(members), -1)
    return candidates[made.sum(axis=0).argmax()]
