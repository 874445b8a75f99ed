"""The default aligner: concepts that are alike in the knowledge graph are near one another in the network.

The space is the network's own. An output lies at its whitened profile of edges, a feature along the direction
in which that profile grows with it, and a concept where kernel ridge regression over the seeds expects its
output to be. Regressing from concepts to outputs, and not the other way, keeps any concept from becoming the
nearest neighbour of everything (Shigeto et al. 2015).
"""

import numpy as np
from scipy import linalg

WIDTH = 256
WHITENING = 0.75  # 0 leaves a few broad directions, such as animal or not, to swamp the rest; 1 lifts noise
RIDGE = 0.5


def place_network(strengths: np.ndarray, width: int = WIDTH) -> tuple[np.ndarray, np.ndarray]:
    """Outputs [C, D] and features [F, D] from the edges [C, F]. Their product is the whitened edges."""
    centred = strengths - strengths.mean(0)
    power, axes = linalg.eigh((centred @ centred.T).astype(np.float64))
    keep = np.flatnonzero(power > 1e-6 * max(power[-1], 1e-30))[::-1][:width]
    length, axes = np.sqrt(power[keep]).astype(np.float32), axes[:, keep].astype(np.float32)
    return axes * length ** (1 - WHITENING), centred.T @ axes / length


def place_concepts(kernel: np.ndarray, outputs: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """[K, D] from `kernel` [K, A], whose first A rows are the outputs' concepts. Only `seeds` are read."""
    known = kernel[np.ix_(seeds, seeds)] + RIDGE * np.eye(len(seeds), dtype=np.float32)
    return kernel[:, seeds] @ linalg.solve(known, unit(outputs[seeds]), assume_a="pos")


def from_others(kernel: np.ndarray, values: np.ndarray) -> np.ndarray:
    """What the other rows of `values` [K, F] predict for each row, under `kernel` [K, K]."""
    inverse = linalg.inv(kernel + RIDGE * np.eye(len(kernel), dtype=np.float32))
    return values - inverse @ values / inverse.diagonal()[:, None]


def unit(vectors: np.ndarray) -> np.ndarray:
    """Rows of length 1. A row of zeros stays so."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-20)
