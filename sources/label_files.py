"""Which files in or beside a folder of images hold labels, and in which format."""

import posixpath
import re
import shlex
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from pathlib import Path

from ..core.progress import some
from .folders import is_photo
from .layout import split_named, words
from .lookup import pair_by_name
from .tables import is_empty
from .yolo import BOX

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".lst", ".jsonl", ".ndjson", ".json")
OTHER_SUFFIXES = (".xlsx", ".xls", ".ods", ".parquet", ".mat", ".arrow", ".xml")  # these are not read
_ALL_SUFFIXES = (*TABLE_SUFFIXES, *OTHER_SUFFIXES, ".yaml", ".yml", ".names", ".labels")
_LABEL_WORDS = {
    "label",
    "labels",
    "metadata",
    "annotation",
    "annotations",
    "annos",
    "classes",
    "truth",
    "gt",
    "split",
    "splits",
}
_CLASS_LIST = re.compile(
    r"(?i)(_?(class(es|_?names|_?list)?|labels?|names|categories)|label.*map)\.\w+|.*\.(names|labels)"
)
_NOT_LABELS = re.compile(r"(?i)submission|^(readme|licen[cs]e|copying|changelog|requirements)")
_START = 1 << 18  # how many bytes of a file are searched for the names of images
_ROWS = 1_000  # and how many of its rows
_MOST_FILES = 200  # how many files of a folder are searched


@dataclass
class LabelFiles:
    """Paths from the folder of the images."""

    tables: list[str] = field(default_factory=list)
    coco: list[str] = field(default_factory=list)
    yolo: dict[str, str] = field(default_factory=dict)  # each image's own file
    voc: dict[str, str] = field(default_factory=dict)
    voc_lists: list[str] = field(default_factory=list)
    settings: list[str] = field(default_factory=list)  # YOLO's data.yaml
    class_lists: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)  # they may hold labels, in a form that has no reader


def sort_label_files(
    root: Path, files: Sequence[str], images: Sequence[str], chosen: bool = False
) -> LabelFiles:
    """Tell the files apart by how they start. A table must name an image, unless the user has `chosen` it."""
    found = LabelFiles()
    files = [file for file in files if chosen or not _NOT_LABELS.search(posixpath.basename(file))]
    own: set[str] = set()
    for suffix in (".txt", ".xml", ".json"):
        alike = [file for file in files if file.lower().endswith(suffix)]
        pairs = pair_by_name(alike, images) if alike else {}
        start = next(filter(None, (_start(root / file).strip() for file in pairs.values())), "")
        if suffix == ".txt" and BOX.fullmatch(start.partition("\n")[0]):
            found.yolo = pairs
        elif suffix == ".xml" and "<annotation" in start:
            found.voc = pairs
        elif len(pairs) > 1:
            found.unreadable += pairs.values()
        else:
            continue
        folders = {posixpath.dirname(file) for file in pairs.values()}
        own.update(pairs.values())
        own.update(  # those whose images are missing
            file for file in alike if posixpath.dirname(file) in folders - {""} and not is_telling(file)
        )

    stems = cache(lambda: set(map(_stem, images)))
    rest = [f for f in files if f not in own and (chosen or f.lower().endswith(_ALL_SUFFIXES))]
    for file in sorted(rest, key=lambda file: (not is_telling(file), file.count("/"), file))[:_MOST_FILES]:
        name = posixpath.basename(file).lower()
        if name.endswith(OTHER_SUFFIXES):
            found.unreadable += [file] if chosen or is_telling(file) or name.endswith(".xlsx") else []
        elif found.voc and "imagesets/" in file.lower():
            found.voc_lists += [file] if "imagesets/main/" in file.lower() else []
        elif name.endswith((".yaml", ".yml")):
            found.settings += [file] if re.search(r"(?m)^names\s*:", _start(root / file)) else []
        elif name.endswith(".json") and _is_coco(root / file):
            found.coco.append(file)
        elif chosen or _names_images(root / file, stems()):
            found.tables.append(file)
        elif _CLASS_LIST.fullmatch(name):
            found.class_lists.append(file)
        elif is_telling(file):
            found.unreadable.append(file)
    return found


