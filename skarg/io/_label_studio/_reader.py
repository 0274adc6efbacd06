"""Reading Label Studio's JSON and JSON-MIN exports."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from skarg._utils.warning import warn
from skarg.io._shared._annotators import Standing, Version, choose
from skarg.io._shared._edges import Edge, resolve_edges
from skarg.io._shared._json import Json, errors_at, filled, get, json_records
from skarg.io._shared._labels import LABEL, UNNAMED_LINK, label_attribute
from skarg.io._shared._offsets import Mention, locate
from skarg.io._shared._reading import InputFile, StrPath, input_files, read_all
from skarg.structures import Component, Document, is_unannotated

_BOOKKEEPING = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement")
_CLASSIFYING = ("choices", "taxonomy")
_ADDRESS = re.compile(r"(\w+://|www\.|/)\S*")


class _Work(NamedTuple):
    """An annotation or a prediction of a task, or with no results the bare task."""

    place: str
    task: Json
    user: str | None
    standing: Standing
    results: list[Json]


def read_label_studio(
    path: StrPath,
    *,
    annotator: str | int | None = None,
    text: str | None = None,
    encoding: str | None = None,
    on_error: str = "raise",
) -> list[Document]:
    """Read the JSON or JSON-MIN that the annotation tool Label Studio exports.

    :doc:`The manual </docs/reference/formats>` says how regions, relations and choices are read. A
    task's other data become attributes, and several choices become a list.

    Cancelled annotations and drafts are never read, and predictions only when ``annotator`` names
    them. A task that nobody has submitted has no components, and its ``attributes["annotated"]`` is
    False, so that training and scoring leave it out.

    Parameters
    ----------
    path : str or path-like
        A file, or a folder or zip archive of ``.json`` and ``.jsonl`` files.
    annotator : str or int, optional
        Whose work to read: a user's e-mail address or number, as the export gives it, or the
        ``model_version`` of predictions. By default it is the annotation marked as ground truth, or
        else that of whoever annotated the task. It is an error if several did and differ.
    text : str, optional
        The key of the text in a task's ``data``. By default the labels' quotes and names tell it.
    encoding : str, optional
        The files' encoding, needed only if it is not UTF-8, UTF-16, UTF-32 or Windows-1252.
    on_error : {"raise", "skip"}, default="raise"
        Whether faulty files are an error, or are named in a warning while the others are read.

    Returns
    -------
    list of Document
        One for each task, however many people annotated it.
    """
    files = input_files(path, (".json", ".jsonl"))
    versions = read_all(files, lambda file: parse_tasks(file, encoding, text), on_error)
    documents = choose(versions, annotator, path)
    models = {str(each.annotator) for each in versions if each.standing == Standing.SUGGESTED}
    if models and all(map(is_unannotated, documents)):
        warn(
            f"{path} holds no annotations, only the predictions of {sorted(models)}. To read "
            "those, name the model with annotator=NAME (--read annotator=NAME)."
        )
    return documents


def parse_tasks(file: InputFile, encoding: str | None, text: str | None) -> Iterator[Version]:
    """Yield each task bare, and then as each of its annotations and predictions has it."""
    works: list[_Work] = []
    for place, record in json_records(file, encoding):
        with errors_at(place):
            works += list(_works(place, _as_task(record)))

    found = [each for work in works for each in work.results if isinstance(each, dict)]
    questions = {str(each.get("from_name")) for each in found if _classifies_text(each)}
    names = {questions.pop(): LABEL} if len(questions) == 1 else {}
    with errors_at(file.name):
        key = text or _text_key(works)

    for place, task, user, standing, results in works:
        with errors_at(place):
            words = get(task["data"], key, str)
            document = _document(words, results, names, standing == Standing.SUGGESTED)
        others = {name: value for name, value in task["data"].items() if name != key}
        id = others.pop("id", task.get("id"))
        name = None if id is None else str(id)
        document = replace(document, id=name, attributes=others | document.attributes)
        same = place if task.get("id") is None else (str(task["id"]), words)
        yield Version(same, user, standing, document)


def _works(place: str, task: Json) -> Iterator[_Work]:
    """Yield the bare task, and the latest of each person's and each model's versions."""
    get(task, "data", dict)
    yield _Work(place, task, None, Standing.UNANNOTATED, [])
    # An export lists predictions by their number only, unless asked for more.
    listed = [
        (kind, work)
        for kind in ("annotations", "completions", "predictions")
        for work in get(task, kind, list, default=[])
        if type(work) is not int
    ]
    latest = {}
    for kind, work in sorted(listed, key=lambda pair: _time(pair[1])):
        if work.get("was_cancelled") or work.get("skipped"):
            continue
        if kind == "predictions":
            standing = Standing.SUGGESTED
            user = work.get("model_version") or kind
        else:
            standing = Standing.FINAL if work.get("ground_truth") else Standing.ANNOTATED
            user = work.get("completed_by")
        if isinstance(user, dict):
            user = user.get("email") or user.get("id")
        name = None if user is None else str(user)
        results = get(work, "result", list, default=[])
        latest[name, standing] = _Work(place, task, name, standing, results)
    yield from latest.values()


def _time(work: object) -> str:
    if not isinstance(work, dict):
        raise ValueError(f"expected an annotation or a prediction; got {work!r:.80}.")
    return str(work.get("updated_at") or work.get("created_at") or "")


def _classifies_text(result: Json) -> bool:
    value = result.get("value")
    return result.get("type") in _CLASSIFYING and isinstance(value, dict) and "start" not in value


def _as_task(record: Json) -> Json:
    """Return a task in full, given one in full, a row of JSON-MIN, or a storage's annotation."""
    if "result" in record and isinstance(record.get("task"), dict):
        return dict(record["task"], annotations=[record])
    if isinstance(record.get("data"), dict):
        return record
    data = {}
    results = []
    for key, value in record.items():
        if isinstance(value, dict) and "choices" in value:
            results.append({"from_name": key, "type": "choices", "value": value})
        elif isinstance(value, list) and value and all(isinstance(v, dict) for v in value):
            results += [{"from_name": key, "value": region} for region in value]
        elif key not in ("id", *_BOOKKEEPING):
            data[key] = value
    work = record | {"result": results, "completed_by": record.get("annotator")}
    is_annotated = results or record.get("annotation_id")
    return {"id": record.get("id"), "data": data, "annotations": [work] if is_annotated else []}


