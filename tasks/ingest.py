"""Load data sets: ADE20K, COCO, and a user's own folders and tables."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from ..console import some
from ..errors import SynsightError
from ..extract.photos import Source
from ..graph.change import PART_ROWS, Edges, Nodes, Part
from ..graph.schema import AD_HOC, dataset_key
from ..graph.sources.records import Collection, Hint, Photo
from ..graph.sources.splits import apply_split_files, assign_splits
from ..threads import groups
from .datasets import shown, usable
from .knowledge import has_wordnet
from .link import Label, hint_to_json, link_edges
from .publish import check_name
from .receipts import Receipt, file_stamps, stamp
from .summaries import drop_outdated
from .workspace import Workspace

Place = str | Path
_IMAGES_A_PART = PART_ROWS // 5  # as each has ten or more objects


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
    stamps = stamp(f"{collection.root}/{photo.path}" for photo in collection.photos)
    photos = [hashlib.sha256(repr(part).encode()).digest() for part in groups(collection.photos, 1000)]
    inputs = [replace(collection, photos=[]), photos, stamps]
    return _ingest(space, name, lambda: collection, inputs, splits, seed, force)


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
    notes = collection.notes + split_notes
    result = {
        "images": len(hashes),
        "photographs": len(hashes) - hashes.count(None),
        "classes": sum(label.kind == "class" for label in labels),
        "objects": sum(label.kind == "object" for label in labels),
        "splits": {split: chosen.count(split) for split in sorted(set(chosen))},
    }
    if labels and not linked:
        notes.append("No name is linked to a concept: run `synsight ingest wordnet`, then `synsight link`.")

    def parts() -> Iterator[Part]:
        yield from _label_parts(labels)
        yield from _image_parts(scope, collection.photos, hashes, chosen)
        if linking:
            means, link_notes = linking.result()
            notes.extend(link_notes)
            yield means

    with space.writing() as transaction, ThreadPoolExecutor(1) as pool:  # link while the server writes
        linking = pool.submit(link_edges, space, labels, name) if labels and linked else None
        anchor = Nodes.one("Dataset", scope, name=name, root=str(collection.root))
        if not receipt.write(transaction, anchor, parts()).first:
            drop_outdated(transaction, f"{scope}image/")
    return receipt.close(result, notes)


def _checked(space: Workspace, collection: Collection) -> tuple[Collection, list[str | None]]:
    """The collection without its damaged files, and each photograph's hash, or None if it is not on disk."""
    files = usable(space, (collection.root / p.path for p in collection.photos), len(collection.photos))
    kept, hashes, missing, notes = [], [], [], []
    for photo, file in zip(collection.photos, files, strict=True):
        if isinstance(file, Source):
            hashes.append(file.sha256)
        elif file.path.exists():
            notes.append(f"Skipped {shown(file.path)}: {file.reason}.")
            continue
        else:
            hashes.append(None)
            missing.append(file.path.name)
        kept.append(photo)
    if missing:
        count = f"{len(missing):,} photographs are" if len(missing) > 1 else "1 photograph is"
        notes.append(f"{count} missing: {some(missing, 3)}. The labels are kept.")
    if not kept:
        raise SynsightError(f"{collection.root} holds no readable photograph. {' '.join(notes[:3])}".strip())
    return replace(collection, photos=kept, notes=collection.notes + notes), hashes


def _labels(scope: str, collection: Collection) -> list[Label]:
    photos = collection.photos
    objects = {name for photo in photos for name in (*(photo.objects or ()), *photo.parts)}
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


def _label_parts(labels: list[Label]) -> Iterator[Nodes]:
    for kind in ("object", "class"):
        own = [label for label in labels if label.kind == kind]
        columns = {"name": [label.name for label in own], "hint": [hint_to_json(label.hint) for label in own]}
        yield Nodes((kind.title(),), [label.key for label in own], columns)


def _image_parts(
    scope: str, every: list[Photo], hashes: list[str | None], splits: list[str]
) -> Iterator[Part]:
    object_key = cache(lambda name: f"{scope}object/{name}")
    for start in range(0, len(every), _IMAGES_A_PART):
        among = slice(start, start + _IMAGES_A_PART)
        photos = every[among]
        keys = [f"{scope}image/{photo.path}" for photo in photos]
        columns = {
            "name": [photo.path.rpartition("/")[2] for photo in photos],
            "path": [photo.path for photo in photos],
            "sha256": hashes[among],
            "split": splits[among],
            "annotated": [photo.objects is not None for photo in photos],
        }
        yield Nodes(("Image",), keys, columns)
        yield Edges("IN", "dataset", keys, [scope] * len(photos))
        classes = {
            key: f"{scope}class/{photo.label}" for key, photo in zip(keys, photos, strict=True) if photo.label
        }
        yield Edges("LABELLED", "dataset", list(classes), list(classes.values()))
        starts, ends, parts = [], [], []
        for key, photo in zip(keys, photos, strict=True):
            wholes = photo.objects or ()
            starts += [key] * (len(wholes) + len(photo.parts))
            ends += map(object_key, (*wholes, *photo.parts))
            parts += [None] * len(wholes) + [True] * len(photo.parts)
        yield Edges("CONTAINS", "dataset", starts, ends, {"part": parts})
