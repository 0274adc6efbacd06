"""Loading Hugging Face models: once a process, from disk where possible, with clear errors."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import torch

from skarg._utils.progress import can_redraw
from skarg.training import seeded


def load_transformer(name: str, revision: str | None) -> tuple[Any, Any]:
    """Return a model's tokenizer, and the model in float32 without any decoder."""
    from transformers import AutoConfig, AutoModel, AutoModelForTextEncoding, AutoTokenizer

    def load(**how: Any) -> tuple[Any, Any]:
        config = AutoConfig.from_pretrained(name, **how)
        tokenizer = AutoTokenizer.from_pretrained(name, **how)
        check_tokenizer(tokenizer)
        # AutoModel would make up a decoder for a T5 that was saved without one.
        is_t5 = config.model_type in ("t5", "mt5", "umt5")
        model = (AutoModelForTextEncoding if is_t5 else AutoModel).from_pretrained(name, **how)
        if is_t5 or config.is_encoder_decoder:
            model = model.get_encoder()
        return tokenizer, model.float()

    return load_pretrained(name, revision, load, marker="config.json")


def load_pretrained(
    name: str, revision: str | None, load: Callable[..., Any], *, marker: str
) -> Any:
    """Call ``load`` with the hub's settings, online only if ``marker`` was never looked up."""
    from huggingface_hub import try_to_load_from_cache

    load = partial(load, revision=revision, trust_remote_code=False)
    try:
        # Weights that a checkpoint lacks, such as an unused pooler, are drawn at random.
        with seeded(0), _no_bars_in_a_log():
            if Path(name).is_dir():
                return load(local_files_only=True)
            if try_to_load_from_cache(name, marker, revision=revision) is not None:
                # After a broken download, each missing file fails in a way of its own.
                with suppress(Exception):
                    return load(local_files_only=True)
            return load(local_files_only=not _hub_answers(name, marker))
    except Exception as error:  # The hub's clients raise many unrelated types.
        advice = _advice(name, revision, error)
        raise OSError(f"The encoder {name!r} could not be loaded. {advice}") from error


def _advice(name: str, revision: str | None, error: Exception) -> str:
    from huggingface_hub import try_to_load_from_cache
    from transformers.utils import is_protobuf_available, is_sentencepiece_available

    if "trust_remote_code" in str(error):
        return (
            "It needs Python code of its own, which skarg never runs. Use a model whose "
            "architecture is part of transformers."
        )
    folder = Path(name)
    with suppress(ValueError):  # It is no hub name.
        if isinstance(file := try_to_load_from_cache(name, "config.json", revision=revision), str):
            folder = Path(file).parent
    only_pieces = any(folder.glob("*.model")) and not (folder / "tokenizer.json").exists()
    if only_pieces and not (is_sentencepiece_available() and is_protobuf_available()):
        return "Its tokenizer is a SentencePiece file; run `pip install sentencepiece protobuf`."
    reason = str(error).strip().partition("\n")[0]
    return (
        f"Check the name{f', the revision {revision!r}' if revision else ''} and the network; or "
        "download the model elsewhere and pass its folder as encoder=; or use the bundled "
        f"'skarg-en-1'. The cause: {reason}"
    )


def check_tokenizer(tokenizer: Any) -> None:
    """Refuse the empty tokenizer that transformers makes up where its files are missing."""
    if hasattr(tokenizer, "all_special_tokens"):
        special = {*tokenizer.all_special_tokens, *tokenizer.get_added_vocab()}
        # Some kinds start out with a mark or two of their own.
        if len(tokenizer) <= len(special) + 2:
            raise OSError("its tokenizer's files are missing, so every word would be unknown.")


@contextmanager
def _no_bars_in_a_log() -> Iterator[None]:
    from transformers.utils import logging

    with ExitStack() as undo:
        if logging.is_progress_bar_enabled() and not can_redraw():
            logging.disable_progress_bar()
            undo.callback(logging.enable_progress_bar)
        yield


def _hub_answers(name: str, marker: str) -> bool:
    """Ask briefly, since without a network the loaders would retry for over a minute."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    for _ in range(2):
        try:
            get_hf_file_metadata(hf_hub_url(name, marker))
        except Exception as error:
            if getattr(error, "response", None) is None:
                continue
        return True
    return False


def weights_fingerprint(model: torch.nn.Module, name: str, settings: str = "") -> str:
    """Identify a model by its weights, so that it may move but not change."""
    digest = hashlib.sha256(settings.encode())
    for key, weight in model.named_parameters():
        if "pooler" not in key:
            digest.update(weight.detach().float().cpu().contiguous().numpy().data)
    return f"{digest.hexdigest()[:16]} {Path(name).name}"
