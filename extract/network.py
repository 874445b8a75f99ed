"""The description of a network that a graph stores: enough to find it again and to read its activations."""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any, Literal, Self, get_args

import numpy as np

from ..errors import SynsightError

FORMAT = 3

Size = int | tuple[int, int]  # a pair is (height, width)
Pooling = Literal["mean", "max", "token", "flatten", "head"]
Fit = Literal["center", "squash", "border"]  # the resized image covers `resize`, equals it, or fits in it
# Multiclass: a softmax over the logits. Multilabel: a sigmoid on each. Binary: the network has one logit z,
# and Synsight gives it the two outputs -z and z, with a sigmoid on each.
Task = Literal["multiclass", "binary", "multilabel"]
Activation = Literal["", "softmax", "log_softmax", "sigmoid", "log_sigmoid"]
FILTERS = ("nearest", "box", "bilinear", "hamming", "bicubic", "lanczos")


@dataclass(frozen=True)
class Layer:
    """Consecutive features that are pooled from the output of one module."""

    name: str
    width: int
    module: str = ""  # empty for a backbone's last map, and where there is no map
    pooling: Pooling = "mean"  # "token" is the class token; "head" is the input of the network's heads
    grid: tuple[int, int] = (1, 1)  # rows and columns of the map


@dataclass(frozen=True)
class Preprocessing:
    """Resize to `resize`, cut out the central `size`, and normalise.

    Each size is one number or (height, width). One mean and one std stand for a greyscale input.
    """

    size: Size = 224
    resize: Size = 256
    fit: Fit = "center"
    interpolation: str = "bilinear"
    mean: tuple[float, ...] = (0.485, 0.456, 0.406)
    std: tuple[float, ...] = (0.229, 0.224, 0.225)

    @property
    def shape(self) -> tuple[int, int]:
        """The height and width of the network's input."""
        return sides(self.size)

    @property
    def channels(self) -> int:
        return len(self.mean)

    def __str__(self) -> str:
        side = {"center": "short side ", "squash": "", "border": "long side "}[self.fit]
        if isinstance(self.resize, int) and side:
            resize = f"{side}{self.resize}"
        else:
            verb = {"center": "cover ", "squash": "", "border": "fit "}[self.fit]
            resize = "{}{}x{}".format(verb, *sides(self.resize))
        mean, std = (" ".join(f"{value:.4g}" for value in values) for values in (self.mean, self.std))
        return (
            f"{'greyscale' if self.channels == 1 else 'RGB'}, resize to {resize} ({self.interpolation}), "
            f"crop to {self.shape[0]}x{self.shape[1]}, mean {mean}, std {std}"
        )

    def checked(self) -> Self:
        """A user's settings, in the form in which they are stored."""
        for value, choices in ((self.fit, get_args(Fit)), (self.interpolation.lower(), FILTERS)):
            if value not in choices:
                raise SynsightError(f"Preprocessing has no {value!r}; choose from {', '.join(choices)}.")
        mean, std = (tuple(map(float, np.ravel(values))) for values in (self.mean, self.std))
        if not (len(mean) == len(std) in (1, 3) and all(0 <= v <= 1 for v in mean + std) and all(std)):
            raise SynsightError(
                "The mean and std are three numbers each, or one each for a greyscale input, from 0 to 1;"
                " divide them by 255 if they go to 255."
            )
        return replace(self, size=_size(self.size), resize=_size(self.resize), mean=mean, std=std)


