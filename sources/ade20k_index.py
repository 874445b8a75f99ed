"""The index of ADE20K's 2016 release, which annotates every image whether or not it is on disk."""

import struct
import zlib
from pathlib import Path

import numpy as np
from isal.igzip_lib import IsalError
from scipy.io.matlab import MatReadError

from ..errors import SynsightError
from .ade20k_names import object_hint, scene_hints, scene_name
from .matlab import Nonzero, read_struct
from .records import Collection, Photo

_COUNTS = ("objectPresence", "objectIsPart")  # of instances, each [objects, images]
_DAMAGE = (
    *(MatReadError, IsalError, zlib.error, struct.error),
    *(OSError, EOFError, LookupError, TypeError, ValueError),
)


def read_index(file: Path) -> Collection:
    try:
        index, counts = read_struct(file, "index", _COUNTS)
        return _collect(index, *(counts[name] for name in _COUNTS), root=file.parent)
    except _DAMAGE as error:  # pyright: ignore[reportGeneralTypeIssues]
        raise SynsightError(f"{file} is damaged or is not ADE20K's index; fetch it again.") from error


def _collect(index: np.void, present: Nonzero, as_part: Nonzero, root: Path) -> Collection:
    names = _strings(index["objectnames"])
    files, folders, scenes = (_strings(index[field]) for field in ("filename", "folder", "scene"))

    pairs, instances = present
    images, objects = np.divmod(pairs, len(names))
    _, here, there = np.intersect1d(pairs, as_part[0], assume_unique=True, return_indices=True)
    whole = np.ones(len(pairs), bool)
    whole[here] = instances[here] > as_part[1][there]
    named = np.array(names, dtype=object)[objects]

    def by_image(chosen: np.ndarray) -> list[tuple[str, ...]]:
        bounds = np.searchsorted(images[chosen], np.arange(len(files) + 1)).tolist()
        listed = named[chosen].tolist()
        return [tuple(sorted(listed[bounds[i] : bounds[i + 1]])) for i in range(len(files))]

    known = named != ""
    photos = [
        Photo(f"images/{folder.partition('images/')[2]}/{file}", scene_name(scene), wholes, parts)
        for file, folder, scene, wholes, parts in zip(
            files, folders, scenes, by_image(whole & known), by_image(~whole & known), strict=True
        )
    ]
    chains, glosses = index["wordnet_hypernym"].ravel(), _strings(index["wordnet_gloss"])
    hints = {
        names[i]: object_hint(names[i], _strings(chains[i]), glosses[i])
        for i in np.unique(objects[known]).tolist()
    }
    notes = [] if known.all() else [f"Skipped {np.count_nonzero(~known):,} annotations with an empty name."]
    once = list({photo.path: photo for photo in photos}.values())
    return Collection(root, once, hints, scene_hints(scenes), notes)


def _strings(cells: np.ndarray) -> list[str]:
    return [str(cell.item()).strip() if cell.size else "" for cell in cells.ravel()]
