"""The rules that keep a map from misquoting. Brackets mark the spans that a segmenter found."""

import random
import re
from itertools import pairwise

import pytest

from skarg import Component, Document, Link
from skarg._text import analyze
from skarg.mining._scope import with_scope
from skarg.mining._thesis import with_own_thesis


def unmarked(marked):
    spans = [
        (match.start() - 2 * n, match.end() - 2 * n - 2)
        for n, match in enumerate(re.finditer(r"\[.*?\]", marked, re.DOTALL))
    ]
    return re.sub(r"[][]", "", marked), spans


def quotes(marked):
    text, spans = unmarked(marked)
    analysis = analyze(text)
    widened = with_scope(analysis, spans)
    assert with_scope(analysis, widened) == widened
    return [text[start:end] for start, end in widened]


@pytest.mark.parametrize(
    "marked",
    [
        "I do not believe that [a supermarket would bring more jobs].",
        "I don’t think [the bypass will help].",
        "I hardly think [the bypass will help].",
        "I used to think that [the bypass would help].",
        "It is not clear that [a car park is the best use of the land].",
        "It is hard to argue that [a few spaces matter more than homes].",
        "It is a myth that [bats are blind].",
        "Nobody thinks [the toll is fair].",
        "Only a fool would conclude that [the toll is fair].",
        "There is scant evidence that [cameras deter thieves].",
        "Perhaps [the fee is too high].",
        "In the mayor's dreams, [the stadium pays for itself].",
        "Myth: [wind farms kill more birds than cats do].",
        "Critics claim [the lane is never used].",
        "According to the developer, [the field never floods].",
        "These results suggest that [the drug is safe].",
        "[The field never floods], says the council.",
        "[The field never floods], [the council says].",
        "[The field never floods] - which is nonsense.",
        "[The field never floods], [which is nonsense].",
        "[The field never floods], but I do not buy it.",
        "[The field never floods]. Or so we are told.",
        "[The field never floods]. Nonsense!",
        "The idea that [tolls cut traffic] is laughable.",
        "If [the school closes], [families will leave].",
        "[If the school closes], then [families will leave].",
        "If [the school closes] and [the bus is cut], [families will leave].",
        "[Families will leave] unless [the school stays open].",
        "[I support the plan], provided that [the trees stay].",
        "If the school closes, I think [families will leave].",
        "They say the roof leaks, and [the hall must close].",
        "[The field never floods], and that is a lie.",
        "I do not accept that:\n\n- [the hall is unsafe]\n- [repairs cost too much]",
        "The mayor wrote:\n\n[The lane is empty]. [It must go].",
        "It is not the case that [rents fell], [shops returned] and [crime dropped].",
        "[Only a fool would conclude that rents fell] and [shops returned].",
        "[The council says parking is free] and [buses are cheap].",
        "[Rents fell] and [shops returned] - which is nonsense.",
        "[Should the school close], [families will leave].",
        "[I support the plan], but only if [the trees stay].",
        "Is it true that [the hall is unsafe]?",
        "[The hall is unsafe]. [This is nonsense].",
        "[The hall is unsafe]. That is what they want you to think.",
        "As [if a mall would bring jobs]!",
        "Either [the fee goes up] or [the pool shuts].",
        "Just because [it is old] does not mean [it is unsafe].",
        "[I object] not because [it is ugly].",
        "[I do not accept] that [the hall is unsafe].",
        "Does anyone really believe that [the mall will bring jobs]?",
        "[The mall will bring jobs]?",
        "Do they think [we are fools] and [we will pay]?",
        "It is not true that [the hall is unsafe] and [repairs cost too much].",
        "[It is not true that the hall is unsafe] and [repairs cost too much].",
        "I doubt that [rents will fall], or that [shops will return].",
        "[I doubt that rents will fall], and that [shops will return].",
        "Opponents say [the lane is empty] because [it is too steep].",
        "[Opponents say the lane is empty] and [it slows the buses].",
        "[The lane is empty] and [it slows the buses], according to the mayor.",
        "The mayor said: “[The lane is empty]. [It slows the buses]. [It must go].”",
        '"[The lane must go]," the mayor told us.',
        "I do **not** believe that [the\nbypass will help].",
    ],
)
def test_a_statement_keeps_all_that_governs_it(marked):
    assert quotes(marked) == [unmarked(marked)[0].rstrip(".!")]


