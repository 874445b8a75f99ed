"""A user's corrections to the links from names to synsets."""

import re
from pathlib import Path

from ..errors import SynsightError
from .tables import DELIMITERS, Columns, Header, Row, find_header, read_lines, rows_under

COLUMNS: Columns = {
    "object": ["object", "name", "object name", "objects", "class", "label"],
    "synset": ["synset", "synset id", "synsets", "sense", "concept", "wnid"],
}
SYNSET = re.compile(r"(?P<lemma>\S.*)\.n\.(?P<sense>\d+)|n\d{8}", re.IGNORECASE)


def read_corrections(file: Path) -> dict[str, str]:
    """Each name's synset, as `chair.n.01` or `n03001627`. An empty one means that the name has no link."""
    lines = read_lines(file)
    header = find_header(lines, COLUMNS, required=list(COLUMNS)) or _assume_header(lines, file)
    corrections: dict[str, str] = {}
    # Names such as `palm, palm tree` are typed without quotes, which is safe to read in two columns.
    for row in rows_under(header, lines, file, spill="object" if len(header.cells) == 2 else None):
        name, synset = row.cells["object"], _synset(row, file)
        if not name:
            if synset:
                raise SynsightError(f"{file}, line {row.line}: {synset} has no object; add its name.")
        elif corrections.setdefault(name, synset) != synset:
            raise SynsightError(f"{file}, line {row.line}: {name!r} has another synset above; keep one row.")
    return corrections


def _assume_header(lines: list[str], file: Path) -> Header:
    """A table with no header is read if its first row ends in a synset."""
    first = next((line for line in lines if line.strip()), "")
    last_cell = re.search(f"([{DELIMITERS}])([^{DELIMITERS}]+)$", first)
    if not last_cell or not SYNSET.fullmatch(last_cell[2].strip().strip('"')):
        raise SynsightError(f"{file} has no header row with the columns object and synset; add one.")
    return Header(0, last_cell[1], list(COLUMNS), {"object": 0, "synset": 1})


def _synset(row: Row, file: Path) -> str:
    text = row.cells["synset"].lower()
    if match := SYNSET.fullmatch(text):
        return f"{match['lemma'].replace(' ', '_')}.n.{int(match['sense']):02}" if match["lemma"] else text
    if text:
        raise SynsightError(
            f"{file}, line {row.line}: {row.cells['synset']!r} is not a noun synset. "
            "Write one such as chair.n.01 or n03001627, or leave the cell empty for no link."
        )
    return ""
