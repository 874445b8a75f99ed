"""Tables and lists as people type them and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from sys import intern

from ..errors import SynsightError
from .text import read_tidy

MAX_LINE = 100_000  # characters
MAX_EMPTY_LINES = 2_000_000  # a spreadsheet can save about half as many
MAX_TITLE_LINES = 30
DELIMITERS = ",;\t|"
LINE = re.compile(".*\n|.+")
FENCE = re.compile(r"```\w*$")  # around a table pasted from Markdown

Columns = Mapping[str, Sequence[str]]  # each column's headings, the most telling first


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: dict[str, str]  # by column; a column that the table lacks is absent


@dataclass(frozen=True)
class Header:
    line: int  # 0 where the table has none
    delimiter: str
    cells: list[str]
    places: dict[str, int]


def read_lines(file: Path) -> list[str]:
    """Every line, empty ones too, ending in a newline."""
    lines, empty = [], 0
    for number, match in enumerate(LINE.finditer(read_tidy(file)), 1):
        if len(line := match[0]) > MAX_LINE:
            raise SynsightError(
                f"{file}, line {number}: over the limit of {MAX_LINE:,} characters. Give one row a line."
            )
        if is_empty(line):
            line, empty = intern(line), empty + 1  # equal empty lines share one string
            if empty > MAX_EMPTY_LINES:
                raise SynsightError(
                    f"{file} is over the limit of {MAX_EMPTY_LINES:,} empty rows; delete them."
                )
        lines.append("\n" if FENCE.match(line) else line)
    return lines


def is_empty(line: str) -> bool:
    """Whether a line holds nothing but delimiters, quotes and spaces."""
    return not line.strip(DELIMITERS + '" \n')


def cells_of(line: str, delimiter: str) -> list[str]:
    return _tidy(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))


def plain_heading(cell: str) -> str:
    """`file name` for `File_Name`."""
    return re.sub(r"[\W_]+", " ", cell.casefold()).strip()


def read_table(file: Path, columns: Columns, required: Sequence[str]) -> Iterator[Row]:
    """The rows under the first header that has the required columns. Unknown columns are ignored."""
    lines = read_lines(file)
    header = find_header(lines, columns, required)
    if header is None:
        raise SynsightError(
            f"{file} has no header row with a column called {' and '.join(required)}; add one."
        )
    return rows_under(header, lines, file)


def find_header(lines: Sequence[str], columns: Columns, required: Sequence[str]) -> Header | None:
    """The line near the top, and the delimiter, that give the most known columns."""
    found = []
    for number, line in enumerate(islice(lines, MAX_TITLE_LINES), 1):
        for delimiter in DELIMITERS:
            cells = cells_of(line, delimiter)
            headings = [plain_heading(cell) for cell in cells]
            places = {
                name: headings.index(heading)
                for name, known in columns.items()
                for heading in reversed(known)
                if heading in headings
            }
            if all(name in places for name in required):
                found.append(Header(number, delimiter, cells, places))
    return max(found, key=lambda header: len(header.places), default=None)


def rows_under(header: Header, lines: Sequence[str], file: Path, spill: str | None = None) -> Iterator[Row]:
    """Surplus cells are an error, unless the column `spill` may hold unquoted delimiters."""
    for number, cells in _split_lines(lines, header.delimiter, file, header.line):
        if cells == header.cells:  # files joined end to end repeat it
            continue
        surplus = len(cells) - len(header.cells)
        if surplus > 0:
            if spill is None:
                raise SynsightError(
                    f"{file}, line {number}: {len(cells)} cells under {len(header.cells)} headings. "
                    f"Put quotes around a cell that holds {header.delimiter!r}."
                )
            span = slice(header.places[spill], header.places[spill] + surplus + 1)
            cells[span] = [f"{header.delimiter} ".join(cells[span])]
        cells += [""] * -surplus
        yield Row(number, {name: cells[place] for name, place in header.places.items()})


def _split_lines(
    lines: Sequence[str], delimiter: str, file: Path, skip: int = 0
) -> Iterator[tuple[int, list[str]]]:
    """The line number and cells of each row that is not empty."""
    # Only an open quote can reach into the added line. The csv module lets one pass.
    reader = csv.reader(chain(islice(lines, skip, None), ["\n"]), delimiter=delimiter, skipinitialspace=True)
    number = skip + 1
    try:
        for cells in reader:
            if cells and skip + reader.line_num > len(lines):
                raise csv.Error
            if cells := _tidy(cells):
                yield number, cells
            number = skip + reader.line_num + 1
    except csv.Error as error:
        raise SynsightError(f"{file}, line {number}: a quote is never closed; close it.") from error


def _tidy(cells: list[str]) -> list[str]:
    """Cells without padding, the apostrophe that keeps one from being a formula, or empty ones at the end."""
    cells = [cell.strip().replace("\n", " ") for cell in cells]
    cells = [cell[1:] if cell.startswith(("'=", "'+", "'-", "'@")) else cell for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells
