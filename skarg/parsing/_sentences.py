"""Sentence boundaries by rule, in time linear in the text and with no model to download."""

import re
from collections.abc import Iterator
from itertools import pairwise

Span = tuple[int, int]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These lead into whatever follows.
_NEVER_FINAL = _words(
    "e.g eg i.e ie cf viz vs v mr mrs messrs dr drs prof approx resp incl esp z.b bzw vgl d.h sog"
)
# These end a sentence only before a word that commonly opens one.
_ABBREVIATIONS = _words(
    "al etc inc ltd co corp bros jr sr st mt ft dept univ assn ave blvd rd govt ph.d d.phil ca "
    "jan feb apr jun jul aug sep sept oct nov dec gen gov sen rep rev lt col sgt capt maj cmdr "
    "adm pres hon fr ms supp suppl spp sp ed eds cit ibid usw"
)
# Ordinary words too, so they are abbreviations only before a number or a label such as S1.
_BEFORE_NUMBER = _words(
    "no nos nr fig figs eq eqs ref refs tab vol vols p pp ch chap chr sec sect art para mar est "
    "ext tel min max"
)
_OPENERS = _words(
    "a after all also although an and another as at because before both but by despite each even "
    "finally first for from furthermore he hence her here his how however i if in instead it its "
    "many moreover most my no nor not now of on once one only other our second she since so some "
    "such that the their then there therefore these they this those though thus to unlike we what "
    "when where whereas which while who why with yet you your"
)
# A line that ends in one of these is unfinished.
_DANGLING = _words("a an and are as at by for from in is of on or than that the to was were with")

_LINE = re.compile(r"[^\r\n\f\v\x85\u2028\u2029]+")
_BULLET = re.compile(r"(?:[-*•‣◦–#>]+|\(?(?:\d{1,2}|[a-z])[.)])\s")
_ENUMERATOR = re.compile(r"(?:\d{1,2}(?:\.\d{1,2})*|[A-Za-z]|[IVX]{1,4})")
_CITATION = r"(?: ?\[(?:REF|citation needed|\d[\d,;–\- ]{0,30})\])"
_STOP = re.compile(
    rf"(?P<marks>[.!?…]++(?: \.(?!\w))*+)[\"'”’»)\]]*+{_CITATION}*+|[。！？]++[”’」』]*+"
)
_CLOSED = re.compile(r"[.!?…][\"'”’»)\]]*$")
_NEXT_WORD = re.compile(r"\s*+[\"'“‘„«(\[¿¡]*+(\w*+)(\.?)")
_INITIALS = re.compile(r"(?:[^\W\d_]\.)*[^\W\d_]")
_LABEL = re.compile(r"[A-Z]{0,3}\d|[IVX]+$")
_MIN_WRAP, _MAX_WRAP = 30, 130


def split_sentences(text: str) -> list[tuple[int, int]]:
    """Find the sentences of an English text.

    A blank line always ends a sentence. A single line break does so after a heading or before a
    list item, but not inside hard-wrapped prose.

    Parameters
    ----------
    text : str
        Plain text.

    Returns
    -------
    list of (int, int)
        The start and end of each sentence, in order. Spans have no space at either end and
        cover every other character exactly once, a byte-order mark aside.

    Examples
    --------
    >>> text = "Dr. Lee saw a 2.5% rise (Fig. 2). We must act."
    >>> [text[start:end] for start, end in split_sentences(text)]
    ['Dr. Lee saw a 2.5% rise (Fig. 2).', 'We must act.']
    """
    if not isinstance(text, str):
        raise TypeError(f"Expected one text as a string, not a {type(text).__name__}.")
    text = text.replace("\ufeff", " ")
    return [span for start, end in _blocks(text) for span in _split_block(text, start, end)]


def unwrap(text: str) -> str:
    r"""Return ``text`` with one line for each paragraph, and every word at its old offset.

    The line breaks inside hard-wrapped prose, and byte-order marks, become spaces.

    >>> unwrap("Title\n\nWe must act on\nthe plan.")
    'Title\n\nWe must act on the plan.'
    """
    text = text.replace("\ufeff", " ")
    pieces, done = [], 0
    for start, end in _blocks(text):
        pieces += [text[done:start], text[start:end].replace("\r", " ").replace("\n", " ")]
        done = end
    return "".join(pieces) + text[done:]


