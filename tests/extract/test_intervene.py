"""Setting a feature gives what a hook on the user's own module gives."""

import numpy as np
import pytest
import torch
from torch import nn

from synsight.extract.intervene import intervene
from synsight.extract.load import classifier
from synsight.extract.network import Preprocessing
from synsight.extract.pixels import pixels
from synsight.extract.run import activations
from synsight.extract.tap import normalise

SETTINGS = Preprocessing(32, 32, "squash")


def both(model, layers, edits, hooks, sources, home):
    """Synsight's batch before and after the edits, and the module's logits with the hooks."""
    network = classifier(model, folder=home / "m", home=home, layers=layers, preprocessing=SETTINGS)
    (before,) = activations(network, sources[:3], home, reasons=True)
    after = intervene(network, home, before, sources, edits)
    for name, hook in hooks.items():
        model.get_submodule(name).register_forward_hook(lambda _, __, output, hook=hook: hook(output.clone()))
    images = torch.tensor(np.stack([pixels(source, SETTINGS)[0] for source in sources[:3]]))
    expected = model.eval()(normalise(images, SETTINGS)).detach().numpy()
    assert np.abs(expected - before.logits).max() > 1e-3
    np.testing.assert_allclose(after.logits, expected, atol=1e-4)
    np.testing.assert_allclose(after.features[:, list(edits)], [list(edits.values())] * 3, atol=1e-4)
    chosen = np.take_along_axis(after.logits, after.classes, 1)
    np.testing.assert_allclose(after.bias + after.contributions.sum(2), chosen, atol=1e-4)
    return network


def scale(channel, value):
    def hook(output):
        output[:, channel] *= value / output[:, channel].mean((1, 2), keepdim=True)
        return output

    return hook


def fill(channel, value):
    return lambda output: output.index_fill(1, torch.tensor(channel), value)


def test_edits_in_two_layers_of_a_named_architecture(tiny, sources, home):
    hooks = {"layer2": scale(2, 2.0), "global_pool": fill(5, 4.0)}
    network = both(tiny(), ["layer2", "pooled"], {2: 2.0, 48 + 5: 4.0}, hooks, sources, home)
    assert (network.architecture, network.tail) == ("test_resnet", "linear")


def test_edits_before_hidden_layers_of_a_kept_graph(sources, home):
    torch.manual_seed(0)
    body = [nn.Conv2d(3, 4, 4, 4), nn.ReLU(), nn.Conv2d(4, 6, 3, 2), nn.ReLU(), nn.Flatten()]
    model = nn.Sequential(*body, nn.Linear(54, 16), nn.ReLU(), nn.Linear(16, 3))
    model[2].bias.data[2] = -100  # a channel that never fires
    hooks = {"1": scale(1, 3.0), "3": lambda output: fill(0, 0.0)(fill(2, 1.5)(output))}
    network = both(model, ["1", "3"], {1: 3.0, 4 + 2: 1.5, 4: 0.0}, hooks, sources, home)
    assert (network.architecture, network.tail) == ("", "relu")


@pytest.mark.parametrize("kept", [False, True])
def test_a_signed_channel_of_tokens_is_shifted(tiny, sources, home, kept):
    def shift(output):
        output[:, :, 7] += 2 - output[:, 1:, 7].mean(1, keepdim=True)
        return output

    model = tiny("test_vit", img_size=32, **({"depth": 2} if kept else {}))
    network = both(model, ["blocks.0", "pooled"], {7: 2.0}, {"blocks.0": shift}, sources, home)
    assert (not network.architecture) == kept
