"""Pascal VOC's format: an XML file of objects for each image, and lists of the splits in ImageSets/Main."""

import posixpath
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree import ElementTree

from ..core.progress import progress
from ..errors import SynsightError
from .layout import SPLIT_NAMES
from .records import Collection, Photo
from .splits import apply_lists
from .text import read_tidy


def read_voc(
    root: Path, images: Sequence[str], pairs: Mapping[str, str], lists: Sequence[Path]
) -> Collection:
    """`pairs` has each image's XML file. An image with none, beside others that have one, is unannotated."""
    annotated = {posixpath.dirname(image) for image in pairs}
    photos = [
        _annotated(image, root / pairs[image]) if image in pairs else Photo(image)
        for image in progress("Reading VOC annotations", images)
        if posixpath.dirname(image) in annotated
    ]
    filled = [file for file in lists if read_tidy(file).strip()]
    splits = [(SPLIT_NAMES[file.stem.lower()], file) for file in filled if file.stem.lower() in SPLIT_NAMES]
    if "train" not in dict(splits):
        splits += [("train", file) for file in filled if file.stem.lower() == "trainval"]
    return apply_lists(Collection(root, photos), splits)


def _annotated(image: str, file: Path) -> Photo:
    try:
        tree = ElementTree.fromstring(read_tidy(file).lstrip())
    except ElementTree.ParseError as error:
        raise SynsightError(f"{file} is not valid XML ({error}). Mend it or remove it.") from error

    def names(path: str) -> set[str]:
        return {name for element in tree.iterfind(path) if (name := (element.text or "").strip())}

    objects = names("object/name")
    return Photo(
        image, objects=tuple(sorted(objects)), parts=tuple(sorted(names("object/part/name") - objects))
    )
