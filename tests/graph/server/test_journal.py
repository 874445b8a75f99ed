import random
import shutil

import pytest

from synsight.graph.server import journal
from synsight.graph.server.local import LocalServer

LOG = "data/transactions/neo4j/neostore.transaction.db.0"
SOUND = random.Random(0).randbytes(40 * 4096)


@pytest.mark.parametrize(
    ("content", "left"),
    [
        *((SOUND + SOUND[-size:], SOUND) for size in (4, 71, 4096, 100_001)),
        *((each, each) for each in (b"", SOUND, SOUND[:-9], SOUND + SOUND[-1:], SOUND + bytes(8192))),
    ],
    ids=lambda content: str(len(content)),
)
def test_only_a_repeat_is_cut_and_it_is_kept(tmp_path, content, left):
    (tmp_path / LOG).parent.mkdir(parents=True)
    (tmp_path / LOG).write_bytes(content)
    kept = journal.mend(tmp_path)
    assert (tmp_path / LOG).read_bytes() == left
    assert [left + file.read_bytes() for file in kept] == ([content] if content != left else [])
    assert list((tmp_path / LOG).parent.iterdir()) == [tmp_path / LOG]


def test_a_graph_opens_after_its_disk_filled_in_mid_write(crowded, ask, tmp_path, monkeypatch, capsys):
    address, start = crowded.server.running(), (crowded.server.root / LOG).stat().st_size
    before = ask(address, "MATCH (n) RETURN count(n)")
    ask(address, "UNWIND range(1, 2000) AS i CREATE (:Filler {text: 'number ' + i})")
    copy = LocalServer(shutil.copytree(crowded.home, tmp_path / "home"))
    ask(address, "MATCH (n:Filler) DELETE n")

    written = (copy.root / LOG).read_bytes()[: (start // 4096 + 5) * 4096]
    (copy.root / LOG).write_bytes(written + written[start:])
    monkeypatch.setenv("SYNSIGHT_HEAP", "512m")
    try:
        assert ask(copy.start(), "MATCH (n) RETURN count(n)") == before
    finally:
        copy.stop()
    (kept,) = (copy.root / journal.KEPT).iterdir()
    assert str(kept) in capsys.readouterr().err
