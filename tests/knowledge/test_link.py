import pytest
import torch
from PIL import Image
from torch import nn

from synsight.cypher import FOLDER
from synsight.graph.records.models import load_model
from synsight.tasks.api import Synsight

DATA, MODEL = "corrected-data", "corrected-model"


@pytest.fixture
def graph(space, home, cypher):
    with Synsight(home) as graph:
        yield graph
    cypher("MATCH (n:Synsight) WHERE n.key CONTAINS '/corrected-' DETACH DELETE n")


@pytest.fixture
def ingest(graph, tmp_path):
    """Ingest a red, a green and a blue image under these classes."""

    def run(*classes):
        for colour in ("red", "lime", "blue"):
            Image.new("RGB", (32, 32), colour).save(tmp_path / f"{colour}.png")
        rows = (f"{colour}.png,{name}" for colour, name in zip(("red", "lime", "blue"), classes, strict=True))
        (tmp_path / "labels.csv").write_text("\n".join(["image,label", *rows]))
        graph.ingest_images(tmp_path / "labels.csv", DATA)

    return run


@pytest.fixture
def correct(graph, tmp_path):
    def run(name, **synsets):
        (tmp_path / "fixes.txt").write_text("\n".join(["object,synset", *map(",".join, synsets.items())]))
        return graph.link(name, tmp_path / "fixes.txt", everything=True)

    return run


def ingest_model(graph, *classes):
    """Output k wins on the image of colour k."""
    layers = nn.Conv2d(3, 3, 1, bias=False), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten()
    network = nn.Sequential(*layers, nn.Linear(3, 3, bias=False)).eval().requires_grad_(False)
    network[0].weight[:], network[4].weight[:] = torch.eye(3)[..., None, None], torch.eye(3)
    graph.ingest_model(network, MODEL, classes=list(classes), size=32)


def stored(cypher):
    rows = cypher(
        "MATCH (p:Prediction {model: $m}) RETURN p.label AS c, p.truth AS t, p.correct AS ok", m=MODEL
    )
    return {row["c"]: (row["t"], row["ok"]) for row in rows}


def concepts(space):
    return [output.concept for output in load_model(space, MODEL).outputs]


def test_stored_predictions_follow_corrections_to_classes_and_outputs(graph, ingest, correct, cypher):
    ingest("bruised pear", "automobile", "rex")
    ingest_model(graph, "ripe pear", "car", "dog")
    graph.explain_dataset(DATA, MODEL)
    assert stored(cypher) == {"bruised pear": (None, None), "automobile": (1, True), "rex": (None, None)}

    correct(DATA, rex="dog.n.01", automobile="dog.n.01", bruised_pear="pear.n.01")
    assert stored(cypher) == {"bruised pear": (None, None), "automobile": (2, False), "rex": (2, True)}

    assert list(graph.link(MODEL).object) == ["ripe pear"]
    correct(MODEL, ripe_pear="pear.n.01", dog="")
    assert stored(cypher) == {"bruised pear": (0, True), "automobile": (None, None), "rex": (None, None)}
    assert graph.link(MODEL).empty


@pytest.mark.usefixtures("scene_model")  # a model of another data set, which the corrections must pass by
def test_a_correction_reaches_outputs_now_and_later(graph, ingest, correct, space, cypher, capsys):
    ingest("maine_coon", "zebra", "okapi")
    ingest_model(graph, "Maine Coon", "zebra", "okapi")
    cypher("MATCH (m:Model {name: $name}) SET m.alignment = '{}'", name=MODEL)
    correct(DATA, maine_coon="domestic_cat.n.01")
    assert concepts(space) == ["domestic_cat.n.01", "zebra.n.01", "okapi.n.01"]
    assert f"alignment of {MODEL!r} is out of date" in capsys.readouterr().err

    graph.remove_model(MODEL)
    ingest_model(graph, "Maine Coon", "zebra", "okapi")
    correct(MODEL, zebra="horse.n.01", okapi="")
    ingest_model(graph, "zebra", "Maine Coon", "okapi")
    assert concepts(space) == ["horse.n.01", "domestic_cat.n.01", None]
    assert cypher("MATCH (o:Output)-[:MEANS]->() WHERE o.key CONTAINS $m RETURN count(*) AS n", m=MODEL) == [
        {"n": 2}
    ]


def test_the_latest_correction_survives_a_change_of_spelling(graph, ingest, correct):
    def meanings():
        return {
            row.object: row.synset or None
            for row in graph.link(DATA, everything=True).fillna({"synset": ""}).itertuples()
        }

    ingest("sea_bass", "clutter", "zebra")
    correct(DATA, sea_bass="bass.n.08", clutter="")
    ingest("Sea Bass", "CLUTTER", "zebra")
    assert meanings() == {"Sea Bass": "bass.n.08", "CLUTTER": None, "zebra": "zebra.n.01"}
    correct(DATA, sea_bass="fish.n.01")
    ingest("sea_bass", "clutter", "zebra")
    assert meanings() == {"sea_bass": "fish.n.01", "clutter": None, "zebra": "zebra.n.01"}


def test_the_migration_takes_back_a_match_through_a_partial_link(graph, ingest, space, cypher):
    ingest("bruised pear", "automobile", "Dogs")
    ingest_model(graph, "ripe pear", "car", "dog")
    graph.explain_dataset(DATA, MODEL)
    cypher("MATCH (n:Output)-[m:MEANS]->() WHERE n.key CONTAINS $m REMOVE m.confidence", m=MODEL)
    cypher("MATCH (:Class {name: 'bruised pear'})-[m:MEANS]->() SET m.confidence = 0.83")
    cypher("MATCH (p:Prediction {label: 'bruised pear'}) SET p.truth = 0, p.correct = true")
    with space.store.session(write=True) as session:
        transaction = session.begin_transaction()  # never committed, as other tests share the graph
        for step in sorted((FOLDER / "migrations/2").glob("links_*.cypher")):
            transaction.run(step.read_text())
        assert stored(lambda text, **given: transaction.run(text, given).data()) == {
            "bruised pear": (None, None),
            "automobile": (1, True),
            "Dogs": (2, True),
        }
        doubtful = (
            "MATCH (n)-[m:MEANS]->() WHERE n.key CONTAINS '/corrected-' AND m.confidence < 0.6 RETURN n.name"
        )
        assert sorted(transaction.run(doubtful).value()) == ["bruised pear", "ripe pear"]
        transaction.rollback()
