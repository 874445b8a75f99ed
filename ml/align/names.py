"""Choosing a feature's names on one half of the images, and testing them on the other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from .auc import auc, aucs, p_value
from .knowledge import Knowledge, Matrix
from .ridge import from_others

GENERAL = 5  # classes that a general name spans, at least
LEAST_AUC = 0.6  # a name that is expected to do worse is not proposed
FEWEST_OBJECTS = 3  # images with the object, and without it, in each half
# A name comes from the tail of a feature's classes, where the priors miss by more than on average.
TAIL = 3.0


@dataclass(frozen=True)
class Half:
    percentiles: np.ndarray  # [N, F]
    shows: Matrix  # [concepts, N]: the images of each concept and of any kind of it


@dataclass(frozen=True)
class Proposal:
    concepts: np.ndarray  # [F], -1 for no name
    expected: np.ndarray  # [F], the AUC that the choosing half foretells

    @staticmethod
    def given(concepts: np.ndarray) -> "Proposal":
        """Names that come with no expectation."""
        return Proposal(concepts, np.full(len(concepts), 0.5))

    @staticmethod
    def best(concepts: np.ndarray, expected: np.ndarray) -> "Proposal":
        """From `expected` [len(concepts), F]. Among equals the first wins."""
        padded = np.vstack([np.full((1, expected.shape[1]), LEAST_AUC, np.float32), expected])
        return Proposal(np.r_[-1, concepts].astype(np.int64)[padded.argmax(0)], padded.max(0))


@dataclass(frozen=True)
class Verdict:
    """Each is [F]. A name with no image in the verifying half, or no name, has AUC 0.5 and p 1."""

    auc: np.ndarray
    p: np.ndarray
    images: np.ndarray

    @staticmethod
    def untested(features: int) -> "Verdict":
        return Verdict(np.full(features, 0.5), np.ones(features), np.zeros(features, np.int64))


def halves(
    hashes: Sequence[str], labels: Sequence[str], most: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the choosing and the verifying images, at most `most` in all.

    Only content decides, never a file's name or place. Copies count once, and each label is split evenly.
    """
    rows = np.random.default_rng(seed).permutation(np.unique(np.array(hashes, str), return_index=True)[1])
    label = np.unique(np.array(labels, str), return_inverse=True)[1]
    rows = rows[np.argsort(label[rows], kind="stable")]
    place = np.arange(len(rows)) - np.searchsorted(label[rows], label[rows])
    rows = rows[np.sort(np.argsort(place // 2, kind="stable")[:most])]
    return rows[::2], rows[1::2]


def foretell(
    percentiles: np.ndarray, members: Matrix, priors: list[np.ndarray], kernel: np.ndarray
) -> np.ndarray:
    """[K, F]: the mean percentile that new images of each class should reach. `members` is [K, N].

    A mean over two or three images is mostly noise, so it is shrunk, the more the fewer they are, towards
    what the `priors` [K, F] and the like classes under `kernel` [K, K] predict. A regression weighs these.
    """
    scores = special.ndtri(percentiles)
    centre, scale = scores.mean(0), np.maximum(scores.std(0), 1e-6)
    scores = (scores - centre) / scale
    counts = members.sum(1)[:, None].astype(np.float32)
    means = members @ scores / counts
    spare = len(scores) - len(counts)
    total = np.mean(scores**2, dtype=np.float64)
    noise = (total * len(scores) - (counts * means**2).sum(0).mean()) / spare if spare > 0 else total
    noise = max(float(noise), 1e-3)

    predictors = [*priors, from_others(kernel, means)]
    gram = np.array([[np.vdot(a, b) for b in [*predictors, means]] for a in predictors], np.float64)
    weights = np.linalg.lstsq(gram[:, :-1], gram[:, -1])[0].tolist()
    prior = sum(weight * predictor for weight, predictor in zip(weights, predictors, strict=True))
    doubt = TAIL * max(float(np.mean((means - prior) ** 2 - noise / counts)), 0.01)
    posterior = prior + (means - prior) * (doubt / (doubt + noise / counts))
    return special.ndtr((centre + scale * posterior) / np.sqrt(1 + noise * scale**2))


def standardised(edges: np.ndarray) -> np.ndarray:
    """[C, F]: how far each output stands out for each feature."""
    return (edges - edges.mean(0)) / np.maximum(edges.std(0), 1e-12)


def name_by_classes(
    knowledge: Knowledge,
    classes: np.ndarray,
    percentiles: np.ndarray,
    counts: np.ndarray,
    testable: np.ndarray | None = None,
) -> tuple[Proposal, Proposal]:
    """Specific and general names, among `classes` [K] and their ancestors.

    `percentiles` [K, F] is what each class's images should reach, and `counts` [K] how common it is.
    """
    family = Matrix(knowledge.ancestors(classes).T)
    span = family.sum(1)
    candidates = np.flatnonzero((span > 0) & (span < len(classes)) & (True if testable is None else testable))
    candidates = _lowest_first(knowledge, candidates)
    weights = (counts / counts.sum()).astype(np.float32)
    share = (family[candidates] @ weights)[:, None]
    excess = family[candidates] @ (weights[:, None] * (percentiles - weights @ percentiles))
    expected, wide = 0.5 + excess / (share * (1 - share)), span[candidates] >= GENERAL
    return Proposal.best(candidates[~wide], expected[~wide]), Proposal.best(candidates[wide], expected[wide])


def name_by_objects(knowledge: Knowledge, objects: np.ndarray, choosing: Half, verifying: Half) -> Proposal:
    """Each feature's best object, once AUCs that rest on few images are shrunk towards 0.5."""
    for half in (choosing, verifying):
        count = half.shows.sum(1)[objects]
        objects = objects[np.minimum(count, len(half.percentiles) - count) >= FEWEST_OBJECTS]
    if not len(objects):
        return Proposal.given(np.full(choosing.percentiles.shape[1], -1))
    objects = _lowest_first(knowledge, objects)
    shows, total = Matrix(choosing.shows[objects]), len(choosing.percentiles)
    count = shows.sum(1)[:, None]
    excess = aucs(choosing.percentiles, shows) - 0.5
    # The variance of an AUC by chance. It is far less for a feature that seldom fires, whose zeros all tie.
    noise = choosing.percentiles.var(0) * total**2 / ((total - 1) * count * (total - count))
    spread = TAIL * max(float(np.mean(excess**2 - noise)), 0)
    return Proposal.best(objects, 0.5 + excess * spread / np.maximum(spread + noise, 1e-12))


def verify(concepts: np.ndarray, half: Half) -> Verdict:
    """Test each feature's name, `concepts` [F], on images that took no part in choosing it."""
    verdict = Verdict.untested(len(concepts))
    starts, images = half.shows.indptr, half.shows.indices
    for feature in np.flatnonzero(concepts >= 0):
        positives = images[starts[concepts[feature]] : starts[concepts[feature] + 1]]
        column = np.ascontiguousarray(half.percentiles[:, feature])
        verdict.auc[feature], verdict.p[feature] = auc(column, positives), p_value(column, positives)
        verdict.images[feature] = len(positives)
    return verdict


def _lowest_first(knowledge: Knowledge, concepts: np.ndarray) -> np.ndarray:
    """Of two concepts with the same images, the narrower says more."""
    return concepts[np.argsort(-knowledge.ancestors(concepts).sum(1), kind="stable")]
