"""Which sense of a word a caption would mean, as a sentence encoder judged it in advance."""

from functools import cache
from pathlib import Path

import msgspec

from .lexicon import Sense
from .words import squeeze

TABLE = Path(__file__).with_name("typical.json")  # benchmarks/linking_typical.py writes it


def strangeness(sense: Sense) -> int | None:
    """How far the sense is behind the word's most typical, in hundredths of a cosine. None if not judged."""
    return _table().get(squeeze(sense.lemma), {}).get(sense.synset.id)


@cache
def _table() -> dict[str, dict[str, int]]:
    return msgspec.json.decode(TABLE.read_bytes())
