"""How a default TC-GNN of 0.2.0 gathers its nodes into fragments."""

from itertools import combinations

import numpy as np
import pytest

from skarg import Graphs
from skarg.persistence._frozen._grouping import group_nodes


@pytest.mark.parametrize("kernel", ["stk", "sstk", "ptk"])
def test_any_weights_are_shared_out_among_valid_fragments(
    random_tree, random_dag, is_valid, is_dag_fragment, kernel
):
    rng = np.random.default_rng(0)
    for size in [*range(1, 25)] * 2:
        tree, dag = random_tree(rng, size), random_dag(rng, size, rng.random() / 2)
        for given, graph, check in (
            (tree, Graphs.from_trees([tree]), is_valid),
            (dag, Graphs.from_networkx([dag]), is_dag_fragment),
        ):
            weights, delta = rng.normal(size=len(graph.labels)), rng.random()
            groups = group_nodes(graph, weights, kernel, 8 * rng.random(), delta)
            assert all(check(given, group.nodes, kernel) for group in groups)
            assert sum(group.weight for group in groups) == pytest.approx(weights.sum())
            for a, b in combinations([set(g.nodes) for g in groups if not g.leftover], 2):
                assert len(a & b) <= delta * min(len(a), len(b))
