"""The pipeline on a made-up world, whose features are a noisy mixture of its objects."""

import io
from dataclasses import replace

import numpy as np
import pytest

from synsight.ml.bottleneck.concepts import Taxonomy, incidence
from synsight.ml.bottleneck.evaluation import score_model, with_controls
from synsight.ml.bottleneck.fewshot import add_scenes
from synsight.ml.bottleneck.file import load, save
from synsight.ml.bottleneck.pipeline import Encoding, choose_concepts, fit
from synsight.ml.bottleneck.recipes import DEFAULT, PAPER
from synsight.ml.bottleneck.summary import summarise
from synsight.ml.bottleneck.table import ImageTable

OBJECTS = ("bed", "chair", "sofa", "stove", "wall", "statue")
PARENTS = {
    "bed": ["furniture"],
    "chair": ["seat"],
    "sofa": ["seat", "furniture"],
    "seat": ["furniture"],
    "furniture": ["artifact"],
    "stove": ["artifact"],
    "wall": ["partition"],
    "partition": ["artifact"],
    "statue": ["artifact"],
    "artifact": ["whole"],
    "whole": ["entity"],
}
FREQUENCIES = np.array([[0.95, 0.3, 0, 0, 0.8, 0], [0, 0.3, 0, 0.95, 0.8, 0], [0, 0.3, 0.95, 0, 0.8, 0]])
MIXTURE = np.random.default_rng(1).normal(size=(6, 30))


def image(present, random):
    return (present @ MIXTURE + random.normal(size=(len(present), 30))).astype(np.float32)


@pytest.fixture(scope="module")
def world():
    random, labels = np.random.default_rng(0), np.arange(300) % 3
    present = random.random((300, 6)) < FREQUENCIES[labels]
    present[0, 5] = True
    objects = incidence([np.flatnonzero(row).tolist() for row in present], 6)
    splits = np.repeat(["train", "val", "test"], [180, 30, 90])
    scenes = ("bedroom", "kitchen", "lounge")
    table = ImageTable(
        Taxonomy.of(OBJECTS, PARENTS), scenes, objects, np.zeros(300, int), labels, np.arange(300), splits
    )
    return table.take(splits != "test"), table.take(splits == "test"), image(present, random)


@pytest.fixture(scope="module")
def fitted(world):
    return fit(world[0], DEFAULT, lambda *_: Encoding(world[2]))


def names(table, concepts):
    return {table.taxonomy.ids[concept] for concept in concepts}


def test_pruning_drops_rare_redundant_and_vague_concepts(world):
    table = world[0]
    common = {"bed", "chair", "sofa", "seat", "furniture", "stove", "wall"}
    assert names(table, choose_concepts(table, DEFAULT)) == common
    assert names(table, choose_concepts(table, PAPER)) == common | {"artifact"}
    assert "statue" in names(table, choose_concepts(table, replace(PAPER, threshold=1)))


def test_an_ancestor_counts_once_and_only_nearest_ones_get_edges(world, fitted):
    table, heads = world[0], fitted.model.heads
    assert (
        table.counts()[table.taxonomy.ids.index("furniture")]
        == table.objects[:, :3].toarray().any(axis=1).sum()
    )
    assert set(map(tuple, heads.concepts[heads.hierarchy.edges].tolist())) == {
        ("bed", "furniture"),
        ("chair", "seat"),
        ("sofa", "seat"),
        ("seat", "furniture"),
    }


def test_a_cycle_made_by_an_edit_does_no_harm():
    taxonomy = Taxonomy.of(["a", "c"], {"a": ["b"], "b": ["a"], "c": ["a"]})
    assert taxonomy.hierarchy(np.arange(3)).edges.tolist() == [[2, 0], [2, 1]]


def test_no_ancestor_stands_in_for_a_concept_that_is_left_out(world):
    table = world[0].without(world[0].taxonomy.places(["seat"]))
    assert names(table, choose_concepts(table, DEFAULT)) == {"bed", "stove", "wall"}


