import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.csgraph import shortest_path

from synsight.ml.closure import ancestors

NODE = st.integers(0, 11)


@given(st.lists(st.tuples(NODE, NODE), max_size=25), st.lists(NODE, max_size=5))
def test_ancestors_are_all_that_a_path_reaches_even_through_cycles(edges, nodes):
    dense = np.zeros((12, 12), np.float32)
    for child, parent in edges:
        dense[child, parent] = 1
    reached, nodes = np.isfinite(shortest_path(dense)), np.array(nodes, np.int64)
    assert np.array_equal(ancestors(sparse.csr_array(dense)).toarray(), reached)
    assert np.array_equal(ancestors(sparse.csr_array(dense), nodes).toarray(), reached[nodes])
