import numpy as np
import pytest

from synsight.ml.confusion import ROWS, confusion
from synsight.ml.scoring import MultiLabel, SingleLabel


def test_single_label_figures_by_hand():
    scores = SingleLabel(np.array([0, 0, 0, 1, -1, 1]), "multiclass")
    scores.add(np.array([0, 1]), np.log([[3.0, 1], [3, 1]]))
    scores.add(np.array([2, 3, 4]), np.log([[1.0, 3], [1, 3], [1, 3]]))  # The last image is unreadable.
    rows = np.flatnonzero(scores.scored)
    found = scores.summary(rows)
    assert rows.tolist() == [0, 1, 2, 3] and np.flatnonzero(scores.wrong).tolist() == [2]
    assert [found[name] for name in ("accuracy", "baseline", "balanced_accuracy", "calibration_error")] == (
        pytest.approx([0.75, 0.75, 5 / 6, 0])
    )
    assert [(row["class"], row["missed"], row["precision"]) for row in scores.classes(rows)] == [
        (0, 1, 1),
        (1, 0, 0.5),
    ]


def test_a_multi_label_output_is_scored_only_where_its_truth_is_known():
    truth, known = np.array([[1], [0], [1], [0]], bool), np.array([[1], [1], [1], [0]], bool)
    scores = MultiLabel(np.array([1]), truth, known)
    scores.add(np.arange(4), np.array([[9, 3.0], [9, 1], [9, -1], [9, 5]]))
    found = scores.summary(np.flatnonzero(scores.scored))
    assert (found["mean_average_precision"], found["macro_f1"]) == pytest.approx(((1 + 2 / 3) / 2, 0.5))
    assert scores.refutes(np.array([0, 1, 1, 3]), np.array([1, 1, 0, 1])).tolist() == [
        False,
        True,
        False,
        False,
    ]


def test_the_matrix_has_the_worst_classes_and_its_rows_add_up():
    """Pairs of classes are often confused, class 58 is always wrong, and class 59 has the most errors."""
    truth = np.repeat(np.arange(60), [10] * 59 + [200])
    winners = np.where(np.arange(len(truth)) % 10 < 3, truth ^ 1, truth)
    winners[truth == 58], winners[truth == 59] = np.arange(30, 40), [*range(40), *[59] * 160]
    matrix = confusion(truth, winners)
    assert len(matrix.labels) == ROWS and matrix.labels[0] == 58 and 59 in matrix.labels
    assert matrix.counts.sum(axis=1).tolist() == np.bincount(truth)[matrix.labels].tolist()
    for label, row in zip(matrix.labels, matrix.counts, strict=True):
        assert (
            row[:-1].tolist() == np.bincount(winners[truth == label], minlength=60)[matrix.answers].tolist()
        )
