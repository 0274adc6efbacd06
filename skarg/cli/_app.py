"""The commands and their options. Each imports its work when it runs, so ``--help`` is quick."""

# A line of \b keeps the help from rewrapping the example below it.
# ruff: noqa: D301

from collections.abc import Callable
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

import skarg
from skarg.cli._options import (
    CLASSIFIERS,
    FOLDS,
    FORMAT,
    INPUT,
    MINERS,
    MODEL,
    TEXTS,
    AnyFormat,
    Checkpoint,
    Data,
    Out,
    RowFormat,
    Rules,
    Seed,
    Shares,
    StrictCommand,
    existing_inputs,
    model_file,
    model_option,
    reading_parameter,
)
from skarg.cli._summary_command import summarize

if TYPE_CHECKING:
    from skarg.cli._settings import Reading

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _command(*options: str) -> Callable[[Callable[..., None]], None]:
    """Make a function a command, with ``options`` and those that every input takes."""
    names = [*options, "text", "encoding", "skip_faulty", "read"]

    def register(function: Callable[..., None]) -> None:
        def run(**given: object) -> None:
            from skarg.cli._settings import Reading

            options = {name: given.pop(name) for name in names}
            function(Reading.of(options), **given)

        parameters = list(signature(function).parameters.values())[1:]
        parameters += map(reading_parameter, names)
        vars(run)["__signature__"] = Signature(parameters)
        app.command(function.__name__, help=function.__doc__, cls=StrictCommand)(run)

    return register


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
    """Find the arguments in English text: what is claimed, for which reasons, and by how many.

    \b
    To map the arguments of one text, or to sum up many comments:
      skarg mine essay.txt --out map.html
      skarg summarize comments.xlsx --text Comment --topic "Keep the pool" --out report.html

    `skarg COMMAND --help` explains each command.
    """


@_command("lines", "keep")
def mine(
    reading: "Reading",
    inputs: Annotated[list[str], Argument(metavar="INPUT", callback=existing_inputs, help=TEXTS)],
    model: Annotated[
        str | None,
        Option(
            "--model",
            "-m",
            metavar="FILE",
            callback=model_file,
            help=f"The miner to use: {MINERS}. The default is skarg-general-2.",
        ),
    ] = None,
    link_threshold: Annotated[
        float | None,
        Option(
            min=0,
            max=1,
            metavar="P",
            help="How sure the miner must be of a link, from 0 to 1. Each miner has its own "
            "default. Raise it for fewer and surer links.",
        ),
    ] = None,
    out: Out = None,
    format: AnyFormat = None,
) -> None:
    """Map the arguments within each text.

    This finds the passages that argue, which are called components, and labels each by its kind.
    It also finds the links between them: which one supports or attacks which. Each file, or each
    row of a table, is mapped by itself.

    \b
      skarg mine essay.txt --out map.html
      skarg mine comments.xlsx --text Comment --out components.xlsx

    An .html file shows each text beside its map. A table gets a row for each component, with all
    of the input's columns. The formats brat, aif and webanno fill a folder. Without --out, a
    terminal gets an outline, and a pipe gets JSON Lines.
    """
    from skarg.cli._mining import mine

    mine(inputs, model, out, format, reading, threshold=link_threshold)


_command("lines")(summarize)


@_command("lines")
def parse(
    reading: "Reading", input: Annotated[str, INPUT], out: Out = None, format: RowFormat = None
) -> None:
    """Show the grammar of each sentence, as a tree.

    A constituency tree groups words into phrases, and is written with brackets. Plain text is cut
    into sentences, and gives one tree on each line. A table gains the column 'tree'.
    """
    from skarg.cli._predicting import parse

    parse(input, out, format, reading)


@_command("label", "groups", "context")
def train(
    reading: "Reading",
    data: Data,
    out: Annotated[Path, Option("--out", "-o", metavar="FILE", help="The model file to write.")],
    model: Annotated[
        str | None,
        model_option(
            f"The kind of model: miner, links, {CLASSIFIERS}. The default is miner for documents "
            "with marked passages, and tcgnn, a neural network that reads each sentence's grammar, "
            "for labelled texts. Parameters follow a colon, as in svm:kernel=ptk,C=10."
        ),
    ] = None,
    start: Annotated[
        str | None,
        Option(
            "--from",
            metavar="FILE",
            callback=model_file,
            help=f"Adapt this miner, instead of starting afresh. It is {MINERS}.",
        ),
    ] = None,
    rule: Rules = None,
    share: Shares = None,
    seed: Seed = 0,
) -> None:
    """Teach a model your own labels, and save it.

    A table of labelled texts gives a classifier, which labels new texts in `skarg predict`.
    Documents with marked passages give a miner, for `skarg mine`.

    \b
      skarg train coded.xlsx --text Comment --label Code --out codes.skarg

    With few labels or none, add --rule and --share. Then the rows without a label teach too, and a
    table shows how each rule fared.

    Keep some labelled texts out of the training, so that `skarg evaluate` can score the model.
    """
    from skarg.cli._output import check_model_path

    check_model_path(out, [data] if start is None else [data, start])
    from skarg.cli._knowledge import Knowledge

    knowledge = Knowledge.of(rule, share)
    from skarg.cli._training import train

    train(data, out, model, start, seed, knowledge, reading)


