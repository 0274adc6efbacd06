"""What can be told of the comments before any model reads them."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from skarg._text import clean, is_foreign, split_sentences
from skarg._utils.warning import warn
from skarg.discussions._answers import agrees, plain_answer
from skarg.discussions._boilerplate import own_parts
from skarg.discussions._copies import find_letters, wording
from skarg.discussions._kinds import is_conditional, is_suggestion
from skarg.discussions._passages import echoes
from skarg.discussions._stances import TAKEN_SIDES
from skarg.discussions._threads import find_parents

# In a reply this answers the parent, but a model would take it for an answer to the topic.
_OPENING = re.compile(
    r"\s*(?:(?:yes|yeah|no|nope|(?:i )?(?:dis)?agreed?)\s*[,.!:;]+|i agree that\b"
    r"|i agree(?= the\b))\s*(?=\w)",
    re.IGNORECASE,
)
_CONDITION = re.compile(
    r"\b(?:but|only|if|unless|provid(?:ed|ing)|(?:as|so) long as|on condition|subject to)\b",
    re.IGNORECASE,
)
_ASKS_FOR_ANOTHER = re.compile(r"(?:why not|could|can|(?:how|what) about)\b", re.IGNORECASE)


@dataclass
class Comments:
    """A list for each thing that is known, with an item for each row.

    ``bodies`` are the ``texts`` without greetings, shared footers or a reply's opening "No,", and
    begin at ``starts``. ``originals`` stand for campaign letters. ``orphans`` are replies to an
    unknown post. ``plain`` is the stance of a comment that needs no model, and ``agrees`` is None
    unless a reply says no more than yes or no to its parent. ``kinds`` are "conditional",
    "suggestion" or "", and ``stated`` has the stance that follows from that. ``mere_suggestions``
    are the bodies of which every sentence proposes something other than the topic.
    """

    texts: list[str]
    starts: list[int]
    bodies: list[str]
    parents: list[int]
    orphans: set[int]
    originals: list[int]
    plain: list[str | None]
    agrees: list[bool | None]
    kinds: list[str]
    stated: dict[int, str]
    mere_suggestions: set[str]

    @cached_property
    def voices(self) -> list[str]:
        """The different things that are left for the models to read, sorted. A letter is one."""
        rows = [row for row, stance in enumerate(self.plain) if stance is None]
        return sorted({self.bodies[self.originals[row]] for row in rows})

    @cached_property
    def voice_of(self) -> dict[int, int]:
        """The position in ``voices`` of each row that has no ``plain`` stance."""
        positions = {voice: position for position, voice in enumerate(self.voices)}
        rows = [row for row, stance in enumerate(self.plain) if stance is None]
        return {row: positions[self.bodies[self.originals[row]]] for row in rows}

    def is_reply(self, row: int) -> bool:
        """Tell whether a comment answers a post, so that its words may mean something else."""
        return self.parents[row] >= 0 or row in self.orphans

    def with_twins(self, stances: dict[int, str]) -> dict[int, str]:
        """Hand stances on to the same words, unless they reply or only point to an attachment."""
        rows = [row for row, plain in enumerate(self.plain) if plain != "empty"]
        rows = [row for row in rows if not self.is_reply(row)]
        given = defaultdict(set)
        for row in stances.keys() & rows:
            given[self.bodies[row]].add(stances[row])
        agreed = {body: own.pop() for body, own in given.items() if len(own) == 1}
        return {row: agreed[self.bodies[row]] for row in rows if self.bodies[row] in agreed}

    def table(self, ids: list[str], decided: pd.DataFrame, set_by: dict[int, str]) -> pd.DataFrame:
        """Return a summary's table of comments, with the columns that are ``decided``."""
        return pd.DataFrame(
            {
                "id": pd.Series(ids, dtype=object),
                "text": pd.Series(self.texts, dtype=object),
                "stance": decided["stance"],
                "p_for": decided["p_for"],
                "original": self.originals,
                "parent": self.parents,
                "relation": decided["relation"],
                "p_neither": decided["p_neither"],
                "kind": self.kinds,
                "set_by": [set_by.get(row, "model") for row in range(len(ids))],
                "suggested": decided["suggested"],
            }
        )


