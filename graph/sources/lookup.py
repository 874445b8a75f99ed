"""Finding the photograph that a user means by a path, a file name or a stem."""

import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from ...console import some
from ...errors import SynsightError
from .folders import is_photo

IMAGE_HEADINGS = (
    *("image", "path", "file", "filename", "file name", "filepath", "file path", "image path", "image file"),
    *("image name", "img", "img path", "photo", "picture", "images", "image id", "id"),
)


def forward_slashes(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


class PathLookup:
    """Matches as Windows and macOS do, whatever the letter case or the form of accents."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = set(paths)

    def find_one(self, name: str, where: str) -> str | None:
        """The path that ends as `name` does, or that it ends with. `where` is for the error message."""
        name = forward_slashes(name)
        if name in self._paths:
            return name
        wanted = _endings(name)
        # The slash in front picks whole paths, for a name from a machine that has more folders above them.
        keys = (wanted[0], *(f"/{ending}" for ending in wanted[1:]))
        found = next(filter(None, map(self._by_ending.get, keys)), [])
        if len(found) > 1:
            found = [path for path in found if path.endswith(posixpath.basename(name))] or found
        if len(found) > 1:
            raise SynsightError(f"{where}: {name} may be {some(sorted(found))}; give its whole path.")
        return found[0] if found else None

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for path in self._paths:
            for ending in _endings(f"/{path}"):
                index[ending].append(path)
        return index


def _endings(path: str) -> list[str]:
    """`a/b/c`, `b/c` and `c` from `a/B/c.jpg`."""
    path = unicodedata.normalize("NFKC", path).casefold()
    parts = (path.rpartition(".")[0] if is_photo(path) else path).split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
