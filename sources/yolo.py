"""YOLO's format: a text file of class numbers and boxes for each image, and often a data.yaml."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from ..core.progress import progress
from ..errors import SynsightError
from .lookup import forward_slashes
from .records import Collection, Photo
from .splits import apply_lists
from .tables import is_empty, read_lines
from .text import read_yaml

BOX = re.compile(r"\s*(\d{1,9})(?:\.0+)?(?:\s+[-+\d.eE]+){4,}\s*")  # or a polygon, or a box with key points


class _Splits(msgspec.Struct):
    """Each is a folder of images or a list of them, or several of those."""

    train: str | list[str] = ""
    val: str | list[str] = ""
    test: str | list[str] = ""


def read_yolo(
    root: Path, images: Sequence[str], pairs: Mapping[str, str], settings: Path | None
) -> Collection:
    """`pairs` has each image's label file. The objects are class numbers, for the caller to name.

    An image with no label file, beside others that have one, is background: it has no objects.
    """
    labelled = {posixpath.dirname(image) for image in pairs}
    photos = [
        Photo(image, objects=_numbers(root / pairs[image]) if image in pairs else ())
        for image in progress("Reading YOLO labels", images)
        if posixpath.dirname(image) in labelled
    ]
    collection = Collection(root, photos)
    return _with_splits(collection, settings) if settings else collection


def _numbers(file: Path) -> tuple[str, ...]:
    numbers = set()
    for number, line in enumerate(read_lines(file), 1):
        if box := BOX.fullmatch(line):
            numbers.add(str(int(box[1])))
        elif not is_empty(line):
            raise SynsightError(f"{file}, line {number}: not a YOLO label; write a class number and a box.")
    return tuple(sorted(numbers))


def _with_splits(collection: Collection, settings: Path) -> Collection:
    """The file's paths are often those of another machine, so a folder is matched by how its path ends."""
    given = msgspec.structs.asdict(read_yaml(settings, _Splits, "a YOLO data.yaml"))
    folders = {posixpath.dirname(photo.path) for photo in collection.photos}
    splits: dict[str, str] = {}
    lists, notes = [], []
    for split, entries in given.items():
        for entry in filter(None, [entries] if isinstance(entries, str) else entries):
            parts = [part for part in forward_slashes(entry).split("/") if part not in ("", ".", "..")]
            endings = ["/".join(parts[start:]) for start in range(len(parts))]
            if entry.endswith(".txt"):
                files = (settings.parent / ending for ending in endings)
                lists += [(split, file) for file in files if file.is_file()][:1]
                continue
            # On its own, a last part such as `images` would match the folders of every split.
            endings = [
                ending for ending in endings if ending != "images" or len(parts) == 1 or folders == {"images"}
            ]
            matches = ([folder for folder in folders if f"/{ending}/" in f"/{folder}/"] for ending in endings)
            taken = {splits.setdefault(folder, split) for folder in next(filter(None, matches), [])}
            if earlier := taken - {split}:
                notes.append(f"{settings.name} gives {entry} to two splits; it is kept in {min(earlier)}.")
    photos = [replace(photo, split=splits.get(posixpath.dirname(photo.path))) for photo in collection.photos]
    return apply_lists(replace(collection, photos=photos, notes=notes), lists)
