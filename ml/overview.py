"""What a report keeps of a model's pass over photographs. It grows by a few numbers a photograph."""

from collections import Counter
from typing import Any

import numpy as np
from scipy.special import softmax

from .metrics import calibration_error, wilson

TOP = 4  # photographs of a feature


class Overview:
    def __init__(self, photographs: int, features: int, sample: np.ndarray) -> None:
        """The activations of the photographs in `sample` are kept."""
        self.winners, self.truth = np.full((2, photographs), -1)  # -1: unreadable, or no label
        self.confidences = np.zeros(photographs)
        self.in_five = np.zeros(photographs, bool)
        self.use = np.zeros(features)  # all that it adds to the winners
        self.vectors: dict[int, np.ndarray] = {}
        self._sample = sample
        self._top = np.empty((0, features), np.int64), np.empty((0, features), np.float32)
        self._least = np.full(features, np.inf)

    def add(
        self,
        rows: np.ndarray,
        truth: np.ndarray,
        logits: np.ndarray,
        activations: np.ndarray,
        contributions: np.ndarray,
    ) -> None:
        """`activations` and `contributions`, which are to the winner, are [N, features]."""
        self.winners[rows], self.truth[rows] = logits.argmax(axis=1), truth
        self.confidences[rows] = softmax(logits, axis=1).max(axis=1)
        self.in_five[rows] = (logits >= logits[np.arange(len(rows)), truth, None]).sum(axis=1) <= 5
        self.use += contributions.clip(0).sum(axis=0)
        kept = np.isin(rows, self._sample)
        self.vectors |= dict(zip(rows[kept].tolist(), activations[kept], strict=True))

        self._least = np.minimum(self._least, activations.min(axis=0))
        owners = np.vstack([self._top[0], np.broadcast_to(rows[:, None], activations.shape)])
        values = np.vstack([self._top[1], activations])
        best = np.argsort(-values, axis=0, kind="stable")[:TOP]
        self._top = np.take_along_axis(owners, best, 0), np.take_along_axis(values, best, 0)

    def top(self, feature: int) -> list[int]:
        """Where it fires most. At its least it is not firing."""
        rows, values = (each[:, feature] for each in self._top)
        return rows[values > self._least[feature]].tolist()

    def metrics(self, rows: np.ndarray) -> dict[str, Any]:
        """Over these labelled photographs. Classes are given by number."""
        truth, winners = self.truth[rows], self.winners[rows]
        right, predicted = truth == winners, Counter(winners.tolist())
        labelled, found = Counter(truth.tolist()), Counter(truth[right].tolist())
        classes = [
            {
                "class": label,
                "photographs": count,
                "missed": count - found[label],
                "recall": found[label] / count,
                "precision": found[label] / predicted[label] if predicted[label] else None,
            }
            for label, count in sorted(labelled.items())
        ]
        return {
            "photographs": len(rows),
            "accuracy": float(right.mean()),
            "interval": wilson(int(right.sum()), len(rows)),
            "balanced": float(np.mean([row["recall"] for row in classes])),
            "top5": float(self.in_five[rows].mean()),
            "calibration": calibration_error(self.confidences[rows], right),
            "classes": sorted(classes, key=lambda row: (-row["missed"], row["recall"])),
            "cells": Counter(sorted(zip(truth.tolist(), winners.tolist(), strict=True))),
        }
