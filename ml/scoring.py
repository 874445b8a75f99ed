"""A model's answers for N images beside the truth, gathered batch by batch."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from . import metrics
from .heads import probabilities


class Scores(ABC):
    def __init__(self, known: np.ndarray, task: str) -> None:
        """`known` [N] marks the images whose truth is known."""
        self.task, self.known = task, known
        self.winners = np.full(len(known), -1)  # It stays -1 for an image that could not be read.
        self.confidences = np.zeros(len(known))
        self.wrong = np.zeros(len(known), bool)

    @property
    def scored(self) -> np.ndarray:
        return self.known & (self.winners >= 0)

    def add(self, rows: np.ndarray, logits: np.ndarray) -> None:
        found = probabilities(logits, self.task)
        self.winners[rows], self.confidences[rows] = logits.argmax(axis=1), found.max(axis=1)
        self.wrong[rows] = self._compare(rows, logits, found)

    @abstractmethod
    def _compare(self, rows: np.ndarray, logits: np.ndarray, found: np.ndarray) -> np.ndarray:
        """Keep what the metrics need of a batch, and return which of its images are answered wrongly."""

    @abstractmethod
    def refutes(self, rows: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """Whether each of these images is known not to be of the output given for it."""

    @abstractmethod
    def true_outputs(self, row: int) -> list[int]: ...

    @abstractmethod
    def summary(self, rows: np.ndarray) -> dict[str, Any]:
        """The metrics over these scored images."""

    @abstractmethod
    def classes(self, rows: np.ndarray) -> list[dict[str, Any]]:
        """The metrics of each class, by output number and the worst first."""


class SingleLabel(Scores):
    """For a multiclass or binary model, which gives one answer for an image."""

    def __init__(self, truth: np.ndarray, task: str) -> None:
        """`truth` [N] is each image's output, or -1."""
        super().__init__(truth >= 0, task)
        self.truth, self._ranks = truth, np.zeros(len(truth), np.int64)

    def _compare(self, rows: np.ndarray, logits: np.ndarray, found: np.ndarray) -> np.ndarray:
        self._ranks[rows] = metrics.ranks(logits, self.truth[rows])
        return self.refutes(rows, self.winners[rows])

    def refutes(self, rows: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return self.known[rows] & (self.truth[rows] != outputs)

    def true_outputs(self, row: int) -> list[int]:
        return [int(self.truth[row])] if self.known[row] else []

    def summary(self, rows: np.ndarray) -> dict[str, Any]:
        right = ~self.wrong[rows]
        return metrics.accuracy(right, self.truth[rows]) | {
            "balanced_accuracy": float(np.mean([row["recall"] for row in self.classes(rows)])),
            "top5": float(np.mean(self._ranks[rows] <= 5)),
            "calibration_error": metrics.calibration_error(self.confidences[rows], right),
        }

    def classes(self, rows: np.ndarray) -> list[dict[str, Any]]:
        found = metrics.per_class(self.truth[rows], self.winners[rows])
        return sorted(found, key=lambda row: (row["recall"], -row["missed"]))


class MultiLabel(Scores):
    """For a model whose outputs do not compete. An image is right when every known output is."""

    def __init__(self, outputs: np.ndarray, truth: np.ndarray, known: np.ndarray) -> None:
        """`truth` and `known` are [N, K], for the K sorted `outputs` that the labels speak of."""
        super().__init__(known.sum(axis=1) > 0, "multilabel")
        self.outputs, self._truth, self._labelled = outputs, truth, known
        self._probabilities = np.zeros(truth.shape)

    def _compare(self, rows: np.ndarray, logits: np.ndarray, found: np.ndarray) -> np.ndarray:
        self._probabilities[rows] = found[:, self.outputs]
        return (((self._probabilities[rows] > 0.5) != self._truth[rows]) & self._labelled[rows]).any(axis=1)

    def refutes(self, rows: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return (self._labelled[rows] & ~self._truth[rows] & (self.outputs == outputs[:, None])).any(axis=1)

    def true_outputs(self, row: int) -> list[int]:
        return self.outputs[self._truth[row]].tolist()

    def summary(self, rows: np.ndarray) -> dict[str, Any]:
        label_sets, classes = np.unique(self._truth[rows], axis=0, return_inverse=True)[1], self.classes(rows)
        means = {
            mean: float(np.mean([row[name] for row in classes])) if classes else None
            for mean, name in (
                ("mean_average_precision", "average_precision"),
                ("chance_average_precision", "prevalence"),
                ("macro_f1", "f1"),
            )
        }
        return metrics.accuracy(~self.wrong[rows], label_sets.ravel()) | means

    def classes(self, rows: np.ndarray) -> list[dict[str, Any]]:
        """An output that is true of none of these images has no average precision, and is left out."""
        found = []
        for at in np.flatnonzero(self._truth[rows].any(axis=0)):
            own = rows[self._labelled[rows, at]]
            scores, truth = self._probabilities[own, at, None], self._truth[own, at, None]
            found.append(
                {
                    "class": int(self.outputs[at]),
                    "images": int(truth.sum()),
                    "missed": int((truth & (scores <= 0.5)).sum()),
                    "false_positives": int((~truth & (scores > 0.5)).sum()),
                    "average_precision": float(metrics.average_precision(scores, truth)[0]),
                    "prevalence": float(truth.mean()),
                    "f1": float(metrics.f1(scores, truth)[0]),
                }
            )
        return sorted(found, key=lambda row: row["average_precision"])
