"""From raw sentences to one table and one picture: a TC-GNN over α and δ against a tuned TK-SVM."""

import matplotlib.pyplot as plt
from sklearn.model_selection import GridSearchCV, GroupShuffleSplit
from sklearn.pipeline import make_pipeline

from skarg import TCGNNClassifier, TreeGraphTransformer, TreeKernelSVC
from skarg.classification import tfidf_baseline
from skarg.datasets import load_sample
from skarg.inspection import neg_explanation_length
from skarg.model_selection import compare, format_comparison
from skarg.plotting import ExplanationLengthDisplay, SearchHeatmapDisplay

train, test = load_sample("train"), load_sample("test")  # load_essays takes the same arguments.
cv = GroupShuffleSplit(1, test_size=0.3, random_state=0)
scoring = {"macro F1": "f1_macro", "length": neg_explanation_length}
tuning = {"cv": cv, "scoring": scoring, "refit": "macro F1"}
svm = GridSearchCV(TreeKernelSVC(), {"kernel": ["stk", "sstk", "ptk"], "C": [1, 10]}, **tuning)
gnn = GridSearchCV(TCGNNClassifier(), {"alpha": [0.1, 0.3, 0.6], "delta": [0.2, 0.6]}, **tuning)
models = {
    "TK-SVM": make_pipeline(TreeGraphTransformer(), svm),  # The first is the baseline.
    "TC-GNN": make_pipeline(TreeGraphTransformer(), gnn),
    "TF-IDF": GridSearchCV(tfidf_baseline(), {"clf__C": [1, 10, 100]}, cv=cv, scoring="f1_macro"),
}
splits = {"groups": train.groups, "test_sets": {"test": (test.data, test.target, test.groups)}}
table, fits = compare(models, train.data, train.target, **splits, seeds=[0], return_estimators=True)
print(format_comparison(table))  # Or format_comparison(table, "latex").
print("The sample is model-written and model-labelled: these scores only show that it runs.")

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
ExplanationLengthDisplay.from_search(fits["TC-GNN"] + fits["TK-SVM"], ax=left)
SearchHeatmapDisplay.from_search(fits["TC-GNN"][0], ax=right)
figure.savefig("alpha_delta.png")
