"""A model from arrays alone. tests/tasks/test_every_model.py takes one through every job."""

import numpy as np
import pytest
from PIL import Image
from scipy.special import expit, softmax

from synsight import Synsight, SynsightError

RANDOM = np.random.default_rng(0)
ACTIVATIONS, WEIGHT, BIAS = RANDOM.random((90, 6)), RANDOM.normal(0, 3, (3, 6)), RANDOM.normal(size=3)
LOGITS = ACTIVATIONS @ WEIGHT.T + BIAS


@pytest.fixture
def graph(space, rooms_dataset):
    with Synsight(space.home) as opened:
        yield opened
        if "exported" in opened.status().models:
            opened.remove_model("exported")


@pytest.fixture(scope="module")
def files(rooms):
    """In another order than the data set's."""
    return sorted(rooms.glob("*/*.png"), reverse=True)


@pytest.fixture
def ingest(graph, files):
    def run(**arrays):
        given = {"images": [f"C:\\data\\{file.parent.name}\\{file.name}" for file in files]}
        return graph.ingest_arrays(given | {"activations": ACTIVATIONS} | arrays, "exported", dataset="rooms")

    return run


def test_the_command_reads_a_keras_export(cli, graph, files, tmp_path):
    arrays = {"activations": ACTIVATIONS, "kernel": WEIGHT.T, "bias": BIAS, "logits": softmax(LOGITS, 1)}
    np.savez(tmp_path / "a.npz", images=[file.stem.encode() for file in files], classes=list("abc"), **arrays)
    cli("ingest", "arrays", tmp_path / "a.npz", "--name", "exported", "--dataset", "rooms")
    [answer] = cli("explain", files[7], "--model", "exported", "--json")
    winner = LOGITS[7].argmax()
    assert answer["prediction"] == "abc"[winner]
    assert answer["confidence"] == pytest.approx(softmax(LOGITS[7]).max(), abs=1e-5)
    found = {reason["feature"]: reason["contribution"] for reason in answer["reasons"]}
    assert [found[f"features/{at}"] for at in range(6)] == pytest.approx(
        ACTIVATIONS[7] * WEIGHT[winner], 1e-4
    )


def test_one_sigmoid_output_is_a_binary_model(graph, ingest, files):
    probability = expit(LOGITS[:, 0] - LOGITS[:, 0].mean())
    assert ingest(logits=probability, classes=["dog"]).task == "binary"
    found = graph.explain(files, "exported")
    assert found.prediction.tolist() == np.where(probability > 0.5, "dog", "not dog").tolist()
    assert found.confidence.to_numpy() == pytest.approx(np.maximum(probability, 1 - probability), abs=1e-4)


def test_a_head_that_is_not_quite_linear_is_called_an_estimate(ingest):
    assert not any("estimate" in line for line in ingest(logits=LOGITS).warnings)
    assert any("estimate" in line for line in ingest(logits=LOGITS + ACTIVATIONS[:, :3] ** 2 * 3).warnings)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({}, "logits or weight"),
        ({"weight": WEIGHT.T}, "Call its transpose kernel"),
        ({"weight": WEIGHT, "logits": LOGITS}, "other probabilities"),
        ({"logits": RANDOM.normal(size=(90, 3))}, "cannot show how"),
        ({"logits": LOGITS, "activations": RANDOM.random((90, 200))}, "cannot show how"),
        ({"logits": LOGITS[:50]}, r"not \[90 images, outputs\]"),
        ({"logits": LOGITS * np.nan}, "NaN"),
        ({"logits": LOGITS, "classes": ["a", "b"]}, "3 outputs, not 2"),
        ({"logits": LOGITS, "images": ["kitchen0.png"] * 90}, "each image once"),
        ({"logits": LOGITS, "images": [f"other{at}.jpg" for at in range(90)]}, "No row names an image"),
    ],
)
def test_arrays_that_cannot_give_true_reasons_are_refused(graph, ingest, arrays, message):
    with pytest.raises(SynsightError, match=message):
        ingest(**arrays)
    assert "exported" not in graph.status().models


def test_a_file_of_objects_is_never_unpickled(graph, tmp_path):
    np.savez(tmp_path / "a.npz", images=np.array(["a.png"], object))
    with pytest.raises(SynsightError, match="runs no code"):
        graph.ingest_arrays(tmp_path / "a.npz", "exported", dataset="rooms")


def test_an_image_that_was_not_exported_gets_no_answer(graph, ingest):
    ingest(logits=LOGITS)
    with pytest.raises(SynsightError, match="no activations of"):
        graph.explain(Image.new("RGB", (8, 8)), "exported")
