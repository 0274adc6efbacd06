"""Search α, δ and the kind of classifier in one GridSearchCV over a pipeline.

Trees are cached, so each sentence is parsed once however many fits there are.
"""

import pandas as pd
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import Pipeline

from skarg import TCGNNClassifier, TreeGraphTransformer, TreeKernelSVC
from skarg.datasets import load_sample

sample = load_sample("train")
pipeline = Pipeline([("graphs", TreeGraphTransformer()), ("clf", TCGNNClassifier(random_state=0))])
grid = [{"clf__alpha": [0.1, 0.5], "clf__delta": [0.3, 0.6]}, {"clf": [TreeKernelSVC()]}]
search = GridSearchCV(pipeline, grid, scoring="f1_macro", cv=GroupKFold(2))
# `groups` keeps documents whole in the folds, and `clf__groups` does so within each fit.
search.fit(sample.data, sample.target, groups=sample.groups, clf__groups=sample.groups)

print(pd.DataFrame(search.cv_results_)[["params", "mean_test_score"]].to_string(index=False))
print("The best one says:", *search.predict(["We should act now."]))
