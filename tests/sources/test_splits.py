from collections import Counter
from pathlib import Path

import pytest

from synsight.errors import SynsightError
from synsight.sources.records import Collection, Photo
from synsight.sources.splits import apply_split_files, assign_splits

COLLECTION = Collection(Path(), [Photo(path) for path in ("x/a 1.jpg", "x/b.jpg", "y/b.jpg", "x/3.jpg")])


def splits_of(collection):
    return [photo.split for photo in collection.photos]


@pytest.mark.parametrize(
    "content",
    [
        "x/a 1.jpg\ny/b.jpg\n",
        "\ufeffA 1.JPG\r\n\r\ny\\b.jpg",
        "a 1\ny/b\n",
        "/data/x/a 1.jpg 3\n/data/y/b.jpg 3\n",
        'My split\nlabel;Image\n3;"x/a 1.jpg"\n3;"y/b.jpg"\n',
    ],
)
def test_lists_give_splits_and_the_rest_is_extra(write, tmp_path, content):
    write("train.txt", content), write("Validation.csv", "x/b.jpg\n")
    collection = apply_split_files(COLLECTION, tmp_path)
    assert (splits_of(collection), collection.notes) == (["train", "val", "train", "extra"], [])


def test_a_class_number_is_not_taken_for_an_image(write, tmp_path):
    write("train.csv", "x/b.jpg,3\ngone.jpg,3\n")
    collection = apply_split_files(COLLECTION, tmp_path)
    assert splits_of(collection) == ["extra", "train", "extra", "extra"]
    assert "gone.jpg" in collection.notes[0]


def test_an_image_in_two_lists_is_reported_and_never_tested(write, tmp_path):
    write("train.txt", "3.jpg"), write("test.txt", "3.jpg")
    collection = apply_split_files(COLLECTION, tmp_path)
    assert splits_of(collection)[3] == "train"
    assert "x/3.jpg" in collection.notes[0]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("notes.txt", "3.jpg", "has no train.txt"),
        ("train.txt", "", "it is empty"),
        ("train.txt", "other.jpg", "names no image"),
        ("train.txt", "b.jpg", "line 1: b.jpg may be x/b.jpg, y/b.jpg"),
    ],
)
def test_a_fault_is_named(write, tmp_path, name, content, message):
    write(name, content)
    with pytest.raises(SynsightError, match=message):
        apply_split_files(COLLECTION, tmp_path)


def test_drawn_splits_are_stratified_seeded_and_blind_to_order():
    photos = [Photo(f"{n}.jpg", "rare" if n < 10 else "common") for n in range(110)]
    digests = [f"digest {n}" for n in range(110)]
    splits, _ = assign_splits(photos, digests, seed=0)
    assert Counter(splits[:10]) == {"train": 7, "val": 1, "test": 2}
    assert Counter(splits[10:]) == {"train": 70, "val": 10, "test": 20}
    assert assign_splits(photos[::-1], digests[::-1], seed=0)[0] == splits[::-1]
    assert assign_splits(photos, digests, seed=1)[0] != splits


def test_given_splits_stay_where_they_share_copies_and_that_is_reported():
    photos = [Photo("a.jpg", split="test"), Photo("b.jpg", split="train"), Photo("c.jpg")]
    splits, notes = assign_splits(photos, ["same"] * 3, seed=0)
    assert splits == ["test", "train", "train"]
    assert "a.jpg (test) = b.jpg (train) = c.jpg" in notes[-1]


@pytest.mark.parametrize(
    ("given", "rest"),
    [
        (["test"], {"train": 21, "val": 3}),
        (["val", "test"], {"train": 24}),
        (["train"], {"val": 8, "test": 16}),
        (["train", "test"], {"extra": 24}),
    ],
)
def test_a_given_split_neither_gains_nor_loses_images(given, rest):
    photos = [Photo(f"{n}.jpg", "cat", split=split) for n, split in enumerate(given + [None] * 24)]
    splits, notes = assign_splits(photos, [photo.path for photo in photos], seed=0)
    assert (splits[: len(given)], Counter(splits[len(given) :])) == (given, rest)
    assert "Kept the given splits" in notes[0]


def test_lists_leave_alone_a_split_that_has_no_list(write, tmp_path):
    write("val.txt", "a.jpg\n")
    photos = [Photo("a.jpg", split="train"), Photo("b.jpg", split="train"), Photo("c.jpg", split="val")]
    assert splits_of(apply_split_files(Collection(Path(), photos), tmp_path)) == ["val", "train", "extra"]
