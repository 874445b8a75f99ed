"""The description of a network that a graph stores: enough to find it again and to read its activations."""

import hashlib
import json
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Literal, Self, get_args

from ..errors import SynsightError

FORMAT = 2

Reading = Literal["mean", "max", "token", "flatten", "head"]
Fit = Literal["center", "squash", "border"]  # `resize` is the short side, both, or the long side
# Multiclass: a softmax over the logits. Multilabel: a sigmoid on each. Binary: the network has one logit z,
# and Synsight gives it the two outputs -z and z, with a sigmoid on each.
Task = Literal["multiclass", "binary", "multilabel"]
FILTERS = ("nearest", "box", "bilinear", "hamming", "bicubic", "lanczos")


@dataclass(frozen=True)
class Layer:
    """A run of features, read from the output of one module."""

    name: str
    width: int
    module: str = ""  # empty for a backbone's last map, and where there is no map
    reading: Reading = "mean"  # "token" is the class token; "head" is whatever the last linear layer reads
    grid: tuple[int, int] = (1, 1)  # rows and columns of the map


@dataclass(frozen=True)
class Preprocessing:
    """Resize to `resize`, cut out the central `size` by `size` pixels, and normalise."""

    size: int = 224
    resize: int = 256
    fit: Fit = "center"
    interpolation: str = "bilinear"
    mean: tuple[float, ...] = (0.485, 0.456, 0.406)
    std: tuple[float, ...] = (0.229, 0.224, 0.225)

    def checked(self) -> Self:
        """A user's settings, in the form in which they are stored."""
        for value, choices in ((self.fit, get_args(Fit)), (self.interpolation.lower(), FILTERS)):
            if value not in choices:
                raise SynsightError(f"Preprocessing has no {value!r}; choose from {', '.join(choices)}.")
        mean, std = (tuple(map(float, values)) for values in (self.mean, self.std))
        if not (len(mean) == len(std) == 3 and all(0 <= value <= 1 for value in mean + std) and all(std)):
            raise SynsightError(
                "The mean and std are three numbers each, from 0 to 1; divide them by 255 if they go to 255."
            )
        return replace(self, mean=mean, std=std)


@dataclass(frozen=True)
class Network:
    architecture: str  # a timm name, `torchvision/NAME`, or empty for a module that is kept as a graph
    digest: str  # SHA-256 of the weights
    preprocessing: Preprocessing
    layers: tuple[Layer, ...]  # in the order in which they run
    outputs: int = 0
    head: str = ""  # the linear module that gives the logits, if one does
    tail: Literal["linear", "relu", "smooth"] = "linear"  # what lies between the last layer and the logits
    folder: str = ""  # of this network's files, relative to the home
    published: bool = True  # whether the weights can be downloaded by the architecture's name
    task: Task = "multiclass"

    @property
    def width(self) -> int:
        return sum(layer.width for layer in self.layers)

    @property
    def modules(self) -> list[str]:
        """The modules whose maps the layers read, each once."""
        return list(dict.fromkeys(layer.module for layer in self.layers))

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two networks that give every photograph the same activations."""
        layers = [(layer.module, layer.reading) for layer in self.layers]
        settings = [self.architecture, self.digest, asdict(self.preprocessing), layers, self.outputs]
        return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:32]

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)}, separators=(",", ":"))

    @staticmethod
    def from_json(text: str) -> "Network":
        fields = json.loads(text, object_hook=_with_tuples)
        if fields.pop("format") > FORMAT:
            raise SynsightError("This model was stored by a newer Synsight; upgrade Synsight to use it.")
        fields["preprocessing"] = Preprocessing(**fields["preprocessing"])
        fields["layers"] = tuple(Layer(**layer) for layer in fields["layers"])
        return Network(**fields)


def _with_tuples(fields: dict) -> dict:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}