def test_the_controls_tell_true_explanations_from_leaks(world, fitted):
    training, test, features = world
    result = score_model(fitted.model, features, test, 0)
    # With seven concepts, one shuffle alone scores anywhere from 0.33 to 0.76.
    results = [with_controls(result, fitted, training, test, DEFAULT, seed) for seed in range(3)]
    found = summarise(results, test.scenes)

    assert (found["n"], found["baseline"]) == (3 * 90, pytest.approx(1 / 3))
    assert min(found[f"{name}accuracy"] for name in ("", "binary_", "five_concepts_", "black_box_")) > 0.9
    assert found["shuffled_accuracy"] < 0.6 and found["reasons_annotated"] > 0.5
    assert found["concept_map"] > 0.95 and found["violations"] == 0 < found["violations_before_refinement"]
    assert found["corrected"][0]["accuracy"] == found["accuracy"]


def test_folds_are_stratified_and_hold_each_labelled_image_once(world):
    table = replace(world[0], labels=np.r_[[-1] * 30, world[0].labels[30:]])
    folds = table.folds(5, 0)
    assert (folds[:30] == -1).all() and not np.array_equal(folds, table.folds(5, 1))
    assert np.bincount(3 * folds[30:] + table.labels[30:]).tolist() == [12] * 15
    assert np.bincount(table.folds(90, 0)[30:]).tolist() == [2] * 90


def test_a_scene_can_be_learnt_from_annotations_alone(world):
    training, test, features = world
    lounge = training.labels == 2
    photos = np.arange(len(lounge)) < 100  # those of lounges have no class, and teach only the concepts
    labels, numbers = np.where(lounge & photos, -1, training.labels), np.where(photos, training.photos, -1)
    model = fit(
        replace(training, labels=labels, photos=numbers), DEFAULT, lambda *_: Encoding(features)
    ).model
    assert (
        model.logits(model.heads.scores(features[test.photos[test.labels == 2]])).argmax(axis=1) == 2
    ).mean() > 0.6


def test_a_data_set_that_never_names_a_concept_does_not_deny_it(world):
    training, test, features = world
    second = np.arange(210) >= 60
    objects = training.objects.toarray() & ~np.outer(second, np.array(OBJECTS) == "stove")
    objects = incidence([np.flatnonzero(row).tolist() for row in objects], 6)
    joined = replace(training, objects=objects, annotator=second.astype(int))
    heads = fit(joined, DEFAULT, lambda *_: Encoding(features)).model.heads
    assert heads.scores(features[test.photos[test.labels == 1]])[:, heads.concepts == "stove"].mean() > 0.8


def test_a_saved_model_gives_the_same_scores(world, fitted):
    file, model = io.BytesIO(), fitted.model
    save(model, file)
    file.seek(0)
    loaded = load(file)
    np.testing.assert_array_equal(
        loaded.logits(loaded.heads.scores(world[2])), model.logits(model.heads.scores(world[2]))
    )


def test_a_taught_scene_is_recognised_and_the_others_stay(world, fitted):
    _, test, features = world
    bedsits = image(np.tile([1, 0, 0, 1, 1, 0], (45, 1)), np.random.default_rng(2))
    model = add_scenes(fitted.model, {"bedsit": bedsits[:5]})

    assert (model.logits(model.heads.scores(bedsits[5:])).argmax(axis=1) == 3).mean() > 0.7
    assert (
        model.logits(model.heads.scores(features[test.photos])).argmax(axis=1) == test.labels
    ).mean() > 0.85
    np.testing.assert_array_equal(model.weight[:, :3], fitted.model.weight)
    np.testing.assert_array_equal(add_scenes(model, {"bedsit": bedsits[:5]}).weight, model.weight)


def test_what_is_like_no_training_image_is_unfamiliar(world, fitted):
    familiarity, strangers = fitted.model.familiarity, np.random.default_rng(3).normal(0, 9, (50, 30))
    assert familiarity.unfamiliar(strangers).mean() > 0.6
    assert familiarity.unfamiliar(world[2][world[1].photos]).mean() < 0.15
