"""Put a model, or its alignment, into the graph: files and nodes, whole or not at all."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from ...core.files import file_digest
from ...core.progress import warn
from ...errors import SynsightError
from .. import embeddings, writer
from ..change import Change, Columns, Edges, Nodes
from ..embeddings import Embedding
from ..schema import PROPERTIES, concept_key, prediction_key
from ..store import Transaction
from ..workspace import Workspace
from .models import KINDS, Model, load_model, model_fact


@contextmanager
def draft_folder(space: Workspace) -> Iterator[Path]:
    """An empty folder for a run's files. Publishing moves them; anything else leaves nothing behind."""
    drafts = space.home / "drafts"
    drafts.mkdir(parents=True, exist_ok=True)
    with FileLock(space.home / "drafts.lock"):
        for other in drafts.iterdir():
            _clear_if_abandoned(other)
        draft = Path(tempfile.mkdtemp(dir=drafts))
        in_use = FileLock(draft / "lock")
        in_use.acquire()
    try:
        (draft / "files").mkdir()
        yield draft / "files"
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        in_use.release()


def publish(
    space: Workspace,
    model: Model,
    edges: Sequence[Edges],
    features: Columns | None = None,
    weights: np.ndarray | None = None,
    replaces: str | None = None,
    costs: np.ndarray | None = None,
) -> Model:
    """Store a model whose `folder` is a draft folder, in place of any other of its name.

    `edges` are its SUPPORTS and DETECTS, of the source `model`. `features` are further Feature properties.
    `weights` [outputs, features] become the outputs' embeddings, so that a query can weigh any class.
    `costs` [outputs, features], with NaN for unknown, become the features', so that it can add them up.
    A model made from a stored one gives that one's run as `replaces`, and is refused if that has gone.
    """
    units = _units(model, edges, features or {})
    network = replace(model.network, folder="")
    run = _run_id(model.folder, model.name, units.digest(), model.settings, model.seed, network.to_json())
    folder = _relative(space, run)
    if model.network.folder:
        network = replace(network, folder=folder)
    embedding = replace(model, run=run).embedding
    own = dict.fromkeys(PROPERTIES["Model"]) | {
        "name": model.name,
        "kind": model.kind,
        "run": run,
        "folder": folder,
        "settings": json.dumps(model.settings, sort_keys=True),
        "seed": model.seed,
        "dataset": model.dataset,
        "network": network.to_json(),
        "embedding": embedding,
        "features": len(model.features),
        "outputs": len(model.outputs),
    }
    runs = [Nodes.one("Run", f"{model.key}run/{run}", name=run, folder=folder, embedding=embedding)]
    if costs is not None:  # They have another width than the activations, so they are a space of their own.
        runs.append(Nodes.one("Run", f"{model.key}run/{run}/costs", name=run, embedding=f"{embedding}_costs"))
    change = replace(units, nodes=[*runs, Nodes.one("Model", model.key, **own), *units.nodes])
    with space.writing() as transaction:
        check_model_name(space, model.name, model.kind)
        if replaces:
            _check_unchanged(space, model.name, replaces)
        # The same model again keeps its alignment and predictions.
        if _is_stored(space, model, run) and not _is_disowned(space, model, edges):
            _move(model.folder, space.home / folder)
            _set_dataset(space, transaction, model)
        else:
            pending = writer.stage(space.store, change)
            _move(model.folder, space.home / folder)
            if weights is not None and len(model.features) <= embeddings.WIDEST_INDEX:
                embeddings.write(space.store, embedding, model.output_keys, weights)
                if costs is not None:
                    known = np.flatnonzero(~np.isnan(costs).all(0))
                    keys = np.array(model.feature_keys)[known].tolist()
                    embeddings.write(space.store, f"{embedding}_costs", keys, np.nan_to_num(costs.T[known]))
            forget_predictions(transaction, model.name)
            transaction.run("models/disown", model=model.key, run=run)
            pending.switch(transaction)
    return load_model(space, model.name)


def publish_alignment(
    space: Workspace,
    model: Model,
    folder: Path,
    settings: Mapping[str, Any],
    features: Columns,
    edges: Sequence[Edges],
    embedding: Embedding,
) -> Model:
    """Store a model's alignment in place of any other.

    `folder` is a draft folder, `features` are Feature properties such as `name`, and `edges` have the
    source `align`. The embedding covers features, outputs and concepts.
    """
    named = Change(model.key, ("align",), [Nodes(("Feature",), model.feature_keys, features)], edges, False)
    run = _run_id(
        folder, model.run, named.digest(), settings, hashlib.sha256(embedding.vectors.tobytes()).hexdigest()
    )
    files, name = _relative(space, run), f"embedding_{run}"
    own = {
        "alignment": json.dumps(settings, sort_keys=True),
        "aligned_folder": files,
        "aligned_embedding": name,
    }
    runs = f"{model.key}run/aligned/"
    changes = (
        Change(runs, (), [Nodes.one("Run", runs + run, name=run, folder=files, embedding=name)]),
        replace(named, nodes=[Nodes.one("Model", model.key, **own), *named.nodes]),
    )
    with space.writing() as transaction:
        _check_unchanged(space, model.name, model.run)
        staged = [writer.stage(space.store, change) for change in changes]
        _move(folder, space.home / files)
        embeddings.write(space.store, name, embedding.keys, embedding.vectors)
        for label in ("Feature", "Output", "Concept"):
            embeddings.index(space.store, name, label, embedding.vectors.shape[1], embedding.similarity)
        for pending in staged:
            pending.switch(transaction)
    return load_model(space, model.name)


