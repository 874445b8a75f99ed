"""A model's answer is its own, whatever it ends in and however it returns it."""

from collections import namedtuple
from dataclasses import dataclass

import numpy as np
import pytest
import torch
import torchvision
from timm.models.deit import VisionTransformerDistilled
from timm.models.levit import LevitDistilled
from timm.models.vision_transformer import VisionTransformer
from timm.models.volo import VOLO
from torch import nn
from torch.nn import functional

from synsight.errors import SynsightError
from synsight.extract.gradients import Explainer
from synsight.extract.heads import head_arrays
from synsight.extract.layers import describe
from synsight.extract.load import classifier
from synsight.extract.network import Network, Preprocessing
from synsight.extract.pixels import pixels
from synsight.extract.run import activations, maps
from synsight.extract.tap import Tap, as_map, example, normalise
from synsight.ml.heads import probabilities

SETTINGS = Preprocessing(16, 16)
Pair = namedtuple("Pair", "embedding scores")


@dataclass
class Result:
    pooled: torch.Tensor
    scores: torch.Tensor


class Net(nn.Module):
    """A small CNN that returns `end(self, features, logits)`."""

    def __init__(self, end, outputs=3, channels=3, hidden=False):
        super().__init__()
        torch.manual_seed(0)
        self.body = nn.Sequential(nn.Conv2d(channels, 6, 4, 4), nn.ReLU())
        top = [nn.Linear(6, 5), nn.ReLU(), nn.Linear(5, outputs)] if hidden else [nn.Linear(6, outputs)]
        self.head, self.other = nn.Sequential(*top), nn.Linear(6, 4)
        self.softmax, self.end = nn.Softmax(1), end
        self.head[-1].weight.data *= 8

    def forward(self, images):
        features = self.body(images).mean((2, 3))
        return self.end(self, features, self.head(features))


def described(model, settings=SETTINGS, **options):
    return describe(model, Network("", "", settings, ()), [], **options)


def inputs(sources, settings):
    return normalise(torch.tensor(np.stack([pixels(source, settings)[0] for source in sources])), settings)


