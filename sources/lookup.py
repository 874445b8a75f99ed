"""Finding the image that a user means by a path, a file name or a stem."""

import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from ..core.progress import some
from ..errors import SynsightError
from .folders import is_photo

ID_HEADINGS = ("image id", "id")  # these may hold a row's number in place of a file's name
IMAGE_HEADINGS = (
    *("image", "path", "file", "filename", "file name", "filepath", "file path", "image path", "image file"),
    *("image name", "img", "img path", "photo", "picture", "images"),
    *ID_HEADINGS,
)
_MIRRORS = {"images", "jpegimages", "data", "labels", "annotations"}


def forward_slashes(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


class PathLookup:
    """Matches as Windows and macOS do, whatever the letter case or the form of accents."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = set(paths)

    def find_one(self, name: str, where: str) -> str | None:
        """The only path that `find_all` gives, if any. `where` is for the error message."""
        found = self.find_all(name)
        if len(found) > 1:
            raise SynsightError(
                f"{where}: {forward_slashes(name)} may be {some(sorted(found))}; give its whole path."
            )
        return found[0] if found else None

    def find_all(self, name: str) -> list[str]:
        """The paths that end as `name` does, or that it ends with."""
        name = forward_slashes(name)
        if name in self._paths:
            return [name]
        wanted = _endings(name)
        # The slash in front picks whole paths, for a name from a machine that has more folders above them.
        keys = (wanted[0], *(f"/{ending}" for ending in wanted[1:]))
        found = next(filter(None, map(self._by_ending.get, keys)), [])
        if len(found) > 1:
            found = [path for path in found if path.endswith(posixpath.basename(name))] or found
        return found

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for path in self._paths:
            for ending in _endings(f"/{path}"):
                index[ending].append(path)
        return index


def pair_by_name(annotations: Sequence[str], images: Sequence[str]) -> dict[str, str]:
    """Each image's own annotation file: `labels/train/1.txt` for `images/train/1.jpg`, or one beside it.

    Where the folders do not mirror each other, a stem that only one image has is enough.
    """

    def mirrored(path: str) -> str:
        *folders, stem = path.rpartition(".")[0].split("/")
        return "/".join([*(name for name in folders if name.lower() not in _MIRRORS), stem])

    by_place = {mirrored(path): path for path in annotations}
    if pairs := {image: by_place[place] for image in images if (place := mirrored(image)) in by_place}:
        return pairs
    lookup = PathLookup(images)
    found = {path: lookup.find_all(posixpath.basename(path).rpartition(".")[0]) for path in annotations}
    return {same[0]: path for path, same in found.items() if len(same) == 1}


def _endings(path: str) -> list[str]:
    """`a/b/c`, `b/c` and `c` from `a/B/c.jpg`."""
    path = unicodedata.normalize("NFKC", path).casefold()
    parts = (path.rpartition(".")[0] if is_photo(path) else path).split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
