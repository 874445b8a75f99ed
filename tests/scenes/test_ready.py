"""The model that ships."""

import shutil
from importlib.resources import files

import pytest

from synsight.errors import SynsightError
from synsight.tasks.explain import explain
from synsight.tasks.ingest import ingest_images
from synsight.tasks.models import READY
from synsight.tasks.scenes import ready
from synsight.tasks.scenes.evaluate import evaluate_scenes
from synsight.tasks.scenes.train import train_scenes


def test_it_is_small_and_knows_indoors_and_outdoors():
    assert sum(file.stat().st_size for file in ready.FOLDER.iterdir()) <= 2_000_000
    assert {"bedroom", "kitchen", "street", "mountain", "beach"} <= set(ready.shipped().scenes)


def test_it_knows_a_temple_and_says_that_a_flower_is_no_scene(space):
    assert ready.install(space).run == ready.install(space).run
    photos = [str(files("sklearn.datasets.images") / name) for name in ("china.jpg", "flower.jpg")]

    temple, flower = explain(space, photos, READY)

    assert (temple["prediction"], temple["unfamiliar"], flower["unfamiliar"]) == (
        "temple_east_asia",
        False,
        True,
    )
    with pytest.raises(SynsightError, match="--dataset"):
        evaluate_scenes(space, READY)


def test_it_finds_animals_unfamiliar(space, data):
    ready.install(space)
    animals = [min(folder.iterdir()) for folder in sorted((data / "imagenet/images").iterdir())[1:398:20]]
    assert sum(answer["unfamiliar"] for answer in explain(space, animals, READY)) >= 0.8 * len(animals)


def test_class_folders_borrow_its_concepts(space, data, tmp_path):
    rows = [line.split(",") for line in (data / "miniplaces/labels.csv").read_text().splitlines()]
    for scene in ("bathroom", "highway"):
        (tmp_path / scene).mkdir()
        for path in [row[0] for row in rows if row[1] == scene][:10]:
            shutil.copy(data / "miniplaces" / path, tmp_path / scene)
    ingest_images(space, tmp_path, "scenes-own")

    trained = train_scenes(space, "scenes-own", "scenes-own", without=["furniture"])

    found = evaluate_scenes(space, "scenes-own")
    assert 100 < trained["concepts"] < len(ready.shipped().heads.concepts)
    assert (found["accuracy"], found["n"], found["concept_map"]) == (1, 4, None)
