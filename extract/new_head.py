"""A stored network with other weights in its last linear layer."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import nn

from ..errors import SynsightError
from ..ml.heads import Linear
from . import load
from .heads import linear_map
from .loading import weights
from .loading.opening import Opened
from .loading.request import Inputs, Request
from .network import Network


def with_head(network: Network, home: Path, head: Linear) -> Opened:
    """The network's module, whose logits are now `head` of the last layer's features."""
    model = load.module(network, home).requires_grad_(False)
    layers = [model.get_submodule(name) for name in network.heads]
    if not all(isinstance(layer, nn.Linear | nn.Conv2d) and layer.bias is not None for layer in layers):
        raise SynsightError(_unfit(network))
    if network.task == "binary":  # The module has one logit z, which Synsight shows as -z and z.
        head = Linear(head.weight[1:], head.bias[1:])
    # A distilled model gives the mean of two heads, and each reads its own part of the features.
    parts = np.split(head.weight * len(layers), len(layers), axis=1)
    for layer, part in zip(layers, parts, strict=True):
        own = dict(layer.named_parameters())
        if own["weight"].numel() != part.size:
            raise SynsightError(_unfit(network))
        own["weight"].copy_(torch.tensor(part).view_as(own["weight"]))
        own["bias"].copy_(torch.tensor(head.bias))
    for found, wanted in zip(linear_map(model, network), (head.weight, head.bias), strict=True):
        if not np.allclose(found[-len(wanted) :].numpy(), wanted, rtol=1e-3, atol=1e-5):
            raise SynsightError(_unfit(network))
    return Opened(model, Inputs(network.preprocessing), network.architecture, _design(network, home))


def keep_like(opened: Opened, network: Network, folder: Path, home: Path) -> Network:
    """Keep a module with the layers, task and output of the network that it was made from."""
    request = Request(layers=[layer.name for layer in network.layers], output=network.output or None)
    return load.keep(replace(opened, task=network.task), request, folder, home)


def _design(network: Network, home: Path) -> weights.Design | None:
    if network.architecture.startswith(load.TRANSFORMERS):
        return None
    if network.published:
        return weights.Design({"num_classes": network.own_outputs})
    return weights.read_stored(load.model_file(network, home, load.WEIGHTS), network.own_outputs)[0]


def _unfit(network: Network) -> str:
    return (
        f"The head of {network.architecture} ({', '.join(network.heads)}) is no plain linear layer with a "
        "bias, so it cannot take new weights; fine-tune the model with such a head."
    )
