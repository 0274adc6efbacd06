"""Putting a TC-GNN together: the evidence, the networks, and the record of its constraints."""

from collections.abc import Mapping
from typing import ClassVar, cast

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skarg.classification._shared._batches import TreeCollator
from skarg.classification._shared._supervision import Supervision
from skarg.classification._tcgnn._evidence import FragmentCollator, fit_evidence, read_evidence
from skarg.classification._tcgnn._fragment_network import (
    Chooser,
    FragmentBatch,
    FragmentEnsemble,
    FragmentNetwork,
    idle_limits,
)
from skarg.classification._tcgnn._network import TCGNN, TCGNNEnsemble
from skarg.classification._tcgnn._selection import Limits
from skarg.classification._tcgnn._settings import Settings
from skarg.nn import CONSTRAINT_NAMES, Constraint
from skarg.structures import Graphs
from skarg.training import Architecture, Collate, Network, Samples, history_key

# A network needs data: with this many labelled texts, it moves the evidence half as fast.
_HALF_TRUSTED = 600
# The fragments' network starts from a fitted model, so it needs few steps and epochs.
_SHORT_TRAINING = (40, 2, 8)


class BuildingClassifier(Settings):
    """The steps of a fit that are the TC-GNN's own."""

    _saved: ClassVar = {
        "n_members": "_n_members_",
        "statements": "_statements_",  # The names of the rules and shares of the last fit.
        "idle": "_idle_",  # Which of overlap and intensity changed no choice of fragments.
    }
    _networks: ClassVar = {"tcgnn": TCGNN, "fragments": FragmentNetwork}
    _kind = "dags"

    @property
    def multipliers_(self) -> list[dict[str, float]]:
        """The multipliers of the restored epoch, as a dict for each constrained layer."""
        first, *later = super().multipliers_
        epoch = self._fitted_.history[self.best_epoch_ - 1] if self._statements_ else {}
        of_statements = {name: cast(float, epoch[f"lambda_{name}"]) for name in self._statements_}
        return [first | of_statements, *later]

    @property
    def inactive_constraints_(self) -> list[str]:
        """The constraints that never bound, so that their settings changed nothing."""
        check_is_fitted(self)
        epochs = self._fitted_.history[: self.best_epoch_]
        inactive = []
        for layer, multipliers in enumerate(self.multipliers_):
            for name in multipliers:
                key = history_key(name, layer)
                if not any(row.get(f"peak_{key}", row.get(f"lambda_{key}")) for row in epochs):
                    inactive.append(key)
        if self._evidence_ is None:
            return inactive
        # The model's own constraints act on each choice of fragments, whatever their multipliers.
        return self._idle_ + [name for name in inactive if name not in CONSTRAINT_NAMES]

    def _epoch_limits(self) -> tuple[int, int, int]:
        is_short = self.additive and not self.extra_constraints
        return _SHORT_TRAINING if is_short else super()._epoch_limits()

    def _prepare(self, graphs: Graphs, given: Supervision) -> Collate:
        earlier = None
        if self._continues() and self._is_sum_of_nodes:
            earlier = self._evidence_ or self._blend_
        architecture = self._architecture(graphs.features.shape[1])
        if self.additive:
            n_texts = len(np.unique(given.copies[given.counts.any(axis=1)]))
            trust = n_texts**2 / (n_texts**2 + _HALF_TRUSTED**2)
            # A warm start keeps its trust. The other two are calibrated below.
            start = {"trust": trust, "first_scale": 1.0, "first_bias": [0.0] * len(self.classes_)}
            fitted = getattr(self, "_architecture_", {})
            architecture |= {key: fitted.get(key, value) for key, value in start.items()}
        self._set_architecture(architecture)
        collate = self._tree_collator(graphs, self._extra_constraints(), given)
        self._blend_ = None
        self._evidence_ = None
        if not self.additive:
            return collate
        context = self._vocabulary_["context"]
        self._evidence_, held_out = fit_evidence(graphs, context, given, earlier)
        with_evidence = FragmentCollator(collate, graphs, held_out, self._limits())
        scale, bias = with_evidence.calibrate(given)
        self._architecture_ |= {"first_scale": scale, "first_bias": bias.tolist()}
        return with_evidence

    def _set_architecture(self, architecture: Architecture) -> None:
        if self._continues() and architecture["network"] != self._architecture_["network"]:
            # The two kinds of network have their first layers in common.
            self._architecture_ = architecture
            self._regrow({}, {})
        super()._set_architecture(architecture)

    def _combine(self, networks: list[Network], seen: Samples) -> Network:
        network = _as_one(networks)
        self._n_members_ = len(networks)
        self._statements_ = [each.name for each in self._statements()]
        self._idle_: list[str] = []
        if isinstance(network, Chooser) and network.limits.kernel:
            batches = (cast(FragmentBatch, batch) for batch, _ in self._loader(seen, network))
            self._idle_ = idle_limits(network, batches)
        return network

    def _blank_network(self) -> Network:
        rng = np.random.default_rng(0)
        return _as_one([self._build_network(rng) for _ in range(self._n_members_)])

    def _collator(
        self, graphs: Graphs, constraints: Mapping[str, Constraint] | None = None
    ) -> Collate:
        """Predicting passes none of the user's ``constraints``, and so runs no such code."""
        collate = self._tree_collator(graphs, constraints)
        if self._evidence_ is None:
            return collate
        evidence = read_evidence(self._evidence_, graphs, self._vocabulary_["context"])
        return FragmentCollator(collate, graphs, evidence, self._limits())

    def _tree_collator(
        self,
        graphs: Graphs,
        constraints: Mapping[str, Constraint] | None,
        given: Supervision | None = None,
    ) -> TreeCollator:
        is_listed = self._architecture_.get("assignment") == "enumerated"
        return TreeCollator(
            graphs,
            self._vocabulary_,
            None if given is None else given.codes,
            None if given is None else given.weights,
            enumerate_for=self._architecture_["kernel"] if is_listed else None,
            constraints=constraints,
        )

    def _limits(self) -> Limits:
        settings = self._architecture_
        n_fragments = settings["n_clusters"][0]
        return Limits(settings["kernel"], settings["alpha"], settings["delta"], n_fragments)


def _as_one(networks: list[Network]) -> Network:
    if len(networks) == 1:
        return networks[0]
    if isinstance(networks[0], FragmentNetwork):
        return FragmentEnsemble(cast(list[FragmentNetwork], networks))
    return TCGNNEnsemble(networks)
