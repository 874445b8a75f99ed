"""Measures of scene predictions and of concept scores."""

import numpy as np
from scipy.special import ndtr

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


def separation(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """[2, concepts]: the AUC, and the Mann-Whitney test's one-sided p-value in its normal approximation."""
    found = np.full((2, scores.shape[1]), 0.5)
    for concept, (column, true) in enumerate(zip(scores.T, truth.T, strict=True)):
        own, others = column[true], np.sort(column[~true])
        if pairs := len(own) * len(others):
            auc = (np.searchsorted(others, own) + np.searchsorted(others, own, "right")).sum() / (2 * pairs)
            found[:, concept] = auc, ndtr((0.5 - auc) / ((len(column) + 1) / (12 * pairs)) ** 0.5)
    return found


def f1(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """At a threshold of one half, for each concept that is true of some image."""
    seen = truth.any(axis=0)
    said, truth = scores[:, seen] > 0.5, truth[:, seen]
    return 2 * (said & truth).sum(axis=0) / (said.sum(axis=0) + truth.sum(axis=0))


def calibration_error(chances: np.ndarray, truth: np.ndarray, bins: int = 10) -> float:
    """The expected gap between a stated chance and how often it comes true, in bins of equal width."""
    place = np.minimum((chances * bins).astype(int), bins - 1).ravel()
    return float(np.abs(np.bincount(place, (chances - truth).ravel())).sum() / chances.size)
