"""Reading photographs: whether a file is one, and its upright RGB picture."""

import hashlib
import io
import math
import os
import sqlite3
import stat
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from ..console import progress
from ..errors import SynsightError
from ..threads import batched, cores, in_threads
from .disk import database

MAX_PIXELS = 128_000_000
MAX_BYTES = 512 * 2**20
# Pillow knows more formats, but some start another program to read a file.
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "AVIF")
HEIC_BRANDS = (b"ftyphei", b"ftyphev", b"ftypmif", b"ftypmsf")
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
SCHEMA = "CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, stamp TEXT, sha256 TEXT) WITHOUT ROWID"

warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # MAX_PIXELS stands in for it


@dataclass(frozen=True, slots=True)
class Source:
    path: Path
    sha256: str


class Unreadable(SynsightError):
    """A file that is no whole photograph."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"Cannot read {path}: {reason}.")
        self.path, self.reason = path, reason


def upright(path: Path, at_least: int | None = None) -> Image.Image:
    """The picture as a viewer shows it, in RGB. A JPEG may come reduced, to a short side of `at_least`."""
    with _naming(path):
        return _decode(_read(path), at_least)[0]


def decode(source: Source, at_least: int) -> tuple[Image.Image, tuple[int, int]]:
    """The upright picture, perhaps reduced, and its full size. The file must still be the one hashed."""
    with _naming(source.path):
        content = _read(source.path)
        if hashlib.sha256(content).hexdigest() != source.sha256:
            raise ValueError("it has changed since it was ingested; ingest it again")
        return _decode(content, at_least)


def inspect(paths: Iterable[Path], home: Path, total: int | None = None) -> Iterator[Source | Unreadable]:
    """Each whole photograph with its hash, and what is wrong with each other file, in the order given."""
    with (
        database(home / "photos.sqlite", SCHEMA) as memo,
        progress("Checking photographs", total=total) as bar,
    ):
        batches = batched((_recall(path, memo) for path in paths), 32)
        for found, rows in in_threads(_check_new, batches, cores()):
            with memo:
                memo.executemany("REPLACE INTO files VALUES (?, ?, ?)", rows)
            bar.update(len(found))
            yield from found


@dataclass(frozen=True, slots=True)
class _New:
    """A file that the memo lacks, with its row there."""

    path: Path
    key: bytes
    stamp: str


def _recall(path: Path, memo: sqlite3.Connection) -> Source | Unreadable | _New:
    try:
        status = path.stat()
    except (OSError, ValueError) as error:
        return Unreadable(path, _reason(error))
    key = os.fsencode(path.absolute())
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
    row = memo.execute("SELECT sha256 FROM files WHERE path=? AND stamp=?", (key, stamp)).fetchone()
    return Source(path, row[0]) if row else _New(path, key, stamp)


def _check_new(
    batch: Sequence[Source | Unreadable | _New],
) -> tuple[list[Source | Unreadable], list[tuple[bytes, str, str]]]:
    """The outcome for each file, and the memo's new rows."""
    found = [_check(file.path) if isinstance(file, _New) else file for file in batch]
    return found, [
        (file.key, file.stamp, source.sha256)
        for file, source in zip(batch, found, strict=True)
        if isinstance(file, _New) and isinstance(source, Source)
    ]


def _check(path: Path) -> Source | Unreadable:
    try:
        with _naming(path):
            content = _read(path)
            # A JPEG that ends with its end marker is whole. Phones append video, so others may be too.
            if not (_open(content).format == "JPEG" and content.endswith(b"\xff\xd9")):
                _decode(content, at_least=1)
    except Unreadable as error:
        return Unreadable(path, error.reason)  # without the traceback, which holds the file's content
    return Source(path, hashlib.sha256(content).hexdigest())


def _read(path: Path) -> bytes:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise ValueError("it is not a file")
    if not status.st_size:
        raise ValueError("it is empty")
    if status.st_size > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES >> 20} MB")
    return path.read_bytes()


def _open(content: bytes) -> Image.Image:
    formats = FORMATS
    if content[4:11] in HEIC_BRANDS:
        import pi_heif

        pi_heif.register_heif_opener()
        formats = (*FORMATS, "HEIF")
    image = Image.open(io.BytesIO(content), formats=formats)
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    return image


def _decode(content: bytes, at_least: int | None) -> tuple[Image.Image, tuple[int, int]]:
    image = _open(content)
    width, height = image.size
    if at_least:
        image.draft(None, (at_least, at_least))
    image.load()  # turns a TIFF or HEIC upright by itself
    if image.format not in ("JPEG", "MPO"):
        width, height = image.size
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    image = _rgb(image)
    if orientation in TURNS:
        image = image.transpose(TURNS[orientation])
        width, height = (height, width) if orientation >= 5 else (width, height)
    return image, (width, height)


def _rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255, not scale them
        values = np.nan_to_num(np.asarray(image, dtype=np.float32))
        tops = (65535,) if image.mode.startswith("I;16") else (1, 255, 65535, math.inf)
        white = next(top for top in tops if values.max() <= top)
        white = white if math.isfinite(white) else values.max()
        image = Image.fromarray((values.clip(0) * (255 / white)).round().astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except (MemoryError, ImportError):
        raise
    except Exception as error:  # decoders raise all sorts on damaged files
        raise Unreadable(path, _reason(error)) from error


def _reason(error: Exception) -> str:
    if isinstance(error, FileNotFoundError):
        return "it is missing"
    if isinstance(error, UnidentifiedImageError):
        return "it is not a JPEG, PNG, WebP, BMP, GIF, TIFF, AVIF or HEIC picture"
    if isinstance(error, Image.DecompressionBombError):
        return f"it has more than {MAX_PIXELS // 10**6} million pixels"
    if "truncated" in str(error).lower():
        return "it is cut off"
    return getattr(error, "strerror", None) or str(error).strip().partition("\n")[0] or "it is damaged"
