"""Add a rule of your own to the TC-GNN's training: keep articles out of its fragments.

A constraint returns for each graph how badly the rule is broken, from 0 to about 1. Its weight in
the loss, the multiplier, grows for as long as any fragment breaks the rule.
"""

import numpy as np
import torch

from skarg import TCGNNClassifier, TreeGraphTransformer
from skarg.datasets import load_sample

ARTICLES = ["a", "an", "the", "A", "An", "The"]


def no_articles(p, edge_index, batch, labels, n_graphs):
    # p[node, fragment] says whether a node is in a fragment, and batch[node] is the node's graph.
    is_article = torch.from_numpy(np.isin(labels, ARTICLES)).to(p)
    return p.new_zeros(n_graphs).index_add(0, batch, is_article * p.amax(dim=1))


train, test = load_sample("train"), load_sample("test")
graphs, unseen = (TreeGraphTransformer().transform(part.data) for part in (train, test))
for name, constraints in {"Without the rule": None, "With the rule": [no_articles]}.items():
    model = TCGNNClassifier(extra_constraints=constraints, random_state=0)
    model.fit(graphs, train.target, groups=train.groups)
    shown = [fragment for listed in model.extract_fragments(unseen) for fragment in listed]
    n_broken = sum(np.isin(fragment.tree.leaves(), ARTICLES).any() for fragment in shown)
    accuracy = model.score(unseen, test.target)
    print(f"{name}: {n_broken} of {len(shown)} fragments hold an article; accuracy {accuracy:.2f}")
