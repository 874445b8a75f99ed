"""Vectors that are compared by their direction."""

import numpy as np


def unit(vectors: np.ndarray) -> np.ndarray:
    """float32, with a length of 1 along the last axis. A vector of zeros stays so."""
    vectors = vectors.astype(np.float32, copy=False)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)
