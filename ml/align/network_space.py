"""The network's own space, in which the default aligner places concepts.

An output lies near those with like edges, and a feature in the direction of the outputs that it supports.
"""

import numpy as np
from scipy import linalg

from ..vectors import unit

WIDTH = 256
WHITENING = 0.8  # 0 leaves a few broad directions, such as animal or not, to swamp the rest; 1 lifts noise
SHARPNESS = 1.5  # of the exponential kernel between outputs, which draws close ones closer
AGREEMENT = 10.0  # how much more the correlations between outputs count than their edges


def embed_network(strengths: np.ndarray, agreement: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Outputs [C, D] and features [F, D], whose product is near the whitened edges `strengths` [C, F].

    `agreement` [C, any] correlates the outputs with one another. It reflects the head's hidden layers.
    """
    axes, lengths = _axes(_gram(strengths) + AGREEMENT * _gram(agreement))
    profiles = unit(axes * lengths ** (1 - WHITENING))
    kernel = np.exp(SHARPNESS * profiles @ profiles.T)
    axes, lengths = _axes(kernel - kernel.mean(0) - kernel.mean(1)[:, None] + kernel.mean())
    return axes * lengths, whiten(strengths).T @ axes / lengths


def whiten(strengths: np.ndarray) -> np.ndarray:
    """[C, F]: the edges, less what many outputs share."""
    axes, lengths = _axes(_gram(strengths))
    return axes * lengths**-WHITENING @ (axes.T @ (strengths - strengths.mean(0)))


def _gram(rows: np.ndarray) -> np.ndarray:
    """The products of the centred rows, scaled to a trace of 1."""
    centred = rows - rows.mean(0)
    gram = centred @ centred.T
    return gram / max(gram.trace(), 1e-30)


def _axes(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The leading eigenvectors [C, D] and the roots of their eigenvalues [D], above rounding error."""
    power, axes = linalg.eigh(gram.astype(np.float64))
    keep = np.flatnonzero(power > 1e-6 * max(power[-1], 1e-6))[::-1][:WIDTH]
    return axes[:, keep].astype(np.float32), np.sqrt(power[keep]).astype(np.float32)
