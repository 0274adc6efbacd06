"""Training a parser on treebanks."""

import io
import os
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import torch
from nltk import Tree
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from skarg._encoders import (
    DEFAULT_ENCODER,
    MAX_SUBWORDS,
    PARSER_FORMAT,
    Bert,
    Subwords,
    copy_bert,
    write_model,
)
from skarg._utils.files import write_atomically
from skarg._utils.progress import progress_bar
from skarg._utils.ragged import length_batches
from skarg.parsing._network import ParserHead, word_edges
from skarg.parsing._spans import SpanTree
from skarg.training import seeded

_MAX_WORDS = 100
_MIN_CHAIN_SHARE = 2e-5
_BATCH_SUBWORDS = 800
_HEAD_RATE = 1.5e-3
_MASKED_SHARE = 0.03
_STEPS_PER_CHECKPOINT = 200
_HEAD_WIDTH = 256
_ENCODER_PARTS = ("encoder.positions", "encoder.norm", "encoder.layers")


class _Parser(nn.Module):
    """An encoder under a new head. ``chains[0]`` is empty: no constituent."""

    def __init__(self, encoder: Bert, tags: list[str], chains: list[list[str]]) -> None:
        super().__init__()
        self.tags = tags
        self.chains = chains
        self.subwords = Subwords(encoder.config.vocabulary)
        self.encoder = encoder
        self.head = ParserHead(encoder.config.width, _HEAD_WIDTH, len(tags), len(chains)).float()

    def weights(self) -> dict[str, Tensor]:
        return self.encoder.state_dict() | self.head.state_dict()

    def save(self, path: str | os.PathLike[str]) -> None:
        head = {"tags": self.tags, "chains": self.chains, "head_width": _HEAD_WIDTH}
        write_model(path, PARSER_FORMAT, asdict(self.encoder.config) | head, self.weights())


def train_parser(
    treebanks: Sequence[Sequence[Tree]],
    path: str | os.PathLike[str],
    *,
    encoder: str = DEFAULT_ENCODER,
    revision: str | None = None,
    n_words: int = 3_600_000,
    learning_rate: float = 3e-4,
    random_state: int = 0,
    verbose: bool = True,
) -> None:
    """Train a model for :class:`skarg.ConstituencyParser` and write it to ``path``.

    Training keeps its progress in ``<path>.checkpoint``, and the same call resumes from there.

    Parameters
    ----------
    treebanks : list of lists of nltk.Tree
        Groups of trees without traces or function tags. Each group supplies an equal share of the
        words, whatever its size. Sentences of over 100 words are not trained on.
    path : path-like
        The model file to write.
    encoder : str, default="sentence-transformers/all-MiniLM-L6-v2"
        The network to start from, by Hugging Face name or folder. It must be an uncased BERT.
    revision : str, optional
        The commit, tag or branch of an encoder on the Hugging Face hub. The default encoder is
        pinned to one commit. For another, the main branch is used.
    n_words : int, default=3_600_000
        How many words to train on, repeats included. Training time grows in line with it.
    learning_rate : float, default=0.0003
        The largest step size for the encoder's layers, which is reached early and then falls.
    random_state : int, default=0
        Seeds the order of the data, the new weights and dropout.
    verbose : bool, default=True
        Whether to show a progress bar.

    See Also
    --------
    skarg.ConstituencyParser : Takes the file as its ``model``.
    bracket_scores : Scores a parser's trees.
    skarg.io.read_trees : Reads a treebank's files.
    """
    groups = [[SpanTree.from_tree(tree) for tree in trees] for trees in treebanks]
    groups = [[tree for tree in group if len(tree.words) <= _MAX_WORDS] for group in groups]
    if not groups or not all(groups):
        raise ValueError(f"Each treebank needs a sentence of at most {_MAX_WORDS} words.")
    checkpoint = Path(f"{path}.checkpoint").expanduser()
    with seeded(random_state):
        network = _Parser(copy_bert(encoder, revision), *_label_sets(groups)).train()
        batches = _plan_batches(groups, n_words, network, random.Random(random_state))
        optimizer = _optimizer(network, learning_rate)
        done = 0
        if checkpoint.exists():
            state = torch.load(checkpoint, weights_only=True)
            if state["plan"] != [len(batches), learning_rate, random_state]:
                raise ValueError(f"{checkpoint} is from other data or settings; delete it.")
            for name, weight in network.weights().items():
                weight.copy_(state["network"][name])
            optimizer.load_state_dict(state["optimizer"])
            torch.set_rng_state(state["generator"])
            done = state["done"]
        steps = range(done, len(batches))
        with progress_bar(
            len(batches), "Training", verbose, "step", initial=done, iterable=steps
        ) as progress:
            for step in progress:
                for group in optimizer.param_groups:
                    group["lr"] = group["peak"] * _schedule(step / len(batches))
                loss = _loss(network, batches[step])
                optimizer.zero_grad()
                loss.backward()
                torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, error_if_nonfinite=True)
                optimizer.step()
                progress.set_postfix(loss=f"{loss.item():.3f}", refresh=False)
                if (step + 1) % _STEPS_PER_CHECKPOINT == 0:
                    buffer = io.BytesIO()
                    state = {
                        "plan": [len(batches), learning_rate, random_state],
                        "network": network.weights(),
                        "optimizer": optimizer.state_dict(),
                        "generator": torch.get_rng_state(),
                        "done": step + 1,
                    }
                    torch.save(state, buffer)
                    write_atomically(checkpoint, buffer.getvalue())
                    network.save(path)
    network.save(path)
    checkpoint.unlink(missing_ok=True)


