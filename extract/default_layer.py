"""The layer that Synsight reads unless told otherwise: the tensor from which the logits are computed."""

from typing import Any

import torch
from torch import Tensor, nn

from ..core.progress import some
from ..errors import SynsightError
from .heads import last_weighted
from .network import Layer, Network
from .tap import distinct, example, first, hooked, logits_of, normalise
from .watch import Call

POOLED = "pooled"


def default_layer(model: nn.Module, network: Network, calls: list[Call], logits: Tensor) -> Layer:
    """What the heads read; but the channels of the last map where hidden layers follow it, as in VGG."""
    heads = [call for call in calls if call.name in network.heads]
    if not heads:
        return _before_last_weights(model, network, calls, logits)
    inputs = distinct(head.vectors[0] for head in heads if head.vectors)
    widths = [tensor[0].numel() for tensor in inputs]
    before = calls[: calls.index(heads[0])]
    if last := _last_map(before):
        between = before[before.index(last) + 1 :]
        hidden = [call for call in between if call.weighted and not call.name.startswith(f"{heads[0].name}.")]
        if not hidden and set(widths) == {last.channels}:
            return Layer(POOLED, sum(widths), last.name, "head", last.grid)
        if len(last.shape) == 4 and _decides(model, network, last, logits):
            return last.layer(POOLED)
    return Layer(POOLED, sum(widths), "", "head")


def _last_map(calls: list[Call]) -> Call | None:
    """None where the backbone's own convolutions have shrunk the map to one cell, as on small images."""
    for call in reversed(calls):
        if call.grid != (1, 1):
            return call
        module = call.module
        if isinstance(module, nn.Conv2d) and (module.stride != (1, 1) or module.padding != (0, 0)):
            break
    return None


def _before_last_weights(model: nn.Module, network: Network, calls: list[Call], logits: Tensor) -> Layer:
    """With no linear head, as in SqueezeNet and VOLO: the last tensor from which the logits are computed."""
    weighted = [call for call in calls if call.weighted]
    final = last_weighted(model, network, [call.name for call in weighted])
    scorers = [call for call in weighted if call.name in final and call.channels == network.own_outputs]
    before = calls[: calls.index(scorers[0])] if scorers else calls
    # Without scorers the head is the model's own code, and modules that end in it give the logits again.
    before = [call for call in before if scorers or call.shape[1:].numel() != network.own_outputs] or calls
    # A map comes before the vector that is pooled from it, because it also says where each feature is.
    if (last := _last_map(before)) and len(last.shape) == 4:
        before = [*before, last]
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
