"""Label concepts from a text-image model's embeddings. Nothing here is given an image's class.

Labels are [images, concepts], from 0 to 1. Above 0.5 means present.
"""

from collections.abc import Iterable

import numpy as np
from scipy.special import softmax

from ..regions.segments import Segments
from ..regions.student import shipped_student
from ..regions.vocabulary import THING, Vocabulary
from ..vectors import unit
from .calibration import sigmoid

# These were chosen on training images of ADE20K and CUB.
_TEMPERATURE = 0.025
_SHORTLIST, _COMMON = 1000, 400  # words that compete: those nearest the images, and the commonest of all
_NEAREST = 30  # words that each image votes for
_PRIOR = 0.6  # the weight of how common a word is
_PROPOSED = 1.0  # added to the log prior of a word that the graph proposes
_SMALL = 0.03  # A segment with less of the image than this counts for less.
_WHOLE = 0.3  # the say that the whole image has in a noun, beside its segments
_PRESENT, _FAINTEST = 0.2, 0.07  # the evidence at which a noun is as likely there as not, and with `reach`
_OWN = 0.4  # the least share of its evidence that a word must have in its own right
_SURE = 0.4
_SHRINK, _WORD = 10, 0.5  # for examples: the penalty of their discriminant, and the weight of the word
_UNSEEN = 0.4  # the most that a text's label can be where it is not seen
_APART = 0.8  # standard deviations above the mean that a relative label needs
_SEEN = 0.02  # A word is seen where it fits better than all but this share of the shipped ones.
_INDOORS = ("ceiling.n.01", "floor.n.01", "furniture.n.01", "wall.n.01")
_OUTDOORS = ("sky.n.01", "tree.n.01", "road.n.01", "grass.n.01")
_OUTSIDES = ("building.n.01", "roof.n.01")


