"""Finding, unpacking and downloading."""

import hashlib
import stat
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pooch
import pytest

from skarg.datasets import _archives, load_abstrct, load_ukp
from skarg.datasets._catalog import CORPORA
from skarg.io._shared import _limits

pytestmark = [
    pytest.mark.usefixtures("no_corpora"),
    pytest.mark.filterwarnings("ignore:.*the published corpus has"),
]


def corpus(word="Go"):
    stem = "data/dev/neoplasm_dev/1"
    return {f"{stem}.txt": word, f"{stem}.ann": f"T1\tClaim 0 {len(word)}\t{word}\n"}


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.send_response(self.server.status)
        if self.server.length:
            self.send_header("Content-Length", str(self.server.length))
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *args):
        pass


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.requests = 0
    thread = threading.Thread(target=server.serve_forever, args=(0.01,))
    thread.start()

    def publish(body, status=200, length=None, sha256=None, inner=None):
        server.body, server.status, server.length = body, status, length
        url = f"http://127.0.0.1:{server.server_port}/release.zip"
        entry = replace(CORPORA["abstrct"], url=url, sha256=sha256, inner_sha256=inner or {})
        monkeypatch.setitem(CORPORA, "abstrct", entry)
        return server

    yield publish
    server.shutdown()
    server.server_close()
    thread.join()


def test_path_comes_before_skarg_data_before_download(write, serve, zipped, monkeypatch):
    server = serve(zipped(corpus("Remote")))
    monkeypatch.setenv("SKARG_DATA", str(write(corpus("Home"), "home/abstrct").parent))
    assert load_abstrct("dev", write(corpus("Given"))).data == ["Given"]
    assert load_abstrct("dev").data == ["Home"]
    with pytest.warns(UserWarning, match="other holds no file like .*; reading .*home"):
        assert load_abstrct("dev", write({"a.txt": ""}, "other")).data == ["Home"]
    assert server.requests == 0


@pytest.mark.parametrize("name", ["abstrct.zip", "release.zip", "abstrct/any name.ZIP"])
def test_a_zip_under_skarg_data_is_found_and_left_alone(name, write, serve, zipped, monkeypatch):
    serve(b"", status=404)
    home = write({name: zipped(corpus())})
    monkeypatch.setenv("SKARG_DATA", str(home))
    assert load_abstrct("dev").data == ["Go"]
    assert files_in(home) == [home / name]


def test_a_changed_zip_is_unpacked_again(write, zipped):
    for word in ("Old", "New"):
        assert load_abstrct("dev", write({"a.zip": zipped(corpus(word))}) / "a.zip").data == [word]


def test_only_the_right_zip_of_a_folder_is_unpacked(write, zipped, cache):
    litter = {"__MACOSX/data/dev/neoplasm_dev/._1.ann": b"\0", "data/.DS_Store": b"\0"}
    files = {"a.zip": b"junk", "b.zip": zipped({"x": "y"}), "c.zip": zipped(corpus() | litter)}
    assert load_abstrct("dev", write(files)).data == ["Go"]
    assert sorted(file.name for file in files_in(cache)) == ["1.ann", "1.txt"]


def test_a_mistyped_path_is_not_replaced_by_a_download(tmp_path, serve, zipped):
    server = serve(zipped(corpus()))
    with pytest.raises(FileNotFoundError, match="typo does not exist"):
        load_abstrct("dev", tmp_path / "typo")
    assert server.requests == 0


def test_a_corpus_that_may_not_be_downloaded_says_where_to_get_and_put_it(tmp_path, monkeypatch):
    monkeypatch.setenv("SKARG_DATA", str(tmp_path))
    with pytest.raises(FileNotFoundError, match="terms allow no download") as error:
        load_ukp()
    assert "tudatalib/2345" in str(error.value)
    assert f"put it in {tmp_path / 'ukp_sentential'}" in str(error.value)


def test_a_download_is_verified_and_happens_once(serve, zipped):
    body = zipped(corpus())
    server = serve(body, length=len(body), sha256=hashlib.sha256(body).hexdigest())
    assert load_abstrct("dev").data == load_abstrct("dev").data == ["Go"]
    assert server.requests == 1


