"""Liu et al.'s recipe: two graphs with matching numbers of edges, put in one space by GCN-Align."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch_geometric.data import Data

from ...errors import SynsightError
from .aligner import Aligner, Vectors
from .gcn import gcn_align
from .graph import matrices
from .knowledge import Knowledge, Matrix, links, spread

MATCHINGS = ("total", "kg-to-cnn", "cnn-to-kg")
RELATIONS = {"IsA": "IS_A", "HasA": "HAS_A"}
WORDNET_WEIGHT = 2.0  # what ConceptNet gives the edges that it takes from WordNet
FADE = 0.8  # for each hop to an ancestor


class EmptySubgraph(SynsightError):
    """One of the two graphs has no edge."""


@dataclass(frozen=True)
class PaperSettings:
    relation: str = "IsA"
    matching: str = "total"  # the one behind the published 43%
    share: float = 1.0
    wordnet: bool = True
    inherit: bool = False
    epochs: int = 2000

    def __post_init__(self) -> None:
        for value, known in ((self.relation, RELATIONS), (self.matching, MATCHINGS)):
            if value not in known:
                raise SynsightError(f"The paper's recipe has no {value!r}; choose from {', '.join(known)}.")
        if not 0 < self.share <= 1 or self.epochs < 1:
            raise SynsightError(
                "The share of edges must be above 0 and at most 1, and the epochs at least 1."
            )


class GCNAlign(Aligner):
    """As in the paper, the outputs of `data.copied` take edges and degrees from their own concepts."""

    recipe, similarity, copies, names_features = "paper", "euclidean", True, True

    def __init__(self, options: PaperSettings | None = None) -> None:
        super().__init__()
        self.options = options or PaperSettings()

    def prepare(self, data: Data) -> Data:
        options, data.centres = self.options, data.concepts
        data.around = neighbours(
            matrices(data),
            data.centres.numpy(),
            options.relation,
            wordnet=options.wordnet,
            inherit=options.inherit,
        )
        data.concepts = torch.from_numpy(np.union1d(data.centres, data.around.indices))
        return data

    def fit(self, data: Data) -> None:
        options, centres, seeds = self.options, data.centres.numpy(), data.seeds.numpy()
        rows, nodes = np.c_[seeds, data.copied.numpy()]
        # A held-out output is listed beside any concept that is left over, and nothing passes between them.
        blind, meant = (
            np.setdiff1d(np.arange(len(data.strengths)), rows),
            np.empty(len(data.strengths), np.int64),
        )
        meant[rows], meant[blind] = (
            nodes,
            sorted((Counter(data.anchors.tolist()) - Counter(nodes.tolist())).elements()),
        )
        concepts = np.r_[meant, np.setdiff1d(centres, meant)]
        self.graphs = graphs = build_graphs(
            data.strengths.numpy(),
            Matrix(data.around[np.searchsorted(centres, concepts)]),
            concepts,
            matching=options.matching,
            share=options.share,
            blind=blind,
            seed=data.random_seed,
        )
        if not len(graphs.features):
            raise EmptySubgraph(
                f"The {options.relation} subgraph around the outputs is empty, or no feature has an edge; "
                "run `synsight ingest conceptnet`, or choose another --relation or a larger --share."
            )
        pairs = np.stack([seeds[0], graphs.node_of(seeds[1])], 1)
        found = gcn_align(graphs.nodes, graphs.triples, pairs, epochs=options.epochs, seed=data.random_seed)
        self.table = torch.from_numpy(found)

    def forward(self, data: Data) -> Vectors:
        graphs, width = self.graphs, self.table.shape[1]
        outputs, wired, placed = self.table.split(
            [graphs.outputs, len(graphs.features), len(graphs.concepts)]
        )
        features = torch.zeros(data.strengths.shape[1], width)
        concepts = torch.zeros(len(data.concepts), width)
        features[graphs.features] = wired
        concepts[np.searchsorted(data.concepts.numpy(), graphs.concepts)] = placed
        return Vectors(outputs, features, concepts)

    def settings(self) -> dict[str, Any]:
        return asdict(self.options)


@dataclass(frozen=True)
class Graphs:
    """Both graphs in one numbering: the outputs, then `features`, then `concepts`."""

    outputs: int
    features: np.ndarray  # those that have an edge
    concepts: np.ndarray  # the anchors and their neighbours, sorted
    triples: np.ndarray  # [E, 3]

    @property
    def nodes(self) -> int:
        return self.outputs + len(self.features) + len(self.concepts)

    def node_of(self, concepts: np.ndarray) -> np.ndarray:
        return self.outputs + len(self.features) + np.searchsorted(self.concepts, concepts)


def neighbours(
    knowledge: Knowledge, concepts: np.ndarray, relation: str, *, wordnet: bool = True, inherit: bool = False
) -> Matrix:
    """[len(concepts), size]: the weight of each concept's edges of one relation, one hop either way.

    A term that means a synset is that synset. `inherit` goes beyond the paper: WordNet then gives every
    ancestor, or every inherited part.
    """
    size, itself = knowledge.size, knowledge.pick(concepts)
    edges = knowledge.relations.get(RELATIONS[relation], links([], [], size))
    unlinked = np.flatnonzero(knowledge.means.sum(1) == 0)
    meant = knowledge.means + links(unlinked, unlinked, size)
    found = itself @ knowledge.words @ edges.maximum(edges.T) @ meant
    if wordnet:
        edges = knowledge.is_a if relation == "IsA" else knowledge.has_part
        reached = spread(itself, knowledge.is_a, FADE) @ edges if inherit else itself @ (edges + edges.T)
        found = found.maximum(WORDNET_WEIGHT * reached)
    return Matrix(found - found.multiply(itself))


def build_graphs(
    strengths: np.ndarray,
    around: Matrix,
    concepts: np.ndarray,
    *,
    matching: str,
    share: float,
    blind: np.ndarray,
    seed: int,
) -> Graphs:
    """Sections 3.1 to 3.3: `strengths` [A, F] are the outputs' edges and `around` those of `concepts`.

    The first A concepts are what the outputs mean; any others join the knowledge graph alone. The paper
    copies degrees and output-to-output edges for every output. Those in `blind` get the others' median
    degree, and no copied edge.
    """
    rng, outputs = np.random.default_rng(seed), len(strengths)
    known = sparse.coo_array(around)
    row, column = _strongest_first(known.row, known.col, known.data, rng)
    further, budget = row >= outputs, round(share * int((row < outputs).sum()))
    keep = np.zeros(len(row), bool)
    keep[np.flatnonzero(further)[: round(share * further.sum())]] = True

    def degrees(rows: np.ndarray) -> np.ndarray:
        counts = np.bincount(rows, minlength=outputs)
        counts[blind] = np.median(np.delete(counts, blind)).round()
        return np.pad(counts, (0, len(concepts) - outputs))

    most = int(np.bincount(row, minlength=1).max()) if matching == "cnn-to-kg" else budget
    output, feature = _candidates(strengths, most, by_row=matching == "cnn-to-kg", rng=rng)
    if matching == "kg-to-cnn":
        keep |= _place_in_row(row) < degrees(output)[row]
    else:
        keep[np.flatnonzero(~further)[:budget]] = True
    if matching == "cnn-to-kg":
        wanted = _place_in_row(output) < degrees(row[keep & ~further])[output]
        output, feature = output[wanted], feature[wanted]
    row, column = row[keep], column[keep]

    graphs = Graphs(outputs, np.unique(feature), np.union1d(concepts, column), np.empty((0, 3)))
    output_of = {concept: at for at, concept in enumerate(concepts[:outputs].tolist())}
    other = np.array([output_of.get(concept, -1) for concept in column.tolist()], np.int64)
    copied = (row < outputs) & (other >= 0) & ~np.isin(row, blind) & ~np.isin(other, blind)
    heads = np.r_[output, row[copied], graphs.node_of(concepts[row])]
    tails = np.r_[outputs + np.searchsorted(graphs.features, feature), other[copied], graphs.node_of(column)]
    relations = np.r_[np.zeros(len(output), np.int64), np.ones(len(heads) - len(output), np.int64)]
    return Graphs(outputs, graphs.features, graphs.concepts, np.stack([heads, relations, tails], 1))


def _candidates(
    strengths: np.ndarray, most: int, *, by_row: bool, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The `most` strongest positive edges, of each output or of all, strongest first."""
    table = strengths if by_row else strengths.reshape(1, -1)
    place = table.shape[1] - np.clip(most, 1, table.shape[1])
    least = np.partition(table, place, axis=1)[:, [place]].clip(np.finfo(table.dtype).tiny)
    output, feature = np.divmod(np.flatnonzero(table >= least), strengths.shape[1])
    output, feature = _strongest_first(output, feature, strengths[output, feature], rng)
    kept = _place_in_row(output) < most if by_row else np.s_[:most]  # there are more where some tie
    return output[kept], feature[kept]


def _strongest_first(
    rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    order = np.lexsort((rng.random(len(weights)), -weights))
    order = order[weights[order] > 0]
    return rows[order].astype(np.int64), columns[order].astype(np.int64)


def _place_in_row(rows: np.ndarray) -> np.ndarray:
    """For each edge, how many of the same row come before it."""
    order = np.argsort(rows, kind="stable")
    places = np.empty(len(rows), np.int64)
    places[order] = np.arange(len(rows)) - np.searchsorted(rows[order], rows[order])
    return places
