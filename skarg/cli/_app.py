"""The commands and their options. Each imports its work when it runs, so ``--help`` is quick."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

import skarg
from skarg.cli._settings import Reading

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

_CORPORA = "sample, abstrct, cdcp, essays, ibm2015, microtexts or ukp, with :SUBSET if you wish"
_CLASSIFIERS = "tcgnn, svm, bilstm, treelstm, tfidf or majority"
_TEXTS = "A text file, a folder of them, a table, annotated documents, a corpus, or - for stdin."

Data = Annotated[
    str,
    Argument(
        metavar="DATA",
        help="A table with text and label columns; annotated documents, such as a brat folder; "
        f"or a corpus: {_CORPORA}, as in abstrct:train.",
    ),
]
Input = Annotated[str, Argument(metavar="INPUT", help=_TEXTS)]
ModelFile = Annotated[str, Argument(metavar="MODEL", help="A file from train, tune or skarg.save.")]
Out = Annotated[
    Path | None,
    Option("--out", "-o", metavar="PATH", help="Write here instead of to standard output."),
]
_FORMAT = Option(help="By default the extension of --out decides.")
RowFormat = Annotated[Literal["csv", "tsv", "jsonl", "xlsx", "text"] | None, _FORMAT]
AnyFormat = Annotated[
    Literal["csv", "tsv", "jsonl", "xlsx", "text", "html", "brat", "aif"] | None, _FORMAT
]
Text = Annotated[
    str | None,
    Option(metavar="COLUMN", help="A table's text column, if it is not 'text' or 'sentence'."),
]
Label = Annotated[
    str | None,
    Option(
        metavar="COLUMN", help="A table's label column, if not 'label', 'class' or 'annotation'."
    ),
]
Read = Annotated[
    list[str] | None,
    Option(
        metavar="KEY=VALUE",
        help="Settle what a file leaves open: header, sep, quoted, sheet, encoding or "
        "merge_labels. Repeatable.",
    ),
]
OneALine = Annotated[
    bool, Option("--lines", help="Take each line of plain text as one text, blank ones included.")
]
Groups = Annotated[
    str | None,
    Option(
        metavar="COLUMN",
        help="Rows that share a value here are never split between training and validation. "
        "Corpora and documents have their own groups.",
    ),
]
Context = Annotated[
    list[str] | None,
    Option(metavar="COLUMN", help="A column for neural models to read as well. Repeatable."),
]
Checkpoint = Annotated[
    Path | None, Option(metavar="FOLDER", help="Keep finished fits here, to resume from.")
]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="The random seed.")]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"skarg {skarg.__version__}")
        raise typer.Exit


@app.callback()
def root(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find claims, premises and the links between them.

    Start with:  skarg mine essay.txt --out map.html
    """


@app.command()
def mine(
    inputs: Annotated[list[str], Argument(metavar="INPUT", help=_TEXTS)],
    model: Annotated[
        str | None,
        Option("--model", "-m", metavar="FILE", help="A miner from train, not the bundled one."),
    ] = None,
    out: Out = None,
    format: AnyFormat = None,
    lines: OneALine = False,
    text: Text = None,
    read: Read = None,
) -> None:
    """Find the components of raw texts, and their links.

    Each file, or each row of a table, is a document. A terminal gets an outline, and a pipe JSON
    Lines. brat and aif write a folder.
    """
    from skarg.cli._mining import mine

    mine(inputs, model, out, format, Reading.of(read, text, lines=lines))


@app.command()
def parse(
    input: Input,
    out: Out = None,
    format: RowFormat = None,
    lines: OneALine = False,
    text: Text = None,
    read: Read = None,
) -> None:
    """Parse sentences into constituency trees.

    Plain text is cut into sentences, and gives one bracketed tree a line. A table gains a column.
    """
    from skarg.cli._predicting import parse

    parse(input, out, format, Reading.of(read, text, lines=lines))


