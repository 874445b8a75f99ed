"""Link a data set's object and class names to synsets, and take users' corrections."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec

from ..console import say, some
from ..errors import SynsightError
from ..graph import writer
from ..graph.change import Change, Edges
from ..graph.linking.lexicon import Lexicon
from ..graph.linking.senses import Link, link_names
from ..graph.schema import DOUBTFUL, dataset_key, plain_name, synset_key
from ..graph.sources.records import Hint
from .datasets import dataset_root
from .knowledge import load_lexicon
from .workspace import Workspace

COLUMNS = ("object", "synset", "kind", "images", "method", "confidence", "gloss", "alternatives")


@dataclass(frozen=True, slots=True)
class Label:
    key: str
    kind: Literal["object", "class"]
    name: str
    hint: Hint


def link(
    space: Workspace, dataset: str, corrections: str | Path | None = None, *, everything: bool = False
) -> list[dict[str, Any]]:
    """Link again, and list the names with a doubtful link or none, the most used first."""
    from ..graph.sources.corrections import read_corrections

    wanted = read_corrections(Path(corrections)) if corrections else {}
    dataset_root(space, dataset)
    scope, lexicon = dataset_key(dataset), load_lexicon(space)
    with space.writing() as transaction:
        labels = [
            Label(row["key"], row["kind"], row["name"], _hint_from_json(row["hint"]))
            for row in space.store.rows("datasets/labels", scope=scope)
        ]
        fixes = _resolve(wanted, labels, lexicon, dataset)
        links = _links(lexicon, labels)
        means = _edges(links, _corrected(space, scope) | fixes.keys())
        writer.stage(space.store, Change(scope, ("link",), edges=[means], complete=False)).switch(transaction)
        transaction.run("datasets/correct", fixes=[[key, synset] for key, synset in fixes.items()])
    rows = [
        {
            "object": row["name"],
            **{name: row[name] for name in COLUMNS[1:-1]},
            "alternatives": " ".join(links[row["key"]].alternatives) if row["key"] in links else "",
        }
        for row in space.store.rows("datasets/labels", scope=scope)
    ]
    doubts = [row for row in rows if row["method"] != "correction" and (row["confidence"] or 0) < DOUBTFUL]
    linked = sum(row["synset"] is not None for row in rows)
    say(f"Linked {linked:,} of {len(rows):,} names; doubtful or unlinked: {len(doubts):,}.")
    return rows if everything else doubts


def link_edges(space: Workspace, labels: Sequence[Label], dataset: str) -> tuple[Edges, list[str]]:
    """The MEANS edges of the labels that no user has corrected, and notes for the user."""
    links, settled = _links(load_lexicon(space), labels), _corrected(space, dataset_key(dataset))
    open_labels = [label for label in labels if label.key not in settled]
    notes = []
    if unlinked := [label.name for label in open_labels if label.key not in links]:
        notes.append(f"No synset for {some(unlinked)}.")
    doubtful = sum(links[label.key].confidence < DOUBTFUL for label in open_labels if label.key in links)
    if unlinked or doubtful:
        notes.append(
            f"To review doubtful or unlinked names ({doubtful + len(unlinked):,}): synsight link {dataset}"
        )
    return _edges(links, settled), notes


def _corrected(space: Workspace, scope: str) -> set[str]:
    """The keys of the labels that a user linked or unlinked, by a corrections file or in Browser."""
    return set(space.store.columns("datasets/corrected", scope=scope)["keys"])


def hint_to_json(hint: Hint) -> str | None:
    given = {name: value for name, value in asdict(hint).items() if value}
    return json.dumps(given, ensure_ascii=False) if given else None


def _hint_from_json(text: str | None) -> Hint:
    return msgspec.json.decode(text or "{}", type=Hint)


def _links(lexicon: Lexicon, labels: Sequence[Label]) -> dict[str, Link]:
    links = {}
    for kind in ("object", "class"):
        own = {label.name: label for label in labels if label.kind == kind}
        found = link_names(lexicon, sorted(own), {name: label.hint for name, label in own.items()}, kind=kind)
        links |= {own[name].key: found[name] for name in sorted(found)}
    return links


def _edges(links: Mapping[str, Link], settled: set[str]) -> Edges:
    links = {key: each for key, each in links.items() if key not in settled}
    properties = {name: [getattr(each, name) for each in links.values()] for name in ("method", "confidence")}
    return Edges(
        "MEANS", "link", list(links), [synset_key(each.synset) for each in links.values()], properties
    )


def _resolve(
    wanted: Mapping[str, str], labels: Sequence[Label], lexicon: Lexicon, dataset: str
) -> dict[str, str | None]:
    """The synset key, or None, for the key of each corrected label. One bad row refuses them all."""
    exact: dict[str, list[Label]] = {}
    loose: dict[str, list[Label]] = {}
    for label in labels:
        exact.setdefault(label.name, []).append(label)
        for synonym in {plain_name(label.name), *map(plain_name, label.name.split(","))}:
            loose.setdefault(synonym, []).append(label)
    fixes: dict[str, str | None] = {}
    for name, text in wanted.items():
        found = exact.get(name) or loose.get(plain_name(name), [])
        if len(names := sorted({label.name for label in found})) != 1:
            why = f"may be {some(map(repr, names))}" if names else f"is no object or class of {dataset!r}"
            raise SynsightError(f"{name!r} {why}; `synsight link {dataset} --all` lists the names.")
        synset = lexicon.get(text) if text else None
        if text and not synset:
            senses = some(sense.synset.id for sense in lexicon.senses(text.partition(".")[0])) or "chair.n.01"
            raise SynsightError(
                f"{text!r}, given for {name!r}, is no WordNet noun; write an id such as {senses}."
            )
        fixes |= {label.key: synset_key(synset.id) if synset else None for label in found}
    return fixes
