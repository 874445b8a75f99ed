"""What a concept is to a class, by WordNet and ConceptNet: a kind, a part, or mere context."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache

from ..graph.schema import concept_key, plain_name
from ..graph.store import Store

_VAGUE = 5  # Nothing is inherited from a synset with this few ancestors, such as `whole` or `artifact`.
_NEAR = 2  # A fact about a concept still holds this many steps of IS_A away.
_ALIKE = 0.75  # the Wu-Palmer similarity from which two concepts are `similar`


@dataclass(frozen=True, slots=True)
class Thing:
    """A class, or what a feature detects."""

    name: str
    concept: str | None


@dataclass(frozen=True, slots=True)
class Relation:
    name: str  # kind, part, contents, similar, context or unknown
    fact: str  # what the relation follows from
    loose: bool = False  # true if the fact holds of many scenes, and so does not tell them apart


@dataclass(frozen=True, slots=True)
class _Node:
    name: str
    lemmas: list[str]
    gloss: str
    parents: list[str]
    parts: list[str]


class Relations:
    """The part of the knowledge graph that bears on some classes and concepts.

    With `places`, the classes are scenes, which consist of what is found in them.
    """

    def __init__(self, store: Store, classes: Iterable[Thing], things: Iterable[Thing], places: bool) -> None:
        classes, self._places = set(classes), places
        keys = sorted({concept_key(each.concept) for each in (*classes, *things) if each.concept})
        self._nodes = {own: _Node(*rest) for own, *rest in store.columns("audit/lineage", keys=keys)["rows"]}
        self._lineage, self._parts = cache(self._climb), cache(self._parts_of)
        self._facts: dict[tuple[str, str], set[str]] = defaultdict(set)
        words = sorted({word for each in classes for word in self._aliases(each)})
        for word, link, others in store.columns("audit/facts", words=words)["rows"]:
            self._facts[word, link].update(others)

    def between(self, whole: Thing, thing: Thing, beside: Iterable[Thing] = ()) -> Relation:
        """What `thing` is to the class `whole`: the closest relation that some fact supports.

        `beside` are the concepts seen with it. It takes the relation of any that is a kind of it, so
        "appliance" belongs to a kitchen where the appliance is a stove.
        """
        kinds = [each for each in beside if each != thing and thing.concept in self._lineage(each.concept)]
        found = [
            relation
            for each in (thing, *kinds)
            for relation in (
                *self._as_kind(whole, each),
                *self._as_part(whole, each),
                *(self._as_contents(whole, each) if self._places else ()),
            )
        ]
        return min(found, key=lambda each: each.loose) if found else self._otherwise(whole, thing)

    def beyond(self, classes: Iterable[Thing], things: Iterable[Thing]) -> list[Thing]:
        """The things that are neither one of the classes nor above one, and so could be context."""
        own = {
            key
            for whole in classes
            for key in (plain_name(whole.name), whole.concept, *self._lineage(whole.concept))
            if key
        }
        return [thing for thing in things if own.isdisjoint((plain_name(thing.name), thing.concept))]

    def _as_kind(self, whole: Thing, thing: Thing) -> Iterator[Relation]:
        above = self._lineage(whole.concept)
        if plain_name(whole.name) == plain_name(thing.name) or above.get(thing.concept or "") == 0:
            yield Relation("kind", "the class itself")
        if thing.concept in above:
            yield Relation("kind", f"{whole.name} is a kind of {thing.name}")
        if whole.concept in self._lineage(thing.concept):
            yield Relation("kind", f"{thing.name} is a kind of {whole.name}")

    def _as_part(self, whole: Thing, thing: Thing) -> Iterator[Relation]:
        for part, owner in self._parts(whole.concept).items():
            if part in self._lineage(thing.concept) or thing.concept in self._close(part):
                fact = f"{self._nodes[owner].name} has the part {self._nodes[part].name}"
                yield Relation("part", fact, self._places and owner != whole.concept)
        for word in self._aliases(whole):
            for name in self._linked(word, "has", thing):  # of a place, ConceptNet's "has" means "may hold"
                yield Relation("part", f"{word} has {name}", loose=self._places)

    def _as_contents(self, scene: Thing, thing: Thing) -> Iterator[Relation]:
        """A scene does not inherit contents, because nearly anything is found in some kind of room."""
        above = self._lineage(scene.concept)
        close = [self._nodes[each] for each in self._close(thing.concept) if each not in above]
        for node in close:
            if above and any(_mentions(self._nodes[scene.concept or ""].gloss, word) for word in node.lemmas):
                yield Relation("contents", f"the definition of {scene.name} names {node.name}")
            if _mentions(f"{node.name}, {node.gloss}", scene.name):
                yield Relation("contents", f"the definition of {node.name} names {scene.name}")
        for word in self._words(scene):
            for name in self._linked(word, "holds", thing):
                yield Relation("contents", f"{name} is found at {word}", loose=True)

    def _otherwise(self, whole: Thing, thing: Thing) -> Relation:
        above, own = self._lineage(whole.concept), self._lineage(thing.concept)
        shared = max(sorted(above.keys() & own.keys()), key=lambda each: len(self._lineage(each)), default="")
        places = [(word, name) for word in self._words(whole) for name in self._linked(word, "at", thing)]
        if shared and 2 * len(self._lineage(shared)) >= _ALIKE * (len(above) + len(own)):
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
