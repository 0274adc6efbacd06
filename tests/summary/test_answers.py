import pytest

from skarg.discussions._answers import agrees, closed_answer, plain_answer

PLAIN = {
    "empty": """| |-|...|N/A| n.a. |#N/A|<p>None</p>|<br>|NULL|-9|999|[removed]|(blank)|Not stated
        |No further comments at this time.|Nothing to add, thanks!|Prefer not to say
        |See attached file(s)|Please find attached our response.|Comments attached|As above
        |Please see the attached letter from the Anglers' Club.|See my answer to Q3|Same as before
        |Attached are the comments of Acme Ltd|See previous|Did not answer|Absolutely nothing""",
    "neither": """?|???|🤔|I don’t really know|Dont know|Not quite sure.|No strong views either way
        |Yes/No|yes and no|Undecided|Neither for nor against|Maybe|No idea, sorry|It depends""",
    "for": """Y|YESSS!|Yes please|Yep, definitely|Of course|👍🏽|👍👍|+1|Yes, it should
        |I couldn't agree more|We fully support this proposal.|No objection|I'm all for it
        |Tend to agree|Great idea!|Yes - see attached|**Yes**|100% agree|I do not object
        |Agree strongly""",
    "against": """n|Nooo|No, no, NO!|Certainly not|No thank you|👎|Nope. Nothing to add|Never ever
        |I do not agree at all|We strongly object to these plans|Not in favor|I can't support it
        |I don't think so|No it shouldn't|Couldn't disagree more|Not a good idea|Dead against""",
    None: """No cars|No one asked us.|Yes, but who pays?|No, I agree|Nothing works|Not for profit
        |I support the nurses|I oppose the closure|See the damage|None of this is fine.
        |See attached letter from us opposing it|I don't fully agree|No more|Нет
        |See attached. The tram is a waste.|I don't know why you want it|Yeah right|Unknown costs
        |Well said|20 mph""",
}


def cases(table):
    return [(text.rstrip(), key) for key, texts in table.items() for text in texts.split("|")]


@pytest.mark.parametrize(("text", "expected"), cases(PLAIN))
def test_a_plain_answer(text, expected):
    assert plain_answer(text) == expected


CLOSED = {
    "empty": "|Not Answered|N/A",
    "neither": "3 - Neither agree nor disagree|Neither support or oppose|Don't know / no opinion",
    "for": "Strongly agree|Support|TRUE|1. Yes|Agree (4)|a) In favour|Yes, build it|Supportive",
    "against": "5 - Strongly oppose|Object|FALSE|Do not support|1=Disagree|No - leave it as it is",
    None: "1|-1|+1|2.0|100|Option B|Other|Kept with alterations|Removed|Very satisfied",
}


@pytest.mark.parametrize(("text", "expected"), cases(CLOSED))
def test_a_closed_answer(text, expected):
    assert closed_answer(text) == expected


REPLIES = {
    True: "+1|This.|^ this|Exactly!|Well said|I agree with you|You're right|👍|Yes, it is|So true",
    False: "-1|Rubbish|No, it won't.|Sorry, but I don't agree|That's just wrong|👎|Not true",
    None: """|No, build the tram|I agree it is too dear|I oppose the plan|No idea|No comment|Yes/No
        |I agree the tram should not be built.""",
}


@pytest.mark.parametrize(("text", "expected"), cases(REPLIES))
def test_a_bare_reply_answers_its_parent(text, expected):
    assert agrees(text) is expected
