"""Hugging Face and timm folders, ONNX files and TorchScript modules give their own answers."""

import json

import numpy as np
import pytest
import timm
import torch
import transformers
from PIL import Image
from torch import nn

from synsight.errors import SynsightError
from synsight.extract import run
from synsight.extract.load import classifier, head
from synsight.extract.loading.huggingface import inputs_of
from synsight.extract.loading.opening import open_classifier
from synsight.extract.loading.request import Request
from synsight.extract.network import Preprocessing
from synsight.extract.pixels import pixels
from synsight.extract.tap import normalise

pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning", "ignore::FutureWarning", "ignore::torch.jit.TracerWarning"
)
PETS = {0: "cat", 1: "dog", 2: "fox"}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def ingest(tmp_path, sources):
    """The network, its logits for more images than make one batch, and the tensor that it saw."""

    def go(source, **options):
        network = classifier(source, folder=tmp_path / "m", home=tmp_path, **options)
        batches = list(run.activations(network, sources, tmp_path))
        features, logits = (
            np.concatenate([getattr(b, name) for b in batches]) for name in ("features", "logits")
        )
        weight, bias = head(network, tmp_path)
        assert np.allclose(features @ weight.T + bias, logits, atol=1e-4)
        seen = np.stack([pixels(image, network.preprocessing)[0] for image in sources])
        return network, torch.tensor(logits), normalise(torch.tensor(seen), network.preprocessing)

    return go


def resnet(**options):
    sizes = {"embedding_size": 8, "hidden_sizes": [8, 16], "depths": [1, 1]}
    return transformers.ResNetForImageClassification(
        transformers.ResNetConfig(id2label=PETS, **sizes, **options)
    ).eval()


def vit(**options):
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.ViTConfig(id2label=PETS, image_size=32, patch_size=8, **sizes, **options)
    return transformers.ViTForImageClassification(config).eval()


@pytest.mark.parametrize(
    ("make", "processor", "task", "grid"),
    [
        (
            resnet,
            lambda: transformers.ConvNextImageProcessor(size={"shortest_edge": 32}, crop_pct=0.8),
            "multiclass",
            (4, 4),
        ),
        (
            lambda: vit(problem_type="multi_label_classification"),
            lambda: transformers.ViTImageProcessor(size={"height": 32, "width": 32}),
            "multilabel",
            (4, 4),
        ),
    ],
)
def test_a_hugging_face_folder_gives_what_its_own_pipeline_gives(
    ingest, tmp_path, sources, make, processor, task, grid
):
    model, processor = make(), processor()
    for part in (model, processor):
        part.save_pretrained(tmp_path / "saved")
    opened = open_classifier(tmp_path / "saved", Request())
    assert (opened.classes, opened.inputs.guessed) == (list(PETS.values()), ())
    network, logits, images = ingest(tmp_path / "saved")
    theirs = processor([Image.open(source.path) for source in sources], return_tensors="pt").pixel_values
    assert (images - theirs).abs().mean() < 0.005
    assert torch.allclose(logits, model(images).logits, atol=1e-4)
    assert (network.task, network.width, network.layers[0].grid) == (task, 16, grid)


@pytest.mark.parametrize(
    ("processor", "options", "expected"),
    [
        ("BitImageProcessor", {"size": {"shortest_edge": 40}, "crop_size": 32}, (32, 40, "center")),
        ("DeiTImageProcessor", {"size": 40, "crop_size": 32}, (32, 40, "squash")),
        ("ConvNextImageProcessor", {"size": {"shortest_edge": 384}}, (384, 384, "squash")),
        ("ViTImageProcessor", {"size": {"height": 32, "width": 64}}, ((32, 64), (32, 64), "squash")),
    ],
)
def test_each_kind_of_image_processor_is_read(tmp_path, processor, options, expected):
    normalisation = {"image_mean": [0.1, 0.2, 0.3], "image_std": [0.4, 0.5, 0.6], "resample": 3}
    getattr(transformers, processor)(**options, **normalisation).save_pretrained(tmp_path)
    assert inputs_of(None, tmp_path).settings == Preprocessing(
        *expected, "bicubic", (0.1, 0.2, 0.3), (0.4, 0.5, 0.6)
    )


