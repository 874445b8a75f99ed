"""Results as text, JSON or CSV."""

import csv
import io
import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

Rows = Sequence[Mapping[str, Any]]

_WIDEST = 70  # of a column that has another to its right


def as_json(result: Any) -> str:
    return json.dumps(_plain(result), indent=2, ensure_ascii=False, default=str)


def as_csv(rows: Rows, columns: Sequence[str] = ()) -> str:
    """`columns` head a table that has no row."""
    text, names = io.StringIO(), _names(rows) or columns
    lines = [names, *([row.get(name) for name in names] for row in rows)] if names else []
    csv.writer(text).writerows([_csv_cell(value) for value in line] for line in lines)
    return text.getvalue()


def as_table(rows: Rows) -> str:
    if not rows:
        return "(no rows)"
    columns = []
    for name in _names(rows):
        values = [row.get(name) for row in rows]
        cells = [printable(name), *map(cell, values)]
        width = min(_WIDEST, max(map(len, cells)))
        numeric = all(
            isinstance(value, int | float | None) and not isinstance(value, bool) for value in values
        )
        cells.insert(1, "-" * width)
        columns.append([text.rjust(width) if numeric else text.ljust(width) for text in cells])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def as_text(result: Mapping[str, Any]) -> str:
    """A job's result: single values as a list, and each list of rows as a table under its name."""
    values, tables = [], []
    for name, value in _flat(result):
        if isinstance(value, list) and value and isinstance(value[0], Mapping):
            tables.append(f"{printable(name)}\n{as_table(value)}")
        else:
            values.append((printable(name), cell(value)))
    width = max((len(name) for name, _ in values), default=0)
    listed = "\n".join(f"{name.ljust(width)}  {value}".rstrip() for name, value in values)
    return "\n\n".join(filter(None, [listed, *tables]))


def cell(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.1e}" if 0 < abs(value) < 0.0005 else f"{value:.3f}"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{cell(name)}: {cell(each)}" for name, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return ", ".join(map(cell, value))
    return printable(str(value))


def counted(count: int, one: str, many: str | None = None) -> str:
    """A number with its noun, as in `1 class` and `2 classes`."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def printable(text: str) -> str:
    """Text that cannot move a terminal's cursor."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _names(rows: Rows) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _flat(result: Mapping[str, Any], prefix: str = "") -> list[tuple[str, Any]]:
    items = []
    for name, value in result.items():
        items += (
            _flat(value, f"{prefix}{name}: ") if isinstance(value, Mapping) else [(f"{prefix}{name}", value)]
        )
    return items


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(name): _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _csv_cell(value: Any) -> Any:
    if isinstance(value, Mapping | list | tuple):
        return json.dumps(_plain(value), ensure_ascii=False, default=str)
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{value}"  # or a spreadsheet would run it as a formula
    return value
