import json
from collections import Counter

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from synsight.errors import SynsightError
from synsight.sources.ade20k import read_ade20k
from synsight.sources.ade20k_names import scene_name
from synsight.sources.records import Hint, Photo
from synsight.sources.splits import apply_split_files


def test_a_scene_has_one_name_in_every_release():
    assert set(map(scene_name, ["/a/apse/indoor", "apse/indoor", "apse__indoor", "apse_indoor"])) == {
        "apse_indoor"
    }
    assert set(map(scene_name, ["~not labeled", "misc", "misc/12", ""])) == {None}


def test_2016_masks_are_no_images(write, tmp_path):
    stem = "images/training/a/apse/indoor/ADE_train_1"
    for name in (f"{stem}.jpg", f"{stem}_seg.png", f"{stem}_parts_1.png", "images/testing/ADE_test_1.jpg"):
        write(f"release/{name}")
    write(
        f"release/{stem}_atr.txt",
        '001 # 0 # 0 # palm, palm tree # palm # ""\n001 # 1 # 0 # leaf # leaf # ""\n',
    )
    collection = read_ade20k(tmp_path)
    assert collection.photos == [
        Photo("images/testing/ADE_test_1.jpg"),
        Photo(f"{stem}.jpg", "apse_indoor", ("palm, palm tree",), ("leaf",)),
    ]
    assert collection.object_hints["palm, palm tree"].synonyms == ("palm", "palm tree")


def test_2021_untidy_fields_latin_1_and_a_damaged_file(write, tmp_path):
    def annotate(stem, objects):
        write(
            f"{stem}.json",
            json.dumps({"annotation": {"object": objects}}, ensure_ascii=False).encode("latin-1"),
        )

    stem = "images/ADE/training/cultural/apse__indoor/ADE_frame_"
    cafe = {"name": "café", "name_ndx": 1, "hypernym": "building", "parts": {"part_level": 0}}
    annotate(f"{stem}1", [cafe, {"name": ["door"], "hypernym": [], "parts": {"part_level": [1]}}])
    annotate(f"{stem}2", cafe)
    write(f"{stem}3.json", '{"annotation": '), write(f"{stem}1/instance_000_ADE_frame_1.png")
    write("index_ade20k.pkl", "never loaded")
    collection = read_ade20k(tmp_path)
    assert collection.photos == [
        Photo(f"{stem}1.jpg", "apse_indoor", ("café",), ("door",)),
        Photo(f"{stem}2.jpg", "apse_indoor", ("café",)),
        Photo(f"{stem}3.jpg", "apse_indoor"),
    ]
    assert collection.object_hints["café"] == Hint(ancestors=("building",))
    assert "ADE_frame_3.json" in collection.notes[0]


def test_the_challenges_masks_number_objects_from_one(write, tmp_path):
    write("objectInfo150.txt", "Idx\tRatio\tName\n1\t0.2\twall\n2\t0.1\tbuilding, edifice\n")
    write("sceneCategories.txt", "ADE_val_1 abbey\n"), write("images/validation/ADE_val_1.jpg")
    Image.fromarray(np.array([[0, 2]], np.uint8)).save(write("annotations/validation/ADE_val_1.png"))
    expected = Photo("images/validation/ADE_val_1.jpg", "abbey", ("building, edifice",))
    assert read_ade20k(tmp_path).photos == [expected]


def test_the_index_annotates_images_that_are_not_on_disk(write, tmp_path):
    def cells(*values):
        return np.array(values, dtype=object)

    index = {
        "filename": cells("1.jpg", "2.jpg"),
        "folder": cells("ADE/images/training/o/office", "ADE/images/training/c/cubicle/office"),
        "scene": cells("/o/office", "/c/cubicle/office"),
        "objectnames": cells("door", "desk", "unused"),
        "objectPresence": np.array([[2, 1], [0, 1], [0, 0]]),
        "objectIsPart": np.array([[1, 1], [0, 0], [0, 0]]),
        "wordnet_hypernym": cells("", "", ""),
        "wordnet_gloss": cells("", "", ""),
    }
    savemat(tmp_path / "index_ade20k.mat", {"index": index})
    collection = read_ade20k(tmp_path)
    assert collection.photos == [
        Photo("images/training/o/office/1.jpg", "office", ("door",)),
        Photo("images/training/c/cubicle/office/2.jpg", "cubicle_office", ("desk",), ("door",)),
    ]
    lists = write("splits/train.txt", "1.jpg\n2.jpg\n").parent
    assert [photo.label for photo in apply_split_files(collection, lists).photos] == ["office", "office"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ([], "holds no ADE20K release"),
        (["images/a.jpg"], "has no ADE20K annotations"),
        (["a/images/a.jpg", "b/images/a.jpg"], "several data sets"),
        (["index_ade20k.mat"], "is damaged"),
    ],
)
def test_a_wrong_folder_is_named(write, tmp_path, files, message):
    for file in files:
        write(file, "other content")
    with pytest.raises(SynsightError, match=message):
        read_ade20k(tmp_path)


@pytest.mark.parametrize("release", ["ADE20K_2016_07_26", "ADE20K_2021_17_01", "ADEChallengeData2016"])
def test_real_layouts(data, release):
    collection = read_ade20k(data / "ade20k" / "layouts" / release)
    assert {collection.root / photo.path for photo in collection.photos} == set(
        collection.root.rglob("*.jpg")
    )
    assert all(photo.objects for photo in collection.photos)
    assert collection.notes == []


def test_real_index_with_the_splits_of_daniels(data):
    collection = read_ade20k(data / "ade20k" / "ADE20K_2016_07_26")
    photos = apply_split_files(collection, data / "ade20k" / "daniels").photos
    assert sum(len(photo.objects) for photo in photos) == 218_895
    assert sum(len(photo.parts) for photo in photos) == 278_096 - 218_895
    assert Counter(photo.split for photo in photos) == {
        "train": 7114,
        "val": 422,
        "test": 859,
        "extra": 13815,
    }
    assert len({photo.label for photo in photos if photo.split != "extra"}) == 16
