"""Labelled bracket scores."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from nltk import Tree

from skarg.parsing._spans import SpanTree

_PUNCTUATION_TAGS = {",", ":", ".", "``", "''"}


def bracket_scores(
    y_true: Sequence[Tree], y_pred: Sequence[Tree], *, punctuation: bool = False
) -> dict[str, float]:
    """Score trees over the same words by their labelled brackets, pooled over sentences.

    A bracket is a phrase's label with its first and its last word. It is right if the true tree has
    the same one. ``ROOT`` and part-of-speech tags are not brackets.

    Parameters
    ----------
    y_true : sequence of nltk.Tree
        The annotated trees.
    y_pred : sequence of nltk.Tree
        The parser's trees, in the same order and with the same numbers of words.
    punctuation : bool, default=False
        Whether punctuation counts. By default the conventions are those of the usual scorer, EVALB:
        words whose true tag is punctuation are removed first, and ``PRT`` equals ``ADVP``. With
        True neither holds.

    Returns
    -------
    dict of float
        The brackets' ``precision``, ``recall`` and ``f1``, and under ``tagging`` the share of words
        with the right tag. All run from 0 to 1.

    See Also
    --------
    skarg.ConstituencyParser : Gives trees to score.

    Examples
    --------
    >>> from nltk import Tree
    >>> true = Tree.fromstring("(S (NP (PRP We)) (VP (VB act)))")
    >>> found = Tree.fromstring("(S (PRP We) (VP (VB act)))")
    >>> bracket_scores([true], [found])["f1"]
    0.8
    """
    if len(y_true) != len(y_pred) or not y_true:
        raise ValueError(f"Got {len(y_true)} gold and {len(y_pred)} predicted trees.")
    matched = n_gold = n_predicted = right_tags = n_words = 0
    for row, pair in enumerate(zip(y_true, y_pred, strict=True)):
        truth, guess = map(SpanTree.from_tree, pair)
        if len(truth.words) != len(guess.words):
            raise ValueError(f"The trees in row {row} differ in their number of words.")
        counted = (punctuation or tag not in _PUNCTUATION_TAGS for tag in truth.tags)
        places = list(accumulate(counted, initial=0))
        wanted, found = (
            Counter(
                ("ADVP" if label == "PRT" and not punctuation else label, places[i], places[j])
                for (i, j), chain in tree.spans.items()
                for label in chain
                if places[i] < places[j]
            )
            for tree in (truth, guess)
        )
        matched += (wanted & found).total()
        n_gold += wanted.total()
        n_predicted += found.total()
        right_tags += sum(a == b for a, b in zip(truth.tags, guess.tags, strict=True))
        n_words += len(truth.words)
    return {
        "precision": matched / max(n_predicted, 1),
        "recall": matched / max(n_gold, 1),
        "f1": 2 * matched / max(n_gold + n_predicted, 1),
        "tagging": right_tags / n_words,
    }
