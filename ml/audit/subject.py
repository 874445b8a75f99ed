"""Which segments of an image are its subject: what a swap must leave alone."""

import numpy as np

from .things import Reading

SEEN = 0.015  # the least share of an image that counts as showing something
CENTRAL = 0.3  # Something with less of its area in the outer ring than this lies in the middle.
_RING = 7  # cells; the ring holds 44% of a grid of 56
_ENCLOSED = 0.75  # the share of a segment's outline along the subject that makes it a part of the subject


def outer_shares(image: Reading) -> np.ndarray:
    """[S]: the share of each segment that lies near the image's edge."""
    count = len(image.areas)
    inner = np.bincount(image.grid[_RING:-_RING, _RING:-_RING].ravel(), minlength=count) / image.grid.size
    return 1 - inner / image.areas.clip(1e-9)


def with_enclosed(image: Reading, subject: np.ndarray) -> np.ndarray:
    """[S]: the subject's segments, and those that lie within it: a dog's coat may be called a rug."""
    count, grid = len(subject), np.pad(image.grid.astype(int), 1, constant_values=len(subject))
    touching = np.zeros((count + 1, count + 1))
    for one, other in ((grid[1:], grid[:-1]), (grid[:, 1:], grid[:, :-1])):
        np.add.at(touching, (one[one != other], other[one != other]), 1)
    touching = (touching + touching.T)[:count]
    return subject | (touching[:, :count] @ subject >= _ENCLOSED * touching.sum(1).clip(1))


def middle(image: Reading) -> np.ndarray:
    """[S]: where the subject probably is, in an image in which no word found it."""
    side = len(image.grid)
    core = image.grid[side // 4 : -side // 4, side // 4 : -side // 4]
    inside = np.bincount(core.ravel(), minlength=len(image.areas)) / image.grid.size
    return (inside >= 0.4 * image.areas) & (outer_shares(image) < CENTRAL / 2)
