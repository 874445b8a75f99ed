import numpy as np
import pytest

from synsight.ml.regions import vocabulary
from synsight.ml.regions.naming import name_all
from synsight.ml.regions.segments import GRID, MARKS, Segments, cluster, refine, unit, with_plain_areas
from synsight.ml.regions.student import shipped_student

WORDS = vocabulary.shipped_vocabulary()


def name_regions(segments, words):
    return name_all([segments], words)[0]


def showing(*halves, marks=0.0):
    """An image whose left and right half each look like the mean of some words."""
    index = {name: at for at, name in enumerate(WORDS.names)}
    looks = [unit(unit(WORDS.vectors[[index[w] for w in half]] - WORDS.mean_word).mean(0)) for half in halves]
    embeddings = unit(shipped_student().mean + 0.2 * np.stack(looks))
    grid = np.tile(np.arange(GRID, dtype=np.uint8) * 2 // GRID, (GRID, 1))
    return Segments(grid, embeddings, unit(embeddings.mean(0)), np.zeros((2, len(MARKS))) + marks)


def test_the_vocabulary_is_large_small_on_disk_and_in_the_senses_of_captions():
    sense = dict(zip(WORDS.names, WORDS.concepts, strict=True))
    assert len(set(WORDS.concepts)) == len(sense) >= 5000
    assert vocabulary.FILE.stat().st_size < 10_000_000
    assert {"pagoda", "beak", "beach", "wood", "red", "stripes", "watermark", "border", "ruler"} <= set(sense)
    assert not {"john", "japan", "device", "artifact"} & set(sense)
    assert (sense["plant"], sense["table"], sense["snow"]) == ("plant.n.02", "table.n.02", "snow.n.02")
    assert set(MARKS) <= set(WORDS.concepts)


@pytest.mark.parametrize(
    ("looks", "word"), [(["poodle"], "poodle"), (["beagle", "poodle", "collie", "pug"], "dog")]
)
def test_a_word_is_as_specific_as_its_evidence(looks, word):
    regions = name_regions(showing(looks, ["grass"]), WORDS)
    left, right = (regions.regions[regions.grid[0, column]] for column in (0, -1))
    assert (left.name, right.name) == (word, "grass")
    assert left.area == right.area == 0.5 and left.x < 0.5 < right.x


def test_a_mark_covers_what_lies_under_it():
    regions = name_regions(showing(["dog"], ["grass"], marks=[[0, 0, 0, 0], [0, 0.9, 0, 0]]), WORDS)
    assert {region.name for region in regions.regions} == {"dog", "watermark"}


def test_a_featureless_area_does_not_take_the_word_of_the_subject():
    pixels = np.random.default_rng(0).integers(0, 255, (224, 224, 3), np.uint8)
    pixels[:100] = 200
    regions = name_regions(with_plain_areas(showing(["dog"], ["dog"]), pixels), WORDS)
    assert [region.name for region in regions.regions] == ["dog"]
    assert (regions.grid[:25] == -1).all() and (regions.grid[25:] == 0).all()


def test_a_border_between_segments_moves_to_the_edge_in_the_pixels():
    patches = np.zeros((16, 16, 2), np.float32)
    patches[:, :8, 0] = patches[:, 8:, 1] = 1
    pixels = np.zeros((224, 224, 3), np.uint8)
    pixels[:, 116:] = 255  # one cell to the right of the patches' border
    masks = cluster(patches)
    is_right = masks.reshape(-1, 16, 16)[:, :, 8:].any((1, 2))
    assert not (is_right & masks.reshape(-1, 16, 16)[:, :, :8].any((1, 2))).any()
    assert (is_right[refine(patches, masks, pixels)] == (np.arange(GRID) >= 29)).all()


def test_an_image_may_have_no_region():
    regions = name_regions(
        with_plain_areas(showing(["dog"], ["dog"]), np.zeros((224, 224, 3), np.uint8)), WORDS
    )
    assert not regions.foreign and regions.regions == () and (regions.grid == -1).all()
