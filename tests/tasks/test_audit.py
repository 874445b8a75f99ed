"""Crops of one photograph in two classes. One class has a blue border, by which a network knows it."""

import csv
import io
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from PIL import Image, ImageDraw
from sklearn.datasets import load_sample_image
from torch import nn

from synsight.cli import main
from synsight.errors import SynsightError
from synsight.extract.network import Preprocessing
from synsight.graph.records.datasets import images_on_disk
from synsight.graph.records.models import load_model
from synsight.report.audits import describe_findings
from synsight.tasks.api import Synsight
from synsight.tasks.audit import audit, investigate

CLASSES, COUNT, DATASET = ["dahlia", "daisy"], 14, "audit-flowers"


def crop(random, framed):
    (x, y), side = random.integers((60, 0), (200, 60)).tolist(), int(random.integers(280, 360))
    image = Image.fromarray(load_sample_image("flower.jpg")).crop((x, y, x + side, y + side))
    image = image.rotate(90 * int(random.integers(4))).resize((224, 224))
    if framed:
        ImageDraw.Draw(image).rectangle((0, 0, 223, 223), outline="blue", width=int(random.integers(16, 22)))
    return image


@pytest.fixture(scope="module")
def graph(space):
    with Synsight(space.home, tables=list) as opened:
        yield opened


@pytest.fixture(scope="module")
def flowers(graph, tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("flowers"), np.random.default_rng(0)
    for label in CLASSES:
        (folder / label).mkdir()
        for at in range(COUNT):
            crop(random, label == "dahlia").save(folder / label / f"{at}.png")
    graph.ingest_images(folder, DATASET, overwrite=True)
    return folder


@pytest.fixture(scope="module")
def add_model(graph, flowers):
    """Ingest a network whose one feature is how much pure blue an image has."""

    def run(name, weight, tail=(), classes=CLASSES, bias=(-1, 1)):
        blue, head = nn.Conv2d(3, 2, 1), nn.Linear(2, 2)
        with torch.no_grad():
            blue.weight[:], blue.bias[:] = torch.tensor([-1, -1, 1.0])[:, None, None], -0.5
            head.weight[:], head.bias[:] = torch.tensor([[weight, 0], [-weight, 0]]), torch.tensor(bias)
        module = nn.Sequential(blue, nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), head, *tail).eval()
        plain = Preprocessing(size=64, resize=64, mean=(0, 0, 0), std=(1, 1, 1))
        graph.ingest_model(module, name, classes=classes, preprocessing=plain)
        return name

    return run


@pytest.fixture(scope="module")
def misled(add_model):
    return add_model("audit-misled", 20.0)


@pytest.fixture(scope="module")
def blind(add_model):
    return add_model("audit-blind", 0.0)


def shortcuts(findings):
    return [(row["class"], row["concept"]) for row in findings if row["shortcut"]]


def run(*arguments):
    return CliRunner().invoke(main, ["audit", *map(str, arguments)], catch_exceptions=False)


def test_a_shortcut_is_found_with_no_error_and_no_counter_example(graph, misled):
    first, *others = audit(graph, misled, DATASET)
    assert shortcuts([first, *others]) == [("dahlia", "border")]
    assert (first.concept_id, first.elsewhere) == ("border.n.05", 0)
    assert 0.5 < first.interval[0] <= first.effect <= first.interval[1] and first.share > 0.5
    assert {Path(path).parent.name for path in first.images} == {"dahlia"}
    mask = np.unpackbits(np.frombuffer(bytes.fromhex(first.examples[0].mask), np.uint8)).reshape(56, 56)
    assert mask[:3].mean() > 0.8 and not mask[10:-10, 10:-10].any()
    assert any(row.verdict == "belongs" and row.effect is None for row in others)


def test_what_only_goes_with_a_class_is_no_shortcut(graph, misled, blind):
    rows = audit(graph, blind, DATASET, against=misled)
    assert [(row.model, row.concept, row.verdict) for row in rows[:2]] == [
        (blind, "border", "slight"),
        (misled, "border", "shortcut"),
    ]
    (both, *_) = graph.query("compare-findings", model=misled, other=blind)
    assert (both["concept"], both["effect"], both["other_effect"]) == ("border", rows[1].effect, 0)


