import pytest

from synsight.errors import SynsightError
from synsight.sources.images import read_images
from synsight.sources.records import Hint, Photo


@pytest.mark.parametrize(
    "expected",
    [
        {"cat/1.JPG": ("cat", None), "dog/1.webp": ("dog", None), "extra/1.heic": ("extra", None)},
        {"1.jpg": (None, None), "2.png": (None, None)},
        {
            "Train/cat/1.jpg": ("cat", "train"),
            "valid/cat/1.jpg": ("cat", "val"),
            "test/1.jpg": (None, "test"),
        },
        {"images/a/apse/indoor/1.jpg": ("apse_indoor", None)},
        {
            "set2/train/n01/1.jpg": ("n01", "train"),
            "set2/val/n02/1.jpg": ("n02", "val"),
            "1.jpg": (None, None),
        },
        {"archive/pets/cat/1.jpg": ("cat", None), "archive/pets/dog/1.jpg": ("dog", None)},
        {"seg_train/seg_train/sea/1.jpg": ("sea", "train"), "seg_test/seg_test/sea/1.jpg": ("sea", "test")},
        {"x/train_images/1.jpg": (None, "train"), "x/test_images/1.jpg": (None, "test")},
        {"cat/train/1.jpg": ("cat", "train"), "cat/test/1.jpg": ("cat", "test"), "ox/1.jpg": ("ox", None)},
        {"train/1.jpg": ("train", None), "bus/1.jpg": ("bus", None), "test_tube/1.jpg": ("test_tube", None)},
        {"train/train/1.jpg": ("train", "train"), "train/bus/1.jpg": ("bus", "train")},
        {"photos/1.jpg": (None, None)},
        {"cafe\u0301/1.jpg": ("café", None)},
    ],
)
def test_folders_give_classes_and_splits(write, tmp_path, expected):
    for path in [*expected, ".DS_Store", "cat/._1.jpg", "cat/Thumbs.db", "__MACOSX/cat/1.jpg"]:
        write(path)
    assert {photo.path: (photo.label, photo.split) for photo in read_images(tmp_path).photos} == expected


def test_two_cranes_stay_apart_and_are_named_by_wnid_not_by_position(write, tmp_path):
    write("images/n02012849/1.jpg"), write("images/n03126707/1.jpg")
    write("synset_words.txt", "n03126707 crane, derrick\nn02012849 crane\n")
    assert read_images(tmp_path / "images").class_hints == {
        "n02012849": Hint(("crane",), wnid="n02012849"),
        "n03126707": Hint(("crane", "derrick"), wnid="n03126707"),
    }


def test_a_folders_labels_table_is_used_and_what_it_omits_is_named(write, tmp_path):
    write("x/1.jpg"), write("x/2.jpg"), write("labels.csv", "image,scene\nx/1.jpg,bar\n")
    collection = read_images(tmp_path)
    assert collection.photos == [Photo("x/1.jpg", "bar")]
    assert "x/2.jpg" in collection.notes[0]


def test_a_link_to_a_folder_above_is_not_followed(write, tmp_path):
    (write("cat/1.jpg").parent / "again").symlink_to(tmp_path)
    assert read_images(tmp_path).photos == [Photo("cat/1.jpg", "cat")]


@pytest.mark.parametrize(("path", "message"), [("", "holds no images"), ("typo", "does not exist")])
def test_a_wrong_folder_is_named(tmp_path, path, message):
    with pytest.raises(SynsightError, match=message):
        read_images(tmp_path / path)


def test_real_imagenet(data):
    collection = read_images(data / "imagenet")
    assert (len(collection.photos), len(collection.class_hints)) == (4000, 1000)
    assert sum(hint.synonyms[0] == "maillot" for hint in collection.class_hints.values()) == 2


def test_real_miniplaces_from_the_table_or_its_folder(data):
    photos = read_images(data / "miniplaces").photos
    assert photos == read_images(data / "miniplaces" / "labels.csv").photos
    assert len(photos) == 3502
    assert all(photo.label and photo.objects is not None for photo in photos)
