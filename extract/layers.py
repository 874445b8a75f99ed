"""Describing a model in full: its answer, its heads, its layers, and the tail behind them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from ..core.progress import some
from ..errors import SynsightError
from .default_layer import POOLED, default_layer
from .gradients import Explainer
from .heads import find_heads
from .network import Layer, Network, Pooling, Preprocessing
from .outputs import members
from .tap import HEAD, Tap, example, features_of, normalise
from .watch import Call, call_of, watch

FLATTEN = "flatten"


def backbone_layers(model: Any, settings: Preprocessing) -> tuple[Layer, ...]:
    with torch.no_grad():
        output = model.forward_features(normalise(example(settings, 1), settings))
    last = call_of("", model, (), output, settings)
    poolings: list[Pooling] = ["token", "mean", "max"] if last.has_token else ["mean", "max"]
    return tuple(last.layer(pooling, pooling) for pooling in poolings)


def describe(
    model: nn.Module,
    network: Network,
    names: Sequence[str],
    *,
    task: str | None = None,
    output: str | int | None = None,
) -> Network:
    """The network with its outputs, task and heads, the layers of these names, and the kind of its tail.

    `output` picks a member of a tuple or dict. A model whose answers Synsight cannot repeat is refused.
    """
    model.eval().requires_grad_(False)
    network, calls, logits = watch(model, network, task, output)
    network = replace(network, heads=find_heads(model, network, calls, logits))
    layers = [
        default_layer(model, network, calls, logits) if name == POOLED else _named(name, calls)
        for name in dict.fromkeys(names or [POOLED])
    ]
    order = {call.name: place for place, call in enumerate(calls)}
    head = min((order[name] for name in network.heads), default=0)
    layers.sort(key=lambda layer: head - 0.5 if layer.pooling == "head" else order[layer.module])
    network = replace(network, layers=tuple(layers))

    pixels = 255 - example(network.preprocessing)
    with torch.no_grad():
        logits, seen = Tap(model, network).run(pixels)
    assert logits is not None
    if gap := disagreement(model, network, pixels, logits):
        raise SynsightError(
            f"Synsight's probabilities differ from the model's own by {gap:.2g}; give a model that"
            " returns its logits, and that uses no dropout or other randomness in evaluation mode."
        )
    last = features_of(layers[-1], seen, network.preprocessing.shape)
    if network.heads and last.shape == seen[HEAD].shape and torch.allclose(last, seen[HEAD], atol=1e-5):
        return replace(network, tail="linear")
    return replace(network, tail="relu" if _is_piecewise_linear(model, network, pixels[:1]) else "smooth")


def disagreement(model: nn.Module, network: Network, pixels: Tensor, logits: Tensor) -> float:
    """How far the logits' probabilities are from those of the model with no hook on it; 0 for rounding."""
    with torch.no_grad():
        own = members(model(normalise(pixels, network.preprocessing)))[network.output]
    own = own.reshape(len(pixels), -1).float()

    def probabilities(values: Tensor) -> Tensor:
        return values.softmax(1) if network.task == "multiclass" else values.sigmoid()

    if network.activation.startswith("log_"):
        own = own.exp()
    elif not network.activation:
        own = probabilities(own)
    error = float((probabilities(logits)[:, -network.own_outputs :] - own).abs().max())
    return 0 if error <= 1e-3 + 1e-5 * float(logits.abs().max()) else error


def _named(name: str, calls: list[Call]) -> Layer:
    maps = [call for call in calls if call.grid != (1, 1)]
    if name == FLATTEN and maps:
        return maps[-1].layer(name, "flatten")
    for call in calls:
        if call.name == name:
            return call.layer(name)
    names = [call.name for call in calls if call.name != FLATTEN]
    near = [other for other in names if other.startswith(name.partition(".")[0] + ".")]
    listed = sorted(near or names, key=lambda other: other.count("."))
    raise SynsightError(f"The model has no layer {name}; choose from {some([POOLED, FLATTEN, *listed], 60)}.")


def _is_piecewise_linear(model: nn.Module, network: Network, pixels: Tensor) -> bool:
    """Whether gradient times value, over the last layer and the later biases, adds up to the logits."""
    _, logits, *_, classes, contributions, bias = Explainer(model, replace(network, tail="relu"))(pixels)
    error = (logits.gather(1, classes) - contributions.sum(2) - bias).abs().max()
    return bool(error <= 1e-4 * (contributions.abs().sum(2) + bias.abs()).max())
