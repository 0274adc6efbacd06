"""The default TC-GNN: its accuracy, its fragments, and what its constraints do to them."""

import argparse
import os
import time
from functools import cache
from itertools import combinations, product
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import torch
from sklearn.metrics import f1_score, log_loss
from sklearn.model_selection import GroupShuffleSplit
from sklearn.pipeline import make_pipeline
from systems import tfidf

from skarg import TCGNNClassifier, TreeGraphTransformer
from skarg.classification._tcgnn._linear import linear_logits
from skarg.datasets import load_abstrct, load_cdcp, load_essays, load_ibm2015, load_microtexts
from skarg.inspection import fragment_faithfulness, rank_fragments

DRAWS = range(10)
GAINS = {
    "default over TF-IDF": ("default", "TF-IDF"),
    "fragments over the whole sentence": ("default", "linear model"),
}


def with_graphs(frame):
    frame = frame.reset_index(drop=True)
    return TreeGraphTransformer(verbose=False).fit_transform(frame), frame


@cache
def corpus(name):
    """Return the training set and the test sets, each as graphs and a table."""
    if name == "AbstRCT":
        train = pd.concat([load_abstrct(subset).frame for subset in ("train", "dev")])
        tests = {each: load_abstrct(each).frame for each in ("neoplasm", "glaucoma", "mixed")}
    elif load := {"essays": load_essays, "CDCP": load_cdcp}.get(name):
        train, tests = load("train").frame, {"test": load("test").frame}
    else:
        frame = UNSEEN[name]()
        splitter = GroupShuffleSplit(1, test_size=0.35, random_state=0)
        rows = next(splitter.split(frame, groups=frame["document"]))
        train, tests = frame.iloc[rows[0]], {"test": frame.iloc[rows[1]]}
    return with_graphs(train), {each: with_graphs(frame) for each, frame in tests.items()}


def security_council():
    frame = pd.read_csv(Path(os.environ["SKARG_DATA"]) / "argunsc" / "base.csv")
    names = {"Full_Sentence": "text", "Component_Type": "label", "Speech": "document"}
    return frame.rename(columns=names).dropna(subset=["text", "label"])


def key_points():
    folder = Path(os.environ["SKARG_DATA"]) / "argkp"
    matches = pd.read_csv(folder / "labels_train.csv").query("label == 1").drop(columns="label")
    frame = pd.read_csv(folder / "arguments_train.csv").merge(matches.drop_duplicates("arg_id"))
    frame = frame[frame["topic"].isin(frame["topic"].unique()[:8])]
    return frame.rename(columns={"argument": "text", "key_point_id": "label", "arg_id": "document"})


# No choice in the model's design was made on these.
UNSEEN = {
    "ArgUNSC": security_council,
    "ArgKP key points": key_points,
    "microtexts": lambda: load_microtexts(labels="original").frame,
    "IBM claims": lambda: load_ibm2015("held_out").frame.sample(4000, random_state=0),
}


def training_set(name, size, draw):
    graphs, frame = corpus(name)[0]
    rows = np.sort(np.random.default_rng(draw).permutation(len(frame))[:size])
    return graphs[rows], frame["label"].iloc[rows], None if size else frame["document"]


def fit(name, size=None, draw=0, **settings):
    """Return a fitted model and its CPU seconds."""
    graphs, labels, groups = training_set(name, size, draw)
    start = time.process_time()
    model = TCGNNClassifier(**settings).fit(graphs, labels, groups=groups)
    return model, time.process_time() - start


class WholeSentence:
    """A fitted default model's linear model alone, on all the evidence of a sentence."""

    def __init__(self, model):
        self.model = model

    def predict(self, graphs):
        model = self.model
        logits = linear_logits(model._evidence_, graphs, model._vocabulary_["context"])
        return model.classes_[logits.argmax(axis=1)]


