"""Component and relation F1 from raw text; with --pretrain, the recipe of the bundled miner."""

import argparse
import random
import re
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import skarg
from skarg import ArgumentMiner, Component, Document, Link
from skarg.datasets import load_abstrct, load_cdcp, load_essays
from skarg.metrics import component_f1, relation_f1
from skarg.mining import SentenceSegmenter, TokenSegmenter

SEGMENTERS = {"tokens": TokenSegmenter, "sentences": SentenceSegmenter}
PLAIN_LABELS = {
    "policy": "proposal",
    "value": "opinion",
    "testimony": "experience",
    "fact": "fact",
    "reference": "fact",
}


def split(corpus, dev):
    """Return training and scored documents. Without a dev set, every fifth document is one."""
    if corpus == "abstrct":
        train, held = (list(load_abstrct(name).documents) for name in ("train", "dev"))
        return (train, held) if dev else (train + held, load_abstrct("neoplasm").documents)
    load, options = {
        "essays": (load_essays, {"labels": "original"}),
        "cdcp": (load_cdcp, {"transitive": True}),
    }[corpus]
    train = load("train", **options).documents
    if dev:
        return [each for i, each in enumerate(train) if i % 5], train[::5]
    return train, load("test", **options).documents


def scores(miner, gold):
    start = time.process_time()
    found = miner.predict([document.text for document in gold])
    row = {"predict seconds": time.process_time() - start}
    for match in ("overlap", "exact"):
        row[f"components, {match}"] = 100 * component_f1(gold, found, match=match)
        row[f"relations, {match}"] = 100 * relation_f1(gold, found, match=match)
    return row


def benchmark(corpus, segmenter, seed, dev):
    train, gold = split(corpus, dev)
    miner = ArgumentMiner(SEGMENTERS[segmenter](), random_state=seed)
    if corpus == "cdcp":
        # A transitive closure is no forest.
        miner.set_params(linker__links__structure="acyclic")
    start = time.process_time()
    miner.fit(train)
    return {"fit seconds": time.process_time() - start} | scores(miner, gold)


def plain_cdcp(subset):
    """Return CDCP with everyday names for its labels, and one type of link."""
    return [
        Document(
            comment.text,
            [Component(c.start, c.end, PLAIN_LABELS[c.label]) for c in comment.components],
            [Link(link.source, link.target, "supports") for link in comment.links],
        )
        for comment in load_cdcp(subset).documents
    ]


def heading(comment, rng):
    words = re.findall(r"[A-Za-z]+", comment.text) or ["Comment"]
    first = rng.randrange(len(words))
    text = " ".join(words[first : first + rng.randint(1, 9)])
    style = rng.choice([str.capitalize, str.capitalize, str.title, str.upper])
    return rng.choice(["", "", "", "# ", "## "]) + style(text) + "\n\n"


def as_articles(comments, rng):
    """Join comments as paragraphs under made-up headings, since CDCP has neither."""
    comments = rng.sample(comments, len(comments))
    while comments:
        text, components, links = "", [], []
        for _ in range(min(rng.choice([1, 1, 2, 3, 5]), len(comments))):
            comment = comments.pop()
            text += heading(comment, rng) if rng.random() < (0.2 if text else 0.5) else ""
            first, shift = len(components), len(text)
            components += [
                replace(c, start=c.start + shift, end=c.end + shift) for c in comment.components
            ]
            links += [Link(k.source + first, k.target + first, k.label) for k in comment.links]
            text += comment.text.rstrip() + "\n\n"
        yield Document(text, components, links)


def as_notes(comments, rng):
    """Make each proposition a text, mostly with no stop; else such a line passes for a heading."""
    for part in (part for comment in comments for part in comment.components):
        text = part.text.rstrip(".,;") if rng.random() < 0.8 else part.text
        yield Document(text, [Component(0, len(text), part.label)])


def pretrain(path, seed):
    comments, rng = plain_cdcp("train"), random.Random(seed)
    notes = rng.sample([comment for comment in comments if not comment.links], 30)
    articles = [comment for comment in comments if comment not in notes]
    miner = ArgumentMiner(random_state=seed).set_params(
        linker__links__pairs="paragraph", linker__links__n_members=3
    )
    miner.fit([*as_articles(articles, rng), *as_notes(notes, rng)])
    # Weights that fit half precision compress to about half the size.
    for model in (miner.segmenter_, miner.classifier_[-1], miner.linker_[-1]):
        for weight in model.net_.module_.parameters():
            weight.data.copy_(weight.data.half())
    ngrams = miner.classifier_[-1]._ngrams_
    ngrams["coef"] = ngrams["coef"].astype(np.float16).astype(np.float64)
    skarg.save(miner, path)
    print(f"{path}: {path.stat().st_size / 1e6:.2f} MB")


def main():
    corpora = ["abstrct", "essays", "cdcp"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", choices=corpora, default=corpora)
    parser.add_argument("--segmenters", nargs="+", choices=list(SEGMENTERS), default=["tokens"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--dev", action="store_true", help="score development data, not test data")
    bundled = parser.add_mutually_exclusive_group()
    bundled.add_argument("--pretrain", type=Path, metavar="FILE", help="train a miner like skarg's")
    bundled.add_argument("--pretrained", action="store_true", help="score the bundled miner")
    options = parser.parse_args()
    if options.pretrain:
        pretrain(options.pretrain, options.seed)
    elif options.pretrained:
        print(
            pd.Series(scores(ArgumentMiner.pretrained(), plain_cdcp("test"))).round(1).to_string()
        )
    else:
        for corpus in options.corpora:
            for segmenter in options.segmenters:
                row = benchmark(corpus, segmenter, options.seed, options.dev)
                print(f"\n{corpus}, {segmenter}\n{pd.Series(row).round(1).to_string()}", flush=True)


if __name__ == "__main__":
    main()
