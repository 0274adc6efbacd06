"""Finding personal details: email addresses, phone numbers, addresses, postcodes and own names.

Every repetition in these patterns is bounded or cannot be entered twice, so time is linear.
"""

import re

from skarg.discussions._names import FUNCTION_WORDS, own_names

_EMAIL = re.compile(
    r"(?<![\w%+-])[\w%+-][\w.%+'’-]{0,63}(?:@ ?| @ | ?[(\[]at[)\]] ?)(?:[\w-]{1,63}\.){1,4}"
    r"(?:[a-z]{2,24}|[A-Z]{2,24}|Com)"
    r"|\b[\w.]{1,64}(?:@| at )(?i:gmail|hotmail|yahoo|aol|icloud)"
    r"(?:(?: dot |\.)com|(?<!k)\b(?!\.\w))"
    r"|\b[\w.]{1,64} at \w{1,63} dot (?:com|org|net|edu|gov|co dot uk)\b"
)
# The lookarounds keep out parts of docket numbers, sums and links.
_PHONE = re.compile(
    r"(?=[\d(+])(?<![\d$£€=])(?<!\d[-.,/])(?<![A-Z]-)(?:"
    r"(?:\+?1[ .-]?)?(?:\([2-9]\d\d\)[ -]?|[2-9]\d\d(?:[./–-] ?| - | (?!\d{3} \d000)))\d{3}"
    r"(?:[ .–-]| - )?\d{4}"
    r"|(?:\+|\b00)[1-9]\d{0,2}[ .-]?(?:\(\d{1,4}\) ?)?\d(?:[ .-]?\d){6,11}"
    r"|(?<![\w/-])(?!\d\d[ .-]\d\d[ .-]\d{4}\b|0\d[03]0 ?- ?\d{4}\b)"
    r"\(?0[1-9]\d{0,3}\)?(?:[ -]?\d){6,8}(?<=[\d ()-]{10})"
    r"|(?<![\w/#-])1?[2-9]\d\d[2-9]\d{3}(?!000)\d{3}"
    r")(?![-.,]?\d)"
)
_CALLED = re.compile(
    r"\b(?:(?:tele)?phone|tel|mobile|mob|cell|fax|whatsapp|my number|(?:call|ring|text|reach) me)"
    r"(?: (?:number|no|is|on|at)){0,3}[ .:#]{1,3}(?P<detail>\d(?:[ .-]?\d){6,11})\b",
    re.IGNORECASE,
)

_STREET = (
    "street|st|road|rd|avenue|ave|av|lane|ln|close|drive|boulevard|blvd|crescent|cres|terrace"
    "|gardens|mews|dr|parkway|pkwy|hwy|ct|cir|pl"
)
# These are everyday words too, so they count only with a capital.
_OTHER_STREET = (
    "Way|Court|Place|Circle|Square|Sq|Grove|Row|Hill|Green|Park|Walk|View|Rise|Parade|Trail|Loop"
    "|Highway|Plaza|Quay|Wharf|Croft|Ridge|Heights|Cottages|Meadows?|Chase|End|Cove|Pike|Ter"
)
_COMPASS = r"(?:[NS]\.?[EW]\b|[NSEW]\b|North\b|South\b|East\b|West\b)"
_FLAT = r"(?:\b(?i:flat|apt|apartment|unit|suite|ste)\.? ?#?|#)\d{1,5}[A-Za-z]?\b"
_ADDRESS = re.compile(
    rf"(?:{_FLAT},? )?(?<![\d$£€])(?<!\d[.,:])(?<!\b[A-Z])"
    r"(?P<number>\d{1,5}[A-Za-z]?(?:[-/]\d{1,4})?),? "
    r"(?P<street>(?:(?:[^\W\d_][\w'’-]{0,24}|\d{1,3}(?i:st|nd|rd|th)|(?:[NSEW]|St)\.) ){1,4}?)"
    rf"(?:(?i:{_STREET})|{_OTHER_STREET}|{_OTHER_STREET.upper()})"
    rf"(?: (?i:{_STREET}))?(?![a-z])(?!(?<=[A-Z])[A-Z])(?:\.? {_COMPASS})?(?:\.?,? {_FLAT})?"
)
_BOX = re.compile(r"\b(?:P\.? ?O\.?|post office) ?box #?\d{1,6}", re.IGNORECASE)
_LIVES_AT = re.compile(r"(?:\b(?:at|of|address(?: is)?:?|no\.?|number) |\n)$", re.IGNORECASE)
_NO_HOUSE = re.compile(
    r"\b(?:(?:route|bus|section|question|option|phase|ward|page|junction|highway|the|all) \d"
    r"|(?:in|since|by|from|until|before|after|during|march|april|may|june|july|\w+ber|\w+ary"
    r"|august) (?:19|20)\d\d\b)\w*$",
    re.IGNORECASE,
)
_MEASURES = """mph kph km mile miles metre metres meter meters foot feet ft yard yards minute
minutes min mins hour hours day days week weeks month months year years am pm times percent
million billion lane lanes way ways car cars bus buses people homes houses new main major
national state supreme federal district circuit"""
_NO_STREET = FUNCTION_WORDS | set(_MEASURES.split()) - {"main", "new", "state"}

