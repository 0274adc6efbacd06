"""Find with Optuna the settings that no other beats in both accuracy and shortness of explanation.

The accuracy is the macro F1 that is left when the words outside the fragments are hidden, so a
short explanation gets no credit for what it does not show.
"""

import optuna
from sklearn.model_selection import GroupKFold, cross_validate

from skarg import TCGNNClassifier, TreeGraphTransformer
from skarg.datasets import load_sample
from skarg.inspection import masked_f1, neg_explanation_length

sample = load_sample("train")
graphs = TreeGraphTransformer().transform(sample.data)
folds = list(GroupKFold(2).split(graphs, groups=sample.groups))
scoring = {"f1": masked_f1, "length": neg_explanation_length}


def objective(trial):
    model = TCGNNClassifier(
        alpha=trial.suggest_float("alpha", 0.05, 0.7, log=True),
        delta=trial.suggest_float("delta", 0.2, 0.9),
        n_clusters=trial.suggest_int("n_clusters", 1, 6, log=True),
        random_state=0,
    )
    scores = cross_validate(model, graphs, sample.target, cv=folds, scoring=scoring)
    return scores["test_f1"].mean(), -scores["test_length"].mean()


optuna.logging.set_verbosity(optuna.logging.WARNING)
sampler = optuna.samplers.TPESampler(seed=0)
study = optuna.create_study(directions=["maximize", "minimize"], sampler=sampler)
study.optimize(objective, n_trials=6)  # Real work needs a few dozen.

for trial in sorted(study.best_trials, key=lambda trial: trial.values[1]):
    f1, length = trial.values
    settings = ", ".join(f"{name}={value:.2g}" for name, value in trial.params.items())
    print(f"{length:4.1f} nodes, masked F1 {f1:.3f}: {settings}")
