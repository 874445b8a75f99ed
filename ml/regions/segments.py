"""Cut an image into segments: groups of patches that a self-supervised network finds alike."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.ndimage import binary_dilation, label
from scipy.spatial.distance import squareform

from ..vectors import unit

SEGMENTS = 24  # at most, in one image
MARKS = ("text.n.01", "watermark.n.02", "border.n.05", "blur.n.01")  # of the picture itself
GRID = 56  # cells along each side of the image, whatever its proportions
_APART = 0.3  # the squared distance that is added between two patches at opposite sides of the image
_SOFTNESS = 0.1  # in cosines: how far behind its nearest segment a patch still belongs to another
_COLOUR = 24.0  # in levels of 255: how far a cell's colour may be from a patch's for it to join that patch
_FLAT = 2.5  # in levels of 255: the greatest standard deviation of colour around a featureless cell
_LEAST_PLAIN, _MOST_PLAIN = 0.03, 4  # a plain area's least share of the image, and how many there may be


@dataclass(frozen=True)
class Segments:
    """One image, as the cache keeps it. Embeddings are unit vectors in the text-image model's space."""

    grid: np.ndarray  # uint8 [GRID, GRID]: the segment of each cell of the whole upright image
    embeddings: np.ndarray  # [S, D]
    whole: np.ndarray  # [D], of the whole image
    marks: np.ndarray  # [S, len(MARKS)]: the probability that a segment is each mark
    plain: int = 0  # how many of the last segments are featureless areas, such as a clear sky

    @property
    def areas(self) -> np.ndarray:
        """[S]: each segment's share of the image."""
        return np.bincount(self.grid.ravel(), minlength=len(self.embeddings)) / self.grid.size


def quantise(vectors: np.ndarray) -> np.ndarray:
    """int8, with the same directions."""
    return (vectors * (127 / np.abs(vectors).max(-1, keepdims=True))).round().astype(np.int8)


def cluster(patches: np.ndarray) -> np.ndarray:
    """[S, side * side]: a mask for each segment, by Ward's method on patch tokens [side, side, width]."""
    tokens = unit(patches.reshape(-1, patches.shape[-1]))
    distances = (2 - 2 * tokens @ tokens.T).clip(0) + _APART * _squared_distances(len(patches))
    labels = fcluster(linkage(np.sqrt(squareform(distances, checks=False)), "ward"), SEGMENTS, "maxclust")
    return (labels == np.unique(labels)[:, None]).astype(np.float32)


def refine(patches: np.ndarray, masks: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """[GRID, GRID]: the segments on a finer grid, with their borders moved to the edges in `pixels`.

    This is joint bilateral upsampling: a cell takes after the patches around it that have its colour.
    """
    side, tokens = len(patches), unit(patches.reshape(-1, patches.shape[-1]))
    cosines = tokens @ unit(masks @ tokens).T
    soft = np.exp((cosines - cosines.max(1, keepdims=True)) / _SOFTNESS)
    membership = soft / soft.sum(1, keepdims=True) + masks.T
    around, nearness = _neighbours(side)
    gaps = _mean_colours(pixels, GRID)[:, None] - _mean_colours(pixels, side)[around]
    weights = nearness / (1 + np.einsum("cnk,cnk->cn", gaps, gaps) / _COLOUR**2)
    return (weights[:, None] @ membership[around])[:, 0].argmax(1).astype(np.uint8).reshape(GRID, GRID)


def with_plain_areas(segments: Segments, pixels: np.ndarray) -> Segments:
    """Make each large featureless area one more segment, with the mean embedding of what it covers.

    Vision transformers use such patches to hold facts about the whole image, so they look like its subject.
    """
    colours = np.pad(_mean_colours(pixels, GRID).reshape(GRID, GRID, 3), ((1, 1), (1, 1), (0, 0)), "edge")
    windows = np.stack([colours[y : y + GRID, x : x + GRID] for y in range(3) for x in range(3)])
    areas, _ = label(windows.std(0).max(2) < _FLAT)  # pyright: ignore
    sizes = np.bincount(areas.ravel())[1:] / areas.size
    grid, count, shares = segments.grid.copy(), len(segments.embeddings), []
    for area in np.argsort(-sizes, kind="stable")[: min(_MOST_PLAIN, (sizes >= _LEAST_PLAIN).sum())]:
        # The cells around a flat one are flat too.
        inside = binary_dilation(areas == area + 1, np.ones((3, 3))).astype(bool)
        grid[inside] = count + len(shares)
        shares.append(np.bincount(segments.grid[inside], minlength=count) / inside.sum())
    weights = np.vstack([np.eye(count), *shares]).astype(np.float32)
    return replace(
        segments,
        grid=grid,
        embeddings=unit(weights @ segments.embeddings),
        marks=weights @ segments.marks,
        plain=len(shares),
    )


def _mean_colours(pixels: np.ndarray, side: int) -> np.ndarray:
    """[side * side, 3], from pixels whose height and width are multiples of `side`."""
    rows = pixels.reshape(side, -1, *pixels.shape[1:]).mean(1, dtype=np.float32)
    return np.einsum("cik->ck", rows.reshape(side * side, -1, 3)) / np.float32(pixels.shape[1] // side)


def _centres(side: int) -> np.ndarray:
    """[side * side, 2], from 0 to 1."""
    return ((np.indices((side, side)).reshape(2, -1).T + 0.5) / side).astype(np.float32)


@cache
def _squared_distances(side: int, other: int | None = None) -> np.ndarray:
    return np.square(_centres(side)[:, None] - _centres(other or side)).sum(-1)


@cache
def _neighbours(side: int) -> tuple[np.ndarray, np.ndarray]:
    """For each cell, its nine nearest patches and a weight that falls with the distance to each."""
    distances = _squared_distances(GRID, side) * side**2
    around = np.argsort(distances, axis=1, kind="stable")[:, :9]
    return around, np.exp(-np.take_along_axis(distances, around, 1))
