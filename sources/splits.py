"""Which images train a model, which tune it and which test it."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from ..core.progress import some
from ..errors import SynsightError
from .folders import is_photo
from .layout import SPLIT_NAMES, SPLITS
from .lookup import IMAGE_HEADINGS, PathLookup
from .records import Collection, Photo
from .tables import find_header, read_lines

SHARES = {"train": 7, "val": 1, "test": 2}


def apply_split_files(collection: Collection, folder: Path) -> Collection:
    """Take splits from the lists train.txt, val.txt and test.txt.

    An image that no list names becomes `extra`, unless it already has a split for which there is no list.
    """
    files = [
        file
        for file in sorted(folder.glob("*"))
        if file.stem.lower() in SPLIT_NAMES and file.suffix.lower() in (".txt", ".csv", ".tsv", ".lst")
    ]
    if not files:
        raise SynsightError(f"{folder} has no train.txt, val.txt or test.txt; give the folder of the lists.")
    listed = apply_lists(collection, [(SPLIT_NAMES[file.stem.lower()], file) for file in files])
    photos = [photo if photo.split else replace(photo, split="extra") for photo in listed.photos]
    return _fold_classes(replace(listed, photos=photos))


def apply_lists(collection: Collection, lists: Sequence[tuple[str, Path]]) -> Collection:
    """Make each split hold exactly the images that its lists name."""
    lookup = PathLookup(photo.path for photo in collection.photos)
    claims: dict[str, set[str]] = defaultdict(set)
    notes = []
    for split, file in lists:
        paths, unknown = _read_list(file, lookup)
        for path in paths:
            claims[path].add(split)
        if unknown:
            notes.append(f"Skipped lines of {file.name} that name no image of the data set: {some(unknown)}.")
    if twice := [path for path, splits in claims.items() if len(splits) > 1]:
        notes.append(f"Listed in two splits, and kept in the first of train, val and test: {some(twice)}.")
    listed = {split for split, _ in lists}

    def split_of(photo: Photo) -> str | None:
        if photo.path in claims:
            return min(claims[photo.path], key=SPLITS.index)
        return None if photo.split in listed else photo.split

    photos = [replace(photo, split=split_of(photo)) for photo in collection.photos]
    return replace(collection, photos=photos, notes=collection.notes + notes)


def _fold_classes(collection: Collection) -> Collection:
    """ADE20K's `cubicle/office` joins `office` where the lists hold both, as in Daniels et al."""
    listed = {photo.label for photo in collection.photos if photo.split != "extra"}
    broader = {
        name: hint.ancestors[0]
        for name, hint in collection.class_hints.items()
        if hint.ancestors and {name, hint.ancestors[0]} <= listed
    }
    if not broader:
        return collection
    folded = some(f"{name} as {other}" for name, other in broader.items())
    return replace(
        collection,
        photos=[replace(p, label=broader[p.label]) if p.label in broader else p for p in collection.photos],
        class_hints={name: hint for name, hint in collection.class_hints.items() if name not in broader},
        notes=[*collection.notes, f"Counted a scene as the broader one that the lists also hold: {folded}."],
    )


def _read_list(file: Path, lookup: PathLookup) -> tuple[list[str], list[str]]:
    """The images that a list names, and its other lines below any header."""
    lines = read_lines(file)
    header = find_header(lines, {"image": IMAGE_HEADINGS}, required=["image"])
    paths, unknown = [], []
    for number, line in enumerate(lines, 1):
        if not (line := line.strip().strip(',;\t"')):
            continue
        # A list may have further columns, or a class number after a space. Class 3 must not find 3.jpg.
        names = [line, line.rpartition(" ")[0], *(cell.strip('" ') for cell in re.split("[,;\t]", line))]
        found = (
            lookup.find_one(name, f"{file}, line {number}") for name in [*filter(is_photo, names)] or names
        )
        if path := next(filter(None, found), None):
            paths.append(path)
        elif paths or not header or number > header.line:
            unknown.append(line)
    if not paths:
        has = f"it has {some(unknown, 2)}" if unknown else "it is empty"
        raise SynsightError(f"{file} names no image of this data set ({has}); mend the list or remove it.")
    return paths, unknown


