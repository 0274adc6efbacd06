"""Check whether modal verbs mark claims in the essays' fragments, as Ruggeri et al. say."""

import argparse

import pandas as pd

from skarg import TCGNNClassifier, TreeGraphTransformer
from skarg.datasets import load_essays
from skarg.inspection import rank_fragments

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--kernels", nargs="+", default=["stk", "sstk", "ptk"])
options = parser.parse_args()


def has_modal(tree):
    return any(node.label() == "MD" for node in tree.subtrees())


train, test = load_essays("train"), load_essays("test")
graphs, test_graphs = (TreeGraphTransformer().transform(part.data) for part in (train, test))
in_sentence = pd.Series(map(has_modal, test_graphs.to_trees()))
print(
    "Share of test components with a modal:",
    in_sentence.groupby(test.target).mean().round(2).to_dict(),
)

for kernel in options.kernels:
    model = TCGNNClassifier(kernel, additive=False, class_weight=None, random_state=0)
    model.fit(graphs, train.target, groups=train.groups)
    explained = zip(model.predict(test_graphs), model.extract_fragments(test_graphs), strict=True)
    table = pd.DataFrame(
        {"modal": has_modal(f.tree), "towards claim": f.weight if label == "claim" else -f.weight}
        for label, fragments in explained
        for f in fragments
    )
    print(f"\n{kernel}: log-odds that fragments add, by whether they hold a modal")
    print(table.groupby("modal")["towards claim"].agg(["mean", "sem", "count"]).round(3))
    ranking = rank_fragments(model, test_graphs, test.target, top=5, max_depth=2)
    print(ranking[["label", "fragment", "n_samples", "n_elsewhere"]].to_string(), flush=True)
