"""Each named query against answers worked out from the numbers in conftest.py."""

import math
import re

import pytest
from pytest import approx

from synsight import cypher as files
from synsight.graph.schema import DOUBTFUL
from synsight.tasks.query import library, query

# Three doubles of each node, with its properties and its edges: a stranger's, a staged and a retired one.
DOUBLES = """
UNWIND $scopes AS scope
MATCH (n:Synsight) WHERE n.key STARTS WITH scope
UNWIND [[own IN labels(n) WHERE own <> 'Synsight'], ['Synsight', 'Staged'], ['Synsight', 'Retired']] AS own
CREATE (d:Double) SET d = n {.*, key: n.key + CASE own[0] WHEN 'Synsight' THEN own[1] ELSE '' END}, d:$(own)
WITH n, d
CALL (n, d) { MATCH (n)-[r]->(to:!Double) CREATE (d)-[c:$(type(r))]->(to) SET c = properties(r) }
CALL (n, d) { MATCH (n)<-[r]-(from:!Double) CREATE (d)<-[c:$(type(r))]-(from) SET c = properties(r) }
"""


def test_why_lists_reasons_for_then_against(ask):
    assert ask("why", "prediction name concept activation contribution", image="b2.jpg") == [
        ("bedroom", "bed", "bed.n.01", 1, 4),
        ("bedroom", "puppy", "puppy.n.01", 0.5, 0.5),
        ("bedroom", "stove", "stove.n.01", 0.25, -0.25),
    ]
    assert ask("why", "feature concept", image="007/twin.jpg") == [("pooled/5", None)]


def test_why_not_adds_up_to_the_margin_between_the_logits(ask):
    found = ask("why-not", "prediction other name lead", image="k3.jpg", of="kitchen")
    assert found == [
        ("dining_room", "kitchen", "dining table", 2),
        ("dining_room", "kitchen", "chair", 0.25),
        ("dining_room", "kitchen", "stove", -1),
    ]
    assert sum(row[-1] for row in found) == 3.5 - 2.25


def test_contrast_keeps_the_largest_differences_of_either_sign(ask):
    found = ask("contrast", "name favours weight other_weight", of="bedroom", other="kitchen", limit=2)
    assert found == [("bed", "bedroom", 4, -2), ("stove", "kitchen", -1, 4)]


def test_rests_on_averages_over_the_predictions_of_a_class(ask):
    assert ask("rests-on", "name weight contribution share", of="bedroom") == [
        ("bed", 4, 16 / 4, 3 / 4),
        ("puppy", 1, 1.5 / 4, 2 / 4),
        ("chair", 1, 0.5 / 4, 1 / 4),
        ("stove", -1, -0.25 / 4, 1 / 4),
    ]
    assert ask("rests-on", "name weight contribution", of="kitchen")[:2] == [
        ("stove", 4, 4),
        ("dining table", 1, 0),
    ]


def test_detects_gives_each_name_with_its_evidence(ask):
    assert ask("detects", "concept auc p verified supports", feature=0) == [
        ("bed.n.01", 0.95, 0.001, True, ["bedroom"]),
        ("furniture.n.01", 0.7, 0.001, True, ["bedroom"]),
    ]
    assert ask("detects", "name verified supports", feature="pooled/5") == [("chair", False, ["007"])]
    assert ask("detects", "name supports", feature=5, model="new homes") == [(None, ["007"])]
    assert ask("detects", "supports", feature="Chair") == [["dining_room", "bedroom", "kitchen"]]


def test_features_come_best_attested_first(ask):
    assert ask("features", "name auc")[::2] == [("bed", 0.95), ("dining table", 0.85), ("puppy", None)]
    assert ask("feature-images", "image activation", feature="bed") == [
        ("kitchen/k4.jpg", 2),
        ("bedroom/b1.jpg", 1),
        ("bedroom/b2.jpg", 1),
    ]


def test_features_for_follows_the_hierarchy_and_counts_a_feature_once(ask):
    assert ask("features-for", "concept", concept="furniture") == [
        "bed.n.01",
        "dining_table.n.01",
        "chair.n.01",
    ]
    assert ask("features-for", "name verified", concept="dog") == [("puppy", False)]
    assert ask("features-for", concept="dog", model="new homes") == []


def test_without_adds_up_the_costs_of_a_concepts_features(ask):
    assert ask("without", "class fall total features", concept="furniture") == [
        ("bedroom", 5, 5, 3),
        ("dining_room", 5, 5, 3),
    ]


def test_errors_are_grouped_by_their_strongest_reason(ask):
    assert ask("errors", "concept errors share predicted") == [
        ("dining_table.n.01", 2, 0.5, ["dining_room"]),
        ("bed.n.01", 1, 0.25, ["bedroom"]),
        ("chair.n.01", 1, 0.25, ["dining_room"]),
    ]
    assert ask("errors", "name concept errors", model="new homes") == [("bed", None, 1), ("chair", None, 1)]


