"""How alike two concepts are, from their places in WordNet and ConceptNet. No name or gloss is read."""

from collections.abc import Iterator

import numpy as np

from .knowledge import Knowledge, Matrix, present, spread

ROWS = 1000  # profiles held at once
FAINT = 0.03  # a second neighbour that weighs less is dropped, which keeps profiles sparse


def likeness(knowledge: Knowledge, anchors: np.ndarray, others: np.ndarray) -> np.ndarray:
    """[A + len(others), A]: a kernel, the mean cosine of the profiles of every concept and each anchor."""
    profiles = list(_profiles(knowledge, anchors))
    # What few anchors share says more. Ancestors are exempt, as the broad ones are what looks alike.
    rarity = [
        np.log((len(anchors) + 1) / np.maximum(present(p).sum(0), 1), dtype=np.float32) for p in profiles
    ]
    rarity[0] = np.ones(knowledge.size, np.float32)
    columns = [Matrix(_unit(profile, weight).T) for profile, weight in zip(profiles, rarity, strict=True)]
    used = max(1, sum(column.nnz > 0 for column in columns))

    def against_anchors(rows: Iterator[Matrix] | list[Matrix]) -> np.ndarray:
        parts = zip(rows, rarity, columns, strict=True)
        return (
            np.sum([Matrix(_unit(row, weight) @ column).toarray() for row, weight, column in parts], 0) / used
        )

    blocks = (_profiles(knowledge, others[start : start + ROWS]) for start in range(0, len(others), ROWS))
    return np.vstack([against_anchors(profiles), *map(against_anchors, blocks)])


def _profiles(knowledge: Knowledge, concepts: np.ndarray) -> Iterator[Matrix]:
    """Several views of each concept, each [len(concepts), size]."""
    is_a, related = knowledge.is_a, knowledge.related
    itself = knowledge.pick(concepts)
    itself = Matrix(itself + itself @ knowledge.means)

    def near(synsets: Matrix) -> Matrix:
        terms = synsets @ knowledge.words
        return Matrix(terms + terms @ related)

    def kinds(terms: Matrix) -> Matrix:
        """Terms seldom match exactly; what they are kinds of does."""
        return spread(Matrix(terms @ knowledge.means), is_a, 0.6, 3)

    yield spread(itself, is_a, 1.0)
    yield spread(itself, is_a, 0.7)
    yield spread(Matrix(itself + itself @ (knowledge.has_part + knowledge.has_part.T)), is_a, 0.7, 5)
    yield (first := near(itself))
    yield kinds(first)
    second = Matrix(first.multiply(1 / np.maximum(related.sum(1), 1)) @ related)
    yield kinds(Matrix(first + second.multiply(second > FAINT)))
    yield kinds(near(spread(itself, is_a, 0.4, 2)))
    yield kinds(near(spread(itself, Matrix(is_a.T), 0.5, 2)))


def _unit(profile: Matrix, weight: np.ndarray) -> Matrix:
    weighted = Matrix(profile.sqrt().multiply(weight))  # pyright: ignore[reportAttributeAccessIssue]
    length = np.sqrt(weighted.multiply(weighted).sum(1))
    return Matrix(weighted.multiply(1 / np.maximum(length, 1e-9)[:, None]), dtype=np.float32)
