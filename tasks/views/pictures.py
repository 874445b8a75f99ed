"""The pixels of the graph's images. No other file is ever read for a page."""

import math
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image

from ...errors import SynsightError
from ...extract.images import decode
from ...graph.records import datasets
from ...graph.schema import DOUBTFUL, dataset_of
from ...graph.workspace import Workspace
from ...report.pictures import lit, pointed

LARGEST = 1600  # pixels a side
_BITS = re.compile(r"(?:[0-9a-f]{2}){8,}")
_POINT = re.compile(r"([01](?:\.\d*)?),([01](?:\.\d*)?)")


def find_images(space: Workspace, keys: Iterable[str]) -> dict[str, datasets.Image]:
    """By key, those that are images with a file."""
    keys = list(keys)
    files = {row["key"]: Path(row["root"], row["path"]) for row in space.store.rows("views/files", keys=keys)}
    rows = space.store.rows("datasets/find_images", keys=list(files), doubtful=DOUBTFUL)
    return {row["key"]: datasets.Image(file=files[row["key"]], **row) for row in rows}


def find_image(space: Workspace, key: str) -> datasets.Image:
    if not (image := find_images(space, [key]).get(key)):
        raise SynsightError(f"The graph has no image file with the key {key!r}.")
    return image


def picture(space: Workspace, image: datasets.Image, size: int, mark: str = "") -> Image.Image:
    """Upright, and at most `size` pixels a side. The file must still have the content that was ingested.

    `mark` points something out: a point such as `0.3,0.5`, a finding's mask, or the regions of some concepts,
    whose ids have `|` between them.
    """
    if not 8 <= size <= LARGEST:
        raise SynsightError(f"A picture's size is from 8 to {LARGEST:,} pixels.")
    shown = decode(image.source, at_least=size)[0]
    shown.thumbnail((size, size))
    if point := _POINT.fullmatch(mark):
        return pointed(shown, float(point[1]), float(point[2]))
    mask = _mask(space, image, mark) if mark else None
    return lit(shown, mask) if mask is not None and mask.any() else shown


def _mask(space: Workspace, image: datasets.Image, mark: str) -> np.ndarray | None:
    """[h, w]. None where it needs the image's regions, and the cache lacks them."""
    if _BITS.fullmatch(mark):
        bits = np.unpackbits(np.frombuffer(bytes.fromhex(mark), np.uint8))
        side = math.isqrt(len(bits))
        return bits[: side * side].reshape(side, side).astype(bool)
    from ..shows import regions_of

    (found,) = regions_of(space, [image.source], dataset=dataset_of(image.key))
    wanted = mark.split("|")
    return found and np.isin(
        found.grid, [at for at, each in enumerate(found.regions) if each.concept in wanted]
    )
