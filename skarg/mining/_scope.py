"""The step that widens a component to whatever negates, doubts or attributes it."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

from skarg._text import Analysis, Span
from skarg._utils.ragged import joined_spans
from skarg.mining import _frames
from skarg.mining._annotations import spans_of, unlabelled
from skarg.mining._steps import Run, Step
from skarg.structures import Document

_QUOTATION = re.compile(r"“[^“”]*”|(?<!\w)\"[^\"]*\"")
_CONJUNCTION = r"(?:and|but|yet|so|because|since|although|though|while|whereas|however)\b"
# Where a quote may start, if all before it is plain.
_OPENING = re.compile(rf"^\W*?(?=[\w\"“(])|[,;:.)—–-]\s+|\b{_CONJUNCTION},?\s+", re.IGNORECASE)
_JOINT = re.compile(rf"(?:{_CONJUNCTION}|as(?! if| long))\s(?=\w)", re.IGNORECASE)
_BREAK = re.compile(rf";|{_frames.PAUSE}")
_NEW_CLAUSE = re.compile(rf";|{_frames.PAUSE}\s*{_CONJUNCTION}", re.IGNORECASE)
# No denial or attribution reaches beyond this.
_TURN = re.compile(rf";|{_frames.PAUSE}\s*(?:but|yet|however|although|though)\b", re.IGNORECASE)
_PARTS_CLAUSES = re.compile(rf"\s*(?:[,;:.!…—–-]|{_CONJUNCTION}|as\b|th|hence)", re.IGNORECASE)
_BARE = re.compile(r"[\s,(—–-]*(?:then\s+)?")
_AND = re.compile(r"[\s,]*(?:and|but that|that)\b", re.IGNORECASE)
_LAST_KEPT = re.compile(r".*[\w?\"”)%]", re.DOTALL)
_ITEM = re.compile(r"[-*•>] |\(?\w[.)] ")
_POINTS_BACK = re.compile(r"(?:But |What |Utter )?(?:that|this|or so|\w+\W*$)", re.IGNORECASE)
_WRITER = re.compile(r"(?:I|[Mm]y)\b")
# A longer remark says something of its own. The second limit is for one that is a component.
_MOST_WORDS_IN_DISMISSAL = 10
_MOST_WORDS_IN_MARKED_DISMISSAL = 5
# Trying every comma of an endless sentence would take quadratic time.
_MOST_CUTS = 6


class KeepScope(Step):
    """Each component takes in the wording that governs it, and those that share it become one."""

    name = "keep_scope"

    def is_on(self) -> bool:
        return self.miner.faithful

    def transform(self, documents: list[Document], run: Run) -> list[Document]:
        return [unlabelled(each, with_scope(each.analysis, spans_of(each))) for each in documents]


def with_scope(analysis: Analysis, spans: Sequence[Span]) -> list[Span]:
    """Return sorted ``spans`` so widened that none says what its sentence does not."""
    plain = [(int(start), int(end)) for start, end in analysis.to_plain(spans)]
    text = _with_line_ends(analysis, spans, plain)
    quotations = [*_quotations(analysis), *_introduced(analysis)]
    units = joined_spans([*analysis.plain_sentences, *quotations, *plain])
    by_unit = _by_unit(_without_joints(text, plain), units)
    quoted = _by_unit(quotations, units)
    widened: list[Span] = []
    for row, (unit, own) in enumerate(zip(units, by_unit, strict=True)):
        follows = row > 0 and by_unit[row - 1] and "\n" not in text[units[row - 1][1] : unit[0]]
        if follows and _dismisses(text[slice(*unit)], is_marked=bool(own)):
            last_words = unit[0] + len(text[slice(*unit)].rstrip(".!"))
            widened[-1] = (widened[-1][0], last_words)
        elif own:
            widened += _in_sentence(text, unit, own, quoted[row])
    widened = joined_spans([*widened, *plain])
    # A span that stays as it is keeps the marks at its edges.
    given = dict(zip(plain, spans, strict=True))
    moved = analysis.to_original(widened).tolist()
    return [
        given.get(span, (start, end)) for span, (start, end) in zip(widened, moved, strict=True)
    ]


def _with_line_ends(analysis: Analysis, spans: Sequence[Span], plain: list[Span]) -> str:
    """Return the plain text, with the line ends between spans that it took for mere wrapping."""
    letters = list(analysis.plain)
    for row, ((_, end), (start, _)) in enumerate(pairwise(plain)):
        typed = analysis.text[spans[row][1] : spans[row + 1][0]]
        if letters[end:start] == [" "] and "\n" in typed:
            letters[end] = "\n"
    return "".join(letters)


def _without_joints(text: str, spans: list[Span]) -> list[Span]:
    """Take the commas and conjunctions out of spans that touch, as those of some corpora do."""
    starts = [start for start, _ in spans]
    ends = [end for _, end in spans]
    for row, (first, second) in enumerate(pairwise(spans)):
        if text[first[1] : second[0]] == " ":
            ends[row] = max(first[0] + len(text[slice(*first)].rstrip(",;.")), starts[row] + 1)
            joint = _JOINT.match(text, *second)
            starts[row + 1] = joint.end() if joint else second[0]
    return list(zip(starts, ends, strict=True))


def _quotations(analysis: Analysis) -> Iterator[Span]:
    """Yield what is in quotation marks, but for a whole paragraph, which names no speaker."""
    for paragraph in analysis.plain_paragraphs:
        for quotation in _QUOTATION.finditer(analysis.plain, *paragraph):
            if quotation.span() != paragraph:
                yield quotation.span()


def _introduced(analysis: Analysis) -> Iterator[Span]:
    """Yield each line such as "The council claims that:", with the paragraph or list below it."""
    paragraphs = analysis.plain_paragraphs
    for (start, end), row in zip(
        analysis.plain_sentences, analysis.sentence_paragraphs, strict=True
    ):
        last = row + 1
        if end != paragraphs[row][1] or last == len(paragraphs):
            continue
        if _frames.introduces_view(analysis.plain[start:end]):
            while last + 1 < len(paragraphs) and _ITEM.match(
                analysis.text, analysis.paragraphs[last + 1][0]
            ):
                last += 1
            yield start, paragraphs[last][1]


def _by_unit(spans: list[Span], units: list[Span]) -> list[list[Span]]:
    """Return the spans that start in each of the sorted ``units``, which cover them all."""
    starts = [start for start, _ in units]
    grouped: list[list[Span]] = [[] for _ in units]
    for span in spans:
        grouped[bisect_right(starts, span[0]) - 1].append(span)
    return grouped


def _dismisses(sentence: str, is_marked: bool) -> bool:
    """Tell whether a sentence, such as "Or so they say", only takes back the one before."""
    most = _MOST_WORDS_IN_MARKED_DISMISSAL if is_marked else _MOST_WORDS_IN_DISMISSAL
    points_back = not is_marked or _POINTS_BACK.match(sentence)
    return bool(
        points_back and len(sentence.split()) <= most and _frames.DISMISSAL.search(sentence)
    )


def _in_sentence(text: str, sentence: Span, spans: list[Span], quoted: list[Span]) -> list[Span]:
    """Widen the spans of one sentence, or of the sentences that a quotation ties together."""
    starts = [_start_of(text, sentence[0], spans[0][0])]
    ends = []
    for (_, end), (start, _) in pairwise(spans):
        end, start = _divide(text, end, start)
        ends.append(end)
        starts.append(start)
    ends.append(_end_of(text, spans[-1][1], sentence[1]))
    is_tagged = _frames.is_taken_back(text[starts[-1] : ends[-1]])

    widened = [(starts[0], ends[0])]
    lead = text[sentence[0] : starts[0]]
    frame = text[starts[0] : spans[0][0]]
    for start, end, (found_start, _) in zip(starts[1:], ends[1:], spans[1:], strict=True):
        first_start, first_end = widened[-1]
        first = text[first_start:first_end]
        gap = text[first_end:start]
        second = text[start:end]
        is_one = (
            _runs_on(first, gap)
            or any(opens < first_end and start < closes for opens, closes in quoted)
            or _depends(lead, first, gap, second)
            or _reaches_over(lead, first, gap, second, frame, is_tagged)
        )
        if is_one:
            widened[-1] = (first_start, max(first_end, end))
        else:
            widened.append((start, end))
            lead = gap
            frame = text[start:found_start]
    return widened


def _runs_on(first: str, gap: str) -> bool:
    """Tell whether nothing parts two spans. A line end does, as in a list without stops."""
    return not gap.strip() and ("\n" not in gap or _frames.may_govern(first))


def _start_of(text: str, earliest: int, start: int) -> int:
    """Return where a quote must start, so that it leaves out only plain wording."""
    if start - earliest >= 3 and text[start - 3 : start + 3].lower() == "as if ":
        start -= 3
    lead = text[earliest:start]
    breaks = [match.start() for match in _BREAK.finditer(lead)][-_MOST_CUTS:]
    turn = max((cut for cut in breaks if _starts_afresh(lead[:cut], lead[cut:])), default=0)
    if _frames.is_plain(lead[turn:]):
        return start
    cuts = [turn + match.end() for match in _OPENING.finditer(lead[turn:])][:_MOST_CUTS]
    return earliest + max((cut for cut in cuts if _frames.is_plain(lead[turn:cut])), default=turn)


def _starts_afresh(before: str, after: str) -> bool:
    """Tell whether nothing before a comma, a semicolon or a dash governs what follows it."""
    if _TURN.match(after) and not before.endswith("that"):
        return True
    opens_clause = bool(_NEW_CLAUSE.match(after)) or _frames.is_own_view(after)
    return opens_clause and not _frames.may_govern(before)


def _end_of(text: str, end: int, latest: int) -> int:
    """Return where a quote must end, so that it leaves out only plain wording."""
    rest = text[end:latest]
    kept = _LAST_KEPT.match(rest)
    if kept is None or _frames.is_plain(rest):
        return end
    is_apart = _NEW_CLAUSE.match(rest) and not _TURN.match(rest)
    return end if is_apart and not _frames.may_govern(rest) else end + kept.end()


def _divide(text: str, end: int, start: int) -> Span:
    """Share out the words between two spans, and return the first's end and the second's start.

    The two meet if nothing there parts two clauses.
    """
    gap = text[end:start]
    if _frames.is_plain(gap):
        return (end, start) if gap.strip().lower() != "that" else (start, start)
    breaks = [end + match.start() for match in _NEW_CLAUSE.finditer(gap)]
    if breaks:
        return _end_of(text, end, breaks[-1]), _start_of(text, breaks[-1], start)
    if _PARTS_CLAUSES.match(gap) and not gap.rstrip().endswith(","):
        return end, _start_of(text, end, start)
    return start, start


def _depends(lead: str, first: str, gap: str, second: str) -> bool:
    """Tell whether one of two clauses is a condition of the other, or a remark on it."""
    if second.startswith("only ") and _frames.CONDITION.match(second):
        return True
    if not _BARE.fullmatch(gap):
        return False
    if _frames.DEPENDENT.match(second) or _frames.TAG.match(f", {second}"):
        return not _frames.is_subordinate(lead)
    return bool(_frames.CONDITION.match(first))


def _reaches_over(
    lead: str, first: str, gap: str, second: str, frame: str, is_tagged: bool
) -> bool:
    """Tell whether what governs one of two clauses may govern the other too."""
    # A short opening such as "Last year," seldom reaches beyond a comma.
    is_framed = frame.endswith("that ") or (bool(frame) and "," not in gap)
    if _AND.match(gap) and gap.split()[-1].lower() == "that":
        return is_framed or is_tagged or _frames.is_attributed(first) or _frames.opens_scope(first)
    has_ended = _frames.is_subordinate(lead) and "," in gap
    if has_ended or _TURN.search(gap) or _WRITER.search(gap) or _WRITER.match(second):
        return False
    # The reasons for a reported view are its holder's, but those for a denial are the writer's.
    if is_tagged or _frames.is_attributed(first):
        return True
    is_listed = gap == ", " and " that " in first
    return bool(_AND.match(gap) or is_listed) and (is_framed or _frames.opens_scope(first))
