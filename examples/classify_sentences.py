"""Train a pipeline that tells claims from premises, and see why it decides as it does.

The first step turns each sentence into a tree, and the second classifies the trees.
"""

from sklearn.metrics import classification_report
from sklearn.pipeline import Pipeline

from skarg import TCGNNClassifier, TreeGraphTransformer
from skarg.datasets import load_sample
from skarg.inspection import explain_predictions

train, test = load_sample("train"), load_sample("test")

# `context` names the columns of the table that the model reads beside the text.
graphs = TreeGraphTransformer(context=["relative_position", "preceding_words"])
model = Pipeline([("graphs", graphs), ("clf", TCGNNClassifier(random_state=0))])
# `groups` keeps each document on one side of the split that decides when training stops.
model.fit(train.frame, train.target, clf__groups=train.groups)
print(classification_report(test.target, model.predict(test.frame)))

some = test.frame.head(4)
for row in some.join(explain_predictions(model, some)).itertuples():
    print(f"{row.text}\n  {row.prediction}, because of: {row.fragment}")
