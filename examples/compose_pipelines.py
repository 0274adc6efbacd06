"""Pipelines: text to class, two models voting on shared graphs, and context beside the text."""

import argparse

from sklearn.ensemble import VotingClassifier
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline

from skarg import TCGNNClassifier, TreeGraphTransformer, TreeKernelSVC
from skarg.datasets import load_sample

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--max-epochs", type=int, default=15)
options = parser.parse_args()


def tcgnn():
    return TCGNNClassifier(max_epochs=options.max_epochs, random_state=0)


pipelines = {
    "TC-GNN": make_pipeline(TreeGraphTransformer(), tcgnn()),
    "TC-GNN and TK-SVM voting": make_pipeline(
        TreeGraphTransformer(),
        VotingClassifier([("tcgnn", tcgnn()), ("svm", TreeKernelSVC())], voting="soft"),
    ),
    "TC-GNN with context": make_pipeline(
        TreeGraphTransformer(context=["relative_position", "preceding_words"]), tcgnn()
    ),
}
train, test = load_sample("train"), load_sample("test")
for name, pipeline in pipelines.items():
    predicted = pipeline.fit(train.frame, train.target).predict(test.frame)
    print(f"{name}: macro F1 {f1_score(test.target, predicted, average='macro'):.2f}")
