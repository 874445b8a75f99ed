"""Link a data set's names to synsets, and take corrections to them and to a model's outputs."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import msgspec

from ..core.progress import say, some, warn
from ..graph import writer
from ..graph.change import Change, Edges
from ..graph.records.datasets import dataset_root
from ..graph.records.models import model_names, no_such_model
from ..graph.schema import DOUBTFUL, dataset_key, model_key, synset_key
from ..graph.store import Row
from ..graph.workspace import Workspace
from ..knowledge.corrections import (
    KINDS,
    correct,
    correct_outputs,
    judge_again,
    pass_to_outputs,
    resolve,
    respelt,
)
from ..knowledge.linking.lexicon import Lexicon
from ..knowledge.linking.senses import Link, link_names
from ..knowledge.wordnet import load_lexicon
from ..results.loading import NameLink
from ..sources.records import Hint

Odds = Mapping[str, Mapping[str, float]]  # by a label's key, the log odds that its images give to its senses


@dataclass(frozen=True, slots=True)
class Label:
    key: str
    kind: Literal["object", "class"]
    name: str
    hint: Hint


def link(
    space: Workspace,
    dataset: str,
    corrections: str | Path | None = None,
    *,
    everything: bool = False,
    outputs: bool = False,
) -> list[NameLink]:
    """Link a data set's names again, and list those with a doubtful link or none, the most used first.

    Given a model's name, list its outputs. `outputs` chooses the model where a data set has the same name.
    """
    from ..sources.corrections import read_corrections

    wanted = read_corrections(Path(corrections)) if corrections else {}
    is_dataset = any(row["name"] == dataset for row in space.store.rows("datasets/all"))
    is_model = dataset in model_names(space)
    if outputs and not is_model:
        raise no_such_model(space, dataset)
    of_model = is_model and (outputs or not is_dataset)
    rows = (_link_model if of_model else link_dataset)(space, dataset, wanted)
    doubts = [row for row in rows if row.method != "correction" and (not row.synset or _is_doubtful(row))]
    linked = sum(row.synset is not None for row in rows)
    say(f"Linked {linked:,} of {len(rows):,} names; doubtful or unlinked: {len(doubts):,}.")
    return rows if everything else doubts


def link_dataset(
    space: Workspace, dataset: str, wanted: Mapping[str, str], odds: Odds | None = None
) -> list[NameLink]:
    """`wanted` are corrections. `odds` replace what the graph holds of the images' evidence for senses."""
    dataset_root(space, dataset)
    scope, lexicon = dataset_key(dataset), load_lexicon(space)
    with space.writing() as transaction:
        before = space.store.rows("datasets/labels", scope=scope)
        labels = labels_of(before)
        fixes = resolve(wanted, {label.key: label.name for label in labels}, lexicon, dataset)
        links = links_of(lexicon, labels, stored_odds(space, scope) if odds is None else odds)
        means = _edges(links, {row["key"] for row in _corrections(space, scope)} | fixes.keys())
        writer.stage(space.store, Change(scope, ("link",), edges=[means], complete=False)).switch(transaction)
        if odds is not None:
            transaction.run(
                "links/set_seen", scope=scope, seen={key: json.dumps(own) for key, own in odds.items()}
            )
        correct(transaction, fixes)
        classes = {
            each.name: fixes[each.key] for each in labels if each.kind == "class" and each.key in fixes
        }
        models = pass_to_outputs(transaction, dataset, classes)
        judge_again(transaction, [dataset], models)
        after = transaction.run("datasets/labels", scope=scope)
    changed = {row["kind"] for old, row in zip(before, after, strict=True) if _meaning(old) != _meaning(row)}
    _warn_of_outdated(space, models, dataset, changed)
    return [_row(row, links.get(row["key"])) for row in after]


def _link_model(space: Workspace, model: str, wanted: Mapping[str, str]) -> list[NameLink]:
    scope, lexicon = model_key(model), load_lexicon(space)
    if wanted:
        with space.writing() as transaction:
            outputs = space.store.rows("links/outputs", scope=scope)
            fixes = resolve(wanted, {row["key"]: row["name"] for row in outputs}, lexicon, model)
            models = [model] if correct_outputs(transaction, outputs, fixes) else []
            judge_again(transaction, models=models)
        _warn_of_outdated(space, models)
    outputs = space.store.rows("links/outputs", scope=scope)
    links = link_names(lexicon, [row["name"] for row in outputs if not row["wnid"]], {}, kind="class")
    rows = []
    for row in outputs:
        found = links.get(row["name"])
        method = row["synset"] and (found.method if found else "id")
        rows.append(
            _row(row | {"kind": "output", "method": "correction" if row["settled"] else method}, found)
        )
    return rows


