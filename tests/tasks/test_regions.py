"""Explanations by region, from the command line to the graph, on scikit-learn's two photographs."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from synsight.errors import SynsightError
from synsight.graph.records.datasets import sources
from synsight.tasks.explain import explain
from synsight.tasks.features.ingest import ingest_model
from synsight.tasks.remove import remove_dataset, remove_model
from synsight.tasks.shows import regions_of

SAMPLES = Path(find_spec("sklearn").origin).parent / "datasets" / "images"
MODEL = "by-region"
STORED = """MATCH (:Dataset {name: $name})<-[:IN]-(i)<-[:ABOUT]-(p:Prediction {model: $model})
OPTIONAL MATCH (p)-[r:RELIES_ON {source: 'explain'}]->(c)
WITH i, p, r, c ORDER BY r.contribution DESC
WITH i, p, collect(r{.*, concept: c.id, id: elementId(r)}) AS regions, sum(r.contribution) AS named
RETURN i.name AS image, regions, p.logit - p.bias - p.unnamed - named AS gap, p.rival AS rival"""


@pytest.fixture(scope="module")
def model(space):
    ingest_model(space, "resnet18.tv_in1k", MODEL)
    yield MODEL
    remove_model(space, MODEL)


@pytest.fixture
def folder(cli, space, name, tmp_path):
    """A data set of both, under hashes that no earlier run has cached. The network gets both labels wrong."""
    for sample, label in (("china.jpg", "castle"), ("flower.jpg", "daisy")):
        (tmp_path / "set" / label).mkdir(parents=True)
        Image.open(SAMPLES / sample).save(tmp_path / "set" / label / sample, comment=str(tmp_path))
    cli("ingest", "images", tmp_path / "set", "--name", name)
    yield tmp_path / "set"
    remove_dataset(space, name)


@pytest.fixture
def stored(cypher, name):
    return lambda: {row.pop("image"): row for row in cypher(STORED, name=name, model=MODEL)}


def test_an_image_is_explained_by_regions_that_add_up(cli, model, folder, stored, tmp_path):
    photo = folder / "daisy/flower.jpg"
    (found,) = cli("explain", photo, "--model", model, "--json", "--out", tmp_path / "card.png")
    best, named = found["regions"][0], sum(region["contribution"] for region in found["regions"])
    assert "plant" in " ".join([best["name"], *best["hierarchy"]]) or "flower" in best["name"]
    assert found["bias"] + found["unnamed"] + named == pytest.approx(found["logit"])
    assert best["contribution"] > 0.5 * found["logit"] and found["estimated"] is False
    assert found["rival"]["name"] == "daisy" != found["runner_up"]["name"]
    row = stored()["flower.jpg"]
    assert (row["gap"], row["rival"]) == (pytest.approx(0, abs=1e-6), "daisy")
    assert [each["concept"] for each in row["regions"]] == [each["concept"] for each in found["regions"]]

    text = cli("explain", photo, "--model", model)
    assert best["name"] in text and "Not daisy" in text and "pooled" not in text
    assert cli("explain", photo, "--model", model, "--features").startswith(text)
    assert "pooled" in cli("explain", photo, "--model", model, "--features")
    cli("explain", photo, "--model", model, "--features", "--out", tmp_path / "features.png")
    assert Image.open(tmp_path / "features.png").height > Image.open(tmp_path / "card.png").height
    for option in ("--no-regions", "--set=3=0"):
        assert cli("explain", photo, "--model", model, option, "--json")[0]["regions"] is None


def test_each_image_gets_the_card_that_it_gets_alone(cli, model, folder, stored, name, tmp_path):
    command = "explain", "--model", model, "--dataset", name
    assert len(cli(*command, "--cards", tmp_path / "cards", "--json")) == 2
    cards = sorted((tmp_path / "cards").rglob("*.*"))
    assert cards == [tmp_path / "cards/castle/china.jpg.png", tmp_path / "cards/daisy/flower.jpg.png"]
    assert all(row["regions"] for row in stored().values())
    cli(*command, "daisy/flower.jpg", "--out", tmp_path / "alone.png")
    assert (tmp_path / "alone.png").read_bytes() == cards[1].read_bytes()
    assert "give --cards a folder" in cli(*command, "--cards", cards[0], fails=True)


def test_a_data_set_gains_regions_once_annotated_and_the_queries_follow(
    cli, cypher, model, folder, stored, name
):
    def ask(query, *parameters):
        return cli("query", query, *(f"-p{each}" for each in (f"model={model}", *parameters)), "--json")

    answers = cli("explain", "--dataset", name, "--model", model, "--json")
    assert [row["regions"] for row in stored().values()] == [[], []]
    by_feature = ask("why", "image=flower.jpg")
    assert by_feature[0]["feature"].startswith("pooled/")

    cli("annotate", name, "--quick")
    cli("explain", "--dataset", name, "--model", model)
    first = stored()
    assert [row["gap"] for row in first.values()] == pytest.approx([0, 0], abs=1e-6)
    regions = first["flower.jpg"]["regions"]
    expected = [(None, each["name"], each["contribution"]) for each in regions]
    for rows in ask("why", "image=flower.jpg"), ask("rests-on", f"class={answers[1]['prediction']}"):
        found = [(row["feature"], row["name"], pytest.approx(row["contribution"], abs=1e-5)) for row in rows]
        assert expected == found
    assert [row | {"lead": None} for row in ask("why-features", "image=flower.jpg")] == by_feature
    misled = {image: max(row["regions"], key=lambda each: each["lead"]) for image, row in first.items()}
    assert {row["concept"] for row in ask("errors")} == {each["concept"] for each in misled.values()}
    (error,) = ask("concept-errors", f"concept={misled['flower.jpg']['concept']}")
    assert (error["image"], error["reason"]) == ("daisy/flower.jpg", misled["flower.jpg"]["name"])

    cli("explain", "--dataset", name, "--model", model)
    assert stored() == first
    cypher(
        """MATCH (:Dataset {name: $name})<-[:IN]-({name: 'flower.jpg'})<-[:ABOUT]-(p)-[r:RELIES_ON]->(c)
        SET p.annotation = 'an older one', r.contribution = 99
        CREATE (p)-[:RELIES_ON {contribution: 99, name: 'mine'}]->(c)""",
        name=name,
    )
    cli("explain", "--dataset", name, "--model", model)
    assert stored()["china.jpg"] == first["china.jpg"]
    found = [
        (None, row["name"], pytest.approx(row["contribution"], abs=1e-4))
        for row in ask("why", "image=flower.jpg")
    ]
    assert expected == found
    assert cypher("MATCH ()-[r:RELIES_ON {name: 'mine'}]->() RETURN count(r) AS n") == [{"n": len(regions)}]


def test_where_no_word_fits_the_logit_is_unnamed(cli, space, model, tmp_path, capsys):
    noise = np.random.default_rng(0).normal(128, 30, (56, 224)).astype(np.uint8)
    Image.fromarray(noise).resize((224, 224)).save(photo := tmp_path / "steel.png")
    (found,) = explain(space, [photo], model)
    assert found.regions == [] and found.unnamed == pytest.approx(found.logit - found.bias)
    assert "--words" in capsys.readouterr().err
    assert "No region has a name" in cli("explain", photo, "--model", model, "--out", tmp_path / "card.png")


def test_without_the_annotator_the_reasons_are_features(space, model, folder, monkeypatch, capsys):
    def offline(*_):
        raise SynsightError("Cannot download it.")

    monkeypatch.setattr("synsight.extract.regions.compute_segments", offline)
    (found,) = explain(space, [folder / "castle/china.jpg"], model)
    assert found.regions is None and found.reasons
    assert "Cannot download it." in capsys.readouterr().err


def test_a_new_image_needs_neither_torch_nor_the_lock_of_an_ingest(space, model, folder):
    explain(space, [folder / "daisy/flower.jpg"], model)
    script = (
        "import sys; from synsight.cli import main; main(sys.argv[1:], standalone_mode=False);"
        "assert not {'torch', 'transformers'} & sys.modules.keys()"
    )
    photo = folder / "castle/china.jpg"
    with space.writing():
        command = [sys.executable, "-c", script, "explain", photo, "--model", model]
        text = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    (found,) = regions_of(space, sources(space, [photo]))
    assert any(region.name in text for region in found.regions) and "unnamed" in text
