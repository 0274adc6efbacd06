"""The steps of a summary that need models: the sides, and then the reasons."""

from typing import NamedTuple

import pandas as pd

from skarg._utils.warning import warn
from skarg._utils.workers import Runner
from skarg.discussions import _quotes, _reasons
from skarg.discussions._comments import Comments
from skarg.discussions._corrections import Corrections
from skarg.discussions._graph import Graph
from skarg.discussions._headings import Headings
from skarg.discussions._key_points import KeyPointAnalyzer
from skarg.discussions._matching import Matches
from skarg.discussions._renaming import renamed, restore_names
from skarg.discussions._sentences import Sentences
from skarg.discussions._shares import (
    Check,
    chances,
    checked_counts,
    checked_shares,
    gaps_in,
    known_table,
    random_order,
    sample_in,
)
from skarg.discussions._sides import Judge, Sides
from skarg.discussions._stance import StanceClassifier
from skarg.discussions._stances import SIDES, TAKEN_SIDES
from skarg.mining import ArgumentMiner

_MANY = 50
_ECHO = 0.97
_FEW = 10
_REVERSED = 0.7


class Models(NamedTuple):
    """The estimators that a summary uses."""

    classifier: StanceClassifier
    analyzer: KeyPointAnalyzer
    miner: ArgumentMiner


def find_models(
    classifier: StanceClassifier | None,
    analyzer: KeyPointAnalyzer | None,
    miner: ArgumentMiner | None,
) -> Models:
    """Take the bundled model for each that the user left out."""
    return Models(
        StanceClassifier.pretrained() if classifier is None else classifier,
        KeyPointAnalyzer() if analyzer is None else analyzer,
        ArgumentMiner.pretrained() if miner is None else miner,
    )


