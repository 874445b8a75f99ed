"""Checkpoints as people save them. Each stored model is built again, and must give the saver's own logits."""

import argparse
import collections
import enum
import io
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import timm
import torch
import torchvision
from torch import nn

from synsight.errors import SynsightError
from synsight.extract.load import classifier, module
from synsight.extract.loading import architectures
from synsight.extract.loading.opening import open_classifier
from synsight.extract.loading.request import Inputs, Request
from synsight.extract.network import Preprocessing


class Attributes(dict):
    """Like Lightning's AttributeDict."""


class Schedule(list):
    pass


class Stage(enum.Enum):
    FIT = 1


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def under(prefix, model):
    return {prefix + name: tensor for name, tensor in model.state_dict().items()}


def shaken(model):
    """In evaluation mode, with norms that do something."""
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
            layer.running_mean.normal_(0, 0.2)
            layer.bias.data.normal_(0, 0.2)
    return model.eval()


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def check(tmp_path):
    """Saves and ingests a checkpoint, deletes it, and compares what was stored with the expected model."""

    def run(content, expected, save=torch.save, **options):
        save(content, tmp_path / "last.ckpt")
        options = {"architecture": "test_resnet", "size": 64} | options
        network = classifier(tmp_path / "last.ckpt", folder=tmp_path / "m", home=tmp_path, **options)
        (tmp_path / "last.ckpt").unlink()
        images = torch.randn(2, network.preprocessing.channels, *network.preprocessing.shape)
        with torch.no_grad():
            assert torch.allclose(module(network, tmp_path)(images), expected.eval()(images), atol=1e-5)
        return network

    return run


@pytest.fixture
def refusal(tmp_path):
    def run(content, name="w.pt", **options):
        path = tmp_path / name
        path.write_bytes(content) if isinstance(content, bytes) else torch.save(content, path)
        with pytest.raises(SynsightError) as caught:
            open_classifier(path, Request(**{"architecture": "test_resnet"} | options))
        assert "\n" not in str(caught.value)
        return str(caught.value).replace(str(path), "FILE")

    return run


def test_timms_checkpoint_gives_its_averaged_weights_architecture_and_preprocessing(check, tiny, capsys):
    plain, averaged = (tiny(seed=seed, global_pool="max") for seed in (1, 2))
    args = argparse.Namespace(
        model="test_resnet", gp="max", img_size=48, input_size=None, crop_pct=0.75, interpolation="bilinear",
        mean=[0.1, 0.2, 0.3], std=None, output=Path("runs"), model_kwargs={"checkpoint_path": "elsewhere"},
    )  # fmt: skip
    saved = {
        "args": args,
        "metric": np.float64(71.5),
        "state_dict": plain.state_dict(),
        "state_dict_ema": averaged.state_dict(),
        "optimizer": torch.optim.AdamW(plain.parameters()).state_dict(),
    }
    network = check(saved, averaged, architecture=None, size=None)
    assert network.preprocessing == Preprocessing(48, 64, "center", "bilinear", (0.1, 0.2, 0.3), (0.5,) * 3)
    assert "averaged (EMA) weights in state_dict_ema" in capsys.readouterr().err
    check(saved, plain, weights="state_dict")


def test_torchvisions_checkpoint_gives_its_averaged_weights_and_preprocessing(check):
    plain, averaged = (shaken(torchvision.models.shufflenet_v2_x0_5(num_classes=3)) for _ in range(2))
    args = argparse.Namespace(
        model="shufflenet_v2_x0_5", val_crop_size=64, val_resize_size=70, interpolation="bicubic"
    )
    ema = torch.optim.swa_utils.AveragedModel(averaged)
    saved = {"model": plain.state_dict(), "model_ema": ema.state_dict(), "args": args}
    network = check(saved, averaged, architecture=None, size=None)
    assert network.preprocessing == Preprocessing(64, 70, "center", "bicubic")


