"""Choose among a folder's label files, and read them."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..core.progress import some
from ..errors import SynsightError
from .coco import read_instances
from .columns import Choices
from .label_files import LabelFiles, is_telling
from .labels import read_labels
from .layout import has_classes, split_named, words
from .records import Collection, Photo
from .voc import read_voc
from .yolo import read_yolo

TABLE_NAMES = {"labels.csv", "labels.tsv", "metadata.csv", "metadata.jsonl"}
_NOT_INSTANCES = {"captions", "keypoints", "panoptic", "stuff"}  # COCO's other files


def read_label_files(
    root: Path, files: LabelFiles, by_folder: list[Photo], choices: Choices, certain: bool
) -> tuple[Collection, list[str]]:
    """The labels, and the files that they come from. With no file to read, the folders give the labels.

    Unless it is `certain` that these are the files to read, class folders stand in for one that is refused.
    """
    named_columns = choices != Choices()
    fallback = has_classes(by_folder) and not certain and not named_columns
    try:
        found = _read(root, files, by_folder, choices, certain, fallback)
    except SynsightError as error:
        if not fallback:
            raise
        note = f"Took the classes from the folders, and not from a label file. {error}"
        return Collection(root, by_folder, notes=[note]), []
    if not found and named_columns:
        raise SynsightError(f"{root} holds no table with those columns; name the table with --labels.")
    return found or (Collection(root, by_folder), [])


def _read(
    root: Path, files: LabelFiles, by_folder: list[Photo], choices: Choices, certain: bool, fallback: bool
) -> tuple[Collection, list[str]] | None:
    images = [photo.path for photo in by_folder]
    if choices == Choices():
        if files.yolo:
            settings = root / files.settings[0] if files.settings else None
            lists = [file for file in files.tables if settings and split_named(posixpath.basename(file))]
            return read_yolo(root, images, files.yolo, settings), [*files.yolo.values(), *lists]
        if files.voc:
            return read_voc(root, images, files.voc, [root / f for f in files.voc_lists]), [
                *files.voc.values()
            ]
        if found := _read_coco(root, files.coco, by_folder, certain):
            return found
        if certain and files.coco and not files.tables:
            raise SynsightError(
                f"{root} holds none of the images that {some(files.coco)} lists; "
                "ingest the folder of the images, and pass that file as --labels."
            )
    tables = files.tables if certain else _likely_tables(files.tables, fallback)
    if not tables:
        return None
    # Beside class folders, an unknown column of a table of metadata is more likely a camera than a class.
    is_metadata = has_classes(by_folder) and all("metadata" in words(file) for file in tables)
    guess = not fallback and not is_metadata
    return read_labels([root / file for file in tables], root, choices, images, guess), tables


def _likely_tables(tables: list[str], class_folders: bool) -> list[str]:
    """The tables whose names say that they hold labels: at most one for each folder and split.

    Beside class folders, a table with another name may hold anything, such as predictions.
    """
    telling = [file for file in tables if is_telling(file)]
    if not telling and not class_folders:
        telling = [file for file in tables if not file.lower().endswith((".txt", ".json"))] or tables
    rivals: dict[tuple[str, str | None], list[str]] = {}
    for file in telling:
        folder, name = posixpath.split(file)
        part = split_named(name) or ("splits" if {"split", "splits"}.intersection(words(name)) else None)
        rivals.setdefault((folder, part), []).append(file)
    for files in rivals.values():
        if len(files) > 1:
            raise SynsightError(f"{some(files)} may each hold the labels; choose with --labels.")
    return telling


def _read_coco(
    root: Path, files: Sequence[str], by_folder: Sequence[Photo], certain: bool
) -> tuple[Collection, list[str]] | None:
    """Each split may number its images from 1, so a file's own folder and split narrow the search."""
    photos: dict[str, Photo] = {}
    collection, read, folders = Collection(root, []), [], {photo.split for photo in by_folder}
    for file in (file for file in files if certain or not _NOT_INSTANCES.intersection(words(file))):
        folder, split = posixpath.dirname(file), split_named(posixpath.basename(file))
        under = [photo for photo in by_folder if photo.path.startswith(f"{folder}/")]
        near = [photo for photo in under or by_folder if split and photo.split == split]
        if "lvis" in words(file) or not near:  # LVIS takes validation images from COCO's training folder too
            near = under or by_folder
        if not (part := read_instances(root / file, root, [p.path for p in near], folder if under else "")):
            continue
        if twice := [photo.path for photo in part.photos if photo.path in photos]:
            raise SynsightError(f"{file} and {some(read)} both annotate {twice[0]}; choose with --labels.")
        photos |= {
            p.path: replace(p, split=split if len(files) > 1 or len(folders) > 1 else None)
            for p in part.photos
        }
        hints, notes = collection.object_hints | part.object_hints, collection.notes + part.notes
        collection = Collection(root, list(photos.values()), hints, notes=notes)
        read.append(file)
    return (collection, read) if read else None
