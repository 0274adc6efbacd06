"""Telling conditional support and suggestions from other answers, by their words."""

import re

_SENTENCE = re.compile(r"[^.!?\n]+")
_IF = (
    r"(?:(?<!even )(?<!as )(?<!what )(?<!wonder )(?<!see )(?<!know )(?<!sure )(?<!especially )if"
    r"(?! (?:not|any\w*|only|possible|necessary|needed|you (?:ask|like|will))\b)|assuming"
    r"|subject to)"
)
_PROVIDED = (
    r"(?:(?<!for )[as][so] long as(?! (?:possible|it takes|(?:i|we|anyone) (?:can remember|live"
    r"|have (?:lived|been|known))|i've|before|\d))|on (?:the |one )?condition|with the proviso"
    r"|(?:conditional|contingent) (?:up)?on|provid(?:ed|ing) that"
    r"|(?:(?<=, )|(?<=\bonly )|(?<=\bbut )|^)provid(?:ed|ing) (?:the|there|it|they|we|you|no)\b)"
)
_ACCEPTS = (
    r"(?:(?:i|we)(?:'d|'m|'ll|'re| am| are| would| could| can| will| might| may| do)?"
    r"(?: (?:only|be|also|fully|still|probably|happily|reluctantly|gladly|all)){0,3} "
    r"(?:support(?:ive)?|accept|agree|back|approve|welcome|favou?r|in favou?r|for (?:it|this|the)"
    r"|vote (?:yes|for (?:it|th\w+))|live with|go along|happy|willing|ok|okay|fine|open to"
    r"|on board)"
    r"|(?:do not|don't|would not|wouldn't|won't) (?:mind|object|oppose)|(?:no|not a) "
    r"(?:objections?|problem)"
    r"|(?:is|are|be|'s|seems?|sounds?) (?:only |all )?(?:fine|ok|okay|acceptable|alright"
    r"|a good idea)"
    r"|(?:has|have|get) my (?:support|vote)|(?:could|might|can) work)"
)
_YES = (
    r"(?:yes|yeah|ok|okay|fine|sure|agreed?|support|in favou?r|acceptable|maybe|perhaps|possibly"
    r"|happy|(?:a )?(?:good|great) idea|go ahead)"
)
_REFUSES = (
    r"(?:(?:not|n't|cannot|never) (?:be )?(?:support|accept|agree|back|approve|in favou?r|vote for"
    r"|go ahead|acceptable|the way|a good idea)|opposed?|object|"
    r"(?:am|are|'m|'re|vote|voting) against"
    r"|^against|(?:should|must)(?: not|n't)|(?:^|please )(?:do not|don't) (?!think|see|know))"
)
_PRAISE = (
    r"(?:good|great|best|reasonable|sensible|hopeful|welcome|in support|supportive|makes sense"
    r"|(?:should|can) (?:be allowed|go ahead|close|stay))"
)
_CONDITION = re.compile(
    rf"^\W*(?:{_YES}\b(?:(?!because|since).){{0,60}}?\b(?:{_IF}|{_PROVIDED}|provid(?:ed|ing) "
    rf"(?:the|there|it|they|we|no))"
    rf"|(?:but )?only (?:if|(?:when|once|after)(?!.{{80}}))|no\W+(?:not )?unless|not "
    rf"(?:unless|until|without)"
    r"|(?:it |that )?depends (?:on )?(?:whether|if))\b"
    rf"|, [as][so] long as (?!i can\b)|\bbut only (?:if|when|once|after|where|with)\b|\bon "
    rf"(?:the |one )?condition that\b"
    rf"|(?<!\bif )(?<!\bthey )\b{_ACCEPTS}\b(?:(?!\b(?:because|that|as|since"
    rf"|and)\b)[^;]){{0,100}}?\b"
    rf"(?:{_IF}|provid(?:ed|ing) (?:the|there|it|they|we|no))\b"
    rf"|\b(?:{_ACCEPTS}|{_PRAISE})\b.{{0,150}}?\b(?:{_PROVIDED}|only if)"
    rf"|(?:\b{_IF}\b|{_PROVIDED}).{{3,150}}?\b(?:i|we)(?:'d| would| could| might| will| can)"
    r"(?: \w+)?(?<!not)(?<!never) (?:support(?:ive)?|accept|agree|in favou?r|vote yes)\b"
    rf"|{_REFUSES}\b.{{0,100}}?\b(?:unless|until)\b"
    rf"|\b(?:unless|until)\b.{{0,150}}?\b(?:i|we)\b.{{0,12}}?{_REFUSES}"
    r"|\b(?:should|must) only\b.{0,60}?\b(?:if|when|once)\b"
    rf"|^\W*(?:close|build|do|keep) (?:it|them|this)\b.{{0,30}}?(?:{_PROVIDED}|only if)"
    rf"|^\W*{_PROVIDED}(?:(?!\b(?:will|should)\b)[^,]){{0,80}}$"
    rf"|^\W*{_PROVIDED}[^,]{{0,150}}(?:,? (?:then )?{_YES}\b|.{{0,20}}(?:{_ACCEPTS}|{_PRAISE}))"
)
_HAS_CONDITION = re.compile(
    r"\b(?:if|unless|until|only|without|long as|provi[ds]|condition|contingent|assuming"
    r"|subject to|depends)"
)

