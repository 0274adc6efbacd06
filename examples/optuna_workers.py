"""Worker processes that share an Optuna study. Run it again after a kill, and it carries on."""

import argparse
import multiprocessing
import os
import time
import warnings

import optuna
import sqlalchemy
from optuna.trial import TrialState
from sklearn.model_selection import GroupKFold, cross_val_score

import skarg
from skarg.datasets import load_sample

warnings.filterwarnings("ignore", category=optuna.exceptions.ExperimentalWarning)
optuna.logging.set_verbosity(optuna.logging.WARNING)


def open_study(options):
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


def count(study, *states):
    return len(study.get_trials(deepcopy=False, states=states))


def work(options, graphs, labels, groups):
    """Run trials until enough have finished and none waits for a retry."""

    def objective(trial):
        model = skarg.TreeKernelSVC(
            kernel=trial.suggest_categorical("kernel", ["stk", "sstk", "ptk"]),
            decay=trial.suggest_float("decay", 0.1, 1.0),
            C=trial.suggest_float("C", 0.1, 100, log=True),
        )
        return cross_val_score(
            model,
            graphs,
            labels,
            cv=list(GroupKFold(3).split(graphs, groups=groups)),
            scoring="f1_macro",
            params={"groups": groups},
            error_score="raise",
        ).mean()

    study = open_study(options)
    finished = (TrialState.COMPLETE, TrialState.PRUNED)
    while count(study, *finished) < options.trials or count(study, TrialState.WAITING):
        study.optimize(objective, n_trials=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--storage", default="sqlite:///skarg-study.db", help="a database's URL")
    parser.add_argument("--workers", type=int, default=2, help="processes on this machine")
    parser.add_argument("--trials", type=int, default=20, help="for all workers and runs together")
    parser.add_argument("--grace", type=int, default=60, help="seconds until a silent trial fails")
    options = parser.parse_args()

    study = open_study(options)  # Creates the tables before the workers can race to.
    sample = load_sample("train")
    graphs = skarg.TreeGraphTransformer(encoder=None).transform(sample.data)
    arguments = (options, graphs, sample.target, sample.groups)

    # Each worker gets its share of the cores. This process is one of the workers.
    os.environ.setdefault("OMP_NUM_THREADS", str(max(os.cpu_count() // options.workers, 1)))
    spawn = multiprocessing.get_context("spawn")
    others = [spawn.Process(target=work, args=arguments) for _ in range(options.workers - 1)]
    for process in others:
        process.start()
    work(*arguments)
    for process in others:
        process.join()

    if count(study, TrialState.RUNNING):
        # Only time tells a killed worker's trial from one that runs on another machine.
        time.sleep(options.grace + 1)
        optuna.storages.fail_stale_trials(study)
        work(*arguments)

    for trial in study.trials:
        print(f"Trial {trial.number}: {trial.state.name}")
    print(f"Best: macro F1 {study.best_value:.2f} with {study.best_params}")


# Worker processes import this file, and must not start workers of their own.
if __name__ == "__main__":
    main()
