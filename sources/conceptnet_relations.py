"""ConceptNet's relations, and the type that each has in the graph."""

import re
from collections.abc import Iterable

from ..errors import SynsightError

# These say how words are spelt and where they come from, not what they mean.
LEXICAL = ("DerivedFrom", "EtymologicallyDerivedFrom", "EtymologicallyRelatedTo", "FormOf")
SEMANTIC = (
    *("Antonym", "AtLocation", "CapableOf", "Causes", "CausesDesire", "CreatedBy", "DefinedAs", "Desires"),
    *("DistinctFrom", "Entails", "HasA", "HasContext", "HasFirstSubevent", "HasLastSubevent"),
    *("HasPrerequisite", "HasProperty", "HasSubevent", "InstanceOf", "IsA", "LocatedNear", "MadeOf"),
    *("MannerOf", "MotivatedByGoal", "NotCapableOf", "NotDesires", "NotHasProperty", "NotUsedFor"),
    *("ObstructedBy", "PartOf", "ReceivesAction", "RelatedTo", "SimilarTo", "SymbolOf", "Synonym", "UsedFor"),
    *("dbpedia/capital", "dbpedia/field", "dbpedia/genre", "dbpedia/genus", "dbpedia/influencedBy"),
    *("dbpedia/knownFor", "dbpedia/language", "dbpedia/leader", "dbpedia/occupation", "dbpedia/product"),
)
TYPES = {name: re.sub("/|(?<=[a-z])(?=[A-Z])", "_", name).upper() for name in SEMANTIC + LEXICAL}


def choose_relations(spellings: Iterable[str] | None) -> list[str]:
    """ConceptNet's own names for `IsA`, `/r/IsA`, `IS_A` or `IsA,HasA`. None means the semantic ones."""
    known = {_letters(name): name for name in TYPES}
    asked = [part.strip() for spelling in spellings or () for part in spelling.split(",") if part.strip()]
    for spelling in asked:
        if _letters(spelling) not in known:
            raise SynsightError(f"ConceptNet has no relation {spelling!r}; choose from {', '.join(TYPES)}.")
    return sorted({known[_letters(spelling)] for spelling in asked} or SEMANTIC)


def _letters(spelling: str) -> str:
    return re.sub(r"[\W_]", "", spelling.removeprefix("/r/").lower())
