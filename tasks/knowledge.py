"""Load WordNet and ConceptNet."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from ..errors import SynsightError
from ..graph.change import Change, Edges, Nodes
from ..graph.linking.lexicon import Lexicon
from ..graph.linking.senses import link_terms
from ..graph.schema import concept_key, synset_key
from ..graph.server.disk import replacing
from ..graph.sources.records import Synset
from ..graph.sources.wordnet import find_wordnet, fingerprint, read_wordnet
from .receipts import Receipt, file_stamps
from .workspace import Workspace

WORDNET, CONCEPTNET = "synset/", "term/"  # each is a scope, and the key of the Source node that describes it
_COPY = "lexicon.msgpack"


def ingest_wordnet(
    space: Workspace, folder: str | Path | None = None, *, force: bool = False
) -> dict[str, Any]:
    """Load the nouns of WordNet 3.0: from `folder`, else from NLTK's data, else from a download."""
    location = find_wordnet(Path(folder) if folder else None)
    receipt = Receipt(space, WORDNET, ("wordnet",), fingerprint(location))
    if not force and (result := receipt.unchanged()):
        return result
    with ThreadPoolExecutor(1) as pool:  # a new server needs as long to get ready
        reading = pool.submit(_read_wordnet, location)
        with space.writing() as transaction:
            first = not has_wordnet(space)
            synsets, change = reading.result()
            result = {"synsets": len(synsets)} | {e.type.lower(): len(e.starts) for e in change.edges}
            receipt.write(transaction, change, Nodes.one("Source", WORDNET, name="WordNet 3.0"), result)
    if first:  # later, users' own links may be in the graph too
        _keep_copy(space, _checksum(space), synsets)
    space.store.write("library/find/index")
    return receipt.close()


def _read_wordnet(location: Path) -> tuple[list[Synset], Change]:
    synsets = read_wordnet(location)
    keys = [synset_key(synset.id) for synset in synsets]
    columns = {
        name: [getattr(synset, name) for synset in synsets] for name in ("id", "wnid", "gloss", "category")
    } | {name: [list(getattr(synset, name)) for synset in synsets] for name in ("lemmas", "ranks", "counts")}
    columns["name"] = [synset.lemmas[0] for synset in synsets]
    columns["instance"] = [synset.instance or None for synset in synsets]

    def edges(type: str, ends: Iterable[Sequence[str]]) -> Edges:
        pairs = [(key, synset_key(end)) for key, each in zip(keys, ends, strict=True) for end in each]
        return Edges(type, "wordnet", [start for start, _ in pairs], [end for _, end in pairs])

    links = [edges("IS_A", (s.parents for s in synsets)), edges("HAS_PART", (s.parts for s in synsets))]
    return synsets, Change(WORDNET, ("wordnet",), [Nodes(("Synset", "Concept"), keys, columns)], links)


def ingest_conceptnet(
    space: Workspace,
    file: str | Path,
    *,
    relations: Sequence[str] = (),
    language: str = "en",
    min_weight: float = 0,
    force: bool = False,
) -> dict[str, Any]:
    """Load ConceptNet's assertions, in place of those loaded before, and link English terms to synsets."""
    from ..graph.sources.conceptnet import read_conceptnet

    stamps = file_stamps(Path(file))
    linked = language == "en" and has_wordnet(space)
    receipt = Receipt(
        space, CONCEPTNET, ("conceptnet",), stamps, sorted(relations), language, min_weight, linked
    )
    if not force and (result := receipt.unchanged()):
        return result
    with ThreadPoolExecutor(1) as pool:  # the server reads while we do
        lexicon = pool.submit(load_lexicon, space) if linked else None
        found = read_conceptnet(Path(file), relations or None, language, min_weight)
    keys = [concept_key(term) for term in found.terms]
    words = [term.split("/", 3)[3] for term in found.terms]
    edges = [
        Edges(
            type,
            "conceptnet",
            [keys[at] for at in starts.tolist()],
            [keys[at] for at in ends.tolist()],
            {"weight": weights.tolist()},
        )
        for type, (starts, ends, weights) in sorted(found.edges.items())
    ]
    result = {"terms": len(keys), "edges": sum(len(each.starts) for each in edges), "linked": 0}
    notes = [f"Skipped {count:,} rows: {reason}." for reason, count in found.skipped.most_common()]
    if lexicon:
        nouns = {
            word: term for word, term in zip(words, found.terms, strict=True) if term not in found.not_nouns
        }
        hints = {word: found.hints[term] for word, term in nouns.items() if term in found.hints}
        links = link_terms(lexicon.result(), list(nouns), hints)
        starts, ends = (
            [concept_key(nouns[word]) for word in links],
            [synset_key(k.synset) for k in links.values()],
        )
        edges.append(
            Edges("MEANS", "conceptnet", starts, ends, {"confidence": [k.confidence for k in links.values()]})
        )
        result["linked"] = len(links)
    elif language == "en":
        notes.append("No term is linked to a synset: run `synsight ingest wordnet`, then this command again.")
    columns = {"id": found.terms, "name": [word.replace("_", " ") for word in words]}
    change = Change(CONCEPTNET, ("conceptnet",), [Nodes(("Term", "Concept"), keys, columns)], edges)
    with space.writing() as transaction:
        receipt.write(transaction, change, Nodes.one("Source", CONCEPTNET, name="ConceptNet"), result, notes)
    return receipt.close()


def has_wordnet(space: Workspace) -> bool:
    return bool(space.store.rows("knowledge/source", key=WORDNET))


def require_wordnet(space: Workspace) -> None:
    if not has_wordnet(space):
        raise SynsightError("WordNet is not loaded; run `synsight ingest wordnet` first.")


def load_lexicon(space: Workspace) -> Lexicon:
    """WordNet as the graph holds it, with users' edits. The home keeps a copy, which loads far faster."""
    require_wordnet(space)
    checksum = _checksum(space)
    with suppress(OSError, msgspec.DecodeError):
        content = (space.home / _COPY).read_bytes()
        saved, synsets = msgspec.msgpack.decode(content, type=tuple[list[int], list[Synset]])
        if saved == checksum:
            return Lexicon(synsets)
    rows = space.store.columns("knowledge/synsets")["rows"]
    synsets = msgspec.convert([dict(zip(Synset.__slots__, row, strict=True)) for row in rows], list[Synset])
    _keep_copy(space, checksum, synsets)
    return Lexicon(synsets)


def _checksum(space: Workspace) -> list[int]:
    return list(space.store.columns("knowledge/checksum").values())


def _keep_copy(space: Workspace, checksum: list[int], synsets: list[Synset]) -> None:
    space.home.mkdir(parents=True, exist_ok=True)
    with replacing(space.home / _COPY) as stream:
        stream.write(msgspec.msgpack.encode((checksum, synsets)))
