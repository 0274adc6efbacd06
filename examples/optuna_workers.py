"""Share one Optuna study between processes or machines, through a database.

Run it again after a crash, and it carries on: finished trials stay, and a lost one is repeated.
"""

import argparse
import time
import warnings

import optuna
import sqlalchemy
from joblib import Parallel, delayed
from optuna.trial import TrialState
from sklearn.model_selection import GroupKFold, cross_val_score

from skarg import TreeGraphTransformer, TreeKernelSVC
from skarg.datasets import load_sample

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--storage", default="sqlite:///skarg-study.db", help="a database's URL")
parser.add_argument("--workers", type=int, default=2, help="processes on this machine")
parser.add_argument("--trials", type=int, default=20, help="for all workers and runs together")
parser.add_argument("--grace", type=int, default=60, help="seconds until a silent trial fails")
options = parser.parse_args()

sample = load_sample("train")
X, y = TreeGraphTransformer(encoder=None).transform(sample.data), sample.target
folds = list(GroupKFold(3).split(X, groups=sample.groups))


def objective(trial):
    model = TreeKernelSVC(
        kernel=trial.suggest_categorical("kernel", ["stk", "sstk", "ptk"]),
        decay=trial.suggest_float("decay", 0.1, 0.8),
        C=trial.suggest_float("C", 0.1, 100, log=True),
    )
    return cross_val_score(model, X, y, cv=folds, scoring="f1_macro", error_score="raise").mean()


def open_study():
    warnings.filterwarnings("ignore", category=optuna.exceptions.ExperimentalWarning)
    storage = optuna.storages.RDBStorage(
        options.storage,
        # A trial whose worker stays silent for the grace period is failed, and queued again.
        heartbeat_interval=max(options.grace // 4, 1),
        grace_period=options.grace,
        heartbeat_stale_trial_callback=optuna.storages.RetryHeartbeatStaleTrialCallback(2),
    )
    if storage.engine.name == "sqlite":
        # SQLite has no row locks, so without this two workers could claim one queued trial.
        sqlalchemy.event.listen(
            storage.engine, "begin", lambda link: link.exec_driver_sql("BEGIN IMMEDIATE")
        )
    # The sampler has no seed: with one, every worker would propose the same trials.
    return optuna.create_study(
        storage=storage, study_name="skarg", direction="maximize", load_if_exists=True
    )


def count(study, state):
    return len(study.get_trials(deepcopy=False, states=[state]))


def work():
    study = open_study()
    while count(study, TrialState.COMPLETE) < options.trials or count(study, TrialState.WAITING):
        study.optimize(objective, n_trials=1)


study = open_study()  # Creates the tables before the workers can race to.
Parallel(options.workers)(delayed(work)() for _ in range(options.workers))
if count(study, TrialState.RUNNING):
    # Only time tells a killed worker's trial from one that runs on another machine.
    time.sleep(options.grace + 1)
    optuna.storages.fail_stale_trials(study)
    work()
print(f"Best of {count(study, TrialState.COMPLETE)} trials: {study.best_params}")
print(f"Macro F1: {study.best_value:.2f}")
