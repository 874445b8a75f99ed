"""Splits of logits over regions, against networks whose evidence is known."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from torch import nn

from synsight.extract import run
from synsight.extract.attribution import Question, splits
from synsight.extract.images import ImageFile, inspect
from synsight.extract.load import classifier, head
from synsight.extract.network import Preprocessing
from synsight.ml.attribution import corrected, cropped, share_out, spread, worth_checking

THIRDS = np.repeat([[0, 1, -1]], 3, axis=0)  # two regions and an unnamed part, side by side
PLAIN = Preprocessing(48, 48, "squash", "nearest", (0.5,) * 3, (0.5,) * 3)


class Colours(nn.Module):
    """Its three logits rise with the amounts of red, green and blue."""

    def __init__(self, tail):
        super().__init__()
        self.tail, self.patches = tail, nn.Sequential(nn.Conv2d(3, 3, 4, 4, bias=False), nn.ReLU())
        self.hidden, self.head = nn.Linear(3, 3, bias=False), nn.Linear(3, 3)
        self.requires_grad_(False)
        self.patches[0].weight[:] = torch.eye(3)[..., None, None] / 16
        self.hidden.weight[:], self.head.weight[:] = 2 * torch.eye(3), 9 * torch.eye(3)
        self.head.bias[:] = 0.5

    def forward(self, images):
        cells = self.patches(images)
        if self.tail == "attention":
            return self.head((cells.flatten(2) * cells.flatten(2).softmax(2)).sum(2))
        pooled = cells.mean((2, 3))
        return self.head(self.hidden(pooled).relu() if self.tail == "hidden" else pooled)


@pytest.fixture
def flag(tmp_path):
    """A dull green third, a bright red one, and a grey one."""
    colours = np.array([[(0, 200, 0), (255, 0, 0), (128, 128, 128)]], np.uint8)
    Image.fromarray(colours).resize((48, 48), Image.Resampling.NEAREST).save(tmp_path / "flag.png")
    return next(inspect([tmp_path / "flag.png"], tmp_path))


@pytest.mark.parametrize("tail", ["linear", "hidden", "attention", "onnx"])
def test_each_class_gets_its_logit_from_the_region_of_its_colour(tail, flag, tmp_path):
    model = Colours(tail).eval()
    if tail == "onnx":
        torch.onnx.export(model, (torch.zeros(1, 3, 48, 48),), model := tmp_path / "net.onnx", dynamo=False)
    network = classifier(model, folder=tmp_path / "net", home=tmp_path, preprocessing=PLAIN)
    right, wrong = splits(network, tmp_path, [Question(flag, THIRDS), Question(flag, THIRDS, 2)], few=True)
    (batch,) = run.activations(network, [flag], tmp_path)
    red, green, _ = (batch.logits[0] - 0.5).tolist()
    assert (right.classes, wrong.classes) == ([0, 1], [0, 2])
    assert right.estimated == (tail in ("hidden", "attention"))
    assert right.parts == pytest.approx(np.array([[0, red], [green, 0]]), abs=0.04 * red)
    assert wrong.parts[1] == pytest.approx([0, 0], abs=0.04 * red)
    assert right.heat[:, 19:37].sum() / right.heat.sum() == pytest.approx(1, abs=0.06)


def test_an_exact_split_adds_up_and_leaves_the_activations_cached(tiny, sources, tmp_path, monkeypatch):
    settings = Preprocessing(128, 144)
    network = classifier(tiny(), folder=tmp_path / "net", home=tmp_path, preprocessing=settings)
    gone = ImageFile(tmp_path / "gone.png", "0" * 64)
    files = [gone, *sources[:5]]
    none, *found = splits(network, tmp_path, (Question(file, THIRDS + 1) for file in files), few=False)
    monkeypatch.setattr("synsight.extract.records.compute", None)
    (batch,) = run.activations(network, files[1:], tmp_path)
    assert none is None
    for split, logits in zip(found, batch.logits - head(network, tmp_path)[1], strict=True):
        assert not split.estimated
        assert split.parts.sum(1) == pytest.approx(logits[split.classes], abs=1e-4)


def test_regions_follow_the_crop_and_its_padding():
    grid = np.arange(8).reshape(2, 4)
    assert cropped(grid, (0.25, 0.5, 0.75, 1), (1, 2)).tolist() == [[5, 6]]
    assert cropped(grid, (0, -0.5, 0.25, 1.5), (4, 1)).ravel().tolist() == [-1, 0, 4, -1]


@given(st.integers(0, 99), st.integers(4, 80), st.integers(4, 80), st.floats(-20, 20))
def test_no_evidence_is_lost_or_made_up(seed, height, width, total):
    random = np.random.default_rng(seed)
    cells, grid = random.normal(size=(height, width)), random.integers(-1, 3, (56, 56))
    assert spread(cells, grid).sum() == pytest.approx(cells.sum())
    assert spread(-cells, grid) == pytest.approx(-spread(cells, grid))
    assert share_out(random.normal(size=4), random.dirichlet([1] * 4), total).sum() == pytest.approx(total)


def test_regions_that_stand_in_for_each_other_share_the_logit_by_area():
    assert share_out(np.zeros(2), np.array([0.9, 0.1]), 8) == pytest.approx([6, 2])


def test_only_regions_that_could_be_the_strongest_are_masked():
    assert worth_checking(np.array([1.0, -8.0, 4.0]), 3).tolist() == [1, 2]
    assert worth_checking(np.array([5.0]), 3).tolist() == worth_checking(np.zeros(0), 3).tolist() == []


def test_masking_overrules_the_cells_and_keeps_their_sum():
    parts = corrected(np.array([4.0, 4.0]), np.array([1, 0]), np.array([5.0, 1.0]))
    assert parts == pytest.approx([2.5, 5.5])
