"""The knowledge graph, read by Cypher into matrices."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import SynsightError
from ..graph.records.models import Model
from ..graph.schema import concept_key
from ..graph.workspace import Workspace
from ..ml.align.knowledge import Knowledge, links, present
from .wordnet import require_wordnet

BATCH = 50_000  # concepts whose edges are read at once


@dataclass(frozen=True)
class Concepts:
    ids: list[str]  # sorted, so that nothing depends on the order in which they were stored
    names: list[str]
    knowledge: Knowledge
    labels: frozenset[str] = frozenset()  # the ids that are the keys of users' labels; see labels.py

    @cached_property
    def index(self) -> dict[str, int]:
        return {concept: at for at, concept in enumerate(self.ids)}

    def find(self, ids: Iterable[str | None]) -> np.ndarray:
        """The number of each concept, and -1 for None."""
        return np.array([self.index.get(concept or "", -1) for concept in ids], np.int64)

    def key(self, number: int) -> str:
        """The key of a concept's node in the graph."""
        return self.ids[number] if self.ids[number] in self.labels else concept_key(self.ids[number])


def read_concepts(space: Workspace) -> Concepts:
    require_wordnet(space)
    found = space.store.columns("features/concepts")
    order = sorted(range(len(found["ids"])), key=found["ids"].__getitem__)
    nodes, ids, names, lemmas = ([column[at] for at in order] for column in found.values())
    size, number = len(ids), np.full(max(nodes) + 1, -1, np.int32)
    number[nodes] = np.arange(size)

    empty = links([], [], size)
    edges = {}
    for start in range(0, size, BATCH):
        for row in space.store.rows("features/relations", nodes=sorted(nodes)[start : start + BATCH]):
            kind = (row["from_synset"], row["type"], row["to_synset"])
            part = links(number[row["heads"]], number[row["tails"]], size, row["weights"])
            edges[kind] = edges.get(kind, empty) + part

    terms = {names[at]: at for at, concept in enumerate(ids) if concept.startswith("/")}
    spelt = [
        (at, terms[word]) for at, own in enumerate(lemmas) for word in map(str.lower, own) if word in terms
    ]
    words = np.array(spelt + [(at, at) for at in terms.values()], np.int32).reshape(-1, 2)
    knowledge = Knowledge(
        present(edges.get((True, "IS_A", True), empty)),
        present(edges.get((True, "HAS_PART", True), empty)),
        present(links(words[:, 0], words[:, 1], size)),
        present(edges.get((False, "MEANS", True), empty)),
        {type: edges[head, type, tail] for head, type, tail in sorted(edges) if not head and not tail},
    )
    return Concepts(ids, names, knowledge)


def anchors_of(model: Model, concepts: Concepts) -> tuple[np.ndarray, np.ndarray]:
    """The outputs that have a concept, and those concepts."""
    meant = concepts.find(output.concept for output in model.outputs)
    outputs = np.flatnonzero(meant >= 0)
    if len(outputs) < 2:
        raise SynsightError(
            f"Alignment needs at least two outputs that have a concept, and {model.name!r} lacks them; "
            "with WordNet loaded, run `synsight ingest model` again with --classes."
        )
    return outputs, meant[outputs]


def trusted_anchors(model: Model, concepts: Concepts) -> np.ndarray:
    """The concepts of the outputs whose link is not doubtful."""
    return concepts.find(output.concept for output in model.outputs if output.concept and not output.doubtful)
