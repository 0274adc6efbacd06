"""Whole answers that need no model: placeholders, "don't know", and a bare yes or no.

An answer is plain if it consists of the phrases below and of nothing else. They are written in
lower case and without apostrophes.
"""

import re
import unicodedata

from skarg._text import clean

_LONGEST = 300
_MOST_WORDS = 24

_I = r"(?:(?:i|we)(?: am| are| would| do| have to| must| wish to)? |im |id )?"
_DEGREE = (
    r"(?:strongly|totally|completely|fully|entirely|absolutely|definitely|certainly|firmly|very"
    r"|wholeheartedly|utterly|vehemently|really|respectfully|somewhat|slightly|mostly|partly"
    r"|partially|broadly|generally|largely|moderately|mildly|fairly|quite|very much|so|just"
    r"|simply|tend to|inclined to|lean|probably|most|dead|all|also|too|100|a little|a lot)"
)
_HOW = rf"{_I}(?:{_DEGREE} ){{0,2}}"
_NOT = r"(?:not|(?:do|can|could|would|will|am|are) ?not|dont|cant|couldnt|wouldnt|wont)(?: really)?"
_THIS = r"(?:it|this|that)"
_PLAN = r"(?:the|this|these|that|your)(?: proposed)? (?:proposal|plan|idea|rule|scheme|motion)s?"
_WHAT = rf"(?: (?:with|to|of))?(?: (?:{_THIS}|{_PLAN}|you))?(?: {_DEGREE}| at all)?"
_AGREE = rf"(?:agreed?|concur){_WHAT}"
_DISAGREE = rf"disagreed?{_WHAT}"
_SUPPORT = rf"(?:support(?:ed|ive)?|(?:in )?favou?r|in support|approved?|for|pro){_WHAT}"
_OPPOSE = rf"(?:opposed?|object(?:ion)?|against|disapprove|reject(?:ed)?|unsupportive){_WHAT}"
_THAT_IS = rf"(?:(?:{_THIS} is|thats|its|you are|youre|what) )?(?:an? )?(?:{_DEGREE} )?"
_SURELY = r"(?:absolutely|definitely|certainly|of course|probably|obviously)"
_ECHO = r"(?:it|they|we|i) (?:is|are|am|do|does|should|will|wo|would|must|can|ca)"
_PAPER = (
    r"(?:attach(?:ed|ments?)|enclosed|uploaded|above|below|previous|earlier|prior|last|files?"
    r"|documents?|letters?|pdf|comments?|answers?|responses?|submission|reply|e ?mail|before"
    r"|(?:q|question ?)[0-9]*[a-z]?)"
)
_PAPERS = rf"(?:(?:the|my|our) )?{_PAPER}(?: (?:{_PAPER}|the|my|our|to|in|for|is|are|s|[0-9]+))*"
_SENDER = r"(?: (?:submitted )?(?:from|by|of|on behalf of)(?: (?!opp|supp|obj|again|fav)\w+){1,9})?"

