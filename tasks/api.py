"""Synsight for notebooks: the command line's jobs as methods, with DataFrames where it prints a table.

A method passes further options on to the function that it names. Jobs that need torch are imported on use.
"""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..errors import SynsightError
from ..graph import subgraph
from ..graph.sources.class_list import names_in_order
from . import database, evaluate, explain, ingest, knowledge, link, query, remove, reproduce
from .reproduce import Paper
from .workspace import Workspace

if TYPE_CHECKING:
    import py2neo
    from torch import nn
    from torch_geometric.data import Data

Place = str | Path
Photos = Place | Iterable[Place]
Result = dict[str, Any]


class Synsight(Workspace):
    """`Synsight()` is the command line's graph; `Synsight(home)` or `Synsight(uri=...)` is another."""

    def ingest_wordnet(self, folder: Place | None = None, **options: Any) -> Result:
        """Load WordNet's nouns. See `knowledge.ingest_wordnet`."""
        return knowledge.ingest_wordnet(self, _path(folder), **options)

    def ingest_conceptnet(self, file: Place, **options: Any) -> Result:
        """Load ConceptNet's dump. See `knowledge.ingest_conceptnet`."""
        return knowledge.ingest_conceptnet(self, _path(file), **_typed(options))

    def ingest_images(self, source: Place, name: str, **options: Any) -> Result:
        """Load class folders, a flat folder or a labels table. See `ingest.ingest_images`."""
        return ingest.ingest_images(self, _path(source), name, **_typed(options))

    def ingest_ade20k(self, folder: Place, name: str, **options: Any) -> Result:
        """Load any release of ADE20K. See `ingest.ingest_ade20k`."""
        return ingest.ingest_ade20k(self, _path(folder), name, **_typed(options))

    def ingest_coco(self, file: Place, images: Place, name: str, **options: Any) -> Result:
        """Load a COCO instances file and its photographs. See `ingest.ingest_coco`."""
        return ingest.ingest_coco(self, _path(file), _path(images), name, **_typed(options))

    def ingest_model(self, source: "Place | nn.Module", name: str, **options: Any) -> Result:
        """Load a classifier by name, from a file or as a module. See `features.ingest.ingest_model`."""
        from .features.ingest import ingest_model

        return ingest_model(self, _path(source), name, **_typed(options))

    def link(self, dataset: str, corrections: Place | None = None, **options: Any) -> pd.DataFrame:
        """Link a data set's names to synsets again, and list the doubts. See `link.link`."""
        return pd.DataFrame(link.link(self, dataset, _path(corrections), **options), columns=link.COLUMNS)

    def train_scenes(self, dataset: str, name: str, **options: Any) -> Result:
        """Train a classifier that reasons in concepts. See `scenes.train.train_scenes`."""
        from .scenes.train import train_scenes

        return train_scenes(self, dataset, name, **_typed(options))

    def train_align(self, model: str, **options: Any) -> Result:
        """Name a network's features. See `features.align.train_align`."""
        from .features.align import train_align

        return train_align(self, model, **_typed(options))

    def teach(self, scene: str, photos: Photos, model: str) -> Result:
        """Add a scene to a scene model, from about five photographs."""
        from .scenes.teach import teach

        return teach(self, scene, _several(photos), model)

    def explain(
        self, photos: Photos, model: str, corrections: Mapping[str, float] | None = None, **options: Any
    ) -> pd.DataFrame:
        """A row for each photograph, with its `reasons`, `runner_up` and `flip`. See `explain.explain`."""
        return pd.DataFrame(map(dict, explain.explain(self, _several(photos), model, corrections, **options)))

    def explain_dataset(self, dataset: str, model: str) -> pd.DataFrame:
        """Store a prediction with its reasons for every photograph of a data set. A row for each."""
        return pd.DataFrame(map(dict, explain.explain_dataset(self, dataset, model)))

    def card(self, photo: Place, model: str, out: Place) -> None:
        """Explain one photograph, and draw its card as a PNG file."""
        from .card import draw_card

        if Path(photo).is_dir():
            raise SynsightError(f"{photo} is a folder; a card shows one photograph, and a report many.")
        draw_card(self, explain.explain(self, [photo], model)[0], out)

    def evaluate(self, model: str, dataset: str | None = None, **options: Any) -> Result:
        """A model's accuracy, and how true its reasons and names are. See `evaluate.evaluate`."""
        return evaluate.evaluate(self, model, dataset, **options)

    def score(self, concept: str, model: str, **options: Any) -> pd.DataFrame:
        """Rank a `dataset` or `photos` by a concept that the network has no output for."""
        from .features.score import score

        return score(self, concept, model, **_typed(options))

    def audit(self, model: str, dataset: str | None = None) -> pd.DataFrame:
        """What each class leans on, with mere context first."""
        from .audit import COLUMNS, audit

        return pd.DataFrame(audit(self, model, dataset), columns=COLUMNS)

    def report(self, model: str, out: Place, dataset: str | None = None) -> Result:
        """Write metrics, explanations, features and the audit as one HTML file."""
        from .report import report

        return report(self, model, out, dataset)

    def reproduce(self, paper: Paper, data: Place, **options: Any) -> Result:
        """Run a paper's experiments. See `reproduce.reproduce`."""
        return reproduce.reproduce(self, paper, _path(data), **_typed(options))

    def remove_dataset(self, name: str) -> None:
        """Without asking. Its photographs stay on disk."""
        remove.remove_dataset(self, name)

    def remove_model(self, name: str) -> None:
        """Without asking. Its files, predictions and embeddings go too."""
        remove.remove_model(self, name)

    def status(self) -> Result:
        """Where the server is and what it holds. Starts nothing."""
        return database.status(self)

    def stop(self) -> bool:
        """Stop the home's own server. False if it was not running."""
        return database.stop(self)

    def backup(self, file: Place) -> None:
        """Write the graph and the model files to one file."""
        database.backup(self, _path(file))

    def restore(self, file: Place, *, overwrite: bool = False) -> None:
        """Load a backup into this home."""
        database.restore(self, _path(file), overwrite=overwrite)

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


def _typed(options: Mapping[str, Any]) -> dict[str, Any]:
    """Options in the types that the jobs take, from those that a notebook has at hand."""
    readers = {
        **dict.fromkeys(("splits", "out"), _path),
        **dict.fromkeys(("photos", "layers", "without", "evidence"), _several),
        "relations": lambda names: names.replace(",", " ").split() if isinstance(names, str) else names,
        "classes": _classes,
    }
    return {
        name: readers[name](value) if name in readers and value is not None else value
        for name, value in options.items()
    }


def _path(place: Any) -> Any:
    """No shell has expanded a `~`. Whatever is no path stays as it is."""
    return os.path.expanduser(place) if isinstance(place, str | Path) else place  # noqa: PTH111, may be a name


def _several(items: Place | Iterable[Any]) -> list[Any]:
    return [items] if isinstance(items, str | Path) else list(items)


def _classes(classes: Place | Mapping[Any, Any] | Iterable[str]) -> Place | list[str]:
    if isinstance(classes, Mapping):
        return names_in_order(classes)
    return _path(classes) if isinstance(classes, str | Path) else list(classes)
