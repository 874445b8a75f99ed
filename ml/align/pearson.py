"""How strongly each feature goes with each output, from a stream of batches in constant memory."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass
class Pearson:
    """Centred sums of features and logits. They merge by Chan's formula, so a large mean costs no digits."""

    count: int
    mean: np.ndarray  # [F + C], the features and then the logits
    squares: np.ndarray  # [F + C]
    products: np.ndarray  # [C, F]

    @classmethod
    def empty(cls, features: int, outputs: int) -> Self:
        return cls(
            0, np.zeros(features + outputs), np.zeros(features + outputs), np.zeros((outputs, features))
        )

    @classmethod
    def of(cls, features: np.ndarray, logits: np.ndarray) -> Self:
        """The sums of one batch: features [N, F] and logits [N, C]."""
        values, width = np.hstack([features, logits], dtype=np.float64), features.shape[1]
        mean = values.mean(0)
        values -= mean
        return cls(len(values), mean, (values**2).sum(0), values[:, width:].T @ values[:, :width])

    def merge(self, other: Self) -> None:
        if not other.count:
            return
        total, width = self.count + other.count, self.products.shape[1]
        shift, weight = other.mean - self.mean, self.count * other.count / total
        self.products += other.products
        self.products += np.outer(weight * shift[width:], shift[:width])
        self.squares += other.squares + weight * shift**2
        self.mean += shift * (other.count / total)
        self.count = total

    def features(self) -> tuple[np.ndarray, np.ndarray]:
        """Each feature's mean and standard deviation [F]. A constant feature's is exactly 0."""
        width = self.products.shape[1]
        return self.mean[:width], self._deviation()[:width]

    def correlation(self) -> np.ndarray:
        """[C, F]. What is constant correlates with nothing."""
        deviation, width = self._deviation(), self.products.shape[1]
        scale = np.divide(1, deviation, out=np.zeros_like(deviation), where=deviation > 0)
        scaled = self.products * (scale[width:, None] / max(self.count, 1))
        scaled *= scale[:width]
        return scaled.astype(np.float32).clip(-1, 1)

    def _deviation(self) -> np.ndarray:
        deviation = np.sqrt(self.squares / max(self.count, 1))
        # Anything less is the rounding of a float32 that does not vary.
        return np.where(deviation > 1e-6 * np.abs(self.mean), deviation, 0)


@dataclass
class Contributions:
    """Gradient times activation, averaged over the images in which an output came first or second."""

    counts: np.ndarray  # [C]
    sums: np.ndarray  # [C, F]

    @classmethod
    def empty(cls, features: int, outputs: int) -> Self:
        return cls(np.zeros(outputs), np.zeros((outputs, features)))

    def add(self, outputs: np.ndarray, contributions: np.ndarray) -> None:
        """outputs [N, 2] and contributions [N, 2, F]."""
        for output, row in zip(outputs.ravel(), contributions.reshape(outputs.size, -1), strict=True):
            self.counts[output] += 1
            self.sums[output] += row

    def merge(self, other: Self) -> None:
        self.counts += other.counts
        self.sums += other.sums

    def mean(self) -> np.ndarray:
        """[C, F], zero for an output that never came first or second."""
        return (self.sums / np.maximum(self.counts, 1)[:, None]).astype(np.float32)
