"""A network's activations and outputs for some images, as a user exports them from any framework."""

import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..core.progress import some
from ..errors import SynsightError

MOST_BYTES = 8 << 30  # unpacked
NAMES = ("images", "activations", "logits", "weight", "kernel", "bias", "classes")


@dataclass(frozen=True)
class Arrays:
    images: list[str]
    activations: np.ndarray  # [images, features]
    logits: np.ndarray | None  # [images, outputs]; these or `weight` are given, or both
    weight: np.ndarray | None  # [outputs, features]
    bias: np.ndarray | None  # [outputs]
    classes: list[str]


def read_arrays(source: Path | Mapping[str, Any]) -> Arrays:
    """An .npz file, or its arrays by name. `kernel` is `weight` transposed, as Keras and Flax have it."""
    given = _load(source) if isinstance(source, Path) else dict(source)
    if unknown := sorted(given.keys() - set(NAMES)):
        raise SynsightError(
            f"There is no use for the array {some(unknown)}; the names are {', '.join(NAMES)}."
        )
    if not ({"images", "activations"} <= given.keys() and {"logits", "weight", "kernel"} & given.keys()):
        raise SynsightError(
            f"Give the arrays images, activations, and logits or weight; found {some(given) or 'none'}."
        )
    images = _texts(given["images"])
    activations = _numbers(given, "activations", images=len(images), features=None)
    features, weight, logits = activations.shape[1], None, None
    if "weight" in given:
        weight = _numbers(given, "weight", outputs=None, features=features)
    elif "kernel" in given:
        weight = _numbers(given, "kernel", features=features, outputs=None).T
    outputs = None if weight is None else len(weight)
    if "logits" in given:
        logits = _numbers(given, "logits", images=len(images), outputs=outputs)
    bias = _numbers(given, "bias", outputs=outputs) if weight is not None and "bias" in given else None
    return Arrays(images, activations, logits, weight, bias, _texts(given.get("classes", ())))


def _load(file: Path) -> dict[str, np.ndarray]:
    try:
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
                raise SynsightError(
                    f"{file} is over the limit of {MOST_BYTES >> 30} GB; export fewer images."
                )
        with np.load(file, allow_pickle=False) as arrays:
            return dict(arrays)
    except OSError as error:
        raise SynsightError(f"Cannot read {file}: {error.strerror or error}. Check the path.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise SynsightError(f"{file} is no whole .npz file; write it with numpy.savez.") from error
    except ValueError as error:
        raise SynsightError(
            f"{file} holds Python objects, and Synsight runs no code from a file; save names as "
            "numpy.array(names, dtype=str)."
        ) from error


def _texts(values: Any) -> list[str]:
    return [
        each.decode(errors="replace") if isinstance(each, bytes) else str(each) for each in np.ravel(values)
    ]


def _numbers(given: Mapping[str, Any], name: str, **axes: int | None) -> np.ndarray:
    """The array of this name, if it has these axes. None stands for any length."""
    try:
        array = np.asarray(given[name]).astype(np.float32, copy=False)
    except (TypeError, ValueError, RuntimeError) as error:
        raise SynsightError(f"{name} is no array of numbers; give it as a numpy array.") from error
    if name == "logits" and array.ndim == 1:  # a binary head's
        array = array[:, None]
    wanted = [
        found if length is None else length for length, found in zip(axes.values(), array.shape, strict=False)
    ]
    if array.ndim != len(axes) or list(array.shape) != wanted or not array.size:
        shape = ", ".join(axis if length is None else f"{length} {axis}" for axis, length in axes.items())
        fixes = {"weight": " Call its transpose kernel.", "activations": " Pool any map over its positions."}
        raise SynsightError(f"{name} has the shape {list(array.shape)}, not [{shape}].{fixes.get(name, '')}")
    if not np.isfinite(array).all():
        raise SynsightError(f"{name} holds NaN or infinity; check how it was computed.")
    return array
