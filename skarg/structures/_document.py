"""A text with its argument graph."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, InitVar, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from skarg._utils.parameters import check
from skarg.structures._annotations import Component, Link, checked_dict, checked_id
from skarg.structures._editing import Part, chosen, remaining_links, renamed

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

    from skarg._text import Analysis

_USE_FILTER = "To leave out components or links, call Document.filter, which renumbers the rest."


@dataclass(frozen=True, repr=False)
class Document:
    """A text, its argument components, and the links between them.

    Documents compare by value, and are never changed in place. :meth:`filter` leaves out components
    or links, and :meth:`relabel` renames them. For other changes use :func:`dataclasses.replace`,
    but never to shorten or reorder the lists of a document with links, which name their parts by
    place.

    Parameters
    ----------
    text : str
        The whole text.
    components : sequence of Component, optional
        The argument units. They are stored as a list in text order, by start and then by end. If
        they are given in another order they are sorted, and the links are renumbered to match.
    links : sequence of Link, optional
        The relations, which name components by their places in ``components`` as given. They are
        stored as a list, in the order given.
    id : str, optional
        The document's name. Readers take it from the file name, and writers name files by it.
    attributes : dict, optional
        Anything else that is known of the document, such as its topic. The key ``"label"`` holds
        the label of the whole text, or a list if it has several. The key ``"annotated"`` is False
        for a text that no person has annotated, which training and scoring leave out. They also
        leave out a miner's documents, whose components all have a probability, unless it is True.
    extras : dict, optional
        By format name, whatever a file held that skarg does not interpret, such as brat's event
        lines. The writer of that format puts it back. Its inner layout is private.

    See Also
    --------
    skarg.ArgumentMiner : Makes documents from raw text.
    skarg.io.read_brat, skarg.io.read_jsonl : Read documents from files.
    skarg.plotting.ArgumentGraphDisplay : Draws a document's links.

    Examples
    --------
    >>> from skarg.structures import Component, Document, Link
    >>> document = Document(
    ...     "We should act now. Delay raises the cost.",
    ...     [Component(0, 18, "Claim"), Component(19, 41, "Premise")],
    ...     [Link(1, 0, "supports")],
    ... )
    >>> document.components[1].text
    'Delay raises the cost.'
    >>> document.link_matrix()
    array([[0, 0],
           [1, 0]])
    """

    text: str
    components: Sequence[Component] = field(default=(), hash=False)
    links: Sequence[Link] = field(default=(), hash=False)
    _: KW_ONLY
    id: str | None = None
    attributes: dict[str, Any] = field(default_factory=dict, hash=False)
    extras: dict[str, Any] = field(default_factory=dict, hash=False)
    # As an InitVar it is no field, and yet ``replace`` hands it on.
    _analysis: InitVar["Analysis | None"] = None

    def __post_init__(self, _analysis: "Analysis | None") -> None:
        if not isinstance(self.text, str):
            raise TypeError(f"Document.text must be a string; got {type(self.text).__name__}.")
        text = str(self.text)
        components = _list_of(Component, self.components)
        links = _list_of(Link, self.links)
        for i, component in enumerate(components):
            if component.end > len(text):
                raise ValueError(
                    f"Component {i} ends at {component.end}, "
                    f"but the text has only {len(text)} characters."
                )
        _check_links(links, len(components))
        order = sorted(
            range(len(components)), key=lambda i: (components[i].start, components[i].end)
        )
        rank = {old: new for new, old in enumerate(order)}
        vars(self).update(
            text=text,
            components=[_copy(components[i], _document_text=text) for i in order],
            links=[
                _copy(link, source=rank[link.source], target=rank[link.target]) for link in links
            ],
            id=checked_id(self.id, "Document"),
            attributes=checked_dict(self.attributes, "Document.attributes"),
            extras=checked_dict(self.extras, "Document.extras"),
        )
        if _analysis is not None and _analysis.text == text:
            vars(self)["_analysis"] = _analysis

    @property
    def analysis(self) -> "Analysis":
        """The text's paragraphs, sentences and words, as skarg's estimators read them.

        It is worked out on first use, and :func:`dataclasses.replace` hands it on while the text is
        the same. It is never compared, pickled or written. Its inner layout is private.
        """
        from skarg._text import analyze  # Readers and writers need not wait for this import.

        if "_analysis" not in vars(self):
            vars(self)["_analysis"] = analyze(self.text)
        return vars(self)["_analysis"]

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_analysis"}

    def filter(
        self,
        *,
        components: Callable[[Component], object] | None = None,
        links: Callable[[Link], object] | None = None,
    ) -> Self:
        """Return a copy with only some components or links, and the links renumbered to match.

        A link goes with its source or its target. Every other link that you keep joins the same two
        components as before, even if it was aimed at a link that is left out. Joint premises then
        stay joined to each other. An undercut becomes a plain link to its ``target``, with a
        warning.

        Parameters
        ----------
        components : callable, optional
            Takes a :class:`Component`, and tells whether to keep it. By default all are kept.
        links : callable, optional
            Takes a :class:`Link`, and tells whether to keep it. By default all are kept.

        Returns
        -------
        Document
            The same text, id, attributes and extras, with the parts that are kept.

        Examples
        --------
        >>> parts = [Component(0, 3, "aside"), Component(4, 8, "claim"), Component(9, 17, "fact")]
        >>> document = Document("Hi. Act. It pays.", parts, [Link(2, 1, "supports")])
        >>> document.filter(components=lambda part: part.label != "aside").links
        [Link(1, 0, 'supports')]
        """
        kept_components = chosen(self.components, components, "components")
        kept_links = chosen(self.links, links, "links")
        return replace(
            self,
            components=[self.components[i] for i in kept_components],
            links=remaining_links(self.links, kept_links, kept_components, repr(self)),
        )

    def relabel(
        self,
        *,
        components: Mapping[str, str] | Callable[[Component], str] | None = None,
        links: Mapping[str, str] | Callable[[Link], str] | None = None,
    ) -> Self:
        """Return a copy whose components or links have other labels.

        Parameters
        ----------
        components : dict or callable, optional
            A dict from old labels to new ones, where a label that it lacks stays as it is. Or a
            function that takes a :class:`Component`, and returns its new label.
        links : dict or callable, optional
            The same for links.

        Returns
        -------
        Document
            A document that differs only in those labels. Probabilities stay as they were.

        Examples
        --------
        >>> document = Document("Act.", [Component(0, 4, "MajorClaim")])
        >>> document.relabel(components={"MajorClaim": "Claim"}).components
        [Component(0, 4, 'Claim')]
        """
        return replace(
            self,
            components=renamed(self.components, components, "components"),
            links=renamed(self.links, links, "links"),
        )

    def link_matrix(self, labels: Collection[str] | None = None) -> NDArray[np.int64]:
        """Return the links as a matrix of zeros and ones.

        A link aimed at a link counts for its ``target``: an undercut as attacking the premise whose
        inference it denies, a joint premise as bearing on the same unit as the link that it joins.

        Parameters
        ----------
        labels : collection of str, optional
            Count only the links with these labels. By default every link counts, as it does when a
            link predictor is fitted on this document. That includes any link that neither supports
            nor attacks; see :attr:`Link.is_argumentative`.

        Returns
        -------
        ndarray of shape (n_components, n_components)
            ``[i, j]`` is 1 when a link leads from component ``i`` to component ``j``.
        """
        wanted = {labels} if isinstance(labels, str) else labels
        matrix = np.zeros((len(self.components),) * 2, dtype=np.int64)
        for link in self.links:
            if wanted is None or link.label in wanted:
                matrix[link.source, link.target] = 1
        return matrix

    def to_networkx(self) -> "nx.MultiDiGraph[int]":
        """Return the argument graph.

        Returns
        -------
        networkx.MultiDiGraph
            Node ``i`` is component ``i``, and the edge with key ``k`` is link ``k``. Both carry the
            columns of :meth:`to_frame` as data, less those that are empty.
        """
        import networkx as nx

        about = {"text": self.text, "id": self.id}
        graph: nx.MultiDiGraph[int] = nx.MultiDiGraph()
        graph.graph.update(_filled(_with_attributes(about, self.attributes)))
        graph.add_nodes_from(enumerate(map(_filled, self._rows("components"))))
        for key, row in enumerate(self._rows("links")):
            graph.add_edges_from([(row.pop("source"), row.pop("target"), key, _filled(row))])
        return graph

    def to_frame(self, kind: str = "components") -> "pd.DataFrame":
        """Return the components or the links as a table.

        Parameters
        ----------
        kind : {"components", "links"}, default="components"
            What a row is. Each attribute gets a column too, named ``attributes.<name>`` if its own
            name is taken.

        Returns
        -------
        pandas.DataFrame
            For components, the columns are ``text``, ``label``, ``start``, ``end``, ``id``,
            ``probability``, ``spans`` and ``is_implicit``. For links, they are ``source``,
            ``target``, ``label``, ``source_text``, ``target_text``, ``id``, ``probability`` and
            ``target_link``.
        """
        import pandas as pd

        check("kind", kind, tuple(_COLUMNS))
        rows = self._rows(kind)
        frame = pd.DataFrame(rows) if rows else pd.DataFrame(columns=list(_COLUMNS[kind]))
        return frame.astype({name: dtype for name, dtype in _COLUMNS[kind].items() if dtype})

    def _rows(self, kind: str) -> list[dict[str, Any]]:
        rows = []
        for part in getattr(self, kind):
            row = {name: getattr(part, name, None) for name in _COLUMNS[kind]}
            if kind == "links":
                row["source_text"] = self.components[part.source].text
                row["target_text"] = self.components[part.target].text
            else:
                row.update(spans=part.spans or None, is_implicit=part.implicit is not None)
            rows.append(_with_attributes(row, part.attributes))
        return rows

    def __repr__(self) -> str:
        name = "" if self.id is None else f" {self.id!r}"
        opening = self.text if len(self.text) <= 40 else self.text[:37] + "..."
        counts = f"components: {len(self.components)}, links: {len(self.links)}"
        return f"<Document{name}: {opening!r}, {counts}>"


_COLUMNS = {
    "components": {
        "text": None,
        "label": None,
        "start": "int64",
        "end": "int64",
        "id": None,
        "probability": "float64",
        "spans": None,
        "is_implicit": "bool",
    },
    "links": {
        "source": "int64",
        "target": "int64",
        "label": None,
        "source_text": None,
        "target_text": None,
        "id": None,
        "probability": "float64",
        "target_link": "Int64",
    },
}


def _with_attributes(row: dict[str, Any], attributes: dict[str, Any]) -> dict[str, Any]:
    return row | {f"attributes.{k}" if k in row else k: value for k, value in attributes.items()}


def _filled(row: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if value is not None}


def _copy(part: Part, **changes: Any) -> Part:
    """Copy a part that is known to be valid, without the cost of checking it again."""
    copy = object.__new__(type(part))
    vars(copy).update(vars(part), attributes=dict(part.attributes), **changes)
    return copy


def _list_of(kind: type[Part], parts: Sequence[Part]) -> list[Part]:
    found = list(parts)
    for i, part in enumerate(found):
        if not isinstance(part, kind):
            raise TypeError(f"{kind.__name__} {i} is {part!r}; expected a skarg.{kind.__name__}.")
    return found


def _check_links(links: list[Link], n_components: int) -> None:
    for k, link in enumerate(links):
        if max(link.source, link.target) >= n_components:
            raise ValueError(
                f"Link {k} joins components {link.source} and {link.target}, "
                f"but there are only {n_components} components. {_USE_FILTER}"
            )
        if link.target_link is None:
            continue
        if link.target_link >= len(links):
            raise ValueError(
                f"Link {k} is aimed at link {link.target_link}, but there are only {len(links)}. "
                + _USE_FILTER
            )
        ends = links[link.target_link].source, links[link.target_link].target
        if link.target not in ends:
            raise ValueError(
                f"Link {k} is aimed at link {link.target_link}, so its target must be one of that "
                f"link's ends, {ends[0]} or {ends[1]}; got {link.target}. {_USE_FILTER}"
            )
    reached_from: dict[int, int] = {}
    for first in range(len(links)):
        step: int | None = first
        while step is not None and step not in reached_from:
            reached_from[step] = first
            step = links[step].target_link
        if step is not None and reached_from[step] == first:
            raise ValueError(
                f"Link {step} is aimed at itself, directly or through other links. {_USE_FILTER}"
            )
