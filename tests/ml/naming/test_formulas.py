import numpy as np
import pytest
from scipy import sparse

from synsight.ml.naming.formulas import Formulas, choose, correlations
from synsight.ml.naming.judge import Judge

IMAGES = 1200


def named(features, shows):
    """Choose on the even images and judge on the odd ones."""
    features, presence = features.astype(np.float32), sparse.csr_array(shows.astype(np.float32))
    formulas = choose(features[::2], presence[:, ::2], np.arange(len(shows)))
    return Judge(features[1::2], presence[:, 1::2])(formulas)


def one_class_each(classes, images=IMAGES):
    return np.eye(classes, dtype=bool)[np.arange(images) // 2 % classes].T


@pytest.mark.parametrize("seed", range(3))
def test_the_choice_is_that_of_least_squares_refitted_at_each_step(seed):
    rng = np.random.default_rng(seed)
    shows = (rng.random((12, 2000)) < 0.3) * rng.uniform(0.5, 1, (12, 2000))
    shows[1] = np.maximum(shows[1], shows[0] * (rng.random(2000) < 0.5))
    feature = (np.array([3, 1, 2]) @ shows[[0, 1, 7]] + rng.normal(size=2000)).astype(np.float32)[:, None]
    presence = sparse.csr_array(shows.astype(np.float32))
    found = choose(feature, presence, np.arange(12))
    assert found.concepts.tolist() == [[0, 7, 1]]
    design = np.c_[shows[[0, 7, 1]].T, np.ones(2000)]
    weights = np.linalg.lstsq(design, feature[:, 0] / feature.std())[0]
    assert found.weights[0] == pytest.approx(weights[:3], abs=1e-3)
    expected = np.corrcoef(design @ weights, feature[:, 0])[0, 1]
    assert correlations(found, feature, presence) == pytest.approx([expected], abs=1e-4)


def test_a_wide_feature_is_not_named_after_the_narrow_class_that_has_the_best_auc():
    classes = one_class_each(60)
    wide = classes[:20].any(0)
    feature = wide + 0.3 * classes[0] + np.random.default_rng(0).normal(0, 0.1, IMAGES)
    verdict = named(feature[:, None], np.vstack([classes, wide]))
    assert (verdict.formulas.concepts[0, 0], verdict.status[0, 0]) == (60, "verified")


def test_a_name_that_misses_most_top_images_is_mixed_however_significant():
    classes = one_class_each(100)
    noise = np.random.default_rng(0).normal(0, 0.2, (2, IMAGES))
    verdict = named((np.stack([classes[:2].any(0), classes[10:40].any(0)]) + noise).T, classes)
    assert set(verdict.formulas.concepts[0]) == {0, 1, -1} and verdict.holds[0] == 1
    assert verdict.has("verified").tolist() == [True, False]
    assert verdict.status[1].tolist() == ["mixed"] * 3 and (verdict.auc[1] > 0.75).all()


def test_an_exception_is_a_not_term_and_what_is_merely_absent_is_none():
    classes = one_class_each(20)
    dog = classes[:8].any(0)
    feature = (dog & ~classes[0]) - 0.5 * classes[19] + np.random.default_rng(0).normal(0, 0.1, IMAGES)
    verdict = named(feature[:, None], np.vstack([classes, dog]))
    assert verdict.formulas.concepts.tolist() == [[20, 0, -1]] and verdict.formulas.weights[0, 1] < 0
    assert verdict.status[0, :2].tolist() == ["verified", "excluded"]


def test_what_most_images_show_does_not_hold_by_being_common():
    rng = np.random.default_rng(0)
    common = rng.random((1, IMAGES)) < 0.85
    assert named(common.T + rng.normal(size=(IMAGES, 1)), common).status[0, 0] == "mixed"


def test_a_feature_that_seldom_fires_is_named_and_a_constant_is_not():
    classes, rng = one_class_each(10), np.random.default_rng(0)
    features = np.c_[
        (classes[3] & (rng.random(IMAGES) < 0.3)) | (rng.random(IMAGES) < 0.005), np.ones(IMAGES)
    ]
    verdict = named(features * 0.1, classes)
    assert verdict.formulas.concepts[:, 0].tolist() == [3, -1]
    assert verdict.has("verified").tolist() == [True, False]


@pytest.mark.parametrize(("classes", "images"), [(2, 40), (2, 1200), (3, 200), (10, 200), (300, 1200)])
def test_shuffled_activations_verify_nothing(classes, images):
    """Activations have heavy tails, so a few images can make a high correlation."""
    rng, shows = np.random.default_rng(0), one_class_each(classes, images)
    features = np.exp(shows.T @ rng.normal(size=(classes, 300)) + rng.normal(size=(images, 300)))
    assert not named(rng.permutation(features), shows).has("verified").any()


@pytest.mark.parametrize(("classes", "least", "most"), [(2, 0, 0.05), (3, 0, 0.05), (50, 0.5, 1)])
def test_a_name_is_verified_only_if_it_beats_shuffled_names(classes, least, most):
    """Each of 300 features has its own random mean in each class, so with few classes any name may fit."""
    rng, shows = np.random.default_rng(0), one_class_each(classes)
    features = (shows.T @ rng.normal(size=(classes, 300)) + rng.normal(0, 0.5, (IMAGES, 300))).astype("f4")
    own = named(features, shows)
    assert least <= own.has("verified").mean() <= most
    order = rng.permutation(300)
    judge = Judge(features[1::2], sparse.csr_array(shows[:, 1::2].astype(np.float32)))
    assert (
        judge(Formulas(own.formulas.concepts[order], own.formulas.weights[order])).has("verified").mean()
        < 0.02
    )
