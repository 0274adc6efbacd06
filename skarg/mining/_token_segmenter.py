"""A segmenter that learns where components begin and end within sentences."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, ClassVar, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skarg._encoders import EncoderLike, ReadsWords
from skarg._utils.cache import CacheSetting, CacheUse, ForTraining
from skarg._utils.ragged import gather_ranges, length_batches
from skarg._utils.vocabulary import learn_vocabulary, look_up
from skarg._utils.warning import warn
from skarg.metrics import component_f1, refuse_class_scorer
from skarg.mining._annotations import (
    Answers,
    Texts,
    annotations,
    labels_of,
    spans_of,
    training_documents,
    unlabelled,
    wrap_texts,
)
from skarg.mining._crf import BEGIN, N_TAGS, best_tags, tagged_runs
from skarg.mining._tagger import Tagger, Tagging, TokenCollator, gold_tags, token_graphs
from skarg.parsing import DEFAULT_MODEL
from skarg.structures import Document, Graphs
from skarg.training import GraphEstimator, Samples, all_or_nothing, feature_sample

_CHARACTERS_AT_ONCE = 500_000
_WORDS_IN_A_BATCH = 4000
_MAX_WORDS = 2000


class TokenSegmenter(GraphEstimator, ReadsWords):
    """Find where argument components begin and end, word by word.

    A component may be part of a sentence or run over several, but it ends with its paragraph and
    overlaps no other. The segmenter reads pretrained word vectors and the places of words,
    sentences and paragraphs. "Mining" in the manual's Methods describes its network.

    Parameters
    ----------
    encoder : str, path-like or WordEncoder, default="skarg-en-1"
        The source of the words' vectors. It is a bundled encoder, a Hugging Face encoder's name or
        folder, a text file in GloVe's format, or a :class:`~skarg.models.WordEncoder` of your own.
    revision : str, optional
        The commit, tag or branch of an encoder on the Hugging Face hub. By default it is the main
        branch as it was in ``fit``, and a saved model goes on loading that commit.
    hidden_size : int, default=64
        The length of the vector that the network keeps for a word.
    dropout : float, default=0.3
        The share of that vector that each training step hides, against overfitting.
    learning_rate : float, default=0.005
        The step size of the optimiser, AdamW.
    weight_decay : float, default=0.05
        How strongly AdamW pulls the weights towards zero.
    batch_size : int, default=4
        How many documents each training step reads.
    max_epochs : int or "auto", default="auto"
        The most passes over the documents. "auto" is enough for 1,000 steps, but from 6 to 50.
    validation_fraction : float, default=0.1
        The share of the documents that is held out to pick the best epoch. With 0 the last epoch
        is kept.
    patience : int or None, default=4
        Training stops after this many epochs without a better one, but not before 200 steps. With
        None all epochs run.
    warm_start : bool, default=False
        Whether ``fit`` goes on from the last fit, whatever its labels were.
    callbacks : list of skorch callbacks, optional
        Objects that are called during training, such as ``skorch.callbacks.Checkpoint``.
    device : str, default="auto"
        The torch device to train and predict on. "auto" is a CUDA GPU where there is one.
    cache : bool or path-like, default=True
        Whether ``fit`` keeps the words' vectors on disk, or the folder in which to. See "The cache"
        in the manual's Formats.
    random_state : int or RandomState, optional
        Seeds the first weights, the validation set and the order of training.
    verbose : bool, default=False
        Whether to show progress bars.

    Attributes
    ----------
    history_ : skorch.history.History
        A row for each epoch. Its ``valid_score`` is the F1 of exact spans.
    best_epoch_ : int
        The epoch whose weights were kept.
    net_ : skorch.NeuralNet
        The trained network in its skorch wrapper.

    See Also
    --------
    SentenceSegmenter : Proposes whole sentences, and needs no training.
    skarg.ArgumentMiner : Labels and links the components as well.

    Examples
    --------
    >>> from skarg import ArgumentMiner
    >>> segmenter = ArgumentMiner.pretrained().segmenter_
    >>> text = "We should ban cars. They pollute the air."
    >>> [text[start:end] for start, end in segmenter.predict([text])[0]]
    ['We should ban cars', 'They pollute the air']
    """

    _saved: ClassVar = {"unit": "_unit_"}  # What the encoder reads at once.
    _averaged_epochs = 2
    _auto_epochs = 1000, 6, 50
    _networks: ClassVar = {"bilstm_crf": Tagger}

    def __init__(
        self,
        encoder: EncoderLike = DEFAULT_MODEL,
        *,
        revision: str | None = None,
        hidden_size: int = 64,
        dropout: float = 0.3,
        learning_rate: float = 0.005,
        weight_decay: float = 0.05,
        batch_size: int = 4,
        max_epochs: int | str = "auto",
        validation_fraction: float = 0.1,
        patience: int | None = 4,
        warm_start: bool = False,
        callbacks: Sequence[Any] | None = None,
        device: str = "auto",
        cache: CacheSetting = True,
        random_state: int | np.random.RandomState | None = None,
        verbose: bool = False,
    ) -> None:
        self.encoder = encoder
        self.revision = revision
        self.hidden_size = hidden_size
        self.dropout = dropout
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.batch_size = batch_size
        self.max_epochs = max_epochs
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.warm_start = warm_start
        self.callbacks = callbacks
        self.device = device
        self.cache = cache
        self.random_state = random_state
        self.verbose = verbose

    @all_or_nothing
    def fit(self, X: Texts, y: Answers = None, *, groups: ArrayLike | None = None) -> Self:
        """Learn from annotated documents, leaving out those that no person has annotated.

        Parameters
        ----------
        X : list of Document or of str
            The annotated documents, or their texts if ``y`` holds the documents.
        y : list of Document, optional
            The annotated documents, if ``X`` holds plain texts.
        groups : array-like of shape (n_documents,), optional
            A topic or an author for each document. No group is split between training and
            validation. By default each document is a group with its copies.

        Returns
        -------
        self : TokenSegmenter
            The fitted segmenter.
        """
        documents, groups = training_documents(X, y, groups, needs_labels=False)
        rng = self._start_fit()
        graphs = self._training_graphs(self._read(documents, ForTraining(self.cache)))
        classes = sorted(labels_of(documents))
        tags, labels, n_overlaid = gold_tags(graphs, documents, classes)
        if n_overlaid:
            warn(
                f"{n_overlaid} components overlap a longer one or lie within a word. A token has "
                "one tag, so TokenSegmenter does not learn to find them."
            )
        begun = np.diff(np.append(0, np.cumsum(tags == BEGIN))[graphs.node_offsets])
        train, valid = self._split(np.column_stack([begun, graphs.n_nodes]), groups, rng)
        seen = graphs.labels[gather_ranges(graphs.node_offsets, train)[0]]
        if self._continues():
            self._regrow({"n_labels": len(classes)}, {})
        else:
            self._vocabulary_ = learn_vocabulary(Counter(graphs.vocabulary[seen]), 3, _MAX_WORDS)
        architecture = {
            "n_features": graphs.features.shape[1],
            "n_words": len(self._vocabulary_),
            "n_labels": len(classes),
            "width": int(self.hidden_size),
            "dropout": float(self.dropout),
            "word_width": 16,
            "transition_scale": 5.0,
        }
        self._set_architecture(architecture)
        collate = self._collator(graphs, tags, labels)
        network = cast(Tagger, self._build_network(rng))
        network.standardizer.adapt(feature_sample(graphs, train))
        varied = partial(collate, rng=np.random.default_rng(self._seed_))
        task = Tagging(N_TAGS)
        training = self._train(network, task, Samples(train, varied), Samples(valid, collate), rng)
        self._keep(network, training)
        return self

    def predict(self, X: Texts) -> list[list[tuple[int, int]]]:
        """Find the components of texts.

        Parameters
        ----------
        X : list of str or of Document
            The texts, which may be blank. A Document's annotations are not read.

        Returns
        -------
        list of list of (int, int)
            For each text, the character offsets of each component's start and end.
        """
        check_is_fitted(self)
        refuse_class_scorer("a list of spans", "Leave scoring at None, for the F1 of the spans.")
        documents = wrap_texts(X)
        found: list[list[tuple[int, int]]] = [[] for _ in documents]
        for chunk in length_batches([len(each.text) for each in documents], _CHARACTERS_AT_ONCE):
            graphs = self._check_graphs(self._read([documents[row] for row in chunk], self.cache))
            for row, spans in self._find_spans(graphs):
                found[chunk[row]] = spans
        return found

    def score(self, X: Texts, y: Answers = None) -> float:
        """Return the F1 of the components' exact spans, whatever their labels.

        Parameters
        ----------
        X : list of Document or of str
            The annotated documents, or their texts if ``y`` holds the documents.
        y : list of Document, optional
            The annotated documents, if ``X`` holds plain texts.

        Returns
        -------
        float
            The F1, pooled over the documents, from 0 to 1.
        """
        documents = annotations(X, y)
        true = list(map(unlabelled, documents, map(spans_of, documents)))
        predicted = list(map(unlabelled, documents, self.predict(documents)))
        return component_f1(true, predicted, match="exact")

    def _find_spans(self, graphs: Graphs) -> Iterator[tuple[int, list[tuple[int, int]]]]:
        """Yield the row and the components of each text that has words."""
        unknown = np.zeros(len(graphs.labels), dtype=np.int64)
        collate = self._collator(graphs, unknown, unknown)
        sizes = graphs.n_nodes
        worded = np.flatnonzero(sizes)
        for batch in length_batches(sizes[worded].tolist(), _WORDS_IN_A_BATCH):
            rows = worded[batch]
            potentials = self._output(Samples(rows, collate)).output.extras["potentials"]
            for row, own in zip(rows, potentials.split(sizes[rows].tolist()), strict=True):
                words = graphs.spans[slice(*graphs.node_offsets[row : row + 2])].tolist()
                runs = tagged_runs(best_tags(own))
                yield row, [(words[first][0], words[last][1]) for first, last in runs]

    def _as_graphs(self, X: object) -> Graphs:
        return cast(Graphs, X)  # The bases get only what _read has made.

    def _read(self, documents: list[Document], cache: CacheUse) -> Graphs:
        encoder = self._find_encoder(self.encoder, self._device(), self.revision)
        if not self.__sklearn_is_fitted__():
            self._unit_ = encoder.unit
        analyses = [document.analysis for document in documents]
        return token_graphs(analyses, encoder, self._unit_, cache, self.verbose)

    def _collator(
        self, graphs: Graphs, tags: NDArray[np.int64], labels: NDArray[np.int64]
    ) -> TokenCollator:
        words = look_up(self._vocabulary_, graphs.vocabulary)[graphs.labels]
        return TokenCollator(graphs, words, tags, labels)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.target_tags.required = False
        return tags
