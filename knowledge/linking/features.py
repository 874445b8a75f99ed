"""What makes a sense likely to be the one that a label of an image means.

Every feature is a property of the sense or of the name's other senses. None comes from a label's answer.
"""

import math
import re

from .candidates import Candidate, ParsedName, is_thing
from .lexicon import Lexicon
from .typical import strangeness
from .words import stems, words

Features = dict[str, float]  # a rare feature is scaled up, so that the fit shrinks its effect less

# Broad branches of WordNet. People label some of them far more often than others.
_BRANCHES = frozenset(
    {
        *("artifact.n.01", "clothing.n.01", "container.n.01", "furnishing.n.02", "implement.n.01"),
        *("device.n.01", "conveyance.n.03", "structure.n.01", "equipment.n.01", "covering.n.02"),
        *("commodity.n.01", "fabric.n.01", "creation.n.02", "plaything.n.01", "room.n.01"),
        *("animal.n.01", "person.n.01", "plant.n.02", "body_part.n.01", "location.n.01", "substance.n.01"),
        *("produce.n.01", "meat.n.01", "food.n.01", "food.n.02", "geological_formation.n.01"),
        *("tableware.n.01", "home_appliance.n.01", "natural_object.n.01", "building_material.n.01"),
    }
)
_GLOSS_CUES = {
    "gloss: specialist": re.compile(r"^\("),
    "gloss: everyday": re.compile(r"\b(worn|hand|held|food|kitchen|household|child\w*|domestic\w*|home)\b"),
}


def describe(lexicon: Lexicon, parsed: ParsedName) -> list[Features]:
    """The features of each candidate of a name."""
    rows = []
    for candidate in parsed.candidates:
        rivals = [other for other in parsed.candidates if other.phrase == candidate.phrase]
        rows.append(
            _usage(lexicon, candidate)
            | _entry(lexicon, candidate)
            | _spelling(lexicon, candidate, parsed)
            | _derivation(lexicon, candidate, rivals)
        )
    return rows


def _usage(lexicon: Lexicon, candidate: Candidate) -> Features:
    """How usual the sense is for the word, and the word for the sense."""
    sense = candidate.sense
    behind = strangeness(sense)
    return {
        "thing": is_thing(lexicon, sense),
        "log rank": math.log(sense.rank),
        "judged for captions": behind is not None,
        "strange in a caption": (behind or 0) / 10,
        "log count": math.log1p(sense.count),
        "tagged": sense.count > 0,
        "first lemma": sense.position == 0,
        "log position": math.log1p(sense.position),
        "log lemmas": math.log(len(sense.synset.lemmas)),
    }


def _entry(lexicon: Lexicon, candidate: Candidate) -> Features:
    """Where the synset stands in WordNet, and how it is defined."""
    synset = candidate.sense.synset
    children = lexicon.children.get(synset.id, ())
    siblings = (c for parent in synset.parents for c in lexicon.children[parent] if c != synset.id)
    mentions = sum(candidate.phrase in lexicon[kin].gloss for kin in (*children, *siblings))
    return {
        "log kin that mention it": math.log1p(mentions),
        "visible sign": synset.category in ("noun.communication", "noun.shape", "noun.possession"),
        **{f"under {branch}": 1.0 for branch in sorted(_BRANCHES & lexicon.lineage(synset.id))},
        **{name: bool(cue.search(synset.gloss)) for name, cue in _GLOSS_CUES.items()},
    }


def _spelling(lexicon: Lexicon, candidate: Candidate, parsed: ParsedName) -> Features:
    """How far the lemma is from what was written."""
    lemmas = [lemma for lemma in candidate.sense.synset.lemmas if words(lemma) == candidate.phrase.split()]
    as_written = (other.sense for other in parsed.candidates if not other.plural)
    return {
        "capitalised": not any(lemma.islower() for lemma in lemmas or [candidate.sense.lemma]),
        "spaced otherwise": not lemmas,
        "singular of a thing": 3 * (candidate.plural and any(is_thing(lexicon, s) for s in as_written)),
    }


def _derivation(lexicon: Lexicon, candidate: Candidate, rivals: list[Candidate]) -> Features:
    """Regular polysemy: one word for a plant and its fruit, an animal and its meat, a worker and a tool."""
    synset = candidate.sense.synset
    categories = {rival.sense.synset.category for rival in rivals}
    return {
        "defined by the word itself": bool(stems(candidate.phrase) & stems(synset.gloss)),
        "whole of another sense": any(rival.sense.synset.id in synset.parts for rival in rivals),
        "plant with a food sense": "plant.n.02" in lexicon.lineage(synset.id) and "noun.food" in categories,
        "food with an animal sense": synset.category == "noun.food" and "noun.animal" in categories,
        "person with an artifact sense": 2
        * (synset.category == "noun.person" and "noun.artifact" in categories),
    }
