"""One template for every kind of model: each is a source of activations and a head."""

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

from synsight import Synsight, SynsightError
from synsight.graph.records.datasets import images_on_disk
from synsight.graph.records.models import load_model
from synsight.tasks.predictor import load_predictor

SCENES = ["bedroom", "kitchen", "street"]
KINDS = ["bottleneck", "linear", "hidden layer", "arrays with weights", "arrays with logits"]
PLAIN = {"size": 96, "resize": 96, "mean": 0.5, "std": 0.5}


@pytest.fixture(scope="module")
def graph(space, rooms_dataset):
    with Synsight(space.home) as opened:
        yield opened


@pytest.fixture(scope="module")
def drawings(rooms):
    files = sorted(rooms.glob("*/*.png"))
    pixels = torch.tensor(np.stack([np.asarray(Image.open(file)) for file in files])).permute(0, 3, 1, 2)
    return files, pixels / 127.5 - 1, torch.tensor([SCENES.index(file.parent.name) for file in files])


@pytest.fixture(scope="module")
def body():
    torch.manual_seed(0)
    layers = nn.Conv2d(3, 24, 8, stride=8), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten()
    return nn.Sequential(*layers).requires_grad_(False)


def fitted(head, features, labels):
    optimiser = torch.optim.Adam(head.parameters(), 0.05)
    for _ in range(300):
        optimiser.zero_grad()
        nn.functional.cross_entropy(head(features), labels).backward()
        optimiser.step()
    return head.requires_grad_(False)


@pytest.fixture(scope="module", params=KINDS)
def model(request, graph, drawings, body):
    """The name of a model that tells the drawings apart, and its own head if it was made outside Synsight."""
    if request.param == "bottleneck":
        yield request.getfixturevalue("scene_model"), None
        return
    (files, pixels, labels), name = drawings, f"every {request.param}"
    torch.manual_seed(0)
    hidden = request.param == "hidden layer"
    head = nn.Sequential(nn.Linear(24, 16), nn.ReLU(), nn.Linear(16, 3)) if hidden else nn.Linear(24, 3)
    head = fitted(head, features := body(pixels), labels)
    if request.param.startswith("arrays"):
        arrays = {"images": [file.name for file in files], "activations": features, "classes": SCENES}
        weights = request.param.endswith("weights")
        arrays |= {"weight": head.weight, "bias": head.bias} if weights else {"logits": head(features)}
        graph.ingest_arrays(arrays, name, dataset="rooms")
    else:
        network = nn.Sequential(body, head)
        graph.ingest_model(network, name, classes=SCENES, probe="rooms", **PLAIN | {"mean": [0.5] * 3})
    yield name, head
    graph.remove_model(name)


def test_contributions_add_up_to_the_logits_of_both_classes(graph, model):
    files = [image.source for image in images_on_disk(graph, "rooms")]
    (verdicts,) = load_predictor(graph, load_model(graph, model[0])).predict(files)
    logits = np.take_along_axis(verdicts.logits, verdicts.classes, 1)
    assert verdicts.bias + verdicts.contributions.sum(2) == pytest.approx(logits, abs=1e-3)
    assert (logits[:, 0] == verdicts.logits.max(1)).all()


def test_activations_are_the_models_own(graph, model, drawings, body):
    (name, head), (files, pixels, labels) = model, drawings
    found = graph.activations(name, files)
    assert found.outputs == SCENES and found.activations.shape == (90, len(found.features))
    assert (found.logits.argmax(1) == labels.numpy()).mean() > 0.9
    if head:
        assert found.activations == pytest.approx(body(pixels).numpy(), abs=1e-4)
        assert found.logits == pytest.approx(head(body(pixels)).numpy(), abs=1e-2)


def test_setting_a_feature_gives_what_the_head_would_and_stores_nothing(
    graph, model, drawings, body, snapshot
):
    (name, head), (files, pixels, _) = model, drawings
    before = graph.explain(files[40], name).iloc[0]
    strongest, stored = before.reasons[0], snapshot("prediction/")
    after = graph.explain(files[40], name, {strongest.feature: 0}).iloc[0]
    assert strongest.feature not in [reason.feature for reason in after.reasons]
    assert after.prediction != before.prediction or after.logit < before.logit
    assert snapshot("prediction/") == stored
    if head:
        features = body(pixels[40:41])
        features[0, int(strongest.feature.partition("/")[2])] = 0
        assert after.logit == pytest.approx(float(head(features).max()), abs=1e-2)
    with pytest.raises(SynsightError, match=r"no (concept|feature) 'unicorn'"):
        graph.explain(files[40], name, {"unicorn": 0})


def test_it_goes_from_explaining_to_a_report(graph, model, drawings, tmp_path):
    name, head = model
    if head:
        assert graph.train_align(name, evidence="rooms").features == 24
    assert graph.explain_dataset("rooms", name).correct.mean() > 0.9
    assert graph.evaluate(name, split="all").accuracy > 0.8
    assert len(graph.query("why", model=name, image=str(drawings[0][0]), limit=2)) == 2
    findings = graph.audit(name)
    assert set(findings["class"]) <= set(SCENES)
    assert any("of each of 3 classes" in note for note in findings.attrs["warnings"])
    assert graph.card(drawings[0][0], name).width > 1000
    assert graph.report(name, tmp_path / "report.html").cards == 12
