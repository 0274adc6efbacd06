"""``skarg train``."""

import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

import skarg
from skarg._utils.composites import fit_with_groups, training_shown
from skarg._utils.targets import refuse_blank_labels
from skarg._utils.warning import warn
from skarg._utils.wording import count
from skarg.cli._knowledge import Knowledge
from skarg.cli._labelled import Labelled, read_training
from skarg.cli._messages import naming, say
from skarg.cli._models import build_miner, build_pipeline, model_input
from skarg.cli._output import Target
from skarg.cli._settings import NEURAL, Reading, split_spec
from skarg.cli._statements import statement_report
from skarg.structures import label_key

_NO_LABEL = ("n/a", "#n/a", "na", "nan", "null", "?", "-")


class Samples(NamedTuple):
    """What an estimator is fitted or tested on, and a few words on its size."""

    X: Any
    y: Any
    groups: Any
    summary: str


def train(
    name: str,
    out: Path,
    spec: str | None,
    start: str | None,
    seed: int,
    knowledge: Knowledge,
    reading: Reading,
) -> None:
    if start:
        spec = spec or "miner"
        if split_spec(spec)[0] != "miner":
            raise ValueError(f"--from adapts a miner, so it does not go with --model {spec}.")
    knowledge.check_models([spec or "tcgnn"])
    data = read_training(name, reading, knowledge)
    spec = spec or ("tcgnn" if data.documents is None else "miner")
    model = fit_and_save(data, out, spec, seed, start)
    if knowledge:
        with Target.of(None, "text", "text", []).opened() as write:
            write(training_report(model, data) + "\n")
    kind = split_spec(spec)[0]
    if kind == "miner":
        say(f"Try it:  skarg mine TEXT.txt --model {out} --out map.html")
    elif kind != "links":
        say(f"Score it on labelled texts that it has not seen:  skarg evaluate {out} OTHER.xlsx")


def fit_and_save(
    data: Labelled, out: Path, spec: str, seed: int, start: str | None = None
) -> BaseEstimator:
    """Fit the model that ``spec`` names on all of ``data``, or adapt the miner ``start``."""
    kind = split_spec(spec)[0]
    if kind == "miner":
        if data.context:
            raise ValueError("--context is for sentence classifiers; a miner finds its own.")
        documents = data.as_documents()
        samples = Samples(
            documents, None, data.document_groups(), count(len(documents), "document")
        )
        model = build_miner(spec, seed, start).set_params(verbose=True)
        links = count(sum(len(document.links) for document in documents), "link")
        components = data.summary().replace("text", "component", 1)
        work = f"Adapting {start} to" if start else "Training a miner on"
        say(f"{work} {samples.summary}, {components} and {links}.")
    else:
        samples = training_samples(data, [spec])
        model = build_pipeline(spec, data.context, seed).set_params(**data.knowledge.parameters)
        say(f"Training {spec} on {samples.summary}.")
    X = samples.X if kind in ("miner", "links") else model_input(model, data.frame)
    began = time.perf_counter()
    # A miner shows its own progress, since it fits copies of its parts.
    with training_shown(model, kind != "miner"), naming(f"Training on {data.name}"):
        fit_with_groups(model, X, samples.y, groups=samples.groups)
    skarg.save(model, out)
    megabytes = out.expanduser().stat().st_size / 1e6
    seconds = time.perf_counter() - began
    say(f"Saved {out} ({megabytes:.2f} MB) after {seconds:.0f} s.")
    return model


def training_report(model: BaseEstimator, data: Labelled) -> str:
    """Tell how the rules and shares fared on the data that ``model`` was fitted on."""
    return statement_report(model, model_input(model, data.frame), data.target.tolist())


def are_link_predictors(specs: list[str]) -> bool:
    """Tell link predictors from classifiers, and refuse a mix."""
    found = {split_spec(spec)[0] == "links" for spec in specs}
    if len(found) > 1:
        raise ValueError("Link predictors and sentence classifiers do not compare. Give one kind.")
    return found.pop()


def training_samples(data: Labelled, specs: list[str]) -> Samples:
    """Return the samples for these models, or refuse data from which they cannot learn."""
    links = are_link_predictors(specs)
    if not links:
        _check_labels(data)
        deaf = [spec for spec in specs if split_spec(spec)[0] not in NEURAL]
        if data.context and deaf:
            warn(f"--context is not read by {' or '.join(deaf)}.")
    return samples_of(data, links)


def samples_of(data: Labelled, links: bool) -> Samples:
    """Return the samples for a link predictor, or for a classifier."""
    if not links:
        table = data.frame[["text", *data.context]]
        return Samples(table, data.target, data.groups, data.summary())
    if data.context:
        raise ValueError("--context is for sentence classifiers; a link predictor finds its own.")
    documents = data.documents or []
    if not any(document.links for document in documents):
        raise ValueError(
            f"{data.name} has no links. A link predictor needs annotated documents with links, "
            "such as a brat folder."
        )
    return Samples(documents, documents, data.document_groups(), count(len(documents), "document"))


def _check_labels(data: Labelled) -> None:
    """Refuse a label column from which nothing can be learned."""
    refuse_blank_labels(data.labels, data.name)
    names, sizes = np.unique(data.labels, return_counts=True)
    if len(names) < 2 and not data.knowledge:
        raise ValueError(
            f"Every text of {data.name} has the label {str(names[0])!r}; two are needed."
        )
    if len(names) > 20 and len(names) > len(data.labels) / 2:
        raise ValueError(
            f"{data.name} has {len(names):,} different labels for {len(data.labels):,} texts. "
            "Is that the right column? Choose it with --label."
        )
    gaps = [name for name in names.tolist() if label_key(name) in _NO_LABEL]
    if gaps:
        warn(
            f"{data.name}: {gaps[0]!r} is learned as a label like any other. If it means that a "
            "text has no label, leave those cells empty."
        )
    lone = names[sizes == 1].tolist()
    if lone:
        text = data.frame["text"][data.target == lone[0]].iloc[0]
        warn(f"Only one text has each of the labels {lone!s:.200}, such as {text!r:.60}. Typos?")
