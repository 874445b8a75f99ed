"""The model that ships."""

from importlib.resources import files
from itertools import compress

import numpy as np
import pytest
from PIL import Image

from synsight.errors import SynsightError
from synsight.extract.images import inspect
from synsight.graph.records.models import READY
from synsight.tasks.explain import explain
from synsight.tasks.ingest import ingest_images
from synsight.tasks.scenes import ready
from synsight.tasks.scenes.evaluate import evaluate_scenes
from synsight.tasks.scenes.seen import digests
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


def test_borrowed_heads_are_never_tested_on_their_own_training_images(space, data, tmp_path):
    listing = {
        scene: sorted((data / "miniplaces/images" / scene).iterdir())[:40]
        for scene in ("bathroom", "highway")
    }
    for scene, paths in listing.items():
        sources = list(inspect(paths, space.home))
        seen = np.isin(digests(sources), ready.shipped().seen.digests)
        learnt, new = (list(compress(paths, mask)) for mask in (seen, ~seen))
        for split, own in (("train", learnt[:8]), ("test", [*learnt[8:11], *new[:2]])):
            (folder := tmp_path / split / scene).mkdir(parents=True)
            for path in own:
                Image.open(path).resize((96, 96)).save(folder / path.name)
    ingest_images(space, tmp_path, "scenes-own")

    trained = train_scenes(space, "scenes-own", "scenes-own", without=["furniture"])

    found = evaluate_scenes(space, "scenes-own")
    assert 100 < trained["concepts"] < len(ready.shipped().heads.concepts)
    assert (found["accuracy"], found["n"], found["concept_map"]) == (1, 4, None)
    assert evaluate_scenes(space, "scenes-own", folds=2)["n"] == 4
