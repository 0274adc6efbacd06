"""Training a miner's parts, each on what the one before it gives."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from skarg._utils.composites import fit_with_groups, pipeline_end, training_shown
from skarg._utils.warning import warn
from skarg.linking import GCNLinkPredictor
from skarg.mining._annotations import spans_of
from skarg.mining._candidates import NONE, describe, for_segmenter, project, propose
from skarg.mining._links import windows
from skarg.mining._stages import classifier_input, encoder_settings, use_encoder
from skarg.mining._tuned_encoder import TunedEncoder
from skarg.structures import Component, Document

# One group in this many is kept from a fine-tuned encoder.
_UNSEEN = 8


def can_label(linker: Any) -> bool:
    """Tell whether ``linker`` learns the components' labels along with their links."""
    model = pipeline_end(linker)
    return type(model) is GCNLinkPredictor and model.label_weight != 0


def moved_to_proposals(
    segmenter: Any, documents: list[Document]
) -> tuple[list[Document], list[Document]]:
    """Return the documents with all of the segmenter's spans, and with those that are arguments.

    In the first list, a span that is no argument has the label "none".
    """
    for position, document in enumerate(documents):
        if any(part.label == NONE for part in document.components):
            raise ValueError(
                f"Document {position} has a component labelled {NONE!r}, which is the miner's name "
                "for a sentence that it rejects. Remove such components, or rename the label."
            )
    candidates, arguments = [], []
    proposed = propose(segmenter, [document.text for document in documents])
    for document, spans in zip(documents, proposed, strict=True):
        labels, moved = project(document, spans)
        parts = [Component(*span, label) for span, label in zip(spans, labels, strict=True)]
        candidates.append(Document(document.text, parts))
        arguments.append(moved)
    if not any(document.components for document in arguments):
        raise ValueError(f"No span of {type(segmenter).__name__} meets an annotated component.")
    return candidates, arguments


@dataclass
class Trainer:
    """Fits parts so that none splits a group of documents between training and validation."""

    groups: list[int]
    link_window: int
    verbose: bool

    def fit_encoder(
        self, n_layers: int, seed: int | None, documents: list[Document], *parts: Any
    ) -> None:
        """Fine-tune the encoder of ``parts`` on most groups, and leave the rest to validate on."""
        codes = np.array(self.groups)
        ranks = np.random.default_rng(seed).permutation(codes.max() + 1)[codes]
        seen = ranks % _UNSEEN != _UNSEEN - 1
        # As one group they are more than half of the data, which is never held out.
        self.groups = np.where(seen, -1, codes).tolist()
        encoder = TunedEncoder(
            n_layers=n_layers, random_state=seed, verbose=self.verbose, **encoder_settings(*parts)
        )
        use_encoder(encoder.fit([documents[row] for row in np.flatnonzero(seen)]), *parts)

    def fit_segmenter(self, segmenter: Any, documents: list[Document]) -> None:
        """Fit to the annotated spans."""
        given = [replace(each, text=for_segmenter(segmenter, each.text)) for each in documents]
        self._fit(segmenter, given, sizes=1)

    def fit_classifier(self, classifier: Any, documents: list[Document]) -> Any:
        """Fit to the components' labels, or return None if there is only one."""
        labels = [part.label for document in documents for part in document.components]
        if len(set(labels)) < 2:
            return None
        rows = [row for each in documents for row in describe(each.text, spans_of(each))]
        table, sizes = classifier_input(classifier, rows), [len(d.components) for d in documents]
        return self._fit(classifier, table, np.array(labels), sizes=sizes)

    def fit_linker(
        self, linker: Any, documents: list[Document], segmenter: Any = None
    ) -> Counter[str]:
        """Fit to the annotated components, and to those of a ``segmenter``; count the link types.

        Without any link, the linker is left as it is.
        """
        cut = [self._cut(each) for each in documents]
        types = Counter(link.label for listed in cut for part in listed for link in part.links)
        if lost := sum(len(document.links) for document in documents) - types.total():
            warn(
                f"{lost} links join two parts of a document with more than link_window="
                f"{self.link_window} components, and are not learned. Raise link_window."
            )
        if not types:
            return types
        if segmenter is not None:
            proposed = propose(segmenter, [document.text for document in documents])
            for listed, document, spans in zip(cut, documents, proposed, strict=True):
                if spans != spans_of(document):
                    listed += self._cut(project(document, spans, keep_all=True)[1])
        parts = [part for listed in cut for part in listed]
        self._fit(linker, parts, parts, sizes=list(map(len, cut)))
        return types

    def _cut(self, document: Document) -> list[Document]:
        return [part for _, part in windows(document, self.link_window)]

    def _fit(self, part: Any, *data: Any, sizes: Any) -> Any:
        with training_shown(part, self.verbose):
            return fit_with_groups(part, *data, groups=np.repeat(self.groups, sizes).tolist())
