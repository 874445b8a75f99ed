"""The scene layer: multinomial logistic regression on concept scores (eq. 2 of Daniels et al.)."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy import optimize, sparse, special
from threadpoolctl import ThreadpoolController

EXACT, ROUGH = 1e-5, 1e-3  # a fit stops once a step lowers the loss by less than this share
_STEPS = 300
_DENSE_ROWS = 4096

Layer = tuple[np.ndarray, np.ndarray]  # weight [inputs, scenes], bias [scenes]


@dataclass(frozen=True)
class Examples:
    """What a scene layer learns from."""

    inputs: Any  # [rows, inputs] float32, an array or a sparse one
    labels: np.ndarray  # [rows]
    weights: np.ndarray  # [rows]: how many images each row counts as
    scenes: int
    prices: np.ndarray | float = 1.0  # [inputs]: what each one's penalty is multiplied by in the sparse layer

    def totals(self, values: Any) -> np.ndarray:
        """[columns, scenes]: the weighted sum of `values` [rows, columns] over each scene's rows."""
        own = np.flatnonzero(self.labels < self.scenes)
        picker = sparse.csr_array(
            (self.weights[own], (self.labels[own], own)), (self.scenes, len(self.labels))
        )
        totals = picker @ values
        return (totals if isinstance(totals, np.ndarray) else totals.toarray()).T


def fit_layer(
    examples: Examples,
    *,
    l2: float | np.ndarray = 1.0,
    l1: float | np.ndarray = 0.0,
    allowed: np.ndarray | None = None,
    fixed: np.ndarray | None = None,
    start: Layer | None = None,
    tolerance: float = EXACT,
) -> Layer:
    """Minimise the summed cross entropy plus l2 / 2 * weight ** 2 + l1 * |weight|.

    Each penalty is one number or one for each input. Only the `allowed` [inputs, scenes] weights are used.
    `fixed` [rows, further scenes] holds the logits of scenes that are not trained, numbered after these.
    """
    x, share, scenes = examples.inputs, examples.weights.astype(np.float32), examples.scenes
    shape = x.shape[1], scenes
    mass = examples.totals(np.ones((len(share), 1)))[0] + 1e-3
    centre, rate = (x.T @ share / share.sum()).astype(np.float32), mass / share.sum()
    l2, l1 = (np.broadcast_to(np.reshape(penalty, (-1, 1)), shape) for penalty in (l2, l1))
    free = np.ones(shape, dtype=bool) if allowed is None else allowed
    # With L1, a weight is a positive part less a negative one.
    signs = np.array([[1.0], [-1.0]] if l1.any() else [[1.0]])

    # Centred inputs, and variables scaled by their curvature, need several times fewer steps.
    spread = ((x * x).T @ share - share.sum() * centre**2).clip(0)
    curvature = 0.1 * (examples.totals(x * x) + np.outer(spread, rate)) + l2 + 1e-6
    scale, bias_scale, l2, l1 = curvature[free] ** -0.5, (0.2 * mass + 0.01) ** -0.5, l2[free], l1[free]

    def unpack(values: np.ndarray) -> Layer:
        weight = np.zeros(shape, np.float32)
        weight[free] = (signs * values[scenes:].reshape(len(signs), -1)).sum(axis=0) * scale
        return weight, (values[:scenes] * bias_scale - centre @ weight).astype(np.float32)

    def objective(values: np.ndarray) -> tuple[float, np.ndarray]:
        weight, bias = unpack(values)
        logits = x @ weight + bias
        loss, error = _cross_entropy(logits if fixed is None else np.hstack([logits, fixed]), examples)
        error, used, toll = (
            error[:, :scenes],
            weight[free].astype(np.float64),
            np.tile(l1 * scale, len(signs)),
        )
        by_bias = error.sum(axis=0, dtype=np.float64)
        by_weight = ((x.T @ error - np.outer(centre, by_bias))[free] + l2 * used) * scale
        gradient = np.concatenate([by_bias * bias_scale, (signs * by_weight).ravel() + toll])
        return float(loss + 0.5 * (l2 * used) @ used + toll @ values[scenes:]), gradient

    weight, bias = start or (np.zeros(shape), np.log(rate))
    least = np.repeat([-np.inf, 0 if len(signs) == 2 else -np.inf], [scenes, len(signs) * len(scale)])
    values = np.concatenate([(bias + centre @ weight) / bias_scale, (signs * weight[free] / scale).ravel()])
    bounds = optimize.Bounds(least) if len(signs) == 2 else None  # pyright: ignore
    options = {"maxiter": _STEPS, "ftol": tolerance}
    with _scipy_blas().limit(limits=1):
        found = optimize.minimize(
            objective, values, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )
    return unpack(found.x)


