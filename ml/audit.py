"""Which concepts each class's predictions rely on, added up over images in one pass."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

STRONGEST = 20  # A prediction is evidence for at most this many concepts.
MOST = 8  # A class lists at most this many concepts, and half as many of those that are not seen.
WITNESSES = 4  # A concept is seen when half of its hidden features fire, and at least this many.
OTHERS = 20  # It takes this many images of other classes to say that a hidden feature fires.
RAISED = 0.4  # A feature fires for a class at this many standard deviations above its mean elsewhere.
LEAST_SHARE = 0.02
FEW = 5  # A class with this many predictions gets half the suspicion that its figures would give.

# How much a reliance counts as a sign of a spurious correlation, by what the concept is to the class.
DOUBT = {
    "context": 1.0,
    "unknown": 0.5,
    "shared": 0.1,
    "similar": 0.1,
    "contents": 0.1,
    "part": 0.05,
    "kind": 0.0,
}
LOOSE_DOUBT = 0.7  # For a fact that holds of many scenes: every room has a door.


@dataclass(frozen=True)
class Reliance:
    """How much one class's predictions rely on one concept."""

    output: int
    concept: int
    share: float  # of the evidence that sets the class's predictions apart from the others
    separation: float  # its probability here less that elsewhere, or the share of its features that fire
    seen: bool  # whether the concept is in the images; else the class only shares some of its features
    predictions: int
    rows: np.ndarray  # the images where it counts: first those that rest on it, each strongest first
    wrong: np.ndarray  # for each of `rows`, whether the answer is wrong
    resting: int  # the predictions that would change without it

    @property
    def errors(self) -> int:
        """The number of wrong predictions that rest on the concept."""
        return int(self.wrong[: self.resting].sum())

    def suspicion(self, relation: str, loose: bool) -> float:
        """From 0 to 1. It is high for a concept that carries the class, goes with it, and causes errors."""
        strength = self.share * self.separation
        harm = strength + (1 - strength) * self.errors / self.predictions
        doubt = LOOSE_DOUBT if loose else DOUBT[relation]
        return doubt * harm * self.predictions / (self.predictions + FEW)


@dataclass(frozen=True)
class Detectors:
    """Which features detect which concepts."""

    members: sparse.csr_array  # [features, concepts], 1 where it does
    hidden: bool  # true for a network's features, which have several names and serve unrelated things
    owners: np.ndarray  # [features], the output that a hidden feature is named after, or -1
    selves: np.ndarray  # [outputs], the concept that has each output's name, or -1

    def total(self, values: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """[N, features] to [N, concepts]. A feature named after a row's output detects nothing else."""
        own = self.owners == outputs[:, None]
        totals = np.where(own, 0, values) @ self.members
        rows = np.flatnonzero(own.any(axis=1))
        totals[rows, self.selves[outputs[rows]]] += (values[rows] * own[rows]).sum(axis=1)
        return totals


@dataclass(frozen=True)
class Answers:
    """One answer for each of A images of a batch."""

    places: np.ndarray  # [A], in the batch
    outputs: np.ndarray  # [A]
    contributions: np.ndarray  # [A, features], to the answer's logit
    margins: np.ndarray  # [A], how far that logit is above the runner-up's, or above 0 if none competes
    leads: np.ndarray  # [A, features], contributions to the margin


class Tally:
    def __init__(self, detectors: Detectors) -> None:
        features, outputs = len(detectors.owners), len(detectors.selves)
        self._detectors, self._sizes = detectors, detectors.members.sum(axis=0)
        self._images, self._sums, self._squares = 0, np.zeros(features), np.zeros(features)
        self.counts = np.zeros(outputs, np.int64)  # of each output's predictions
        self._contributions, self._activations = np.zeros((2, outputs, features), np.float32)
        self._entries: list[tuple[np.ndarray, ...]] = []

    def add_images(self, activations: np.ndarray) -> None:
        """Count a batch [N, features] once, however many answers each of its images has."""
        self._images += len(activations)
        self._sums += activations.sum(axis=0, dtype=np.float64)
        self._squares += np.square(activations).sum(axis=0, dtype=np.float64)

    def add_answers(
        self, rows: np.ndarray, activations: np.ndarray, answers: Answers, wrong: np.ndarray
    ) -> None:
        """`rows` [N] and `activations` [N, features] are the batch's, and `wrong` [A] is the answers'."""
        outputs = answers.outputs
        for at, output in enumerate(outputs.tolist()):
            self.counts[output] += 1
            self._contributions[output] += answers.contributions[at]
            self._activations[output] += activations[answers.places[at]]

        given = self._detectors.total(answers.contributions.clip(0), outputs)  # [A, concepts]
        lead = self._detectors.total(answers.leads, outputs)
        strongest = np.argsort(-given, axis=1, kind="stable")[:, :STRONGEST]
        at, place = np.nonzero(np.take_along_axis(given, strongest, axis=1) > 0)
        concept = strongest[at, place]
        pair = outputs[at].astype(np.int64) * given.shape[1] + concept
        rests = lead[at, concept] > answers.margins[at]
        self._entries.append((pair, rows[answers.places[at]], given[at, concept], rests, wrong[at]))

    def reliances(self) -> Iterator[Reliance]:
        """For each class that was predicted, the concepts with the largest shares."""
        if not self._entries:
            return
        pair, rows, given, rests, wrong = map(np.concatenate, zip(*self._entries, strict=True))
        order = np.lexsort((rows, -given, ~rests, pair))
        pair, rows, rests, wrong = pair[order], rows[order], rests[order], wrong[order]
        total, count, hidden = self._sums, self._images, self._detectors.hidden
        spread = np.sqrt((self._squares / count - (total / count) ** 2).clip(0))
        for output in np.flatnonzero(self.counts).tolist():
            predictions, sums = int(self.counts[output]), self._activations[output]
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
                yield Reliance(output, concept, *figures, rows[own], wrong[own], int(rests[own].sum()))

    def unnamed_share(self) -> float:
        """The share of all evidence for the answers that comes from features with no name."""
        evidence = self._contributions.clip(0).sum(axis=0)
        return float(evidence[self._detectors.members.sum(axis=1) == 0].sum() / (evidence.sum() or 1))

    def beside(self, reliance: Reliance) -> list[int]:
        """The concepts that the class's images show at least half as much. Not for hidden features."""
        shown = self._activations[reliance.output] @ self._detectors.members
        return np.flatnonzero(2 * shown >= shown[reliance.concept]).tolist()

    def _evidence(self, output: int, here: np.ndarray, elsewhere: np.ndarray) -> np.ndarray:
        """[features], each one's share of what they add to the class beyond what they would add elsewhere.

        Every outdoor scene has sky, so sky counts for a desert only as far as the other images lack it.
        """
        common = np.divide(elsewhere, here, out=np.zeros_like(elsewhere), where=here != 0)
        evidence = self._contributions[output].clip(0) * (1 - common).clip(0, 1)
        return evidence / (evidence.sum() or 1)
