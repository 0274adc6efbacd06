import optuna
import pytest
from sklearn.metrics import f1_score

from skarg import TCGNNClassifier, TreeGraphTransformer
from skarg.datasets import load_sample
from skarg.model_selection import PruningCallback


def test_the_trial_hears_the_whole_models_score():
    train, test = load_sample("train"), load_sample("test")
    transformer = TreeGraphTransformer()
    study = optuna.create_study(direction="maximize")
    # A network that cannot learn scores by chance on its own, while the model does well.
    model = TCGNNClassifier(learning_rate=1e-9, max_epochs=1, validation_fraction=0.3)
    model.set_params(callbacks=[PruningCallback(study.ask())], random_state=0)
    model.fit(transformer.transform(train.data), train.target, groups=train.groups)
    own = f1_score(test.target, model.predict(transformer.transform(test.data)), average="macro")
    [reported] = study.trials[0].intermediate_values.values()
    assert own > 0.8
    assert reported == pytest.approx(own, abs=0.06)
