"""What each release stored opens in this code, and gives the answers that it gave there."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from synsight.cli import main
from synsight.graph.server.local import LocalServer

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/backup.zip"))
OF_THE_USER = """
MATCH (:Note)-[:ON]->(image:Favourite {checked: true})-[:REMINDS_OF]->(:Feature)
MATCH (:Object {name: 'plant'})-[:MEANS {method: 'correction'}]->(sense)
RETURN image.name AS image, sense.id AS sense, COUNT { (image)<-[:ABOUT]-() } AS predictions
"""


@pytest.fixture(scope="module", params=RELEASES, ids=lambda folder: folder.name)
def release(request, tmp_path_factory):
    """A home of its own, restored from the release's backup, with the images in a new place."""
    home, photos = tmp_path_factory.mktemp("released"), tmp_path_factory.mktemp("moved")
    shutil.unpack_archive(request.param / "photos.zip", photos)
    runner = CliRunner(env={"SYNSIGHT_HOME": str(home), "SYNSIGHT_HEAP": "512m"}, catch_exceptions=False)

    def run(*words, fails=False):
        result = runner.invoke(main, [word.replace("{photos}", str(photos)) for word in words])
        assert (result.exit_code != 0) == fails, result.output
        if fails:
            return result.stderr
        return json.loads(result.stdout.replace(str(photos), "{photos}")) if "--json" in words else None

    try:
        run("db", "restore", str(request.param / "backup.zip"))
        answers = (request.param / "answers.jsonl").read_text().splitlines()
        yield SimpleNamespace(run=run, answers=answers, format=1 if request.param.name < "0.3" else 2)
    finally:
        LocalServer(home).stop()


def assert_agrees(now, then, where):
    """A later release may add keys, and another processor may round otherwise."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_agrees(now[key], value, f"{where}: {key}")
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for pair in zip(now, then, strict=True):
            assert_agrees(*pair, where)
    else:
        assert now == (pytest.approx(then, abs=2e-3) if isinstance(then, float) else then), where


def migrated(rows):
    """A count of nodes or edges as format 2 leaves it: without summaries, and with a second lock."""
    summaries = sum(row["nodes"] for row in rows if row.get("label") == "Summary")
    changes = {"Synsight": 1 - summaries, "Meta": 1}
    return [
        row | {"nodes": row["nodes"] + changes.get(row["label"], 0)} if "nodes" in row else row
        for row in rows
        if row.get("label") != "Summary" and row.get("type") != "SUMMARISES"
    ]


def test_it_gives_the_same_answers(release):
    assert release.answers
    for answer in map(json.loads, release.answers):
        if answer["command"][:2] == ["score", "stove"]:
            # Up to 0.2.1 this gave every concept that is unrelated to the three outputs the same score.
            assert "cannot tell stove.n.01" in release.run(*answer["command"], fails=True)
            related = ["score", "room", *answer["command"][2:], "--json"]
            assert release.run(*related)[0]["image"] == answer["rows"][0]["image"]
            continue
        rows = migrated(answer["rows"]) if release.format == 1 else answer["rows"]
        assert_agrees(release.run(*answer["command"], "--json"), rows, " ".join(answer["command"]))


def test_work_goes_on_in_it_and_what_the_user_added_stays(release):
    release.run("ingest", "images", "{photos}/labels.csv", "--name", "drawings")
    release.run("explain", "--model", "rooms", "--dataset", "drawings")
    assert release.run("evaluate", "rooms", "--json")["accuracy"] == 1
    assert release.run("query", OF_THE_USER, "--json") == [
        {"image": "kitchen0.png", "sense": "plant.n.02", "predictions": 2}
    ]