@pytest.mark.parametrize(
    "marked",
    [
        "I think that [we should act].",
        "However, in my opinion, [we should act]!",
        "There is no doubt that [we should act].",
        "Last but not least, I firmly believe [we should act].",
        "Much has been said, but [we should act].",
        "I drove a bus for years, so [we should act].",
        "Having weighed both sides, I believe that [we should act].",
        "[We should act], and I am writing to the mayor.",
        "I do not agree, for these reasons:\n- [The roof leaks]\n- [Delay is costly]",
        "- [We should act]\n- [Delay is costly]",
        "Although [it is costly], [we should act].",
        "[We should act] because [delay is costly] and [the roof leaks].",
        "[The roof leaks], which is why [we should act].",
        "[The roof does not leak] and [the walls are sound].",
        "[I do not think it will work], because [nobody cycles here].",
        "[Critics say it is costly], but [delay costs more].",
        "While [critics say it is costly], [delay costs more].",
        "[We should act]; [if we wait, the roof will fall].",
        "[We should act]. Thank you for reading.",
    ],
)
def test_what_the_writer_asserts_stays_as_it_was_found(marked):
    assert quotes(marked) == re.findall(r"\[(.*?)\]", marked)


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("However, I doubt that [it works].", ["I doubt that it works"]),
        (
            "Some say that [it is costly], but I am not sure [they have checked].",
            ["Some say that it is costly", "I am not sure they have checked"],
        ),
        (
            "[It is safe], says the council, but [the wall is cracked].",
            ["It is safe, says the council", "the wall is cracked"],
        ),
        (
            "Although some claim [it is safe], [the wall is cracked].",
            ["some claim it is safe", "the wall is cracked"],
        ),
        ("Even if [it is safe], [it is ugly].", ["Even if it is safe", "it is ugly"]),
        ("[the hall is cold]\n[the roof leaks]", ["the hall is cold", "the roof leaks"]),
        ("[It is cheap,] [but it is slow.]", ["It is cheap,", "but it is slow."]),
        ("[We should act] [because rents rose.]", ["We should act", "because rents rose."]),
        ("[I doubt that it fell,] [and that it rose]", ["I doubt that it fell, and that it rose"]),
        ("[It will shut] [unless we pay.]", ["It will shut unless we pay."]),
        ("[I do not think]\n[the roof leaks]", ["I do not think\nthe roof leaks"]),
    ],
)
def test_each_clause_keeps_its_own_frame(marked, expected):
    assert quotes(marked) == expected


@pytest.mark.parametrize("seed", range(5))
def test_any_spans_end_up_in_order_and_within_one_quote_each(seed):
    rng = random.Random(seed)
    words = 'I doubt that if , ; . ? “ ” " and but says they - not rents **fell** Nonsense. :\n'
    text = " ".join(rng.choices(words.split(" "), k=600))
    edges = sorted(rng.sample([match.span() for match in re.finditer(r"\w+", text)], 160))
    spans = [(first[0], last[1]) for first, last in zip(edges[::2], edges[1::2], strict=True)]
    widened = with_scope(analyze(text), spans)
    assert all(first[1] <= second[0] for first, second in pairwise(widened))
    assert all(any(a <= start and end <= b for a, b in widened) for start, end in spans)


def mapped(marked, roles, links=()):
    text, spans = unmarked(marked)
    parts = [
        Component(*span, "opinion", attributes={"role": role})
        for span, role in zip(spans, roles, strict=True)
    ]
    found = with_own_thesis(Document(text, parts, [Link(*link) for link in links]))
    found_links = [(link.source, link.target, link.label) for link in found.links]
    return [part.attributes["role"] for part in found.components], found_links


@pytest.mark.parametrize(
    "view",
    [
        "[Critics say cars bring trade].",
        "[The chamber of commerce insists that cars bring trade].",
        "[We are constantly told that cars bring trade].",
        "[According to the mayor, cars bring trade].",
        "[Cars bring trade, says the mayor].",
        "[Cars bring trade. Or so they say].",
        "Admittedly, [cars bring trade].",
        "Of course [cars bring trade].",
        "It is true that [cars bring trade].",
    ],
)
def test_the_answer_to_a_borrowed_view_takes_its_place_as_the_thesis(view):
    marked = f"{view} But [the street should close]. [It is dangerous]."
    found = mapped(marked, ["thesis", "claim", "premise"], [(1, 0, "attacks"), (2, 1, "supports")])
    assert found == (["claim", "thesis", "premise"], [(0, 1, "attacks"), (2, 1, "supports")])


@pytest.mark.parametrize(
    "marked",
    [
        "[I do not believe that cars bring trade].",
        "[Nobody thinks that cars bring trade].",
        "[The claim that cars bring trade is false].",
        "[It is a myth that cars bring trade].",
        "[Critics say cars bring trade, which is nonsense].",
        "[These results suggest that the drug is safe].",
        "[The council should say that the street will close].",
        "[Insurance claims should be paid within a month].",
        "[Although it is costly, we should act].",
        "Of course [we should act].",
    ],
)
def test_the_writers_own_view_stays_the_thesis(marked):
    assert mapped(marked, ["thesis"]) == (["thesis"], [])


def test_a_text_that_only_reports_has_no_thesis():
    marked = "[The mayor says the lane must go]. [It is empty]."
    found = mapped(marked, ["thesis", "premise"], [(1, 0, "supports")])
    assert found == (["claim", "premise"], [(1, 0, "supports")])
