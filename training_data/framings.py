"""Labelled statements put together anew, as people frame them in letters and opinion pieces.

The texts deny a view, mock it, concede it, or open with a bare stance under a heading.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from skarg import Component, Document, Link

# Brackets mark what belongs to the component.
DENYING = (
    "[I do not believe that {}].", "[I don't think {}].", "[It is not true that {}].",
    "[It is a myth that {}].", "[I doubt that {}].", "[It is far from clear that {}].",
    "[It is hard to believe that {}].", "[There is no evidence that {}].",
    "[I am not convinced that {}].", "[Nobody can seriously claim that {}].",
    "[The idea that {} is absurd].", "[It is wrong to say that {}].", "[I cannot agree that {}].",
    "[We reject the claim that {}].", "[It is nonsense to suggest that {}].",
)  # fmt: skip
_REPORTING = (
    "[Critics claim that {}].", "[We are told that {}].", "[Some people say {}].",
    "[According to the experts, {}].", "[{}, they say].", "[{}, or so we are told].",
    "[They would have us believe that {}].", "[It is often said that {}].", "[Supposedly {}].",
    "[Apparently {}].", "[The official line is that {}].", "[Your correspondent thinks that {}].",
    "[The usual story is that {}].", "[I keep hearing that {}].", "[Many assume that {}].",
    "[In their view, {}].", "[{}, according to the leaflet].", "[My neighbour insists that {}].",
)  # fmt: skip
_MOCKING = (
    "", "", "", "", "What a comfort.", "How convenient.", "Really?", "Pull the other one.",
    "We have heard it all before.", "Well, well.", "It sounds plausible.", "Think about that.",
)  # fmt: skip
_CONCEDING = (
    "Admittedly, [{}].", "Of course [{}].", "It is true that [{}].", "Yes, [{}].", "Sure, [{}].",
    "Granted, [{}].", "I accept that [{}].", "I understand that [{}].", "No doubt [{}].",
    "To be fair, [{}].", "Certainly, [{}].", "I admit that [{}].",
)  # fmt: skip
_TURNING = ("But [{}].", "But [{}].", "Yet [{}].", "However, [{}].", "Even so, [{}].")
_CLOSING = ("[{}].", "[{}].", "So [{}].", "The truth is that [{}].", "I think [{}].")
_STANCES = (
    "I oppose", "I oppose", "I object to", "I am against", "We oppose", "I strongly oppose",
    "I do not support", "I disagree with", "We object to", "I am opposed to", "I support",
    "I am in favour of", "We welcome", "I fully support", "I agree with", "Please reject",
)  # fmt: skip
_THINGS = (
    "plan", "plan", "plans", "proposal", "scheme", "change", "application", "idea", "closure",
    "development", "rule", "bill",
)  # fmt: skip
_HEADINGS = (
    "Comments", "My response", "Response", "Feedback", "Summary", "Introduction", "My view",
    "Consultation response", "Question 1", "Q3. Do you have any comments?", "Planning",
    "Re: your letter of 3 May", "Representation", "To the planning committee", "Dear Sir or Madam,",
    "Public comment", "Position", "Housing", "Transport", "1. General remarks", "LOCAL PLAN REVIEW",
)  # fmt: skip
_LONGEST_HEADING = 8


@dataclass
class _Statement:
    text: str
    label: str


@dataclass
class _Case:
    """A text's thesis with its reasons, and an objection with the answers to it."""

    heading: str
    thesis: _Statement
    reasons: list[_Statement]
    objection: _Statement | None
    answers: list[_Statement]


@dataclass
class _Said:
    """A statement in its wording. ``target`` is the place of another in the same text."""

    wording: str
    part: _Statement
    role: str
    target: int | None = None
    link: str = "supports"


def framings(documents: Sequence[Document], count: int) -> list[Document]:
    """Return ``count`` texts made from the statements of ``documents``, a fifth of each kind."""
    rng = random.Random(0)
    cases = list(_cases(documents))
    disputed = [case for case in cases if case.answers]
    made = []
    for number in range(count):
        shape = (_stance, _denial, _denied_objection, _mockery, _concession)[number % 5]
        case = rng.choice(cases if shape is _stance else disputed)
        heading = rng.choice([case.heading, rng.choice(_HEADINGS)])
        has_heading = rng.random() < (0.85 if shape is _stance else 0.3)
        made.append(_written(heading if has_heading else "", shape(case, rng), rng))
    return made


