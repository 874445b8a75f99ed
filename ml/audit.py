"""What each class's predictions lean on, added up over photographs in one pass."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

STRONGEST = 20  # concepts of a prediction that it can be evidence for
MOST = 8  # concepts of a class
LEAST_SHARE = 0.02
FEW = 5  # predictions; a class with this many gets half the suspicion that its figures would give

# How much of a leaning is held against the model, by what the concept is to the class.
DOUBT = {"context": 1.0, "unknown": 0.5, "similar": 0.1, "contents": 0.1, "part": 0.05, "kind": 0.0}


@dataclass(frozen=True)
class Leaning:
    output: int
    concept: int
    share: float  # of all that speaks for the class, over its predictions
    predictions: int
    rows: np.ndarray  # the photographs where it counts: first those that rest on it, each strongest first
    resting: int  # predictions that the runner-up would win without it
    errors: np.ndarray  # the photographs among those whose label is another class

    def suspicion(self, relation: str) -> float:
        """From 0 to 1: the share, and the part of the remainder that the errors make up."""
        harm = self.share + (1 - self.share) * len(self.errors) / self.predictions
        return DOUBT[relation] * harm * self.predictions / (self.predictions + FEW)


class Tally:
    def __init__(self, members: sparse.csr_array, outputs: int) -> None:
        """`members` [features, concepts] is 1 where a feature detects a concept."""
        self._members = members
        self._counts = np.zeros(outputs, np.int64)
        self._support = np.zeros(outputs)
        self._sums = np.zeros((outputs, members.shape[1]))
        self._entries: list[tuple[np.ndarray, ...]] = []

    def add(
        self,
        rows: np.ndarray,
        winners: np.ndarray,
        wrong: np.ndarray,
        margins: np.ndarray,
        contributions: np.ndarray,
    ) -> None:
        """Each is [N], but `contributions` [N, 2, features], to the winner and to the runner-up."""
        support = contributions[:, 0].clip(0)
        given = support @ self._members  # [N, concepts]
        lead = (contributions[:, 0] - contributions[:, 1]) @ self._members
        np.add.at(self._counts, winners, 1)
        np.add.at(self._support, winners, support.sum(axis=1))
        np.add.at(self._sums, winners, given)

        strongest = np.argsort(-given, axis=1, kind="stable")[:, :STRONGEST]
        at, place = np.nonzero(np.take_along_axis(given, strongest, axis=1) > 0)
        concept = strongest[at, place]
        pair = winners[at].astype(np.int64) * given.shape[1] + concept
        self._entries.append((pair, rows[at], given[at, concept], lead[at, concept] > margins[at], wrong[at]))

    def leanings(self) -> Iterator[Leaning]:
        """For each class that was predicted, the concepts with the largest shares."""
        if not self._entries:
            return
        pair, rows, given, rests, wrong = map(np.concatenate, zip(*self._entries, strict=True))
        order = np.lexsort((rows, -given, ~rests, pair))
        pair, rows, rests, wrong = pair[order], rows[order], rests[order], wrong[order]
        for output in np.flatnonzero(self._support).tolist():
            shares = self._sums[output] / self._support[output]
            for concept in np.argsort(-shares, kind="stable")[:MOST].tolist():
                if shares[concept] >= LEAST_SHARE:
                    own = slice(*np.searchsorted(pair, output * len(shares) + concept + np.arange(2)))
                    counts = float(shares[concept]), int(self._counts[output])
                    errors = rows[own][rests[own] & wrong[own]]
                    yield Leaning(output, concept, *counts, rows[own], int(rests[own].sum()), errors)
