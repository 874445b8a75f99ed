import csv
import json
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from msgspec.structs import replace

from synsight.graph.schema import DOUBTFUL
from synsight.knowledge.linking.lexicon import Lexicon
from synsight.knowledge.linking.senses import link_names, link_terms
from synsight.knowledge.linking.typical import strangeness
from synsight.sources.records import Hint


def chosen(links):
    return {name: link.synset for name, link in links.items()}


@pytest.mark.parametrize(
    ("name", "synset", "method"),
    [
        ("Wine_Glass", "wineglass.n.01", "exact"),
        ("Café", "cafe.n.01", "exact"),
        ("banana", "banana.n.02", "exact"),
        ("palm, palm tree", "palm.n.03", "exact"),
        ("zzyzx/sofa", "sofa.n.01", "synonym"),
        ("knives", "knife.n.01", "plural"),
        ("sunglasses", "sunglasses.n.01", "exact"),
        ("old wooden chair", "chair.n.01", "head"),
        ("RedChair_01", "chair.n.01", "head"),
        ("bottle of wine", "bottle.n.01", "head"),
        ("dog sleeping", "dog.n.01", "head"),
        ("potted plant", "pot_plant.n.01", "head"),
        ("plant pot", "pot.n.04", "head"),
        ("photo album", "photograph_album.n.01", "head"),
        ("pottedplant", "pot_plant.n.01", "head"),
        ("curtian", "curtain.n.01", "spelling"),
        ("n02012849-crane", "crane.n.05", "id"),
        ("crane.n.04", "crane.n.04", "id"),
    ],
)
def test_each_form_of_a_name_is_read(lexicon, name, synset, method):
    link = link_names(lexicon, [name], {})[name]
    assert (link.synset, link.method) == (synset, method)


@pytest.mark.parametrize(
    ("name", "synset"),
    [
        ("crane_(bird)", "crane.n.05"),
        ("crane (machine)", "crane.n.04"),
        ("chicken [meat]", "chicken.n.01"),
        ("nail (finger)", "nail.n.01"),
        ("trunk (car)", "luggage_compartment.n.01"),
        ("pipe (smoking)", "pipe.n.01"),
        ("tick (insect)", "tick.n.02"),
    ],
)
def test_a_qualifier_picks_the_sense(lexicon, name, synset):
    assert link_names(lexicon, [name], {})[name].synset == synset


@pytest.mark.parametrize(
    ("name", "hint", "synset"),
    [
        ("mouse", Hint(ancestors=("electronic",)), "mouse.n.04"),
        ("mouse", Hint(ancestors=("animal",)), "mouse.n.01"),
        ("orange", Hint(ancestors=("food",)), "orange.n.01"),
        ("bat", Hint(ancestors=("animal",)), "bat.n.01"),
        ("bus", Hint(ancestors=("vehicle",)), "bus.n.01"),
        ("sports ball", Hint(ancestors=("sports",)), "ball.n.01"),
        ("pot", Hint(synonyms=("flowerpot",)), "pot.n.04"),
        ("crane", Hint(wnid="n03126707"), "crane.n.04"),
        ("bat", Hint(gloss='A club used for hitting a ball in various games; "swing it"'), "bat.n.05"),
    ],
)
def test_a_hint_picks_the_sense(lexicon, name, hint, synset):
    assert link_names(lexicon, [name], {name: hint})[name].synset == synset


def test_a_bat_under_sports_is_equipment(lexicon):
    link = link_names(lexicon, ["bat"], {"bat": Hint(ancestors=("sports",))})["bat"]
    assert "artifact.n.01" in lexicon.lineage(link.synset)


def test_the_other_labels_pick_the_sense(lexicon):
    assert link_names(lexicon, ["bat", "cat", "dog", "fox"], {})["bat"].synset == "bat.n.01"
    assert link_names(lexicon, ["bat", "ball", "glove", "helmet"], {})["bat"].synset == "bat.n.05"


def test_a_plural_follows_its_singular(lexicon):
    links = link_names(lexicon, ["crane", "cranes"], {"crane": Hint(wnid="n03126707")})
    assert chosen(links) == {"crane": "crane.n.04", "cranes": "crane.n.04"}


def test_scenes_are_places(lexicon):
    scenes = {"bar": "barroom.n.01", "church_outdoor": "church.n.02", "desert_sand": "desert.n.01"}
    assert chosen(link_names(lexicon, list(scenes), {}, kind="class")) == scenes


