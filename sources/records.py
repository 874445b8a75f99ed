"""What the readers return."""

from dataclasses import dataclass, field
from pathlib import Path

import msgspec

Value = str | int | float | bool


class Synset(msgspec.Struct, frozen=True, gc=False, array_like=True):
    """One WordNet noun sense. A Struct, as every job that links names loads 82,115 of them."""

    id: str  # chair.n.01
    wnid: str  # n03001627
    lemmas: tuple[str, ...]  # with spaces, in WordNet's letter case
    gloss: str
    category: str  # the lexicographer file, such as noun.artifact
    ranks: tuple[int, ...]  # for each lemma, this sense's place among its noun senses, from 1
    counts: tuple[int, ...]  # for each lemma, how often it was tagged with this sense
    parents: tuple[str, ...] = ()  # hypernyms and instance hypernyms
    parts: tuple[str, ...] = ()
    instance: bool = False


@dataclass(frozen=True, slots=True)
class Hint:
    """What a source says about a name, beyond the name itself."""

    synonyms: tuple[str, ...] = ()
    ancestors: tuple[str, ...] = ()  # names of more general things, nearest first; each may list synonyms
    gloss: str = ""
    wnid: str = ""  # or a synset's name, such as chair.n.01, where the source gives that


@dataclass(frozen=True, slots=True)
class Photo:
    """One image of a data set. Its file may be missing: an index can list more than is on disk."""

    path: str  # under the collection's root, with forward slashes
    label: str | None = None
    objects: tuple[str, ...] | None = None  # None: nobody annotated it. (): annotated, and empty
    parts: tuple[str, ...] = ()  # names that occur in it only as parts of other objects
    split: str | None = None  # train, val, test or extra, where the source or the user gives one


@dataclass(frozen=True)
class Collection:
    """A data set as read from disk."""

    root: Path
    photos: list[Photo]
    object_hints: dict[str, Hint] = field(default_factory=dict)
    class_hints: dict[str, Hint] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # one line each, for the user: what was skipped and why
    columns: dict[str, dict[str, Value]] = field(
        default_factory=dict
    )  # a table's others, by heading and path
