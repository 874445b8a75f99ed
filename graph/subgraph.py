"""The edges that a query returns in its column `r`, with their nodes: as arrays, or as a py2neo Subgraph."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from neo4j import Record, Result

from .. import cypher
from ..core.threads import groups
from ..errors import SynsightError
from . import answers
from .store import Store, side_by_side

if TYPE_CHECKING:
    import py2neo
    from torch_geometric.data import Data

T = TypeVar("T")
_NOT_NUMBERS = "`weight` must name a number on edges, and `embedding` a list of numbers on at least one node."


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

    def read(ends: Record, rest: Iterator[Record]) -> Arrays:
        pairs = np.fromiter(chain(*ends["groups"]), np.int64)
        ids, edge_index = _numbered(np.stack(np.divmod(pairs, 2**32)))
        keys, names, vectors = _nodes(store, ids, embedding)
        weights = _filled(chain(*next(rest)["groups"]), 1)
        try:
            edge_weight, matrix = np.fromiter(weights, np.float32), _matrix(vectors) if embedding else None
        except (TypeError, ValueError) as error:
            raise SynsightError(_NOT_NUMBERS) from error
        types = ends["types"]
        edge_type = np.repeat(np.arange(len(types)), list(map(len, ends["groups"])))
        return Arrays(
            _filled(keys, ""), _filled(names, ""), matrix, types, edge_index, edge_type, edge_weight
        )

    return _wrapped(store, "edges", text, {**parameters, "_weight": weight}, read)


def _numbered(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values and each value's place among them, five times as fast as np.unique.

    The table of places is as long as the largest id, but only the pages that are written take memory.
    """
    ordered = np.sort(values, axis=None)
    distinct = ordered[np.diff(ordered, prepend=-1) > 0]
    places = np.empty(distinct[-1] + 1, np.int64)
    places[distinct] = np.arange(len(distinct))
    return distinct, places[values]


def _filled(values: Iterable[Any], absent: Any) -> list[Any]:
    return [absent if value is None else value for value in values]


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

    found = _wrapped(store, "entities", text, parameters, lambda first, _: first)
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


def _wrapped(
    store: Store,
    name: str,
    text: str,
    parameters: Mapping[str, Any],
    read: Callable[[Record, Iterator[Record]], T],
) -> T:
    """Run the user's query inside cypher/subgraph/`name`, and pass `read` the first row and the others."""
    query, started = cypher.load(f"subgraph/{name}", edges=answers.as_subquery(text)), False

    def rows(result: Result) -> T:
        nonlocal started
        first, started = next(rest := iter(result)), True
        if not first[0]:
            raise SynsightError("The subgraph is empty: the query returns no edge.")
        return read(first, rest)

    try:
        return answers.run(store, query, parameters, rows)
    except SynsightError as error:
        if started:
            raise
        answers.check(store, text, parameters)  # reports a mistake by its position in the user's own text
        raise SynsightError(
            f"Return edges, or lists of them, as `r`, as in MATCH ()-[r]->() RETURN r. {error}"
        ) from error


def _matrix(vectors: list[list[float] | None]) -> np.ndarray:
    present = {at: vector for at, vector in enumerate(vectors) if vector}
    matrix = np.zeros((len(vectors), max(map(len, present.values()))), np.float32)
    matrix[list(present)] = list(present.values())
    return matrix


def pyg_data(
    store: Store, text: str, parameters: Mapping[str, Any], weight: str, embedding: str | None
) -> "Data":
    """`arrays`, as PyG's models take them."""
    import torch
    from torch_geometric.data import Data

    found = arrays(store, text, parameters, weight, embedding)
    return Data(
        x=None if found.vectors is None else torch.from_numpy(found.vectors),
        edge_index=torch.from_numpy(found.edge_index),
        edge_type=torch.from_numpy(found.edge_type),
        edge_weight=torch.from_numpy(found.edge_weight),
        num_nodes=len(found.keys),
        key=found.keys,
        name=found.names,
        types=found.types,
    )
