"""Binary and multi-label networks, from evaluate to the report and a card."""

import re

import numpy as np
import pytest
from PIL import Image
from scipy.special import expit
from torch import nn

from synsight.tasks.audit import audit
from synsight.tasks.card import draw_card
from synsight.tasks.evaluate import evaluate
from synsight.tasks.explain import explain
from synsight.tasks.features.align import train_align
from synsight.tasks.ingest import ingest_images
from synsight.tasks.report import report

# Each image's bright channels and its objects. The network finds a cat in red, a dog in green and a horse in
# blue. So it misses one cat, and gives one dog too many.
IMAGES = [
    *[((0,), "cat"), ((1,), "dog"), ((0, 1), "cat|dog"), ((0, 1, 2), "cat|dog|horse"), ((), "tree")] * 2,
    ((2,), "cat|horse"),
    ((0, 1), "cat"),
]


@pytest.fixture(scope="module")
def tagger(space, paint, add_network, tmp_path_factory):
    root = tmp_path_factory.mktemp("tags")
    rows = [f"{paint(root / f'{at}.png', *each[0]).name},{each[1]}" for at, each in enumerate(IMAGES)]
    (root / "labels.csv").write_text("\n".join(["image,objects", *rows]))
    ingest_images(space, root / "labels.csv", "heads-tags", overwrite=True)
    add_network("heads-tagger", 10 * np.eye(3), -5.0, [nn.Sigmoid()], probe="heads-tags")
    train_align(space, "heads-tagger", evidence=())
    return "heads-tagger", root


def test_each_output_of_a_multi_label_model_is_scored_against_the_objects(space, tagger):
    found = evaluate(space, tagger[0])
    assert (found["images"], found["accuracy"], found["baseline"]) == (12, 10 / 12, 3 / 12)
    assert {row["class"]: row["f1"] for row in found["classes"]} == pytest.approx(
        {"cat": 14 / 15, "dog": 12 / 13, "horse": 1}
    )
    assert found["chance_average_precision"] == pytest.approx((8 + 6 + 3) / 36)


def test_a_multi_label_report_has_no_competition_and_marks_its_errors(space, tagger, tmp_path):
    report(space, tagger[0], out := tmp_path / "report.html")
    text = out.read_text(encoding="utf-8")
    assert "mean average precision" in text
    assert "Confusion matrix" not in text and "runner-up" not in text
    assert sorted(re.findall(r"wrong: the label is ([^<]*)", text)) == ["cat", "cat, horse"]
    assert text.count("none of its labels; this is the nearest") == 2
    draw_card(space, explain(space, [tagger[1] / "4.png"], tagger[0])[0], tmp_path / "card.png")
    assert Image.open(tmp_path / "card.png").width == 1440


def test_a_binary_model_has_its_own_confidence_and_is_never_cleared(
    space, paint, add_network, tmp_path, monkeypatch
):
    """Wolves are known by a blue that nothing names, and one husky has it too."""
    for at in range(6):
        paint(tmp_path / "set/wolf" / f"{at}.png", 2)
        paint(tmp_path / "set/husky" / f"{at}.png", 0 if at else 2)
    ingest_images(space, tmp_path / "set", "heads-wolves")
    model = add_network("heads-binary", [[-2, 0, 2]], classes=("husky", "wolf"))
    colours = np.array([np.asarray(Image.open(file)).mean((0, 1)) for file in tmp_path.glob("set/*/*")]) / 255
    confidence = expit(2 * abs(colours[:, 2] - colours[:, 0])).mean()
    found = evaluate(space, model, "heads-wolves")
    assert (found["accuracy"], found["baseline"]) == (11 / 12, 0.5)
    assert found["calibration_error"] == pytest.approx(11 / 12 - confidence, abs=0.01)

    audit(space, model, "heads-wolves")
    out = tmp_path / "report.html"
    assert report(space, model, out).dataset == "heads-wolves"
    untold = "Cannot tell for 2 classes: husky (only 6 images), wolf (only 6 images)."
    assert untold in out.read_text(encoding="utf-8")

    monkeypatch.setattr("synsight.tasks.views.audit.MOST_FINDINGS", 1)
    report(space, model, out)
    assert untold in out.read_text(encoding="utf-8")
