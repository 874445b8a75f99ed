"""Synsight for notebooks: the command line's jobs as methods, with DataFrames where it prints a table.

Each method imports its job when it runs, and passes further options on to the function that it names.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..graph import subgraph
from . import query
from .workspace import Workspace

if TYPE_CHECKING:
    import py2neo
    from torch_geometric.data import Data

Place = str | Path
Result = dict[str, Any]


class Synsight(Workspace):
    """`Synsight()` is the graph that the command line uses; `Synsight(home)` or `Synsight(uri=...)` is another."""

    def queries(self) -> pd.DataFrame:
        """The named queries."""
        return pd.DataFrame(query.library(), columns=["name", "usage", "purpose"])

    def query(
        self, text: str, parameters: Mapping[str, Any] | None = None, /, *, write: bool = False, **more: Any
    ) -> pd.DataFrame:
        """A named query or any Cypher. Parameters are keywords, or a mapping for a name such as `class`."""
        columns, rows = query.table(self, text, {**(parameters or {}), **more}, write=write)
        return pd.DataFrame(rows, columns=columns)

    def subgraph(
        self,
        text: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        weight: str = "weight",
        embedding: str | None = None,
    ) -> "Data":
        """The edges that a query returns as `r`, for PyG. The node property `embedding` becomes `x`."""
        import torch
        from torch_geometric.data import Data

        found = subgraph.arrays(self.store, text, parameters or {}, weight, embedding)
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

    def py2neo_subgraph(self, text: str, parameters: Mapping[str, Any] | None = None) -> "py2neo.Subgraph":
        """The edges that a query returns as `r`, with their nodes, as a copy that is bound to no server."""
        return subgraph.py2neo_subgraph(self.store, text, parameters or {})
