"""COCO's object annotations, and other data sets in its format."""

import posixpath
from collections import defaultdict
from pathlib import Path

import msgspec

from ...errors import SynsightError
from .folders import is_photo, list_files
from .lookup import PathLookup, forward_slashes
from .records import Collection, Hint, Photo
from .text import read_json


# Decoding into these passes over the polygons, which are most of the file.
class _Image(msgspec.Struct):
    id: int | str
    file_name: str


class _Category(msgspec.Struct):
    id: int | str
    name: str
    supercategory: str | None = None


class _Annotation(msgspec.Struct, gc=False):
    image_id: int | str
    category_id: int | str


class _Instances(msgspec.Struct):
    images: list[_Image]
    categories: list[_Category]
    annotations: list[_Annotation] | None = None  # the test set has none


def read_coco(file: Path, images: Path) -> Collection:
    """Read an instances file, whose photographs are in the folder `images` or under it."""
    root = images.resolve()
    lookup = PathLookup(filter(is_photo, list_files(root)))
    instances = read_json(file, _Instances, "a COCO instances file, such as instances_val2017.json")

    found = {str(image.id): lookup.find_one(image.file_name, str(file)) for image in instances.images}
    if len(found) < len(instances.images):
        raise SynsightError(f"{file} gives two images the same id; number them apart.")
    if not any(found.values()):
        raise SynsightError(f"{images} holds none of the photographs that {file} lists; check --images.")
    paths = {
        str(image.id): found[str(image.id)] or _under_root(image.file_name) for image in instances.images
    }
    categories = {str(category.id): category for category in instances.categories if category.name.strip()}

    objects: dict[str, set[str]] = defaultdict(set)
    hints, strays = {}, 0
    for annotation in instances.annotations or ():
        path, category = paths.get(str(annotation.image_id)), categories.get(str(annotation.category_id))
        if path is None or category is None:
            strays += 1
            continue
        objects[path].add(name := category.name.strip())
        if name not in hints:
            hints[name] = _hint(category)
    photos = [
        Photo(path, objects=None if instances.annotations is None else tuple(sorted(objects[path])))
        for path in sorted(set(paths.values()))
    ]
    notes = [f"Skipped {strays:,} annotations whose image or category is not listed."] if strays else []
    return Collection(root, photos, dict(sorted(hints.items())), notes=notes)


def _under_root(name: str) -> str:
    return posixpath.normpath(f"/{forward_slashes(name)}").lstrip("/")


def _hint(category: _Category) -> Hint:
    above = (category.supercategory or "").strip()
    return Hint() if above.lower() in ("", "none", category.name.lower()) else Hint(ancestors=(above,))
