"""Letting the validation documents choose the penalty on a link network's weights."""

from collections.abc import Callable
from copy import deepcopy

from skarg.linking._network import LinkNetwork
from skarg.training import Training

# Fewer validation documents may well prefer the penalty that does worse on new ones.
ENOUGH_TO_CHOOSE = 20
_LIGHTER = 0.1
# A lighter penalty lets in more of the training topics, so a small gain is not worth it.
_CLEAR_GAIN = 1.05
_USUAL_SIZE = 10
_HEAVIEST = 4.0


def cautious_factor(mean_size: float) -> float:
    """Return what the penalty is multiplied by where the documents are too few to choose it.

    The arguments of one document share a topic, so a few long documents invite memorising.
    """
    return min(max(mean_size / _USUAL_SIZE, 1.0), _HEAVIEST)


def train_and_choose_ridge(
    network: LinkNetwork, train: Callable[[int], Training], spare_number: int
) -> Training:
    """Train twice from the same weights, and leave ``network`` with the better ``ridge``.

    ``train`` takes the number under which callbacks keep their records.
    """
    start = deepcopy(network.state_dict())
    usual_ridge = network.ridge
    usual = train(0)
    usual_weights = deepcopy(network.state_dict())

    network.load_state_dict(start)
    network.ridge = _LIGHTER * usual_ridge
    lighter = train(spare_number)
    if _best_score(lighter) > _CLEAR_GAIN * _best_score(usual):
        return lighter

    network.load_state_dict(usual_weights)
    network.ridge = usual_ridge
    return usual


def _best_score(training: Training) -> float:
    return float(max(training.history[:, "valid_score"]))
