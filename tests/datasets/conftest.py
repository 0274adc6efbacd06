import io
import zipfile
from dataclasses import replace

import pytest

from skarg.datasets._catalog import CORPORA


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path_factory):
    """Give each test an empty cache, and take the real download addresses away."""
    for name, corpus in list(CORPORA.items()):
        monkeypatch.setitem(CORPORA, name, replace(corpus, url=None))
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("SKARG_CACHE", str(folder))
    return folder


@pytest.fixture
def no_corpora(monkeypatch):
    monkeypatch.delenv("SKARG_DATA", raising=False)


@pytest.fixture
def zipped():
    def build(files):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return buffer.getvalue()

    return build


@pytest.fixture
def write(tmp_path):
    def write_files(files, folder="corpus"):
        for name, content in files.items():
            file = tmp_path / folder / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / folder

    return write_files
