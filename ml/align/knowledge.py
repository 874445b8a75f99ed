"""WordNet and ConceptNet as sparse matrices over one numbering of their concepts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from .. import closure

Matrix = sparse.csr_array


@dataclass(frozen=True)
class Knowledge:
    """Each matrix is [concepts, concepts], from head to tail."""

    is_a: Matrix  # synset to parent
    has_part: Matrix  # synset to part
    words: Matrix  # synset to each term that spells one of its lemmas; term to itself
    means: Matrix  # term to its usual synset
    relations: dict[str, Matrix]  # all other weighted edges, such as ConceptNet's, by type

    @property
    def size(self) -> int:
        return self.is_a.shape[0]  # pyright: ignore[reportOptionalSubscript]

    @cached_property
    def related(self) -> Matrix:
        """1 between terms that any relation joins, either way."""
        total = sum(self.relations.values(), links([], [], self.size))
        return present(total + total.T)

    def pick(self, concepts: np.ndarray) -> Matrix:
        """[len(concepts), size]: a row for each, to multiply by the relations."""
        ones, rows = np.ones(len(concepts), np.float32), np.arange(len(concepts))
        return Matrix((ones, (rows, concepts)), shape=(len(concepts), self.size))

    def ancestors(self, concepts: np.ndarray) -> Matrix:
        """[len(concepts), size]: 1 for the concept itself and for all that it is a kind of."""
        return closure.ancestors(self.is_a, concepts)

    def with_children(self, parents: np.ndarray) -> "Knowledge":
        """With a further concept for each of `parents`, which is a kind of that one, or of nothing for -1."""
        size, linked = self.size + len(parents), np.flatnonzero(parents >= 0)

        def grown(matrix: Matrix) -> Matrix:
            matrix = matrix.copy()
            matrix.resize((size, size))
            return matrix

        return Knowledge(
            Matrix(grown(self.is_a) + links(self.size + linked, parents[linked], size)),
            grown(self.has_part),
            grown(self.words),
            grown(self.means),
            {name: grown(edges) for name, edges in self.relations.items()},
        )


def links(
    heads: np.ndarray | list, tails: np.ndarray | list, size: int, weights: np.ndarray | list | None = None
) -> Matrix:
    values = np.ones(len(heads), np.float32) if weights is None else np.asarray(weights, np.float32)
    return Matrix((values, (np.asarray(heads, np.int32), np.asarray(tails, np.int32))), shape=(size, size))


def present(matrix: Matrix) -> Matrix:
    return Matrix(matrix > 0, dtype=np.float32)


def spread(start: Matrix, edges: Matrix, decay: float, hops: int = 30) -> Matrix:
    """`start`, and what it reaches along `edges`, fading by `decay` at each hop."""
    total = front = start
    for _ in range(hops):  # bounded, as a user can draw a cycle
        front = Matrix(front @ edges * decay)
        if not front.nnz:
            break
        total = total.maximum(front)
    return Matrix(total)