def systems(name, seed, size=None):
    draw = seed if size else 0
    model = fit(name, size, draw, random_state=seed)[0]
    graphs, labels, _ = training_set(name, size, draw)
    baseline = tfidf(graphs).fit(graphs, labels)
    return {"TF-IDF": baseline, "default": model, "linear model": WholeSentence(model)}


def macro_f1(frame, predicted):
    """Return macro F1 on the test set, and then on 2,000 resamples of its documents."""
    documents, classes = pd.factorize(frame["document"])[0], np.unique(frame["label"])
    n = documents.max() + 1
    draws = np.random.default_rng(0).multinomial(n, np.ones(n) / n, 2000)
    counts = np.vstack([np.ones(n), draws])[:, documents]
    true, said = (np.asarray(each)[:, None] == classes for each in (frame["label"], predicted))
    scores = 200 * (counts @ (true & said)) / np.maximum(counts @ true + counts @ said, 1)
    return np.average(scores, axis=1, weights=counts @ true > 0)


def report(title, frame, runs):
    """Print the scores of runs of ``{system: predictions}``, and paired 95% intervals of gains."""
    scores = {name: np.array([macro_f1(frame, run[name]) for run in runs]) for name in runs[0]}
    print(f"\n{title}")
    for name, each in scores.items():
        own = each[:, 0]
        print(f"  {name}: {own.mean():.1f} ± {own.std():.1f}, least {own.min():.1f}")
    # The runs are resampled too.
    shares = np.random.default_rng(1).multinomial(len(runs), [1 / len(runs)] * len(runs), 2000).T
    for name, (one, other) in GAINS.items():
        if one in scores and other in scores:
            gains = scores[one] - scores[other]
            low, high = np.percentile((gains[:, 1:] * shares).mean(axis=0), [2.5, 97.5])
            print(f"  {name}: {gains[:, 0].mean():+.1f} [{low:+.1f}, {high:+.1f}]", flush=True)


def calibration(model, graphs, labels):
    """Return the expected calibration error over ten bins, and the log loss."""
    p = model.predict_proba(graphs)
    gaps = pd.Series((model.classes_[p.argmax(axis=1)] == labels) - p.max(axis=1))
    error = gaps.groupby((10 * p.max(axis=1)).astype(int)).sum().abs().sum() / len(p)
    known = labels.isin(model.classes_).to_numpy()
    return error, log_loss(labels[known], p[known], labels=model.classes_)


def compare(name, seeds, size=None, tests=None):
    runs = [systems(name, seed, size) for seed in seeds]
    for test, (graphs, frame) in corpus(name)[1].items():
        if tests is None or test in tests:
            title = f"{name} {test}, {size or 'all'} labels"
            report(title, frame, [{k: m.predict(graphs) for k, m in run.items()} for run in runs])
            for system in ("TF-IDF", "default"):
                found = [calibration(run[system], graphs, frame["label"]) for run in runs]
                print(f"  {system}, calibration error and log loss:", np.mean(found, 0).round(3))


def few_labels():
    for size in (20, 100):
        compare("AbstRCT", DRAWS, size, tests=["neoplasm"])


def unseen():
    for name in UNSEEN:
        counts = corpus(name)[0][1]["label"].value_counts()
        print(f"\n{name}: {len(counts)} classes of {counts.min()} to {counts.max()} samples")
        compare(name, [0])


def speed():
    for additive in ({}, {"additive": False}):
        seconds = [fit("AbstRCT", None, 0, random_state=seed, **additive)[1] for seed in SEEDS]
        print("CPU seconds of a fit on AbstRCT", additive, np.round(seconds, 1))


def faithfulness():
    frame = corpus("AbstRCT")[1]["neoplasm"][1]
    model = fit("AbstRCT", None, 0, random_state=0)[0]
    pipeline = make_pipeline(TreeGraphTransformer(verbose=False), model)
    print(fragment_faithfulness(pipeline, frame).mean(numeric_only=True).round(3).to_dict())


