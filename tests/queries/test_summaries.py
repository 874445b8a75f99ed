import pytest

from synsight.tasks.remove import remove_dataset, remove_model
from synsight.tasks.summaries import refresh

NAME = "totals/1"
STORED = """MATCH (s:Synsight) WHERE s.key STARTS WITH 'prediction/totals%2F1/summary/'
RETURN s.name AS name, s.predictions AS predictions, size(s.errors) AS errors ORDER BY name"""


@pytest.fixture
def model(space, make):
    made = make.align(make.model(NAME))
    yield made
    remove_model(space, NAME)


def totals(ask, model=NAME, **given):
    return (
        ask("errors", model=model, **given),
        ask("concept-errors", "image reason", model=model, concept="furniture", **given),
        ask("rests-on", model=model, of="dining room"),
        ask("differ", "image confidence", model=model, other="new homes"),
    )


def stored(cypher):
    return {row["name"]: (row["predictions"], row["errors"]) for row in cypher(STORED)}


def test_totals_follow_predictions_and_are_right_while_they_lag(space, cypher, make, ask, model):
    expected = totals(ask, "homes")
    assert ask("rests-on", "name contribution", model=NAME, of="007") == [("pooled 5", None)]

    make.explain(model, "houses", part=slice(5))
    assert stored(cypher) == {"007": (1, 0), "bedroom": (2, 0), "dining_room": (2, 1)}
    make.explain(model, "houses", summarise=False)  # as if killed before its last step
    assert totals(ask) == expected

    cypher("MATCH (s:Summary {key: 'prediction/totals%2F1/summary/3'}) SET s.name = 'not read again'")
    with space.writing() as transaction:
        refresh(transaction, [NAME])
    whole = {"not read again": (1, 0), "bedroom": (4, 1), "dining_room": (4, 3), "kitchen": (1, 0)}
    assert stored(cypher) == whole
    assert totals(ask) == expected

    make.dataset("flats")
    make.explain(model, "flats", part=slice(4))
    assert ask("errors", "name errors", model=NAME)[0] == ("chair", 2)
    assert ask("errors", "name errors", model=NAME, dataset="flats") == [("chair", 1)]
    assert ask("confusions", "label errors", model=NAME, dataset="flats") == [("bedroom", 1)]
    remove_dataset(space, "flats")
    assert totals(ask) == expected
    assert stored(cypher)["dining_room"] == (4, 3)


def test_summaries_go_with_their_last_prediction(space, cypher, make, model):
    make.dataset("flats")
    make.explain(model, "flats")
    assert len(stored(cypher)) == 4
    remove_dataset(space, "flats")
    assert stored(cypher) == {}
