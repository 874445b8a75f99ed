"""The pages on the graph, queries and Python say what the code does, and their examples run."""

import re
import shlex
from pathlib import Path

import pytest

from synsight.graph import schema
from synsight.tasks.api import Synsight
from synsight.tasks.query import library, query

DOCS = Path(__file__).parents[2] / "docs"


def page(name):
    return (DOCS / f"{name}.md").read_text(encoding="utf-8")


def blocks(name, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", page(name), re.DOTALL | re.MULTILINE)
    assert found
    return found


def test_the_graph_page_names_every_label_property_source_and_index():
    text = page("graph")
    for label, properties in schema.PROPERTIES.items():
        (row,) = re.findall(rf"^\| `{label}` \|.*", text, re.MULTILINE)
        assert [name for name in properties if f"`{name}`" not in row] == [], label
    indexed = [f"{label}.{name}" for label, names in schema.INDEXES.items() for name in names]
    assert [name for name in (*schema.EDGE_SOURCES, *indexed) if f"`{name}`" not in text] == []
    assert f"`Meta.format` is {schema.FORMAT}." in text


def test_the_cookbook_lists_the_library():
    rows = re.findall(
        r"^\| `([\w-]+)` \| `?(.*?)`? \| (.*) \|$", page("queries").replace("\\|", "|"), re.MULTILINE
    )
    assert rows == [(row["name"], row["usage"], row["purpose"]) for row in library()]


def test_the_commands_give_rows(cli, cypher, homes):
    for line in "".join(blocks("queries", "sh")).splitlines():
        assert "(no rows)" not in cli(*shlex.split(line, comments=True)[1:]), line
    assert cypher("MATCH (i:Image {checked: true}) REMOVE i.checked RETURN i.name AS name") == [
        {"name": "b1.jpg"}
    ]


def test_the_cypher_gives_rows(space, homes):
    furniture, unlabelled = (query(space, text) for text in blocks("queries", "cypher"))
    assert (furniture[0]["image"], len(furniture)) == ("kitchen/k4.jpg", 4)
    assert unlabelled[0] == {"image": "dining_room/d1.jpg", "activation": 0.5}
    (sums,) = (query(space, text) for text in blocks("graph", "cypher"))
    assert [row["sum"] for row in sums] == pytest.approx([row["logit"] for row in sums], abs=1e-3)


def test_the_python_page_lists_every_method():
    methods = [name for name in vars(Synsight) if not name.startswith("_")]
    assert [name for name in methods if f"`{name}(" not in page("python")] == []


def test_the_python_examples_run(space, rooms, tmp_path, monkeypatch):
    (tmp_path / "photos").symlink_to(rooms)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(blocks("python", "python")), names)
    assert len(names["answers"]) == 90
    assert "armchair" in names["data"].name