def splits_to_draw(photos: Sequence[Photo]) -> list[str]:
    """The splits among which the images with no split are divided. A given split is never among them.

    There are none where the user has given both a training split and a held-out one.
    """
    given = {photo.split for photo in photos}
    if None not in given or ("train" in given and given & {"val", "test"}):
        return []
    return [split for split in SHARES if split not in given]


def assign_splits(
    photos: Sequence[Photo], identities: Sequence[str | None], seed: int
) -> tuple[list[str], list[str]]:
    """Each image's split, and notes for the user. Copies share an identity; a missing file has none.

    A given split stays. An image with none follows a copy that has one, or else is drawn within its class.
    """
    copies: dict[str, list[Photo]] = defaultdict(list)
    names = [identity or photo.path for photo, identity in zip(photos, identities, strict=True)]
    for name, photo in zip(names, photos, strict=True):
        copies[name].append(photo)

    on_disk, drawn = set(identities), splits_to_draw(photos)
    splits: dict[str, str] = {}
    strata: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for name, same in copies.items():
        if given := [photo.split for photo in same if photo.split]:
            splits[name] = min(given, key=SPLITS.index)
        else:
            strata[min(photo.label or "" for photo in same), name in on_disk].append(name)
    for members in strata.values():
        members.sort(key=lambda name: hashlib.sha256(f"{seed} {name}".encode()).digest())
        splits.update(zip(members, _shares(len(members), drawn), strict=True))
    chosen = [photo.split or splits[name] for photo, name in zip(photos, names, strict=True)]
    return chosen, _given_notes(photos, chosen) + _copy_notes(copies.values())


def _shares(count: int, splits: Sequence[str]) -> list[str]:
    """The splits in consecutive runs, so that one more image moves at most two others.

    A class of up to two images is all for training, and one of up to four has none for validation.
    """
    if not splits:
        return ["extra"] * count
    whole = sum(SHARES[split] for split in splits)

    def rounded(*among: str) -> int:
        return (2 * count * sum(SHARES[split] for split in among if split in splits) + whole) // (2 * whole)

    test = rounded("test")
    val = rounded("val", "test") - test if count >= 5 or "train" not in splits else 0
    return ["train"] * (count - val - test) + ["val"] * val + ["test"] * test


def _given_notes(photos: Sequence[Photo], chosen: Sequence[str]) -> list[str]:
    """What became of the images that the given splits leave out, and whether any are held out."""
    if not any(photo.split for photo in photos):
        return []
    notes = []
    if rest := Counter(split for photo, split in zip(photos, chosen, strict=True) if not photo.split):
        counts = ", ".join(f"{rest[split]:,} to {split}" for split in SPLITS if rest[split])
        notes.append(f"Kept the given splits. Of the images that have none, sent {counts}.")
    labelled = {split for photo, split in zip(photos, chosen, strict=True) if photo.label or photo.objects}
    if len(labelled) == 1:
        notes.append(
            f"Every labelled image is in the split {labelled.pop()}. "
            "To draw train, val and test from them instead, pass --resplit."
        )
    return notes


def _copy_notes(groups: Iterable[list[Photo]]) -> list[str]:
    within, across = [], []
    for same in (same for same in groups if len(same) > 1):
        if len({photo.split for photo in same} - {None}) > 1:
            across.append(" = ".join(sorted(f"{p.path} ({p.split})" if p.split else p.path for p in same)))
        else:
            within.append(" = ".join(sorted(photo.path for photo in same)))
    notes = [f"Copies of one image, kept in one split: {some(sorted(within), 3)}."] if within else []
    if across:
        notes.append(
            f"The given splits share copies of one image: {some(sorted(across), 3)}. "
            "The splits are kept, and evaluation leaves out the copies of training images."
        )
    return notes
