"""Load data sets: ADE20K, COCO, and a user's own folders and tables."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..console import some
from ..errors import SynsightError
from ..graph.change import Change, Edges, Nodes
from ..graph.schema import AD_HOC, dataset_key
from ..graph.sources.records import Collection, Hint, Photo
from ..graph.sources.splits import apply_split_files, assign_splits
from .datasets import shown, usable
from .knowledge import has_wordnet, load_lexicon
from .link import Label, corrected, hint_to_json, link_edges
from .publish import check_name
from .receipts import Receipt, file_stamps, stamp
from .summaries import drop_outdated
from .workspace import Workspace

Place = str | Path


def ingest_ade20k(
    space: Workspace,
    folder: Place,
    name: str,
    *,
    splits: Place | None = None,
    seed: int = 0,
    force: bool = False,
) -> dict[str, Any]:
    """Load any release of ADE20K. `splits` is a folder with train.txt, val.txt and test.txt."""
    from ..graph.sources.ade20k import read_ade20k

    return _ingest(
        space, name, lambda: read_ade20k(Path(folder)), [file_stamps(Path(folder))], splits, seed, force
    )


def ingest_coco(
    space: Workspace,
    file: Place,
    images: Place,
    name: str,
    *,
    splits: Place | None = None,
    seed: int = 0,
    force: bool = False,
) -> dict[str, Any]:
    """Load a COCO instances file and the folder of its photographs."""
    from ..graph.sources.coco import read_coco

    stamps = [file_stamps(Path(file)), file_stamps(Path(images))]
    return _ingest(space, name, lambda: read_coco(Path(file), Path(images)), stamps, splits, seed, force)


def ingest_images(
    space: Workspace,
    source: Place,
    name: str,
    *,
    splits: Place | None = None,
    seed: int = 0,
    force: bool = False,
) -> dict[str, Any]:
    """Load class folders, a flat folder or a labels table."""
    from ..graph.sources.images import read_images

    collection = read_images(Path(source))  # a table may name photographs anywhere, so it is always read
    files = [f"{collection.root}/{photo.path}" for photo in collection.photos]
    return _ingest(space, name, lambda: collection, [collection, stamp(files)], splits, seed, force)


def _ingest(
    space: Workspace,
    name: str,
    read: Callable[[], Collection],
    inputs: Sequence[Any],
    splits: Place | None,
    seed: int,
    force: bool,
) -> dict[str, Any]:
    check_name(name)
    if name == AD_HOC:
        raise SynsightError(
            f"{AD_HOC!r} holds the photographs that were explained by path; choose another name."
        )
    scope = dataset_key(name)
    lists = splits and file_stamps(Path(splits))
    linked = has_wordnet(space)
    receipt = Receipt(space, scope, ("dataset", "link"), inputs, lists, seed, linked)
    if not force and (result := receipt.unchanged()):
        return result

    collection = apply_split_files(read(), Path(splits)) if splits else read()
    collection, hashes = _checked(space, collection)
    chosen, split_notes = assign_splits(collection.photos, hashes, seed)
    labels = _labels(scope, collection)
    change = _change(scope, collection.photos, hashes, chosen, labels)
    notes = collection.notes + split_notes
    result = {
        "images": len(hashes),
        "photographs": len(hashes) - hashes.count(None),
        "classes": sum(label.kind == "class" for label in labels),
        "objects": sum(label.kind == "object" for label in labels),
        "splits": {split: chosen.count(split) for split in sorted(set(chosen))},
    }
    with space.writing() as transaction:
        if labels and linked:
            means, link_notes = link_edges(load_lexicon(space), labels, corrected(space, scope), name)
            change, notes = replace(change, edges=[*change.edges, means]), notes + link_notes
        elif labels:
            notes.append(
                "No name is linked to a concept: run `synsight ingest wordnet`, then `synsight link`."
            )
        anchor = Nodes.one("Dataset", scope, name=name, root=str(collection.root))
        receipt.write(transaction, change, anchor, result, notes)
        drop_outdated(transaction, f"{scope}image/")
    return receipt.close()


def _checked(space: Workspace, collection: Collection) -> tuple[Collection, list[str | None]]:
    """The collection without its damaged files, and each photograph's hash, or None if it is not on disk."""
    files = [collection.root / photo.path for photo in collection.photos]
    hashes, faults = usable(space, files)
    damaged = {file: reason for file, reason in faults.items() if file.exists()}
    notes = [f"Skipped {shown(file)}: {reason}." for file, reason in damaged.items()]
    if missing := [file.name for file in faults if file not in damaged]:
        count = f"{len(missing):,} photographs are" if len(missing) > 1 else "1 photograph is"
        notes.append(f"{count} missing: {some(missing, 3)}. The labels are kept.")
    kept = [
        (photo, hashes.get(file))
        for photo, file in zip(collection.photos, files, strict=True)
        if file not in damaged
    ]
    if not kept:
        raise SynsightError(f"{collection.root} holds no readable photograph. {' '.join(notes[:3])}".strip())
    collection = replace(collection, photos=[photo for photo, _ in kept], notes=collection.notes + notes)
    return collection, [sha256 for _, sha256 in kept]


def _labels(scope: str, collection: Collection) -> list[Label]:
    photos = collection.photos
    objects = set().union(*(photo.objects or () for photo in photos), *(photo.parts for photo in photos))
    classes = {photo.label for photo in photos if photo.label}
    return [
        *(
            Label(f"{scope}object/{n}", "object", n, collection.object_hints.get(n, Hint()))
            for n in sorted(objects)
        ),
        *(
            Label(f"{scope}class/{n}", "class", n, collection.class_hints.get(n, Hint()))
            for n in sorted(classes)
        ),
    ]


def _change(
    scope: str, photos: list[Photo], hashes: list[str | None], splits: list[str], labels: list[Label]
) -> Change:
    keys = [f"{scope}image/{photo.path}" for photo in photos]
    columns = {
        "name": [photo.path.rpartition("/")[2] for photo in photos],
        "path": [photo.path for photo in photos],
        "sha256": hashes,
        "split": splits,
        "annotated": [photo.objects is not None for photo in photos],
    }
    nodes = [Nodes(("Image",), keys, columns)]
    for kind in ("object", "class"):
        own = [label for label in labels if label.kind == kind]
        columns = {"name": [label.name for label in own], "hint": [hint_to_json(label.hint) for label in own]}
        nodes.append(Nodes((kind.title(),), [label.key for label in own], columns))

    object_keys = {label.name: label.key for label in labels if label.kind == "object"}
    starts, ends, parts = [], [], []
    for key, photo in zip(keys, photos, strict=True):
        wholes = photo.objects or ()
        starts += [key] * (len(wholes) + len(photo.parts))
        ends += [object_keys[name] for name in (*wholes, *photo.parts)]
        parts += [None] * len(wholes) + [True] * len(photo.parts)
    classes = {
        key: f"{scope}class/{photo.label}" for key, photo in zip(keys, photos, strict=True) if photo.label
    }
    edges = [
        Edges("IN", "dataset", keys, [scope] * len(keys)),
        Edges("LABELLED", "dataset", list(classes), list(classes.values())),
        Edges("CONTAINS", "dataset", starts, ends, {"part": parts}),
    ]
    return Change(scope, ("dataset", "link"), nodes, edges)