def fragments():
    graphs, frame = corpus("AbstRCT")[1]["neoplasm"]
    for size, additive in ((400, {"additive": False}), (400, {}), (None, {})):
        models = [fit("AbstRCT", size, 0, random_state=seed, **additive)[0] for seed in SEEDS]
        strongest = [[each[0] for each in m.extract_fragments(graphs, top=1)] for m in models]
        pooled = [fragment for each in strongest for fragment in each]
        rankings = [rank_fragments(model, graphs, frame["label"]) for model in models]
        same = [
            [a.nodes == b.nodes for a, b in zip(*pair, strict=True)]
            for pair in combinations(strongest, 2)
        ]
        shared = [
            a.merge(b, on=["label", "fragment"])["label"] for a, b in combinations(rankings, 2)
        ]
        figures = {
            "median nodes": np.median([len(fragment.nodes) for fragment in pooled]),
            "with gaps": np.mean(["…" in fragment.summary for fragment in pooled]),
            "only marks": np.mean([not any(map(str.isalnum, f.text)) for f in pooled]),
            "same for two seeds": np.mean(same),
            "top ten shared": (pd.concat(shared).value_counts() / len(shared)).round(1).to_dict(),
        }
        print(
            f"\nStrongest fragments from {size or 'all'} labels, {additive}:", figures, flush=True
        )
    print(rank_fragments(models, graphs, frame["label"]).drop(columns="tree").to_string())


def alpha_and_delta():
    graphs, frame = corpus("AbstRCT")[1]["neoplasm"]
    for alpha, delta in [*product((0.05, 0.1, 0.3, 0.5, 0.7), [0.5]), (0.3, 0.2), (0.3, 0.9)]:
        model = fit("AbstRCT", None, 0, random_state=0, alpha=alpha, delta=delta)[0]
        found = [[set(f.nodes) for f in each] for each in model.extract_fragments(graphs)]
        figures = {
            "mean nodes": np.mean([len(nodes) for each in found for nodes in each]),
            "share of the tree": np.mean(
                [len(set.union(*each)) for each in found] / graphs.n_nodes
            ),
            "with an overlap": np.mean([any(a & b for a, b in combinations(e, 2)) for e in found]),
            "macro F1": f1_score(frame["label"], model.predict(graphs), average="macro"),
        }
        print(f"α {alpha}, δ {delta}:", pd.Series(figures).round(3).to_dict(), flush=True)


def no_numbers(p, edge_index, batch, labels, n_graphs):
    has_digit = torch.tensor([any(map(str.isdigit, label)) for label in labels]).to(p)
    return p.new_zeros(n_graphs).index_add(0, batch, has_digit * p.amax(dim=1))


def own_constraint():
    graphs, frame = corpus("AbstRCT")[1]["neoplasm"]
    for constraints in (None, (no_numbers,)):
        model = fit("AbstRCT", 400, 0, random_state=0, extra_constraints=constraints)[0]
        shown = [fragment.summary for each in model.extract_fragments(graphs) for fragment in each]
        n_broken = sum(any(map(str.isdigit, summary)) for summary in shown)
        score = f1_score(frame["label"], model.predict(graphs), average="macro")
        print(f"Rule {bool(constraints)}: {n_broken} of {len(shown)} hold a digit; F1 {score:.3f}")


PARTS = {
    "abstrct": lambda: compare("AbstRCT", SEEDS),
    "essays": lambda: compare("essays", SEEDS),
    "cdcp": lambda: compare("CDCP", SEEDS),
    **{
        f.__name__: f
        for f in (
            few_labels,
            unseen,
            speed,
            faithfulness,
            fragments,
            alpha_and_delta,
            own_constraint,
        )
    },
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--checkpoint", help="a folder that keeps the fitted models")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    SEEDS = range(options.seeds)
    fit = cache(joblib.Memory(options.checkpoint, verbose=0).cache(fit))
    for part in options.parts:
        PARTS[part]()
