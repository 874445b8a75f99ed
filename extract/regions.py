"""Images to named regions, each computed once.

One SQLite file keeps segments by an image's content, so other words need no image to be read again.
It also keeps the regions that each vocabulary gave, and the embeddings of users' phrases.
"""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import msgspec
import numpy as np

from ..core.device import choose_device
from ..core.files import file_digest
from ..core.progress import progress
from ..core.threads import groups
from ..ml.regions import student, vocabulary
from ..ml.regions.naming import Region, Regions, are_foreign, name_all
from ..ml.regions.segments import GRID, MARKS, Segments, quantise
from ..ml.vectors import unit
from .cluster import check_engine
from .images import ImageFile
from .segments import compute_segments, precision, segments_on_ray
from .sqlite import database

SEGMENTS_VERSION, NAMING_VERSION = 2, 1  # Raise each when that step gives other results.
_TABLES = (
    "segments (sha256 TEXT PRIMARY KEY, teacher INTEGER, grid BLOB, marks BLOB, embeddings BLOB, plain)",
    "regions (sha256 TEXT, recipe TEXT, grid BLOB, words BLOB, PRIMARY KEY (sha256, recipe))",
    "phrases (phrase TEXT PRIMARY KEY, embedding BLOB)",
)
_SAMPLE = 200
_AMONG = "IN (SELECT value FROM json_each(?))"
_Words = tuple[tuple[Region, ...], Region | None, bool]
_digest = cache(file_digest)


@dataclass(frozen=True)
class OwnWords:
    """How a data set departs from the shipped vocabulary."""

    phrases: Mapping[str, str] = field(default_factory=dict)  # by their concepts' ids
    foreign: bool = False  # whether the shipped words are left out for all its images


