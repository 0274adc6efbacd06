from functools import partial

import numpy as np
import pytest
import torch

from skarg import nn

EDGES, BATCH = torch.tensor([[0, 0, 3], [1, 2, 4]]), torch.tensor([0, 0, 0, 1, 1])


def mass(p, edge_index, batch, scale=1.0):
    return scale * p.new_zeros(2).index_add(0, batch, p.sum(dim=1))


class Without:
    name = "no_comma"

    def __call__(self, p, edge_index, batch, labels, n_graphs):
        held = p.sum(dim=1) * torch.from_numpy(labels == ",")
        return p.new_zeros(n_graphs).index_add(0, batch, held)


class Layer(torch.nn.Module):
    def forward(self, p, edge_index, batch, n_graphs):
        return p.sum().expand(n_graphs)


def measured(constraints, kernel=None):
    layer = nn.TreePooling(4, 1, kernel, extra_constraints=constraints)
    p = torch.ones(5, 1, requires_grad=True)
    found = layer.measure(p, EDGES, BATCH, np.array(list("a,,b,")))
    assert tuple(found) == layer.constraint_names
    return {name: values.tolist() for name, values in found.items()}


def test_functions_and_objects_join_the_kernels_constraints():
    found = measured([partial(mass, scale=2), Without(), Layer(), nn.stk_violation], "ptk")
    assert list(found)[:3] == ["contiguity", "overlap", "intensity"]
    assert list(found.items())[3:] == [
        ("mass", [6, 4]),
        ("no_comma", [2, 1]),
        ("Layer", [5, 5]),
        ("stk_violation", [0, 0]),
    ]
    assert measured({"mine": mass}) == {"mine": [3, 2]}


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        (mass, "a list or a dict"),
        ([Without], r"\[0\] is a class"),
        ([mass, "overlap"], r"\[1\] must take \(p, edge_index, batch\)"),
        ([lambda p: p], "must take"),
        ([nn.overlap_violation], "takes batch second"),
        ([mass, mass], r"\[1\] is named 'mass'"),
        ({"overlap": mass}, "is named 'overlap'"),
        ({"loss": mass}, "is named 'loss'"),
        ({"rule_2": mass}, "is named 'rule_2'"),
        ({"one": lambda p, e, b: p.sum()}, r"'one' must return a tensor of shape \(2,\)"),
        ([partial(mass, scale=-1)], "'mass' returned -3"),
        ([partial(mass, scale=torch.nan)], "'mass' returned nan"),
    ],
)
def test_a_faulty_constraint_is_named(constraints, message):
    with pytest.raises((TypeError, ValueError), match=message):
        measured(constraints, "ptk")


def test_the_layers_call_passes_labels_on():
    layer = nn.TreePooling(4, 1, None, pooling="softmax", extra_constraints=[Without()])
    pooled = layer(torch.ones(5, 4), EDGES, BATCH, labels=np.array(list("a,,b,")))
    assert pooled.violations["no_comma"].tolist() == [2, 1]


def test_a_constraint_that_cannot_be_learned_is_reported():
    with pytest.warns(UserWarning, match="'hard' has no gradient"):
        measured({"hard": lambda p, e, b: mass(p.detach(), e, b)})
