"""The notebook API takes what a notebook has at hand. tests/queries/test_docs.py runs its page."""

import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from torch import nn
from torchvision import transforms

from synsight.errors import SynsightError
from synsight.extract.network import Preprocessing
from synsight.graph.records.models import load_model
from synsight.tasks.api import Synsight
from synsight.tasks.audit import audit

NAMES = ["bedroom", "kitchen", "street"]
TINY = nn.Sequential(nn.Conv2d(3, 8, 4), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 3))


@pytest.fixture(scope="module")
def graph(space):
    with Synsight(space.home) as opened:
        yield opened


@pytest.mark.parametrize(
    "classes",
    [np.array(NAMES), {"street": 2, "bedroom": 0, "kitchen": 1}, {2: "street", 0: "bedroom", 1: "kitchen"}],
)
def test_classes_may_be_an_array_or_a_map_and_preprocessing_the_commands_options(graph, classes):
    graph.ingest_model(TINY, "api-net", classes=classes, size=28, mean=[0.5] * 3)
    model = load_model(graph, "api-net")
    assert [output.name for output in model.outputs] == NAMES
    assert model.network.preprocessing == Preprocessing(28, 32, mean=(0.5,) * 3)
    graph.remove_model("api-net")


@pytest.mark.parametrize(
    ("source", "preprocessing", "message"),
    [
        (TINY.state_dict(), None, "is no model"),
        (TINY, transforms.ToTensor(), "stores no transform"),
        (TINY, Preprocessing(fit="crop"), "no 'crop'; choose from center"),
        (TINY, Preprocessing(interpolation="cubic"), "no 'cubic'"),
        (TINY, Preprocessing(mean=(0.5,), std=(0.5,)), "three numbers each"),
    ],
)
def test_a_wrong_model_or_preprocessing_is_named(graph, source, preprocessing, message):
    with pytest.raises(SynsightError, match=message):
        graph.ingest_model(source, "api-wrong", preprocessing=preprocessing)


def test_a_scene_model_from_training_to_removal(graph, rooms, scene_model, tmp_path):
    graph.train_scenes("rooms", "api-rooms", backbone="resnet18.tv_in1k", without="tree")
    assert "tree" not in [feature.name for feature in load_model(graph, "api-rooms").features]
    assert graph.evaluate("api-rooms")["accuracy"] > 0.8
    assert graph.audit("api-rooms").to_dict("records") == audit(graph, "api-rooms")

    photo = rooms / "kitchen" / "kitchen0.png"
    answers = graph.explain(pd.Series([photo]), "api-rooms", {"stove": 0, "refrigerator": 0, "bed": 1})
    assert answers.prediction.tolist() == ["bedroom"]
    graph.card(photo, "api-rooms", tmp_path / "card.png")
    assert Image.open(tmp_path / "card.png").width > 1000
    with pytest.raises(SynsightError, match="is a folder"):
        graph.card(photo.parent, "api-rooms", tmp_path / "card.png")
    with pytest.raises(SynsightError, match="list of images is empty"):
        graph.explain([], "api-rooms")

    graph.remove_model("api-rooms")
    assert "api-rooms" not in graph.status()["models"]


def test_a_tilde_is_the_users_folder(graph, rooms, tmp_path, monkeypatch):
    (tmp_path / "photos").symlink_to(rooms / "kitchen")
    instances = {"images": [{"id": 1, "file_name": "kitchen0.png"}], "categories": []}
    (tmp_path / "instances.json").write_text(json.dumps(instances))
    monkeypatch.setenv("HOME", str(tmp_path))
    assert graph.ingest_coco("~/instances.json", "~/photos", "api-coco")["photographs"] == 1
    graph.remove_dataset("api-coco")
