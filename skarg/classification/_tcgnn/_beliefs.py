"""Learning from unlabelled rows, by believing of them what the user's statements say.

This is posterior regularisation. The model's predictions are moved as little as the statements
allow, the model learns from the result, and so on in turn. Each move is a step of the statements'
Lagrange multipliers, in log-odds.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import betaln, expit, logsumexp, softmax
from sklearn.metrics import roc_auc_score

from skarg._utils.aliases import Floats, Indices
from skarg._utils.logistic import Targets
from skarg._utils.warning import warn
from skarg.classification._shared._context import learn_context
from skarg.classification._tcgnn._linear import linear_logits
from skarg.classification._tcgnn._stacking import fit_linear
from skarg.classification._tcgnn._statements import RULE_LEVEL, Statement
from skarg.structures import Graphs

_ROUNDS = 2
# A statement that cannot be met moves the log-odds no further than this in one step.
_LARGEST_STEP = 4.0
# A network lags behind what it is taught, so whole steps would overshoot.
_NUDGE = 0.3
# A model of a few labels is surer than it should be.
_FIRST_TRUST = 0.6
# All unlabelled rows together count as at most this many labels.
_UNLABELLED_WEIGHT = 300
# The hits and misses that a sound rule, and an unsound one, count as having before any label.
_SOUND = (10 * RULE_LEVEL, 10 * (1 - RULE_LEVEL))
_UNSOUND = (1.0, 4.0)
_SOUND_ODDS = 4.0
# The log-odds of soundness that a lift of 1 would be worth.
_LIFT_WEIGHT = 15.0


@dataclass(frozen=True)
class Knowledge:
    """The ``statements`` on some rows, with a column of ``matches`` and a class for each.

    ``low`` and ``high`` are their ranges, and ``trust`` is how far the labels bear each one out.
    """

    statements: list[Statement]
    matches: NDArray[np.bool_]
    codes: Indices
    low: Floats
    high: Floats
    trust: Floats

    def project(self, logits: Floats) -> tuple[Floats, Floats]:
        """Return the nearest probabilities that keep the statements, and the multipliers' step."""
        classes = np.eye(logits.shape[1])[self.codes]
        matches = self.matches.astype(np.float64)
        coverage = matches.mean(axis=0)

        def dual(multipliers: Floats) -> tuple[float, Floats]:
            floors, ceilings = multipliers.reshape(2, -1)
            moved = logits + (matches * (floors - ceilings)) @ classes
            reached = (matches * (softmax(moved, axis=1) @ classes.T)).mean(axis=0)
            wanted = coverage @ (floors * self.low - ceilings * self.high)
            slopes = np.append(reached - coverage * self.low, coverage * self.high - reached)
            return logsumexp(moved, axis=1).mean() - wanted, slopes

        bounds = [(0, _LARGEST_STEP * trust) for trust in self.trust] * 2
        found = minimize(dual, np.zeros(len(bounds)), jac=True, bounds=bounds)
        floors, ceilings = found.x.reshape(2, -1)
        step = (floors - ceilings) / self.trust
        return self.moved(logits, step), step

    def moved(self, logits: Floats, step: Floats) -> Floats:
        """Return the probabilities once each statement has added its ``step`` to ``logits``."""
        classes = np.eye(logits.shape[1])[self.codes]
        return softmax(logits + (self.matches * step * self.trust) @ classes, axis=1)

    def violations(self, probabilities: Floats) -> list[float]:
        """Return each statement's violation."""
        columns = zip(self.statements, self.matches.T, self.codes, strict=True)
        return [each.violation(probabilities[rows, code]) for each, rows, code in columns]


@dataclass(frozen=True)
class Beliefs:
    """The ``probabilities`` of the unlabelled ``rows``, and the ``multipliers`` behind them."""

    knowledge: Knowledge
    rows: Indices
    probabilities: Floats
    multipliers: Floats

    def revised(self, logits: Floats) -> "Beliefs":
        """Return the beliefs that are nearest to a model which gives the rows these ``logits``."""
        probabilities, step = self.knowledge.project(logits)
        return replace(self, probabilities=probabilities, multipliers=self.multipliers + step)

    def nudged(self, logits: Floats) -> "Beliefs":
        """Return these beliefs, moved against the violations of a model that is still learning."""
        step = _NUDGE * self.knowledge.project(logits)[1]
        probabilities = self.knowledge.moved(np.log(self.probabilities + 1e-12), step)
        return replace(self, probabilities=probabilities, multipliers=self.multipliers + step)


