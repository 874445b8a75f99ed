"""Finding the photograph that a user means by a path, a file name or a stem."""

import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from ...console import some
from ...errors import SynsightError
from .folders import is_photo


def forward_slashes(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


class PathLookup:
    """Matches as Windows and macOS do, whatever the letter case or the form of accents."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_stem: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            self._by_stem[_parts(path)[0]].append(path)

    def find_one(self, name: str, where: str) -> str | None:
        """The path that ends as `name` does, or that it ends with. `where` is for the error message."""
        found = self._matches(name)
        if len(found) > 1:
            raise SynsightError(f"{where}: {name} may be {some(found)}; give its folder.")
        return found[0] if found else None

    def _matches(self, name: str) -> list[str]:
        name = forward_slashes(name)
        wanted = _parts(name)
        found = [
            path
            for path in self._by_stem.get(wanted[0], ())
            if all(ours == theirs for ours, theirs in zip(_parts(path), wanted, strict=False))
        ]
        exact = [path for path in found if path == name]
        same_ending = [path for path in found if path.endswith(posixpath.basename(name))]
        return exact or same_ending or found


def _parts(path: str) -> list[str]:
    """The stem, then its folders from the inside out."""
    path = unicodedata.normalize("NFC", path).casefold()
    return (path.rpartition(".")[0] if is_photo(path) else path).split("/")[::-1]
