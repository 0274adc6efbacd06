"""The comparisons of Ruggeri et al., and ours beyond them, written to ``results/``.

Afterwards, ``write_results.py`` puts them into the manual, beside the published figures.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier
from sklearn.metrics import f1_score
from sklearn.model_selection import GroupKFold, LeaveOneGroupOut
from systems import ACCURATE, FineTuned, paper_systems, tfidf

from skarg import TCGNNClassifier, TreeGraphTransformer
from skarg._files import write_atomically
from skarg.datasets import load_abstrct, load_essays, load_ibm2015, load_ukp
from skarg.model_selection import compare

RESULTS = Path(__file__).parent / "results"
PLACE = ["position", "position_from_end", "relative_position"]
PARAGRAPH = ["paragraph", "paragraph_from_end", "position_in_paragraph", "paragraph_size"]
ESSAY_CONTEXT = [*PLACE, *PARAGRAPH, "preceding_words", "following_words", "topic"]
# The large corpora get one seed and a short training, the same for every network.
SHORT = {"epoch_size": 3000, "max_epochs": 5, "validation_fraction": 0.05}
NEGATIVES_PER_POSITIVE = 4
SLOW_BASELINES = ("Syn-BLSTM", "Dual-Syn-BLSTM", "Tree-LSTM")


def prepare(frame, context=(), groups="document"):
    return TreeGraphTransformer(context=context).transform(frame), frame["label"], frame[groups]


def run(systems, data, **settings):
    X, y, groups = data
    return compare(systems, X, y, groups=groups, checkpoint=options.checkpoint, **settings)


def small_corpus(train, tests, context=(), **training):
    data = prepare(train, context)
    systems = {"TF-IDF": tfidf(data[0]), "Majority class": DummyClassifier()}
    if not context:
        systems |= paper_systems(**training)
    systems["TC-GNN, accurate"] = TCGNNClassifier(**ACCURATE)
    test_sets = {name: prepare(table, context) for name, table in tests.items()}
    table = run(systems, data, test_sets=test_sets)
    if context:
        return table
    # Fine-tuning costs as much as all other systems together, so it gets one seed.
    slow = {"TF-IDF": systems["TF-IDF"], "Fine-tuned MiniLM": FineTuned()}
    tuned = run(slow, data, test_sets=test_sets, seeds=[0])
    return pd.concat([table, tuned[tuned["estimator"] != "TF-IDF"]], ignore_index=True)


def abstrct(context=()):
    train = pd.concat([load_abstrct(subset).frame for subset in ("train", "dev")])
    tests = {name: load_abstrct(name).frame for name in ("neoplasm", "glaucoma", "mixed")}
    return small_corpus(train, tests, context)


def essays(context=(), labels="paper"):
    train, test = (load_essays(subset, labels=labels).frame for subset in ("train", "test"))
    training = {"class_weight": "balanced", "n_init": 2, "max_epochs": 6}
    return small_corpus(train, {"test": test}, context, **training)


def large_systems(graphs, class_weight):
    systems = paper_systems(class_weight, **SHORT)
    names = ["TC-GNN (PTK)"] if graphs.context else [n for n in systems if n not in SLOW_BASELINES]
    return {"TF-IDF": tfidf(graphs, class_weight)} | {name: systems[name] for name in names}


def fewer_negatives(splitter, frame, ratio):
    """Return the splits, with at most ``ratio`` negatives a positive left in each training set."""
    rng, is_negative = np.random.default_rng(0), frame["label"].str.startswith("non-").to_numpy()
    splits = []
    for train, test in splitter.split(frame, groups=frame["topic"]):
        positives, negatives = train[~is_negative[train]], train[is_negative[train]]
        kept = rng.permutation(negatives)[: int(ratio * len(positives))]
        splits.append((np.sort(np.append(positives, kept)), test))
    return splits


def ukp(context=()):
    frame = load_ukp().frame
    data = prepare(frame, context, "topic")
    systems = large_systems(data[0], None)
    if "TK-SVM" in systems:
        systems["TK-SVM"].set_params(n_landmarks=3000)
    systems["Always argument"] = DummyClassifier(strategy="constant", constant="argument")
    return run(systems, data, cv=fewer_negatives(LeaveOneGroupOut(), frame, 1), seeds=[0])


def ibm_folds(task, subset, n_folds, context=()):
    frame = load_ibm2015(subset, labels=task).frame
    splits = fewer_negatives(GroupKFold(n_folds), frame, NEGATIVES_PER_POSITIVE)
    return prepare(frame, context, "topic"), splits


def ibm_weight(task, context=()):
    """Tune the positive class's weight, which sets the threshold, on the held-out topics."""
    data, splits = ibm_folds(task, "held_out", 2, context)
    best = {}
    for kind, name in (("linear", "TF-IDF"), ("kernel", "TK-SVM"), ("network", "TC-GNN (PTK)")):
        candidates = {w: large_systems(data[0], {task: w}).get(name) for w in (0.5, 1, 2)}
        if candidates[1] is not None:
            table = run(candidates, data, cv=splits[:1] if kind == "network" else splits, seeds=[0])
            best[name] = table[table["label"] == task].set_index("estimator")["f1"].idxmax()
    print(f"Weight of {task}, chosen on the held-out topics: {best}")
    return {name: {task: float(weight)} for name, weight in best.items()}


