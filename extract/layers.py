"""Finding a model's layers and its head, by watching one forward pass."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn

from ..console import some
from ..errors import SynsightError
from .gradients import Explainer
from .network import Layer, Network, Preprocessing, Reading
from .tap import Tap, as_map, example, features_of, first, hooked, normalise

POOLED, FLATTEN = "pooled", "flatten"


@dataclass(frozen=True)
class Call:
    """The last time that a module ran."""

    name: str
    module: nn.Module
    channels: int
    grid: tuple[int, int]


def backbone_layers(model: Any, settings: Preprocessing) -> tuple[Layer, ...]:
    with torch.no_grad():
        output = model.forward_features(normalise(example(settings, 1), settings))
    _, channels, rows, columns = as_map(output).shape
    has_token = output.ndim == 3 and output.shape[1] > rows * columns
    readings: list[Reading] = ["token", "mean", "max"] if has_token else ["mean", "max"]
    return tuple(Layer(reading, channels, "", reading, (rows, columns)) for reading in readings)


def describe(model: nn.Module, network: Network, names: Sequence[str]) -> Network:
    """The network with its outputs, its head, the layers of these names, and the kind of its tail."""
    calls, outputs, head = _watch(model, network.preprocessing)
    layers = [_layer(name, calls, head) for name in dict.fromkeys(names or [POOLED])]
    order = {call.name: place for place, call in enumerate(calls)}
    layers.sort(key=lambda layer: order[head] - 0.5 if layer.reading == "head" else order[layer.module])
    network = replace(network, layers=tuple(layers), outputs=outputs, head=head)

    pixels = example(network.preprocessing, 1)
    with torch.no_grad():
        _, seen = Tap(model, network).run(pixels)
    last = features_of(layers[-1], seen)
    if head and last.shape == seen["<head>"].shape and torch.allclose(last, seen["<head>"], atol=1e-5):
        return network
    network = replace(network, tail="relu")
    _, logits, *_, classes, contributions, bias = Explainer(model, network)(pixels)
    error = (logits.gather(1, classes) - contributions.sum(2) - bias).abs().max()
    exact = error <= 1e-4 * (contributions.abs().sum(2) + bias.abs()).max()
    return network if exact else replace(network, tail="smooth")


def _watch(model: nn.Module, settings: Preprocessing) -> tuple[list[Call], int, str]:
    """The modules in the order in which they finish, the number of outputs, and the head's name."""
    calls: dict[str, Call] = {}
    linear: list[tuple[str, Tensor]] = []

    def note(name: str, module: nn.Module, inputs: tuple, output: Any) -> None:
        output = first(output)
        if isinstance(output, Tensor) and 2 <= output.ndim <= 4 and len(output) == 2:
            _, channels, rows, columns = as_map(output).shape
            calls.pop(name, None)
            calls[name] = Call(name, module, channels, (rows, columns))
            if isinstance(module, nn.Linear):
                linear[:] = [(name, output.clone())]

    try:
        with torch.no_grad(), hooked(model, [name for name, _ in model.named_modules() if name], note):
            logits = first(model(normalise(example(settings), settings)))
    except (RuntimeError, AssertionError, TypeError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise SynsightError(
            f"The model does not run on RGB pictures of {settings.size} by {settings.size} pixels ({cause});"
            " give the preprocessing that it was trained with."
        ) from error
    if not (isinstance(logits, Tensor) and logits.ndim >= 2 and logits[0].numel() == logits.shape[1]):
        raise SynsightError("The model does not give one logit for each class; give an image classifier.")
    if not logits.isfinite().all():
        raise SynsightError("The model gives logits that are not numbers; check its weights for NaN.")
    head = next((name for name, output in linear if torch.equal(output, logits)), "")
    return list(calls.values()), logits.shape[1], head


def _layer(name: str, calls: list[Call], head: str) -> Layer:
    maps = [call for call in calls if call.grid != (1, 1)]
    if name == POOLED and (head or maps):
        return _pooled(calls, maps[-1] if maps else None, head)
    if name == FLATTEN and maps:
        last = maps[-1]
        return Layer(name, last.channels * last.grid[0] * last.grid[1], last.name, "flatten", last.grid)
    for call in calls:
        if call.name == name:
            return Layer(name, call.channels, name, "mean", call.grid)
    names = [call.name for call in calls if call.name != FLATTEN]
    near = [other for other in names if other.startswith(name.partition(".")[0] + ".")]
    listed = sorted(near or names, key=lambda other: other.count("."))
    raise SynsightError(f"The model has no layer {name}; choose from {some([POOLED, FLATTEN, *listed], 60)}.")


def _pooled(calls: list[Call], last_map: Call | None, head: str) -> Layer:
    """What the head reads; but where hidden layers come before it, as in VGG, the last map's channels."""
    after = calls[calls.index(last_map) + 1 :] if last_map else calls
    mixers = [call for call in after if isinstance(call.module, nn.Linear | nn.Conv2d)]
    reads = mixers[-1].module.in_features if head else None
    if last_map is None:
        return Layer(POOLED, int(reads), "", "head")  # pyright: ignore
    direct = len(mixers) == 1 and reads == last_map.channels
    return Layer(POOLED, last_map.channels, last_map.name, "head" if direct else "mean", last_map.grid)
