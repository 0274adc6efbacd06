"""ResArg and ResAttArg (Galassi, Lippi and Torroni, 2018 and 2023) on the splits of links.py.

Both read a pair of gold components and their distance, and predict the two labels and the relation.
As in the 2023 paper, an essay's pairs stay within a paragraph and include each component with
itself; links are still scored over all ordered pairs of a document. Where the paper and the
authors' program disagree, this follows the program: the two embedders share their dense layers, and
attention sums the BiLSTM's inputs, not its outputs. These things differ from both:

- Without --embeddings, a word's frozen vector is the mean of its subwords' embeddings in the
  bundled encoder, scaled to about GloVe's spread, and not GloVe 840B.
- One network is trained, not an ensemble of ten.
- Training ends at --epochs, if 100 epochs without a gain have not ended it before.
  The authors' ten ResAttArg networks for CDCP were at their best after 31 to 173 epochs.
- A tenth of the training documents picks the link threshold, as for the other systems, and the
  epoch, by the mean of both scores. The authors cut at 0.5 and go by link F1 alone.
- A batch is whole documents (or paragraphs) with 500 pairs on average. The embedders run once for
  each distinct word in it and the BiLSTM once for each component and role, so pairs share dropout.
- Padding is never read, and the BiLSTM has no recurrent dropout.
"""

import argparse
import time
from copy import deepcopy
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from links import splits
from sklearn.metrics import f1_score, precision_recall_curve
from sklearn.model_selection import train_test_split
from torch import nn
from torch.nn.functional import cross_entropy, embedding, embedding_bag

from skarg._encoders import DEFAULT_MODEL, Passage, find_bundled, find_encoder
from skarg._text import tokenize
from skarg.metrics import link_f1
from skarg.nn import Dropout

WIDTH, POOL, BATCH_PAIRS, PATIENCE, GLOVE_SPREAD = 50, 10, 500, 100, 0.4


def dense(n_in, n_out, *between):
    linear = nn.Linear(n_in, n_out)
    nn.init.kaiming_normal_(linear.weight)
    nn.init.zeros_(linear.bias)
    return nn.Sequential(nn.BatchNorm1d(n_in), Dropout(0.1), *between, linear)


class Residual(nn.Sequential):
    def __init__(self, *sizes):
        ends = zip(sizes, [*sizes[1:], sizes[0]], strict=True)
        super().__init__(*(dense(n_in, n_out, nn.ReLU()) for n_in, n_out in ends))

    def forward(self, x):
        return x + super().forward(x)


def layout(lengths):
    """Return, for sequences laid end to end, a padded table of their rows and its real cells."""
    steps = torch.arange(lengths.max())
    real = steps < lengths[:, None]
    return ((lengths.cumsum(0) - lengths)[:, None] + steps) * real, real


