"""Tables that give each image its class, objects and split."""

import os
import posixpath
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path

from ..core.progress import some
from ..errors import SynsightError
from .columns import Choices, assign_roles
from .folders import is_photo, list_files
from .label_tables import read_label_table
from .layout import folder_labels, split_named
from .lookup import PathLookup, forward_slashes
from .properties import image_columns, usual_spellings
from .records import Collection, Photo


def read_labels(
    files: Sequence[Path],
    folder: Path,
    choices: Choices,
    images: Sequence[str] | None = None,
    guess: bool = True,
) -> Collection:
    """Read tables about the images in `folder`, which `images` lists if the caller has listed them.

    Several rows may describe one image, as long as they agree on its class and split. The split comes from a
    column, or else from the table's name. `guess` is that of `assign_roles`.
    """
    finder = _Finder(folder, images)
    tables = [read_label_table(f, lambda name, f=f: finder.has(name, f), choices.image) for f in files]
    roles = assign_roles(tables, choices, guess)
    notes, places, splits, annotated = roles.notes, [], [], []
    for table in tables:
        rows, named = slice(len(places), len(places) + len(table.lines)), _split_of(table.file)
        own = [split or named for split in roles.splits[rows]] if roles.splits else [named] * len(table.lines)
        found = [finder.place(table.file, *row) for row in zip(table.lines, table.images, own, strict=True)]
        others = [line for line, place in zip(table.lines, found, strict=True) if not place] + table.skipped
        if others:
            numbers = some(map(str, sorted(others)))
            notes.append(f"Skipped rows of {table.file.name} that name no image: line {numbers}.")
        places += found
        splits += own
        annotated += [any(h.casefold() in roles.object_headings for h in table.columns)] * len(found)
    root = posixpath.commonpath([folder.as_posix(), *{posixpath.dirname(place) for place in places if place}])
    paths = [place and place.removeprefix(root).lstrip("/") for place in places]

    labels, objects = roles.labels or [""] * len(paths), roles.objects or [()] * len(paths)
    kept = [row for row, path in enumerate(paths) if path]
    classes = usual_spellings((labels[row] for row in kept), notes)
    names = usual_spellings((name for row in kept for name in objects[row]), notes)
    lines = ((table.file, line) for table in tables for line in table.lines)
    photos: dict[str, Photo] = {}
    for row, (path, (file, line)) in enumerate(zip(paths, lines, strict=True)):
        if path:
            listed = tuple(sorted({names[name] for name in objects[row]})) if annotated[row] else None
            photo = Photo(path, classes[labels[row]] or None, listed, split=splits[row])
            photos[path] = _merge(photos[path], photo, f"{file}, line {line}") if path in photos else photo
    columns = image_columns(roles.others, paths, notes)
    return Collection(Path(root), list(photos.values()), notes=notes, columns=columns)


def _split_of(file: Path) -> str | None:
    """The split in a table's name. A `train.csv` with no table of another split beside it is all the data."""
    split = split_named(file.stem)
    if split == "train":
        beside = (split_named(other.stem) for other in file.parent.glob(f"*{file.suffix}"))
        return split if {"val", "test"}.intersection(beside) else None
    return split


class _Finder:
    """Finds the image that a row names. The folder is listed only once a row needs a search."""

    def __init__(self, folder: Path, images: Sequence[str] | None) -> None:
        self._folder, self._given = folder, images
        self._lookup = cache(self._make_lookup)
        self._split_in_name = cache(lambda file: split_named(file.stem))
        self._beside = cache(lambda file: file.absolute().parent.resolve().as_posix())

    def has(self, name: str, file: Path) -> bool:
        return bool(name) and (_is_file(self._at(name, file)) or bool(self._lookup("", None).find_all(name)))

    def place(self, file: Path, line: int, name: str, split: str | None) -> str | None:
        """The absolute path, even of an image that is not on disk. A row such as `Total` has none."""
        if _is_file(place := self._at(name, file)):
            return place
        named, where = self._split_in_name(file), f"{file}, line {line}"
        under = "" if "/" in name or "\\" in name else self._beside(file)
        found = self._lookup(under, split or named).find_one(name, where)
        if not found and split and (split != named or split == "val"):  # it may be carved out of train/
            found = self._lookup(under, None).find_one(name, where)
        if found:
            return f"{self._folder.as_posix()}/{found}"
        return place if is_photo(name) else None

    def _at(self, name: str, file: Path) -> str:
        return posixpath.normpath(posixpath.join(self._beside(file), forward_slashes(name)))

    def _make_lookup(self, under: str, split: str | None) -> PathLookup:
        """Each split may number its images from 1, so the table's own folder and split narrow the search."""
        prefix = f"{under}/".removeprefix(f"{self._folder.as_posix()}/")
        paths = [path for path in self._images if under and path.startswith(prefix)] or self._images
        return PathLookup([path for path in paths if split and self._splits[path] == split] or paths)

    @cached_property
    def _images(self) -> Sequence[str]:
        return list(filter(is_photo, list_files(self._folder))) if self._given is None else self._given

    @cached_property
    def _splits(self) -> dict[str, str | None]:
        return {photo.path: photo.split for photo in folder_labels(self._images)}


def _is_file(place: str) -> bool:
    return os.path.isfile(place)  # noqa: PTH113 (Path.is_file raises on a very long name)


def _merge(first: Photo, again: Photo, where: str) -> Photo:
    if first.label and again.label and first.label != again.label:
        raise SynsightError(
            f"{where}: {first.path} is {again.label!r} here and {first.label!r} above; "
            "keep one, or read that column as objects with --objects-column."
        )
    if first.split and again.split and first.split != again.split:
        raise SynsightError(
            f"{where}: {first.path} is {again.split!r} here and {first.split!r} above; keep one."
        )
    listed = [photo.objects for photo in (first, again) if photo.objects is not None]
    objects = tuple(sorted({name for names in listed for name in names})) if listed else None
    return Photo(first.path, first.label or again.label, objects, split=first.split or again.split)
