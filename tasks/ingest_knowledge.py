"""Load WordNet and ConceptNet."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..core.threads import groups
from ..graph.change import PART_ROWS, Edges, Nodes, Part
from ..graph.records.receipts import Receipt, file_stamps
from ..graph.schema import CONCEPTNET, WORDNET, concept_key, synset_key
from ..graph.workspace import Workspace
from ..knowledge.linking.lexicon import Lexicon
from ..knowledge.linking.senses import link_terms
from ..knowledge.wordnet import checksum_of, has_wordnet, keep_copy, load_lexicon
from ..results.loading import ConceptNetLoaded, WordNetLoaded
from ..sources.records import Synset
from ..sources.wordnet import find_wordnet, fingerprint, read_wordnet

if TYPE_CHECKING:
    from ..sources.conceptnet import Assertions


def ingest_wordnet(
    space: Workspace, folder: str | Path | None = None, *, force: bool = False
) -> WordNetLoaded:
    """Load the nouns of WordNet 3.0: from `folder`, else from NLTK's data, else from a download."""
    location = find_wordnet(Path(folder) if folder else None)
    receipt = Receipt(space, WORDNET, ("wordnet",), fingerprint(location))
    if not force and (result := receipt.unchanged()):
        return WordNetLoaded.of(result)
    with ThreadPoolExecutor(1) as pool:  # read while a new server starts
        reading = pool.submit(read_wordnet, location)
        with space.writing() as transaction:
            synsets = reading.result()
            anchor = Nodes.one("Source", WORDNET, name="WordNet 3.0")
            first = receipt.write(transaction, anchor, _wordnet_parts(synsets)).first
    if first:  # After a later load, the graph may also hold users' edits, which this list lacks.
        keep_copy(space, checksum_of(space), synsets)
    space.store.write("library/find/index")
    links = {"is_a": sum(len(s.parents) for s in synsets), "has_part": sum(len(s.parts) for s in synsets)}
    return WordNetLoaded.of(receipt.close({"synsets": len(synsets), **links}))


def _wordnet_parts(synsets: list[Synset]) -> Iterator[Part]:
    for some in groups(synsets, PART_ROWS):
        columns = {name: [getattr(s, name) for s in some] for name in ("id", "wnid", "gloss", "category")}
        columns |= {name: [list(getattr(s, name)) for s in some] for name in ("lemmas", "ranks", "counts")}
        columns |= {"name": [s.lemmas[0] for s in some], "instance": [s.instance or None for s in some]}
        yield Nodes(("Synset", "Concept"), [synset_key(s.id) for s in some], columns)
    for type, name in (("IS_A", "parents"), ("HAS_PART", "parts")):
        starts = [synset_key(s.id) for s in synsets for _ in getattr(s, name)]
        yield Edges(type, "wordnet", starts, [synset_key(end) for s in synsets for end in getattr(s, name)])


def ingest_conceptnet(
    space: Workspace,
    file: str | Path,
    *,
    relations: Sequence[str] = (),
    language: str = "en",
    min_weight: float = 0,
    force: bool = False,
) -> ConceptNetLoaded:
    """Load ConceptNet's assertions, in place of those loaded before, and link English terms to synsets."""
    from ..sources.conceptnet import read_conceptnet

    stamps = file_stamps(Path(file))
    linked = language == "en" and has_wordnet(space)
    receipt = Receipt(
        space, CONCEPTNET, ("conceptnet",), stamps, sorted(relations), language, min_weight, linked
    )
    if not force and (result := receipt.unchanged()):
        return ConceptNetLoaded.of(result)
    found = read_conceptnet(Path(file), relations or None, language, min_weight)
    edges = sum(len(starts) for starts, _, _ in found.edges.values())
    result = {"terms": len(found.terms), "edges": edges, "linked": 0}
    notes = [f"Skipped {count:,} rows: {reason}." for reason, count in found.skipped.most_common()]
    if language == "en" and not linked:
        notes.append("No term is linked to a synset: run `synsight ingest wordnet`, then this command again.")

    def parts() -> Iterator[Part]:
        lexicon = cache(lambda: load_lexicon(space))
        keys = np.array([concept_key(term) for term in found.terms], object)
        for terms, own in zip(groups(found.terms, PART_ROWS), groups(keys, PART_ROWS), strict=True):
            names = [_word(term).replace("_", " ") for term in terms]
            yield Nodes(("Term", "Concept"), own.tolist(), {"id": terms, "name": names})
            if linked:  # while the server writes those nodes
                means = _meanings(lexicon(), terms, found)
                result["linked"] += len(means.starts)
                yield means
        for type, columns in sorted(found.edges.items()):
            for starts, ends, weights in zip(*(groups(each, PART_ROWS) for each in columns), strict=True):
                pairs = keys[starts].tolist(), keys[ends].tolist()
                yield Edges(type, "conceptnet", *pairs, {"weight": weights.tolist()})

    with space.writing() as transaction:
        receipt.write(transaction, Nodes.one("Source", CONCEPTNET, name="ConceptNet"), parts())
    return ConceptNetLoaded.of(receipt.close(result, notes))


def _meanings(lexicon: Lexicon, terms: list[str], found: "Assertions") -> Edges:
    nouns = {_word(term): term for term in terms if term not in found.not_nouns}
    hints = {word: found.hints[term] for word, term in nouns.items() if term in found.hints}
    links = link_terms(lexicon, list(nouns), hints)
    starts = [concept_key(nouns[word]) for word in links]
    ends = [synset_key(link.synset) for link in links.values()]
    return Edges("MEANS", "conceptnet", starts, ends, {"confidence": [k.confidence for k in links.values()]})


def _word(term: str) -> str:
    return term.split("/", 3)[3]
