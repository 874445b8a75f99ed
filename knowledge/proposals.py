"""The concepts that the graph proposes for some classes, and those that would only repeat a class."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from ..graph.schema import plain_name, synset_key
from ..graph.store import Store
from .linking.lexicon import Lexicon
from .linking.words import singulars, words
from .looks import Looks, part_looks, unfounded

_FAMILY = 400  # A class's family is its nearest ancestor with this many kinds, such as `bird`.
_NEAR = 60  # Near relatives share an ancestor that has at most this many kinds.
_SHARED = 0.2  # the least share of the classes that a family must hold
_OWN = 3  # the weight of a class's own definition, beside 1 for a relative's
_LISTED = 8  # the most parts that are taken from the graph's edges, beside those that definitions describe
_THINGS = {"animal.n.01", "plant.n.02", "fungus.n.01", "conveyance.n.03"}  # Places have no family.
_VAGUE = 6  # Nothing is inherited from a synset with this few ancestors, such as `organism`.


@dataclass(frozen=True)
class Proposals:
    nouns: frozenset[str]  # the names of the classes' parts, materials, properties and contents
    own: frozenset[str]  # those of them that the classes consist of: neither inherited nor merely found there
    looks: Looks
    unfounded: Mapping[str, set[str]]  # for each class, the shapes that none of its near relatives has
    kin: frozenset[str]  # all of the classes' kind, such as animals: "a crow, because raven" explains nothing


def propose(
    store: Store, lexicon: Lexicon, classes: Mapping[str, Sequence[str]], visible: Mapping[str, str]
) -> Proposals:
    """`classes` has the synsets that each class may be.

    `visible` has the synset of each noun that can be seen, the commonest noun first.
    """
    classes = {name: list(filter(lexicon.get, own)) for name, own in classes.items()}
    synsets = [synset for own in classes.values() for synset in own]
    size = cache(lambda synset: len(kinds_of(lexicon, [synset])))
    families = _families(lexicon, synsets, size, max(len(classes), len(synsets)))
    above = {each for synset in synsets for each in lexicon.lineage(synset)}
    inherited = {each for each in above if len(lexicon.lineage(each)) > _VAGUE}
    # Contents are not inherited, as nearly anything is found in some kind of room.
    own = _facts(store, lexicon, set(synsets), classes)
    facts = own + [fact for fact in _facts(store, lexicon, inherited - {*synsets}) if fact[0] != "contents"]
    kin = kinds_of(lexicon, families)
    defined = [word for synset in synsets for word in words(lexicon[synset].gloss.partition('"')[0])]
    nouns = _forms([*defined, *(name for _, name in facts)])
    own_nouns = _forms([*defined, *(name for link, name in own if link != "contents")])
    looks = Looks()
    if families:
        near = kinds_of(lexicon, (parent for synset in synsets for parent in lexicon[synset].parents)) & kin
        texts = Counter(lexicon[each].gloss for each in [*sorted(kin), *sorted(near), *synsets * _OWN])
        texts.update(name for _, name in facts)
        named, fitting = {name for link, name in facts if link == "part"}, lexicon[families[0]].category
        parts = [
            name
            for name, synset in visible.items()
            if name in named and lexicon.get(synset) and lexicon[synset].category in (fitting, "noun.body")
        ]
        looks = part_looks(lexicon, texts, parts[:_LISTED], families[0])
    doubted = {
        name: unfounded(looks, _definitions(lexicon, own, size)) for name, own in classes.items() if families
    }
    lineages = {each for family in families for each in lexicon.lineage(family)}
    return Proposals(
        nouns, own_nouns, looks, doubted, frozenset(lineages | kinds_of(lexicon, lineages & _THINGS))
    )


def kinds_of(lexicon: Lexicon, synsets: Iterable[str]) -> set[str]:
    """The synsets and everything below them."""
    found, fresh = set(), set(synsets)
    while fresh:  # no recursion: an edited graph may have a cycle
        found |= fresh
        fresh = {kind for each in fresh for kind in lexicon.children.get(each, ())} - found
    return found


def _definitions(lexicon: Lexicon, synsets: Iterable[str], size: Callable[[str], int]) -> str:
    """Those of the synsets' ancestors and near relatives."""
    above = {each for synset in synsets for each in lexicon.lineage(synset)}
    near = kinds_of(
        lexicon, (each for each in above if len(lexicon.lineage(each)) > _VAGUE and size(each) <= _NEAR)
    )
    return "\n".join(lexicon[each].gloss for each in sorted(above | near))


def _forms(names: Iterable[str]) -> frozenset[str]:
    return frozenset(form for name in names for form in (name, *singulars(name)))


def _families(
    lexicon: Lexicon, synsets: Collection[str], size: Callable[[str], int], classes: int
) -> list[str]:
    """The commonest first."""
    votes: Counter[str] = Counter()
    for synset in synsets:
        things = [each for each in sorted(lexicon.lineage(synset)) if _THINGS & lexicon.lineage(each)]
        if large := [each for each in things if size(each) >= _FAMILY] or [*_THINGS.intersection(things)]:
            votes[min(large, key=size)] += 1
    if votes.total() < 2 * _SHARED * classes:
        return []
    return [family for family, count in votes.most_common() if count >= _SHARED * votes.total()]


def _facts(
    store: Store, lexicon: Lexicon, synsets: Collection[str], names: Iterable[str] = ()
) -> list[tuple[str, str]]:
    spelt = {plain_name(word) for word in (*names, *(lexicon[each].lemmas[0] for each in synsets))}
    rows = store.rows("scenes/facts", keys=sorted(map(synset_key, synsets)), words=sorted(spelt))
    return [(row["link"], row["name"]) for row in rows if row["name"]]
