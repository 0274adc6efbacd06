"""How the bundled miners travel, how they adapt to a few documents, and a miner for German."""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from links import calibration_error, splits
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold

from skarg import ArgumentMiner, Component, Document, Link
from skarg.cli._models import load_model
from skarg.datasets import load_abstrct, load_essays, load_microtexts
from skarg.metrics import component_f1, relation_f1
from skarg.mining import SentenceSegmenter
from training_data.conventions import with_frames
from training_data.train import plain_cdcp
from training_data.written import WRITTEN_TEST, read_written

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def unlabelled(document, in_paragraph=False):
    line = [document.text.count("\n", 0, part.start) for part in document.components]
    links = [k for k in document.links if not in_paragraph or line[k.source] == line[k.target]]
    parts = [Component(part.start, part.end, "") for part in document.components]
    return Document(document.text, parts, [Link(k.source, k.target, "") for k in links])


def rule_of_position(document):
    """Take every sentence, and link it to the first of its paragraph."""
    [spans] = SentenceSegmenter().predict([document.text])
    line = [document.text.count("\n", 0, start) for start, _ in spans]
    links = [Link(i, line.index(own), "") for i, own in enumerate(line) if line.index(own) < i]
    return Document(document.text, [Component(*span, "") for span in spans], links)


def pair(gold, found):
    return f"{100 * component_f1(gold, found):.1f} and {100 * relation_f1(gold, found):.1f}"


def attack_f1(miner, gold):
    """Score the type that the miner would give each annotated link."""
    graphs, linker = miner.linker_
    linker.set_params(structure="free", threshold=0.0)
    types = linker.predict_link_types(graphs.transform(gold))
    links = [(k, matrix) for d, matrix in zip(gold, types, strict=True) for k in d.links]
    true = [link.label == "attacks" for link, _ in links]
    found = [matrix[link.source, link.target] == "attacks" for link, matrix in links]
    return f"{100 * f1_score(true, found, average='macro'):.1f}"


def travel(options):
    corpora = {
        "essays": load_essays("test").documents,
        "Microtexts": load_microtexts().documents,
        "glaucoma": load_abstrct("glaucoma").documents,
        "model-written": read_written(WRITTEN_TEST),
        "the same, with frames": list(map(with_frames, read_written(WRITTEN_TEST))),
    }
    table = {}
    for name in ["rule of position", *options.miners]:
        miner = None if name == "rule of position" else load_model(name)
        row, start = table.setdefault(name, {}), time.process_time()
        for corpus, gold in corpora.items():
            found = miner.predict(gold) if miner else map(rule_of_position, gold)
            sides = ([unlabelled(d, corpus == "essays") for d in side] for side in (gold, found))
            row[corpus] = pair(*sides)
        n_words = sum(len(each.text.split()) for gold in corpora.values() for each in gold)
        if miner:
            row["words a CPU second"] = round(n_words / (time.process_time() - start))
            row["CDCP, labelled"] = pair(gold := plain_cdcp("test"), miner.predict(gold))
            error = calibration_error(gold, miner.linker_.predict_proba(gold))
            row["calibration error, CDCP"] = f"{100 * error:.1f}"
            for path in options.plain:
                paragraphs = [p for p in path.read_text("utf-8").split("\n\n") if p.strip()]
                texts = ["\n\n".join(paragraphs[i : i + 4]) for i in range(0, len(paragraphs), 4)]
                marked = sum(c.end - c.start for d in miner.predict(texts) for c in d.components)
                row[f"unmarked, {path.stem}"] = f"{100 - 100 * marked / len(''.join(texts)):.0f}%"
            row["attack or support"] = attack_f1(miner, corpora["Microtexts"])
    print(pd.DataFrame(table).fillna("").to_string(), flush=True)


def adapt(options):
    for corpus in options.corpora:
        train, tests = splits(corpus)
        gold, order = next(iter(tests.values())), np.random.default_rng(0).permutation(len(train))
        for start, sizes in (("pretrained", options.warm), ("nothing", options.cold)):
            for size in sizes:
                miner = ArgumentMiner.pretrained() if start == "pretrained" else ArgumentMiner()
                miner.set_params(warm_start=True, classifier="drop", random_state=0)
                with warnings.catch_warnings(action="ignore"):
                    miner.fit([train[row] for row in order[:size]])
                print(
                    f"{corpus}, {size} from {start}: {pair(gold, miner.predict(gold))}", flush=True
                )


def german(options):
    documents = np.array(load_microtexts(language="de").documents, dtype=object)
    gold, found = [], []
    for train, test in list(KFold(4, shuffle=True, random_state=0).split(documents))[
        : options.folds
    ]:
        miner = ArgumentMiner(encoder=MULTILINGUAL, classifier="drop", random_state=0)
        gold += list(documents[test])
        found += miner.fit(documents[train]).predict(documents[test])
    bare = list(map(unlabelled, gold))
    print(f"German Microtexts, {len(gold)} texts, labelled: {pair(gold, found)}")
    print(f"unlabelled: {pair(bare, list(map(unlabelled, found)))}")
    print(f"rule of position, unlabelled: {pair(bare, list(map(rule_of_position, gold)))}")


def main():
    parts = {part.__name__: part for part in (travel, adapt, german)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--miners", nargs="+", default=["skarg-general-2"], help="names or files")
    parser.add_argument("--plain", nargs="*", type=Path, default=[], help="texts with no argument")
    parser.add_argument("--corpora", nargs="+", default=["essays", "abstrct", "cdcp"])
    parser.add_argument("--warm", nargs="*", type=int, default=[10, 40])
    parser.add_argument("--cold", nargs="*", type=int, default=[10, 160])
    parser.add_argument("--folds", type=int, default=4)
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options)


if __name__ == "__main__":
    main()
