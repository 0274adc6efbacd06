"""Write a file with a tiny model for each option that came with format 2, and its predictions.

    python tests/persistence/formats/options_2.py

Its files were written by the release that introduced format 2, and are never made again.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from sklearn import clone, ensemble
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.tree import DecisionTreeClassifier
from torch_geometric.nn import GATv2Conv

import skarg
from skarg.classification import tfidf_baseline
from skarg.datasets import from_documents
from skarg.mining import TokenSegmenter

PARTS = [
    "the town should open the pool",
    "visits rose by 12% last year",
    "Children have nowhere else to learn to swim",
    "it costs too much to heat",
    "A cover would halve that bill",
]
TEXT = "I think {}, because {}. {}.\n\nHowever, {}. {}.".format(*PARTS)
DOCUMENT = skarg.Document(
    TEXT, [skarg.Component(at := TEXT.index(part), at + len(part), "claim") for part in PARTS]
)
COMMENTS = pd.DataFrame({"text": [*PARTS, "My cat is asleep"], "topic": "We should open the pool"})
TABLE = np.sin(np.arange(240.0) ** 2).reshape(60, 4)
SMALL = {"hidden_size": 4, "max_epochs": 3, "validation_fraction": 0, "random_state": 0}


def dags(n):
    """Return diamonds with a label and a feature on each node, every other one with a shortcut."""
    graphs = [nx.DiGraph([(0, 1), (0, 2), (1, 3), (2, 3), (0, 3)][: 4 + i % 2]) for i in range(n)]
    for i, graph in enumerate(graphs):
        for node, held in graph.nodes.items():
            held.update(label="abC"[(i + node * node) % 3], x=TABLE[i, node])
    return skarg.Graphs.from_networkx(graphs, features="x")


def bundled_models():
    """Return the models that came with this release, whose names stand for them for good."""
    return {
        "miner skarg-general-1": skarg.ArgumentMiner.pretrained("skarg-general-1"),
        "stance skarg-stance-1": skarg.StanceClassifier.pretrained("skarg-stance-1"),
    }


def observe(name, model):
    """Return what ``model`` says of a fixed input, as a flat list of strings and numbers."""
    match name.partition(" ")[0]:
        case "miner":
            [found] = model.predict([TEXT])
            parts = [
                (c.start, c.end, c.label, c.probability, *c.attributes.values())
                for c in found.components
            ]
            parts += [(k.source, k.target, k.label, k.probability) for k in found.links]
            return [value for part in parts for value in part]
        case "links":
            return _links(model[-1], model[:-1].transform([DOCUMENT]))
        case "stance":
            return _flat(model.classes_, model.assess(COMMENTS).drop(columns="stance"))
        case "points":
            return _flat(model.key_points_, model.labels_, model.decision_function(COMMENTS))
        case "table":
            return _classes(model, TABLE[:6])
        case "dags":
            return _classes(model, dags(4))
        case "context":
            return _classes(model[-1], model[:-1].transform(from_documents([DOCUMENT]).frame))
        case _:
            return _classes(model[-1], model[:-1].transform(PARTS))


def _flat(*results):
    return [value for result in results for value in np.ravel(result).tolist()]


def _classes(model, X):
    seen = _flat(model.classes_, model.predict(X), model.predict_proba(X))
    if hasattr(model, "explain"):
        [told] = model.explain(X[:1])
        seen += [told.log_odds, told.bias, *told.context.values()]
    return seen


def _links(model, graphs):
    methods = model.predict_proba, model.predict_node_labels, model.predict_link_types
    attributes = json.dumps(model.predict_node_attributes(graphs)[0], default=list)
    return [*_flat(*(method(graphs)[0] for method in methods)), attributes]


def few_nodes(p, edge_index, batch, n_graphs):
    return p.new_zeros(n_graphs).index_add(0, batch, p.mean(dim=1)) / 50


def classifiers(frame):
    texts, labels = frame["text"].tolist(), frame["label"].to_numpy(str)
    plain = skarg.TreeGraphTransformer(encoder=None)
    options = {
        **{kernel or "no kernel": {"kernel": kernel} for kernel in ("stk", "sstk", None)},
        "hard": {"assignment": "hard"},
        "not additive": {"additive": False, "ngram_weight": 0.5},
        "own convolution": {"convolution": GATv2Conv},
        "own constraint": {"extra_constraints": [few_nodes]},
    }
    for name, settings in options.items():
        model = make_pipeline(plain, skarg.TCGNNClassifier(**SMALL | settings)).fit(texts, labels)
        model[-1].set_params(extra_constraints=None)  # Functions are not saved.
        yield f"tcgnn {name}", model
    yield "tfidf", tfidf_baseline().fit(texts, labels)

    matrix = pd.DataFrame({"claim": labels == "claim", "late": frame["position"] > 1})
    networks = skarg.TCGNNClassifier, skarg.BiLSTMClassifier, skarg.TreeLSTMClassifier
    for model in (*(kind(**SMALL) for kind in networks), skarg.TreeKernelSVC()):
        yield f"multi-label {type(model).__name__}", make_pipeline(plain, model).fit(texts, matrix)

    warm = make_pipeline(plain, skarg.TCGNNClassifier(warm_start=True, **SMALL))
    yield "tcgnn warm", warm.fit(texts, labels).fit(texts[:20], labels[:20])
    reader = skarg.TreeGraphTransformer(context=["position", "preceding_words"], in_context=True)
    yield "context read", make_pipeline(reader, skarg.TCGNNClassifier(**SMALL)).fit(frame, labels)
    for name, settings in {"ptk": {}, "stk": {"kernel": "stk", "assignment": "enumerated"}}.items():
        model = skarg.TCGNNClassifier(**SMALL | settings)
        yield f"dags {name}", model.fit(dags(24), np.arange(24) % 2)


def link_predictors(documents):
    options = {
        "alone": ("alone", {"n_members": 2}),
        "both": ("both", {"window": 4, "constraints": ["out_degree", "cycles", "label_pairs"]}),
        "context": ("context", {"n_layers": 2, "structure": "auto", "constraints": None}),
        "allowed": ("context", {"allowed_links": [("premise", "claim"), ("claim", "claim")]}),
    }
    for name, (vectors, settings) in options.items():
        transformer = skarg.ArgumentGraphTransformer("skarg-en-1", vectors=vectors)
        linker = skarg.GCNLinkPredictor(**SMALL | {"n_members": 1} | settings)
        yield f"links {name}", make_pipeline(transformer, linker).fit(documents, documents)


def miners(documents):
    segmenter = TokenSegmenter(**SMALL | {"max_epochs": 40, "learning_rate": 0.03})
    linker = skarg.GCNLinkPredictor(n_members=1, **SMALL)
    joint = skarg.ArgumentMiner(segmenter, linker=linker, link_threshold=0.01, random_state=0)
    yield "miner joint", joint.fit(documents)

    renamed = [
        replace(each, components=[replace(c, label=c.label.upper()) for c in each.components])
        for each in documents
    ]
    adapted = clone(joint).set_params(classifier="drop").fit(documents)
    yield "miner adapted", adapted.set_params(warm_start=True).fit(renamed)


def discussions(frame):
    on_topic = frame.assign(topic="We should change it")
    sides = np.array(["yes", "no", "neutral"] * 10)
    yield "stance abstaining", skarg.StanceClassifier(abstain=True).fit(on_topic, sides)
    yield "stance pretrained", skarg.StanceClassifier.pretrained(abstain=True)
    repeated = pd.concat([COMMENTS, COMMENTS.assign(text="I say " + COMMENTS["text"])])
    yield "points found", skarg.KeyPointAnalyzer(max_key_points=3).fit(repeated)
    given = pd.DataFrame({"text": ["Heating is dear", "Many swim"], "stance": ["against", "for"]})
    yield "points unverified", skarg.KeyPointAnalyzer(given, verify=False).fit(COMMENTS)


def fitted_models():
    sample = skarg.datasets.load_sample("test")
    documents = [
        replace(each, components=[replace(c, attributes={"is": c.label}) for c in each.components])
        for each in sample.documents[:6]
    ]
    yield from classifiers(sample.frame[:30])
    yield from link_predictors(documents)
    yield from miners(documents)
    yield from discussions(sample.frame[:30])


def fitted_forests():
    for model in (
        DecisionTreeClassifier(max_depth=3),
        ensemble.RandomForestClassifier(2),
        ensemble.ExtraTreesClassifier(2),
        ensemble.AdaBoostClassifier(n_estimators=2),
        ensemble.BaggingClassifier(n_estimators=2),
        ensemble.GradientBoostingClassifier(n_estimators=2),
        ensemble.HistGradientBoostingClassifier(max_iter=2),
    ):
        model.set_params(random_state=0).fit(TABLE, TABLE[:, :3].argmax(axis=1))
        yield f"table {type(model).__name__}", model


def write(name, fit, bundled=dict):
    path = Path(__file__).with_name(f"{name}.skarg")
    if path.exists():
        print(f"{path.name} exists, and a released file must stay as it is.", file=sys.stderr)
        return
    models = list(fit())
    lines = [
        f"{json.dumps(name)}: "
        + json.dumps([round(v, 5) if type(v) is float else v for v in observe(name, model)])
        for name, model in [*models, *bundled().items()]
    ]
    # The pipeline is only a named list of the models.
    skarg.save(Pipeline(models), path)
    path.with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    write("format-2-options", fitted_models, bundled_models)
    write("format-2-forests", fitted_forests)