_STATE = (
    "A[KLRZ]|C[AOT]|D\\.?C\\.?|DE|FL|GA|HI|I[ADLN]|K[SY]|LA|M[ADEINOST]|N[CDEHJMVY]|O[HKR]|P[AR]"
    "|RI|S[CD]|T[NX]|UT|V[AT]|W[AIVY]"
)
_STATE_NAME = (
    "Alabama|Alaska|Arizona|Arkansas|California|Colorado|Connecticut|Delaware|Florida|Georgia"
    "|Hawaii|Idaho|Illinois|Indiana|Iowa|Kansas|Kentucky|Louisiana|Maine|Maryland|Massachusetts"
    "|Michigan|Minnesota|Mississippi|Missouri|Montana|Nebraska|Nevada|Hampshire|Jersey|Mexico"
    "|York|Carolina|Dakota|Ohio|Oklahoma|Oregon|Pennsylvania|Island|Tennessee|Texas|Utah|Vermont"
    "|Virginia|Washington|Wisconsin|Wyoming"
)
_ZIP = r"\d{5}(?:-\d{4})?(?![-,.]?\d)"
_ZIP_CODE = re.compile(rf"(?<![\d$£€])(?<!\d[-.,]){_ZIP}")
_BEFORE_ZIP = re.compile(
    rf"(?:(?<!Docket )(?<!Comment )(?<!Order )\b(?!(?<![a-z,] )(?:ID|IN|OR)\b)(?:{_STATE})"
    rf"|, ?(?i:{_STATE})|(?i:{_STATE_NAME}|\bzip(?: ?code)?(?: is| of)?|\blive in(?: the)?"
    r"|\bresident of|\bin the))[\s.,:(]{0,3}$"
)
_AFTER_ZIP = re.compile(r" (?:zip|resident\b)", re.IGNORECASE)
_POSTCODE = re.compile(
    r"\b(?:[A-Z]{1,2}\d[A-Z\d]? {0,2}\d[ABD-HJLNP-UW-Z]{2}"  # United Kingdom
    r"|[A-Za-z]{2}\d[A-Za-z\d]? ?\d(?!1st|2nd|3rd|hr|yr|(?<=1)st|(?<=2)nd|(?<=3)rd|th)"
    r"[abd-hjlnp-uw-z]{2}"
    r"|(?i:[ABCEGHJ-NPRSTVXY]\d[A-Z][ -]?\d[A-Z]\d)"  # Canada
    r"|(?:[AC-FHKNPRTV-Y]\d\d|D6W) ?[AC-FHKNPRTV-Y](?=[A-Z]{0,2}\d)[\dAC-FHKNPRTV-Y]{3}"  # Ireland
    r"|(?i:NSW,? 2\d|(?:Vic|Victoria),? 3\d|(?:Qld|Queensland),? 4\d|SA,? 5\d|WA,? 6\d"  # Australia
    r"|(?:Tas|Tasmania),? 7\d|NT,? 08|(?-i:ACT),? 2[69])\d\d)\b"
)
_NAMED_POSTCODE = re.compile(r"\bpost(?:al)? ?code(?: is)?:? (?P<detail>\d{4,5})\b", re.IGNORECASE)
_TOWN_AND_ZIP = re.compile(rf"[.,]{{0,2}}\s(?:[A-Z][a-z]{{1,20}},? ){{0,3}}(?P<detail>{_ZIP})")
_DIGIT = re.compile(r"\d")
_SIGN_OF_EMAIL = re.compile(r"@|[(\[]at[)\]]| dot ")
_LINK = re.compile(r"(?:https?://|www\.)\S+")
_LOOK_BACK = 30

