"""Short exchanges put together from ArgKP and ExplaGraphs, which teach connectives and links.

Their statements are real, and labelled as for or against; only the joining words are ours.
"""

import csv
import random
import re
from collections import defaultdict
from pathlib import Path

from skarg import Component, Document, Link
from skarg.linking import UNLABELLED
from training_data.framings import DENYING

# By claim and by side, the statements.
Sides = defaultdict[str, defaultdict[str, list[str]]]

_REFUTING = (
    "That is false: {}", "That is wrong, because {}", "This is not true, since {}", "Not so: {}",
    "That is simply untrue. {}", "I disagree: {}", "No. {}", "Nonsense. {}", "On the contrary, {}",
    "This is a myth: {}", "But {}", "However, {}", "Yet {}", "In fact, {}",
    "That is a mistake, as {}",
    "This ignores that {}", "They are wrong: {}", "I do not think so, because {}", "In reality, {}",
    "Still, {}", "Nevertheless, {}", "This is misleading. {}", "That argument fails, because {}",
)  # fmt: skip
_CONCEDING = (
    "Admittedly, {}", "Of course, {}", "It is true that {}", "Some say that {}", "Granted, {}",
    "Critics argue that {}", "One might object that {}", "Sure, {}", "Opponents claim that {}",
    "Some people believe that {}", "To be fair, {}", "It is often said that {}", "Certainly, {}",
)  # fmt: skip
_BACKING = (
    "{}", "{}", "{}", "After all, {}", "That is because {}", "That is true: {}", "I agree: {}",
    "This is right, since {}", "Indeed, {}", "For one thing, {}", "The reason is that {}",
    "Yes. {}", "In fact, {}", "Moreover, {}", "Besides, {}",
)  # fmt: skip
# A wording that starts with ~ goes on in the sentence before.
_BECAUSE = (
    "~ because {}", "~ because {}", "~ because {}", "~, because {}", "~, because {}", "~, since {}",
    "~ since {}", "~, as {}", "~ as {}", "~: {}", "~, given that {}", "~, simply because {}",
)  # fmt: skip
_THEREFORE = (
    "~, so {}", "~, so {}", "~ so {}", "~, and so {}", "~, and therefore {}", "~; therefore, {}",
    "~, which is why {}", "Therefore, {}", "So {}", "That is why {}", "For this reason, {}",
)  # fmt: skip
_BUT = ("~, but {}", "~, but {}", "~ but {}", "~, yet {}", "~; however, {}", "~, but in fact {}")
# A statement that joins clauses itself would teach the miner to leave them joined.
_CONNECTIVE = re.compile(
    r"\b(because|since|as|so|but|therefore|thus|hence|although|though|however)\b|[.;:!?]\s+\w", re.I
)
# Each step is its wordings, its side and its target among the steps.
_THESIS = (("{}",) * 6 + ("I think {}", "I believe that {}"), "claim", None)
_MAIN_CLAUSE = (("~, {}",), "claim", None)
_SHAPES = (
    [_THESIS, (_BACKING, "for", 0)],
    [_THESIS, (_REFUTING, "against", 0)],
    [_THESIS, (_BACKING, "for", 0), (_REFUTING, "against", 1)],
    [_THESIS, (_CONCEDING, "against", 0), (_REFUTING, "for", 1)],
    [
        _THESIS,
        (_BACKING, "for", 0),
        (_CONCEDING, "against", 0),
        (_REFUTING, "for", 2),
        (_BACKING, "for", 0),
    ],
    [_THESIS, (_BECAUSE, "for", 0)],
    [_THESIS, (_BECAUSE, "for", 0), (_CONCEDING, "against", 0), (_BUT, "for", 2)],
    [(("{}",), "for", 1), (_THEREFORE, "claim", None)],
    [(("Since {}", "Because {}", "As {}", "Given that {}"), "for", 1), _MAIN_CLAUSE],
    [(("Although {}", "While {}", "Even though {}"), "against", 1), _MAIN_CLAUSE],
)
_SHARES = (3, 4, 3, 3, 3, 4, 2, 2, 1, 1)
_REPLY_SHARES = (5, 9, 2, 1, 0, 2, 0, 0, 0, 1)


def _sides(corpora: Path) -> tuple[Sides, list[str]]:
    """Return the statements for and against each claim, and the claims that have many."""
    sides: Sides = defaultdict(lambda: defaultdict(list))

    def add(claim: str, statement: str, agrees: bool) -> None:
        if not _CONNECTIVE.search(claim) and not _CONNECTIVE.search(statement):
            sides[claim]["for" if agrees else "against"].append(statement)

    with (corpora / "argkp" / "arguments_train.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            add(row["topic"], row["argument"], row["stance"] == "1")
    topics = list(sides)
    for line in (corpora / "explagraphs" / "train.tsv").read_text("utf-8").splitlines():
        belief, argument, stance, *_ = line.split("\t")
        add(belief, argument, stance == "support")
    return sides, topics


def exchanges(corpora: Path, count: int, replies_only: bool = False) -> list[Document]:
    """Return ``count`` documents whose components have links, but no labels."""
    sides, topics = _sides(corpora)
    shares = _REPLY_SHARES if replies_only else _SHARES
    rng, beliefs, documents = random.Random(int(replies_only)), list(sides)[len(topics) :], []
    while len(documents) < count:
        [shape] = rng.choices(_SHAPES, shares)
        claim = rng.choice(beliefs if len(shape) == 2 else topics)
        said = {"claim": [claim]} | sides[claim]
        if all(side in said for _, side, _ in shape):
            documents.append(_exchange(shape, said, rng))
    return documents


def denials(corpora: Path, count: int) -> list[Document]:
    """Return documents in which a claim is supported by denying what is said against it."""
    sides = _sides(corpora)[0]
    rng = random.Random(2)
    claims = [claim for claim, said in sides.items() if said["against"]]
    documents = []
    for claim in rng.choices(claims, k=count):
        said = sides[claim]
        denied = rng.sample(said["against"], min(len(said["against"]), rng.choice([1, 2, 2])))
        reasons = [_denying(statement, rng) for statement in denied]
        reasons += rng.sample(said["for"], min(len(said["for"]), rng.choice([0, 0, 1])))
        rng.shuffle(reasons)
        text = ""
        parts = []
        for statement in (claim, *reasons):
            words = statement.strip(" .!")
            parts.append(Component(len(text), len(text + words), UNLABELLED))
            text += f"{words[0].upper()}{words[1:]}. "
        links = [Link(row, 0, "supports") for row in range(1, len(parts))]
        documents.append(Document(text.rstrip(), parts, links))
    return documents


def _denying(statement: str, rng: random.Random) -> str:
    words = statement.strip(" .!")
    return rng.choice(DENYING).strip("[].").format(words[0].lower() + words[1:])


def _exchange(shape: list, said: dict[str, list[str]], rng: random.Random) -> Document:
    text, parts, links = "", [], []
    for wordings, side, target in shape:
        lead, words = rng.choice(wordings).removesuffix("{}"), rng.choice(said[side]).strip(" .!")
        first = words[0].upper() if lead.endswith(". ") or not lead else words[0].lower()
        text = text.removesuffix(". ") + lead[1:] if lead.startswith("~") else text + lead
        parts.append(Component(len(text), len(text + words), UNLABELLED))
        text += f"{first}{words[1:]}. "
        if target is not None:
            agrees = (side == "against") == (shape[target][1] == "against")
            links.append(Link(len(parts) - 1, target, "supports" if agrees else "attacks"))
    return Document(text.rstrip(), parts, links)
