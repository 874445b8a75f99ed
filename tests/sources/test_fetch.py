"""Every download here comes from the test's own server on loopback."""

import errno
import hashlib
import io
import random
import shlex
import shutil
import tarfile
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from synsight.errors import SynsightError
from synsight.sources import archives, download
from synsight.sources.coco import read_coco
from synsight.sources.images import read_images
from synsight.tasks.fetch import SOURCES, fetch

PHOTO = random.Random(0).randbytes(400_000)


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(name, **fields):
    entry = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(entry, field, value)
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        archive.addfile(entry, io.BytesIO())
    return buffer.getvalue()


RELEASE = zipped({"ADE/images/a.jpg": PHOTO})


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        state = self.server.state
        if (body := state.files.get(self.path.rpartition("/")[2])) is None:
            return self.send_error(404)
        version = f'"{hashlib.sha256(body).hexdigest()}"'
        resumed = state.ranges and self.headers["If-Range"] == version
        start = int(self.headers["Range"][len("bytes=") : -1]) if resumed else 0
        self.send_response(206 if resumed else 200)
        self.send_header("ETag", version)
        self.send_header("Content-Length", str(len(body) - start))
        if resumed:
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        self.end_headers()
        if self.command == "GET":
            state.starts.append(start)
            self.wfile.write(body[start : state.cut])

    do_HEAD = do_GET

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    http = HTTPServer(("127.0.0.1", 0), Handler)
    base = f"http://127.0.0.1:{http.server_port}/"
    folder = tmp_path / "my data"

    def get(name="ade20k", path="release.zip", confirm=lambda question: True):
        return fetch(name, confirm=confirm, folder=folder, url=base + path)

    def mirror(name, *contents):
        """Serve these in place of the makers' files, with sums to match."""
        remotes = []
        for remote, content in zip(SOURCES[name].remotes, contents, strict=True):
            state.files[remote.name] = content
            remotes.append(replace(remote, size=len(content), sha256=hashlib.sha256(content).hexdigest()))
        monkeypatch.setitem(SOURCES, name, replace(SOURCES[name], remotes=tuple(remotes)))

    state = SimpleNamespace(files={"release.zip": RELEASE}, starts=[], cut=None, ranges=True)
    state.get, state.mirror, state.fetched = get, mirror, lambda: list(folder.glob("[!.]*"))
    http.state = state
    threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
    yield state
    http.shutdown()
    http.server_close()


def test_size_and_licence_come_first_and_no_means_no(server, capsys):
    def decline(question):
        shown = capsys.readouterr().err
        assert "967 MB" in shown
        assert "non-commercial" in shown
        return False

    with pytest.raises(SynsightError, match="Nothing was downloaded"):
        server.get(path="", confirm=decline)
    assert (server.starts, server.fetched()) == ([], [])


def test_the_printed_command_reads_what_was_fetched_and_a_second_fetch_is_free(server, capsys):
    instances = '{"images": [{"id": 1, "file_name": "a.jpg"}], "categories": [], "annotations": []}'
    annotations = {"annotations/instances_val2017.json": instances, "annotations/captions_val2017.json": ""}
    server.mirror("coco", zipped({"val2017/a.jpg": PHOTO}), zipped(annotations))
    folder = server.get("coco", "")
    file, images = folder / "annotations" / "instances_val2017.json", folder / "val2017"
    command = shlex.split(capsys.readouterr().err.splitlines()[-1])
    assert command == ["synsight", "ingest", "coco", str(file), "--images", str(images), "--name", "coco"]
    assert len(read_coco(file, images).photos) == 1
    assert {path.name for path in folder.parent.rglob("*.*") if path.is_file()} == {"a.jpg", file.name}
    assert (server.get("coco", ""), server.starts) == (folder, [0, 0])


def test_imagenets_numbered_folders_become_wnids(server):
    server.mirror("imagenet", tarred("imagenetv2-matched-frequency-format-val/134/a.jpeg"))
    assert [photo.label for photo in read_images(server.get("imagenet", "")).photos] == ["n02012849"]


