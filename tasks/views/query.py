"""Any query's answer, with its images, predictions and features as pictures."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

from ... import cypher
from ...errors import SynsightError
from ...graph import answers, read_only
from ...graph.schema import model_key
from ...graph.store import Row
from ...graph.workspace import Workspace
from ...report.tables import cell
from ...results.views import Tile
from ..query import Answer, library, name_in, table
from .features import top_images
from .reader import Reader

MOST_ROWS, SECONDS = 200, 10
_MOST_COLUMNS, _MOST_ITEMS, _LONGEST = 30, 24, 600  # items of a list, and characters of a text
_MOST_PICTURES = 600
_KEY = re.compile(r"(audit|dataset|prediction|model|synset|term|phrase)/.+", re.DOTALL)
_FILE = re.compile(r".+\.[A-Za-z]{3,4}", re.DOTALL)
_SYNSET = re.compile(r"\S+\.n\.\d\d")
_PARAMETER = re.compile(r"\$(\w+)")
_WRITES = "The explorer only reads. To change the graph, use `synsight query --write` or Neo4j Browser."


def answer(reader: Reader) -> dict[str, Any]:
    """`q` is Cypher or a query's name, and each `p.NAME` is a parameter."""
    text = reader.arguments.get("q", "").strip()
    given = {name[2:]: value for name, value in reader.arguments.items() if name.startswith("p.")}
    content: dict[str, Any] = {"text": text, "library": library(), "given": given, "named": None}
    content |= {"error": None, "rows": None, "fields": []}
    used: dict[str, Any] = {}

    def ask(text: str, values: Mapping[str, Any]) -> Answer:
        reader.cite(text, values)
        used.update(values)
        return answers.preview(reader.space.store, text, values, rows=MOST_ROWS + 1, seconds=SECONDS)

    try:
        if not text:
            return content
        if name := name_in(text):
            named = content["named"] = next(each for each in content["library"] if each["name"] == name)
            content["fields"] = named["parameters"]
            if not _complete(reader, named, given):
                return content
        else:
            wanted = list(dict.fromkeys(_PARAMETER.findall(text)))
            content["fields"] = [{"name": each, "type": "JSON or text"} for each in wanted]
            given = {name: value for name, value in given.items() if name in wanted}
        columns, rows = table(reader.space, text, given, typed=False, ask=ask)
    except SynsightError as error:
        writes = str(error) in (read_only.WRITES, read_only.CONTROLS)
        return content | {"error": _WRITES if writes else str(error).replace("with -p KEY=VALUE", "a value")}
    shown = pictured(reader, columns[:_MOST_COLUMNS], rows[:MOST_ROWS], used)
    return content | shown | {"more": len(rows) > MOST_ROWS or len(columns) > _MOST_COLUMNS}


def _complete(reader: Reader, named: Row, given: dict[str, str]) -> bool:
    """Whether a named query has all that it needs, once its model is the page's."""
    parameters = {each["name"]: each for each in named["parameters"]}
    if "model" in parameters and reader.models:
        if given.get("model") in reader.models:
            reader.arguments["model"] = given["model"]
        given.setdefault("model", reader.model_name)
    required = {name for name, each in parameters.items() if each["required"]}
    return required <= given.keys() and (not named["one_of"] or bool(given.keys() & {*named["one_of"]}))


def pictured(reader: Reader, columns: list[str], rows: list[Row], parameters: Mapping[str, Any]) -> Row:
    """Each cell as a list of parts: text, a link, an image's tile, or a feature with its top images."""
    model = parameters["model"] if parameters.get("model") in reader.models else None
    cells = [[list(_items(row[name], name, model))[: _MOST_ITEMS + 1] for name in columns] for row in rows]
    texts = {item for row in cells for items in row for item in items if isinstance(item, str)}
    nodes = _nodes(reader.space, [text for text in texts if _KEY.fullmatch(text)])
    files = _files(reader.space, {text for text in texts - nodes.keys() if _FILE.fullmatch(text)})
    tops = top_images(reader.space, [key for key, node in nodes.items() if "Feature" in node["labels"]])
    left = _MOST_PICTURES

    def part(item: Any, row: Row, column: str) -> Row:
        nonlocal left
        if not isinstance(item, str):
            return {"text": cell(item)[:_LONGEST], "number": isinstance(item, int | float)}
        node = nodes.get(item)
        tile = _tile(node) if node else _named_image(files.get(item, []), row, parameters.get("image"))
        if tile and (left := left - 1) >= 0:
            wrong = tile.wrong or row.get("correct") is False
            return {
                "tile": Tile.of(tile | {"model": tile.model or model, "wrong": wrong, "mark": _point(row)})
            }
        if node:
            left -= len(tiles := tops.get(item, []) if left > 0 else [])
            return {
                "text": row[column] if column == "feature" and isinstance(row[column], str) else node["name"]
            } | {
                "node": item,
                "tiles": tiles,
            }
        text = item if len(item) <= _LONGEST else f"{item[:_LONGEST]}…"
        return {"text": text, "concept": item} if _SYNSET.fullmatch(item) else {"text": text}

    shown = [
        [
            [part(item, row, name) for item in items[:_MOST_ITEMS]]
            + [{"text": "…"}] * (len(items) > _MOST_ITEMS)
            for name, items in zip(columns, own, strict=True)
        ]
        for row, own in zip(rows, cells, strict=True)
    ]
    return _arranged(columns, shown)


