"""The report on how a fitted model's rules and class shares fared."""

from sklearn.base import BaseEstimator

from skarg._utils.composites import last_input, last_step
from skarg._utils.wording import count
from skarg.classification import read_statements
from skarg.cli._messages import printable
from skarg.cli._output import aligned

_COLUMNS = ["statement", "class", "texts", "agree", "disagree", "multiplier", "violation"]
_LEGEND = (
    "agree and disagree count the labels among the texts that a rule matches.\nThe multiplier is "
    "how hard training pushed, and the violation is by how much the model still misses."
)


def has_statements(model: BaseEstimator) -> bool:
    last = last_step(model)
    return bool(getattr(last, "rules", None) or getattr(last, "class_shares", None))


def statement_report(model: BaseEstimator, X: object, labels: list[str | None]) -> str:
    """Return a line for each rule and share, and name the rules that ``labels`` speak against.

    The violations are those on the unlabelled rows, of which the statements speak, or else on all.
    """
    classifier = last_step(model)
    graphs = last_input(model, X)
    unlabelled = [row for row, label in enumerate(labels) if label is None]
    violations = classifier.constraint_violations(graphs[unlabelled] if unlabelled else graphs)
    rows: list[list[object]] = []
    notes = [_LEGEND]
    for each in read_statements(classifier.rules, classifier.class_shares):
        name = str(each.label)
        figures = [classifier.multipliers_[0].get(each.name), violations[each.name]]
        if each.pattern is None:
            ends = dict.fromkeys(f"{100 * end:g}%" for end in (each.low, each.high))
            rows.append([f"share {' to '.join(ends)}", name, None, None, None, *figures])
            continue
        matches = each.matches(graphs.texts)
        matched = [label for label, is_match in zip(labels, matches, strict=True) if is_match]
        n_for = matched.count(name)
        n_against = len(matched) - matched.count(None) - n_for
        rows.append([each.name, name, len(matched), n_for, n_against, *figures])
        if n_against > n_for:
            notes.append(
                f"The labels fight the {each.name}: it is wrong on {n_against:,} of the "
                f"{count(n_for + n_against, 'labelled text')} that it matches."
            )
    return aligned(_COLUMNS, rows) + printable("\n".join(notes))
