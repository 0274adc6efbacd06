"""Write a file of the current format, with its predictions, for later releases to open.

    python tests/persistence/formats/make.py format-3

A released file is never made again. For a new estimator or format, add a file under a new name.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from optuna_integration import OptunaSearchCV
from scipy.stats import loguniform
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import VotingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline, make_pipeline

import skarg
from skarg.mining import SentenceSegmenter, TokenSegmenter
from skarg.model_selection import search_space

TEXTS = ["The town should open the pool.", "Visits rose last year.", "It costs too much."]


def observe(name, model):
    """Return what ``model`` says of ``TEXTS``, as a flat list of strings and numbers."""
    kind, text = name.partition(" ")[0], " ".join(TEXTS)
    if kind == "parser":
        return [str(tree) for tree in model.transform(TEXTS)]
    if kind == "links":
        return model.predict_proba([TEXTS])[0].ravel().tolist()
    if kind == "segmenter":
        return np.ravel(model.predict([text])[0]).tolist()
    if kind == "miner":
        [found] = model.predict([text])
        parts = [(c.start, c.end, c.label, c.probability) for c in found.components]
        parts += [(k.source, k.target, k.label, k.probability) for k in found.links]
        return [value for part in parts for value in part]
    on_topic = pd.DataFrame({"text": TEXTS, "topic": "We should open the pool"})
    if kind == "stance":
        return [*model.predict(on_topic), *model.predict_proba(on_topic).ravel().tolist()]
    if kind == "points":
        return [*model.key_points_, *model.predict(on_topic).tolist()]
    X = pd.DataFrame({"text": TEXTS, "position": [0, 1, 2]}) if kind == "context" else TEXTS
    return [*model.predict(X).tolist(), *model.predict_proba(X).ravel().tolist()]


def fitted_models():
    sample = skarg.datasets.load_sample("test")
    documents, frame = sample.documents[:6], sample.frame[:30]
    texts, labels = frame["text"].tolist(), frame["label"].to_numpy(str)
    small = {"hidden_size": 4, "max_epochs": 3, "validation_fraction": 0, "random_state": 0}
    svm, bare = skarg.TreeKernelSVC(), skarg.TreeGraphTransformer(encoder=None)
    classifiers = {
        "tcgnn": skarg.TCGNNClassifier(n_clusters=(3, 2), n_members=2, **small),
        "bilstm": skarg.BiLSTMClassifier("both", **small),
        "treelstm": skarg.TreeLSTMClassifier(**small),
        "svm": skarg.TreeKernelSVC("ptk"),
        "svm approximate": skarg.TreeKernelSVC(n_landmarks=8),
        "grid": GridSearchCV(svm, {"C": [1, 9]}, scoring="f1_macro", cv=StratifiedKFold(2)),
        "random": RandomizedSearchCV(svm, {"C": loguniform(1, 9)}, n_iter=2, cv=2, random_state=0),
        "optuna": OptunaSearchCV(svm, search_space(svm), n_trials=2, cv=2, random_state=0),
        "voting": VotingClassifier([("a", CalibratedClassifierCV(svm, cv=2))], voting="soft"),
    }
    for name, classifier in classifiers.items():
        yield name, make_pipeline(bare, classifier).fit(texts, labels)
    yield "tfidf", make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(texts, labels)
    graphs = skarg.TreeGraphTransformer(context=["position"])
    yield "context", make_pipeline(graphs, skarg.TCGNNClassifier(**small)).fit(frame, labels)
    yield "parser", skarg.ConstituencyParser()
    linker = skarg.GCNLinkPredictor(n_members=1, threshold=0.01, **small)
    links = make_pipeline(skarg.ArgumentGraphTransformer("skarg-en-1"), linker)
    yield "links", links.fit(documents, documents)
    yield "segmenter sentences", SentenceSegmenter()
    segmenter = TokenSegmenter(**small | {"max_epochs": 40, "learning_rate": 0.03})
    miner = skarg.ArgumentMiner(segmenter, make_pipeline(bare, svm), linker).fit(documents)
    yield "segmenter tokens", miner.segmenter_
    yield "miner", miner
    joint = skarg.ArgumentMiner(segmenter, "drop", linker)
    yield "miner joint", joint.fit(documents)
    on_topic = frame.assign(topic="We should change it")
    yield "stance", skarg.StanceClassifier().fit(on_topic, labels)
    yield "points", skarg.KeyPointAnalyzer(TEXTS[:2]).fit(on_topic[:8])


if __name__ == "__main__":
    path = Path(__file__).with_name(f"{sys.argv[1]}.skarg")
    if path.exists():
        sys.exit(f"{path.name} exists, and a released file must stay as it is.")
    models = list(fitted_models())
    # The pipeline is only a named list of the models.
    skarg.save(Pipeline(models), path)
    lines = [f"{json.dumps(name)}: {json.dumps(observe(name, model))}" for name, model in models]
    path.with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
