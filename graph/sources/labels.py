"""A table that gives each photograph its class, objects and split."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...console import some
from ...errors import SynsightError
from .folders import is_photo, list_files
from .lookup import IMAGE_HEADINGS, PathLookup, forward_slashes
from .records import Collection, Photo
from .splits import SPLIT_NAMES
from .tables import Columns, Row, read_table

COLUMNS: Columns = {
    "image": IMAGE_HEADINGS,
    "scene": [
        *("scene name", "class name", "label name", "category name"),  # beside these, `label` is a number
        *("scene", "class", "label", "category", "scene label", "target", "scenes", "labels"),
    ],
    "objects": ["objects", "concepts", "tags", "object", "object names", "attributes"],
    "split": ["split", "set", "subset", "partition"],
}


def read_labels(file: Path) -> Collection:
    """Several rows may describe one photograph, as long as they agree on its class and split."""
    table = read_table(file, COLUMNS, required=["image"])
    root, paths = _locate(table, file)
    rows = [row for row in table if row.line in paths]
    notes = []
    if others := [str(row.line) for row in table if row.line not in paths]:
        notes.append(f"Skipped rows of {file.name} that name no photograph: line {some(others)}.")
    if not rows[0].cells.keys() & {"scene", "objects"}:
        notes.append(
            f"{file.name} has no column called scene, class, label or objects, so it labels nothing."
        )

    lists = _object_lists(rows, notes)
    scenes = _usual_spellings((row.cells.get("scene", "") for row in rows), notes)
    objects = _usual_spellings((name for names in lists for name in names), notes)
    photos: dict[str, Photo] = {}
    for row, names in zip(rows, lists, strict=True):
        path, where = paths[row.line], f"{file}, line {row.line}"
        listed = tuple(sorted({objects[name] for name in names})) if "objects" in row.cells else None
        photo = Photo(path, scenes[row.cells.get("scene", "")] or None, listed, split=_split(row, where))
        photos[path] = _merge(photos[path], photo, where) if path in photos else photo
    return Collection(root, list(photos.values()), notes=notes)


def _locate(rows: Sequence[Row], file: Path) -> tuple[Path, dict[int, str]]:
    """The folder that holds the table and all its photographs, and the path under it on each line.

    A photograph may be missing from the disk. A row such as `Total` has no path.
    """
    folder = file.absolute().parent.resolve().as_posix()
    lookup = None
    places = {}
    for row in rows:
        if not (name := row.cells["image"]):
            continue
        place = posixpath.normpath(posixpath.join(folder, forward_slashes(name)))
        if not os.path.isfile(place):  # noqa: PTH113 (Path.is_file raises on a very long name)
            lookup = lookup or PathLookup(filter(is_photo, list_files(Path(folder))))
            if found := lookup.find_one(name, f"{file}, line {row.line}"):
                place = posixpath.join(folder, found)
            elif not is_photo(name):
                continue
        places[row.line] = place
    if not places:
        raise SynsightError(
            f"{file} names no photograph; add a row for each, with its path from that folder."
        )
    root = posixpath.commonpath([folder, *set(map(posixpath.dirname, places.values()))])
    return Path(root), {line: place.removeprefix(root).lstrip("/") for line, place in places.items()}


def _object_lists(rows: Sequence[Row], notes: list[str]) -> list[list[str]]:
    """Objects are split at bars; in a table with none, at semicolons or else commas."""
    cells = [row.cells.get("objects", "") for row in rows]
    one_a_row = len({row.cells["image"] for row in rows}) < len(rows) * 0.9  # then commas are within names
    marks = "|;" if one_a_row else "|;,"
    mark = next((mark for mark in marks if any(mark in cell for cell in cells)), "|")
    if mark == ",":
        notes.append("Split the objects at commas. Where commas belong to names, put | between objects.")

    def names(cell: str) -> list[str]:
        if cell.startswith(("['", '["', "[]")) and cell.endswith("]"):  # a list, as pandas writes one
            return [name for _, name in re.findall(r"""(['"])(.*?)\1""", cell)]
        return [name.strip() for name in cell.split(mark)]

    return [[name for name in names(cell) if name] for cell in cells]


def _usual_spellings(names: Iterable[str], notes: list[str]) -> dict[str, str]:
    """Each name in the letter case that it most often has."""
    counts = Counter(names)
    usual = {name.casefold(): name for name in sorted(counts, key=lambda name: (counts[name], name))}
    spellings = {name: usual[name.casefold()] for name in counts}
    if changed := [f"{name} as {spelling}" for name, spelling in spellings.items() if name != spelling]:
        notes.append(f"Read names that differ only in letter case as one: {some(changed)}.")
    return spellings


def _split(row: Row, where: str) -> str | None:
    split = row.cells.get("split", "")
    if split and split.lower() not in SPLIT_NAMES:
        raise SynsightError(f"{where}: the split is {split!r}; use train, val, test or extra.")
    return SPLIT_NAMES.get(split.lower())


def _merge(first: Photo, again: Photo, where: str) -> Photo:
    for before, now in ((first.label, again.label), (first.split, again.split)):
        if before and now and before != now:
            raise SynsightError(f"{where}: {first.path} is {now!r} here and {before!r} above; keep one.")
    objects = None if first.objects is None else tuple(sorted({*first.objects, *(again.objects or ())}))
    return Photo(first.path, first.label or again.label, objects, split=first.split or again.split)
