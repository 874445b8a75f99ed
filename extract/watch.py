"""Watching one forward pass: what a model answers, and what each of its modules gives."""

from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn

from ..errors import SynsightError
from .network import Layer, Network, Pooling, Preprocessing
from .outputs import Activations, choose_output, choose_task, is_vector, members
from .tap import as_map, example, first, hooked, normalise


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


def watch(
    model: nn.Module, network: Network, task: str | None, output: str | int | None
) -> tuple[Network, list[Call], Tensor]:
    """The network with its outputs, the modules in the order in which they finish, and their logits."""
    settings, calls = network.preprocessing, {}
    images = normalise(example(settings), settings)

    def note(name: str, module: nn.Module, inputs: tuple, result: Any) -> None:
        result = first(result)
        if isinstance(result, Tensor) and 2 <= result.ndim <= 4 and len(result) == len(images):
            calls.pop(name, None)
            calls[name] = call_of(name, module, inputs, result, settings)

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


def call_of(name: str, module: nn.Module, inputs: tuple, output: Tensor, settings: Preprocessing) -> Call:
    _, channels, rows, columns = as_map(output, settings.shape).shape
    flat = inputs and is_vector(inputs[0]) and is_vector(output)
    vectors = (inputs[0], output.flatten(1).clone()) if flat else None
    return Call(name, module, output.shape, channels, (rows, columns), vectors)
