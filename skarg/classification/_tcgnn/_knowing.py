"""The part of the TC-GNN that learns from rules, class shares and unlabelled rows."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import accuracy_score

from skarg._utils.aliases import ClassWeight, Floats, Indices
from skarg._utils.copies import copy_codes
from skarg._utils.holdout import group_codes, with_copies
from skarg._utils.logistic import Targets
from skarg._utils.targets import (
    decision_weights,
    encode_with_gaps,
    given_weights,
    halfway,
    labelled_rows,
    leave_out_gaps,
    rows_to_score,
)
from skarg._utils.warning import warn
from skarg.classification._shared._classifier import TreeClassifier
from skarg.classification._shared._inputs import GraphsLike
from skarg.classification._shared._supervision import Supervision
from skarg.classification._shared._task import Classification
from skarg.classification._tcgnn._beliefs import (
    Beliefs,
    Knowledge,
    Teacher,
    unlabelled_weights,
    weigh_statements,
)
from skarg.classification._tcgnn._statements import (
    ClassShares,
    KnownRules,
    Statement,
    new_classes,
    read_statements,
)
from skarg.classification._tcgnn._task import ConstrainedClassification
from skarg.structures import Graphs


class KnowingClassifier(TreeClassifier):
    """Turns partly labelled data and the user's statements into what a fit learns from."""

    _task_class = ConstrainedClassification

    rules: KnownRules | None
    class_shares: ClassShares | None

    def score(self, X: GraphsLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the accuracy on the labelled rows.

        Parameters
        ----------
        X : Graphs, or list of nltk.Tree or networkx.DiGraph
            The samples, made in the same way as in :meth:`fit`.
        y : array-like of shape (n_samples,) or (n_samples, n_labels)
            The true classes. Rows with None or NaN are left out.
        sample_weight : array-like of shape (n_samples,), optional
            How much each sample counts.

        Returns
        -------
        float
            The share of those rows that are predicted rightly.
        """
        predicted = self.predict(X)
        rows, labels = rows_to_score(y, len(predicted), type(self).__name__)
        weights = given_weights(sample_weight, len(predicted))[rows]
        return float(accuracy_score(labels, predicted[rows], sample_weight=weights))

    def _statements(self) -> list[Statement]:
        return read_statements(self.rules, self.class_shares)

    def _statement_violations(self, graphs: Graphs) -> dict[str, float]:
        statements = self._statements()
        if not statements:
            return {}
        classes = self.classes_.tolist()
        probabilities = self.predict_proba(graphs)
        violations = {}
        for each in statements:
            if each.label not in classes:
                raise ValueError(f"The {each.name} names {each.label!r}, not one of {classes}.")
            own = probabilities[each.matches(graphs.texts), classes.index(each.label)]
            violations[each.name] = each.violation(own)
        return violations

    def _supervise(
        self,
        graphs: Graphs,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
    ) -> tuple[Supervision, Classification]:
        statements = self._statements()
        owner = type(self).__name__
        rows, labels = labelled_rows(y, len(graphs), owner)
        if not statements and len(rows) == len(graphs):
            return super()._supervise(graphs, y, sample_weight, groups)
        if labels.ndim == 2:
            raise ValueError(
                "rules and class_shares need one class for each sample, but y is an indicator "
                "matrix. Fit a model for each of its columns."
            )
        known = self.classes_.tolist() if self._continues() else []
        named = new_classes(statements, list(dict.fromkeys([*known, *labels.tolist()])))
        classes, codes = encode_with_gaps(labels, rows, len(graphs), [*known, *named], owner)
        codes = np.where(codes < 0, -1, self._adopt(classes, codes))
        weights = given_weights(sample_weight, len(graphs))
        if statements:
            return self._from_knowledge(graphs, codes, weights, groups, statements)
        reason = "Without rules or class_shares, they are left out."
        codes, weights = leave_out_gaps(codes, weights, reason)
        return self._from_labels(graphs, codes, weights, groups)

    def _from_knowledge(
        self,
        graphs: Graphs,
        codes: Indices,
        weights: Floats,
        groups: ArrayLike | None,
        statements: list[Statement],
    ) -> tuple[Supervision, Classification]:
        from skarg.classification._tcgnn._revising import Revision  # skorch is slow to import.

        if any(each.pattern is not None for each in statements) and not any(graphs.texts):
            raise ValueError("rules are matched against texts, but these graphs have no text.")
        used = weights > 0
        labelled = codes >= 0
        rows = np.flatnonzero(used & ~labelled)
        n_classes = len(self.classes_)
        classes = self.classes_.tolist()
        judge = partial(weigh_statements, statements, classes, graphs.texts[used], codes[used])
        if len(rows):
            weights = unlabelled_weights(weights, labelled)
            matrix = np.eye(n_classes)[codes]
            copies = copy_codes(graphs)
            whole = with_copies(group_codes(groups, len(graphs)), copies)
            labels = Targets(matrix, weights[:, None], exclusive=True)
            teacher = Teacher(graphs, labels, rows, whole, copies)
            beliefs = self._first_beliefs(teacher, judge)
            matrix[rows] = beliefs.probabilities
            given = self._from_probabilities(matrix, labelled, weights, whole, copies)
        else:
            warn(
                "rules and class_shares teach through unlabelled rows, and y has none with any "
                "weight, so they change nothing. Add texts with None as their label."
            )
            given, _ = self._from_labels(graphs, codes.clip(min=0), weights, groups)
            nothing = given.matrix[rows]
            beliefs = Beliefs(judge(nothing), rows, nothing, np.zeros(len(statements)))
        revision = Revision(beliefs, given.matrix.copy(), given.decision_weights)
        return given, ConstrainedClassification(n_classes, revision=revision)

    def _first_beliefs(self, teacher: Teacher, judge: Callable[[Floats], Knowledge]) -> Beliefs:
        """Return what is believed of the unlabelled rows before any network trains."""
        rows = teacher.rows
        # A fitted model knows more than these labels, and must not be taught to forget it.
        logits = self._logits(teacher.graphs[rows]) if self._continues() else teacher.from_labels()
        knowledge = judge(logits)
        probabilities, step = knowledge.project(logits)
        if not self._continues():
            return teacher.spread(Beliefs(knowledge, rows, probabilities, step))
        last = self._fitted_.history[self.best_epoch_ - 1]
        reached = np.array([last.get(f"lambda_{each.name}", 0) for each in knowledge.statements])
        return Beliefs(knowledge, rows, probabilities, reached + step)

    def _from_probabilities(
        self,
        matrix: Floats,
        labelled: NDArray[np.bool_],
        weights: Floats,
        groups: Indices,
        copies: Indices,
    ) -> Supervision:
        # For the classes' weights, a row is one sample of each class, weighted by its probability.
        codes = np.tile(np.arange(matrix.shape[1]), len(matrix))
        shares = (weights[:, None] * matrix).ravel()
        class_weight = self._class_weight(codes, shares)
        if isinstance(class_weight, Mapping) and 0 in class_weight.values():
            raise ValueError("With rules or class_shares, class_weight must be above 0 throughout.")
        factors = decision_weights(class_weight, self.classes_, codes, shares)
        tilts = matrix @ factors
        tilted = matrix * factors / tilts[:, None]
        return Supervision(
            codes=tilted.argmax(axis=1),
            matrix=tilted,
            labelled=labelled,
            weights=weights * tilts,
            label_weights=None,
            decision_weights=factors,
            groups=groups,
            copies=copies,
        )

    def _class_weight(self, codes: Indices, sample_weight: ArrayLike | None) -> ClassWeight:
        if not isinstance(self.class_weight, str) or self.class_weight != "auto":
            return self.class_weight
        # Beliefs come as weights, so here it is the rows that tell how much data there is.
        weights = given_weights(sample_weight, len(codes))
        weight_of = partial(halfway, n_samples=int(np.count_nonzero(weights)))
        if codes.ndim == 2:
            factors = weight_of(weights @ codes) / weight_of(weights @ (1 - codes))
        else:
            factors = weight_of(np.bincount(codes, weights, len(self.classes_)))
        return dict(zip(self.classes_.tolist(), factors, strict=True))
