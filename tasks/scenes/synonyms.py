"""The concepts that would only repeat a class: "a temple, because temple" explains nothing."""

import re
from collections.abc import Mapping, Sequence

from ...graph.schema import synset_key
from ...graph.workspace import Workspace
from ...knowledge.linking.words import forms, words
from ...ml.regions.segments import unit
from ...ml.regions.vocabulary import shipped_vocabulary
from .names import concept_name

_NEAR = 0.5  # the cosine of two related words above which SigLIP takes one for the other


def synonyms(
    space: Workspace, concepts: Sequence[str], meanings: Mapping[str, str | None], names: Mapping[str, str]
) -> dict[str, set[str]]:
    """For each class: its synset, the concepts that are called as it is, and its near-synonyms.

    `meanings` has each class's synset, and `names` the concepts' names where those are not WordNet's.
    A near-synonym is a parent, sibling or kind whose word means much the same, as `hill` does `mountain`.
    """
    keys = [synset_key(synset) for synset in meanings.values() if synset]
    classes = {synset: rest for synset, *rest in space.store.columns("scenes/classes", keys=keys)["rows"]}
    called: dict[str, set[str]] = {}
    for concept in concepts:
        for form in forms(concept_name(concept), *names.get(concept, "").split(" / ")) - {""}:
            called.setdefault(form, set()).add(concept)
    found = {}
    for scene, synset in meanings.items():
        lemmas, parents, others = classes.get(synset, ((), (), ()))
        found[scene] = {concept for form in forms(spoken(scene), *lemmas) for concept in called.get(form, ())}
        found[scene] |= {synset, *_near(synset, parents, others)} if synset else set()
    return found


def spoken(name: str) -> str:
    """`AnnualCrop` as `annual crop`, and `013.Bobolink` without its number."""
    return " ".join(words(re.sub(r"^\d+\W+|(?<=[a-z])(?=[A-Z])", " ", name))) or name


def _near(synset: str, parents: Sequence[str], others: Sequence[str]) -> Sequence[str]:
    vocabulary = shipped_vocabulary()
    if synset not in vocabulary.index:
        return parents
    known = [each for each in (synset, *parents, *others) if each in vocabulary.index]
    vectors = unit(vocabulary.vectors[[vocabulary.index[each] for each in known]] - vocabulary.mean_word)
    return [each for each, cosine in zip(known, vectors @ vectors[0], strict=True) if cosine > _NEAR]