def test_a_hugging_face_folder_with_code_or_without_a_head_is_refused(tmp_path):
    vit().vit.save_pretrained(tmp_path)
    with pytest.raises(SynsightError, match=r"no weights that fit classifier\.bias"):
        open_classifier(tmp_path, Request())
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = json.loads((tmp_path / "config.json").read_text())
    config["auto_map"] = {"AutoModelForImageClassification": "own.Model"}
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(SynsightError, match="runs no code"):
        open_classifier(tmp_path, Request())
    assert not (tmp_path / "ran").exists()


def test_a_timm_folder_gives_its_names_and_preprocessing(ingest, tiny, tmp_path):
    model = tiny()
    model.pretrained_cfg |= {"input_size": (3, 48, 48), "crop_pct": 0.8, "mean": (0.2, 0.3, 0.4)}
    timm.models.save_for_hf(model, tmp_path / "saved", model_config={"label_names": list("abcdefg")})
    assert open_classifier(tmp_path / "saved", Request()).classes == list("abcdefg")
    network, logits, images = ingest(tmp_path / "saved")
    assert network.preprocessing == Preprocessing(48, 60, "center", "bilinear", (0.2, 0.3, 0.4), (0.5,) * 3)
    assert torch.allclose(logits, model(images), atol=1e-4)


class Net(nn.Module):
    def __init__(self, outputs=3, channels=3, channels_last=False):
        super().__init__()
        self.conv, self.fc, self.channels_last = (
            nn.Conv2d(channels, 6, 8, 8),
            nn.Linear(6, outputs),
            channels_last,
        )

    def forward(self, images):
        images = images.permute(0, 3, 1, 2) if self.channels_last else images
        return self.fc(self.conv(images).relu().mean((2, 3)).view(images.size(0), -1))


def export(model, shape, path, **options):
    torch.onnx.export(model.eval(), (torch.zeros(shape),), path, dynamo=False, **options)
    return path


@pytest.mark.parametrize(
    ("outputs", "tail", "shape", "task"),
    [
        (3, nn.Identity(), (1, 3, 32, 48), "multiclass"),
        (3, nn.Softmax(1), (1, 32, 48, 3), "multiclass"),
        (3, nn.Sigmoid(), (1, 1, 32, 48), "multilabel"),
        (1, nn.Sigmoid(), (1, 3, 32, 48), "binary"),
    ],
)
def test_an_onnx_file_gives_the_logits_before_its_tail(ingest, tmp_path, outputs, tail, shape, task):
    last = shape[3] == 3
    net = Net(outputs, 3 if last else shape[1], last)
    network, logits, images = ingest(export(nn.Sequential(net, tail), shape, tmp_path / "net.onnx"))
    assert torch.allclose(
        logits[:, -outputs:], net(images.permute(0, 2, 3, 1) if last else images), atol=1e-4
    )
    assert (network.task, network.width, network.layers[0].grid) == (task, 6, (4, 6))


def test_an_onnx_transformer_has_a_map_of_its_patches(ingest, tiny, tmp_path):
    net = tiny("test_vit", img_size=48)
    free = {"input_names": ["x"], "dynamic_axes": {"x": {0: "batch"}}}
    network, logits, images = ingest(export(net, (1, 3, 48, 48), tmp_path / "net.onnx", **free))
    assert torch.allclose(logits, net(images), atol=1e-4)
    assert (network.width, network.layers[0].grid) == (64, (3, 3))


def test_an_onnx_file_that_cannot_load_is_refused_for_its_cause(ingest, tmp_path):
    path = export(Net(), (1, 3, 32, 32), tmp_path / "net.onnx")
    with pytest.raises(SynsightError, match="takes images of 32 by 32"):
        ingest(path, size=64)
    path.write_bytes(path.read_bytes()[:-900])
    with pytest.raises(SynsightError, match="ONNX file that is cut off"):
        ingest(path)
    with pytest.raises(SynsightError, match="does not end in a linear layer"):
        ingest(export(nn.Sequential(Net(), nn.Tanh()), (1, 3, 32, 32), path))


def test_a_torchscript_module_gives_its_own_logits(ingest):
    net = Net().eval()
    network, logits, images = ingest(torch.jit.script(nn.Sequential(net, nn.LogSoftmax(1))), size=32)
    assert torch.allclose(logits, net(images), atol=1e-4)
    assert network.layers[0].grid == (4, 4)
