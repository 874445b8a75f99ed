import itertools

import numpy as np
import pytest
from scipy import optimize

from synsight.ml.bottleneck.counterfactual import smallest_counterfactual
from synsight.ml.bottleneck.hierarchy import Hierarchy


def random_hierarchy(random, size):
    """Most concepts have one parent, and some two or none."""
    edges = {
        (child, random.integers(child))
        for child in range(1, size)
        for _ in range(random.choice([0, 1, 1, 2]))
    }
    return Hierarchy(size, np.array(sorted(edges), dtype=int).reshape(-1, 2))


def differences(hierarchy):
    """[edges, concepts]: multiplying scores by it gives child less parent."""
    return np.eye(hierarchy.size)[hierarchy.edges[:, 0]] - np.eye(hierarchy.size)[hierarchy.edges[:, 1]]


@pytest.mark.parametrize("seed", range(5))
def test_projection_is_the_nearest_point_that_violates_nothing(seed):
    random = np.random.default_rng(seed)
    hierarchy, scores = random_hierarchy(random, 40), random.random((6, 40), dtype=np.float32)
    rule = differences(hierarchy)
    slow = [row - rule.T @ optimize.nnls(rule.T, row)[0] for row in scores]  # Moreau's decomposition

    projected = hierarchy.project(scores)

    assert hierarchy.violations(scores).any() and not hierarchy.violations(projected).any()
    np.testing.assert_allclose(projected, slow, atol=1e-4)
    np.testing.assert_array_equal(hierarchy.project(scores[2:3]), projected[2:3])
    np.testing.assert_array_equal(hierarchy.project(projected), projected)


def test_penalty_reaches_the_minimum_of_equation_5():
    chain = Hierarchy(12, np.array([(child, child - 1) for child in range(1, 12)]))
    cases = [(chain, np.linspace(0.1, 0.9, 12))]  # here the minimum leaves a violation
    for random in map(np.random.default_rng, range(3)):
        cases.append((random_hierarchy(random, 12), random.random(12)))

    for hierarchy, scores in cases:
        rule, size = differences(hierarchy), hierarchy.size
        slow = optimize.minimize(
            lambda v, scores=scores, size=size: np.linalg.norm(v[:size] - scores) + v[size:].sum(),
            np.r_[np.full(size, 0.5), np.ones(len(rule))],
            constraints=optimize.LinearConstraint(np.hstack([-rule, np.eye(len(rule))]), 0),
            bounds=optimize.Bounds(0, 1),
            tol=1e-10,
        )
        refined = hierarchy.penalise(scores[None].astype(np.float32))[0]
        assert np.linalg.norm(refined - scores) + (rule @ refined).clip(0).sum() == pytest.approx(
            slow.fun, abs=1e-3
        )
    assert chain.violations(chain.penalise(cases[0][1][None])).any()


def test_a_correction_raises_ancestors_and_lowers_kinds():
    furniture, seat, chair, bed = range(4)
    hierarchy = Hierarchy(4, np.array([(seat, furniture), (chair, seat), (bed, furniture)]))
    scores = np.array([0.5, 0.4, 0.3, 0.2])

    assert hierarchy.correct(scores, {chair: 1}).tolist() == [1, 1, 1, 0.2]
    assert hierarchy.correct(scores, {seat: 0, bed: 0.7}).tolist() == [0.7, 0, 0, 0.7]
    assert hierarchy.correct(scores, {}).tolist() == scores.tolist()


def test_no_smaller_change_flips_the_answer():
    sizes = set()
    for random in map(np.random.default_rng, range(30)):
        hierarchy = random_hierarchy(random, 7)
        scores = hierarchy.project(random.random((1, 7), dtype=np.float32))[0]
        weight, bias = random.normal(size=(7, 3)), np.array([random.uniform(1, 5), 0, 0])
        winner = (scores @ weight + bias).argmax()
        flips = (
            change
            for count in range(1, 6)
            for concepts in itertools.combinations(range(7), count)
            for values in itertools.product((0.0, 1.0), repeat=count)
            for change in [dict(zip(concepts, values, strict=True))]
            if not any(hierarchy.above[a, b] and change[a] > change[b] for a in change for b in change)
            and (hierarchy.correct(scores, change) @ weight + bias).argmax() != winner
        )
        slow, fast = next(flips, {}), smallest_counterfactual(scores, weight, bias, hierarchy) or {}

        assert len(fast) == len(slow)
        assert not fast or (hierarchy.correct(scores, fast) @ weight + bias).argmax() != winner
        sizes.add(len(fast))
    assert sizes >= {0, 1, 2, 3}
