import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from synsight.errors import SynsightError
from synsight.graph.records.datasets import dataset_root
from synsight.graph.records.models import load_model
from synsight.graph.records.wiring import load_wiring
from synsight.ml.align.recipes import held_out
from synsight.tasks.evaluate import evaluate
from synsight.tasks.explain import explain_dataset
from synsight.tasks.features.align import train_align
from synsight.tasks.features.score import score
from synsight.tasks.ingest import ingest_images

ANIMAL, FRUIT, UMBRELLA, NOISE, DEAD = range(12, 17)


@pytest.fixture(scope="module")
def aligned(space, add_stripes, zoo):
    return add_stripes("stripes"), train_align(space, "stripes", evidence=[zoo])


@pytest.fixture
def detects(cypher):
    def read(model, feature):
        rows = cypher(
            "MATCH (:Model {name: $model})<-[:OF]-(:Feature {index: $feature})-[d:DETECTS]->(c) "
            "RETURN d {.*, concept: c.name} AS name ORDER BY d.rank DESC",
            model=model,
            feature=feature,
        )
        return {row["name"]["kind"]: row["name"] for row in rows}

    return read


def test_outputs_mean_concepts_and_what_has_none_is_reported(aligned, cypher):
    assert aligned[0]["outputs_without_concept"] == ["qzxv"]
    assert aligned[0]["constant_features"] == [f"pooled {DEAD}"]
    rows = cypher(
        "MATCH (:Model {name: 'stripes'})<-[:OF]-(o:Output {index: 0})-[:MEANS]->(c) "
        "MATCH (o)<-[s:SUPPORTS]-(f) "
        "RETURN c.id AS concept, f.index AS feature, s.weight AS weight ORDER BY s.correlation DESC LIMIT 2"
    )
    assert {tuple(row.values()) for row in rows} == {("zebra.n.01", 0, 1), ("zebra.n.01", ANIMAL, 1)}


def test_features_get_their_planted_names_verified(aligned, detects, space):
    planted = [(0, "specific", "zebra"), (ANIMAL, "general", "placental"), (FRUIT, "general", "edible fruit")]
    for feature, kind, concept in [*planted, (UMBRELLA, "object", "umbrella")]:
        name = detects("stripes", feature)[kind]
        assert (name["concept"], name["verified"], name["dataset"]) == (concept, True, "zoo")
        assert name["auc"] > 0.99 and name["p"] < 0.001 and name["correlation"] > 0.9
    assert detects("stripes", 0)["specific"]["images"] == 6  # of the 12
    assert load_model(space, "stripes").features[0].name.startswith("zebra")


def test_noise_and_a_constant_get_no_name(aligned, detects, space, cypher):
    assert not detects("stripes", DEAD)
    assert not any(name["verified"] for name in detects("stripes", NOISE).values())
    assert [each.name for each in load_model(space, "stripes").features[NOISE:]] == ["pooled 15", "pooled 16"]
    assert aligned[1]["features_without_edge"] == 1
    json.dumps(aligned, allow_nan=False)


def test_top_images_and_vectors_are_in_the_graph(aligned, space, cypher):
    top = cypher(
        "MATCH (:Model {name: 'stripes'})<-[:OF]-(f:Feature)-[r:FIRES_ON]->(i) WHERE f.index IN [1, 16] "
        "RETURN i.name AS name, r.activation AS activation ORDER BY r.rank"
    )
    assert len({row["name"] for row in top}) == 6 and all(row["name"].startswith("giraffe") for row in top)
    assert top == sorted(top, key=lambda row: -row["activation"])
    vectors = load_model(space, "stripes").aligned_embedding
    cypher("CALL db.awaitIndexes()")
    nearest = cypher(
        "MATCH (c:Synset {id: 'zebra.n.01'}) CALL db.index.vector.queryNodes($index, 1, c[$vectors]) "
        "YIELD node RETURN node.index AS feature",
        index=f"{vectors}_Feature",
        vectors=vectors,
    )
    assert nearest == [{"feature": 0}]


def test_aligning_again_changes_nothing(aligned, space, zoo):
    before = load_model(space, "stripes")
    assert train_align(space, "stripes", evidence=[zoo]) == aligned[1]
    assert load_model(space, "stripes") == before


def test_accuracy_matches_classes_by_name_and_predictions_add_up(aligned, space, zoo, cypher):
    result = evaluate(space, "stripes")
    assert (result["accuracy"], result["images"], result["hit1"]) == (1, 144, aligned[1]["hit1"])
    explain_dataset(space, zoo, "stripes")
    [row] = cypher(
        "MATCH (p:Prediction {model: 'stripes'})-[b:BECAUSE]->() WITH p, sum(b.contribution) AS stored "
        "RETURN max(abs(p.logit - p.bias - p.rest - stored)) AS error, count(p) AS count"
    )
    assert row["count"] == 144 and row["error"] < 1e-4


