"""Models with a few classes, whose names are the user's own."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

from synsight.errors import SynsightError
from synsight.extract.network import Preprocessing
from synsight.graph.records.models import load_model
from synsight.tasks.api import Synsight
from synsight.tasks.features.align import train_align
from synsight.tasks.features.ingest import ingest_model
from synsight.tasks.features.score import score
from synsight.tasks.ingest import ingest_images

CLASSES = ["zebra", "giraffe", "bus"]
PLAIN = Preprocessing(16, 16, "squash", mean=(0, 0, 0), std=(1, 1, 1))


def mottled(rng, colour=(120, 120, 120), deviation=25):
    pixels = (colour + rng.normal(0, deviation, (8, 8, 3))).clip(0, 255).astype(np.uint8)
    return Image.fromarray(pixels).resize((64, 64), Image.Resampling.BICUBIC)


def colour_network():
    """Feature n is the mean of channel n, and output n is feature n."""
    head = nn.Linear(3, 3, bias=False)
    head.weight.data = torch.eye(3)
    return nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), head)


@pytest.fixture
def colours(space, tmp_path, request):
    """The name of a model and of its probe, in which each class has a colour and an object."""
    name, rng, rows = request.node.name[5:40], np.random.default_rng(0), ["image,class,objects"]
    for label, colour in zip(CLASSES, 40 + 170 * np.eye(3), strict=True):
        for number in range(16):
            mottled(rng, colour).save(tmp_path / f"{label}{number}.png")
            rows.append(f"{label}{number}.png,{label},{label}")
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    ingest_images(space, tmp_path / "labels.csv", name)
    ingest_model(space, colour_network(), name, probe=name, classes=CLASSES, preprocessing=PLAIN)
    return name


@pytest.fixture
def names(space, cypher):
    """Each feature's caption, and the label of the node, the kind and the status of its first name."""

    def read(model):
        rows = cypher(
            "MATCH (:Model {name: $model})<-[:OF]-(f:Feature)-[d:DETECTS {rank: 1}]->(c) "
            "RETURN f.name, [x IN labels(c) WHERE NOT x IN ['Synsight', 'Concept']][0], d.kind, d.status "
            "ORDER BY f.index",
            model=model,
        )
        return [tuple(row.values()) for row in rows]

    return read


def link(cypher, name, synset, confidence, labels=CLASSES):
    """Link the outputs, classes and objects of these labels to one synset."""
    cypher(
        "MATCH (n:Synsight)-[old:MEANS]->() WHERE split(n.key, '/')[1] = $name AND n.name IN $labels "
        "MATCH (s:Synset {id: $synset}) "
        "CREATE (n)-[:MEANS {source: old.source, confidence: $confidence}]->(s) DELETE old",
        name=name,
        labels=labels,
        synset=synset,
        confidence=confidence,
    )


def test_doubtful_links_leave_the_users_words(space, colours, cypher, names):
    link(cypher, colours, "widow.n.01", 0.3)
    train_align(space, colours, evidence=[])
    assert names(colours) == [(label, "Output", "specific", "verified") for label in CLASSES]
    with pytest.raises(SynsightError, match="links are doubtful"):
        score(space, "woman", colours, colours)

    Synsight(space.home).remove_model(colours)
    ingest_model(space, colour_network(), colours, classes=["dog", "cat", "car"], preprocessing=PLAIN)
    train_align(space, colours, evidence=[colours])
    assert names(colours) == [(label, "Object", "object", "verified") for label in CLASSES]


def test_classes_of_one_synset_keep_their_own_names(space, colours, cypher, names):
    link(cypher, colours, "apple.n.01", 0.9, CLASSES[:2])
    train_align(space, colours, evidence=[])
    assert [name[:2] for name in names(colours)] == [
        ("zebra", "Output"),
        ("giraffe", "Output"),
        ("bus", "Synset"),
    ]


def test_without_its_probe_objects_verify_the_names(space, colours, tmp_path, names, capsys):
    ingest_images(space, tmp_path / "labels.csv", "same-colours")
    Synsight(space.home).remove_dataset(colours)
    train_align(space, colours, evidence=[])
    assert "without the probe" in capsys.readouterr().err
    assert names(colours) == [(f"{label}?", "Synset", "specific", "untested") for label in CLASSES]
    train_align(space, colours, evidence=["same-colours"])
    assert names(colours) == [(label, "Synset", "object", "verified") for label in CLASSES]


def test_score_refuses_what_it_cannot_tell_apart(space, colours):
    train_align(space, colours, evidence=[])
    for concept in ("pizza", "hammer"):
        with pytest.raises(SynsightError, match=f"cannot tell {concept}"):
            score(space, concept, colours, colours)
    ranked = score(space, "equine.n.01", colours, colours)
    assert ["zebra" in row.image for row in ranked[:16]] == [True] * 16


def test_copies_verify_nothing_and_are_one_top_image(space, tmp_path, cypher):
    """Random labels on 12 images, each saved ten times."""
    rng, rows = np.random.default_rng(0), ["image,class,objects"]
    for number in range(12):
        image, label = mottled(rng, rng.uniform(80, 160, 3), 40), CLASSES[number % 3]
        for copy in range(10):
            image.resize((64 + 4 * copy,) * 2).save(tmp_path / f"{number}-{copy}.jpg", quality=95 - copy)
            rows.append(f"{number}-{copy}.jpg,{label},{label}")
    for name, part in (("copied", rows[1::2]), ("copied-again", rows[2::2])):
        (tmp_path / f"{name}.csv").write_text("\n".join([rows[0], *part]))
        ingest_images(space, tmp_path / f"{name}.csv", name)
    torch.manual_seed(0)
    network = nn.Sequential(nn.Flatten(), nn.Linear(768, 32), nn.ReLU(), nn.Linear(32, 3))
    ingest_model(space, network, "copied", probe="copied", classes=CLASSES, preprocessing=PLAIN)
    result = train_align(space, "copied", evidence=["copied", "copied-again"])
    assert {row["verified"] for row in result["names"]} == {0}
    assert {feature.name[:6] for feature in load_model(space, "copied").features} == {"pooled"}
    top = cypher(
        "MATCH (:Model {name: 'copied'})<-[:OF]-(f)-[:FIRES_ON]->(i) "
        "RETURN f.index, collect(split(i.name, '-')[0]) AS originals"
    )
    assert max(len(row["originals"]) for row in top) == 6
    assert all(len(set(row["originals"])) == len(row["originals"]) for row in top)


def test_score_can_refuse_without_importing_torch():
    code = "import sys, synsight.tasks.features.score; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
