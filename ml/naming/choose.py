"""Choosing a feature's names on one half of the images, and testing them on the other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from ..align.knowledge import Knowledge, Matrix
from ..align.ridge import from_others
from .auc import aucs, p_value
from .verification import UNTESTED, VERIFIED, verify

GENERAL = 5  # classes that a general name spans, at least
LEAST_AUC = 0.6  # a name that is expected to do worse is not proposed
FEWEST_OBJECTS = 3  # images with the object, and without it, in each half
# Multiplies the priors' variance: a name is a feature's most extreme class, where priors err more than usual.
TAIL = 3.0
# The false discovery rate against shuffled names: of the verified names, the share that shuffling would give.
SHUFFLED_RATE = 0.1
TIE = 1e-5  # AUCs that differ by less differ only by rounding


@dataclass(frozen=True)
class Half:
    percentiles: np.ndarray  # [N, F]
    shows: Matrix  # [concepts, N]: the images of each concept and of any kind of it


@dataclass(frozen=True)
class Proposal:
    concepts: np.ndarray  # [F], -1 for no name
    expected: np.ndarray  # [F], the AUC that the choosing half predicts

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
class Tests:
    """How one name of each feature did on the verifying half. Each is [F]; with no test, p is NaN."""

    auc: np.ndarray  # 0.5 where there was no test
    images: np.ndarray  # that show the concept
    chance: np.ndarray  # the p-value against images drawn at random
    shuffled: np.ndarray  # the p-value against shuffled names: the share of features that fit the name better

    @staticmethod
    def none(features: int) -> "Tests":
        return Tests(np.full(features, 0.5), np.zeros(features, np.int64), *np.full((2, features), np.nan))


def halves(
    hashes: Sequence[str], labels: Sequence[str], most: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the choosing and the verifying images, at most `most` in all.

    Only content decides, never a file's name or place. Equal files count once, and labels split evenly.
    """
    rows = np.random.default_rng(seed).permutation(np.unique(np.array(hashes, str), return_index=True)[1])
    label = np.unique(np.array(labels, str), return_inverse=True)[1]
    rows = rows[np.argsort(label[rows], kind="stable")]
    place = np.arange(len(rows)) - np.searchsorted(label[rows], label[rows])
    rows = rows[np.sort(np.argsort(place // 2, kind="stable")[:most])]
    return rows[::2], rows[1::2]


def expected_percentiles(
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
    allowed: np.ndarray,
) -> tuple[Proposal, Proposal]:
    """Specific and general names, among `classes` [K] and their ancestors.

    `percentiles` [K, F] is what each class's images should reach, and `counts` [K] how common it is.
    `allowed` [concepts] marks what may be a name.
    """
    family = Matrix(knowledge.ancestors(classes).T)
    span = family.sum(1)
    # An ancestor of every class that has ancestors tells none apart: the others may be kinds of it too.
    telling = (span > 0) & (span < np.sum(family.sum(0) > 1))
    telling[classes] = span[classes] < len(classes)
    candidates = _lowest_first(knowledge, np.flatnonzero(telling & allowed))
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


def measure(concepts: np.ndarray, half: Half) -> Tests:
    """Test each feature's name, `concepts` [F], on images that took no part in choosing it."""
    tests, features = Tests.none(len(concepts)), len(concepts)
    starts, images = half.shows.indptr, half.shows.indices
    for concept in np.unique(concepts[concepts >= 0]):
        positives = images[starts[concept] : starts[concept + 1]]
        if not len(positives):
            continue
        # Every feature's AUC for this concept: what the name would reach if names were shuffled.
        rivals = aucs(half.percentiles, Matrix(half.shows[[concept]]))[0]
        for feature in np.flatnonzero(concepts == concept):
            tests.auc[feature], tests.images[feature] = rivals[feature], len(positives)
            tests.chance[feature] = p_value(np.ascontiguousarray(half.percentiles[:, feature]), positives)
            tests.shuffled[feature] = np.sum(rivals > rivals[feature] + TIE) / features
    return tests


def judge(tests: Sequence[Tests]) -> tuple[np.ndarray, np.ndarray]:
    """The adjusted p-values and the statuses [len(tests), F] of one family of names.

    With few classes nearly every feature separates some class, so beating chance is not enough: a verified
    name also beats shuffled names. Where it beats only chance, the images cannot tell, and it stays untested.
    """
    p, status = verify(np.stack([each.chance for each in tests]))
    shuffled, _ = verify(np.stack([np.maximum(each.chance, each.shuffled) for each in tests]))
    return p, np.where((status == VERIFIED) & (shuffled > SHUFFLED_RATE), UNTESTED, status)


def _lowest_first(knowledge: Knowledge, concepts: np.ndarray) -> np.ndarray:
    """Of two concepts with the same images, the narrower says more."""
    return concepts[np.argsort(-knowledge.ancestors(concepts).sum(1), kind="stable")]
