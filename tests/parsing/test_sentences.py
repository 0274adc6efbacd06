import random
import textwrap

import pytest

from skarg.parsing._sentences import split_sentences

# Each case lists its sentences, which are joined by a space.
PROSE = [
    ["Dr. Lee met Mrs. Park.", "They left."],
    ["Pain fell by 2.5 points (P = .03 vs. 0.4).", "Sleep did not change."],
    ["Lee et al. (2019) disagree, as do Kim et al., who saw none.", "See Fig. 2 and No. 7."],
    ["It was shown by Lee et al.", "However, it is false."],
    ["The U.S. Senate voted.", "It failed in the U.S.", "The vote was close."],
    ["J. R. Smith wrote it.", "We chose plan B.", "It worked."],
    ["Some cities, e.g. Paris, ban it.", "The answer is no.", "Others agree."],
    ["It works.[3]", "It is cheap. [4, 5]", "It lasts [REF].", "Buy it."],
    ['She said, "Stop."', '"Why?" he asked.', "(Nobody knew.)", "Really?!", "Yes."],
    ["We waited... and waited.", "Then it came...", "It was late."],
    ["Write to help@example.org or see www.example.org/a.Html today.", "Thanks."],
    ["Levels of E. coli rose.", "mRNA fell.", "25 patients left."],
    ["1. Act now.", "2. Pay later."],
    ["i paid it.", "they called again!", "why?"],
    ["So it is .", "We agree ."],
    ["Él llegó.", "Ökonomen warnen."],
]


def sentences(text):
    return [text[start:end] for start, end in split_sentences(text)]


@pytest.mark.parametrize("expected", PROSE, ids=lambda case: case[0][:20])
def test_prose(expected):
    assert sentences(" ".join(expected)) == expected


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_headings_lists_and_paragraphs(newline):
    expected = [
        "Results",
        "The plan saved money in every district that tried it.",
        "Reasons:",
        "- it is cheap",
        "- it is quick",
        "No stop here",
        "and none here",
    ]
    text = newline.join(expected[:5]) + newline * 2 + (newline * 2).join(expected[5:])
    assert sentences(text) == expected


@pytest.mark.parametrize("width", [40, 55, 72, 80, 100])
def test_hard_wrapping_changes_no_boundary(width):
    expected = [
        "The council asked Mayor Lee and Dr. Park to review the Northern Line plan in March 2020.",
        "Costs rose by 2.5 percent, which Transport Minister Jones blamed on steel.",
        "We must act before the Easter break.",
    ] * 3
    text = "A heading\n" + textwrap.fill(" ".join(expected), width)
    assert [" ".join(s.split()) for s in sentences(text)] == ["A heading", *expected]


def test_stops_with_no_space_after_them():
    assert sentences("It failed.The next one worked.") == ["It failed.", "The next one worked."]
    assert sentences("很好。走吧！") == ["很好。", "走吧！"]


@pytest.mark.parametrize("text", ["", " \n\t", "\ufeff"])
def test_blank_text_has_no_sentence(text):
    assert split_sentences(text) == []


def test_spans_partition_any_text():
    rng = random.Random(0)
    pieces = [*"..!?\"')([]\n\n\r\t    -…。\xa0\u2028\x1c", "Dr", "The", "word", "3", "[1]", "e.g"]
    for _ in range(2000):
        text = "".join(rng.choices(pieces, k=rng.randrange(30)))
        found = sentences(text)
        assert all(s and s == s.strip() for s in found), repr(text)
        assert "".join("".join(found).split()) == "".join(text.split()), repr(text)


def test_a_list_is_refused():
    with pytest.raises(TypeError, match="not a list"):
        split_sentences(["One."])
