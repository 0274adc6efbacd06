from ._baseline import tfidf_baseline as tfidf_baseline
from ._recurrent._classifiers import (
    BiLSTMClassifier as BiLSTMClassifier,
    TreeLSTMClassifier as TreeLSTMClassifier,
)
from ._shared._classifier import TreeClassifier as TreeClassifier
from ._svm._classifier import TreeKernelSVC as TreeKernelSVC
from ._tcgnn._classifier import TCGNNClassifier as TCGNNClassifier
from ._tcgnn._statements import new_classes as new_classes, read_statements as read_statements
