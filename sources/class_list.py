"""Lists of class names, in the forms that models and data sets are published with."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import Any

import msgspec

from ..errors import SynsightError
from .ade20k_names import scene_name
from .records import Hint
from .tables import DELIMITERS, Columns, Row, find_header, read_lines, rows_under
from .text import read_json, read_yaml

COLUMNS: Columns = {
    "name": [
        *("name", "class name", "label name", "display name", "category name", "class", "label"),
        *("category", "scene", "names", "class names", "classes", "labels", "categories", "words"),
    ],
    "index": [
        *("index", "idx", "class index", "class idx", "label index", "output"),
        *("id", "class id", "label id", "number", "no"),
    ],
    "wnid": ["wnid", "synset", "synset id", "wordnet id"],
    "class": ["class"],  # these two may hold the name or the index
    "label": ["label"],
}
WNID = re.compile(r"(n\d{8})(?:[\s,;:|]+(.*))?")
NUMBER_FIRST = re.compile(r"\{?(?P<index>\d{1,9})(?:\s*[,;:|.)]\s*|\s+)(?P<name>.+)")
NUMBER_CELL = re.compile(rf"\d+(?:\.0+)?(?:$|[{DELIMITERS}])")
NUMBER_LAST = re.compile(r"(?P<name>.*[^\s,;:|])[\s,;:|]+(?P<index>\d{1,9})")

Classes = Path | Mapping[Any, Any] | Sequence[str]  # a file, a map between numbers and names, or names


class _YoloNames(msgspec.Struct):
    names: list[str] | dict[str, str]


@dataclass(frozen=True)
class _Entry:
    where: str
    text: str  # a name, a wnid, or a wnid and then names
    index: str = ""


def read_class_list(file: Path) -> list[tuple[str, Hint]]:
    """Each class in the order of the outputs. Names may repeat, as ImageNet's two cranes do."""
    return [_describe(entry, file) for entry in _in_order(_from_file(file), file)]


def names_by_number(classes: Classes, least: int = 0) -> dict[int, tuple[str, Hint]]:
    """Each class under its number, which may leave gaps. Those with no numbers count from `least`."""
    source = classes if isinstance(classes, Path) else "classes"
    entries = _from_file(classes) if isinstance(classes, Path) else _from_data(classes, source)
    numbered = _numbered(entries, source) or dict(enumerate(entries, least))
    return {number: _describe(entry, source) for number, entry in numbered.items()}


def names_in_order(classes: Mapping[Any, Any]) -> list[str]:
    """The names in a map from index to name, or from name to index."""
    return [entry.text for entry in _in_order(_from_data(classes, "classes"), "classes")]


def _from_file(file: Path) -> list[_Entry]:
    if file.suffix.lower() == ".json":
        content = read_json(file, list | dict, "a list of names or a map from index to name")
        if isinstance(content, dict):
            content = content.get("id2label", content)  # a Hugging Face config.json
        entries = _from_data(content, file)
    elif file.suffix.lower() in (".yaml", ".yml"):
        entries = _from_data(read_yaml(file, _YoloNames, "a YOLO data.yaml with `names`").names, file)
    else:
        entries = _from_lines(file)
    if not entries:
        raise SynsightError(f"{file} lists no classes; write one name a line.")
    return entries


def _from_data(content: Mapping[Any, Any] | Sequence[Any], source: Path | str) -> list[_Entry]:
    def entry(index: Any, value: Any) -> _Entry:
        parts = value if isinstance(value, list) else [value]
        if not all(isinstance(part, str) for part in parts):
            raise SynsightError(
                f"{source}, class {index}: {value!r:.60} is not a name; write it as a string."
            )
        return _Entry(f"class {index}", ", ".join(parts).strip(), str(index))

    if not isinstance(content, Mapping):
        return [replace(entry(index, value), index="") for index, value in enumerate(content)]
    if all(isinstance(value, Integral) for value in content.values()):  # torchvision's class_to_idx
        return [entry(index, name) for name, index in content.items()]
    return [entry(index, value) for index, value in content.items()]


