"""The units and links of an annotated document."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

# As SciArg and read_aif name them.
_NOT_ARGUMENTATIVE = ("parts_of_same", "semantically_same", "rephrase", "preference")


@dataclass(frozen=True, repr=False)
class Component:
    """An argument unit, such as a claim or a premise: a labelled stretch of a document's text.

    Parameters
    ----------
    start, end : int
        Character offsets into the document's text; ``end`` is excluded.
    label : str
        The type of the unit, such as ``"Claim"``.
    id : str, optional
        The unit's name in its file.
    spans : sequence of (int, int), optional
        The pieces of a discontinuous unit, which run from ``start`` to ``end``. Empty for a
        continuous one.
    implicit : str, optional
        The wording of a unit that has no place in the text. ``start`` and ``end`` must then be
        equal, and only say where the unit comes in the order.
    attributes : dict, optional
        Anything else that is known of the unit, such as ``{"Stance": "For"}``.
    probability : float, optional
        A model's confidence in the unit.

    See Also
    --------
    Document : Holds a text with its components and links.

    Examples
    --------
    >>> from skarg.structures import Component, Document
    >>> parts = [Component(0, 11, "Claim", spans=[(0, 2), (8, 11)])]
    >>> Document("We must act.", parts).components[0].text
    'We act'
    """

    start: int
    end: int
    label: str
    _: KW_ONLY
    id: str | None = None
    spans: Sequence[tuple[int, int]] = ()
    implicit: str | None = None
    attributes: dict[str, Any] = field(default_factory=dict, hash=False)
    probability: float | None = None
    # The whole text, not a slice: nested units would otherwise take quadratic memory.
    _document_text: str | None = field(default=None, init=False, compare=False)

    def __post_init__(self) -> None:
        start = _index(self.start, "Component.start")
        end = _index(self.end, "Component.end")
        if end < start:
            raise ValueError(f"A component cannot end at {end}, before its start at {start}.")
        if self.implicit is not None and not isinstance(self.implicit, str):
            raise TypeError(f"implicit is the unit's wording, a string; got {self.implicit!r}.")
        if self.implicit is not None and start != end:
            raise ValueError(f"An implicit component needs start == end; got {start} and {end}.")
        spans = tuple(
            (_index(a, "A span's start"), _index(b, "A span's end")) for a, b in self.spans
        )
        if spans and (
            (spans[0][0], spans[-1][1]) != (start, end)
            or any(a >= b for a, b in spans)
            or any(left[1] > right[0] for left, right in pairwise(spans))
        ):
            raise ValueError(
                f"The spans {list(spans)} must run in order from start={start} to end={end}, "
                "with none empty and none overlapping."
            )
        vars(self).update(_common(self), start=start, end=end, spans=spans if spans[1:] else ())

    @property
    def text(self) -> str:
        """The unit's words; the pieces of a discontinuous unit are joined by a space."""
        if self.implicit is not None:
            return self.implicit
        if self._document_text is None:
            raise AttributeError(
                "This component is in no Document, so it has no text. "
                "Take it from Document(text, components).components."
            )
        return " ".join(self._document_text[a:b] for a, b in self.spans or [(self.start, self.end)])

    def __repr__(self) -> str:
        return _describe(self, (self.start, self.end, self.label), ("id", "spans", "implicit"))


@dataclass(frozen=True, repr=False)
class Link:
    """A directed relation: component ``source`` supports or attacks component ``target``.

    Parameters
    ----------
    source, target : int
        The places of the two components in the document's list of components, from 0.
    label : str
        The type of the relation, such as ``"supports"``.
    id : str, optional
        The link's name in its file.
    target_link : int, optional
        For a link that is aimed at another link, the place of that link in the document's links. An
        undercut, which denies an inference, is such a link, and so is a premise that works only
        together with another. ``target`` is then that link's source for an undercut, and that
        link's target for a joint premise.
    attributes : dict, optional
        Anything else that is known of the link.
    probability : float, optional
        A model's confidence in the link.

    See Also
    --------
    Document : Holds a text with its components and links.

    Examples
    --------
    >>> from skarg.structures import Link
    >>> Link(1, 0, "supports", probability=0.9)
    Link(1, 0, 'supports', probability=0.9)
    """

    source: int
    target: int
    label: str
    _: KW_ONLY
    id: str | None = None
    target_link: int | None = None
    attributes: dict[str, Any] = field(default_factory=dict, hash=False)
    probability: float | None = None

    def __post_init__(self) -> None:
        aim = self.target_link
        vars(self).update(
            _common(self),
            source=_index(self.source, "Link.source"),
            target=_index(self.target, "Link.target"),
            target_link=None if aim is None else _index(aim, "Link.target_link"),
        )

    @property
    def is_argumentative(self) -> bool:
        """False if the label is known to mean neither support nor attack.

        Those labels are SciArg's ``parts_of_same`` and ``semantically_same``, and AIF's
        ``rephrase`` and ``preference``, in any case and with spaces or hyphens for underscores.
        """
        words = self.label.casefold().replace("-", " ").split()
        return "_".join(words) not in _NOT_ARGUMENTATIVE

    def __repr__(self) -> str:
        return _describe(self, (self.source, self.target, self.label), ("id", "target_link"))


def checked_id(value: object, owner: str) -> str | None:
    """Return an id as a plain string."""
    if value is not None and not isinstance(value, str):
        raise TypeError(f"{owner}.id must be a string or None; got {value!r}.")
    return None if value is None else str(value)


def checked_dict(value: Any, name: str) -> dict[str, Any]:
    """Return a copy of a mapping whose keys are strings."""
    if not hasattr(value, "keys") or not all(isinstance(key, str) for key in value):
        raise TypeError(f"{name} must be a dict with string keys; got {value!r}.")
    return dict(value)


def _common(part: Component | Link) -> dict[str, Any]:
    owner = type(part).__name__
    probability = part.probability
    if not isinstance(part.label, str):
        raise TypeError(f"{owner}.label must be a string; got {part.label!r}.")
    if probability is not None and not (isinstance(probability, Real) and 0 <= probability <= 1):
        raise ValueError(f"{owner}.probability must be between 0 and 1; got {probability!r}.")
    return {
        "label": str(part.label),
        "id": checked_id(part.id, owner),
        "attributes": checked_dict(part.attributes, f"{owner}.attributes"),
        "probability": None if probability is None else float(probability),
    }


def _index(value: object, name: str) -> int:
    if type(value) is not int:
        if isinstance(value, bool) or not isinstance(value, Integral):
            raise TypeError(f"{name} must be an integer; got {value!r}.")
        value = int(value)
    if value < 0:
        raise ValueError(f"{name} cannot be negative; got {value}.")
    return value


def _describe(part: object, positional: tuple[Any, ...], keywords: tuple[str, ...]) -> str:
    values = {name: getattr(part, name) for name in (*keywords, "attributes", "probability")}
    given = [f"{name}={value!r}" for name, value in values.items() if value not in (None, (), {})]
    return f"{type(part).__name__}({', '.join([*map(repr, positional), *given])})"
