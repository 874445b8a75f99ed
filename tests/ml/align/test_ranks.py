from itertools import permutations

import numpy as np
import pytest

from synsight.ml.align.ranks import assigned_hits, hits, ranks


@pytest.mark.parametrize("seed", range(5))
def test_rank_is_the_mean_over_every_way_to_break_ties(seed):
    rng = np.random.default_rng(seed)
    scores, truth = rng.integers(3, size=(6, 5)).astype(float), rng.integers(5, size=6)
    slow = [
        np.mean([sorted(order, key=lambda c: -row[c]).index(answer) + 1 for order in permutations(range(5))])
        for row, answer in zip(scores, truth, strict=True)
    ]
    assert ranks(scores, truth) == pytest.approx(slow)


def test_a_shared_first_place_is_no_hit():
    found = ranks(np.array([[2.0, 2, 0], [3, 1, 0]]), np.array([0, 0]))
    assert (hits(found), hits(found, 2)) == (0.5, 1.0)


@pytest.mark.parametrize("shape", [(5, 5), (4, 6)])
@pytest.mark.parametrize("seed", range(5))
def test_assignment_is_the_best_of_all(shape, seed):
    rng = np.random.default_rng(seed)
    scores, truth = rng.random(shape), rng.permutation(shape[1])[: shape[0]]
    best = max(permutations(range(shape[1]), shape[0]), key=lambda c: scores[range(shape[0]), c].sum())
    assert assigned_hits(scores, truth, seed) == pytest.approx(np.mean(truth == best))


def test_equal_scores_are_assigned_by_chance_and_not_by_order():
    assert assigned_hits(np.zeros((200, 200)), np.arange(200), seed=0) < 0.05


def test_nan_is_never_a_hit():
    with pytest.raises(ValueError, match="NaN"):
        ranks(np.full((2, 2), np.nan), np.arange(2))
