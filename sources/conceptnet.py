"""ConceptNet's assertions in one language, as terms and weighted edges."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import msgspec
import numpy as np

from ..errors import SynsightError
from .conceptnet_dump import rows_in
from .conceptnet_relations import TYPES, choose_relations
from .records import Hint

Edges = tuple[np.ndarray, np.ndarray, np.ndarray]  # start, end and weight, each (edges,)

PENDING = 200_000  # rows held as Python objects before they are merged into the arrays


@dataclass(frozen=True)
class Assertions:
    terms: list[str]  # sorted ids such as /c/en/chair, without the sense
    edges: dict[str, Edges]  # by type, such as IS_A; start and end are places in `terms`
    hints: dict[str, Hint]  # by term id: the topics of its noun senses, the most used first
    not_nouns: set[str]  # terms that are always marked as another part of speech
    skipped: Counter[str]  # rows, by reason


class _Details(msgspec.Struct, gc=False):
    weight: float = 1.0


def read_conceptnet(
    file: Path, relations: Iterable[str] | None = None, language: str = "en", min_weight: float = 0
) -> Assertions:
    """Read the dump, gzipped or not. An edge that is stated twice keeps its greater weight."""
    skipped: Counter[str] = Counter()
    uris, by_uri, rows = _read_edges(file, choose_relations(relations), language.lower(), min_weight, skipped)
    terms, term_of = _terms(uris)
    edges, uses = {}, np.zeros(len(uris), np.int64)
    for kind, (starts, ends, weights) in by_uri.items():
        apart = term_of[starts] != term_of[ends]
        skipped["self-loop"] += int(np.count_nonzero(~apart))
        if apart.any():
            starts, ends = starts[apart], ends[apart]
            edges[kind] = _merge((term_of[starts], term_of[ends], weights[apart]))
            uses += np.bincount(np.concatenate([starts, ends]), minlength=len(uris))
    if not edges:
        raise SynsightError(
            f"{file} has no edge of the chosen relations and weight in the language {language!r}; "
            "check the file and those options."
        )
    skipped["duplicate"] = rows - skipped["self-loop"] - sum(len(starts) for starts, _, _ in edges.values())

    kept = np.bincount(term_of, uses) > 0  # a term of self-loops alone is left out
    place = kept.cumsum() - 1
    edges = {kind: (place[starts], place[ends], weights) for kind, (starts, ends, weights) in edges.items()}
    most_used = np.argsort(-uses, kind="stable")[: np.count_nonzero(uses)]
    hints, not_nouns = _senses(zip(terms[term_of[most_used]], uris[most_used], strict=True))
    return Assertions(terms[kept].tolist(), edges, hints, not_nouns, +skipped)


def _read_edges(
    file: Path, relations: list[str], language: str, min_weight: float, skipped: Counter[str]
) -> tuple[np.ndarray, dict[str, Edges], int]:
    """The URIs as written, the distinct edges between them, and how many rows gave those edges."""
    numbers: dict[bytes, int] = defaultdict(count().__next__)
    pending: dict[bytes, list[float]] = {f"/r/{name}".encode(): [] for name in relations}
    merged: dict[bytes, list[Edges]] = defaultdict(list)
    details = msgspec.json.Decoder(_Details).decode
    rows = others = 0

    def merge_pending() -> int:
        added = 0
        for relation, values in pending.items():
            if values:
                starts, ends, weights = np.array(values).reshape(-1, 3).T
                new = (starts.astype(np.int64), ends.astype(np.int64), weights)
                merged[relation] = [_merge(*merged[relation], new)]
                added += len(weights)
                values.clear()
        return added

    for batch in rows_in(language, file, skipped):
        for row in batch:
            try:
                relation, start, end, text = row.split(b"\t")
                if (values := pending.get(relation)) is None:
                    others += 1
                elif (weight := details(text).weight) < min_weight:
                    skipped["below the least weight"] += 1
                else:
                    values += numbers[start], numbers[end], weight
            except (ValueError, msgspec.DecodeError):
                skipped["damaged"] += 1
        if sum(map(len, pending.values())) > 3 * PENDING:
            rows += merge_pending()
    rows += merge_pending()
    skipped["of another relation"] = others
    edges = {TYPES[name.decode().removeprefix("/r/")]: merged[name][0] for name in sorted(merged)}
    return np.fromiter((uri.decode(errors="replace") for uri in numbers), object), edges, rows


def _merge(*batches: Edges) -> Edges:
    """The distinct edges in order, each with its greatest weight."""
    starts, ends, weights = (np.concatenate(column) for column in zip(*batches, strict=True))
    pairs = starts << 32 | ends
    order = np.argsort(pairs, kind="stable")  # fast where the first batch is in order already
    firsts = np.flatnonzero(np.diff(pairs[order], prepend=-1))
    return starts[order[firsts]], ends[order[firsts]], np.maximum.reduceat(weights[order], firsts)


def _terms(uris: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted terms, and each URI's place among them. `/c/en/bat/n/wn/animal` is `/c/en/bat`."""
    bare = [uri if uri.count("/") == 3 else "/".join(uri.split("/", 4)[:4]) for uri in uris]
    order = np.array(
        sorted(range(len(bare)), key=bare.__getitem__), np.int64
    )  # faster than np.unique on text
    ordered = np.array(bare, object)[order]
    new = ordered != np.append("", ordered)[:-1]
    places = np.empty_like(order)
    places[order] = new.cumsum() - 1
    return ordered[new], places


def _senses(mentions: Iterable[tuple[str, str]]) -> tuple[dict[str, Hint], set[str]]:
    """From each term and a URI of it: the hints, and the terms that cannot be nouns."""
    topics: dict[str, list[str]] = defaultdict(list)
    nouns, others = set(), set()
    for term, uri in mentions:
        part_of_speech, _, sense = uri[len(term) + 1 :].partition("/")
        (nouns if part_of_speech in ("", "n") else others).add(term)
        source, _, topic = sense.partition("/")
        if part_of_speech == "n" and topic and source != "wikt":  # Wiktionary only numbers its senses
            topics[term].append(topic.replace("_", " "))
    return {term: Hint(ancestors=tuple(dict.fromkeys(t))) for term, t in topics.items()}, others - nouns
