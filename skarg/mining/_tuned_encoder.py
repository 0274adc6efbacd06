"""Fine-tuning an encoder on annotated documents."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skarg._encoders import DEFAULT_MODEL, Encoder, ReadsWords, RetunedEncoder, passages, tunable
from skarg._utils.cache import CacheSetting, ForTraining
from skarg._utils.parameters import Integer
from skarg.linking import learn_scheme, node_codes, windows
from skarg.mining._annotations import Answers, Texts, in_plain_text, moved_links, training_documents
from skarg.mining._crf import N_TAGS
from skarg.mining._tuning import Tuning, TuningNetwork, collate, example
from skarg.structures import Document
from skarg.training import NeuralEstimator, Samples, seeded

_WINDOW = 100
_HEAD_RATE = 0.002


class TunedEncoder(NeuralEstimator, ReadsWords):
    """An encoder whose top layers learn spans, labels and links from annotated documents.

    An encoder is a pretrained network that gives each word a vector. skarg usually leaves it as it
    is, and ``ArgumentMiner(fine_tune=...)`` makes this estimator to train it further. Once fitted,
    it can be the ``encoder`` of a miner, a :class:`TokenSegmenter` or a transformer, and cloning
    keeps it fitted. The models that read it should be validated on documents that it has not seen.

    Parameters
    ----------
    encoder : str or path-like, default="skarg-en-1"
        The encoder to start from. It is a bundled one, or a Hugging Face encoder's name or folder.
    n_layers : int, default=2
        How many of its top layers learn. The layers below them run only once for each text.
    revision : str, optional
        The commit, tag or branch of an encoder on the Hugging Face hub. By default it is the main
        branch as it was in ``fit``, and a saved model goes on loading that commit.
    learning_rate : float, default=0.0002
        The step size of the optimiser, AdamW, for the encoder's layers. Halve it for an encoder of
        the size of BERT base.
    weight_decay : float, default=0.01
        How strongly AdamW pulls the weights towards zero.
    batch_size : int, default=4
        How many documents each training step reads.
    max_epochs : int, default=4
        The most passes over the documents.
    validation_fraction : float, default=0.0
        The share of the documents that is held out to pick the best epoch. With 0 the last epoch
        is kept.
    patience : int or None, default=None
        Training stops after this many epochs without a better one. With None all epochs run.
    callbacks : list of skorch callbacks, optional
        Objects that are called during training, such as ``skorch.callbacks.Checkpoint``.
    device : str, default="auto"
        The torch device to train and predict on. "auto" is a CUDA GPU where there is one.
    cache : bool or path-like, default=True
        Whether to keep the lower layers' output on disk, or the folder in which to. See "The cache"
        in the manual's Formats.
    random_state : int or RandomState, optional
        Seeds the new weights, the dropout and the order of training.
    verbose : bool, default=False
        Whether to show progress bars.

    Attributes
    ----------
    history_ : skorch.history.History
        A row for each epoch. Its ``valid_score`` is minus the loss on the held-out documents.
    best_epoch_ : int
        The epoch whose weights were kept.
    net_ : skorch.NeuralNet
        The trained layers, under small heads for the tasks, in their skorch wrapper.

    See Also
    --------
    skarg.ArgumentMiner : Its parameter ``fine_tune`` trains and uses this encoder in one step.

    Examples
    --------
    >>> from skarg import TreeGraphTransformer
    >>> from skarg.datasets import load_sample
    >>> documents = load_sample("train").documents[:2]
    >>> encoder = TunedEncoder(n_layers=1, max_epochs=1, random_state=0).fit(documents)
    >>> TreeGraphTransformer(encoder=encoder).transform(["We should act."])
    Graphs(1 trees, 13 nodes, 384 features)
    """

    _rules: ClassVar = {"n_layers": Integer(1)}
    _averaged_epochs = 0.5
    _networks: ClassVar = {"tuning": TuningNetwork}

    def __init__(
        self,
        encoder: str | os.PathLike[str] = DEFAULT_MODEL,
        n_layers: int = 2,
        *,
        revision: str | None = None,
        learning_rate: float = 0.0002,
        weight_decay: float = 0.01,
        batch_size: int = 4,
        max_epochs: int = 4,
        validation_fraction: float = 0.0,
        patience: int | None = None,
        callbacks: Sequence[Any] | None = None,
        device: str = "auto",
        cache: CacheSetting = True,
        random_state: int | np.random.RandomState | None = None,
        verbose: bool = False,
    ) -> None:
        self.encoder = encoder
        self.n_layers = n_layers
        self.revision = revision
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.batch_size = batch_size
        self.max_epochs = max_epochs
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.callbacks = callbacks
        self.device = device
        self.cache = cache
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Texts, y: Answers = None) -> Self:
        """Learn from annotated documents.

        Parameters
        ----------
        X : list of Document or of str
            The annotated documents, or their texts if ``y`` holds the documents.
        y : list of Document, optional
            The annotated documents, if ``X`` holds plain texts.

        Returns
        -------
        self : TunedEncoder
            The fitted encoder.
        """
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

    def _as_encoder(self) -> Encoder:
        """Return the frozen encoder, as ``find_encoder`` asks for it."""
        check_is_fitted(self)
        name, revision, n_top = (self._architecture_[k] for k in ("encoder", "revision", "n_top"))
        top = self._network_.top.eval()
        base = tunable(self._find_encoder(name, self._device(), revision))
        return RetunedEncoder(base, top, n_top)

    def _optimizer_options(self) -> dict[str, Any]:
        heads = [(f"{name}.*", {"lr": _HEAD_RATE}) for name in TuningNetwork.HEADS]
        return super()._optimizer_options() | {"param_groups": heads}

    def __sklearn_clone__(self) -> Self:
        return self if self.__sklearn_is_fitted__() else super().__sklearn_clone__()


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
