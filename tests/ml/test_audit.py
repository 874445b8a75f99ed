import numpy as np
import pytest
from PIL import Image, ImageFilter
from sklearn.datasets import load_sample_image

from synsight.ml.audit.evidence import LEVEL, association, effect_of, log_odds
from synsight.ml.audit.looks import LOOKS, measure, with_look
from synsight.ml.audit.subject import with_enclosed
from synsight.ml.audit.swaps import Picture, swap
from synsight.ml.audit.things import Reading
from synsight.ml.regions.segments import GRID

NAMES = [look.name for look in LOOKS]
SUBJECT, CONTEXT, ELSE = range(3)


def box(top, left, side):
    mask = np.zeros((GRID, GRID), bool)
    mask[top : top + side, left : left + side] = True
    return mask


def picture(number, subject, context):
    """Each pixel's first channel says which picture it is from, and its second what it shows."""
    roles = np.where(subject, SUBJECT, np.where(context, CONTEXT, ELSE))
    pixels = np.stack([np.full_like(roles, number), roles, roles * 0], -1).astype(np.uint8)
    return Picture(pixels, subject, context & ~subject)


def origins(pixels):
    return {(int(number), int(role)) for number, role, _ in pixels.reshape(-1, 3)}


def test_a_background_is_swapped_behind_the_subject_and_no_other_subject_comes_along():
    everywhere = np.ones((GRID, GRID), bool)
    host, donor = picture(0, box(20, 20, 12), everywhere), picture(1, box(10, 10, 30), everywhere)
    present, absent = swap(host, donor, picture(2, box(5, 25, 25), box(40, 0, 10)), behind=True)
    assert origins(present) == {(0, SUBJECT), (1, CONTEXT)}
    assert origins(absent) == {(0, SUBJECT), (2, ELSE)}
    assert (present[host.subject] == host.pixels[host.subject]).all()


def test_a_small_thing_differs_only_in_its_place_and_the_hosts_own_goes():
    subject = box(20, 20, 16)
    host, donor = picture(0, subject, box(45, 45, 8)), picture(1, subject, box(2, 2, 10))
    present, absent = swap(host, donor, picture(2, subject, box(2, 2, 10)), behind=True)
    assert not (present != absent).any(2)[~box(1, 1, 12)].any()
    assert (present[donor.context][:, :2] == (1, CONTEXT)).all()
    assert CONTEXT not in absent[..., 1]


def test_what_lies_within_the_subject_is_part_of_it():
    grid = box(10, 10, 30) * 1 + box(20, 20, 5) * 1 + box(0, 45, 11) * 3
    reading = Reading(grid, np.bincount(grid.ravel()) / grid.size, *[np.empty(0)] * 3)
    assert with_enclosed(reading, np.arange(4) == 1).tolist() == [False, True, True, False]


@pytest.mark.parametrize("name", ["red cast", "blue cast", "greyscale", "darkness", "blur"])
def test_adding_a_look_raises_its_measure_by_that_much(name):
    at, pixels = NAMES.index(name), load_sample_image("china.jpg")[::2, ::2] // 2 + 40
    amount = 2 * LOOKS[at].least
    rise = measure(with_look(pixels, LOOKS[at], amount))[at] - measure(pixels)[at]
    assert 0.8 * amount < rise < 1.7 * amount


def test_a_green_lawn_is_no_cast_and_a_soft_background_no_blur():
    pixels = load_sample_image("china.jpg")
    lawn, soft = pixels.copy(), np.array(Image.fromarray(pixels).filter(ImageFilter.GaussianBlur(8)))
    lawn[200:], soft[100:350, 50:300] = (40, 160, 40), pixels[100:350, 50:300]
    for name, changed in (("green cast", lawn), ("blur", soft)):
        at = NAMES.index(name)
        assert measure(changed)[at] - measure(pixels)[at] < LOOKS[at].least


def test_log_odds_are_against_all_other_outputs_unless_none_compete():
    logits = np.log([[0.5, 0.3, 0.2]]) + 7
    assert log_odds(logits, 1, multilabel=False) == pytest.approx(np.log(0.3 / 0.7))
    assert log_odds(logits, 1, multilabel=True) == logits[0, 1]


def test_a_context_is_suspected_with_no_counter_example_or_with_balanced_images():
    random, members = np.random.default_rng(0), np.arange(80) < 40
    balanced = np.arange(80) % 2
    odds = 4 * members + 2 * balanced + random.normal(size=80)
    amounts = np.stack([members, balanced, random.random(80), ~members, np.zeros(80)], 1)
    assert (association(amounts, members, odds) >= 1).tolist() == [True, True, False, False, False]


def test_chance_is_seldom_significant_even_where_swaps_share_a_donor():
    random, donors = np.random.default_rng(0), np.arange(64) % 6
    rises = (random.normal(size=6)[donors] + 0.2 * random.normal(size=64) for _ in range(400))
    assert np.mean([effect_of(np.zeros(64), each, donors, 1, 1).p < LEVEL for each in rises]) < LEVEL / 2


def test_a_shortcut_changes_answers_and_survives_the_correction():
    donors, rises = np.arange(32) // 2, 1 + np.random.default_rng(0).normal(size=32)
    some, none = (np.arange(32) % 3 == 0) * 1.0, np.zeros(32)
    assert effect_of(some, rises, donors, 3, 10).confirmed
    assert effect_of(none, rises, donors, 3, 10).slight
    doubtful = effect_of(some, rises, donors, 3, 10**6)
    assert not doubtful.confirmed and not doubtful.slight
    assert not effect_of(none[:8], rises[:8], donors[:8], 3, 10).slight  # too few swaps to clear it
