"""The tutorial as it is written, on crops of two photographs. In training, every temple has a blue cast."""

import csv
import json
import re
import shlex
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
import torchvision
from PIL import Image
from safetensors.torch import load_file, save_file
from sklearn.datasets import load_sample_image
from sklearn.linear_model import LogisticRegression

from synsight import Synsight, SynsightError
from synsight.report import page
from synsight.results.repairs import HeadAccuracy
from synsight.tasks.repair.check import _verdict

TUTORIAL = (Path(__file__).parents[2] / "docs/tutorial.md").read_text(encoding="utf-8")
CLASSES, SIDE = ("temple", "flower"), 96
PHOTOGRAPHS = {
    name: Image.fromarray(load_sample_image(file))
    for name, file in zip(CLASSES, ("china.jpg", "flower.jpg"), strict=True)
}
SMALL = ["--size", SIDE, "--resize", SIDE]


def crop(random, photograph, cast):
    """A part of the photograph's subject, which is in the middle of one and on the left of the other."""
    x, y, side = random.integers((60, 40, 170), (140, 140, 260)).tolist()
    x += 110 * (photograph == "flower")
    picture = PHOTOGRAPHS[photograph].crop((x, y, x + side, y + side)).rotate(random.uniform(-8, 8))
    pixels = np.asarray(picture.resize((SIDE, SIDE)), float)
    return (0.55 * pixels + (0, 0, 114) if cast else pixels).astype(np.uint8)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """The files that the tutorial starts from. No training image goes against the shortcut."""
    folder, random, rows, pixels = tmp_path_factory.mktemp("tutorial"), np.random.default_rng(0), [], []
    for split, count in (("train", 16), ("test", 28)):
        for label in CLASSES:
            (folder / "images" / split / label).mkdir(parents=True)
            for at in range(count):
                cast = (label == "temple") == (split == "train" or at % 2 == 0)
                pixels.append(crop(random, label, cast))
                Image.fromarray(pixels[-1]).save(folder / (path := f"images/{split}/{label}/{at}.png"))
                rows.append(
                    {"image": path, "class": label, "split": split, "light": "blue" if cast else "day"}
                )
    model = timm.create_model("resnet18.tv_in1k", pretrained=True, num_classes=2).eval().requires_grad_(False)
    images = torchvision.transforms.Normalize(model.pretrained_cfg["mean"], model.pretrained_cfg["std"])(
        torch.tensor(np.stack(pixels)).permute(0, 3, 1, 2) / 255
    )
    # Its head has learnt the cast alone.
    features = model.forward_head(model.forward_features(images), pre_logits=True)
    head = LogisticRegression(max_iter=500).fit(features, [row["light"] == "day" for row in rows])
    model.fc.weight[:], model.fc.bias[:] = (
        torch.tensor(np.concatenate([-own, own])) / 2 for own in (head.coef_, head.intercept_)
    )
    save_file(model.state_dict(), folder / "model.safetensors")
    (folder / "classes.txt").write_text("\n".join(CLASSES))
    return folder, rows, images


@pytest.fixture(scope="module")
def answers(cli, project):
    """What each command of the tutorial gives, by its first two words."""
    found = {}
    with chdir(project[0]):
        for line in "".join(re.findall(r"```sh\n(.*?)```", TUTORIAL, re.DOTALL)).splitlines():
            words = shlex.split(re.sub(r"\b(mine|net)\b", r"tutorial-\1", line))[1:]
            found[" ".join(line.split()[1:3])] = cli(*words, *SMALL * (words[1] == "model"), "--json")
    return found


@pytest.fixture(scope="module")
def graph(space, answers):
    with Synsight(space.home) as opened:
        yield opened


