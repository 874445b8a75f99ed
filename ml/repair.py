"""Refit a linear head so that it needs some contexts no more, with no group labels.

The head is a linear discriminant that is blind to the directions in which a context moves the features.
Those are measured between the images of a class that have and lack the context, and between two copies of one
image with its context swapped. Cross-validation chooses the settings, and its held-out logits set the scale
and the biases, for the sake of the worst group.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.special import log_softmax, logsumexp, softmax
from scipy.stats import mannwhitneyu, rankdata
from threadpoolctl import threadpool_limits

from .groups import group_numbers, partition
from .heads import Linear

FOLDS = 5
FEWEST_OF_CLASS = 10  # With fewer images of some class, the parent's head is edited and not replaced.
SHRINKAGES = (1.0, 4.0, 16.0)  # added to the covariance, in units of a feature's mean variance
SWAP_WEIGHT = 2.0  # of a swapped image, relative to a real one
_NEARLY = 1.1  # times the least loss
_HALF_TRUST = 10  # the number of images at which a group has half the say of a large one
_OVERALL = 0.5  # the weight of the overall error rate, beside the worst group's
_SHARPNESS = 50  # of the soft maximum over the groups' error rates
_BIAS_PENALTY = 1e-3
_MEMORISED = 1e-3  # a p-value
_NARROW = 2048  # features, up to which one thread is faster: numpy's and scipy's pools take turns spinning


@dataclass(frozen=True)
class Examples:
    """Real images and swapped ones. Each swapped image comes twice, with its context and then without."""

    features: np.ndarray  # [N, F]
    labels: np.ndarray  # [N], outputs
    contexts: np.ndarray  # bool [N, C]; for a swapped image, only the column in `swapped` counts
    swapped: np.ndarray  # [N], the context that was swapped, or -1 for a real image
    origins: np.ndarray  # [N], equal for a real image and those that were made from it
    unseen: np.ndarray  # bool [N], true where the parent was not trained on the origin
    owners: np.ndarray  # [C], the output that relies on each context

    def take(self, rows: np.ndarray) -> "Examples":
        by_row = ("features", "labels", "contexts", "swapped", "origins", "unseen")
        return replace(self, **{name: getattr(self, name)[rows] for name in by_row})

    def without_contexts(self) -> "Examples":
        real = self.take(np.flatnonzero(self.swapped < 0))
        return replace(real, contexts=real.contexts[:, :0], owners=self.owners[:0])


@dataclass(frozen=True)
class Settings:
    shrinkage: float
    only_unseen: bool  # A fine-tuned network has memorised its training images, and they mislead a new head.


def context_groups(labels: np.ndarray, contexts: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """bool [N, C, 2, 2]: for each context, the other classes and its own, each without it and with it."""
    cells = 2 * (labels[:, None] == owners) + contexts
    return (cells[..., None] == np.arange(4)).reshape(*contexts.shape, 2, 2)


def refit(examples: Examples, parent: Linear) -> tuple[Linear, Settings]:
    """With no contexts, this is the control: the same refit, whose only groups are the classes."""
    with threadpool_limits(1 if examples.features.shape[1] <= _NARROW else None, "blas"):
        return _refit(examples, parent)


def _refit(examples: Examples, parent: Linear) -> tuple[Linear, Settings]:
    real = examples.swapped < 0
    centre = examples.features[real].mean(0)
    scale = np.sqrt(examples.features[real].var(0).mean()).clip(1e-12)
    examples = replace(examples, features=(examples.features - centre) / scale)
    outputs = len(parent.bias)
    enough = np.bincount(examples.labels[real], minlength=outputs).min() >= FEWEST_OF_CLASS
    start = None if enough else Linear(parent.weight * scale, parent.logits(centre))
    candidates = list(_candidates(examples, outputs, start, only_unseen=False))
    unseen = np.bincount(examples.labels[real & examples.unseen], minlength=outputs)
    memorised = unseen.min() >= FEWEST_OF_CLASS and _is_memorised(examples, candidates[0][0])
    if memorised:
        candidates += _candidates(examples, outputs, start, only_unseen=True)
    judge = _Judge.of(examples, examples.unseen | (not memorised))
    tried = [(*judge.calibrate(logits), head, settings) for logits, head, settings in candidates]
    # The groups are guesses, which flatters a flexible head. Of the nearly best, the most shrunken wins.
    good = [each for each in tried if each[0] <= _NEARLY * min(loss for loss, *_ in tried)]
    _, factor, logits, head, settings = max(good, key=lambda each: (each[-1].shrinkage, -each[0]))
    weight = factor * head.weight / scale
    bias = factor * head.bias + judge.biases(logits) - weight @ centre
    return Linear(weight.astype(np.float32), bias.astype(np.float32)), settings


def _candidates(
    examples: Examples, outputs: int, start: Linear | None, *, only_unseen: bool
) -> Iterator[tuple[np.ndarray, Linear, Settings]]:
    """For each setting, every example's logits from the folds that lack it, and the head from all folds."""
    real, folds = examples.swapped < 0, _folds(examples)
    weights = np.where(real, 1, SWAP_WEIGHT).astype(np.float32) * (examples.unseen | (not only_unseen))
    total = _scatter(examples.features, weights)
    logits, heads = np.zeros((len(SHRINKAGES), len(folds), outputs), np.float32), []
    for fold in (*range(FOLDS), None):
        out = folds == fold
        scatter = total - _scatter(examples.features[out], weights[out])
        heads = _discriminants(examples, weights * ~out, scatter, outputs, start)
        logits[:, out] = [head.logits(examples.features[out]) for head in heads]
    for own, head, shrinkage in zip(logits, heads, SHRINKAGES, strict=True):
        yield own, head, Settings(shrinkage, only_unseen)


