"""Named queries on models with few predictions, or none, and on images that have changed."""

import hashlib

import pytest

from synsight import cypher as files
from synsight.errors import SynsightError
from synsight.tasks.remove import remove_dataset, remove_model

NAME = "part/1"


@pytest.fixture
def model(space, make, homes):
    yield make.align(make.model(NAME))
    remove_model(space, NAME)


@pytest.fixture
def flats(space, make):
    make.dataset("flats")
    yield "flats"
    remove_dataset(space, "flats")


def test_an_empty_answer_is_an_error_unless_there_were_predictions_to_look_at(ask, make, model, flats):
    assert ask("rests-on", "name contribution", model=NAME, of="007") == [("pooled 5", None)]
    for name, given in [
        ("differ", {"model": NAME, "other": "homes"}),
        ("differ", {"other": NAME}),
        ("errors", {"model": NAME}),
        ("predicted", {"model": NAME, "concept": "room"}),
    ]:
        with pytest.raises(SynsightError, match="'part/1' has explained no image; run"):
            ask(name, **given)

    make.explain(model, flats, part=slice(-1, None))  # an image with no label
    with pytest.raises(SynsightError, match="no image in common"):
        ask("differ", other=NAME)
    with pytest.raises(SynsightError, match="is right or wrong"):
        ask("confusions", model=NAME)
    with pytest.raises(SynsightError, match="no image of 'houses'"):
        ask("suspect-labels", model=NAME, dataset="houses")

    make.explain(model, "houses", part=slice(3))  # all three are right
    assert ask("errors", model=NAME) == ask("differ", other=NAME) == []


def test_a_data_set_narrows_the_totals(ask, make, model, flats):
    make.explain(model, "houses")
    make.explain(model, flats, part=slice(4))
    assert ask("errors", "name errors", model=NAME)[0] == ("chair", 2)
    assert ask("errors", "name errors share", model=NAME, dataset=flats) == [("chair", 1, 1)]
    assert ask("confusions", "label errors", model=NAME, dataset=flats) == [("bedroom", 1)]
    assert ask("concept-errors", "dataset", model=NAME, concept="seat", dataset=flats) == [flats]
    assert ask("classes", "class labelled", model=NAME, dataset=flats, limit=1) == [("bedroom", 3)]


def test_an_error_is_put_down_to_the_region_that_favours_the_wrong_answer(ask, cypher, make, model):
    make.explain(model, "houses", part=slice(4))  # b3.jpg is wrong
    cypher(
        """MATCH (p:Prediction {model: $model, correct: false})
        UNWIND [['chair', 9, -0.5], ['table', 2, 1.5]] AS region MATCH (c:Synset {id: region[0] + '.n.01'})
        CREATE (p)-[:RELIES_ON {
          source: 'explain', name: region[0], contribution: region[1], lead: region[2]
        }]->(c)""",
        model=NAME,
    )
    assert ask("errors", "name errors", model=NAME) == [("table", 1)]
    assert ask("class-errors", "reason", model=NAME, of="bedroom") == ["table"]
    assert ask("concept-errors", "reason", model=NAME, concept="table.n.01") == ["table"]
    assert ask("concept-errors", model=NAME, concept="chair.n.01") == []
    cypher("MATCH (:Prediction {model: $model})-[r:RELIES_ON]->() SET r.lead = -1", model=NAME)
    assert ask("errors", "name errors", model=NAME) == [("unnamed", 1)]


def test_a_pasted_query_does_not_mix_images_of_one_name(cypher, homes):
    def pasted(name, image):
        return cypher(
            files.load(f"library/{name}"), model="homes", image=image, limit=20, **{"class": "kitchen"}
        )

    keys = [f"dataset/houses/image/{folder}/twin.jpg" for folder in ("007", "loose")]
    for name in ("why", "why-features"):
        assert [row["image"] for row in pasted(name, "twin.jpg")] == keys
    for name in ("why-not", "similar"):
        assert pasted(name, "twin.jpg") == [] != pasted(name, keys[0])


def test_a_concept_that_two_outputs_share_does_not_make_them_one_class(ask, cypher, make, model):
    make.explain(model, "houses")
    assert len(ask("differ", model=NAME, other="new homes")) == 2
    cypher(
        """MATCH (o:Output {key: $key}), (kitchen:Synset {id: 'kitchen.n.01'})
        CREATE (o)-[:MEANS {source: 'model'}]->(kitchen)""",
        key=model.output_keys[3],
    )
    found = ask("differ", "image prediction other_prediction", model=NAME, other="new homes")
    assert ("kitchen/k1.jpg", "kitchen", "cookhouse") in found


