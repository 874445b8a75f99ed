"""What the other labels of a data set say about a sense."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from .candidates import ParsedName
from .features import Features
from .lexicon import Lexicon
from .words import stems

Belief = Mapping[str, float]  # synset id to probability
_Trait = tuple[str, str]


class Context:
    """Where in WordNet the labels of one data set lie, and which words define them."""

    def __init__(self, lexicon: Lexicon, beliefs: Sequence[Belief]) -> None:
        self._lexicon = lexicon
        self._labels = max(len(beliefs), 1)
        self._traits = cache(self._list_traits)
        self._total = self._spread(pair for belief in beliefs for pair in belief.items())

    def describe(self, belief: Belief) -> list[Features]:
        """For each sense of one label, how much it has in common with the other labels."""
        own = self._spread(belief.items())
        others = {trait: max(self._total[trait] - mass, 0.0) for trait, mass in own.items()}
        rows = []
        for synset in map(self._lexicon.__getitem__, belief):
            around, gloss = self._lexicon.neighbourhood(synset.id), sorted(stems(synset.gloss))
            near = max(others["under", ancestor] * weight for ancestor, weight in around.items())
            shared = [others["defined by", stem] for stem in gloss]
            called = (self._total.get(("called", stem), 0) - own.get(("called", stem), 0) for stem in gloss)
            siblings = (
                others["kind of", parent] / (len(self._lexicon.children[parent]) + 3)
                for parent in synset.parents
            )
            rows.append(
                {
                    "gloss shared with labels": sum(map(math.log1p, shared)) / (len(gloss) + 2),
                    "share of labels with its gloss": 4 * max(shared, default=0) / self._labels,
                    "log labels in gloss": math.log1p(sum(min(max(mass, 0), 1) for mass in called)),
                    "share of labels nearby": 4 * math.sqrt(near / self._labels),
                    "share of siblings that are labels": 4 * min(max(siblings, default=0), 1),
                    "log share of labels in its category": math.log(
                        others["in", synset.category] / self._labels + 0.02
                    ),
                    "taken by another label": min(others["is", synset.id], 1.0),
                }
            )
        return rows

    def _spread(self, probabilities: Iterable[tuple[str, float]]) -> dict[_Trait, float]:
        mass = defaultdict(float)
        for synset, probability in probabilities:
            for trait in self._traits(synset):
                mass[trait] += probability
        return mass

    def _list_traits(self, id: str) -> list[_Trait]:
        synset = self._lexicon[id]
        return [
            ("is", id),
            ("in", synset.category),
            *(("kind of", parent) for parent in synset.parents),
            *(("under", ancestor) for ancestor in self._lexicon.neighbourhood(id)),
            *(("defined by", stem) for stem in stems(synset.gloss)),
            *(("called", stem) for stem in stems(synset.lemmas[0])),
        ]


def first_lemma_habit(parsed_names: Iterable[ParsedName]) -> float:
    """The log odds that a label is its synset's first lemma, from the labels that have only one sense.

    They are high where the labels were copied from WordNet, and then they help to settle the others.
    """
    sure = [parsed.candidates[0] for parsed in parsed_names if len(parsed.candidates) == 1]
    telling = [c.sense.position == 0 for c in sure if c.method == "exact" and len(c.sense.synset.lemmas) > 1]
    return math.log((sum(telling) + 2) / (telling.count(False) + 2))
