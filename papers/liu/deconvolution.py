"""Zeiler and Fergus's picture of what makes a feature fire."""

import copy
from typing import Any

import torch
from torch import Tensor, nn


class _Rectify(torch.autograd.Function):
    """A ReLU that rectifies the signal on its way back too, whatever it let through on the way up."""

    @staticmethod
    def forward(ctx: Any, values: Tensor) -> Tensor:
        return values.relu()

    @staticmethod
    def backward(ctx: Any, *signals: Tensor) -> Tensor:
        return signals[0].relu()


def deconvolve(model: nn.Module, layer: str, images: Tensor, cells: list[tuple[int, int | None]]) -> Tensor:
    """[N, 3, H, W]: one cell of the module `layer` for each of the normalised `images`, traced to the pixels.

    A cell is a channel and a position in its flattened map, or None for wherever it is greatest.
    """
    model, maps = copy.deepcopy(model).eval().requires_grad_(False), []
    for module in model.modules():
        if isinstance(module, nn.ReLU):
            module.forward = _Rectify.apply  # pyright: ignore[reportAttributeAccessIssue]
    model.get_submodule(layer).register_forward_hook(lambda _, __, output: maps.append(output.flatten(2)))
    images = images.clone().requires_grad_()
    with torch.enable_grad():
        model(images)
        chosen = [
            own[channel].max() if at is None else own[channel, at]
            for own, (channel, at) in zip(maps[-1], cells, strict=True)
        ]
        return torch.autograd.grad(torch.stack(chosen).sum(), images)[0]