def _from_lines(file: Path) -> list[_Entry]:
    lines = read_lines(file)
    filled = {n: text for n, line in enumerate(lines, 1) if (text := line.strip().strip(DELIMITERS + " "))}
    header = find_header(lines, COLUMNS, ["name"]) or find_header(lines, COLUMNS, ["wnid"])
    # Lower down, or beside a number, a lone `label` is a class like any other.
    on_top = header and header.line == min(filled) and not any(map(str.isdecimal, header.cells))
    if header and (on_top or len(set(header.places.values())) > 1):
        last = header.places.get("name") == len(header.cells) - 1
        return _from_rows(list(rows_under(header, lines, file, spill="name" if last else None)))
    _refuse_nameless_table(lines, file)

    for pattern in (NUMBER_FIRST, NUMBER_LAST):
        matches = {n: match for n, text in filled.items() if (match := pattern.fullmatch(text))}
        # In `grade 1` and `grade 2`, or `20 mph` and `30 km`, the numbers are part of the names.
        if (
            len(matches) == len(filled) > 1
            and len({match["name"] for match in matches.values()}) > len(matches) / 2
            and min(int(match["index"]) for match in matches.values()) < 2
        ):
            return [_Entry(f"line {n}", _unquote(m["name"]), m["index"]) for n, m in matches.items()]
    return [_Entry(f"line {n}", _unquote(text)) for n, text in filled.items()]


def _refuse_nameless_table(lines: list[str], file: Path) -> None:
    """Its header and its numbers would pass for names. Above other words, `no` or `id` is a class."""
    if header := find_header(lines, {"index": [*COLUMNS["index"], ""]}, ["index"]):  # pandas gives no heading
        rows = list(rows_under(header, lines, file, spill="index"))
        if len(rows) > 1 and all(NUMBER_CELL.match(row.cells["index"]) for row in rows):
            raise SynsightError(
                f"{file}, line {header.line}: the table has no column called name; add or rename one."
            )


def _from_rows(rows: list[Row]) -> list[_Entry]:
    present = [column for column in ("name", "class", "label") if rows and column in rows[0].cells]
    numbers = [column for column in present if all(row.cells[column].isdecimal() for row in rows)]
    names = [column for column in present if column not in numbers]
    name_column = next(iter(names or present), "")
    index_column = numbers[0] if names and numbers else ""
    entries = []
    for row in rows:
        name, wnid = row.cells.get(name_column, ""), row.cells.get("wnid", "")
        index = row.cells.get("index", row.cells.get(index_column, ""))
        if WNID.fullmatch(index):
            index, wnid = "", index
        text = f"{wnid} {name}".strip() if WNID.fullmatch(wnid) else name or wnid
        entries.append(_Entry(f"line {row.line}", text, index))
    return entries


def _unquote(text: str) -> str:
    """A name without the quotes of a spreadsheet's cell or of a printed Python dict."""
    quoted = re.fullmatch(r"""(['"])(.*)\1\}?""", text)
    return quoted[2].replace('""', '"').strip() if quoted else text


def _numbered(entries: list[_Entry], file: Path | str) -> dict[int, _Entry]:
    """The entries by the numbers that the list gives them. Empty where it gives none."""
    if not any(entry.index for entry in entries):
        return {}
    numbered: dict[int, _Entry] = {}
    for entry in entries:
        if not (number := re.fullmatch(r"(\d{1,9})(?:[.,]0+)?", entry.index)):
            raise SynsightError(f"{file}, {entry.where}: the index is {entry.index!r}; give a whole number.")
        if numbered.setdefault(int(number[1]), entry) is not entry:
            raise SynsightError(f"{file}, {entry.where}: the index {entry.index} is used twice; keep one.")
    return numbered


def _in_order(entries: list[_Entry], file: Path | str) -> list[_Entry]:
    """Any numbers must count from 0 or 1 with no gap, as a gap would shift every later name."""
    if not (numbered := _numbered(entries, file)):
        return entries
    first = min(1, *numbered)
    places = range(first, first + len(entries))
    if missing := [place for place in places if place not in numbered]:
        raise SynsightError(f"{file} has no class with the index {missing[0]}; name every output.")
    return [numbered[place] for place in places]


def _describe(entry: _Entry, file: Path | str) -> tuple[str, Hint]:
    if match := WNID.fullmatch(entry.text):
        names = [name for part in (match[2] or "").split(",") if (name := part.strip(' "'))]
        return names[0] if names else match[1], Hint(synonyms=tuple(names[1:]), wnid=match[1])
    if re.match("/[a-z]/.", entry.text):  # Places and SUN: /a/apartment_building/outdoor
        return scene_name(entry.text) or entry.text, Hint()
    if not entry.text:
        raise SynsightError(f"{file}, {entry.where}: the class has no name; add one.")
    return entry.text, Hint()