def test_errors_of_a_concept_and_of_a_class(ask):
    assert ask("concept-errors", "image label prediction reason", concept="seat") == [
        ("bedroom/b3.jpg", "bedroom", "dining_room", "chair")
    ]
    assert len(ask("concept-errors", concept="furniture")) == 4
    assert ask("class-errors", "image label prediction reason", of="bedroom") == [
        ("kitchen/k4.jpg", "kitchen", "bedroom", "bed"),
        ("bedroom/b3.jpg", "bedroom", "dining_room", "chair"),
    ]


def test_confusions_say_what_the_classes_share(ask):
    assert ask("confusions", "label prediction errors shared both_are") == [
        ("kitchen", "dining_room", 2, ["chair", "dining table"], "room"),
        ("bedroom", "dining_room", 1, ["chair"], "room"),
        ("kitchen", "bedroom", 1, ["chair"], "room"),
    ]


def test_classes_leave_unlabelled_images_out_of_precision(ask):
    assert ask("classes", "class labelled predicted recall precision") == [
        ("kitchen", 4, 1, 1 / 4, 1),
        ("bedroom", 3, 4, 2 / 3, 2 / 3),
        ("dining_room", 1, 4, 1, 1 / 4),
        ("007", 1, 1, 1, 1),
    ]


def test_only_an_error_made_with_unusual_confidence_is_a_suspect_label(ask):
    assert ask("suspect-labels", "image label prediction") == [("kitchen/k4.jpg", "kitchen", "bedroom")]


def test_models_differ_by_meaning_and_not_by_spelling(ask):
    assert ask("differ", "image prediction other_prediction right", other="new homes") == [
        ("kitchen/k3.jpg", "dining_room", "cookhouse", "new homes"),
        ("kitchen/k2.jpg", "dining_room", "cookhouse", "new homes"),
    ]


def test_images_are_found_through_the_hierarchy(ask):
    assert ask("images", "image shows", concept="furniture", dataset="houses") == [
        ("bedroom/b1.jpg", ["bed", "chair"]),
        ("bedroom/b2.jpg", ["bed"]),
        ("bedroom/b3.jpg", ["chair"]),
        ("kitchen/k4.jpg", ["bed"]),
    ]
    assert len(ask("images", concept="room", dataset="houses")) == 8
    assert len(ask("images", concept="room", dataset="houses", limit=5)) == 5
    assert ask("predicted", "image correct", concept="room", limit=1) == [("kitchen/k4.jpg", False)]


def test_similar_images_have_their_exact_cosine(ask):
    assert ask("similar", "image similarity", image="k2.jpg", limit=2) == [
        ("kitchen/k3.jpg", approx(math.sqrt(1.0625 / 1.125), abs=1e-6)),
        ("dining_room/d1.jpg", approx(1 / math.sqrt(1.0625 * 1.25), abs=1e-6)),
    ]


def test_nearest_in_the_aligned_space(ask):
    assert ask("nearest-concepts", "name", feature="chair", limit=3) == ["chair", "dining table", "furniture"]
    assert ask("nearest-concepts", "name", of="kitchen", limit=1) == ["stove"]
    assert ask("nearest-concepts", "name", concept="furniture", limit=1) == ["chair"]
    assert ask("nearest-features", "name", concept="furniture", limit=2) == ["chair", "bed"]


def test_overviews(ask):
    assert ("homes", 6, 4, True, 10) in ask("models", "model features outputs aligned predictions")
    assert ("houses", 10, 4, 4) in ask("datasets", "dataset images classes objects")
    assert ask("senses", "concept", word="whelp") == ["pup.n.01"]
    assert ask("senses", "concept", word="mice")[:2] == ["mouse.n.01", "shiner.n.01"]
    doubts = ask("doubtful-links", "name images concept", dataset="houses")
    assert doubts == [("stove", 2, "stove.n.01"), ("007", 1, None)]
    assert f"confidence < {DOUBTFUL}" in files.load("library/doubtful-links")


def test_each_query_is_short_and_takes_no_key_or_caption_apart():
    for row in library():
        lines = [line for line in files.load(f"library/{row['name']}").splitlines() if "//" not in line]
        assert len(lines) <= 16, row["name"]
        assert max(map(len, lines)) <= 120, row["name"]
        assert not re.search(r"substring|split\(|STARTS WITH|\.key \+", "\n".join(lines)), row["name"]


@pytest.fixture(scope="module")
def answers(space, homes, examples):
    return {name: query(space, name, parameters) for name, parameters in examples.items()}


def test_each_file_gives_the_same_rows_when_pasted_with_parameters(space, examples, answers):
    for name, parameters in examples.items():
        pasted = query(space, files.load(f"library/{name}"), parameters)
        assert pasted, name
        assert pasted == answers[name] or name == "senses", name  # a file knows only a synset's first lemma


def test_strangers_and_staged_or_retired_nodes_change_no_answer(space, cypher, examples, answers):
    scopes = ["model/homes/", "prediction/homes/", "dataset/houses/", "synset/bed.n.01", "synset/pup.n.01"]
    try:
        cypher(DOUBLES, scopes=scopes)
        changed = [name for name, given in examples.items() if query(space, name, given) != answers[name]]
    finally:
        cypher("MATCH (d:Double) DETACH DELETE d")
    assert changed == []
