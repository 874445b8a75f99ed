"""The knowledge graph, read by Cypher into matrices and into PyG's `Data`."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from .. import cypher
from ..errors import SynsightError
from ..graph import subgraph
from ..graph.records.models import Model
from ..graph.schema import WORDNET, concept_key
from ..graph.workspace import Workspace
from ..ml.align.knowledge import Knowledge, links, present
from .wordnet import require_wordnet

if TYPE_CHECKING:
    from torch_geometric.data import Data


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


def read_knowledge(space: Workspace, query: str | None = None) -> "tuple[Concepts, Data]":
    """All concepts, and an aligner's graph: the edges that `query` returns as `r`, or all between concepts.

    The graph's first nodes are the concepts, in their order, whether or not they have an edge in it.
    """
    from ..ml.align.graph import matrices

    require_wordnet(space)
    found = space.store.columns("features/concepts")
    order = sorted(range(len(found["ids"])), key=found["ids"].__getitem__)
    ids, names, lemmas, glosses = ([column[at] for at in order] for column in found.values())
    nodes = _Nodes([concept_key(each) for each in ids], names, lemmas, glosses)
    whole = nodes.graph(space, cypher.load("features/knowledge"), every=True)
    return Concepts(ids, names, matrices(whole)), whole if query is None else nodes.graph(
        space, query, every=False
    )


@dataclass(frozen=True)
class _Nodes:
    keys: list[str]
    names: list[str]
    lemmas: list[list[str]]  # empty for a term
    glosses: list[str]

    def graph(self, space: Workspace, query: str, *, every: bool) -> "Data":
        """Unless `every`, a concept with no edge in the subgraph gets no definition and no terms."""
        from ..ml.align.graph import SPELT_AS, knowledge_graph

        found, count = subgraph.arrays(space.store, query, {}, "weight", None), len(self.keys)
        index = {key: at for at, key in enumerate(self.keys)}
        number = np.array([index.get(key, -1) if isinstance(key, str) else -1 for key in found.keys])
        others = np.flatnonzero(number < 0)  # such as a user's own nodes
        number[others], size = count + np.arange(len(others)), count + len(others)
        heads, tails = number[found.edge_index]
        if not np.isfinite(found.edge_weight).all():
            raise SynsightError(
                "An edge of the knowledge graph has a `weight` that is not finite; correct it."
            )
        chosen = {name: found.edge_type == at for at, name in enumerate(found.types)}
        edges = {
            name: links(heads[own], tails[own], size, found.edge_weight[own]) for name, own in chosen.items()
        }

        synsets = np.r_[[key.startswith(WORDNET) for key in self.keys], np.zeros(len(others), bool)]
        inside = np.isin(np.arange(size), np.arange(count) if every else number[number < count])
        terms = {self.names[at]: at for at in np.flatnonzero(inside & ~synsets).tolist()}
        texts, spelt = {}, []
        for at in np.flatnonzero(inside & synsets).tolist():
            texts[at] = " ".join(self.lemmas[at]), self.glosses[at]
            spelt += [(at, terms[word]) for word in map(str.lower, self.lemmas[at]) if word in terms]
        pairs = np.array(spelt, np.int32).reshape(-1, 2)
        edges[SPELT_AS] = present(links(pairs[:, 0], pairs[:, 1], size))
        keys, names = (
            [*own, *(theirs[at] for at in others)]
            for own, theirs in ((self.keys, found.keys), (self.names, found.names))
        )
        return knowledge_graph(edges, synsets, texts, key=keys, name=names)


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
