import random
import re
from itertools import pairwise

import pytest

from skarg.discussions._private import private_spans

LETTER = (
    "The pool taught three generations of my family to swim, and the town has nowhere else to go"
    " in winter. "
)
# Each detail is written as {kind:text}.
MARKED = [
    "Write to {email:a.quill+pool@mail.example.org}, or {email:QUILL@EXAMPLE.COM}.",
    "Use {email:quill at example dot org} or {email:quill(at)example.org} for replies.",
    "Ring {phone:01632 960001}, {phone:(020) 7946 0958} or {phone:+44 (0)7700 900456}.",
    "Call {phone:(202) 555-0143}, {phone:202.555.0143} or {phone:2025550143}.",
    "{phone:1-800-555-0199}",
    "Comment made by {name:ada quill}. The person here is old. A comment made by the mayor hurt.",
    "It is {phone:0491 570 156}, abroad {phone:+353 20 913 0000}. My phone is {phone:555-0143}.",
    "I live at {address:7b Larch Road} and own {address:Flat 2, 31 St. Mark's Crescent}.",
    "We rent {address:1200 W 5th Ave, Apt 3}, Dayton {postcode:45402}, and {address:PO Box 12}.",
    "i live at {address:9 larch close} and walk there",
    "{address:12 LARCH WAY} floods.",
    "In {postcode:ZZ9 9ZZ}, {postcode:zz99zz}, {postcode:K1A 0B1} and {postcode:D02 X285} too.",
    "From Dubbo {postcode:NSW 2830} and Dayton, Ohio {postcode:45402-1234}, zip {postcode:45403}.",
    "Keep it.Sincerely,{name:Ada Quill Dayton, OH} {postcode:45402}",
    "Keep it.\n\nKind regards,\n{name:ada quill}",
    "Keep it.\nYours faithfully\n{name:Dr. Ngozi van Okoro}\n\nPS The roof leaks.",
    "Keep it open.\n\n{name:Zoë Brzezinska}\n{name:Chair, Friends of the Pool}",
    "Keep it open!{name:Ada QuillDayton OH}",
    "Keep it open - {name:Tom}",
    "Keep it open. Thanks, {name:Priya}",
    "Keep it open. {name:J. Baker}\n\nSent from my iPhone",
    "Thank you for your work,- {name:Tom F. Baker IV}",
    "Keep it.\n\n{name:TOM AND MARY BAKER}",
    "Save these:\nLarch Lido\nYew Baths\n\nSincerely,\n{name:Ada Quill}",
    "I live at {address:16 S. Larch dr}. in the {postcode:45402}.",
    "Keep it.\rSincerely,\r{name:A.M.Q}.",
    LETTER + "\n\n{name:Xiaoting}",
    LETTER + "Keep it\r\r-{name:Kyle Preston}",
    LETTER + "{name:Raj Singh}",
    "my name is {name:ada quill} and i swim daily",
    "My name is {name:Ada M. Quill}. I swim daily.",
    "I'm {name:Wei Chen}, a nurse. I, {name:Tom Baker}, object.",
    "I am {name:Ada Quill} of {address:3 Larch Row}, {postcode:ZZ9 9ZZ}, and I swim.",
    "{name:Tom Baker}\n{address:3 Larch Row}\n\nDear Sir, the pool matters.",
]
PUBLIC = [
    "The junction of Larch Lane and the A40 London Road is unsafe.",
    "Docket EPA-HQ-OA-2018-0259-9322, Docket ID 12345, 83 FR 18768 and Executive Order 13792.",
    "On 01/02/2020, 01.02.2020 10:30 or 2020-02-01, from 0900-1700, in 2019-2020.",
    "It costs $2500000000, £1,250,000 or 25000 a year for 300 000 people.",
    "Dear Secretary Zinke, I am Catholic. I am Against. I am Very Angry. I AM OPPOSED.",
    "I am Christian and I am Native American. This is Trump's doing.",
    "In 2019 Larch Lane had 20 mph signs and 2 cars on the road.",
    "Take the 16 Larch Road bus past 3 National Park signs and 2 Supreme Court judges.",
    "I sincerely hope not. With regards to parking, no. Thanks, great work",
    "Some roads are worse, e.g. Larch Rd, Birch Rd",
    "Ideas:\n- Speed Cameras\n- Parking",
    LETTER + "Save The Pool",
    LETTER + "Thank You",
    LETTER + "Good Luck",
    LETTER + "TOM BAKER IS WRONG AND IT WILL NOT WORK",
    "Not in my name and not at this price.",
    "See https://example.org/2025550143/ZZ99ZZ on H1B 3rd year visas.",
    "",
]


def marked(text):
    for start, end, kind in reversed(private_spans(text)):
        text = f"{text[:start]}{{{kind}:{text[start:end]}}}{text[end:]}"
    return text


@pytest.mark.parametrize("expected", MARKED + PUBLIC)
def test_details_are_found_and_nothing_else(expected):
    assert marked(re.sub(r"\{\w+:(.*?)\}", r"\1", expected)) == expected


def test_spans_are_ordered_and_disjoint():
    words = re.sub(r"\{\w+:|\}", "", " ".join(MARKED + PUBLIC)).split(" ")
    rng = random.Random(0)
    for _ in range(500):
        text = "".join(word + rng.choice(["", " ", " ", "\n"]) for word in rng.sample(words, 12))
        spans = private_spans(text)
        assert all(0 <= start < end <= len(text) for start, end, _ in spans)
        assert all(first[1] <= second[0] for first, second in pairwise(spans))
