"""Scene models on a real Neo4j."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageDraw

from synsight.errors import SynsightError
from synsight.graph.records.datasets import sources
from synsight.graph.records.models import load_model
from synsight.ml.bottleneck.fewshot import add_scenes
from synsight.tasks.explain import explain
from synsight.tasks.ingest import ingest_images
from synsight.tasks.predictor import load_predictor
from synsight.tasks.scenes import ready
from synsight.tasks.scenes.evaluate import evaluate_scenes
from synsight.tasks.scenes.storage import FILE, read_file
from synsight.tasks.scenes.teach import teach
from synsight.tasks.scenes.train import train_scenes

SMALL = "resnet18.tv_in1k"


@pytest.fixture(scope="module")
def bedsits(tmp_path_factory):
    """Drawings with the red of a bed and the blue of a stove."""
    folder, random = tmp_path_factory.mktemp("bedsits"), np.random.default_rng(1)
    for number in range(24):
        picture = Image.fromarray(random.integers(190, 230, (96, 96, 3), dtype=np.uint8))
        for colour, corner in zip(("red", "blue"), random.permutation(4), strict=False):
            x, y = 48 * (corner % 2) + 4, 48 * (corner // 2) + 4
            ImageDraw.Draw(picture).rectangle((x, y, x + 40, y + 40), fill=colour)
        picture.save(folder / f"{number}.png")
    return sorted(folder.iterdir())


def table(space, rooms, folder, name, change):
    """Ingest the drawings under another name, with the rows of their table changed."""
    shutil.copytree(rooms, folder, dirs_exist_ok=True)
    header, *rows = (rooms / "labels.csv").read_text().splitlines()
    (folder / "labels.csv").write_text("\n".join([header, *change(rows)]))
    ingest_images(space, folder / "labels.csv", name)
    return name


def features(space, model):
    return {feature.name for feature in load_model(space, model).features}


def test_the_graph_says_what_each_scene_rests_on(scene_model, cypher):
    rows = cypher(
        """MATCH (:Model {name: $name})<-[:OF]-(o:Output)<-[s:SUPPORTS]-(f:Feature {layer: 'concepts'})
           MATCH (f)-[:DETECTS {verified: true}]->(c:Synset)
           WITH o, c ORDER BY s.weight DESC RETURN o.name AS scene, collect(c.name)[0] AS concept""",
        name=scene_model,
    )
    assert {row["scene"]: row["concept"] for row in rows} == {
        "bedroom": "bed",
        "kitchen": "stove",
        "street": "car",
    }


def test_evaluation_holds_the_test_split_or_each_fold_out(space, scene_model):
    held_out, folded = evaluate_scenes(space, scene_model), evaluate_scenes(space, scene_model, folds=3)

    assert (held_out["n"], folded["n"]) == (18, 90)
    for found in (held_out, folded):
        assert json.loads(json.dumps(found, allow_nan=False)) == found and None not in found.values()
        assert found["accuracy"] > 0.9 and found["violations"] == 0
        assert found["shuffled_accuracy"] < found["accuracy"] - 0.1


def test_order_and_copies_change_nothing_and_no_training_image_tests(space, scene_model, rooms, tmp_path):
    shutil.copy(rooms / "kitchen/kitchen0.png", tmp_path / "copy.png")

    def change(rows):
        return [
            *rows[::-1],
            next(row for row in rows if "kitchen0" in row).replace("kitchen/kitchen0", "copy"),
        ]

    dataset = table(space, rooms, tmp_path, "scenes-reversed", change)
    train_scenes(space, dataset, "scenes-reversed", backbone=SMALL)

    first, second = (load_model(space, name).folder / FILE for name in (scene_model, "scenes-reversed"))
    assert first.read_bytes() == second.read_bytes()
    elsewhere = evaluate_scenes(space, scene_model, dataset)
    assert (elsewhere["n"], elsewhere["black_box_accuracy"]) == (18, None)


def test_an_edit_of_the_graph_changes_the_next_run(space, cypher, rooms, tmp_path):
    dataset = table(
        space, rooms, tmp_path, "scenes-edited", lambda rows: [r.replace("|tree", "|zzyzx") for r in rows]
    )
    cypher("""MATCH (:Dataset {name: 'scenes-edited'})<-[:IN]-()-[:CONTAINS]->(o:Object {name: 'pillow'})
              WITH DISTINCT o MATCH (o)-[m:MEANS]->(), (s:Synset {id: 'quilt.n.01'})
              DELETE m CREATE (o)-[:MEANS]->(s)""")

    train_scenes(space, dataset, "scenes-edited", backbone=SMALL, without=["Conveyances"])

    found = features(space, "scenes-edited")
    assert {"quilt", "zzyzx", "bed"} <= found and not {"pillow", "car", "bus"} & found
    assert evaluate_scenes(space, "scenes-edited")["n"] == 18


def test_corrections_go_through_the_hierarchy_and_the_flip_works(space, scene_model, rooms):
    photo = [rooms / "kitchen/kitchen1.png"]
    before = explain(space, photo, scene_model)[0]
    after = explain(space, photo, scene_model, {"beds": 1, "stove": 0, "icebox": 0})[0]
    counterfactual = {change["feature"]: change["to"] for change in before["flip"]["changes"]}

    assert (before["prediction"], after["prediction"]) == ("kitchen", "bedroom")
    assert after["logit"] == pytest.approx(
        after["bias"] + after["rest"] + sum(r["contribution"] for r in after["reasons"])
    )
    assert (
        explain(space, photo, scene_model, counterfactual)[0]["prediction"]
        == before["flip"]["becomes"]
        != "kitchen"
    )
    model = load_model(space, scene_model)
    verdict = next(load_predictor(space, model).predict(sources(space, photo), {"bed": 1}))
    assert verdict.activations[0, [feature.name for feature in model.features].index("furniture")] == 1


@pytest.mark.parametrize(
    ("corrections", "message"),
    [
        ({"stoev": 1}, "did you mean stove"),
        ({"bed": 2}, "from 0 to 1"),
        ({"bed": float("nan")}, "from 0 to 1"),
        ({"bed": 1, "furniture": 0}, "contradicts"),
    ],
)
def test_a_bad_correction_is_named(space, scene_model, rooms, corrections, message):
    with pytest.raises(SynsightError, match=message):
        explain(space, [rooms / "kitchen/kitchen1.png"], scene_model, corrections)


def test_a_heat_map_is_hottest_on_its_object(space, scene_model, bedsits):
    model = load_model(space, scene_model)
    maps = load_predictor(space, model).source.maps(sources(space, bedsits[:1])[0])
    heat = maps.values[[feature.name for feature in model.features].index("bed")]
    y, x = (np.array(np.unravel_index(heat.argmax(), heat.shape)) + 0.5) * 96 / len(heat)
    assert maps.box == (0, 0, 1, 1) and Image.open(bedsits[0]).getpixel((int(x), int(y))) == (255, 0, 0)


def test_teaching_adds_a_scene_in_the_same_concepts(space, rooms, bedsits, tmp_path):
    # Images with no class show the concept heads a stove beside a bed, as none of the three scenes does.
    unlabelled = [f"{path},,bed|stove" for path in bedsits[12:]]
    dataset = table(space, rooms, tmp_path, "scenes-pupil", lambda rows: rows + unlabelled)
    train_scenes(space, dataset, "scenes-pupil", backbone=SMALL)
    concepts = features(space, "scenes-pupil")

    lesson = teach(space, "bedsit", bedsits[:5], "scenes-pupil")

    assert lesson["recognised"] == 5 and lesson["concept"] == "bedsitting_room.n.01"
    assert features(space, "scenes-pupil") == concepts
    answers = explain(space, [*bedsits[5:12], rooms / "street/street0.png"], "scenes-pupil")
    assert [answer["prediction"] for answer in answers] == ["bedsit"] * 7 + ["street"]
    assert teach(space, "Bedsit", bedsits[:7], "scenes-pupil")["scenes"] == 4
    assert evaluate_scenes(space, "scenes-pupil")["accuracy"] > 0.8
    with pytest.raises(SynsightError, match="trained on 'kitchen' already"):
        teach(space, "Kitchen", bedsits, "scenes-pupil")


def test_teaching_does_not_undo_a_training_that_ends_meanwhile(space, rooms_dataset, bedsits, monkeypatch):
    train_scenes(space, rooms_dataset, "scenes-raced", backbone=SMALL)

    def train_first(*arguments):
        train_scenes(space, rooms_dataset, "scenes-raced", backbone=SMALL, without=["tree"])
        return add_scenes(*arguments)

    monkeypatch.setattr("synsight.tasks.scenes.teach.add_scenes", train_first)
    with pytest.raises(SynsightError, match="was replaced"):
        teach(space, "bedsit", bedsits[:7], "scenes-raced")

    assert "tree" not in features(space, "scenes-raced")
    assert len(load_model(space, "scenes-raced").outputs) == 3


def test_a_doubtful_link_leaves_the_users_word_as_the_name(space, cypher, rooms, bedsits, tmp_path):
    name = table(space, rooms, tmp_path, "scenes-words", lambda rows: rows)
    cypher("""MATCH (o:Object {key: 'dataset/scenes-words/object/stove'})-[m:MEANS]->()
              MATCH (s:Synset {id: 'widow.n.01'}) DELETE m CREATE (o)-[:MEANS {confidence: 0.3}]->(s)""")

    train_scenes(space, name, name, backbone=SMALL)
    lesson = teach(space, "bedsit", bedsits[:7], name)

    assert "stove" in features(space, name) and not {"widow", "woman"} & features(space, name)
    assert "stove" in lesson["rests_on"]
    answer = explain(space, [rooms / "street/street0.png"], name, {"stove": 1, "car": 0, "bus": 0})[0]
    assert answer["reasons"][0]["name"] == "stove"


def test_the_papers_recipe_keeps_its_fine_tuned_network(space, rooms, tmp_path):
    dataset = table(space, rooms, tmp_path, "scenes-few", lambda rows: rows[::3])
    train_scenes(space, dataset, "scenes-paper", recipe="paper", epochs=1)

    model, found = load_model(space, "scenes-paper"), evaluate_scenes(space, "scenes-paper")
    assert (model.network.published, model.network.width) == (False, 512)
    assert found["n"] == 6 and read_file(model.folder).heads.refinement == "penalty"


def test_mistakes_get_one_line_and_leave_no_model(space, rooms, rooms_dataset, scene_model, tmp_path):
    ingest_images(space, rooms / "kitchen", "scenes-flat")
    shutil.copytree(rooms, tmp_path / "folders", ignore=shutil.ignore_patterns("*.csv"))
    ingest_images(space, tmp_path / "folders", "scenes-folders")
    for dataset, options, message in [
        ("nowhere", {}, "no data set"),
        ("scenes-flat", {}, "fewer than two classes"),
        ("scenes-folders", {"recipe": "paper", "epochs": 1}, "objects column"),
        (rooms_dataset, {"recipe": "best"}, "no recipe"),
        (rooms_dataset, {"epochs": 3}, "add --recipe paper"),
        (rooms_dataset, {"seed": -1}, "cannot be negative"),
        (rooms_dataset, {"without": ["giraffe"]}, "no concept 'giraffe'"),
        (rooms_dataset, {"without": ["entity"], "backbone": SMALL, "propose": False}, "No object tells"),
    ]:
        with pytest.raises(SynsightError, match=message):
            train_scenes(space, dataset, "scenes-never", **options)
    with pytest.raises(SynsightError, match="no model"):
        load_model(space, "scenes-never")
    with pytest.raises(SynsightError, match="no unseen image"):
        evaluate_scenes(space, scene_model, "scenes-flat")
    with pytest.raises(SynsightError, match="use fewer folds"):
        evaluate_scenes(space, scene_model, folds=500)
    (tmp_path / FILE).write_bytes((ready.FOLDER / FILE).read_bytes()[:5000])
    with pytest.raises(SynsightError, match="damaged"):
        read_file(tmp_path)


def test_predicting_needs_no_heavy_library():
    code = (
        "import sys, synsight.tasks.predictor.bottleneck, synsight.tasks.scenes.ready as ready;"
        "ready.shipped();"
        "print(sorted({'torch', 'scipy', 'sklearn'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
