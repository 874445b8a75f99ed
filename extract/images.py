"""Reading image files: whether a file is whole, its upright RGB picture, and its fingerprint."""

import hashlib
import io
import math
import os
import sqlite3
import stat
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from ..core.progress import progress
from ..core.threads import batched, cores, in_threads
from ..errors import SynsightError
from ..ml.copies import FINGERPRINT
from .fingerprints import DECODED_SIDE, THUMBNAIL_SIDE, fingerprint, quantisation_step
from .sqlite import database

MAX_PIXELS = 128_000_000
MAX_BYTES = 512 * 2**20
# Pillow knows more formats, but some start another program to read a file.
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "AVIF")
HEIC_BRANDS = (b"ftyphei", b"ftyphev", b"ftypmif", b"ftypmsf")
SIDEWAYS = (5, 6, 7, 8)  # the EXIF orientations that swap width and height
SCHEMA = "CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, stamp TEXT, sha256 TEXT) WITHOUT ROWID"
FINGERPRINTS = "CREATE TABLE IF NOT EXISTS thumbnails (sha256 TEXT PRIMARY KEY, record BLOB)"

Box = tuple[float, float, float, float]

warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # MAX_PIXELS stands in for it


@dataclass(frozen=True, slots=True)
class ImageFile:
    path: Path
    sha256: str


class Unreadable(SynsightError):
    """A file that is no whole image."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"Cannot read {path}: {reason}.")
        self.path, self.reason = path, reason


def upright(path: Path, at_least: int | None = None) -> Image.Image:
    """The picture as a viewer shows it, in RGB. A JPEG may come reduced, to a short side of `at_least`."""
    with _naming(path):
        return _decode(_read(path), at_least)[0]


def decode(source: ImageFile, at_least: int) -> tuple[Image.Image, tuple[int, int]]:
    """The upright picture, perhaps reduced, and its full size. The file must still be the one hashed."""
    with _naming(source.path):
        return _decode(_unchanged(source), at_least)


@contextmanager
def as_files(pictures: Iterable[Image.Image]) -> Iterator[list[ImageFile]]:
    """Edited pictures as temporary files, which any model reads and caches as it does other images."""

    def written(picture: Image.Image) -> ImageFile:
        picture.save(content := io.BytesIO(), "BMP")
        digest = hashlib.sha256(content.getbuffer()).hexdigest()
        (path := Path(folder, f"{digest}.bmp")).write_bytes(content.getbuffer())
        return ImageFile(path, digest)

    with tempfile.TemporaryDirectory(prefix="synsight-") as folder:
        yield list(map(written, pictures))


def inspect(paths: Iterable[Path], home: Path, total: int | None = None) -> Iterator[ImageFile | Unreadable]:
    """Each whole image with its hash, and what is wrong with each other file, in the order given."""
    with (
        database(home / "photos.sqlite", SCHEMA) as memo,
        progress("Checking images", total=total) as bar,
    ):
        memo.execute(FINGERPRINTS)
        batches = batched((_recall(path, memo) for path in paths), 32)
        for found, files, records in in_threads(_check_new, batches, cores()):
            with memo:
                memo.executemany("REPLACE INTO files VALUES (?, ?, ?)", files)
                memo.executemany("REPLACE INTO thumbnails VALUES (?, ?)", records)
            bar.update(len(found))
            yield from found


def fingerprints(sources: Sequence[ImageFile], home: Path) -> np.ndarray:
    """[sources] of `FINGERPRINT`, cached by SHA-256. It is all zeros where a file is gone or has changed."""

    def compute(batch: list[ImageFile]) -> list[tuple[str, bytes]]:
        records = []
        for source in batch:
            with suppress(Unreadable), _naming(source.path):
                records.append((source.sha256, _fingerprint(_open(_unchanged(source)))))
        return records

    with database(home / "photos.sqlite", FINGERPRINTS) as memo:
        lookup = "SELECT sha256, record FROM thumbnails WHERE sha256=?"
        known = dict(row for source in sources for row in memo.execute(lookup, (source.sha256,)))
        batches = list(batched((source for source in sources if source.sha256 not in known), 32))
        with progress("Looking for copies", total=sum(map(len, batches))) as bar:
            for records in in_threads(compute, batches, cores()):
                with memo:
                    memo.executemany("REPLACE INTO thumbnails VALUES (?, ?)", records)
                known.update(records)
                bar.update(len(records))
    blank = bytes(FINGERPRINT.itemsize)
    return np.frombuffer(b"".join(known.get(source.sha256, blank) for source in sources), FINGERPRINT)


@dataclass(frozen=True, slots=True)
class _New:
    """A file that the memo lacks, with its row there."""

    path: Path
    key: bytes
    stamp: str


def _recall(path: Path, memo: sqlite3.Connection) -> ImageFile | Unreadable | _New:
    try:
        status = path.stat()
    except (OSError, ValueError) as error:
        return Unreadable(path, _reason(error))
    key = os.fsencode(path.absolute())
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
    row = memo.execute("SELECT sha256 FROM files WHERE path=? AND stamp=?", (key, stamp)).fetchone()
    return ImageFile(path, row[0]) if row else _New(path, key, stamp)


def _check_new(
    batch: Sequence[ImageFile | Unreadable | _New],
) -> tuple[list[ImageFile | Unreadable], list[tuple[bytes, str, str]], list[tuple[str, bytes]]]:
    """The outcome for each file, and the memo's new rows of files and of fingerprints."""
    found, files, records = [], [], []
    for file in batch:
        if not isinstance(file, _New):
            found.append(file)
            continue
        try:
            with _naming(file.path):
                content = _read(file.path)
                image, digest = _open(content), hashlib.sha256(content).hexdigest()
                # A JPEG that ends with its end marker is whole. Any other file is decoded to find out,
                # and its fingerprint is kept so that it need not be decoded twice.
                if not (image.format == "JPEG" and content.endswith(b"\xff\xd9")):
                    records.append((digest, _fingerprint(image)))
        except Unreadable as error:
            found.append(Unreadable(file.path, error.reason))  # the traceback would hold the file's content
        else:
            found.append(ImageFile(file.path, digest))
            files.append((file.key, file.stamp, digest))
    return found, files, records