class RegionCache:
    def __init__(self, connection: sqlite3.Connection, home: Path, words: OwnWords) -> None:
        self._connection, self._home = connection, home
        self._phrases, self._foreign = dict(sorted(words.phrases.items())), words.foreign
        shipped = [_digest(student.FILE), _digest(vocabulary.FILE), SEGMENTS_VERSION, NAMING_VERSION]
        content = json.dumps([shipped, self._phrases, self._foreign])
        self.recipe = hashlib.sha256(content.encode()).hexdigest()[:16]

    def teachers(self, files: Sequence[ImageFile]) -> dict[str, bool]:
        """For the SHA-256 of each image that has segments, whether SigLIP saw it."""
        query = f"SELECT sha256, teacher FROM segments WHERE sha256 {_AMONG}"
        return {key: bool(teacher) for key, teacher in self._connection.execute(query, [_hashes(files)])}

    def lacking(self, files: Sequence[ImageFile], teacher: bool) -> list[ImageFile]:
        """One file for each content that is still to be read."""
        known = {key for key, seen in self.teachers(files).items() if seen or not teacher}
        return list({file.sha256: file for file in files if file.sha256 not in known}.values())

    def fill(self, files: Sequence[ImageFile], teacher: bool, engine: str = "local") -> None:
        """Read what is lacking. Each batch is kept at once, so an interrupted run loses little."""
        check_engine(engine)
        if not (files := self.lacking(files, teacher)):
            return
        compute = segments_on_ray if engine == "ray" else compute_segments
        with progress("Finding regions", total=len(files)) as bar:
            for batch in compute(files, self._home, teacher):
                rows = [(key, teacher, *_packed(segments)) for key, segments in batch.items()]
                with self._connection:
                    self._connection.executemany(
                        "INSERT INTO segments VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE"
                        " SET teacher = ?2, grid = ?3, marks = ?4, embeddings = ?5, plain = ?6"
                        " WHERE ?2 > teacher",
                        rows,
                    )
                    self._connection.execute(
                        f"DELETE FROM regions WHERE sha256 {_AMONG}", [json.dumps([*batch])]
                    )
                bar.update(len(batch))

    def segments(self, files: Sequence[ImageFile]) -> dict[str, Segments]:
        """By SHA-256, for the images that have been read."""
        query = f"SELECT sha256, grid, marks, embeddings, plain FROM segments WHERE sha256 {_AMONG}"
        return {key: _unpacked(*row) for key, *row in self._connection.execute(query, [_hashes(files)])}

    def regions(self, files: Sequence[ImageFile]) -> Iterator[Regions | None]:
        """In order, with None for an image that has not been read."""
        query = f"SELECT sha256, grid, words FROM regions WHERE recipe = ? AND sha256 {_AMONG}"
        for group in groups(files, 32):
            found = {
                key: Regions(_grid(grid, np.int8), *msgspec.msgpack.decode(words, type=_Words))
                for key, grid, words in self._connection.execute(query, [self.recipe, _hashes(group)])
            }
            unnamed = self.segments([file for file in group if file.sha256 not in found])
            named = name_all(list(unnamed.values()), self.vocabulary, self._foreign) if unnamed else []
            new = dict(zip(unnamed, named, strict=True))
            rows = [
                (
                    key,
                    self.recipe,
                    own.grid.tobytes(),
                    msgspec.msgpack.encode((own.regions, own.scene, own.foreign)),
                )
                for key, own in new.items()
            ]
            with self._connection:
                self._connection.executemany("REPLACE INTO regions VALUES (?, ?, ?, ?)", rows)
            yield from (found.get(file.sha256) or new.get(file.sha256) for file in group)

    def are_foreign(self, files: Sequence[ImageFile]) -> bool:
        """Whether the shipped words do not fit most of the images, judged from a sample."""
        sample = sorted(files, key=lambda file: file.sha256)[:_SAMPLE]
        return are_foreign(self.segments(sample).values(), vocabulary.shipped_vocabulary())

    def new_phrases(self) -> list[str]:
        """The user's phrases that SigLIP has yet to read."""
        prompts = list(map(vocabulary.PROMPT.format, self._phrases.values()))
        return sorted(prompts - self._embedded(prompts).keys())

    def embed(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        """A unit vector for each text."""
        if new := sorted(texts - self._embedded(texts).keys()):
            from .siglip import embed_texts

            rows = zip(new, map(bytes, quantise(embed_texts(new, choose_device(), precision()))), strict=True)
            with self._connection:
                self._connection.executemany("REPLACE INTO phrases VALUES (?, ?)", rows)
        return self._embedded(texts)

    @cached_property
    def vocabulary(self) -> vocabulary.Vocabulary:
        if not self._phrases:
            return vocabulary.shipped_vocabulary()
        names = list(self._phrases.values())
        prompts = list(map(vocabulary.PROMPT.format, names))
        vectors = np.stack(list(map(self.embed(prompts).__getitem__, prompts)))
        return vocabulary.shipped_vocabulary().with_phrases(list(self._phrases), names, vectors)

    def _embedded(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        rows = self._connection.execute(f"SELECT * FROM phrases WHERE phrase {_AMONG}", [json.dumps(texts)])
        return {text: unit(np.frombuffer(embedding, np.int8)) for text, embedding in rows}


@contextmanager
def open_regions(home: Path, words: OwnWords | None = None) -> Iterator[RegionCache]:
    path = home / "activations" / f"regions-{_digest(student.FILE)[:16]}-{SEGMENTS_VERSION}.sqlite"
    first, *others = (f"CREATE TABLE IF NOT EXISTS {table}" for table in _TABLES)
    with database(path, first) as connection:
        for statement in others:
            connection.execute(statement)
        yield RegionCache(connection, home, words or OwnWords())


def _hashes(files: Sequence[ImageFile]) -> str:
    return json.dumps([file.sha256 for file in files])


def _grid(blob: bytes, dtype: type) -> np.ndarray:
    return np.frombuffer(blob, dtype).reshape(GRID, GRID)


def _packed(segments: Segments) -> tuple[bytes, bytes, bytes, int]:
    embeddings = quantise(np.concatenate([segments.embeddings, segments.whole[None]]))
    return (
        segments.grid.tobytes(),
        segments.marks.astype("<f2").tobytes(),
        embeddings.tobytes(),
        segments.plain,
    )


def _unpacked(grid: bytes, marks: bytes, embeddings: bytes, plain: int) -> Segments:
    probabilities = np.frombuffer(marks, "<f2").reshape(-1, len(MARKS)).astype(np.float32)
    vectors = unit(np.frombuffer(embeddings, np.int8).reshape(len(probabilities) + 1, -1))
    return Segments(_grid(grid, np.uint8), vectors[:-1], vectors[-1], probabilities, plain)
