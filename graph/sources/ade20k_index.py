"""The index of ADE20K's 2016 release, which annotates every image whether or not it is on disk."""

import zlib
from pathlib import Path

import numpy as np

from ...errors import SynsightError
from .ade20k_names import object_hint, scene_hints, scene_name
from .records import Collection, Photo


def read_index(file: Path) -> Collection:
    from scipy.io.matlab import MatReadError, loadmat

    try:
        return _collect(loadmat(file, appendmat=False)["index"][0, 0], file.parent)
    except (MatReadError, OSError, LookupError, TypeError, ValueError, zlib.error) as error:
        raise SynsightError(f"{file} is damaged or is not ADE20K's index; fetch it again.") from error


def _collect(index: np.void, root: Path) -> Collection:
    names = _strings(index["objectnames"])
    files, folders, scenes = (_strings(index[field]) for field in ("filename", "folder", "scene"))

    # Both matrices are (object, image), count instances, and are stored image by image.
    instances, as_part = (index[field].ravel(order="F") for field in ("objectPresence", "objectIsPart"))
    pairs = np.flatnonzero(instances != 0)
    images, objects = np.divmod(pairs, len(names))
    whole = instances[pairs] > as_part[pairs]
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
    return Collection(root, photos, hints, scene_hints(scenes), notes)


def _strings(cells: np.ndarray) -> list[str]:
    return [str(cell.item()).strip() if cell.size else "" for cell in cells.ravel()]
