"""From activations to logits, and from logits to probabilities. Needs nothing but numpy."""

from dataclasses import dataclass

import numpy as np


def probabilities(logits: np.ndarray, task: str) -> np.ndarray:
    """A softmax over the last axis for a multiclass model, and a sigmoid on each logit for any other."""
    logits = logits.astype(np.float64)
    if task != "multiclass":
        return np.exp(-np.logaddexp(0, -logits))
    odds = np.exp(logits - logits.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)


def top_two(logits: np.ndarray) -> np.ndarray:
    """[N, 2]: the winner and the runner-up. With one output, both are that one."""
    return np.argsort(-logits, axis=1, kind="stable")[:, [0, min(1, logits.shape[1] - 1)]]


@dataclass(frozen=True)
class Linear:
    """logits = activations @ weight.T + bias"""

    weight: np.ndarray  # [outputs, features]
    bias: np.ndarray  # [outputs]

    def logits(self, activations: np.ndarray) -> np.ndarray:
        return activations @ self.weight.T + self.bias

    def contributions(self, activations: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """[N, K, features]: what each feature adds to the logits of `classes` [N, K]."""
        return activations[:, None] * self.weight[classes]


@dataclass(frozen=True)
class Verdicts:
    """A model's answers for N images. For both `classes`, logit = bias + contributions.sum()."""

    rows: np.ndarray  # [N], places in the list of files; unreadable images are left out
    activations: np.ndarray  # [N, features]
    logits: np.ndarray  # [N, outputs]
    classes: np.ndarray  # [N, 2], the winner and the runner-up
    contributions: np.ndarray  # [N, 2, features]
    bias: np.ndarray  # [N, 2]
    peaks: np.ndarray | None = None  # [N, features, 2], x and y from 0 to 1, where each feature fires most
    unfamiliar: np.ndarray | None = None  # [N], true for an image that is out of distribution
