"""Unpacking an archive that is not trusted: plain files only, inside one folder, up to a limit."""

import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

from ..core.progress import progress
from ..errors import SynsightError

MAX_BYTES = 32 << 30  # packed, and unpacked
MAX_FILES = 2_000_000  # ADE20K's full release has a mask for each of its objects


@dataclass(frozen=True)
class _Member:
    name: str
    size: int
    plain: bool  # not a link or a device
    open: Callable[[], Any]


def unpack(archive: Path, folder: Path, leave_out: Sequence[str] = ()) -> None:
    """Unpack a zip or tar file, whatever its name says, but for names that start as in `leave_out`."""
    total = 0
    try:
        with closing(_members(archive)) as members:
            for count, member in enumerate(progress(f"Unpacking {archive.name}", members, unit=" files"), 1):
                _check(archive, member)
                _check_limits(archive, total := total + member.size, count)
                if not member.name.startswith(tuple(leave_out)):
                    file = folder.joinpath(*PureWindowsPath(member.name).parts)
                    file.parent.mkdir(parents=True, exist_ok=True)
                    with member.open() as source, file.open("wb") as target:
                        shutil.copyfileobj(source, target)
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, RuntimeError) as error:
        raise SynsightError(
            f"{archive.name} is not a whole zip or tar archive; check its address."
        ) from error


def _members(archive: Path) -> Generator[_Member, None, None]:
    if tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            for entry in tar:
                if not entry.isdir():
                    yield _Member(entry.name, entry.size, entry.isfile(), partial(tar.extractfile, entry))
        return
    with zipfile.ZipFile(archive) as zipped:
        infos = [info for info in zipped.infolist() if not info.is_dir()]
        _check_limits(archive, sum(info.file_size for info in infos), len(infos))  # known before any work
        for info in infos:
            plain = not stat.S_ISLNK(info.external_attr >> 16)
            yield _Member(info.filename, info.file_size, plain, partial(zipped.open, info))


def _check(archive: Path, member: _Member) -> None:
    path = PureWindowsPath(member.name)  # knows both kinds of slash, and drives
    if not member.plain or path.anchor or ".." in path.parts:
        raise SynsightError(
            f"{archive.name} holds {member.name!r}, a link or a path outside its folder; do not use it."
        )


def _check_limits(archive: Path, size: int, count: int) -> None:
    if size > MAX_BYTES or count > MAX_FILES:
        raise SynsightError(
            f"{archive.name} unpacks to over the limit of {MAX_BYTES >> 30} GB or {MAX_FILES:,} files; "
            "if you trust it, unpack it yourself."
        )
