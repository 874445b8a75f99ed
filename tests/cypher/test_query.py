import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

from synsight.errors import SynsightError
from synsight.graph.store import Transaction
from synsight.knowledge.lookup import Lookup
from synsight.tasks.query import library, query, table


def test_listing_the_library_loads_nothing_heavy():
    code = "import sys, synsight.tasks.query as q; q.library(); print({'neo4j', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_library_gives_purposes_and_defaults():
    why = next(row for row in library() if row["name"] == "why")
    assert why["purpose"].startswith("Why a model")
    assert why["usage"] == "image [model] [limit=20]"
    assert why["parameters"][-1] == {"name": "limit", "type": "count", "required": False, "default": 20}


def test_every_kind_of_value_becomes_json(space, homes):
    (row,) = query(
        space,
        """MATCH path = (i:Synsight {key: 'dataset/houses/image/kitchen/k1.jpg'})-[r:LABELLED]->()
        RETURN i AS node, r AS edge, path, [0.0 / 0, 1.0 / 0, 2] AS odd, {on: date('2020-02-29')} AS map,
               duration('P1DT2H') AS span, point({x: 1, y: 2}) AS point""",
    )
    assert json.loads(json.dumps(row, allow_nan=False)) == row
    assert list(row) == ["node", "edge", "path", "odd", "map", "span", "point"]
    assert row["node"]["_labels"] == ["Image", "Synsight"]
    assert homes.embedding not in row["node"]
    assert row["edge"] == {"source": "dataset", "_type": "LABELLED"}
    assert [each.get("name") for each in row["path"]] == ["k1.jpg", None, "kitchen"]
    assert (row["odd"], row["map"], row["span"]) == ([None, None, 2], {"on": "2020-02-29"}, "P1DT2H")
    assert row["point"] == {"srid": 7203, "x": 1, "y": 2}


def test_an_empty_answer_keeps_its_columns(space):
    assert table(space, "UNWIND [] AS x RETURN x AS b, x AS a") == (["b", "a"], [])


def test_command_line_text_is_json_for_cypher_and_stays_text_for_names(space, homes):
    given = {"a": "3", "b": "[1, true]", "c": "007", "d": "NaN", "e": "it's `x` $y", "f": '"3"'}
    found = query(space, "RETURN [$a, $b, $c, $d, $e, $f] AS x", given, typed=False)
    assert found == [{"x": [3, [1, True], "007", "NaN", "it's `x` $y", "3"]}]
    found = query(space, "rests-on", {"model": "homes", "class": "007", "limit": "1"}, typed=False)
    assert [row["name"] for row in found] == ["pooled 5"]


@pytest.mark.parametrize(
    "text",
    [
        "CREATE (:QueryNote)",
        "CALL () { CREATE (:QueryNote) } IN TRANSACTIONS",
        "CREATE INDEX query_note FOR (n:QueryNote) ON n.text",
        "CALL db.createLabel('QueryNote')",
    ],
)
def test_a_write_is_refused_unless_asked_for(space, text):
    with pytest.raises(SynsightError, match="add --write"):
        query(space, text)
    assert query(space, "MATCH (n:QueryNote) RETURN n") == []


def test_a_write_reports_what_it_changed(space, capsys):
    assert query(space, "CREATE (n:QueryNote {text: $t}) RETURN n.text AS t", {"t": "a"}, write=True) == [
        {"t": "a"}
    ]
    query(space, "MATCH (n:QueryNote) DELETE n", write=True)
    assert capsys.readouterr().err.endswith("Nodes deleted: 1.\n")


@pytest.mark.parametrize(
    ("text", "given", "message"),
    [
        ("MATCH (n)\nRETRUN n", {}, r"Invalid input 'RETRUN'.*\(line 2, column 1 "),
        ("RETURN $x", {}, r"parameter\(s\): x.*-p KEY=VALUE"),
        ("RETURN 1 / 0", {}, "by zero"),
        ("RETURN $x", {"x": 2**70}, "cannot be sent"),
        ("confusion", {}, "did you mean 'confusions'"),
        ("zzz", {}, "`synsight query` lists them"),
        ("why", {"model": "homes"}, "why needs image; add -p image="),
        ("why", {"photo": "b1.jpg"}, "no parameter 'photo'; it takes: image"),
        ("errors", {}, "Choose a model with -p model=NAME"),
        ("errors", {"model": "hmoes"}, "no model 'hmoes'; did you mean 'homes'"),
        ("errors", {"model": "homes", "dataset": "huoses"}, "no data set 'huoses'; did you mean 'houses'"),
        ("errors", {"model": "homes", "limit": "-1"}, "whole number from 1"),
        ("rests-on", {"model": "homes", "class": "kichen"}, "no class 'kichen'; did you mean 'kitchen'"),
        ("detects", {"model": "homes", "feature": 6}, "no feature '6'"),
        ("why", {"model": "homes", "image": "b9.jpg"}, "no image 'b9.jpg'"),
        ("why", {"model": "homes", "image": "twin.jpg"}, "fits 2; give one of /photos/houses/007/twin.jpg, "),
        ("images", {"concept": 'dog" OR \\ (x'}, "no concept"),
        ("images", {"concept": ""}, "no concept"),
        ("nearest-concepts", {"model": "homes"}, "exactly one of feature, class, concept"),
        ("nearest-concepts", {"model": "new homes", "feature": 0}, "synsight train align"),
        ("nearest-features", {"model": "homes", "concept": "giraffe"}, "not in the aligned space"),
    ],
)
def test_a_mistake_gets_one_line(space, homes, text, given, message):
    with pytest.raises(SynsightError, match=message) as caught:
        query(space, text, given)
    assert "\n" not in str(caught.value)


def test_names_are_taken_as_people_type_them(space, ask):
    for spelling in ("Dining room", "dining-room", "dining_room.n.01", 1):
        assert ask("rests-on", "name", of=spelling, limit=1) == ["dining table"]
    for spelling in ("b1", "bedroom/b1.jpg", "bedroom\\b1.jpg", "/photos/houses/bedroom/b1.jpg"):
        assert ask("why", "image", image=spelling, limit=1) == ["b1.jpg"]
    for spelling in ("pup", "whelp", "Dogs", "canis_familiaris", "n02084071", "dog.n.01"):
        assert ask("features-for", "name", concept=spelling) == ["puppy"]
    assert query(space, "Rests on", {"model": "HOMES", "class": "007"})


def test_a_word_means_the_sense_that_the_model_uses(ask):
    assert ask("senses", "concept", word="table")[0] == "table.n.01"  # rows and columns
    assert ask("features-for", "name", concept="table") == ["dining table"]


def test_the_only_model_is_the_default(space, homes):
    with space.store.session(write=True) as session:
        hidden = session.begin_transaction()
        hidden.run("MATCH (m:Model) WHERE m.name <> 'homes' REMOVE m:Model")
        lookup = Lookup(SimpleNamespace(rows=Transaction(hidden).run))
        assert lookup.resolve([{"name": "model", "type": "model"}], {}) == {"model": "homes"}
        hidden.rollback()
