"""A table's other columns as typed values, one for each image."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from ..core.progress import some
from .label_tables import NUMBER
from .records import Value

MAX_PROPERTIES = 1_000
_FEW = 50  # A column of text with at most this many values names groups, whose letter case does not matter.
# Among numbers, these and a spreadsheet's errors mean that a value is missing. Elsewhere they are text.
MISSING = re.compile(r"(?i)|na|n/a|nan|null|none|#n/a|#[\w/]+[!?]")
_BOOLEANS = {"true": True, "false": False}


def image_columns(
    columns: Mapping[str, list[str]], paths: Sequence[str | None], notes: list[str]
) -> dict[str, dict[str, Value]]:
    """Each column's values by the image's path. `paths` has one for each row that names an image."""
    kept, varying = {}, []
    for heading in list(columns)[:MAX_PROPERTIES]:
        cells: dict[str, str] = {}
        rows = ((path, cell) for path, cell in zip(paths, columns[heading], strict=True) if path and cell)
        if any(cells.setdefault(path, cell) != cell for path, cell in rows):
            varying.append(heading)
            continue
        values = _typed(set(cells.values()))
        if text := [value for value in values.values() if isinstance(value, str)]:
            odd = [value for value in text if not NUMBER.fullmatch(value)]
            if 0 < len(odd) <= len(text) / 2:
                notes.append(f"Kept the column {heading} as text, since {min(odd)!r} is no plain number.")
            if len(text) <= _FEW:
                values = usual_spellings(cells.values(), notes)
        if found := {path: values[cell] for path, cell in cells.items() if cell in values}:
            kept[heading] = found
    if varying:
        notes.append(f"Skipped columns that differ between the rows of one image: {some(varying)}.")
    if surplus := list(columns)[MAX_PROPERTIES:]:
        notes.append(f"Skipped the columns past the limit of {MAX_PROPERTIES:,}: {some(surplus)}.")
    return kept


def usual_spellings(names: Iterable[str], notes: list[str]) -> dict[str, str]:
    """Each name in the letter case that it most often has."""
    counts = Counter(names)
    usual = {name.casefold(): name for name in sorted(counts, key=lambda name: (counts[name], name))}
    spellings = {name: usual[name.casefold()] for name in counts}
    if changed := [f"{name} as {spelling}" for name, spelling in spellings.items() if name != spelling]:
        notes.append(f"Read names that differ only in letter case as one: {some(changed)}.")
    return spellings


def _typed(cells: set[str]) -> Mapping[str, Value]:
    """The value of each cell that has one. A column is numbers or booleans only if all of it is."""
    given = {cell for cell in cells if not MISSING.fullmatch(cell)}
    if given and all(cell.lower() in _BOOLEANS for cell in given):
        return {cell: _BOOLEANS[cell.lower()] for cell in given}
    # A comma is a decimal mark only if some cell rules out that it groups thousands, as 0,5 does.
    decimal_comma = any(re.fullmatch(r"-?(0,\d+|\d+,(\d{1,2}|\d{4,}))", cell) for cell in given)
    numbers = {cell: cell.replace(",", ".") if decimal_comma else cell for cell in given}
    numbers = {
        cell: re.sub(r"\.0+$", "", text.replace("\N{MINUS SIGN}", "-")) for cell, text in numbers.items()
    }
    if not given or not all(map(_is_number, numbers.values())):
        return {cell: cell for cell in cells}
    if all(number.lstrip("+-").isdecimal() for number in numbers.values()):
        return {cell: int(number) for cell, number in numbers.items()}
    return {cell: float(number) for cell, number in numbers.items()}


def _is_number(text: str) -> bool:
    """`007` is an identifier, and so is a number too long for the graph's 64 bits."""
    return (
        bool(NUMBER.fullmatch(text))
        and not re.match(r"[-+]?(0\d|\d{19})", text)
        and math.isfinite(float(text))
    )