# The kinds of phrase. Those that open with "yes" or "no" answer whatever was said last.
_PHRASES = {
    "yes": [
        r"y|ye+s+|yea+h?|yep|yup|aye|ok|okay|sure|true|correct|indeed|exactly|precisely|100",
        rf"(?:hell|oh|a big) yes|(?:most )?{_SURELY}|for sure|by all means|{_I}think so",
        rf"yes {_ECHO}|{_HOW}{_AGREE}|{_I}{_NOT} agree more",
        rf"{_HOW}(?:support|second) {_THIS}",
    ],
    "no": [
        r"n|nope|nah|nay|never(?: ever)?|false|incorrect|no (?:way|chance)|(?:hell |oh )?no+",
        rf"(?:most )?{_SURELY} (?:not|no|no way)|not (?:at all|really|ever|a chance)|by no means",
        rf"under no circumstances|{_I}{_NOT} think so|{_I}think not|no {_ECHO}(?: ?not|nt)",
        rf"{_HOW}(?:{_DISAGREE}|{_NOT} {_AGREE})|{_I}{_NOT} disagree more",
    ],
    "for": [
        rf"{_HOW}(?:{_SUPPORT}|{_NOT} {_OPPOSE})|(?:{_I}have )?no objections?{_WHAT}",
        rf"{_THAT_IS}(?:good|great|excellent|brilliant) (?:idea|plan|proposal)",
    ],
    "against": [
        rf"{_HOW}(?:{_OPPOSE}|{_NOT} {_SUPPORT})|no support",
        rf"{_THAT_IS}(?:bad|terrible|awful|stupid|not a good) (?:idea|plan|proposal)",
    ],
    "yes_to_a_post": [
        rf"(?:so much )?this|well (?:said|put)|hear hear|spot on|seconded|amen|{_THAT_IS}true",
        r"(?:good|fair|great) point|me too|same here|(?:thats|that is|youre|you are|quite) right",
    ],
    "no_to_a_post": [
        rf"{_THAT_IS}(?:utter |total |complete )?(?:wrong|false|untrue|nonsense|rubbish|bullshit)",
        rf"{_THAT_IS}not (?:true|right|so|correct)",
    ],
    "neither": [
        rf"{_HOW}(?:{_NOT} (?:know|care|mind|say|decide|tell)|not (?:{_DEGREE} )?(?:sure|certain))",
        rf"{_HOW}(?:unsure|uncertain|undecided|neutral|indifferent|not bothered|on the fence)",
        rf"(?:{_I}have |absolutely )?no (?:strong |particular |real )?"
        r"(?:opinion|view|idea|preference|feeling)s?",
        r"dunno|idk|dk|maybe|perhaps|possibly|(?:it )?depends|abstain|mixed(?: feelings| views)?",
        rf"neither(?: (?:{_AGREE}|{_SUPPORT}|yes) n?or (?:{_DISAGREE}|{_OPPOSE}|no))?",
        rf"neither (?:{_DISAGREE}|{_OPPOSE}) n?or (?:{_AGREE}|{_SUPPORT})",
    ],
    "empty": [
        r"n ?a|nan|nil|null|none|blank|empty|missing|unknown|undefined|x+|test|skip(?:ped)?",
        r"deleted|removed(?: by \w+)?|redacted|withheld|illegible|unanswered|left blank",
        r"(?:comment|post|message) (?:deleted|removed)(?: by \w+)?",
        r"(?:not|none) (?:applicable|available|provided|given|answered|stated|specified|supplied)",
        rf"(?:{_I}have |absolutely )?(?:nothing(?: else| more| further| really| at all)?"
        r"|no(?: further| other| more| additional)? (?:answer|comment|response|reply|text|data)s?)"
        r"(?: to (?:add|say|make)| given| provided| needed)?",
        rf"(?:{_I}(?:prefer|rather) not(?: to)?|(?:did not|didnt|declined? to)) (?:say|answer)",
        rf"(?:see|refer to|find|as(?: per| in| stated| said)?|same as) {_PAPERS}{_SENDER}",
        rf"(?:(?:my|our) )?(?:{_PAPER} )?(?:is |are )?(?:attached|attachments?|enclosed)"
        rf"(?: (?:is|are|please find))?(?: {_PAPERS})?{_SENDER}|ditto|same",
    ],
    "filler": [
        r"please|pls|thanks|thank you(?: very much)?|sorry|but|and|or|well|either way|yet",
        r"at (?:this|the) (?:time|stage|moment)|to be honest",
    ],
}
_PHRASE = re.compile("|".join(f"(?P<{kind}>{'|'.join(each)})" for kind, each in _PHRASES.items()))
_SIDE = {"yes": "for", "for": "for", "no": "against", "against": "against", "neither": "neither"}
_YES_SIGN = re.compile(r"[👍✅✔✓☑💯]|:\+1:|:thumbsup:|(?<!\w)\+1\b")
_NO_SIGN = re.compile(r"[👎❌✖✗✘🚫⛔]|:-1:|:thumbsdown:")
_NOTHING = re.compile(r"(?i)\W*(?:absolutely )?(?:none|nothing|nil)(?: really| at all)?\W*")
_TAG = re.compile(r"</?(?:p|br|div|span)\s*/?>|&nbsp;")
_BLANK = re.compile(r"[\s.\-–—_/#*]*|\s*(?:-[0-9]+|9{2,})(?:\.0)?\s*")
_PAUSE = re.compile(rf",(?! {_ECHO})|[;:!?]|(?<!\b[a-z])\.|\s[-–—]+\s")
_NUMBER = re.compile(r"[\W\d]*\d[\W\d]*")
_SCALE_POINT = re.compile(r"^\W*(?:\d+\b|[a-zA-M][.)]\s)[\s.):=\-–—]*|[\s(\[=:\-–+]+\d+[)\]]?\s*$")


