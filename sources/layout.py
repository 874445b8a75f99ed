"""What the names of folders and files say about an image's class and split."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import takewhile

from .records import Photo

SPLITS = ("train", "val", "test", "extra")  # of the splits that claim one image, the first gets it
SPLIT_NAMES = {split: split for split in SPLITS} | {
    "training": "train",
    "valid": "val",
    "validation": "val",
    "dev": "val",
    "testing": "test",
}
# Folders with these names, and with names such as `images_part_2`, only ever hold images.
_HOLDER = re.compile(r"(?i)images|imgs?|jpegimages|(.*_)?(images|imgs)[_ -]?(part[_ -]?)?\d+")
# These words may name a class, but not when they stand alone or beside the name of a split.
_FILLERS = {
    *("images", "image", "imgs", "img", "photos", "pictures", "jpg", "jpeg", "png", "files"),
    *("data", "dataset", "set", "split", "all", "raw", "v"),
}

Folder = tuple[str, ...]


def words(name: str) -> list[str]:
    """`train` and `labels` from `trainLabels2017`."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def split_named(name: str) -> str | None:
    """The one split that a name such as `train_labels.csv` or `val2017` mentions."""
    splits = {SPLIT_NAMES[word] for word in words(name) if word in SPLIT_NAMES}
    return splits.pop() if len(splits) == 1 else None


def folder_labels(paths: Sequence[str]) -> list[Photo]:
    """Each image with the class and split that its folders give it.

    The class is what remains of its folders without those that name a split or wrap the whole data set.
    """
    folder_of = cache(
        lambda place: tuple(name for name in place.split("/") if name and not _HOLDER.fullmatch(name))
    )
    folders = [folder_of(path.rpartition("/")[0]) for path in paths]
    children: dict[Folder, set[str]] = defaultdict(set)
    for folder in set(folders):
        for depth, name in enumerate(folder):
            children[folder[:depth]].add(name)

    wrappers: Folder = ()
    while len(children.get(wrappers, ())) == 1 and not _split_folders(wrappers, children, alone=True):
        (name,) = children[wrappers]
        if not _wraps(name, children.get((*wrappers, name), set())):
            break
        wrappers = (*wrappers, name)
    splits_in = cache(lambda parent: _split_folders(parent, children, alone=parent == wrappers))

    def read(folder: Folder) -> tuple[str | None, Folder]:
        split, names = None, []
        for depth in range(len(wrappers), len(folder)):
            name, parent = folder[depth], folder[:depth]
            if not split and name in splits_in(parent):
                split = splits_in(parent)[name]
            elif not _repeats(name, parent, children):
                names.append(name)
        return split, tuple(names)

    found = {folder: read(folder) for folder in set(folders)}
    inner = _inner_wrappers({names for _, names in found.values() if names})
    labels = {folder: _class_name(names[inner:]) for folder, (_, names) in found.items()}
    return [Photo(path, labels[f], split=found[f][0]) for path, f in zip(paths, folders, strict=True)]


def has_classes(photos: Iterable[Photo]) -> bool:
    return len({photo.label for photo in photos} - {None}) > 1


def _wraps(name: str, below: set[str]) -> bool:
    """Whether a folder that has no sibling only wraps the data set. One with no subfolder may be a class."""
    if not below:
        return bool(words(name)) and set(words(name)) <= _FILLERS
    return not (len(name) == 1 and all(child.startswith(name) for child in below))


def _repeats(name: str, parent: Folder, children: Mapping[Folder, set[str]]) -> bool:
    """Archives often unpack to `train/train`. Beside `train/cat`, that is a class of vehicles."""
    return parent[-1:] == (name,) and (len(children[parent]) == 1 or (*parent, name) in children)


def _split_folders(parent: Folder, children: Mapping[Folder, set[str]], alone: bool) -> dict[str, str]:
    """Which subfolders are splits. `train` beside `cat` is a class, and so is `train_station`.

    With `alone`, one split is enough; otherwise it takes two.
    """
    named = {name: split for name in children[parent] if (split := split_named(name))}
    others = {name: frozenset(words(name)) - _FILLERS - SPLIT_NAMES.keys() for name in named}
    splits = {  # `seg_train` is a split beside `seg_test`
        name: split
        for name, split in named.items()
        if not others[name] or any(others[n] == others[name] and s != split for n, s in named.items())
    }
    kinds = set(splits.values())
    only_splits = len(splits) == len(children[parent])
    if len(kinds) > 1 and (only_splits or "train" in kinds):
        return splits
    hold_classes = any((*parent, name) in children for name in splits if splits[name] in ("train", "test"))
    return splits if alone and (only_splits or hold_classes) else {}


def _inner_wrappers(classes: set[Folder]) -> int:
    """How many leading folders all classes share, as `data` in `train/data/cat` and `train/data/dog`."""
    if len(classes) > 1:
        shared = takewhile(lambda names: len(set(names)) == 1, zip(*classes, strict=False))
        return min(len(list(shared)), min(map(len, classes)) - 1)
    return sum(len(names) == 1 and _wraps(names[0], set()) for names in classes)


def _class_name(names: Folder) -> str | None:
    if len(names) > 1 and names[0] == names[1][0]:  # Places and SUN file `apse/indoor` under its first letter
        names = names[1:]
    return unicodedata.normalize("NFC", "_".join(names)) or None