def _arranged(columns: list[str], rows: list[list[list[Row]]]) -> Row:
    """A gallery suits one image in each row. Where that is always the same, it heads a table of the rest."""
    tiles = [[each["tile"] for parts in row for each in parts if "tile" in each] for row in rows]
    single = all(len(own) == 1 for own in tiles)
    varying = [at for at in range(len(columns)) if any(row[at] != rows[0][at] for row in rows)]
    if not (single and varying and all(own == tiles[0] for own in tiles)):
        return {"columns": columns, "rows": rows, "gallery": single, "subject": None}
    same = [at for at in range(len(columns)) if at not in varying]
    return {
        "columns": [columns[at] for at in varying],
        "rows": [[row[at] for at in varying] for row in rows],
        "gallery": False,
        "subject": ([columns[at] for at in same], [rows[0][at] for at in same]),
    }


def _items(value: Any, column: str, model: str | None) -> Iterator[Any]:
    """A cell's values one by one, with a key in place of each node and each feature's id."""
    if isinstance(value, list):
        for each in value[: _MOST_ITEMS + 1]:
            yield from _items(each, column, model)
    elif isinstance(value, dict) and _KEY.fullmatch(str(value.get("key"))):
        yield value["key"]
        if "_labels" not in value:  # a map that the user made, as with `i {.key, .split}`
            yield {name: each for name, each in value.items() if name != "key"}
    elif (
        column == "feature"
        and model
        and isinstance(value, str)
        and not _KEY.fullmatch(value)
        and "/" in value
    ):
        yield f"{model_key(model)}feature/{value}"
    elif isinstance(value, dict) and "_type" in value:  # an edge
        kept = {name: each for name, each in value.items() if name not in ("_type", "source", "mask")}
        yield f"{value['_type']} {cell(kept) if kept else ''}".strip()
    elif value is not None:
        yield value


def _nodes(space: Workspace, keys: list[str]) -> dict[str, Row]:
    return {row["key"]: row for row in space.store.rows("views/nodes", keys=keys)} if keys else {}


def _tile(node: Row) -> Tile | None:
    return node["tile"] and Tile.of(node["tile"])


def _files(space: Workspace, texts: set[str]) -> dict[str, list[Row]]:
    """The images that each text is the path or the file name of."""
    found: dict[str, list[Row]] = {}
    wanted = [[text, PurePosixPath(text).name] for text in texts]
    for row in space.store.rows("views/named_images", texts=wanted) if wanted else []:
        found.setdefault(row["text"], []).append(row)
    return found


def _named_image(found: list[Row], row: Row, asked: Any) -> Tile | None:
    """The one image that a row can mean. A name that fits different pictures stays text."""
    found = (
        [each for each in found if each["key"] == asked]
        or [each for each in found if each["dataset"] == row.get("dataset")]
        or found
    )
    one = len({each["sha256"] for each in found}) == 1
    return Tile(key=found[0]["key"], name=found[0]["name"]) if one else None


def _point(row: Row) -> str:
    place = row.get("x"), row.get("y")
    inside = all(isinstance(each, float) and 0 <= each <= 1 for each in place)
    return "{:.3f},{:.3f}".format(*place) if inside else ""


def view_of_key(space: Workspace, key: str) -> tuple[str, dict[str, str]]:
    """The view that shows a node, and its arguments."""
    if not (node := _nodes(space, [key]).get(key)):
        raise SynsightError(f"The graph has no node with the key {key!r}.")
    labels, model = set(node["labels"]), node["model"] or ""
    if tile := _tile(node):
        return "image", {"key": tile.key, "model": tile.model or ""}
    if "Feature" in labels:
        return "feature", {"id": node["id"], "model": model}
    if "Concept" in labels:
        return "concept", {"id": node["id"]}
    if "Model" in labels:
        return "model", {"model": node["name"]}
    if "Output" in labels:
        return "confusions", {"label": str(node["index"]), "model": model}
    if labels & {"Dataset", "Class", "Object", "Finding", "Slice"}:
        return "query", {"q": cypher.load("views/members"), "p.key": key}
    return "query", {"q": cypher.load("views/neighbours"), "p.key": key}