_PROPOSES = re.compile(
    r"\bwhy (?:not (?!me|us|\W*$)|(?:don't|can't|couldn't) (?:you|we|they|the council)\b)"
    r"|\b(?:how about|what if (?:we|you))\b|\bwhat about (?:an?|\w+ing)\b"
    r"|\b(?:would|might|may|'d) be (?:\w+ )?(?:better|best|beneficial|wiser|cheaper|sensible"
    r"|helpful|useful"
    r"|good|nice|great) (?:to|if)\b|\bwould(?:n't it| it not| it) be (?:better|possible|cheaper)"
    r"|\b(?:i|we)(?:'d| would)?(?: also| strongly)? (?:suggest|propose|recommend)\b"
    r"(?! (?:that )?(?:you|the \w+) (?:vote|reject|withdraw|approve|adopt))"
    r"|\b(?:my|one|a|another) (?:suggestion|idea|option|alternative|compromise)(?: is| would be|:)"
    r"|\b(?:a better|an alternative) (?:idea|way|option|solution|plan|approach) (?:is|would)"
    r"|\b(?:have|has) (?:you|they|anyone|the \w+) (?:considered|thought (?:of|about)|looked "
    r"(?:at|into))"
    r"|\b(?:perhaps|maybe|alternatively|instead),? (?:\w+ ){1,3}(?:could|should|can)\b"
    r"|\b(?:you|we|they|council) (?:could|should) (?:also |instead )?(?:consider|try|look into)\b"
    r"|\b(?:should|could)\b.{0,100}\binstead\W*$|\bwould help\W*$"
    r"|^\W*(?:there (?:should|needs to) be|need (?!to\b|i\b))|^"
    r"(?!.*\b(?:wh\w+|how|is|are)\b).*\binstead\b.*\?"
    r"|^\W*(?:could(?:n't)?|can (?:we|you|they)) (?!.{0,20}\b"
    r"(?:imagine|explain|tell|believe|really|see|be (?:any )?(?:more|worse))\b).*\?"
)
_OPENER = (
    r"^[\W\d]*(?:(?:please|also|and|or|just|maybe|perhaps|instead|alternatively|then),? ){0,2}"
)
# Verbs that ask for something new. "Keep", "close" and their like take a side instead.
_ASKS = re.compile(
    rf"{_OPENER}(?P<verb>add|improve|install|introduce|provide|build|create|increase"
    rf"(?! (?:in|traffic|pollution))|adjust|change|reduce|lower"
    r"|extend|widen|fix|repair|resurface|move|relocate|replace|invest|spend|use|try|consider|offer"
    r"|encourage|enforce|charge|subsidi[sz]e|put|set up|turn|convert|share(?! this)|merge|hire"
    r"|train|limit"
    r"|restrict|raise|reinstate|upgrade|promote|focus|make(?! (?:no mistake|america|sure|it count"
    r"|the right|your))|re-?open(?=.* (?:on|at|for|in) )|open(?=.* (?:on|at|for|days?|later) )"
    r"|allow)"
    r" (?!(?:of|is|are|was|has|in traffic|me|simply|yourself|your (?:head|brain|common))\b)"
)
_WISHES = re.compile(
    rf"{_OPENER}(?:an? )?(?:more|better|improved|cheaper|wider|\d+ ?mph) "
    r"(?!.*\b(?:is|are|was|were|has|have|had|will|would|means?|than|i|importantly|off)\b)"
    r"(?!traffic(?! calm| light| warden)|pollution|congestion|cars|time|noise|stress|difficult"
    r"|fuel)"
)
_INSTEAD = re.compile(
    rf"{_OPENER}(?!(?:i|we|you|it|they|the|this|he|she|but|no|instead)\b)"
    rf"(?!.*\b(?:ha(?:ve|s|d) to|is|are|will|now)\b)\w.*\binstead\W*$"
)
_LONGEST_SENTENCE = 600


def is_conditional(text: str) -> bool:
    """Tell whether a text supports or accepts something only on a condition.

    >>> is_conditional("Fine, as long as it is free."), is_conditional("If it shuts, we all lose.")
    (True, False)
    """
    sentences = _SENTENCE.findall(_plain(text))
    return any(_CONDITION.search(each) for each in sentences if _HAS_CONDITION.search(each))


def is_suggestion(sentence: str, topic: str = "") -> bool:
    """Tell whether a sentence proposes something. A demand in the topic's own verb does not.

    >>> is_suggestion("Build a bypass."), is_suggestion("Build it!", "We should build a bypass")
    (True, False)
    """
    sentence = _plain(sentence[:_LONGEST_SENTENCE])
    if _PROPOSES.search(sentence) or _INSTEAD.match(sentence):
        return True
    if sentence.rstrip().endswith("?") and not sentence.startswith(("maybe", "perhaps")):
        return False
    topic_words = re.findall(r"\w+", topic.lower())
    demand = _ASKS.match(sentence)
    if demand:
        return demand["verb"] not in topic_words
    return bool(_WISHES.match(sentence)) and "more" not in topic_words


def _plain(text: str) -> str:
    return re.sub(r"[^\S\n]+", " ", text.lower().replace("’", "'"))
