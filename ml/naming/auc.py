"""How well a feature tells a concept's images from the rest, and how often chance would do as well."""

import numpy as np
from scipy import fft, sparse, stats

COLUMNS = 1024  # ranked at once
LEAST_P = 1e-12  # the Fourier transform's rounding hides anything smaller


def percentiles(values: np.ndarray) -> np.ndarray:
    """[N, F]: the share of each column that lies below each value, with ties counting half."""
    shares = np.empty(values.shape, np.float32)
    for start in range(0, values.shape[1] if len(values) else 0, COLUMNS):
        block = np.s_[:, start : start + COLUMNS]
        shares[block] = (stats.rankdata(values[block], axis=0) - 0.5) / len(values)
    return shares


def aucs(percentile: np.ndarray, shows: sparse.csr_array) -> np.ndarray:
    """[K, F] for `shows` [K, N], which marks each concept's images. It is 0.5 where all or none show it."""
    count, total = shows.sum(1)[:, None], shows.shape[1]  # pyright: ignore[reportOptionalSubscript]
    scale = total / np.maximum(count * (total - count), 1)
    used = np.unique(shows.indices)
    excess = shows[:, used] @ (percentile[used] - np.float64(0.5))
    return (0.5 + excess * scale).astype(np.float32).clip(0, 1)


def p_value(percentile: np.ndarray, positives: np.ndarray) -> float:
    """The chance that as many images, drawn at random, rank at least as high.

    A class has few images and many features seldom fire, and there the usual normal approximation is wrong by
    orders of magnitude. So this convolves the ranks' own distribution, in bins. It draws with replacement,
    which errs towards a larger p.
    """
    count, total = len(positives), len(percentile)
    if count in (0, total):
        return 1.0
    if count > total / 2:  # the same test, seen from the smaller side
        return p_value(1 - percentile, np.setdiff1d(np.arange(total), positives))
    bins = max(16, 4096 // count)
    binned = np.minimum((percentile * bins).astype(np.int64), bins - 1)
    length = fft.next_fast_len(count * bins, real=True)
    sums = np.fft.irfft(np.fft.rfft(np.bincount(binned) / total, length) ** count, length)
    return float(np.clip(sums[binned[positives].sum() :].sum(), LEAST_P, 1))
