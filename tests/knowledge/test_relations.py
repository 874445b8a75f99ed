import pytest

from synsight.knowledge.relations import Relations, Thing


def thing(concept):
    return Thing(concept.split(".")[0].replace("_", " "), concept)


def relation(space, whole, other, places=False, beside=()):
    relations = Relations(space.store, [whole], [other, *beside], places)
    return relations.between(whole, other, beside)


@pytest.mark.parametrize(
    ("whole", "other", "name", "fact"),
    [
        ("beagle.n.01", "beagle.n.01", "kind", "the class itself"),
        ("beagle.n.01", "dog.n.01", "kind", "beagle is a kind of dog"),
        ("dog.n.01", "beagle.n.01", "kind", "beagle is a kind of dog"),
        ("ambulance.n.01", "wheel.n.01", "part", "motor vehicle has the part car wheel"),
        ("robin.n.02", "feather.n.01", "part", "bird has the part feather"),
        ("beagle.n.01", "basset.n.01", "similar", "both are kinds of hound"),
        ("speedboat.n.01", "water.n.01", "context", None),
        ("boat.n.01", "water.n.01", "context", None),  # though its definition names water
        ("eskimo_dog.n.01", "snow.n.02", "context", None),
    ],
)
def test_wordnet_tells_kinds_and_parts_from_context(space, whole, other, name, fact):
    found = relation(space, thing(whole), thing(other))
    assert found.name == name
    assert fact in (None, found.fact)


def test_a_scene_consists_of_what_definitions_put_in_it(space):
    kitchen = thing("kitchen.n.01")
    stove = relation(space, kitchen, thing("stove.n.01"), places=True)
    assert (stove.name, stove.loose) == ("contents", False)
    assert relation(space, kitchen, thing("bed.n.01"), places=True).name == "context"
    ceiling = relation(space, kitchen, thing("ceiling.n.01"), places=True)
    assert (ceiling.name, ceiling.loose) == ("part", True)


def test_a_general_concept_is_judged_by_the_kind_seen_with_it(space):
    kitchen, goods = thing("kitchen.n.01"), thing("consumer_goods.n.01")
    assert relation(space, kitchen, goods, True, [thing("bed.n.01")]).name == "context"
    assert relation(space, kitchen, goods, True, [thing("stove.n.01")]).name == "contents"


def test_a_name_without_a_concept_is_not_called_context(space):
    assert relation(space, Thing("SKU 17", None), thing("bed.n.01"), True).name == "unknown"
    assert relation(space, thing("kitchen.n.01"), Thing("gizmo (", None), True).name == "unknown"


def test_conceptnet_adds_parts_contents_and_places(space, cypher):
    cypher(
        """UNWIND ['zorb hall', 'zorb', 'zorb lid', 'zorb coast'] AS name
        CREATE (t:Synsight:Concept:Term {key: 'audit/' + name, name: name})
        WITH collect(t) AS t WITH t[0] AS hall, t[1] AS zorb, t[2] AS lid, t[3] AS coast
        CREATE (lid)-[:PART_OF]->(zorb)-[:AT_LOCATION]->(hall)-[:AT_LOCATION]->(coast)"""
    )
    hall, zorb, lid, coast = (Thing(name, None) for name in ("Zorb_hall", "zorb", "zorb lid", "zorb coast"))
    try:
        assert relation(space, zorb, lid).fact == "zorb has zorb lid"
        assert relation(space, hall, zorb, places=True).name == "contents"
        found = relation(space, hall, coast, places=True)
        assert (found.name, found.fact) == ("context", "zorb hall is found at zorb coast")
    finally:
        cypher("MATCH (t:Synsight) WHERE t.key STARTS WITH 'audit/' DETACH DELETE t")
