import pickle

import networkx as nx
import numpy as np
import pytest
import torch
from nltk import Tree
from torch_geometric.data import Batch, Data
from torch_geometric.utils import from_networkx

from skarg import Graphs
from skarg.kernels import tree_kernel
from skarg.structures import make_fragment


def labelled(edges, nodes=(), kind=nx.DiGraph, **attributes):
    graph = kind()
    graph.add_nodes_from(nodes)
    graph.add_edges_from(edges)
    for name, values in ({"label": {node: node for node in graph}} | attributes).items():
        nx.set_node_attributes(graph, values, name)
    return graph


def contents(graphs):
    """Return each graph's labels, edges and features as lists."""
    parts = (graphs[[row]] for row in range(len(graphs)))
    return [(g.vocabulary[g.labels].tolist(), g.edges.tolist(), g.features.tolist()) for g in parts]


@pytest.fixture
def dags(random_dag):
    rng = np.random.default_rng(0)
    graphs = [random_dag(rng, size) for size in (5, 1, 9, 2, 7, 1)]
    for graph in graphs:
        nx.set_node_attributes(graph, {n: rng.integers(10**6, size=2) / 4 for n in graph}, "x")
    return graphs


def test_nodes_edges_and_features_keep_the_users_order(dags):
    for graph, (labels, edges, x) in zip(dags, contents(Graphs.from_networkx(dags)), strict=True):
        nodes = list(graph)
        assert labels == [graph.nodes[node]["label"] for node in nodes]
        assert [(nodes[u], nodes[v]) for u, v in edges] == list(graph.edges)
        assert x == [graph.nodes[node]["x"].tolist() for node in nodes]


def test_indexing_joining_pickling_and_pyg_lose_nothing(dags):
    graphs = Graphs.from_networkx(iter(dags))
    whole = contents(graphs)
    assert contents(graphs[[4, 1, 4]]) == [whole[4], whole[1], whole[4]]
    for same in (
        Graphs.concatenate([graphs[:0], graphs[:2], Graphs.from_networkx(dags[2:])]),
        pickle.loads(pickle.dumps(graphs)),
        Graphs.from_pyg(graphs.to_pyg()),
        Graphs.from_pyg(Batch.from_data_list(graphs.to_pyg())),
        Graphs.from_pyg(map(from_networkx, dags)),
    ):
        assert (same.kind, contents(same)) == ("dags", whole)
    assert len(Graphs.from_networkx([])) == 0


def test_labels_need_not_be_strings():
    values = [1, 1.0, np.int64(1), torch.tensor(1), "1", 0.5, True, ("a", 1), "A", "a", {8, 1}]
    graph = labelled([], range(11), label=dict(enumerate(values)))
    expected = ["1"] * 5 + ["0.5", "True", "('a', 1)", "A", "a", "{1, 8}"]
    assert contents(Graphs.from_networkx([graph]))[0][0] == expected


def test_features_may_be_on_some_nodes_and_under_any_name():
    some = labelled(["ab", "bc"], features={"b": torch.tensor([1.0, 2.0])}, size={"a": 3})
    graphs = Graphs.from_networkx([labelled(["ab"]), some])
    assert graphs.features.tolist() == [[0, 0], [0, 0], [0, 0], [1, 2], [0, 0]]
    assert Graphs.from_networkx([some], features="size").features.tolist() == [[3], [0], [0]]
    with pytest.raises(ValueError, match="'typo' is an attribute of no node"):
        Graphs.from_networkx([some], features="typo")


