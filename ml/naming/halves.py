"""Splitting images into those that choose names and those that test them."""

from collections.abc import Sequence

import numpy as np


def halves(
    hashes: Sequence[str], labels: Sequence[str], most: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the choosing and the verifying images, at most `most` in all.

    Only content decides, never a file's name or place. Equal files count once, and labels split evenly.
    """
    rows = np.random.default_rng(seed).permutation(np.unique(np.array(hashes, str), return_index=True)[1])
    label = np.unique(np.array(labels, str), return_inverse=True)[1]
    rows = rows[np.argsort(label[rows], kind="stable")]
    place = np.arange(len(rows)) - np.searchsorted(label[rows], label[rows])
    rows = rows[np.sort(np.argsort(place // 2, kind="stable")[:most])]
    return rows[::2], rows[1::2]
