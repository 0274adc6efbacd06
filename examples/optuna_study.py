"""Search the fragments of a TC-GNN with Optuna, and prune (stop) weak trials between epochs."""

import optuna
from sklearn.model_selection import GroupKFold, cross_val_score

from skarg import TCGNNClassifier, TreeGraphTransformer
from skarg.datasets import load_sample
from skarg.model_selection import PruningCallback

sample = load_sample("train")
X, y, groups = TreeGraphTransformer().transform(sample.data), sample.target, sample.groups
folds = list(GroupKFold(2).split(X, groups=groups))


def objective(trial):
    model = TCGNNClassifier(
        kernel=trial.suggest_categorical("kernel", ["stk", "sstk", "ptk"]),
        alpha=trial.suggest_float("alpha", 0.05, 0.7),
        delta=trial.suggest_float("delta", 0.2, 0.9),
        n_clusters=trial.suggest_int("n_clusters", 1, 6, log=True),
        validation_fraction=0.3,  # The pruner judges by these rows, and the sample is small.
        callbacks=[PruningCallback(trial)],
        random_state=0,
    )
    # Without error_score="raise", a pruned trial would pass for a failed fit.
    settings = {"scoring": "f1_macro", "params": {"groups": groups}, "error_score": "raise"}
    return cross_val_score(model, X, y, cv=folds, **settings).mean()


optuna.logging.set_verbosity(optuna.logging.WARNING)
sampler = optuna.samplers.TPESampler(seed=0)
pruner = optuna.pruners.MedianPruner(n_startup_trials=2)
study = optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
study.optimize(objective, n_trials=6)

for trial in study.trials:
    print(f"Trial {trial.number}: {trial.state.name} after {len(trial.intermediate_values)} epochs")
print(f"Best: macro F1 {study.best_value:.2f} with {study.best_params}")
