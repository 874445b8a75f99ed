"""The knowledge graph as PyG's `Data`, which is what every aligner reads."""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch_geometric.data import Data

from .knowledge import Knowledge, Matrix, links, present

SPELT_AS = "SPELT_AS"  # from a synset to each term that spells one of its lemmas; no such edge is stored
LEMMA = 2
_WORD = re.compile(r"([a-z]{2,}?)s?\b")  # less a plural's s


def knowledge_graph(
    edges: Mapping[str, Matrix],
    synsets: np.ndarray,
    texts: Mapping[int, tuple[str, str]] | None = None,
    **more: Any,
) -> Data:
    """From a [nodes, nodes] matrix of weights for each type of edge. `synsets` [nodes] marks WordNet's nodes.

    `texts` has lemmas and definitions, whose words become the sparse `x`. `more` are further attributes.
    """
    types = sorted(name for name, matrix in edges.items() if matrix.nnz)
    parts = [edges[name].tocoo() for name in types]
    none = np.empty(0, np.int64)
    heads, tails = (
        np.concatenate([none, *(p.row for p in parts)]),
        np.concatenate([none, *(p.col for p in parts)]),
    )
    return Data(
        x=_bag_of_words(tuple((texts or {}).items()), len(synsets)),
        edge_index=torch.from_numpy(np.stack([heads, tails])),
        edge_type=torch.from_numpy(np.repeat(np.arange(len(types)), [part.nnz for part in parts] or 0)),
        edge_weight=torch.from_numpy(np.concatenate([none, *(part.data for part in parts)])).float(),
        num_nodes=len(synsets),
        types=types,
        synset=torch.from_numpy(synsets),
        **more,
    )


def matrices(graph: Data) -> Knowledge:
    """The same edges by their role. WordNet and ConceptNet both have IS_A, and only the ends tell whose."""
    size, synset = len(graph.synset), graph.synset.numpy()
    (heads, tails), kinds, weights = (
        np.asarray(graph.edge_index),
        graph.edge_type.numpy(),
        graph["edge_weight"].numpy(),
    )
    left = np.ones(len(heads), bool)

    def take(name: str, ends: np.ndarray | bool = True) -> Matrix:
        chosen = left & ends & (kinds == (graph.types.index(name) if name in graph.types else -1))
        left[chosen] = False
        return links(heads[chosen], tails[chosen], size, weights[chosen])

    wordnet, others = synset[heads] & synset[tails], np.flatnonzero(~synset)
    return Knowledge(
        is_a=present(take("IS_A", wordnet)),
        has_part=present(take("HAS_PART", wordnet)),
        words=present(Matrix(take(SPELT_AS) + links(others, others, size))),
        means=present(take("MEANS", ~synset[heads] & synset[tails])),
        relations={name: rest for name in graph.types if (rest := take(name)).nnz},
    )


@lru_cache(maxsize=1)  # Each job of a notebook reads the same glosses.
def _bag_of_words(texts: tuple[tuple[int, tuple[str, str]], ...], nodes: int) -> Tensor:
    """[nodes, words]: LEMMA for each word of a node's lemmas, and 1 for each other word of its definition."""
    found = [_WORD.findall(text.lower()) for _, pair in texts for text in pair]
    words, vocabulary = pd.factorize(np.array(list(chain(*found)), object))
    rows = np.repeat(np.arange(len(found)), list(map(len, found)) or 0)
    node, shape = np.array([at for at, _ in texts], np.int64)[rows // 2], (nodes, len(vocabulary))
    lemmas, definitions = (
        present(Matrix((np.ones(own.sum()), (node[own], words[own])), shape=shape))
        for own in (rows % 2 == 0, rows % 2 == 1)
    )
    return sparse_tensor(Matrix(definitions.maximum(LEMMA * lemmas)))


def sparse_tensor(matrix: Matrix) -> Tensor:
    entries = matrix.sorted_indices().tocoo()
    index = torch.from_numpy(np.stack([entries.row, entries.col])).long()
    values = torch.from_numpy(entries.data).float()
    return torch.sparse_coo_tensor(index, values, matrix.shape, is_coalesced=True, check_invariants=False)
