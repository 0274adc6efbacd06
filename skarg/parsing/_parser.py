"""The constituency parser as a scikit-learn transformer."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from skarg._encoders import (
    DEFAULT_MODEL as DEFAULT_MODEL,
    Encoder,
    KnownVectors,
    Passage,
    find_bundled,
    to_halves,
)
from skarg._text import Analysis, tokenize
from skarg._utils.cache import CacheSetting, cached_map
from skarg._utils.parameters import check_parameters
from skarg._utils.stateless import StatelessTransformer
from skarg.parsing._decoding import parse_sentences
from skarg.parsing._spans import load_structure
from skarg.persistence import Saved
from skarg.structures import FlatTree, as_rows, check_text, identity, is_tree, unescape_word

if TYPE_CHECKING:
    from nltk import Tree

MAX_TOKENS = 20_000


class ConstituencyParser(StatelessTransformer, Saved):
    """Parse English sentences into Penn-style trees, with no download and no set-up.

    A constituency tree shows how a sentence's words group into phrases. Its labels are those of the
    Penn Treebank, such as ``NP`` for a noun phrase and ``MD`` for a modal verb.

    Every non-blank string of up to 20,000 tokens gets a tree whose printed form can be read back.
    Round brackets in words are spelled ``-LRB-`` and ``-RRB-``. Input of over 120 tokens is cut at
    punctuation, and its pieces are joined under one ``S``.

    Parameters
    ----------
    model : str or path-like, default="skarg-en-1"
        A bundled model's name, or a file from :func:`skarg.parsing.train_parser`.
    mode : {"standard", "fast", "float32"}, default="standard"
        How speed is traded for accuracy. "float32" is the network as it was trained. "standard"
        computes in 8-bit integers, which is several times faster and gives nearly the same trees.
        "fast" also skips the encoder's top layer. In all three, a tree does not depend on the other
        sentences.
    device : str, default="auto"
        The torch device. "auto" is a CUDA GPU where there is one. A GPU computes in float32.
    cache : bool or path-like, default=True
        Whether to keep the trees on disk, or the folder in which to. See "The cache" in the
        manual's Formats.
    verbose : bool, default=True
        Whether to show a progress bar when the work takes more than two seconds.

    See Also
    --------
    skarg.TreeGraphTransformer : Parses, and packs the trees for the classifiers.
    skarg.parsing.train_parser : Trains a model on your own treebank.
    skarg.parsing.bracket_scores : Compares trees with annotated ones.

    Examples
    --------
    >>> print(ConstituencyParser().transform(["We should act."])[0])
    (ROOT (S (NP (PRP We)) (VP (MD should) (VP (VB act))) (. .)))
    """

    _rules: ClassVar = {"mode": ("standard", "fast", "float32")}

    def __init__(
        self,
        model: str | os.PathLike[str] = DEFAULT_MODEL,
        *,
        mode: str = "standard",
        device: str = "auto",
        cache: CacheSetting = True,
        verbose: bool = True,
    ) -> None:
        self.model = model
        self.mode = mode
        self.device = device
        self.cache = cache
        self.verbose = verbose

    def transform(self, X: Iterable[object]) -> list["Tree"]:
        """Parse sentences.

        Parameters
        ----------
        X : list of str or of list of str
            Each sample is one sentence, as a string or as a list of tokens, which are then kept.
            A DataFrame has them in its column ``text``.

        Returns
        -------
        list of nltk.Tree
            A tree for each sentence, with the label ``ROOT`` at its top.
        """
        rows = as_rows(X, "sentences")
        sentences = [words_of(row, position) for position, row in enumerate(rows)]
        return [tree.to_tree() for tree in self._flat_trees(sentences)]

    def _flat_trees(
        self,
        sentences: list[list[str]],
        reader: Encoder | None = None,
        known: KnownVectors | None = None,
        sources: Sequence[Analysis] = (),
    ) -> Iterator[FlatTree]:
        """Parse checked tokens; if ``reader`` is the parser's encoder, its vectors become known.

        ``sources`` are the documents that the sentences come from, which may have their vectors.
        """
        check_parameters(self)
        encoder = find_bundled(self.model, self.device, integers=self.mode != "float32")
        encoder = encoder.sharing(sources)
        mode = self.mode if encoder.integers else "float32"

        def parse(chunk: list[list[str]]) -> list[bytes]:
            plain = [[unescape_word(word) for word in words] for words in chunk]
            trees, vectors = zip(*parse_sentences(encoder, plain, fast=mode == "fast"), strict=True)
            if known is not None and reader and reader.cache_name == encoder.cache_name:
                for words, own in zip(plain, vectors, strict=True):
                    known[Passage(tuple(words))] = to_halves(own)
            return [tree.dump_structure() for tree in trees]

        structures = cached_map(
            parse,
            sentences,
            namespace=f"structures {identity(encoder.fingerprint)} {mode}",
            cache=self.cache,
            description="Parsing",
            verbose=self.verbose,
        )
        return map(load_structure, structures, sentences)


def words_of(row: object, position: int) -> list[str]:
    """Return the tokens of one checked row of input."""
    if is_tree(row):
        raise TypeError(f"Row {position} is a tree already; pass tree.leaves() to parse it again.")
    if isinstance(row, list | tuple | np.ndarray):
        words = [check_text(word, f"Token {i} of row {position}") for i, word in enumerate(row)]
        check_text("".join(words), f"Row {position}")
        # "New York" may be a token, but a sentence in a list is a table's row.
        phrases = [word for word in words if len(word.split()) > min(len(words), 2)]
        if phrases:
            raise ValueError(
                f"Row {position} is read as a list of tokens, but holds {phrases[0][:60]!r}. "
                "Pass one string for each row, or a DataFrame with a 'text' column."
            )
    else:
        words = tokenize(check_text(row, f"Row {position}"))
    if len(words) > MAX_TOKENS:
        raise ValueError(
            f"Row {position} has {len(words):,} tokens; the limit is {MAX_TOKENS:,}. "
            "Split it into sentences."
        )
    return words
