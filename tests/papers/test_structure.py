from itertools import product

import numpy as np
import pytest

from synsight.ml.align.ranks import hits, ranks
from synsight.papers.dbp15k import structure, structure_links
from synsight.papers.dbp15k.structure import match_structure, sinkhorn
from synsight.papers.dbp15k.structure_evidence import relation_counts
from synsight.papers.dbp15k.structure_links import Links, Pairs, squares

SIDE = 400


@pytest.fixture(scope="module")
def twins():
    """Two samples of one graph, under unrelated names: triples and the true pairs."""
    rng = np.random.default_rng(0)
    whole = rng.integers([SIDE, 6, SIDE], size=(4 * SIDE, 3))
    pairs, relations = rng.permutation(2 * SIDE).reshape(-1, 2), rng.permutation(12).reshape(-1, 2)
    parts = [whole[rng.random(len(whole)) < 0.8].T for _ in range(2)]
    named = [
        np.c_[pairs[h, side], relations[r, side], pairs[t, side]] for side, (h, r, t) in enumerate(parts)
    ]
    return np.vstack(named), pairs


@pytest.fixture
def small():
    """Links among nodes 0 to 5 and among 6 to 11, and some possible matches."""
    half = np.random.default_rng(0).integers([6, 2, 6], size=(2, 25, 3))
    links = Links.of(12, np.vstack([half[0], half[1] + np.array([6, 2, 6])]))
    return links, Pairs(np.array([0, 1, 2, 4]), np.array([6, 8, 7, 11]), np.array([1, 0.9, 0.6, 0.7]))


def hit1(matches, pairs):
    return hits(ranks(matches[pairs[:, 0]].toarray(), pairs[:, 1]))


@pytest.mark.parametrize("listed", [True, False])
def test_two_samples_of_a_graph_are_matched(twins, listed):
    triples, pairs = twins
    matches = match_structure(2 * SIDE, triples, pairs[:80], np.sort(pairs[80:], None) if listed else None)
    assert hit1(matches, pairs[80:]) > 0.9
    assert hit1(matches, pairs[:80]) == 1
    assert matches.sum(1).max() <= 1 + 1e-9


def test_false_seeds_match_nothing(twins):
    """Neither the ids nor the list of candidates give the answers away."""
    triples, pairs = twins
    seeds = np.c_[pairs[:80, 0], np.roll(pairs[:80, 1], 1)]
    assert hit1(match_structure(2 * SIDE, triples, seeds, pairs[80:].ravel()), pairs[80:]) < 0.05


def test_the_order_of_ids_and_rows_does_not_matter(twins):
    triples, pairs = twins
    rng = np.random.default_rng(1)
    name = rng.permutation(2 * SIDE)
    renamed = rng.permutation(np.c_[name[triples[:, 0]], 11 - triples[:, 1], name[triples[:, 2]]])
    first = match_structure(2 * SIDE, triples, pairs[:80]).toarray()
    second = match_structure(2 * SIDE, renamed, name[pairs[:80]]).toarray()
    assert second[np.ix_(name, name)] == pytest.approx(first, abs=0.02)


def test_relations_tell_apart_nodes_with_the_same_neighbours():
    """Each of 30 known nodes has two leaves, by different relations. Ten of them have known leaves."""
    hub = np.arange(30)
    half = np.vstack([np.c_[hub, 0 * hub + relation, hub + 30 * (relation + 1)] for relation in (0, 1)])
    pairs = np.arange(180).reshape(2, 90).T
    known = (pairs[:, 0] < 30) | (pairs[:, 0] % 30 < 10)
    matches = match_structure(180, np.vstack([half, half + np.array([90, 2, 90])]), pairs[known])
    assert hit1(matches, pairs[~known]) == 1


def test_nodes_that_nothing_tells_apart_share_the_probability():
    triples = np.array([[0, 0, 1], [0, 0, 2], [3, 1, 4], [3, 1, 5]])
    leaves = match_structure(6, triples, np.array([[0, 3]])).toarray()[1:3, 4:]
    assert 0 < leaves.min() == leaves.max() <= 0.5


@pytest.mark.parametrize(("edges", "seeds"), [(0, 0), (0, 5), (50, 0), (None, SIDE)])
def test_with_nothing_to_go_on_only_the_seeds_are_matched(twins, edges, seeds):
    triples, pairs = twins
    assert match_structure(2 * SIDE, triples[:edges], pairs[:seeds]).sum() == seeds


def test_squares_are_those_of_a_plain_loop(small):
    links, pairs = small
    pool = np.array([-1, 0, 0, 1, 1, 0] * 2)
    slow = [
        (pair, left, right)
        for pair, left, right in product(range(4), *[range(len(links.source))] * 2)
        if (links.source[left], links.source[right]) == (pairs.left[pair], pairs.right[pair])
        and pool[links.target[left]] == pool[links.target[right]] != structure.SEED
    ]
    assert slow
    assert sorted(zip(*squares(links, pairs, pool), strict=True)) == slow


def test_squares_stay_within_their_limit(small, monkeypatch):
    everything = len(squares(*small, np.zeros(12, int))[0])
    monkeypatch.setattr(structure_links, "MOST_SQUARES", everything - 1)
    assert 0 < len(squares(*small, np.zeros(12, int))[0]) < everything


def test_relation_counts_are_those_of_a_plain_loop(small):
    links, pairs = small
    chance = np.zeros((12, 12))
    chance[pairs.left, pairs.right] = pairs.probability
    slow = np.zeros((links.relations, links.relations))
    for (a, r, i), (b, s, j) in product(
        zip(links.source, links.relation, links.target, strict=True), repeat=2
    ):
        slow[r, s] += chance[a, b] * chance[i, j]
    assert slow.any()
    assert relation_counts(links, pairs).toarray() == pytest.approx(slow)


def test_sinkhorn_gives_each_node_one_match_and_survives_huge_evidence():
    pairs = Pairs(np.array([0, 0, 1, 1]), np.array([2, 3, 2, 3]), np.ones(4))
    never = np.full(4, -30.0)
    # Both rows prefer column 2. With odds ratio 4, the diagonal gets sqrt(4) / (1 + sqrt(4)).
    found = sinkhorn(pairs, np.log([8, 1, 2, 1]), never, steps=50)
    assert found == pytest.approx(np.array([2, 1, 1, 2]) / 3, abs=1e-3)
    assert sinkhorn(pairs, np.array([9e3, 2e3, 2e3, 5e3]), never, steps=50) == pytest.approx([1, 0, 0, 1])
