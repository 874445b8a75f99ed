"""Show one image with and without a context, by swapping pixels between images.

Both versions are pasted along the same outline, so seams and whatever is covered cancel out.
"""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from PIL import Image
from scipy.ndimage import binary_dilation, distance_transform_edt

_LEAST_BACKGROUND = 0.15  # of the image and of its edge
_BACKGROUND = 0.4  # the share of a donor's surroundings from which a context stands for them all
_BULKY = 0.15  # A subject with more of the image than this loses its rim, which is mostly old background.
_PATCHES = 8  # that fill a hole


@dataclass(frozen=True)
class Picture:
    pixels: np.ndarray  # uint8 [H, W, 3]
    subject: np.ndarray  # bool [GRID, GRID]
    context: np.ndarray  # bool [GRID, GRID]: where it shows the context that is being tested


def swap(host: Picture, donor: Picture, filler: Picture, *, behind: bool) -> tuple[np.ndarray, np.ndarray]:
    """The host with the donor's context, and with the filler's surroundings in that place.

    The host's own context is replaced in both. Nothing of the donor's or the filler's subject comes along.
    A context that may lie `behind` a subject does so if it is large and reaches the image's edge. If it also
    makes up much of the donor's surroundings, all the host's surroundings are swapped.
    """
    shape, area = host.pixels.shape[:2], donor.context.mean()
    edge = np.concatenate([donor.context[[0, -1]], donor.context.T[[0, -1]]]).mean()
    behind = behind and min(area, edge) >= _LEAST_BACKGROUND
    if behind and area >= _BACKGROUND * (~donor.subject).mean():
        given = _grown(~host.subject, 1) if host.subject.mean() > _BULKY else ~host.subject
        context = _moved(donor.pixels, _sources(_grown(donor.subject, 2)), shape)
    else:
        given, context = _grown(donor.context, 1) & ~donor.subject, _resized(donor.pixels, shape)
        given &= ~(host.subject & behind)
    other = _moved(filler.pixels, _sources(_grown(filler.subject, 2) | _grown(filler.context, 1)), shape)
    absent = _pasted(host.pixels, other, given | (_grown(host.context, 1) & ~host.subject))
    return _pasted(absent, context, given), absent


def _grown(mask: np.ndarray, cells: int) -> np.ndarray:
    return np.asarray(binary_dilation(mask, iterations=cells))


def _sources(hole: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each cell, the row and column of a cell outside the hole.

    The hole is filled with a few shifted copies of the rest, each the one that covers most of what is left.
    """
    return _filled(hole.tobytes(), len(hole))


@lru_cache(512)  # A donor or a filler serves many hosts.
def _filled(cells: bytes, side: int) -> tuple[np.ndarray, np.ndarray]:
    hole = np.frombuffer(cells, bool).reshape(side, side)
    shifts, weights = _shifts(len(hole))
    sources, left = np.arange(hole.size), np.flatnonzero(hole)
    usable = ~hole.ravel()[shifts[:, left]]
    for _ in range(_PATCHES):
        best = (usable.sum(1) * weights).argmax()
        sources[left[usable[best]]] = shifts[best, left[usable[best]]]
        left, usable = left[~usable[best]], usable[:, ~usable[best]]
    if len(left) and not hole.all():
        nearest = np.asarray(distance_transform_edt(hole, return_distances=False, return_indices=True))
        sources[left] = (nearest[0] * len(hole) + nearest[1]).ravel()[left]
    rows, columns = np.divmod(sources.reshape(hole.shape).astype(np.int32), side)
    return rows, columns


@cache
def _shifts(side: int) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's source [shifts, cells], and a weight that favours shifts to the side: sky stays above."""
    steps = np.arange(-4, 4) * side // 8
    moved = (np.arange(side) + steps[:, None]) % side
    cells = moved[:, None, :, None] * side + moved[None, :, None, :]
    return cells.reshape(len(steps) ** 2, -1), (1 - np.abs(steps) / side).repeat(len(steps)) ** 2


def _moved(pixels: np.ndarray, sources: tuple[np.ndarray, np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """[*shape, 3]: the image with each cell taken from its source."""
    side = len(sources[0])
    high, wide = (-(-size // side) for size in shape)
    cells = _resized(pixels, (side * high, side * wide)).reshape(side, high, side, wide, 3)
    moved = cells[sources[0], :, sources[1]].transpose(0, 2, 1, 3, 4)
    return _resized(moved.reshape(side * high, side * wide, 3), shape)


def _resized(pixels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return np.asarray(Image.fromarray(pixels).resize((shape[1], shape[0]), Image.Resampling.BILINEAR))


def _pasted(under: np.ndarray, over: np.ndarray, mask: np.ndarray) -> np.ndarray:
    soft = Image.fromarray(_resized(mask.astype(np.uint8) * 255, under.shape[:2]))
    return np.asarray(Image.composite(Image.fromarray(over), Image.fromarray(under), soft))
