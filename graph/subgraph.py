"""The edges that a query returns in its column `r`, with their nodes: as arrays, or as a py2neo Subgraph."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
from neo4j import Record, Result

from .. import cypher
from ..errors import SynsightError
from ..threads import groups
from . import answers
from .store import Store, side_by_side

if TYPE_CHECKING:
    import py2neo


@dataclass(frozen=True)
class Arrays:
    keys: list[str]  # of the nodes
    names: list[str]
    vectors: np.ndarray | None  # [nodes, width], zeros for a node that has none
    types: list[str]  # sorted
    edge_index: np.ndarray  # [2, edges], places in `keys`
    edge_type: np.ndarray  # [edges], places in `types`
    edge_weight: np.ndarray  # [edges]


def arrays(
    store: Store, text: str, parameters: Mapping[str, Any], weight: str, embedding: str | None
) -> Arrays:
    """`weight` names an edge property, which is 1 where absent; `embedding` names a node property."""
    by_type = _wrapped(store, "edges", text, {**parameters, "_weight": weight})["by_type"]
    types, starts, ends, weights = zip(*by_type, strict=True)
    pairs = np.stack([np.fromiter(chain(*column), np.int64) for column in (starts, ends)])
    ids, edge_index = np.unique(pairs, return_inverse=True)
    keys, names, vectors = _nodes(store, ids, embedding)
    try:
        edge_weight = np.fromiter(chain(*weights), np.float32)
        matrix = _matrix(vectors) if embedding else None
    except (TypeError, ValueError) as error:
        raise SynsightError(
            "`weight` must name a number on edges, and `embedding` a list of numbers on at least one node."
        ) from error
    edge_type = np.repeat(np.arange(len(types)), [len(each) for each in starts])
    return Arrays(keys, names, matrix, list(types), edge_index.reshape(pairs.shape), edge_type, edge_weight)


def _nodes(store: Store, ids: np.ndarray, embedding: str | None) -> list[list[Any]]:
    """The keys, the names and the vectors."""
    parts = side_by_side(
        lambda part: store.columns("subgraph/nodes", ids=part.tolist(), embedding=embedding),
        groups(ids, 15_000),
    )
    columns = [list(chain(*(part[name] for part in parts))) for name in ("keys", "names", "vectors")]
    if len(columns[0]) < len(ids):
        raise SynsightError("Nodes of the subgraph were deleted while it was read; ask for it again.")
    return columns


def py2neo_subgraph(store: Store, text: str, parameters: Mapping[str, Any]) -> "py2neo.Subgraph":
    """A copy that is bound to no server, so nothing done to it reaches the graph. Embeddings are left out."""
    from py2neo import Node, Relationship, Subgraph

    found = _wrapped(store, "entities", text, parameters)
    nodes = {node.element_id: Node(*node.labels) for node in found["nodes"]}
    for node in found["nodes"]:
        nodes[node.element_id].update(answers.properties(node))
    edges = [
        Relationship(nodes[e.nodes[0].element_id], e.type, nodes[e.nodes[1].element_id])
        for e in found["edges"]
    ]
    for copy, edge in zip(edges, found["edges"], strict=True):
        copy.update(answers.properties(edge))
    return Subgraph(nodes.values(), edges)


def _wrapped(store: Store, name: str, text: str, parameters: Mapping[str, Any]) -> Record:
    query = cypher.load(f"subgraph/{name}", edges=text.strip().removesuffix(";"))
    try:
        (found,) = answers.run(store, query, parameters, False, list)
    except SynsightError as error:
        answers.run(
            store, text, parameters, False, Result.keys
        )  # a mistake's position in the user's own text
        raise SynsightError(
            f"Return edges, or lists of them, as `r`, as in MATCH ()-[r]->() RETURN r. {error}"
        ) from error
    if not found[0]:
        raise SynsightError("The subgraph is empty: the query returns no edge.")
    return found


def _matrix(vectors: list[list[float]]) -> np.ndarray:
    present = [at for at, vector in enumerate(vectors) if vector]
    matrix = np.zeros((len(vectors), max(len(vectors[at]) for at in present)), np.float32)
    matrix[present] = [vectors[at] for at in present]
    return matrix
