"""Sentence boundaries by rule, in time linear in the text and with no model to download."""

import re
from collections.abc import Iterator

from skarg._text._lexicon import is_shortened, is_word
from skarg._text._rewriting import Span


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These lead into whatever follows.
_NEVER_FINAL = _words(
    "e.g eg i.e ie cf viz vs v mr mrs messrs dr drs prof approx resp incl esp z.b bzw vgl d.h sog"
)
_MONTHS = _words("jan feb apr jun jul aug sep sept oct nov dec")
# These end a sentence only before a word that commonly opens one.
_ABBREVIATIONS = _MONTHS | _words(
    "al etc inc ltd co corp bros jr sr st mt ft dept univ assn ave blvd rd govt ph.d d.phil ca "
    "gen gov sen rep rev lt col sgt capt maj cmdr "
    "adm pres hon fr ms supp suppl spp sp ed eds cit ibid usw "
    "sci med soc res inst int nat natl intl pvt mfg mfrs"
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
# After these, a single letter is a name and no initial.
_LETTERED = _words(
    "option plan alternative proposal scheme scenario choice route site zone area block building "
    "phase stage step part section appendix annex schedule exhibit figure table item point "
    "question group arm class category type grade level band tier model version vitamin hepatitis "
    "war prefer"
)
_BEFORE_PRONOUN = _words("am was do did have can will would should than")
_DOMAINS_AND_EXTENSIONS = _words(
    "com org net gov edu info biz html htm php pdf doc docx txt csv xls xlsx json xml zip exe "
    "jpg jpeg png gif"
)

_ENUMERATOR = re.compile(r"(?:\d{1,2}(?:\.\d{1,2})*|[A-Za-z]|[IVX]{1,4})")
_CITATION = r"(?: ?\[(?:REF|\d[\d,;\- ]{0,30})\])"
_STOP = re.compile(
    rf"(?P<marks>[.!?]++(?: \.(?!\w))*+)[\"')\]]*+{_CITATION}*+|[。！？]++[\"'」』]*+"
)
_NEXT_WORD = re.compile(r"\s*+[\"'(\[¿¡]*+(\w*+)(\.?)")
_GOES_ON = re.compile(r"[,;:.)\]&]|-++ ?[a-z]")
_INITIALS = re.compile(r"(?:[^\W\d_]\.)*[^\W\d_]")
_LETTER = re.compile(r" [A-Z]\b")
_LAST_OF_LETTERS = re.compile(r"\b[A-Z],? (?:and|or|to|over|than) [A-Z]$")
_ADDRESS = re.compile(r"://|www\.|[@\\=_]|/.*/", re.IGNORECASE)
# What follows the first word of a sentence, and not a part of a name such as My.File or A/B.
_AFTER_WORD = re.compile(r"[\s,:;'!?-]|\.(?!\w)|$")
_LIST_NUMBER = re.compile(r"(?:^|[:;,] ?)\(?\d{1,2}\)?$")
_LABEL = re.compile(r"[A-Z]{0,3}\d|[IVX]+$")
# What stands before a decimal point with a stray space after it: "P =. 04", "(41. 7%)".
_BROKEN_NUMBER = re.compile(r"[=<>] ?\d*$|\((?:[^()]*\W)?\d+$")


def precedes_number(word: str) -> bool:
    """Tell whether ``word`` is an abbreviation that a number may follow, as in ``Fig.2``."""
    return word.lower() in _BEFORE_NUMBER | _NEVER_FINAL | _MONTHS


def find_sentences(text: str, start: int, end: int) -> Iterator[Span]:
    """Yield the sentences of one paragraph of a cleaned text."""
    # Text typed without capitals gives no sign of where a sentence starts but the stop itself.
    uncased = text[start:end].islower()
    first = start
    searched = start
    has_word = False
    for stop in _STOP.finditer(text, start, end):
        has_word = has_word or any(map(str.isalnum, text[searched : stop.start()]))
        searched = stop.end()
        if has_word and stop.end() < end and _ends_sentence(text, start, stop, end, uncased):
            boundary = stop.end() - _opens_quotation(text, first, stop.end() - 1)
            yield start, boundary
            start = boundary
            has_word = False
            while text[start].isspace():
                start += 1
    yield start, end


def _opens_quotation(text: str, first: int, at: int) -> bool:
    """Tell whether a quote between a stop and a word, with no space, belongs to that word."""
    if text[at] != '"' or not text[at + 1].isalpha() or not text[at - 1].isascii():
        return False
    previous = text.rfind('"', first, at)
    return previous < 0 or not text[previous + 1].isalnum()


def _ends_without_space(lead: str, before: str, marks: str, ahead: re.Match[str]) -> bool:
    """Tell a forgotten space, as in "it failed.The next", from a stop inside a name."""
    after = ahead[1]
    word = before.lower()
    if not (after.istitle() and after.isalpha() and _AFTER_WORD.match(ahead.string, ahead.end(1))):
        return False
    if not lead or lead[-1].isspace() or _ADDRESS.search(lead.split()[-1]):
        return False
    if after.lower() in _DOMAINS_AND_EXTENSIONS or word in _NEVER_FINAL:
        return False
    if _ENUMERATOR.fullmatch(lead) or _LIST_NUMBER.search(lead):
        return False
    if len(after) == 1:
        # The word I or A, unless it is an initial or numbers a part, as in U.S.A and 2.A.
        is_closed = not before or before[-1] in ")]%" or (len(before) > 1 and before.islower())
        follows_word = is_closed or (after == "I" and len(before) > 3)
        is_short = word in _BEFORE_NUMBER or "." in before
        return after in "AI" and not ahead[2] and follows_word and not is_short
    if after.lower() in _OPENERS:
        return not (ahead[2] and len(after) < 3)
    if word in _ABBREVIATIONS or word in _BEFORE_NUMBER or not is_word(after.lower()):
        return False
    if before.isalpha():
        return len(before) > 1 and before.islower() and (marks != "." or is_word(word))
    return not before or before[-1] in ")]%" or (before.isdigit() and len(before) == 4)


def _is_lettered(lead: str, ahead: re.Match[str]) -> bool:
    """Tell whether the letter that ends ``lead`` is no initial, as in "option A" and "so do I"."""
    *_, noun, letter = ["", "", *lead.split()]
    noun = noun.lower().lstrip("(\"'")
    if len(letter) != 1:
        return False
    return (
        noun in _LETTERED
        or (noun == ahead[1].lower() and bool(_LETTER.match(ahead.string, ahead.end(1))))
        or (letter == "I" and noun in _BEFORE_PRONOUN)
        or bool(_LAST_OF_LETTERS.search(lead))
    )


def _ends_sentence(text: str, start: int, stop: re.Match[str], end: int, uncased: bool) -> bool:
    marks = stop["marks"]
    if marks is None:
        return True
    ahead = _NEXT_WORD.match(text, stop.end(), end)
    assert ahead is not None
    after, dotted = ahead.groups()
    lead = text[max(start, stop.start() - 40) : stop.start()]
    before = re.split(r"[\s(\[\"/]|--", lead)[-1].lstrip("'")
    word = before.lower()
    opens = after.istitle() and after.lower() in _OPENERS and not (dotted and len(after) == 1)
    if not text[stop.end()].isspace():
        return _ends_without_space(lead, before, marks, ahead)
    if not after:
        return not _GOES_ON.match(text, ahead.end(1), end)
    lower = after.islower() and after.isalpha()
    if marks != ".":
        trails_off = marks[-1] == "."
        if lower:
            return uncased and not trails_off
        return not trails_off or after[0].isupper()
    if after.isdigit() and _BROKEN_NUMBER.search(lead):
        return False
    if word in _NEVER_FINAL and before != "V":
        return False
    if _ENUMERATOR.fullmatch(lead) or (word in _BEFORE_NUMBER and _LABEL.match(after)):
        return False
    if len(before) == 1 and len(after) > 1 and after[0].isupper() and _is_lettered(lead, ahead):
        return True
    if word in _ABBREVIATIONS or _INITIALS.fullmatch(before):
        return opens
    if not opens and before.istitle() and before.isalpha() and is_shortened(word):
        return False
    # After an unknown short word, a lower-case one suggests an abbreviation.
    return not lower or (stop.end() == stop.end("marks") and (uncased or len(before) > 5))
