"""Classification metrics.

scikit-learn and scipy.stats each take about a second to import, so they are imported where they are used.
"""

from collections import Counter
from typing import Any

import numpy as np


def wilson(correct: int, count: int) -> tuple[float, float]:
    """Wilson's 95% confidence interval for a proportion."""
    from scipy.stats import binomtest

    low, high = binomtest(correct, count).proportion_ci(method="wilson")
    return float(low), float(high)


def accuracy(right: np.ndarray, labels: np.ndarray) -> dict[str, Any]:
    """The share of `right` [N], its interval, and the baseline of always answering the commonest label."""
    return {
        "accuracy": float(right.mean()),
        "interval": list(wilson(int(right.sum()), len(right))),
        "baseline": majority_baseline(labels),
    }


def majority_baseline(labels: np.ndarray) -> float:
    """The accuracy of always answering the commonest of `labels` [N]."""
    return max(Counter(labels.tolist()).values()) / len(labels)


def ranks(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """[N]: each label's place in `scores` [N, classes], from 1. Ties go to the first class, as in argmax."""
    own = np.take_along_axis(scores, labels[:, None], axis=1)
    earlier = np.arange(scores.shape[1]) < labels[:, None]
    return 1 + ((scores > own) | ((scores == own) & earlier)).sum(axis=1)


def per_class(labels: np.ndarray, answers: np.ndarray) -> list[dict[str, Any]]:
    """Recall and precision of each class in `labels`. Precision is None for one that is never the answer."""
    from sklearn.metrics import precision_recall_fscore_support

    classes = np.unique(labels)
    found: Any = precision_recall_fscore_support(
        labels,
        answers,
        labels=classes,
        zero_division=np.nan,  # pyright: ignore[reportArgumentType]
    )
    return [
        {
            "class": int(label),
            "images": int(count),
            "missed": round(count * (1 - recall)),
            "recall": float(recall),
            "precision": None if np.isnan(precision) else float(precision),
        }
        for label, precision, recall, _, count in zip(classes, *found, strict=True)
    ]


def average_precision(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """For each column of `truth` [N, K] that is true of some image."""
    from sklearn.metrics import average_precision_score

    seen = np.flatnonzero(truth.any(axis=0))
    return np.array([average_precision_score(truth[:, at], scores[:, at]) for at in seen])


def f1(probabilities: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """At a threshold of 0.5, for each column of `truth` [N, K] that is true of some image."""
    from sklearn.metrics import f1_score

    seen = np.flatnonzero(truth.any(axis=0))
    return np.array([f1_score(truth[:, at], probabilities[:, at] > 0.5) for at in seen])


def separation(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """[2, K]: each column's AUC and one-sided Mann-Whitney p-value; 0.5 where `truth` [N, K] never varies."""
    from scipy.stats import mannwhitneyu

    found = np.full((2, scores.shape[1]), 0.5)
    for at, (column, true) in enumerate(zip(scores.T, truth.T, strict=True)):
        if pairs := int(true.sum()) * int((~true).sum()):
            wins, p = mannwhitneyu(column[true], column[~true], alternative="greater", method="asymptotic")
            found[:, at] = wins / pairs, p
    return found


def calibration_error(probabilities: np.ndarray, truth: np.ndarray, bins: int = 10) -> float:
    """Expected calibration error in bins of equal width. scikit-learn's curve omits the sizes of its bins."""
    place = np.minimum((probabilities * bins).astype(int), bins - 1).ravel()
    return float(np.abs(np.bincount(place, (probabilities - truth).ravel())).sum() / probabilities.size)
