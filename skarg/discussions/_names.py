"""Finding a writer's own name, in a signature or an introduction. Other people's names stay."""

import re
from collections.abc import Iterator
from functools import cache

import regex
from nicknames import NickNamer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from skarg._text import Span, is_word

_ALSO_NAMES = {"bill", "de", "mill", "will", "may", "co", "side", "back", "front", "top", "long"}
_ORDINALS = {"first", "third", "fire", "well", "bottom"}
FUNCTION_WORDS = set(ENGLISH_STOP_WORDS) - _ALSO_NAMES - _ORDINALS
# What slogans, addressees and descriptions of oneself begin with.
_OTHER_WORDS = """yes save stop protect preserve leave remove reopen open close support oppose
opposed vote say reject abolish defund ban let don't dont just god bless thank thanks sincerely
regards respectfully yours best dear hello hi sent see attached attachment shame sorry
secretary president senator governor mayor councillor councilor council commissioner
commissioners administrator minister chair director sir madam concerned resident citizen
anonymous national american british pro anti head chief senior ps good great happy
international"""
_PLACES = {"road", "rd", "street", "lane", "avenue", "centre", "center", "county", "city", "school"}
_NO_NAME = FUNCTION_WORDS | set(_OTHER_WORDS.split())
_TITLES = {"mr", "mrs", "ms", "miss", "mx", "dr", "prof", "rev", "cllr"}
_INFLECTED = re.compile(r"\w{3,}(?:s|ed|ing|tion|ment|ity|ful|ible|able)")
_PEOPLE = re.compile(r"\w+(?:ish|ese|ic|ist|an|ed|ing|ly|ive)")

_TITLE = r"(?:(?:Mrs?|Ms|Mx|Dr|Prof|Rev|Cllr|St)\.|\p{L}\.)"
_WORD = r"\p{Lu}[\p{L}\p{M}'’-]{0,30}+"
_PARTICLE = r"(?:van|von|de[lnr]?|d[aiu]|l[ae]|bin|al|el|ap)"
_NAME = (
    rf"(?:{_TITLE} ?){{0,3}}+{_WORD}(?: {{1,2}}(?:{_TITLE} ?|{_PARTICLE} ){{0,3}}+{_WORD}){{0,4}}+"
)
_ANY_CASE = regex.compile(
    rf"(?:{_TITLE} ?){{0,3}}[\p{{L}}'’-]{{1,30}}+(?: (?:{_TITLE} )?[\p{{L}}'’-]{{1,30}}+){{0,3}}+"
)
_CAPITALS = regex.compile(_NAME)
_WORDS = regex.compile(r"\p{L}[\p{L}\p{M}'’-]*+")
_INTRODUCTION = re.compile(
    r"\b(?:(?P<plain>my (?:full |first |last |sur)?name(?: is|['’]?s|:)|our names are"
    r"|(?<![a-z] )(?:(?:full|your|first|last) )?(?:sur)?name ?:|i am called"
    r"|(?:^|(?<=[.\n] ))(?:comment|response|form) (?:made|completed|filled in) (?:by|for))"
    r"|i am|i['’]?m|this is|i,|myself,?|from:|(?:submitted|signed) by:?) {1,2}",
    re.IGNORECASE,
)
_SIGN_OFF = re.compile(
    r"(?:sincerely|faithfully|regards|respectfully(?: submitted)?|yours(?: truly)?|cordially"
    r"|wishes|signed|(?P<weak>thanks|thank you|cheers|best))(?: yours)?"
    r"(?:[ )]?[,\r\n]|[.!:;]| (?=[A-Z])|(?-i:(?=[A-Z][a-z])))[\s,~–—-]{0,12}",
    re.IGNORECASE,
)
_OPENING = regex.compile(
    r"(?:(?<!\b\p{L})\.|[!?\r\n\0\"”)]|[\s,][~–—-]|—|(?<=(?i:thanks|thank you)) "
    r"|(?<=(?i:thanks|you|consideration|attention|time|comments?)),)"
    r"[\s~–—-]*+(?=\p{L})"
)
_SIGNATURE = regex.compile(
    rf"(?:[^\p{{L}}?!]|\p{{Lu}}[\p{{L}}\p{{M}}'’-]*+|(?:{_PARTICLE}|of|and|for|the|at|in)\b"
    r"|(?<=\d)\p{L}++|\p{L}\.|(?<=\p{L}\.)\p{L}\b|(?:resident|citizen|student|owner|voter|retired"
    r"|age)\b)*+"
)
_PIECE = regex.compile(r"\w(?:[^\0\r\n]*\w)?")
_MARKUP = re.compile(r"</?[a-z][^<>]{0,80}>|&nbsp;|Sent from my \w+|\b[Xx]{1,3}\s{0,3}$")
_LINE_END = re.compile(r"[ .]{0,3}(?:[,\r\n\0]|$)")
_BEFORE_DETAIL = regex.compile(
    rf"\b(?P<name>{_WORD}(?: (?:\p{{Lu}}\. )?{_WORD}){{1,2}})[\s,<(]{{1,4}}$"
)
_DETAIL = re.compile(r"\0+")
_SHOUTED = re.compile(r"\b(?:IS|ARE|TO|NOT|OUR|YOU|YOUR|WE|THIS|IT|THEM|BE|WILL)\b")
_LONGEST_SIGNATURE = 200
_SHORTEST_LETTER = 100


