"""A user's own images: class folders, a flat folder, or the label files that are published with them."""

import os
import posixpath
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..core.progress import some
from ..errors import SynsightError
from .class_list import Classes
from .class_numbers import name_numbers, numbers_in, rename_classes, with_wnids
from .columns import Choices
from .folder_readers import TABLE_NAMES, read_label_files
from .folders import is_photo, list_files
from .label_files import LabelFiles, files_beside, sort_label_files, unread_notes
from .labels import read_labels
from .layout import SPLIT_NAMES, folder_labels, has_classes
from .records import Collection, Photo


def read_images(
    source: Path, labels: Sequence[Path] = (), choices: Choices | None = None, classes: Classes | None = None
) -> Collection:
    """Read a folder or a label file. `labels` are the files to read for a folder, in place of those found."""
    choices = choices or Choices()
    for path in (source, *labels):
        if not path.exists():
            raise SynsightError(f"{path} does not exist; give a folder of images or a labels table.")
    if source.is_file() and is_photo(source.name):
        raise SynsightError(f"{source} is one image; give its folder, or use `synsight explain`.")
    root = source.resolve() if source.is_dir() else source.absolute().parent.resolve()
    if source.is_dir() or labels or source.suffix.lower() in (".json", ".yaml", ".yml"):
        chosen = [*labels] if source.is_dir() else [source, *labels]
        collection, found, yolo = _read_folder(root, chosen, choices)
    else:  # the table's folder is listed only if a row needs a search, as it may hold much else
        collection, yolo = read_labels([source], root, choices), False
        collection = _with_folders(collection, folder_labels([photo.path for photo in collection.photos]))
        others = [file.name for file in root.glob("[!.]*.*") if file.name != source.name]
        found = sort_label_files(root, others, []) if any(numbers_in(collection)) else LabelFiles()

    lists = [root / file for file in found.settings or found.class_lists]
    if any(numbers_in(collection)):
        collection = _named(collection, classes, lists, yolo)
    elif classes is not None:
        collection = _noted(collection, "The labels are no class numbers, so --classes renames nothing.")
    if not any(photo.label or photo.objects is not None for photo in collection.photos) and source.is_file():
        collection = _noted(collection, f"{source.name} has no column of labels, so it labels nothing.")
    return with_wnids(collection, classes if isinstance(classes, Path) else None)


def find_photos(folder: Path) -> list[Path]:
    """Every image under a folder, at any depth, sorted."""
    return [folder / path for path in list_files(folder) if is_photo(path)]


def _read_folder(root: Path, chosen: Sequence[Path], choices: Choices) -> tuple[Collection, LabelFiles, bool]:
    """The collection, the label files in and beside the folder, and whether the labels are YOLO's."""
    files = list_files(root)
    images = [path for path in files if is_photo(path)]
    others = [path for path in files if not is_photo(path)]
    top = [path for path in others if path.lower() in TABLE_NAMES][:1]
    if not images and not top and not chosen:
        raise SynsightError(
            f"{root} holds no images (JPEG, PNG, WebP, BMP, GIF, TIFF, AVIF, HEIC); check the path."
        )
    by_folder = folder_labels(images)
    inside, beside = (
        sort_label_files(root, others, images),
        sort_label_files(root, files_beside(root), images),
    )
    wanted = LabelFiles(tables=top) if top else inside
    if chosen:
        wanted = _chosen_files(root, chosen, images, inside)
    collection, read = read_label_files(root, wanted, by_folder, choices, certain=bool(chosen or top))
    if collection.root == root:
        collection = _with_folders(collection, by_folder, some(read, 3), add=not (top or chosen))
    else:  # a table names images outside the folder
        collection = _with_folders(collection, folder_labels([photo.path for photo in collection.photos]))

    beside.unreadable = [] if read or has_classes(by_folder) else beside.unreadable
    notes = unread_notes(root, inside, read) + unread_notes(root, beside, read)
    if not any(photo.split for photo in collection.photos) and _is_one_split(root):
        notes.append(f"Drew splits within {root.name}. To keep it as one split, ingest {root.parent}.")
    lists = LabelFiles(
        settings=wanted.settings or inside.settings or beside.settings,
        class_lists=inside.class_lists or beside.class_lists,
    )
    return _noted(collection, *notes), lists, bool(wanted.yolo) and set(wanted.yolo.values()) <= set(read)


def _is_one_split(root: Path) -> bool:
    split = SPLIT_NAMES.get(root.name.lower())
    return bool(split) and any(
        (root.parent / n).is_dir() for n, other in SPLIT_NAMES.items() if other != split
    )