class Discussion:
    """Comments that have been read. ``found`` becomes a summary's table of comments.

    The estimates from a sample rest on ``_unaided``, the sides from before any correction. A model
    that had learned from the sample would look better on it than it is.
    """

    def __init__(self, comments: Comments, topic: str, models: Models, runner: Runner) -> None:
        self._comments = comments
        self._topic = topic
        self._models = models
        self._runner = runner
        self._judge = Judge(models.classifier, runner)
        self._sentences = Sentences(comments, topic)
        vectors = self._sentences.voice_vectors(models.analyzer.cache, runner)
        self._graph = Graph(comments.voices, vectors)
        self._sides = Sides(comments, topic, self._graph, self._judge)

    def take_sides(
        self, ids: list[str], answered: dict[int, str], marks: Corrections
    ) -> Check | None:
        """Decide each comment's side, and tell what the sample shows, if ``marks`` hold one."""
        # A sample's workbook comes with the ticked answers filled in, which nobody need have read.
        marks.stances = {row: s for row, s in marks.stances.items() if answered.get(row) != s}
        known = answered | marks.stances
        stated = self._comments.stated
        self._unaided = self._sides.decide(stated | answered)
        decided = self._unaided
        if marks.stances:
            decided = self._sides.decide(stated | self._comments.with_twins(marks.stances) | known)
        sources = dict.fromkeys(answered, "answer") | dict.fromkeys(marks.stances, "person")
        decided = decided.assign(suggested=self._unaided["stance"])
        self.found = self._comments.table(ids, decided, sources)
        self._order = random_order(self.found)
        sample = sample_in(self._order, marks.stances, answered)
        self._warn_of_a_gap(marks, answered, len(sample))
        self._warn_of_an_echo(marks)
        marks.reasons |= {row: [] for row in marks.without_reasons.intersection(sample)}
        if not sample:
            return None
        numbers = {row: {SIDES.index(s)} if s in SIDES else set() for row, s in known.items()}
        truth = known_table(numbers, len(ids), len(SIDES))
        shares = checked_shares(chances(self._unaided), truth, self._order, len(sample))
        # The sample also spans ticked answers, which no person need have read.
        checked = [row for row in sample if row in marks.stances]
        self._warn_of_a_reversal(checked, marks)
        wrong = (self._unaided["stance"] != decided["stance"])[checked].sum()
        return Check(len(checked), int(wrong), shares)

    def _warn_of_an_echo(self, marks: Corrections) -> None:
        is_same = self.found["stance"] == self.found["suggested"]
        if len(marks.stances) == len(is_same) >= _MANY and is_same.mean() > _ECHO:
            warn(
                "The corrections give every comment a stance, and nearly always the model's. They "
                "count as a person's work, so leave out the rows that nobody checked."
            )

    def _warn_of_a_reversal(self, checked: list[int], marks: Corrections) -> None:
        """Warn if the marks look made for the opposite topic, which a plain table cannot say."""
        pairs = [(marks.stances[row], self._unaided["stance"][row]) for row in checked]
        differ = [own != read for own, read in pairs if {own, read} <= set(TAKEN_SIDES)]
        if len(differ) >= _FEW and sum(differ) > _REVERSED * len(differ):
            warn(
                f"{sum(differ)} of {len(differ)} sides in the sample are the opposite of the "
                f"model's. Make sure that 'for' there means for {self._topic!r:.200}."
            )

    def _warn_of_a_gap(self, marks: Corrections, answered: dict[int, str], size: int) -> None:
        """Leaving out the hard comments of a sample would bias it, so it ends at the first gap."""
        gaps = gaps_in(self._order, marks.stances, marks.unmarked, answered)
        if gaps:
            ids = self.found["id"][gaps].tolist()
            outcome = f"only the {size} before it count as a sample" if size else "no sample counts"
            others = f" Nor have {ids[1:]!s:.300}." if ids[1:] else ""
            warn(
                f"Comment {ids[0]!r} of the random sample has no stance, so {outcome}.{others} "
                "Mark every comment, also one that was added since, with 'neither' if you cannot "
                "tell."
            )

    def give_reasons(
        self, own: pd.DataFrame | None, marks: Corrections
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return a summary's ``reasons`` and ``quotes``. ``own`` is the user's list of reasons."""
        analyzer = self._models.analyzer
        listed = self._list_reasons(own, marks)
        known = _reasons.numbers_set(listed, marks)
        self.found["reasons_set"] = self.found.index.isin(list(known))
        matches = Matches(
            listed, self._comments, self._sentences, self._topic, analyzer, self._runner
        )
        matches.verify(self._unaided)
        is_seen = marks.has_seen(listed)
        given = list(matches.quotes(self.found, known, is_seen, self._graph))
        stances = self.found["stance"]
        quotes = [
            *given,
            *_quotes.objections(listed, self._sentences, matches.closeness, stances, self._judge),
            *_quotes.mined(
                given, self._sentences, matches.closeness, self._comments.texts, self._models.miner
            ),
            *_quotes.attacking_replies(given, self._sentences, self.found),
        ]
        table = pd.DataFrame(listed.items(), columns=["reason", "stance"], dtype=object)
        sample = sample_in(self._order, known)
        if sample:
            guessed = matches.probabilities(self._unaided)
            truth = known_table(known, *guessed.shape)
            table = table.join(checked_counts(guessed, truth, self._order, len(sample))[is_seen])
        named = {table["reason"][number] for numbers in known.values() for number in numbers}
        kept = {*named, *marks.renames} if own is None and marks.listed is None else set(listed)
        return renamed(*_quotes.tables(table, quotes, self.found, kept), marks.renames)

    def _list_reasons(self, own: pd.DataFrame | None, marks: Corrections) -> dict[str, str]:
        """Corrections change no heading but a wrong one, since they may refer to the headings."""
        stances = self._unaided["stance"]
        analyzer = self._models.analyzer
        headings = Headings(self._sentences, stances, self._topic, analyzer, self._judge)
        given = marks.listed if own is None else own
        if given is None:
            listed = headings.find()
        else:
            listed = dict(zip(given["reason"], given["stance"], strict=True))
            listed = _reasons.with_sides(listed, self._topic, self._judge)
        restore_names(marks, listed)
        if own is None:
            listed = _reasons.with_sound_headings(listed, marks, headings)
        return _reasons.with_named(listed, marks, self.found, is_closed=own is not None)
