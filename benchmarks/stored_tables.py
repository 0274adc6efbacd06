"""The tables in ``results/``: which systems they have, and new rows beside and among them."""

from pathlib import Path

import numpy as np
import pandas as pd

from skarg._utils.files import write_atomically

RESULTS = Path(__file__).parent / "results"
# For each table that the paper has too, the label whose F1 it reports.
PUBLISHED_LABELS = {
    "abstrct": "macro",
    "essays": "macro",
    "ukp": "argument",
    "ibm_claim": "claim",
    "ibm_evidence": "evidence",
}


def read(name):
    return pd.read_csv(RESULTS / f"{name}.csv")


def store(name, measured):
    """Replace the stored rows of the systems in ``measured``; all others stay, in their order."""
    stored, measured = read(name), measured.drop(columns="best_params", errors="ignore")
    table = pd.concat([stored[~stored["estimator"].isin(measured["estimator"])], measured])
    order = list(dict.fromkeys([*stored["estimator"], *measured["estimator"]]))
    table = table.sort_values("estimator", key=lambda names: names.map(order.index), kind="stable")
    write_atomically(RESULTS / f"{name}.csv", table.round(4).to_csv(index=False).encode())


def side_by_side(name, measured):
    """Return each system's F1 × 100 as measured, as stored, and as the paper has it."""
    if name == "weights":
        keys = ["estimator", "weights"]
        columns = {"measured": measured, "stored": read(name), "paper": read("published_weights")}
        scores = {title: 100 * table.set_index(keys)["f1"] for title, table in columns.items()}
        return pd.DataFrame(scores, index=scores["measured"].index).round(1)

    label = PUBLISHED_LABELS.get(name, "macro")
    new, stored = (
        table[table["label"] == label].set_index(["test", "estimator"])
        for table in (measured, read(name))
    )
    columns = {
        f"{label} F1": 100 * new["f1"],
        "±": 100 * new["f1_std"],
        "fits": new["n_runs"],
        "stored": 100 * stored["f1"],
    }
    if name in PUBLISHED_LABELS:
        paper = read("published").set_index("estimator")
        # The paper's figures are by test set for AbstRCT, and by table for the other corpora.
        by_test = {test: paper[test if test in paper else name] for test, _ in new.index}
        columns["paper"] = [by_test[test].get(system, np.nan) for test, system in new.index]
    return pd.DataFrame(columns, index=new.index).round(1)
