"""Train the general miner: first its encoder, then its heads on the encoder as it is bundled.

    python -m training_data.train sources corpora work

``corpora`` holds ``argkp`` and ``explagraphs``; CDCP is found as ``load_cdcp`` finds it.
Each step keeps its result in the folder ``work``, and is skipped if that is there.
"""

import argparse
import re
import zlib
from dataclasses import replace
from pathlib import Path

from sklearn.pipeline import Pipeline

import skarg
from skarg import ArgumentMiner, Component, Document, Link
from skarg._encoders import find_bundled
from skarg._utils.composites import last_step
from skarg.datasets import load_cdcp
from skarg.mining._parts import explainer
from training_data.documents import load
from training_data.encoder_files import save_encoder, save_tuned
from training_data.exchanges import exchanges
from training_data.layouts import in_short_paragraphs, unbroken, with_headings
from training_data.tuning import EncoderTuner
from training_data.written import load_written

NAME = "skarg-general-1"
BASE = "sentence-transformers/all-MiniLM-L6-v2"
PLAIN_LABELS = {
    "policy": "proposal",
    "value": "opinion",
    "testimony": "experience",
    "fact": "fact",
    "reference": "fact",
}
_RESET = ("batch_size", "learning_rate", "max_epochs", "warm_start")
_CLAUSE = re.compile(
    r"\s*(?:(?:and|but|or|so|because|since|however|also|therefore|thus)\b,?\s+)*(.*?)[\s.,;:!]*",
    re.IGNORECASE | re.DOTALL,
)


def plain_cdcp(subset: str) -> list[Document]:
    """Return CDCP with everyday names for its labels, and one type of link."""
    return [
        Document(
            comment.text,
            [Component(c.start, c.end, PLAIN_LABELS[c.label]) for c in comment.components],
            [Link(link.source, link.target, "supports") for link in comment.links],
        )
        for comment in load_cdcp(subset).documents
    ]


def by_guideline(document: Document) -> Document:
    """Take leading connectives and final punctuation out of CDCP's components."""
    spans = [_CLAUSE.fullmatch(document.text, c.start, c.end).span(1) for c in document.components]
    parts = [
        replace(part, start=start, end=end) if start < end else part
        for part, (start, end) in zip(document.components, spans, strict=True)
    ]
    return replace(document, components=parts)


def split(documents: list[Document]) -> tuple[list[Document], list[Document]]:
    """Return the documents that the encoder learns from, and a tenth that it never sees."""
    held = [zlib.crc32(document.text.encode()) % 10 == 0 for document in documents]
    seen, unseen = ([d for d, h in zip(documents, held, strict=True) if h == v] for v in (0, 1))
    return seen, unseen


def tune(base: Path, documents: list[Document], path: Path) -> None:
    """Fine-tune ``base`` into ``path``. From a file, it learns on the 8-bit states it will give."""
    if not path.exists():
        varied = [d if i % 5 else in_short_paragraphs(d) for i, d in enumerate(documents)]
        tuned = EncoderTuner(base, 4, batch_size=6, max_epochs=2, random_state=0, verbose=True)
        save_tuned(find_bundled(base), tuned.fit(varied)._network_.top, path)


def train_miner(
    seen: list[Document], unseen: list[Document], encoder: Path, **settings: object
) -> ArgumentMiner:
    """Train the heads, which pick their epochs and their calibration on ``unseen`` alone."""
    miner = ArgumentMiner(encoder=encoder, random_state=0, verbose=True)
    miner.set_params(
        classifier="drop",
        segmenter__batch_size=12,
        segmenter__max_epochs=5,
        linker__links__batch_size=24,
        linker__links__max_epochs=5,
        linker__links__ridge=2,
        linker__links__label_weight=3,
        linker__links__structure="forest",
        linker__links__constraints=["out_degree", "cycles"],
    )
    miner.set_params(**settings)
    # The encoder reads a heading with what follows it, and other breaks in other windows.
    seen = [
        *(d if i % 5 else with_headings(d) for i, d in enumerate(seen)),
        *map(unbroken, [each for each in seen if "\n" in each.text][::4]),
        *map(in_short_paragraphs, seen[::6]),
    ]
    # As one group, the seen documents are more than half of the data, which is never held out.
    return miner.fit(seen + unseen, groups=[-1] * len(seen) + list(range(len(unseen))))


def teach_replies(
    miner: ArgumentMiner, seen: list[Document], unseen: list[Document], replies: list[Document]
) -> None:
    """Go on with the linker alone, which else takes "That is false, because" for support."""
    graphs, linker = miner.linker_
    documents = replies + seen + unseen
    groups = [-1] * (len(replies) + len(seen)) + list(range(len(unseen)))
    linker.set_params(warm_start=True, max_epochs=2, batch_size=24, learning_rate=0.002)
    linker.fit(graphs.transform(documents), documents, groups=groups)


def train_explainer(documents: list[Document]) -> Pipeline:
    """Train the classifier whose fragments explain labels. It grows with ``documents``."""
    model = explainer(0)
    texts = [part.text for document in documents for part in document.components]
    return model.fit(texts, [part.label for document in documents for part in document.components])


def for_release(miner: ArgumentMiner, encoder: str = NAME) -> ArgumentMiner:
    """Name the bundled encoder, and put back the settings that suit a user's few documents."""
    for name in ("segmenter", "classifier", "linker"):
        setattr(miner, name, None)
    miner.encoder = miner.segmenter_.encoder = miner.linker_[0].encoder = encoder
    miner.verbose, miner.random_state = False, None
    for part in (miner.segmenter_, miner.linker_, miner.classifier_):
        model = last_step(part)
        usual = type(model)().get_params()
        model.set_params(**{name: usual[name] for name in _RESET})
        # Weights that fit half precision compress to about half the size.
        for weight in model._network_.parameters():
            weight.data.copy_(weight.data.half())
        for row in model.history_:
            row["batches"] = []
    # Attacks are rare, so that the best F1 for them comes with odds below even.
    for member in miner.linker_[-1]._members():
        member.pairs.score.bias.data[1 + list(miner.link_classes_).index("attacks")] += 0.5
    # The best threshold on the held-out texts loses links in texts that are less like them.
    miner.linker_[-1]._best_threshold_ = 0.25
    return miner


def main() -> None:
    """Run the steps that are not done yet."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("work", type=Path)
    options = parser.parse_args()
    work, joined = options.work, exchanges(options.corpora, 2000)
    real = [*load(options.sources), *map(by_guideline, plain_cdcp("train"))]
    seen, unseen = split(real + load_written())
    if not (work / "base.npz").exists():
        save_encoder(BASE, work / "base.npz")
    tune(work / "base.npz", split(real)[0], work / "first.npz")
    mixed = [d if i % 6 else with_headings(d) for i, d in enumerate(seen + joined[:1300])]
    tune(work / "first.npz", mixed, work / f"{NAME}.npz")
    if not (work / f"{NAME}.skarg").exists():
        miner = train_miner(seen + joined[1100:], unseen, work / f"{NAME}.npz")
        teach_replies(miner, seen, unseen, exchanges(options.corpora, 1500, replies_only=True))
        miner.classifier_ = train_explainer(seen[::2] + unseen)
        skarg.save(for_release(miner), work / f"{NAME}.skarg")


if __name__ == "__main__":
    main()