def test_classes_that_are_not_scenes_are_things(lexicon):
    links = link_names(lexicon, ["kiwi", "apple", "banana"], {}, kind="class")
    assert all("edible_fruit.n.01" in lexicon.lineage(synset) for synset in chosen(links).values())


def test_guesses_are_doubtful_and_unknown_names_are_left_out(lexicon):
    links = link_names(lexicon, ["sofa", "curtian", "jack", "qzxqzx", "", "()", "=1+1", "a`b`c"], {})
    doubtful = {name: link.confidence < DOUBTFUL for name, link in links.items()}
    assert doubtful == {"sofa": False, "curtian": True, "jack": True}
    assert len({links["jack"].synset, *links["jack"].alternatives}) == 4


@given(st.lists(st.text() | st.text("abdegost (),/_", max_size=20), max_size=4), st.text())
@example(["a" * 5000, "bed " * 5000, "=SUM(A1)", "1 2"], "")
def test_any_text_gives_a_real_synset_or_none(lexicon, names, ancestor):
    hints = dict.fromkeys(names, Hint(ancestors=(ancestor,)))
    links = link_names(lexicon, names, hints)
    assert all(lexicon.get(link.synset) and 0 <= link.confidence <= 1 for link in links.values())
    assert links == link_names(lexicon, names[::-1], hints)


def test_an_edited_hierarchy_may_have_a_cycle_or_a_missing_parent(lexicon):
    chair = replace(lexicon["chair.n.01"], parents=("seat.n.03", "gone.n.01"))
    edited = Lexicon([chair, replace(lexicon["seat.n.03"], parents=("chair.n.01",))])
    assert edited.lineage("chair.n.01") == {"chair.n.01", "seat.n.03"}
    assert chosen(link_names(edited, ["chair (seat)"], {})) == {"chair (seat)": "chair.n.01"}


def test_everyday_names_beat_the_first_sense_by_far(lexicon):
    """A guard against regressions. Some of these names fitted the weights, so it is no measurement."""
    with Path(__file__).with_name("everyday.csv").open() as file:
        labels = {row["name"]: row["synset"] for row in csv.DictReader(file)}
    links = chosen(link_names(lexicon, list(labels), {}))
    assert sum(links[name] == synset for name, synset in labels.items()) > 0.85 * len(labels)


def test_common_objects_get_the_sense_that_images_show(lexicon):
    with Path(__file__).with_name("miniplaces.csv").open() as file:
        links = chosen(link_names(lexicon, [row["name"] for row in csv.DictReader(file)], {}))
    assert [links[name] for name in ("floor", "plant", "plate")] == ["floor.n.01", "plant.n.02", "plate.n.04"]


def test_a_caption_prefers_the_living_plant_and_says_nothing_of_a_sure_word(lexicon):
    factory, organism = map(strangeness, lexicon.senses("plant")[:2])
    assert factory > organism == 0
    assert strangeness(lexicon.senses("sofa")[0]) is None


def test_coco_categories_are_physical_things(lexicon, data):
    categories = json.loads((data / "coco/instances.json").read_text())["categories"]
    hints = {each["name"]: Hint(ancestors=(each["supercategory"],)) for each in categories}
    links = chosen(link_names(lexicon, list(hints), hints))
    abstract = [name for name in hints if "physical_entity.n.01" not in lexicon.lineage(links[name])]
    assert abstract == ["traffic light"]  # WordNet has it only as a signal
    assert [links[name] for name in ("mouse", "orange", "car")] == ["mouse.n.04", "orange.n.01", "car.n.01"]


def test_terms_link_by_whole_lemma_or_plural(lexicon):
    terms = {"ice_cream": "ice_cream.n.01", "legs": "leg.n.01", "leaves": "leaf.n.01", "news": "news.n.01"}
    assert chosen(link_terms(lexicon, [*terms, "eat_a_cake", "was"], {})) == terms


def test_the_first_suffix_that_fits_guides_a_term(lexicon):
    def category(*suffixes):
        return lexicon[link_terms(lexicon, ["bat"], {"bat": Hint(ancestors=suffixes)})["bat"].synset].category

    assert category() == category("animal", "artifact") == "noun.animal"
    assert category("nonsense", "artifact", "animal") == "noun.artifact"
