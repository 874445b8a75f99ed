import pytest

from synsight.graph.schema import DOUBTFUL
from synsight.knowledge.linking.senses import link_names


def doubts(lexicon, names):
    links = link_names(lexicon, names, {}, kind="class")
    return {name: link.doubt for name, link in links.items() if link.confidence < DOUBTFUL}


@pytest.mark.parametrize(
    "name",
    [
        "Maine_Coon",
        "SeaLake",
        "Grape___Black_rot",
        "pear (bruised)",
        "Onion,_red___sprouted",
        "Pear 2",
        "non-cat",
        "B+",
    ],
)
def test_a_link_that_drops_part_of_a_name_is_doubtful(lexicon, name):
    assert doubts(lexicon, [name]) == {name: "drops part of the name"}


@pytest.mark.parametrize(
    "name",
    [
        "013.Bobolink",
        "potted plant",
        "crane (bird)",
        "mouse (computer)",
        "palm, palm tree",
        "WineGlass",
        "sofas",
    ],
)
def test_a_name_that_is_wholly_read_is_trusted(lexicon, name):
    assert link_names(lexicon, [name], {})[name].confidence >= DOUBTFUL


def test_a_leading_number_is_dropped_only_where_it_orders_the_list(lexicon):
    assert doubts(lexicon, ["0_cat", "1_dog"]) == {}
    assert doubts(lexicon, ["5_dollar", "10_dollar"]).keys() == {"5_dollar", "10_dollar"}


@pytest.mark.parametrize(
    ("rare", "others"),
    [
        ("vaulting", ["dressage", "rowing", "archery"]),
        ("normal", ["pneumonia"]),
        ("inclusion", ["crazing", "patches", "scratches"]),
        ("Ragdoll", ["Abyssinian", "beagle", "keeshond", "pug", "pomeranian"]),
    ],
)
def test_a_rare_sense_is_doubtful(lexicon, rare, others):
    assert doubts(lexicon, [rare, *others])[rare] == "rare sense"


@pytest.mark.parametrize(
    "names", [["husky", "wolf"], ["cardinal", "bobolink", "ovenbird (warbler)"], ["taco", "sushi"]]
)
def test_the_other_labels_support_a_rare_sense(lexicon, names):
    assert names[0] not in doubts(lexicon, names)
