import json

import pytest

from synsight.errors import SynsightError
from synsight.sources.coco import read_coco
from synsight.sources.records import Hint, Photo

INSTANCES = {
    "images": [
        {"id": 9, "file_name": "a.jpg"},
        {"id": 4, "file_name": "b.jpg"},
        {"id": 5, "file_name": "../c.jpg"},
    ],
    "categories": [
        {"id": 74, "name": "mouse", "supercategory": "electronic"},
        {"id": 1, "name": "person", "supercategory": "person"},
    ],
    "annotations": [
        {"image_id": image, "category_id": category, "segmentation": [[1.5, 2]]}
        for image, category in [(9, 74), (9, 1), (9, 74), (5, 1), (9, 2), (6, 1)]
    ],
}


@pytest.fixture
def read(write, tmp_path):
    write("images/val/a.jpg"), write("images/val/b.jpg"), write("other/z.jpg")

    def read(folder="images/val", **changes):
        return read_coco(write("instances.json", json.dumps(INSTANCES | changes)), tmp_path / folder)

    return read


def test_names_empty_sets_and_hints(read):
    collection = read()
    assert collection.photos == [
        Photo("a.jpg", objects=("mouse", "person")),
        Photo("b.jpg", objects=()),
        Photo("c.jpg", objects=("person",)),  # not on disk, and never outside the root
    ]
    assert collection.object_hints == {"mouse": Hint(ancestors=("electronic",)), "person": Hint()}
    assert "Skipped 2 annotations" in collection.notes[0]


def test_images_are_found_in_a_subfolder(read):
    assert Photo("val/b.jpg", objects=()) in read("images").photos


def test_the_test_set_is_unannotated_rather_than_empty(read):
    assert {photo.objects for photo in read(annotations=None).photos} == {None}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"folder": "other"}, "holds none of the images"),
        ({"folder": "typo"}, "Cannot list"),
        ({"annotations": [{"image_id": 9, "caption": "A mouse."}]}, "Give a COCO instances file"),
        ({"images": INSTANCES["images"] * 2}, "the same id"),
    ],
)
def test_a_fault_is_named(read, changes, message):
    with pytest.raises(SynsightError, match=message):
        read(**changes)


def test_real_coco(data):
    collection = read_coco(data / "coco" / "instances.json", data / "coco" / "images")
    assert (len(collection.photos), len(collection.object_hints), collection.notes) == (549, 80, [])
    assert collection.object_hints["orange"].ancestors == ("food",)
