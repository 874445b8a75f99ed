"""Names of several concepts, from the images to the named queries."""

import re

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

from synsight.extract import regions
from synsight.extract.network import Preprocessing
from synsight.graph.records.models import load_model
from synsight.ml.regions.segments import GRID, MARKS, Segments
from synsight.ml.regions.vocabulary import shipped_vocabulary
from synsight.tasks.features.align import train_align
from synsight.tasks.features.ingest import ingest_model
from synsight.tasks.ingest import ingest_images
from synsight.tasks.query import query

DOGS = ["beagle", "collie", "poodle", "dalmatian", "pug", "chihuahua"]
OTHERS = ["zebra", "bus", "lemon", "violin", "teapot", "canoe", "hammer", "pizza", "sofa", "umbrella"]
CLASSES = DOGS + OTHERS
SNOW = SIZE = len(CLASSES)  # the column that no label tells of
NAME = "formulas"


def picture(rng, lit):
    pixels = rng.uniform(0, 50, (SIZE + 1, SIZE + 1))
    pixels[:, lit] += 180
    return Image.fromarray(pixels.astype(np.uint8)).convert("RGB")


class Network(nn.Module):
    """Its features fire on: two things, all dogs but one, five things, and snow."""

    def __init__(self):
        super().__init__()
        self.read, self.head = nn.Linear(SIZE + 1, 4, bias=False), nn.Linear(4, len(CLASSES))
        columns = [[6, 7], range(1, 6), range(8, 13), [SNOW]]
        self.read.weight.data = torch.tensor(
            [[at in own for at in range(SIZE + 1)] for own in columns]
        ).float()

    def forward(self, images):
        return self.head(self.read(images.mean((1, 2))))


def seen_by_a_model(files, home, teacher):
    """Stands in for the image model, which finds nothing in stripes."""
    words = shipped_vocabulary()
    for file in files:
        vector = words.vectors[words.index["snow.n.02" if "snow" in file.path.name else "sky.n.01"]]
        grid, marks = np.zeros((GRID, GRID), np.uint8), np.zeros((1, len(MARKS)))
        yield {file.sha256: Segments(grid, vector[None], vector, marks)}


@pytest.fixture(scope="module")
def aligned(space, tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp(NAME), np.random.default_rng(0)
    for at, name in enumerate(CLASSES):
        (folder / name).mkdir()
        for number in range(20):
            snow = [SNOW] * (number % 5 == 0)
            picture(rng, [at, *snow]).save(folder / name / f"{number}{'snow' * len(snow)}.png")
    ingest_images(space, folder, NAME)
    torch.manual_seed(0)
    plain = Preprocessing(SIZE + 1, SIZE + 1, "squash", mean=(0, 0, 0), std=(1, 1, 1))
    ingest_model(space, Network(), NAME, probe=NAME, classes=CLASSES, preprocessing=plain)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(regions, "compute_segments", seen_by_a_model)
        return train_align(space, NAME, evidence=[])


@pytest.fixture
def ask(space, aligned):
    return lambda name, **parameters: query(space, name, {"model": NAME, **parameters})


def test_captions_come_from_the_terms(space, aligned):
    either, but, many, word = (feature.name for feature in load_model(space, NAME).features)
    assert re.fullmatch("zebra( or|, also) bus|bus( or|, also) zebra", either)
    assert (but, word) == ("dog, not beagle", "snow")
    assert many.startswith("mixed: ")
    best = aligned.names[0]
    assert (best.verified, best.mixed, aligned.words) == (3, 1, True)


def test_the_hierarchy_finds_each_term_but_no_not_term(ask):
    def found(concept):
        return {row["feature"]: row["verified"] for row in ask("features-for", concept=concept)}

    assert "pooled/0" in found("equine.n.01") and "pooled/0" in found("public_transport.n.01")
    assert found("canine.n.02") == {"pooled/1": True}
    assert found("beagle") == found("hound.n.01") == {}
    dog, beagle = ask("detects", feature=1)
    assert (beagle["status"], beagle["verified"]) == ("excluded", False)
    assert dog["weight"] == pytest.approx(-beagle["weight"], rel=0.05) and dog["correlation"] > 0.95
    assert [row["kind"] for row in ask("detects", feature=3)] == ["word"]


def test_each_meaning_of_a_mixed_feature_has_its_own_images(ask):
    rows = ask("meanings", feature=2)
    meanings = {row["name"] for row in rows}
    assert len(meanings) > 1 and {row["status"] for row in rows} == {"mixed"}
    assert all(sum(row["name"] == meaning for row in rows) >= 3 for meaning in meanings)
    assert all(row["image"].startswith(row["name"]) for row in rows if row["name"] in CLASSES)


def test_without_words_only_labels_name_features(space, aligned):
    """This aligns the model again, so it comes last."""
    assert not train_align(space, NAME, evidence=[], words=False).words
    assert load_model(space, NAME).features[3].name == "pooled 3"
