"""A slip on the command line gets one line that says what to change, and changes nothing."""

import shlex

import pytest

from synsight.errors import SynsightError
from synsight.graph.workspace import Workspace

ONE, TWO = "kitchen/kitchen0.png", "kitchen/kitchen1.png"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("ingest images '' --name slip", "the path is empty"),
        (f"ingest images {ONE} --name slip", "is one image"),
        ("ingest model resnet18.tv_in1k --name slip --mean 124 116 104", "divide them by 255"),
        ("ingest model resnet18.tv_in1k --name slip --std 58 57 57", "divide them by 255"),
        ("train scenes --dataset rooms --name slip --backbone mine.pth", "not a file"),
        ("train align --model slip --evidence rooms --no-evidence", "not both"),
        (f"teach {ONE} {TWO} --model rooms-model", "put a name before the images"),
        (f"score {ONE} {TWO} --model slip", "put a name before the images"),
        (f"explain {ONE} --model rooms-model --set bed=1 --set bed=0", "'bed' is given two values"),
        (f"explain {ONE} --model rooms-model --set bed=yes", "give a number"),
    ],
)
def test_it_is_refused(cli, cypher, rooms, scene_model, monkeypatch, command, message):
    monkeypatch.chdir(rooms)
    assert message in cli(*shlex.split(command), fails=True).splitlines()[-1]
    assert not cypher("MATCH (n:Dataset|Model {name: 'slip'}) RETURN n")


@pytest.mark.parametrize("uri", ["http://127.0.0.1:{}", "127.0.0.1:{}", "bolt://127.0.0.1:{}x"])
def test_an_address_that_is_not_bolts_is_refused(server, tmp_path, uri):
    port = server.running().uri.rpartition(":")[2]
    with pytest.raises(SynsightError, match="no Bolt address"):
        Workspace(tmp_path, uri=uri.format(port), password="secret").store  # noqa: B018


def test_an_empty_answer_keeps_its_csv_header(cli):
    assert cli("query", "UNWIND [] AS a RETURN a, 1 AS b", "--csv").splitlines() == ["a,b"]


def test_a_list_of_no_doubts_can_be_given_back_as_corrections(cli, rooms, tmp_path):
    cli("ingest", "images", rooms / "kitchen", "--name", "no-doubts")
    (tmp_path / "fixes.csv").write_text(cli("link", "no-doubts", "--csv"))
    assert cli("link", "no-doubts", "--corrections", tmp_path / "fixes.csv", "--json") == []
    cli("remove", "dataset", "no-doubts", "--yes")
