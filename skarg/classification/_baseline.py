"""The baseline that a classifier of trees has to beat."""

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline


def tfidf_baseline() -> Pipeline:
    """Return logistic regression on the TF-IDF of words, punctuation marks and pairs of them.

    TF-IDF (term frequency, inverse document frequency) counts a text's words and gives rare ones
    more weight. This quick model is the baseline that any other should be compared with.

    Both steps are scikit-learn's own. The classes are balanced, or a rare one would hardly be
    predicted and any rival would look better than it is. The probabilities are not calibrated: they
    take the classes to be equally common, and on little data they are too sure.

    Returns
    -------
    sklearn.pipeline.Pipeline
        An unfitted pipeline that takes a list of texts. Its steps are ``words`` and ``clf``, so a
        search can tune ``clf__C`` or ``clf__class_weight``.

    See Also
    --------
    skarg.model_selection.compare : Tells whether another model really beats it.

    Examples
    --------
    >>> from skarg.classification import tfidf_baseline
    >>> model = tfidf_baseline().fit(["We must act.", "It rained."], ["claim", "premise"])
    >>> model.predict(["They must go."]).tolist()
    ['claim']
    """
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"\w+|[^\w\s]")
    classifier = LogisticRegression(C=10, class_weight="balanced", max_iter=1000)
    return Pipeline([("words", words), ("clf", classifier)])
