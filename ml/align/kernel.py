"""A kernel between concepts, from their places in WordNet and ConceptNet. No text is compared."""

from collections.abc import Iterable, Iterator
from functools import reduce

import numpy as np

from .knowledge import Knowledge, Matrix, present, spread

ROWS = 1000  # profiles held at once
FAINT = 0.03  # a second neighbour that weighs less is dropped, which keeps profiles sparse
WEIGHTS = np.array([1, 1, 2, 1, 1, 2, 1, 1], np.float32)  # of the profiles, in their order


def concept_kernel(knowledge: Knowledge, anchors: np.ndarray, others: np.ndarray) -> np.ndarray:
    """[A + len(others), A]: a kernel, the mean cosine of the profiles of every concept and each anchor."""
    profiles = list(_profiles(knowledge, anchors))
    # Weigh by inverse document frequency, except for ancestors: the broad ones predict appearance well.
    shared = [np.maximum(present(profile).sum(0), 1) for profile in profiles]
    rarity = [np.ones(knowledge.size), *(np.log((len(anchors) + 1) / count) for count in shared[1:])]
    weights = WEIGHTS / WEIGHTS[[profile.nnz > 0 for profile in profiles]].sum()
    columns = [Matrix(_unit(*pair).T) for pair in zip(profiles, rarity, strict=True)]

    def against_anchors(rows: Iterable[Matrix]) -> np.ndarray:
        parts = zip(rows, rarity, columns, weights, strict=True)
        products = (
            weight * Matrix(_unit(row, rare) @ column).toarray() for row, rare, column, weight in parts
        )
        return reduce(np.add, products)

    blocks = (_profiles(knowledge, others[start : start + ROWS]) for start in range(0, len(others), ROWS))
    return np.vstack([against_anchors(profiles), *map(against_anchors, blocks)])


def _profiles(knowledge: Knowledge, concepts: np.ndarray) -> Iterator[Matrix]:
    """Several views of each concept, each [len(concepts), size]."""
    is_a, related, words = knowledge.is_a, knowledge.related, knowledge.words
    itself = knowledge.pick(concepts)
    itself = Matrix(itself + itself @ knowledge.means)

    def near(synsets: Matrix) -> Matrix:
        terms = synsets @ words
        return Matrix(terms + terms @ related)

    def kinds(terms: Matrix) -> Matrix:
        """Terms seldom match exactly; what they are kinds of does."""
        return spread(Matrix(terms @ knowledge.means), is_a, 0.6, 3)

    def shared_out(rows: Matrix, edges: Matrix) -> Matrix:
        return Matrix(rows.multiply(1 / np.maximum(edges.sum(1), 1)) @ edges)

    used, first = np.unique(itself.indices), near(itself)
    second = shared_out(first, related)
    two_hops = Matrix(first + second.multiply(second > FAINT))
    yield present(Matrix(itself[:, used] @ knowledge.ancestors(used)))
    yield spread(Matrix(itself + itself @ (knowledge.has_part + knowledge.has_part.T)), is_a, 0.7, 5)
    senses = shared_out(Matrix(itself @ words), Matrix(words.T))  # all that its terms can mean
    yield spread(Matrix(itself + senses), is_a, 0.7, 6)
    yield kinds(first)
    yield two_hops
    yield kinds(two_hops)
    yield kinds(near(spread(itself, is_a, 0.4, 2)))
    yield kinds(near(spread(itself, Matrix(is_a.T), 0.5, 2)))


def _unit(profile: Matrix, weight: np.ndarray) -> Matrix:
    weighted = Matrix(profile.sqrt().multiply(weight))  # pyright: ignore[reportAttributeAccessIssue]
    length = np.sqrt(weighted.multiply(weighted).sum(1))
    return Matrix(weighted.multiply(1 / np.maximum(length, 1e-9)[:, None]), dtype=np.float32)
