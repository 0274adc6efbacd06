"""Texts without their personal details, and where their passages then stand."""

from collections import Counter
from collections.abc import Sequence

from skarg import discussions


class Masked:
    """A text in which each personal detail has given way to its kind, as in "[email]"."""

    def __init__(self, text: str) -> None:
        self._details: list[tuple[int, int, str]] = []
        for start, end, kind in discussions.private_spans(text):
            if self._details:
                last_start, last_end, last_kind = self._details[-1]
                # Each line of a signature is found as a name.
                if kind == last_kind == "name" and not any(map(str.isalnum, text[last_end:start])):
                    self._details.pop()
                    start = last_start
            self._details.append((start, end, kind))
        self.kinds = [kind for _, _, kind in self._details]
        self.text = text
        for start, end, kind in reversed(self._details):
            self.text = f"{self.text[:start]}[{kind}]{self.text[end:]}"

    def moved(self, offset: int, is_end: bool) -> int:
        """Return an offset in the masked text. A passage takes in a mask that it cuts."""
        shift = 0
        for start, end, kind in self._details:
            length = len(f"[{kind}]")
            if offset <= start:
                break
            if offset < end:
                return start + shift + (length if is_end else 0)
            shift += length - (end - start)
        return offset + shift


class Masks:
    """The comments as a page shows them, and a tally of what it hides."""

    def __init__(self, texts: Sequence[str], is_on: bool) -> None:
        self.is_on = is_on
        distinct = {text: Masked(text) for text in set(texts)} if is_on else {}
        self._of = {text: masked for text, masked in distinct.items() if masked.kinds}
        self._originals = texts
        hidden = [self._of[text] for text in texts if text in self._of]
        self.texts = [self._of[text].text if text in self._of else text for text in texts]
        self.n_comments = len(hidden)
        self.kinds = Counter(kind for masked in hidden for kind in masked.kinds)
        # Ids, groups, headings and closed answers.
        self.n_labels = 0

    def passage(self, row: int, start: int, end: int) -> tuple[int, int, int]:
        """Return where a passage of a comment stands in its masked text."""
        masked = self._of.get(self._originals[row])
        if masked is None:
            return row, start, end
        return row, masked.moved(start, is_end=False), masked.moved(end, is_end=True)

    def label(self, words: str) -> str:
        """Mask words that stand alone."""
        shown = Masked(words).text if self.is_on else words
        self.n_labels += shown != words
        return shown

    def labels(self, values: Sequence[str]) -> list[str]:
        """Mask values that differ, and number the masked ones so that they still do."""
        shown = []
        for number, value in enumerate(values, 1):
            masked = self.label(value)
            shown.append(value if masked == value else f"{masked} {number}")
        return shown

    def excerpt(self, words: str, rows: Sequence[int]) -> str:
        """Mask words that may come from one of these comments, whose whole tells more."""
        # A heading may have been given a capital, and a full stop.
        bare = words.strip(" .…")[1:]
        if " " not in bare:
            return self.label(words)
        for row in rows:
            start = self._originals[row].find(bare)
            if start >= 0:
                _, first, last = self.passage(row, start, start + len(bare))
                shown = self.texts[row][first:last]
                if shown == bare:
                    break
                opening, _, ending = words.partition(bare)
                return ("" if shown.startswith("[") else opening) + shown + ending
        return self.label(words)
