"""The transitive closure of a hierarchy."""

import numpy as np
from scipy import sparse


def ancestors(parents: sparse.csr_array, nodes: np.ndarray | None = None) -> sparse.csr_array:
    """[len(nodes), n]: 1 for each node itself and for everything above it. `nodes` defaults to all n.

    `parents` [n, n] is positive for each edge from a child (row) to a parent (column). Cycles are fine.
    """
    size = len(parents.indptr) - 1
    nodes = np.arange(size) if nodes is None else nodes
    ones, rows = np.ones(len(nodes), np.float32), np.arange(len(nodes))
    found = front = sparse.csr_array((ones, (rows, nodes)), shape=(len(nodes), size))
    while front.nnz:
        reached = sparse.csr_array(front @ parents > 0, dtype=np.float32)
        front = sparse.csr_array(reached > found, dtype=np.float32)
        found = found + front
    return sparse.csr_array(found)
