"""What `ingest model` says and stores about a model's preprocessing and class names."""

import pytest
import timm
import torch
from timm.data.imagenet_info import ImageNetInfo

from synsight.graph.records.models import load_model
from synsight.tasks.features.ingest import ingest_model


@pytest.fixture
def name(cli):
    yield "checkpoint-net"
    cli("remove", "model", "checkpoint-net", "--yes")


@pytest.mark.parametrize(
    ("given", "names"), [(["dog"], ["not dog", "dog"]), (["cat", "dog"], ["cat", "dog"])]
)
def test_a_binary_head_takes_one_name_or_two(space, name, tmp_path, capsys, given, names):
    torch.save(timm.create_model("test_resnet", num_classes=1).state_dict(), tmp_path / "w.pt")
    result = ingest_model(space, tmp_path / "w.pt", name, architecture="test_resnet", classes=given, size=64)
    assert [output.name for output in load_model(space, name).outputs] == names
    assert (result["task"], result["preprocessing_guessed"]) == ("binary", ["resize", "mean", "std"])
    said = capsys.readouterr().err
    assert "crop to 64x64, mean 0.5 0.5 0.5" in said
    assert "The preprocessing is a guess" in said


def test_a_folders_own_names_and_preprocessing_are_no_guess(space, cli, name, tmp_path):
    wnids = ImageNetInfo().label_names()
    timm.models.save_for_hf(timm.create_model("test_resnet"), tmp_path, model_config={"label_names": wnids})
    result = cli("ingest", "model", tmp_path, "--name", name, "--size", "32x64", "--json")
    assert (result["preprocessing"]["size"], result["preprocessing_guessed"]) == ([32, 64], [])
    first = load_model(space, name).outputs[0]
    assert (first.name, first.wnid) == ("tench", "n01440764")
