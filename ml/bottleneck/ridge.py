"""Linear concept heads on frozen features, in closed form.

Ridge regression gives each training image's leave-one-out prediction for free. Those held-out scores
choose each concept's penalty, calibrate it and train the scene layer, so no image is set aside.
"""

import numpy as np

PENALTIES = (0.25, 0.7, 2.0, 6.0, 20.0)  # times the mean squared length of a standardised row


def fit_ridge(features: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Weight [features, concepts], bias [concepts] and leave-one-out predictions [images, concepts]."""
    centre, spread = features.mean(axis=0), features.std(axis=0)
    spread = spread + 0.1 * spread.mean() + 1e-9
    x = (features - centre) / spread
    rate = truth.mean(axis=0, dtype=np.float32)
    y = truth - rate

    energy, axes = np.linalg.eigh(x.T @ x)
    energy, rotated = energy.clip(0), x @ axes
    along, squares = rotated.T @ y, rotated**2
    least = np.full(y.shape[1], np.inf)
    weight, held_out = np.empty_like(along), np.empty_like(y)
    for penalty in PENALTIES:
        shrink = 1 / (energy + penalty * energy.sum() / len(x) + 1e-9)
        solution = along * shrink[:, None]
        leverage = squares @ shrink + 1 / len(x)
        missed = (y - rotated @ solution) / (1 - leverage[:, None])
        error = (missed**2).sum(axis=0)
        better = error < least
        least[better], weight[:, better] = error[better], solution[:, better]
        held_out[:, better] = (y - missed)[:, better]
    weight = axes @ weight / spread[:, None]
    return weight, rate - centre @ weight, held_out + rate
