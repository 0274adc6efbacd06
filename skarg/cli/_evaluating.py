"""``skarg evaluate``."""

from collections.abc import Iterable

from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from skarg._utils.wording import count
from skarg.cli._labelled import Labelled, read_labelled
from skarg.cli._messages import say
from skarg.cli._models import context_of, is_miner, load_model, model_input
from skarg.cli._output import Rows, Target, write_report
from skarg.cli._records import applied, chunked, context_column
from skarg.cli._settings import Reading
from skarg.cli._statements import has_statements, statement_report
from skarg.metrics import component_f1, relation_f1, respelled, respelled_documents


def evaluate(file: str, name: str, target: Target, reading: Reading) -> None:
    data = read_labelled(name, reading)
    model = load_model(file)
    scores = _miner_scores if is_miner(model) else _classifier_scores
    write_report(target, scores(model, data))


def _classifier_scores(model: BaseEstimator, data: Labelled) -> Rows:
    mapping = respelled(data.labels, model.classes_, data.name)
    truth = [mapping[label] for label in data.labels]
    predicted = list[str]()
    kinds = context_of(model)
    wanted = tuple(kinds)
    spelled = data.columns(wanted, "the model's context")
    frame = data.frame.rename(columns=dict(zip(spelled, wanted, strict=True)))
    say(f"Scoring on {data.summary()}.")

    def inputs(rows: list[int]) -> object:
        part = frame.iloc[rows].astype(object)
        part = part.where(part.notna(), None)
        columns = {name: context_column(part[name], name, kind) for name, kind in kinds.items()}
        return model_input(model, part.assign(**columns))

    def predict(rows: list[int]) -> Iterable[object]:
        return model.predict(inputs(rows))

    texts = frame["text"].tolist()
    for rows in chunked(range(len(frame)), lambda row: len(texts[row])):
        places = [f"{data.name}, text {texts[row]!r:.40}" for row in rows]
        predicted += map(str, applied(predict, rows, places))
    if has_statements(model):
        say(statement_report(model, inputs(list(range(len(frame)))), [*truth]))
    return _label_scores(truth, predicted)


def _label_scores(truth: list[str], predicted: list[str]) -> Rows:
    labels = sorted({*truth, *predicted})
    precision, recall, f1, support = precision_recall_fscore_support(
        truth, predicted, labels=labels, average=None, zero_division=0
    )
    rows = [_scores(*each) for each in zip(labels, precision, recall, f1, support, strict=True)]
    rows.append(_scores("macro", precision.mean(), recall.mean(), f1.mean(), len(truth)))
    accuracy = accuracy_score(truth, predicted)
    rows.append(_scores("micro", accuracy, accuracy, accuracy, len(truth)))
    return rows


def _scores(label: str, precision: float, recall: float, f1: float, n: int) -> dict[str, object]:
    return {
        "label": label,
        "precision": float(precision),
        "recall": float(recall),
        "f1": float(f1),
        "n": int(n),
    }


def _miner_scores(miner: BaseEstimator, data: Labelled) -> Rows:
    gold = respelled_documents(data.as_documents(), miner.classes_, miner.link_classes_, data.name)
    say(f"Scoring on the raw text of {count(len(gold), 'document')}.")
    predicted = []
    for chunk in chunked(gold, lambda document: len(document.text)):
        predicted += applied(miner.predict, chunk, [f"{data.name}, {d.id}" for d in chunk])
    return [
        {
            "what": what,
            "f1_overlap": metric(gold, predicted, match="overlap"),
            "f1_exact": metric(gold, predicted, match="exact"),
            "n": sum(len(getattr(document, field)) for document in gold),
            "n_predicted": sum(len(getattr(document, field)) for document in predicted),
        }
        for what, field, metric in (
            ("components", "components", component_f1),
            ("relations", "links", relation_f1),
        )
    ]
