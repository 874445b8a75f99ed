"""Load data sets: ADE20K, COCO, and a user's own folders and tables."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, TypedDict, Unpack

from ..core.progress import some
from ..core.threads import groups
from ..errors import SynsightError
from ..extract.images import ImageFile
from ..graph.change import PART_ROWS, Edges, Nodes, Part, Properties
from ..graph.records.copies import identities
from ..graph.records.datasets import shown, usable
from ..graph.records.outdated import drop_outdated
from ..graph.records.publish import check_name
from ..graph.records.receipts import Receipt, file_stamps, stamp
from ..graph.records.reingest import as_properties, ask_before_replacing, stored_columns
from ..graph.schema import AD_HOC, dataset_key
from ..graph.workspace import Workspace
from ..knowledge.corrections import after_ingest
from ..knowledge.wordnet import has_wordnet
from ..results.loading import DatasetLoaded
from ..sources.records import Collection, Hint, Photo, Value
from ..sources.splits import apply_split_files, assign_splits, splits_to_draw
from .arguments import several
from .link import Label, hint_to_json, link_edges

Place = str | Path
_IMAGES_A_PART = PART_ROWS // 5  # as each has ten or more objects


class Options(TypedDict, total=False):
    """What every kind of data set takes."""

    splits: Place | None  # a folder with train.txt, val.txt and test.txt
    resplit: bool  # whether to draw the splits even where the source gives them
    seed: int  # of the splits that are drawn
    force: bool  # whether to compare with the graph even if no file has changed
    overwrite: bool  # whether other images may replace a data set that has predictions
    confirm: Callable[[str], bool] | None  # is asked about that; without it or `overwrite`, it is refused


def ingest_ade20k(space: Workspace, folder: Place, name: str, **options: Unpack[Options]) -> DatasetLoaded:
    """Load any release of ADE20K."""
    from ..sources.ade20k import read_ade20k

    return _ingest(space, name, lambda: read_ade20k(Path(folder)), [file_stamps(Path(folder))], **options)


def ingest_coco(
    space: Workspace, file: Place, images: Place, name: str, **options: Unpack[Options]
) -> DatasetLoaded:
    """Load a COCO or LVIS instances file and the folder of its images."""
    from ..sources.coco import read_coco

    stamps = [file_stamps(Path(file)), file_stamps(Path(images))]
    return _ingest(space, name, lambda: read_coco(Path(file), Path(images)), stamps, **options)


def ingest_images(
    space: Workspace,
    source: Place,
    name: str,
    *,
    labels: Place | Sequence[Place] | None = None,
    image_column: str | None = None,
    class_column: str | None = None,
    objects_column: str | None = None,
    split_column: str | None = None,
    classes: Place | Mapping[Any, Any] | Sequence[str] | None = None,
    **options: Unpack[Options],
) -> DatasetLoaded:
    """Load class folders, a flat folder, a labels table, or a folder with the label files that it came with.

    `labels` names the label files for a folder, in place of those that are found there. A column of "" means
    that the table has none. `classes` names class numbers.
    """
    from ..sources.columns import Choices
    from ..sources.images import read_images

    # A table may name images anywhere, so the source is read even if nothing has changed.
    collection = read_images(
        Path(source),
        [Path(each) for each in several(labels)],
        Choices(image_column, class_column, objects_column, split_column),
        Path(classes) if isinstance(classes, str) else classes,
    )
    stamps = stamp(f"{collection.root}/{photo.path}" for photo in collection.photos)
    parts = chain(groups(collection.photos, 1000), collection.columns.items())
    digests = [hashlib.sha256(repr(part).encode()).digest() for part in parts]
    inputs = [replace(collection, photos=[], columns={}), digests, stamps]
    return _ingest(space, name, lambda: collection, inputs, **options)


def _ingest(
    space: Workspace,
    name: str,
    read: Callable[[], Collection],
    inputs: Sequence[Any],
    *,
    splits: Place | None = None,
    resplit: bool = False,
    seed: int = 0,
    force: bool = False,
    overwrite: bool = False,
    confirm: Callable[[str], bool] | None = None,
) -> DatasetLoaded:
    check_name(name)
    if name == AD_HOC:
        raise SynsightError(f"{AD_HOC!r} holds the images that were explained by path; choose another name.")
    if splits and resplit:
        raise SynsightError("--splits gives the splits and --resplit draws them; pass only one.")
    scope = dataset_key(name)
    lists = splits and file_stamps(Path(splits))
    linked = has_wordnet(space)
    receipt = Receipt(space, scope, ("dataset", "link"), inputs, lists, resplit, seed, linked)
    if not force and (result := receipt.unchanged()):
        return DatasetLoaded.of(result)

    collection = apply_split_files(read(), Path(splits)) if splits else read()
    if resplit:
        collection = replace(collection, photos=[replace(photo, split=None) for photo in collection.photos])
    collection, sources = _checked(space, collection)
    hashes = [source.sha256 if source else None for source in sources]
    if not overwrite:
        ask_before_replacing(space, name, collection, hashes, confirm)
    same = iter(identities(space, [source for source in sources if source]))
    chosen, split_notes = assign_splits(collection.photos, [next(same) if s else None for s in sources], seed)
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
        yield from _image_parts(scope, collection.photos, hashes, chosen, columns)
        if linking:
            means, link_notes = linking.result()
            notes.extend(link_notes)
            yield means

    # Links depend on the corrections in the graph, so they are made under the lock, while the server writes.
    with space.writing() as transaction, ThreadPoolExecutor(1) as pool:
        linking = pool.submit(link_edges, space, labels, name) if labels and linked else None
        before = stored_columns(space, scope)
        columns = as_properties(space, scope, collection.columns, before, notes)
        drawn = splits_to_draw(collection.photos)
        anchor = Nodes.one(
            "Dataset", scope, name=name, root=str(collection.root), columns=[*columns] or None, drawn=drawn
        )
        if not receipt.write(transaction, anchor, parts(), before).first:
            if gone := [column for column in before if column not in columns]:
                transaction.run("datasets/drop_columns", scope=f"{scope}image/", names=gone)
            drop_outdated(transaction, f"{scope}image/")
            after_ingest(transaction, name)
    return DatasetLoaded.of(receipt.close(result, notes))


def _checked(space: Workspace, collection: Collection) -> tuple[Collection, list[ImageFile | None]]:
    """The collection without its damaged files, and each image's file, or None if it is not on disk."""
    files = usable(space, (collection.root / p.path for p in collection.photos), len(collection.photos))
    kept, sources, missing, notes = [], [], [], []
    for photo, file in zip(collection.photos, files, strict=True):
        if isinstance(file, ImageFile):
            sources.append(file)
        elif file.path.exists():
            notes.append(f"Skipped {shown(file.path)}: {file.reason}.")
            continue
        else:
            sources.append(None)
            missing.append(file.path.name)
        kept.append(photo)
    if missing:
        count = f"{len(missing):,} images are" if len(missing) > 1 else "1 image is"
        notes.append(f"{count} missing: {some(missing, 3)}. The labels are kept.")
    if not kept:
        raise SynsightError(f"{collection.root} holds no readable image. {' '.join(notes[:3])}".strip())
    return replace(collection, photos=kept, notes=collection.notes + notes), sources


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
    scope: str,
    every: list[Photo],
    hashes: list[str | None],
    splits: list[str],
    more: Mapping[str, Mapping[str, Value]],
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
        if more:
            yield Properties(
                keys, {name: [*map(by_path.get, columns["path"])] for name, by_path in more.items()}
            )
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
