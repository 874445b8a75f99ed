import json
from dataclasses import fields, replace

import numpy as np
import pytest
import timm
from PIL import Image
from torchvision import transforms

from synsight.errors import SynsightError
from synsight.extract.network import STORED, Layer, Network, Preprocessing
from synsight.extract.pixels import pixels

FORMAT_1 = (
    '{"format":1,"architecture":"resnet18.tv_in1k","digest":"ab","preprocessing":{"size":224,"resize":256,'
    '"fit":"center","interpolation":"bilinear","mean":[0.485,0.456,0.406],"std":[0.229,0.224,0.225]},'
    '"layers":[{"name":"pooled","width":512,"module":"layer4","reading":"head","grid":[7,7]}],'
    '"outputs":1000,"head":"fc","tail":"linear","folder":"models/a","published":true}'
)
FORMAT_2 = (
    '{"format":2,"architecture":"","digest":"ab","preprocessing":{"size":[32,64],"resize":40,'
    '"fit":"border","interpolation":"bicubic","mean":[0.5],"std":[0.25]},'
    '"layers":[{"name":"pooled","width":8,"module":"norm","reading":"head","grid":[2,4]}],"outputs":2,'
    '"heads":["a","b"],"tail":"linear","folder":"m","published":false,"task":"binary","output":"1",'
    '"activation":"sigmoid"}'
)


def test_format_1_opens_whole_and_keeps_the_fingerprint_that_release_0_2_1_gave_it():
    network = Network.from_json(FORMAT_1)
    layers = (Layer("pooled", 512, "layer4", "head", (7, 7)),)
    assert network == Network(
        "resnet18.tv_in1k", "ab", Preprocessing(), layers, 1000, ("fc",), folder="models/a"
    )
    assert network.fingerprint == "abf686fd46ddaf4c9534a5781d63887e"
    assert Network.from_json(network.to_json()) == network


def test_format_2_opens_whole_and_keeps_its_cache():
    network = Network.from_json(FORMAT_2)
    assert (network.preprocessing.shape, network.own_outputs, network.heads) == ((32, 64), 1, ("a", "b"))
    assert json.loads(network.to_json()) == json.loads(FORMAT_2) | {"format": 3, "trunk": ""}
    assert network.cache_key == network.fingerprint


def test_a_newer_format_is_refused():
    with pytest.raises(SynsightError, match="newer Synsight"):
        Network.from_json(json.dumps({"format": 4}))


def test_every_field_has_a_stored_name():
    for kind, names in STORED.items():
        assert set(names.values()) == {field.name for field in fields(kind)}


def test_the_fingerprint_follows_whatever_changes_the_activations_and_nothing_else():
    network = Network.from_json(FORMAT_1)
    changes = [
        {"digest": "cd"},
        {"layers": (Layer("a", 512, "layer3"),)},
        {"preprocessing": Preprocessing(resize=232)},
        {"preprocessing": Preprocessing((224, 200))},
        {"output": "1"},
        {"activation": "softmax"},
        {"heads": ("fc", "other")},
    ]
    assert len({network.fingerprint, *(replace(network, **change).fingerprint for change in changes)}) == 8
    assert replace(network, folder="elsewhere", task="multilabel").fingerprint == network.fingerprint


def test_a_users_settings_take_one_form():
    assert Preprocessing([64, 64], [32, 64], mean=0.5, std=[1]).checked() == Preprocessing(
        64, (32, 64), mean=(0.5,), std=(1.0,)
    )
    for wrong in ({"size": (3, 32, 32)}, {"size": 0}, {"resize": "big"}, {"mean": (0.5,)}):
        with pytest.raises(SynsightError, match=r"height, width|greyscale"):
            Preprocessing(**wrong).checked()


@pytest.mark.parametrize(
    ("settings", "steps"),
    [
        (Preprocessing((32, 64), (32, 64), "squash"), [transforms.Resize((32, 64))]),
        (Preprocessing((40, 24), 50), [transforms.Resize(50), transforms.CenterCrop((40, 24))]),
        (
            Preprocessing((48, 32), (60, 40)),
            timm.data.create_transform((3, 48, 32), crop_pct=0.8).transforms[:2],
        ),
        (
            Preprocessing(32, 36, mean=(0.5,), std=(0.5,)),
            [transforms.Grayscale(), transforms.Resize(36), transforms.CenterCrop(32)],
        ),
    ],
)
def test_oblong_and_greyscale_pixels_are_those_of_torchvision_and_timm(sources, settings, steps):
    found, _ = pixels(sources[0], settings)
    assert found.shape == (*settings.shape, settings.channels)
    assert np.array_equal(found.squeeze(), transforms.Compose(steps)(Image.open(sources[0].path)))