def test_the_command_prints_draws_and_fails_on_a_shortcut(misled, blind, tmp_path):
    done = run(misled, "--dataset", DATASET, "--fail", "--out", tmp_path / "sheet.png")
    assert done.exit_code == 3 and "Shortcuts (1): border for dahlia" in done.stdout
    assert "cannot rule a shortcut out" in done.stderr and Image.open(tmp_path / "sheet.png").width > 1000
    done = run(blind, "--dataset", DATASET, "--fail", "--json")
    assert done.exit_code == 0
    assert {"class", "concept", "concept_id", "suspicion", "shortcut"} <= json.loads(done.stdout)[0].keys()
    rows = csv.DictReader(io.StringIO(run(misled, "--dataset", DATASET, "--csv").stdout))
    assert next(rows)["shortcut"] == "True"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--dataset", "nowhere"], "no data set 'nowhere'"),
        (["--dataset", DATASET, "--concept", " "], "--concept is empty"),
        (["--dataset", DATASET, "--concept", "no/such"], "There is no folder no/such"),
        (["--dataset", DATASET, "--images", 3], "--images is from 8"),
        (["--dataset", DATASET, "--against", "nobody"], "no model 'nobody'"),
    ],
)
def test_a_mistake_gets_one_line(misled, options, message):
    done = run(misled, *options)
    assert done.exit_code == 1 and message in done.stderr


def test_one_suspicion_is_tested_by_word_or_by_examples(graph, misled, flowers):
    for concept, name in (("Borders", "borders"), (flowers / "dahlia", "dahlia")):
        rows = audit(graph, misled, DATASET, concept=concept)
        assert shortcuts(rows) == [("dahlia", name)] and len(rows) == 2
        assert all(abs(control.effect) < rows[0].effect / 2 for control in rows[0].controls)
    for concept, verdict in (("giraffe", "cannot tell"), ("flower", "belongs"), ("greyscale", "cannot tell")):
        assert {row.verdict for row in audit(graph, misled, DATASET, concept=concept)} == {verdict}


def test_a_context_is_not_compared_with_itself(graph, misled):
    rows = audit(graph, misled, DATASET, concept="border")
    assert [(row.class_, row.verdict) for row in rows] == [("dahlia", "shortcut"), ("daisy", "cannot tell")]
    assert rows[1].effect is None and "too few of those lack it" in describe_findings(rows, 30)
    assert "other: No shortcut was found." in describe_findings(rows, 30, [misled, "other"])


def test_a_rival_class_is_no_context(graph, misled):
    rows = audit(graph, misled, DATASET, concept="daisy")
    assert [(row.verdict, row.relation) for row in rows] == [("belongs", "rival"), ("belongs", "kind")]


def test_a_class_that_matches_no_output_is_named(graph, add_model):
    done = run(add_model("audit-other", 20.0, classes=["dahlia", "tulip"]), "--dataset", DATASET)
    assert "not cleared: 1 class that matches no output of the model (daisy)" in done.stderr
    assert f"Read {COUNT} images of dahlia, and" in done.stderr


def test_too_few_images_are_no_clean_bill(graph, misled, flowers, tmp_path, name):
    shutil.copytree(flowers, tmp_path / "few", ignore=shutil.ignore_patterns("[4-9].png", "1?.png"))
    graph.ingest_images(tmp_path / "few", name)
    rows = audit(graph, misled, name)
    assert [(row.verdict, row.fact) for row in rows] == [("cannot tell", "only 4 images")] * 2
    assert "Cannot tell for: dahlia, daisy" in run(misled, "--dataset", name).stdout


def test_a_multi_label_model_is_audited_by_its_own_answers(graph, add_model):
    tagger = add_model("audit-tagger", 20.0, [nn.Sigmoid()])
    assert shortcuts(audit(graph, tagger, DATASET)) == [("dahlia", "border")]