def _is_memorised(examples: Examples, logits: np.ndarray) -> bool:
    """Whether the parent's training images are easier than unseen ones of their group, even to a new head."""
    real = np.flatnonzero(examples.swapped < 0)
    ease, unseen = (
        log_softmax(logits[real], 1)[np.arange(len(real)), examples.labels[real]],
        examples.unseen[real],
    )
    if unseen.all():
        return False
    for group in partition(np.arange(len(real)), examples.labels[real], examples.contexts[real]):
        ease[group] = rankdata(ease[group]) / (len(group) + 1)
    return bool(mannwhitneyu(ease[~unseen], ease[unseen], alternative="greater").pvalue < _MEMORISED)


def _folds(examples: Examples) -> np.ndarray:
    """[N]: each group is spread evenly over the folds, and a swapped image goes with its origin."""
    real = examples.take(np.flatnonzero(examples.swapped < 0))
    order = np.lexsort((real.origins, *real.contexts.T, real.unseen, real.labels))
    folds = np.zeros(examples.origins.max() + 1, np.int64)
    folds[real.origins[order]] = np.arange(len(order)) % FOLDS
    return folds[examples.origins]


def _scatter(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    weighted = features[weights > 0] * np.sqrt(weights[weights > 0])[:, None]
    return weighted.T @ weighted


def _discriminants(
    examples: Examples, weights: np.ndarray, scatter: np.ndarray, outputs: int, start: Linear | None
) -> list[Linear]:
    """For each shrinkage, the discriminant, or else `start`, changed just enough to be blind to contexts."""
    members = sparse.csr_array((weights, (examples.labels, np.arange(len(weights)))), (outputs, len(weights)))
    counts = members.sum(1)
    means = members @ examples.features / counts.clip(1e-9)[:, None]
    covariance = (scatter - (means.T * counts) @ means) / counts.sum()
    directions = _directions(examples, weights > 0, outputs)
    heads = []
    for shrinkage in SHRINKAGES:
        factor = cho_factor(
            covariance + shrinkage * np.eye(len(covariance), dtype=np.float32), overwrite_a=True
        )
        weight = start.weight if start else cho_solve(factor, means.T).T
        if len(directions):
            probes = cho_solve(factor, directions.T).T
            weight = weight - weight @ directions.T @ np.linalg.pinv(probes @ directions.T, 1e-4) @ probes
        heads.append(Linear(weight, start.bias if start else -np.vecdot(weight, means) / 2))
    return heads


def _directions(examples: Examples, used: np.ndarray, outputs: int) -> np.ndarray:
    """[D, F]: how each context moves the features of its own class and of the others."""
    found, labels = [], examples.labels
    for at, owner in enumerate(examples.owners):
        for kind, own in product((-1, at), (True, False)):
            rows = np.flatnonzero(used & (examples.swapped == kind) & ((labels == owner) == own))
            has = examples.contexts[rows, at]
            usual = np.bincount(labels[rows], has, outputs) / np.bincount(labels[rows], None, outputs).clip(1)
            # Within each class, so that what tells the classes apart is not taken for the context.
            departures = (has - usual[labels[rows]]).astype(np.float32)
            if (size := departures @ departures) >= 2:
                found.append(departures @ examples.features[rows] / size)
    return np.array(found, np.float32)


@dataclass(frozen=True)
class _Judge:
    """Weighs held-out logits by group. A small group has less say, as its error rate is mostly noise."""

    labels: np.ndarray  # [N]
    groups: sparse.csr_array  # [G, N]; each row takes the mean over a group
    trust: np.ndarray  # [G], which adds up to 1
    usual: np.ndarray  # [N], which takes the mean over the real images

    @classmethod
    def of(cls, examples: Examples, fair: np.ndarray) -> "_Judge":
        """Only the examples that are `fair` [N] count. Real and swapped ones form separate groups."""
        real, labels, owners = fair & (examples.swapped < 0), examples.labels, examples.owners
        # An image that goes against every shortcut at once is the surest counter-example, so real images are
        # grouped by all their contexts together. Classes with no shortcut are pooled, but in the control.
        sides = np.where(np.isin(labels, owners) | (len(owners) == 0), labels, -1)
        numbers = group_numbers(sides, examples.contexts)
        cells = context_groups(labels, examples.contexts, owners).reshape(len(labels), 4 * len(owners))
        edited = cells & fair[:, None] & (examples.swapped[:, None] == np.arange(cells.shape[1]) // 4)
        members = np.vstack([real & (np.unique(numbers[real])[:, None] == numbers), edited.T])
        members = members[members.any(1)]
        sizes = members.sum(1)
        trust, means = sizes / (sizes + _HALF_TRUST), sparse.csr_array(members / sizes[:, None])
        return cls(examples.labels, means, trust / trust.sum(), real / real.sum())

    def calibrate(self, logits: np.ndarray) -> tuple[float, float, np.ndarray]:
        """The least group-balanced log loss, the factor that gives it, and the logits times that factor."""
        weights, rows = self.trust @ self.groups, np.arange(len(logits))

        def loss(point: np.ndarray) -> float:
            return -weights @ log_softmax(np.exp(point[0]) * logits, 1)[rows, self.labels]

        best = minimize(loss, [0.0], method="Powell", bounds=[(-4, 4)], options={"xtol": 0.02})
        factor = float(np.exp(best.x[0]))
        return float(best.fun), factor, factor * logits

    def biases(self, logits: np.ndarray) -> np.ndarray:
        """[outputs]: the shifts that minimise the worst group's error rate plus some of the overall one."""
        rows = np.arange(len(logits))

        def cost(shifts: np.ndarray) -> tuple[float, np.ndarray]:
            # Doubled logits make 1 - p a close, smooth stand-in for an error.
            answers = softmax(2 * (logits + shifts), 1)
            right = answers[rows, self.labels]
            rates = _SHARPNESS * (self.groups @ (1 - right)) + np.log(self.trust)
            pull = 2 * (softmax(rates) @ self.groups + _OVERALL * self.usual) * right
            slope = pull @ answers - np.bincount(self.labels, pull, len(shifts))
            value = logsumexp(rates) / _SHARPNESS + _OVERALL * self.usual @ (1 - right)
            return value + _BIAS_PENALTY * shifts @ shifts, slope + 2 * _BIAS_PENALTY * shifts

        return minimize(cost, np.zeros(logits.shape[1]), jac=True, method="L-BFGS-B").x
