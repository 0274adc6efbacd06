"""Tune one part of the TC-GNN at a time, as the appendix of its paper (Ruggeri et al.) does.

Each stage switches on one more part of the network, and searches only that part. This takes far
fewer fits than one grid over everything.
"""

from sklearn import config_context
from sklearn.model_selection import GridSearchCV, GroupKFold

from skarg import TCGNNClassifier, TreeGraphTransformer
from skarg.datasets import load_sample

STAGES = [
    ("Graph layers", {"kernel": None, "n_clusters": 1}, {"n_steps": [1, 2]}),
    ("Width", {}, {"hidden_size": [32, 64]}),
    ("Pooling", {}, {"n_clusters": [4, (8, 4)]}),
    ("Constraints", {"kernel": "ptk"}, {"alpha": [0.1, 0.5], "delta": [0.3, 0.6]}),
]

sample = load_sample("train")
graphs = TreeGraphTransformer().transform(sample.data)
model = TCGNNClassifier(additive=False, max_epochs=12, random_state=0)  # The paper's model.
for name, settings, grid in STAGES:
    model.set_params(**settings)
    search = GridSearchCV(model, grid, scoring="f1_macro", cv=GroupKFold(2), refit=False)
    with config_context(enable_metadata_routing=True):  # Sends groups to the folds and the fits.
        search.fit(graphs, sample.target, groups=sample.groups)
    model.set_params(**search.best_params_)
    print(f"{name}: {search.best_params_}, macro F1 {search.best_score_:.2f}")
print(model)
