"""Make the graph hold a `Change`, whole or not at all, writing only what differs.

New nodes and their edges go in first, in batches, under the label Staged, which no query matches. One
transaction then gives them their labels and changes what was there before. So that transaction stays small,
nodes keep their identity, and what users added to them is left alone.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import repeat
from operator import call
from typing import Any

import numpy as np

from ..core.progress import progress
from ..core.threads import groups, one_ahead
from . import schema
from .change import Change, Columns, Edges, Nodes, Part, Properties
from .store import Store, Transaction, side_by_side
from .stored_edges import StoredEdges, pair_numbers

# Rows a statement. A small transaction stays in the processor's cache, and dies before a garbage collection.
NODES, EDGES, IDS = 1_000, 3_000, 20_000
CELLS = 20_000  # rows times columns
_LABELS = {"labels": ":".join(label for label in schema.PROPERTIES if label != "Staged")}


@dataclass
class Pending:
    """The statements that switch the graph to a staged change."""

    statements: list[tuple[str, dict[str, str], dict[str, Any]]] = field(default_factory=list)
    first: bool = False  # whether the scope was empty
    labels: set[str] = field(default_factory=set)  # of the change's nodes
    nodes: int = 0  # how many of the change's nodes and edges the graph will then hold
    edges: int = 0

    def add(self, name: str, parts: dict[str, str], /, **parameters: Any) -> None:
        self.statements.append((name, parts, parameters))

    def switch(self, transaction: Transaction) -> None:
        for name, parts, parameters in self.statements:
            transaction.run(name, parts, **parameters)


def stage(store: Store, change: Change) -> Pending:
    """Write what can be written unseen. The caller holds the write lock."""
    return stage_parts(store, change.scope, change.sources, [*change.nodes, *change.edges], change.complete)


def stage_parts(
    store: Store,
    scope: str,
    sources: Sequence[str],
    parts: Iterable[Part],
    complete: bool = True,
    columns: Sequence[str] = (),
) -> Pending:
    """`stage`, for a change too large to hold or slow to make: each part is made while the last is written.

    Nodes come before their edges, and may come again with more properties. Edges of one type and source may
    come in several parts, but no pair in two. `columns` are the properties of the scope's images that an
    earlier ingest took from a table, and that therefore are not the user's.
    """

    def batches() -> Iterator[Callable[[], None]]:
        for part in one_ahead(parts):
            if isinstance(part, Nodes):
                draft.add_nodes(part)
            elif isinstance(part, Properties):
                draft.add_properties(part)
            else:
                yield from draft.add_edges(part)

    with progress("Writing to Neo4j", unit=" items", unit_scale=True) as bar:
        draft = _Draft(store, scope, sources, bar.update)
        side_by_side(call, batches())
    return draft.finish(complete, columns)


def find(store: Store, keys: list[str]) -> dict[str, int]:
    """The node id of each of these keys that the graph has."""
    ids: dict[str, int] = {}
    for part in groups(keys, IDS):
        found = store.columns("writer/find", keys=part)
        ids.update(zip(found["keys"], found["ids"], strict=True))
    return ids


def discard(transaction: Transaction, scope: str) -> None:
    """Take every node of a scope out of the graph. The next sweep deletes them."""
    transaction.run("writer/discard", _LABELS, scope=scope)


def add_indexes(store: Store, labels: Iterable[str]) -> None:
    """Call this after the switch: filling an index at once is faster than keeping it up under a load."""
    for label in sorted(labels):
        for name in schema.INDEXES.get(label, ()):
            store.write("writer/index", {"label": label, "property": name})


class _Draft:
    def __init__(self, store: Store, scope: str, sources: Sequence[str], done: Callable[[int], Any]) -> None:
        found = store.columns("writer/scope", scope=scope)
        self._store, self._done = store, done
        self._pending = Pending(first=not found["ids"], nodes=len(found["ids"]))
        self._ids: dict[str, int] = dict(zip(found["keys"], found["ids"], strict=True))
        self._unnamed, self._retired = set(found["ids"]), set(found["retired"])
        self._staged = np.array([-1])  # node ids, sorted, and never empty
        self._stored = StoredEdges(store, found["ids"], sources)

    def add_nodes(self, nodes: Nodes) -> None:
        _check(nodes)
        ids = self._find(nodes.keys)
        old = np.flatnonzero(ids >= 0)
        self._update("node", nodes.properties, old, ids[old])
        created = self._create_nodes(nodes, np.flatnonzero(ids < 0))
        named = ids[old].tolist()
        self._unnamed.difference_update(named)
        for part in groups(sorted([*created, *self._retired.intersection(named)]), IDS):
            self._pending.add("writer/reveal", {"labels": ":".join(nodes.labels)}, ids=part)
        self._staged = np.sort(np.append(self._staged, np.array(created, np.int64)), kind="stable")
        self._pending.labels.update(nodes.labels)
        self._pending.nodes += len(created)

    def add_properties(self, more: Properties) -> None:
        names, ids = list(more.properties), self._find(more.keys)
        size = max(1, CELLS // len(names))

        def write(run: Callable[..., Any], rows: np.ndarray) -> None:
            values = zip(*_take(more.properties, rows).values(), strict=True)
            maps = [dict(zip(names, row, strict=True)) for row in values]
            run("writer/set_properties", {}, ids=ids[rows].tolist(), maps=maps)

        unseen = self._is_staged(ids)
        side_by_side(partial(write, self._store.write), groups(np.flatnonzero(unseen), size))
        old = np.flatnonzero(~unseen)
        for at in self._differing("node", more.properties, old, ids[old], size):
            write(self._pending.add, old[at])

    def add_edges(self, edges: Edges) -> list[Callable[[], None]]:
        """The writes that are left to do. Nothing waits for them, so those of several parts can overlap."""
        self._ids |= find(self._store, sorted(key for key in set(edges.ends) if key not in self._ids))
        starts, ends = self._find(edges.starts), self._find(edges.ends)
        rows = np.flatnonzero((starts >= 0) & (ends >= 0))
        pairs, first = np.unique(pair_numbers(starts[rows], ends[rows]), return_index=True)
        rows = rows[first]  # in the order of their start nodes, which Neo4j writes fastest
        ids = self._stored.keep(edges.type, edges.source, pairs)
        self._update("edge", edges.properties, rows[ids >= 0], ids[ids >= 0])
        self._pending.edges += len(rows)
        return self._create_edges(edges, rows[ids < 0], starts, ends)

    def finish(self, complete: bool, columns: Sequence[str]) -> Pending:
        for part in groups(self._stored.unwanted(), IDS):
            self._pending.add("writer/delete_edges", {}, ids=part.tolist())
        if complete and (gone := sorted(self._unnamed - self._retired)):
            self._retire(gone, columns)
        self._pending.nodes -= len(self._unnamed)
        return self._pending

    def _find(self, keys: Sequence[str]) -> np.ndarray:
        return np.fromiter(map(self._ids.get, keys, repeat(-1)), np.int64, len(keys))

    def _is_staged(self, ids: np.ndarray) -> np.ndarray:
        return self._staged.take(self._staged.searchsorted(ids), mode="clip") == ids

    def _retire(self, ids: list[int], columns: Sequence[str]) -> None:
        """A property is Synsight's if it is listed for one of the node's labels, or is a run's embedding."""
        ours = {
            "by_label": {label: list(names) for label, names in schema.PROPERTIES.items()}
            | {"Synsight": ["key", "name"], "Image": [*schema.PROPERTIES["Image"], *columns]},
            "embeddings": self._store.columns("writer/embeddings")["names"],
            "sources": list(schema.EDGE_SOURCES),
        }
        for part in groups(ids, IDS):
            self._pending.add("writer/retire", _LABELS, ids=part, **ours)

    def _differing(
        self, kind: str, properties: Columns, rows: np.ndarray, ids: np.ndarray, size: int
    ) -> list[np.ndarray]:
        """Batches of the places in `rows` at which the stored nodes or edges have other values."""

        def differing(at: np.ndarray) -> np.ndarray:
            stored = self._store.columns(f"writer/{kind}_values", ids=ids[at].tolist(), names=[*properties])
            wanted = zip(*_take(properties, rows[at]).values(), strict=True)
            differs = [list(new) != old for new, old in zip(wanted, stored["values"], strict=False)]
            return at[np.flatnonzero(differs)]

        batches = side_by_side(differing, groups(np.arange(len(rows)), size)) if properties else []
        return [at for at in batches if len(at)]

    def _update(self, kind: str, properties: Columns, rows: np.ndarray, ids: np.ndarray) -> None:
        """Leave it to the switch to mend the stored nodes or edges whose properties differ from `rows`."""
        for at in self._differing(kind, properties, rows, ids, IDS):
            columns = _take(properties, rows[at])
            parts = {"properties": _map(columns)}
            self._pending.add(f"writer/update_{kind}s", parts, ids=ids[at].tolist(), **columns)
        self._done(len(rows))

    def _create_nodes(self, nodes: Nodes, rows: np.ndarray) -> list[int]:
        def create(batch: np.ndarray) -> list[int]:
            columns = _take({"key": nodes.keys, **nodes.properties}, batch)
            made = self._store.write("writer/stage_nodes", {"properties": _map(columns)}, **columns)[0]["ids"]
            self._ids.update(zip(columns["key"], made, strict=True))
            self._done(len(batch))
            return made

        return [node for made in side_by_side(create, groups(rows, NODES)) for node in made]

    def _create_edges(
        self, edges: Edges, rows: np.ndarray, starts: np.ndarray, ends: np.ndarray
    ) -> list[Callable[[], None]]:
        """An edge at a staged node is unseen, and can be written now. Any other waits for the switch."""

        def create(run: Callable[..., Any], batch: np.ndarray) -> None:
            columns = _take(edges.properties, batch)
            parts = {"type": edges.type, "properties": f", {_map(columns)}" if columns else ""}
            pairs = {"starts": starts[batch].tolist(), "ends": ends[batch].tolist()}
            run("writer/create_edges", parts, **pairs, **columns, **{"from": edges.source})
            self._done(len(batch))

        unseen = self._is_staged(starts[rows]) | self._is_staged(ends[rows])
        for batch in groups(rows[~unseen], IDS):
            create(self._pending.add, batch)
        return [partial(create, self._store.write, batch) for batch in groups(rows[unseen], EDGES)]


def _check(nodes: Nodes) -> None:
    known = {"name", *(name for label in nodes.labels for name in schema.PROPERTIES[label])}
    if unknown := nodes.properties.keys() - known:
        raise ValueError(f"schema.PROPERTIES lacks {sorted(unknown)} for {nodes.labels}")


def _take(columns: Columns, rows: np.ndarray) -> dict[str, list[Any]]:
    places = rows.tolist()
    return {name: [column[at] for at in places] for name, column in columns.items()}


def _map(columns: Columns) -> str:
    return ", ".join(f"{name}: ${name}[i]" for name in columns)
