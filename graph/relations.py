"""What a concept is to a class, by WordNet and ConceptNet: a kind, a part, or mere context."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache

from .schema import concept_key, plain_name
from .store import Store

_VAGUE = 5  # a synset with no more ancestors than this (`whole`, `artifact`) passes nothing on to its kinds
_NEAR = 2  # steps of IS_A over which a fact about a concept still holds
_ALIKE = 0.75  # Wu-Palmer similarity


@dataclass(frozen=True, slots=True)
class Thing:
    """A class, or what a feature detects."""

    name: str
    concept: str | None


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
        self._lineage, self._parts, self._near = map(cache, (self._climb, self._parts_of, self._nearby))
        self._facts: dict[tuple[str, str], set[str]] = defaultdict(set)
        words = sorted({word for each in classes for word, _ in self._aliases(each)})
        for word, link, others in store.columns("audit/facts", words=words)["rows"]:
            self._facts[word, link].update(others)

    def between(self, whole: Thing, thing: Thing) -> tuple[str, str]:
        """The relation of `thing` to the class `whole`, and the fact that it follows from."""
        above, own = self._lineage(whole.concept), self._lineage(thing.concept)
        if plain_name(whole.name) == plain_name(thing.name) or above.get(thing.concept or "") == 0:
            return "kind", "the class itself"
        if thing.concept in above:
            return "kind", f"{whole.name} is a kind of {thing.name}"
        if whole.concept in own:
            return "kind", f"{thing.name} is a kind of {whole.name}"
        for part, owner in self._parts(whole.concept).items():
            if part in own or self._lineage(part).get(thing.concept or "", _NEAR + 1) <= _NEAR:
                return "part", f"{self._nodes[owner].name} has the part {self._nodes[part].name}"
        if fact := self._fact(whole, "has", thing):
            return "part", "{} has {}".format(*fact)
        if self._places and (why := self._contained(whole, thing)):
            return "contents", why
        shared = max(sorted(above.keys() & own.keys()), key=lambda each: len(self._lineage(each)), default="")
        if shared and 2 * len(self._lineage(shared)) >= _ALIKE * (len(above) + len(own)):
            return "similar", f"both are kinds of {self._nodes[shared].name}"
        if fact := self._fact(whole, "at", thing):
            return "context", "{} is found at {}".format(*fact)
        if not above or not own:
            return "unknown", f"{thing.name if above else whole.name} is linked to no concept"
        return "context", "no known link"

    def _contained(self, scene: Thing, thing: Thing) -> str | None:
        if fact := self._fact(scene, "holds", thing):
            return "{1} is found at {0}".format(*fact)
        if node := self._nodes.get(scene.concept or ""):
            for word in self._words(thing):
                if _mentions(node.gloss, word):
                    return f"the definition of {scene.name} names {word}"
        for concept, steps in self._lineage(thing.concept).items():
            node = self._nodes[concept]
            if steps <= _NEAR and _mentions(f"{node.name}, {node.gloss}", plain_name(scene.name)):
                return f"the definition of {node.name} names {scene.name}"
        return None

    def _fact(self, whole: Thing, link: str, thing: Thing) -> tuple[str, str] | None:
        """Both ends of a ConceptNet edge. Parts are inherited; contents are not, as anything is in some room."""
        for word, steps in self._aliases(whole):
            if others := self._facts.get((word, link)) if link == "has" or not steps else None:
                if found := next((name for alias, name in self._near(thing) if alias in others), None):
                    return word, found
        return None

    def _aliases(self, whole: Thing) -> list[tuple[str, int]]:
        """A class's words, and the names of its ancestors, each with its distance."""
        inherited = [
            (plain_name(self._nodes[each].name), steps) for each, steps in self._heirs(whole.concept)
        ]
        return [(word, 0) for word in self._words(whole)] + inherited

    def _nearby(self, thing: Thing) -> list[tuple[str, str]]:
        """The words and ids that ConceptNet may know a thing by, each with a name to show."""
        near = [each for each, steps in self._heirs(thing.concept) if steps < _NEAR]
        return [(word, word) for word in self._words(thing)] + [
            (each, self._nodes[each].name) for each in near
        ]

    def _words(self, thing: Thing) -> list[str]:
        node = self._nodes.get(thing.concept or "")
        return list(dict.fromkeys(map(plain_name, [thing.name, *(node.lemmas if node else ())])))

    def _heirs(self, concept: str | None) -> list[tuple[str, int]]:
        """A concept, and the ancestors that are specific enough to inherit from."""
        lineage = self._lineage(concept).items()
        return [(each, steps) for each, steps in lineage if not steps or len(self._lineage(each)) > _VAGUE]

    def _parts_of(self, concept: str | None) -> dict[str, str]:
        """Parts and their parts, inherited too, each with what WordNet gives it to."""
        parts: dict[str, str] = {}
        for owner, _ in self._heirs(concept):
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
    return bool(re.search(rf"\b{re.escape(word)}(e?s)?\b", plain_name(text.replace("-", " "))))
