import re

import pytest
from PIL import Image

from synsight.errors import SynsightError
from synsight.tasks.evaluate import evaluate
from synsight.tasks.features.align import train_align
from synsight.tasks.ingest import ingest_images
from synsight.tasks.remove import remove_dataset
from synsight.tasks.report import report

ANIMALS = ("cat", "dog", "horse")


@pytest.fixture(scope="module")
def folder(paint, tmp_path_factory):
    """The network is right on 12 of 12 in train, on 2 of 3 in val, and on 2 of 8 in test."""
    root = tmp_path_factory.mktemp("splits")
    colours = {
        "train": {"cat": [0] * 4, "dog": [1] * 4, "horse": [2] * 4},
        "val": {"cat": [0], "dog": [1], "horse": [0]},
        "test": {"cat": [0, 0, 1, 1, 2], "dog": [0, 0], "horse": [1], "teapot": [0, 1]},
    }
    for split, classes in colours.items():
        for name, channels in classes.items():
            for at, channel in enumerate(channels):
                paint(root / split / name / f"{at}.png", channel)
    Image.open(root / "train/dog/0.png").resize((64, 64)).save(root / "test/dog/again.jpg", quality=95)
    return root


@pytest.fixture(scope="module")
def network(space, folder, add_network):
    ingest_images(space, folder, "accuracy-given")
    return add_network("accuracy-net", probe="accuracy-given")


def test_the_headline_is_the_test_split_without_copies_of_training_images(space, network):
    found = evaluate(space, network)
    assert (found["on"], found["images"], found["accuracy"], found["baseline"]) == (
        "test split",
        8,
        0.25,
        5 / 8,
    )
    assert found["interval"] == pytest.approx([0.0715, 0.5907], abs=1e-4)
    assert [(row["split"], row["images"], row["accuracy"]) for row in found["splits"]] == [
        ("train", 12, 1),
        ("val", 3, 2 / 3),
        ("test", 8, 0.25),
    ]
    assert (found["copies"], found["unmatched"]) == (1, {"teapot": 2})


def test_the_report_has_the_same_headline_and_a_matrix_of_that_split(space, network, tmp_path):
    found = report(space, network, out := tmp_path / "report.html")
    text = out.read_text(encoding="utf-8")
    assert (found["on"], found["images"], found["accuracy"]) == ("test split", 8, 0.25)
    assert "<b>the test split</b>: 8 labelled" in text and "teapot (2)" in text
    assert re.findall(r'class="total">(\d+)', text) == ["5", "2", "1"]


def test_a_split_can_be_asked_for(space, network, capsys):
    assert evaluate(space, network, split="Validation")["accuracy"] == 2 / 3
    assert evaluate(space, network, split="all")["accuracy"] == 16 / 23
    assert "includes 12 images of the train split" in capsys.readouterr().err
    with pytest.raises(SynsightError, match="one of train, val, test"):
        evaluate(space, network, split="extra")
    with pytest.raises(SynsightError, match="no split 'holdout'"):
        evaluate(space, network, split="holdout")


def test_val_stands_in_for_a_test_split_with_no_labels(space, network, folder, tmp_path):
    files = sorted(folder.glob("*/*/*.png"))
    rows = [f"{file},{file.parts[-2] * (file.parts[-3] != 'test')},{file.parts[-3]}" for file in files]
    (table := tmp_path / "labels.csv").write_text("\n".join(["image,class,split", *rows]))
    ingest_images(space, table, "accuracy-hidden")
    found = evaluate(space, network, "accuracy-hidden")
    assert (found["on"], found["accuracy"]) == ("val split", 2 / 3)


def test_drawn_splits_mean_nothing_for_a_network_and_a_removed_probe_is_not_needed(
    space, paint, add_network, network, tmp_path
):
    for channel, name in enumerate(ANIMALS):
        for at in range(10):
            paint(tmp_path / name / f"{at}.png", channel if at else (channel + 1) % 3)
    ingest_images(space, tmp_path, "accuracy-drawn")
    model = add_network("accuracy-probed", probe="accuracy-drawn")
    found = evaluate(space, model)
    assert (found["on"], found["images"], found["accuracy"]) == ("all images", 30, 0.9)
    assert "splits" not in found
    assert evaluate(space, model, split="test")["images"] == 6

    train_align(space, model, evidence=())
    remove_dataset(space, "accuracy-drawn")
    assert evaluate(space, model, "accuracy-given")["accuracy"] == 0.25


def test_in_an_older_graph_only_the_splits_that_folders_name_count_as_given(
    space, cypher, network, folder, capsys
):
    for name, source in (("accuracy-old-given", folder), ("accuracy-old-drawn", folder / "train")):
        ingest_images(space, source, name)
        cypher("MATCH (d:Dataset {name: $name}) REMOVE d.drawn", name=name)
    assert evaluate(space, network, "accuracy-old-given")["on"] == "test split"
    assert "older release" not in capsys.readouterr().err
    assert evaluate(space, network, "accuracy-old-drawn")["on"] == "all images"
    assert "older release" in capsys.readouterr().err


def test_classes_that_match_no_output_are_named_as_the_cause(space, add_network, network):
    model = add_network("accuracy-strange", classes=("anvil", "broom", "candle"))
    with pytest.raises(SynsightError, match=r"cat, dog, horse, teapot.*matches an output.*anvil"):
        evaluate(space, model, "accuracy-given")
    with pytest.raises(SynsightError, match="--dataset"):
        evaluate(space, model)


def test_a_scene_model_is_measured_on_the_split_asked_for(space, scene_model):
    usual, asked = evaluate(space, scene_model), evaluate(space, scene_model, split="test")
    assert (asked["accuracy"], asked["images"]) == (usual["accuracy"], 18)
    assert evaluate(space, scene_model, split="train")["images"] >= 63