class LSTM(nn.LSTM):
    """One direction, over sequences laid end to end, with Keras's initial weights."""

    def __init__(self):
        super().__init__(WIDTH, WIDTH, batch_first=True)
        nn.init.xavier_uniform_(self.weight_ih_l0)
        nn.init.orthogonal_(self.weight_hh_l0)
        nn.init.zeros_(self.bias_ih_l0)
        nn.init.zeros_(self.bias_hh_l0).data[WIDTH : 2 * WIDTH] = 1

    def forward(self, x, lengths):
        (rows, real), states = layout(lengths), torch.zeros_like(x)
        # On a CPU, padded groups of like length are faster than a packed sequence.
        group_size = max(64, 4000 // real.shape[1])
        for group in lengths.argsort(descending=True, stable=True).split(group_size):
            at, kept = (table[group, : lengths[group[0]]] for table in (rows, real))
            read = super().forward(embedding(at, x))[0].flatten(0, 1)
            states.index_copy_(0, at[kept], read.index_select(0, kept.flatten().nonzero()[:, 0]))
        return states


class Attention(nn.Module):
    """Weighs the words of one component of each pair, given the mean state of the other."""

    def __init__(self):
        super().__init__()
        self.key, self.query, self.score = (nn.Linear(WIDTH, n) for n in (WIDTH, WIDTH, 1))

    def forward(self, states, values, other, rows, real):
        words, pairs, sizes = rows[real], real.nonzero()[:, 0], real.sum(1)
        hidden = self.key(states).index_select(0, words) + self.query(other).index_select(0, pairs)
        scores = self.score(hidden.relu_())[:, 0]
        weights = torch.full(real.shape, -torch.inf).masked_scatter(real, scores).softmax(1)[real]
        starts = sizes.cumsum(0) - sizes
        return embedding_bag(words, values, starts, mode="sum", per_sample_weights=weights)


class Network(nn.Module):
    def __init__(self, vectors, n_labels, n_link_types, attentive):
        super().__init__()
        self.vectors, self.sizes = vectors, [2 * n_link_types + 1, n_labels, n_labels]
        width = vectors.shape[1]
        # Sources and targets share the dense layers and the BiLSTM, but no normalisation.
        self.embedders = nn.ModuleList(
            nn.Sequential(Residual(width, WIDTH, WIDTH, WIDTH), dense(width, WIDTH), nn.ReLU())
            for _ in range(2)
        )
        linear = [[m for m in e.modules() if isinstance(m, nn.Linear)] for e in self.embedders]
        for source, target in zip(*linear, strict=True):
            target.weight, target.bias = source.weight, source.bias
        self.norms = nn.ModuleList(nn.BatchNorm1d(WIDTH) for _ in range(2))
        self.dropout, self.ahead, self.back = Dropout(0.1), LSTM(), LSTM()
        self.attention = nn.ModuleList(Attention() for _ in range(2 * attentive))
        self.pair = nn.Sequential(dense(2 * WIDTH + 10, 20), nn.ReLU(), Residual(20, 5))
        self.heads = nn.Sequential(nn.BatchNorm1d(20), Dropout(0.1), nn.Linear(20, sum(self.sizes)))

    def forward(self, words, lengths, pairs):
        """Return each pair's logits for its relation, its source and its target."""
        distinct, words = words.unique(return_inverse=True)
        tables = [embedder(self.vectors[distinct]) for embedder in self.embedders]
        rows, real = layout(lengths)
        if self.attention:
            roles = [embedding(words, table) for table in tables]
        else:
            starts = rows[:, ::POOL][real[:, ::POOL]]
            roles = [embedding_bag(words, table, starts) for table in tables]
            lengths = real[:, ::POOL].sum(1)
        x = torch.cat([norm(role) for norm, role in zip(self.norms, roles, strict=True)])
        # From here on each component stands twice: first as a source, then as a target.
        ends, lengths = (pairs[:, 0], pairs[:, 1] + len(lengths)), lengths.repeat(2)
        ahead = self.ahead(self.dropout(x), lengths)
        back = self.back(self.dropout(x).flip(0), lengths.flip(0)).flip(0)
        rows, real = layout(lengths)
        if self.attention:
            states = ahead * back
            means = embedding_bag(rows[real], states, rows[:, 0].contiguous())
            sides = [
                attend(states, x, means[other], rows[own], real[own])
                for attend, own, other in zip(self.attention, ends, ends[::-1], strict=True)
            ]
        else:
            last = ahead[rows[:, 0] + lengths - 1] * back[rows[:, 0]]
            sides = [last[own] for own in ends]
        distance, steps = pairs[:, 1:] - pairs[:, :1], torch.arange(1, 6)
        features = torch.cat([*sides, distance <= -steps, distance >= steps], dim=1)
        return self.heads(self.pair(features)).split(self.sizes, dim=1)


class Corpus:
    """Documents as passages: the runs of components that are paired with one another."""

    def __init__(self, train, tests, by_paragraph):
        self.labels = sorted({part.label for d in train for part in d.components})
        self.link_types = sorted({link.label for d in train for link in d.links})
        self.by_paragraph, self.vocabulary = by_paragraph, {}
        self.passages = {d: list(self.cut(d)) for each in (train, *tests.values()) for d in each}

    def cut(self, document):
        parts, n_types = document.components, len(self.link_types)
        # The classes are the link types, then their inverses, then no link.
        relations = torch.full((len(parts), len(parts)), 2 * n_types)
        for link in document.links:
            relations[link.target, link.source] = n_types + self.link_types.index(link.label)
        for link in document.links:
            relations[link.source, link.target] = self.link_types.index(link.label)
        labels = torch.tensor([self.labels.index(part.label) for part in parts])
        lines = [self.by_paragraph and document.text.count("\n", 0, part.start) for part in parts]
        for _, run in groupby(range(len(parts)), lines.__getitem__):
            run = list(run)
            reflexive = self.by_paragraph or len(run) == 1
            pairs = torch.tensor([(i, j) for i in run for j in run if i != j or reflexive])
            gold = torch.column_stack([relations[*pairs.T], labels[pairs]])
            yield [self.number(parts[i].text) for i in run], pairs - run[0], gold

    def number(self, text):
        known = self.vocabulary
        return torch.tensor([known.setdefault(w, len(known)) for w in tokenize(text) or ["."]])

    def vectors(self, glove):
        if glove:
            found = find_encoder(glove).word_vectors(
                [Passage((w,)) for w in self.vocabulary], cache=False
            )
            found = torch.from_numpy(found).float()
            return found.where(found.any(1, keepdim=True), GLOVE_SPREAD * torch.randn_like(found))
        encoder = find_bundled(DEFAULT_MODEL, "cpu")
        found = [encoder.topic_table[encoder.subwords.split(w)].mean(0) for w in self.vocabulary]
        found = torch.from_numpy(np.stack(found))
        return GLOVE_SPREAD * found / found.std()

    def of(self, documents):
        return [passage for document in documents for passage in self.passages[document]]


def collate(passages):
    """Return the network's arguments, and each pair's three gold classes."""
    texts, pairs = [], []
    for own_texts, own_pairs, _ in passages:
        pairs.append(own_pairs + len(texts))
        texts += own_texts
    inputs = torch.cat(texts), torch.tensor(list(map(len, texts))), torch.cat(pairs)
    return inputs, torch.cat([gold for *_, gold in passages])


@torch.no_grad()
def evaluate(network, corpus, documents, threshold=None):
    """Return component macro F1, link F1 and the threshold, which is tuned if none is given."""
    network.eval()
    labels, links = [], []
    for start in range(0, len(documents), 20):
        batch = documents[start : start + 20]
        (words, lengths, pairs), _ = collate(corpus.of(batch))
        relation, source, target = (each.softmax(1) for each in network(words, lengths, pairs))
        votes = torch.zeros(len(lengths), len(corpus.labels))
        votes.index_add_(0, pairs[:, 0], source).index_add_(0, pairs[:, 1], target)
        labels += [corpus.labels[best] for best in votes.argmax(1).tolist()]
        linked = torch.zeros(len(lengths), len(lengths))
        linked[*pairs.T] = relation[:, : len(corpus.link_types)].sum(1)
        linked = linked.fill_diagonal_(0).numpy()
        for size in (len(document.components) for document in batch):
            links.append(linked[:size, :size])
            linked = linked[size:, size:]
    if threshold is None:
        truth = np.concatenate([document.link_matrix().ravel() for document in documents])
        scores = np.concatenate([matrix.ravel() for matrix in links])
        precision, recall, cuts = precision_recall_curve(truth, scores)
        threshold = cuts[(precision * recall / (precision + recall + 1e-12))[:-1].argmax()]
    gold = [part.label for document in documents for part in document.components]
    links = [matrix >= threshold for matrix in links]
    return f1_score(gold, labels, average="macro"), link_f1(documents, links), threshold


def fit(network, corpus, documents, epochs, seed):
    """Leave the best epoch's weights in ``network``; return its threshold and the epochs."""
    train, valid = train_test_split(documents, test_size=0.1, random_state=seed)
    passages = corpus.of(train)
    n_batches = round(sum(len(gold) for *_, gold in passages) / BATCH_PAIRS)
    # The L2 penalty of 0.0001 spares normalisation, attention and the heads.
    layers = [*network.embedders.modules(), *network.pair.modules(), network.ahead, network.back]
    penalised = {p for m in layers if isinstance(m, nn.Linear | LSTM) for p in m.parameters()}
    groups = [
        {"params": [p for p in network.parameters() if p in penalised], "weight_decay": 2e-4},
        {"params": [p for p in network.parameters() if p not in penalised]},
    ]
    optimizer = torch.optim.Adam(groups, lr=0.005, betas=(0.9, 0.9999), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda epoch: 1 / (1 + epoch / 1000))
    best_merit = -1
    for epoch in range(1, epochs + 1):
        network.train()
        for rows in torch.randperm(len(passages)).tensor_split(n_batches):
            inputs, gold = collate([passages[row] for row in rows.tolist()])
            outputs = zip((10, 1, 1), network(*inputs), gold.T, strict=True)
            # A sum, so that a pair weighs the same in a small batch as in a large one.
            loss = sum(weight * cross_entropy(z, y, reduction="sum") for weight, z, y in outputs)
            optimizer.zero_grad()
            (loss / BATCH_PAIRS).backward()
            optimizer.step()
        schedule.step()
        components, links, threshold = evaluate(network, corpus, valid)
        print(f"epoch {epoch}: components {components:.3f}, links {links:.3f}", flush=True)
        if components + links > best_merit:
            best_merit, best_epoch = components + links, epoch
            best_threshold, weights = threshold, deepcopy(network.state_dict())
        if epoch - best_epoch >= PATIENCE:
            break
    network.load_state_dict(weights)
    return best_threshold, {"best_epoch": best_epoch, "epochs": epoch}


def corpus_rows(name, options):
    train, tests = splits(name)
    corpus = Corpus(train, tests, by_paragraph=name == "essays")
    for system, epochs in zip(("ResArg", "ResAttArg"), options.epochs, strict=True):
        print(f"{system} on {name}, validation F1")
        torch.manual_seed(options.seed)
        sizes = len(corpus.labels), len(corpus.link_types)
        network = Network(corpus.vectors(options.embeddings), *sizes, system == "ResAttArg")
        start = time.process_time()
        threshold, run = fit(network, corpus, train, epochs, options.seed)
        run["fit_seconds"] = round(time.process_time() - start)
        for test, documents in tests.items():
            components, links, _ = evaluate(network, corpus, documents, threshold)
            yield {
                "estimator": system,
                "test": test,
                "component_f1": components,
                "link_f1": links,
            } | run


def main():
    corpora = ["abstrct", "essays", "cdcp"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--corpora", nargs="+", choices=corpora, default=corpora)
    parser.add_argument("--embeddings", type=Path, help="a GloVe text file")
    parser.add_argument(
        "--epochs", nargs=2, type=int, default=[10_000, 10_000], metavar=("RESARG", "RESATTARG")
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", type=Path, help="a CSV file for the table")
    options = parser.parse_args()
    if options.embeddings and not options.embeddings.is_file():
        parser.error(f"--embeddings: {options.embeddings} is not a file")
    if min(options.epochs) < 1:
        parser.error("--epochs must be at least 1")
    # The penalty drives unused weights towards zero, where arithmetic is very slow.
    torch.set_flush_denormal(True)
    rows = []
    for name in options.corpora:
        rows += corpus_rows(name, options)
        table = pd.DataFrame(rows).round(4)
        print(table.to_string(index=False), flush=True)
        if options.output:
            table.to_csv(options.output, index=False)


if __name__ == "__main__":
    main()
