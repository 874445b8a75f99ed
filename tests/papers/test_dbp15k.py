import json

import numpy as np
import pytest

from synsight.errors import SynsightError
from synsight.papers.dbp15k import run as dbp15k
from synsight.papers.dbp15k.structure import match_structure
from synsight.sources.dbp15k import read_dbp15k

SIDE = 200


@pytest.fixture
def folder(tmp_path):
    """A graph and its copy, with ids that give the answers away, as DBP15K's do."""
    folder = tmp_path / "pairs" / "xx_en"
    folder.mkdir(parents=True)
    half = np.random.default_rng(0).integers([SIDE, 4, SIDE], size=(4 * SIDE, 3))
    tables = {
        "triples_1": half,
        "triples_2": half + np.array([SIDE, 4, SIDE]),
        "ref_ent_ids": np.arange(2 * SIDE).reshape(2, SIDE).T,
    }
    for name, table in tables.items():
        np.savetxt(folder / name, table, fmt="%d", delimiter="\t")
    return folder


def test_ids_are_shuffled_and_the_structure_is_kept(folder):
    graphs = read_dbp15k(folder)
    left, right = graphs.pairs.T
    degree = np.bincount(graphs.triples[:, ::2].ravel(), minlength=graphs.nodes)
    assert np.array_equal(degree[left], degree[right])
    assert abs(np.corrcoef(left, right)[0, 1]) < 0.3
    assert not np.array_equal(graphs.pairs, read_dbp15k(folder, seed=1).pairs)


def test_files_saved_on_windows_read_the_same(folder):
    before = read_dbp15k(folder)
    for file in folder.iterdir():
        file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert np.array_equal(read_dbp15k(folder).triples, before.triples)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("triples_1", "a\tb\tc\n", "not rows of numbers"),
        ("triples_1", "1\t2\t3\n4\t5", "not rows of numbers"),
        ("triples_2", "", "is empty"),
        ("triples_2", "1\t2\t3\n", "both graphs"),
        ("ref_ent_ids", "0\t200\n", "fewer than"),
        ("ref_ent_ids", "0\t200\n" * 100, "twice"),
    ],
    ids=["words", "cut off", "empty", "shared ids", "few pairs", "repeated pair"],
)
def test_a_bad_file_gets_one_line(folder, name, text, message):
    (folder / name).write_text(text)
    with pytest.raises(SynsightError, match=message):
        read_dbp15k(folder)


@pytest.mark.parametrize(
    ("place", "message"), [("pairs", "one: .*xx_en"), (".", "has no triples_1"), ("absent", "not a folder")]
)
def test_a_wrong_folder_gets_one_line_and_nothing_is_written(folder, tmp_path, place, message):
    with pytest.raises(SynsightError, match=message):
        dbp15k.reproduce(tmp_path / place, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_run_reports_each_method_and_resumes(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(dbp15k, "TIMED_EPOCHS", 2)
    result = dbp15k.reproduce(folder, tmp_path / "out", epochs=30)
    *published, gcn, matcher, unlisted = result["tables"]["Entity alignment"]
    assert result["hit1"] == matcher["hit1"] > 0.95
    assert unlisted["hit1"] > 0.95
    assert gcn["hit10"] >= gcn["hit1"] > 0.3
    assert {row["pair"] for row in published} == {"zh_en"}
    assert "60 seed pairs and 140 test pairs" in result["data"]

    monkeypatch.setattr(dbp15k, "_timed", lambda _: pytest.fail("a finished step ran again"))
    assert dbp15k.reproduce(folder, tmp_path / "out", epochs=30) == json.loads(json.dumps(result))


def test_the_matcher_passes_the_published_figures_on_zh_en(data):
    graphs = read_dbp15k(data / "dbp15k" / "zh_en")
    seeds, test = np.split(graphs.pairs, [4500])
    matches = match_structure(graphs.nodes, graphs.triples, seeds, np.sort(test, axis=None))
    assert np.mean(matches[test[:, 0]].argmax(1) == test[:, 1]) >= 0.84
