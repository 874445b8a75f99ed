"""Measures of scene predictions and of concept scores."""

import numpy as np

_Z = 1.96


def wilson(correct: int, count: int) -> tuple[float, float]:
    """The 95% interval of an accuracy."""
    centre = (correct + _Z**2 / 2) / (count + _Z**2)
    half = _Z * (correct * (count - correct) / count + _Z**2 / 4) ** 0.5 / (count + _Z**2)
    return max(0.0, centre - half), min(1.0, centre + half)


def average_precision(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """For each concept that is true of some image. Tied scores count as one threshold."""
    precisions = []
    for column, true in zip(scores.T, truth.T, strict=True):
        if true.any():
            own = np.sort(column[true])
            hits = len(own) - np.searchsorted(own, own)
            precisions.append(np.mean(hits / (len(column) - np.searchsorted(np.sort(column), own))))
    return np.array(precisions)


def f1(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """At a threshold of one half, for each concept that is true of some image."""
    seen = truth.any(axis=0)
    said, truth = scores[:, seen] > 0.5, truth[:, seen]
    return 2 * (said & truth).sum(axis=0) / (said.sum(axis=0) + truth.sum(axis=0))


def calibration_error(chances: np.ndarray, truth: np.ndarray, bins: int = 10) -> float:
    """The expected gap between a stated chance and how often it comes true, in bins of equal width."""
    place = np.minimum((chances * bins).astype(int), bins - 1).ravel()
    return float(np.abs(np.bincount(place, (chances - truth).ravel())).sum() / chances.size)