def test_parallel_edges_count_once():
    twice = Data(edge_index=torch.tensor([[1, 1, 1], [2, 0, 2]]), label=torch.tensor([7, 8, 9]))
    assert contents(Graphs.from_pyg([twice]))[0][:2] == (["7", "8", "9"], [[1, 2], [1, 0]])
    assert len(Graphs.from_networkx([labelled(["ab", "ab"], kind=nx.MultiDiGraph)]).edges) == 1


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (labelled(["ra", "ab", "bc", "ca"]), "Graph 1 has a cycle: 'a' -> 'b' -> 'c' -> 'a'"),
        (labelled(["ab", "bb"]), "cycle: 'b' -> 'b'"),
        (labelled(nx.cycle_graph(5000, nx.DiGraph).edges), "cycle: 0 -> 1 .* … .* 4999 -> 0"),
        (labelled(["ab"], kind=nx.Graph), "Graph 1 is an undirected Graph"),
        ("ab", "Graph 1 is a str"),
        (nx.DiGraph(), "Graph 1 has no nodes"),
        (labelled(["ab"], label={"a": 1}), "Node 'b' of graph 1 has no attribute 'label'"),
        (labelled(["ab"], label={"a": 1, "b": np.nan}), "Node 'b' of graph 1 has no label"),
        (labelled(["ab"], label={"a": object()}), "Node 'a' .* prints only as an address"),
        (labelled(["ab"], label={"a": labelled}), "Node 'a' .* prints only as an address"),
        (labelled(["ab"], x={"a": [1], "b": [1, 2]}), "Node 'b' of graph 1 has 2 features"),
        (labelled(["ab"], x={"a": [1, 2]}), "Graph 1 has 2 features, but graph 0 has 1"),
        (labelled(["ab"], x={"b": "big"}), "Node 'b' of graph 1 has features that are no"),
        (labelled(["ab"], x={"b": 1e60}), "Node 'b' of graph 1 has a feature that is NaN, or"),
    ],
)
def test_a_faulty_graph_is_named(graph, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Graphs.from_networkx([labelled(["ab"], x={"a": 1}), graph])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"edge_index": torch.tensor([[0, 1], [1, 0]])}, "object 0 has a cycle: 0 -> 1 -> 0"),
        ({"edge_index": torch.tensor([[0], [2]])}, "2 nodes, but an edge at node 2"),
        ({"edge_index": torch.tensor([[0, 1]])}, r"shape \(1, 2\)"),
        ({"x": torch.ones(3, 4)}, r"shape \(3, 4\); expected \(2, width\)"),
        ({"x": torch.tensor([0, torch.nan])}, "in row 1 that is NaN"),
        ({"label": None}, "lacks 'label'"),
        ({"num_nodes": 3}, "3 nodes, but 2 labels"),
    ],
)
def test_faulty_data_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        Graphs.from_pyg([Data(**{"label": ["a", "b"]} | change)])


def test_data_may_have_only_features():
    data = Data(x=torch.eye(2, requires_grad=True), edge_index=torch.tensor([[1], [0]]))
    assert contents(Graphs.from_pyg([data], label=None)) == [
        (["node", "node"], [[1, 0]], [[1, 0], [0, 1]])
    ]


def test_a_single_graph_is_not_taken_for_a_list():
    with pytest.raises(TypeError, match=r"Pass \[graph\]"):
        Graphs.from_networkx(labelled(["ab"]))
    with pytest.raises(TypeError, match=r"Pass \[data\]"):
        Graphs.from_pyg(Data(label=["a"]))


@pytest.mark.parametrize("kernel", ["stk", "sstk", "ptk"])
def test_kernels_take_trees_in_any_order_of_nodes(random_tree, as_digraph, kernel):
    rng = np.random.default_rng(0)
    trees = [random_tree(rng, size) for size in (1, 3, 8, 12, 12)]
    graphs = Graphs.from_networkx(as_digraph(tree, rng) for tree in trees)
    assert graphs.to_trees() == trees
    expected = tree_kernel(trees, kernel=kernel)
    np.testing.assert_allclose(tree_kernel(graphs, kernel=kernel), expected)
    np.testing.assert_allclose(tree_kernel(graphs, trees, kernel=kernel), expected)


@pytest.mark.parametrize("kernel", ["stk", "sstk", "ptk"])
def test_a_single_node_matches_by_its_label(kernel):
    graphs = [labelled([], "a"), labelled(["cd"]), labelled([], "b"), labelled([], "a")]
    expected = [[1, 0, 0, 1], [0, 1, 0, 0], [0, 0, 1, 0], [1, 0, 0, 1]]
    np.testing.assert_allclose(tree_kernel(graphs, kernel=kernel), expected)
    np.testing.assert_allclose(tree_kernel(graphs[:1], graphs[2:], kernel=kernel), [[0, 1]])


@pytest.mark.parametrize(
    ("edges", "cause"), [(["ac", "bc"], r"node 1 \('c'\) has 2 parents"), (["ab", "cd"], "2 roots")]
)
def test_kernels_refuse_what_is_no_tree(edges, cause):
    with pytest.raises(ValueError, match=f"graph 1 is not a tree: .*{cause}"):
        tree_kernel([labelled(["ab"]), labelled(edges)])


def test_a_fragment_spells_a_shared_node_out_once():
    graph = Graphs.from_networkx([labelled(["ab", "ac", "bd", "cd", "de"], "edcba")])
    fragment = make_fragment(graph, range(5), 1.0, "stk")
    assert (str(fragment), fragment.valid) == ("(a (b (d)) (c (d (e))))", True)
    apart = make_fragment(graph, [1, 2, 3], 1.0, "ptk")
    assert (apart.tree.label(), apart.valid) == ("…", False)


def test_a_deep_chain_needs_no_recursion():
    graphs = Graphs.from_networkx([labelled(zip(range(1, 5000), range(4999), strict=True))])
    assert str(make_fragment(graphs, range(5000), 0, "stk")).endswith("(1 (0)" + ")" * 4999)
    assert tree_kernel(graphs, [Tree("1", ["0"])], kernel="stk", normalize=False) == [[0.4]]
