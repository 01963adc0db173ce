"""`eigenlips download grid`, against a loopback server with the Zenodo record's layout."""

import hashlib
import io
import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from eigenlips.corpus import find_words
from eigenlips.corpus.media.containers import find_recordings

API = "/api/records/3625687"
TIMES = b"0 12500 sil\r\n12500 25000 two\r\n"


def archive(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as file:
        for name, content in members.items():
            file.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()


class Record(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pages, self.asked = {}, []

    def publish(self, **archives):
        files = {f"{name}.zip": archive(members) for name, members in archives.items()}
        listing = [
            {"key": key, "size": len(body), "checksum": f"md5:{hashlib.md5(body).hexdigest()}"}
            for key, body in files.items()
        ]
        self.pages = {f"{API}/files/{key}/content": body for key, body in files.items()}
        self.pages[API] = json.dumps({"id": 3625687, "files": listing}).encode()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body = self.server.pages.get(self.path)
        self.send_response(503 if body is None else 200)
        self.end_headers()
        self.wfile.write(body or b"")

    def log_message(self, *arguments):
        pass


@pytest.fixture
def record():
    with Record() as server:
        server.publish(
            alignments={
                "alignments/s1/lgiz4p.align": TIMES.replace(b"two", b"four"),
                "alignments/s2/bbaf2n.align": TIMES,
                "__MACOSX/alignments/s2/._bbaf2n.align": b"\0",
            },
            s1={"s1/bbaf2n.mpg": b"video", "s1/Thumbs.db": b"", "__MACOSX/s1/._bbaf2n.mpg": b""},
            s2={"s2/lgiz4p.mpg": b"video"},
            s3={"s3/pwaq2p.mpg": b"video"},
        )
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def download(cli, record, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    local = ["--record", f"http://127.0.0.1:{record.server_port}{API}", "--cache", "cache"]
    return lambda *arguments, status=0: cli("download", "grid", *local, *arguments, status=status)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_misfiled_alignments_go_to_the_talker_who_said_them(download, tmp_path):
    printed = download("--talker", 1, "--talker", 2)
    assert "CC BY 4.0" in printed and "Cooke" in printed
    assert names(tmp_path / "grid/s1") == ["CREDIT.md", "bbaf2n.align", "bbaf2n.mpg"]
    videos = find_recordings(tmp_path / "grid")
    assert [find_words(video)[0].text for video in videos] == ["two", "four"]


def test_the_cache_serves_without_the_server_and_corrections_stay(download, record, tmp_path):
    download()
    (tmp_path / "grid/s1/bbaf2n.align").write_text("corrected")
    (tmp_path / "grid/s1/bbaf2n.mpg").unlink()
    record.asked.clear()
    download()
    assert not record.asked
    assert (tmp_path / "grid/s1/bbaf2n.align").read_text() == "corrected"
    assert (tmp_path / "grid/s1/bbaf2n.mpg").read_bytes() == b"video"


def test_a_cut_download_is_discarded_and_a_damaged_cache_fetched_again(download, record, tmp_path):
    page = f"{API}/files/s1.zip/content"
    whole, record.pages[page] = record.pages[page], record.pages[page][:-10]
    assert "checksum" in download(status=2)
    assert not (tmp_path / "grid").exists() and not (tmp_path / "cache/s1.zip").exists()
    record.pages[page] = whole
    (tmp_path / "cache/s1.zip").write_bytes(b"damaged")
    download()
    assert (tmp_path / "grid/s1/bbaf2n.mpg").read_bytes() == b"video"


def test_an_archive_writes_nothing_outside_the_folder(download, record, tmp_path):
    videos = {"../../bbaf2n.mpg": b"video", "../../..\\x.mpg": b"", "../../run.py": b""}
    record.publish(alignments={"../bbaf2n.align": TIMES}, s1=videos)
    download("-o", "a/b")
    written = {p.relative_to(tmp_path / "a").as_posix() for p in (tmp_path / "a").rglob("*.*")}
    assert written == {"b/s1/CREDIT.md", "b/s1/bbaf2n.align", "b/s1/bbaf2n.mpg"}
    assert names(tmp_path) == ["a", "cache"]


@pytest.mark.parametrize(
    ("talker", "message"),
    [(21, "no video of talker 21"), (4, "lists no s4.zip"), (3, "has the word times")],
)
def test_a_talker_that_cannot_be_had(download, tmp_path, talker, message):
    assert message in download("--talker", talker, status=2)
    assert not (tmp_path / "grid").exists()


@pytest.mark.parametrize(
    ("page", "body", "message"),
    [
        (API, None, "cannot be reached"),
        (API, b"<html>Sign in to the network</html>", "did not answer with a Zenodo record"),
        (f"{API}/files/s1.zip/content", None, "could not be fetched"),
    ],
)
def test_a_server_that_fails(download, record, page, body, message):
    record.pages[page] = body
    assert message in download(status=2)


def test_init_and_import_take_the_folder(download, record, cli, data):
    clips = sorted((data / "grid/s1-original").glob("*.mpg"))[:2]
    times = [clip.with_suffix(".align") for clip in clips]
    record.publish(
        alignments={f"alignments/s1/{path.name}": path.read_bytes() for path in times},
        s1={f"s1/{path.name}": path.read_bytes() for path in clips},
    )
    download("--talker", 1)
    cli("init", "study", "--recordings", "grid/s1")
    printed = cli("import", "study", "--jobs", 1)
    assert "2 recordings" in printed and "0 left out" in printed
