"""A model wrapped so that it takes pixels and gives features, logits and maps. Every runtime runs this."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from .network import Layer, Network, Preprocessing

Hook = Callable[[str, nn.Module, tuple, Any], Any]


class Tap(nn.Module):
    def __init__(self, model: nn.Module, network: Network) -> None:
        super().__init__()
        self.model, self.network = model, network
        self.eval().requires_grad_(False)

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        """uint8 [N, S, S, 3] to features [N, F], logits [N, C] if there are any, and each map."""
        return self.read(*self.run(pixels))

    def run(
        self, pixels: Tensor, differentiate: Iterable[str] = ()
    ) -> tuple[Tensor | None, dict[str, Tensor]]:
        """The logits, and the output of each tapped module; for the head, its input."""
        network, seen = self.network, {}
        images = normalise(pixels, network.preprocessing)
        if not network.outputs:
            return None, {"": self.model.forward_features(images)}  # pyright: ignore

        def keep(name: str, module: nn.Module, inputs: tuple, output: Any) -> Any:
            if name == network.head:
                seen["<head>"] = inputs[0].flatten(1)
            seen[name] = first(output)
            if name in differentiate:
                seen[name].requires_grad_()
            copy = seen[name].clone()  # what follows may work in place
            return copy if isinstance(output, Tensor) else (copy, *output[1:])

        with hooked(self.model, {network.head, *(layer.module for layer in network.layers)} - {""}, keep):
            return first(self.model(images)).flatten(1), seen

    def read(self, logits: Tensor | None, seen: dict[str, Tensor]) -> tuple[Tensor, ...]:
        layers = self.network.layers
        features = torch.cat([features_of(layer, seen) for layer in layers], dim=1)
        maps = [as_map(seen[name] if name in seen else seen["<head>"]) for name in self.network.modules]
        return (features, *([] if logits is None else [logits]), *maps)


def features_of(layer: Layer, seen: dict[str, Tensor]) -> Tensor:
    if layer.reading == "head":
        return seen["<head>"]
    if layer.reading == "token":
        return seen[layer.module][:, 0]
    cells = as_map(seen[layer.module])
    if layer.reading == "flatten":
        return cells.flatten(1)
    return cells.amax((2, 3)) if layer.reading == "max" else cells.mean((2, 3))


def as_map(output: Tensor) -> Tensor:
    """[N, channels, rows, columns], from a vector, from tokens, or from a map in either layout."""
    shape = [int(length) for length in output.shape]
    if len(shape) == 2:
        return output[:, :, None, None]
    if len(shape) == 3:  # class and register tokens come before the square of patches
        side = math.isqrt(shape[1])
        return output[:, shape[1] - side * side :].transpose(1, 2).reshape(-1, shape[2], side, side)
    return output.permute(0, 3, 1, 2) if shape[1] == shape[2] != shape[3] else output


def normalise(pixels: Tensor, settings: Preprocessing) -> Tensor:
    mean, std = (
        torch.tensor(v, device=pixels.device).view(1, 3, 1, 1) for v in (settings.mean, settings.std)
    )
    return (pixels.permute(0, 3, 1, 2).float() - 255 * mean) * (1 / (255 * std))


def first(output: Any) -> Any:
    """Attention, and models with auxiliary outputs, give a tuple whose first member is the result."""
    return output[0] if isinstance(output, tuple | list) and output else output


def example(settings: Preprocessing, count: int = 2) -> Tensor:
    """Pictures of coloured blocks, the same every time, for tracing and for checks."""
    blocks = torch.randint(256, (count, 3, 14, 14), generator=torch.Generator().manual_seed(0))
    pictures = nn.functional.interpolate(blocks.float(), size=settings.size)
    return pictures.permute(0, 2, 3, 1).to(torch.uint8).contiguous()


@contextmanager
def hooked(model: nn.Module, names: Iterable[str], hook: Hook) -> Iterator[None]:
    with ExitStack() as stack:
        for name in names:
            stack.enter_context(model.get_submodule(name).register_forward_hook(partial(hook, name)))
        yield
