"""A user's phrases as concepts, with edges to the synsets of their words."""

from collections.abc import Callable, Mapping
from functools import cache

from ..graph.change import Change, Edges, Nodes
from ..graph.schema import PHRASES, synset_key
from ..ml.regions.vocabulary import shipped_vocabulary
from .linking.lexicon import Lexicon
from .linking.senses import link_names
from .linking.words import FUNCTION_WORDS, singulars, words


def phrase_change(
    lexicon: Lexicon, phrases: Mapping[str, str], heads: Mapping[str, str | None] | None = None
) -> Change:
    """Each phrase IS_A the synset of its head noun, and is RELATED_TO those of its other nouns.

    `heads` has the head's synset, by the phrase's id, where the caller knows it.
    """
    sense = _senses(lexicon)
    pairs: dict[str, list[tuple[str, str]]] = {"IS_A": [], "RELATED_TO": []}
    for concept, phrase in phrases.items():
        head = (heads or {}).get(concept) or sense(phrase)
        spent = {word for lemma in lexicon[head].lemmas for word in words(lemma)} if head else set()
        others = {sense(word) for word in set(words(phrase)) - spent - FUNCTION_WORDS} - {head, None}
        pairs["IS_A"] += [(concept, head)] if head else []
        pairs["RELATED_TO"] += [(concept, other) for other in sorted(filter(None, others))]
    edges = [
        Edges(type, "annotate", [start for start, _ in own], [synset_key(end) for _, end in own])
        for type, own in pairs.items()
    ]
    nodes = Nodes(("Concept",), list(phrases), {"id": list(phrases), "name": list(phrases.values())})
    return Change(PHRASES, (), [nodes], edges, complete=False)


def phrase_heads(lexicon: Lexicon, phrases: Mapping[str, str]) -> dict[str, str | None]:
    """The synset of each phrase's head noun, by the phrase's id."""
    return dict(zip(phrases, map(_senses(lexicon), phrases.values()), strict=True))


def _senses(lexicon: Lexicon) -> Callable[[str], str | None]:
    """A word that the shipped vocabulary has keeps its sense there, which is the one that SigLIP means."""
    vocabulary = shipped_vocabulary()
    usual = dict(zip(vocabulary.names.tolist(), vocabulary.concepts.tolist(), strict=True))

    @cache
    def sense(text: str) -> str | None:
        if known := next(filter(None, map(usual.get, (text, *singulars(text)))), None):
            return known
        link = link_names(lexicon, [text], {}).get(text)
        if not link or link.method == "spelling":
            return None
        lemmas = lexicon[link.synset].lemmas
        return next((usual[word] for word in words(text) if word in lemmas and word in usual), link.synset)

    return sense
