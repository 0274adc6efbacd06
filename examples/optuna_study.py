"""An Optuna study over the kernel, α and δ, which prunes weak trials between epochs."""

import argparse

import optuna
from sklearn.model_selection import GroupKFold, cross_val_score

from skarg import TCGNNClassifier, TreeGraphTransformer
from skarg.datasets import load_sample
from skarg.model_selection import PruningCallback

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--trials", type=int, default=12)
parser.add_argument("--max-epochs", type=int, default=15)
options = parser.parse_args()

sample = load_sample("train")
graphs = TreeGraphTransformer().transform(sample.data)
splits = list(GroupKFold(2).split(graphs, groups=sample.groups))


def objective(trial):
    model = TCGNNClassifier(
        kernel=trial.suggest_categorical("kernel", ["stk", "sstk", "ptk"]),
        alpha=trial.suggest_float("alpha", 0.05, 0.9),
        delta=trial.suggest_float("delta", 0.1, 0.9),
        learning_rate=trial.suggest_float("learning_rate", 1e-4, 1e-2, log=True),
        max_epochs=options.max_epochs,
        callbacks=[PruningCallback(trial)],
        random_state=0,
    )
    return cross_val_score(
        model,
        graphs,
        sample.target,
        cv=splits,
        scoring="f1_macro",
        params={"groups": sample.groups},
        error_score="raise",  # Otherwise a pruned trial would pass for a failed fit.
    ).mean()


optuna.logging.set_verbosity(optuna.logging.WARNING)
study = optuna.create_study(
    direction="maximize",
    sampler=optuna.samplers.TPESampler(seed=0),
    pruner=optuna.pruners.MedianPruner(n_startup_trials=1, n_warmup_steps=1),
)
study.optimize(objective, n_trials=options.trials)

for trial in study.trials:
    print(f"Trial {trial.number}: {trial.state.name} after {len(trial.intermediate_values)} epochs")
print(f"Best: macro F1 {study.best_value:.2f} with {study.best_params}")
