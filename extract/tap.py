"""A model wrapped so that it takes pixels and gives features, logits and maps. Every runtime runs this."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from .network import Layer, Network, Preprocessing
from .outputs import Activations, members

Hook = Callable[[str, nn.Module, tuple, Any], Any]
HEAD = "<head>"  # the key of the heads' input among the tensors that a Tap has seen
MOST_EXTRA_TOKENS = 8  # class and register tokens


class Tap(nn.Module):
    def __init__(self, model: nn.Module, network: Network) -> None:
        super().__init__()
        self.model, self.network = model, network
        self.eval().requires_grad_(False)

    def forward(self, pixels: Tensor) -> tuple[Tensor, ...]:
        """uint8 [N, H, W, channels] to features [N, F], logits [N, C] if there are any, and each map."""
        return self.read(*self.run(pixels))

    def run(
        self, pixels: Tensor, differentiate: Iterable[str] = ()
    ) -> tuple[Tensor | None, dict[str, Tensor]]:
        """The logits, the output of each tapped module, and the input of the heads."""
        network, seen, head_inputs = self.network, {}, {}
        images = normalise(pixels, network.preprocessing)
        if not network.outputs:
            return None, {"": self.model.forward_features(images)}  # pyright: ignore

        def keep(name: str, module: nn.Module, inputs: tuple, output: Any) -> Any:
            if name in network.heads:
                head_inputs[name] = inputs[0]
            seen[name] = first(output)
            if name in differentiate:
                seen[name].requires_grad_()
            copy = seen[name].clone()  # what follows may work in place
            return copy if isinstance(output, Tensor) else (copy, *output[1:])

        with hooked(self.model, {*network.heads, *network.modules} - {""}, keep):
            logits = logits_of(self.model, network, images)
        if head_inputs:
            seen[HEAD] = torch.cat([tensor.flatten(1) for tensor in distinct(head_inputs.values())], 1)
        return logits, seen

    def read(self, logits: Tensor | None, seen: dict[str, Tensor]) -> tuple[Tensor, ...]:
        network, shape = self.network, self.network.preprocessing.shape
        features = torch.cat([features_of(layer, seen, shape) for layer in network.layers], dim=1)
        maps = [as_map(seen[name] if name in seen else seen[HEAD], shape) for name in network.modules]
        return (features, *([] if logits is None else [logits]), *maps)


def logits_of(model: nn.Module, network: Network, images: Tensor) -> Tensor:
    """[N, outputs]: the model's logits, before any softmax or sigmoid. One logit z gives -z and z."""
    activations = Activations()
    with activations if network.activation else nullcontext():
        answer = members(model(images))[network.output]
    logits = activations.logits(answer, network.activation).reshape(-1, network.own_outputs)
    return torch.cat([-logits, logits], 1) if network.task == "binary" else logits


def features_of(layer: Layer, seen: dict[str, Tensor], image: tuple[int, int]) -> Tensor:
    if layer.pooling == "head":
        return seen[HEAD]
    if layer.pooling == "token":
        return seen[layer.module][:, 0]
    cells = as_map(seen[layer.module], image)
    if layer.pooling == "flatten":
        return cells.flatten(1)
    return cells.amax((2, 3)) if layer.pooling == "max" else cells.mean((2, 3))


def as_map(output: Tensor, image: tuple[int, int]) -> Tensor:
    """[N, channels, rows, columns], from a vector, from tokens, or from a map in either layout.

    `image` is the height and width of the network's input, whose proportions a map shares.
    """
    shape = [int(length) for length in output.shape]
    if len(shape) == 2:
        return output[:, :, None, None]
    if len(shape) == 3:  # class and register tokens come before the patches
        rows, columns = _token_grid(shape[1], image)
        return output[:, shape[1] - rows * columns :].transpose(1, 2).reshape(-1, shape[2], rows, columns)

    def fits(rows: int, columns: int) -> bool:
        if image[0] == image[1] or rows == columns == 1:
            return rows == columns
        return 2 / 3 < rows * image[1] / (columns * image[0]) < 3 / 2

    return output.permute(0, 3, 1, 2) if fits(*shape[1:3]) and not fits(*shape[2:]) else output


def _token_grid(tokens: int, image: tuple[int, int]) -> tuple[int, int]:
    """The largest grid of square patches that the tokens fill, preferring patches that tile the image."""
    height, width = image
    if height == width:
        return math.isqrt(tokens), math.isqrt(tokens)
    grids = [(False, 1, 1, 1)]
    for patch in range(1, min(image) + 1):
        for rows, columns in ((height // patch, width // patch), (-(-height // patch), -(-width // patch))):
            if (extra := tokens - rows * columns) >= 0:
                tiles = height % patch == width % patch == 0 and extra <= MOST_EXTRA_TOKENS
                grids.append((tiles, rows * columns, rows, columns))
    return max(grids)[2:]


def normalise(pixels: Tensor, settings: Preprocessing) -> Tensor:
    mean, std = (
        torch.tensor(v, device=pixels.device).view(1, -1, 1, 1) for v in (settings.mean, settings.std)
    )
    return (pixels.permute(0, 3, 1, 2).float() - 255 * mean) * (1 / (255 * std))


def first(output: Any) -> Any:
    """The result of a layer that, like attention, may return it first in a tuple."""
    return output[0] if isinstance(output, tuple | list) and output else output


def distinct(tensors: Iterable[Tensor]) -> list[Tensor]:
    """Each tensor once: two heads may share their input."""
    return list({id(tensor): tensor for tensor in tensors}.values())


def example(settings: Preprocessing, count: int = 2) -> Tensor:
    """Images of coloured blocks, the same every time, for tracing and for checks."""
    generator = torch.Generator().manual_seed(0)
    blocks = torch.randint(256, (count, settings.channels, 14, 14), generator=generator)
    images = nn.functional.interpolate(blocks.float(), size=settings.shape)
    return images.permute(0, 2, 3, 1).to(torch.uint8).contiguous()


@contextmanager
def hooked(model: nn.Module, names: Iterable[str], hook: Hook) -> Iterator[None]:
    with ExitStack() as stack:
        for name in names:
            stack.enter_context(model.get_submodule(name).register_forward_hook(partial(hook, name)))
        yield