def _trim(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip())
    return start, start + len(piece.strip())


def _blocks(text: str) -> Iterator[Span]:
    """Yield the stretches that no sentence crosses: lines, with wrapped ones joined."""
    for lines in _runs_of_lines(text):
        width = max(end - start for start, end in lines)
        # Wrapping would hardly end every line at a stop: these are short paragraphs.
        if all(_CLOSED.search(text, max(start, end - 8), end) for start, end in lines[:-1]):
            width = _MAX_WRAP + 1
        opened = lines[0][0]
        for (start, end), (next_start, next_end) in pairwise(lines):
            if not _wraps(text[start:end], text[next_start:next_end], width):
                yield opened, end
                opened = next_start
        yield opened, lines[-1][1]


def _runs_of_lines(text: str) -> Iterator[list[Span]]:
    run: list[Span] = []
    for match in _LINE.finditer(text):
        start, end = _trim(text, *match.span())
        if start == end:
            continue
        if run and text[run[-1][1] : start].strip(" \t\xa0") not in ("\n", "\r\n", "\r"):
            yield run
            run = []
        run.append((start, end))
    if run:
        yield run


def _wraps(line: str, following: str, width: int) -> bool:
    """Tell whether ``following`` continues ``line``, given the longest line around them."""
    if _BULLET.match(following):
        return False
    if line[-1] in ",(-" or line.rsplit(None, 1)[-1] in _DANGLING:
        return True
    if following[0].islower():
        return line[-1] not in ".!?" or width <= _MAX_WRAP
    # The line was full if the next word would hardly have fitted on it.
    needed = len(line) + 1 + len(following.split(None, 1)[0])
    return _MIN_WRAP <= width <= _MAX_WRAP and needed >= 0.85 * width and not line.isupper()


def _split_block(text: str, start: int, end: int) -> Iterator[Span]:
    # Text typed without capitals gives no sign of where a sentence starts but the stop itself.
    uncased = text[start:end].islower()
    has_word, searched = False, start
    for stop in _STOP.finditer(text, start, end):
        has_word = has_word or any(map(str.isalnum, text[searched : stop.start()]))
        searched = stop.end()
        if has_word and stop.end() < end and _ends_sentence(text, start, stop, end, uncased):
            yield start, stop.end()
            start, has_word = stop.end(), False
            while text[start].isspace():
                start += 1
    yield start, end


def _ends_sentence(text: str, start: int, stop: re.Match[str], end: int, uncased: bool) -> bool:
    marks = stop["marks"]
    if marks is None:
        return True
    ahead = _NEXT_WORD.match(text, stop.end(), end)
    assert ahead is not None
    after, dotted = ahead.groups()
    lead = text[max(start, stop.start() - 40) : stop.start()]
    before = re.split(r"[\s(\[\"“‘/—–]", lead)[-1]
    word = before.lower()
    opens = after.istitle() and after.lower() in _OPENERS and not (dotted and len(after) == 1)
    if not text[stop.end()].isspace():
        # A forgotten space, as in "it failed.The next".
        return opens and not dotted and len(before) > 2 and before.isalpha() and before.islower()
    if not after:
        return text[ahead.end(1) : ahead.end(1) + 1] not in tuple(",;:.)]–—")
    lower = after.islower() and after.isalpha()
    if marks != ".":
        trails_off = marks[-1] in ".…"
        return uncased and not trails_off if lower else not trails_off or after[0].isupper()
    if word in _NEVER_FINAL and before != "V":
        return False
    if _ENUMERATOR.fullmatch(lead) or (word in _BEFORE_NUMBER and _LABEL.match(after)):
        return False
    if word in _ABBREVIATIONS or _INITIALS.fullmatch(before):
        return opens
    # After an unknown short word, a lower-case one suggests an abbreviation.
    return not lower or (stop.end() == stop.end("marks") and (uncased or len(before) > 5))
