"""Calibration: a slope and an offset for each concept make sigmoid(slope * logit + offset) a probability."""

import numpy as np

_NEWTON_STEPS = 30
_ADAM_STEPS = 200
_ADAM_RATE = 0.02


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def platt(logits: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Maximum likelihood with Platt's softened targets, for all concepts at once, by Newton's method.

    Both arguments are [images, concepts].
    A concept whose held-out logits say nothing, or the opposite of the truth, gets its base rate for
    every image, so it cannot carry other information to the scene layer.
    """
    positives = truth.sum(axis=0)
    target = np.where(truth, (positives + 1) / (positives + 2), 1 / (len(truth) - positives + 2))
    centre, spread = logits.mean(axis=0), logits.std(axis=0) + 1e-9
    x, target = ((logits - centre) / spread).astype(np.float32), target.astype(np.float32)
    rate = target.mean(axis=0, dtype=np.float64)
    base = np.log(rate / (1 - rate))
    slope, offset = np.zeros_like(base), base.copy()
    todo = np.flatnonzero((x * target).sum(axis=0) > 0)
    for _ in range(_NEWTON_STEPS):
        if not len(todo):
            break
        step = _newton_step(x[:, todo], target[:, todo], slope[todo], offset[todo])
        slope[todo] -= step[0]
        offset[todo] -= step[1]
        todo = todo[np.abs(step).max(axis=0) > 1e-3]
    return slope / spread, offset - slope * centre / spread


def _newton_step(x: np.ndarray, target: np.ndarray, slope: np.ndarray, offset: np.ndarray) -> np.ndarray:
    probability = sigmoid(x * slope.astype(np.float32) + offset.astype(np.float32))
    error, curve = probability - target, probability * (1 - probability)
    by_slope, by_offset = (error * x).sum(axis=0), error.sum(axis=0)
    xx, x1, ones = (curve * x * x).sum(axis=0) + 1e-4, (curve * x).sum(axis=0), curve.sum(axis=0) + 1e-4
    step = np.stack([ones * by_slope - x1 * by_offset, xx * by_offset - x1 * by_slope]) / (xx * ones - x1**2)
    # A rare concept's first step would overshoot into the sigmoid's flat tail and never return.
    reach = np.abs(step[0] * np.stack([x.min(axis=0), x.max(axis=0)]) + step[1]).max(axis=0)
    return step / np.maximum(1, reach / 4)


def soft_f1(logits: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Eq. 3 and 4 of Daniels et al.: sigmoid(a * (logit - b)) that maximises a continuous F1.

    The optimum has an infinite `a`, and the paper names no optimiser: this takes a fixed number of Adam
    steps from a = 1, b = 0.
    """
    import torch  # only the paper's recipe comes here, and predicting must not import torch

    x, y = (torch.tensor(each, dtype=torch.float64) for each in (logits, truth))
    a, b = (torch.full(x.shape[1:], start, dtype=x.dtype, requires_grad=True) for start in (1.0, 0.0))
    optimiser = torch.optim.Adam([a, b], _ADAM_RATE)
    for _ in range(_ADAM_STEPS):
        optimiser.zero_grad()
        scores = torch.sigmoid(a * (x - b))
        (-2 * (scores * y).sum(0) / (scores.sum(0) + y.sum(0) + 1e-12)).sum().backward()
        optimiser.step()
    return a.detach().numpy(), (-a * b).detach().numpy()
