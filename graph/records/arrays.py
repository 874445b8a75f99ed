"""A network's arrays on disk: one `.npy` file for each, and a JSON file with the version of their format."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from ...errors import SynsightError

VERSION = 1
HEADER = "arrays.json"  # absent from the folders of Synsight 0.2 and earlier, which are version 1


def save_arrays(folder: Path, arrays: Mapping[str, np.ndarray]) -> None:
    """The keys are file names, and part of the stored format: to change one, raise `VERSION`."""
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)
    (folder / HEADER).write_text(json.dumps({"version": VERSION}), encoding="utf-8")


def load_arrays(folder: Path, names: Iterable[str]) -> list[np.ndarray]:
    file = folder / HEADER
    try:
        if file.exists() and (version := json.loads(file.read_bytes())["version"]) > VERSION:
            raise SynsightError(
                f"{folder} has format {version}, newer than this Synsight's {VERSION}; upgrade Synsight."
            )
        return [np.load(file := folder / f"{name}.npy") for name in names]
    except (OSError, ValueError, EOFError, KeyError, TypeError) as error:
        raise SynsightError(
            f"Cannot read {file}; restore it from a backup, or ingest and align the model again."
        ) from error
