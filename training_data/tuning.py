"""Fine-tuning an encoder on annotated documents.

It pays for the general miner's thousands of texts. On the few hundred of one corpus it gains
nothing, which is why the package does not offer it.
"""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any, ClassVar, Self

import numpy as np

from skarg._encoders import passages, tunable
from skarg._utils.cache import ForTraining
from skarg.linking import learn_scheme, node_codes, windows
from skarg.mining._annotations import Answers, Texts, in_plain_text, moved_links, training_documents
from skarg.mining._crf import N_TAGS
from skarg.persistence._frozen._tuned_encoder import TunedEncoder
from skarg.structures import Document
from skarg.training import Samples, seeded
from training_data.tuning_network import Tuning, TuningNetwork, collate, example

_WINDOW = 100
_HEAD_RATE = 0.002


class EncoderTuner(TunedEncoder):
    """Trains the top ``n_layers`` of ``encoder`` on spans, labels and links, under small heads."""

    _networks: ClassVar = {"tuning": TuningNetwork}

    def fit(self, X: Texts, y: Answers = None) -> Self:
        """Learn from annotated documents."""
        rng = self._start_fit()
        base = tunable(self._find_encoder(self.encoder, self.device, self.revision))
        documents = []
        groups = []
        for whole, group in zip(*training_documents(X, y), strict=True):
            own = [window for window in _in_windows(whole) if window.analysis.words]
            documents += own
            groups += [group] * len(own)
        scheme = learn_scheme(documents)
        by_document = [passages(document.analysis, base.unit) for document in documents]
        states = base.lower_states(
            list(chain(*by_document)),
            self.n_layers,
            unit=base.unit,
            cache=ForTraining(self.cache),
            verbose=self.verbose,
        )
        lower = iter(states)
        examples = []
        for row, codes in enumerate(node_codes(documents, scheme)):
            own_states = list(islice(lower, len(by_document[row])))
            examples.append(example(documents[row], own_states, codes, scheme.types))
        self._set_architecture(
            {
                "encoder": os.fspath(self.encoder),
                "revision": base.commit,
                "n_top": int(self.n_layers),
                "node_sizes": [
                    len(scheme.labels),
                    *(1 + len(v) for v in scheme.attributes.values()),
                ],
                "n_types": max(len(scheme.types), 1),
            }
        )
        splits = self._split(np.ones((len(examples), 2)), groups, rng)
        train, valid = (Samples(rows, partial(collate, examples)) for rows in splits)
        network = self._build_network(rng)
        with seeded(self._seed_):  # The encoder's layers draw their dropout from torch.
            self._keep(network, self._train(network, Tuning(N_TAGS), train, valid, rng))
        return self

    def _optimizer_options(self) -> dict[str, Any]:
        heads = [(f"{name}.*", {"lr": _HEAD_RATE}) for name in TuningNetwork.HEADS]
        return super()._optimizer_options() | {"param_groups": heads}


def _in_windows(document: Document) -> Iterator[Document]:
    """Yield the plain document, or if it is long the windows that a link predictor reads."""
    plain = in_plain_text(document)
    parts = plain.components
    for read, _ in windows(len(parts), _WINDOW):
        own = parts[read.start : read.stop]
        # The text runs up to the neighbours, so that no word of theirs is learned as outside.
        start = min(parts[read.start - 1].end, own[0].start) if read.start else 0
        end = parts[read.stop].start if read.stop < len(parts) else len(plain.text)
        excerpt = plain.analysis.excerpt(start, max([end, *(part.end for part in own)]))
        moved = [replace(part, start=part.start - start, end=part.end - start) for part in own]
        links = moved_links(
            plain, {old: new for new, old in enumerate(range(read.start, read.stop))}
        )
        yield Document(excerpt.text, moved, links, _analysis=excerpt)
