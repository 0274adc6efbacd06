"""Choosing, among the answers' own phrases, the few titles that cover the most of their points.

Choosing the title first means that what is counted under it fits it, which a cluster that is named
afterwards does not ensure.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from skarg._utils.aliases import Indices
from skarg.discussions._phrases import Phrase, find_phrases, says_amount, subjects
from skarg.discussions._points import Points
from skarg.discussions._vectors import Vectors, unit

_SAMPLE = 4000
_MOST_PHRASES = 2000
# The cosine with a stock answer from which a point says nothing.
_EMPTY = 0.5
# The cosines with a title between which a point comes to be covered, and that of a member.
_FAR = 0.2
_NEAR = 0.6
_MEMBER = 0.33
# The cosine of their members' centres from which themes, or sub-themes, repeat each other.
_REPEATED = 0.46
_REPEATED_WITHIN = 0.68
# The same for the cosine of their titles.
_REWORDED = 0.62
# A theme with this many members in the sample is divided, into parts of at least a tenth of them.
_LARGE = 80
_MOST_PARTS = 4
_EXAMPLES = 6


@dataclass(frozen=True)
class Theme:
    """A subject that answers raise. ``parent`` is the title of the theme that it is part of."""

    title: str
    description: str = ""
    examples: tuple[str, ...] = ()
    parent: str | None = None


class ThemeFinder:
    """Finds themes in a sample of the points. ``can_quote`` takes the position of an answer."""

    def __init__(self, points: Points, question: str, can_quote: Callable[[int], bool]) -> None:
        rows = points.sample[: 2 * _SAMPLE]
        is_empty = (points.vectors(rows) @ points.no_points.T).max(axis=1) >= _EMPTY
        rows = np.array([row for row in rows[~is_empty] if subjects(points.texts[row])], np.intp)
        rows = rows[:_SAMPLE]
        self._owners = points.owners[rows]
        self._texts = [points.texts[row] for row in rows]
        self._is_quotable = np.array(list(map(cache(can_quote), self._owners.tolist())), bool)
        self._vectors = points.vectors(rows)

        quotable = [self._texts[i] for i in np.flatnonzero(self._is_quotable)]
        asked = subjects(question)
        phrases = [own for own in find_phrases(quotable) if subjects(own.text) - asked]
        self._phrases = phrases[:_MOST_PHRASES]
        self._titles = points.vectors_of([own.text for own in self._phrases])
        self._similar = self._titles @ self._vectors.T
        merits = [self._merit(number, own, asked) for number, own in enumerate(self._phrases)]
        self._merits = np.array(merits)

    def find(self, limit: int) -> list[Theme]:
        """Return at most ``limit`` themes, each followed by its sub-themes."""
        everything = np.arange(len(self._texts))
        voices = self._voices(everything)
        least = max(2 + (voices > 30), voices // 100)
        themes = self._choose(everything, self._merits, _REPEATED, least, limit)
        titles = [self._title(phrase, members, list(themes)) for phrase, members in themes.items()]
        taken = list(titles)
        found: list[Theme] = []
        for title, (phrase, members) in zip(titles, themes.items(), strict=True):
            if any(subjects(title) == subjects(other.title) for other in found):
                continue
            found.append(Theme(title, examples=self._examples(phrase, members)))
            if self._voices(members) >= _LARGE:
                others = [other for other in themes if other != phrase]
                parts = self._parts(title, members, taken, others)
                taken += [part.title for part in parts]
                found += parts
        return found

    def _parts(
        self, parent: str, members: Indices, taken: list[str], others: list[int]
    ) -> list[Theme]:
        """Divide a theme, by phrases that lie within it, are narrower, and reword no other."""
        is_near = self._similar >= _MEMBER
        inside = is_near[:, members].sum(axis=1)
        is_part = (inside < 0.6 * len(members)) & (inside > 0.4 * is_near.sum(axis=1))
        # A theme does well without parts, so each needs a title that many really use.
        said = [subjects(self._texts[member]) for member in members]
        users = [sum(map(subjects(own.text).issubset, said)) for own in self._phrases]
        merits = self._merits * is_part * (np.array(users) >= max(3, len(members) / 50))
        merits *= (self._titles @ self._titles[others].T < _REWORDED).all(axis=1)
        # With the parent's words, a title would also cover the members of the other parts.
        merits *= [1 - _share_of(subjects(parent), own) for own in self._phrases]
        for title in taken:
            merits[self._is_within(title)] = 0
        least = self._voices(members) // 10
        chosen = self._choose(members, merits, _REPEATED_WITHIN, least, _MOST_PARTS)
        parts = []
        for phrase, own in chosen.items():
            title = _capitalized(self._phrases[phrase].text)
            parts.append(Theme(title, examples=self._examples(phrase, own), parent=parent))
        return parts if len(parts) > 1 else []

    def _merit(self, number: int, phrase: Phrase, asked: frozenset[str]) -> float:
        """Rate a phrase as a title, which must say no more than those who fit it do."""
        texts = [self._texts[i] for i in np.flatnonzero(self._similar[number] >= _MEMBER)]
        if not texts or not says_amount(phrase.text, texts):
            return 0
        words = subjects(phrase.text)
        rarest = min(sum(word in subjects(text) for text in texts) for word in words) / len(texts)
        return phrase.merit * min(1, 0.5 + 2 * rarest) * (1 - _share_of(asked, phrase) / 2)

    def _voices(self, members: Indices) -> int:
        return len(set(self._owners[members]))

    def _choose(
        self, among: Indices, merits: Vectors, repeated: float, least: int, limit: int
    ) -> dict[int, Indices]:
        """Take the phrase that adds most, again and again, and return the members of each."""
        similar = self._similar[:, among]
        cover = ((similar - _FAR) / (_NEAR - _FAR)).clip(0, 1)
        is_near = similar >= _MEMBER
        centres = unit((cover * is_near) @ self._vectors[among])
        merits = merits.copy()
        chosen: list[int] = []
        is_taken = np.zeros(len(among), bool)
        while len(chosen) < limit and merits.any():
            gains = merits * cover.sum(axis=1)
            best = int(np.where(merits > 0, gains, -1).argmax())
            merits[best] = 0
            if self._voices(among[is_near[best] & ~is_taken]) < least:
                merits[(is_near & ~is_taken).sum(axis=1) < least] = 0
                continue
            chosen.append(best)
            is_taken |= is_near[best]
            cover = (cover - cover[best]).clip(0)
            merits[centres @ centres[best] >= repeated] = 0
            merits[self._titles @ self._titles[best] >= max(repeated, _REWORDED)] = 0
            merits[self._is_within(self._phrases[best].text)] = 0
        groups = {}
        for phrase in chosen:
            is_own = is_near[phrase] & (similar[phrase] == similar[chosen].max(axis=0))
            groups[phrase] = among[is_own]
        return dict(sorted(groups.items(), key=lambda group: -self._voices(group[1])))

    def _is_within(self, title: str) -> list[bool]:
        """Tell for each phrase whether the title has all its words."""
        return [subjects(phrase.text) <= subjects(title) for phrase in self._phrases]

    def _title(self, phrase: int, members: Indices, themes: list[int]) -> str:
        """Widen a title whose words most members lack, as to "Speed cameras and limits"."""
        title = self._phrases[phrase].text
        said = [subjects(self._texts[member]) for member in members]
        rest = [words for words in said if not subjects(title) <= words]
        alike = self._titles @ self._titles[themes].T
        is_fit = (alike.argmax(axis=1) == themes.index(phrase)) & (self._merits > 0)
        options = [(0.0, title)]
        for other in np.flatnonzero(is_fit) if len(rest) > 0.7 * len(said) else ():
            text = self._phrases[other].text
            users = sum(subjects(text) <= words for words in rest)
            if subjects(text) < subjects(title):
                # A bare word is the last resort.
                if len(rest) > 0.8 * len(said) and users > 0.6 * len(said):
                    options.append((1e-6 * users, text))
            elif users >= max(3, len(said) / 7) and alike[other].max() < 0.75:
                added = text.removeprefix(f"{title.split()[0]} ") if text.count(" ") == 1 else text
                echoes = any(word[:4] in title.lower() for word in subjects(added))
                if not echoes and len(f"{title} {added}".split()) <= 5:
                    options.append((users * self._merits[other] ** 2, f"{title} and {added}"))
        return _capitalized(max(options)[1])

    def _examples(self, phrase: int, members: Indices) -> tuple[str, ...]:
        typical = self._vectors[members] @ unit(self._vectors[members].sum(axis=0))
        order = members[np.argsort(-typical - self._similar[phrase, members], kind="stable")]
        texts = [self._texts[i] for i in order if self._is_quotable[i]]
        distinct = list({text.lower().strip(".!"): text for text in texts}.values())
        # Examples from all over the better half show the theme's breadth.
        return tuple(distinct[:: max(1, len(distinct) // 2 // _EXAMPLES)][:_EXAMPLES])


def _share_of(words: frozenset[str], phrase: Phrase) -> float:
    """Return how much of a phrase consists of these words."""
    own = subjects(phrase.text)
    return len(own & words) / len(own)


def _capitalized(title: str) -> str:
    return title[0].upper() + title[1:]
