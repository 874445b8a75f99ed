"""A file of labels as columns of text: a table, a list with no header, JSON Lines or JSON."""

import json
import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress, islice
from pathlib import Path
from sys import intern
from typing import Any

from ..core.progress import some
from ..errors import SynsightError
from .folders import PHOTO_SUFFIXES, is_photo
from .layout import SPLIT_NAMES
from .lookup import ID_HEADINGS, IMAGE_HEADINGS
from .tables import (
    DELIMITERS,
    MAX_TITLE_LINES,
    Header,
    cells_of,
    find_header,
    is_empty,
    plain_heading,
    read_lines,
    rows_under,
)
from .text import read_json

MAX_COLUMNS = 25_000  # enough for one-hot columns of ImageNet-21k
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_PATH_FIRST = re.compile(rf"(?i)(.*?(?:{'|'.join(map(re.escape, PHOTO_SUFFIXES))}))\s+(.*)")
_SAMPLE = 200  # how many rows are searched for images, to find the header and the column of images

OnDisk = Callable[[str], bool]  # whether a path, a file name or a stem is that of an image on disk


@dataclass(frozen=True)
class Table:
    file: Path
    lines: list[int]  # the line of each row
    images: list[str]
    columns: dict[str, list[str]]  # the others, by heading; a JSON list stays JSON
    headings: list[str]  # all of them, for messages
    skipped: list[int]  # the lines of rows that name no image, such as a total


def read_label_table(file: Path, on_disk: OnDisk, image_column: str | None = None) -> Table:
    """The columns of a table with no header are called `column 1`, `column 2` and so on."""
    if file.suffix.lower() in (".jsonl", ".ndjson", ".json"):
        lines, columns = _from_records(_records(file), file)
    else:
        lines, columns = _from_lines(file, on_disk, image_column)
    headings = list(columns)
    images = columns.pop(_image_heading(columns, on_disk, image_column, file)) if lines else []
    named = [is_photo(image) or on_disk(image) for image in images]
    if not any(named):
        raise SynsightError(
            f"{file} names no image; add a row for each, with its path from that folder, "
            "or ingest the folder of the images and pass this file as --labels."
        )
    skipped = [line for line, is_named in zip(lines, named, strict=True) if not is_named]
    columns = {heading: list(compress(cells, named)) for heading, cells in columns.items()}
    return Table(file, [*compress(lines, named)], [*compress(images, named)], columns, headings, skipped)


def find_heading(wanted: str, headings: Iterable[str]) -> str | None:
    """The heading that an option names, in any letter case. A number names a column that has no heading."""
    headings = list(headings)
    plain = plain_heading(wanted)
    alike = (heading for heading in headings if plain_heading(heading) in (plain, f"column {plain}"))
    return wanted if wanted in headings else next(alike, None)


def _from_lines(
    file: Path, on_disk: OnDisk, image_column: str | None
) -> tuple[list[int], dict[str, list[str]]]:
    lines = read_lines(file)
    top = list(islice(((n, line) for n, line in enumerate(lines, 1) if not is_empty(line)), _SAMPLE))
    known = {"image": [plain_heading(image_column)] if image_column else IMAGE_HEADINGS}
    first, delimiter = _first_row(top, lambda _: False)  # suffixes usually tell, with no search of the disk
    if not (first and (header := _known_header(top, known, first))):
        first, delimiter = _first_row(top, on_disk)
        header = _known_header(top, known, first)
    if not header and not first:
        if not top:
            return [], {}
        raise SynsightError(
            f"{file} names no image in or under its folder (it begins {top[0][1].strip()!r:.100}). Name the "
            "column with --image-column, or ingest the folder of the images and pass this file as --labels."
        )
    if not header and delimiter == " ":
        lines, delimiter = _with_tabs(lines, first), "\t"
    header = header or _header_above(lines, first, delimiter)
    _check_width(len(header.cells), file)

    places: dict[str, int] = {}
    for place, cell in enumerate(header.cells):
        places[cell if cell and cell not in places else f"{cell or 'Unnamed:'} {place + 1}"] = place
    numbers, columns = [], {heading: [] for heading in places}
    for row in rows_under(Header(header.line, header.delimiter, header.cells, places), lines, file):
        numbers.append(row.line)
        for heading, cell in row.cells.items():
            columns[heading].append(intern(cell))
    return numbers, columns


def _first_row(top: Sequence[tuple[int, str]], on_disk: OnDisk) -> tuple[int, str]:
    """The number of the first line that names an image, and its delimiter, which may be a space."""
    for number, line in top:
        rows = {delimiter: cells_of(line, delimiter) for delimiter in DELIMITERS}
        fit = [d for d, cells in rows.items() if any(is_photo(cell) or on_disk(cell) for cell in cells)]
        best = max(fit, key=lambda delimiter: len(rows[delimiter]), default=None)
        if best and (len(rows[best]) > 1 or on_disk(rows[best][0])):
            return number, best
        if _PATH_FIRST.match(line) or (len(line.split()) > 1 and on_disk(line.split()[0])):
            return number, " "
        if best:
            return number, " " if on_disk(line.split()[-1]) else best
    return 0, ""


def _known_header(top: Sequence[tuple[int, str]], known: dict[str, Any], first: int) -> Header | None:
    """The widest line with a known heading for images, unless it is a title or a row of a class `photo`."""
    found = []
    for at, (number, line) in enumerate(top[:MAX_TITLE_LINES]):
        if first and number > first:
            break
        header = find_header([line], known, ["image"])
        if header and not any(map(is_photo, header.cells)):
            below = top[at + 1][1] if at + 1 < len(top) else ""
            is_title = len(header.cells) == 1 and any(len(cells_of(below, d)) > 1 for d in DELIMITERS)
            place = slice(header.places["image"], header.places["image"] + 1)
            rows = (cells_of(other, header.delimiter) for _, other in top[at + 1 :])
            if not is_title and not any(
                row[place] == header.cells[place] and row != header.cells for row in rows
            ):
                found.append(Header(number, header.delimiter, header.cells, header.places))
    return max(found, key=lambda header: len(header.cells), default=None)


