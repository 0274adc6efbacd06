"""Add a rule of your own to the TC-GNN's training: keep articles out of its clusters.

A constraint returns for each graph how badly the rule is broken, from 0 to about 1. Its weight in
the loss, the multiplier, grows for as long as that is above the tolerance.
"""

import numpy as np
import torch

from skarg import TCGNNClassifier, TreeGraphTransformer
from skarg.datasets import load_sample


def no_articles(p, edge_index, batch, labels, n_graphs):
    # p[node, cluster] says how far a node is in a cluster, and batch[node] is the node's graph.
    is_article = torch.from_numpy(np.isin(labels, ["a", "an", "the", "A", "An", "The"])).to(p)
    return p.new_zeros(n_graphs).index_add(0, batch, is_article * p.amax(dim=1))


sample = load_sample("train")
graphs = TreeGraphTransformer().transform(sample.data)
for name, constraints in {"Without the rule": None, "With the rule": [no_articles]}.items():
    # With additive=False the clusters, which constraints act on, are the whole model.
    model = TCGNNClassifier(additive=False, extra_constraints=constraints, random_state=0)
    model.fit(graphs, sample.target, groups=sample.groups)
    model.set_params(extra_constraints=[no_articles])  # Measure both models by the rule.
    print(f"{name}: violation {model.constraint_violations(graphs)['no_articles']:.3f}")
