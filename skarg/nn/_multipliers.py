"""Weights of constraints, raised by dual ascent."""

from collections.abc import Iterable, Mapping

import torch
from torch import Tensor, nn


class LagrangeMultipliers(nn.Module):
    """A weight λ for each constraint, which rises while that constraint is violated.

    Add the module's output to the loss, and call :meth:`ascend` after each step; this is dual
    ascent. The weights are a buffer, so they are saved and restored but no optimiser moves them.

    Parameters
    ----------
    names : iterable of str
        The constraints' names.
    initial : float or dict, default=0.0
        The starting value of all multipliers, or of each by name (0 where not named).

    See Also
    --------
    TreePooling : Measures the violations.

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
        self.register_buffer("values", torch.tensor(self._by_name(initial), dtype=torch.float32))

    def forward(self, violations: Mapping[str, Tensor]) -> Tensor:
        """Return the penalty to add to the loss.

        Parameters
        ----------
        violations : dict of Tensor
            For each name, every graph's violation.

        Returns
        -------
        Tensor
            The one number ``Σ λ · mean violation``.
        """
        return self.values.clone() @ self._means(violations)

    @torch.no_grad()
    def ascend(
        self, violations: Mapping[str, Tensor], rate: float, tolerance: float | Mapping[str, float]
    ) -> None:
        """Move each multiplier to ``max(0, λ + rate · (mean violation − tolerance))``.

        Parameters
        ----------
        violations : dict of Tensor
            For each name, every graph's violation.
        rate : float
            The size of the step.
        tolerance : float or dict
            The mean violation above which a multiplier grows, and below which it shrinks; one for
            all, or for each by name.
        """
        tolerances = self.values.new_tensor(self._by_name(tolerance))
        self.values.add_(rate * (self._means(violations) - tolerances)).clamp_(min=0)

    def as_dict(self) -> dict[str, float]:
        """Return the multipliers.

        Returns
        -------
        dict of float
            Each constraint's λ, by name.
        """
        return dict(zip(self.names, self.values.tolist(), strict=True))

    def _by_name(self, given: float | Mapping[str, float]) -> list[float]:
        return [given.get(name, 0) if isinstance(given, Mapping) else given for name in self.names]

    def _means(self, violations: Mapping[str, Tensor]) -> Tensor:
        rows = [violations[name] for name in self.names]
        return torch.stack(rows).view(len(rows), -1).mean(dim=1) if rows else self.values
