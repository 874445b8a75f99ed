"""Phrases for how things look, such as "red breast" and "hooked bill", composed from the graph's words.

WordNet's nouns hold no adjectives, so this file lists the ones that can be seen. The graph decides which
parts they go with: those that the definitions of a class's relatives describe by them.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import TypeVar

from ..sources.records import Synset
from .linking.lexicon import Lexicon
from .linking.words import singulars

Key = TypeVar("Key", str, tuple[str, str])

MOST_PARTS, MOST_SHAPES, MOST_SHADES = 7, 50, 30  # SigLIP reads each phrase, at a third of an image's cost
_COLOURS = ("chromatic_color.n.01", "achromatic_color.n.01")
_OFTEN = 2  # mentions that a part, or a shape of one, needs
_PATTERNS = ("spotted", "striped", "glossy")
_PATTERNED = 2  # the number of parts, commonest first, that get each pattern
_SURFACES = {*_PATTERNS, "dark", "pale", "barred", "mottled", "iridescent"}
_SHAPES = (
    frozenset(
        re.findall(
            r"\w+",
            """long short large small thick thin broad narrow slender stout round flat pointed straight curved
        hooked forked curled drooping erect lobed fringed toothed divided tubular double webbed crested tufted
        smooth rough hairy woolly silky wiry curly shaggy spiny scaly wrinkled""",
        )
    )
    | _SURFACES
)
# Legs, feet, eyes, bills and the like, whose colour is too small to see.
_SMALL = {"extremity.n.01", "extremity.n.05", "sense_organ.n.01", "mouth.n.02", "root.n.01"}
_ORGANS = {"body_part.n.01", "body_covering.n.01", "plant_part.n.01"}
# For pictures that everyday words do not fit. Each mark has its synset, and the ways that it can look.
_MARKS = {
    ("lines", "line.n.04"): "thin thick straight winding parallel vertical horizontal diagonal bright dark",
    ("streaks", "stripe.n.05"): "bright dark faint long",
    ("spots", "spot.n.05"): "bright dark tiny large round scattered dense",
    ("patches", "spot.n.05"): "bright dark large irregular rectangular",
    ("cracks", "crack.n.01"): "fine deep branching",
    ("blocks", "block.n.03"): "small large dense",
    ("edges", "edge.n.01"): "sharp blurred jagged",
    ("texture", "texture.n.01"): "smooth rough grainy mottled speckled wrinkled wavy fibrous woven porous",
    ("pattern", "form.n.03"): "grid striped checkered honeycomb circular patchwork",
}


@dataclass(frozen=True, slots=True)
class Phrase:
    text: str
    head: str | None = None  # the synset that it is a kind of
    colour: str | None = None  # None for a shape or a pattern


def part_phrases(lexicon: Lexicon, texts: Counter[str], listed: Collection[str], family: str) -> list[Phrase]:
    """Each part that the texts describe, in every colour and in the shapes that they give it.

    `texts` have weights. `listed` are visible nouns that the graph calls parts, which need no description.
    Those whose colour is told most often come first. Only they get colours: the colour of a small part
    is hard to see, and SigLIP would answer with that of the whole.
    """
    colours = _colours(lexicon)
    part_of = cache(lambda noun: _part(lexicon, noun, lexicon[family], listed))
    mentions: dict[str, Counter[str]] = defaultdict(Counter)
    shapes: Counter[tuple[str, str]] = Counter()
    votes: Counter[str] = Counter()
    shades: Counter[tuple[str, str]] = Counter()  # such as black-and-white
    for text, weight in texts.items():
        for modifier, noun in pairwise(re.findall(r"[a-z-]+|[^\sa-z]", text.partition('"')[0].lower())):
            shaped = modifier in _SHAPES or modifier.endswith("-shaped")
            coloured = modifier.rpartition("-")[2].replace("grey", "gray").startswith((*colours, "color"))
            if (shaped or coloured) and noun not in (*colours, *_SHAPES) and (part := part_of(noun)):
                mentions[part][noun] += weight
                shapes[modifier, part] += shaped * weight
                votes[part] += coloured * weight
                shades[modifier.replace("-", " "), part] += coloured * ("-" in modifier) * weight
    for noun in listed:
        if part := part_of(noun):
            votes[part] += _OFTEN
            mentions[part][noun] += 1
    nouns = {part: _commonest(own, 1, least=1)[0] for part, own in mentions.items()}
    large = Counter({part: count for part, count in votes.items() if not _SMALL & lexicon.lineage(part)})
    parts = _commonest(large, MOST_PARTS)
    shapes.update({(pattern, part): _OFTEN for part in parts[:_PATTERNED] for pattern in _PATTERNS})
    shades = Counter({(shade, part): count for (shade, part), count in shades.items() if part in parts[:1]})
    looks = [*_commonest(shades, MOST_SHADES, least=1), *_commonest(shapes, MOST_SHAPES)]
    return [
        *(Phrase(f"{colour} {nouns[part]}", part, colour) for part in parts for colour in colours),
        *(Phrase(f"{shape} {nouns[part]}", part) for shape, part in looks),
    ]


def unfounded(phrases: Iterable[Phrase], definitions: str) -> set[str]:
    """The phrases for a shape that the definitions never give to its part, as in "long-tailed"."""
    found = set()
    for phrase in phrases:
        look, _, noun = phrase.text.partition(" ")
        stem = noun.removesuffix("s")[:4]
        if look in _SHAPES - _SURFACES or look.endswith("-shaped"):
            said = re.search(rf"\b{re.escape(look)}\b[\w -]{{1,25}}\b{stem}", definitions)
            found |= set() if said else {phrase.text}
    return found


def texture_phrases(lexicon: Lexicon) -> list[Phrase]:
    """Colours, marks and textures, which any picture has."""
    return [
        *(Phrase(f"{colour} surface", "surface.n.02", colour) for colour in _colours(lexicon)),
        *(Phrase(f"{look} {noun}", head) for (noun, head), own in _MARKS.items() for look in own.split()),
    ]


def _colours(lexicon: Lexicon) -> Sequence[str]:
    """The basic colours: the nearest kinds of colour whose names WordNet has met in use."""
    kinds = (lexicon[kind] for root in _COLOURS for kind in lexicon.children.get(root, ()))
    return sorted(kind.lemmas[0] for kind in kinds if kind.counts[0] >= 2)


def _commonest(votes: Counter[Key], most: int, least: int = _OFTEN) -> list[Key]:
    return sorted((key for key in votes if votes[key] >= least), key=lambda key: (-votes[key], key))[:most]


def _part(lexicon: Lexicon, noun: str, family: Synset, listed: Collection[str]) -> str | None:
    """The part that a noun means in a family. A plant's `head` is jargon, which SigLIP would misread."""
    forms = (noun, *singulars(noun))
    senses = [sense for form in forms for sense in lexicon.senses(form)]
    if family.category == "noun.artifact":
        found = [sense for sense in senses if sense.synset.category == family.category and sense.rank <= 2]
        return found[0].synset.id if found and any(form in listed for form in forms) else None
    organs = [sense for sense in senses if _ORGANS & lexicon.lineage(sense.synset.id)]
    found = [sense for sense in organs if sense.synset.category == family.category]
    if family.category == "noun.plant":
        found = [sense for sense in found if sense.rank <= 2]
    else:
        found = found or [each for each in organs if each.synset.category == "noun.body" and each.rank <= 2]
    return max(found, key=lambda sense: sum(sense.synset.counts)).synset.id if found else None
