"""Weights of constraints, raised by dual ascent."""

from collections.abc import Iterable, Mapping

import torch
from torch import Tensor, nn


class LagrangeMultipliers(nn.Module):
    """One multiplier λ for each named constraint, in a buffer so that it is saved and restored.

    Parameters
    ----------
    names : iterable of str
    initial : float or dict, default=0.0
        The starting value of all multipliers, or of each by name (0 where not named).

    Examples
    --------
    >>> multipliers = LagrangeMultipliers(["overlap"])
    >>> multipliers.ascend({"overlap": torch.tensor([0.75, 0.75])}, rate=0.5, tolerance=0.25)
    >>> multipliers.as_dict()
    {'overlap': 0.25}
    """

    values: Tensor

    def __init__(self, names: Iterable[str], initial: float | Mapping[str, float] = 0.0) -> None:
        super().__init__()
        self.names = tuple(names)
        start = [initial.get(n, 0) if isinstance(initial, Mapping) else initial for n in self.names]
        self.register_buffer("values", torch.tensor(start, dtype=torch.float32))

    def forward(self, violations: Mapping[str, Tensor]) -> Tensor:
        """Return the penalty ``Σ λ · mean violation``."""
        return self.values.clone() @ self._means(violations)

    @torch.no_grad()
    def ascend(self, violations: Mapping[str, Tensor], rate: float, tolerance: float) -> None:
        """Step to ``max(0, λ + rate · (mean violation − tolerance))``."""
        self.values.add_(rate * (self._means(violations) - tolerance)).clamp_(min=0)

    def as_dict(self) -> dict[str, float]:
        """Return the multipliers by name."""
        return dict(zip(self.names, self.values.tolist(), strict=True))

    def _means(self, violations: Mapping[str, Tensor]) -> Tensor:
        rows = [violations[name] for name in self.names]
        return torch.stack(rows).view(len(rows), -1).mean(dim=1) if rows else self.values
