"""A table that gives each photograph its class, objects and split."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from sys import intern

from ...console import some
from ...errors import SynsightError
from .folders import is_photo, list_files
from .lookup import IMAGE_HEADINGS, PathLookup, forward_slashes
from .records import Collection, Photo
from .splits import SPLIT_NAMES
from .tables import Columns, read_table

COLUMNS: Columns = {
    "image": IMAGE_HEADINGS,
    "scene": [
        *("scene name", "class name", "label name", "category name"),  # beside these, `label` is a number
        *("scene", "class", "label", "category", "scene label", "target", "scenes", "labels"),
    ],
    "objects": ["objects", "concepts", "tags", "object", "object names", "attributes"],
    "split": ["split", "set", "subset", "partition"],
}


@dataclass(slots=True)
class _Entry:
    """A row, kept small, as a table may have millions. Its `cell` of objects gives way to their names."""

    line: int
    image: str
    scene: str
    split: str
    cell: str
    objects: tuple[str, ...] = ()


def read_labels(file: Path) -> Collection:
    """Several rows may describe one photograph, as long as they agree on its class and split."""
    table, columns = [], set()
    for row in read_table(file, COLUMNS, required=["image"]):
        columns = row.cells.keys()
        scene, split, cell = (row.cells.get(name, "") for name in ("scene", "split", "objects"))
        table.append(_Entry(row.line, row.cells["image"], intern(scene), intern(split), cell))
    root, paths = _locate(table, file)
    rows = [row for row, path in zip(table, paths, strict=True) if path is not None]
    notes = []
    if others := [str(row.line) for row, path in zip(table, paths, strict=True) if path is None]:
        notes.append(f"Skipped rows of {file.name} that name no photograph: line {some(others)}.")
    if not columns & {"scene", "objects"}:
        notes.append(
            f"{file.name} has no column called scene, class, label or objects, so it labels nothing."
        )

    _split_objects(rows, notes)
    scenes = _usual_spellings((row.scene for row in rows), notes)
    objects = _usual_spellings((name for row in rows for name in row.objects), notes)
    photos: dict[str, Photo] = {}
    for row, path in zip(table, paths, strict=True):
        if path is None:
            continue
        where = f"{file}, line {row.line}"
        listed = tuple(sorted({objects[name] for name in row.objects})) if "objects" in columns else None
        photo, row.objects = Photo(path, scenes[row.scene] or None, listed, split=_split(row, where)), ()
        photos[path] = _merge(photos[path], photo, where) if path in photos else photo
    return Collection(root, list(photos.values()), notes=notes)


def _locate(rows: Sequence[_Entry], file: Path) -> tuple[Path, list[str | None]]:
    """The folder that holds the table and all its photographs, and each row's path under it.

    A photograph may be missing from the disk. A row such as `Total` has no path.
    """
    folder = file.absolute().parent.resolve().as_posix()
    lookup = cache(lambda: PathLookup(filter(is_photo, list_files(Path(folder)))))

    def place_of(row: _Entry) -> str | None:
        place = posixpath.normpath(posixpath.join(folder, forward_slashes(row.image)))
        if os.path.isfile(place):  # noqa: PTH113 (Path.is_file raises on a very long name)
            return place
        if found := lookup().find_one(row.image, f"{file}, line {row.line}"):
            return posixpath.join(folder, found)
        return place if is_photo(row.image) else None

    places = [place_of(row) if row.image else None for row in rows]
    if not any(places):
        raise SynsightError(
            f"{file} names no photograph; add a row for each, with its path from that folder."
        )
    root = posixpath.commonpath([folder, *{posixpath.dirname(place) for place in places if place}])
    return Path(root), [place and place.removeprefix(root).lstrip("/") for place in places]


def _split_objects(rows: Sequence[_Entry], notes: list[str]) -> None:
    """Objects are split at bars; in a table with none, at semicolons or else commas."""
    one_a_row = len({row.image for row in rows}) < len(rows) * 0.9  # then commas are within names
    marks = "|;" if one_a_row else "|;,"
    mark = next((mark for mark in marks if any(mark in row.cell for row in rows)), "|")
    if mark == ",":
        notes.append("Split the objects at commas. Where commas belong to names, put | between objects.")

    def names(cell: str) -> Iterable[str]:
        if cell.startswith(("['", '["', "[]")) and cell.endswith("]"):  # a list, as pandas writes one
            return [name for _, name in re.findall(r"""(['"])(.*?)\1""", cell)]
        return map(str.strip, cell.split(mark))

    for row in rows:
        row.cell, row.objects = "", tuple(map(intern, filter(None, names(row.cell))))


def _usual_spellings(names: Iterable[str], notes: list[str]) -> dict[str, str]:
    """Each name in the letter case that it most often has."""
    counts = Counter(names)
    usual = {name.casefold(): name for name in sorted(counts, key=lambda name: (counts[name], name))}
    spellings = {name: usual[name.casefold()] for name in counts}
    if changed := [f"{name} as {spelling}" for name, spelling in spellings.items() if name != spelling]:
        notes.append(f"Read names that differ only in letter case as one: {some(changed)}.")
    return spellings


def _split(row: _Entry, where: str) -> str | None:
    if row.split and row.split.lower() not in SPLIT_NAMES:
        raise SynsightError(f"{where}: the split is {row.split!r}; use train, val, test or extra.")
    return SPLIT_NAMES.get(row.split.lower())


def _merge(first: Photo, again: Photo, where: str) -> Photo:
    for before, now in ((first.label, again.label), (first.split, again.split)):
        if before and now and before != now:
            raise SynsightError(f"{where}: {first.path} is {now!r} here and {before!r} above; keep one.")
    objects = None if first.objects is None else tuple(sorted({*first.objects, *(again.objects or ())}))
    return Photo(first.path, first.label or again.label, objects, split=first.split or again.split)
