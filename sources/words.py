"""A user's own words and phrases, from a file with one on each line or from a list."""

from collections.abc import Iterable
from pathlib import Path

from ..errors import SynsightError
from .text import read_tidy

MOST_PHRASES, LONGEST_PHRASE = 2_000, 100


def read_words(words: str | Path | Iterable[str]) -> list[str]:
    """Each phrase once, in lower case. Blank lines, and lines that start with #, are left out."""
    lines = read_tidy(Path(words)).split("\n") if isinstance(words, str | Path) else list(words)
    where = words if isinstance(words, str | Path) else "The list of words"
    if not all(isinstance(line, str) for line in lines):
        raise SynsightError(f"{where} holds something that is not text; give phrases such as 'red crest'.")
    tidy = (" ".join(line.replace("_", " ").casefold().split()) for line in lines)
    phrases = sorted({phrase for phrase in tidy if phrase and not phrase.startswith("#")})
    if len(phrases) > MOST_PHRASES:
        raise SynsightError(f"{where} has {len(phrases):,} phrases; give at most {MOST_PHRASES:,}.")
    if long := next((phrase for phrase in phrases if len(phrase) > LONGEST_PHRASE), None):
        raise SynsightError(
            f"{where} has a line of over {LONGEST_PHRASE} characters, {long[:30]!r}; put one on each line."
        )
    return phrases