def _answer(value: Json) -> object:
    """Return what was chosen, typed or rated."""
    for key in (*_CLASSIFYING, "text"):
        if isinstance(value.get(key), list):
            # A taxonomy's answer is a path from its root.
            answers = ["/".join(map(str, a)) if isinstance(a, list) else a for a in value[key]]
            return label_attribute(answers).get(LABEL)
    return value.get("rating", value.get("number", value))


def _document(
    text: str, results: list[Json], names: dict[str, str], is_predicted: bool
) -> Document:
    regions = []
    relations = []
    attributes = {}
    details: dict[str, Json] = defaultdict(dict)
    for i, given in enumerate(results):
        # A NUL marks the stand-in for a missing id.
        id = str(get(given, "id", str, int, default=f"\0{i}"))
        # A suggestion keeps its score when a person accepts it, although it is then no guess.
        result = given if is_predicted else given | {"score": None}
        if result.get("type") == "relation":
            relations.append(result)
            continue
        value = get(result, "value", dict)
        name = str(result.get("from_name"))
        if "startOffset" in value or "x" in value:
            raise ValueError(
                f"{name!r} labels HTML, paragraphs or pictures. skarg reads labels on a <Text> tag."
            )
        if "start" not in value:
            attributes[names.get(name, name)] = _answer(value)
        elif "labels" not in value:
            details[id][name] = _answer(value)
        else:
            span = get(value, "start", int), get(value, "end", int)
            quote = value["text"] if isinstance(value.get("text"), str) else None
            mention = Mention(f"result {i}", [span], quote)
            labels = get(value, "labels", list) or [name]
            regions += [(id, mention, label, result.get("score")) for label in labels]
    mentions = [mention for _, mention, _, _ in regions]
    located = [mention.spans for mention in mentions]
    if any(mention.quote for mention in mentions):
        text, located = locate(text, mentions)
    components: list[Component] = []
    index: dict[str, int] = {}
    for (id, _, label, score), ((start, end),) in zip(regions, located, strict=True):
        # A region with several labels is a component for each, and links go to the first.
        is_first = index.setdefault(id, len(components)) == len(components)
        own_id = id if is_first and "\0" not in id else None
        chance = _probability(score)
        part = Component(start, end, label, id=own_id, attributes=details[id], probability=chance)
        components.append(part)
    stray = [name for id in details.keys() - index.keys() for name in details[id]]
    if stray:
        warn(f"Left out {sorted(set(stray))} on spans that have no label.")
    links = resolve_edges(list(_edges(relations)), index)
    return Document(text, components, links, attributes=filled(**attributes))


