"""What the rest of a name and the source's hints say about a sense."""

import math
import re
from collections.abc import Sequence

from ...sources.records import Synset
from .candidates import Candidate, ParsedName, is_thing, look_up
from .lexicon import Lexicon
from .words import forms, squeeze, stems, words

# In log odds. These are set, not fitted: a statement by the source should outweigh any habit of usage.
_SHARED_SYNONYM = 6.0
_LATER_SYNONYM = -2.0
_NAMED_KIND = 8.0  # the qualifier says what the thing is; weaker signs together approach this
_SIGN = 5.0  # each weaker sign that the qualifier fits
_MODIFIER_WORD = 2.5

_ABSTRACT = 0.3  # weight of that evidence for an abstract sense: a ball under `sports` is not the game
_RELATED = 0.7  # weight of a word in a related entry, relative to one in the synset's own


def evidence(lexicon: Lexicon, parsed: ParsedName) -> list[float]:
    """For each candidate, the log odds that synonyms, qualifiers and modifiers add to it."""
    synonyms = [forms(synonym) for synonym in parsed.synonyms]
    scores = []
    for candidate in parsed.candidates:
        synset = candidate.sense.synset
        lemmas = set(map(squeeze, synset.lemmas))
        shared = len({min(spellings & lemmas) for spellings in synonyms if spellings & lemmas})
        described = _qualified(lexicon, candidate, parsed.qualifiers)
        described += _MODIFIER_WORD * _mentions(lexicon, synset, stems(parsed.modifiers))
        scores.append(
            _SHARED_SYNONYM * max(shared - 1, 0)
            + _LATER_SYNONYM * (candidate.method == "synonym")
            + described * (1 if is_thing(lexicon, candidate.sense) else _ABSTRACT)
        )
    return scores


def _qualified(lexicon: Lexicon, candidate: Candidate, qualifiers: Sequence[str]) -> float:
    """The first qualifier counts most: the far ancestors in a chain are common to many senses."""
    if not qualifiers:
        return 0.0
    synset, first = candidate.sense.synset, qualifiers[0]
    # A gloss opens with the kind of thing, which the hierarchy may lack: a bus is "a vehicle".
    kinds = lexicon.kinds(synset.id) | set(words(synset.gloss)[:2])
    fits: list[float] = [bool(kinds & forms(*re.split("[,;]", qualifier))) for qualifier in qualifiers]
    if not fits[0]:
        compounds = lexicon.senses(f"{first} {candidate.phrase}")  # a fingernail is one kind of nail
        signs = (
            any(synset.id in lexicon.lineage(compound.synset.id) for compound in compounds)
            + bool(kinds & forms(*words(first)[-1:]))
            + _nearness(lexicon, synset, first)
            + _RELATED * bool(_topic(lexicon, first) & stems(synset.gloss))
            + _mentions(lexicon, synset, stems(first) - stems(candidate.phrase))
        )
        fits[0] = math.tanh(_SIGN * signs / _NAMED_KIND)
    return _NAMED_KIND * sum(fit / distance for distance, fit in enumerate(fits, start=1))


def _mentions(lexicon: Lexicon, synset: Synset, cues: frozenset[str]) -> float:
    """How many of the stems occur in the synset's entry or, for less, in its ancestors, kinds and wholes."""
    if not cues:
        return 0.0
    own = stems(" ".join((synset.gloss, *synset.lemmas)))
    kin = (
        *lexicon.lineage(synset.id),
        *lexicon.children.get(synset.id, ()),
        *lexicon.wholes.get(synset.id, ()),
    )
    texts = [lemma for relative in kin for lemma in lexicon[relative].lemmas]
    related = stems(" ".join([*texts, *(parent.gloss for parent in lexicon.parents(synset))]))
    return len(cues & own) + _RELATED * len(cues & related - own)


def _nearness(lexicon: Lexicon, synset: Synset, qualifier: str) -> float:
    """From 0 to 1, how near the synset is to a thing that the qualifier names, as a tick is to `insect`."""
    tokens = words(qualifier.split(",")[0])
    named = look_up(lexicon, " ".join(tokens)) or [c for token in tokens for c in look_up(lexicon, token)]
    around = lexicon.neighbourhood(synset.id)
    overlaps = [
        weight * around.get(ancestor, 0) / other.sense.rank
        for other in named
        if is_thing(lexicon, other.sense)
        for ancestor, weight in lexicon.neighbourhood(other.sense.synset.id).items()
    ]
    return math.sqrt(max(overlaps, default=0))


def _topic(lexicon: Lexicon, qualifier: str) -> frozenset[str]:
    """Where a qualifier names no thing, the words for its kinds: `sports` leads to `game` and `archery`."""
    usual = max((c.sense for c in look_up(lexicon, qualifier)), key=lambda sense: sense.count, default=None)
    if usual is None or is_thing(lexicon, usual):
        return frozenset()
    kinds = lexicon.children.get(usual.synset.id, ())
    return stems(" ".join(lexicon[kind].lemmas[0].split()[-1] for kind in kinds))