class _Kind(NamedTuple):
    """What a comment's wording shows. It has a ``stance`` if that follows without a model."""

    name: str = ""
    stance: str | None = None
    only_suggests: bool = False


def sort_out(
    texts: list[str], ids: list[str], replies_to: list[str], topic: str, english_only: bool
) -> Comments:
    """Find the replies, the letters, and the comments that need no model."""
    parents, orphans = find_parents(ids, replies_to)
    replies = [*orphans, *(row for row, parent in enumerate(parents) if parent >= 0)]
    spans = own_parts(texts)
    agreements: list[bool | None] = [None] * len(texts)
    for row in replies:
        start, end = spans[row]
        agreements[row] = agrees(texts[row][start:end])
        opening = _OPENING.match(texts[row], start, end)
        if opening and agreements[row] is None:
            spans[row] = opening.end(), end
    bodies = [text[start:end] for text, (start, end) in zip(texts, spans, strict=True)]

    stance_of = {body: _plain_stance(body, english_only) for body in set(bodies)}
    plain = [stance_of[body] for body in bodies]
    for row in replies:
        if agreements[row] is not None:
            plain[row] = "neither"  # Until its parent's side is known.
    n_foreign = plain.count("not English")
    if n_foreign:
        warn(
            f"{n_foreign:,} of the comments do not look like English, and are set aside. "
            "Translate them to have them counted."
        )

    kind_of = {body: _kind(body, topic) for body, stance in stance_of.items() if stance is None}
    kinds = [kind_of.get(body, _Kind()) for body in bodies]
    stated = {}
    for row, kind in enumerate(kinds):
        if kind.stance and not plain[row] and parents[row] < 0:
            stated[row] = kind.stance
    return Comments(
        texts=texts,
        starts=[start for start, _ in spans],
        bodies=bodies,
        parents=parents,
        orphans=set(orphans),
        originals=_originals(texts, ids, bodies, parents, plain),
        plain=plain,
        agrees=agreements,
        kinds=[kind.name for kind in kinds],
        stated=stated,
        mere_suggestions={body for body, kind in kind_of.items() if kind.only_suggests},
    )


def _plain_stance(body: str, english_only: bool) -> str | None:
    answer = plain_answer(body)
    if answer:
        return answer
    if not wording(clean(body)):
        return "neither"
    return "not English" if english_only and is_foreign(body) else None


def _originals(
    texts: list[str], ids: list[str], bodies: list[str], parents: list[int], plain: list[str | None]
) -> list[int]:
    """Return for each row the one that stands for its campaign letter, or else itself."""
    letters = find_letters(bodies, parents)
    for row, letter in enumerate(letters):
        # Placeholders and bare answers are alike without being copies.
        if plain[row] or plain[letter]:
            letters[row] = row
    # The shortest text with the letter's own wording has the least signature.
    shortest: dict[int, int] = {}
    for row in sorted(range(len(texts)), key=lambda row: (len(texts[row]), texts[row], ids[row])):
        if bodies[row] == bodies[letters[row]]:
            shortest.setdefault(letters[row], row)
    return [shortest[letter] for letter in letters]


def _kind(body: str, topic: str) -> _Kind:
    sentences = [body[start:end] for start, end in split_sentences(body)]
    suggestions = [sentence for sentence in sentences if _suggests(sentence, topic)]
    # This also holds for mere markup, which has no sentence and should not take a side either.
    only_suggests = suggestions == sentences
    if is_conditional(body):
        answer = _CONDITION.split(body, maxsplit=1)[0]
        stance = "against" if wording(answer) == "not" else plain_answer(answer)
        return _Kind("conditional", stance if stance in TAKEN_SIDES else None, only_suggests)
    if not suggestions:
        return _Kind(only_suggests=only_suggests)
    only_asks = only_suggests and all(map(_ASKS_FOR_ANOTHER.match, sentences))
    return _Kind("suggestion", "neither" if only_asks else None, only_suggests)


def _suggests(sentence: str, topic: str) -> bool:
    # A demand in the topic's own words takes a side, and any other demand may.
    return is_suggestion(sentence, topic) and not echoes(sentence, topic)
