"""What removing a feature costs each class, from a stream of batches in constant memory."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass
class Costs:
    """The features, summed for each output over the images that get it as an answer. No label is read."""

    task: str
    counts: np.ndarray  # [C]
    sums: np.ndarray  # [C, F]

    @classmethod
    def empty(cls, features: int, outputs: int, task: str) -> Self:
        return cls(task, np.zeros(outputs), np.zeros((outputs, features)))

    def add(self, features: np.ndarray, logits: np.ndarray) -> None:
        """features [N, F] and logits [N, C]."""
        if self.task == "multilabel":
            images, answers = np.nonzero(logits > 0)
        else:
            images, answers = np.arange(len(logits)), logits.argmax(1)
        for image, answer in zip(images, answers, strict=True):
            self.counts[answer] += 1
            self.sums[answer] += features[image]

    def merge(self, other: Self) -> None:
        self.counts += other.counts
        self.sums += other.sums

    def under(self, weight: np.ndarray) -> np.ndarray:
        """[C, F]: how far each logit of the linear head `weight` [C, F] falls when a feature is set to 0.

        NaN for an output that was never the answer. A softmax ignores what all logits gain or lose together,
        so there the fall is that of the logit less the mean of all logits.
        """
        weight = weight - weight.mean(0) if self.task == "multiclass" else weight
        counts = np.where(self.counts > 0, self.counts, np.nan)
        return (weight * self.sums / counts[:, None]).astype(np.float32)
