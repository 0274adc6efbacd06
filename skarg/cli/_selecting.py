"""``skarg compare`` and ``skarg tune``."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from skarg import model_selection
from skarg._utils.copies import copy_codes
from skarg._utils.wording import count
from skarg.cli._knowledge import Knowledge, takes_knowledge
from skarg.cli._labelled import Labelled, read_labelled, read_training
from skarg.cli._messages import say
from skarg.cli._models import build_pipeline
from skarg.cli._output import PAPER_FORMATS, Target, for_reader, write_report
from skarg.cli._settings import NEURAL, Reading, join_spec, split_spec
from skarg.cli._training import (
    Samples,
    are_link_predictors,
    fit_and_save,
    samples_of,
    training_report,
    training_samples,
)
from skarg.metrics import respelled


def compare(
    name: str,
    specs: list[str],
    test_names: list[str],
    folds: int | None,
    n_seeds: int,
    checkpoint: Path | None,
    target: Target,
    knowledge: Knowledge,
    reading: Reading,
) -> None:
    specs = specs or ["tfidf", "svm", "tcgnn"]
    knowledge.check_models(specs)
    data = read_training(name, reading, knowledge)
    _check_scorable(data)
    links = are_link_predictors(specs)
    train = training_samples(data, specs)
    tests = {}
    for test_name in test_names:
        test = read_labelled(test_name, reading)
        X, y, groups, _ = samples_of(test, links)
        if not links:
            mapping = respelled(test.labels, np.unique(data.labels), test_name)
            y = [mapping[each] for each in test.labels]
        tests[test_name] = X, y, groups
    cv = None if tests else _checked_folds(train, name, links, folds or 5)
    models = {spec: _on_frames(build_pipeline(spec, data.context, 0)) for spec in specs}
    for spec in specs:
        if knowledge and takes_knowledge(spec):
            taught = build_pipeline(spec, data.context, 0).set_params(**data.knowledge.parameters)
            models[f"{spec}+rules"] = taught
    say(f"Comparing {', '.join(models)} on {train.summary}.")
    table = model_selection.compare(
        models,
        train.X,
        train.y,
        groups=train.groups,
        cv=cv,
        test_sets=tests or None,
        seeds=range(n_seeds),
        checkpoint=checkpoint,
    )
    if target.format in PAPER_FORMATS:
        with target.opened() as write:
            write(model_selection.format_comparison(table, target.format) + "\n")
        say(f"The gain is that in F1 over {specs[0]}.")
    else:
        write_report(target, table.drop(columns="best_params").to_dict("records"))
        say(
            f"difference is the gain in F1 over {specs[0]}; low and high bound its 95% interval, "
            "and p_value tests it."
        )


def tune(
    name: str,
    spec: str,
    n_trials: int,
    folds: int,
    seed: int,
    checkpoint: Path | None,
    out: Path | None,
    format: str | None,
    knowledge: Knowledge,
    reading: Reading,
) -> None:
    import optuna

    target = Target.of(None, format, for_reader("csv"), [])
    kind, fixed = split_spec(spec)
    if kind not in (*NEURAL, "svm", "links"):
        raise ValueError(f"tune takes {', '.join(NEURAL)}, svm or links; got {kind!r}.")
    knowledge.check_models([spec])
    data = read_training(name, reading, knowledge)
    _check_scorable(data)
    links = kind == "links"
    train = training_samples(data, [spec])
    cv = _checked_folds(train, name, links, folds)
    model = build_pipeline(spec, data.context, seed)
    label = "link" if links else "macro"
    space = {
        key: values
        for key, values in model_selection.search_space(model[-1]).items()
        if key not in fixed and f"clf__{key}" not in fixed
    }
    if not space:
        raise ValueError(f"{spec} fixes every parameter that tune would search.")
    say(f"Tuning {', '.join(space)} in {count(n_trials, 'trial')}, on {train.summary}.")
    # The transformer learns nothing, so all trials and folds share its work.
    graphs = model[0].fit_transform(train.X if links else data.frame)
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    rows = []
    defaults = model[-1].get_params()
    for number in range(n_trials):
        # The defaults come first, to show what the search gains.
        trial = study.ask(space) if number else None
        drawn = trial.params if trial else {key: defaults[key] for key in space}
        chosen = {k: float(f"{v:.3g}") if isinstance(v, float) else v for k, v in drawn.items()}
        tried = join_spec(kind, fixed | chosen)
        candidate = build_pipeline(tried, data.context, seed)
        candidate.set_params(**data.knowledge.parameters)
        table = model_selection.compare(
            {tried: candidate[-1]},
            graphs,
            train.y,
            groups=train.groups,
            cv=cv,
            seeds=[seed],
            checkpoint=checkpoint,
        )
        scores = table[table["label"] == label].iloc[-1]
        if trial:
            study.tell(trial, scores["f1"])
        rows.append({"trial": number + 1, **scores[["f1", "f1_std"]].astype(float), "model": tried})
        say(f"Trial {number + 1} of {n_trials}: {label} F1 {scores['f1']:.3f} with {tried}")
    rows.sort(key=lambda row: -row["f1"])
    write_report(target, rows)
    reminder = " (with the same --rule and --share)" if knowledge else ""
    say(f"Best: --model {shlex.quote(rows[0]['model'])}{reminder}")
    if out is not None:
        best = fit_and_save(data, out, rows[0]["model"], seed)
        if knowledge:
            say(training_report(best, data))


def _check_scorable(data: Labelled) -> None:
    if data.knowledge and len(set(data.labels)) < 2:
        raise ValueError(
            f"Only labelled rows are scored, and {data.name} needs some of at least two classes "
            "for that. `skarg train` can do without."
        )


def _checked_folds(train: Samples, name: str, links: bool, folds: int) -> int:
    if not links:
        # Only labelled rows can be tested on.
        known = pd.notna(train.y)
        own = None if train.groups is None else np.asarray(train.groups)[known]
        train = train._replace(X=train.X[known], y=train.y[known], groups=own)
    groups = range(len(train.y)) if links and train.groups is None else train.groups
    if groups is not None and len(set(groups)) < folds:
        raise ValueError(
            f"{name} has {count(len(set(groups)), 'group')} (such as documents), too few for "
            f"{folds} folds. Lower --folds, or add data."
        )
    if links:
        return folds
    firsts = np.unique(copy_codes(train.X), return_index=True)[1]
    if np.unique(train.y[firsts], return_counts=True)[1].max() < folds:
        raise ValueError(
            f"No label of {name} has {folds} texts that differ. Lower --folds, or add data."
        )
    return folds


def _on_frames(model: Pipeline) -> Pipeline:
    """Let a text vectorizer, which would read a table's header, take the table."""
    if "words" not in model.named_steps:
        return model
    return Pipeline([("text", FunctionTransformer(_text_column)), *model.steps])


def _text_column(frame: pd.DataFrame) -> pd.Series:
    return frame["text"]
