"""Learning from unlabelled rows, by believing of them what the user's statements say.

This is posterior regularisation. The model's predictions are moved as little as the statements
allow, the model learns from the result, and so on in turn. Each move is a step of the statements'
Lagrange multipliers, in log-odds.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import betaln, expit, log_softmax, logsumexp, softmax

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
# A rule's level counts as this many labels, beside those of the labelled rows that it matches.
_RULE_WEIGHT = 10
# The odds that a rule is sound before any label is seen, and how often an unsound one is right.
_SOUND_ODDS = 4.0
_UNSOUND_HITS = 1.0
_UNSOUND_MISSES = 4.0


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
    statements: list[Statement], classes: list[object], texts: NDArray[np.object_], codes: Indices
) -> Knowledge:
    """Test the rules on the labelled rows, and return all statements on those whose code is -1."""
    matches = np.column_stack([each.matches(texts) for each in statements])
    places = np.array([classes.index(each.label) for each in statements])
    hits = (matches & (codes[:, None] == places)).sum(axis=0)
    misses = matches[codes >= 0].sum(axis=0) - hits
    sound_hits = _RULE_WEIGHT * RULE_LEVEL
    sound_misses = _RULE_WEIGHT - sound_hits
    if_sound = betaln(sound_hits + hits, sound_misses + misses) - betaln(sound_hits, sound_misses)
    if_unsound = betaln(_UNSOUND_HITS + hits, _UNSOUND_MISSES + misses)
    if_unsound -= betaln(_UNSOUND_HITS, _UNSOUND_MISSES)
    soundness = expit(np.log(_SOUND_ODDS) + if_sound - if_unsound).clip(min=1e-3)
    level = (sound_hits + hits) / (_RULE_WEIGHT + hits + misses)

    is_rule = np.array([each.pattern is not None for each in statements])
    trust = np.where(is_rule, soundness, 1.0)
    for place, statement in enumerate(statements):
        if not matches[:, place].any():
            warn(f"The {statement.name} matches no row, so it changes nothing.")
        elif trust[place] < 0.5:
            warn(
                f"The labels contradict the {statement.name}: of the {hits[place] + misses[place]} "
                f"labelled rows that it matches, {hits[place]} are {statement.label!r}. It counts "
                "for less."
            )
    low = np.where(is_rule, level, [each.low for each in statements])
    high = np.array([each.high for each in statements])
    return Knowledge(statements, matches[codes < 0], places, low, high, trust)


def unlabelled_weights(weights: Floats, labelled: NDArray[np.bool_]) -> Floats:
    """Scale down the unlabelled rows' ``weights``, so that many guesses do not drown the labels."""
    n_unlabelled = int(np.count_nonzero(weights[~labelled]))
    return weights * np.where(labelled, 1.0, min(_UNLABELLED_WEIGHT / max(n_unlabelled, 1), 1.0))


def _informativeness(probabilities: Floats) -> Floats:
    """Return a weight for each row, by how far it differs from the mean; their mean is 1.

    Were a row of which nothing is known to count in full, it would teach that only a rule's own
    words matter.
    """
    distances = ((probabilities - probabilities.mean(axis=0)) ** 2).sum(
        axis=1, keepdims=True
    ) + 1e-6
    return distances / distances.mean()


def first_beliefs(
    knowledge: Knowledge,
    rows: Indices,
    graphs: Graphs,
    labels: Targets,
    groups: Indices,
    copies: Indices,
) -> Beliefs:
    """Let the linear model and the statements take turns over the unlabelled ``rows``."""
    used = np.flatnonzero(labels.weights)
    context = learn_context(graphs.context, used)
    unlabelled = graphs[rows]

    def logits_from(targets: Targets, among: Indices) -> Floats:
        scaled = replace(targets, weights=targets.weights / targets.weights[among].mean())
        fitted = fit_linear(graphs[among], context, scaled[among], groups[among], copies[among])
        return linear_logits(fitted.state, unlabelled, context)

    labelled = np.setdiff1d(used, rows)
    counts = labels.matrix[labelled].sum(axis=0)
    logits = np.zeros((len(rows), len(counts)))
    if np.count_nonzero(counts) > 1:
        logits = logits_from(labels, labelled) * (counts > 0) * _FIRST_TRUST
    # A few labels tell little about the classes' shares, and may lack a class.
    logits = log_softmax(logits - logits.mean(axis=0) + np.log(counts + 1), axis=1)
    beliefs = Beliefs(knowledge, rows, *knowledge.project(logits))
    for _ in range(_ROUNDS):
        matrix = labels.matrix.copy()
        matrix[rows] = beliefs.probabilities
        weights = labels.weights.copy()
        weights[rows] *= _informativeness(beliefs.probabilities)
        beliefs = beliefs.revised(logits_from(Targets(matrix, weights, exclusive=True), used))
    return beliefs
