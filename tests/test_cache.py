import io
import os
import sqlite3
from contextlib import closing

import pytest
from joblib import Parallel, delayed

from skarg._utils.cache import cached_map
from skarg._utils.progress import progress_bar


def shout(texts, cache, seen=None, namespace="test", times=1):
    def compute(chunk):
        if seen is not None:
            seen.extend(chunk)
        return [text.upper().encode() * times for text in chunk]

    return cached_map(
        compute, texts, namespace=namespace, cache=cache, description="", verbose=False
    )


def test_each_text_is_computed_once_for_each_model(tmp_path):
    seen = []
    assert shout(["b", "a", "b"], tmp_path, seen) == [b"B", b"A", b"B"]
    assert shout(["c", "a"], tmp_path, seen) == [b"C", b"A"]
    assert seen == ["b", "a", "c"]
    shout(["a"], tmp_path, seen, namespace="another model")
    assert seen[3:] == ["a"]


def test_long_texts_are_computed_a_few_at_a_time():
    chunks = []

    def compute(chunk):
        chunks.append(chunk)
        return [text.encode() for text in chunk]

    texts = [f"{n:100000}" for n in range(9)] + list(map(str, range(600)))
    found = cached_map(compute, texts, namespace="", cache=False, description="", verbose=False)
    assert found == [text.encode() for text in texts]
    assert max(map(len, chunks)) == 512
    assert max(len("".join(chunk)) for chunk in chunks) < 300_000


def test_false_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("SKARG_CACHE", str(tmp_path))
    assert shout(["a"], False) == [b"A"]
    assert not list(tmp_path.iterdir())


def test_the_size_is_bounded_and_the_oldest_go_first(tmp_path, monkeypatch):
    monkeypatch.setenv("SKARG_CACHE_MB", "1")
    for start in range(0, 400, 10):
        shout([f"{n:04}" for n in range(start, start + 10)], tmp_path, times=2500)
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) < 1.3 * 2**20
    seen = []
    shout(["0000", "0399"], tmp_path, seen)
    assert seen == ["0000"]


def test_a_damaged_file_starts_afresh(tmp_path):
    shout(["a"], tmp_path)
    next(tmp_path.iterdir()).write_bytes(b"not a database" * 100)
    with pytest.warns(UserWarning, match="damaged"):
        assert shout(["a"], tmp_path) == [b"A"]
    seen = []
    shout(["a"], tmp_path, seen)
    assert seen == []


def test_a_damaged_value_is_computed_again(tmp_path):
    shout(["a"], tmp_path)
    with closing(sqlite3.connect(next(tmp_path.iterdir()))) as database, database:
        database.execute("UPDATE entries SET value = x'5a'")
    assert shout(["a"], tmp_path) == [b"A"]


def test_an_unusable_folder_only_warns(tmp_path):
    (tmp_path / "file").touch()
    with pytest.warns(UserWarning, match="SKARG_CACHE") as caught:
        assert shout(["a"], tmp_path / "file" / "cache") == [b"A"]
    assert caught[0].filename == __file__


def test_an_interrupted_run_keeps_its_finished_chunks(tmp_path):
    texts, calls = [f"{n:03}" for n in range(600)], []

    def compute(chunk):
        calls.append(chunk)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return [b""] * len(chunk)

    with pytest.raises(KeyboardInterrupt):
        cached_map(compute, texts, namespace="test", cache=tmp_path, description="", verbose=False)
    seen = []
    shout(texts, tmp_path, seen)
    assert seen == calls[1]


def test_processes_fill_it_at_once(tmp_path):
    def fill(start):
        for n in range(start, start + 60):
            shout([f"t{n}"], os.fspath(tmp_path))

    Parallel(n_jobs=2)(delayed(fill)(start) for start in (0, 30))
    seen = []
    assert shout([f"t{n}" for n in range(90)], tmp_path, seen) == [b"T%d" % n for n in range(90)]
    assert seen == []


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Notebook(io.StringIO):
    __module__ = "ipykernel.iostream"


def progress_in(stream, steps, monkeypatch, verbose=True):
    """Return what is written for ``steps`` steps that take one second each."""
    clock = [0]
    monkeypatch.setattr("tqdm.std.time", lambda: clock[0])
    monkeypatch.setattr("sys.stderr", stream)
    with progress_bar(steps, "Parsing", verbose) as progress:
        for _ in range(steps):
            clock[0] += 1
            progress.update()
    return stream and stream.getvalue()


def test_a_log_gets_a_few_plain_lines_from_a_long_run(monkeypatch):
    log = progress_in(io.StringIO(), 3600, monkeypatch)
    assert log.replace("\n", "").isprintable()
    lines = log.splitlines()
    assert " 10/3600 " in lines[0]
    assert " 3600/3600 " in lines[-1]
    assert 30 < len(lines) < 60


def test_a_short_or_silent_run_writes_nothing(monkeypatch):
    assert progress_in(io.StringIO(), 9, monkeypatch) == ""
    assert progress_in(io.StringIO(), 99, monkeypatch, verbose=False) == ""
    assert progress_in(None, 99, monkeypatch) is None


@pytest.mark.parametrize("stream", [Terminal, Notebook])
def test_a_terminal_or_notebook_gets_a_bar(stream, monkeypatch):
    shown = progress_in(stream(), 5, monkeypatch)
    assert "\rParsing" in shown
    assert "\n" not in shown