def _unchanged(source: ImageFile) -> bytes:
    content = _read(source.path)
    if hashlib.sha256(content).hexdigest() != source.sha256:
        raise ValueError("it has changed since it was ingested; ingest it again")
    return content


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
    size, _ = _load(image, at_least)
    return _turn(_rgb(image), image), size


def _fingerprint(image: Image.Image) -> bytes:
    size, box = _load(image, DECODED_SIDE)
    thumbnail = _rgb(image).resize(
        (THUMBNAIL_SIDE, THUMBNAIL_SIDE), Image.Resampling.BILINEAR, box, reducing_gap=4
    )
    return fingerprint(_turn(thumbnail, image), size, quantisation_step(image))


def _load(image: Image.Image, at_least: int | None) -> tuple[tuple[int, int], Box | None]:
    """Decode the pixels. Returns the full upright size, and the part of a reduced JPEG that is no padding."""
    full = image.size
    reduced = image.draft(None, (at_least, at_least)) if at_least else None
    image.load()  # turns a TIFF or HEIC upright by itself
    width, height = full if reduced else image.size
    return (height, width) if _orientation(image) in SIDEWAYS else (width, height), reduced and reduced[1]


def _orientation(image: Image.Image) -> int:
    return image.getexif().get(ExifTags.Base.Orientation, 1)


def _turn(picture: Image.Image, original: Image.Image) -> Image.Image:
    """`picture`, turned as the EXIF orientation of `original` asks."""
    if (orientation := _orientation(original)) == 1:
        return picture
    # A bare copy has no other EXIF tag. Pillow would write those again, and fails on damaged ones.
    bare = Image.new("RGB", picture.size)
    bare.paste(picture)
    bare.getexif()[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(bare, in_place=True)
    return bare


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
