"""Sets of arguments to graphs of their embeddings."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from skarg._encoders import DEFAULT_ENCODER, Encoder, EncoderLike, Halves, word_ranges
from skarg._utils.cache import CacheSetting
from skarg._utils.parameters import check_parameters
from skarg._utils.progress import progress_bar
from skarg._utils.ragged import length_batches, object_array, offsets_of
from skarg.features._attributes import check_names
from skarg.features._base import EncodingTransformer
from skarg.features._samples import Sample, read_sample
from skarg.nn import range_means
from skarg.structures import ATTRIBUTE, THREAD_ATTRIBUTES, Document, Graphs, as_rows

_CHARACTERS_AT_ONCE = 200_000
_NUMBERS = ("paragraph", "paragraph_from_end", "sentence")
_WORDS = ("preceding_words", "following_words", "opening")


class ArgumentGraphTransformer(EncodingTransformer):
    """Turn sets of arguments into graphs of their embeddings.

    This makes the input of :class:`~skarg.GCNLinkPredictor`. Each document becomes a graph with a
    node for each argument. A node holds the argument's embedding, a vector that stands for its
    meaning. A Document's links and labels are never read. The transformer learns nothing, so a
    corpus can be transformed once, outside cross-validation.

    Parameters
    ----------
    encoder : str, path-like or WordEncoder, default="sentence-transformers/all-MiniLM-L6-v2"
        A sentence-transformers or Hugging Face model, by name or folder. It is downloaded and
        loaded on first use, and is not pickled. "skarg-en-1" is the bundled encoder, which needs no
        download. You can also pass a :class:`~skarg.models.WordEncoder` of your own, or a text file
        in GloVe's format. An argument that is too long for a model is embedded in pieces. Only a
        model's default prompt is put before a text, so the "query: " of the E5 models is not.
    vectors : {"both", "context"}, default="both"
        How an argument is read. "context" reads the running text once, and describes an argument by
        its own words there, by the words that lead up to it, such as "because", and by the word
        after it. "both" also embeds each argument by itself, which takes twice as long, and is all
        that it does for the strings of a list. Only "both" reads the wording of an implicit
        component, and skips the gaps of a discontinuous one.
    attributes : sequence of str, default=("speaker", "post", "reply_to")
        The attributes of components, or the columns of a table, that the model is told. "speaker"
        is who said an argument, "post" is the id of its post, and "reply_to" is the id of the post
        which that answers. These three may be missing, and the model learns only how they relate
        two arguments. Any other is a category, such as a post's type. Name only what will also be
        known of new documents.
    revision : str, optional
        The commit, tag or branch of an encoder on the Hugging Face hub. The default encoder is
        pinned to one commit. For another, it is the main branch as it was on first use, and a saved
        model goes on loading that commit.
    device : str, default="auto"
        The torch device on which the encoder runs. "auto" is a CUDA GPU where there is one.
    cache : bool or path-like, default=True
        Whether ``fit_transform`` keeps the vectors on disk, or the folder in which to. See "The
        cache" in the manual's Formats.
    verbose : bool, default=True
        Whether to show a progress bar when the work takes more than two seconds.

    See Also
    --------
    skarg.GCNLinkPredictor : Predicts the links in these graphs.
    TreeGraphTransformer : Makes graphs of single sentences, for the classifiers.

    Examples
    --------
    >>> arguments = ["We should act now.", "Delay raises the cost."]
    >>> graphs = ArgumentGraphTransformer("skarg-en-1").transform([arguments])
    >>> len(graphs), graphs.features.shape
    (1, (2, 384))
    """

    _rules: ClassVar = {"vectors": ("both", "context")}

    def __init__(
        self,
        encoder: EncoderLike = DEFAULT_ENCODER,
        *,
        vectors: str = "both",
        attributes: Sequence[str] = THREAD_ATTRIBUTES,
        revision: str | None = None,
        device: str = "auto",
        cache: CacheSetting = True,
        verbose: bool = True,
    ) -> None:
        self.encoder = encoder
        self.vectors = vectors
        self.attributes = attributes
        self.revision = revision
        self.device = device
        self.cache = cache
        self.verbose = verbose

    def transform(self, X: Iterable[Document | Iterable[str] | pd.DataFrame]) -> Graphs:
        """Make a graph of each document's arguments.

        Parameters
        ----------
        X : list of Document, of list of str, or of DataFrame
            Each sample is a list of arguments in their order, or a table that has them in the
            column "text" beside their ``attributes``. Or it is a Document, which adds the
            paragraphs and the words around its components.

        Returns
        -------
        Graphs
            One graph for each sample.
        """
        check_parameters(self)
        check_names(self.attributes)
        if _is_one_table(X):
            raise TypeError("X is a single table; expected a list of them. Pass [table].")
        rows = as_rows(X, "argument lists or Documents")
        only_context = self.vectors == "context"
        samples = [read_sample(row, i, only_context, self.attributes) for i, row in enumerate(rows)]
        arguments = [argument for sample in samples for argument in sample.arguments]
        texts = [argument.text for argument in arguments]
        encoder = self._find_encoder(self.encoder, self.device, self.revision)
        context = self._in_context(encoder, samples)
        if only_context:
            own_words = [vectors[0] for vectors in context]
            features = np.stack(own_words) if own_words else encoder.word_vectors([], cache=False)
            fingerprint = encoder.fingerprints(f"context-{encoder.fingerprint}")
        else:
            encoder = encoder.sharing([sample.analysis for sample in samples])
            features = encoder.text_vectors(texts, cache=self.cache, verbose=self.verbose)
            fingerprint = encoder.fingerprints(encoder.text_fingerprint)
        offsets = offsets_of([len(sample.arguments) for sample in samples])
        node_data: dict[str, NDArray[Any]] = {}
        for name in _NUMBERS:
            node_data[name] = np.array([getattr(each, name) for each in arguments], np.int32)
        for name in _WORDS:
            node_data[name] = object_array([getattr(each, name) for each in arguments])
        node_data["context"] = context
        for name in self.attributes:
            values = [value for sample in samples for value in sample.attributes[name]]
            node_data[ATTRIBUTE + name] = object_array(values)
        return Graphs(
            kind="arguments",
            node_offsets=offsets,
            labels=np.arange(len(texts), dtype=np.int32),
            vocabulary=object_array(texts),
            spans=np.array([each.span for each in arguments], np.int32).reshape(-1, 2),
            edge_offsets=np.zeros_like(offsets),
            edges=np.zeros((0, 2), np.int32),
            edge_types=np.zeros(0, np.int8),
            feature_offsets=offsets,
            features=features,
            texts=object_array([sample.analysis.text for sample in samples]),
            node_data=node_data,
            fingerprint=fingerprint,
        )

    def _in_context(self, encoder: Encoder, samples: list[Sample]) -> NDArray[np.object_]:
        """Return three vectors for each argument, or None where it is not read in context."""
        offsets = offsets_of([len(sample.arguments) for sample in samples])
        context = np.full(offsets[-1], None)
        wanted = np.flatnonzero([sample.in_context for sample in samples])
        sizes = [len(samples[row].analysis.plain) for row in wanted]
        with progress_bar(len(wanted), "Encoding", self.verbose) as progress:
            # The words' vectors take far more memory than the arguments', so few are held at once.
            for batch in length_batches(sizes, _CHARACTERS_AT_ONCE):
                analyses = [samples[row].analysis for row in wanted[batch]]
                vectors = encoder.document_vectors(analyses, self.cache)
                ends = np.cumsum([len(analysis.words) for analysis in analyses])
                for row, words in zip(wanted[batch], np.split(vectors, ends[:-1]), strict=True):
                    pooled = _pooled(samples[row], words)
                    context[offsets[row] : offsets[row + 1]] = object_array(list(pooled))
                progress.update(len(batch))
        return context


def _is_one_table(X: object) -> bool:
    """Tell a table of one sample's arguments from a table with a sample in each row."""
    if not isinstance(X, pd.DataFrame) or "text" not in X.columns:
        return False
    return all(isinstance(each, str) for each in X["text"])


def _pooled(sample: Sample, words: Halves) -> Halves:
    """Return three vectors for each argument; zeros where its document has no words."""
    analysis = sample.analysis
    arguments = sample.arguments
    if not len(words) or not arguments:
        return np.zeros((len(arguments), 3, words.shape[1]), np.float16)
    ranges = word_ranges(analysis, [each.span for each in arguments])
    return range_means(torch.from_numpy(words).float(), torch.from_numpy(ranges)).half().numpy()