def weigh_statements(
    statements: list[Statement],
    classes: list[object],
    texts: NDArray[np.object_],
    codes: Indices,
    logits: Floats,
) -> Knowledge:
    """Test the rules, and return all statements on the rows whose code is -1.

    ``logits`` are those rows' predictions from the labels alone.
    """
    matches = np.column_stack([each.matches(texts) for each in statements])
    places = np.array([classes.index(each.label) for each in statements])
    hits = (matches & (codes[:, None] == places)).sum(axis=0)
    misses = matches[codes >= 0].sum(axis=0) - hits
    is_rule = np.array([each.pattern is not None for each in statements])
    level = (_SOUND[0] + hits) / (sum(_SOUND) + hits + misses)
    low = np.where(is_rule, level, [each.low for each in statements])
    high = np.array([each.high for each in statements])
    if_sound = betaln(_SOUND[0] + hits, _SOUND[1] + misses) - betaln(*_SOUND)
    if_unsound = betaln(_UNSOUND[0] + hits, _UNSOUND[1] + misses) - betaln(*_UNSOUND)
    log_odds = np.log(_SOUND_ODDS) + if_sound - if_unsound
    knowledge = Knowledge(
        statements, matches[codes < 0], places, low, high, _trust(log_odds, is_rule)
    )
    if len(logits):
        log_odds += _LIFT_WEIGHT * _lifts(knowledge, logits)
    for place, statement in enumerate(statements):
        if not matches[:, place].any():
            warn(f"The {statement.name} matches no row. Check its pattern.")
        elif is_rule[place] and log_odds[place] < 0:
            warn(
                f"The labels contradict the {statement.name}, so it counts for less. It matches "
                f"{hits[place] + misses[place]} labelled rows, of which {hits[place]} are "
                f"{statement.label!r}; the rows that resemble its matches were weighed too."
            )
    return replace(knowledge, trust=_trust(log_odds, is_rule))


def _trust(log_odds: Floats, is_rule: NDArray[np.bool_]) -> Floats:
    return np.where(is_rule, (expit(log_odds) ** 2).clip(min=1e-3), 1.0)


def _lifts(knowledge: Knowledge, logits: Floats) -> Floats:
    """Return how much likelier all other knowledge finds each rule's class where it matches.

    This is the area under the ROC curve, less 0.5, and counts for less with few rows.
    """
    step = knowledge.project(logits)[1]
    lifts = np.zeros(len(step))
    for place, (rows, code) in enumerate(zip(knowledge.matches.T, knowledge.codes, strict=True)):
        n_fewer = min(rows.sum(), (~rows).sum())
        if n_fewer:
            others = knowledge.moved(logits, step * (np.arange(len(step)) != place))
            lifts[place] = (roc_auc_score(rows, others[:, code]) - 0.5) * n_fewer / (n_fewer + 10)
    return lifts


def unlabelled_weights(weights: Floats, labelled: NDArray[np.bool_]) -> Floats:
    """Scale down the unlabelled rows' ``weights``, so that many guesses do not drown the labels."""
    n_unlabelled = int(np.count_nonzero(weights[~labelled]))
    return weights * np.where(labelled, 1.0, min(_UNLABELLED_WEIGHT / max(n_unlabelled, 1), 1.0))


def _informativeness(probabilities: Floats) -> Floats:
    """Return a weight for each row, by how far it differs from the mean; their mean is 1.

    Were a row of which nothing is known to count in full, it would teach that only a rule's own
    words matter.
    """
    deviations = probabilities - probabilities.mean(axis=0)
    distances = (deviations**2).sum(axis=1, keepdims=True) + 1e-6
    return distances / distances.mean()


@dataclass(frozen=True)
class Teacher:
    """Fits the linear model to the ``labels``, and predicts the unlabelled ``rows``."""

    graphs: Graphs
    labels: Targets
    rows: Indices
    groups: Indices
    copies: Indices

    def from_labels(self) -> Floats:
        """Return the logits that the labelled rows alone give."""
        labelled = np.setdiff1d(np.flatnonzero(self.labels.weights), self.rows)
        counts = self.labels.matrix[labelled].sum(axis=0)
        logits = np.zeros((len(self.rows), len(counts)))
        if np.count_nonzero(counts) > 1:
            logits = self._logits(self.labels, labelled) * (counts > 0) * _FIRST_TRUST
        # A few labels tell little about the classes' shares, and may lack a class.
        return logits - logits.mean(axis=0) + np.log(counts + 1)

    def spread(self, beliefs: Beliefs) -> Beliefs:
        """Let the linear model and the statements take turns at revising ``beliefs``."""
        for _ in range(_ROUNDS):
            matrix = self.labels.matrix.copy()
            matrix[self.rows] = beliefs.probabilities
            weights = self.labels.weights.copy()
            weights[self.rows] *= _informativeness(beliefs.probabilities)
            targets = Targets(matrix, weights, exclusive=True)
            beliefs = beliefs.revised(self._logits(targets, np.flatnonzero(weights)))
        return beliefs

    def _logits(self, targets: Targets, among: Indices) -> Floats:
        context = learn_context(self.graphs.context, among)
        scaled = replace(targets, weights=targets.weights / targets.weights[among].mean())
        fitted = fit_linear(
            self.graphs[among], context, scaled[among], self.groups[among], self.copies[among]
        )
        return linear_logits(fitted.state, self.graphs[self.rows], context)