def test_a_multi_label_answer_is_its_positives(ask, cypher, make, model):
    make.explain(model, "houses")
    try:
        cypher(
            """MATCH (p:Prediction)-[:ABOUT]->(i) WHERE p.model IN ['homes', $model]
            SET p.positives = CASE WHEN p.model = $model AND i.name = 'b1.jpg' THEN ['bedroom', 'kitchen']
                                   WHEN i.name = 'k1.jpg' THEN [] ELSE [p.name] END""",
            model=NAME,
        )
        found = ask("differ", "image prediction other_prediction", other=NAME)
        assert found == [("bedroom/b1.jpg", ["bedroom"], ["bedroom", "kitchen"])]
        assert ask("predicted", "image", model=NAME, concept="kitchen") == ["bedroom/b1.jpg"]
    finally:
        cypher("MATCH (p:Prediction {model: 'homes'}) REMOVE p.positives")


def test_a_name_is_found_by_its_rank_whatever_the_caption(ask, cypher, make, model):
    make.explain(model, "houses")
    cypher("MATCH (f:Feature {key: $key}) SET f.name = 'furniture, oddly'", key=model.feature_keys[0])
    assert ask("why", "feature concept", model=NAME, image="b1.jpg")[0] == ("pooled/0", "bed.n.01")
    assert ask("detects", "feature", model=NAME, feature="bed")[0] == "pooled/0"


def test_of_two_versions_of_a_file_the_one_on_disk_is_meant(
    ask, cypher, make, model, flats, tmp_path, capsys
):
    make.explain(model, flats)
    file, hashes = tmp_path / "twin.jpg", [hashlib.sha256(each).hexdigest() for each in (b"old", b"new")]
    keys = [f"dataset/flats/image/{path}" for path in ("007/twin.jpg", "loose/twin.jpg")]
    cypher("MATCH (d:Dataset {name: 'flats'}) SET d.root = $root", root=str(tmp_path))
    for key, sha256 in zip(keys, hashes, strict=True):
        cypher(
            "MATCH (i:Synsight {key: $key}) SET i += {path: 'twin.jpg', sha256: $h}",
            key=key,
            h=sha256,
        )

    for content, answer in ((b"old", "007"), (b"new", "bedroom")):
        file.write_bytes(content)
        for spelling in (file, "twin"):
            assert ask("why", "prediction", model=NAME, image=spelling, limit=1) == [answer]
    assert "changed" not in capsys.readouterr().err

    file.write_bytes(b"newer")
    with pytest.raises(SynsightError, match=f"give one of {keys[0]}, {keys[1]}"):
        ask("why", model=NAME, image=file)
    assert ask("why", "prediction", model=NAME, image=keys[1], limit=1) == ["bedroom"]
    assert "has changed since it was explained" in capsys.readouterr().err


def test_summaries_of_format_1_go_unless_a_user_added_to_them(cypher, model):
    cypher(
        """MATCH (o:Output {key: $output})
        UNWIND ['plain', 'noted', 'starred', 'linked', 'edge noted'] AS name
        CREATE (s:Synsight:Summary {key: 'old/' + name, name: name, predictions: 1, errors: []})
        CREATE (s)-[:SUMMARISES {source: 'explain', note: CASE name WHEN 'edge noted' THEN 1 END}]->(o)
        SET s.note = CASE name WHEN 'noted' THEN 'mine' END
        FOREACH (_ IN CASE name WHEN 'starred' THEN [1] END | SET s:Starred)
        FOREACH (_ IN CASE name WHEN 'linked' THEN [1] END | CREATE (o)-[:SEE]->(s))""",
        output=model.output_keys[0],
    )
    cypher(files.load("migrations/2/summaries"))
    left = cypher(
        """MATCH (s:Synsight) WHERE s.key STARTS WITH 'old/'
        WITH s, [s.name, s:Retired AND NOT s:Summary, s.note, s:Starred, COUNT { (s)--() }] AS row
        DETACH DELETE s RETURN row ORDER BY row"""
    )
    assert [each["row"] for each in left] == [
        ["edge noted", True, None, False, 1],
        ["linked", True, None, False, 1],
        ["noted", True, "mine", False, 0],
        ["starred", True, None, True, 0],
    ]


def test_features_of_format_1_get_their_ids(cypher, model):
    cypher("MATCH (f:Feature) WHERE f.key IN $keys REMOVE f.id", keys=model.feature_keys)
    cypher(files.load("migrations/2/feature_ids"))
    found = cypher(
        "MATCH (f:Feature) WHERE f.key IN $keys RETURN f.id AS id ORDER BY id", keys=model.feature_keys
    )
    assert [row["id"] for row in found] == [f"pooled/{at}" for at in range(6)]
