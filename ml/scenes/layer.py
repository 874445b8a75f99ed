"""The scene layer: multinomial logistic regression on concept scores (eq. 2 of Daniels et al.)."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, sparse, special

_STEPS = 300
_TOLERANCE = 1e-5

Layer = tuple[np.ndarray, np.ndarray]  # weight [inputs, scenes], bias [scenes]


@dataclass(frozen=True)
class Examples:
    """What a scene layer learns from."""

    inputs: np.ndarray | sparse.csr_array  # [rows, inputs] float32
    labels: np.ndarray  # [rows]
    weights: np.ndarray  # [rows]: how many images each row counts as
    scenes: int


def fit_layer(
    examples: Examples,
    *,
    l2: float | np.ndarray = 1.0,
    l1: float | np.ndarray = 0.0,
    allowed: np.ndarray | None = None,
    fixed: np.ndarray | None = None,
) -> Layer:
    """Minimise the summed cross entropy plus l2 / 2 * weight ** 2 + l1 * |weight|.

    Each penalty is one number or one for each input. Only the `allowed` [inputs, scenes] weights are used.
    `fixed` [rows, scenes that are not trained] holds the logits of further scenes, numbered after these.
    """
    x, share = examples.inputs, examples.weights.astype(np.float32)
    rows, shape = np.arange(len(share)), (x.shape[1], examples.scenes)
    mass = np.bincount(examples.labels, share, examples.scenes)[: examples.scenes] + 1e-3
    rate = mass / max(share.sum(), mass.sum())
    centre = (x.T @ share / share.sum()).astype(np.float32)
    l2, l1 = (np.broadcast_to(np.reshape(penalty, (-1, 1)), shape) for penalty in (l2, l1))

    # Centred inputs and variables scaled by their curvature cut the number of steps several times over.
    own = sparse.csr_array(
        (share, (examples.labels, rows)), (max(shape[1], examples.labels.max() + 1), len(rows))
    )
    within = _dense(own[: shape[1]] @ (x * x)).T
    spread = ((x * x).T @ share - share.sum() * centre**2).clip(0)
    curvature = 0.1 * (within + np.outer(spread, rate)) + l2 + 1e-6
    free = np.ones(shape, dtype=bool) if allowed is None else allowed
    if sparse_fit := bool(l1.any()):  # a weight that the loss does not pull on at the start is left out
        free = free & (np.abs(_dense(own[: shape[1]] @ x).T - np.outer(centre, mass)) > l1)
    scale, bias_scale, l2, l1 = curvature[free] ** -0.5, (0.2 * mass + 1e-2) ** -0.5, l2[free], l1[free]

    def unpack(values: np.ndarray) -> Layer:
        parts = values[shape[1] :].reshape(1 + sparse_fit, -1)  # with L1: a positive and a negative part
        weight = np.zeros(shape, np.float32)
        weight[free] = (parts[0] - parts[1] if sparse_fit else parts[0]) * scale
        return weight, (values[: shape[1]] * bias_scale + np.log(rate) - centre @ weight).astype(np.float32)

    def objective(values: np.ndarray) -> tuple[float, np.ndarray]:
        weight, bias = unpack(values)
        logits = x @ weight + bias
        loss, error = _cross_entropy(logits if fixed is None else np.hstack([logits, fixed]), examples)
        error, used = error[:, : shape[1]], weight[free].astype(np.float64)
        by_bias = error.sum(axis=0, dtype=np.float64)
        by_weight = ((x.T @ error - np.outer(centre, by_bias))[free] + l2 * used) * scale
        loss += 0.5 * l2 @ used**2
        if not sparse_fit:
            return loss, np.concatenate([by_bias * bias_scale, by_weight])
        toll = l1 * scale
        loss += np.tile(toll, 2) @ values[shape[1] :]
        return loss, np.concatenate([by_bias * bias_scale, toll + by_weight, toll - by_weight])

    start = np.zeros(shape[1] + (1 + sparse_fit) * len(scale))
    bounds = optimize.Bounds(np.where(np.arange(len(start)) < shape[1], -np.inf, 0)) if sparse_fit else None  # type: ignore
    options = {"maxiter": _STEPS, "ftol": _TOLERANCE}
    return unpack(
        optimize.minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    )


def thin(examples: Examples, layer: Layer, most: int, l2: float = 1.0) -> Layer:
    """Leave each scene `most` inputs: drop those that the others can best stand in for, refit, repeat."""
    columns = sparse.csc_array(examples.inputs)
    for keep in (2 * most, most + most // 2, most):
        weight, bias = layer
        chances = special.softmax(examples.inputs @ weight + bias, axis=1)
        allowed = weight != 0
        for scene in np.flatnonzero(allowed.sum(axis=0) > keep):
            used, chance = np.flatnonzero(allowed[:, scene]), chances[:, scene]
            curve = examples.weights * chance * (1 - chance)
            rows = np.flatnonzero(curve >= 1e-3 * curve.max())
            x = columns[:, used].toarray()[rows].astype(np.float64)
            x -= curve[rows] @ x / (curve[rows].sum() + 1e-12)
            hessian = (x.T * curve[rows]) @ x + l2 * np.eye(len(used))
            allowed[used, scene] = _survivors(weight[used, scene], hessian, keep)
        layer = fit_layer(examples, l2=l2, allowed=allowed)
    return layer


def _survivors(weight: np.ndarray, hessian: np.ndarray, keep: int) -> np.ndarray:
    """Optimal brain surgeon: remove the weight whose loss, once the others adjust, is least."""
    inverse, alive = np.linalg.inv(hessian), np.ones(len(weight), dtype=bool)
    while alive.sum() > keep:
        worst = np.flatnonzero(alive)[np.argmin(weight[alive] ** 2 / inverse.diagonal()[alive])]
        column = inverse[:, worst] / inverse[worst, worst]
        weight, inverse = weight - column * weight[worst], inverse - np.outer(column, inverse[worst])
        alive[worst] = False
    return alive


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


def _dense(matrix: np.ndarray | sparse.csr_array) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
