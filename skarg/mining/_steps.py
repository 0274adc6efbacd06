"""What every step of a miner is, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator

from skarg._utils.composites import fit_with_groups, training_shown
from skarg.structures import ANNOTATED, Document, Fragment

if TYPE_CHECKING:
    from skarg.mining._miner import ArgumentMiner


@dataclass
class Run:
    """What belongs to the documents that pass through the steps together."""

    first: int = 0  # The position of the first one in the user's input, for messages.
    wants_fragments: bool = False
    # If wanted, the classifier's reasons by text, start, end and label, which spare a second parse.
    fragments: dict[tuple[str, int, int, str], Sequence[Fragment]] = field(default_factory=dict)


@dataclass
class Training:
    """The annotated documents of a fit, each with its group."""

    documents: list[Document]
    groups: list[int]
    seed: int | None
    verbose: bool
    earlier_linker: BaseEstimator | None  # It stays if a warm start brings no links.

    def fit(self, model: BaseEstimator, *data: object, sizes: int | list[int] = 1) -> BaseEstimator:
        """Fit ``model`` and split no group. In ``data``, each document has ``sizes`` samples."""
        with training_shown(model, self.verbose):
            return fit_with_groups(model, *data, groups=np.repeat(self.groups, sizes).tolist())


@dataclass
class Step(ABC):
    """One step from Documents to Documents. It reads its settings and parts from the ``miner``."""

    name: ClassVar[str]  # Saved files hold it, so it never changes.
    miner: "ArgumentMiner"

    def is_on(self) -> bool:
        """Tell whether the miner takes this step."""
        return True

    def fit(self, training: Training) -> object:
        """Return what the step learns, as plain data or an estimator. The miner keeps it."""
        return None

    @abstractmethod
    def transform(self, documents: list[Document], run: Run) -> list[Document]:
        """Return each document with what this step finds, made by ``dataclasses.replace``."""

    @property
    def learned(self) -> Any:
        """What ``fit`` returned, or None if the miner was fitted without this step."""
        return self.miner._learned_.get(self.name)

    def incoming(self, documents: list[Document], first: int = 0) -> list[Document]:
        """Return what the steps before this one make of the documents' texts."""
        earlier = takewhile(lambda step: step.name != self.name, self.miner._steps())
        return take_steps(earlier, documents, Run(first))


def take_steps(steps: Iterable[Step], documents: list[Document], run: Run) -> list[Document]:
    """Return what ``steps`` find in the documents, whose annotations are not read."""
    found = list(map(_unannotated, documents))
    for step in steps:
        found = step.transform(found, run)
    return found


def _unannotated(document: Document) -> Document:
    """Return the text with its id and attributes, less the claim that a person annotated it."""
    attributes = dict(document.attributes)
    if attributes.get(ANNOTATED) is True:
        del attributes[ANNOTATED]
    return replace(document, components=(), links=(), attributes=attributes, extras={})
