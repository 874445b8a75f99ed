"""Each fast routine beside a slow one written from its formula, or beside scikit-learn's."""

import numpy as np
import pytest
import torch
from scipy import optimize, sparse, special
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import f1_score

from synsight.ml.bottleneck import ridge
from synsight.ml.bottleneck.calibration import platt, soft_f1
from synsight.ml.bottleneck.finetune import PATIENCE, finetune
from synsight.ml.bottleneck.layer import Examples, fit_layer, thin


@pytest.fixture
def logits_and_truth():
    random = np.random.default_rng(0)
    truth = random.random((400, 4)) < [0.02, 0.1, 0.5, 0.9]
    return (2 * truth + random.normal(size=truth.shape) - 3).astype(np.float32), truth


@pytest.fixture
def examples():
    random = np.random.default_rng(0)
    inputs = (random.random((300, 12)) < 0.3).astype(np.float32)
    labels = (4 * inputs[:, :3] + random.gumbel(size=(300, 3))).argmax(axis=1)
    return Examples(inputs, labels, random.uniform(0.5, 2, 300), 3)


def test_platt_scaling_is_maximum_likelihood(logits_and_truth):
    logits, truth = logits_and_truth
    for x, true, fast in zip(logits.T, truth.T, np.transpose(platt(logits, truth)), strict=True):
        target = np.where(true, (true.sum() + 1) / (true.sum() + 2), 1 / ((~true).sum() + 2))

        def loss(v, x=x, target=target):
            return (np.logaddexp(0, v[0] * x + v[1]) - target * (v[0] * x + v[1])).sum()

        np.testing.assert_allclose(fast, optimize.minimize(loss, [0, 0]).x, atol=5e-3)


def test_a_head_that_is_wrong_or_constant_gives_the_base_rate(logits_and_truth):
    logits, truth = logits_and_truth
    for useless in (-logits, np.zeros_like(logits)):
        slope, offset = platt(useless, truth)
        assert not slope.any()
        np.testing.assert_allclose(special.expit(offset), truth.mean(axis=0), atol=0.005)


def test_soft_f1_moves_each_threshold_towards_the_best_f1(logits_and_truth):
    logits, truth = logits_and_truth

    slope, offset = soft_f1(logits, truth)

    for column, true, found in zip(logits.T, truth.T, (slope * logits + offset).T, strict=True):
        best = max(
            f1_score(true, column > threshold) for threshold in np.quantile(column, np.arange(50) / 50)
        )
        assert f1_score(true, found > 0) > best - 0.05 or true.sum() < 20


def test_ridge_predicts_each_image_as_if_it_were_left_out(monkeypatch):
    monkeypatch.setattr(ridge, "PENALTIES", (0.5,))
    random = np.random.default_rng(0)
    features, truth = random.normal(3, 2, (30, 50)).astype(np.float32), random.random((30, 2)) < 0.4
    x = (features - features.mean(0)) / (features.std(0) + 0.1 * features.std(0).mean())
    slow = Ridge(0.5 * (x**2).sum(1).mean())

    weight, bias, held_out = ridge.fit_ridge(features, truth)

    np.testing.assert_allclose(features @ weight + bias, slow.fit(x, truth).predict(x), atol=1e-4)
    for row in range(30):
        slow.fit(np.delete(x, row, 0), np.delete(truth, row, 0))
        np.testing.assert_allclose(held_out[row], slow.predict(x[[row]])[0], atol=1e-4)


@pytest.mark.parametrize("l1", [0.0, 3.0])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_scene_layer_is_logistic_regression(examples, l1, form):
    slow = LogisticRegression(
        C=1 / (l1 + 1), l1_ratio=l1 / (l1 + 1), solver="saga", tol=1e-6, max_iter=2000, random_state=0
    )
    slow.fit(examples.inputs, examples.labels, examples.weights)

    given = Examples(form(examples.inputs), examples.labels, examples.weights, 3)
    weight, _ = fit_layer(given, l1=l1, l2=1.0, tolerance=1e-9)

    np.testing.assert_allclose(weight, slow.coef_.T, atol=0.02)
    assert (weight == 0).any() == bool(l1)


def test_thinning_keeps_the_inputs_that_matter(examples):
    weight, _ = thin(examples, fit_layer(examples), 1, np.ones(12))
    assert np.argwhere(weight).tolist() == [[0, 0], [1, 1], [2, 2]]


@pytest.mark.parametrize("agree", [True, False])
def test_fine_tuning_stops_when_validation_stops_improving(agree):
    class Brightness(torch.nn.Linear):
        def forward(self, pictures):
            return super().forward(pictures.float().mean((1, 2)) / 10 - 12)

    def picture(row):
        return np.full((10, 14, 3), 250 * (row % 2), np.uint8)

    held_out, network = np.arange(40) >= 32, Brightness(3, 2)
    for parameter in network.parameters():
        torch.nn.init.zeros_(parameter)
    labels = (np.arange(40) + (held_out & (not agree))) % 2

    losses = finetune(network, picture, labels, held_out, side=8, seed=0, most_epochs=9)

    assert (len(losses), np.argmin(losses)) == ((9, 8) if agree else (1 + PATIENCE, 0))
    logits = network.cpu()(torch.tensor(np.stack([picture(row) for row in range(32, 40)])))
    assert torch.nn.functional.cross_entropy(logits, torch.tensor(labels[32:])).item() == pytest.approx(
        min(losses), abs=0.01
    )
