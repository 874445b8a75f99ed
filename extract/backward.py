"""A backward pass written out as forward operations, so that OpenVINO can run it."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

aten: Any = torch.ops.aten


def unroll(explainer: nn.Module, pixels: Tensor) -> nn.Module:
    """A module without autograd that computes what `explainer` does for a batch of this size."""
    table = torch.export.default_decompositions()
    rules: dict[Any, Any] = {op: table[op] for op in table.keys() if "backward" in str(op)}  # noqa: SIM118
    rules |= {
        aten.convolution_backward.default: _convolution,
        aten.avg_pool2d_backward.default: _averaging(aten.avg_pool2d),
        aten._adaptive_avg_pool2d_backward.default: _adaptive,
        aten.max_pool2d_with_indices_backward.default: _maximum,
        aten.native_batch_norm.default: _batch_norm,
        aten.native_layer_norm.default: _layer_norm,
        aten.detach.default: lambda tensor: tensor.view(tensor.shape),
    }
    with sdpa_kernel(SDPBackend.MATH):
        return make_fx(explainer, decomposition_table=rules)(pixels).eval()


def _convolution(gradient: Tensor, source: Tensor, weight: Tensor, _: Any, *options: Any) -> tuple:
    stride, padding, dilation, _, _, groups, _ = options
    if weight.shape[2:] == source.shape[2:] and gradient.shape[2:] == (1, 1) and groups == 1:
        return (gradient.flatten(1) @ weight.flatten(1)).view(source.shape), None, None
    reached = [
        (gradient.shape[2 + i] - 1) * stride[i] - 2 * padding[i] + dilation[i] * (weight.shape[2 + i] - 1) + 1
        for i in range(2)
    ]
    extra = [source.shape[2 + i] - reached[i] for i in range(2)]
    # Both are negated because OpenVINO mixes up the layouts of a weight that the two directions share.
    result = functional.conv_transpose2d(-gradient, -weight, None, stride, padding, extra, groups, dilation)
    return result, None, None


def _averaging(pool: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Averaging is a matrix along each axis, and pooling the identity gives that matrix."""

    def rule(gradient: Tensor, source: Tensor, *options: Any) -> Tensor:
        height, width = source.shape[2:]
        ones = torch.ones(1, 1, height, width)
        down = pool(torch.eye(height).view(height, 1, height, 1) * ones, *options)[:, 0, :, 0]
        across = pool(torch.eye(width).view(width, 1, 1, width) * ones, *options)[:, 0, 0, :]
        return down @ gradient @ across.T / pool(ones, *options)[0, 0, 0, 0]

    return rule


def _adaptive(gradient: Tensor, source: Tensor) -> Tensor:
    return _averaging(aten.adaptive_avg_pool2d)(gradient, source, gradient.shape[2:])


def _maximum(gradient: Tensor, source: Tensor, *options: Any) -> Tensor:
    empty, places = torch.zeros_like(source).flatten(2), options[-1].flatten(2)
    return empty.scatter_add(2, places, gradient.flatten(2)).view(source.shape)


def _batch_norm(
    source: Tensor, weight: Any, bias: Any, mean: Tensor, variance: Tensor, *options: Any
) -> tuple:
    shape = (-1, *[1] * (source.ndim - 2))
    scale = (variance + options[-1]).rsqrt() * (1 if weight is None else weight)
    shift = (0 if bias is None else bias) - mean * scale
    return source * scale.view(shape) + shift.view(shape), torch.empty(0), torch.empty(0)


def _layer_norm(values: Tensor, shape: list[int], weight: Any, bias: Any, epsilon: float) -> tuple:
    axes = list(range(-len(shape), 0))
    mean = values.mean(axes, keepdim=True)
    scale = ((values - mean).square().mean(axes, keepdim=True) + epsilon).rsqrt()
    result = (values - mean) * scale * (1 if weight is None else weight) + (0 if bias is None else bias)
    return result, mean, scale
