import pytest

from synsight import cypher as queries
from synsight.graph.migrations import set_aside
from synsight.graph.store import Transaction

PASSED, FAILED = {"verified": True, "images": 9, "p": 0.001}, {"verified": False, "images": 9, "p": 0.4}
UNTESTED = {"verified": False}


@pytest.mark.parametrize(
    ("source", "caption", "edges", "expected"),
    [
        (
            "align",
            "sea (sea water)",
            {
                "sea water": PASSED | {"kind": "general", "auc": 0.99},
                "sea": PASSED | {"kind": "object", "auc": 0.7},
                "se": PASSED | {"kind": "specific", "auc": 0.9},
            },
            {"sea": ["verified", 1], "se": ["verified", 2], "sea water": ["verified", 3]},
        ),
        (
            "align",
            "otter?",
            {"fence": FAILED | {"kind": "object"}, "otter": UNTESTED | {"kind": "specific"}},
            {"otter": ["untested", 1], "fence": ["refuted", None]},
        ),
        ("align", "pooled 3", {"fence": FAILED | {"kind": "specific"}}, {"fence": ["refuted", None]}),
        ("model", "bed", {"bed": FAILED}, {"bed": ["refuted", 1]}),
        ("mine", "bed", {"bed": PASSED}, {"bed": [None, None]}),
    ],
)
def test_the_first_name_is_the_one_that_the_caption_showed(space, source, caption, edges, expected):
    steps = sorted((queries.FOLDER / "migrations" / "2").glob("names_*.cypher"))
    with space.store.session(write=True) as session, session.begin_transaction() as transaction:
        transaction.run(
            "CREATE (f:Synsight:Feature {key: 'old/feature', name: $caption}) "
            "WITH f UNWIND keys($edges) AS name "
            "CREATE (f)-[d:DETECTS]->(:Synsight:Concept {key: 'old/' + name, name: name}) "
            "SET d = $edges[name], d.source = $source",
            caption=caption,
            edges=edges,
            source=source,
        )
        for step in steps:
            transaction.run(step.read_text())
        rows = transaction.run(
            "MATCH (:Synsight {key: 'old/feature'})-[d:DETECTS]->(c) RETURN c.name, [d.status, d.rank]"
        )
        assert dict(rows.values()) == expected
        transaction.rollback()


def test_names_that_synsight_starts_to_use_stay_the_users(space):
    with space.store.session(write=True) as session, session.begin_transaction() as transaction:
        transaction.run(
            "CREATE (:Synsight:Feature:Finding {key: 'old/feature', labelled_by: 'Zoé'})"
            "-[:FOUND {source: 'audit'}]->(:Finding)"
        )
        set_aside(Transaction(transaction), 3)
        found = transaction.run(
            "MATCH (ours:Synsight {key: 'old/feature'})-[edge]->(theirs) "
            "RETURN ours:Finding, ours:user_Finding, ours.user_labelled_by, edge.source, labels(theirs)"
        )
        assert found.values() == [[False, True, "Zoé", "user_audit", ["Finding"]]]
        transaction.rollback()
