"""Hit rates from a matrix of scores. Siblings with the same neighbours tie, so order never breaks a tie."""

import numpy as np
from scipy.optimize import linear_sum_assignment


def ranks(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The rank, from 1, of column `truth[q]` in each row of `scores` [Q, C], where higher is better.

    Ties count at their mean rank, so an answer that shares first place is no hit at 1.
    """
    _refuse_nan(scores)
    own = scores[np.arange(len(truth)), truth][:, None]
    return (scores > own).sum(1) + ((scores == own).sum(1) + 1) / 2


def hits(ranks: np.ndarray, k: int = 1) -> float:
    """The share of ranks that are `k` or better."""
    return float(np.mean(ranks <= k))


def assigned_hits(scores: np.ndarray, truth: np.ndarray, seed: int) -> float:
    """The share of rows that get column `truth[q]` in the one-to-one assignment of highest total score."""
    _refuse_nan(scores)
    # The solver settles ties by position, and a test set usually lists its answers on the diagonal.
    rng = np.random.default_rng(seed)
    rows, columns = rng.permutation(scores.shape[0]), rng.permutation(scores.shape[1])
    row, column = linear_sum_assignment(scores[np.ix_(rows, columns)], maximize=True)
    return float(np.sum(columns[column] == truth[rows[row]]) / len(truth))


def _refuse_nan(scores: np.ndarray) -> None:
    """NaN compares as false with everything, so it would pass for a perfect rank."""
    if np.isnan(scores).any():
        raise ValueError("scores hold NaN")
