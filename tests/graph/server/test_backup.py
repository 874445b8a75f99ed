import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from filelock import FileLock

from synsight.core import locks as disk
from synsight.errors import SynsightError
from synsight.graph.server import archive, process
from synsight.graph.server.backup import backup, restore
from synsight.graph.server.local import LocalServer

EVERYTHING = """
MATCH (a) OPTIONAL MATCH (a)-[r]->(b)
RETURN labels(a), properties(a), type(r), properties(r), b.name ORDER BY id(a), id(r)
"""


def models(home):
    return {file.relative_to(home): file.read_bytes() for file in home.glob("models/**/*") if file.is_file()}


@pytest.fixture(scope="module")
def saved(crowded, tmp_path_factory):
    """A backup of the running server, asked for while another command is writing."""
    file = tmp_path_factory.mktemp("saved") / "new folder" / "my graph.zip"
    weights = crowded.home / "models" / "run 1" / "head.safetensors"
    weights.parent.mkdir(parents=True)
    address = crowded.server.running()
    waiting = threading.Event()
    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(1) as pool:
        patch.setenv("SYNSIGHT_HEAP", "512m")
        patch.setattr(disk, "say", lambda _: waiting.set())
        with FileLock(crowded.home / "write.lock"):
            done = pool.submit(backup, crowded.home, file)
            assert waiting.wait(60)
            weights.write_bytes(b"weights")
        done.result()
    assert crowded.server.running() == address  # Any start takes the last ports, usual or not.
    return file


def test_a_backup_is_private_and_has_what_the_last_writer_wrote(crowded, saved):
    assert list(saved.parent.iterdir()) == [saved]
    assert saved.stat().st_mode & 0o077 == 0
    with zipfile.ZipFile(saved) as contents:
        assert contents.namelist() == [archive.MANIFEST, "models/run 1/head.safetensors", archive.DUMP]


def test_restore_does_not_overwrite_unasked(crowded, saved, tmp_path):
    (crowded.home / "models").rename(tmp_path / "models")
    try:
        for home in (crowded.home, tmp_path):  # a graph alone, and models alone
            with pytest.raises(SynsightError, match="--overwrite"):
                restore(home, saved)
    finally:
        (tmp_path / "models").rename(crowded.home / "models")


def test_a_dump_that_fails_to_load_leaves_graph_and_models_whole(crowded, saved, tmp_path, ask):
    before = ask(crowded.server.running(), EVERYTHING), models(crowded.home)
    with zipfile.ZipFile(saved) as good, zipfile.ZipFile(tmp_path / "cut", "w") as cut:
        cut.writestr(archive.MANIFEST, good.read(archive.MANIFEST))
        cut.writestr(archive.DUMP, good.read(archive.DUMP)[:-200])
    with pytest.raises(SynsightError, match="could not load"):
        restore(crowded.home, tmp_path / "cut", overwrite=True)
    assert (ask(crowded.server.running(), EVERYTHING), models(crowded.home)) == before


def test_a_second_home_is_restored_moved_killed_and_restored_again(
    crowded, saved, tmp_path, monkeypatch, ask
):
    monkeypatch.setenv("SYNSIGHT_HEAP", "512m")
    original = ask(crowded.server.running(), EVERYTHING), models(crowded.home)
    home = tmp_path / "second home"
    restore(home, saved)
    server = LocalServer(home)
    try:
        address = server.start()
        assert (ask(address, EVERYTHING), models(home)) == original
        assert address.uri != crowded.server.running().uri
        assert address.password != crowded.server.running().password

        ask(address, "CREATE (:Note)")
        home = home.rename(tmp_path / "moved while running")
        server = LocalServer(home)
        assert ask(server.start(), "MATCH (n:Note) RETURN count(n)") == [[1]]
        assert list(tmp_path.iterdir()) == [home]

        psutil.Process(process.recall(server.root).pid).kill()
        (home / "models" / "later").touch()
        restore(home, saved, overwrite=True)
        assert (ask(server.start(), EVERYTHING), models(home)) == original
    finally:
        server.stop()
    assert server.running() is None
    assert crowded.server.running()
