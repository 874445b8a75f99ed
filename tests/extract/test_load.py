import json
from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch
import torch
import torchvision
from torch import nn

from synsight.errors import SynsightError
from synsight.extract.gradients import mean_gradients
from synsight.extract.layers import backbone_layers, describe
from synsight.extract.load import classifier, effective_weights, head, module, output_names
from synsight.extract.loading import architectures
from synsight.extract.network import FORMAT, Layer, Network, Preprocessing

STORED = (
    '{"format":1,"architecture":"resnet18.tv_in1k","digest":"ab","preprocessing":{"size":224,"resize":256,'
    '"fit":"center","interpolation":"bilinear","mean":[0.485,0.456,0.406],"std":[0.229,0.224,0.225]},'
    '"layers":[{"name":"pooled","width":512,"module":"layer4","reading":"head","grid":[7,7]}],'
    '"outputs":1000,"head":"fc","tail":"linear","folder":"models/a","published":true}'
)


def test_the_first_format_stays_readable_and_a_newer_one_is_refused():
    network = Network.from_json(STORED)
    assert network.layers == (Layer("pooled", 512, "layer4", "head", (7, 7)),)
    assert Network.from_json(network.to_json()) == network
    with pytest.raises(SynsightError, match="newer Synsight"):
        Network.from_json(json.dumps({"format": FORMAT + 1}))


def test_the_fingerprint_follows_weights_layers_and_preprocessing_but_not_the_folder():
    network = Network.from_json(STORED)
    changes = [
        {"digest": "cd"},
        {"layers": (Layer("a", 512, "layer3"),)},
        {"preprocessing": Preprocessing(resize=232)},
    ]
    assert len({network.fingerprint, *(replace(network, **change).fingerprint for change in changes)}) == 4
    assert replace(network, folder="elsewhere").fingerprint == network.fingerprint


def test_outputs_of_published_weights_are_named_and_both_cranes_survive():
    names = output_names(Network.from_json(STORED))
    assert names[0] == ("tench, Tinca tinca", "n01440764")
    assert (names[134][1], names[517][1]) == ("n02012849", "n03126707")
    assert output_names(replace(Network.from_json(STORED), published=False)) is None


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("resnet18.tv_in1k", Preprocessing(224, 256, "center", "bilinear")),
        ("resnet50.a1_in1k", Preprocessing(224, 235, "center", "bicubic")),
        ("hf-hub:timm/resnet50.a1_in1k", Preprocessing(224, 235, "center", "bicubic")),
        ("convnext_tiny_384_in22ft1k", Preprocessing(384, 384, "squash", "bicubic")),
        ("torchvision/resnet50", Preprocessing(224, 232, "center", "bilinear")),
        (
            "vit_base_patch16_384.augreg_in21k_ft_in1k",
            Preprocessing(384, 384, "center", "bicubic", (0.5,) * 3, (0.5,) * 3),
        ),
    ],
)
def test_each_model_has_its_own_preprocessing(name, expected):
    assert architectures.preprocessing_of(name) == expected


def test_a_name_is_stored_as_timm_now_spells_it():
    assert architectures.full_name("timm/resnet18.tv_in1k") == "resnet18.tv_in1k"
    assert architectures.full_name("convnext_tiny_in22ft1k") == "convnext_tiny.fb_in22k_ft_in1k"


@pytest.mark.parametrize("wrap", ["safetensors", "plain", "checkpoint"])
def test_a_weights_file_is_copied_with_its_own_number_of_outputs(tmp_path, tiny, resnet, small, wrap):
    state, path = tiny().state_dict(), tmp_path / "weights.pt"
    if wrap == "safetensors":
        safetensors.torch.save_file(state, path)
    else:
        wrapped = {"epoch": 3, "state_dict": {f"module.{name}": value for name, value in state.items()}}
        torch.save(state if wrap == "plain" else wrapped, path)
    network = classifier(
        path, folder=tmp_path / "m", home=tmp_path, architecture="test_resnet", preprocessing=small
    )
    path.unlink()
    assert (network.outputs, network.folder, network.fingerprint) == (7, "m", resnet.fingerprint)
    assert torch.equal(module(network, tmp_path).fc.weight, state["fc.weight"])
    assert np.array_equal(head(network, tmp_path)[0], state["fc.weight"])


