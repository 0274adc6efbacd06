"""Any Hugging Face encoder, by name or folder."""

from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self
from weakref import WeakSet

import numpy as np
import torch
from torch import Tensor, nn

from skarg._encoders._checkpoint import (
    context_length,
    digest_of,
    read_checkpoint,
    readable_name,
    tokenizer_fingerprint,
    weights_fingerprint,
    writable,
)
from skarg._encoders._encoder import Floats
from skarg._encoders._hub import HubSettings, Source, load_pretrained, read_settings
from skarg._encoders._layered import LayeredEncoder, upper_half
from skarg._encoders._passage import Passage, Unit
from skarg._encoders._sentences import SentenceEncoder
from skarg._encoders._top_of_model import TopOfModel, state_scale
from skarg._text import Span
from skarg._utils.ragged import Split, length_batches, overlapping_windows
from skarg.structures import identity

if TYPE_CHECKING:
    from transformers import PreTrainedModel, PreTrainedTokenizerBase

    from skarg.persistence._frozen._word_by_word import WordByWord

_BATCH_SUBWORDS = 2048
# The states of all layers are held for a whole window, which must fit into memory.
_LONGEST_WINDOW = 8192
# An estimator of format 1 or 2 looks among these for the encoder behind its input.
LOADED: "WeakSet[HuggingFaceEncoder]" = WeakSet()


class _Parts(NamedTuple):
    tokenizer: "PreTrainedTokenizerBase"
    model: "PreTrainedModel"
    length: int
    prompt: str


def load_hugging_face(source: Source, device: str) -> "HuggingFaceEncoder | SentenceEncoder":
    """Load an encoder; one without a transformer has only a sentence's vector to give."""
    parts, commit = load_pretrained(source, lambda how: _read(source.name, how), "modules.json")
    loaded = Source(source.name, commit)
    if parts is None:
        return SentenceEncoder(loaded, device)
    return HuggingFaceEncoder(parts, loaded, device)


def _read(name: str, how: HubSettings) -> _Parts | None:
    """Read a transformer, with the length and the prompt that sentence-transformers gives it."""
    modules = read_settings(name, "modules.json", how)
    if modules and not modules[0]["type"].endswith(".Transformer"):
        return None
    folder = modules[0]["path"] if modules else ""
    tokenizer, model = read_checkpoint(name, how, subfolder=folder)
    length = min(context_length(tokenizer, model), _LONGEST_WINDOW)
    if not modules:
        return _Parts(tokenizer, model, length, "")
    own = read_settings(name, f"{folder}/sentence_bert_config.json".lstrip("/"), how) or {}
    whole = read_settings(name, "config_sentence_transformers.json", how) or {}
    prompt = whole.get("prompts", {}).get(whole.get("default_prompt_name")) or ""
    return _Parts(tokenizer, model, min(length, own.get("max_seq_length") or length), prompt)


