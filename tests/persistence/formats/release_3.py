"""Write, with skarg 0.3.0, its kinds of classifier, its bundled models by name, and a pickle.

    python tests/persistence/formats/release_3.py

Its files are never made again.
"""

import json
import pickle
import runpy
from pathlib import Path

import pandas as pd
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline

import skarg
from skarg.discussions import summarize
from skarg.inspection import masked_f1, neg_explanation_length
from skarg.model_selection import LabelledSplit

EARLIER = runpy.run_path(str(Path(__file__).with_name("options_2.py")))
SMALL, COMMENTS, observe = EARLIER["SMALL"], EARLIER["COMMENTS"], EARLIER["observe"]


def fitted_models():
    frame = skarg.datasets.load_sample("test").frame[:40]
    texts, labels = frame["text"].tolist(), frame["label"]
    plain = skarg.TreeGraphTransformer(encoder=None)
    knowledge = {"rules": {"should": "claim"}, "class_shares": {"claim": (0.2, 0.5)}}
    options = {
        "stk": ({"kernel": "stk"}, labels),
        "sstk": ({"kernel": "sstk", "alpha": 0.7, "delta": 0.2}, labels),
        "paper": ({"additive": False}, labels),
        "rules": (knowledge, labels.where(labels.index % 3 == 0)),
        "three classes": ({}, labels.where(frame["position"] < 4, "late")),
        "multi-label": ({}, pd.DataFrame({"a": labels == "claim", "b": frame["position"] > 1})),
    }
    for name, (settings, y) in options.items():
        model = skarg.TCGNNClassifier(**SMALL | settings)
        yield f"tcgnn {name}", make_pipeline(plain, model).fit(texts, y)
    ruled = skarg.TCGNNClassifier(extra_constraints=[EARLIER["few_nodes"]], **SMALL)
    pipeline = make_pipeline(plain, ruled).fit(texts, labels)
    ruled.set_params(extra_constraints=None)  # Functions are not saved.
    yield "tcgnn own constraint", pipeline
    yield "dags", skarg.TCGNNClassifier(**SMALL).fit(EARLIER["dags"](24), [0, 1] * 12)
    scoring = {"masked": masked_f1, "length": neg_explanation_length}
    tuning = {"scoring": scoring, "refit": "masked", "cv": LabelledSplit(2)}
    search = GridSearchCV(skarg.TreeKernelSVC(), {"C": [1, 9]}, **tuning)
    yield "search", make_pipeline(plain, search).fit(texts, labels)
    sides = ["for", "for", "for", "against", "for", "neither"]
    yield "stance with no side", skarg.StanceClassifier(abstain=True).fit(COMMENTS, sides)
    yield "stance by name", skarg.StanceClassifier.pretrained("skarg-stance-2")


def bundled_models():
    """Return the miner that came with this release, whose name stands for it for good."""
    return {"miner skarg-general-2": skarg.ArgumentMiner.pretrained("skarg-general-2")}


def pickled_objects(models):
    table = pd.DataFrame(COMMENTS.to_dict("list") | {"box": ["Yes", None, None, "No", None, None]})
    marks = {"comment_id": [6], "stance": ["off-topic"]}
    summary = summarize(table, table["topic"][0], stance="box", corrections=marks, verbose=False)
    return {
        "models": {name: models[name] for name in ("tcgnn rules", "tcgnn paper", "dags", "search")},
        "summary": summary,
        "shares": summary.shares.to_numpy(),
    }


if __name__ == "__main__":
    assert skarg.__version__ == "0.3.0"
    path = Path(__file__).with_name("format-3-release.skarg")
    assert not path.exists(), "A released file must stay as it is."
    # pandas 2 cannot open a pickle with the string type of pandas 3.
    pd.set_option("future.infer_string", False)
    models = list(fitted_models())
    # The pipeline is only a named list of the models.
    skarg.save(Pipeline(models), path)
    models += bundled_models().items()
    lines = [f"{json.dumps(name)}: {json.dumps(observe(name, model))}" for name, model in models]
    path.with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
    path.with_name("skarg-0.3.pickle").write_bytes(pickle.dumps(pickled_objects(dict(models))))
