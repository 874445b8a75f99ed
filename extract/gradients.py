"""Contributions behind a tail that is not linear: gradient times activation."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn

from ..core.progress import progress
from ..errors import SynsightError
from .network import Network
from .tap import Tap, as_map, example, hooked

BIASED = (nn.Linear, nn.Conv2d, nn.BatchNorm1d, nn.BatchNorm2d)


class Explainer(Tap):
    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        """Tap's arrays, then classes [N, 2], the last layer's contributions [N, 2, width] and bias [N, 2].

        A stack of linear maps and ReLUs is homogeneous in its input and its biases taken together, so a
        logit is the sum of gradient times value over both. Behind any other tail, the bias is the intercept
        of the tangent plane.
        """
        layer, shifts = self.network.layers[-1], []

        def note(name: str, module: nn.Module, inputs: tuple, output: Tensor) -> Tensor | None:
            if output.requires_grad and (shift := _shift(module, output)) is not None:
                shifts.append((output, shift))
                return output.clone()

        biased = [name for name, module in self.model.named_modules() if isinstance(module, BIASED)]
        with torch.enable_grad(), hooked(self.model, biased if self.network.tail == "relu" else [], note):
            logits, seen = self.run(pixels, differentiate=[layer.module])
            assert logits is not None
            if not logits.requires_grad:
                raise SynsightError(
                    f"No gradient leads from the logits to the layer {layer.name}; choose another layer,"
                    " or take torch.no_grad and detach out of the model's forward method."
                )
            classes = logits.topk(min(2, self.network.outputs)).indices.expand(-1, 2)
            chosen, activation = logits.gather(1, classes), seen[layer.module]
            contributions, biases = [], []
            for rank in range(2):
                wanted = [activation, *(output for output, _ in shifts)]
                gradient, *others = gradients(chosen[:, rank].sum(), wanted)
                contributions.append(per_feature(gradient * activation, self.network))
                parts = [(g * shift).flatten(1).sum(1) for g, (_, shift) in zip(others, shifts, strict=True)]
                biases.append(sum(parts, torch.zeros_like(chosen[:, rank])))
        shares = torch.stack(contributions, 1)
        bias = torch.stack(biases, 1) if self.network.tail == "relu" else chosen - shares.sum(2)
        return tuple(array.detach() for array in (*self.read(logits, seen), classes, shares, bias))


def mean_gradients(model: nn.Module, network: Network) -> Tensor:
    """[C, width]: how each logit moves as each feature of the last layer rises, with every ReLU held open.

    Behind linear layers and ReLUs this is the product of their weights, whatever the image.
    """
    layer = network.layers[-1]

    def hold_open(name: str, module: nn.Module, inputs: tuple, output: Tensor) -> Tensor:
        return output.detach() + (inputs[0] - inputs[0].detach()) if output.requires_grad else output

    def as_dense(name: str, module: Any, inputs: tuple, output: Tensor) -> Tensor:
        """torch's backward pass through a kernel as large as its input is twenty times slower than this."""
        if (
            module.weight.shape[1:] != inputs[0].shape[1:]
            or output.shape[2:] != (1, 1)
            or any(module.padding)
        ):
            return output
        return nn.functional.linear(inputs[0].flatten(1), module.weight.flatten(1), module.bias)[
            ..., None, None
        ]

    gates = [name for name, module in model.named_modules() if isinstance(module, nn.ReLU)]
    convolutions = [name for name, module in model.named_modules() if type(module) is nn.Conv2d]
    for name in gates:
        model.get_submodule(name).inplace = False  # pyright: ignore
    with torch.enable_grad(), hooked(model, gates, hold_open), hooked(model, convolutions, as_dense):
        logits, seen = Tap(model, network).run(example(network.preprocessing, 1), [layer.module])
    assert logits is not None
    return torch.cat([per_feature(rows, network) for rows in jacobian(logits, seen[layer.module])])


def jacobian(logits: Tensor, activation: Tensor) -> Iterator[Tensor]:
    """The gradient of each of one image's logits in an activation, a few classes at a time."""
    backward = torch.vmap(
        lambda seed: torch.autograd.grad(logits, activation, seed[None], retain_graph=True)[0][0]
    )
    classes = torch.arange(logits.shape[1])
    for some in progress(
        "Following the weights", classes.split(max(1, min(128, 2**22 // activation.numel())))
    ):
        yield backward((some[:, None] == classes).float())


def gradients(value: Tensor, tensors: list[Tensor]) -> tuple[Tensor, ...]:
    return torch.autograd.grad(value, tensors, retain_graph=True, materialize_grads=True)


def per_feature(values: Tensor, network: Network) -> Tensor:
    """[N, width]: values in the shape of the last layer's output, summed over each feature's positions."""
    cells = as_map(values, network.preprocessing.shape)
    if network.layers[-1].pooling == "flatten":
        return cells.flatten(1)
    return values.sum(1) if values.ndim == 3 else cells.sum((2, 3))


def _shift(module: Any, output: Tensor) -> Tensor | None:
    """What a module adds to its output, whatever the input."""
    shift = module.bias
    if getattr(module, "running_mean", None) is not None:
        scale = (module.running_var + module.eps).rsqrt() * (module.weight if module.affine else 1)
        shift = (0 if shift is None else shift) - module.running_mean * scale
    if shift is None or isinstance(module, nn.Linear):
        return shift
    return shift.view(-1, *[1] * (output.ndim - 2))
