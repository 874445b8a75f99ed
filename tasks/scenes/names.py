"""What concepts are called, and which one a user means."""

import difflib
import re
from collections.abc import Mapping, Sequence

from ...core.progress import some
from ...errors import SynsightError
from ...graph.schema import PHRASES, plain_name, synset_key
from ...graph.workspace import Workspace
from ...knowledge.linking.words import singulars

UNLINKED = "object:"  # the id of a concept that is an object with no synset starts with this


def concept_name(concept: str) -> str:
    if concept.startswith(UNLINKED):
        return concept.removeprefix(UNLINKED)
    if concept.startswith(PHRASES):
        return concept.removeprefix(PHRASES)
    return re.sub(r"\.n\.\d+$", "", concept).replace("_", " ")


def find_concepts(
    space: Workspace,
    typed: Sequence[str],
    concepts: Sequence[str],
    own_words: Mapping[str, str] | None = None,
    *,
    strict: bool = True,
) -> list[list[int]]:
    """For each text, the concepts with that id, else that name, else that synonym. A plural will do.

    `own_words` has the shown name of each concept that is not called after its synset.
    Unless `strict`, a text that names none gets an empty list.
    """
    if not typed:
        return []
    keys = [synset_key(concept) for concept in concepts]
    lemmas = dict(space.store.columns("scenes/lemmas", keys=keys)["rows"])
    names = [(own_words or {}).get(concept) or concept_name(concept) for concept in concepts]
    tiers = (
        [{plain_name(concept), plain_name(f"concepts/{concept}")} for concept in concepts],
        [set(map(plain_name, [name, *name.split(" / ")])) for name in names],
        [set(map(plain_name, lemmas.get(concept, ()))) for concept in concepts],
    )
    found = []
    for text in typed:
        spelt = (plain_name(text), *singulars(plain_name(text)))
        hits = ([at for at, own in enumerate(tier) if form in own] for form in spelt for tier in tiers)
        if not (best := next(filter(None, hits), [])) and strict:
            close = difflib.get_close_matches(plain_name(text), sorted(set(names)))
            hint = (
                f"did you mean {' or '.join(close)}?" if close else f"there are {some(sorted(set(names)))}."
            )
            raise SynsightError(f"There is no concept {text!r} here; {hint}")
        found.append(best)
    return found
