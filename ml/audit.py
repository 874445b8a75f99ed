"""What each class's predictions lean on, added up over photographs in one pass."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

STRONGEST = 20  # concepts of a prediction that it can be evidence for
MOST = 8  # concepts of a class; of those that are not seen, half as many
WITNESSES = 4  # a concept is seen when half of its hidden features fire, and at least so many
OTHERS = 20  # photographs of other classes that it takes to say that a hidden feature fires
RAISED = 0.4  # standard deviations above its mean elsewhere, at which a feature fires
LEAST_SHARE = 0.02
FEW = 5  # predictions; a class with this many gets half the suspicion that its figures would give

# How much of a leaning is held against the model, by what the concept is to the class.
DOUBT = {
    "context": 1.0,
    "unknown": 0.5,
    "shared": 0.1,
    "similar": 0.1,
    "contents": 0.1,
    "part": 0.05,
    "kind": 0.0,
}
LOOSE_DOUBT = 0.7  # ConceptNet finds nearly anything in a kitchen, and every room has a door


@dataclass(frozen=True)
class Leaning:
    output: int
    concept: int
    share: float  # of the evidence that sets the class's predictions apart from the others
    separation: float  # its chance here less that elsewhere, or the part of its hidden features that fire
    seen: bool  # whether the concept is in the photographs; else the class only shares some of its features
    predictions: int
    rows: np.ndarray  # the photographs where it counts: first those that rest on it, each strongest first
    resting: int  # predictions that the runner-up would win without it
    errors: np.ndarray  # the photographs among those whose label is another class

    def suspicion(self, relation: str, loose: bool) -> float:
        """From 0 to 1. A shortcut carries much and goes with the class without fail; errors add to that."""
        reliance = self.share * self.separation
        harm = reliance + (1 - reliance) * len(self.errors) / self.predictions
        doubt = LOOSE_DOUBT if loose else DOUBT[relation]
        return doubt * harm * self.predictions / (self.predictions + FEW)


@dataclass(frozen=True)
class Detectors:
    """Which features detect which concepts."""

    members: sparse.csr_array  # [features, concepts], 1 where it does
    hidden: bool  # a hidden feature has several names, and serves unrelated things
    owners: np.ndarray  # [features], the output that a hidden feature is named after, or -1
    selves: np.ndarray  # [outputs], the concept of that name

    def total(self, values: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """[N, features] to [N, concepts]. A feature named after a row's output detects nothing else."""
        own = self.owners == outputs[:, None]
        totals = np.where(own, 0, values) @ self.members
        rows = np.flatnonzero(own.any(axis=1))
        totals[rows, self.selves[outputs[rows]]] += (values[rows] * own[rows]).sum(axis=1)
        return totals


class Tally:
    def __init__(self, detectors: Detectors) -> None:
        features, outputs = len(detectors.owners), len(detectors.selves)
        self._detectors, self._sizes = detectors, detectors.members.sum(axis=0)
        self._squares = np.zeros(features)
        self._counts = np.zeros(outputs, np.int64)
        self._contributions, self._activations = np.zeros((2, outputs, features), np.float32)
        self._entries: list[tuple[np.ndarray, ...]] = []

    def add(
        self,
        rows: np.ndarray,
        winners: np.ndarray,
        wrong: np.ndarray,
        margins: np.ndarray,
        activations: np.ndarray,
        contributions: np.ndarray,
    ) -> None:
        """Each is [N], but `activations` [N, features] and `contributions` [N, 2, features].

        The second axis of `contributions` is the winner and the runner-up, which is `margins` behind.
        """
        for at, winner in enumerate(winners.tolist()):
            self._counts[winner] += 1
            self._contributions[winner] += contributions[at, 0]
            self._activations[winner] += activations[at]
        self._squares += np.square(activations).sum(axis=0)

        given = self._detectors.total(contributions[:, 0].clip(0), winners)  # [N, concepts]
        lead = self._detectors.total(contributions[:, 0] - contributions[:, 1], winners)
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
        total, count = self._activations.sum(axis=0, dtype=np.float64), self._counts.sum()
        hidden = self._detectors.hidden
        spread = np.sqrt((self._squares / count - (total / count) ** 2).clip(0))
        for output in np.flatnonzero(self._counts).tolist():
            predictions, sums = int(self._counts[output]), self._activations[output]
            here, elsewhere = sums / predictions, (total - sums) / max(1, count - predictions)
            raised = here - elsewhere
            if hidden:
                raised = (raised > RAISED * spread) & (count - predictions >= OTHERS)
            values = np.stack([self._evidence(output, here, elsewhere), raised])
            shares, firing = self._detectors.total(values, np.full(2, output))
            shares, separation = shares.clip(0, 1), (firing / self._sizes).clip(0, 1)
            seen = (firing >= WITNESSES) & (separation >= 0.5) | (not hidden)
            ranked = np.argsort(-shares, kind="stable")[: (shares >= LEAST_SHARE).sum()]
            for concept in ranked[seen[ranked] | (np.arange(len(ranked)) < MOST // 2)][:MOST].tolist():
                own = slice(*np.searchsorted(pair, output * len(shares) + concept + np.arange(2)))
                figures = float(shares[concept]), float(separation[concept]), bool(seen[concept]), predictions
                errors = rows[own][rests[own] & wrong[own]]
                yield Leaning(output, concept, *figures, rows[own], int(rests[own].sum()), errors)

    def beside(self, leaning: Leaning) -> list[int]:
        """The concepts that the class's photographs show at least half as much. Not for hidden features."""
        shown = self._activations[leaning.output] @ self._detectors.members
        return np.flatnonzero(2 * shown >= shown[leaning.concept]).tolist()

    def _evidence(self, output: int, here: np.ndarray, elsewhere: np.ndarray) -> np.ndarray:
        """[features], each one's share of what they add to the class beyond what they would add elsewhere.

        Every outdoor scene has sky, so sky counts for a desert only as far as the other photographs lack it.
        """
        common = np.divide(elsewhere, here, out=np.zeros_like(elsewhere), where=here != 0)
        evidence = self._contributions[output].clip(0) * (1 - common).clip(0, 1)
        return evidence / (evidence.sum() or 1)
