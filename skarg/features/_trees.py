"""Sentences to constituency-tree graphs."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from skarg._encoders import (
    DEFAULT_MODEL,
    Encoder,
    EncoderLike,
    Halves,
    KnownVectors,
    Passage,
    find_bundled,
)
from skarg._text import clean_row
from skarg._utils.cache import CacheSetting
from skarg._utils.parameters import BOOLEAN, check_parameters
from skarg._utils.progress import progress_bar
from skarg._utils.ragged import object_array, runs
from skarg.features._base import EncodingTransformer
from skarg.features._context import context_columns, surroundings, with_similarities
from skarg.features._written_trees import Prose, read_if_tree
from skarg.parsing import ConstituencyParser, words_of
from skarg.structures import FlatTree, Graphs, as_rows, is_tree, unescape_word

if TYPE_CHECKING:
    from nltk import Tree

_WORDS_AT_ONCE = 300_000


class TreeGraphTransformer(EncodingTransformer):
    """Turn sentences into constituency trees whose words carry pretrained vectors.

    This makes the input of the sentence classifiers. A constituency tree shows how a sentence's
    words group into phrases, such as noun phrases and clauses. The transformer learns nothing, so a
    corpus can be transformed once, outside cross-validation.

    Parameters
    ----------
    parser : str, path-like, transformer or callable, default="skarg-en-1"
        What finds the trees. A name or a file is a model for :class:`~skarg.ConstituencyParser`.
        You can also pass a function from one sentence to its tree, or an object whose ``transform``
        maps a list of sentences to their trees. A tree is an ``nltk.Tree`` or anything that prints
        in brackets. Rows of ``X`` that are trees already are not parsed. A parser of your own is
        remembered only by its name, and its trees are not cached, so parse once and pass the trees.
    encoder : str, path-like, WordEncoder or None, default="skarg-en-1"
        The source of the words' vectors. The default is the bundled parser's encoder, which needs
        no download. You can also pass a Hugging Face encoder's name or folder, a
        :class:`~skarg.models.WordEncoder` of your own, or a text file in GloVe's format. There a
        word gets its own entry, else its lower-case one, else zeros. With None the words get no
        vectors, though a classifier still learns some for the words that it sees twice.
    context : sequence of str, default=()
        Columns of a DataFrame ``X`` that describe each sentence as a whole, such as its topic or
        its place in the document. They may hold numbers, categories or text, with gaps. No other
        column besides ``text`` is used. With an encoder, a column of text also gives its similarity
        to the sentence, which helps on topics that training never saw.
    in_context : bool, default=False
        Whether the encoder reads each row between the columns ``preceding_words`` and
        ``following_words`` of a DataFrame ``X``, so that its vectors can reflect a "because" before
        it. An encoder other than "skarg-en-1" also reads ``previous_sentence`` and
        ``next_sentence``. Up to 100 words are read on each side. The tree is still that of the row
        alone.
    revision : str, optional
        The commit, tag or branch of an encoder on the Hugging Face hub. By default it is the main
        branch as it was on first use, and a saved model goes on loading that commit.
    device : str, default="auto"
        The torch device for the parser and the encoder. "auto" is a CUDA GPU where there is one.
    cache : bool or path-like, default=True
        Whether to keep trees on disk, and in ``fit_transform`` the words' vectors, or the folder in
        which to. See "The cache" in the manual's Formats.
    verbose : bool, default=True
        Whether to show progress bars when the work takes more than two seconds.

    See Also
    --------
    skarg.TCGNNClassifier : Labels these graphs, and explains its labels by tree fragments.
    skarg.TreeKernelSVC : Labels them by the fragments that they share with training trees.
    skarg.ConstituencyParser : Gives the trees alone.
    ArgumentGraphTransformer : Makes graphs of whole documents, for predicting links.

    Notes
    -----
    Models of the BERT, RoBERTa, T5 and GPT-2 families all serve as encoders. One that needs Python
    code of its own is refused, because skarg never runs downloaded code. One whose only tokenizer
    is a SentencePiece file needs ``pip install sentencepiece protobuf``.

    Examples
    --------
    >>> TreeGraphTransformer().transform(["We should act."])
    Graphs(1 trees, 13 nodes, 384 features)
    """

    _rules: ClassVar = {"in_context": BOOLEAN}

    def __init__(
        self,
        parser: str | os.PathLike[str] | Callable[[str], Any] | Any = DEFAULT_MODEL,
        encoder: EncoderLike | None = DEFAULT_MODEL,
        context: Sequence[str] = (),
        *,
        in_context: bool = False,
        revision: str | None = None,
        device: str = "auto",
        cache: CacheSetting = True,
        verbose: bool = True,
    ) -> None:
        self.parser = parser
        self.encoder = encoder
        self.context = context
        self.in_context = in_context
        self.revision = revision
        self.device = device
        self.cache = cache
        self.verbose = verbose

    def transform(self, X: Any) -> Graphs:
        """Parse sentences, and give their words vectors.

        Parameters
        ----------
        X : list or DataFrame
            Each sample is a string, a list of tokens or an ``nltk.Tree``. A string that spells out
            a tree in brackets is read as that tree. A DataFrame has them in its column ``text``.
            Blank text is an error, and so is a tree with a missing bracket. To have such a string
            parsed as English, pass its tokens as a list.

        Returns
        -------
        Graphs
            One tree for each sample.
        """
        check_parameters(self)
        rows = as_rows(X, "sentences or trees")
        rows = [read_if_tree(row, position) for position, row in enumerate(rows)]
        context = context_columns(X, self.context)
        parser = self.parser
        if isinstance(parser, str | os.PathLike):
            parser = ConstituencyParser(
                parser, device=self.device, cache=self.cache, verbose=self.verbose
            )
        fingerprint = {"parser": _parser_fingerprint(parser), "encoder": "none"}
        if all(is_tree(row) for row in rows):
            del fingerprint["parser"]  # Nothing tells what made ready trees.
        encoder = None
        if self.encoder is not None:
            encoder = self._find_encoder(self.encoder, self.device, self.revision)
        around = self._surroundings(X, encoder)
        known: KnownVectors = {}
        trees = self._parse(parser, encoder, rows, known)
        graphs, texts = _packed(trees, rows, is_cleaned=isinstance(parser, ConstituencyParser))
        if encoder is not None:
            prefix = "in-context-" if self.in_context else ""
            fingerprint |= encoder.fingerprints(prefix + encoder.fingerprint)
            features = self._encode(encoder, _leaves(graphs, texts), around, known)
            graphs = replace(graphs, features=features)
            context = with_similarities(context, graphs.texts.tolist())
        return replace(graphs, context=context, fingerprint=fingerprint)

    def _parse(
        self, parser: Any, encoder: Encoder | None, rows: list[Any], known: KnownVectors
    ) -> Iterator["Tree | FlatTree"]:
        raw = [position for position, row in enumerate(rows) if not is_tree(row)]
        # Checked here, where a row still has its position among the ready trees.
        words = [words_of(rows[position], position) for position in raw]
        if not raw:
            return iter(rows)
        if isinstance(parser, ConstituencyParser):
            # The parser passes through the encoder's layers anyway.
            reader = None if self.in_context else encoder
            sources = [row.source for row in rows if isinstance(row, Prose) and row.source]
            parsed = parser._flat_trees(words, reader, known, sources)
        else:
            texts = [rows[p] if isinstance(rows[p], str) else " ".join(rows[p]) for p in raw]
            parsed = iter(self._run_foreign(parser, texts, raw))
        return (row if is_tree(row) else next(parsed) for row in rows)

    def _run_foreign(self, parser: Any, texts: list[str], positions: list[int]) -> list["Tree"]:
        if hasattr(parser, "transform"):
            results = list(parser.transform(texts))
            if len(results) != len(texts):
                raise ValueError(f"parser gave {len(results)} trees for {len(texts)} sentences.")
            return list(map(_as_tree, results, positions))
        trees = []
        with progress_bar(len(texts), "Parsing", self.verbose) as progress:
            for text, position in zip(texts, positions, strict=True):
                try:
                    result = parser(text)
                except Exception as error:
                    error.add_note(f"The parser failed on row {position}: {text[:80]!r}")
                    raise
                trees.append(_as_tree(result, position))
                progress.update()
        return trees

    def _surroundings(self, X: Any, encoder: Encoder | None) -> list[tuple[Passage, Passage]]:
        if not self.in_context:
            return []
        if encoder is None:
            raise ValueError("in_context=True needs an encoder; got encoder=None.")
        return surroundings(X, sentences=encoder.unit != "sentence")

    def _encode(
        self,
        encoder: Encoder,
        sentences: list[Passage],
        around: list[tuple[Passage, Passage]],
        known: KnownVectors,
    ) -> Halves:
        read = partial(encoder.word_vectors, cache=self.cache, verbose=self.verbose)
        if not around:
            return read(sentences, known=known)
        n_words = sum(len(sentence.words) for sentence in sentences)
        done = 0
        rows = [(left, own, right) for own, (left, right) in zip(sentences, around, strict=True)]
        for run in runs(rows, lambda parts: sum(len(p.words) for p in parts), _WORDS_AT_ONCE):
            sizes = [len(part.words) for parts in run for part in parts]
            is_own = np.repeat([False, True, False] * len(run), sizes)
            found = read(list(map(Passage.join, run)), unit=encoder.unit)[is_own]
            if not done:
                vectors = np.empty((n_words, found.shape[1]), np.float16)
            vectors[done : done + len(found)] = found
            done += len(found)
        return vectors


def _leaves(graphs: Graphs, texts: list[str | None]) -> list[Passage]:
    """Return the words of each tree, with the text that it was parsed from."""
    spelled = object_array([unescape_word(label) for label in graphs.vocabulary])
    words = spelled[graphs.labels[graphs.is_leaf]]
    sentences = np.split(words, graphs.feature_offsets[1:-1])
    return [Passage(tuple(own), text or "") for own, text in zip(sentences, texts, strict=False)]


def _packed(
    trees: Iterator["Tree | FlatTree"], rows: list[object], is_cleaned: bool
) -> tuple[Graphs, list[str | None]]:
    """Pack the trees with spans into their rows, and return the texts that the parser read."""
    texts = [str(row) if isinstance(row, str) else None for row in rows]
    cleaned = {i: clean_row(text) for i, text in enumerate(texts) if text and is_cleaned}
    for row, plain in cleaned.items():
        texts[row] = plain.text
    graphs = Graphs.from_trees(trees, texts)
    for row, plain in cleaned.items():
        if plain.text != plain.original:
            spans = graphs.spans[slice(*graphs.node_offsets[row : row + 2])]
            spans[spans[:, 0] >= 0] = plain.to_original(spans[spans[:, 0] >= 0])
            graphs.texts[row] = plain.original
    return graphs, texts


def _parser_fingerprint(parser: Any) -> str:
    if isinstance(parser, ConstituencyParser):
        return find_bundled(parser.model, "cpu").fingerprint
    if not callable(parser) and not hasattr(parser, "transform"):
        raise ValueError(
            "parser must be a model's name or file, a function from a sentence to its tree, or an "
            f"object with a transform method; got {parser!r}."
        )
    function = getattr(parser, "func", parser)
    return getattr(function, "__qualname__", type(function).__qualname__)


def _as_tree(result: object, position: int) -> "Tree":
    from nltk import Tree

    try:
        return result if isinstance(result, Tree) else Tree.fromstring(str(result))
    except ValueError as error:
        raise ValueError(
            f"For row {position} the parser returned {result!r:.80}, which is not one bracketed "
            "tree. A function is called with one sentence at a time; wrap one that takes lists in "
            "sklearn.preprocessing.FunctionTransformer."
        ) from error
