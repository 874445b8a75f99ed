"""What a checkpoint holds: its tensors, and what its training script recorded about the model."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from ...errors import SynsightError
from .formats import DOWNLOAD_AGAIN, SAVE_WEIGHTS, format_of
from .unpickle import Inert, unpickle
from .weights import State

SETTINGS = ("args", "hyper_parameters", "hparams", "config", "cfg")
CLASS_LISTS = ("class_names", "classes", "class_to_idx", "idx_to_class", "id2label", "label_names")
TRAINING_STATE = re.compile(r"optim|sched|scaler|callbacks|loops|rng|hyper_param|hparams")
DEEPEST = 4  # levels of dicts in which weights are looked for


@dataclass(frozen=True)
class Checkpoint:
    """`tensors` are named by their whole path through the file, such as `state_dict.model.fc.weight`."""

    tensors: State
    settings: Mapping[str, Any] = field(default_factory=dict)  # the training script's, as plain values
    classes: list[str] = field(default_factory=list)


def read_checkpoint(path: Path) -> Checkpoint:
    if format_of(path) == "safetensors":
        try:
            tensors = safetensors.torch.load_file(path)
        except safetensors.SafetensorError as error:
            raise SynsightError(f"{path} is cut off or damaged; {DOWNLOAD_AGAIN}.") from error
        return Checkpoint(dict(sorted(tensors.items(), key=lambda item: _natural(item[0]))))
    content = unpickle(path)
    top = content if isinstance(content, Mapping) else {}
    if not (tensors := dict(_tensors(content, "", DEEPEST))):
        if any(map(_is_module, (content, *top.values(), _fields(content).get("model")))):
            raise SynsightError(
                f"{path} is a whole pickled model, and Synsight runs no code from a file; {SAVE_WEIGHTS},"
                " or load it yourself and pass the module from Python."
            )
        raise SynsightError(
            f"{path} holds no weights, and Synsight runs no code from a file; {SAVE_WEIGHTS}."
        )
    settings = {name: value for name, value in top.items() if isinstance(value, str | int)}
    for key in SETTINGS:
        settings |= _fields(top.get(key))
    lists = (listed_names(place.get(key)) for place in (top, settings) for key in CLASS_LISTS)
    return Checkpoint(tensors, settings, next(filter(None, lists), []))


def listed_names(classes: Any) -> list[str]:
    """The names in a list, or in a map between names and indexes from 0; none if it is anything else."""
    if isinstance(classes, Mapping):
        inverted = all(isinstance(value, int) for value in classes.values())
        names = (
            {str(v): k for k, v in classes.items()} if inverted else {str(k): v for k, v in classes.items()}
        )
        classes = [names.get(str(index)) for index in range(len(classes))]
    is_names = isinstance(classes, list | tuple) and all(isinstance(name, str) for name in classes)
    return list(classes) if is_names else []


def _tensors(content: Any, path: str, depth: int) -> Iterator[tuple[str, torch.Tensor]]:
    """The tensors of every dict that is a module's state, as opposed to a record of the training."""
    if not (isinstance(content, Mapping) and depth):
        return
    named = {key: value for key, value in content.items() if isinstance(key, str)}
    tensors = {key: value for key, value in named.items() if torch.is_tensor(value)}
    if any("." in key or key == "weight" for key in tensors):
        yield from ((path + key, tensor) for key, tensor in tensors.items())
    for key, value in named.items():
        if not TRAINING_STATE.search(key):
            yield from _tensors(value, f"{path}{key}.", depth - 1)


def _fields(value: Any) -> dict[str, Any]:
    """The entries of a dict, or the attributes of an object such as argparse's Namespace."""
    value = value.state if isinstance(value, Inert) else value
    return dict(value) if isinstance(value, Mapping) else {}


def _is_module(value: Any) -> bool:
    return "_modules" in _fields(value) or "_modules" in getattr(value, "__dict__", {})


def _natural(name: str) -> list[str]:
    """A sort key that puts layer 2 before layer 10. A safetensors file does not keep the layers' order."""
    return [part.zfill(9) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]
