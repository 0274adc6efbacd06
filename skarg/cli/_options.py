"""The arguments and options that several commands take, checked before any slow import."""

import glob
from collections import Counter
from inspect import Parameter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, get_args

import typer
from typer import Argument, Option
from typer.core import TyperCommand
from typer.models import OptionInfo

if TYPE_CHECKING:
    from typer._click import Context

CORPORA = ("sample", "abstrct", "cdcp", "essays", "ibm2015", "microtexts", "ukp")
CLASSIFIERS = "tcgnn, svm, bilstm, treelstm, tfidf or majority"
MINERS = "a file from `skarg train`, or the bundled skarg-general-2"
TEXTS = (
    "A table with one text in each row (.xlsx, .csv, .tsv, .json or .jsonl), a text file, a folder "
    "of text files, annotated documents, the name of a corpus, or - for standard input."
)
FOLDS = "Cut DATA into this many parts, and score on each after training on the rest."


class StrictCommand(TyperCommand):
    """Refuses a repeated option that takes one value, of which Typer would use only the last."""

    def parse_args(self, ctx: "Context", args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            if times > 1 and not option.multiple and not getattr(option, "is_flag", False):
                problem = f"It takes one value, but is given {times} times. Run once for each."
                raise typer.BadParameter(problem, ctx, param_hint=option.opts[0])
        return super().parse_args(ctx, args)


def existing_inputs(names: list[str] | None) -> list[str]:
    return [found for name in names or () for found in _expanded(name)]


def existing_input(name: str) -> str:
    first, *others = _expanded(name)
    if others:
        raise ValueError(f"{name} matches {len(others) + 1} files, but this command takes one.")
    return first


def _expanded(name: str) -> list[str]:
    """Expand ``~`` and ``*.txt``, which the shells of Windows leave to the program."""
    if name == "-" or Path(name).exists() or name.partition(":")[0] in CORPORA:
        return [name]
    matches = sorted(glob.glob(str(Path(name).expanduser())))  # noqa: PTH207
    if not matches:
        others = "" if {*"./\\"} & {*name} else f", nor one of {', '.join(CORPORA)}"
        raise FileNotFoundError(f"{name} is no file or folder{others}.")
    return matches


def model_file(name: str | None) -> str | None:
    """Refuse a model's file that is missing."""
    if name is not None and (not name.startswith("skarg-") or name.endswith(".skarg")):
        Path(name).expanduser().stat()
    return name


def model_names(given: str | list[str] | None) -> str | list[str] | None:
    """Refuse an unknown kind of model."""
    for spec in [given] if isinstance(given, str) else given or ():
        from skarg.cli._settings import split_spec

        split_spec(spec)
    return given


def model_option(help: str) -> OptionInfo:
    return Option("--model", "-m", metavar="NAME", callback=model_names, help=help)


def column_option(help: str) -> OptionInfo:
    return Option(metavar="COLUMN", help=help)


Data = Annotated[
    str,
    Argument(
        metavar="DATA",
        callback=existing_input,
        help="Texts with their right answers. This is a table with a text and a label in each row, "
        "or annotated documents, such as an annotation tool's export. It can also be a corpus "
        f"({', '.join(CORPORA)}) or a part of one, as in abstrct:train.",
    ),
]
INPUT = Argument(metavar="INPUT", callback=existing_input, help=TEXTS)
MODEL = Argument(
    metavar="MODEL", callback=model_file, help="A model file from `skarg train` or skarg.save."
)
Out = Annotated[
    Path | None,
    Option("--out", "-o", metavar="PATH", help="The file to write, instead of printing."),
]
FORMAT = Option(help="The output's format. By default the ending of --out decides.")
_Rows = Literal["csv", "tsv", "jsonl", "xlsx", "text"]
_Documents = Literal["html", "brat", "aif", "doccano", "label-studio", "webanno"]
RowFormat = Annotated[_Rows | None, FORMAT]
AnyFormat = Annotated[Literal[_Rows, _Documents] | None, FORMAT]
Checkpoint = Annotated[
    Path | None,
    Option(metavar="FOLDER", help="Keep finished work here, so that a stopped run can go on."),
]
Rules = Annotated[
    list[str] | None,
    Option(
        metavar="CLASS=PATTERN",
        help=r'A rule of thumb, as in "claim=\bshould\b": texts in which this regular expression '
        "is found mostly have this class. With it, a tcgnn also learns from the rows that have no "
        "label. Repeat it for several.",
    ),
]
Shares = Annotated[
    list[str] | None,
    Option(
        metavar="CLASS=SHARE",
        help="How common a class is among the rows that have no label, as in claim=0.3, claim=30% "
        "or claim=20-40%. Repeat it for several.",
    ),
]
Seed = Annotated[
    int,
    Option(
        min=0,
        max=2**32 - 1,
        metavar="N",
        help="The random seed. The same seed gives the same model.",
    ),
]


# The options that say how to read an input. A command gets them as one argument, ``reading``.
_READING = {
    "lines": Annotated[
        bool,
        Option("--lines", help="Take each line of a text file as one text, blank lines included."),
    ],
    "text": Annotated[
        str,
        column_option(
            "The column with the texts, if it is not named 'text' or 'sentence'. Give its "
            "heading, or its position from 0."
        ),
    ],
    "label": Annotated[
        str,
        column_option(
            "The column with the labels, if it is not named 'label', 'class' or 'annotation'."
        ),
    ],
    "groups": Annotated[
        str,
        column_option(
            "A column, such as the author, whose rows are kept together when some are held out to "
            "check a model."
        ),
    ],
    "context": Annotated[
        list[str],
        column_option(
            "A further column for tcgnn, bilstm or treelstm to learn from. Repeat it for several."
        ),
    ],
    "keep": Annotated[
        list[str],
        column_option(
            "A column to show on the map, or to put into the files for an annotation tool. These "
            "carry no other column but the id. Repeat it for several."
        ),
    ],
    "encoding": Annotated[
        str,
        Option(
            metavar="NAME",
            help="The file's encoding, such as cp1251. An error tells you when this is needed.",
        ),
    ],
    "skip_faulty": Annotated[
        bool, Option("--skip-faulty", help="Name the files that cannot be read, and read the rest.")
    ],
    "read": Annotated[
        list[str],
        Option(
            metavar="KEY=VALUE",
            help="Say how to read an unclear file, as in sheet=Responses or header=3. An error "
            "tells you when this is needed. Tables take header, sep, quoted, sheet and "
            "merge_labels. Annotated documents take annotator, blank_line, columns, finished, "
            "layers and offsets. Repeat it for several.",
        ),
    ],
}


def reading_parameter(name: str) -> Parameter:
    """Return one of the options that say how to read an input, as a function's parameter."""
    annotation = _READING[name]
    default = False if get_args(annotation)[0] is bool else None
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