def own_names(text: str) -> list[Span]:
    """Return where the writer is named, in a text that has NULs in place of the other details."""
    text = _MARKUP.sub(lambda mark: "\n" * len(mark[0]), text)
    return [*_introductions(text), *_signed(text), *_last_words(text), *_before_details(text)]


@cache
def _given_names() -> set[str]:
    names = NickNamer()
    return {*names.nickname_lookup, *names.canonical_lookup}


def _is_name(words: list[str]) -> bool:
    """Tell by its words alone whether a phrase with capitals is a person's name."""
    keys = [word.lower() for word in words[:3]]
    if len(keys) > 1 and keys[0] in _TITLES:
        return True
    if keys[1:2] == ["and"]:
        return keys[0] in _given_names() - _NO_NAME and keys[-1] in _given_names()
    whole = [key for key in keys if len(key) > 1]
    if not whole or not _NO_NAME.isdisjoint(whole[:2]) or keys[0] == "i":
        return False
    if not _PLACES.isdisjoint(whole[1:2]):
        return False
    if whole[0] in _given_names():
        return True
    if len(keys) == 1 or any(word[1:3].isupper() for word in words[:2]):
        return False
    has_initial = len(whole) < len(keys) and keys[0] != "a"
    return has_initial or any(_is_rare(key) for key in whole[:2])


def _may_be_name(words: list[str]) -> bool:
    """Tell whether nothing speaks against a name, since the lists lack many that are common."""
    keys = [word.lower() for word in words]
    if len(words) not in (2, 3) or not all(word.istitle() for word in words):
        return False
    return not any(key in _NO_NAME or key in _PLACES or _INFLECTED.fullmatch(key) for key in keys)


def _is_lone_name(words: list[str]) -> bool:
    return len(words) == 1 and words[0].istitle() and _is_rare(words[0].lower())


def _is_rare(word: str) -> bool:
    return not all(is_word(part) for part in re.findall(r"\w\w+", word))


def _leading_name(pattern: "regex.Pattern[str]", text: str, start: int) -> list[Span]:
    """Return the words of a name that starts at ``start``, up to the first that is none."""
    match = pattern.match(text, start)
    words = []
    for word in _WORDS.finditer(text, start, match.end() if match else start):
        key = re.split("['’]", word[0].lower())[0]
        is_initial = len(word[0]) == 1 and (key not in "ai" or text.startswith(".", word.end()))
        if key in _NO_NAME and not is_initial:
            break
        words.append(word.span())
    return words


def _introductions(text: str) -> Iterator[Span]:
    for cue in _INTRODUCTION.finditer(text):
        spans = _leading_name(_CAPITALS, text, cue.end())
        if cue["plain"] and len(spans) < 2:
            # Without capitals, only the words themselves show where a name ends.
            spans = _leading_name(_ANY_CASE, text, cue.end())
            if spans and not _LINE_END.match(text, spans[-1][1]):
                spans = spans[:2]
        words = [text[start:end] for start, end in spans]
        if words and (cue["plain"] or _introduces(cue[0].lower(), words)):
            yield spans[0][0], spans[-1][1]