@dataclass(frozen=True)
class Network:
    architecture: str  # a timm name, `torchvision/NAME`, or empty for a module that is kept as a graph
    digest: str  # SHA-256 of the weights
    preprocessing: Preprocessing
    layers: tuple[Layer, ...]  # in the order in which they run
    outputs: int = 0
    heads: tuple[str, ...] = ()  # the modules whose inputs give the logits linearly, if there are any
    tail: Literal["linear", "relu", "smooth"] = "linear"  # what lies between the last layer and the logits
    folder: str = ""  # of this network's files, relative to the home
    published: bool = True  # whether the weights can be downloaded by the architecture's name
    task: Task = "multiclass"
    output: str = ""  # the path to the answer in a module's tuple or dict, such as "1" or "logits"
    activation: Activation = ""  # what the module itself applies to its logits
    trunk: str = ""  # behind a linear tail, the SHA-256 of all but the heads; empty before format 3

    @property
    def width(self) -> int:
        return sum(layer.width for layer in self.layers)

    @property
    def own_outputs(self) -> int:
        """The number of logits that the module itself computes."""
        return 1 if self.task == "binary" else self.outputs

    @property
    def modules(self) -> list[str]:
        """The modules whose maps the layers read, each once."""
        return list(dict.fromkeys(layer.module for layer in self.layers))

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two networks that give every image the same activations."""
        layers = [(layer.module, layer.pooling) for layer in self.layers]
        settings = [self.architecture, self.digest, _stored(self.preprocessing), layers, self.outputs]
        if self.output or self.activation or self.task == "binary" or len(self.heads) > 1:
            # Format 1 had none of these, and its networks keep their fingerprints and so their caches.
            settings += [self.output, self.activation, self.own_outputs, self.heads]
        return _hash(settings)

    @cached_property
    def cache_key(self) -> str:
        """Equal for two networks that differ at most in their linear heads."""
        layers = [(layer.module, layer.pooling) for layer in self.layers]
        return _hash([self.trunk, _stored(self.preprocessing), layers]) if self.trunk else self.fingerprint

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **_stored(self)}, default=_stored, separators=(",", ":"))

    @staticmethod
    def from_json(text: str) -> "Network":
        stored = json.loads(text)
        if stored["format"] > FORMAT:
            raise SynsightError("This model was stored by a newer Synsight; upgrade Synsight to use it.")
        if "head" in stored:  # format 1
            stored["heads"] = [stored["head"]] if stored["head"] else []
        stored["preprocessing"] = _restored(Preprocessing, stored["preprocessing"])
        stored["layers"] = [_restored(Layer, layer) for layer in stored["layers"]]
        return _restored(Network, stored)


# Each stored name, and the field that it fills. A field may be renamed; a stored name never changes.
STORED: dict[type, dict[str, str]] = {
    Layer: {"name": "name", "width": "width", "module": "module", "reading": "pooling", "grid": "grid"},
    Preprocessing: {
        "size": "size",
        "resize": "resize",
        "fit": "fit",
        "interpolation": "interpolation",
        "mean": "mean",
        "std": "std",
    },
    Network: {
        "architecture": "architecture",
        "digest": "digest",
        "preprocessing": "preprocessing",
        "layers": "layers",
        "outputs": "outputs",
        "heads": "heads",
        "tail": "tail",
        "folder": "folder",
        "published": "published",
        "task": "task",
        "output": "output",
        "activation": "activation",
        "trunk": "trunk",
    },
}


def sides(size: Size) -> tuple[int, int]:
    return (size, size) if isinstance(size, int) else size


def _size(size: Any) -> Size:
    pair = list(size) if isinstance(size, tuple | list) else [size, size]
    if len(pair) != 2 or not all(isinstance(side, Integral) and int(side) > 0 for side in pair):
        raise SynsightError(f"{size!r} is no size; give a number of pixels, or (height, width).")
    height, width = map(int, pair)
    return height if height == width else (height, width)


def _hash(settings: list[Any]) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:32]


def _stored(value: Any) -> dict[str, Any]:
    return {name: getattr(value, field) for name, field in STORED[type(value)].items()}


def _restored(kind: type, stored: dict[str, Any]) -> Any:
    """A field that an older format lacks takes its default."""
    fields = {field: stored[name] for name, field in STORED[kind].items() if name in stored}
    return kind(**{field: tuple(v) if isinstance(v, list) else v for field, v in fields.items()})
