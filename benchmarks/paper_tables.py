"""Measure the tables of Ruggeri et al., and ours beyond them, beside the published figures.

All tables together take about two core-hours. This fits two systems once, in a few minutes:

    python benchmarks/paper_tables.py --tables abstrct --systems "TC-GNN (PTK)" TK-SVM --seeds 1

Nothing is written without --save. After it, write_results.py brings the manual up to date.
To try a system of your own, add it to paper_systems in systems.py.
"""

import argparse
import sys
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier
from sklearn.metrics import f1_score
from sklearn.model_selection import GroupKFold, LeaveOneGroupOut
from stored_tables import PUBLISHED_LABELS, read, side_by_side, store
from systems import (
    PAPER,
    STRONG_ENCODER,
    FineTuned,
    Thresholded,
    paper_systems,
    tfidf,
    tuned_tfidf,
)

from skarg import TCGNNClassifier, TreeGraphTransformer
from skarg.datasets import load_abstrct, load_essays, load_ibm2015, load_ukp
from skarg.model_selection import compare

PLACE = ["position", "position_from_end", "relative_position"]
PARAGRAPH = ["paragraph", "paragraph_from_end", "position_in_paragraph", "paragraph_size"]
ESSAY_CONTEXT = [*PLACE, *PARAGRAPH, "preceding_words", "following_words", "topic"]
# The large corpora get one seed and a short training, the same for every network.
SHORT = {"epoch_size": 3000, "max_epochs": 5, "validation_fraction": 0.05}
NEGATIVES_PER_POSITIVE = 4
SLOW_BASELINES = ("Syn-BLSTM", "Dual-Syn-BLSTM", "Tree-LSTM")


@dataclass(frozen=True)
class Plan:
    """What the command line asks for. Empty ``systems`` or no ``n_seeds`` leave it to the table."""

    systems: list[str]
    n_seeds: int | None
    checkpoint: str | None

    def wants(self, name):
        return not self.systems or name in self.systems

    def choose(self, systems):
        return {name: system for name, system in systems.items() if self.wants(name)}

    def seeds(self, usual):
        return list(range(self.n_seeds or usual))

    def compare(self, systems, data, **settings):
        X, y, groups = data
        return compare(systems, X, y, groups=groups, checkpoint=self.checkpoint, **settings)


def prepare(frame, context=(), groups="document", **settings):
    graphs = TreeGraphTransformer(context=context, **settings).transform(frame)
    return graphs, frame["label"], frame[groups]


def against_tfidf(plan, systems, train, tests, context=(), n_seeds=3, **settings):
    data = prepare(train, context, **settings)
    test_sets = {name: prepare(table, context, **settings) for name, table in tests.items()}
    baseline = {"TF-IDF": (tuned_tfidf if context else tfidf)(data[0])}
    systems = baseline | plan.choose(systems)
    return plan.compare(systems, data, test_sets=test_sets, seeds=plan.seeds(n_seeds))


def small_corpus(plan, train, tests, context=(), of_graphs=None, with_roberta=False, **training):
    measure = partial(against_tfidf, plan, train=train, tests=tests, context=context)
    default = TCGNNClassifier()
    # Halfway to balanced, as class_weight="auto" is on a large corpus.
    shares = train["label"].value_counts(normalize=True)
    halfway = {"class_weight": (shares**-0.5 / (shares**0.5).sum()).to_dict()}
    of_paper = {} if context else paper_systems(of_graphs=halfway | (of_graphs or {}), **training)
    if of_paper and "class_weight" not in training:
        of_paper["TK-SVM"].set_params(**halfway)
    tables = [measure({"Majority class": DummyClassifier(), **of_paper, "TC-GNN default": default})]
    if not context and plan.wants(name := "Fine-tuned MiniLM"):
        # Fine-tuning costs as much as all other systems together.
        tables.append(measure({name: FineTuned()}, n_seeds=1))
    if with_roberta and not context and plan.wants(name := "TC-GNN default, RoBERTa"):
        tables.append(measure({name: default}, encoder=STRONG_ENCODER))
    return pd.concat(tables).drop_duplicates(["estimator", "test", "label"])


