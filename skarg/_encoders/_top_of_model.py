"""The top layers of a Hugging Face model, apart from the rest."""

import copy
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn

if TYPE_CHECKING:
    from transformers import PreTrainedModel

# A hook gets these, since a model takes no states for its middle. Each thread has its own.
_GIVEN_STATES: ContextVar[Tensor] = ContextVar("given_states")


class TopOfModel(nn.Module):
    """A model without its word embeddings and lower layers, which starts from given states.

    What surrounds the layers stays, frozen, since it makes their masks and position biases.
    """

    def __init__(self, model: "PreTrainedModel", n_layers: int, depth: int) -> None:
        super().__init__()
        self._place, whole = next(
            (name, part)
            for name, part in model.named_modules()
            if isinstance(part, nn.ModuleList) and len(part) == n_layers
        )
        layers = copy.deepcopy(whole[depth:])
        words = model.get_input_embeddings()
        first = _t5_attention(whole[0])
        if depth and first is not None:
            # T5 keeps the position bias of all layers in the first.
            attention = _t5_attention(layers[0])
            attention.relative_attention_bias = copy.deepcopy(first.relative_attention_bias)
            attention.has_relative_attention_bias = True
        stand_in = nn.Embedding.from_pretrained(words.weight.new_zeros(1, words.weight.shape[1]))
        self.model = copy.deepcopy(model, {id(whole): layers, id(words): stand_in})
        self.model.config.use_cache = False
        trained = set(layers.modules())
        for part in self.model.modules():
            # Those that record hidden states cannot be pickled.
            part._forward_hooks.clear()
            if part not in trained:
                part._non_persistent_buffers_set.update(part._buffers)
                for name, weight in list(part.named_parameters(recurse=False)):
                    delattr(part, name)
                    part.register_buffer(name, weight.data, persistent=False)
        layers[0].register_forward_pre_hook(_start_from_given_states)

    @property
    def layers(self) -> nn.Module:
        """The layers that are trained."""
        return self.model.get_submodule(self._place)

    def forward(self, states: Tensor, padding: Tensor) -> Tensor:
        mask = (~padding).long()
        token = _GIVEN_STATES.set(states * state_scale(self.model))
        try:
            return self.model(input_ids=torch.zeros_like(mask), attention_mask=mask)[0]
        finally:
            _GIVEN_STATES.reset(token)


def state_scale(model: "PreTrainedModel") -> int:
    """Return what to divide lower states by; those of a T5 outgrow half precision."""
    return 64 if model.config.model_type.endswith("t5") else 1


def _start_from_given_states(layer: nn.Module, arguments: tuple[object, ...]) -> tuple[object, ...]:
    return _GIVEN_STATES.get(), *arguments[1:]


def _t5_attention(layer: nn.Module) -> Any:
    parts = (part for part in layer.modules() if hasattr(part, "has_relative_attention_bias"))
    return next(parts, None)
