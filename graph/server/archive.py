"""The backup file: a zip of a manifest, Neo4j's dump and the model files."""

import errno
import json
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path, PurePosixPath

from ...core.files import replacing
from ...core.progress import progress
from ...errors import SynsightError
from ..schema import FORMAT
from .census import DATABASE
from .folders import MODELS

LAYOUT = 1  # the version of the zip's layout; the graph in it has its own format number
MANIFEST = "synsight-backup.json"
DUMP = f"{DATABASE}.dump"
MOST_BYTES = 100 << 30
MOST_FILES = 100_000
MOST_MANIFEST_BYTES = 1 << 16
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, RuntimeError)


def pack(file: Path, dump: Path, models: Path, graph_format: int | None) -> None:
    members = {DUMP: dump} | {
        (MODELS / path.relative_to(models)).as_posix(): path for path in models.rglob("*") if path.is_file()
    }
    _check_size("The backup", [path.stat().st_size for path in members.values()])
    manifest = {
        "layout": LAYOUT,
        "format": graph_format,
        "synsight": version("synsight"),
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    # Stored, not deflated: the dump is compressed already, and weights hardly shrink.
    with replacing(file) as stream, zipfile.ZipFile(stream, "w", strict_timestamps=False) as archive:
        archive.writestr(MANIFEST, json.dumps(manifest, indent=2))
        for name in progress("Packing", sorted(members), unit="file"):
            archive.write(members[name], name)


def is_backup(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return MANIFEST in archive.namelist()
    except (OSError, *DAMAGE):
        return False


def check(file: Path) -> None:
    """Refuse a file whose manifest or list of members is wrong, without unpacking it."""
    with _opened(file):
        pass


def unpack(file: Path, folder: Path) -> None:
    """Write `DUMP` and `MODELS` in `folder`. Reading checks each member's size and CRC."""
    with _opened(file) as archive:
        members = archive.infolist()
        if (needed := sum(member.file_size for member in members)) > shutil.disk_usage(folder).free:
            raise SynsightError(
                f"Unpacking {file} takes {needed >> 20:,} MB. Free that much for {folder.parent}."
            )
        (folder / MODELS).mkdir(parents=True)
        for member in progress("Unpacking", members, unit="file"):
            archive.extract(member, folder)


@contextmanager
def _opened(file: Path) -> Iterator[zipfile.ZipFile]:
    try:
        stream = file.open("rb")
    except OSError as error:
        raise SynsightError(f"Cannot read {file}: {error.strerror}. Give the path of a backup.") from error
    try:
        with stream, zipfile.ZipFile(stream) as archive:
            _check_manifest(file, archive)
            _check_members(file, archive)
            yield archive
    except (OSError, *DAMAGE) as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise  # The disk failed. A damaged zip gives EINVAL or no error number.
        advice = "Use a file that `synsight db backup` wrote."
        raise SynsightError(f"{file} is damaged or is not a Synsight backup. {advice}") from error


def _check_manifest(file: Path, archive: zipfile.ZipFile) -> None:
    with archive.open(MANIFEST) as stream:
        manifest = json.loads(stream.read(MOST_MANIFEST_BYTES))
    if manifest["layout"] > LAYOUT or (manifest["format"] or 0) > FORMAT:
        raise SynsightError(f"{file} is in a newer format than this Synsight reads. Upgrade Synsight.")


def _check_members(file: Path, archive: zipfile.ZipFile) -> None:
    _check_size(str(file), [member.file_size for member in archive.infolist() if member.filename != MANIFEST])
    archive.getinfo(DUMP)
    for name in archive.namelist():
        is_model = name.startswith(f"{MODELS}/") and ".." not in PurePosixPath(name).parts
        if not is_model and name not in (MANIFEST, DUMP):
            raise ValueError(f"{name!r} is no part of a backup")


def _check_size(what: str, sizes: list[int]) -> None:
    if sum(sizes) > MOST_BYTES or len(sizes) > MOST_FILES:
        limit = f"{MOST_BYTES >> 30} GB and {MOST_FILES:,} files"
        raise SynsightError(
            f"{what} is past the limit of {limit}. Stop the server and copy the home instead."
        )