@pytest.mark.parametrize("change", ["none", "new version", "no ranges"])
def test_a_broken_download_leaves_no_data_set_and_resumes_where_it_can(server, change):
    server.cut = 3 * download.CHUNK
    with pytest.raises(SynsightError, match="carries on where it stopped"):
        server.get()
    assert server.fetched() == []
    photo = PHOTO[::-1] if change == "new version" else PHOTO
    if change == "new version":
        server.files["release.zip"] = zipped({"ADE/images/a.jpg": photo})
    server.cut, server.ranges = None, change != "no ranges"
    assert (server.get() / "ADE/images/a.jpg").read_bytes() == photo
    assert server.starts[-1] == (3 * download.CHUNK if change == "none" else 0)


@pytest.mark.parametrize("cut", random.Random(0).sample(range(len(RELEASE)), 20))
def test_after_a_cut_at_any_byte_the_next_fetch_gives_the_files_of_an_undisturbed_one(server, cut):
    server.mirror("ade20k", RELEASE)
    server.cut = cut
    with pytest.raises(SynsightError, match="run the command again"):
        server.get(path="")
    assert server.fetched() == []
    server.cut = None
    folder = server.get(path="")
    files = {path: path.read_bytes() for path in folder.parent.rglob("*.*") if path.is_file()}
    assert files == {folder / "ADE/images/a.jpg": PHOTO}


def test_a_wrong_sum_is_refused_and_the_next_try_starts_afresh(server):
    server.mirror("conceptnet", b"rows")
    name = SOURCES["conceptnet"].remotes[0].name
    server.files[name] = b"junk"
    with pytest.raises(SynsightError, match="wrong SHA-256"):
        server.get("conceptnet", "")
    server.files[name] = b"rows"
    assert (server.get("conceptnet", "") / "assertions.csv.gz").read_bytes() == b"rows"


def test_a_disk_that_fills_leaves_no_data_set_and_keeps_the_download(server, monkeypatch):
    def full(*args):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(SynsightError, match="No space left"):
        patch.setattr(shutil, "copyfileobj", full)
        server.get()
    assert server.fetched() == []
    assert ([server.get()], server.starts) == (server.fetched(), [0])


def test_too_little_room_is_found_before_the_download(server, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=len(RELEASE)))
    with pytest.raises(SynsightError, match="make room"):
        server.get()
    assert server.starts == []


BAD = {
    "parent": (zipped({"../../../../../escaped": "x"}), "outside its folder"),
    "backslashes": (zipped({"..\\escaped": "x"}), "outside its folder"),
    "drive": (tarred("C:/escaped"), "outside its folder"),
    "link": (tarred("ADE/images", type=tarfile.SYMTYPE, linkname=".."), "a link"),
    "too many files": (zipped({f"ADE/images/{n}": "" for n in range(4)}), "over the limit"),
    "cut off": (RELEASE[:-50], "not a whole zip or tar"),
    "changed byte": (RELEASE[:999] + b"XX" + RELEASE[1001:], "not a whole zip or tar"),
    "login page": (b"<html>Sign in</html>", "not a whole zip or tar"),
    "other data": (zipped({"readme.txt": ""}), "other data"),
    "absent": (None, "answers 404"),
}


@pytest.mark.parametrize("fault", BAD)
def test_a_bad_archive_leaves_nothing(server, monkeypatch, tmp_path, fault):
    monkeypatch.setattr(archives, "MAX_FILES", 3)
    server.files["release.zip"], message = BAD[fault]
    with pytest.raises(SynsightError, match=message):
        server.get()
    assert {path.name for path in tmp_path.rglob("*") if path.is_file()} <= {"lock"}


@pytest.mark.parametrize("module", [archives, download])
def test_the_size_limit_holds_unpacked_and_packed(server, monkeypatch, module):
    monkeypatch.setattr(module, "MAX_BYTES", 1000)
    with pytest.raises(SynsightError, match="over the limit"):
        server.get()
    assert server.fetched() == []


def test_a_users_folder_of_the_same_name_is_left_alone(server, write):
    mine = write("my data/coco/notes.txt", "mine")
    with pytest.raises(SynsightError, match="holds something else"):
        server.get("coco", "")
    assert mine.read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "message"), [("cifar", "choose from ade20k"), ("coco", "a slash at the end")]
)
def test_a_wrong_argument_is_named(server, name, message):
    with pytest.raises(SynsightError, match=message):
        server.get(name)
