from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from synsight.ml.align.pearson import Contributions, Pearson
from synsight.ml.align.unseen import hit_curve
from synsight.ml.naming.auc import aucs, p_value, percentiles
from synsight.ml.naming.halves import halves
from synsight.ml.naming.verification import verify


def slow_pearson(x, y):
    x, y = x.astype(float) - x.astype(float).mean(), y.astype(float) - y.astype(float).mean()
    return (x * y).sum() / np.sqrt((x * x).sum() * (y * y).sum())


def slow_auc(values, positives):
    negatives = np.delete(values, positives)
    return np.mean([(a > b) + (a == b) / 2 for a in values[positives] for b in negatives])


@given(st.lists(st.integers(1, 59), max_size=5, unique=True), st.sampled_from([0, 1e4]), st.integers(0, 99))
def test_streamed_correlation_is_the_formula_however_it_is_cut_and_merged(cuts, offset, seed):
    rng = np.random.default_rng(seed)
    features = (rng.normal(size=(60, 4)) + offset).astype(np.float32)
    logits = (features - offset) @ rng.normal(size=(4, 3)).astype(np.float32)
    workers = [Pearson.empty(4, 3) for _ in range(3)]
    for rows in np.split(rng.permutation(60), sorted(cuts)):
        workers[rng.integers(3)].merge(Pearson.of(features[rows], logits[rows]))
    for other in workers[1:]:
        workers[0].merge(other)
    expected = [[slow_pearson(logit, feature) for feature in features.T] for logit in logits.T]
    assert workers[0].correlation() == pytest.approx(np.array(expected), abs=1e-6)
    assert workers[0].features()[1] == pytest.approx(features.astype(float).std(0))


def test_what_is_constant_correlates_with_nothing():
    features = np.stack([np.arange(9), np.zeros(9), np.full(9, 0.1)], 1).astype(np.float32)
    pearson = Pearson.of(features, features[:, [0, 2]])
    assert pearson.correlation().tolist() == [[1, 0, 0], [0, 0, 0]]
    assert pearson.features()[1][1:].tolist() == [0, 0]


def test_contributions_are_averaged_over_the_images_that_an_output_led():
    first, second = Contributions.empty(1, 3), Contributions.empty(1, 3)
    first.add(np.array([[0, 1]]), np.array([[[2.0], [5.0]]]))
    second.add(np.array([[1, 0]]), np.array([[[1.0], [6.0]]]))
    first.merge(second)
    assert first.mean().tolist() == [[4], [3], [0]]


@given(st.lists(st.integers(0, 4), min_size=4, max_size=20), st.integers(1, 3))
def test_auc_counts_pairs_with_ties_as_half(values, count):
    values, positives = np.array(values, float), np.arange(count)
    ranked = percentiles(values[:, None])
    shows = sparse.csr_array((np.arange(len(values)) < count)[None].astype(np.float32))
    assert aucs(ranked, shows)[0, 0] == pytest.approx(slow_auc(values, positives), abs=1e-5)


@pytest.mark.parametrize("positives", [[59], [50, 58], [20, 45, 57], [3, 30, 31]])
def test_p_is_near_that_of_every_permutation(positives):
    ranked = percentiles(np.arange(60.0)[:, None])[:, 0]
    exact = np.mean([sum(each) >= sum(positives) for each in combinations(range(60), len(positives))])
    assert p_value(ranked, np.array(positives)) == pytest.approx(exact, rel=0.15)


def test_one_lucky_image_of_a_rare_feature_is_not_significant():
    values = np.r_[np.zeros(90), np.arange(1, 11)]
    assert p_value(percentiles(values[:, None])[:, 0], np.array([90])) == pytest.approx(0.1)


@pytest.mark.parametrize("count", [2, 30, 150])
def test_p_keeps_its_level_on_sparse_noise(count):
    ranked = percentiles(np.maximum(np.random.default_rng(0).normal(size=(200, 600)) - 1.5, 0))
    assert np.mean([p_value(column, np.arange(count)) <= 0.05 for column in ranked.T]) < 0.07


def test_correction_is_benjamini_hochberg():
    adjusted, status = verify(np.array([0.01, 0.04, np.nan, 0.03, 0.5]))
    assert adjusted == pytest.approx([0.04, 0.16 / 3, np.nan, 0.16 / 3, 0.5], nan_ok=True)
    assert status.tolist() == ["verified", "refuted", "untested", "refuted", "refuted"]
    assert verify(np.array([np.nan]))[1].tolist() == ["untested"]


def test_halves_follow_content_split_each_class_and_count_copies_once():
    hashes, labels = [f"{n:02}" for n in range(20)] + ["00"], list("abcd" * 5 + "a")

    def split(hashes, labels, most=99):
        return [sorted(hashes[at] for at in half) for half in halves(hashes, labels, most, 0)]

    choosing, verifying = split(hashes, labels)
    assert sorted(choosing + verifying) == hashes[:20]
    assert split(hashes[::-1], labels[::-1]) == [choosing, verifying]
    for half in split(hashes, labels, most=8):
        assert sorted(labels[int(each)] for each in half) == list("abcd")


def test_hit_curve_is_the_active_share_of_the_nearest():
    near, active = np.array([0.1, 0.9, -np.inf, 0.5]), np.array([[True, True, True, False]])
    assert hit_curve(near, active, 4) == pytest.approx([1, 1 / 2, 2 / 3, 2 / 4])
