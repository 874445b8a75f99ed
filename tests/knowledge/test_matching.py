from pathlib import Path
from types import SimpleNamespace

import pytest

from synsight.graph.records.datasets import Image
from synsight.graph.records.models import Output
from synsight.knowledge.matching import ClassLink, match_classes, matching_notes, unmatched


def named(*names):
    return [Output(str(at), name) for at, name in enumerate(names)]


def match(outputs, *labels):
    return match_classes(False, outputs, dict.fromkeys(labels, ClassLink(None)))


@pytest.mark.parametrize(
    ("label", "doubtful", "output", "confidence", "matches"),
    [
        ("automobile", False, "car", 0.9, True),
        ("wrecked car", True, "car", 0.9, False),
        ("automobile", False, "new car", 0.5, False),
        ("wrecked car", True, "new car", 0.5, False),
        ("new cars", True, "new car", 0.5, True),
    ],
)
def test_a_concept_matches_only_where_both_names_wholly_mean_it(label, doubtful, output, confidence, matches):
    outputs = [Output("0", output, "car.n.01", confidence=confidence)]
    found = match_classes(False, outputs, {label: ClassLink("car.n.01", doubtful)})
    assert found == ({label: 0} if matches else {})


def test_names_match_whatever_their_layout_but_keep_their_signs():
    outputs = named("Sooty albatross", "Chuck-will's-widow", "A+", "1-2")
    labels = ("003.Sooty_Albatross", "ChuckWillsWidow", "A-", "12")
    assert match(outputs, *labels) == {"003.Sooty_Albatross": 0, "ChuckWillsWidow": 1}


def test_a_correction_tells_a_class_from_an_output_of_its_name():
    bird = [Output("0", "kite", "kite.n.04", "n01608432")]
    assert match_classes(False, bird, {"kite": ClassLink("kite.n.03")}) == {"kite": 0}
    assert match_classes(False, bird, {"kite": ClassLink("kite.n.03", corrected=True)}) == {}


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("0 1 2 3", [0, 1, 2, 3]),
        ("1 2 3 4", [0, 1, 2, 3]),
        ("00 1.0 3", [0, 1, 3]),
        ("1 2 3", []),  # these may count from 0 or from 1
        ("0 1 2 3 4", []),
        ("0 1 2 7", []),
        ("0 1", []),  # too few to be this model's classes
        ("0 1 2 other", []),
    ],
)
def test_class_numbers_match_by_position_only_where_they_fit(labels, expected):
    assert list(match(named("a", "b", "c", "d"), *labels.split()).values()) == expected


def test_outputs_named_by_numbers_match_by_name():
    assert match(named("1", "10", "2"), "1", "02", "3") == {"1": 0, "02": 2}


def test_the_user_is_told_of_numbers_and_of_unmatched_classes():
    model = SimpleNamespace(bottleneck=False, outputs=named("cat", "dog"))

    def images(*labels):
        return [Image(str(at), Path(), None, label=label) for at, label in enumerate(labels)]

    mixed = images("cat", "emu", "fox", "fox", None)
    assert list(unmatched(model, mixed).items()) == [("fox", 2), ("emu", 1)]
    assert "not scored (3): fox (2), emu (1)" in matching_notes(model, mixed)[0]
    assert "class 1 is 'cat'" in matching_notes(model, images("1", "2"))[0]
    assert matching_notes(model, images("cat")) == []


def test_the_only_other_class_is_the_negative_of_one_logit():
    outputs = named("not wolf", "wolf")
    assert match(outputs, "wolf", "husky") == {"wolf": 1, "husky": 0}
    assert (
        match(outputs, "wolf", "husky", "fox") == match(named("fox", "wolf"), "wolf", "husky") == {"wolf": 1}
    )
    assert match(outputs, "not wolf", "husky") == {"not wolf": 0}
    assert match(outputs, "fox", "husky") == {}