def _cases(documents: Sequence[Document]) -> Iterator[_Case]:
    for document in documents:
        parts = [_Statement(part.text, part.label) for part in document.components]
        roles = [part.attributes["role"] for part in document.components]
        if "thesis" not in roles:
            continue
        thesis = roles.index("thesis")
        reasons = [parts[row] for row in _sources(document, thesis, "supports")]
        objections = _sources(document, thesis, "attacks")
        answers = _sources(document, objections[0], "attacks") if objections else []
        first_line = document.text.partition("\n")[0]
        is_unmarked = len(first_line) < document.components[0].start
        is_heading = is_unmarked and len(first_line.split()) <= _LONGEST_HEADING
        if reasons:
            yield _Case(
                heading=first_line if is_heading else "",
                thesis=parts[thesis],
                reasons=reasons[:3],
                objection=parts[objections[0]] if objections else None,
                answers=[parts[row] for row in answers],
            )


def _sources(document: Document, target: int, label: str) -> list[int]:
    return [link.source for link in document.links if (link.target, link.label) == (target, label)]


def _backing(parts: list[_Statement], target: int, link: str = "supports") -> list[_Said]:
    return [_Said("[{}].", part, "premise", target, link) for part in parts]


def _stance(case: _Case, rng: random.Random) -> list[_Said]:
    words = f"{rng.choice(_STANCES)} {rng.choice(['the', 'the', 'this'])} {rng.choice(_THINGS)}"
    stance = _Statement(words, "proposal")
    return [_Said("[{}].", stance, "thesis"), *_backing(case.reasons, 0)]


def _denial(case: _Case, rng: random.Random) -> list[_Said]:
    denied = replace(case.objection, label="opinion")
    return [_Said(rng.choice(DENYING), denied, "thesis"), *_backing(case.answers, 0)]


def _denied_objection(case: _Case, rng: random.Random) -> list[_Said]:
    """To deny an objection is to support the thesis."""
    denied = replace(case.objection, label="opinion")
    reasons = _backing(case.reasons[: rng.randrange(3)], 0)
    denial = _Said(rng.choice(DENYING), denied, "premise", 0)
    answers = _backing(case.answers[: rng.randrange(3)], 1 + len(reasons))
    return [_Said("[{}].", case.thesis, "thesis"), *reasons, denial, *answers]


def _mockery(case: _Case, rng: random.Random) -> list[_Said]:
    wording = f"{rng.choice(_REPORTING)} {rng.choice(_MOCKING)}".strip()
    last = 1 + len(case.answers) + len(case.reasons)
    return [
        _Said(wording, case.objection, "claim", last, "attacks"),
        *_backing(case.answers, 0, "attacks"),
        *_backing(case.reasons, last),
        _Said(rng.choice(_CLOSING), case.thesis, "thesis"),
    ]


def _concession(case: _Case, rng: random.Random) -> list[_Said]:
    return [
        _Said(rng.choice(_CONCEDING), case.objection, "premise", 1, "attacks"),
        _Said(rng.choice(_TURNING), case.thesis, "thesis"),
        *_backing(case.reasons, 1),
    ]


def _written(heading: str, statements: list[_Said], rng: random.Random) -> Document:
    text = heading + rng.choice(["\n\n", "\n\n", "\n"]) if heading else ""
    share_of_breaks = rng.choice([0, 0, 0.4, 1])
    parts = []
    links = []
    for row, said in enumerate(statements):
        before, _, rest = said.wording.partition("[")
        inside, _, after = rest.partition("]")
        words = said.part.text
        if not words.startswith(("I ", "I'")):
            words = words[0].lower() + words[1:]
        quote = inside.format(words)
        quote = quote if before else quote[0].upper() + quote[1:]
        start = len(text + before)
        role = {"role": said.role}
        parts.append(Component(start, start + len(quote), said.part.label, attributes=role))
        text += before + quote + after + ("\n\n" if rng.random() < share_of_breaks else " ")
        if said.target is not None:
            links.append(Link(row, said.target, said.link))
    return Document(text.rstrip(), parts, links)
