"""The encoder of a miner that was trained with ``fine_tune``, in formats 1 and 2."""

import hashlib
import os
from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np
import torch
from sklearn.utils.validation import check_is_fitted
from torch import nn

from skarg._encoders import (
    DEFAULT_MODEL,
    Encoder,
    Floats,
    LayeredEncoder,
    Passage,
    ReadsWords,
    TopLayers,
    Unit,
    find_encoder,
    tunable,
)
from skarg._utils.cache import CacheSetting
from skarg._utils.ragged import Split
from skarg.nn import Dropout
from skarg.structures import identity
from skarg.training import Network, NeuralEstimator, map_on_cores

HEAD_WIDTH = 128
REACH = 6
_N_TAGS = 3


class TunedLayers(Network):
    """An encoder's top layers, and the heads through which they learned."""

    def __init__(
        self, *, encoder: str, revision: str | None, n_top: int, node_sizes: list[int], n_types: int
    ) -> None:
        super().__init__()
        base = tunable(find_encoder(encoder, "cpu", revision))
        self.top = base.top(n_top)
        self.node_sizes = node_sizes
        self.dropout = Dropout(0.1)
        self.tags = nn.Linear(base.width, _N_TAGS)
        self.nodes = nn.Linear(3 * base.width, sum(node_sizes))
        self.ends = nn.Linear(3 * base.width, 4 * HEAD_WIDTH)
        self.edges = nn.Linear(4, sum(node_sizes) + 4 * HEAD_WIDTH, bias=False)
        self.places = nn.Embedding(2 * (2 * REACH + 1), HEAD_WIDTH)
        self.links = nn.Linear(HEAD_WIDTH, 1 + n_types)
        # Heads that start at random would pull the encoder about before they have learned.
        for head in (self.tags, self.nodes, self.links):
            nn.init.zeros_(head.weight)


class TunedEncoder(NeuralEstimator, ReadsWords):
    """An encoder whose top layers were trained. It serves wherever an ``encoder`` is taken."""

    _averaged_epochs = 0.5
    _networks: ClassVar = {"tuning": TunedLayers}

    def __init__(
        self,
        encoder: str | os.PathLike[str] = DEFAULT_MODEL,
        n_layers: int = 2,
        *,
        revision: str | None = None,
        learning_rate: float = 0.0002,
        weight_decay: float = 0.01,
        batch_size: int = 4,
        max_epochs: int = 4,
        validation_fraction: float = 0.0,
        patience: int | None = None,
        callbacks: Sequence[object] | None = None,
        device: str = "auto",
        cache: CacheSetting = True,
        random_state: int | np.random.RandomState | None = None,
        verbose: bool = False,
    ) -> None:
        self.encoder = encoder
        self.n_layers = n_layers
        self.revision = revision
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.batch_size = batch_size
        self.max_epochs = max_epochs
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.callbacks = callbacks
        self.device = device
        self.cache = cache
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: object, y: object = None) -> Self:
        """Refuse, since only the result of fine-tuning is still read."""
        raise ValueError(
            "skarg does not fine-tune encoders, which gained nothing. Pass the encoder's own name, "
            f"{os.fspath(self.encoder)!r}, or that of a larger one."
        )

    def _as_encoder(self) -> Encoder:
        """Return the frozen encoder, as ``find_encoder`` asks for it."""
        check_is_fitted(self)
        name, revision, n_top = (self._architecture_[k] for k in ("encoder", "revision", "n_top"))
        top = self._network_.top.eval()
        base = tunable(self._find_encoder(name, self._device(), revision))
        return _RetunedEncoder(base, top, n_top)

    def __sklearn_clone__(self) -> Self:
        return self if self.__sklearn_is_fitted__() else super().__sklearn_clone__()


class _RetunedEncoder(LayeredEncoder):
    """The lower layers of ``base``, and ``top`` in place of the other ``n_top``."""

    n_layers = 0  # No layer is fine-tuned twice.

    def __init__(self, base: LayeredEncoder, top: TopLayers, n_top: int) -> None:
        self._base = base
        self._top = top
        self._depth = base.n_layers - n_top
        digest = hashlib.sha256(identity(base.fingerprint).encode())
        for weight in top.parameters():
            digest.update(weight.detach().cpu().contiguous().numpy().data)
        name = base.fingerprint.partition(" ")[2]
        self.fingerprint = f"{digest.hexdigest()[:16]} fine-tuned {name}"
        self.tokenizer_fingerprint = base.tokenizer_fingerprint
        self.cache_name = f"{identity(self.fingerprint)} on {base.cache_name}"
        self.width = base.width
        self._n_opening = base._n_opening
        self._reads_spaces = base._reads_spaces

    @property
    def unit(self) -> Unit:
        """What it was fine-tuned to read at once."""
        return self._base.unit

    def _split(self, passages: Sequence[Passage], unit: Unit) -> list[Split]:
        return self._base._split(passages, unit)

    def _states(self, windows: list[list[int]], depth: int | None) -> list[Floats]:
        weight = next(self._top.parameters())

        def finish(lower: Floats) -> Floats:
            states = torch.from_numpy(lower).to(weight)[None]
            padding = states.new_zeros(states.shape[:2], dtype=torch.bool)
            return self._top.stack(states, padding)[0].float().cpu().numpy()

        return map_on_cores(finish, self._base._states(windows, self._depth))
