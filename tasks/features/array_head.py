"""The logits, task and linear head that a user's arrays imply."""

import numpy as np
from scipy import special
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split

from ...core.progress import warn
from ...errors import SynsightError
from ...extract.network import Task
from ...ml.heads import Linear, probabilities
from ...sources.arrays import Arrays

EXACT = 0.9999  # R² on held-out images above which a fitted head is taken for the model's own
USABLE = 0.9


def head_of(arrays: Arrays, task: Task | None) -> tuple[np.ndarray, Linear, Task]:
    """Logits [images, outputs], with a binary head's z as -z and z, and the head that gives them."""
    own, implied = (None, None) if arrays.logits is None else _as_logits(arrays.logits)
    if arrays.weight is None:
        assert own is not None
        head = _fitted(arrays.activations, own)
    else:
        head = Linear(arrays.weight, np.zeros(len(arrays.weight)) if arrays.bias is None else arrays.bias)
    single = len(head.weight) == 1
    task = task or ("binary" if single else implied or "multiclass")
    if task not in (("binary", "multilabel") if single else ("multiclass", "multilabel")):
        raise SynsightError(f"A head with {len(head.weight)} logits cannot be {task}; leave out --task.")

    logits = head.logits(arrays.activations) if own is None or arrays.weight is not None else own
    if (
        own is not None
        and (error := abs(probabilities(logits, task) - probabilities(own, task)).max()) > 0.01
    ):
        raise SynsightError(
            f"The head gives other probabilities than the logits do, by up to {error:.2g}; give the "
            "activations that it reads, and its bias."
        )
    if task == "binary":
        logits = np.hstack([-logits, logits])
        head = Linear(np.vstack([-head.weight, head.weight]), np.hstack([-head.bias, head.bias]))
    return logits.astype(np.float32), head, task


def _as_logits(values: np.ndarray) -> tuple[np.ndarray, Task | None]:
    """Keras models usually end in a softmax or a sigmoid, which is undone here."""
    if values.min() < 0 or values.max() > 1:
        return values, None
    softmax = values.shape[1] > 1 and np.allclose(values.sum(1), 1, atol=1e-2)
    activation = "softmax" if softmax else "sigmoid"
    warn(f"The logits all lie from 0 to 1, so they are read as the probabilities of a {activation}.")
    if not softmax:
        return special.logit(values.astype(np.float64).clip(1e-30, 1 - 1e-7)), "multilabel"
    logits = np.log(values.clip(1e-30))
    return logits - logits.mean(1, keepdims=True), "multiclass"


def _fitted(activations: np.ndarray, logits: np.ndarray) -> Linear:
    """Least squares, judged on images that it did not see: with few images, many a wrong head would fit."""
    x, y, fit = activations.astype(np.float64), logits.astype(np.float64), 0.0
    if len(x) >= 10:
        train_x, test_x, train_y, test_y = train_test_split(x, y, test_size=0.2, random_state=0)
        guessed = LinearRegression().fit(train_x, train_y).predict(test_x)
        fit = r2_score(test_y, guessed, multioutput="variance_weighted")
    if fit < USABLE or len(x) <= x.shape[1]:
        raise SynsightError(
            f"{len(x):,} images cannot show how {x.shape[1]:,} activations give these logits; add the head's "
            "weight and bias, or give the activations that the last layer reads, for more images."
        )
    if fit < EXACT:
        warn(
            f"The logits are not linear in the activations (R² {fit:.3f} on held-out images), so the "
            "contributions are an estimate, and each image's bias takes up the difference."
        )
    fitted = LinearRegression().fit(x, y)
    return Linear(fitted.coef_, np.asarray(fitted.intercept_))
