"""The HTML report: one offline file with each text beside its argument map."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence

from skarg._utils.files import write_atomically
from skarg._utils.wording import count
from skarg.io import as_documents, single_file
from skarg.plotting._page import escape, page
from skarg.plotting._report_parts import Explanations, map_html, text_html
from skarg.plotting._style import colour
from skarg.structures import Document, Fragment

_FragmentLists = Sequence[Sequence[Sequence[Fragment]]]


def write_html(
    documents: Document | Iterable[Document],
    path: str | os.PathLike[str],
    fragments: _FragmentLists | None = None,
    *,
    link_threshold: float | None = None,
) -> None:
    """Write a page that shows each text, its components highlighted, beside its argument map.

    The page is one file that loads nothing else. Choosing a component in the text or on the map
    shows it in the other. It needs no matplotlib.

    Parameters
    ----------
    documents : Document or iterable of Document
        The texts with their components and links, whether annotated or predicted.
    path : str or path-like
        The file to write.
    fragments : list of list of list of Fragment, optional
        For each document and each of its components, the fragments behind its label, as
        :meth:`skarg.ArgumentMiner.explain` gives them. The strongest is underlined, and a click
        lists the rest. By default none is shown.
    link_threshold : float, optional
        The probability that a link needed, which is the miner's ``link_threshold_``. The page
        only tells its readers of it, and leaves out no link.

    See Also
    --------
    write_summary : Sum up many comments on one page.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from skarg.datasets import load_sample
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_html(load_sample().documents[:2], pathlib.Path(folder, "map.html"))
    """
    content = format_html(as_documents(documents), fragments, link_threshold)
    write_atomically(single_file(path), content.encode())


def format_html(
    documents: list[Document], fragments: _FragmentLists | None, threshold: float | None
) -> str:
    """Return the page."""
    explanations = _checked(fragments, documents)
    labels = sorted({part.label for document in documents for part in document.components})
    styles = {label: f"l{number}" for number, label in enumerate(labels)}
    names = [document.id or f"Document {i}" for i, document in enumerate(documents, 1)]
    sections = [
        _section(number, *each, styles)
        for number, each in enumerate(zip(names, documents, explanations, strict=True))
    ]
    palette = "".join(f".l{i}{{--label:{colour(i)}}}" for i in range(len(labels)))
    title = "Argument map" if len(documents) == 1 else "Argument maps"
    subject = names[0] if len(documents) == 1 else count(len(documents), "document")
    hint = "Click a passage or a card to see its counterpart."
    if any(any(each) for each in explanations):
        hint += " Underlined words speak most for a card’s label; click for more."
    rule = ""
    if threshold is not None:
        rule = f"A link is shown if the model gives it a probability of at least {threshold:.0%}."
        if threshold < 0.5:
            rule += " Some are thus guesses, so read each link’s percentage."
    body = (
        f'<header><h1>{title}</h1><p>{hint}</p><div class="note">{rule}</div></header>\n'
        f"{_contents(names)}<main>{''.join(sections)}</main>"
    )
    return page("_report", f"{title}: {subject}", body, palette)


def _checked(fragments: _FragmentLists | None, documents: list[Document]) -> list[Explanations]:
    if fragments is None:
        return [[()] * len(document.components) for document in documents]
    if len(fragments) != len(documents):
        raise ValueError(
            f"fragments has {count(len(fragments), 'list')} for "
            f"{count(len(documents), 'document')}. Pass what miner.explain(documents) returns."
        )
    for i, (lists, document) in enumerate(zip(fragments, documents, strict=True)):
        if len(lists) != len(document.components) or not all(
            isinstance(each, Sequence) and all(isinstance(f, Fragment) for f in each)
            for each in lists
        ):
            raise ValueError(
                f"fragments[{i}] must hold a list of Fragments for each of the document's "
                f"{count(len(document.components), 'component')}."
            )
    return list(fragments)


def _contents(names: list[str]) -> str:
    if len(names) < 2:
        return ""
    links = "".join(f'<a href="#d{i}">{escape(name)}</a>' for i, name in enumerate(names))
    return f'<nav aria-label="Documents">{links}</nav>\n'


def _section(
    number: int, name: str, document: Document, fragments: Explanations, styles: dict[str, str]
) -> str:
    tally = Counter(part.label for part in document.components)
    legend = "".join(
        f'<span class="key {styles[label]}"><bdi>{escape(label)}</bdi> <b>{n}</b></span>'
        for label, n in sorted(tally.items())
    )
    facts = "".join(
        f"<span><bdi>{escape(key)}</bdi>: <bdi>{escape(value)}</bdi></span>"
        for key, value in document.attributes.items()
        if value is not None and str(value)
    )
    return (
        f'<section id="d{number}"><header><h2 dir="auto">{escape(name)}</h2>{legend}'
        f'<span class="total">{count(len(document.links), "link")}</span>'
        f'<p class="facts">{facts}</p></header>\n'
        f'<div class="panes"><div class="text" dir="auto">{text_html(document, styles)}</div>\n'
        f'<div class="map">{map_html(document, fragments, styles)}</div></div></section>\n'
    )
