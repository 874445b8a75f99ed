"""Apply a user's corrections to labels and outputs, and renew what rests on the links that they change."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from operator import itemgetter

from ..core.progress import some, warn
from ..errors import SynsightError
from ..graph.records.models import Output
from ..graph.schema import dataset_key, model_key, plain_name, prediction_key, synset_key
from ..graph.store import Row, Transaction
from ..graph.workspace import Workspace
from .linking.lexicon import Lexicon
from .matching import match_classes, stored_classes

Fixes = dict[str, str | None]  # a synset's id by a node's key or a name; None where the user wants no link
KINDS = ("object", "class")


def resolve(wanted: Mapping[str, str], names: Mapping[str, str], lexicon: Lexicon, owner: str) -> Fixes:
    """The fix for each key of `names` whose name is in `wanted`. One bad row refuses them all."""
    exact: dict[str, list[str]] = {}
    loose: dict[str, list[str]] = {}
    for key, name in names.items():
        exact.setdefault(name, []).append(key)
        for synonym in {plain_name(name), *map(plain_name, name.split(","))}:
            loose.setdefault(synonym, []).append(key)
    fixes: Fixes = {}
    for name, text in wanted.items():
        keys = exact.get(name) or loose.get(plain_name(name), [])
        if len(found := sorted({names[key] for key in keys})) != 1:
            why = (
                f"may be {some(map(repr, found))}" if found else f"is no object, class or output of {owner!r}"
            )
            raise SynsightError(f"{name!r} {why}; `synsight link {owner} --all` lists the names.")
        synset = lexicon.get(text) if text else None
        if text and not synset:
            senses = some(sense.synset.id for sense in lexicon.senses(text.partition(".")[0])) or "chair.n.01"
            raise SynsightError(
                f"{text!r}, given for {name!r}, is no WordNet noun; write an id such as {senses}."
            )
        fixes |= dict.fromkeys(keys, synset.id if synset else None)
    return fixes


def correct(transaction: Transaction, fixes: Fixes, source: str = "correction") -> None:
    """An output's edge has the source `model`, so that ingesting the model again does not add a second."""
    pairs = [[key, synset and synset_key(synset)] for key, synset in fixes.items()]
    transaction.run("links/correct", fixes=pairs, source=source)


def respelt(corrections: Sequence[Row], labels: Iterable[tuple[str, str, str]]) -> dict[str, list[Row]]:
    """For each label (key, kind, name), the corrections of former labels with the same plain name."""
    labels = list(labels)
    current, corrected = {key for key, _, _ in labels}, {row["key"] for row in corrections}
    left: dict[tuple[str, str], list[Row]] = {}
    for row in corrections:
        if row["key"] not in current:
            left.setdefault((row["kind"], plain_name(row["name"])), []).append(row)
    found = {
        key: left.get((kind, plain_name(name)), []) for key, kind, name in labels if key not in corrected
    }
    return {key: rows for key, rows in found.items() if len({row["synset"] for row in rows}) == 1}


def after_ingest(transaction: Transaction, dataset: str) -> None:
    """Pass corrections on to labels whose letter case or underscores changed, and judge predictions again."""
    scope = dataset_key(dataset)
    if corrections := transaction.run("links/corrections", scopes=[scope], kinds=KINDS):
        labels = map(itemgetter("key", "kind", "name"), transaction.run("datasets/labels", scope=scope))
        heirs = respelt(corrections, labels)
        correct(transaction, {key: rows[0]["synset"] for key, rows in heirs.items()})
        transaction.run("links/forget", keys=[row["key"] for rows in heirs.values() for row in rows])
    judge_again(transaction, datasets=[dataset])


