"""What makes a sense likely to be the one that a label of a photograph means.

Every feature is a property of WordNet's entry or of the name's other senses. None names a label.
"""

import math
import re

from .lexicon import Lexicon
from .readings import Candidate, Reading, is_thing, look_up
from .words import FUNCTION_WORDS, squeeze, stems, words

Features = dict[str, float]

# Broad branches of WordNet. People label some of them far more often than others.
_BRANCHES = frozenset(
    {
        *("artifact.n.01", "clothing.n.01", "container.n.01", "furnishing.n.02", "implement.n.01"),
        *("device.n.01", "conveyance.n.03", "structure.n.01", "equipment.n.01", "covering.n.02"),
        *("commodity.n.01", "fabric.n.01", "creation.n.02", "plaything.n.01", "room.n.01"),
        *("animal.n.01", "person.n.01", "plant.n.02", "body_part.n.01", "location.n.01", "substance.n.01"),
        *("produce.n.01", "meat.n.01", "food.n.01", "food.n.02", "geological_formation.n.01"),
    }
)
_GLOSS_CUES = {
    "gloss: specialist": re.compile(r"^\("),
    "gloss: dated": re.compile(r"\b(formerly|former|ancient|medieval|archaic|obsolete|early|old|was|were)\b"),
    "gloss: figurative": re.compile(r"\b(resembl\w+|something|anything|informal|slang|terms?|names?)\b"),
    "gloss: military": re.compile(r"\b(military|weapons?|armor|soldiers?|guns?|firearms?|ships?|sails?)\b"),
    "gloss: everyday": re.compile(r"\b(worn|hand|held|food|kitchen|household|child\w*|domestic\w*|home)\b"),
    "gloss: purpose": re.compile(r"\b(used|for \w+ing)\b"),
}


def describe(lexicon: Lexicon, reading: Reading) -> list[Features]:
    """The features of each candidate of a reading."""
    rows = []
    for candidate in reading.candidates:
        rivals = [other for other in reading.candidates if other.phrase == candidate.phrase]
        rows.append(
            _usage(lexicon, candidate, rivals)
            | _entry(lexicon, candidate)
            | _spelling(candidate, reading)
            | _derivation(lexicon, candidate, rivals)
        )
    return rows


def _usage(lexicon: Lexicon, candidate: Candidate, rivals: list[Candidate]) -> Features:
    """How usual the sense is for the word, and the word for the sense."""
    sense = candidate.sense
    earlier = [rival.sense for rival in rivals if rival.sense.rank < sense.rank]
    thing = is_thing(lexicon, sense)
    return {
        "thing": thing,
        "log rank": math.log(sense.rank),
        "first thing": thing and not any(is_thing(lexicon, other) for other in earlier),
        "log rank in category": math.log1p(sum(o.synset.category == sense.synset.category for o in earlier)),
        "log count": math.log1p(sense.count),
        "log count of a thing": thing * math.log1p(sense.count),
        "tagged": sense.count > 0,
        "tagged thing": thing and sense.count > 0,
        "first sense": sense.rank == 1,
        "nickname": sense.count == 0 and sum(sense.synset.counts) > 0,
        "log rank among things": thing * math.log1p(sum(is_thing(lexicon, o) for o in earlier)),
        "only lemma": len(sense.synset.lemmas) == 1,
        "synonyms first": sum(r == 1 for r in sense.synset.ranks) / len(sense.synset.ranks),
        "log count of synonyms": math.log1p(sum(sense.synset.counts) - sense.count),
        "first lemma": sense.position == 0,
        "log position": math.log1p(sense.position),
        "log lemmas": math.log(len(sense.synset.lemmas)),
    }


def _entry(lexicon: Lexicon, candidate: Candidate) -> Features:
    """Where the synset stands in WordNet, and how it is defined."""
    synset = candidate.sense.synset
    word = squeeze(candidate.phrase)
    children = [lexicon[child] for child in lexicon.children.get(synset.id, ())]
    namesakes = sum(any(squeeze(lemma).endswith(word) for lemma in child.lemmas) for child in children)
    parents = [lexicon[p] for p in synset.parents]
    siblings = [lexicon[c] for p in parents for c in lexicon.children[p.id] if c != synset.id]
    gw = [w for w in words(synset.gloss) if len(w) > 2 and w not in FUNCTION_WORDS]
    fam = [
        max(
            (math.log1p(s.count) for c in look_up(lexicon, w) if (s := c.sense) and is_thing(lexicon, s)),
            default=0,
        )
        for w in gw
    ]
    return {
        "gloss familiar": sum(fam) / (len(fam) + 2),
        "log siblings": math.log1p(len(siblings)) / 2,
        "siblings tagged": sum(any(s.counts) for s in siblings) / (len(siblings) + 3) * 3,
        "log parent count": math.log1p(sum(sum(p.counts) for p in parents)) / 2,
        "depth": len(lexicon.lineage(synset.id)) / 4,
        "kin mention": math.log1p(sum(candidate.phrase in s.gloss for s in (*siblings, *children))),
        "instance": synset.instance,
        "visible sign": synset.category in ("noun.communication", "noun.shape", "noun.possession"),
        "log kinds": math.log1p(len(children)),
        "log kinds named after it": math.log1p(namesakes),
        "log parts": math.log1p(len(synset.parts)),
        "is a part": synset.id in lexicon.wholes,
        "short for a compound": any(word in words(lemma) and " " in lemma for lemma in synset.lemmas),
        "log gloss length": math.log1p(synset.gloss.count(" ")) - 2,
        **{f"under {branch}": 1.0 for branch in sorted(_BRANCHES & lexicon.lineage(synset.id))},
        **{name: bool(cue.search(synset.gloss)) for name, cue in _GLOSS_CUES.items()},
    }


def _spelling(candidate: Candidate, reading: Reading) -> Features:
    """How far the lemma is from what was written."""
    lemmas = [lemma for lemma in candidate.sense.synset.lemmas if words(lemma) == candidate.phrase.split()]
    return {
        "capitalised": not any(lemma.islower() for lemma in lemmas or [candidate.sense.lemma]),
        "spaced otherwise": not lemmas,
        "made singular": candidate.plural,
    }


def _derivation(lexicon: Lexicon, candidate: Candidate, rivals: list[Candidate]) -> Features:
    """Regular polysemy: one word for a plant and its fruit, an animal and its meat, a cup and its fill."""
    synset = candidate.sense.synset
    categories = {rival.sense.synset.category for rival in rivals}
    lineage = lexicon.lineage(synset.id)
    others = [lexicon.lineage(rival.sense.synset.id) for rival in rivals if rival is not candidate]
    return {
        "plant with a food sense": "plant.n.02" in lineage and "noun.food" in categories,
        "food with an animal sense": synset.category == "noun.food" and "noun.animal" in categories,
        "defined by the word": stems(candidate.phrase) <= stems(synset.gloss),
        "has a measure sense": "container.n.01" in lineage and "noun.quantity" in categories,
        "broader than a rival": any(synset.id in other for other in others),
        "narrower than a rival": any(r.sense.synset.id in lineage for r in rivals if r is not candidate),
    }