def test_a_multi_label_model_that_answers_nothing_is_not_cleared(graph, add_model):
    silent = add_model("audit-silent", 0.0, [nn.Sigmoid()], bias=(-1, -1))
    rows = audit(graph, silent, DATASET)
    assert [(row.class_, row.verdict) for row in rows] == [(label, "cannot tell") for label in CLASSES]
    assert "Cannot tell for: dahlia, daisy" in run(silent, "--dataset", DATASET).stdout


def test_a_model_from_arrays_has_suspects_and_no_shortcut(graph, misled):
    found = graph.activations(misled, dataset=DATASET)
    arrays = {"images": found.paths, "activations": found.activations, "logits": found.logits}
    graph.ingest_arrays(arrays | {"classes": CLASSES}, "audit-arrays", dataset=DATASET)
    first = audit(graph, "audit-arrays")[0]
    assert (first.class_, first.concept, first.verdict, first.effect) == (
        "dahlia",
        "border",
        "cannot tell",
        None,
    )


def test_any_image_gets_a_score_and_a_swap(graph, misled):
    images = images_on_disk(graph, DATASET)
    found = investigate(graph, load_model(graph, misled), images, DATASET)
    shown = found.presence(found.findings[:1], images)[:, 0] >= 0.5
    assert np.mean(shown == [image.label == "dahlia" for image in images]) > 0.9
    swaps, alone = found.swaps(found.findings[0], images[-4:]), found.swaps(found.findings[0], images[-1:])
    assert (swaps.present.logits[:, 0] > swaps.absent.logits[:, 0]).all()
    assert (alone.present.features == swaps.present.features[-1:]).all()
    gone = replace(images[0], file=images[0].file.with_name("gone.png"), sha256="0" * 64)
    with pytest.raises(SynsightError, match="No image could be read"):
        found.swaps(found.findings[0], [gone])


def test_findings_are_stored_until_what_they_rest_on_changes(
    graph, add_model, flowers, cypher, tmp_path, name
):
    model, folder = add_model(name, 20.0), shutil.copytree(flowers, tmp_path / "copy")
    (tmp_path / "links.csv").write_text("object,synset\ndaisy,rose.n.01\n")

    def stored():
        return cypher("MATCH (f:Finding {model: $name}) RETURN count(f) AS n", name=name)[0]["n"]

    def another_image():
        (folder / "daisy/0.png").unlink()
        graph.ingest_images(folder, name)

    graph.ingest_images(folder, name)
    first = audit(graph, model, name)[0]
    audit(graph, model, name, concept="giraffe")
    graph.ingest_images(folder, name, force=True)
    assert graph.query("findings", model=model)[0]["interval"] == first.interval
    seen = graph.query("finding-images", model=model, concept="border")
    assert [str(folder / row["image"]) for row in seen] == first.images
    for change in (
        another_image,
        lambda: graph.link(name, corrections=tmp_path / "links.csv"),
        lambda: add_model(name, 30.0),
        lambda: graph.remove_dataset(name),
    ):
        audit(graph, model, name)
        assert stored()
        change()
        assert not stored()
    assert not cypher("MATCH (n:Synsight) WHERE n.key STARTS WITH $key RETURN n", key=f"audit/model/{name}/")


def test_wolves_are_known_by_the_snow(graph, data, name):
    import timm
    from sklearn.linear_model import LogisticRegression

    graph.ingest_images(data / "husky_wolf", name)
    network = timm.create_model("resnet18.tv_in1k", pretrained=True).eval()
    graph.ingest_model("resnet18.tv_in1k", name)
    found = graph.activations(name, dataset=name)
    head = LogisticRegression().fit(found.activations, [Path(path).parent.name for path in found.paths])
    network.fc = nn.Linear(512, 1)
    network.fc.load_state_dict({"weight": torch.tensor(head.coef_), "bias": torch.tensor(head.intercept_)})
    graph.ingest_model(network, name, classes=["husky", "wolf"])
    assert ("wolf", "snow") in shortcuts(audit(graph, name, name, images=32))[:3]
