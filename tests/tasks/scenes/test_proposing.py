"""Concepts that the graph proposes, and a model from class folders alone."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw
from sklearn.datasets import load_sample_image

from synsight.extract.regions import open_regions
from synsight.graph.records.datasets import sources
from synsight.knowledge.proposals import propose
from synsight.knowledge.textures import texture_looks
from synsight.knowledge.wordnet import load_lexicon
from synsight.tasks.explain import explain
from synsight.tasks.ingest import ingest_images
from synsight.tasks.scenes.evaluate import evaluate_scenes
from synsight.tasks.scenes.looks import label_looks
from synsight.tasks.scenes.synonyms import synonyms
from synsight.tasks.scenes.train import train_scenes

BIRDS = ("Cardinal", "American_Goldfinch", "American_Crow")


def test_the_graph_proposes_what_suits_each_kind_of_class(space):
    lexicon = load_lexicon(space)

    def proposed(*synsets):
        found = propose(space.store, lexicon, {synset: [synset] for synset in synsets}, {})
        return found, set(found.looks.phrases)

    birds, phrases = proposed("crow.n.01", "cormorant.n.01", "cardinal.n.04")
    assert {"red breast", "webbed feet"} <= phrases and "red feet" not in phrases
    assert {"raven.n.01", "bird.n.01", "horse.n.01"} <= birds.kin and "wing" in birds.nouns
    assert "webbed feet" in birds.unfounded["crow.n.01"] - birds.unfounded["cormorant.n.01"]
    assert {"yellow flowers", "bell-shaped flowers", "narrow petals"} <= proposed("daisy.n.01", "tulip.n.01")[
        1
    ]
    assert [text for text in proposed("jeep.n.01", "ambulance.n.01")[1] if "red " in text] == ["red paint"]
    places, phrases = proposed("forest.n.02", "highway.n.01")
    assert {"tree", "traffic lane"} <= places.own and not phrases and not places.kin


def labelled(space, looks, pictures, folder):
    """The phrases that each picture has."""
    for at, picture in enumerate(pictures):
        picture.save(folder / f"{at}.png")
    files = sources(space, [folder / f"{at}.png" for at in range(len(pictures))])
    with open_regions(space.home) as cache:
        cache.fill(files, True)
        images = [cache.segments([file])[file.sha256] for file in files]
        labels = label_looks(cache, looks, np.stack([each.whole for each in images]), images, 1)
    return [{text for text, own in labels.items() if own[at] > 0.5} for at in range(len(pictures))]


def test_a_flowers_colour_goes_to_no_other_part(space, tmp_path):
    flower = load_sample_image("flower.jpg")[:, 100:530]
    pictures = [Image.fromarray(flower[..., order]) for order in ([0, 1, 2], [2, 1, 0], [0, 0, 2])]
    looks = propose(space.store, load_lexicon(space), {"dahlia": ["dahlia.n.01"]}, {}).looks
    assert "blue leaves" in looks.phrases

    found = labelled(space, replace(looks, traits=()), pictures, tmp_path)

    for own, colour in zip(found, ("orange", "blue", "yellow"), strict=True):
        assert [text for text in own if text.startswith(colour)] == [f"{colour} flowers"]


def test_lines_are_not_given_two_directions(space, tmp_path):
    plain, upright = (Image.new("RGB", (200, 200), "gray") for _ in range(2))
    for x in (40, 90, 150):
        ImageDraw.Draw(upright).line([x, 0, x, 200], "white", 4)
    looks = texture_looks(load_lexicon(space))
    directions = {f"{way} lines" for way in ("vertical", "horizontal", "diagonal")}
    looks = replace(looks, traits=[each for each in looks.traits if directions & {*each.texts}])

    found = labelled(space, looks, [upright, upright.rotate(90), *[plain] * 4], tmp_path)

    assert [own & directions for own in found[:3]] == [{"vertical lines"}, {"horizontal lines"}, set()]


def test_a_class_is_repeated_by_its_words_and_near_synonyms_and_not_by_its_contents(space):
    concepts = ["hill.n.01", "snow.n.02", "bed.n.01", "object:sea lake"]
    classes = {"mountain_snowy": "mountain.n.01", "bedroom": "bedroom.n.01", "SeaLake": None}
    found = synonyms(space, concepts, classes, {})
    assert [sorted(own.intersection(concepts)) for own in found.values()] == [["hill.n.01"], [], concepts[3:]]


@pytest.fixture(scope="module")
def birds(space, data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("birds")
    for split, count in (("train", 10), ("test", 3)):
        for bird in BIRDS:
            (folder / split / bird).mkdir(parents=True)
            for file in sorted((data / "cub/images" / split / bird).iterdir())[:count]:
                shutil.copy(file, folder / split / bird)
    ingest_images(space, folder, "three-birds")
    return folder


def test_class_folders_are_explained_in_words_that_suit_them(space, cypher, birds):
    trained = train_scenes(space, "three-birds", "three-birds")

    assert trained["labelled_by_model"] == trained["concepts"]
    for bird, colour in zip(BIRDS, ("red", "yellow", "black"), strict=True):
        assert colour in trained["rests_on"][bird]
    (answer,) = explain(space, [min((birds / "train/Cardinal").iterdir())], "three-birds", {"red plumage": 1})
    assert answer["prediction"] == "Cardinal"
    (row,) = cypher(
        """MATCH (:Model {name: 'three-birds'})<-[:OF]-(f:Feature {name: 'red plumage'})-[:DETECTS]->(c)
           MATCH (c)-[:IS_A]->(part) RETURN f.labelled_by AS by, part.id AS part"""
    )
    assert row == {"by": "model", "part": "feather.n.01"}
    found = evaluate_scenes(space, "three-birds")
    assert found["accuracy"] > 0.8 and "random_words_accuracy" in found


def test_people_drop_add_and_show_concepts(cli, cypher, birds, tmp_path):
    (tmp_path / "words.txt").write_text("Songbird plumage\nwashing machine\n")
    examples = [f"--example=face mask={file}" for file in sorted((birds / "test/Cardinal").iterdir())[:2]]
    command = "train", "scenes", "--dataset", "three-birds", "--name", "own-birds"

    trained = cli(*command, "--without", "breast", "--words", tmp_path / "words.txt", *examples, "--json")

    rows = cypher("MATCH (:Model {name: 'own-birds'})<-[:OF]-(f:Feature) RETURN f.name, f.labelled_by")
    found = dict(row.values() for row in rows)
    assert (found["face mask"], found["songbird plumage"]) == ("examples", "model")
    assert not [name for name in found if "breast" in name or name == "washing machine"]
    assert any("'washing machine'" in warning for warning in trained["warnings"])
    assert cli("evaluate", "own-birds", "--json")["n"] == 7  # The two examples test nothing.
    assert "WORD=IMAGE" in cli(*command, "--example", "crest", fails=True)
    assert "--no-propose" in cli(*command, "--no-propose", fails=True)
