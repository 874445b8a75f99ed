"""COCO's object annotations, and other data sets in its format, such as LVIS."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from ..core.progress import some
from ..errors import SynsightError
from .folders import is_photo, list_files
from .layout import folder_labels
from .lookup import PathLookup, forward_slashes
from .records import Collection, Hint, Photo
from .text import read_json


# Decoding into these passes over the polygons, which are most of the file.
class _Image(msgspec.Struct):
    id: int | str
    file_name: str = ""
    coco_url: str | None = None  # LVIS has only this, which ends in the folder and the file's name

    @property
    def name(self) -> str:
        return self.file_name or "/".join((self.coco_url or "").split("/")[-2:])


class _Category(msgspec.Struct):
    id: int | str
    name: str
    supercategory: str | None = None
    synset: str | None = None  # this and the next two are LVIS's
    synonyms: list[str] | None = None
    definition: str | None = msgspec.field(name="def", default=None)


class _Annotation(msgspec.Struct, gc=False):
    image_id: int | str
    category_id: int | str


class _Instances(msgspec.Struct):
    images: list[_Image]
    categories: list[_Category]
    annotations: list[_Annotation] | None = None  # the test set has none


def read_coco(file: Path, images: Path) -> Collection:
    """Read an instances file, whose images are in the folder `images` or under it."""
    root = images.resolve()
    paths = list(filter(is_photo, list_files(root)))
    if not (collection := read_instances(file, root, paths)):
        raise SynsightError(f"{images} holds none of the images that {file} lists; check --images.")
    splits = {photo.path: photo.split for photo in folder_labels(paths)}
    if len({splits.get(photo.path) for photo in collection.photos} - {None}) < 2:
        return collection
    return replace(collection, photos=[replace(p, split=splits.get(p.path)) for p in collection.photos])


def read_instances(file: Path, root: Path, images: Sequence[str], folder: str = "") -> Collection | None:
    """None if the file lists none of `images`. One that is not on disk gets a path under `folder`."""
    lookup = PathLookup(images)
    instances = read_json(file, _Instances, "a COCO instances file, such as instances_val2017.json")
    if nameless := [str(image.id) for image in instances.images if not image.name]:
        raise SynsightError(f"{file} gives no file_name for the images {some(nameless)}; add one to each.")

    found = {str(image.id): lookup.find_one(image.name, str(file)) for image in instances.images}
    if len(found) < len(instances.images):
        raise SynsightError(f"{file} gives two images the same id; number them apart.")
    if not any(found.values()):
        return None
    paths = {
        str(image.id): found[str(image.id)] or posixpath.join(folder, _under_root(image.name))
        for image in instances.images
    }
    if twice := [path for path, count in Counter(paths.values()).items() if count > 1]:
        ids = [id for id, path in paths.items() if path == twice[0]]
        raise SynsightError(
            f"{file} has several entries for one file: the images {some(ids)} are all {twice[0]}. "
            "Keep one entry, or give each its own file."
        )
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
        for path in sorted(paths.values())
    ]
    notes = [f"Skipped {strays:,} annotations whose image or category is not listed."] if strays else []
    return Collection(root, photos, dict(sorted(hints.items())), notes=notes)


def _under_root(name: str) -> str:
    return posixpath.normpath(f"/{forward_slashes(name)}").lstrip("/")


def _hint(category: _Category) -> Hint:
    above = (category.supercategory or "").strip()
    return Hint(
        synonyms=tuple(name.replace("_", " ") for name in category.synonyms or () if name != category.name),
        ancestors=() if above.lower() in ("", "none", category.name.lower()) else (above,),
        gloss=category.definition or "",
        wnid=category.synset or "",
    )
