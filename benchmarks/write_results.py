"""Rewrite the marked tables of ``docs/reference/papers.md`` from the files in ``results/``."""

import re
from pathlib import Path

import pandas as pd
from stored_tables import read

from skarg._utils.files import write_atomically

PAGE = Path(__file__).parents[1] / "docs" / "reference" / "papers.md"
ABSTRCT = ("neoplasm", "glaucoma", "mixed")


def rows(file, label="macro", test=None):
    table = read(file).set_index("estimator")
    return table[(table["label"] == label) & (table["test"] == (test or table["test"]))]


def f1(*selection):
    def cell(row):
        return f"{100 * row['f1']:.1f}" + (
            f" ± {100 * row['f1_std']:.1f}" if row["n_runs"] > 1 else ""
        )

    return rows(*selection).apply(cell, axis=1)


def gain(*selection):
    table = 100 * rows(*selection)[["difference", "low", "high"]]
    table = table[table.any(axis=1)]  # Without the baseline itself.
    return table.apply(lambda row: "{:+.1f} [{:+.1f}, {:+.1f}]".format(*row), axis=1)


def paper(*columns):
    table = read("published").set_index("estimator")[list(columns)]
    return table.map("{:.1f}".format).agg(" / ".join, axis=1)


def large_corpus(name, label):
    return {f"{label} F1": f1(name, label), "gain": gain(name, label), "paper": paper(name)}


def weights():
    def by_row(file):
        table = read(file)
        kernels = table["estimator"].str.removeprefix("TC-GNN").str.strip(" ()")
        return table.assign(f1=100 * table["f1"]).set_index(kernels + ", " + table["weights"])

    table, published = by_row("weights"), by_row("published_weights")[["f1", "mean"]]
    return {
        "claim F1": table["f1"].map("{:.1f}".format),
        "mean violation": table["mean"].map("{:.2f}".format),
        "worst violation": table["worst"].map("{:.2f}".format),
        "paper: F1, violation": published.apply(lambda row: "{:.1f}, {:.2f}".format(*row), axis=1),
    }


TABLES = {
    "abstrct": lambda: {
        **{test: f1("abstrct", "macro", test) for test in ABSTRCT},
        "gain on mixed": gain("abstrct", "macro", "mixed"),
        "paper": paper(*ABSTRCT),
    },
    "abstrct_context": lambda: {
        **{test: f1("abstrct_context", "macro", test) for test in ABSTRCT},
        "gain on mixed": gain("abstrct_context", "macro", "mixed"),
    },
    "essays": lambda: {
        **{label: f1("essays", label) for label in ("claim", "premise", "macro")},
        "gain": gain("essays"),
        "paper": paper("essays"),
    },
    "essays_context": lambda: {
        "claim or premise": f1("essays_context"),
        "gain": gain("essays_context"),
        "three classes": f1("essays_three_classes"),
        "gain, three classes": gain("essays_three_classes"),
    },
    "ukp": lambda: large_corpus("ukp", "argument"),
    "ibm_claim": lambda: large_corpus("ibm_claim", "claim"),
    "ibm_evidence": lambda: large_corpus("ibm_evidence", "evidence"),
    "weights": weights,
}


def markdown(columns):
    table = pd.DataFrame(columns, index=next(iter(columns.values())).index).fillna("")
    lines = [["", *table], ["---", *["--:"] * table.shape[1]], *table.itertuples()]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def current_page():
    """Return the page with each table between ``<!-- name -->`` and ``<!-- end -->`` made anew."""
    return re.sub(
        r"<!-- (\w+) -->\n.*?<!-- end -->",
        lambda mark: f"<!-- {mark[1]} -->\n\n{markdown(TABLES[mark[1]]())}\n<!-- end -->",
        PAGE.read_text("utf-8"),
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    write_atomically(PAGE, current_page().encode())