def _chosen_files(
    root: Path, chosen: Sequence[Path], images: Sequence[str], inside: LabelFiles
) -> LabelFiles:
    def from_root(path: Path) -> str:
        return Path(os.path.relpath(path.absolute().parent.resolve() / path.name, root)).as_posix()

    named = sort_label_files(
        root, [from_root(path) for path in chosen if path.is_file()], images, chosen=True
    )
    if named.unreadable:
        raise SynsightError(f"Cannot read labels from {some(named.unreadable)}; save them as a CSV table.")
    files = [
        posixpath.normpath(f"{from_root(p)}/{file}") for p in chosen if p.is_dir() for file in list_files(p)
    ]
    found = sort_label_files(root, files, images)
    yolo = named.yolo or found.yolo or (inside.yolo if named.settings else {})
    voc = named.voc or found.voc
    if yolo or voc:
        return LabelFiles(
            yolo=yolo, voc=voc, voc_lists=inside.voc_lists, settings=named.settings or inside.settings
        )
    tables, coco = named.tables + found.tables, named.coco + found.coco
    if not tables and not coco:
        raise SynsightError(
            f"{some(map(str, chosen))} labels none of the images in {root}; give their folder, "
            "and as --labels a table, a COCO file, or a folder of YOLO or VOC files."
        )
    return LabelFiles(tables=tables, coco=coco)


def _with_folders(
    collection: Collection, by_folder: Sequence[Photo], source: str = "", add: bool = False
) -> Collection:
    """Fill in what the folders say and the label files do not: the splits, and maybe the classes.

    An image that the files leave out is kept if they list nothing of its split, as for a competition's test
    images, or with `add` if its folder gives it a class. Otherwise it is named and skipped.
    """
    folders = {photo.path: photo for photo in by_folder}
    listed = [(photo, folders.get(photo.path, Photo(photo.path))) for photo in collection.photos]
    pairs = {(photo.label, folder.label) for photo, folder in listed if photo.label and folder.label}
    labelled = any(photo.label or photo.objects is not None for photo, _ in listed)
    has_labels = any(photo.label for photo, _ in listed)
    # Beside annotated objects, folders that only tell the splits apart are no classes.
    kinds = {(photo.split if labelled else None, folder.label) for photo, folder in listed if folder.label}
    use_classes = (add or not labelled) and not has_labels and len(kinds) > len(dict(kinds))
    photos = [
        replace(photo, label=folder.label if use_classes else photo.label, split=photo.split or folder.split)
        if use_classes or (folder.split and not photo.split)
        else photo
        for photo, folder in listed
    ]
    collection = replace(collection, photos=photos)
    if use_classes and labelled:
        collection = _noted(collection, f"Took the objects from {source}, and the classes from the folders.")
    if add and numbers_in(collection)[0] and len(dict(pairs)) == len({b for _, b in pairs}) == len(pairs) > 1:
        collection = rename_classes(collection, dict(pairs))  # each class number has a folder that names it

    classes = {photo.label for photo in collection.photos}
    covered, paths = {folder.split for _, folder in listed} | {None}, {photo.path for photo in photos}
    kept, skipped = [], []
    for photo in (photo for photo in by_folder if photo.path not in paths):
        if use_classes and add:
            kept.append(photo)
        elif photo.split not in covered or (add and photo.label and photo.label in classes):
            kept.append(photo if photo.label in classes else replace(photo, label=None))
        else:
            skipped.append(photo.path)
    notes = [f"Skipped images that {source} does not list: {some(skipped)}."] if skipped else []
    return _noted(replace(collection, photos=collection.photos + kept), *notes)


def _named(collection: Collection, classes: Classes | None, lists: Sequence[Path], yolo: bool) -> Collection:
    """Name class numbers by the user's list, or else by the only one that lies with the images."""
    if classes is not None:
        return name_numbers(collection, classes, from_zero=yolo)
    advice = (
        f"To name them, pass --classes with a list of the names{f', such as {lists[0]}' if lists else ''}."
    )
    if len(lists) == 1 or (lists and yolo):
        try:
            named = name_numbers(collection, lists[0], from_zero=yolo)
            return _noted(named, f"Named the class numbers from {lists[0].name}.")
        except SynsightError as error:
            advice = str(error)
    return _noted(collection, f"The labels are numbers. {advice}")


def _noted(collection: Collection, *notes: str) -> Collection:
    return replace(collection, notes=[*collection.notes, *notes])