def pass_to_outputs(transaction: Transaction, dataset: str, classes: Fixes) -> list[str]:
    """Give the corrections of a data set's classes to outputs of the same name. Returns the changed models.

    An output keeps a link that its wnid states, that a user drew, or that its model's own data set corrects.
    """
    fixes, changed = {plain_name(name): synset for name, synset in classes.items()}, []
    for model in transaction.run("links/models") if fixes else ():
        own = [] if model["dataset"] in (None, dataset) else [dataset_key(model["dataset"])]
        if own and model["bottleneck"]:  # its outputs are the classes of another data set
            continue
        kept = {
            plain_name(r["name"]) for r in transaction.run("links/corrections", scopes=own, kinds=["class"])
        }
        outputs = transaction.run("links/outputs", scope=model_key(model["name"]))
        open_outputs = {
            row["key"]: plain_name(row["name"]) for row in outputs if not row["wnid"] and not row["by_hand"]
        }
        wanted = {
            key: fixes[name] for key, name in open_outputs.items() if name in fixes and name not in kept
        }
        if correct_outputs(transaction, outputs, wanted):
            changed.append(model["name"])
    return changed


def correct_outputs(transaction: Transaction, outputs: Sequence[Row], fixes: Fixes) -> bool:
    """Whether any of these outputs of one model changed."""
    rows = [row for row in outputs if row["key"] in fixes]
    rows = [row for row in rows if not (row["settled"] and row["synset"] == fixes[row["key"]])]
    if rows:
        correct(transaction, {row["key"]: fixes[row["key"]] for row in rows}, "model")
        warn(f"Corrected the outputs of {rows[0]['model']!r}: {some(row['name'] for row in rows)}.")
    return bool(rows)


def inherited(space: Workspace, model: str, dataset: str | None) -> dict[tuple[str, str | None], str | None]:
    """The corrections that a model takes when it is ingested, by an output's plain name and wnid.

    Those of the model that it replaces come first, then its data set's, then those on which all others agree.
    """
    scopes = [dataset_key(row["name"]) for row in space.store.rows("datasets/all")]
    rows = [r for r in space.store.rows("links/corrections", scopes=scopes, kinds=["class"]) if r["present"]]
    own = [row for row in rows if dataset and row["scope"] == dataset_key(dataset)]
    earlier = [row for row in space.store.rows("links/outputs", scope=model_key(model)) if row["settled"]]
    return _agreed(rows) | _agreed(own) | _agreed(earlier)


def _agreed(rows: Sequence[Row]) -> dict[tuple[str, str | None], str | None]:
    synsets: dict[tuple[str, str | None], set[str | None]] = {}
    for row in rows:
        synsets.setdefault((plain_name(row["name"]), row.get("wnid")), set()).add(row["synset"])
    return {name: found.pop() for name, found in synsets.items() if len(found) == 1}


def judge_again(transaction: Transaction, datasets: Sequence[str] = (), models: Sequence[str] = ()) -> None:
    """Renew `truth` and `correct` on the stored predictions about these data sets, and of these models."""
    bottlenecks = {row["name"]: row["bottleneck"] for row in transaction.run("links/models")}
    pairs = {
        prediction_key(model, dataset_key(row["name"])): (model, row["name"])
        for row in transaction.run("datasets/all")
        for model in bottlenecks
        if model in models or row["name"] in datasets
    }
    explained = transaction.run("links/explained", scopes=sorted(pairs))[0]["scopes"]
    for model, scopes in groupby(explained, key=lambda scope: pairs[scope][0]):
        outputs = [
            Output(row["key"], row["name"], row["synset"], row["wnid"], row["confidence"])
            for row in transaction.run("links/outputs", scope=model_key(model))
        ]
        for scope in scopes:
            dataset = pairs[scope][1]
            classes = stored_classes(transaction.run("datasets/labels", scope=dataset_key(dataset)))
            truths = match_classes(bottlenecks[model], outputs, classes)
            if count := transaction.run("links/judge", scope=scope, truths=truths)[0]["changed"]:
                warn(f"Scored {count:,} predictions of {model!r} on {dataset!r} again, by the new links.")