def plain_answer(text: str) -> str | None:
    """Return "empty", "neither", "for" or "against" for an answer that needs no model."""
    if _BLANK.fullmatch(_TAG.sub("", text)):
        return "empty"
    kinds = _kinds(text)
    if kinds is None or kinds & {"yes_to_a_post", "no_to_a_post"}:
        return None
    if not kinds:
        return "neither"
    sides = {_SIDE[kind] for kind in kinds if kind in _SIDE}
    if len(sides) > 1:
        # "Yes/No" is undecided, but "No, I agree" has a side that takes reading.
        return "neither" if re.fullmatch(r"(?i)(?:yes|no|and|or|y|n|\W)+", text) else None
    if sides:
        return sides.pop()
    return "empty" if "empty" in kinds else None


def says_none(text: str) -> bool:
    """Tell a bare "None" or "Nothing", which takes no side but does answer an open question."""
    return len(text) <= _LONGEST and bool(_NOTHING.fullmatch(text))


def closed_answer(text: str) -> str | None:
    """Return the same for a cell of a closed question, such as "5 - Strongly oppose"."""
    if _NUMBER.fullmatch(text):
        return None
    label = _SCALE_POINT.sub("", text)
    if label.strip().casefold() == "removed":  # Here it is an option, not a moderator's mark.
        return None
    # An option may explain itself, as in "Yes, keep it open".
    opening = re.split(r"[,:(]|\s[-–—]\s", label)[0]
    if _kinds(label) is None and _kinds(opening) in ({"yes"}, {"no"}, {"for"}, {"against"}):
        return plain_answer(opening)
    return plain_answer(label)


def agrees(reply: str) -> bool | None:
    """Tell whether a bare reply agrees with the post that it answers. Others give None.

    An opening "No," decides nothing, since "No, keep it open" may well support its parent.
    """
    kinds = {"no"} if reply.strip() == "-1" else _kinds(reply) or set()
    says_yes = bool(kinds & {"yes", "yes_to_a_post"})
    says_no = bool(kinds & {"no", "no_to_a_post"})
    if says_yes == says_no or kinds & {"for", "against", "neither"}:
        return None
    return says_yes


def _kinds(text: str) -> set[str] | None:
    """Return the kinds of phrase that a text consists of, or None if it says anything else."""
    if len(text) > _LONGEST:
        return None
    text = _NO_SIGN.sub(", no,", _YES_SIGN.sub(", yes,", text))
    text = re.sub(r"['’‘`]", "", unicodedata.normalize("NFKC", clean(text)).casefold())
    clauses = [re.findall(r"[^\W_]+", clause) for clause in _PAUSE.split(text)]
    if sum(map(len, clauses)) > _MOST_WORDS:
        return None
    kinds = set()
    for words in clauses:
        while words:
            # The longest phrase wins, so that "no idea" is not "no".
            for end in range(len(words), 0, -1):
                phrase = _PHRASE.fullmatch(" ".join(words[:end]))
                if phrase:
                    break
            else:
                return None
            kinds.add(str(phrase.lastgroup))
            words = words[end:]
    return kinds
