"""A user's own photographs: class folders, a flat folder or a labels table."""

import re
import unicodedata
from dataclasses import replace
from pathlib import Path

from ...console import some
from ...errors import SynsightError
from .class_list import read_class_list
from .folders import is_photo, list_files
from .labels import read_labels
from .records import Collection, Hint, Photo
from .splits import SPLIT_NAMES

TABLE_NAMES = {"labels.csv", "labels.tsv", "metadata.csv"}
WNID_LISTS = ("synset_words.txt", "LOC_synset_mapping.txt", "imagenet_class_index.json")


def read_images(source: Path) -> Collection:
    """Read a table, a folder with a `labels.csv` in it, or else a folder whose subfolders are the classes."""
    if not source.exists():
        raise SynsightError(f"{source} does not exist; give a folder of photographs or a labels table.")
    if source.is_file() and is_photo(source.name):
        raise SynsightError(f"{source} is one photograph; give its folder, or use `synsight explain`.")
    collection = _read_folder(source.resolve()) if source.is_dir() else read_labels(source)
    labels = sorted({photo.label for photo in collection.photos if photo.label})
    wnids = {label: match[1] for label in labels if (match := re.match(r"(n\d{8})(?:[\W_]|$)", label))}
    names = _wnid_names(collection.root) if wnids else {}
    hints = {label: Hint(synonyms=names.get(wnid, ()), wnid=wnid) for label, wnid in wnids.items()}
    return replace(collection, class_hints=hints)


def find_photos(folder: Path) -> list[Path]:
    """Every photograph under a folder, at any depth, sorted."""
    return [folder / path for path in list_files(folder) if is_photo(path)]


def _wnid_names(root: Path) -> dict[str, tuple[str, ...]]:
    """The names of ImageNet's classes, from a list in the folder or beside it."""
    for file in (folder / name for folder in (root, root.parent) for name in WNID_LISTS):
        if file.is_file():
            return {hint.wnid: (name, *hint.synonyms) for name, hint in read_class_list(file)}
    return {}


def _read_folder(root: Path) -> Collection:
    files = list_files(root)
    paths = [path for path in files if is_photo(path)]
    if table := next((path for path in files if path.lower() in TABLE_NAMES), None):
        return _read_table_in(root, table, paths)
    if not paths:
        raise SynsightError(
            f"{root} holds no photographs (JPEG, PNG, WebP, BMP, GIF, TIFF, AVIF, HEIC); check the path."
        )

    above = {path: [name for name in path.split("/")[:-1] if name.lower() != "images"] for path in paths}
    tops = {SPLIT_NAMES.get(folders[0].lower()) for folders in above.values() if folders}
    split_first = "train" in tops or None not in tops  # or else `extra` is a class like those beside it
    photos = []
    for path, folders in above.items():
        split = SPLIT_NAMES.get(folders[0].lower()) if folders and split_first else None
        label = unicodedata.normalize("NFC", "_".join(_class_folders(folders[bool(split) :])))
        photos.append(Photo(path, label or None, split=split))
    return Collection(root, photos)


def _class_folders(folders: list[str]) -> list[str]:
    """Places and SUN file `apse/indoor` under its first letter, which is no part of the name."""
    return folders[1:] if len(folders) > 1 and folders[0] == folders[1][0] else folders


def _read_table_in(root: Path, table: str, paths: list[str]) -> Collection:
    collection = read_labels(root / table)
    listed = {collection.root / photo.path for photo in collection.photos}
    unlisted = [path for path in paths if root / path not in listed]
    notes = [f"Skipped photographs that {table} does not list: {some(unlisted)}."] if unlisted else []
    return replace(collection, notes=collection.notes + notes)
