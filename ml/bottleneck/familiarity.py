"""Out-of-distribution detection: whether an image is unlike all that a model was trained on."""

from dataclasses import dataclass, replace

import numpy as np

from ..vectors import unit
from .precision import halve

LANDMARKS = 96
FALSE_ALARMS = 0.04  # the share of held-out scenes that are called unfamiliar
_ROUNDS = 10


@dataclass(frozen=True)
class Familiarity:
    """The training images, summarised by the centres of their clusters in feature space."""

    centre: np.ndarray  # [features]
    landmarks: np.ndarray  # [landmarks, features], of unit length
    threshold: float

    def similarity(self, features: np.ndarray) -> np.ndarray:
        """The cosine to the nearest landmark."""
        return (unit(features - self.centre) @ self.landmarks.T).max(axis=1)

    def unfamiliar(self, features: np.ndarray) -> np.ndarray:
        return self.similarity(features) < self.threshold

    def extended(self, features: np.ndarray) -> "Familiarity":
        """With one more landmark, at the mean of these features."""
        landmark = unit(unit(features - self.centre).mean(axis=0, keepdims=True))
        return replace(self, landmarks=np.vstack([self.landmarks, halve(landmark)]))


def fit_familiarity(features: np.ndarray, seed: int) -> Familiarity:
    """The threshold is set on a fifth of the images, which have no part in the landmarks."""
    centre = features.mean(axis=0)
    features = features[np.random.default_rng(seed).permutation(len(features))]
    held_out, rest = np.split(features, [max(1, len(features) // 5)])
    directions = unit(rest - centre)
    landmarks = directions[: min(LANDMARKS, len(rest) // 4 + 1)]
    for _ in range(_ROUNDS):  # spherical k-means
        nearest = (directions @ landmarks.T).argmax(axis=1)
        landmarks = unit((np.unique(nearest)[:, None] == nearest) @ directions)
    found = Familiarity(centre, halve(landmarks), 0.0)
    return replace(found, threshold=float(np.quantile(found.similarity(held_out), FALSE_ALARMS)))