def test_a_torchvision_architecture_takes_a_users_weights(tmp_path, small):
    model = torchvision.models.shufflenet_v2_x0_5(num_classes=3)
    torch.save(model.state_dict(), tmp_path / "w.pth")
    options = {"architecture": "torchvision/shufflenet_v2_x0_5", "preprocessing": small}
    network = classifier(tmp_path / "w.pth", folder=tmp_path, home=tmp_path, **options)
    assert (network.outputs, network.width, network.tail) == (3, 1024, "linear")


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_a_file_that_holds_code_is_refused_and_not_run(tmp_path):
    torch.save({"state_dict": Trap(tmp_path / "ran")}, tmp_path / "w.pt")
    with pytest.raises(SynsightError, match="runs no code"):
        classifier(tmp_path / "w.pt", folder=tmp_path, home=tmp_path, architecture="test_resnet")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("resnet81", {}, "did you mean .*resnet18"),
        ("resnet18.nonsense", {}, "try resnet18.a1_in1k"),
        ("torchvision/resnet81", {}, "torchvision/resnet18"),
        ("gone.safetensors", {}, "Cannot read gone.safetensors"),
        ("w.pt", {}, "name their architecture"),
        ("w.pt", {"architecture": "test_efficientnet"}, "do not fit test_efficientnet"),
        ("w.pt", {"architecture": "test_resnet", "outputs": 9}, "has 7 outputs, not 9"),
        ("w.pt", {"architecture": "test_resnet", "layers": ["layer9"]}, "no layer layer9.*pooled.*layer4"),
        ("w.pt", {"architecture": "test_resnet", "layers": ["layer2.7"]}, r"layer2\.0\.conv1"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(tmp_path, monkeypatch, tiny, source, options, message):
    monkeypatch.chdir(tmp_path)
    torch.save(tiny().state_dict(), "w.pt")
    with pytest.raises(SynsightError, match=message) as caught:
        classifier(source, folder=tmp_path / "m", home=tmp_path, **options)
    assert "\n" not in str(caught.value)
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize(
    ("name", "options", "layers", "widths", "tail"),
    [
        ("test_resnet", {}, ["layer4"], [96], "linear"),
        ("test_resnet", {}, ["pooled", "layer2"], [48, 96], "linear"),
        ("test_resnet", {}, ["layer3"], [192], "relu"),
        ("test_resnet", {}, ["layer4.0.conv1"], [96], "smooth"),  # the shortcut passes it by
        ("test_resnet", {}, ["flatten"], [96 * 4], "relu"),
        ("test_convnext", {}, [], [64], "linear"),
        ("test_vit", {"img_size": 64}, [], [64], "linear"),
        ("test_vit", {"img_size": 64}, ["blocks.2.mlp.act"], [192], "smooth"),
    ],
)
def test_layers_and_what_follows_them_are_found(tiny, small, name, options, layers, widths, tail):
    network = describe(tiny(name, **options), Network("", "", small, ()), layers)
    assert ([layer.width for layer in network.layers], network.tail) == (widths, tail)


def test_a_backbone_pools_its_last_map(tiny, small):
    assert [layer.name for layer in backbone_layers(tiny("test_vit", img_size=64), small)] == [
        "token",
        "mean",
        "max",
    ]
    assert [(layer.name, layer.grid) for layer in backbone_layers(tiny(), small)] == [
        ("mean", (2, 2)),
        ("max", (2, 2)),
    ]


def test_the_effective_weights_of_a_relu_head_are_the_product_of_its_weights(tiny, small):
    model = tiny("mobilenetv3_small_050")
    model.act2 = nn.ReLU(inplace=True)
    network = describe(model, Network("", "", small, ()), [])
    expected = model.classifier.weight @ model.conv_head.weight.flatten(1)
    assert (network.tail, network.width) == ("relu", expected.shape[1])
    assert torch.allclose(mean_gradients(model, network), expected, atol=1e-5)


def test_a_linear_head_is_its_own_effective_weights(resnet, home):
    assert np.array_equal(effective_weights(resnet, home), head(resnet, home)[0])
