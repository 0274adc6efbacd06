"""Repeatable initialisation and dropout that leave the caller's random state alone."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from skarg.nn import Dropout

# torch's layers draw their first weights from one generator that all threads share.
_GLOBAL_GENERATOR = threading.RLock()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch's global CPU generator and make float32 its default, for the block alone."""
    with _GLOBAL_GENERATOR, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        dtype = torch.get_default_dtype()
        torch.set_default_dtype(torch.float32)
        try:
            yield
        finally:
            torch.set_default_dtype(dtype)


@contextmanager
def seeded_dropout(network: torch.nn.Module, seed: int, device: str) -> Iterator[None]:
    """Give the network's dropout a generator of its own, for the block alone."""
    generator = torch.Generator(device).manual_seed(seed)
    dropouts = [module for module in network.modules() if isinstance(module, Dropout)]
    for dropout in dropouts:
        dropout.generator = generator
    try:
        yield
    finally:
        for dropout in dropouts:
            dropout.generator = None
