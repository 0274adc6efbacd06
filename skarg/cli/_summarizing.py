"""``skarg summarize``: from the input and the options to a summary of each question."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from skarg import discussions
from skarg.cli._settings import Reading
from skarg.cli._sources import table_of_documents, texts
from skarg.io import Table, visible_part


@dataclass(frozen=True)
class Request:
    """What the command asks for. ``ask`` has columns of answers, each perhaps with a closed one."""

    topic: str
    question: str
    ask: list[tuple[str, str | None]]
    by: list[str]
    id: str | None
    reply_to: str | None
    stance: str | None
    answers: Mapping[str, str] | None
    reasons: Path | None
    corrections: list[Path]
    scorer: str | None
    attachments: str | None


def read_and_summarize(name: str, reading: Reading, request: Request) -> list[discussions.Summary]:
    """Open the input, find its columns by either row of its header, and summarize each question."""
    if request.ask:
        first = request.ask[0][0]
        reading = replace(reading, text=int(first) if first.isdecimal() else first)
    roles = [request.id, request.reply_to, request.stance, request.attachments]
    with texts(name, reading) as source:
        table = source if isinstance(source, Table) else table_of_documents(source, name)
        needed = [*request.by, *roles, *chain(*request.ask)]
        frame = discussions.table_frame(visible_part(table, needed))
    by = list(map(table.main_name, request.by))
    id, reply_to, stance, attachments = (each and table.main_name(each) for each in roles)
    discussions.find_columns(frame, table.text, by, id, reply_to, stance, on_command_line=True)
    if attachments:
        column = discussions.find_column(frame, "attachments", attachments, on_command_line=True)
        folder = Path(name).expanduser().parent
        frame[table.text] = discussions.with_attachments(frame[table.text], frame[column], folder)

    def find(wanted: str | None) -> Hashable:
        return wanted and discussions.find_column(frame, "ask", table.main_name(wanted), True)

    questions = [
        discussions.asked_in(frame, find(text), find(closed), request.answers)
        for text, closed in request.ask
    ]
    if not questions:
        subject = request.topic or request.question
        questions = [discussions.Asked(table.text, stance, subject, bool(request.topic))]
    meant = discussions.share_out(request.corrections, [each.subject for each in questions])
    classifier = request.scorer and discussions.StanceClassifier.pretrained(request.scorer)
    return [
        discussions.summarize(
            frame,
            asked.subject if asked.has_sides else None,
            question=None if asked.has_sides else asked.subject,
            text=asked.text,
            by=by,
            id=id,
            reply_to=reply_to,
            stance=asked.closed,
            answers=request.answers if asked.closed is not None and asked.has_sides else None,
            reasons=request.reasons,
            corrections=corrections,
            classifier=classifier or None,
        )
        for asked, corrections in zip(questions, meant, strict=True)
    ]
