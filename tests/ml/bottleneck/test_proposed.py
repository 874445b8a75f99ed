"""Concepts that a model labelled, on a made-up world. Its one annotated object tells only the first class."""

import io
from dataclasses import replace

import numpy as np
import pytest

from synsight.ml.bottleneck.checks import fit_of_words, objects_suffice
from synsight.ml.bottleneck.concepts import Taxonomy, incidence
from synsight.ml.bottleneck.evaluation import score_model, with_controls
from synsight.ml.bottleneck.fewshot import add_scenes, reasons_of
from synsight.ml.bottleneck.file import load, save
from synsight.ml.bottleneck.labelling import label_like, label_relative
from synsight.ml.bottleneck.parts import label_choices, label_colours
from synsight.ml.bottleneck.pipeline import Encoding, fit
from synsight.ml.bottleneck.proposed import ModelLabels
from synsight.ml.bottleneck.recipes import DEFAULT
from synsight.ml.bottleneck.summary import summarise
from synsight.ml.bottleneck.table import ImageTable

WORDS = ("bed", "crib", "stove", "cooker", "sofa", "lamp", "ghost", "kitchen")
PARENTS = {"crib": ["bed"]}
LABELS = np.arange(300) % 3


@pytest.fixture(scope="module")
def world():
    random = np.random.default_rng(0)
    bed, stove, sofa = (at == LABELS for at in range(3))
    lamp, ghost, crib = random.random(300) < 0.4, random.random(300) < 0.4, bed & (random.random(300) < 0.5)
    features = np.stack([bed, crib, stove, sofa, lamp], axis=1) @ random.normal(size=(5, 30))
    features = (features + 0.5 * random.normal(size=features.shape)).astype(np.float32)
    said = np.stack([lamp, crib, stove, stove, sofa, lamp, ghost, stove & ~lamp], axis=1)  # wrong about beds
    labels = ModelLabels(
        np.array(WORDS),
        np.arange(210),
        said[:210].astype(np.float32),
        np.full(len(WORDS), "model"),
        np.ones(len(WORDS)),
        np.zeros(len(WORDS), bool),
        Taxonomy.of(WORDS, PARENTS),
        random.normal(size=(210, 8)),
    )
    table = ImageTable(
        Taxonomy.of(["bed"], {}),
        ("bedroom", "kitchen", "lounge"),
        incidence([[0] * int(own) for own in bed], 1),
        np.zeros(300, int),
        LABELS,
        np.arange(300),
        np.repeat(["train", "test"], [210, 90]),
        {"kitchen": {"kitchen"}},
    )
    return table.take(np.arange(210)), table.take(np.arange(210, 300)), Encoding(features, proposed=labels)


@pytest.fixture(scope="module")
def fitted(world):
    return fit(world[0], DEFAULT, lambda *_: world[2])


def test_people_win_and_only_recognisable_telling_distinct_words_join_them(world, fitted):
    heads = fitted.model.heads
    assert dict(zip(heads.concepts, heads.labelled_by, strict=True)) == {"bed": "people"} | dict.fromkeys(
        ("crib", "stove", "sofa", "kitchen"), "model"
    )
    scores = heads.scores(world[2].features[210:])
    assert ((scores[:, 0] > 0.5) == (LABELS[210:] == 0)).all() and (scores[:, 1] <= scores[:, 0]).all()

    file = io.BytesIO()
    save(fitted.model, file)
    assert load(io.BytesIO(file.getvalue())).heads.labelled_by.tolist() == heads.labelled_by.tolist()


def test_a_word_of_the_users_stays_though_it_tells_no_class(world):
    encoding = replace(world[2], proposed=replace(world[2].proposed, asked=np.array(WORDS) == "lamp"))
    assert "lamp" in fit(world[0], DEFAULT, lambda *_: encoding).model.heads.concepts


def test_no_class_is_its_own_reason_trained_or_taught(world, fitted):
    model = fitted.model
    assert model.weight[model.heads.concepts == "kitchen", 1] <= 0
    lesson = {"nursery": world[2].features[:210][world[2].proposed.values[:, 1] > 0][:5]}
    crib = model.heads.concepts == "crib"
    assert add_scenes(model, lesson).weight[crib, 3] > 0
    assert add_scenes(model, lesson, {"nursery": {"crib"}}).weight[crib, 3] == 0


def test_a_taught_scene_has_only_reasons_that_its_images_show(world, fitted):
    cribs = world[2].features[:210][world[2].proposed.values[:, 1] > 0][:5]
    for features, reasons in ((cribs, ["crib"]), (np.zeros_like(cribs), [])):
        model = add_scenes(fitted.model, {"new": features})
        assert reasons_of(model, model.heads.scores(features), 3)[:1] == reasons


def test_the_controls_set_the_words_beside_random_ones(world, fitted):
    training, test, encoding = world
    result = score_model(fitted.model, encoding.features, test, 0)
    found = summarise([with_controls(result, fitted, training, test, DEFAULT, 0)], test.scenes)

    assert found["five_concepts_accuracy"] > 0.95 > 0.8 > found["random_words_accuracy"]
    assert found["corrected"][-1]["accuracy"] >= found["accuracy"] and found["concepts_tested"] == 1
    checked = fit_of_words(training, encoding, fitted.model.heads.concepts, DEFAULT)
    assert (checked.n, checked.words > 0.95, checked.random_words < 0.8) == (70, True, True)


def test_objects_suffice_only_where_they_tell_the_classes_apart(world):
    training, features = world[0], world[2].features
    assert not objects_suffice(training, features, DEFAULT)
    assert objects_suffice(training.take(training.labels < 2), features, DEFAULT)


def test_a_colour_is_not_given_for_a_texts_own_pull():
    cosines = np.zeros((4, 2, 2))
    cosines[:2, :, 0] = cosines[2:, :, 1] = 0.03
    cosines[:, 1] += [0.02, -0.02]  # enough for the first colour to win in every image
    assert (label_colours(cosines)[:, 1] > 0.5).tolist() == [[True, False]] * 2 + [[False, True]] * 2


def test_of_two_opposites_one_holds_and_of_two_shades_both_may():
    cosines = np.array([[0.101, 0.1, 0.05]])
    assert (label_choices(cosines, overlapping=False) > 0.5).tolist() == [[True, False, False]]
    assert (label_choices(cosines, overlapping=True) > 0.5).tolist() == [[True, True, False]]


def test_relative_labels_take_the_upper_cluster_or_a_given_share():
    scores = np.r_[np.zeros(16), np.ones(4)][:, None] + np.linspace(0, 0.1, 20)[:, None]
    assert (label_relative(scores) > 0.5).sum() == 4
    assert (label_relative(scores, np.array([0.5])) > 0.5).sum() == 10


def test_examples_outweigh_a_word_that_says_nothing(world):
    features, cosines = world[2].features, np.random.default_rng(1).normal(size=210)
    found = label_like(features[:210], features[212:227:3], cosines) > 0.5
    assert (found == (LABELS[:210] == 2)).mean() > 0.9
