"""What the scripts of a summary's page read."""

from collections import Counter
from typing import TYPE_CHECKING

from skarg import discussions
from skarg.plotting._summary_index import Index

if TYPE_CHECKING:
    from skarg.discussions import Summary

_SET_BY = ("model", "answer", "person")
_LARGEST_SAMPLE = 2000


def script_data(summary: "Summary", index: Index) -> dict[str, object]:
    """Return a summary's comments and selections. Call it after the last link to them."""
    reasons = []
    for reason in index.reasons:
        shown = ("name", "text", "side", "parent", "earlier")
        reasons.append({key: getattr(reason, key) for key in shown})
    return {
        "topic": str(summary.topic),
        "isOpen": index.is_open,
        "noun": index.noun,
        "names": index.names,
        "id": index.id,
        "text": index.text,
        "stance": index.stance,
        "p": [round(100 * p) for p in index.p_for],
        "setBy": [_SET_BY.index(each) for each in index.set_by],
        "kind": index.kind,
        "original": index.original,
        "parent": index.parent,
        "relation": index.relation,
        "by": [vars(grouping) for grouping in index.by],
        "sets": [{"title": each.title, "items": list(each.items)} for each in index.linked],
        "reasons": reasons,
        "gives": {row: sorted(numbers) for row, numbers in index.gives.items()},
        "reasonsSet": index.reasons_set,
        "sample": _to_ask(summary),
        "places": _places(summary, index),
        # Corrections carry these, so that they cannot land on other comments.
        "lengths": [len(text) for text in summary.comments["text"]],
    }


def _places(summary: "Summary", index: Index) -> dict[int, str]:
    """Return how corrections name each comment whose id is masked, or is not its alone."""
    ids = summary.comments["id"].tolist()
    times = Counter(ids)
    rows = [row for row, id in enumerate(ids) if times[id] > 1 or index.id[row] != id]
    return {row: discussions.place_of(row) for row in rows}


def _to_ask(summary: "Summary") -> list[int]:
    """Return the sample's rows, without those whose writers ticked a side themselves."""
    sources = summary.comments["set_by"]
    return [row for row in summary.to_check(_LARGEST_SAMPLE).index if sources[row] != "answer"]
