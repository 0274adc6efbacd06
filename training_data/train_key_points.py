"""Train skarg-key-points-1, whose vectors are alike for texts that give the same reason.

    python -m training_data.train_key_points CORPORA WORK BASE

BASE is all-MiniLM-L6-v2 as encoder_files.save_encoder writes it. Only its top layers are tuned
and written, since skarg-general-1 has the others.
"""

import random
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from skarg._encoders import Passage, TopLayers, find_bundled
from training_data.train_stance import HELD_OUT, rounded, write

N_TOP, EPOCHS, BATCH = 4, 2, 32


def embed(top: TopLayers, texts: list) -> Tensor:
    """Average the word vectors of each text; short and long ones are padded apart."""
    order = np.argsort([len(each.states) for each in texts])
    vectors = []
    for rows in np.array_split(order, max(len(texts) // 10, 1)):
        part = [texts[row] for row in rows]
        words = top(part).split([len(each.sizes) for each in part])
        vectors += [each.mean(dim=0) for each in words]
    return nn.functional.normalize(torch.stack(vectors)[order.argsort()])


def loss_of(texts: Tensor, points: Tensor, labels: Tensor) -> Tensor:
    """Pull texts to their key points and to each other; a label of -1 is one left undecided."""
    centre = texts.mean(dim=0) * 0.8
    texts, points = (nn.functional.normalize(each - centre) for each in (texts, points))
    scores, matched = texts @ points.T, (labels == 1).float()
    known = labels >= 0
    pairs = nn.functional.binary_cross_entropy_with_logits(
        (10 * (scores - 0.35))[known], matched[known], reduction="sum"
    )
    # The same matches, as a ranking of key points for a text, of texts for one, and among texts.
    apart = ~torch.eye(len(texts), dtype=torch.bool)
    rankings = [
        (scores, matched, known),
        (scores.T, matched.T, known.T),
        (texts @ texts.T, (matched @ matched.T).clamp(max=1) * apart, apart),
    ]
    loss = pairs / len(texts)
    for similar, wanted, allowed in rankings:
        logs = (8 * similar).masked_fill(~allowed, -1e4).log_softmax(dim=1)
        loss -= ((logs * wanted).sum(dim=1) / wanted.sum(dim=1).clamp(min=1)).mean()
    return loss


def train(corpora: Path, work: Path, base: Path) -> None:
    """Tune the top layers on batches of one topic and stance each."""
    encoder = find_bundled(base)
    arguments, points, labels = (
        pd.read_csv(corpora / "argkp" / f"{name}_train.csv", index_col=0)
        for name in ("arguments", "key_points", "labels")
    )
    arguments = arguments[~arguments.topic.str.contains(HELD_OUT)]
    texts = pd.concat([arguments.argument, points.key_point])
    lower = encoder.lower_states(list(map(Passage.of, texts)), N_TOP, cache=False)
    states, top = dict(zip(texts.index, lower, strict=True)), encoder.top(N_TOP).train()
    table = labels.pivot(columns="key_point_id", values="label").fillna(-1)
    batches = []
    for epoch in range(EPOCHS):
        own = []
        for (topic, stance), group in arguments.groupby(["topic", "stance"]):
            names = list(points.index[(points.topic == topic) & (points.stance == stance)])
            shuffled = group.sample(frac=1, random_state=epoch).index.to_numpy()
            own += [(rows, names) for rows in np.array_split(shuffled, round(len(group) / BATCH))]
        batches += random.Random(epoch).sample(own, len(own))
    optimizer = torch.optim.AdamW(top.parameters(), 1.5e-4, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / 15, 1 - step / len(batches))
    )
    for step, (rows, names) in enumerate(batches, 1):
        vectors = embed(top, [states[name] for name in [*rows, *names]])
        known = torch.tensor(table.reindex(rows, columns=names, fill_value=-1).to_numpy())
        loss = loss_of(*vectors.split([len(rows), len(names)]), known)
        loss.backward()
        nn.utils.clip_grad_norm_(top.parameters(), 1.0)
        optimizer.step(), schedule.step(), optimizer.zero_grad()
        if step % 20 == 0:
            print(step, len(batches), loss.item(), flush=True)
    weights = {}
    for number, layer in enumerate(top.stack.children(), encoder.n_layers - N_TOP):
        weights |= layer.state_dict(prefix=f"layers.{number}.")
    torch.save(weights, work / "key-points.pt")
    write(work / "skarg-key-points-1.npz", {"upper_half": False}, rounded(weights))


if __name__ == "__main__":
    torch.manual_seed(0)
    train(*map(Path, sys.argv[1:]))
