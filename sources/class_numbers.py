"""Names for classes and objects that a data set gives as numbers or as WordNet ids."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ..errors import SynsightError
from .class_list import Classes, names_by_number, read_class_list
from .records import Collection, Hint

WNID_LISTS = ("synset_words.txt", "LOC_synset_mapping.txt", "imagenet_class_index.json")


def numbers_in(collection: Collection) -> tuple[dict[str, int], dict[str, int]]:
    """The classes and the objects as numbers. Each is empty unless all of its names are numbers."""
    kinds = (
        {photo.label for photo in collection.photos if photo.label},
        {name for photo in collection.photos for name in photo.objects or ()},
    )
    classes, objects = (
        {name: int(name) for name in names} if all(re.fullmatch(r"-?\d{1,9}", name) for name in names) else {}
        for names in kinds
    )
    return classes, objects


def name_numbers(collection: Collection, names: Classes, from_zero: bool = False) -> Collection:
    """Name the class numbers, or else the object numbers.

    A list with no numbers counts from 0, or from 1 where only that fits the labels and not `from_zero`.
    """
    classes, objects = numbers_in(collection)
    numbers, source = classes or objects, names.name if isinstance(names, Path) else "classes"
    known, notes = names_by_number(names), []
    if not from_zero and min(numbers.values()) > 0 and max(numbers.values()) == len(known) not in known:
        known = names_by_number(names, least=1)
        notes.append(f"The class numbers reach {len(known)}, so the names in {source} count from 1.")
    if unknown := sorted(set(numbers.values()) - known.keys()):
        raise SynsightError(
            f"{source} has no name for the class number {unknown[0]}; give a list that has, with --classes."
        )
    uses = Counter(name for name, _ in known.values())  # ImageNet has two classes called crane
    new = {old: name if uses[name := known[n][0]] == 1 else f"{name} ({n})" for old, n in numbers.items()}
    hints = {new[old]: known[number][1] for old, number in numbers.items()}
    collection = replace(collection, notes=collection.notes + notes)
    if classes:
        return replace(rename_classes(collection, new), class_hints=hints)
    photos = [
        replace(photo, objects=tuple(sorted({new[name] for name in photo.objects})))
        if photo.objects
        else photo
        for photo in collection.photos
    ]
    return replace(collection, photos=photos, object_hints=hints)


def rename_classes(collection: Collection, new: Mapping[str, str]) -> Collection:
    photos = [replace(p, label=new[p.label]) if p.label and p.label in new else p for p in collection.photos]
    return replace(collection, photos=photos)


def with_wnids(collection: Collection, names: Path | None = None) -> Collection:
    """Give a class such as `n01440764` its synset, and its names from a list in the folder or beside it."""
    labels = sorted({photo.label for photo in collection.photos if photo.label})
    wnids = {label: match[1] for label in labels if (match := re.match(r"(n\d{8})(?:[\W_]|$)", label))}
    beside = (folder / name for folder in (collection.root, collection.root.parent) for name in WNID_LISTS)
    file = (names or next(filter(Path.is_file, beside), None)) if wnids else None
    listed = {hint.wnid: (name, *hint.synonyms) for name, hint in read_class_list(file)} if file else {}
    hints = {label: Hint(synonyms=listed.get(wnid, ()), wnid=wnid) for label, wnid in wnids.items()}
    return replace(collection, class_hints=collection.class_hints | hints)
