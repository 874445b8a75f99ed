"""ADE20K: the releases of 2016 and 2021, and the scene parsing challenge's ADEChallengeData2016."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ..core.progress import progress, some
from ..errors import SynsightError
from .ade20k_names import object_hint, scene_folders, scene_hints, scene_name
from .folders import is_photo, list_files
from .records import Collection, Hint, Photo
from .tables import read_lines, read_table
from .text import read_json

INDEX = "index_ade20k.mat"
MASK = re.compile(r"(_seg|_parts_\d+|(^|/)instance_\d+_[^/]*)\.png$")

Instances = Iterable[tuple[str, bool]]  # each object's name, and whether it is part of another


def read_ade20k(folder: Path) -> Collection:
    """Read a release's folder, or the folder that holds it."""
    root = _find_release(folder.resolve())
    files = [f"images/{path}" for path in list_files(root / "images")] if (root / "images").is_dir() else []
    # An image is known by its own file or by its annotation, as either may have been left out.
    stems = {path.rpartition(".")[0]: path for path in files if is_photo(path) and not MASK.search(path)}
    annotated = (re.fullmatch(r"(.*)(\.json|_atr\.txt)", path) for path in files)
    paths = sorted(({match[1]: f"{match[1]}.jpg" for match in annotated if match} | stems).values())

    if any(root.glob("objectInfo150.*")):
        return _read_challenge(root, paths)
    if any(path.endswith(".json") for path in files):  # this release's index is numbered apart from its files
        return _read_2021(root, paths)
    if (root / INDEX).is_file():
        from .ade20k_index import read_index  # scipy is slow to import

        index = read_index(root / INDEX)
        others = _read_2016(root, sorted(set(paths) - {photo.path for photo in index.photos}))
        hints = others.object_hints | index.object_hints
        return Collection(
            root, index.photos + others.photos, hints, index.class_hints, index.notes + others.notes
        )
    if any(path.endswith("_atr.txt") for path in files):
        return _read_2016(root, paths)
    raise SynsightError(
        f"{root} has no ADE20K annotations ({INDEX}, *_atr.txt, *.json or objectInfo150.txt). "
        "For plain images use `synsight ingest images`."
    )


def _find_release(folder: Path) -> Path:
    def is_release(candidate: Path) -> bool:
        return (candidate / INDEX).is_file() or (candidate / "images").is_dir()

    if not folder.is_dir():
        raise SynsightError(f"{folder} is not a folder; give the folder of an unpacked ADE20K release.")
    found = [folder] if is_release(folder) else sorted(filter(is_release, folder.glob("[!._]*/")))
    if not found:
        raise SynsightError(
            f"{folder} holds no ADE20K release; give the folder that has `images`, such as ADE20K_2021_17_01."
        )
    if len(found) > 1:
        raise SynsightError(f"{folder} holds several data sets ({some(p.name for p in found)}); give one.")
    return found[0]


def _read_2016(root: Path, paths: list[str]) -> Collection:
    def instances(file: Path) -> Instances:
        rows = (line.split("#") for line in read_lines(file) if line.strip())
        return [(row[3], int(row[1]) > 0) for row in rows]

    scenes = {path: "/".join(scene_folders(path)) for path in paths}
    return _annotate(root, scenes, lambda path: path.with_name(f"{path.stem}_atr.txt"), instances)


def _read_2021(root: Path, paths: list[str]) -> Collection:
    hints: dict[str, Hint] = {}

    def instances(file: Path) -> Instances:
        for entry in _listed(read_json(file, dict, "an ADE20K annotation")["annotation"].get("object")):
            name = ", ".join(_texts(entry["name"]))
            if name not in hints or not hints[name].ancestors:
                hints[name] = object_hint(name, _texts(entry.get("hypernym")))
            levels = [level for parts in _listed(entry.get("parts")) for level in _texts(parts["part_level"])]
            yield name, any(float(level) > 0 for level in levels)

    scenes = {path: "".join(scene_folders(path)[-1:]) for path in paths}
    collection = _annotate(root, scenes, lambda path: path.with_suffix(".json"), instances)
    return replace(collection, object_hints={name: hints[name] for name in collection.object_hints})


def _listed(value: Any) -> list[Any]:
    """MATLAB writes a list of one as the item itself."""
    return value if isinstance(value, list) else [] if value in (None, "") else [value]


def _texts(value: Any) -> list[str]:
    return [str(item).strip() for item in _listed(value)]


def _read_challenge(root: Path, paths: list[str]) -> Collection:
    table = max(root.glob("objectInfo150.*"))  # the .txt before the .csv
    rows = read_table(table, {"idx": ["idx"], "name": ["name"]}, required=["idx", "name"])
    names = {row.cells["idx"]: row.cells["name"].replace(";", ", ") for row in rows}
    scene_list = root / "sceneCategories.txt"
    lines = read_lines(scene_list) if scene_list.is_file() else []
    scenes = {stem: scene.strip() for stem, _, scene in (line.partition(" ") for line in lines)}

    def mask_of(photo: Path) -> Path:
        return root / "annotations" / photo.relative_to(root / "images").with_suffix(".png")

    def instances(file: Path) -> Instances:
        with Image.open(file) as mask:
            if mask.mode not in ("L", "P"):
                raise ValueError("not a mask of class numbers")
            return [(names[str(value)], False) for value in np.flatnonzero(mask.histogram()) if value]

    return _annotate(root, {path: scenes.get(Path(path).stem, "") for path in paths}, mask_of, instances)


def _annotate(
    root: Path,
    scenes: dict[str, str],
    file_of: Callable[[Path], Path],
    instances: Callable[[Path], Instances],
) -> Collection:
    """From each path's scene, the images, with the objects of their own annotation files."""
    annotated, broken, nameless = [], [], 0
    for path, scene in progress("Reading annotations", scenes.items()):
        photo, file = Photo(path, scene_name(scene)), file_of(root / path)
        if file.is_file():
            try:
                found = [(name.strip(), is_part) for name, is_part in instances(file)]
            except (SynsightError, OSError, LookupError, TypeError, ValueError, AttributeError):
                broken.append(file.name)
            else:
                nameless += sum(not name for name, _ in found)
                wholes = {name for name, is_part in found if name and not is_part}
                parts = {name for name, _ in found if name} - wholes
                photo = replace(photo, objects=tuple(sorted(wholes)), parts=tuple(sorted(parts)))
        annotated.append(photo)
    notes = []
    if broken:
        notes.append(f"Skipped damaged annotation files, and kept their images: {some(broken)}.")
    if nameless:
        notes.append(f"Skipped {nameless:,} annotations with an empty name.")
    names = {name for photo in annotated for name in (*(photo.objects or ()), *photo.parts)}
    hints = {name: object_hint(name) for name in sorted(names)}
    return Collection(root, annotated, hints, scene_hints(scenes.values()), notes)