@pytest.mark.parametrize("zipped", [True, False])
def test_lightnings_extras_are_passed_over_and_nothing_in_them_runs(check, tiny, tmp_path, capsys, zipped):
    net = tiny()
    extras = {"criterion.weight": torch.ones(7), "val_acc.total": torch.zeros(1)}
    foreign = [Schedule([1, 2]), Stage.FIT, collections.defaultdict(list, a=[1]), np.arange(3), range(3)]
    loss = nn.CrossEntropyLoss(torch.ones(7)) if zipped else None
    settings = Attributes(model_name="test_resnet", other=foreign, loss=loss)
    saved = {
        "state_dict": under("model._orig_mod.model.", net) | extras,
        "hyper_parameters": settings,
        "callbacks": {"best": {"score": torch.tensor(0.3), "path": Touch(tmp_path / "ran")}},
    }
    check(saved, net, lambda *a: torch.save(*a, _use_new_zipfile_serialization=zipped), architecture=None)
    assert not (tmp_path / "ran").exists()
    assert "Left out criterion.weight, val_acc.total" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("head", "options", "assumes"),
    [
        (lambda: [nn.Dropout(), nn.Linear(96, 3)], {}, False),
        (lambda: [nn.Linear(96, 8), nn.Linear(8, 3, bias=False)], {}, False),
        (lambda: [nn.Linear(96, 8), nn.ReLU(), nn.Dropout(), nn.Linear(8, 3)], {}, True),
        (lambda: [nn.Linear(96, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Linear(8, 3)], {}, True),
        (
            lambda: [nn.Linear(96, 8), nn.GELU(), nn.LayerNorm(8), nn.Linear(8, 1)],
            {"activation": "gelu"},
            False,
        ),
    ],
)
def test_a_replaced_head_is_built_again(check, tiny, capsys, head, options, assumes):
    net = tiny()
    net.fc = shaken(nn.Sequential(*head()))
    check(net.state_dict(), net, **options)
    assert ("ReLU is assumed" in capsys.readouterr().err) == assumes


def test_a_backbone_and_a_separate_head_are_joined_in_whatever_order_they_were_saved(check, tiny):
    body, hidden, last = tiny(), nn.Linear(96, 8), nn.Linear(8, 3)
    body.reset_classifier(0)
    state = under("encoder.", body) | under("project.", hidden) | under("classifier.", last)
    check(state, nn.Sequential(body, hidden, nn.ReLU(), last), safetensors.torch.save_file)
    last = nn.Linear(96, 3)
    check({"backbone": body.state_dict(), "head": last.state_dict()}, nn.Sequential(body, last))
    cut = nn.Sequential(*list(body.children())[:-1])
    check(under("features.", cut) | under("fc.", last), nn.Sequential(cut, last))


def test_a_pretrained_head_is_used_or_left_out_as_the_added_head_shows(check, tiny):
    body, after, beside = tiny(), nn.Linear(1000, 3), nn.Linear(96, 3)
    body.fc = nn.Linear(96, 1000)
    state = under("backbone.", body)
    check(state | under("head.", after), nn.Sequential(body, after), activation="none")
    body.fc = beside
    check(state | under("head.", beside), body)


def test_torchvisions_classifier_is_replaced_whole_or_only_in_its_last_layer(check):
    net = shaken(torchvision.models.mobilenet_v3_small())
    net.classifier[3] = nn.Sequential(nn.Dropout(), nn.Linear(1024, 3))
    check(net.state_dict(), net, architecture="torchvision/mobilenet_v3_small")
    net.classifier = nn.Sequential(nn.Linear(576, 1024), nn.ReLU(), nn.Linear(1024, 3))
    check(net.state_dict(), net, architecture="torchvision/mobilenet_v3_small")


@pytest.mark.parametrize("name", ["torchvision/mnasnet0_5", "iformer_t"])
def test_architectures_with_versioned_layers_or_a_child_called_module_load(check, name):
    net = architectures.build(name, (64, 64), {"num_classes": 3})
    check(under("module.", net), net, architecture=name)


def test_auxiliary_heads_are_left_out(check):
    net = shaken(torchvision.models.googlenet(init_weights=False))
    net.fc = nn.Linear(1024, 3)
    check(net.state_dict(), net, architecture="torchvision/googlenet")


def test_one_channel_and_a_transformers_size_are_read_from_the_weights(check, tiny):
    net = tiny("test_vit", in_chans=1, img_size=64, global_pool="avg")
    settings = check(net.state_dict(), net, architecture="test_vit", size=None).preprocessing
    assert (settings.size, settings.mean) == (64, (0.5,))
    net = shaken(torchvision.models.shufflenet_v2_x0_5(num_classes=2))
    net.conv1[0] = nn.Conv2d(1, 24, 3, 2, 1, bias=False)
    settings = check(net.state_dict(), net, architecture="torchvision/shufflenet_v2_x0_5").preprocessing
    assert (settings.mean, settings.std) == ((0.449,), (0.226,))