def test_a_concept_with_no_output_is_found(aligned, space, farm):
    table = score(space, "donkey", "stripes", farm)
    assert all("donkey" in row.image for row in table[:6]) and len(table) > 6
    assert table[0].because.split(";")[0] == load_model(space, "stripes").features[ANIMAL].name
    result = evaluate(space, "stripes", farm)
    assert result["accuracy"] is None and result["unseen_auc"] == 1
    assert "first_fold" not in result
    json.dumps(result, allow_nan=False)


def test_without_a_probe_names_are_unverified_and_follow_edits(space, add_stripes, detects, cypher):
    assert add_stripes("bare", probe=None)["images"] == 0
    cypher(
        "MATCH (m:Model {name: 'bare'})<-[:OF]-(f:Feature {index: 0})-[s:SUPPORTS]->(), "
        "(m)<-[:OF]-(o:Output {name: 'otter'}) DELETE s CREATE (f)-[:SUPPORTS {weight: 2}]->(o)"
    )
    train_align(space, "bare", evidence=[])
    assert detects("bare", 0)["specific"] == {
        "kind": "specific",
        "verified": False,
        "status": "untested",
        "rank": 1,
        "concept": "otter",
        "source": "align",
    }
    assert load_model(space, "bare").features[1].name.startswith("giraffe")
    assert load_model(space, "bare").features[1].name.endswith("?")


def test_an_unlabelled_probe_and_a_copied_data_set_verify_nothing_falsely(space, add_stripes, detects, zoo):
    folder = dataset_root(space, zoo)
    ingest_images(space, folder / "labels.csv", "zoo-copy")
    (folder / "flat").mkdir()
    for file in folder.glob("*[01].png"):
        shutil.copy(file, folder / "flat")
    ingest_images(space, folder / "flat", "zoo-flat")
    add_stripes("unlabelled", probe="zoo-flat")
    train_align(space, "unlabelled", evidence=[zoo, "zoo-copy"])
    assert "auc" not in detects("unlabelled", 0)["specific"]
    assert detects("unlabelled", UMBRELLA)["object"]["dataset"] == zoo


def test_the_papers_recipe_on_gradient_edges(space, add_stripes, detects, cli, cypher):
    add_stripes("by-gradient", edges="gradient")
    strengths = load_wiring(space, load_model(space, "by-gradient")).strengths
    assert np.flatnonzero(strengths[0]).tolist() == [0, ANIMAL]
    assert "train align" in cli("score", "dog", "--model", "by-gradient", "--dataset", "zoo", fails=True)
    result = cli(
        "train",
        "align",
        "--model",
        "by-gradient",
        "--recipe",
        "paper",
        "--epochs",
        30,
        "--no-words",
        "--json",
    )
    held = cypher(
        "MATCH (m:Model {name: 'by-gradient'})<-[:OF]-(o:Output)-[:MEANS]->(c) WHERE o.index IN $held "
        "RETURN o[m.aligned_embedding] AS output, c[m.aligned_embedding] AS concept",
        held=held_out(12, 0)[0].tolist(),
    )
    distances = cdist(*([row[side] for row in held] for side in ("output", "concept")))
    assert result["matching"] == "total"
    assert result["hit1_copied"] == np.mean(distances.diagonal() < np.fliplr(distances).diagonal())
    assert list(detects("by-gradient", ANIMAL)) == ["nearest"] and not detects("by-gradient", DEAD)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"share": 0.5}, "--recipe paper"),
        ({"recipe": "paper", "share": 2}, "at most 1"),
        ({"recipe": "paper", "relation": "Likes"}, "IsA, HasA"),
        ({"evidence": ["nowhere"]}, "no data set 'nowhere'"),
    ],
)
def test_bad_settings_are_refused(aligned, space, options, message):
    with pytest.raises(SynsightError, match=message):
        train_align(space, "stripes", **options)


def test_a_model_without_class_names_is_not_aligned(space, add_stripes):
    with pytest.raises(SynsightError, match="13 outputs, not 2"):
        add_stripes("nameless", classes=["a", "b"])
    assert len(add_stripes("nameless", classes=None, probe=None)["outputs_without_concept"]) == 13
    with pytest.raises(SynsightError, match="--classes"):
        train_align(space, "nameless")


def test_stored_arrays_keep_their_names_and_refuse_a_newer_version(aligned, space, tmp_path):
    model = load_model(space, "stripes")
    assert {file.stem for file in model.folder.glob("*.npy")} >= {
        "strengths",
        "agreement",
        "mean",
        "deviation",
    }
    assert {file.stem for file in model.aligned_folder.glob("*.npy")} == {
        *("anchors", "outputs", "features", "feature_vectors", "concepts", "concept_vectors")
    }
    copy = replace(model, folder=shutil.copytree(model.folder, tmp_path / "copy"))
    (copy.folder / "arrays.json").write_text('{"version": 2}')
    with pytest.raises(SynsightError, match="upgrade Synsight"):
        load_wiring(space, copy)
    (copy.folder / "arrays.json").unlink()  # as earlier releases left it
    assert np.array_equal(load_wiring(space, copy).strengths, load_wiring(space, model).strengths)