def _label_sets(groups: list[list[SpanTree]]) -> tuple[list[str], list[list[str]]]:
    trees = [tree for group in groups for tree in group]
    counts = Counter(chain for tree in trees for chain in tree.spans.values())
    common = {chain for chain, n in counts.items() if n >= _MIN_CHAIN_SHARE * counts.total()}
    tags = sorted({tag for tree in trees for tag in tree.tags})
    return tags, [[], *map(list, sorted(common))]


def _optimizer(network: _Parser, learning_rate: float) -> torch.optim.Optimizer:
    encoder: list[Tensor] = []
    heads: list[Tensor] = []
    for name, weight in network.named_parameters():
        if weight.requires_grad:
            (encoder if name.startswith(_ENCODER_PARTS) else heads).append(weight)
    groups = [{"params": encoder, "peak": learning_rate}, {"params": heads, "peak": _HEAD_RATE}]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.02, fused=True)


def _schedule(progress: float, warm_up: float = 0.03) -> float:
    return min((progress + 1e-4) / warm_up, (1 - progress) / (1 - warm_up))


def _plan_batches(
    groups: list[list[SpanTree]], n_words: int, network: _Parser, rng: random.Random
) -> list[list[SpanTree]]:
    """Draw all batches up front, each of similar lengths, so that a run can resume anywhere."""
    streams = [_endless(group, rng) for group in groups]
    drawn = [0] * len(groups)
    batches: list[list[SpanTree]] = []
    while sum(drawn) < n_words:
        pool: list[tuple[int, SpanTree]] = []
        while len(pool) < 2000 and sum(drawn) < n_words:
            source = drawn.index(min(drawn))
            tree = _as_component(next(streams[source]), rng)
            drawn[source] += len(tree.words)
            pool.append((len(network.subwords.window(tree.words)), tree))
        pool = [(length, tree) for length, tree in pool if length <= MAX_SUBWORDS]
        by_length = length_batches([length + 2 for length, _ in pool], _BATCH_SUBWORDS)
        buckets = [[pool[row][1] for row in rows] for rows in by_length]
        rng.shuffle(buckets)
        batches += buckets
    return batches


def _endless(trees: list[SpanTree], rng: random.Random) -> Iterator[SpanTree]:
    while True:
        yield from rng.sample(trees, len(trees))


def _as_component(tree: SpanTree, rng: random.Random) -> SpanTree:
    """Sometimes cut a tree to look like an argument component: a bare clause, or no period."""
    draw = rng.random()
    length = len(tree.words)
    if draw < 0.12 and length > 2 and tree.tags[-1] == ".":
        return tree.slice(0, length - 1)
    if draw > 0.8:
        clauses = [
            (start, end)
            for (start, end), chain in tree.spans.items()
            if chain[-1:] == ("S",) and 4 <= end - start < length
            if any(tree.spans.get((start, mid), ())[:1] == ("NP",) for mid in range(start, end))
        ]
        if clauses:
            start, end = rng.choice(clauses)
            clause = tree.slice(start, end)
            clause.spans[0, end - start] = ("S",)
            return clause
    return tree


def _loss(network: _Parser, trees: list[SpanTree]) -> Tensor:
    batch = network.subwords.pad([network.subwords.window(tree.words) for tree in trees])
    masked = (torch.rand(batch.ids.shape) < _MASKED_SHARE) & (batch.shapes > 2)
    batch = batch._replace(ids=batch.ids.masked_fill(masked, network.subwords.mask_id))
    sizes = [[len(network.subwords.split(word)) for word in tree.words] for tree in trees]
    edges = word_edges(network.encoder(batch)[-1][~batch.padding], sizes)
    scores = network.head(edges, [len(tree.words) for tree in trees])

    tag_index = {tag: number for number, tag in enumerate(network.tags)}
    chain_index = {tuple(chain): number for number, chain in enumerate(network.chains)}
    tags = torch.tensor([tag_index[tag] for tree in trees for tag in tree.tags])
    labels = torch.zeros(len(scores.spans), dtype=torch.long)
    offset = 0
    for tree in trees:
        n = len(tree.words)
        for (start, end), chain in tree.spans.items():
            # A rare chain is taught as its innermost label; -100 is left out of the loss.
            label = chain_index.get(chain, chain_index.get(chain[-1:], -100))
            labels[offset + start * n - start * (start - 1) // 2 + end - 1 - start] = label
        offset += n * (n + 1) // 2
    span_loss = cross_entropy(scores.spans, labels, reduction="sum")
    return (span_loss + 0.5 * cross_entropy(scores.tags, tags, reduction="sum")) / _BATCH_SUBWORDS
