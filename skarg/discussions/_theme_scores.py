"""How well points fit themes, judged from the themes' own words and the answers."""

import numpy as np
from numpy.typing import NDArray

from skarg.discussions._points import Points, chunks, fullness
from skarg.discussions._vectors import Vectors, unit

# The fit from which a point has a theme.
EVEN = 0.36
# The cosine from which a point shows how people put a theme, and the weight of such points.
_SURE = 0.2
_FEEDBACK = 5.0
# What that cosine rises by where there are too few themes for a point to have a better one.
_UNRIVALLED = 0.35
# A theme is rare if its tenth best point, or third among few, has only this share of the best fit.
_RARE = 0.54
# The cosine from which a point plainly has a theme.
_PLAIN = 0.6
# The weight of the company that a point's words keep.
_COMPANY = 0.5


def fit_points(points: Points, themes: Vectors, are_rivals: NDArray[np.bool_]) -> Vectors:
    """Return how well each point fits each theme, from the themes' vectors alone."""

    def best_rival(similar: Vectors) -> Vectors:
        return np.stack([similar[:, own].max(axis=1, initial=0) for own in are_rivals], axis=1)

    sample = points.vectors(points.sample)
    similar = sample @ themes.T
    empty = (sample @ points.no_points.T).max(axis=1, keepdims=True)
    unrivalled = 1 - fullness(len(themes))
    bar = _SURE + _UNRIVALLED * unrivalled
    sure = (similar - bar).clip(0) * (similar >= np.maximum(best_rival(similar), empty))
    # A rare theme learns nothing from the answers, or a common subject nearby would take it over.
    best = -np.sort(-similar, axis=0)[: np.clip(len(sample) // 60, 3, 10)]
    trust = ((best[-1] / best[0].clip(0.01, 0.75) - _RARE) / 0.15).clip(0, 1)
    # In a short codebook, a theme that no point fits well may not be raised at all.
    absence = unrivalled * ((_PLAIN - best[0]) / 0.15).clip(0, 1)
    trust *= 1 - absence
    themes = unit(themes + _FEEDBACK * (trust * sure / (sure.sum(axis=0) + 1)).T @ sample)

    fits = np.concatenate([points.vectors(rows) @ themes.T for rows in chunks(len(points.texts))])
    # A word that stands in answers with a theme hints at it elsewhere too.
    of_answers = np.maximum.reduceat(fits, points.offsets[:-1])
    hints = points.answer_words.T @ (of_answers - of_answers.mean(axis=0))
    hints *= trust / (points.uses[:, None] + 5)
    for rows in chunks(len(fits)):
        words = points.words[rows]
        own = fits[rows] + _COMPANY * (words @ hints) / np.sqrt(words.getnnz(1).clip(1))[:, None]
        fits[rows] = own - (best_rival(own) - own).clip(0) - 0.1 * absence
    return fits
