"""Writing tasks that Label Studio imports with their pre-annotations."""

from collections.abc import Iterable

from skarg.io._label_studio._reader import parse_tasks
from skarg.io._shared._annotators import Standing
from skarg.io._shared._json import Json, filled, to_json
from skarg.io._shared._labels import LABEL, text_labels
from skarg.io._shared._reading import InputFile, StrPath
from skarg.io._shared._writing import unique_ids, write_together
from skarg.structures import ANNOTATED, Document, is_unannotated, marked


def write_label_studio(
    documents: Iterable[Document],
    path: StrPath,
    *,
    text: str = "text",
    labels: str = "label",
    choices: str = "choice",
    model_version: str | None = "skarg",
) -> None:
    """Write documents to one JSON file, which Label Studio imports as pre-annotated tasks.

    :doc:`The manual </docs/reference/formats>` shows the labelling setup that they need. What Label
    Studio cannot hold is named in a warning.

    Parameters
    ----------
    documents : iterable of Document
        The documents to write. ``attributes["label"]`` is the label of the whole text. The id and
        the other attributes go into the task's ``data``.
    path : str or path-like
        The file to write.
    text : str, default="text"
        The name of the setup's ``<Text>`` tag, and the key of the text in ``data``.
    labels : str, default="label"
        The name of the setup's ``<Labels>`` tag, which labels components.
    choices : str, default="choice"
        The name of the setup's ``<Choices>`` tag, which labels the whole text.
    model_version : str or None, default="skarg"
        The name under which the predictions show. None writes finished annotations instead, except
        for documents whose ``attributes["annotated"]`` is False. :func:`read_label_studio` reads
        predictions only if it is given this name as ``annotator``.
    """

    def result(id: str, kind: str, value: Json) -> Json:
        name = labels if kind == "labels" else choices
        return {"id": id, "from_name": name, "to_name": text, "type": kind, "value": value}

    def render(document: Document) -> str:
        *ids, spare = unique_ids([*(c.id for c in document.components), None], "r", r"[\w-]+")
        shown = {i: c for i, c in enumerate(document.components) if c.start < c.end}
        results = []
        for i, c in shown.items():
            span = {"start": c.start, "end": c.end, "text": document.text[c.start : c.end]}
            region = result(ids[i], "labels", span | {"labels": [c.label]})
            results.append(region | filled(score=c.probability))
        results += [
            {"type": "relation", "from_id": ids[link.source], "to_id": ids[link.target]}
            | filled(direction="right", labels=[link.label], score=link.probability)
            for link in document.links
            if link.source in shown and link.target in shown
        ]
        chosen = text_labels(document)
        if chosen:
            results.append(result(spare, "choices", {"choices": chosen}))
        data = {k: v for k, v in document.attributes.items() if k not in (LABEL, "id", ANNOTATED)}
        task: Json = {"data": filled(id=document.id) | data | {text: document.text}}
        if model_version is None and not is_unannotated(document):
            task["annotations"] = [{"result": results}]
        else:
            task["predictions"] = [filled(model_version=model_version) | {"result": results}]
        return to_json(task)

    def parse(file: InputFile) -> list[Document]:
        _, written = parse_tasks(file, "utf-8", text)
        return [marked(written.document, written.standing == Standing.ANNOTATED)]

    write_together(documents, path, "Label Studio", render, parse, ("[\n", ",\n", "\n]\n"))
