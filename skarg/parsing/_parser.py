"""The constituency parser as a scikit-learn transformer."""

import os
from typing import Any

import numpy as np
from nltk import Tree

from skarg._cache import CacheSetting, cached_map
from skarg.parsing._decoding import parse_sentences
from skarg.parsing._model_file import DEFAULT_MODEL, find_model
from skarg.parsing._spans import SpanTree
from skarg.parsing._tokens import tokenize
from skarg.structures._escapes import unescape_word
from skarg.structures._inputs import as_rows, check_text, identity
from skarg.structures._stateless import StatelessTransformer

MAX_TOKENS = 20_000


class ConstituencyParser(StatelessTransformer):
    """Parse English sentences into Penn-style trees, with no download and no set-up.

    Every non-blank string of up to 20,000 tokens gets a tree whose printed form reads back; round
    brackets in words are spelled ``-LRB-`` and ``-RRB-``. Input of over 120 tokens is cut at
    punctuation, and its pieces are joined under one ``S``.

    Parameters
    ----------
    model : str or path-like, default="skarg-en-1"
        A bundled model's name, or a file from :func:`skarg.parsing.train_parser`.
    cache : bool or path-like, default=True
        Keep each text's tree on disk: in the given folder, or else in ``SKARG_CACHE`` or the
        user's cache folder.
    verbose : bool, default=True
        Show a progress bar when the work takes more than two seconds.

    Examples
    --------
    >>> print(ConstituencyParser().transform(["We should act."])[0])
    (ROOT (S (NP (PRP We)) (VP (MD should) (VP (VB act))) (. .)))
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = DEFAULT_MODEL,
        *,
        cache: CacheSetting = True,
        verbose: bool = True,
    ) -> None:
        self.model = model
        self.cache = cache
        self.verbose = verbose

    def transform(self, X: Any) -> list[Tree]:
        """Parse strings, or lists of tokens, into trees rooted at ``ROOT``."""
        rows = as_rows(X, "sentences")
        sentences = [words_of(row, position) for position, row in enumerate(rows)]
        model = find_model(self.model)

        def parse(chunk: list[list[str]]) -> list[bytes]:
            plain = [[unescape_word(word) for word in words] for words in chunk]
            return [tree.dump_structure() for tree in parse_sentences(model.network, plain)]

        structures = cached_map(
            parse,
            sentences,
            namespace=f"trees {identity(model.fingerprint)}",
            cache=self.cache,
            description="Parsing",
            verbose=self.verbose,
        )
        return [
            SpanTree.load_structure(structure, words).to_tree()
            for structure, words in zip(structures, sentences, strict=True)
        ]


def words_of(row: Any, position: int) -> list[str]:
    """Return the tokens of one checked row of input."""
    if isinstance(row, Tree):
        raise TypeError(f"Row {position} is a tree already; pass tree.leaves() to parse it again.")
    if isinstance(row, list | tuple | np.ndarray):
        words = [check_text(word, f"Token {i} of row {position}") for i, word in enumerate(row)]
        check_text("".join(words), f"Row {position}")
        # "New York" may be a token, but a sentence in a list is a table's row.
        if phrases := [word for word in words if len(word.split()) > min(len(words), 2)]:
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