def test_a_download_shows_its_progress_and_nothing_else(serve, zipped, monkeypatch, capsys, caplog):
    monkeypatch.setattr("skarg._utils.progress._SECONDS_BETWEEN_LINES", 1e-9)
    monkeypatch.setattr(pooch.get_logger(), "handlers", [caplog.handler])
    serve(body := zipped(corpus()))
    load_abstrct("dev")
    assert capsys.readouterr().err.startswith(f"Downloading release.zip: {len(body)}B ")
    assert not caplog.records


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("cut", "IncompleteRead"),
        ("cut with no length", "not a zip"),
        ("login page", "not a zip"),
        ("not found", "404"),
        ("checksum", "SHA256"),
        ("inner checksum", "SHA256 hash of inner.zip"),
        ("other corpus", "holds no file like"),
    ],
)
def test_a_failed_download_leaves_nothing_and_can_be_retried(fault, cause, serve, zipped, cache):
    inner = zipped(corpus())
    body = zipped({"inner.zip": inner})
    faults = {
        "cut": {"body": body[:100], "length": len(body)},
        "cut with no length": {"body": body[:100]},
        "login page": {"body": b"<html>Sign in</html>"},
        "not found": {"body": b"", "status": 404},
        "checksum": {"body": body, "sha256": "0" * 64},
        "inner checksum": {"body": body, "inner": {"inner.zip": "0" * 64}},
        "other corpus": {"body": zipped({"a.txt": ""})},
    }
    serve(**faults[fault])
    with pytest.raises(FileNotFoundError, match=f"Get AbstRCT from .*SKARG_DATA.*{cause}"):
        load_abstrct("dev")
    assert list((cache / "corpora").iterdir()) == []
    serve(body, inner={"inner.zip": hashlib.sha256(inner).hexdigest()})
    assert load_abstrct("dev").data == ["Go"]


def test_a_download_is_limited_in_size(serve, zipped, monkeypatch):
    monkeypatch.setattr(_archives, "MAX_DOWNLOAD_BYTES", 100)
    serve(zipped(corpus()))
    with pytest.raises(FileNotFoundError, match="larger than 100 bytes"):
        load_abstrct("dev")


@pytest.mark.parametrize("name", ["../out", "a/../../out", "..\\out", "C:/out", "{tmp}/out"])
def test_an_archive_cannot_write_outside_its_folder(name, write, zipped, cache, tmp_path):
    inner = zipped({name.format(tmp=tmp_path): "x"})
    path = write({"a.zip": zipped(corpus() | {"inner.zip": inner})}) / "a.zip"
    with pytest.raises(ValueError, match=r"inner\.zip in a\.zip holds .* outside its folder"):
        load_abstrct("dev", path)
    assert files_in(cache) == []
    assert files_in(tmp_path) == [path]


def test_links_clashes_and_deep_nesting_are_refused(write, zipped):
    link = zipfile.ZipInfo("link")
    link.external_attr = stat.S_IFLNK << 16
    deep = zipped({"b.zip": zipped({"c.zip": zipped({"x": ""})})})
    for extra, message in [
        ({link: "elsewhere"}, "symbolic link"),
        ({"x": "", "x/y": ""}, "twice"),
        ({"a.zip": deep}, "nested more than 3"),
    ]:
        with pytest.raises(ValueError, match=message):
            load_abstrct("dev", write({"a.zip": zipped(corpus() | extra)}))


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [("MAX_UNPACKED_BYTES", 15_000, "and 15,000"), ("MAX_ARCHIVE_FILES", 5, "limits are 5")],
)
def test_limits_count_nested_archives_together(limit, value, message, write, zipped, monkeypatch):
    monkeypatch.setattr(_limits, limit, value)
    inner = zipped({"big": "0" * 10_000})
    assert load_abstrct("dev", write({"a.zip": zipped(corpus() | {"b.zip": inner})})).data == ["Go"]
    with pytest.raises(ValueError, match=message):
        load_abstrct("dev", write({"a.zip": zipped(corpus() | {"b.zip": inner, "c.zip": inner})}))


def test_a_damaged_zip_is_named_and_leaves_nothing(write, zipped, cache):
    body = zipped(corpus())
    at = body.index(b"1.ann") + 8
    for damaged in (body[:-30], body[:at] + b"\xff\xff" + body[at + 2 :]):
        with pytest.raises(ValueError, match=r"a\.zip is not a readable zip"):
            load_abstrct("dev", write({"a.zip": damaged}))
        assert files_in(cache) == []


def test_the_loser_of_a_race_keeps_the_winners_files(tmp_path):
    folder = tmp_path / "corpus"
    with _archives.building(folder) as slow:
        (slow / "file").write_text("slow")
        with _archives.building(folder) as quick:
            (quick / "file").write_text("quick")
    assert [file.read_text() for file in files_in(tmp_path)] == ["quick"]