class HuggingFaceEncoder(LayeredEncoder):
    """A word's vector is the mean of its subwords' states in the upper half of the layers.

    A text's vector is that of sentence-transformers, which is loaded when it is first needed.
    """

    def __init__(self, parts: _Parts, source: Source, device: str) -> None:
        self.commit = source.revision
        name = readable_name(source.name, self.commit)
        self.fingerprint = weights_fingerprint(parts.model, name, "upper half")
        self._source = source
        self._device = device
        self._tokenizer = parts.tokenizer
        self._model = parts.model.to(device)
        self._use(RunningText(parts.tokenizer, name, parts.length, parts.prompt))
        try:
            self._probe = self._run([self._split([Passage(("a",) * 3)], "sentence")[0].ids])
        except (AttributeError, IndexError, RuntimeError, TypeError, ValueError) as error:
            raise ValueError(
                f"The encoder {source.name!r}, a {self._model.config.model_type!r} model, does not "
                "turn text alone into states. Use a text encoder such as BERT, RoBERTa or T5."
            ) from error
        self.n_layers = len(self._probe) - 1
        LOADED.add(self)

    @property
    def text_fingerprint(self) -> str:
        return self._sentences.text_fingerprint

    def encode_texts(self, texts: list[str]) -> Floats:
        """Return the vector that sentence-transformers gives each text."""
        return self._sentences.encode_texts(texts)

    @cached_property
    def word_by_word(self) -> Self:
        """The same network, reading as it did for the models of formats 1 and 2."""
        from skarg.persistence._frozen._word_by_word import WordByWord

        earlier = copy(self)
        earlier._use(WordByWord(self._tokenizer, self._model.config))
        earlier.cache_name = f"{self.cache_name} word by word"
        return earlier

    @cached_property
    def _sentences(self) -> SentenceEncoder:
        return SentenceEncoder(self._source, self._device)

    def _use(self, reading: "RunningText | WordByWord") -> None:
        self._reading = reading
        self._n_opening = len(reading.opening)
        self.tokenizer_fingerprint = reading.fingerprint
        # A fingerprint must outlive an upgrade of the libraries, but the cache may be stricter.
        rules = self._tokenizer.backend_tokenizer.to_str() if self._tokenizer.is_fast else ""
        settings = digest_of(rules, self._model.config.to_json_string())
        self.cache_name = f"{identity(self.fingerprint)} {identity(reading.fingerprint)} {settings}"

    def _split(self, passages: Sequence[Passage], unit: Unit) -> list[Split]:
        return self._reading.split(passages, unit)

    def _states(self, windows: list[list[int]], depth: int | None) -> list[Floats]:
        results: dict[int, Floats] = {}
        n_marks = len(self._reading.opening + self._reading.closing)
        for rows in length_batches([len(window) for window in windows], _BATCH_SUBWORDS):
            layers = self._run([windows[row] for row in rows])
            if depth is None:
                states = upper_half(layers)
            else:
                states = layers[depth] / state_scale(self._model)
            for row, part in zip(rows, states.cpu().numpy(), strict=True):
                results[row] = part[: len(windows[row]) + n_marks]
        return [results[row] for row in range(len(windows))]

    @torch.no_grad()
    def _run(self, windows: list[list[int]]) -> list[Tensor]:
        """Return the padded states of the embeddings and of every layer."""
        reading = self._reading
        rows = [torch.tensor(reading.opening + window + reading.closing) for window in windows]
        padding = self._tokenizer.pad_token_id or 0
        ids = nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=padding)
        mask = torch.arange(ids.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
        output = self._model(
            input_ids=ids.to(self._device),
            attention_mask=mask.long().to(self._device),
            output_hidden_states=True,
        )
        return list(output.hidden_states)

    def _copy_layers(self, depth: int) -> nn.Module:
        # Models differ too much to be listed, so the copy is tried against the original.
        with suppress(AttributeError, IndexError, RuntimeError, StopIteration), torch.no_grad():
            stack = TopOfModel(self._model, self.n_layers, depth)
            lower = self._probe[depth] / state_scale(self._model)
            padding = torch.zeros_like(lower[..., 0], dtype=torch.bool)
            if torch.allclose(stack(lower, padding), self._probe[-1], atol=1e-3):
                return stack
        raise ValueError(
            f"The top layers of a {self._model.config.model_type!r} model cannot be trained apart "
            "from the rest. Keep it frozen, or fine-tune an encoder such as BERT, RoBERTa or T5."
        )


class RunningText:
    """Tokenizes a text as it is written, in windows of ``length`` that each open with ``prompt``.

    ``opening`` and ``closing`` are the subwords before and after those of a window.
    """

    def __init__(
        self, tokenizer: "PreTrainedTokenizerBase", name: str, length: int, prompt: str
    ) -> None:
        self._tokenizer = tokenizer
        probe = tokenizer("a", return_special_tokens_mask=True)
        own = np.flatnonzero(np.equal(probe["special_tokens_mask"], 0))
        # A prompt's last space belongs to the first word after it.
        self._space = prompt[len(prompt.rstrip()) :]
        self.opening = probe["input_ids"][: own[0]] + self._ids(prompt.rstrip())
        self.closing = probe["input_ids"][own[-1] + 1 :]
        self._room = length - len(self.opening) - len(self.closing)
        if self._room < 1:
            raise ValueError(f"The prompt of {name} fills all {length} subwords that it reads.")
        self.fingerprint = tokenizer_fingerprint(
            tokenizer.get_vocab(), self._ids, name, self.opening, self.closing, length
        )

    def split(self, passages: Sequence[Passage], unit: Unit) -> list[Split]:
        """Give each word the subwords that overlap it; one subword may serve several words."""
        splits = []
        for passage in passages:
            text, spans = passage.located()
            words = np.array(spans) + len(self._space)
            ids, offsets = self._with_offsets(self._space + writable(text), words[:, 1].tolist())
            if not ids:
                ids = [self._tokenizer.unk_token_id or 0]
                offsets = [(0, 0)]
            ordered = np.maximum.accumulate(offsets)
            # A word that the tokenizer drops, such as a control character, takes the next subword.
            starts = ordered[:, 1].searchsorted(words[:, 0], "right").clip(max=len(ids) - 1)
            ends = np.maximum(ordered[:, 0].searchsorted(words[:, 1]), starts + 1)
            windows = overlapping_windows(len(ids), self._room, margin=self._room // 8)
            splits.append(Split(ids, starts, ends, windows))
        return splits

    def _with_offsets(self, text: str, word_ends: list[int]) -> tuple[list[int], list[Span]]:
        if self._tokenizer.is_fast:
            found = self._tokenizer(
                text, add_special_tokens=False, return_offsets_mapping=True, verbose=False
            )
            return found["input_ids"], found["offset_mapping"]
        # A tokenizer in Python tells no offsets, so it gets each word with the spaces before it.
        ids: list[int] = []
        offsets: list[Span] = []
        for start, end in zip([0, *word_ends], word_ends, strict=False):
            own = self._ids(text[start:end])
            ids += own
            offsets += [(start, end)] * len(own)
        return ids, offsets

    def _ids(self, text: str) -> list[int]:
        return self._tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]