def test_an_oblong_transformer_is_built_again(check, tiny):
    net = tiny("test_vit", img_size=(32, 64))
    assert check(net.state_dict(), net, architecture="test_vit", size=(32, 64)).layers[0].grid == (2, 4)


def test_a_wrappers_own_normalisation_becomes_the_preprocessing(check, tiny):
    net = tiny()
    buffers = {"mean": torch.full((1, 3, 1, 1), 0.25), "std": torch.full((1, 3, 1, 1), 0.75)}
    settings = check(under("net.", net) | buffers, net).preprocessing
    assert (settings.mean, settings.std) == ((0.25,) * 3, (0.75,) * 3)


def test_weights_that_may_change_the_answer_are_never_dropped_unasked(check, refusal, tiny):
    net = tiny()
    scaled = under("model.", net) | {"temperature": torch.tensor(2.0)}
    assert "holds temperature" in refusal(scaled)
    assert "holds colour.weight" in refusal(under("model.", net) | under("colour.", nn.Linear(96, 4)))
    assert "layer4.1.conv1.weight" in refusal(net.state_dict() | under("layer4.1.", net.layer4[0]))
    check(scaled, net, ignore=["temperature"])
    pair = under("student.", tiny(seed=1)) | under("teacher.", net)
    assert "as student, teacher; choose one with --weights" in refusal(pair)
    check(pair, net, weights="teacher")


def saved(content, **options):
    torch.save(content, buffer := io.BytesIO(), **options)
    return buffer.getvalue()


def zipped(member):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(member, "")
    return buffer.getvalue()


def test_what_cannot_load_is_refused_for_its_own_cause(refusal, tiny):
    net = tiny()
    state, headless = net.state_dict(), timm.create_model("test_resnet", num_classes=0)
    causes = [
        (b"", "is empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "git lfs pull"),
        (b"<!DOCTYPE html><title>Sign in</title>", "web page"),
        (b"\x89HDF\r\n\x1a\n" + bytes(64), "Keras"),
        (zipped("model.weights.h5"), "Keras"),
        (zipped("weights/w.pt"), "unpack"),
        (saved(state)[:-500], "cut off"),
        (saved(state, _use_new_zipfile_serialization=False)[:-500], "cut off"),
        (safetensors.torch.save(state)[:-500], "cut off"),
        (saved(state, pickle_protocol=4), "pickle_protocol"),
        (pickle.dumps({"a": 1}), "written by pickle"),
        (net, "whole pickled model"),
        ({"epoch": 3, "model": net}, "whole pickled model"),
        (torch.jit.script(nn.Linear(2, 2)).save_to_buffer(), "TorchScript"),
        (headless.state_dict(), "no head"),
        (tiny(in_chans=4).state_dict(), "4 input channels"),
    ]
    for content, cause in causes:
        assert cause in refusal(content)


def test_the_wrong_architecture_gets_the_right_one_suggested(refusal):
    state = torchvision.models.efficientnet_b0(num_classes=2).state_dict()
    assert "looks like --architecture torchvision/efficientnet_b0" in refusal(
        state, architecture="efficientnet_b0"
    )


def test_one_setting_changes_only_itself_and_the_others_stay_guesses():
    own = Preprocessing(224, 248, "center", "bicubic", (0.5,) * 3, (0.5,) * 3)
    inputs = Inputs(own).requested(Request(size=112))
    assert inputs.settings == Preprocessing(112, 124, "center", "bicubic", (0.5,) * 3, (0.5,) * 3)
    assert inputs.guessed == ("resize", "mean", "std")
    oblong = Inputs(own).requested(Request(size=(32, 64), mean=0.2)).settings
    assert oblong == Preprocessing((32, 64), (32, 64), "squash", "bicubic", (0.2,) * 3, (0.5,) * 3)
    assert Inputs(own).requested(Request(preprocessing=Preprocessing())).guessed == ()
    by_hand = Request(size=32, resize=40)
    assert Inputs(own).requested(by_hand).settings == Preprocessing(32, 40)
    assert Inputs(own, guessed=()).requested(by_hand).settings.mean == own.mean
    with pytest.raises(SynsightError, match="raise --resize"):
        Inputs(own).requested(Request(resize=200))