@_command("lines", "keep")
def predict(
    reading: "Reading",
    model: Annotated[str, MODEL],
    input: Annotated[str, INPUT],
    out: Out = None,
    format: AnyFormat = None,
    explain: Annotated[
        bool,
        Option(
            "--explain",
            help="Add the piece of each sentence that spoke most for its label, and its weight. "
            "This needs a tcgnn, the default classifier.",
        ),
    ] = False,
) -> None:
    """Apply a saved model to new texts.

    \b
      skarg predict codes.skarg new.xlsx --text Comment --out labelled.xlsx

    A classifier labels each row of a table, or each sentence of a text. It adds the column
    'prediction', and for each label a column such as 'p_claim' with that label's probability. A
    miner does what `skarg mine` does.
    """
    from skarg.cli._predicting import predict

    predict(model, input, out, format, explain, reading)


@_command("label")
def evaluate(
    reading: "Reading",
    model: Annotated[str, MODEL],
    data: Data,
    out: Out = None,
    format: RowFormat = None,
) -> None:
    """Score a saved model on labelled texts.

    Use texts that the model was not trained on. All scores run from 0 to 1, and higher is better.

    A classifier gets a row for each label. Its precision is the share of the texts given that
    label that truly have it. Its recall is the share of the n texts with that label that were
    found. F1 joins the two. The row 'macro' averages the labels, and the row 'micro' is the share
    of all texts that were labelled rightly.

    A miner gets the F1 of its components and of its links (relations). f1_exact asks for the very
    same passages, and f1_overlap accepts passages that overlap enough.
    """
    from skarg.cli._output import Target, for_reader

    target = Target.of(out, format, for_reader("csv"), [model, data])
    from skarg.cli._evaluating import evaluate

    evaluate(model, data, target, reading)


@_command("label", "groups", "context")
def compare(
    reading: "Reading",
    data: Data,
    model: Annotated[
        list[str] | None,
        model_option(
            f"A model to compare: {CLASSIFIERS}, or links for a link predictor. Repeat it for "
            "each model. The others are measured against the first. Parameters follow a colon, as "
            "in tcgnn:kernel=stk. The default is tfidf, svm and tcgnn."
        ),
    ] = None,
    rule: Rules = None,
    share: Shares = None,
    test: Annotated[
        list[str] | None,
        Option(
            metavar="DATA",
            callback=existing_inputs,
            help="Train on all of DATA, and score on this. Repeat it for several.",
        ),
    ] = None,
    folds: Annotated[
        int | None, Option(min=2, metavar="N", help=f"{FOLDS} The default is 5.")
    ] = None,
    repeats: Annotated[
        int,
        Option(min=1, metavar="N", help="How often to train each model that depends on chance."),
    ] = 3,
    checkpoint: Checkpoint = None,
    out: Out = None,
    format: Annotated[
        Literal["csv", "tsv", "jsonl", "xlsx", "text", "markdown", "latex"] | None, FORMAT
    ] = None,
) -> None:
    """Find out which kind of model suits your data.

    All models are trained and scored on the same parts of the data. The table gives each model's
    F1, a score from 0 to 1, and tells whether its gain over the first model could be chance.

    With --rule or --share, each tcgnn is trained twice: on the labelled rows alone, like the other
    models, and as tcgnn+rules. Only labelled rows are scored.
    """
    from skarg.cli._output import PAPER_FORMATS, ROW_FORMATS, Target, for_reader

    formats = (*ROW_FORMATS, *PAPER_FORMATS)
    target = Target.of(out, format, for_reader("csv"), [data, *(test or ())], formats)
    if test and folds is not None:
        raise ValueError("Give either --test or --folds, not both.")
    from skarg.cli._knowledge import Knowledge

    knowledge = Knowledge.of(rule, share)
    from skarg.cli._selecting import compare

    compare(data, model or [], test or [], folds, repeats, checkpoint, target, knowledge, reading)


@_command("label", "groups", "context")
def tune(
    reading: "Reading",
    data: Data,
    model: Annotated[
        str,
        model_option(
            "The kind of model: tcgnn, svm, bilstm, treelstm or links. Parameters that follow a "
            "colon, as in svm:C=10, stay fixed."
        ),
    ] = "tcgnn",
    rule: Rules = None,
    share: Shares = None,
    trials: Annotated[int, Option(min=1, metavar="N", help="How many settings to try.")] = 20,
    folds: Annotated[int, Option(min=2, metavar="N", help=FOLDS)] = 3,
    seed: Seed = 0,
    checkpoint: Checkpoint = None,
    out: Annotated[
        Path | None,
        Option(
            "--out",
            "-o",
            metavar="FILE",
            help="Train with the best settings on all of DATA, and save the model here.",
        ),
    ] = None,
    format: Annotated[
        Literal["csv", "tsv", "jsonl", "text"] | None,
        Option(help="The format of the table of trials."),
    ] = None,
) -> None:
    """Search for the settings that suit your data.

    The first trial has the model's defaults, and Optuna chooses the others. The trials are printed
    with the best first. Their score is the mean F1 of the labels, or the F1 of the links.
    """
    from skarg.cli._output import check_model_path

    if out is not None:
        check_model_path(out, [data])
    from skarg.cli._knowledge import Knowledge

    knowledge = Knowledge.of(rule, share)
    from skarg.cli._selecting import tune

    tune(data, model, trials, folds, seed, checkpoint, out, format, knowledge, reading)
