"""ADE20K's names for scenes and objects, made the same in every release."""

import re
from collections.abc import Iterable, Sequence

from .records import Hint

SET_FOLDERS = {"training", "validation", "testing", "consistencyanalysis"}
NO_SCENE = {"~not labeled", "misc", "outliers", "unclassified"}


def scene_name(spelling: str) -> str | None:
    """`apse_indoor` from `apse/indoor` (2016) or `apse__indoor` (2021). None where there is no scene."""
    return "_".join(_scene_parts(spelling)) or None


def scene_hints(spellings: Iterable[str]) -> dict[str, Hint]:
    """`poolroom/home` is a poolroom, and `home` only says which kind."""
    paths = {tuple(_scene_parts(spelling)) for spelling in set(spellings)}
    return {"_".join(path): Hint(path[:1], path[1:]) for path in sorted(paths) if path[1:]}


def _scene_parts(spelling: str) -> list[str]:
    parts = re.split("/|__", spelling.strip("/ "))
    if len(parts[0]) <= 1:  # the 2016 release files scenes under their first letter
        parts = parts[1:]
    return [] if parts and parts[0] in NO_SCENE else parts


def scene_folders(path: str) -> list[str]:
    """The folders between an image and `training` or its like; all of them where there is none."""
    folders = path.split("/")[:-1]
    sets = [place for place, name in enumerate(folders) if name in SET_FOLDERS]
    return folders[sets[-1] + 1 :] if sets else folders


def object_hint(name: str, chain: Sequence[str] = (), gloss: str = "") -> Hint:
    """The chain starts at the object's own sense or, where WordNet lacks one, at something more general."""
    words = _words(name)
    if chain and set(_words(chain[0].lower())) & set(_words(name.lower())):
        words, chain = words + _words(chain[0]), chain[1:]
    return Hint(tuple(word for word in dict.fromkeys(words) if word != name), tuple(chain), gloss)


def _words(names: str) -> list[str]:
    return [word.strip() for word in names.split(",") if word.strip()]
