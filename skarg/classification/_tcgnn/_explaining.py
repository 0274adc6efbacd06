"""What a fitted TC-GNN says: its logits, and the fragments that they are the sum of."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import ClassVar, cast

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from skarg._utils.aliases import Floats, Indices
from skarg._utils.parameters import Integer, Number, check
from skarg.classification._shared._inputs import GraphsLike
from skarg.classification._tcgnn._clusters import explain_batch, heaviest
from skarg.classification._tcgnn._knowing import KnowingClassifier
from skarg.classification._tcgnn._linear import State, context_logits, in_chunks
from skarg.classification._tcgnn._parts import Parts, by_column, log_odds
from skarg.structures import Explanation, Fragment, Graphs, make_fragment

# One class for all samples, one for each, or None for the predicted ones.
Wanted = ArrayLike | None
Top = int | str | None


class ExplainingClassifier(KnowingClassifier):
    """Takes a decision apart into fragments."""

    _saved: ClassVar = {
        "evidence": "_evidence_",  # The linear model that fragments are weighed by, or None.
        "blend": "_blend_",  # None, but for the linear model that formats 1 and 2 mixed in.
    }
    _evidence_: State | None
    _blend_: State | None

    @property
    def network_share_(self) -> float:
        """The network's share of the logits, which is 1 unless 0.2.0 or earlier made the fit."""
        check_is_fitted(self)
        if self._blend_ is None:
            return 1.0
        from skarg.persistence._frozen._blend import network_share

        return network_share(self._blend_)

    @property
    def _is_sum_of_nodes(self) -> bool:
        return self._evidence_ is not None or "share" in (self._blend_ or {})

    def extract_fragments(
        self,
        X: GraphsLike,
        *,
        top: int | str | None = "auto",
        classes: Wanted = None,
        threshold: float | None = None,
    ) -> list[list[Fragment]]:
        """Return the fragments that each prediction was made from, the strongest for it first.

        They are those of :meth:`explain`. For longer ones, fit with a higher ``alpha``.

        Parameters
        ----------
        X : Graphs, or list of nltk.Tree or networkx.DiGraph
            The samples, made in the same way as in :meth:`fit`.
        top : int, "auto" or None, default="auto"
            How many to keep: the strongest for the class, and the heaviest others for or against
            it. "auto" and None keep all, except that "auto" is five for a model of 0.2.0.
        classes : class or list of classes, optional
            What the weights speak for: one of ``classes_``, or one for each sample. By default it
            is the predicted one.
        threshold : float, optional
            With ``additive=False``, give instead all nodes of each cluster whose soft assignment
            reaches this value, as the paper does with 0.3. Such sets are often no fragments; see
            ``Fragment.valid``.

        Returns
        -------
        list of list of Fragment
            A list for each sample, by falling weight. If all weights are negative, the prediction
            rests on the bias or the context.

        See Also
        --------
        explain : The whole sum, with the bias and the context.
        """
        check("top", top, [Integer(1), "auto", None])
        check("threshold", threshold, [Number(0, 1), None])
        return [each.fragments for each in self._explain(X, classes, top, threshold)]

    def explain(self, X: GraphsLike, *, classes: Wanted = None) -> list[Explanation]:
        """Return each decision in full: all fragments, each context column's weight, and the bias.

        Parameters
        ----------
        X : Graphs, or list of nltk.Tree or networkx.DiGraph
            The samples, made in the same way as in :meth:`fit`.
        classes : class or list of classes, optional
            What the weights speak for: one of ``classes_``, or one for each sample. By default it
            is the predicted one.

        Returns
        -------
        list of Explanation
            One for each sample, whose parts add up to the log-odds of the class under
            :meth:`predict_proba`. They can be below 0 for a rare class that is predicted. With
            ``additive=False``, the fragments are the valid ones nearest to the network's clusters.
            Each weighs its Shapley value, the mean of what it adds to the other clusters, and the
            bias is all that they leave unexplained.

        See Also
        --------
        extract_fragments : Only the few fragments that matter.
        """
        return list(self._explain(X, classes, top=None, threshold=None))

    def _explain(
        self, X: GraphsLike, classes: Wanted, top: Top, threshold: float | None
    ) -> Iterator[Explanation]:
        """Explain each sample, with only its ``top`` fragments, since each takes time to build."""
        graphs = self._check_graphs(X)
        wanted = self._class_codes(graphs, classes)
        if self._evidence_ is not None or (self._is_sum_of_nodes and threshold is None):
            return self._explain_sum(graphs, wanted, top)
        return self._explain_clusters(graphs, wanted, top, threshold)

    def _explain_sum(
        self, graphs: Graphs, wanted: Indices | None, top: Top
    ) -> Iterator[Explanation]:
        """Explain the odds of the ``wanted`` classes, or of the predicted, node by node."""
        labels = self.classes_.tolist()
        columns = list(self._vocabulary_["context"]["cuts"])
        done = 0
        for chunk in in_chunks(graphs):
            parts = self._parts(chunk)
            logits = parts.logits()
            codes = self._choose(logits) if wanted is None else wanted[done : done + len(chunk)]
            done += len(chunk)
            totals = log_odds(logits, codes, self._multilabel_).tolist()
            bias, context, weights = parts.towards(codes, self._multilabel_)
            for row, (start, stop) in enumerate(pairwise(chunk.node_offsets)):
                nodes = slice(start, stop)
                yield Explanation(
                    labels[codes[row]],
                    totals[row],
                    float(bias[row]),
                    by_column(columns, context[row]),
                    self._fragments(chunk[[row]], weights[nodes], parts.assignment[nodes], top),
                )

    def _fragments(
        self, graph: Graphs, weights: Floats, assignment: NDArray[np.bool_], top: Top
    ) -> list[Fragment]:
        """Describe one graph's fragments; a node that two share counts in the first chosen."""
        if self._blend_ is not None:
            from skarg.persistence._frozen._grouping import read_fragments

            return read_fragments(graph, weights, self._architecture_, top)
        turns = assignment[:, assignment.any(axis=0)]
        sums = (weights @ (turns & (turns.cumsum(axis=1) == 1))).tolist()
        kernel = self._architecture_["kernel"]
        return [
            make_fragment(graph, np.flatnonzero(turns[:, turn]), sums[turn], kernel)
            for turn in heaviest(sums, top)
        ]

    def _explain_clusters(
        self, graphs: Graphs, wanted: Indices | None, top: Top, threshold: float | None
    ) -> Iterator[Explanation]:
        """Explain the same odds by the network's clusters; all the rest counts as the bias."""
        labels = self.classes_.tolist()
        logits = self._logits(graphs)
        codes = self._choose(logits) if wanted is None else wanted
        totals = log_odds(logits, codes, self._multilabel_).tolist()
        done = 0
        for batch in self._batches(graphs):
            rows = slice(done, done + len(batch))
            done += len(batch)
            found = explain_batch(
                self._network_,
                batch,
                graphs[rows],
                torch.from_numpy(codes[rows]),
                self.network_share_,
                threshold,
                self._multilabel_,
            )
            for code, total, fragments in zip(codes[rows], totals[rows], found, strict=True):
                bias = total - sum(fragment.weight for fragment in fragments)
                kept = heaviest([fragment.weight for fragment in fragments], top)
                yield Explanation(labels[code], total, bias, {}, [fragments[i] for i in kept])

    def _parts(self, graphs: Graphs) -> Parts:
        context = self._vocabulary_["context"]
        if self._evidence_ is None:
            from skarg.persistence._frozen._blend import take_apart

            blend = cast(State, self._blend_)
            parts = take_apart(blend, context, graphs, self._network_, self._batches(graphs))
        else:
            extras = [output.extras for output in self._run(graphs)]
            bias, nodes, assignment = (
                torch.cat([each[name] for each in extras]).cpu().double().numpy()
                for name in ("bias", "evidence", "assignment")
            )
            columns = np.zeros((len(graphs), len(context["cuts"]), len(self.classes_)))
            for column, logits in enumerate(context_logits(self._evidence_, graphs, context)):
                columns[:, column] = logits
            bias = bias + self._evidence_["bias"]
            parts = Parts(bias, columns, nodes, assignment > 0, graphs.node_offsets)
        return replace(parts, bias=parts.bias - np.log(self.decision_weights_))

    def _class_codes(self, graphs: Graphs, classes: Wanted) -> Indices | None:
        if classes is None:
            return None
        given = (
            list(cast(Iterable[ArrayLike], classes))
            if np.ndim(classes)
            else [classes] * len(graphs)
        )
        if len(given) != len(graphs):
            raise ValueError(f"classes has {len(given)} entries for {len(graphs)} samples.")
        known = self.classes_.tolist()
        for row, label in enumerate(given):
            if np.ndim(label) or label not in known:
                raise ValueError(f"The class for row {row} must be one of {known}; got {label!r}.")
        return np.array([known.index(label) for label in given], dtype=np.intp)

    def _check_graphs(self, X: object) -> Graphs:
        graphs = super()._check_graphs(X)
        # The linear model reads a sentence's words and a DAG's labels as different terms.
        fitted_kind = "dags" if self._vocabulary_["cased"] else "trees"
        if self._is_sum_of_nodes and len(graphs) and graphs.kind != fitted_kind:
            raise ValueError(
                f"{type(self).__name__} was fitted on {fitted_kind}, but these graphs are "
                f"{graphs.kind}. Make them the same way as in fit."
            )
        return graphs

    def _from_network(self, logits: Floats, graphs: Graphs) -> Floats:
        if self._blend_ is not None and len(graphs):
            from skarg.persistence._frozen._blend import blended_logits

            logits = blended_logits(self._blend_, self._vocabulary_["context"], graphs, logits)
        return super()._from_network(logits, graphs)
