"""Scoring a concept that the network has no output for, from the features near it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy import special
from scipy.spatial.distance import cdist
from torch_geometric.data import Data

from ..vectors import unit
from .default import STRUCTURE, Anchors
from .knowledge import Knowledge, Matrix
from .recipes import JointEmbedding
from .views import Paths

NEAREST = 20  # features that vote in a Euclidean space, such as the paper's
FOCUS = 7.0  # the inverse temperature of the softmax that draws an image towards the outputs near it
REFERENCES = 500  # synsets, spread over WordNet, that a concept is compared with
SAME = 0.95  # the cosine above which two concepts rank images alike
RELATED = 0.3  # the kernel value from which two concepts may well look alike
REMOTE = 0.2  # a kernel value below this means that two concepts share only the top of WordNet
MOST_CONFUSED = 0.02  # the share of references that may rank images as the concept does, though unrelated


@dataclass(frozen=True)
class Space:
    """An alignment at work. It has a place for the concepts that were embedded, and no other."""

    embedding: JointEmbedding
    features: int  # of the model, with or without a place
    similarity: str
    graph: Data

    def vectors(self, concepts: np.ndarray) -> np.ndarray:
        """[K, D], with zeros for a concept that has no place."""
        stored, table = self.embedding.concepts, self.embedding.concept_vectors
        vectors, rows = np.zeros((len(concepts), table.shape[1]), np.float32), np.isin(concepts, stored)
        vectors[rows] = table[np.searchsorted(stored, concepts[rows])]
        return vectors

    def nearness(self, concepts: np.ndarray) -> np.ndarray:
        """[F, K], higher for nearer, and -inf where the feature or the concept has no place.

        The concepts nearest to a feature are its candidate names. Any number may be given, -1 too.
        """
        return self.scorer(concepts).near.T

    def scorer(self, concepts: np.ndarray) -> "Scorer":
        vectors, features = self.vectors(concepts), self.embedding.feature_vectors
        near, rows = (
            np.full((len(concepts), self.features), -np.inf, np.float32),
            np.flatnonzero(vectors.any(1)),
        )
        cells = np.ix_(rows, self.embedding.features)
        if self.similarity == "euclidean":
            near[cells] = -cdist(vectors[rows], features)
            return Scorer(self.embedding, near, None)
        vectors = unit(vectors)
        near[cells] = vectors[rows] @ unit(features).T
        return Scorer(self.embedding, near, vectors)

    def is_remote(self, concept: int, anchors: np.ndarray) -> bool:
        """Whether it is related to no anchor, by the graph's edges alone. Any edge of a user's relates."""
        paths, wanted, synsets = self._paths, torch.tensor([concept]), self.graph.synset.numpy()
        # ConceptNet's relations join terms only.
        own = [name for name, edges in paths.knowledge.relations.items() if abs(edges + edges.T)[synsets].nnz]
        heard = Anchors(paths, torch.from_numpy(anchors), [*STRUCTURE, *own])
        fixed, each = heard.shares(dict.fromkeys(own, 0) | STRUCTURE), torch.eye(len(anchors))
        if heard.gather(wanted, fixed, each).max() >= REMOTE:
            return False
        return not heard.gather(wanted, (fixed == 0).float(), each).any()

    @cached_property
    def _paths(self) -> Paths:
        return Paths(self.graph)


@dataclass(frozen=True)
class OpenSpace(Space):
    """The default's, which places any concept of the graph from the anchors among `trusted`."""

    weights: Mapping[str, float] | None  # of the views; None for an alignment that learnt none
    trusted: np.ndarray

    def vectors(self, concepts: np.ndarray) -> np.ndarray:
        seeds = np.isin(self.embedding.anchors, self.trusted)
        outputs, known = self.embedding.outputs[seeds], (concepts >= 0) & (concepts < self._knowledge.size)
        vectors = np.zeros((len(concepts), outputs.shape[1]), np.float32)
        if not (len(outputs) and known.any()):
            return vectors
        heard = self._heard
        weights = (
            torch.tensor([self.weights[name] for name in heard.views])
            if self.weights
            else heard.shares(STRUCTURE)
        )
        expected = heard.regress(torch.from_numpy(concepts[known]), weights, torch.from_numpy(outputs))
        # Regression alone puts a broad concept among its relatives: a person among the animals.
        kinds = self._knowledge.ancestors(self._anchors)[:, concepts[known]].T @ outputs
        vectors[known] = unit(unit(expected.numpy()) + unit(kinds))
        return vectors

    def is_confused(self, concept: int) -> bool:
        """Whether images are ranked for `concept` as they are for many unrelated synsets.

        Few outputs span few directions, so that pizza and snow get one vector. A concept that covers some of
        the outputs, and not all, is told apart by those.
        """
        anchors, knowledge = self._anchors, self._knowledge
        if concept in anchors or 0 < knowledge.ancestors(anchors)[:, [concept]].sum() < len(anchors):
            return False
        synsets = np.flatnonzero(knowledge.is_a.sum(1))
        sample = synsets[:: max(len(synsets) // REFERENCES, 1)]
        vectors = self.vectors(np.r_[concept, sample])
        same = torch.from_numpy(sample[vectors[1:] @ vectors[0] > SAME])
        heard = Anchors(self._paths, torch.tensor([concept]), STRUCTURE)
        unrelated = heard.gather(same, heard.shares(STRUCTURE), torch.ones(1, 1)) < RELATED
        return int(unrelated.sum()) > MOST_CONFUSED * len(sample)

    @cached_property
    def _anchors(self) -> np.ndarray:
        return self.embedding.anchors[np.isin(self.embedding.anchors, self.trusted)]

    @property
    def _knowledge(self) -> Knowledge:
        return self._paths.knowledge

    @cached_property
    def _heard(self) -> Anchors:
        return Anchors(self._paths, torch.from_numpy(self._anchors), self.weights or STRUCTURE)


@dataclass(frozen=True)
class Scorer:
    """K concepts in an aligned space."""

    embedding: JointEmbedding
    near: np.ndarray  # [K, F], higher for nearer, and -inf where the concept or the feature has no place
    vectors: np.ndarray | None  # [K, D]; None in a Euclidean space

    def scores(self, standard: np.ndarray) -> np.ndarray:
        """[N, K] from standardised features [N, F].

        By default an image lies at the sum of its features' vectors. It is drawn towards the outputs near it
        (Norouzi et al. 2014), and scores its cosine with the concept.
        """
        if self.vectors is None:
            nearest = np.argsort(np.argsort(-self.near, axis=1), axis=1) < NEAREST
            return standard @ (nearest & np.isfinite(self.near)).T / NEAREST
        outputs = unit(self.embedding.outputs)
        images = unit(standard[:, self.embedding.features] @ self.embedding.feature_vectors)
        return unit(special.softmax(FOCUS * images @ outputs.T, 1) @ outputs) @ self.vectors.T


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
