"""Audits in the graph: the findings, or the failing slices, of one model on one data set."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ...core.progress import warn
from .. import writer
from ..basis import current_basis
from ..change import Change, Edges, Nodes
from ..schema import PROPERTIES, concept_key, dataset_key
from ..workspace import Workspace
from .models import Model

Label = Literal["Finding", "Slice"]
SOURCE = "audit"


@dataclass(frozen=True)
class Entry:
    """One finding or slice."""

    name: str
    output: int  # the class that it is about
    properties: Mapping[str, Any]  # those that the schema lists for its label, or some of them
    concepts: Sequence[tuple[str, str]] = ()  # the id and the word of each, the best first
    images: Sequence[tuple[str, Mapping[str, Any]]] = ()  # each one's key and edge properties, the best first


def audit_basis(space: Workspace, model: Model, dataset: str) -> str:
    """What an audit depends on. Read it before the images and labels, and give it to `store_audit`."""
    return current_basis(space.store.rows, model.name, dataset)


def store_audit(
    space: Workspace,
    model: Model,
    dataset: str,
    label: Label,
    entries: Sequence[Entry],
    *,
    basis: str,
    notes: Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
) -> None:
    """Store `entries`, the most important first, in place of the earlier ones with this label.

    `notes` say what was and was not looked at. Everything goes as soon as `basis` no longer holds.
    """
    kind = f"{label.lower()}s"
    scope = f"audit/{model.key}{dataset_key(dataset)}{kind}/"
    keys, ranks = [f"{scope}{at}" for at in range(len(entries))], list(range(1, len(entries) + 1))
    shared = {"model": model.name, "dataset": dataset}
    own = {"kind": kind, "basis": basis, "notes": list(notes), "settings": json.dumps(settings or {})}
    columns = {
        name: [(shared | dict(each.properties)).get(name) for each in entries] for name in PROPERTIES[label]
    }
    nodes = [
        Nodes.one("Audit", scope, name=f"{kind} of {model.name} on {dataset}", **shared, **own),
        Nodes((label,), keys, columns | {"name": [each.name for each in entries], "rank": ranks}),
    ]
    concepts = [[(concept_key(concept), {"name": word}) for concept, word in e.concepts] for e in entries]
    outputs = model.output_keys
    edges = [
        Edges("AUDITS", SOURCE, [scope], [model.key]),
        Edges("SAMPLES", SOURCE, [scope], [dataset_key(dataset)]),
        Edges("FOUND", SOURCE, [scope] * len(keys), keys),
        Edges("CONCERNS", SOURCE, keys, [outputs[each.output] for each in entries]),
        _ranked("NAMES", keys, concepts),
        _ranked("SEEN_IN", keys, [each.images for each in entries]),
    ]
    with space.writing() as transaction:
        if audit_basis(space, model, dataset) != basis or not basis.startswith(model.run):
            warn(f"{model.name!r} or {dataset!r} changed while this job ran, so its {kind} were not stored.")
            return
        writer.stage(space.store, Change(scope, (SOURCE,), nodes, edges)).switch(transaction)


def _ranked(edge: str, keys: Sequence[str], ends: Sequence[Sequence[tuple[str, Mapping[str, Any]]]]) -> Edges:
    rows = [
        (key, end, {"rank": rank, **properties})
        for key, own in zip(keys, ends, strict=True)
        for rank, (end, properties) in enumerate(own, 1)
    ]
    names = sorted({name for *_, properties in rows for name in properties})
    columns = {name: [properties.get(name) for *_, properties in rows] for name in names}
    return Edges(edge, SOURCE, [row[0] for row in rows], [row[1] for row in rows], columns)
