"""The recurrent baselines of Ruggeri et al., on the same graphs as the TC-GNN."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from skarg._utils.aliases import ClassWeight, Seed
from skarg._utils.parameters import Rules
from skarg.classification._recurrent._networks import BiLSTM, TreeLSTM
from skarg.classification._shared._classifier import TreeClassifier
from skarg.training import Architecture

if TYPE_CHECKING:
    from skorch.callbacks import Callback


class BiLSTMClassifier(TreeClassifier):
    """Classify trees with a bidirectional long short-term memory network (BiLSTM).

    It reads a sequence forwards and backwards, and classifies from the maximum of its states. Its
    three views are baselines of Ruggeri et al. [1]_.

    Parameters
    ----------
    view : {"words", "tree", "both"}, default="words"
        What it reads: the sentence (the paper's BLSTM); all nodes in depth-first order (Syn-BLSTM);
        or both, joined by self-attention (Dual-Syn-BLSTM).
    hidden_size : int, default=64
        The length of the vector that the network keeps for each node.
    dropout : float, default=0.3
        The share of inputs that each training step hides. More of it guards against overfitting.
    class_weight : dict, "auto", "balanced" or None, default="auto"
        Weights for the classes in the loss; "balanced" gives each class the same total, and "auto"
        goes about half of that way. The weights move :meth:`predict`, and are taken out of
        :meth:`predict_proba`.
    n_init : int, default=1
        Train from this many random starts, and keep the best on the validation set.
    learning_rate : float, default=0.003
        The step size of the optimiser, AdamW.
    weight_decay : float, default=0.01
        How strongly each step pulls the weights towards zero.
    batch_size : int, default=32
        The number of samples in a training step.
    max_epochs : int or "auto", default="auto"
        The most passes over the training samples. "auto" is 12, or up to 40 on fewer than about
        1,100 samples, so as to allow 400 steps.
    epoch_size : int or None, default=20000
        The most samples that an epoch draws, afresh each time. None takes them all.
    validation_fraction : float, default=0.1
        The share held out to pick the best epoch, by whole groups and with all copies of a text.
        With 0, or with too few distinct texts to spare any, the last epoch is kept.
    patience : int or None, default=4
        Stop after this many epochs without a better one, but not before 200 steps. None runs all.
    warm_start : bool, default=False
        Let ``fit`` go on from the fitted weights for up to ``max_epochs`` more, on the same data or
        on new data. A new class is refused, and so is a change to the network's shape.
    callbacks : list of skorch callbacks, optional
        Run for each network that is trained, to log, checkpoint or schedule it. Set this back to
        None before :func:`skarg.save`.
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
    history_ : skorch.history.History
        For each epoch ``train_loss``, ``valid_loss`` and ``valid_score`` (macro F1).
    best_epoch_ : int
        The epoch, counted from 1, whose weights were kept.
    net_ : skorch.NeuralNet
        The trained skorch net. The layers of its module are private.

    See Also
    --------
    TreeLSTMClassifier : A recurrent network that follows the tree.
    TCGNNClassifier : Takes the same graphs, and explains its predictions.

    References
    ----------
    .. [1] Federico Ruggeri, Marco Lippi and Paolo Torroni. Tree-Constrained Graph Neural Networks
       for Argument Mining.

    Examples
    --------
    >>> from nltk import Tree
    >>> trees = [Tree("VP", ["should", "act"]), Tree("S", ["prices", "rose"])] * 20
    >>> model = BiLSTMClassifier("tree", random_state=0).fit(trees, ["claim", "premise"] * 20)
    >>> model.predict(trees[:2]).tolist()
    ['claim', 'premise']
    """

    _rules: ClassVar[Rules] = {"view": ["words", "tree", "both"]}
    _networks: ClassVar = {"bilstm": BiLSTM}

    def __init__(
        self,
        view: str = "words",
        *,
        hidden_size: int = 64,
        dropout: float = 0.3,
        class_weight: ClassWeight = "auto",
        n_init: int = 1,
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
        self.view = view
        self.hidden_size = hidden_size
        self.dropout = dropout
        self.class_weight = class_weight
        self.n_init = n_init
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

    def _architecture(self, n_features: int) -> Architecture:
        return super()._architecture(n_features) | {"view": self.view}


class TreeLSTMClassifier(TreeClassifier):
    """Classify trees with a tree-structured long short-term memory network (Tree-LSTM).

    Each node's state is made from the sum of its children's, as in Tai et al. [1]_, and the root's
    state decides the class. It trains as :class:`BiLSTMClassifier` does, whose page says more about
    each parameter.

    Parameters
    ----------
    hidden_size : int, default=64
        The length of the vector that the network keeps for each node.
    dropout : float, default=0.3
        The share of inputs that each training step hides. More of it guards against overfitting.
    class_weight : dict, "auto", "balanced" or None, default="auto"
        Weights for the classes in the loss; "balanced" gives each class the same total, and "auto"
        goes about half of that way.
    n_init : int, default=1
        Train from this many random starts, and keep the best on the validation set.
    learning_rate : float, default=0.003
        The step size of the optimiser, AdamW.
    weight_decay : float, default=0.01
        How strongly each step pulls the weights towards zero.
    batch_size : int, default=32
        The number of samples in a training step.
    max_epochs : int or "auto", default="auto"
        The most passes over the training samples. "auto" is 12, or up to 40 on few samples.
    epoch_size : int or None, default=20000
        The most samples that an epoch draws, afresh each time. None takes them all.
    validation_fraction : float, default=0.1
        The share held out to pick the best epoch. With 0, the last epoch is kept.
    patience : int or None, default=4
        Stop after this many epochs without a better one, but not before 200 steps. None runs all.
    warm_start : bool, default=False
        Let ``fit`` go on from the fitted weights for up to ``max_epochs`` more.
    callbacks : list of skorch callbacks, optional
        Run for each network that is trained. Set this back to None before :func:`skarg.save`.
    device : str, default="auto"
        The torch device to run on. "auto" is CUDA where there is one, and else the CPU.
    random_state : int or RandomState, optional
        Fixes the validation set, the first weights, the order of samples and the dropout.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted classes. After an indicator matrix, the names or numbers of its columns.
    decision_weights_ : ndarray of shape (n_classes,)
        How far ``class_weight`` favours each class in :meth:`predict`.
    history_ : skorch.history.History
        For each epoch ``train_loss``, ``valid_loss`` and ``valid_score`` (macro F1).
    best_epoch_ : int
        The epoch, counted from 1, whose weights were kept.
    net_ : skorch.NeuralNet
        The trained skorch net. The layers of its module are private.

    See Also
    --------
    BiLSTMClassifier : A recurrent network that reads a sequence.
    TCGNNClassifier : Takes the same graphs, and explains its predictions.

    References
    ----------
    .. [1] Kai Sheng Tai, Richard Socher and Christopher D. Manning (2015). Improved Semantic
       Representations from Tree-Structured Long Short-Term Memory Networks. ACL, 1556-1566.

    Examples
    --------
    >>> from nltk import Tree
    >>> trees = [Tree("VP", ["should", "act"]), Tree("S", ["prices", "rose"])] * 20
    >>> model = TreeLSTMClassifier(max_epochs=10, random_state=0)
    >>> model.fit(trees, ["claim", "premise"] * 20).predict(trees[:2]).tolist()
    ['claim', 'premise']
    """

    _networks: ClassVar = {"treelstm": TreeLSTM}

    def __init__(
        self,
        *,
        hidden_size: int = 64,
        dropout: float = 0.3,
        class_weight: ClassWeight = "auto",
        n_init: int = 1,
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
        self.hidden_size = hidden_size
        self.dropout = dropout
        self.class_weight = class_weight
        self.n_init = n_init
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
