"""The tree-constrained graph neural network as a scikit-learn classifier."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import torch

from skarg._utils.aliases import ClassWeight, Seed
from skarg._utils.parameters import Integer, check
from skarg.classification._shared._inputs import GraphsLike
from skarg.classification._tcgnn._building import BuildingClassifier
from skarg.classification._tcgnn._statements import ClassShares, KnownRules
from skarg.nn import Constraint, Convolution

if TYPE_CHECKING:
    from skorch.callbacks import Callback


class TCGNNClassifier(BuildingClassifier):
    r"""Classify trees with a tree-constrained graph neural network (TC-GNN) that explains itself.

    The model weighs the evidence on each node of a tree, chooses a few fragments, which are
    connected pieces of the tree, and decides from the evidence inside them alone. Those fragments
    are its explanation, and constraints set their shape, size and overlap. Any directed acyclic
    graph (DAG) with labelled nodes can stand in for a tree.

    ``additive=False`` gives the model of Ruggeri et al. [1]_, which pools the nodes into soft
    clusters that the constraints push towards being fragments. With ``kernel=None`` too it is their
    GNN + DiffPool, and with ``n_clusters=1`` as well their plain GNN.

    Parameters
    ----------
    kernel : {"stk", "sstk", "ptk"} or None, default="ptk"
        What counts as a fragment. With "stk" (subtree kernel), it runs down to the words. With
        "sstk" (subset tree kernel), it may leave out words. With "ptk" (partial tree kernel), it is
        any connected nodes. None leaves out these constraints, and ``alpha`` and ``delta`` too.
    alpha : float in [0, 1], default=0.3
        The size of a fragment, which is about ``2 + alpha * n_nodes / n_clusters`` nodes, up to
        about 32. A higher value turns words into phrases. With ``additive=False`` it is only the
        least size of a cluster, ``alpha * n_nodes / n_clusters``, which may never bind.
    delta : float in [0, 1], default=0.5
        The largest share of a fragment that may lie in another. Fragments of "stk" and "sstk" that
        meet are nested, so there it is the share of the larger one.
    n_clusters : int, sequence of int or "auto", default="auto"
        The most fragments that a tree gets; "auto" is 5. With ``additive=False`` it is the number
        of clusters, "auto" is 4, and a falling sequence such as ``(8, 4)`` stacks pooling layers.
    rules : dict, optional
        Rules of thumb, as in ``{r"\bshould\b": "claim"}``. A key is a regular expression that is
        searched for in the text, or a function from the text to True or False. Among the unlabelled
        rows that it matches, its class should have a mean probability of 0.8 or more. A rule that
        the labels contradict counts for less.
    class_shares : dict, optional
        The share that a class should have among the unlabelled rows, which is its mean probability
        there, as in ``{"claim": 0.3}``, or a range such as ``(0.2, 0.4)``. Each rule and each share
        is a constraint with a multiplier, a history and a line in :meth:`constraint_violations`.
    additive : bool, default=True
        Decide from the sum of the chosen fragments' evidence. That comes from a linear model of
        words, word pairs, small tree shapes and word vectors, which the network corrects. False
        gives the paper's model, the only one that reads the next three parameters.
    pooling : {"auto", "sigmoid", "softmax"}, default="auto"
        With "sigmoid" a node may be in any number of clusters, and with "softmax" it is shared out
        among them. "auto" is "sigmoid" with a kernel and "softmax" without.
    assignment : {"soft", "hard", "enumerated"}, default="soft"
        What the first layer pools. "soft" is the paper's clusters, which hold each node to a
        degree. "hard" is each cluster's nearest valid fragment. "enumerated" picks from a list of
        all fragments, which is the paper's naive variant; it refuses a tree with over 20,000.
    consistency : float, default=2.0
        With a kernel, training classifies from both the soft clusters and their fragments, and
        penalises disagreement by this weight. 0 trains on ``assignment`` alone, as the paper does.
    convolution : {"gcn", "gat", "sage", "gin"} or class, default="gcn"
        How a node hears its neighbours: by a graph convolutional network (GCN), graph attention,
        GraphSAGE or a graph isomorphism network. A class such as those of PyTorch Geometric works
        too; see :class:`skarg.nn.GraphBlock`. ``random_state`` does not fix its own dropout.
    n_steps : int, default=1
        Rounds of message passing. Each lets a node hear one edge further.
    hidden_size : int, default=64
        The length of the vector that the network keeps for each node.
    dropout : float, default=0.3
        The share of inputs that each training step hides. More of it guards against overfitting.
    extra_constraints : list or dict of skarg.nn.Constraint, optional
        Your own constraints on the fragments, or on the first layer's clusters; a dict gives their
        names. Each gets a multiplier, a history and a line in :meth:`constraint_violations`.
    constraint_weights : float or dict, optional
        Fixed weights for all constraints on fragments or clusters, or for each by name, with 0 for
        the unnamed. By default these weights, the multipliers, are learned by dual ascent: each
        rises while its constraint is violated. Those of rules and shares are always solved for, and
        the shape and overlap of fragments hold under any weight.
    dual_rate : float, default=0.7
        How far a violation of 1 raises its multiplier in an epoch.
    tolerance : float, default=0.1
        The mean violation above which a multiplier grows, and below which it shrinks. Your own
        constraints on fragments have no tolerance.
    class_weight : dict, "auto", "balanced" or None, default="auto"
        Weights for the classes in the loss. "balanced" gives each class the same total. "auto" goes
        about half of that way, which suits macro F1. With an indicator matrix, a dict weighs each
        label's 1s, and a string its 1s against its 0s. The weights move :meth:`predict`, and are
        taken out of :meth:`predict_proba`.
    n_init : int, default=1
        Train from this many random starts, and keep the best on the validation set.
    n_members : int, default=1
        Networks to average, each with its own validation set.
        ``multipliers_``, ``history_`` and ``best_epoch_`` are the first one's.
    learning_rate : float, default=0.003
        The step size of the optimiser, AdamW.
    weight_decay : float, default=0.01
        How strongly each step pulls the weights towards zero.
    batch_size : int, default=32
        The number of samples in a training step.
    max_epochs : int or "auto", default="auto"
        The most passes over the training samples. "auto" is 2, or up to 8 on a few hundred samples.
        With ``additive=False`` or ``extra_constraints`` it is 12, or up to 40.
    epoch_size : int or None, default=20000
        The most samples that an epoch draws, afresh each time. None takes them all.
    validation_fraction : float, default=0.1
        The share held out to pick the best epoch, by whole groups and with all copies of a text.
        With 0, or with too few distinct texts to spare any, the last epoch is kept.
    patience : int or None, default=4
        Stop after this many epochs without a better one, but not before 200 steps. None runs all.
    warm_start : bool, default=False
        Let ``fit`` go on from the fitted weights for up to ``max_epochs`` more, on the same data or
        on new data. A new class is refused, and so is a change to the network's shape. Each network
        keeps its vocabulary and multipliers, and gets a new optimiser. On new data the linear model
        learns a correction, new words included, and on the same labelled data it stays as it is.
    callbacks : list of skorch callbacks, optional
        Run for each network that is trained, to log, checkpoint or schedule it; see the notes. Set
        this back to None before :func:`skarg.save`.
    device : str, default="auto"
        The torch device to run on. "auto" is CUDA where there is one, and else the CPU.
    random_state : int or RandomState, optional
        Fixes the validation set, the first weights, the order of samples and the dropout. A fit
        then repeats exactly on one CPU with the same number of threads.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted classes. After an indicator matrix, the names or numbers of its columns.
    decision_weights_ : ndarray of shape (n_classes,)
        How far ``class_weight`` favours each class. :meth:`predict` gives the class whose
        probability times this is largest, or the labels whose odds times this are above 1.
    network_share_ : float
        1, except in a model of skarg 0.2 or earlier that mixes the network with a linear model.
    multipliers_ : list of dict
        For each pooling layer, the weight of each constraint: ``contiguity``, ``stk`` or ``sstk``,
        ``overlap``, ``intensity``, your own, and ``rule <pattern>`` and ``share <class>``. Later
        layers have only overlap and intensity. Fragments are chosen among those that have the right
        shape and overlap, so these need no multiplier. A share's is negative if it holds the class
        down.
    inactive_constraints_ : list of str
        The constraints that never bound, so that their settings changed nothing. ``intensity``
        stands for ``alpha``, and ``overlap`` for ``delta``.
    history_ : skorch.history.History
        For each epoch ``train_loss``, ``valid_loss``, ``valid_score`` (macro F1), and for each
        constraint ``train_<name>`` and ``lambda_<name>``. All but rules and shares have
        ``valid_<name>`` too, and the multiplier's highest value as ``peak_<name>``. In a second
        layer the names end in ``_2``.
    best_epoch_ : int
        The epoch, counted from 1, whose weights were kept.
    net_ : skorch.NeuralNet
        The trained skorch net. The layers of its module are private.

    See Also
    --------
    skarg.TreeGraphTransformer : Turns sentences into the trees that this takes.
    TreeKernelSVC : Counts the fragments that trees share, without a network.
    skarg.inspection.rank_fragments : The fragments that mark each class.

    Notes
    -----
    With ``n_members`` or ``n_init``, callbacks meet the networks one after another. ``PrintLog``
    prints a table for each, and ``LRScheduler`` starts again for each. The second network's
    checkpoint files start with ``network2_`` and its TensorBoard tags with ``network2/``, and so
    on. When a fit is resumed, a network that had not begun starts afresh.

    ``EpochScoring`` and ``BatchScoring`` see the classes as their places in ``classes_``, and need
    ``use_caching`` left on. With ``load_best=True``, the epoch that ``EarlyStopping`` or
    ``Checkpoint`` chooses replaces skarg's own choice.

    :func:`skarg.save` stores a ``convolution`` of PyTorch Geometric by its name. For a ``partial``
    or a class of your own, use pickle.

    References
    ----------
    .. [1] Federico Ruggeri, Marco Lippi and Paolo Torroni. Tree-Constrained Graph Neural Networks
       for Argument Mining.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from skarg import TreeGraphTransformer
    >>> texts = ["We should act now.", "Prices rose by 4% in May."] * 20
    >>> model = make_pipeline(TreeGraphTransformer(), TCGNNClassifier(random_state=0))
    >>> model.fit(texts, ["claim", "premise"] * 20).predict(["We should wait."]).tolist()
    ['claim']
    """

    def __init__(
        self,
        kernel: str | None = "ptk",
        alpha: float = 0.3,
        delta: float = 0.5,
        n_clusters: int | str | Sequence[int] = "auto",
        *,
        rules: KnownRules | None = None,
        class_shares: ClassShares | None = None,
        additive: bool = True,
        pooling: str = "auto",
        assignment: str = "soft",
        consistency: float = 2.0,
        convolution: Convolution = "gcn",
        n_steps: int = 1,
        hidden_size: int = 64,
        dropout: float = 0.3,
        extra_constraints: Sequence[Constraint] | Mapping[str, Constraint] | None = None,
        constraint_weights: float | Mapping[str, float] | None = None,
        dual_rate: float = 0.7,
        tolerance: float = 0.1,
        class_weight: ClassWeight = "auto",
        n_init: int = 1,
        n_members: int = 1,
        learning_rate: float = 0.003,
        weight_decay: float = 0.01,
        batch_size: int = 32,
        max_epochs: int | str = "auto",
        epoch_size: int | None = 20_000,
        validation_fraction: float = 0.1,
        patience: int | None = 4,
        warm_start: bool = False,
        callbacks: Sequence["Callback"] | None = None,
        device: str = "auto",
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.alpha = alpha
        self.delta = delta
        self.n_clusters = n_clusters
        self.rules = rules
        self.class_shares = class_shares
        self.additive = additive
        self.pooling = pooling
        self.assignment = assignment
        self.consistency = consistency
        self.convolution = convolution
        self.n_steps = n_steps
        self.hidden_size = hidden_size
        self.dropout = dropout
        self.extra_constraints = extra_constraints
        self.constraint_weights = constraint_weights
        self.dual_rate = dual_rate
        self.tolerance = tolerance
        self.class_weight = class_weight
        self.n_init = n_init
        self.n_members = n_members
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.batch_size = batch_size
        self.max_epochs = max_epochs
        self.epoch_size = epoch_size
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.warm_start = warm_start
        self.callbacks = callbacks
        self.device = device
        self.random_state = random_state
        self.verbose = verbose

    def constraint_violations(self, X: GraphsLike, *, layer: int = 0) -> dict[str, float]:
        """Measure how far the model is from meeting each constraint.

        Parameters
        ----------
        X : Graphs, or list of nltk.Tree or networkx.DiGraph
            The samples, made in the same way as in :meth:`fit`.
        layer : int, default=0
            The pooling layer, counted from 0.

        Returns
        -------
        dict of float
            Each constraint's mean violation, which is 0 if it holds and about 1 if it is badly
            broken. For a rule or a share, it is by how much the mean probability misses. Your own
            constraints, rules and shares are those that the parameters hold now.
        """
        graphs = self._check_graphs(X)
        check("layer", layer, Integer(0, len(self.multipliers_) - 1))
        if not len(graphs):
            raise ValueError("X is empty; a mean violation needs at least one tree.")
        collate = self._collator(graphs, self._extra_constraints())
        batches = [output.violations[layer] for output in self._run(graphs, collate)]
        means = {}
        for name in batches[0]:
            violations = torch.cat([batch[name] for batch in batches])
            means[name] = violations.mean().item()
        return means | (self._statement_violations(graphs) if layer == 0 else {})