def _header_above(lines: Sequence[str], first: int, delimiter: str) -> Header:
    """The fullest line above the first image that reads as a header, or else numbered columns."""
    rows = [cells_of(line, delimiter) for line in lines[first - 1 : first + _SAMPLE]]
    values, start = {cell for row in rows for cell in row if not NUMBER.fullmatch(cell)}, first
    found = []
    for number in range(first - 1, max(0, first - _SAMPLE), -1):
        cells = cells_of(lines[number - 1], delimiter)
        if len(cells) >= len(rows[0]):
            if not values.intersection(cells) - {""} and not all(map(NUMBER.fullmatch, cells[1:] or [""])):
                found.append(Header(number, delimiter, cells, {}))
            else:
                start = number  # a row whose image is missing
    if found:
        return max(found, key=lambda header: len(set(header.cells) - {"", "-"}))
    return Header(start - 1, delimiter, [f"column {n + 1}" for n in range(max(map(len, rows)))], {})


def _with_tabs(lines: Sequence[str], first: int) -> list[str]:
    """The lines of a list such as `my cat.jpg 3`, with tabs for the spaces that stand between cells."""

    def cells(number: int, line: str) -> list[str]:
        if number < first:
            return line.split() if find_header(line.split(), {"image": IMAGE_HEADINGS}, ["image"]) else []
        match = _PATH_FIRST.fullmatch(line)
        start, *rest = match.groups() if match else line.split(maxsplit=1)
        apart = "".join(rest).split()
        if all(map(NUMBER.fullmatch, apart)):
            return [start, *apart]
        if apart[-1].lower() in SPLIT_NAMES and NUMBER.fullmatch(apart[0]):
            return [start, " ".join(apart[:-1]), apart[-1]]
        return [start, *rest]

    return [
        "\n" if is_empty(line) else "\t".join(cells(number, line.strip())) + "\n"
        for number, line in enumerate(lines, 1)
    ]


def _records(file: Path) -> Iterable[tuple[int, dict[str, Any]]]:
    """Each JSON object with its line. In a `.json` file, its place in the list stands for the line."""
    if file.suffix.lower() == ".json":
        shape = list[dict[str, Any]] | dict[str, str | int | list[str | int]]
        content = read_json(file, shape, "a list of objects, or a map from each image to its class")
        if isinstance(content, dict):
            content = [{"image": image, "class": label} for image, label in content.items()]
        yield from enumerate(content, 1)
        return
    for number, line in enumerate(read_lines(file), 1):
        if is_empty(line):
            continue
        try:  # The standard decoder, unlike msgspec's, reads the NaN that Python writes for a missing value.
            record = json.loads(line)
            json.dumps(record, ensure_ascii=False).encode()  # half a surrogate pair cannot be stored
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise SynsightError(f"{file}, line {number}: not a JSON object; write one whole object a line.")
        yield number, record


def _from_records(
    records: Iterable[tuple[int, dict[str, Any]]], file: Path
) -> tuple[list[int], dict[str, list[str]]]:
    numbers: list[int] = []
    columns: dict[str, list[str]] = {}
    for number, record in records:
        for key in [key for key in record if key not in columns]:
            columns[key] = [""] * len(numbers)
            _check_width(len(columns), file)
        for key, cells in columns.items():
            cells.append(intern(_as_cell(record.get(key))))
        numbers.append(number)
    return numbers, {key: cells for key, cells in columns.items() if key.strip()}


def _as_cell(value: Any) -> str:
    if isinstance(value, dict):  # Hugging Face lists an image's boxes and their categories side by side
        value = next((value[key] for key in ("category", "categories", "label") if key in value), value)
    if value is None or isinstance(value, str):
        return (value or "").strip()
    return "" if isinstance(value, float) and math.isnan(value) else json.dumps(value, ensure_ascii=False)


def _check_width(count: int, file: Path) -> None:
    if count > MAX_COLUMNS:
        raise SynsightError(f"{file} is over the limit of {MAX_COLUMNS:,} columns; delete some.")


def _image_heading(columns: dict[str, list[str]], on_disk: OnDisk, wanted: str | None, file: Path) -> str:
    """The column that the option names, or one with a known heading, or the one that names most images."""
    advice = f"Its columns are {some(columns, 20)}; name the one that holds the images with --image-column."
    if wanted:
        if heading := find_heading(wanted, columns):
            return heading
        raise SynsightError(f"{file} has no column {wanted!r}. {advice}")
    known = [heading for name in IMAGE_HEADINGS if (heading := find_heading(name, columns))]
    if known and plain_heading(known[0]) not in ID_HEADINGS:
        return known[0]

    def evidence(heading: str) -> tuple[int, int, bool, bool]:
        sample = set(columns[heading][:_SAMPLE])
        found = set(filter(on_disk, sample))
        return sum(map(is_photo, found)), len(found), heading in known[:1], any(map(is_photo, sample))

    scores = {heading: evidence(heading) for heading in columns}
    most = max(scores.values(), default=())
    best = [heading for heading, score in scores.items() if score == most and any(score)]
    if len(best) != 1 and best[:1] != ["column 1"]:
        raise SynsightError(f"Cannot tell which column of {file} names the images. {advice}")
    return best[0]
