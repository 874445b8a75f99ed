"""Carry what a text-image model saw in a few images over to the rest, by a probe on a network's features."""

import numpy as np
from sklearn.linear_model import Ridge

from .heads import Linear

_SHRINKAGE = 0.5  # in units of a feature's mean variance


def spread_presence(features: np.ndarray, presence: np.ndarray, known: np.ndarray) -> Linear:
    """A ridge map from `features` [N, F] to `presence` [N, C], fitted where `known` [N, C] holds."""
    fits = []
    for column, rows in zip(presence.T, known.T, strict=True):
        penalty = _SHRINKAGE * rows.sum() * features[rows].var(0).mean()
        fits.append(Ridge(max(penalty, 1e-9)).fit(features[rows], column[rows] >= 0.5))
    return Linear(np.array([each.coef_ for each in fits]), np.array([each.intercept_ for each in fits]))


def likeliest_exceptions(presence: np.ndarray, labels: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """The rows of `presence` [N, C], the likeliest counter-examples first. The classes take turns."""
    against = np.where(labels[:, None] == owners, 1 - presence, presence).mean(1)
    order = np.lexsort((-against, labels))
    places = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
    return order[np.argsort(places, kind="stable")]