@app.command()
def train(
    data: Data,
    out: Annotated[Path, Option("--out", "-o", metavar="FILE", help="The model file to write.")],
    model: Annotated[
        str | None,
        Option(
            "--model",
            "-m",
            metavar="NAME",
            help=f"miner, {_CLASSIFIERS}; with parameters as in svm:kernel=ptk,C=10. By default "
            "miner for documents and tcgnn for tables.",
        ),
    ] = None,
    seed: Seed = 0,
    text: Text = None,
    label: Label = None,
    groups: Groups = None,
    context: Context = None,
    read: Read = None,
) -> None:
    """Train a sentence classifier or a miner, and save it."""
    from skarg.cli._training import train

    train(data, out, model, seed, Reading.of(read, text, label, groups, context))


@app.command()
def predict(
    model: ModelFile,
    input: Input,
    out: Out = None,
    format: AnyFormat = None,
    explain: Annotated[
        bool, Option("--explain", help="Add a TC-GNN's strongest fragment, and its weight.")
    ] = False,
    lines: OneALine = False,
    text: Text = None,
    read: Read = None,
) -> None:
    """Apply a saved model to new texts.

    A classifier adds its prediction and probabilities to each row of a table, or to each sentence
    of a text. A miner does what `skarg mine` does.
    """
    from skarg.cli._predicting import predict

    predict(model, input, out, format, explain, Reading.of(read, text, lines=lines))


@app.command()
def evaluate(
    model: ModelFile,
    data: Data,
    out: Out = None,
    format: RowFormat = None,
    text: Text = None,
    label: Label = None,
    read: Read = None,
) -> None:
    """Score a saved model on labelled data.

    A classifier gets precision, recall and F1 for each label. A miner gets component and relation
    F1 from raw text.
    """
    from skarg.cli._evaluating import evaluate

    evaluate(model, data, out, format, Reading.of(read, text, label))


@app.command()
def compare(
    data: Data,
    model: Annotated[
        list[str] | None,
        Option(
            "--model",
            "-m",
            metavar="NAME",
            help=f"{_CLASSIFIERS}; with parameters as in tcgnn:kernel=stk. Repeatable; the first "
            "is the baseline. By default tfidf, svm and tcgnn.",
        ),
    ] = None,
    test: Annotated[
        list[str] | None,
        Option(metavar="DATA", help="Score on this instead of cross-validating. Repeatable."),
    ] = None,
    folds: Annotated[
        int | None, Option(min=2, metavar="N", help="Folds of cross-validation; by default 5.")
    ] = None,
    repeats: Annotated[
        int, Option(min=1, metavar="N", help="Seeds for each model that takes one.")
    ] = 3,
    checkpoint: Checkpoint = None,
    out: Out = None,
    format: RowFormat = None,
    text: Text = None,
    label: Label = None,
    groups: Groups = None,
    context: Context = None,
    read: Read = None,
) -> None:
    """Compare sentence classifiers on the same splits."""
    from skarg.cli._selecting import compare

    reading = Reading.of(read, text, label, groups, context)
    compare(data, model or [], test or [], folds, repeats, checkpoint, out, format, reading)


@app.command()
def tune(
    data: Data,
    model: Annotated[
        str,
        Option(
            "--model",
            "-m",
            metavar="NAME",
            help="tcgnn, svm, bilstm or treelstm. Parameters, as in svm:kernel=ptk, stay fixed.",
        ),
    ] = "tcgnn",
    trials: Annotated[int, Option(min=1, metavar="N", help="Settings to try.")] = 20,
    folds: Annotated[int, Option(min=2, metavar="N", help="Folds of cross-validation.")] = 3,
    seed: Seed = 0,
    checkpoint: Checkpoint = None,
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="FILE", help="Train the best on all data, and save it here."),
    ] = None,
    format: Annotated[
        Literal["csv", "tsv", "jsonl", "text"] | None, Option(help="Of the table of trials.")
    ] = None,
    text: Text = None,
    label: Label = None,
    groups: Groups = None,
    context: Context = None,
    read: Read = None,
) -> None:
    """Search a classifier's parameters with Optuna.

    The trials go to standard output, the best macro F1 first.
    """
    from skarg.cli._selecting import tune

    reading = Reading.of(read, text, label, groups, context)
    tune(data, model, trials, folds, seed, checkpoint, out, format, reading)
