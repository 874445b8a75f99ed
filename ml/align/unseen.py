"""Scoring a concept that the network has no output for, from the features near it."""

from dataclasses import dataclass

import numpy as np
from scipy import special
from scipy.spatial.distance import cdist

from . import ridge
from .auc import auc, percentiles
from .knowledge import Knowledge, Matrix
from .likeness import likeness
from .recipes import Placement

NEAREST = 20  # features that vote under the paper's recipe
FOCUS = 7.0  # of the softmax over the outputs that an image lies near


@dataclass(frozen=True)
class Scorer:
    """K concepts in an aligned space."""

    placement: Placement
    near: np.ndarray  # [K, F], higher for nearer, and -inf where the concept or the feature has no place
    vectors: np.ndarray | None  # [K, D]; None under the paper's recipe

    def scores(self, standard: np.ndarray) -> np.ndarray:
        """[N, K] from standardised features [N, F].

        By default an image lies at the sum of its features' vectors. It is drawn towards the outputs near it
        (Norouzi et al. 2014), and scores its cosine with the concept.
        """
        if self.vectors is None:
            nearest = np.argsort(np.argsort(-self.near, axis=1), axis=1) < NEAREST
            return standard @ (nearest & np.isfinite(self.near)).T / NEAREST
        outputs = self.placement.outputs
        images = ridge.unit(standard[:, self.placement.features] @ self.placement.feature_vectors)
        return ridge.unit(special.softmax(FOCUS * images @ outputs.T, 1) @ outputs) @ self.vectors.T


def scorer(
    placement: Placement, knowledge: Knowledge, concepts: np.ndarray, features: int, recipe: str
) -> Scorer:
    """The default places any concept. The paper's recipe has only those that were in its graph."""
    near = np.full((len(concepts), features), -np.inf, np.float32)
    if recipe == "paper":
        rows = np.flatnonzero(np.isin(concepts, placement.concepts))
        vectors = placement.concept_vectors[np.searchsorted(placement.concepts, concepts[rows])]
        near[np.ix_(rows, placement.features)] = -cdist(vectors, placement.feature_vectors)
        return Scorer(placement, near, None)
    seeds = np.arange(len(placement.anchors))
    kernel = likeness(knowledge, placement.anchors, concepts)
    expected = ridge.place_concepts(kernel, placement.outputs, seeds)[len(seeds) :]
    # Regression alone puts a broad concept among its relatives: a person among the animals.
    kinds = knowledge.ancestors(placement.anchors)[:, concepts].T @ placement.outputs
    vectors = ridge.unit(ridge.unit(expected) + ridge.unit(kinds))
    rows = np.flatnonzero(vectors.any(1))
    near[np.ix_(rows, placement.features)] = vectors[rows] @ placement.feature_vectors.T
    return Scorer(placement, near, vectors)


def related_outputs(knowledge: Knowledge, anchors: np.ndarray, concepts: np.ndarray) -> np.ndarray:
    """[K, A]: the outputs that are kinds of each concept, or else of its lowest ancestor with any."""
    family, lineages = knowledge.ancestors(anchors).tocsc(), knowledge.ancestors(concepts)
    counts, related = family.sum(0), np.zeros((len(concepts), len(anchors)), np.float32)
    for row, lineage in enumerate(np.split(lineages.indices, lineages.indptr[1:-1])):
        if len(lineage := lineage[counts[lineage] > 0]):
            related[row] = family[:, [lineage[counts[lineage].argmin()]]].toarray()[:, 0]
    return related


def concept_aucs(scores: np.ndarray, shows: Matrix) -> np.ndarray:
    """[K] from `scores` [N, K] and `shows` [K, N]."""
    ranked = percentiles(scores).T
    return np.array([auc(row, np.flatnonzero(own)) for row, own in zip(ranked, shows.toarray(), strict=True)])


def hit_curve(near: np.ndarray, active: np.ndarray, most: int) -> np.ndarray:
    """Hit@k-NN for k from 1 to `most`: the share of the k nearest features that are active, over the images.

    `near` is [F] and `active` is [N, F]. A feature with no place is never active.
    """
    nearest = np.argsort(-near, kind="stable")[:most]
    shares = active[:, nearest].mean(0) * np.isfinite(near[nearest])
    return np.cumsum(shares) / np.arange(1, len(nearest) + 1)
