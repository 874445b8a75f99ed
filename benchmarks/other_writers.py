"""Run a Synsight command with another writer, so that readers, linking and constraint stay the same.

python benchmarks/other_writers.py py2neo|FOLDER ingest ...

A folder gets the tables for Neo4j's offline importer.
"""

import csv
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

from synsight.cli import main
from synsight.core.threads import groups
from synsight.graph.change import Change, Columns, Edges, Nodes, Part
from synsight.terminal import import_driver

if TYPE_CHECKING:
    from synsight.graph.store import Store

BATCH = 10_000
TYPES = {str: "string", int: "long", float: "double", bool: "boolean"}


def _whole(scope: str, sources: Sequence[str], parts: Iterable[Part]) -> Change:
    """Read and link first. The first part, the source's own node, comes again last with its digest."""
    anchor, *parts, signed = parts
    anchor = replace(anchor, properties={**anchor.properties, **signed.properties})
    nodes, edges = ([part for part in parts if isinstance(part, kind)] for kind in (Nodes, Edges))
    return Change(scope, tuple(sources), [anchor, *nodes], edges)


def _merge_with_py2neo(store: "Store", change: Change) -> None:
    import py2neo
    from py2neo.bulk import merge_nodes, merge_relationships

    graph, key = py2neo.Graph(store.uri, auth=store.auth), ("Synsight", "key")
    for nodes in change.nodes:
        data, names = (
            list(map(list, zip(nodes.keys, *nodes.properties.values(), strict=True))),
            ["key", *nodes.properties],
        )
        for batch in groups(data, BATCH):
            merge_nodes(graph.auto(), batch, key, set(nodes.labels), names)
    for edges in change.edges:
        values = map(list, zip(repeat(edges.source), *edges.properties.values(), strict=False))
        data, names = list(zip(edges.starts, values, edges.ends, strict=False)), ["source", *edges.properties]
        for batch in groups(data, BATCH):
            merge_relationships(graph.auto(), batch, edges.type, key, key, names)


def _write_tables(folder: Path, change: Change) -> None:
    def write(kind: str, fixed: dict[str, Any], properties: Columns) -> None:
        file = next(file for number in count() if not (file := folder / f"{kind}-{number}.csv").exists())
        for name, column in properties.items():
            sample = next((value for value in column if value is not None), "")
            if isinstance(sample, list):
                fixed[f"{name}:{TYPES[type(sample[0])]}[]"] = ("|".join(map(str, value)) for value in column)
            else:
                fixed[f"{name}:{TYPES[type(sample)]}"] = column
        with file.open("w", newline="", encoding="utf-8") as stream:
            csv.writer(stream).writerows([list(fixed), *zip(*fixed.values(), strict=False)])

    for nodes in change.nodes:
        write(
            "nodes",
            {"key:ID": nodes.keys, ":LABEL": repeat("|".join(("Synsight", *nodes.labels)))},
            nodes.properties,
        )
    for edges in change.edges:
        ends = {":START_ID": edges.starts, ":END_ID": edges.ends}
        write(
            "relationships",
            ends | {":TYPE": repeat(edges.type), "source": repeat(edges.source)},
            edges.properties,
        )


def _run(how: str, arguments: list[str]) -> None:
    import_driver()  # as quickly as the command does
    from synsight.graph import writer

    def stage_parts(store: "Store", *given: Any, **_: Any) -> writer.Pending:
        change = _whole(*given)
        if how == "py2neo":
            _merge_with_py2neo(store, change)
        else:
            _write_tables(Path(how), change)
        return writer.Pending(first=True, labels={label for nodes in change.nodes for label in nodes.labels})

    writer.stage_parts = stage_parts
    main(arguments)


if __name__ == "__main__":
    _run(sys.argv[1], sys.argv[2:])
