"""What a constraint is, and how a set of them is named and measured."""

import inspect
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, Protocol

import torch
from torch import Tensor

from skarg._utils.warning import warn

# The history has the keys train_<name> and valid_<name>, and <name>_2 for a second layer.
_RESERVED = re.compile(r"(loss|score)(_best)?|batch_(count|size)|.*_\d+|")
_OFFERED = frozenset({"n_graphs", "labels"})


class Constraint(Protocol):
    """A rule that training enforces: any function or object that can be called like this one.

    Its name is its attribute ``name``, or else that of the function or class. To be told more, it
    adds a parameter ``n_graphs``, or ``labels`` for an array with each node's label. For links,
    those are the annotated labels in training, and otherwise the predicted ones. Compute it with
    torch's operations, so that it has a gradient. Weights of its own are not trained.

    See Also
    --------
    skarg.TCGNNClassifier : Takes these as ``extra_constraints``.
    skarg.GCNLinkPredictor : Takes these among its ``constraints``.

    Examples
    --------
    >>> def small(p, edge_index, batch):
    ...     sizes = p.new_zeros(int(batch[-1]) + 1, p.shape[1]).index_add(0, batch, p)
    ...     return (sizes / 2 - 1).relu().mean(dim=1)
    >>> from skarg.nn import TreePooling
    >>> layer = TreePooling(8, 2, None, extra_constraints=[small])
    >>> layer.measure(torch.ones(3, 2), torch.tensor([[0, 0], [1, 2]]), torch.tensor([0, 0, 0]))
    {'small': tensor([0.5000])}
    """

    def __call__(self, p: Tensor, edge_index: Tensor, batch: Tensor, /) -> Tensor:
        """Return each graph's violation: 0 if the rule holds, and about 1 if it is badly broken.

        Parameters
        ----------
        p : Tensor
            What the model chooses, from 0 to 1. For clusters its shape is (n_nodes, k); for links
            it has an entry for each column of ``edge_index``.
        edge_index : Tensor of shape (2, n_edges)
            From parents to children; for links, the candidate pairs from source to target.
        batch : Tensor of shape (n_nodes,)
            Each node's graph, in rising order.
        """


def name_constraints(given: Any, taken: Collection[str] = ()) -> dict[str, Constraint]:
    """Check ``extra_constraints``, a list or a dict, and return them by names not yet ``taken``."""
    if given is None:
        return {}
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise TypeError(f"extra_constraints must be a list or a dict; got {given!r}.")
    named: dict[str, Constraint] = {}
    for key, constraint in given.items() if isinstance(given, Mapping) else enumerate(given):
        place = f"extra_constraints[{key!r}]"
        if isinstance(constraint, type):
            raise TypeError(f"{place} is a class; pass an instance, {constraint.__name__}().")
        try:
            signature = _signature(constraint)
            signature.bind(0, 0, 0, **dict.fromkeys(signature.parameters.keys() & _OFFERED))
        except TypeError as error:
            raise TypeError(
                f"{place} must take (p, edge_index, batch), as skarg.nn.Constraint says: {error}."
            ) from None
        if list(signature.parameters)[1:2] == ["batch"]:  # As overlap and intensity have it.
            raise TypeError(
                f"{place} takes batch second, but is called with (p, edge_index, batch). Wrap it "
                "in a function that takes those three."
            )
        name = key if isinstance(given, Mapping) else _name(constraint)
        if not isinstance(name, str) or name in taken or name in named or _RESERVED.fullmatch(name):
            raise ValueError(
                f"{place} is named {name!r}, which another constraint or the history may use. "
                "Choose a string that does not end in '_' and a number: {'my_rule': constraint}."
            )
        named[name] = constraint
    return named


def measure_constraints(
    constraints: Mapping[str, Constraint],
    p: Tensor,
    edge_index: Tensor,
    batch: Tensor,
    *,
    n_graphs: int,
    **offered: Any,
) -> dict[str, Tensor]:
    """Return each graph's violations by name; a constraint gets the keywords that it asks for."""
    violations = {}
    offered = offered | {"n_graphs": n_graphs}
    for name, constraint in constraints.items():
        parameters = _signature(constraint).parameters
        wanted = parameters.keys() & offered.keys()
        labels = parameters.get("labels")
        if labels is not None and labels.default is labels.empty and "labels" not in offered:
            raise ValueError(
                f"The constraint {name!r} asks for labels, but the model learns none. Fit it with "
                "annotated Documents as y, and a label_weight above 0."
            )
        values = constraint(p, edge_index, batch, **{key: offered[key] for key in wanted})
        if not torch.is_tensor(values) or values.shape != (n_graphs,):
            found = f"the shape {tuple(values.shape)}" if torch.is_tensor(values) else type(values)
            raise ValueError(
                f"The constraint {name!r} must return a tensor of shape ({n_graphs},), with a "
                f"violation for each graph of the batch; got {found}."
            )
        wrong = ~values.isfinite() | (values < -1e-6)
        # Where p itself is not finite, training has diverged, and says so.
        if wrong.any() and p.isfinite().all():
            raise ValueError(
                f"The constraint {name!r} returned {values[wrong][0].item():.3g}. A violation must "
                "be finite and at least 0: clamp it with relu(), and guard its divisions."
            )
        learning = p.requires_grad and torch.is_grad_enabled()
        if learning and not values.requires_grad and values.any():
            warn(
                f"The constraint {name!r} has no gradient, so training cannot lower it. Compute it "
                "from p with torch's operations, without comparisons, rounding or NumPy."
            )
        violations[name] = values.to(p.dtype)
    return violations


def _name(constraint: Any) -> Any:
    inner = getattr(constraint, "func", constraint)  # of a functools.partial
    return getattr(constraint, "name", getattr(inner, "__name__", type(inner).__name__))


def _signature(constraint: Callable[..., Tensor]) -> inspect.Signature:
    is_module = isinstance(constraint, torch.nn.Module)
    return inspect.signature(constraint.forward if is_module else constraint)  # type: ignore[attr-defined]
