"""Run a named query from cypher/library, or free Cypher. Listing the library loads no driver."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from difflib import get_close_matches
from functools import partial
from typing import TYPE_CHECKING, Any

from .. import cypher
from ..errors import SynsightError
from ..knowledge.lookup import MODEL_TYPES, Lookup

if TYPE_CHECKING:
    from ..graph.workspace import Workspace

Answer = tuple[list[str], list[dict[str, Any]]]  # columns and rows

_PARAMETER = re.compile(r"^// \$(\w+): ([a-z ]+?)(?: = (.+))?$", re.MULTILINE)
_ONE_OF = re.compile(r"^// Give one of: (.+)$", re.MULTILINE)
_NEEDS = re.compile(r"^// Needs: (labelled )?predictions$", re.MULTILINE)
_IF_EMPTY = re.compile(r"^// If empty: (.+)$", re.MULTILINE)


def library() -> list[dict[str, Any]]:
    """Each named query's name, purpose, parameters, and `usage`, which is the parameters in one line."""
    return [_describe(name) for name in _names()]


def query(
    space: "Workspace", text: str, parameters: Mapping[str, Any] | None = None, **options: Any
) -> list[dict[str, Any]]:
    """The rows of `table`."""
    return table(space, text, parameters, **options)[1]


def table(
    space: "Workspace",
    text: str,
    parameters: Mapping[str, Any] | None = None,
    *,
    write: bool = False,
    typed: bool = True,
    ask: Callable[[str, Mapping[str, Any]], Answer] | None = None,
) -> Answer:
    """The columns and rows of a named query or of Cypher. Unless `typed`, parameters come as text.

    `ask` runs the Cypher with its final parameters, for a caller that wants other limits than `answer`'s.
    """
    from ..graph.answers import answer

    given, name = dict(parameters or {}), name_in(text)
    ask = ask or partial(answer, space.store, write=write and not name)
    if not name:
        values = given if typed else {key: _parsed(value) for key, value in given.items()}
        return ask(text, values)
    described = _describe(name)
    given = {key: value for key, value in given.items() if value is not None}
    _check(described, given)
    lookup = Lookup(space.store)
    values = lookup.resolve(described["parameters"], given)
    text = cypher.load(f"library/{name}")
    with lookup.missing_index():
        columns, rows = ask(text, values)
    if not rows and (needs := _NEEDS.search(text)):
        lookup.check_predictions(values.get("dataset"), labelled=bool(needs[1]))
    if not rows and ":SHOWS" in text:
        lookup.check_annotations(values.get("dataset"))
    if not rows and (why := _IF_EMPTY.search(text)):
        raise SynsightError(why[1])
    return columns, rows


def _names() -> list[str]:
    return sorted(file.stem for file in (cypher.FOLDER / "library").glob("*.cypher"))


def name_in(text: str) -> str | None:
    """The named query that the text asks for, or None if it is Cypher, which is never a single word."""
    name = "-".join(text.lower().replace("_", " ").split()).removesuffix(".cypher")
    if name in _names():
        return name
    if not re.fullmatch(r"[\w.-]*", text.strip()):
        return None
    near = get_close_matches(name, _names(), 1) or [each for each in _names() if name and name in each]
    hint = f"did you mean {near[0]!r}?" if near else "`synsight query` lists them."
    raise SynsightError(f"There is no query {text!r}; {hint}")


def _describe(name: str) -> dict[str, Any]:
    text = cypher.load(f"library/{name}")
    one_of = match[1].split(", ") if (match := _ONE_OF.search(text)) else []
    parameters = [
        {
            "name": key,
            "type": kind,
            "required": not default and not (key == "model" and kind in MODEL_TYPES),
            "default": json.loads(default or "null"),
        }
        for key, kind, default in _PARAMETER.findall(text)
    ]
    usage = ["|".join(one_of)] if one_of else []
    for each in sorted(parameters, key=lambda each: not each["required"]):
        default = "" if each["default"] is None else f"={each['default']}"
        if each["name"] not in one_of:
            usage.append(each["name"] if each["required"] else f"[{each['name']}{default}]")
    purpose = text.partition("\n")[0].removeprefix("// ")
    return {
        "name": name,
        "purpose": purpose,
        "parameters": parameters,
        "one_of": one_of,
        "usage": " ".join(usage),
    }


def _check(described: Mapping[str, Any], given: Mapping[str, Any]) -> None:
    name, parameters, one_of = described["name"], described["parameters"], described["one_of"]
    if unknown := sorted(given.keys() - {each["name"] for each in parameters}):
        raise SynsightError(
            f"{name} has no parameter {unknown[0]!r}; it takes: {described['usage'] or 'none'}."
        )
    if missing := [each["name"] for each in parameters if each["required"] and each["name"] not in given]:
        options = " ".join(f"-p {key}=..." for key in missing)
        raise SynsightError(f"{name} needs {' and '.join(missing)}; add {options}")
    if one_of and len(given.keys() & set(one_of)) != 1:
        raise SynsightError(f"{name} needs exactly one of {', '.join(one_of)}; add, say, -p {one_of[0]}=...")


def _parsed(text: str) -> Any:
    """The value of the text if it is JSON, else the text. NaN and Infinity are not JSON."""
    with suppress(ValueError, RecursionError):
        return json.loads(text, parse_constant=int)
    return text
