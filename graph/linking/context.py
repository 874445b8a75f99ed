"""What the rest of a name, the source's hints and the other labels say about a sense."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from ..sources.records import Synset
from .features import Features
from .lexicon import Lexicon
from .readings import Reading
from .words import singulars, squeeze, stems, words

Belief = Mapping[str, float]  # synset id to probability

# In log odds. These are set, not fitted: a statement by the source should outweigh any habit of usage.
_SHARED_SYNONYM = 6.0
_LATER_SYNONYM = -2.0
_NAMED_ANCESTOR = 6.0
_QUALIFIER_WORD = 3.0
_MODIFIER_WORD = 1.5

_REACH = 3  # steps up the hierarchy within which two labels are neighbours


def evidence(lexicon: Lexicon, reading: Reading) -> list[float]:
    """For each candidate, the log odds that synonyms, qualifiers and modifiers add to it."""
    synonyms = [_forms(synonym) for synonym in reading.synonyms]
    qualifiers = [_forms(*qualifier.replace(";", ",").split(",")) for qualifier in reading.qualifiers]
    qualifier_words, modifier_words = stems(" ".join(reading.qualifiers[:3])), stems(reading.modifiers)
    scores = []
    for candidate in reading.candidates:
        synset = candidate.sense.synset
        lemmas = set(map(squeeze, synset.lemmas))
        shared = len({min(forms & lemmas) for forms in synonyms if forms & lemmas})
        score = _SHARED_SYNONYM * max(shared - 1, 0) + _LATER_SYNONYM * (candidate.method == "synonym")
        if qualifiers or modifier_words:
            above = [lemma for ancestor in lexicon.lineage(synset.id) for lemma in lexicon[ancestor].lemmas]
            kinds = {*map(squeeze, above), synset.category.removeprefix("noun.")}
            # The nearest ancestor tells senses apart best: the far ones are common to many.
            score += _NAMED_ANCESTOR * sum(bool(kinds & q) / n for n, q in enumerate(qualifiers, start=1))
            own = _vocabulary(synset) - stems(candidate.phrase)
            inherited = stems(" ".join([*above, *(p.gloss for p in _parents(lexicon, synset))]))
            for weight, cues in ((_QUALIFIER_WORD, qualifier_words), (_MODIFIER_WORD, modifier_words)):
                score += weight * (len(cues & own) + 0.7 * len(cues & inherited - own))
        scores.append(score)
    return scores


class Company:
    """Where in WordNet the labels of one data set lie."""

    def __init__(self, lexicon: Lexicon, beliefs: Sequence[Belief]) -> None:
        self._lexicon = lexicon
        self._others = len(beliefs) - 1
        self._total: Counter[str] = Counter()
        for belief in beliefs:
            self._total.update(self._spread(belief))

    def describe(self, belief: Belief) -> list[Features]:
        """For each sense of one label, how many of the other labels lie near it."""
        own = self._spread(belief)

        def others(key: str) -> float:
            return max(self._total[key] - own[key], 0.0)

        rows = []
        for synset in map(self._lexicon.__getitem__, belief):
            near = max(others(key) * weight for key, weight in self._neighbourhood(synset).items())
            cues = [others(f"~{stem}") for stem in stems(synset.gloss)]
            named = [min(others(f"!{stem}"), 1) for stem in stems(synset.gloss)]
            rows.append(
                {
                    "gloss shared": sum(map(math.log1p, cues)) / (len(cues) + 2),
                    "labels in gloss": math.log1p(sum(named)),
                    "labels in its category": others(synset.category) / (self._others + 1),
                    "log labels in its category": math.log1p(others(synset.category)),
                    "labels nearby": math.sqrt(near / (self._others + 1)),
                    "log labels nearby": math.log1p(near),
                    "taken by another label": min(others(f"={synset.id}"), 1.0),
                }
            )
        return rows

    def _spread(self, belief: Belief) -> Counter[str]:
        mass: Counter[str] = Counter()
        for synset, chance in belief.items():
            keys = (*self._neighbourhood(self._lexicon[synset]), self._lexicon[synset].category, f"={synset}")
            keys += tuple(f"~{s}" for s in stems(self._lexicon[synset].gloss))
            keys += tuple(f"!{s}" for s in stems(self._lexicon[synset].lemmas[0]))
            mass.update(dict.fromkeys(keys, chance))
        return mass

    def _neighbourhood(self, synset: Synset) -> dict[str, float]:
        """The synset and its near ancestors. A shared ancestor says less the further and broader it is."""
        found, level = {}, [synset]
        for step in range(_REACH + 1):
            for ancestor in level:
                depth = len(self._lexicon.lineage(ancestor.id))
                found.setdefault(ancestor.id, 0.6**step * min(depth / 9, 1.0) ** 4)
            level = [parent for ancestor in level for parent in _parents(self._lexicon, ancestor)]
        return found


def _parents(lexicon: Lexicon, synset: Synset) -> list[Synset]:
    return [parent for parent in map(lexicon.get, synset.parents) if parent]


def _vocabulary(synset: Synset) -> set[str]:
    return stems(" ".join((synset.gloss, *synset.lemmas)))


def _forms(*phrases: str) -> set[str]:
    plain = (" ".join(words(phrase)) for phrase in phrases)
    return {squeeze(form) for phrase in plain for form in (phrase, *singulars(phrase))}