def _introduces(cue: str, words: list[str]) -> bool:
    """Tell "I am Ada" from "I am Catholic" and "This is Ada's fault"."""
    first = words[0].lower()
    if words[-1].endswith(("'s", "’s")) or (words[0].isupper() and len(words) == 1):
        return False
    if cue.startswith("this"):
        return len(words) > 1 and first in _given_names()
    if _PEOPLE.fullmatch(first) and (len(words) == 1 or first not in _given_names()):
        return first in _given_names() - {"christian"}
    return _is_name(words) or _may_be_name(words) or _is_lone_name(words)


def _signed(text: str) -> Iterator[Span]:
    """Yield what follows "Yours sincerely", wherever that stands."""
    for sign_off in _SIGN_OFF.finditer(text):
        spans = _leading_name(_ANY_CASE, text, sign_off.end())
        if spans and _signs(sign_off, [text[a:b] for a, b in spans], spans[-1][1]):
            end = spans[-1][1]
            yield from _pieces(text, sign_off.end(), len(text) if _is_rest(text, end) else end)


def _signs(sign_off: re.Match[str], words: list[str], end: int) -> bool:
    """Tell "Sincerely, ada quill" from "I sincerely hope" and "Thanks, great work"."""
    text = sign_off.string
    ends_line = bool(_LINE_END.match(text, end))
    is_name = words[0].istitle() and _is_name(words)
    if not any(mark in sign_off[0] for mark in ",\r\n"):
        return not sign_off["weak"] and words[0].istitle() and (is_name or _is_rest(text, end))
    if not sign_off["weak"]:
        return ends_line or is_name
    is_last = len(text) - end < 4 and all(word.istitle() for word in words)
    return is_last or (ends_line and _is_name(words))


def _last_words(text: str) -> Iterator[Span]:
    """Yield a name that follows the last sentence, with the titles and places after it."""
    for opening in _OPENING.finditer(text, max(len(text) - _LONGEST_SIGNATURE, 0)):
        if _is_signature(text, opening[0], opening.end()):
            yield from _pieces(text, opening.end(), len(text))
            return


def _is_signature(text: str, opening: str, start: int) -> bool:
    opens_line = "\n" in opening or "\r" in opening
    has_dash = opening.rstrip().endswith(("-", "–", "—", "~"))
    if (has_dash or opens_line) and _ANY_CASE.fullmatch(text[start:].rstrip()):
        words = _WORDS.findall(text, start)
        if words[0].lower() in _given_names() | _TITLES and _is_rare(words[-1].lower()):
            return True
    name = _CAPITALS.match(text, start)
    if not name or not _is_rest(text, name.end()):
        return False
    words = _WORDS.findall(name[0])
    sign_off = _SIGN_OFF.search(text, name.end())
    if sign_off and not sign_off["weak"]:
        # Before "Sincerely", a name is the writer's only if it comes again.
        return words[0] in text[sign_off.end() :] and _is_name(words)
    if _is_name(words) or (has_dash and _is_lone_name(words)):
        return True
    if start < _SHORTEST_LETTER or text.rstrip().endswith((".", "!")):
        return False
    follows_sentence = opening[0] in ".!?"
    if opening[0] == "," or (follows_sentence and opens_line):
        return _may_be_name(words) or _is_lone_name(words)
    return (follows_sentence or (has_dash and opens_line)) and _may_be_name(words)


def _is_rest(text: str, start: int) -> bool:
    """Tell whether all that follows could end a signature, as a title and a town do."""
    if len(text) - start > _LONGEST_SIGNATURE or not _SIGNATURE.fullmatch(text, start):
        return False
    return not _SHOUTED.search(text, start)


def _before_details(text: str) -> Iterator[Span]:
    """Yield the names that stand right before an address or a number, as in a letterhead."""
    for detail in _DETAIL.finditer(text):
        match = _BEFORE_DETAIL.search(text, max(detail.start() - 80, 0), detail.start())
        words = match["name"].split() if match else []
        # Two capitals at the end are a state's, as in "Austin TX".
        if match and words[0].lower() in _given_names() - _NO_NAME and len(words[-1]) > 2:
            yield match.span("name")


def _pieces(text: str, start: int, end: int) -> Iterator[Span]:
    return (piece.span() for piece in _PIECE.finditer(text, start, end))
