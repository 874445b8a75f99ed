"""Scoring a concept that the network has no output for, from the features near it."""

from dataclasses import dataclass

import numpy as np
from scipy import special
from scipy.spatial.distance import cdist

from . import ridge
from .kernel import concept_kernel
from .knowledge import Knowledge, Matrix
from .recipes import JointEmbedding

NEAREST = 20  # features that vote under the paper's recipe
FOCUS = 7.0  # the inverse temperature of the softmax that draws an image towards the outputs near it
REFERENCES = 500  # synsets, spread over WordNet, that a concept is compared with
SAME = 0.95  # the cosine above which two concepts rank images alike
RELATED = 0.3  # the kernel value from which two concepts may well look alike
MOST_CONFUSED = 0.02  # the share of references that may rank images as the concept does, though unrelated


@dataclass(frozen=True)
class Scorer:
    """K concepts in an aligned space."""

    embedding: JointEmbedding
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
        outputs = self.embedding.outputs
        images = ridge.unit(standard[:, self.embedding.features] @ self.embedding.feature_vectors)
        return ridge.unit(special.softmax(FOCUS * images @ outputs.T, 1) @ outputs) @ self.vectors.T


def scorer(
    embedding: JointEmbedding,
    knowledge: Knowledge,
    concepts: np.ndarray,
    features: int,
    recipe: str,
    trusted: np.ndarray,
) -> Scorer:
    """The default embeds any concept, from the anchors among `trusted`. The paper's has only its own."""
    near = np.full((len(concepts), features), -np.inf, np.float32)
    if recipe == "paper":
        rows = np.flatnonzero(np.isin(concepts, embedding.concepts))
        vectors = embedding.concept_vectors[np.searchsorted(embedding.concepts, concepts[rows])]
        near[np.ix_(rows, embedding.features)] = -cdist(vectors, embedding.feature_vectors)
        return Scorer(embedding, near, None)
    vectors = _vectors(embedding, knowledge, concepts, trusted)
    rows = np.flatnonzero(vectors.any(1))
    near[np.ix_(rows, embedding.features)] = vectors[rows] @ embedding.feature_vectors.T
    return Scorer(embedding, near, vectors)


def is_confused(embedding: JointEmbedding, knowledge: Knowledge, concept: int, trusted: np.ndarray) -> bool:
    """Whether the default ranks images for `concept` as it does for many unrelated synsets.

    Few outputs span few directions, so that pizza and snow get one vector. A concept that covers some of the
    outputs, and not all, is told apart by those.
    """
    anchors = embedding.anchors[np.isin(embedding.anchors, trusted)]
    if concept in anchors or 0 < knowledge.ancestors(anchors)[:, [concept]].sum() < len(anchors):
        return False
    synsets = np.flatnonzero(knowledge.is_a.sum(1))
    sample = synsets[:: max(len(synsets) // REFERENCES, 1)]
    vectors = _vectors(embedding, knowledge, np.r_[concept, sample], trusted)
    same = sample[vectors[1:] @ vectors[0] > SAME]
    unrelated = same[concept_kernel(knowledge, np.array([concept]), same)[1:, 0] < RELATED]
    return len(unrelated) > MOST_CONFUSED * len(sample)


def _vectors(
    embedding: JointEmbedding, knowledge: Knowledge, concepts: np.ndarray, trusted: np.ndarray
) -> np.ndarray:
    """[K, D] unit vectors, or zeros for a concept that is like no trusted anchor."""
    seeds = np.isin(embedding.anchors, trusted)
    anchors, outputs = embedding.anchors[seeds], embedding.outputs[seeds]
    if not len(anchors):
        return np.zeros((len(concepts), outputs.shape[1]), np.float32)
    kernel = concept_kernel(knowledge, anchors, concepts)
    expected = ridge.embed_concepts(kernel, outputs, np.arange(len(anchors)))[len(anchors) :]
    # Regression alone puts a broad concept among its relatives: a person among the animals.
    kinds = knowledge.ancestors(anchors)[:, concepts].T @ outputs
    return ridge.unit(ridge.unit(expected) + ridge.unit(kinds))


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
    from sklearn.metrics import roc_auc_score

    return np.array([roc_auc_score(own, row) for own, row in zip(shows.toarray(), scores.T, strict=True)])


def hit_curve(near: np.ndarray, active: np.ndarray, most: int) -> np.ndarray:
    """Hit@k-NN for k from 1 to `most`: the share of the k nearest features that are active, over the images.

    `near` is [F] and `active` is [N, F]. A feature with no place is never active.
    """
    nearest = np.argsort(-near, kind="stable")[:most]
    shares = active[:, nearest].mean(0) * np.isfinite(near[nearest])
    return np.cumsum(shares) / np.arange(1, len(nearest) + 1)
