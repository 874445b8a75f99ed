"""A table that gives each photograph its class, objects and split."""

import posixpath
from collections.abc import Sequence
from pathlib import Path

from ...console import some
from ...errors import SynsightError
from .folders import is_photo, list_files
from .lookup import PathLookup, forward_slashes
from .records import Collection, Photo
from .splits import SPLIT_NAMES
from .tables import Columns, Row, read_table

COLUMNS: Columns = {
    "image": [
        *("image", "path", "file", "filename", "file name", "filepath", "file path", "image path"),
        *("image file", "image name", "img", "img path", "photo", "picture", "images", "image id", "id"),
    ],
    "scene": [
        *("scene", "class", "label", "category", "scene name", "class name", "label name", "scene label"),
        *("target", "scenes", "labels"),
    ],
    "objects": ["objects", "concepts", "tags", "object", "object names", "attributes"],
    "split": ["split", "set", "subset", "partition"],
}


def read_labels(file: Path) -> Collection:
    """Several rows may describe one photograph, as long as they agree on its class and split."""
    rows = read_table(file, COLUMNS, required=["image"])
    nameless = [str(row.line) for row in rows if not row.cells["image"]]
    rows = [row for row in rows if row.cells["image"]]
    if not rows:
        raise SynsightError(f"{file} lists no images; add a row for each photograph.")
    root, paths = _locate(rows, file)

    photos: dict[str, Photo] = {}
    for row, path in zip(rows, paths, strict=True):
        photo = _photo(row, path, file)
        photos[path] = _merge(photos[path], photo, f"{file}, line {row.line}") if path in photos else photo
    notes = [f"Skipped rows of {file.name} that name no image: line {some(nameless)}."] if nameless else []
    return Collection(root, list(photos.values()), notes=notes)


def _locate(rows: Sequence[Row], file: Path) -> tuple[Path, list[str]]:
    """The folder that holds the table and all its photographs, and their paths under it."""
    folder = file.absolute().parent.resolve()
    lookup = None
    places = []
    for row in rows:
        name = forward_slashes(row.cells["image"])
        place = posixpath.normpath(posixpath.join(folder.as_posix(), name))
        if not Path(place).is_file():  # a bare name or stem, or a path on the machine that the table is from
            lookup = lookup or PathLookup(filter(is_photo, list_files(folder)))
            if found := lookup.find_one(name, f"{file}, line {row.line}"):
                place = posixpath.join(folder.as_posix(), found)
        places.append(place)
    root = posixpath.commonpath([folder.as_posix(), *map(posixpath.dirname, places)])
    return Path(root), [place.removeprefix(root).lstrip("/") for place in places]


def _photo(row: Row, path: str, file: Path) -> Photo:
    split = row.cells.get("split", "")
    if split and split.lower() not in SPLIT_NAMES:
        raise SynsightError(
            f"{file}, line {row.line}: the split is {split!r}; use train, val, test or extra."
        )
    objects = None
    if "objects" in row.cells:
        objects = tuple(sorted({name.strip() for name in row.cells["objects"].split("|")} - {""}))
    return Photo(path, row.cells.get("scene") or None, objects, split=SPLIT_NAMES.get(split.lower()))


def _merge(first: Photo, again: Photo, where: str) -> Photo:
    for before, now in ((first.label, again.label), (first.split, again.split)):
        if before and now and before != now:
            raise SynsightError(f"{where}: {first.path} is {now!r} here and {before!r} above; keep one.")
    objects = None if first.objects is None else tuple(sorted({*first.objects, *(again.objects or ())}))
    return Photo(first.path, first.label or again.label, objects, split=first.split or again.split)
