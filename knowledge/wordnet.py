"""WordNet as the graph holds it."""

from contextlib import suppress

import msgspec

from ..core.files import replacing
from ..errors import SynsightError
from ..graph.schema import WORDNET
from ..graph.workspace import Workspace
from ..sources.records import Synset
from .linking.lexicon import Lexicon

_COPY = "lexicon.msgpack"


def has_wordnet(space: Workspace) -> bool:
    return bool(space.store.rows("knowledge/source", key=WORDNET))


def require_wordnet(space: Workspace) -> None:
    if not has_wordnet(space):
        raise SynsightError("WordNet is not loaded; run `synsight ingest wordnet` first.")


def load_lexicon(space: Workspace) -> Lexicon:
    """WordNet as the graph holds it, with users' edits. The home keeps a copy, which loads far faster."""
    require_wordnet(space)
    checksum = checksum_of(space)
    with suppress(OSError, msgspec.DecodeError):
        content = (space.home / _COPY).read_bytes()
        saved, synsets = msgspec.msgpack.decode(content, type=tuple[list[int], list[Synset]])
        if saved == checksum:
            return Lexicon(synsets)
    rows = space.store.columns("knowledge/synsets")["rows"]
    synsets = msgspec.convert(rows, list[Synset])
    keep_copy(space, checksum, synsets)
    return Lexicon(synsets)


def checksum_of(space: Workspace) -> list[int]:
    return list(space.store.columns("knowledge/checksum").values())


def keep_copy(space: Workspace, checksum: list[int], synsets: list[Synset]) -> None:
    with replacing(space.home / _COPY) as stream:
        stream.write(msgspec.msgpack.encode((checksum, synsets)))
