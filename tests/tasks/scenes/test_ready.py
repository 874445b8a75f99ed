"""The model that ships."""

import json
from importlib.resources import files

import pytest

from synsight.errors import SynsightError
from synsight.graph.records.models import READY
from synsight.tasks.explain import explain
from synsight.tasks.scenes import ready
from synsight.tasks.scenes.evaluate import evaluate_scenes


def test_it_is_small_and_knows_indoors_and_outdoors():
    assert sum(file.stat().st_size for file in ready.FOLDER.iterdir()) <= 2_000_000
    assert {"bedroom", "kitchen", "street", "mountain", "beach"} <= set(ready.shipped().scenes)


def test_no_scene_is_its_own_reason():
    model, meanings = ready.shipped(), json.loads((ready.FOLDER / ready.CARD).read_text())["meanings"]
    for scene, weights in zip(model.scenes.tolist(), model.weight.T, strict=True):
        assert meanings[scene] not in model.heads.concepts[weights > 0].tolist()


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
