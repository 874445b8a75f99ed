"""What a concept is to a class, by WordNet and ConceptNet: a kind, a part, or mere context."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import chain

from ..graph.schema import concept_key, plain_name
from ..graph.store import Store

_VAGUE = 5  # Nothing is inherited from a synset with this few ancestors, such as `whole` or `artifact`.
_NEAR = 2  # A fact about a concept still holds this many steps of IS_A away.
_ALIKE = 0.75  # the Wu-Palmer similarity from which two concepts are `similar`
# The words for regions often mistake one kind of these for another, so any two kinds of one are `similar`.
_FAMILIES = {"animal.n.01", "person.n.01", "plant.n.02", "food.n.01", "food.n.02", "clothing.n.01"}
# WordNet lists few parts of each living thing. It may have any of these, but an animal has none of `_HUMAN`.
_BODIES = {
    "animal.n.01": {"body_part.n.01", "body_covering.n.01", "animal_skin.n.01"},
    "person.n.01": {"body_part.n.01", "body_covering.n.01"},
    "plant.n.02": {"plant_part.n.01"},
}
_HUMAN = {"hand.n.01", "finger.n.01", "arm.n.01"}
_FABRIC = {"wall.n.01", "ceiling.n.01", "floor.n.01", "roof.n.01", "structural_member.n.01"}
_PLACES = {
    *("location.n.01", "area.n.05", "way.n.06", "facility.n.01", "establishment.n.04", "workplace.n.01"),
    *("building.n.01", "housing.n.01", "geological_formation.n.01", "body_of_water.n.01", "land.n.04"),
    "vegetation.n.01",
}
_SETTINGS = _PLACES | {
    *("sky.n.01", "snow.n.02", "ice.n.01", "cloud.n.02", "earth.n.02", "rock.n.01", "grass.n.01"),
    *("woody_plant.n.01", "wall.n.01", "horizontal_surface.n.01", "ceiling.n.01", "barrier.n.01"),
}


@dataclass(frozen=True, slots=True)
class Thing:
    """A class, or something that images show."""

    name: str
    concept: str | None


@dataclass(frozen=True, slots=True)
class Relation:
    name: str  # kind, part, equipment, contents, similar, context or unknown
    fact: str  # what the relation follows from

    @property
    def belongs(self) -> bool:
        return self.name not in ("context", "unknown")


@dataclass(frozen=True, slots=True)
class _Node:
    name: str
    lemmas: list[str]
    gloss: str
    parents: list[str]
    parts: list[str]


class Relations:
    """The part of the knowledge graph that bears on some classes and concepts.

    Where most of the classes are scenes, all are taken to be.
    """

    def __init__(self, store: Store, classes: Iterable[Thing], things: Iterable[Thing]) -> None:
        classes, self._places = set(classes), False
        keys = sorted({concept_key(each.concept) for each in (*classes, *things) if each.concept})
        self._nodes = {own: _Node(*rest) for own, *rest in store.columns("audit/lineage", keys=keys)["rows"]}
        self._lineage, self._parts = cache(self._climb), cache(self._parts_of)
        self._facts: dict[tuple[str, str], set[str]] = defaultdict(set)
        words = sorted({word for each in classes for word in self._aliases(each)})
        for word, link, others in store.columns("audit/facts", words=words)["rows"]:
            self._facts[word, link].update(others)
        self._places = 2 * sum(map(self.is_place, classes)) > max(2, len(classes))

    def between(self, whole: Thing, thing: Thing) -> Relation:
        """What `thing` is to the class `whole`: the closest relation that some fact supports."""
        more = self._as_contents if self.is_place(whole) else self._as_equipment
        found = chain(self._as_kind(whole, thing), self._as_part(whole, thing), more(whole, thing))
        return next(found, None) or self._otherwise(whole, thing)

    def is_place(self, whole: Thing) -> bool:
        """Whether a class is a scene, which consists of what is found in it."""
        return self._places or not _PLACES.isdisjoint(self._lineage(whole.concept))

    def is_setting(self, thing: Thing) -> bool:
        """Whether something is a ground or a backdrop, and so hardly what an image is a picture of."""
        return not _SETTINGS.isdisjoint(self._lineage(thing.concept))

    def _as_kind(self, whole: Thing, thing: Thing) -> Iterator[Relation]:
        above = self._lineage(whole.concept)
        if plain_name(whole.name) == plain_name(thing.name) or above.get(thing.concept or "") == 0:
            yield Relation("kind", "the class itself")
        if thing.concept in above or plain_name(whole.name).endswith(f" {plain_name(thing.name)}"):
            yield Relation("kind", f"{whole.name} is a kind of {thing.name}")
        if whole.concept in self._lineage(thing.concept):
            yield Relation("kind", f"{thing.name} is a kind of {whole.name}")

    def _as_part(self, whole: Thing, thing: Thing) -> Iterator[Relation]:
        above, own = self._lineage(whole.concept), self._lineage(thing.concept)
        if "animal.n.01" in above and "primate.n.02" not in above and not _HUMAN.isdisjoint(own):
            return
        for being, parts in _BODIES.items():
            if being in above and not parts.isdisjoint(own):
                yield Relation("part", f"any {self._nodes[being].name} may have the part {thing.name}")
        for part, owner in self._parts(whole.concept).items():
            if part in own or thing.concept in self._close(part):
                yield Relation("part", f"{self._nodes[owner].name} has the part {self._nodes[part].name}")
        for word in self._aliases(whole):
            for name in self._linked(word, "has", thing):
                yield Relation("part", f"{word} has {name}")

    def _as_equipment(self, whole: Thing, thing: Thing) -> Iterator[Relation]:
        """Only a made thing: a boat's definition names water too."""
        above, own = self._lineage(whole.concept), self._lineage(thing.concept)
        if "person.n.01" in above and "clothing.n.01" in own:
            yield Relation("equipment", "people wear clothing")
        if above and "artifact.n.01" in own and not self.is_setting(thing):
            yield from self._by_definition("equipment", whole, thing)

    def _as_contents(self, scene: Thing, thing: Thing) -> Iterator[Relation]:
        """A scene does not inherit contents, because nearly anything is found in some kind of room."""
        if "artifact.n.01" in self._lineage(scene.concept) and not _FABRIC.isdisjoint(
            self._lineage(thing.concept)
        ):
            yield Relation("part", f"anything built may have the part {thing.name}")
        yield from self._by_definition("contents", scene, thing)
        for word in self._words(scene):
            for name in self._linked(word, "holds", thing):
                yield Relation("contents", f"{name} is found at {word}")

    def _by_definition(self, relation: str, whole: Thing, thing: Thing) -> Iterator[Relation]:
        above = self._lineage(whole.concept)
        for node in (self._nodes[each] for each in self._close(thing.concept) if each not in above):
            if above and any(_mentions(self._nodes[whole.concept or ""].gloss, word) for word in node.lemmas):
                yield Relation(relation, f"the definition of {whole.name} names {node.name}")
            if _mentions(f"{node.name}, {node.gloss}", whole.name):
                yield Relation(relation, f"the definition of {node.name} names {whole.name}")

    def _otherwise(self, whole: Thing, thing: Thing) -> Relation:
        above, own = self._lineage(whole.concept), self._lineage(thing.concept)
        shared = max(sorted(above.keys() & own.keys()), key=lambda each: len(self._lineage(each)), default="")
        places = [(word, name) for word in self._words(whole) for name in self._linked(word, "at", thing)]
        depth = len(self._lineage(shared))
        alike = depth > _VAGUE + 1 and 2 * depth >= _ALIKE * (len(above) + len(own))
        if alike or _FAMILIES & above.keys() & own.keys():
            return Relation("similar", f"both are kinds of {self._nodes[shared].name}")
        if owner := self._parts(thing.concept).get(whole.concept or ""):
            return Relation("context", f"{whole.name} is a part of {self._nodes[owner].name}")
        if places:
            return Relation("context", "{} is found at {}".format(*places[0]))
        if above and own:
            return Relation("context", "no known link")
        return Relation("unknown", f"{thing.name if above else whole.name} is linked to no concept")

    def _linked(self, word: str, link: str, thing: Thing) -> list[str]:
        """The names under which ConceptNet links a word to a thing, or to what it is a kind of."""
        others = self._facts.get((word, link), ())
        parents = [each for each in self._close(thing.concept, 0 if link == "at" else 1) if each in others]
        return [own for own in self._words(thing) if own in others] + [self._nodes[at].name for at in parents]

    def _aliases(self, whole: Thing) -> list[str]:
        """A class's words, and the names of its ancestors."""
        inherited = [plain_name(self._nodes[each].name) for each, _ in self._inherited(whole.concept)]
        return self._words(whole) + inherited

    def _words(self, thing: Thing) -> list[str]:
        node = self._nodes.get(thing.concept or "")
        return list(dict.fromkeys(map(plain_name, [thing.name, *(node.lemmas if node else ())])))

    def _close(self, concept: str | None, most: int = _NEAR) -> list[str]:
        return [each for each, steps in self._inherited(concept) if steps <= most]

    def _inherited(self, concept: str | None) -> list[tuple[str, int]]:
        """A concept, and the ancestors that are specific enough to inherit from."""
        lineage = self._lineage(concept).items()
        return [(each, steps) for each, steps in lineage if not steps or len(self._lineage(each)) > _VAGUE]

    def _parts_of(self, concept: str | None) -> dict[str, str]:
        """Parts and their parts, inherited too, each with what WordNet gives it to."""
        parts: dict[str, str] = {}
        for owner, _ in self._inherited(concept):
            for part in sorted(self._nodes[owner].parts):
                parts.setdefault(part, owner)
        for owner in list(parts):
            for part in sorted(self._nodes[owner].parts):
                parts.setdefault(part, owner)
        return parts

    def _climb(self, concept: str | None) -> Mapping[str, int]:
        """A concept and its ancestors, nearest first, with the steps to each."""
        lineage, fresh, steps = {}, {concept} & self._nodes.keys(), 0
        while fresh:
            lineage |= dict.fromkeys(sorted(filter(None, fresh)), steps)
            fresh = {parent for each in lineage for parent in self._nodes[each].parents} - lineage.keys()
            steps += 1
        return lineage


def _mentions(text: str, word: str) -> bool:
    return bool(re.search(rf"\b{re.escape(plain_name(word))}(e?s)?\b", plain_name(text.replace("-", " "))))
