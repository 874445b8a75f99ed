"""Groups, slices and repairs for a terminal. JSON has the keys that are left out here."""

from collections.abc import Mapping
from typing import Any

MOST_ROWS = 30
_HEADS = ("before", "after", "control")
_SPELT_OUT = ("class", "value", "words", "shown", "p", "examples")


def brief(result: Mapping[str, Any]) -> dict[str, Any]:
    """The result with the first rows of its groups and slices, less the columns that their names repeat."""
    shown: dict[str, Any] = {}
    for name, value in result.items():
        if name not in ("groups", "slices"):
            shown[name] = value
            continue
        rows = [
            {key: cell for key, cell in row.items() if key not in _SPELT_OUT} for row in value[:MOST_ROWS]
        ]
        title = name if len(rows) == len(value) else f"{name}: the worst {len(rows)} of {len(value):,}"
        shown[title] = rows or "none found"
    return shown


def brief_repair(result: Mapping[str, Any]) -> dict[str, Any]:
    """The result with the three heads' figures side by side."""
    shown = {name: value for name, value in result.items() if name not in _HEADS and value not in (None, [])}
    if "shortcuts" in shown:
        shown["shortcuts"] = [f"{each['concept']} for {each['class']}" for each in shown["shortcuts"]]
    tables = {name: shown.pop(name) for name in ("groups", "collect") if name in shown}
    if "before" in result:
        measures = [name for name, value in result["before"].items() if value is not None]
        shown["accuracy (the control only balances the classes)"] = [
            {"on": name.replace("_", " ")} | {head: result[head][name] for head in _HEADS}
            for name in measures
        ]
    return brief(shown | tables)
