"""Options that are written as KEY=VALUE, and those that say how to read an input."""

import ast
import re
from dataclasses import dataclass, field
from typing import Any

from skarg.io import Table, TableOptions, column_name

NEURAL = {
    "tcgnn": "TCGNNClassifier",
    "bilstm": "BiLSTMClassifier",
    "treelstm": "TreeLSTMClassifier",
}
CLASSIFIERS = (*NEURAL, "svm", "tfidf", "majority")
_KINDS = ("miner", *CLASSIFIERS, "links")
_TABLE_KEYS = ("header", "sep", "quoted", "sheet", "encoding", "merge_labels")
_DOCUMENT_KEYS = ("annotator", "blank_line", "columns", "finished", "layers", "offsets")
_WORDS = {"none": None, "true": True, "false": False}
# Commas inside brackets belong to a value, as in n_clusters=(8,4).
_NEXT_SETTING = re.compile(r",\s*(?=\w+=)")
_KNOWLEDGE = re.compile(r"(?:^|,|__)\s*(?:rules|class_shares)\s*=")


def split_spec(spec: str) -> tuple[str, dict[str, Any]]:
    """Split ``svm:kernel=ptk,C=10`` into the name and the parameters."""
    name, _, rest = spec.partition(":")
    if name not in _KINDS:
        raise ValueError(f"--model must be one of {', '.join(_KINDS)}; got {name!r}.")
    if _KNOWLEDGE.search(rest):
        raise ValueError(
            "Rules and class shares are not given in --model. For a tcgnn, add options such as "
            r'--rule "claim=\bshould\b" and --share claim=30%.'
        )
    return name, _settings(_NEXT_SETTING.split(rest) if rest else [])


def join_spec(name: str, parameters: dict[str, object]) -> str:
    """Undo :func:`split_spec`."""
    listed = ",".join(f"{key}={value}" for key, value in parameters.items())
    return f"{name}:{listed}" if listed else name


def _settings(pairs: list[str]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for key, value in map(_setting, pairs):
        if key in settings:
            raise ValueError(f"{key} is set twice, to {settings[key]!r} and to {value!r}.")
        settings[key] = value
    return settings


def _setting(pair: str) -> tuple[str, object]:
    """Split KEY=VALUE. The value is a Python literal, or else a string."""
    key, equals, value = pair.partition("=")
    if not equals or not key.strip():
        raise ValueError(f"Expected KEY=VALUE; got {pair!r}.")
    try:
        return key.strip(), ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return key.strip(), _WORDS.get(value.lower(), value)


@dataclass(frozen=True)
class Reading(TableOptions):
    """How to read the inputs: the options of tables, those of documents, and the columns' roles."""

    merge_labels: bool = True
    for_documents: dict[str, object] = field(default_factory=dict)
    skip_faulty: bool = False
    lines: bool = False
    groups: str | None = None
    context: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()

    @classmethod
    def of(cls, flags: dict[str, Any]) -> "Reading":
        """Check the command line's options, of which ``read`` lists the rarer ones."""
        options = _settings(flags.pop("read") or [])
        known = _TABLE_KEYS + _DOCUMENT_KEYS
        for key in options:
            if key not in known:
                raise ValueError(f"--read takes {', '.join(known)}; got {key!r}.")
        for_documents = {key: options.pop(key) for key in _DOCUMENT_KEYS if key in options}
        if isinstance(for_documents.get("layers"), str):
            for_documents["layers"] = for_documents["layers"].split(",")
        options["for_documents"] = for_documents
        options |= {name: value for name, value in flags.items() if value is not None}
        for role in ("text", "label"):
            if options.get(role, "").isdecimal():
                options[role] = int(options[role])
        if options.get("sep") in ("\\t", "tab"):
            options["sep"] = "\t"
        if options.get("encoding") is not None:
            options["encoding"] = str(options["encoding"])
            try:
                "".encode(options["encoding"])
            except LookupError:
                raise ValueError(f"There is no encoding {options['encoding']!r}.") from None
        for name in ("context", "keep"):
            options[name] = tuple(options.get(name, ()))
        return cls(**options)

    def kept(self, table: Table) -> list[str]:
        """Return the columns that ``--keep`` names, as the table spells them."""
        spellings = {column_name(name): name for name in table.names}
        keys = [column_name(table.main_name(wanted)) for wanted in self.keep]
        for wanted, key in zip(self.keep, keys, strict=True):
            if key not in spellings:
                others = f", only {table.names!s:.1000}" if table.names else ""
                raise ValueError(f"{table.source} has no column {wanted!r} for --keep{others}.")
        return [spellings[key] for key in keys]

    def spell(self, option: str, value: object = "") -> str:
        """Return an option as it is typed on the command line."""
        if option in ("text", "label", "encoding"):
            return f"--{option} {value}".strip()
        return f"--read {option}={'...' if value == '' else value}"
