"""Walking a folder of a user's files."""

import os
from collections.abc import Iterator
from pathlib import Path

from ..errors import SynsightError

PHOTO_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff"),
    *(".avif", ".heic", ".heif"),
)
ARCHIVE_LITTER = {"__MACOSX", "@eaDir", "$RECYCLE.BIN"}


def list_files(folder: Path) -> list[str]:
    """The sorted paths under a folder, with forward slashes. Follows links; leaves out hidden files."""
    try:
        return sorted(_walk(os.fspath(folder), "", (folder.resolve(),)))
    except OSError as error:
        raise SynsightError(f"Cannot list {error.filename}: {error.strerror}. Check the path.") from error


def is_photo(path: str) -> bool:
    return path.lower().endswith(PHOTO_SUFFIXES)


def _walk(folder: str, prefix: str, above: tuple[Path, ...]) -> Iterator[str]:
    with os.scandir(folder) as entries:
        visible = [e for e in entries if not e.name.startswith(".") and e.name not in ARCHIVE_LITTER]
    for entry in visible:
        if not entry.is_dir():
            yield prefix + entry.name
            continue
        real = Path(entry.path).resolve() if entry.is_symlink() else above[-1] / entry.name
        if not any(parent.is_relative_to(real) for parent in above):  # a link upwards would never end
            yield from _walk(entry.path, f"{prefix}{entry.name}/", (*above, real))
