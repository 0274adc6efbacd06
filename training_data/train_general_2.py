"""Train skarg-general-2, whose encoder goes on from that of skarg-general-1.

    python -m training_data.train_general_2 sources corpora work

The folders are those of ``training_data.train``. Each step keeps its result in ``work``, and is
skipped if that is there.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import skarg
from skarg import ArgumentMiner, Document
from training_data import train
from training_data.conventions import flattened, with_frames, with_recap
from training_data.documents import load, load_additions
from training_data.encoder_files import save_changes
from training_data.exchanges import denials, exchanges
from training_data.framings import framings
from training_data.layouts import in_short_paragraphs, unbroken, with_headings
from training_data.tuning import EncoderTuner
from training_data.written import WRITTEN_ADDITIONS, load_written, read_written

NAME = "skarg-general-2"


@dataclass
class Texts:
    """All that the miner learns from."""

    earlier: list[Document]  # What skarg-general-1 has seen.
    added: list[Document]
    made: list[Document]  # Put together from the statements of others.
    replies: list[Document]
    unseen: list[Document]  # Neither encoder sees these.


def gather(sources: Path, corpora: Path) -> Texts:
    """Return the texts, with their labels brought to today's guideline."""
    comments = map(train.by_guideline, train.plain_cdcp("train"))
    earlier, unseen = train.split([*map(revised, load(sources) + load_written()), *comments])
    additions = load_additions(sources) + read_written(WRITTEN_ADDITIONS)
    added, also_unseen = train.split(list(map(revised, additions)))
    recaps = [with_recap(each) for each in earlier + added if each.attributes]
    texts = {each.text for each in earlier + added}
    made = [
        *(each for each in recaps if each.text not in texts),
        *(unbroken(each) for each in earlier + added if is_abstract_in_parts(each)),
        # Opinion pieces tell anecdotes, which would else make every story look like an argument.
        *(each for each in earlier if each.attributes.get("genre") == "narrative"),
        *framings(train.split(load_written())[0], 750),
        *denials(corpora, 250),
        *map(with_frames, exchanges(corpora, 2000)[1100:]),
    ]
    replies = list(map(with_frames, exchanges(corpora, 1500, replies_only=True)))
    replies += denials(corpora, 550)[250:]
    return Texts(earlier, added, made, replies, unseen + also_unseen)


def revised(document: Document) -> Document:
    """Return the document with its frames, and if it is an essay with flatter paragraphs."""
    document = with_frames(document)
    return flattened(document) if document.attributes["genre"] == "essay" else document


def is_abstract_in_parts(document: Document) -> bool:
    """Tell whether the document is an abstract in paragraphs, which most databases join."""
    return document.attributes.get("genre") == "abstract" and "\n" in document.text


def tune(texts: Texts, path: Path) -> None:
    """Fine-tune the top four layers for one pass, in which the added texts come twice."""
    documents = texts.earlier + 2 * texts.added + texts.made
    documents = [each if i % 6 else with_headings(each) for i, each in enumerate(documents)]
    documents = [each if i % 5 else in_short_paragraphs(each) for i, each in enumerate(documents)]
    tuned = EncoderTuner(train.NAME, 4, batch_size=6, max_epochs=1, random_state=0, verbose=True)
    tuned.set_params(learning_rate=0.00015)
    save_changes(train.NAME, tuned.fit(documents)._network_.top, path)


def train_heads(texts: Texts, encoder: Path) -> ArgumentMiner:
    """Train the segmenter and the linker afresh, and keep the first miner's explainer."""
    seen = texts.earlier + texts.added + texts.made
    miner = train.train_miner(seen, texts.unseen, encoder, faithful=True)
    train.teach_replies(miner, seen, texts.unseen, texts.replies)
    miner.classifier_ = ArgumentMiner.pretrained(train.NAME).classifier_
    return miner


def main() -> None:
    """Run the steps that are not done yet."""
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("sources", "corpora", "work"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    texts = gather(options.sources, options.corpora)
    encoder = options.work / f"{NAME}.npz"
    if not encoder.exists():
        tune(texts, encoder)
    if not encoder.with_suffix(".skarg").exists():
        miner = train.for_release(train_heads(texts, encoder), NAME)
        skarg.save(miner, encoder.with_suffix(".skarg"))


if __name__ == "__main__":
    main()
