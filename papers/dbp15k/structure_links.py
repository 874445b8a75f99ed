"""Two graphs as links, and the squares that matches between them close.

A square is a link from a to i in one graph and a link from b to j in the other. If a matches b, it speaks
for matching i with j.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

MOST_SQUARES = 10_000_000  # bounds time and memory: two hubs alone can make a million


@dataclass(frozen=True)
class Links:
    """Each triple, once in each direction. A relation and its inverse are two relations."""

    nodes: int
    relations: int
    source: np.ndarray  # [L]
    relation: np.ndarray  # [L] numbered from the most frequent
    target: np.ndarray  # [L]

    @staticmethod
    def of(nodes: int, triples: np.ndarray) -> "Links":
        triples = np.unique(np.asarray(triples, dtype=np.int64).reshape(-1, 3), axis=0)
        head, relation, tail = triples[triples[:, 0] != triples[:, 2]].T
        _, relation, uses = np.unique(relation, return_inverse=True, return_counts=True)
        relation = 2 * np.argsort(np.argsort(-uses, kind="stable"))[relation]
        return Links(
            nodes, 2 * len(uses), np.r_[head, tail], np.r_[relation, relation + 1], np.r_[tail, head]
        )


@dataclass(frozen=True)
class Pairs:
    """Possible matches, each with its probability."""

    left: np.ndarray  # [P] nodes of the first graph
    right: np.ndarray  # [P] nodes of the second
    probability: np.ndarray  # [P]

    def where(self, chosen: np.ndarray) -> "Pairs":
        return Pairs(self.left[chosen], self.right[chosen], self.probability[chosen])


def squares(links: Links, pairs: Pairs, pool: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each square that starts at a pair and ends within one pool: the pair, the left link and the right link.

    `pool` [nodes] is 0 or 1, or -1 for a node at which no square ends. Past MOST_SQUARES, the pairs that
    make the most squares for their probability are left out.
    """
    usable = np.flatnonzero(pool[links.target] >= 0)
    row = 2 * links.source[usable] + pool[links.target[usable]]
    leaving = sparse.csr_array((np.ones(len(row), bool), (row, usable)), (2 * links.nodes, len(links.source)))
    count = np.bincount(row, minlength=2 * links.nodes).reshape(-1, 2)
    cost = (count[pairs.left] * count[pairs.right]).sum(1)
    order = np.argsort(cost / pairs.probability, kind="stable")
    affordable = np.sort(order[np.cumsum(cost[order]) <= MOST_SQUARES])

    pair, within = np.repeat(affordable, 2), np.tile([0, 1], len(affordable))
    row, left = leaving[2 * pairs.left[pair] + within].tocoo().coords
    pair, within = pair[row], within[row]
    row, right = leaving[2 * pairs.right[pair] + within].tocoo().coords
    return pair[row], left[row], right
