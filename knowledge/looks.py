"""Phrases for how things look, such as "red breast" and "hooked bill", composed from the graph's words.

WordNet's nouns hold no adjectives, so this file lists the ones that can be seen. The graph decides which
parts they go with: those that the definitions of a class's relatives describe by them.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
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
# Looks that exclude each other. SigLIP finds "spotted" in any bird of two colours, unless it has the choice.
_OPPOSITES = (
    ("long", "short"),
    ("large", "small"),
    ("thick", "thin"),
    ("broad", "narrow"),
    ("slender", "stout"),
    ("round", "pointed"),
    ("straight", "curved", "hooked"),
    ("erect", "drooping"),
    ("single", "double"),
    ("smooth", "rough", "hairy", "woolly", "spiny"),
    ("dark", "pale"),
    ("plain", "multicolored", "spotted", "striped"),
)
# Legs, feet, eyes, bills and the like, whose colour is too small to see.
_SMALL = {"extremity.n.01", "extremity.n.05", "sense_organ.n.01", "mouth.n.02", "root.n.01"}
_ORGANS = {"body_part.n.01", "body_covering.n.01", "plant_part.n.01"}
# Definitions seldom describe petals, though they are most of a flower's picture.
_FLOWER, _PETAL = "flower.n.02", "petal.n.01"
_PETALS = "narrow/broad pointed/rounded ruffled/flat plain/multicolored/spotted/striped"


@dataclass(frozen=True, slots=True)
class Trait:
    """Looks of one part that exclude each other, such as a long and a short tail."""

    noun: str
    head: str  # the synset that each phrase is a kind of
    looks: Sequence[str]
    within: str | None = None  # a part, or a colour of one, without which an image has none of the looks
    always: bool = False  # whether one of the looks holds wherever the part is, or only where it stands out
    overlapping: bool = False  # whether looks that fit about equally well all hold, as shades do

    @property
    def texts(self) -> list[str]:
        return [f"{look} {self.noun}" for look in self.looks]


@dataclass(frozen=True)
class Looks:
    """The phrases for one kind of subject."""

    colours: Sequence[Trait] = ()  # for each part, the same basic colours
    traits: Sequence[Trait] = ()
    owner: str | None = None  # the animal, whose parts are all in its picture. A plant's may not be.

    @property
    def phrases(self) -> dict[str, str]:
        """The head of each, by its text."""
        return {text: each.head for each in (*self.colours, *self.traits) for text in each.texts}


def part_looks(lexicon: Lexicon, texts: Counter[str], listed: Collection[str], family: str) -> Looks:
    """Each part that the texts describe, in every colour and in the shapes that they give it.

    `texts` have weights. `listed` are visible nouns that the graph calls parts, which need no description.
    Those whose colour is told most often come first. Only they get colours: the colour of a small part
    is hard to see, and SigLIP would answer with that of the whole.
    """
    colours = basic_colours(lexicon)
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
    parts, kind = _commonest(large, MOST_PARTS), lexicon[family].category
    if kind == "noun.artifact":  # A vehicle's parts all have its colour, or are hidden.
        traits = _with_opposites(_commonest(shapes, MOST_SHAPES), nouns)
        return Looks([Trait("paint", "paint.n.01", colours)], traits)

    shapes.update({(pattern, part): _OFTEN for part in parts[:_PATTERNED] for pattern in _PATTERNS})
    traits = [
        Trait(nouns[part], part, own, overlapping=True)
        for part in parts[:1]
        if (own := _shades(shades, part))
    ]
    traits += _with_opposites(_commonest(shapes, MOST_SHAPES), nouns)
    coloured = [Trait(nouns[part], part, colours) for part in parts]
    if kind == "noun.animal":
        return Looks(coloured, traits, lexicon[family].lemmas[0])
    traits = [replace(each, within=each.noun) for each in traits if each.head in parts]
    if _FLOWER in parts:
        traits += [Trait("petals", _PETAL, own.split("/"), nouns[_FLOWER], True) for own in _PETALS.split()]
    return Looks(coloured, traits)


def unfounded(looks: Looks, definitions: str) -> set[str]:
    """The phrases for a shape that the definitions never give to its part, as in "long-tailed"."""
    found = set()
    for trait in (each for each in looks.traits if not each.always):
        stem = trait.noun.removesuffix("s")[:4]
        for look, text in zip(trait.looks, trait.texts, strict=True):
            if look in _SHAPES - _SURFACES or look.endswith("-shaped"):
                said = re.search(rf"\b{re.escape(look)}\b[\w -]{{1,25}}\b{stem}", definitions)
                found |= set() if said else {text}
    return found


def _shades(shades: Counter[tuple[str, str]], part: str) -> list[str]:
    """A part's commonest shades. "White and black" says no more than "black and white"."""
    own = Counter({shade: count for (shade, of), count in shades.items() if of == part})
    distinct = {frozenset(shade.split()): shade for shade in _commonest(own, MOST_SHADES, least=1)[::-1]}
    return sorted(distinct.values())


def _with_opposites(looks: Sequence[tuple[str, str]], nouns: Mapping[str, str]) -> list[Trait]:
    """From pairs of a look and a part."""

    def rivals(look: str, part: str) -> tuple[str, ...]:
        if look.endswith("-shaped"):
            return tuple(other for other, of in looks if of == part and other.endswith("-shaped"))
        return next((group for group in _OPPOSITES if look in group), (look,))

    groups = ((rivals(look, part), part) for look, part in looks)
    return [Trait(nouns[part], part, group) for group, part in dict.fromkeys(groups)]


def basic_colours(lexicon: Lexicon) -> Sequence[str]:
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