@cache
def _scipy_blas() -> ThreadpoolController:
    """scipy's wheel has a BLAS of its own, whose idle threads spin and take NumPy's cores from it."""
    pools = ThreadpoolController()
    files = (Path(pool["filepath"]) for pool in pools.info())
    return pools.select(
        filepath=[str(file) for file in files if {"scipy.libs", "scipy"} & set(file.parts[-3:])]
    )


def pulls(examples: Examples) -> np.ndarray:
    """[inputs, scenes]: how hard the loss pulls each weight up while all are still 0. L1 holds the weak."""
    totals, mass = (
        examples.totals(examples.inputs),
        np.bincount(examples.labels, examples.weights, examples.scenes),
    )
    return totals - np.outer(totals.sum(axis=1), mass / mass.sum())


def thin(examples: Examples, layer: Layer, most: int, l2: np.ndarray) -> Layer:
    """Leave each scene `most` inputs: drop those that the others can best stand in for, refit, repeat."""
    weight, bias = layer[0].copy(), layer[1]
    columns = sparse.csc_array(examples.inputs)
    for keep, tolerance in ((2 * most, ROUGH), (most + most // 2, ROUGH), (most, EXACT)):
        probabilities = special.softmax(examples.inputs @ weight + bias, axis=1)
        for scene in np.flatnonzero(np.count_nonzero(weight, axis=0) > keep):
            used, probability = np.flatnonzero(weight[:, scene]), probabilities[:, scene]
            curve = examples.weights * probability * (1 - probability)
            rows = np.flatnonzero(curve >= 1e-3 * curve.max())
            hessian = _scatter(columns[:, used].tocsr()[rows], curve[rows]) + np.diag(l2[used])
            weight[used, scene] = _cut(weight[used, scene], hessian, keep)
        used = np.flatnonzero(weight.any(axis=1))
        weight[used], bias = fit_layer(
            replace(examples, inputs=columns[:, used].tocsr()),
            l2=l2[used],
            allowed=weight[used] != 0,
            start=(weight[used], bias),
            tolerance=tolerance,
        )
    return weight, bias


def _scatter(x: Any, weights: np.ndarray) -> np.ndarray:
    """The weighted sums of products of sparse columns about their means, with few rows dense at a time."""
    weights, total = weights.astype(np.float32), np.zeros((x.shape[1], x.shape[1]))
    centre = weights @ x / (weights.sum() + 1e-12)
    for start in range(0, len(weights), _DENSE_ROWS):
        block = x[start : start + _DENSE_ROWS].toarray()
        block -= centre
        block *= np.sqrt(weights[start : start + _DENSE_ROWS, None])
        total += block.T @ block
    return total


def _cut(weight: np.ndarray, hessian: np.ndarray, keep: int) -> np.ndarray:
    """Optimal brain surgeon: zero the weight whose loss, once the others adjust, is least; repeat."""
    inverse, alive = np.linalg.inv(hessian), np.ones(len(weight), dtype=bool)
    while alive.sum() > keep:
        worst = np.flatnonzero(alive)[np.argmin(weight[alive] ** 2 / inverse.diagonal()[alive])]
        column = inverse[:, worst] / inverse[worst, worst]
        weight, inverse = weight - column * weight[worst], inverse - np.outer(column, inverse[worst])
        alive[worst] = False
    return weight * alive


def _cross_entropy(logits: np.ndarray, examples: Examples) -> tuple[float, np.ndarray]:
    """The summed loss, and its gradient by the logits."""
    own = np.arange(len(logits)), examples.labels
    shifted = np.asfortranarray(logits)  # reductions over a few scenes are quicker down columns
    shifted -= shifted.max(axis=1, keepdims=True)
    error = np.exp(shifted)
    total = error.sum(axis=1)
    loss = examples.weights @ (np.log(total) - shifted[own]).astype(np.float64)
    error *= (examples.weights / total).astype(np.float32)[:, None]
    error[own] -= examples.weights
    return float(loss), error
