"""A table's labels: out of their lists, and in one spelling each."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from skarg._utils.label_lists import LABEL_LIST
from skarg.io._tables._numbers import label_numbers
from skarg.io._tables._options import TableOptions
from skarg.io._tables._table import Table, clean_cell
from skarg.structures import label_key

# Annotation tools put labels in lists: ["claim"], ["a", "b"], or spans such as [[0, 9, "Claim"]].
_ONE_LABEL = re.compile(r"""\[\s*("(?:[^"\\]|\\.)*"|'[^']*'|-?[0-9]+|)\s*\]""")
_SPANS = re.compile(r"""\[\s*[\[{]|\{\s*["']""")
# doccano's CSV has cost#safety for a list. The sign in C#, C##Java and "Issue #1" parts nothing.
_JOINING_SIGN = re.compile(r"(?<=\S)#(?=[^\s#])")
_NAME = re.compile(r"[^\W\d_](?!.*://).+", re.DOTALL)


def read_labels(
    cells: list[str], lines: list[int], table: Table, options: TableOptions, merge: bool
) -> Sequence[str | float | None]:
    """Return the labels in ``cells``, which stand on ``lines``."""
    remedy = options.spell("merge_labels", False)
    lists = _joined_labels(cells) if merge else {}
    if lists:
        table.warn(
            [line for line, cell in zip(lines, cells, strict=True) if lists[cell][1:]],
            "the text has several labels, joined by # as in doccano's CSV, so the column holds "
            f"lists as JSON text. If # is part of a label, pass {remedy}.",
        )
        return [json.dumps(lists[cell], ensure_ascii=False) if cell else None for cell in cells]
    cells = _unlisted(cells, lines, table)
    if not options.keeps_unlabelled:
        empty = [line for line, cell in zip(lines, cells, strict=True) if not cell]
        problem = "the label is empty. Such rows are not scored, and teach only through rules."
        table.warn(empty, problem)
    numbers = label_numbers(cells, merge)
    if numbers is not None:
        return numbers
    spellings = defaultdict(list)
    for cell, _ in Counter(filter(None, cells)).most_common():
        spellings[label_key(cell) if merge else cell].append(cell)
    usual = {cell: same[0] for same in spellings.values() for cell in same}
    odd = [line for line, c in zip(lines, cells, strict=True) if c and usual[c] != c]
    if odd:
        changes = ", ".join(f"{old!r} as {new!r}" for old, new in usual.items() if old != new)
        table.warn(odd, f"read the label {changes}. {remedy} keeps them apart.")
    merged = [usual.get(cell, "") for cell in cells]
    return label_numbers(merged, merge) or [cell or None for cell in merged]


def _joined_labels(cells: list[str]) -> dict[str, list[str]]:
    """Return the labels in each cell, if some cell joins names, or a label that stands alone."""
    lists = {cell: _JOINING_SIGN.split(cell) for cell in set(cells)}
    if any(cell.startswith(("[", "{")) for cell in lists):
        return {}
    joined = [parts for parts in lists.values() if len(parts) > 1]
    for parts in joined:
        if any(part in lists for part in parts) or all(map(_NAME.fullmatch, parts)):
            return lists
    return {}


def _unlisted(cells: list[str], lines: list[int], table: Table) -> list[str]:
    """Take each label out of its list, unless some list holds more than one."""
    found = {cell: _ONE_LABEL.fullmatch(cell) for cell in set(cells)}
    odd = [(n, cell) for n, cell in zip(lines, cells, strict=True) if not found[cell]]
    spans = next(((n, cell) for n, cell in odd if _SPANS.match(cell)), None)
    if spans:
        raise ValueError(
            f"{table.place([spans[0]])}: the label is {spans[1][:40]}, which is no class but an "
            "annotation tool's spans. Export them as JSON, for read_doccano or read_label_studio."
        )
    several = [n for n, cell in odd if LABEL_LIST.fullmatch(cell)]
    if several:
        table.warn(several, "the text has several labels, so the column keeps its lists as text.")
        return cells
    inner = {cell: match[1] for cell, match in found.items() if match}
    for cell, label in inner.items():
        try:
            inner[cell] = clean_cell(json.loads(label))
        except ValueError:
            inner[cell] = label.strip("'\"")
    return [inner.get(cell, cell) for cell in cells]