def abstrct(plan, context=()):
    train = pd.concat([load_abstrct(subset).frame for subset in ("train", "dev")])
    tests = {name: load_abstrct(name).frame for name in ("neoplasm", "glaucoma", "mixed")}
    return small_corpus(plan, train, tests, context)


def essay_split(labels="paper"):
    train, test = (load_essays(subset, labels=labels).frame for subset in ("train", "test"))
    return train, {"test": test}


def essays(plan, context=(), labels="paper"):
    # The graph networks' rates were chosen on three folds of the training essays.
    of_graphs = {"learning_rate": 0.001, "dual_rate": 0.15, "max_epochs": "auto"}
    training = {"class_weight": "balanced", "n_init": 2, "max_epochs": 6, "of_graphs": of_graphs}
    return small_corpus(plan, *essay_split(labels), context, with_roberta=True, **training)


def large_systems(plan, graphs, class_weight):
    baseline = {"TF-IDF": tfidf(graphs, class_weight)}
    systems = paper_systems(class_weight, **SHORT)
    for name in ("TC-GNN (STK)", "TC-GNN (SSTK)", "TC-GNN (PTK)"):
        systems[name].set_params(consistency=0)  # The paper's training, which starts faster.
    left_out = set(SLOW_BASELINES) - set(plan.systems)
    return baseline | {name: each for name, each in systems.items() if name not in left_out}


def fewer_negatives(splitter, frame, ratio):
    """Return the splits, with at most ``ratio`` negatives a positive left in each training set."""
    rng, is_negative = np.random.default_rng(0), frame["label"].str.startswith("non-").to_numpy()
    splits = []
    for train, test in splitter.split(frame, groups=frame["topic"]):
        positives, negatives = train[~is_negative[train]], train[is_negative[train]]
        kept = rng.permutation(negatives)[: int(ratio * len(positives))]
        splits.append((np.sort(np.append(positives, kept)), test))
    return splits


def ukp(plan):
    frame = load_ukp().frame
    data = prepare(frame, groups="topic")
    systems = large_systems(plan, data[0], None)
    if "TK-SVM" in systems:
        systems["TK-SVM"].set_params(n_landmarks=3000)
    systems["Always argument"] = DummyClassifier(strategy="constant", constant="argument")
    systems = {"TF-IDF": systems["TF-IDF"]} | plan.choose(systems)
    splits = fewer_negatives(LeaveOneGroupOut(), frame, 1)
    return plan.compare(systems, data, cv=splits, seeds=plan.seeds(1))


def ibm_folds(task, subset="train_test", n_folds=5):
    frame = load_ibm2015(subset, labels=task).frame
    splits = fewer_negatives(GroupKFold(n_folds), frame, NEGATIVES_PER_POSITIVE)
    return prepare(frame, groups="topic"), splits


@cache
def held_out_topics(task):
    """Return IBM's tuning topics, with every sixth negative standing for six."""
    frame = load_ibm2015("held_out", labels=task).frame
    frame = frame[(frame["label"] == task) | (frame.index % 6 == 0)]
    graphs, labels, _ = prepare(frame)
    return graphs, labels, np.where(labels == task, 1, 6)


def weighted_baselines(plan, task):
    """Return TF-IDF and the SVM with a tuned class weight, which can beat a tuned threshold."""
    data, splits = ibm_folds(task, "held_out", 2)
    with_svm = plan.wants("TK-SVM, class weight")
    tuned = {}
    for name in ["TF-IDF", "TK-SVM"] if with_svm else ["TF-IDF"]:
        candidates = {w: large_systems(plan, data[0], {task: w})[name] for w in (0.5, 1, 2)}
        table = plan.compare(candidates, data, cv=splits, seeds=[0])
        tuned[f"{name}, class weight"] = candidates[best_of(table, task)]
    return tuned


def best_of(table, label):
    return table[table["label"] == label].set_index("estimator")["f1"].idxmax()


