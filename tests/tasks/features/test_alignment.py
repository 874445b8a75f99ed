"""A user's own knowledge graph and module, the comparison of recipes, and what removing features costs."""

import re
from pathlib import Path

import numpy as np
import pytest

from synsight.errors import SynsightError
from synsight.graph.records.models import load_model
from synsight.ml.align.paper import PaperSettings
from synsight.ml.costs import Costs
from synsight.tasks.activations import activations
from synsight.tasks.features.align import train_align
from synsight.tasks.features.evaluate import evaluate_alignment
from synsight.tasks.features.score import score
from synsight.tasks.query import query

ANIMAL = 12
MANUAL = Path(__file__).parents[3] / "docs" / "alignment.md"
LIVING = "MATCH (:Model {name: 'own'})<-[:OF]-(:Output)-[:MEANS]->(:Synset)-[r:IS_A*]->() RETURN r"


@pytest.fixture(scope="module")
def own(add_stripes):
    add_stripes("own")
    return "own"


def align(space, **options):
    return train_align(space, "own", evidence=[], words=False, **options)


def test_a_users_own_nodes_and_edges_place_a_concept(space, own, farm, cypher, tmp_path):
    """In this graph an anvil is known only for where it is kept, which is where the animals are."""
    cypher(
        "CREATE (pen:Pen) WITH pen MATCH (c:Synset) WHERE c.id = 'anvil.n.01' OR EXISTS { "
        "(:Model {name: 'own'})<-[:OF]-(o:Output WHERE o.index < 6)-[:MEANS]->(c) } "
        "CREATE (c)-[:KEPT_IN]->(pen)"
    )
    (file := tmp_path / "pens.cypher").write_text("MATCH ()-[r:KEPT_IN]->() RETURN r;\n", "utf-8-sig")
    try:
        assert align(space, knowledge=str(file))["weights"]["KEPT_IN"] > 0
        file.unlink()
        assert all("donkey" in row.image for row in score(space, "anvil.n.01", own, farm)[:6])
        assert cypher("MATCH (pen:Pen) RETURN keys(pen) AS keys") == [{"keys": []}]
    finally:
        cypher("MATCH (pen:Pen) DETACH DELETE pen")


@pytest.mark.parametrize(
    ("knowledge", "message"),
    [
        ("MATCH (:Synset {id: 'bed.n.01'})-[r]->() RETURN r", "widen the query"),
        ("MATCH (:Synset {id: 'bed.n.01'})-[r]->() DELETE r RETURN r", "write"),
        ("missing.cypher", "missing.cypher"),
    ],
)
def test_a_bad_knowledge_graph_is_refused(space, own, knowledge, message):
    with pytest.raises(SynsightError, match=message):
        align(space, knowledge=knowledge)


def test_the_manuals_module_is_stored_scored_and_compared(space, own, zoo, monkeypatch):
    example = {}
    exec(re.search(r"```python\n(import torch.*?)\n\n\ngraph", MANUAL.read_text(), re.DOTALL)[1], example)
    result = align(space, recipe=example["Sage"](), knowledge=LIVING)
    assert (result["recipe"], result["folds"]) == ("own", 1)
    assert all("zebra" in row.image for row in score(space, "zebra.n.01", own, zoo)[:12])

    monkeypatch.setattr("synsight.ml.align.paper.PaperSettings", lambda: PaperSettings(epochs=10))
    compared = evaluate_alignment(space, load_model(space, own), compare=True)
    assert [row["method"] for row in compared["first_fold"]] == ["own", "default", "paper's recipe"]


def test_costs_are_the_falls_of_the_logits_and_add_up(space, add_stripes, zoo, cypher):
    add_stripes("costly")
    cypher(
        "UNWIND [[0, 'zebra.n.01'], [0, 'equine.n.01'], [$animal, 'mammal.n.01'], [6, 'lemon.n.01']] AS name "
        "MATCH (:Model {name: 'costly'})<-[:OF]-(f:Feature {index: name[0]}), (c:Synset {id: name[1]}) "
        "CREATE (f)-[:DETECTS]->(c)",
        animal=ANIMAL,
    )
    seen = activations(space, "costly", [], zoo)
    zebras = seen.activations[seen.logits.argmax(1) == 0].mean(0)
    # Feature 0 has a weight of 1 for one of the 13 outputs, and the animals' feature for six.
    alone, shared = zebras[0] * 12 / 13, zebras[ANIMAL] * 7 / 13
    stored = cypher(
        "MATCH (:Model {name: 'costly'})<-[:OF]-(:Output {index: 0})<-[s:SUPPORTS]-(f) WHERE s.weight > 0 "
        "RETURN s.cost AS cost ORDER BY f.index"
    )
    assert [row["cost"] for row in stored] == pytest.approx([alone, shared], rel=1e-3)
    rows = query(space, "without", {"model": "costly", "concept": "animal.n.01"})
    assert (rows[0]["class"], rows[0]["features"], len(rows)) == ("zebra", 2, 6)
    assert rows[0]["fall"] == pytest.approx(alone + shared, rel=1e-3)
    with pytest.raises(SynsightError, match="No class falls"):
        query(space, "without", {"model": "costly", "concept": "vehicle.n.01"})


def test_outputs_that_do_not_compete_each_have_their_own_images():
    costs, other = Costs.empty(1, 3, "multilabel"), Costs.empty(1, 3, "multilabel")
    costs.add(np.array([[2.0]]), np.array([[1, 1, -1]]))
    other.add(np.array([[4.0]]), np.array([[-1, 1, -1]]))
    costs.merge(other)
    np.testing.assert_allclose(costs.under(np.ones((3, 1)))[:, 0], [2, 3, np.nan])
