"""What the other labels of a data set say about a sense."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from ..sources.records import Synset
from .features import Features
from .lexicon import Lexicon
from .readings import Reading
from .words import stems

Belief = Mapping[str, float]  # synset id to probability
_Trait = tuple[str, str]


class Company:
    """Where in WordNet the labels of one data set lie, and which words define them."""

    def __init__(self, lexicon: Lexicon, beliefs: Sequence[Belief]) -> None:
        self._lexicon = lexicon
        self._labels = max(len(beliefs), 1)
        self._total: Counter[_Trait] = Counter()
        for belief in beliefs:
            self._total.update(self._spread(belief))

    def describe(self, belief: Belief) -> list[Features]:
        """For each sense of one label, how much it has in common with the other labels."""
        own = self._spread(belief)

        def others(relation: str, value: str) -> float:
            return max(self._total[relation, value] - own[relation, value], 0.0)

        rows = []
        for synset in map(self._lexicon.__getitem__, belief):
            around, gloss = self._lexicon.neighbourhood(synset.id), sorted(stems(synset.gloss))
            near = max(others("under", ancestor) * weight for ancestor, weight in around.items())
            shared = sum(math.log1p(others("defined by", stem)) for stem in gloss)
            rows.append(
                {
                    "gloss shared with labels": shared / (len(gloss) + 2),
                    "share of labels with its gloss": 4
                    * max(others("defined by", s) for s in gloss or [""])
                    / self._labels,
                    "log labels in gloss": math.log1p(sum(min(others("called", stem), 1) for stem in gloss)),
                    "log labels nearby": math.log1p(near),
                    "share of labels nearby": 4 * math.sqrt(near / self._labels),
                    "share of labels in its category": 4 * others("in", synset.category) / self._labels,
                    "taken by another label": min(others("is", synset.id), 1.0),
                }
            )
        return rows

    def _spread(self, belief: Belief) -> Counter[_Trait]:
        mass: Counter[_Trait] = Counter()
        for synset, chance in belief.items():
            mass.update(dict.fromkeys(self._traits(self._lexicon[synset]), chance))
        return mass

    def _traits(self, synset: Synset) -> list[_Trait]:
        return [
            ("is", synset.id),
            ("in", synset.category),
            *(("under", ancestor) for ancestor in self._lexicon.neighbourhood(synset.id)),
            *(("defined by", stem) for stem in stems(synset.gloss)),
            *(("called", stem) for stem in stems(synset.lemmas[0])),
        ]


def first_lemma_habit(readings: Iterable[Reading]) -> float:
    """The log odds that a label is its synset's first lemma, from the labels that have only one sense.

    They are high where the labels were copied from WordNet, and then they help to settle the others.
    """
    sure = [reading.candidates[0] for reading in readings if len(reading.candidates) == 1]
    telling = [c.sense.position == 0 for c in sure if c.method == "exact" and len(c.sense.synset.lemmas) > 1]
    return math.log((sum(telling) + 2) / (telling.count(False) + 2))