def _edges(relations: list[Json]) -> Iterator[Edge]:
    for k, relation in enumerate(relations):
        ends = tuple(str(get(relation, key, str, int)) for key in ("from_id", "to_id"))
        ways = {"left": [ends[::-1]], "bi": [ends, ends[::-1]]}
        chance = _probability(relation.get("score"))
        for label in get(relation, "labels", list, default=[]) or [UNNAMED_LINK]:
            for source, target in ways.get(str(relation.get("direction")), [ends]):
                yield Edge(f"relation {k}", None, source, target, label, {}, probability=chance)


def _probability(score: object) -> float | None:
    return score if isinstance(score, int | float) and 0 <= score <= 1 else None


def _text_key(works: list[_Work]) -> str:
    """Return the one key that holds the text in the data of all tasks.

    A result names its ``<Text>`` tag, but the export does not say which key that tag shows.
    """
    tasks = [work.task["data"] for work in works]
    results = [(work.task["data"], result) for work in works for result in work.results]
    labelled = [(data, result) for data, result in results if isinstance(result, dict)]
    keys = list(dict.fromkeys(key for data in tasks for key in data if isinstance(data[key], str)))
    quoted = Counter(key for data, result in labelled for key in _quoted_keys(data, result))
    if quoted:
        most = max(quoted.values())
        keys = [key for key in keys if quoted[key] == most]
    tags = [result.get("to_name") for _, result in labelled]
    named = [str(name) for name in [*tags, "text"] if name in keys][:1]
    worded = [key for key in keys if key != "id" and not _holds_addresses(tasks, key)]
    # A tag may show the file behind an address, so the words beside it need not be the text.
    for name in named:
        is_filled = any(data.get(name) for data in tasks)
        if not (worded and is_filled and _holds_addresses(tasks, name)):
            return name
    if len(named + worded) > 1:
        raise ValueError(
            f"the text may be under any of the keys {named + worded}. Name it with text= (--text)."
        )
    return worded[0] if worded else "text"


def _quoted_keys(data: Json, result: Json) -> list[str]:
    """Return the keys whose values hold the words that a labelled region quotes."""
    value = result.get("value")
    if not isinstance(value, dict) or not isinstance(value.get("text"), str):
        return []
    words = value["text"].replace("\\n", " ").split()
    return [
        key
        for key, text in data.items()
        if isinstance(text, str) and all(word in text for word in words)
    ]


def _holds_addresses(tasks: list[Json], key: str) -> bool:
    return all(_ADDRESS.fullmatch(str(data[key])) for data in tasks if data.get(key))
