import pytest

from synsight.knowledge.relations import Relations, Thing


def thing(concept):
    return Thing(concept.split(".")[0].replace("_", " "), concept)


def relation(space, whole, other, beside=()):
    return Relations(space.store, [whole, *beside], [other]).between(whole, other)


@pytest.mark.parametrize(
    ("whole", "other", "name", "fact"),
    [
        ("beagle.n.01", "beagle.n.01", "kind", "the class itself"),
        ("beagle.n.01", "dog.n.01", "kind", "beagle is a kind of dog"),
        ("water_tower.n.01", "tower.n.01", "kind", "water tower is a kind of tower"),
        ("dog.n.01", "beagle.n.01", "kind", "beagle is a kind of dog"),
        ("ambulance.n.01", "wheel.n.01", "part", "motor vehicle has the part car wheel"),
        ("robin.n.02", "feather.n.01", "part", "any animal may have the part feather"),
        ("robin.n.02", "hand.n.01", "context", None),
        ("gorilla.n.01", "hand.n.01", "part", None),
        ("robin.n.02", "tree.n.01", "context", None),
        ("robin.n.02", "person.n.01", "context", None),
        ("horse.n.01", "saddle.n.01", "equipment", "the definition of saddle names horse"),
        ("nurse.n.01", "shirt.n.01", "equipment", "people wear clothing"),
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
    found = [relation(space, kitchen, thing(f"{name}.n.01")).name for name in ("stove", "bed", "ceiling")]
    assert found == ["contents", "context", "part"]


def test_a_name_without_a_concept_is_not_called_context(space):
    assert relation(space, Thing("SKU 17", None), thing("bed.n.01")).name == "unknown"
    assert relation(space, thing("kitchen.n.01"), Thing("gizmo (", None)).name == "unknown"


def test_conceptnet_adds_parts_contents_and_places(space, cypher):
    cypher(
        """UNWIND ['zorb hall', 'zorb', 'zorb lid', 'zorb coast'] AS name
        CREATE (t:Synsight:Concept:Term {key: 'audit/' + name, name: name})
        WITH collect(t) AS t WITH t[0] AS hall, t[1] AS zorb, t[2] AS lid, t[3] AS coast
        CREATE (lid)-[:PART_OF]->(zorb)-[:AT_LOCATION]->(hall)-[:AT_LOCATION]->(coast)"""
    )
    hall, zorb, lid, coast = (Thing(name, None) for name in ("Zorb_hall", "zorb", "zorb lid", "zorb coast"))
    rooms = [thing(f"{name}.n.01") for name in ("kitchen", "bedroom")]  # They make the hall a scene.
    try:
        assert relation(space, zorb, lid).fact == "zorb has zorb lid"
        assert relation(space, hall, zorb, rooms).name == "contents"
        found = relation(space, hall, coast, rooms)
        assert (found.name, found.fact) == ("context", "zorb hall is found at zorb coast")
    finally:
        cypher("MATCH (t:Synsight) WHERE t.key STARTS WITH 'audit/' DETACH DELETE t")