def ibm(task, context=()):
    weights = ibm_weight(task, context)
    data, splits = ibm_folds(task, "train_test", 5, context)
    systems = {
        name: large_systems(data[0], weights.get(name, weights["TC-GNN (PTK)"]))[name]
        for name in large_systems(data[0], None)
    }
    systems[f"Always {task}"] = DummyClassifier(strategy="constant", constant=task)
    return run(systems, data, cv=splits, seeds=[0])


def weights_table():
    """Table 7: fixed weights against dual ascent, on the first fold of IBM's claims."""
    class_weight = ibm_weight("claim")["TC-GNN (PTK)"]
    (X, y, topics), [(train, test), *_] = ibm_folds("claim", "train_test", 5)
    rows = []
    for kernel in ("stk", "sstk", "ptk"):
        for name, fixed in (("Fixed at 0.1", 0.1), ("Fixed at 1", 1.0), ("Lagrangian", None)):
            model = TCGNNClassifier(kernel, constraint_weights=fixed, random_state=0, **SHORT)
            model.set_params(class_weight=class_weight)
            model.fit(X[train], y.iloc[train], groups=topics.iloc[train])
            f1 = f1_score(y.iloc[test], model.predict(X[test]), pos_label="claim")
            violations = list(model.constraint_violations(X[test[::10]]).values())
            rows.append((kernel.upper(), name, f1, np.mean(violations), max(violations)))
    return pd.DataFrame(rows, columns=["kernel", "weights", "f1", "mean", "worst"])


TABLES = {
    "abstrct": abstrct,
    "abstrct_context": lambda: abstrct([*PLACE, "previous_sentence", "next_sentence"]),
    "essays": essays,
    "essays_context": lambda: essays(ESSAY_CONTEXT),
    "essays_three_classes": lambda: essays(ESSAY_CONTEXT, "original"),
    "ukp": ukp,
    "ukp_context": lambda: ukp(["topic"]),
    "ibm_claim": lambda: ibm("claim"),
    "ibm_claim_context": lambda: ibm("claim", ["topic"]),
    "ibm_evidence": lambda: ibm("evidence"),
    "ibm_evidence_context": lambda: ibm("evidence", ["topic"]),
    "weights": weights_table,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--checkpoint", help="a folder from which an interrupted run resumes")
    options = parser.parse_args()
    for name in options.tables:
        table = TABLES[name]().round(4)
        write_atomically(RESULTS / f"{name}.csv", table.to_csv(index=False).encode())
        print(name, table.to_string(), sep="\n", flush=True)
