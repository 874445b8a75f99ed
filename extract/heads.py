"""A model's heads, which are its last layers with weights, and the linear map that they make together."""

import hashlib
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .gradients import jacobian, mean_gradients
from .loading.weights import without_counters
from .network import Network
from .tap import distinct, example, hooked, logits_of, normalise
from .watch import Call

# Attributes that training scripts and new heads change, and that do not bear on the features.
_UNRELATED = ("num_classes", "num_labels", "name_or_path", "drop_rate", "inplace")


def head_arrays(model: nn.Module, network: Network) -> dict[str, np.ndarray]:
    """`weight` [C, F] and `bias` [C], with logits = features @ weight.T + bias behind a linear tail.

    Behind any other tail the weight is a mean gradient and the bias is 0. Earlier layers have weight 0.
    """
    if network.tail == "linear":
        weight, bias = linear_map(model, network)
    else:
        weight, bias = mean_gradients(model, network), torch.zeros(network.outputs)
    earlier = network.width - weight.shape[1]
    return {"weight": np.pad(weight.numpy(), ((0, 0), (earlier, 0))), "bias": bias.numpy()}


def trunk_digest(model: nn.Module, heads: Sequence[str]) -> str:
    """The SHA-256 of the weights outside the heads, and of settings such as strides and the pooling."""
    digest, inside = hashlib.sha256(), tuple(f"{head}." for head in heads)
    for name, module in model.named_modules():
        if not (f"{name}.".startswith(inside) or type(module) in (nn.Sequential, nn.Identity, nn.Dropout)):
            settings = [
                (key, value)
                for key, value in sorted(vars(module).items())
                if isinstance(value, int | float | str | tuple) and key[0] != "_" and key not in _UNRELATED
            ]
            digest.update(repr((name, type(module).__name__, settings)).encode())
    for name, tensor in without_counters(model.state_dict()).items():
        if not name.startswith(inside):
            digest.update(repr((name, tuple(tensor.shape))).encode())
            digest.update(tensor.float().contiguous().numpy().data)
    return digest.hexdigest()


def find_heads(model: nn.Module, network: Network, calls: list[Call], logits: Tensor) -> tuple[str, ...]:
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


def linear_map(model: nn.Module, network: Network) -> tuple[Tensor, Tensor]:
    """The slope [C, F] of the logits in the heads' inputs, and the logits [C] where those inputs are 0."""
    zeros: dict[int, tuple[Tensor, Tensor]] = {}  # by id: a head's input, and what replaces it

    def zero_input(module: nn.Module, inputs: tuple) -> tuple:
        zero = torch.zeros_like(inputs[0], requires_grad=True)
        return zeros.setdefault(id(inputs[0]), (inputs[0], zero))[1].clone(), *inputs[1:]

    heads: list[Any] = [model.get_submodule(name) for name in network.heads]
    images = normalise(example(network.preprocessing, 1), network.preprocessing)
    with torch.enable_grad(), ExitStack() as stack:
        for head in heads:
            stack.enter_context(head.register_forward_pre_hook(zero_input))
        logits = logits_of(model, network, images)
    inputs = [zero for _, zero in zeros.values()]
    if len(heads) == 1 and isinstance(heads[0], nn.Linear) and _is_plain(heads[0], logits, inputs[0]):
        weight = heads[0].weight.detach()
        return torch.cat([-weight, weight]) if network.task == "binary" else weight, logits[0].detach()
    slopes = [torch.cat([rows.flatten(1) for rows in jacobian(logits, zero)]) for zero in inputs]
    return torch.cat(slopes, 1), logits[0].detach()


def _is_plain(head: nn.Linear, logits: Tensor, zero: Tensor) -> bool:
    """Whether the head's weight is the slope as it stands, which spares a gradient for each class."""
    if not logits.requires_grad:  # the model's own code turns gradients off
        return True
    if head.out_features not in (1, logits.shape[1]):
        return False
    mix = torch.rand(head.out_features, generator=torch.Generator().manual_seed(0))
    (slope,) = torch.autograd.grad(logits[0, -len(mix) :], zero, mix, retain_graph=True)
    expected = mix @ head.weight.detach()
    return bool((slope.flatten() - expected).abs().max() <= 1e-5 * expected.abs().max())


def last_weighted(model: nn.Module, network: Network, names: Sequence[str]) -> list[str]:
    """Those of the modules `names` whose outputs reach the logits without passing through another."""
    outputs: dict[str, Tensor] = {}

    def cut(name: str, module: nn.Module, inputs: tuple, output: Tensor) -> Tensor:
        outputs[name] = output.detach().requires_grad_()
        return outputs[name].clone()

    images = normalise(example(network.preprocessing, 1), network.preprocessing)
    with torch.enable_grad(), hooked(model, names, cut):
        logits = logits_of(model, network, images)
    if not (outputs and logits.requires_grad):
        return []
    slopes = torch.autograd.grad(logits[0, -1], distinct(outputs.values()), allow_unused=True)
    return [name for name, slope in zip(outputs, slopes, strict=True) if slope is not None]
