"""Make the graph hold a `Change`, whole or not at all, writing only what differs.

New nodes and their edges go in first, in batches, under the label Staged, which no query matches. One
transaction then gives them their labels and changes what was there before. So that transaction stays small,
nodes keep their identity, and what users added to them is left alone.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

import numpy as np

from ..console import progress
from ..threads import groups
from . import schema
from .change import Change, Columns, Edges, Nodes
from .store import Store, Transaction, side_by_side

# Rows a statement. A small transaction stays in the processor's cache, and dies before a garbage collection.
NODES, EDGES, IDS = 1_000, 3_000, 20_000
_LABELS = {"labels": ":".join(label for label in schema.PROPERTIES if label != "Staged")}


@dataclass
class Pending:
    """The statements that switch the graph to a staged change."""

    statements: list[tuple[str, dict[str, str], dict[str, Any]]] = field(default_factory=list)
    edges: int = 0  # how many of the change's edges the graph will then hold

    def add(self, name: str, parts: dict[str, str], /, **parameters: Any) -> None:
        self.statements.append((name, parts, parameters))

    def switch(self, transaction: Transaction) -> None:
        for name, parts, parameters in self.statements:
            transaction.run(name, parts, **parameters)


def stage(store: Store, change: Change) -> Pending:
    """Write what can be written unseen. The caller holds the write lock."""
    scope = store.columns("writer/scope", scope=change.scope)
    old: dict[str, int] = dict(zip(scope["keys"], scope["ids"], strict=True))
    ids, pending = dict(old), Pending()
    total = sum(len(nodes.keys) for nodes in change.nodes) + sum(len(edges.starts) for edges in change.edges)
    with progress("Writing to Neo4j", total=total, unit=" items", unit_scale=True) as bar:
        for nodes in change.nodes:
            _check(nodes)
            _update_nodes(store, nodes, old, pending)
            created = _create_nodes(store, nodes, old, bar)
            ids.update(created)
            revived = set(scope["retired"]).intersection(map(old.get, nodes.keys))
            for part in groups(sorted([*created.values(), *revived]), IDS):
                pending.add("writer/reveal", {"labels": ":".join(nodes.labels)}, ids=part)
        staged = np.fromiter((ids[key] for key in ids.keys() - old.keys()), np.int64)
        outside = set().union(*(edges.ends for edges in change.edges)) - ids.keys()
        ids |= find(store, sorted(outside))
        stored = _stored_edges(store, change, scope["ids"])
        new = [_new_edges(e, ids, stored.pop((e.type, e.source), None), pending) for e in change.edges]
        bar.update(sum(len(each.edges.starts) - len(each.rows) for each in new))
        _create_edges(store, new, staged, pending, bar)
    for unwanted in stored.values():
        _delete_edges(unwanted.ids, pending)
    if change.complete:
        wanted = {key for nodes in change.nodes for key in nodes.keys}
        _retire([node for key, node in old.items() if key not in wanted], pending)
    return pending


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


def add_indexes(store: Store, change: Change) -> None:
    """Call this after the switch: filling an index at once is faster than keeping it up under a load."""
    for label in sorted({label for nodes in change.nodes for label in nodes.labels}):
        for name in schema.INDEXES.get(label, ()):
            store.write("writer/index", {"label": label, "property": name})


def _check(nodes: Nodes) -> None:
    known = {"name", *(name for label in nodes.labels for name in schema.PROPERTIES[label])}
    if unknown := nodes.properties.keys() - known:
        raise ValueError(f"schema.PROPERTIES lacks {sorted(unknown)} for {nodes.labels}")


def _create_nodes(store: Store, nodes: Nodes, old: dict[str, int], bar: Any) -> dict[str, int]:
    def create(rows: Sequence[int]) -> list[tuple[str, int]]:
        columns = _take({"key": nodes.keys, **nodes.properties}, rows)
        made = store.write("writer/stage_nodes", {"properties": _map(columns)}, **columns)[0]["ids"]
        bar.update(len(rows))
        return list(zip(columns["key"], made, strict=True))

    new = [row for row, key in enumerate(nodes.keys) if key not in old]
    bar.update(len(nodes.keys) - len(new))
    return {key: node for made in side_by_side(create, groups(new, NODES)) for key, node in made}


def _update_nodes(store: Store, nodes: Nodes, old: dict[str, int], pending: Pending) -> None:
    for rows in groups([row for row, key in enumerate(nodes.keys) if key in old], IDS):
        ids = [old[key] for key in _take({"key": nodes.keys}, rows)["key"]]
        stored = store.columns("writer/node_values", ids=ids, names=list(nodes.properties))["values"]
        if changed := _differing(_take(nodes.properties, rows), stored):
            columns = _take(nodes.properties, [rows[at] for at in changed])
            pending.add(
                "writer/update_nodes",
                {"properties": _map(columns)},
                ids=[ids[at] for at in changed],
                **columns,
            )


def _retire(ids: list[int], pending: Pending) -> None:
    ours = {
        "labels": ["Synsight", *schema.PROPERTIES],
        "properties": ["key", "name", *(name for names in schema.PROPERTIES.values() for name in names)],
        "sources": list(schema.EDGE_SOURCES),
    }
    for part in groups(ids, IDS):
        pending.add("writer/retire", _LABELS, ids=part, **ours)


@dataclass
class _Stored:
    ids: np.ndarray
    pairs: np.ndarray
    values: list[list[Any] | None]


def _stored_edges(store: Store, change: Change, starts: list[int]) -> dict[tuple[str, str], _Stored]:
    names = {edges.type: list(edges.properties) for edges in change.edges}
    found: dict[tuple[str, str], list[_Stored]] = {}
    for part in groups(starts, IDS):
        for row in store.rows("writer/edges", ids=part, sources=list(change.sources), names=names):
            pairs = _pairs(np.array(row["starts"]), np.array(row["ends"]))
            values = [each if any(value is not None for value in each) else None for each in row["values"]]
            found.setdefault((row["type"], row["source"]), []).append(
                _Stored(np.array(row["ids"]), pairs, values)
            )
    return {
        group: _Stored(
            np.concatenate([part.ids for part in parts]),
            np.concatenate([part.pairs for part in parts]),
            [values for part in parts for values in part.values],
        )
        for group, parts in found.items()
    }


@dataclass
class _New:
    edges: Edges
    rows: np.ndarray  # of `edges`, in the order of their start nodes, which Neo4j writes fastest
    starts: np.ndarray  # node ids, one for each of `rows`
    ends: np.ndarray


def _new_edges(edges: Edges, ids: dict[str, int], stored: _Stored | None, pending: Pending) -> _New:
    """The edges that the graph lacks. Changes to those that it has go into `pending`."""
    starts, ends = (
        np.fromiter(map(ids.get, keys, repeat(-1)), np.int64) for keys in (edges.starts, edges.ends)
    )
    rows = np.flatnonzero((starts >= 0) & (ends >= 0))
    pairs, first = np.unique(_pairs(starts[rows], ends[rows]), return_index=True)
    rows = rows[first]
    pending.edges += len(rows)
    if stored:
        _, here, there = np.intersect1d(pairs, stored.pairs, return_indices=True)
        _delete_edges(np.delete(stored.ids, there), pending)
        _update_edges(edges.properties, rows[here], stored, there, pending)
        rows = np.delete(rows, here)
    return _New(edges, rows, starts[rows], ends[rows])


def _create_edges(store: Store, new: list[_New], staged: np.ndarray, pending: Pending, bar: Any) -> None:
    """An edge at a staged node is unseen, and is written now. Any other waits for the switch."""

    def create(run: Callable[..., Any], among: _New, at: np.ndarray) -> None:
        columns = _take(among.edges.properties, among.rows[at].tolist())
        parts = {"type": among.edges.type, "properties": f", {_map(columns)}" if columns else ""}
        ends = {"starts": among.starts[at].tolist(), "ends": among.ends[at].tolist()}
        run("writer/create_edges", parts, **ends, **columns, **{"from": among.edges.source})
        bar.update(len(at))

    now = []
    for among in new:
        unseen = np.isin(among.starts, staged) | np.isin(among.ends, staged)
        now += [(among, at) for at in groups(np.flatnonzero(unseen), EDGES)]
        for at in groups(np.flatnonzero(~unseen), IDS):
            create(pending.add, among, at)
    side_by_side(lambda batch: create(store.write, *batch), now)


def _update_edges(
    properties: Columns, rows: np.ndarray, stored: _Stored, at: np.ndarray, pending: Pending
) -> None:
    blank = [None] * len(properties)
    for part in groups(np.arange(len(rows)), IDS) if properties else ():
        values = [stored.values[each] or blank for each in at[part].tolist()]
        if changed := _differing(_take(properties, rows[part].tolist()), values):
            columns = _take(properties, rows[part][changed].tolist())
            ids = stored.ids[at[part][changed]].tolist()
            pending.add("writer/update_edges", {"properties": _map(columns)}, ids=ids, **columns)


def _delete_edges(ids: np.ndarray, pending: Pending) -> None:
    for part in groups(ids, IDS):
        pending.add("writer/delete_edges", {}, ids=part.tolist())


def _differing(columns: Columns, stored: Sequence[Sequence[Any]]) -> list[int]:
    wanted = zip(*columns.values(), strict=True)
    return [at for at, (new, old) in enumerate(zip(wanted, stored, strict=False)) if list(new) != old]


def _pairs(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    return starts.astype(np.uint64) << np.uint64(32) | ends.astype(np.uint64)


def _take(columns: Columns, rows: Sequence[int]) -> dict[str, list[Any]]:
    return {name: [column[row] for row in rows] for name, column in columns.items()}


def _map(columns: Columns) -> str:
    return ", ".join(f"{name}: ${name}[i]" for name in columns)
