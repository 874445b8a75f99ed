"""Which photographs train a model, which tune it and which test it."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...console import some
from ...errors import SynsightError
from .folders import is_photo
from .lookup import IMAGE_HEADINGS, PathLookup
from .records import Collection, Photo
from .tables import find_header, read_lines

SPLITS = ("train", "val", "test", "extra")  # of the splits that claim one photograph, the first gets it
SPLIT_NAMES = {split: split for split in SPLITS} | {
    "training": "train",
    "valid": "val",
    "validation": "val",
    "dev": "val",
    "testing": "test",
}


def apply_split_files(collection: Collection, folder: Path) -> Collection:
    """Take splits from the lists train.txt, val.txt and test.txt. What they leave out becomes `extra`."""
    files = [
        file
        for file in sorted(folder.glob("*"))
        if file.stem.lower() in SPLIT_NAMES and file.suffix.lower() in (".txt", ".csv", ".tsv", ".lst")
    ]
    if not files:
        raise SynsightError(f"{folder} has no train.txt, val.txt or test.txt; give the folder of the lists.")
    lookup = PathLookup(photo.path for photo in collection.photos)
    claims: dict[str, set[str]] = defaultdict(set)
    notes = []
    for file in files:
        paths, unknown = _read_list(file, lookup)
        for path in paths:
            claims[path].add(SPLIT_NAMES[file.stem.lower()])
        if unknown:
            notes.append(f"Skipped lines of {file.name} that name no image of the data set: {some(unknown)}.")
    if twice := [path for path, splits in claims.items() if len(splits) > 1]:
        notes.append(f"Listed in two splits, and kept in the first of train, val and test: {some(twice)}.")
    photos = [
        replace(photo, split=min(claims.get(photo.path, ["extra"]), key=SPLITS.index))
        for photo in collection.photos
    ]
    return _fold_classes(replace(collection, photos=photos, notes=collection.notes + notes))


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
    """The photographs that a list names, and its other lines below any header."""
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


def assign_splits(
    photos: Sequence[Photo], digests: Sequence[str | None], seed: int
) -> tuple[list[str], list[str]]:
    """Each photograph's split, and notes for the user. A digest is None where the file is not on disk."""
    copies: dict[str, list[Photo]] = defaultdict(list)
    identities = [digest or photo.path for photo, digest in zip(photos, digests, strict=True)]
    for identity, photo in zip(identities, photos, strict=True):
        copies[identity].append(photo)

    on_disk = set(digests)
    splits: dict[str, str] = {}
    strata: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for identity, same in copies.items():
        if given := [photo.split for photo in same if photo.split]:
            splits[identity] = min(given, key=SPLITS.index)
        else:
            strata[min(photo.label or "" for photo in same), identity in on_disk].append(identity)
    for members in strata.values():
        members.sort(key=lambda identity: hashlib.sha256(f"{seed} {identity}".encode()).digest())
        splits.update(zip(members, _shares(len(members)), strict=True))
    return [splits[identity] for identity in identities], _duplicate_notes(copies, splits)


def _shares(count: int) -> list[str]:
    """70/10/20 as three runs, so one more photograph moves at most two others. Up to two all train."""
    test = (2 * count + 5) // 10
    val = (3 * count + 5) // 10 - test if count >= 5 else 0
    return ["train"] * (count - val - test) + ["val"] * val + ["test"] * test


def _duplicate_notes(copies: dict[str, list[Photo]], splits: dict[str, str]) -> list[str]:
    repeated = {identity: same for identity, same in copies.items() if len(same) > 1}
    if not repeated:
        return []
    groups = sorted(" = ".join(sorted(photo.path for photo in same)) for same in repeated.values())
    notes = [f"The same photograph under several names, kept in one split: {some(groups, 3)}."]
    moved = sorted(
        f"{photo.path} from {photo.split} to {splits[identity]}"
        for identity, same in repeated.items()
        for photo in same
        if photo.split not in (None, splits[identity])
    )
    return notes + ([f"Moved to the split of a copy: {some(moved)}."] if moved else [])