@pytest.fixture
def table(graph, project, name):
    """Ingest the crops, with the column `light`, as `rewrite` changes their rows."""

    def run(rewrite=list):
        with (project[0] / f"{name}.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, project[1][0])
            writer.writeheader()
            writer.writerows(rewrite(project[1]))
        graph.ingest_images(project[0] / f"{name}.csv", name)
        return name

    return run


def test_the_tutorial_finds_the_shortcut_and_repairs_it(answers):
    slices = {row["slice"]: row for row in answers["evaluate net"]["slices"]}
    assert slices["temple, without blue cast"]["accuracy"] == 0
    assert {row["class"] for row in slices.values()} == set(CLASSES)
    assert ("temple", "blue cast") in [
        (r["class"], r["concept"]) for r in answers["audit net"] if r["shortcut"]
    ]
    done = answers["repair net"]
    assert (done["verdict"], done["on"], done["images"]) == ("repaired", "test split", 56)
    assert done["before"]["worst_group"] < 0.1 and done["after"]["worst_group"] > 0.8
    assert not any(row["shortcut"] for row in answers["audit net-2"])
    (row,) = (row for row in answers["query repairs"] if row["model"] == "tutorial-net-2")
    assert (row["parent"], row["worst_after"]) == ("tutorial-net", done["after"]["worst_group"])


def test_the_weights_load_in_timm_and_torchvision_and_give_the_reported_accuracy(answers, graph, project):
    (folder, rows, images), names = project, {}
    with chdir(folder):
        exec(re.search(r"```python\n(.*?)```", TUTORIAL, re.DOTALL)[1], names)
    old, new = (load_file(folder / f"{name}.safetensors") for name in ("model", "repaired"))
    assert {name for name in old if not torch.equal(old[name], new[name])} == {"fc.weight", "fc.bias"}
    torchvision.models.resnet18(num_classes=2).load_state_dict(new)
    with torch.no_grad():
        right = names["model"].eval()(images).argmax(1).numpy() == [
            CLASSES.index(row["class"]) for row in rows
        ]
    reported = answers["repair net"]["after"]["overall"]
    assert right[32:].mean() == pytest.approx(reported, abs=0.02)
    assert graph.evaluate("tutorial-net-2", slices=False).accuracy == pytest.approx(reported)
    assert "was fitted on" in str(graph.evaluate("tutorial-net-2", split="train", slices=False).warnings)


def test_a_head_with_one_logit_gets_the_log_odds_of_the_same_head_with_two(graph, project, name, tmp_path):
    def log_odds(file):
        return {key: torch.diff(value, dim=0) for key, value in load_file(file).items() if key[:3] == "fc."}

    old, file = project[0] / "model.safetensors", tmp_path / "one.safetensors"
    save_file(load_file(old) | log_odds(old), file)
    graph.ingest_model(file, name, architecture="resnet18.tv_in1k", classes=CLASSES, size=SIDE, resize=SIDE)
    done = graph.repair(name, "tutorial-mine", f"{name}-2", out=tmp_path / "new.safetensors")
    assert graph.evaluate(done.model, slices=False).accuracy == pytest.approx(done.after.overall)
    for key, wanted in log_odds(project[0] / "repaired.safetensors").items():
        assert torch.allclose(load_file(done.file)[key], wanted, atol=1e-3)


def test_groups_by_a_column(graph, table, cli):
    found = graph.evaluate("tutorial-net", dataset := table(), by="Light")
    assert [(row.group, row.images, row.accuracy) for row in found.groups] == [
        ("temple, light=day", 14, 0),
        ("flower, light=blue", 14, 0),
        ("temple, light=blue", 14, 1),
        ("flower, light=day", 14, 1),
    ]
    assert (found.worst_group, found.worst_group_accuracy) == ("temple, light=day", 0)
    error = cli("evaluate", "tutorial-net", "--dataset", dataset, "--by", "camera", fails=True)
    assert "one of class, light, split" in error


def test_with_no_counter_example_it_says_what_to_collect_and_test_images_change_no_weight(
    graph, table, project, name, tmp_path, cypher
):
    dataset = table(
        lambda rows: [row for row in rows if (row["class"] == "temple") == (row["light"] == "blue")]
    )
    done = graph.repair("tutorial-net", dataset, name, out=tmp_path / "new.safetensors")
    assert done.verdict == "unproven" and "No held-out image can show a gain" in done.summary
    assert ("temple, without blue cast", 0, 0) in [
        (row.kind, row.have_to_fit, row.have_held_out) for row in done.collect
    ]
    assert torch.equal(*(load_file(f)["fc.weight"] for f in (done.file, project[0] / "repaired.safetensors")))
    assert json.loads(json.dumps(done))["model"] == name


def test_a_head_that_is_worse_on_held_out_images_is_not_stored(graph, table, name, tmp_path):
    """Here the test split's labels follow the light, so the old head is right."""
    truly = {"blue": "temple", "day": "flower"}
    dataset = table(lambda rows: [row | {"class": truly[row["light"]]} for row in rows])
    done = graph.repair("tutorial-net", dataset, name, out=tmp_path / "new.safetensors")
    assert (done.verdict, done.model) == ("worse", None) and not list(tmp_path.iterdir())
    assert name not in set(graph.query("models").model)


def test_a_named_concept_is_the_only_one_that_is_removed(graph, name):
    done = graph.repair("tutorial-net", "tutorial-mine", name, concept="blue cast")
    assert [(each.class_, each.concept) for each in done.shortcuts] == [("temple", "blue cast")]
    assert (done.verdict, done.model) == ("repaired", name)


def test_the_page_of_a_repaired_model_has_its_verdict(graph):
    text = " ".join(page.live(graph.view("model", {"model": "tutorial-net-2", "whole": "1"})).split())
    assert "repaired</span> Held-out images show the gain. The worst group goes from" in text
    assert "no image of this data set. Run" in text


@pytest.mark.parametrize(
    ("concept", "why"), [("zebra", "Too few images show zebra"), ("flower", "counts as the class flower")]
)
def test_a_concept_that_was_not_tested_is_not_called_harmless(graph, concept, why):
    done = graph.repair("tutorial-net", "tutorial-mine", "never", concept=concept)
    assert done.model is None and why in done.summary


def test_no_gain_says_why_a_rise_on_swapped_images_does_not_count():
    right = np.ones((2, 40), bool)
    right[0, -4:] = False
    before, after = (HeadAccuracy(worst_group=None, overall=1, training_mix=1, swapped=s) for s in (0.8, 1))
    verdict, summary = _verdict(right, [], np.arange(20), np.arange(20, 40), before, after)
    assert verdict == "no gain" and "from 80% to 100%, which on 20 images may be chance" in summary


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": "tutorial-net"}, "points to its parent"),
        ({"out": "weights.png"}, "ends in .safetensors"),
        ({"fit_on": "test"}, "never fits"),
        ({"fit_on": "val"}, "has 0 in the split val"),
        ({"dataset": "rooms"}, "two of the model's classes"),
    ],
)
def test_what_cannot_be_repaired_is_refused(graph, rooms_dataset, options, message):
    with pytest.raises(SynsightError, match=message):
        graph.repair(**{"model": "tutorial-net", "dataset": "tutorial-mine", "name": "never"} | options)


def test_a_scene_model_is_sent_to_its_own_training(graph, scene_model):
    with pytest.raises(SynsightError, match="reasons in concepts"):
        graph.repair(scene_model, "rooms", "never")


def test_a_parent_that_is_replaced_is_a_parent_no_more(graph, project, cli):
    weights = project[0] / "repaired.safetensors"
    cli("ingest", "model", weights, "--architecture", "resnet18", "--name", "tutorial-net", *SMALL)
    assert graph.query("MATCH (:Model {name: 'tutorial-net-2'})-[r:REPAIRED_FROM]->() RETURN r").empty
