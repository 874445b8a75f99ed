"""What a scene model is scored on: never an image that it learnt from, or a copy of one."""

import io
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from synsight.errors import SynsightError
from synsight.graph.records.datasets import images_on_disk
from synsight.graph.records.models import load_model
from synsight.tasks.ingest import ingest_images
from synsight.tasks.scenes import ready
from synsight.tasks.scenes.evaluate import evaluate_scenes
from synsight.tasks.scenes.seen import learnt_from, training_images
from synsight.tasks.scenes.storage import FILE, read_file
from synsight.tasks.scenes.train import train_scenes

SMALL = "resnet18.tv_in1k"


@pytest.fixture(scope="module")
def sketches(tmp_path_factory):
    """The file, scene and object of 36 different pictures: red with a bed, or blue with a stove."""
    folder, random, rows = tmp_path_factory.mktemp("sketches"), np.random.default_rng(0), []
    for number in range(36):
        pixels = random.integers(0, 120, (8, 8, 3), np.uint8)
        pixels[..., 2 * (number % 2)] += 130
        Image.fromarray(pixels).resize((96, 96)).save(folder / f"{number}.png")
        rows.append((folder / f"{number}.png", *(("bedroom", "bed"), ("kitchen", "stove"))[number % 2]))
    return rows


def resaved(rows, folder):
    for path, *_ in rows:
        Image.open(path).resize((64, 64)).save(folder / f"{path.stem}.jpg", quality=60)
    return [(folder / f"{path.stem}.jpg", *labels) for path, *labels in rows]


def ingest(space, folder, name, **splits):
    lines = [",".join(map(str, (*row, split))) for split, rows in splits.items() for row in rows]
    (folder / f"{name}.csv").write_text("\n".join(["image,scene,objects,split", *lines]))
    ingest_images(space, folder / f"{name}.csv", name)
    return name


def to_format_1(folder):
    with np.load(io.BytesIO((folder / FILE).read_bytes())) as new:
        old = {name: new[name] for name in new if name != "format" and not name.startswith("seen.")}
        del old["heads.labelled_by"]
    np.savez(folder / FILE, **old)


def test_a_copy_of_a_training_image_tests_in_no_data_set(space, sketches, tmp_path):
    copies = resaved(sketches[:10], tmp_path)
    own = ingest(space, tmp_path, "held-own", train=sketches[:24], test=sketches[24:] + copies)
    attic = [(path, "attic", name) for path, _, name in sketches[33:]]
    other = ingest(space, tmp_path, "held-other", test=copies + sketches[24:33] + attic)
    assert train_scenes(space, own, own, backbone=SMALL)["photographs"] == 24

    tested, folded, elsewhere = (
        evaluate_scenes(space, own, **options) for options in ({}, {"folds": 2}, {"dataset": other})
    )

    assert (tested["on"], tested["n"], tested["copies"], tested["baseline"]) == ("test split", 12, 10, 0.5)
    assert (folded["n"], elsewhere["n"], elsewhere["unmatched"]) == (36, 9, {"attic": 3})

    model = load_model(space, own)
    to_format_1(model.folder)
    images = images_on_disk(space, own)
    learnt = learnt_from(space, model, [image.source for image in images])
    assert {image.file for image, seen in zip(images, learnt, strict=True) if seen} == {
        path for path, *_ in sketches[:24] + copies
    }


def test_with_no_test_split_val_is_held_out_and_scored(space, sketches, tmp_path):
    name = ingest(space, tmp_path, "held-val", train=sketches[:26], val=sketches[26:])

    trained, found = train_scenes(space, name, name, backbone=SMALL), evaluate_scenes(space, name)

    assert (trained["photographs"], found["on"], found["n"], found["accuracy"]) == (26, "val split", 10, 1)
    assert train_scenes(space, name, name, recipe="paper", epochs=1)["photographs"] == 26
    assert evaluate_scenes(space, name)["n"] == 10


def test_an_old_model_with_borrowed_heads_gains_their_training_images(space, scene_model, tmp_path):
    stored = load_model(space, scene_model)
    shutil.copy(stored.folder / FILE, tmp_path)
    to_format_1(tmp_path)
    old = replace(stored, folder=tmp_path, settings={"borrowed": True})

    assert len(training_images(old).digests) == 72 + len(ready.shipped().seen.digests)
    np.testing.assert_array_equal(read_file(tmp_path).weight, read_file(stored.folder).weight)


def test_a_file_of_a_later_release_is_refused(tmp_path):
    np.savez(tmp_path / FILE, format=99)
    with pytest.raises(SynsightError, match="upgrade Synsight"):
        read_file(tmp_path)
