"""What the cells of a column of labels mean: class numbers, one-hot marks, or lists of objects."""

import re
from collections.abc import Mapping
from sys import intern

from ..errors import SynsightError
from .label_tables import NUMBER
from .properties import MISSING

FLAGS = {
    "1": True,
    "true": True,
    "yes": True,
    "0": False,
    "-1": False,
    "false": False,
    "no": False,
    "": False,
}


def whole(cell: str) -> str:
    """`3` for `3.0`, which is how pandas writes a whole number in a column that has gaps."""
    if re.fullmatch(r"-?\d{1,9}([.,]\d+|([.,]\d+)?[eE]\+0?\d)", cell):  # numpy adds an exponent
        number = float(cell.replace(",", "."))
        return str(int(number)) if number.is_integer() else cell
    return cell


def as_classes(cells: list[str]) -> list[str]:
    """A column of class numbers is the same however they are written. Any other stays as it is."""
    numbers = {cell: whole(cell) for cell in set(cells) if not MISSING.fullmatch(cell)}
    if numbers and all(number.lstrip("-").isdecimal() for number in numbers.values()):
        return [numbers.get(cell, "") for cell in cells]
    return cells


def could_be_classes(cells: list[str]) -> bool:
    """Measurements are no classes, and neither is text that differs in most rows of a long table."""
    values = {whole(cell) for cell in set(cells)} - {""}
    if all(NUMBER.fullmatch(value.replace(",", ".")) for value in values):
        return bool(values) and all(value.lstrip("-").isdecimal() for value in values)
    return len(values) <= max(50, len(cells) / 2)


def _flags(cells: list[str]) -> dict[str, bool | None]:
    return {cell: FLAGS.get(whole(cell).lower()) for cell in set(cells)}


def is_flag(cells: list[str]) -> bool:
    return None not in _flags(cells).values()


def marked_headings(columns: Mapping[str, list[str]], name: str = "") -> list[tuple[str, ...]]:
    """For each row, the headings of the one-hot columns that it marks."""
    rows: list[tuple[str, ...]] = [()] * len(next(iter(columns.values())))
    for heading, cells in columns.items():
        flags = _flags(cells)
        if odd := sorted(cell for cell, flag in flags.items() if flag is None):
            raise SynsightError(
                f"{name}: the column {heading} holds {odd[0]!r}; a one-hot column has 0 or 1."
            )
        for row in (row for row, cell in enumerate(cells) if flags[cell]):
            rows[row] += (heading,)
    return rows


def one_mark_a_row(columns: Mapping[str, list[str]]) -> bool:
    return max(map(len, marked_headings(columns))) <= 1


def as_list(cell: str) -> list[str] | None:
    """The names or numbers in a list as JSON or pandas writes one."""
    if not re.match(r"""\[\s*(['"\]]|\d+\s*[,\]])""", cell) or not cell.endswith("]"):
        return None
    return [name or number for _, name, number in re.findall(r"""(['"])(.*?)\1|(\d+)""", cell)]


def as_objects(cells: list[str], images: list[str], notes: list[str]) -> list[tuple[str, ...]]:
    """Objects are split at bars; in a table with none, at semicolons or else commas."""
    lists = {cell: as_list(cell) for cell in set(cells)}
    one_a_row = len(set(images)) < len(images) * 0.9  # then commas are within names
    marks = "|;" if one_a_row else "|;,"
    mark = next((m for m in marks if any(m in cell for cell, names in lists.items() if names is None)), "|")
    if mark == ",":
        notes.append("Split the objects at commas. Where commas belong to names, put | between objects.")
    names = {
        cell: tuple(
            intern(name)
            for part in (cell.split(mark) if listed is None else listed)
            if (name := part.strip())
        )
        for cell, listed in lists.items()
    }
    return [names[cell] for cell in cells]