def _is_doubtful(row: Row) -> bool:
    return row["confidence"] is not None and row["confidence"] < DOUBTFUL


def _meaning(row: Row) -> tuple[str | None, bool]:
    return row["synset"], _is_doubtful(row)


def _row(stored: Row, found: Link | None) -> NameLink:
    """A line of the listing. The graph does not hold the linker's alternatives, or its reason for doubt."""
    others = [id for id in (found.synset, *found.alternatives) if id != stored["synset"]] if found else []
    return NameLink(
        object=stored["name"],
        **{name: stored[name] for name in ("synset", "kind", "images", "method", "confidence", "gloss")},
        alternatives=" ".join(others[:3]),
        doubt=found.doubt if found and stored["method"] != "correction" else None,
    )


def _warn_of_outdated(
    space: Workspace, corrected: Sequence[str], dataset: str = "", changed: Collection[str] = ()
) -> None:
    """Name the models that were built on other links. `changed` holds the kinds of label in `dataset`."""
    for model in space.store.rows("links/models"):
        name, own = model["name"], bool(changed) and model["dataset"] == dataset
        # Any data set's objects may have named a network's features.
        if model["aligned"] and (name in corrected or own or "object" in changed):
            state = "is" if name in corrected or own else "may be"
            warn(f"The alignment of {name!r} {state} out of date; run `synsight train align --model {name}`.")
        elif model["bottleneck"] and own and "object" in changed:
            warn(f"The concepts of {name!r} are out of date; run `synsight train scenes` again.")


def link_edges(space: Workspace, labels: Sequence[Label], dataset: str) -> tuple[Edges, list[str]]:
    """The MEANS edges of the labels that no user has corrected, and notes for the user.

    A label that only changed its spelling gets no edge here: `corrections.after_ingest` gives it the old one.
    """
    scope = dataset_key(dataset)
    links, corrections = (
        links_of(load_lexicon(space), labels, stored_odds(space, scope)),
        _corrections(space, scope),
    )
    heirs = respelt(corrections, ((label.key, label.kind, label.name) for label in labels))
    settled = {row["key"] for row in corrections} | heirs.keys()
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


def _corrections(space: Workspace, scope: str) -> list[Row]:
    """The labels that a user linked or unlinked, by a corrections file or in Browser."""
    return space.store.rows("links/corrections", scopes=[scope], kinds=KINDS)


def hint_to_json(hint: Hint) -> str | None:
    given = {name: value for name, value in asdict(hint).items() if value}
    return json.dumps(given, ensure_ascii=False) if given else None


def labels_of(rows: Sequence[Row]) -> list[Label]:
    return [
        Label(row["key"], row["kind"], row["name"], msgspec.json.decode(row["hint"] or "{}", type=Hint))
        for row in rows
    ]


def stored_odds(space: Workspace, scope: str) -> Odds:
    return {row["key"]: json.loads(row["seen"]) for row in space.store.rows("links/seen", scope=scope)}


def links_of(lexicon: Lexicon, labels: Sequence[Label], odds: Odds) -> dict[str, Link]:
    links = {}
    for kind in KINDS:
        own = {label.name: label for label in labels if label.kind == kind}
        hints = {name: label.hint for name, label in own.items()}
        seen = {name: odds[label.key] for name, label in own.items() if label.key in odds}
        found = link_names(lexicon, sorted(own), hints, kind=kind, seen=seen)
        links |= {own[name].key: found[name] for name in sorted(found)}
    return links


def _edges(links: Mapping[str, Link], settled: set[str]) -> Edges:
    links = {key: each for key, each in links.items() if key not in settled}
    properties = {name: [getattr(each, name) for each in links.values()] for name in ("method", "confidence")}
    return Edges(
        "MEANS", "link", list(links), [synset_key(each.synset) for each in links.values()], properties
    )
