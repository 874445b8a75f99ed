import shutil

import pytest

from synsight.extract.network import Preprocessing
from synsight.graph.records.models import load_model

ARITHMETIC = """MATCH (p:Prediction {model: $model})-[:ABOUT]->(i:Image)-[:IN]->(:Dataset {name: $dataset})
RETURN p.logit AS logit,
       p.bias + p.rest + reduce(sum = 0.0, c IN [(p)-[b:BECAUSE]->() | b.contribution] | sum + c) AS sum,
       COUNT { (p)-[:PREDICTS]->(:Output) } AS outputs, p.correct AS correct, i.name AS image"""


@pytest.mark.parametrize("kind", ["scene_model", "network_model"])
def test_stored_reasons_add_up_to_the_logit(request, cypher, kind):
    model = request.getfixturevalue(kind)
    rows = cypher(ARITHMETIC, model=model, dataset="rooms")
    assert len(rows) == 90
    assert all(row["outputs"] == 1 and row["sum"] == pytest.approx(row["logit"], abs=1e-3) for row in rows)
    [sizes] = cypher(
        """MATCH (m:Model {name: $model}), (i:Image)-[:IN]->(:Dataset {name: 'rooms'})
        RETURN collect(DISTINCT size(i[m.embedding])) AS found,
               COUNT { (m)<-[:OF]-(:Feature) } AS features""",
        model=model,
    )
    assert sizes["found"] == [sizes["features"]]


def test_an_image_is_explained_in_concepts_and_stored(cli, cypher, scene_model, rooms, tmp_path):
    photo = shutil.copy(rooms / "kitchen/kitchen3.png", tmp_path / "holiday snap.png")
    [answer] = cli("explain", photo, "--model", scene_model, "--json")
    assert answer["prediction"] == "kitchen" != answer["runner_up"]["name"]
    best = answer["reasons"][0]
    assert "artifact" in best["hierarchy"] and best["contribution"] > 0
    total = answer["bias"] + answer["rest"] + sum(reason["contribution"] for reason in answer["reasons"])
    assert total == pytest.approx(answer["logit"], abs=1e-4)
    stored = """MATCH (i:Image {name: 'holiday snap.png'})<-[:ABOUT]-(p:Prediction)
    RETURN i.prediction AS prediction, COUNT { (p)-[:BECAUSE]->() } AS reasons"""
    assert cypher(stored) == [{"prediction": "kitchen", "reasons": len(answer["reasons"])}]

    shutil.copy(rooms / "street/street3.png", photo)
    assert "holiday snap.png: street" in cli("explain", photo, "--model", scene_model)
    assert [row["prediction"] for row in cypher(stored)] == ["street"]
    cli("remove", "dataset", "ad-hoc", "--yes")
    assert cypher(stored) == []


def test_a_link_and_its_target_share_one_prediction(cli, cypher, scene_model, folder, name, tmp_path):
    cli("ingest", "images", folder, "--name", name)
    photo, link = next(folder.rglob("street10.png")), tmp_path / "link.png"
    link.symlink_to(photo)
    assert len(cli("explain", photo, link, "--model", scene_model, "--json")) == 2
    assert [row["image"] for row in cypher(ARITHMETIC, model=scene_model, dataset=name)] == [photo.name]
    cli("remove", "dataset", name, "--yes")


def test_explaining_again_and_asking_what_if_change_nothing(cli, snapshot, scene_model, rooms):
    before = snapshot(f"prediction/{scene_model}/dataset/rooms/", identities=True)
    cli("explain", "--model", scene_model, "--dataset", "rooms")
    settings = ["--set", "stove=0", "--set", "refrigerator=0", "--set", "bed=1"]
    [answer] = cli("explain", rooms / "kitchen/kitchen3.png", "--model", scene_model, *settings, "--json")
    assert (answer["prediction"], answer["label"], answer["correct"]) == ("bedroom", "kitchen", False)
    assert snapshot(f"prediction/{scene_model}/dataset/rooms/", identities=True) == before


def test_a_prediction_goes_when_its_label_changes(cli, cypher, scene_model, folder, name):
    cli("ingest", "images", folder, "--name", name)
    cli("explain", "--model", scene_model, "--dataset", name)
    table = folder / "labels.csv"
    table.write_text(table.read_text().replace("street10.png,street", "street10.png,kitchen"))
    cli("ingest", "images", folder, "--name", name)
    assert len(cypher(ARITHMETIC, model=scene_model, dataset=name)) == 11
    cli("explain", "--model", scene_model, "--dataset", name)
    marks = {row["image"]: row["correct"] for row in cypher(ARITHMETIC, model=scene_model, dataset=name)}
    assert len(marks) == 12 and marks["street10.png"] is False
    cli("remove", "dataset", name, "--yes")


def test_removing_a_model_leaves_no_trace(cli, cypher, snapshot, space, rooms_dataset, folder, name):
    indexes = "SHOW INDEXES YIELD name RETURN name ORDER BY name"
    cli("ingest", "images", folder, "--name", name)
    before = snapshot(f"/{name}/"), cypher(indexes), set(space.models.glob("*"))
    cli("train", "scenes", "--dataset", rooms_dataset, "--name", name, "--backbone", "resnet18.tv_in1k")
    cli("explain", "--model", name, "--dataset", name)
    assert len(cypher(indexes)) == len(before[1]) + 1
    cli("remove", "model", name, "--yes")
    assert (snapshot(f"/{name}/"), cypher(indexes), set(space.models.glob("*"))) == before


def test_a_model_keeps_the_preprocessing_that_it_was_given(cli, space, name):
    ingest = ["ingest", "model", "resnet18.tv_in1k", "--name", name, "--size", 112]
    assert "--resize" in cli(*ingest, "--resize", 100, fails=True)
    cli(*ingest, "--mean", 0.5, 0.5, 0.5)
    assert load_model(space, name).network.preprocessing == Preprocessing(112, 128, mean=(0.5, 0.5, 0.5))
    cli("remove", "model", name, "--yes")


def test_a_model_of_the_other_kind_is_not_replaced(cli, space, scene_model):
    refusal = cli("ingest", "model", "resnet18.tv_in1k", "--name", scene_model, fails=True)
    assert "is a scene model" in refusal
    assert load_model(space, scene_model).kind == "scenes"