def is_telling(file: str) -> bool:
    """Whether a file's name says that it holds labels or a split, as `trainLabels.csv` does."""
    stem = posixpath.basename(file).rpartition(".")[0]
    return bool(
        _LABEL_WORDS.intersection(words(stem)) or (split_named(stem) and not re.search(r"\d{5}", stem))
    )


def unread_notes(root: Path, found: LabelFiles, read: Sequence[str]) -> list[str]:
    """Name the label files that were passed over, each with the option that reads it."""
    notes, done = [], set(read)
    if files := [file for file in (*found.tables, *found.coco) if file not in done]:
        notes.append(f"Did not read {some(files)}. For the labels there, pass {_option(root, files[0])}.")
    for form, pairs in (("YOLO", found.yolo), ("VOC", found.voc)):
        if files := [file for file in pairs.values() if file not in done]:
            option = _option(root, posixpath.commonpath(list(map(posixpath.dirname, files))))
            notes.append(f"Did not read the {form} files {some(files, 2)}. For their objects, pass {option}.")
    if files := [file for file in found.unreadable if file not in done]:
        notes.append(
            f"Found no labels to read in {some(files, 3)}. If there are some, save them as a CSV table "
            "with a column of images, and pass it as --labels."
        )
    return notes


def files_beside(root: Path) -> list[str]:
    """Files that may label a folder from outside: next to it, or in `labels` or `annotations` there."""
    above = 2 if root.parent.name.lower() == "images" else 1  # as for YOLO's images/train
    files: list[str] = []
    for level in range(1, above + 1):
        up = "../" * level
        with suppress(OSError):
            for entry in sorted(islice((root / up).iterdir(), 10 * _MOST_FILES)):
                if entry.name.lower() in ("labels", "annotations") and entry.is_dir():
                    inside = entry / root.name if level == 2 and (entry / root.name).is_dir() else entry
                    place = up + inside.relative_to(root / up).as_posix()
                    files += [f"{place}/{file.name}" for file in sorted(inside.iterdir())]
                elif not entry.name.startswith(".") and entry.is_file():
                    files.append(up + entry.name)
    return files


def _option(root: Path, file: str) -> str:
    return f"--labels {shlex.quote(posixpath.normpath((root / file).as_posix()))}"


def _start(file: Path, end: bool = False) -> str:
    """The file's first or last bytes as text that is good enough to search, whatever its encoding."""
    with suppress(OSError):
        if file.is_file():  # opening a pipe would wait for ever
            with file.open("rb") as stream:
                stream.seek(max(0, file.stat().st_size - _START) if end else 0)
                return (
                    stream.read(_START)
                    .replace(b"\0", b"")
                    .decode(errors="ignore")
                    .lstrip("\ufeff")
                    .replace("\r", "\n")
                )
    return ""


def _is_coco(file: Path) -> bool:
    text = _start(file) + _start(file, end=True)
    keys = set(re.findall(r'"(images|annotations|categories)"\s*:\s*\[', text))
    return text.lstrip().startswith("{") and (len(keys) > 1 or (bool(keys) and '"category_id"' in text))


def _names_images(file: Path, stems: set[str]) -> bool:
    """Whether the first rows name the images with these stems.

    Any number may be a stem by chance. So it takes a whole file name, or a stem in half of the rows, or in
    one row if the file's name is telling. In a list of classes, only a whole file name counts.
    """
    rows = [row for row in _start(file).splitlines()[:_ROWS] if not is_empty(row)]
    found = set()
    for row in rows:
        cells = [*re.split(r'[,;\t|"]', row), *re.split(r'[\s,;|"]', row), row.strip().rpartition(" ")[0]]
        named = [cell for cell in map(str.strip, cells) if cell and _stem(cell) in stems]
        if any(map(is_photo, named)):
            return True
        found.update(map(_stem, named[:1]))
    if _CLASS_LIST.fullmatch(file.name) and file.stem.lower() != "labels":
        return False
    return bool(found) and (is_telling(file.name) or len(found) >= min(len(rows), len(stems)) / 2)


def _stem(path: str) -> str:
    name = path.replace("\\", "/").rpartition("/")[2]
    return unicodedata.normalize("NFC", name.rpartition(".")[0] if is_photo(name) else name).casefold()
