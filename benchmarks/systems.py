"""The systems that ``paper_tables.py`` compares. All take ``Graphs``."""

from typing import ClassVar

import numpy as np
import pandas as pd
import torch
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.metrics import precision_recall_curve
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, KBinsDiscretizer, OneHotEncoder
from sklearn.utils.class_weight import compute_class_weight

from skarg import BiLSTMClassifier, TCGNNClassifier, TreeKernelSVC, TreeLSTMClassifier
from skarg._utils.composites import fit_with_groups
from skarg.classification import tfidf_baseline

PAPER = {"additive": False}
STRONG_ENCODER = "FacebookAI/roberta-base"


def paper_systems(class_weight=None, of_graphs=None, **training):
    """Return the ten systems of Ruggeri et al.; ``of_graphs`` has settings for the GNNs alone."""
    training["class_weight"] = class_weight
    network = PAPER | training | (of_graphs or {})
    return {
        "BLSTM": BiLSTMClassifier("words", **training),
        "Syn-BLSTM": BiLSTMClassifier("tree", **training),
        "Dual-Syn-BLSTM": BiLSTMClassifier("both", **training),
        "Tree-LSTM": TreeLSTMClassifier(**training),
        "TK-SVM": TreeKernelSVC("sstk", class_weight=class_weight),
        "GNN": TCGNNClassifier(None, n_clusters=1, **network),
        "GNN + DiffPool": TCGNNClassifier(None, **network),
        **{f"TC-GNN ({k.upper()})": TCGNNClassifier(k, **network) for k in ("stk", "sstk", "ptk")},
    }


def as_table(graphs):
    return pd.DataFrame({"text": graphs.texts, **graphs.context})


def tuned_tfidf(graphs):
    """Return :func:`tfidf`, with C and the context's weights chosen on the training documents."""
    texts = [name for name, column in graphs.context.items() if column.dtype == object]
    of_texts = [dict.fromkeys(texts, weight) for weight in (0.0, 0.4, 1.0)]
    of_texts += [of_texts[0] | {name: 1.0} for name in texts]
    grid = {
        "columntransformer__transformer_weights": [
            dict.fromkeys(graphs.context, of_numbers) | weights
            for weights in of_texts
            for of_numbers in (0.15, 0.4, 1.0)
        ],
        "logisticregression__C": [3, 10],
    }
    return GridSearchCV(tfidf(graphs), grid, scoring="f1_macro", cv=GroupKFold(3))


def tfidf(graphs, class_weight="balanced"):
    """Return logistic regression on words, word pairs and all the context that ``graphs`` have."""
    words, classifier = tfidf_baseline()
    bins = make_pipeline(SimpleImputer(), KBinsDiscretizer(10, strategy="uniform"))
    parts = [("text", words, "text")]
    for name, column in graphs.context.items():
        if column.dtype == object:
            parts.append((name, words, name))
        else:
            is_count = (column % 1 == 0).all()
            parts.append(
                (name, OneHotEncoder(handle_unknown="ignore") if is_count else bins, [name])
            )
    # At full weight, the many context columns would drown the sentence.
    weights = dict.fromkeys(graphs.context, 0.4)
    return make_pipeline(
        FunctionTransformer(as_table),
        ColumnTransformer(parts, transformer_weights=weights),
        classifier.set_params(class_weight=class_weight),
    )


class Thresholded(ClassifierMixin, BaseEstimator):
    """Predicts the first class above the probability that gives it the best F1 on ``tuning()``."""

    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(self, estimator, tuning):
        self.estimator = estimator
        self.tuning = tuning

    def fit(self, graphs, y, groups=None):
        self.estimator_ = fit_with_groups(clone(self.estimator), graphs, y, groups=groups)
        self.classes_, (graphs, y, weights) = self.estimator_.classes_, self.tuning()
        scores = self.estimator_.predict_proba(graphs)[:, 0]
        precision, recall, thresholds = precision_recall_curve(
            y == self.classes_[0], scores, sample_weight=weights
        )
        self.threshold_ = thresholds[np.argmax(precision * recall / (precision + recall + 1e-9))]
        return self

    def predict(self, graphs):
        below = self.estimator_.predict_proba(graphs)[:, 0] < self.threshold_
        return self.classes_[below.astype(int)]


class FineTuned(ClassifierMixin, BaseEstimator):
    """An encoder that is trained whole, under mean pooling and a linear layer."""

    def __init__(self, name="sentence-transformers/all-MiniLM-L6-v2", epochs=3, random_state=0):
        self.name = name
        self.epochs = epochs
        self.random_state = random_state

    def fit(self, graphs, y):
        from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

        torch.manual_seed(self.random_state)
        rng = np.random.default_rng(self.random_state)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.tokenizer_ = AutoTokenizer.from_pretrained(self.name)
        self.encoder_ = AutoModel.from_pretrained(self.name, attn_implementation="eager").train()
        self.encoder_.embeddings.word_embeddings.requires_grad_(False)
        self.head_ = torch.nn.Linear(self.encoder_.config.hidden_size, len(self.classes_))
        parameters = [*self.encoder_.parameters(), *self.head_.parameters()]
        optimizer, n_batches = torch.optim.AdamW(parameters, 1e-4, fused=True), len(y) // 32
        n_steps = self.epochs * n_batches
        schedule = get_linear_schedule_with_warmup(optimizer, n_steps // 10, n_steps)
        weights = torch.tensor(compute_class_weight("balanced", classes=self.classes_, y=y)).float()
        lengths = np.array([len(text) for text in graphs.texts])
        for _ in range(self.epochs):
            # Roughly equal lengths spare padding; the noise keeps the classes mixed.
            batches = np.array_split(np.argsort(lengths * rng.uniform(1, 1.6, len(y))), n_batches)
            for rows in map(batches.__getitem__, rng.permutation(n_batches)):
                logits, targets = self._logits(graphs.texts[rows]), torch.from_numpy(codes[rows])
                losses = torch.nn.functional.cross_entropy(
                    logits, targets, weights, reduction="none"
                )
                losses.mean().backward()
                optimizer.step()
                schedule.step()
                optimizer.zero_grad()
        self.encoder_.eval()
        return self

    @torch.no_grad()
    def predict(self, graphs):
        parts = np.array_split(graphs.texts, len(graphs) // 16 + 1)
        return self.classes_[torch.cat(list(map(self._logits, parts))).argmax(dim=1).numpy()]

    def _logits(self, texts):
        batch = self.tokenizer_(list(texts), padding=True, truncation=True, return_tensors="pt")
        states = self.encoder_(**batch).last_hidden_state
        mask = batch["attention_mask"][..., None]
        return self.head_((states * mask).sum(dim=1) / mask.sum(dim=1))
