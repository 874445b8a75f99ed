import numpy as np
import pytest
from scipy import sparse

from synsight.ml.audit import DOUBT, Answers, Detectors, Reliance, Tally


def detectors(members, outputs, hidden=False):
    return Detectors(sparse.csr_array(members), hidden, np.full(len(members), -1), np.full(outputs, -1))


def tally_of(activations, weight, members, truth, hidden=False, batch=7):
    logits = activations @ weight
    classes = np.argsort(-logits, axis=1)[:, :2]
    margins = -np.diff(np.take_along_axis(logits, classes, axis=1))[:, 0]
    tally = Tally(detectors(members, weight.shape[1], hidden))
    for rows in np.array_split(np.arange(len(logits)), -(-len(logits) // batch)):
        contributions = activations[rows, None] * weight.T[classes[rows]]
        winners = classes[rows, 0]
        given, leads = contributions[:, 0], contributions[:, 0] - contributions[:, 1]
        answers = Answers(np.arange(len(rows)), winners, given, margins[rows], leads)
        tally.add_images(activations[rows])
        tally.add_answers(rows, activations[rows], answers, winners != truth[rows])
    return tally, classes


def test_figures_match_switching_the_features_off():
    random = np.random.default_rng(0)
    activations, weight = random.random((60, 12)) ** 3, random.normal(size=(12, 3))
    members, truth = np.eye(4)[np.arange(12) % 4], random.integers(3, size=60)
    tally, classes = tally_of(activations, weight, members, truth)
    reliances = list(tally.reliances())
    assert any(0 < each.errors < each.wrong.sum() for each in reliances)
    for reliance in reliances:
        own, features = classes[:, 0] == reliance.output, members[:, reliance.concept] > 0
        without = np.take_along_axis((activations * ~features) @ weight, classes, axis=1)
        speaks = (activations * weight[:, reliance.output])[:, features].max(axis=1) > 0
        rests = own & speaks & (without[:, 1] > without[:, 0])
        assert set(reliance.rows[: reliance.resting]) == set(np.flatnonzero(rests))
        assert reliance.errors == (rests & (truth != reliance.output)).sum()
        assert (reliance.wrong == (truth[reliance.rows] != reliance.output)).all()
        excess = (activations[own].mean(0) - activations[~own].mean(0)).clip(0)
        evidence = weight[:, reliance.output].clip(0) * excess
        assert reliance.share == pytest.approx(evidence[features].sum() / evidence.sum(), abs=1e-5)
        gap = activations[own].mean(0) - activations[~own].mean(0)
        assert reliance.separation == pytest.approx(max(0, gap[features].mean()), abs=1e-5)
        assert reliance.predictions == own.sum()


def test_what_every_image_has_is_no_evidence():
    activations = np.array([[1.0, 1, 0], [1, 0, 1]] * 4)
    weight = np.array([[5.0, 5], [1, 0], [0, 1]])
    tally, _ = tally_of(activations, weight, np.eye(3), np.array([0, 1] * 4))
    assert [(each.output, each.concept, each.share) for each in tally.reliances()] == [(0, 1, 1), (1, 2, 1)]


@pytest.mark.parametrize(("firing", "seen"), [(1, False), (3, False), (4, True)])
def test_one_shared_hidden_feature_does_not_show_its_concept(firing, seen):
    activations = np.zeros((30, 7))
    activations[:2, :firing], activations[2:, 6] = 1, 1
    weight, members = np.eye(7)[:, [0, 6]], np.eye(2)[[0] * 6 + [1]]
    first = next(tally_of(activations, weight, members, np.zeros(30), hidden=True)[0].reliances())
    assert (first.output, first.concept, first.share, first.seen) == (0, 0, 1, seen)


def test_a_feature_named_after_a_class_counts_for_that_class_as_nothing_else():
    ball_and_bat = sparse.csr_array(np.array([[1.0, 1], [0, 1]]))
    named = Detectors(ball_and_bat, True, owners=np.array([0, -1]), selves=np.array([0, -1]))
    assert named.total(np.array([[5.0, 2], [5, 2]]), np.array([0, 1])).tolist() == [[5, 2], [5, 7]]


def test_evidence_from_features_with_no_name_is_measured():
    tally, _ = tally_of(
        np.array([[1.0, 3]]), np.array([[1.0, 0], [1, 0]]), np.array([[1.0], [0]]), np.zeros(1)
    )
    assert tally.unnamed_share() == 0.75


def test_no_image_or_no_concept_gives_no_reliance():
    assert not list(Tally(detectors(np.eye(2), 2)).reliances())
    assert not list(tally_of(np.eye(2), np.eye(2), np.zeros((2, 0)), np.arange(2))[0].reliances())


def test_suspicion_grows_with_errors_and_images_and_never_falls_on_a_kind():
    def suspicion(predictions=20, errors=0, relation="context", loose=False):
        return Reliance(
            0, 0, 0.5, 0.8, True, predictions, np.arange(20), np.arange(20) < errors, 20
        ).suspicion(relation, loose)

    assert suspicion(predictions=2) < suspicion() < suspicion(errors=5) < suspicion(errors=20) < 1
    assert suspicion(relation="part") < suspicion(relation="part", loose=True) < suspicion()
    assert [name for name in DOUBT if not suspicion(relation=name)] == ["kind"]
