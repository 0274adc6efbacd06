"""From raw sentences to one table: a TC-GNN with tuned α and δ against a tuned tree-kernel SVM."""

from sklearn.model_selection import GridSearchCV, GroupShuffleSplit
from sklearn.pipeline import make_pipeline

from skarg import TCGNNClassifier, TreeGraphTransformer, TreeKernelSVC
from skarg.classification import tfidf_baseline
from skarg.datasets import load_sample
from skarg.model_selection import compare, format_comparison
from skarg.plotting import SearchHeatmapDisplay

train, test = load_sample("train"), load_sample("test")  # load_essays takes the same arguments.
tuning = {"scoring": "f1_macro", "cv": GroupShuffleSplit(1, test_size=0.2, random_state=0)}
svm = GridSearchCV(TreeKernelSVC(), {"kernel": ["stk", "sstk", "ptk"], "C": [1, 10]}, **tuning)
quick = TCGNNClassifier(max_epochs=10)  # Leave max_epochs out when the scores matter.
gnn = GridSearchCV(quick, {"alpha": [0.1, 0.3, 0.5], "delta": [0.3, 0.6]}, **tuning)
models = {
    "TK-SVM": make_pipeline(TreeGraphTransformer(), svm),  # The first is the baseline.
    "TC-GNN": make_pipeline(TreeGraphTransformer(), gnn),
    "TF-IDF": GridSearchCV(tfidf_baseline(), {"clf__C": [1, 10, 100]}, **tuning),
}
splits = {"groups": train.groups, "test_sets": {"test": (test.data, test.target, test.groups)}}
table, fits = compare(models, train.data, train.target, **splits, seeds=[0], return_estimators=True)
print(format_comparison(table))  # Or format_comparison(table, "latex").
print("The sample is model-written and model-labelled: these scores only show that it runs.")
SearchHeatmapDisplay.from_search(fits["TC-GNN"][0]).figure_.savefig("alpha_delta.png")