def ibm(plan, task):
    weighted = weighted_baselines(plan, task)
    data, splits = ibm_folds(task)
    systems = {
        name: Thresholded(system, partial(held_out_topics, task))
        for name, system in large_systems(plan, data[0], "balanced").items()
    }
    systems |= weighted | {f"Always {task}": DummyClassifier(strategy="constant", constant=task)}
    linear = {name: system for name, system in systems.items() if name.startswith("TF-IDF")}
    baseline = best_of(plan.compare(linear, data, cv=splits, seeds=[0]), task)
    systems = plan.choose(systems) | linear
    return plan.compare(systems, data, cv=splits, seeds=plan.seeds(1), baseline=baseline)


def weights_table(plan):
    """Table 7: fixed weights against dual ascent, on the first fold of IBM's claims."""
    (X, y, topics), [(train, test), *_] = ibm_folds("claim")
    settings = PAPER | SHORT | {"class_weight": "balanced", "consistency": 0}

    def measure(kernel, fixed, seed):
        network = TCGNNClassifier(kernel, constraint_weights=fixed, random_state=seed, **settings)
        model = Thresholded(network, partial(held_out_topics, "claim"))
        model.fit(X[train], y.iloc[train], groups=topics.iloc[train])
        f1 = f1_score(y.iloc[test], model.predict(X[test]), pos_label="claim")
        violations = list(model.estimator_.constraint_violations(X[test[::10]]).values())
        return f1, np.mean(violations), max(violations)

    kernels = {f"TC-GNN ({kernel.upper()})": kernel for kernel in ("stk", "sstk", "ptk")}
    rows = [
        (system, weights, *np.mean([measure(kernel, fixed, s) for s in plan.seeds(1)], axis=0))
        for system, kernel in plan.choose(kernels).items()
        for weights, fixed in (("Fixed at 0.1", 0.1), ("Fixed at 1", 1.0), ("Lagrangian", None))
    ]
    return pd.DataFrame(rows, columns=["estimator", "weights", "f1", "mean", "worst"])


TABLES = {
    "abstrct": abstrct,
    "abstrct_context": partial(abstrct, context=[*PLACE, "previous_sentence", "next_sentence"]),
    "essays": essays,
    "essays_context": partial(essays, context=ESSAY_CONTEXT),
    "essays_three_classes": partial(essays, context=ESSAY_CONTEXT, labels="original"),
    "ukp": ukp,
    "ibm_claim": partial(ibm, task="claim"),
    "ibm_evidence": partial(ibm, task="evidence"),
    "weights": weights_table,
}


def systems_of(table):
    """Name the systems that a table can run, without reading its corpus."""
    of_paper = paper_systems() if table in PUBLISHED_LABELS else {}
    return list(dict.fromkeys([*read(table)["estimator"], *of_paper]))


def parse_options(arguments):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--tables", nargs="+", choices=TABLES, default=list(TABLES), help="by default all")
    add("--systems", nargs="+", default=[], help="the rows to measure; TF-IDF always runs too")
    add("--seeds", type=int, help="how many; by default 3, and 1 on UKP and IBM and for MiniLM")
    add("--save", action="store_true", help="replace these systems' rows in results/TABLE.csv")
    add("--checkpoint", help="a folder from which an interrupted run resumes")
    options = parser.parse_args(arguments)
    known = list(dict.fromkeys(name for table in options.tables for name in systems_of(table)))
    if unknown := [name for name in options.systems if name not in known]:
        parser.error(f"these tables have no system {unknown[0]!r}; choose from {known}")
    if options.seeds is not None and options.seeds < 1:
        parser.error("--seeds is a count, and must be at least 1")
    return options


def main(arguments=None):
    options, skipped = parse_options(arguments), []
    plan = Plan(options.systems, options.seeds, options.checkpoint)
    for name in options.tables:
        if not any(map(plan.wants, systems_of(name))):
            continue
        try:
            table = TABLES[name](plan)
        except FileNotFoundError as error:  # The loaders say where to get a corpus.
            print(f"{name} is skipped. {error}", file=sys.stderr)
            skipped.append(name)
            continue
        print(name, side_by_side(name, table).to_string(na_rep=""), sep="\n", flush=True)
        if options.save:
            store(name, table[table["estimator"].map(plan.wants)])
    if skipped:
        sys.exit(f"Not measured, for want of a corpus: {', '.join(skipped)}.")


if __name__ == "__main__":
    main()