_Detail = tuple[int, int, str]


def private_spans(text: str) -> list[_Detail]:
    """Return the start, end and kind of each personal detail, in order and without overlaps.

    The kinds are "email", "phone", "address", "postcode" and "name". A name is the writer's own,
    in a signature or an introduction. Titles and towns in a signature count as part of it.

    >>> private_spans("My name is Ada Quill. Ring 01632 960001.")
    [(11, 20, 'name'), (27, 39, 'phone')]
    """
    details = []
    if _SIGN_OF_EMAIL.search(text):
        details += [(*match.span(), "email") for match in _EMAIL.finditer(text)]
    if _DIGIT.search(text):
        details += _numbered_details(_LINK.sub(lambda link: " " * len(link[0]), text))
    details = _without_overlaps(details)
    names = [(start, end, "name") for start, end in own_names(_blanked(text, details))]
    return _without_overlaps(details + names)


def _numbered_details(text: str) -> list[_Detail]:
    found = [(*match.span(), "phone") for match in _PHONE.finditer(text)]
    found += [(*match.span("detail"), "phone") for match in _CALLED.finditer(text)]
    found += [(*match.span(), "address") for match in _BOX.finditer(text)]
    found += [(*match.span(), "postcode") for match in _POSTCODE.finditer(text)]
    found += [(*match.span("detail"), "postcode") for match in _NAMED_POSTCODE.finditer(text)]
    for match in _ZIP_CODE.finditer(text):
        if _ends_with(_BEFORE_ZIP, text, match.start()) or _AFTER_ZIP.match(text, match.end()):
            found.append((*match.span(), "postcode"))
    for match in _ADDRESS.finditer(text):
        if _is_address(match):
            found.append((*match.span(), "address"))
            code = _TOWN_AND_ZIP.match(text, match.end())
            if code:
                found.append((*code.span("detail"), "postcode"))
    return found


def _is_address(match: re.Match[str]) -> bool:
    """Tell "14 Sample Close" from "2 cars on the road" and "In 2019 Mill Lane"."""
    text = match.string
    words = match["street"].split()
    if _ends_with(_NO_HOUSE, text, match.end("number")):
        return False
    if any(word.lower() in _NO_STREET and word != "The" and len(word) > 1 for word in words):
        return False
    if not any(word.islower() and word[0].isalpha() for word in words):
        return not match["street"].isupper() or not match[0][-1].islower() or len(words[0]) == 1
    has_postcode = _POSTCODE.search(text, match.end(), match.end() + _LOOK_BACK)
    return len(words) < 3 and bool(has_postcode or _ends_with(_LIVES_AT, text, match.start()))


def _ends_with(pattern: re.Pattern[str], text: str, end: int) -> bool:
    return bool(pattern.search(text, max(end - _LOOK_BACK, 0), end))


def _without_overlaps(details: list[_Detail]) -> list[_Detail]:
    """Join the details that overlap, under the kind of the first."""
    kept: list[_Detail] = []
    for start, end, kind in sorted(details):
        if kept and start < kept[-1][1]:
            start, earlier_end, kind = kept.pop()
            end = max(end, earlier_end)
        kept.append((start, end, kind))
    return kept


def _blanked(text: str, details: list[_Detail]) -> str:
    pieces = []
    done = 0
    for start, end, _ in details:
        pieces += [text[done:start], "\0" * (end - start)]
        done = end
    return "".join(pieces) + text[done:]
