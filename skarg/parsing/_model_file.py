"""Parser models on disk: safetensors, with matrices in int8 and one scale a row."""

import json
import os
from dataclasses import asdict

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from skarg._files import write_atomically
from skarg.parsing._network import ParserConfig, ParserNetwork

_FORMAT = "skarg-parser-1"


def quantize(matrix: Tensor) -> tuple[Tensor, Tensor]:
    """Return int8 values and the row scales that restore them."""
    scale = (matrix.abs().amax(dim=1, keepdim=True) / 127).clamp(min=1e-12)
    return (matrix / scale).round().to(torch.int8), scale


def save_network(network: ParserNetwork, path: str | os.PathLike[str]) -> None:
    """Write ``network`` to one file."""
    tensors = {}
    for name, weight in network.state_dict().items():
        if weight.ndim == 2:
            tensors[name], tensors[f"{name}.scale"] = quantize(weight)
        else:
            tensors[name] = weight.contiguous()
    config = json.dumps(asdict(network.config), ensure_ascii=False, separators=(",", ":"))
    write_atomically(path, save(tensors, metadata={_FORMAT: config}))


def load_network(path: str | os.PathLike[str]) -> ParserNetwork:
    """Read a network, in float32 and ready for inference."""
    try:
        with safe_open(path, framework="pt") as file:
            config = ParserConfig(**json.loads((file.metadata() or {})[_FORMAT]))
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, KeyError) as error:
        raise ValueError(
            f"{path} is not a whole parser model in the format {_FORMAT!r}. "
            "Give a file written by skarg.parsing.train_parser."
        ) from error
    weights = {
        name: tensor * tensors[f"{name}.scale"] if tensor.dtype == torch.int8 else tensor.clone()
        for name, tensor in tensors.items()
        if not name.endswith(".scale")
    }
    # Building on the meta device leaves the caller's random generator alone.
    with torch.device("meta"):
        network = ParserNetwork(config)
    network.load_state_dict(weights, assign=True)
    return network.eval().requires_grad_(False)