ENDINGS = {
    "softmax module": (lambda m, f, z: m.softmax(z), 3, "multiclass"),
    "log_softmax": (lambda m, f, z: functional.log_softmax(z, dim=-1), 3, "multiclass"),
    "exp of log_softmax": (lambda m, f, z: z.log_softmax(1).exp(), 3, "multiclass"),
    "sigmoid": (lambda m, f, z: torch.sigmoid(z), 3, "multilabel"),
    "sigmoid in place": (lambda m, f, z: z.sigmoid_(), 3, "multilabel"),
    "sigmoid by hand": (lambda m, f, z: 1 / (1 + torch.exp(-z)), 3, "multilabel"),
    "logsigmoid": (lambda m, f, z: functional.logsigmoid(z), 3, "multilabel"),
    "[N, 1]": (lambda m, f, z: z, 1, "binary"),
    "[N]": (lambda m, f, z: z.squeeze(), 1, "binary"),
    "[N] of sigmoids": (lambda m, f, z: z.sigmoid().view(-1), 1, "binary"),
    "[N, C, 1, 1]": (lambda m, f, z: z[..., None, None].softmax(1), 3, "multiclass"),
    "features first": (lambda m, f, z: (f, z), 3, "multiclass"),
    "normalised features last": (lambda m, f, z: [z, functional.normalize(f).detach()], 3, "multiclass"),
    "features and one logit": (lambda m, f, z: (f, z[:, 0]), 1, "binary"),
    "logits and sigmoids": (lambda m, f, z: (z, z.sigmoid(), z.argmax(1)), 3, "multilabel"),
    "dict": (lambda m, f, z: {"aux": m.other(f), "logits": z, "loss": None}, 3, "multiclass"),
    "namedtuple": (lambda m, f, z: Pair(f, z.softmax(1)), 3, "multiclass"),
    "dataclass": (lambda m, f, z: Result(f, z), 3, "multiclass"),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_logits_are_found_and_the_head_gives_them(ending):
    end, outputs, task = ENDINGS[ending]
    model, images = Net(end, outputs), example(SETTINGS, 5)
    network = described(model)
    expected = model.head(model.body(normalise(images, SETTINGS)).mean((2, 3)))
    expected = torch.cat([-expected, expected], 1) if task == "binary" else expected
    features, logits, _ = Tap(model, network)(images)
    assert (network.task, network.outputs, network.width) == (task, expected.shape[1], 6)
    np.testing.assert_allclose(logits, expected, atol=1e-4)
    assert network.tail == "linear"
    weight, bias = head_arrays(model, network).values()
    np.testing.assert_allclose(features.numpy() @ weight.T + bias, expected, atol=1e-4)


def test_a_temperature_is_part_of_the_head():
    model = Net(lambda m, f, z: (z / 2.5).softmax(1))
    weight, bias = head_arrays(model, described(model)).values()
    np.testing.assert_allclose(weight, model.head[0].weight / 2.5, rtol=1e-5)
    np.testing.assert_allclose(bias, model.head[0].bias / 2.5, rtol=1e-5)


def test_small_logits_with_a_learnt_scale_are_not_taken_for_probabilities():
    model = Net(lambda m, f, z: z * m.scale.exp(), outputs=1)
    model.scale = nn.Parameter(torch.zeros(1))
    model.head[0].weight.data *= 0.01
    model.head[0].bias.data[:] = 0.5
    assert described(model).activation == ""


def test_an_average_of_softmaxes_keeps_its_probabilities():
    model = Net(lambda m, f, z: (z.softmax(1) + m.other(f).softmax(1)) / 2, outputs=4)
    _, logits, _ = Tap(model, described(model))(example(SETTINGS))
    np.testing.assert_allclose(logits.softmax(1), model(normalise(example(SETTINGS), SETTINGS)), atol=1e-6)


def test_a_hugging_face_classifier_is_read_at_its_class_token():
    from transformers import ViTConfig, ViTForImageClassification

    sizes = {"hidden_size": 12, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = ViTForImageClassification(ViTConfig(image_size=16, patch_size=4, num_labels=3, **sizes))
    network = described(model)
    assert (network.output, network.tail, network.width, network.layers[0].grid) == (
        "logits",
        "linear",
        12,
        (4, 4),
    )


def test_two_answers_need_a_choice():
    model = Net(lambda m, f, z: (f, z, m.other(f)))
    with pytest.raises(SynsightError, match=r"tuple in which several.*output 1 \(3 wide\), --output 2 \(4"):
        described(model)
    assert [described(model, output=output).heads for output in ("1", 2)] == [("head.0",), ("other",)]


def test_a_head_without_a_tail_takes_the_stated_task():
    assert described(Net(lambda m, f, z: z), task="multilabel").task == "multilabel"


@pytest.mark.parametrize(
    ("end", "options", "message"),
    [
        (lambda m, f, z: z.softmax(1), {"task": "multilabel"}, "ends in a softmax"),
        (lambda m, f, z: z, {"task": "binary"}, "has 3 logits"),
        (lambda m, f, z: z, {"task": "ranking"}, "no task 'ranking'"),
        (lambda m, f, z: z, {"output": "0"}, "one tensor"),
        (lambda m, f, z: {"a": z}, {"output": "b"}, "dict in which no logits are at 'b'"),
        (lambda m, f, z: z.argmax(1), {}, "does not give one logit"),
        (lambda m, f, z: z.softmax(0), {}, "differ from the model's own"),
        (lambda m, f, z: functional.dropout(z, 0.9), {}, "randomness"),
    ],
)
def test_what_cannot_be_right_is_refused(end, options, message):
    with pytest.raises(SynsightError, match=message):
        described(Net(end), **options)


@pytest.mark.parametrize("hidden", [False, True])
def test_a_kept_binary_network_of_grey_oblong_images_gives_its_own_answers(sources, home, hidden):
    settings = Preprocessing((16, 32), (16, 32), "squash", mean=(0.4,), std=(0.2,))
    model = Net(lambda m, f, z: (f, z.sigmoid().squeeze(1)), outputs=1, channels=1, hidden=hidden)
    network = classifier(model, folder=home / "m", home=home, preprocessing=settings)
    (batch,) = activations(network, sources, home, reasons=True)
    own = model(inputs(sources, settings))[1].detach()
    assert (network.tail, network.layers[0].grid) == ("relu" if hidden else "linear", (4, 8))
    np.testing.assert_allclose(probabilities(batch.logits, "binary"), np.stack([1 - own, own], 1), atol=1e-5)
    chosen = np.take_along_axis(batch.logits, batch.classes, 1)
    np.testing.assert_allclose(batch.bias + batch.contributions.sum(2), chosen, atol=1e-4)


def test_both_tokens_of_a_distilled_transformer_are_features(sources, home):
    torch.manual_seed(0)
    settings = Preprocessing((16, 32), (16, 32), "squash")
    model = VisionTransformerDistilled((16, 32), 8, num_classes=3, embed_dim=12, depth=1, num_heads=2).eval()
    network = classifier(model, folder=home / "m", home=home, preprocessing=settings)
    (batch,) = activations(network, sources[:2], home, reasons=True)
    images = inputs(sources[:2], settings)
    np.testing.assert_allclose(
        batch.features, model.forward_features(images)[:, :2].flatten(1).detach(), atol=1e-4
    )
    np.testing.assert_allclose(
        batch.bias + batch.contributions.sum(2), model(images).topk(2).values.detach(), atol=1e-5
    )
    assert maps(network, sources[0], home)[0].shape == (24, 2, 4)


@pytest.mark.parametrize(
    ("image", "grid", "extra"), [((32, 64), (2, 4), 5), ((256, 128), (16, 8), 1), ((70, 100), (5, 7), 0)]
)
def test_an_oblong_map_is_the_same_in_every_layout(image, grid, extra):
    cells = torch.arange(2.0 * 48 * grid[0] * grid[1]).view(2, 48, *grid)
    tokens = torch.cat([torch.zeros(2, extra, 48), cells.flatten(2).transpose(1, 2)], 1)
    for output in (cells, cells.permute(0, 2, 3, 1), tokens):
        assert torch.equal(as_map(output, image), cells)


def test_a_last_map_of_one_cell_is_still_the_default_layer(tiny):
    network = described(tiny(), Preprocessing(32, 32))
    assert (network.width, network.tail) == (tiny().fc.in_features, "linear")


def odd_model(name):
    """A very small member of a family whose head is not one linear layer on a pooled map."""
    vit = {"img_size": 32, "patch_size": 8, "num_classes": 5, "embed_dim": 24, "depth": 1, "num_heads": 2}
    if name == "attention pool":
        return VisionTransformer(**vit, global_pool="map", class_token=False)
    if name == "volo":
        sizes = {"embed_dims": (8, 16, 16, 16), "num_heads": (2, 2, 2, 2), "stem_hidden_dim": 8}
        return VOLO([1, 1, 1, 1], img_size=32, num_classes=5, **sizes)
    if name == "levit":
        return LevitDistilled(32, num_classes=5, embed_dim=(32,), key_dim=8, depth=(1,), num_heads=(2,))
    return torchvision.models.squeezenet1_1(num_classes=5)


@pytest.mark.parametrize(
    ("name", "width", "tail"),
    [
        ("attention pool", 24, "linear"),
        ("levit", 32, "linear"),
        ("volo", 16, "relu"),
        ("squeezenet", 512, "relu"),
    ],
)
def test_the_default_features_give_the_logits_exactly(name, width, tail):
    torch.manual_seed(0)
    model, settings = odd_model(name), Preprocessing(32, 32)
    network, images = described(model, settings), example(settings, 3)
    assert (network.width, network.tail) == (width, tail)
    own = model(normalise(images, settings))
    if tail == "linear":
        weight, bias = map(torch.tensor, head_arrays(model, network).values())
        contributions = Tap(model, network)(images)[0][:, None] * weight
    else:
        *_, classes, contributions, bias = Explainer(model, network)(images)
        own = own.gather(1, classes)
    assert contributions.any()
    np.testing.assert_allclose(bias + contributions.sum(2), own, atol=1e-4 * own.abs().max())
