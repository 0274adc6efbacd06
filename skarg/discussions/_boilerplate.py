"""Finding what a comment's writer said, between the headers, greetings and footers around it.

Being shared does not make a passage boilerplate, since a campaign letter is shared too. It must
also take no side, and either be clerical in its wording or stand around most of the comments.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from skarg._text import Span

_FEWEST_TEXTS = 3
# The share of texts that makes a passage boilerplate: on a line of its own, and anywhere.
_MOST = 0.5
_NEARLY_ALL = 0.9
_LONGEST_FOOTER = 600
_LONGEST_SIGNATURE = 300

_BREAK = re.compile(
    r"[\r\n]\s*|<br ?/?>\s*|</?p>\s*| (?:\|+|--+) "
    r"| (?:(?<=[.!?\]] )(?<!\b[A-Z]\. )(?<!\b(?:No|Mr|Ms|Dr|St)\. ) *(?![a-z0-9])"
    r"|(?=R[Ee]:|Sent from my ))"
)
_LABEL = re.compile(r"\s*(?!(?i:re|ref|subject):)(?:[\w#]+ ){0,5}\w+: ")
_LETTERS = re.compile(r"[^\W\d_]+")
_SIDE = re.compile(
    r"\b(?:i\b|oppos|object(?:ions?)?\b|favou?r\b|urge\b|reject|(?:dis)?agree\b|support (?:for|th)"
    r"|(?:we|please|strongly|fully|in|are|vote) (?:support|against))"
    r"|:\W*(?:please|keep|save|stop|protect|close|do ?n|no\b(?!\.)|yes|say|vote|support|against)",
    re.IGNORECASE,
)
_VOICE = re.compile(
    rf"{_SIDE.pattern}|\b(?:we|my|our|should|must|needs?|please|keep|save|stop|protect|close"
    r"|yes|no(?!\.)|not|never|too|will|would|support|against|it|idea|bad|good|wrong)\b"
    r"|n['’]t\b",
    re.IGNORECASE,
)
# What no writer says, even if only one text has it.
_AUTOMATIC = re.compile(
    r"\W*(?:(?:sent from|get outlook for) (?:my |yahoo )?(?:iphone|ipad|ios|android|samsung"
    r"|galaxy|huawei|blackberry|windows|mail|outlook|mobile|phone)(?: \w+){0,3}"
    r"|(?:from|to|cc|sent|date|e-?mail|phone|tel):.{0,40}[\d@]\S*(?: [ap]m)?)\W*",
    re.IGNORECASE,
)
_CLERICAL = re.compile(
    r"\W*(?:(?:re|ref|reference|subject|attn)\s*:|docket\b|(?:write|type|enter) your \w+ here"
    r"|(?:\w+ ){0,3}(?:comments?|response|answer|feedback|message|submission|q\d+)(?: \d+)?:\s*$"
    r"|(?:submitted|sent|posted|received|generated) (?:via|from|through|using|on|by|with)\b"
    r"|thank you for (?:your (?:time|consideration|attention|response|feedback)|considering"
    r"|the opportunity|taking part|completing))",
    re.IGNORECASE,
)
_DISCLAIMER = re.compile(
    r"\bthis (?:e-?mail|message|communication|response|comment|form|submission) "
    r"(?:was|has been|may|will be|and any|contains|originated|in error|is (?:conf|inten|priv))"
    r"|\b(?:disclaimer|caution|notice):|\bintended recipient|\bviews expressed|\bbefore printing"
    r"|\bunsubscribe|\ball rights reserved|©|\bregistered (?:charity n|office|in england)",
    re.IGNORECASE,
)
_GREETING = re.compile(
    r"(?i:to whom it may concern|dear|hello|hi|greetings|good (?:morning|afternoon|evening))"
    r"(?P<name>(?: [\w./]+){0,2}?(?: (?:[A-Z][\w.'/-]*|and|or|of|the|&)){0,10})"
    r" *(?:[,:;!\r\n]|<br ?/?>)"
)
_SIGN_OFF = re.compile(
    r"(?<=[.!?\n>])\s*(?:(?:yours|very|most|kind|best|warm|many|with) ){0,2}(?:sincerely|faithfully"
    r"|truly|regards|wishes|respectfully(?: submitted)?|cheers|thanks|thank you|yours)(?: yours)?"
    r" *(?=[,.!\r\n<]|(?-i:[A-Z])|$)",
    re.IGNORECASE,
)
_PROSE = re.compile(r"(?<!\S)(?!(?:of|and|the|for|de|van)\b)[a-z]+(?![\w@]|\.\w)")


class _Piece(NamedTuple):
    """A line or a sentence. Its ``key`` has no digits, since references and dates vary."""

    start: int
    end: int
    text: str
    key: str
    opens_line: bool


def own_parts(texts: Sequence[str]) -> list[Span]:
    """Return the span of each text without its boilerplate. No text is left empty."""
    pieces = {text: _pieces(text) for text in set(texts) if text.strip()}
    counts = Counter(key for each in pieces.values() for key in {piece.key for piece in each})
    shared = {key for key, count in counts.items() if count > 1}
    frame = _frame(list(pieces.values()), counts)
    spans = {text: _own_part(text, each, shared, frame) for text, each in pieces.items()}
    return [spans.get(text, (0, len(text))) for text in texts]


def _pieces(text: str) -> list[_Piece]:
    breaks = [each.span() for each in _BREAK.finditer(text)]
    label = _LABEL.match(text)
    if label and not _AUTOMATIC.fullmatch(text, 0, breaks[0][0] if breaks else len(text)):
        breaks = sorted([(label.end() - 1, label.end()), *breaks])
    pieces = []
    start = 0
    opens_line = True
    for end, following in [*breaks, (len(text), len(text))]:
        part = text[start:end]
        if part.strip():
            key = " ".join(_LETTERS.findall(part.casefold()))
            pieces.append(_Piece(start, start + len(part.rstrip()), part, key, opens_line))
            opens_line = False
        opens_line = opens_line or bool(text[end:following].strip(" "))
        start = following
    return pieces


def _common_run(pieces: list[_Piece], common: set[str]) -> list[_Piece]:
    return list(takewhile(lambda piece: piece.key in common, pieces))


def _frame(texts: list[list[_Piece]], counts: Counter[str]) -> set[str]:
    """Return the keys of the voiceless passages that open or close most of the texts."""
    anywhere = Counter[str]()
    apart = Counter[str]()
    least = max(_FEWEST_TEXTS, _MOST * len(texts))
    common = {key for key, count in counts.items() if count >= least}
    for pieces in texts:
        head = _common_run(pieces, common)
        if len(head) == len(pieces):
            continue
        tail = _common_run(pieces[::-1], common)[::-1]
        for run, border in ((head, len(head)), (tail, -len(tail))):
            # An export may put the question before each answer.
            said = " ".join(piece.text for piece in run if not piece.text.endswith("?"))
            # A sentence that opens a text may take a side in any words, as in "Build the tram."
            is_statement = said.endswith("!") or (run is head and said.endswith("."))
            if len(said) <= _LONGEST_FOOTER and not is_statement and not _VOICE.search(said):
                anywhere.update(piece.key for piece in run)
                apart.update(piece.key for piece in run if pieces[border].opens_line)
    return {
        key
        for key, count in anywhere.items()
        if count >= _NEARLY_ALL * len(texts) or apart[key] >= _MOST * len(texts)
    }


def _own_part(text: str, pieces: list[_Piece], shared: set[str], frame: set[str]) -> Span:
    start = 0
    end = len(text)
    # A "Re:" line may stand on either side of the greeting, and a footer of the signature.
    for _ in range(2):
        pieces = [piece for piece in pieces if piece.end > start and piece.start < end]
        n_head = _count_header(pieces, shared, frame)
        n_tail = _count_footer(pieces[n_head:], shared, frame)
        if n_head + n_tail >= len(pieces):
            break
        pieces = pieces[n_head : len(pieces) - n_tail]
        span = _without_courtesies(text, max(start, pieces[0].start), min(end, pieces[-1].end))
        if span == (start, end):
            break
        start, end = span
    return start, end


def _is_boilerplate(piece: _Piece, shared: set[str], frame: set[str]) -> bool:
    if piece.key in frame or _AUTOMATIC.fullmatch(piece.text):
        return True
    if piece.key not in shared or _SIDE.search(piece.text):
        return False
    return bool(_CLERICAL.match(piece.text) or _DISCLAIMER.search(piece.text))


def _count_header(pieces: list[_Piece], shared: set[str], frame: set[str]) -> int:
    count = 0
    in_disclaimer = False
    for piece in pieces:
        # A disclaimer's first sentence shows what the rest of its line is.
        in_disclaimer = in_disclaimer and not piece.opens_line and piece.key in shared
        if _is_boilerplate(piece, shared, frame):
            in_disclaimer = in_disclaimer or bool(_DISCLAIMER.search(piece.text))
        elif not in_disclaimer or _SIDE.search(piece.text):
            break
        count += 1
    return count


def _count_footer(pieces: list[_Piece], shared: set[str], frame: set[str]) -> int:
    count = 0
    for depth, piece in enumerate(reversed(pieces), 1):
        if _is_boilerplate(piece, shared, frame):
            if count == depth - 1 or _DISCLAIMER.search(piece.text):
                count = depth
            continue
        is_far = pieces[-1 - count].end - piece.start > _LONGEST_FOOTER
        if is_far or piece.key not in shared or _SIDE.search(piece.text):
            break
    return count


def _without_courtesies(text: str, start: int, end: int) -> Span:
    """Narrow a span to what stands between "Dear Sir," and "Yours faithfully"."""
    greeting = _GREETING.match(text, start, end)
    if greeting and not _VOICE.search(greeting["name"]):
        rest = text[greeting.end() : end].lstrip()
        if rest:
            start = end - len(rest)
    for sign_off in _SIGN_OFF.finditer(text, max(start + 1, end - _LONGEST_SIGNATURE), end):
        name = text[sign_off.end() : end]
        is_shouted = name.isupper() and len(name.split()) > 3
        if not (is_shouted or _PROSE.search(name) or _VOICE.search(name)):
            return start, start + len(text[start : sign_off.start()].rstrip())
    return start, end
