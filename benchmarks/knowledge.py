"""What rules and class shares add to a few labels, and what they cost when they are wrong."""

import argparse
import warnings
from functools import cache
from unittest.mock import patch

import numpy as np
from additive import corpus
from sklearn.metrics import f1_score

from skarg import TCGNNClassifier
from skarg.classification._tcgnn._beliefs import Knowledge

# These were written from the training sets.
RULES = {
    "AbstRCT": {
        r"\d.*%|\b[pP] ?[=<>]": "premise",
        r"\b(is|are|may|can|should|might|could|suggests?|appears?|seems?)\b": "claim",
        r"\b(groups?|arms?|differences?|scores?|baseline|respectively)\b": "premise",
        r"(?i)\b(effective|safe|feasible|well.tolerated)\b": "claim",
    },
    "CDCP": {
        r"(?i)\b(should|must|needs? to|please|ought)\b": "policy",
        r"\b(I|[Ww]e) (was|were|had|have|got|am|\w+ed)\b|\b([Mm]y|me)\b": "testimony",
        r"(?i)\b(think|believe|feel|agree|unfair|fair|good|bad|would|too|very|wrong)\b": "value",
    },
    "essays": {
        r"(?i)\b(should|must|ought)\b": "claim",
        r"(?i)\b(important|essential|beneficial|advantages?|disadvantages?|benefits?|drawbacks?"
        r"|outweighs?|positive|negative|role)\b": "claim",
        r"(?i)\b(they|he|she|his|her|my|was|were|had|you|your)\b": "premise",
        r"(?i)\b(if|when|such as|for example|for instance)\b|\d": "premise",
    },
}
N_ROWS = 2300


@cache
def data(name):
    """Return the training and the test set, each as graphs and labels."""
    train, tests = corpus(name)
    sets = []
    for graphs, frame in (train, tests["mixed" if name == "AbstRCT" else "test"]):
        rows = np.flatnonzero(frame["label"] != "reference")
        sets.append((graphs[rows], frame["label"].to_numpy(dtype=object)[rows]))
    return sets


def statements(name, draw, wrong):
    """If ``wrong``, give a rule another class, and move the largest share by ten points."""
    classes, counts = np.unique(data(name)[0][1], return_counts=True)
    shares = counts / counts.sum()
    rules = dict(RULES[name])
    if wrong:
        pattern = list(rules)[draw // 2 % len(rules)]
        rules[pattern] = np.random.default_rng(draw).choice(classes[classes != rules[pattern]])
        largest = shares.argmax()
        moved = shares[largest] + (0.1 if draw % 2 else -0.1)
        shares *= (1 - moved) / (1 - shares[largest])
        shares[largest] = moved
    return {"rules": rules, "class_shares": dict(zip(classes, shares, strict=True))}


def score(name, draw, n_labels, knowledge):
    (graphs, labels), (test, truth) = data(name)
    rows = np.random.default_rng(draw).permutation(len(labels))[:N_ROWS]
    model = TCGNNClassifier(random_state=draw)
    if knowledge is None:
        model.fit(graphs[rows[:n_labels]], labels[rows[:n_labels]])
    else:
        model.set_params(**statements(name, draw, knowledge == "wrong"))
        if knowledge == "empty":  # The same rounds over the unlabelled rows, with nothing to keep.
            model.set_params(rules=None, class_shares=dict.fromkeys(np.unique(labels), (0, 1)))
        model.fit(graphs[rows], np.where(np.arange(len(rows)) < n_labels, labels[rows], None))
    return 100 * f1_score(truth, model.predict(test), average="macro")


def with_fixed_weights(weight):
    """Push each rule's rows by ``weight`` whatever the model says, and each share by its miss."""

    def project(self, logits):
        reached = self.moved(logits, np.zeros(len(self.codes))).mean(axis=0)[self.codes]
        is_rule = np.array([each.pattern is not None for each in self.statements])
        step = weight * np.where(is_rule, 1, 2 * (self.low - reached))
        return self.moved(logits, step), step

    return patch.object(Knowledge, "project", project)


ROWS = {
    "20": (20, None),
    "20+knowledge": (20, "right"),
    "20+unlabelled": (20, "empty"),
    "20+wrong": (20, "wrong"),
    "100": (100, None),
    "100+knowledge": (100, "right"),
    "0+knowledge": (0, "right"),
}


def report(title, options, *row):
    for name in options.corpora:
        scores = [score(name, draw, *row) for draw in range(options.draws)]
        spread = f"{np.mean(scores):.1f} ± {np.std(scores):.1f}, least {min(scores):.1f}"
        print(f"{title}, {name}: {spread}", np.round(scores, 1), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", choices=RULES, default=list(RULES))
    parser.add_argument("--rows", nargs="*", choices=ROWS, default=list(ROWS))
    parser.add_argument("--fixed", nargs="*", type=float, default=[], help="weights to try too")
    parser.add_argument("--draws", type=int, default=10)
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "There are too few samples|The labels contradict")
    for title in options.rows:
        report(title, options, *ROWS[title])
    for weight in options.fixed:
        with with_fixed_weights(weight):
            report(f"20+knowledge, fixed at {weight}", options, 20, "right")
