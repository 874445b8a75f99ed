"""Accuracy by group. A group is the images of one class that agree in some other respect."""

from dataclasses import dataclass

import numpy as np

from .metrics import wilson


@dataclass(frozen=True)
class Group:
    output: int
    value: int  # what its images have in common besides their class
    rows: np.ndarray

    def measured(self, right: np.ndarray) -> dict:
        """The group's size, its accuracy and Wilson's interval, from `right` [N]."""
        count, correct = len(self.rows), int(right[self.rows].sum())
        return {"images": count, "accuracy": correct / count, "interval": list(wilson(correct, count))}


def group_numbers(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """[N]: a number from 0 for each pair of a label and a value that occurs."""
    return np.unique(np.stack([labels, values], 1), axis=0, return_inverse=True)[1].ravel()


def groups_of(labels: np.ndarray, values: np.ndarray, rows: np.ndarray) -> list[Group]:
    """The groups among `rows`, in the order of their labels and then their values."""
    numbers = group_numbers(labels[rows], values[rows])
    members = np.split(rows[np.argsort(numbers, kind="stable")], np.cumsum(np.bincount(numbers))[:-1])
    return [Group(int(labels[own[0]]), int(values[own[0]]), own) for own in members if len(own)]
