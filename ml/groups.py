"""Accuracy by group. A group is the images of one class that agree in some other respect."""

from typing import Any

import numpy as np

from .metrics import wilson


def measured(right: np.ndarray) -> dict[str, Any]:
    """A group's size, its accuracy and Wilson's interval, from which of its images are answered rightly."""
    count, correct = len(right), int(right.sum())
    return {"images": count, "accuracy": correct / count, "interval": list(wilson(correct, count))}


def group_numbers(*columns: np.ndarray) -> np.ndarray:
    """[N]: a number from 0 for each combination of the columns' values that occurs."""
    return np.unique(np.column_stack(columns), axis=0, return_inverse=True)[1].ravel()


def partition(rows: np.ndarray, *columns: np.ndarray) -> list[np.ndarray]:
    """`rows`, split into the groups that agree in every column."""
    numbers = group_numbers(*(column[rows] for column in columns))
    groups = np.split(rows[np.argsort(numbers, kind="stable")], np.cumsum(np.bincount(numbers))[:-1])
    return [group for group in groups if len(group)]
