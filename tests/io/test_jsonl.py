import json

import numpy as np
import pytest

from skarg.io import read_jsonl, write_jsonl
from skarg.structures import Component, Document, Link

RECORD = {
    "version": 1,
    "id": "d",
    "text": "Act. Delay costs.",
    "components": [
        {"start": 0, "end": 3, "label": "Claim", "probability": 0.0, "text": "Act"},
        {"start": 5, "end": 16, "label": "Premise", "text": "Delay costs"},
    ],
    "links": [{"source": 1, "target": 0, "label": "supports"}],
}
LINE = json.dumps(RECORD)
DOCUMENT = Document(
    "Act. Delay costs.",
    [Component(0, 3, "Claim", probability=0), Component(5, 16, "Premise")],
    [Link(1, 0, "supports")],
    id="d",
)


def read(folder, content):
    (folder / "a.jsonl").write_bytes(content.encode())
    return read_jsonl(folder)


def test_the_format_of_version_1(tmp_path):
    write_jsonl([DOCUMENT], tmp_path / "a.jsonl")
    assert json.loads((tmp_path / "a.jsonl").read_text()) == RECORD


@pytest.mark.parametrize(
    "content",
    [
        f"{LINE}\n{LINE}",
        f"\ufeff{LINE}\r\n\r\n\ufeff{LINE}\r\n",
        json.dumps(RECORD, indent=2) * 2,
        json.dumps([RECORD, RECORD]),
        json.dumps(json.loads(LINE, parse_int=float)) * 2,
    ],
    ids=["plain", "windows", "indented", "array", "floats"],
)
def test_layouts(tmp_path, content):
    assert read(tmp_path, content) == [DOCUMENT, DOCUMENT]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "format version is 2"),
        ('"links"', '"lnks"', "unknown key 'lnks'"),
        ('"start": 5, ', "", "component 1 has no 'start'"),
        ('"start": 5', '"start": "5"', "must be an integer"),
        ('"start": 5', '"start": 6', "quotes 'Delay costs', but .* 'elay costs'"),
        ('"source": 1', '"source": 2', "only 2 components"),
        ("}]}", "", "not valid JSON"),
        ('"id": "d"', '"attributes": ' + '{"a":' * 60 + "1" + "}" * 60, "nested deeper"),
    ],
)
def test_errors_name_file_and_line(tmp_path, old, new, message):
    with pytest.raises(ValueError, match=rf"a\.jsonl, line 2.*{message}"):
        read(tmp_path, f"{LINE}\n{LINE.replace(old, new)}")


def test_odd_characters_and_numpy_values(tmp_path):
    document = Document("a\u2028b\0\ud800", attributes={"n": np.int64(3)})
    write_jsonl([document], tmp_path / "a.jsonl")
    assert len((tmp_path / "a.jsonl").read_text().splitlines()) == 1
    assert read_jsonl(tmp_path) == [document]


@pytest.mark.parametrize("value", [{1, 2}, float("nan")])
def test_what_json_cannot_hold_is_refused(tmp_path, value):
    with pytest.raises(ValueError, match="Cannot write document 1 as JSON Lines"):
        write_jsonl([DOCUMENT, Document("", attributes={"x": value})], tmp_path / "a.jsonl")
    assert list(tmp_path.iterdir()) == []