def forget_predictions(transaction: Transaction, model: str) -> None:
    transaction.run("predictions/unmark", scope=prediction_key(model), model=model)
    writer.discard(transaction, prediction_key(model))


def check_name(name: str) -> None:
    if not name.strip() or len(name) > 200 or not name.isprintable():
        raise SynsightError("A name needs 1 to 200 printable characters; choose another with --name.")


def check_model_name(space: Workspace, name: str, kind: str) -> None:
    """Training again replaces a model. One of another kind under the same name is a slip."""
    check_name(name)
    if (other := model_fact(space, name, "kind")) and other != kind:
        raise SynsightError(f"{name!r} is {KINDS[other]}; choose another --name, or remove that model first.")


def _check_unchanged(space: Workspace, name: str, run: str) -> None:
    if model_fact(space, name, "run") != run:
        raise SynsightError(f"The model {name!r} was replaced or removed while this job ran; run it again.")


def _set_dataset(space: Workspace, transaction: Transaction, model: Model) -> None:
    """Two data sets with the same images give the same model, though their labels may differ."""
    stored = load_model(space, model.name)
    if stored.dataset != model.dataset:
        transaction.run("models/set_dataset", model=model.key, dataset=model.dataset)
        if stored.alignment:
            warn(
                f"The features of {model.name!r} were named on {stored.dataset!r}. To name them on "
                f"{model.dataset!r}, run `synsight train align --model {model.name}`."
            )


def _units(model: Model, edges: Sequence[Edges], more: Columns) -> Change:
    features, outputs = model.feature_keys, model.output_keys
    blank: dict[str, Sequence[Any]] = {name: [None] * len(features) for name in PROPERTIES["Feature"]}
    own = {name: [getattr(f, name) for f in model.features] for name in ("id", "name", "layer", "index")}
    names = {name: [getattr(o, name) for o in model.outputs] for name in ("name", "wnid")}
    meant = {key: concept_key(o.concept) for key, o in zip(outputs, model.outputs, strict=True) if o.concept}
    links = {"confidence": [output.confidence for output in model.outputs if output.concept]}
    return Change(
        model.key,
        ("model", "align"),
        [
            Nodes(("Feature",), features, {**blank, **own, "column": list(range(len(features))), **more}),
            Nodes(("Output",), outputs, {**names, "index": list(range(len(outputs)))}),
        ],
        [
            Edges("OF", "model", [*features, *outputs], [model.key] * (len(features) + len(outputs))),
            Edges("MEANS", "model", list(meant), list(meant.values()), links),
            *edges,
        ],
    )


def _is_stored(space: Workspace, model: Model, run: str) -> bool:
    if model_fact(space, model.name, "run") != run:
        return False
    stored = space.store.columns("models/load", model=model.key)
    return (len(stored["features"]), len(stored["outputs"])) == (len(model.features), len(model.outputs))


def _is_disowned(space: Workspace, model: Model, edges: Sequence[Edges]) -> bool:
    """Whether a repaired model lost its edge to a parent that went, and has now come back."""
    repaired = any(each.type == "REPAIRED_FROM" for each in edges)
    return repaired and not space.store.rows("models/parent", model=model.key)


def _run_id(folder: Path, *facts: Any) -> str:
    """A hash of the content, so that a job which is run again arrives at the same graph."""
    digest = hashlib.sha256(json.dumps(facts, sort_keys=True).encode())
    for file in _files(folder):
        digest.update(file.name.encode() + bytes.fromhex(file_digest(file)))
    return digest.hexdigest()[:12]


def _relative(space: Workspace, run: str) -> str:
    return (space.models / run).relative_to(space.home).as_posix()


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _move(draft: Path, target: Path) -> None:
    """File by file, as the target may be in use: then it has the same content."""
    target.mkdir(parents=True, exist_ok=True)
    for file in _files(draft):
        moved = target / file.relative_to(draft)
        moved.parent.mkdir(parents=True, exist_ok=True)
        file.replace(moved)


def _clear_if_abandoned(draft: Path) -> None:
    try:
        with FileLock(draft / "lock", blocking=False):
            shutil.rmtree(draft, ignore_errors=True)
    except TimeoutError:
        pass
