import numpy as np

from synsight.ml.groups import partition
from synsight.ml.slices import Rule, failing_slices

WORDS = 80


def search(seed, error_rate):
    """Two classes of 200 images, each of which shows a tenth of the words."""
    random = np.random.default_rng(seed)
    areas, labels = 0.2 * (random.random((400, WORDS)) < 0.1), np.repeat([0, 1], 200)
    wrong, choosing = random.random(400) < error_rate(areas > 0, labels), np.arange(400) % 2 == 0
    allowed = dict.fromkeys((0, 1), np.arange(WORDS) != 9)
    return failing_slices(areas, labels, wrong - 0.5, choosing, allowed), choosing


def test_a_slice_is_named_by_its_words_and_measured_on_images_that_did_not_choose_it():
    (found,), choosing = search(
        0, lambda shows, labels: np.where(shows[:, [3, 7]].any(1) & labels, 0.9, 0.02)
    )
    assert (found.output, set(found.rule.words), found.rule.shown) == (1, {3, 7}, True)
    assert len(set(choosing[found.inside])) == 1 and len(found.inside) + len(found.outside) == 100


def test_a_slice_may_be_what_images_lack():
    (found,), _ = search(0, lambda shows, labels: np.where(~shows[:, 5] & labels, 0.95, 0))
    assert found.rule == Rule((5,), False)


def test_errors_that_no_allowed_word_explains_seldom_give_a_slice():
    found = [search(seed, lambda shows, _: np.where(shows[:, 9], 0.9, 0.15))[0] for seed in range(40)]
    assert sum(map(bool, found)) <= 3


def test_groups_partition_the_rows():
    labels, places = np.array([1, 0, 1, 1, 0]), np.array([5, 5, 2, 5, 5])
    assert [own.tolist() for own in partition(np.arange(4), labels, places)] == [[1], [2], [0, 3]]
    assert partition(np.arange(0), labels, places) == []
