"""Describing a model by watching it run: its answer, its heads, its layers, and the tail behind them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn

from ..console import some
from ..errors import SynsightError
from .gradients import Explainer
from .heads import last_weighted, linear_map
from .network import Layer, Network, Pooling, Preprocessing
from .outputs import Activations, choose_output, choose_task, is_vector, members
from .tap import HEAD, Tap, as_map, distinct, example, features_of, first, hooked, logits_of, normalise

POOLED, FLATTEN = "pooled", "flatten"


@dataclass(frozen=True, eq=False)
class Call:
    """The last time that a module ran."""

    name: str
    module: nn.Module
    shape: torch.Size  # of its output
    channels: int
    grid: tuple[int, int]
    vectors: tuple[Tensor, Tensor] | None  # its input and output, where neither has positions

    @property
    def weighted(self) -> bool:
        return isinstance(self.module, nn.Linear | nn.Conv2d)

    @property
    def has_token(self) -> bool:
        return len(self.shape) == 3 and self.shape[1] > self.grid[0] * self.grid[1]

    def layer(self, name: str, pooling: Pooling = "mean") -> Layer:
        cells = self.grid[0] * self.grid[1] if pooling == "flatten" else 1
        return Layer(name, self.channels * cells, self.name, pooling, self.grid)


def backbone_layers(model: Any, settings: Preprocessing) -> tuple[Layer, ...]:
    with torch.no_grad():
        output = model.forward_features(normalise(example(settings, 1), settings))
    last = _call("", model, (), output, settings)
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
    network, calls, logits = _watch(model, network, task, output)
    network = replace(network, heads=_heads(model, network, calls, logits))
    layers = [
        _pooled(model, network, calls, logits) if name == POOLED else _named(name, calls)
        for name in dict.fromkeys(names or [POOLED])
    ]
    order = {call.name: place for place, call in enumerate(calls)}
    head = min((order[name] for name in network.heads), default=0)
    layers.sort(key=lambda layer: head - 0.5 if layer.reading == "head" else order[layer.module])
    network = replace(network, layers=tuple(layers))

    pixels = 255 - example(network.preprocessing)
    with torch.no_grad():
        logits, seen = Tap(model, network).run(pixels)
    assert logits is not None
    check_answers(model, network, pixels, logits)
    last = features_of(layers[-1], seen, network.preprocessing.shape)
    if network.heads and last.shape == seen[HEAD].shape and torch.allclose(last, seen[HEAD], atol=1e-5):
        return replace(network, tail="linear")
    return replace(network, tail="relu" if _is_piecewise_linear(model, network, pixels[:1]) else "smooth")


def check_answers(model: nn.Module, network: Network, pixels: Tensor, logits: Tensor) -> None:
    """Refuse logits whose probabilities are not those of the model itself, run with no hook on it."""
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
    if not error <= 1e-3 + 1e-5 * float(logits.abs().max()):
        raise SynsightError(
            f"Synsight's probabilities differ from the model's own by {error:.2g}; give a model that"
            " returns its logits, and that uses no dropout or other randomness in evaluation mode."
        )


def _watch(
    model: nn.Module, network: Network, task: str | None, output: str | int | None
) -> tuple[Network, list[Call], Tensor]:
    """The network with its outputs, the modules in the order in which they finish, and their logits."""
    settings, calls = network.preprocessing, {}
    images = normalise(example(settings), settings)

    def note(name: str, module: nn.Module, inputs: tuple, result: Any) -> None:
        result = first(result)
        if isinstance(result, Tensor) and 2 <= result.ndim <= 4 and len(result) == len(images):
            calls.pop(name, None)
            calls[name] = _call(name, module, inputs, result, settings)

    modules = [name for name, _ in model.named_modules() if name]
    try:
        with torch.no_grad(), hooked(model, modules, note), Activations() as seen:
            result = model(images)
    except (RuntimeError, AssertionError, TypeError, ValueError, IndexError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise SynsightError(
            f"The model does not run on {'greyscale' if settings.channels == 1 else 'RGB'} images of"
            f" {settings.shape[0]} by {settings.shape[1]} pixels ({cause}); give the size that it was"
            " trained with, and a mean and std for each of its channels."
        ) from error
    path = choose_output(model, images, result, output)
    answer = members(result)[path]
    if not answer.isfinite().all():
        raise SynsightError("The model gives logits that are not numbers; check its weights for NaN.")
    activation = seen.activation(answer)
    logits = seen.logits(answer, activation).reshape(len(images), -1)
    chosen = choose_task(activation, logits.shape[1], task)
    outputs = 2 if chosen == "binary" else logits.shape[1]
    network = replace(network, outputs=outputs, task=chosen, output=path, activation=activation)
    return network, list(calls.values()), logits


def _call(name: str, module: nn.Module, inputs: tuple, output: Tensor, settings: Preprocessing) -> Call:
    _, channels, rows, columns = as_map(output, settings.shape).shape
    flat = inputs and is_vector(inputs[0]) and is_vector(output)
    vectors = (inputs[0], output.flatten(1).clone()) if flat else None
    return Call(name, module, output.shape, channels, (rows, columns), vectors)


def _heads(model: nn.Module, network: Network, calls: list[Call], logits: Tensor) -> tuple[str, ...]:
    """The modules that read vectors and give the logits linearly: one, or the two of a distilled model."""
    weighted = {call.name: call for call in calls if call.weighted}
    for call in reversed(weighted.values()):
        if call.vectors and torch.equal(call.vectors[1], logits):
            return (call.name,)
    heads = [weighted[name] for name in last_weighted(model, network, list(weighted)) if name in weighted]
    if len(heads) > 1:  # LeViT's heads share their input, but each begins with a batch norm of its own
        heads = [_outermost(head, calls) for head in heads]
    inputs = [head.vectors[0] for head in heads if head.vectors]
    if not heads or len(inputs) < len(heads):
        return ()
    names = tuple(head.name for head in heads)
    weight, bias = linear_map(model, replace(network, heads=names))
    features = torch.cat([tensor.flatten(1) for tensor in distinct(inputs)], 1)
    if features.shape[1] != weight.shape[1]:
        return ()
    error = ((features @ weight.T + bias)[:, -network.own_outputs :] - logits).abs().max()
    return names if error <= 1e-5 * (features.abs() @ weight.abs().T + bias.abs()).max() else ()


def _outermost(head: Call, calls: list[Call]) -> Call:
    """The largest module that ends in this head and has no other layer with weights."""
    for call in reversed(calls):
        inside = [other for other in calls if other.weighted and other.name.startswith(f"{call.name}.")]
        if inside == [head] and call.vectors and call.channels == head.channels:
            return call
    return head


def _pooled(model: nn.Module, network: Network, calls: list[Call], logits: Tensor) -> Layer:
    """What the heads read; but the channels of the last map where hidden layers follow it, as in VGG."""
    heads = [call for call in calls if call.name in network.heads]
    if not heads:
        return _before_last_weights(model, network, calls, logits)
    inputs = distinct(head.vectors[0] for head in heads if head.vectors)
    widths = [tensor[0].numel() for tensor in inputs]
    before = calls[: calls.index(heads[0])]
    if last := next((call for call in reversed(before) if call.grid != (1, 1)), None):
        between = before[before.index(last) + 1 :]
        hidden = [call for call in between if call.weighted and not call.name.startswith(f"{heads[0].name}.")]
        if not hidden and set(widths) == {last.channels}:
            return Layer(POOLED, sum(widths), last.name, "head", last.grid)
        if len(last.shape) == 4 and _decides(model, network, last, logits):
            return last.layer(POOLED)
    return Layer(POOLED, sum(widths), "", "head")


def _before_last_weights(model: nn.Module, network: Network, calls: list[Call], logits: Tensor) -> Layer:
    """With no linear head, as in SqueezeNet and VOLO: the last tensor from which the logits are computed."""
    weighted = [call for call in calls if call.weighted]
    final = last_weighted(model, network, [call.name for call in weighted])
    scorers = [call for call in weighted if call.name in final and call.channels == network.own_outputs]
    before = calls[: calls.index(scorers[0])] if scorers else calls
    # Without scorers the head is the model's own code, and modules that end in it give the logits again.
    before = [call for call in before if scorers or call.shape[1:].numel() != network.own_outputs] or calls
    # A map comes before the vector that is pooled from it, because it also says where each feature is.
    maps = [call for call in before if call.grid != (1, 1)][-1:]
    if maps and (len(maps[0].shape) == 4 or maps[0] is before[-1]):
        before = [*before, *maps]
    for call in reversed(before):
        if _decides(model, network, call, logits):
            return call.layer(POOLED, "token" if call.has_token else "mean")
    raise SynsightError(
        "No one layer of the model gives its logits, as in an ensemble; ingest each member, or choose a"
        f" layer from {some(sorted((call.name for call in calls), key=lambda name: name.count('.')), 20)}."
    )


def _decides(model: nn.Module, network: Network, call: Call, logits: Tensor) -> bool:
    """Whether no path to the logits passes a module by: swapping two images' outputs swaps their logits."""

    def swap(name: str, module: nn.Module, inputs: tuple, output: Any) -> Any:
        if first(output).shape != call.shape:  # an earlier use of a shared module, such as one ReLU
            return output
        return output.flip(0) if isinstance(output, Tensor) else (output[0].flip(0), *output[1:])

    images = normalise(example(network.preprocessing), network.preprocessing)
    with torch.no_grad(), hooked(model, [call.name], swap):
        swapped = logits_of(model, network, images)[:, -network.own_outputs :]
    error = (swapped.flip(0) - logits).abs().max()
    tolerance = 1e-3 * (logits[0] - logits[1]).abs().max() + 1e-6 * logits.abs().max()
    return bool(error <= tolerance)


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