def noun_evidence(
    wholes: np.ndarray, images: Iterable[Segments], vocabulary: Vocabulary, proposed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The places of the shipped words that may be in the images, and the evidence [images, words] for them.

    `wholes` [images, D] are the embeddings of the `images`. Words compete for each segment, so a word that
    merely goes with the scene loses to the one for what is there.
    """
    mean, things = shipped_student().mean, np.flatnonzero(vocabulary.roles == THING)
    priors = _PRIOR * vocabulary.priors + _PROPOSED * proposed
    logits = (vocabulary.similarities(unit(wholes - mean)) / _TEMPERATURE + priors)[:, things]
    votes = np.bincount(np.argpartition(-logits, _NEAREST)[:, :_NEAREST].ravel(), minlength=len(things))
    nearest = np.argsort(-votes, kind="stable")[: min(_SHORTLIST, np.count_nonzero(votes))]
    short = np.union1d(nearest, np.argsort(-priors[things], kind="stable")[:_COMMON])
    words, whole = things[short], softmax(logits[:, short], axis=1)
    vectors, parts = unit(vocabulary.vectors[words] - vocabulary.mean_word).T / _TEMPERATURE, []
    for image in images:
        own = image.embeddings - mean
        each = softmax(unit(own - own.mean(axis=0) / 2) @ vectors + priors[words].astype(np.float32), axis=1)
        parts.append(np.minimum(1, image.areas / _SMALL).astype(np.float32) @ each)
    evidence = (np.stack(parts) ** (1 - _WHOLE) * whole**_WHOLE).astype(np.float32)

    def among(concepts: tuple[str, ...]) -> np.ndarray:
        return vocabulary.kinds[[vocabulary.index[each] for each in concepts]].sum(axis=0)[words] > 0

    # From within, SigLIP finds a house in any living room, though no house can be seen.
    indoors = evidence @ among(_INDOORS) > evidence @ among(_OUTDOORS) + _PRESENT
    evidence[np.ix_(indoors, among(_OUTSIDES))] = 0
    return words, evidence


def label_nouns(
    wholes: np.ndarray,
    words: np.ndarray,
    evidence: np.ndarray | None,
    wanted: np.ndarray,
    vocabulary: Vocabulary,
    least: int,
    reach: float,
) -> np.ndarray:
    """For the `wanted` of the shipped `words`, from their `evidence` if there is any. Kinds count for a word.

    A word must be sure in `least` images, or else seen in most that have evidence for it. Other evidence
    is only a common word's share of the doubt, such as `snake` for a branch. `reach`, from 0 to 1,
    lets fainter evidence count.
    """
    if evidence is None:
        return label_seen(wholes, vocabulary.vectors[words], vocabulary, least) * wanted
    level = _PRESENT + reach * (_FAINTEST - _PRESENT)
    present, seen = evidence > level, _sightings(wholes, vocabulary.vectors[words], vocabulary)
    sure = (evidence > _SURE).sum(axis=0) >= least
    believed = wanted & (sure | ((present & seen).sum(axis=0) >= np.maximum(least, present.sum(axis=0) / 2)))
    total = (evidence * wanted) @ vocabulary.kinds[words][:, words].T
    believed &= evidence.sum(axis=0) > _OWN * total.sum(axis=0)  # not `container` for a bathtub
    return believed * total**2 / (total**2 + level**2)


def label_seen(
    wholes: np.ndarray, vectors: np.ndarray, vocabulary: Vocabulary, least: int, less: np.ndarray | float = 0
) -> np.ndarray:
    """A text holds where it fits better than in other images, and is also among the best fitting of all."""
    seen = _sightings(wholes, vectors, vocabulary)
    labels = label_relative(wholes @ (vectors - less).T) * np.where(seen, 1, _UNSEEN)
    return (labels * ((labels > 0.5).sum(axis=0) >= least)).astype(np.float32)


def label_relative(scores: np.ndarray, rates: np.ndarray | None = None) -> np.ndarray:
    """For words with no rivals: the images that score highest for each have it.

    That is the share `rates` [concepts] of them, or else the upper of two clusters, if it stands out.
    """
    ordered, count = -np.sort(-scores, axis=0), len(scores)
    if rates is None:  # Otsu's threshold
        sizes = np.arange(1, max(1, count // 2) + 1)[:, None]
        sums = np.cumsum(ordered - ordered.mean(axis=0), axis=0)[: len(sizes)]
        last = (sums**2 / (sizes * (count - sizes).clip(1))).argmax(axis=0)
    else:
        last = (rates * count).astype(int).clip(1, count - 1) - 1
    threshold = np.take_along_axis(ordered, np.stack([last, last + 1]), axis=0).mean(axis=0)
    if rates is None:
        threshold = np.maximum(threshold, scores.mean(axis=0) + _APART * scores.std(axis=0))
    return sigmoid(3 * (scores - threshold) / (scores.std(axis=0) + 1e-9)).astype(np.float32)


def _sightings(wholes: np.ndarray, vectors: np.ndarray, vocabulary: Vocabulary) -> np.ndarray:
    """[images, words] bool: where a word is among the best fitting of all that the package has."""
    centred = unit(wholes - shipped_student().mean)
    level = np.quantile(vocabulary.similarities(centred)[:, ::4], 1 - _SEEN, axis=1, keepdims=True)
    return centred @ unit(vectors - vocabulary.mean_word).T > level


def label_like(features: np.ndarray, examples: np.ndarray, cosines: np.ndarray) -> np.ndarray:
    """[images]: a word's `cosines`, outweighed by a discriminant between its examples and all images."""
    centre, spread = features.mean(axis=0), features.std(axis=0) + 0.1 * features.std(axis=0).mean() + 1e-9
    x, target = (features - centre) / spread, ((examples - centre) / spread).mean(axis=0)
    likeness = x @ np.linalg.solve(x.T @ x / len(x) + _SHRINK * np.eye(x.shape[1], dtype=np.float32), target)
    scores = likeness / (likeness.std() + 1e-9) + _WORD * cosines / (cosines.std() + 1e-9)
    return label_relative(scores[:, None])[:, 0]
