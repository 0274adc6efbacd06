"""Learn which argument supports or attacks which, when the arguments are already marked out."""

from sklearn.pipeline import make_pipeline

from skarg import ArgumentGraphTransformer, GCNLinkPredictor
from skarg.datasets import load_sample

train, test = load_sample("train").documents, load_sample("test").documents

# The bundled encoder needs no download. In a forest, each argument has at most one link out.
transformer = ArgumentGraphTransformer("skarg-en-1")
predictor = GCNLinkPredictor(structure="forest", random_state=0)
# Documents are both X and y: the transformer reads only their text and their arguments' places.
model = make_pipeline(transformer, predictor).fit(train, train)
print(f"Link F1 on the model-labelled sample: {model.score(test, test):.2f}")

document = test[0]
graphs = transformer.transform([document])
probabilities, types = predictor.predict_proba(graphs)[0], predictor.predict_link_types(graphs)[0]
for number, component in enumerate(document.components):
    print(f"{number}. {component.text}")
for source, target in zip(*types.nonzero(), strict=True):
    print(f"{source} {types[source, target]} {target} ({probabilities[source, target]:.2f})")
