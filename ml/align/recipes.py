"""Both aligners behind one interface, and the hit rates that compare them."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from ...errors import SynsightError
from . import paper, ridge
from .kernel import concept_kernel
from .knowledge import Knowledge, present
from .ranks import assigned_hits, hits, ranks

FOLDS = 10  # the paper holds out a tenth of the outputs
MOST_NEIGHBOURS = 3000  # ConceptNet neighbours that are embedded


@dataclass(frozen=True)
class Task:
    """All that an aligner may read. Of a held-out output it may not learn which anchor is its own."""

    strengths: np.ndarray  # [A, F], the edges of the outputs that have a concept
    agreement: np.ndarray  # [A, C], the correlation of their logits with each other; [A, 0] with no probe
    anchors: np.ndarray  # [A], those concepts
    further: np.ndarray  # concepts that no output means, and that should be embedded too
    knowledge: Knowledge


@dataclass(frozen=True)
class JointEmbedding:
    """Outputs, features and concepts in one space. An anchor is the concept of an output.

    A feature with no edge, or a concept like no anchor, is left out.
    """

    anchors: np.ndarray  # [A], the concepts of the outputs
    outputs: np.ndarray  # [A, D]
    features: np.ndarray
    feature_vectors: np.ndarray  # [len(features), D]
    concepts: np.ndarray  # sorted
    concept_vectors: np.ndarray  # [len(concepts), D]


@dataclass(frozen=True)
class PaperSettings:
    relation: str = "IsA"
    matching: str = "total"  # the one behind the published 43%
    share: float = 1.0
    wordnet: bool = True
    inherit: bool = False
    epochs: int = 2000

    def __post_init__(self) -> None:
        for value, known in ((self.relation, paper.RELATIONS), (self.matching, paper.MATCHINGS)):
            if value not in known:
                raise SynsightError(f"The paper's recipe has no {value!r}; choose from {', '.join(known)}.")
        if not 0 < self.share <= 1 or self.epochs < 1:
            raise SynsightError(
                "The share of edges must be above 0 and at most 1, and the epochs at least 1."
            )


def held_out(outputs: int, seed: int) -> list[np.ndarray]:
    """Up to ten disjoint sets of at least two outputs. Under four outputs there is none."""
    folds = min(FOLDS, outputs // 2)
    return np.array_split(np.random.default_rng(seed).permutation(outputs), folds) if folds > 1 else []


def hit_rates(outputs: np.ndarray, anchors: np.ndarray, held: np.ndarray, seed: int) -> dict[str, float]:
    """How often a held-out output finds its own concept, by Euclidean distance; both arrays are [A, D]."""
    scores, own = -cdist(outputs[held], anchors, "sqeuclidean").round(6), np.arange(len(held))
    return {
        "hit1": assigned_hits(scores[:, held], own, seed),
        "hit1_nearest": hits(ranks(scores[:, held], own)),
        "hit1_all": hits(ranks(scores, held)),
    }


def default_recipe(task: Task) -> JointEmbedding:
    """The embedding from every anchor."""
    others = np.setdiff1d(np.union1d(_surroundings(task), task.further), task.anchors)
    kernel = concept_kernel(task.knowledge, task.anchors, others)
    outputs, features = ridge.embed_network(task.strengths, task.agreement)
    if not outputs.size:
        raise SynsightError(
            "The model's edges are the same for every output; ingest it with another --probe."
        )
    outputs = ridge.unit(outputs)
    concepts, first = np.unique(np.r_[task.anchors, others], return_index=True)
    vectors = ridge.embed_concepts(kernel, outputs, np.arange(len(outputs)))[first]
    wired, placed = np.flatnonzero(features.any(1)), vectors.any(1)
    return JointEmbedding(
        task.anchors,
        outputs,
        wired,
        ridge.unit(features[wired]),
        concepts[placed],
        ridge.unit(vectors[placed]),
    )


def default_rates(embedding: JointEmbedding, knowledge: Knowledge, seed: int) -> list[dict[str, float]]:
    """The default's hit rates, with each fold held out in turn. No anchor decides where an output lies."""
    outputs, every = embedding.outputs, np.arange(len(embedding.anchors))
    kernel = concept_kernel(knowledge, embedding.anchors, embedding.anchors[:0])
    return [
        hit_rates(
            outputs, ridge.unit(ridge.embed_concepts(kernel, outputs, np.delete(every, held))), held, seed
        )
        for held in held_out(len(every), seed)
    ]


def paper_recipe(
    task: Task, settings: PaperSettings, seed: int, *, copy: bool = True
) -> tuple[JointEmbedding, dict[str, float]]:
    """The embedding with the first fold held out, and its hit rates.

    With `copy`, as in the paper, held-out outputs take edges and degrees from their own concepts.
    """
    from .gcn import gcn_align

    every = np.arange(len(task.anchors))
    held = next(iter(held_out(len(every), seed)), every[:0])
    concepts = np.r_[task.anchors, np.setdiff1d(task.further, task.anchors)].astype(np.int64)
    around = paper.neighbours(
        task.knowledge, concepts, settings.relation, wordnet=settings.wordnet, inherit=settings.inherit
    )
    graphs = paper.build_graphs(
        task.strengths,
        around,
        concepts,
        matching=settings.matching,
        share=settings.share,
        blind=held[:0] if copy else held,
        seed=seed,
    )
    if not len(graphs.features):
        raise paper.EmptySubgraph(
            f"The {settings.relation} subgraph around the outputs is empty, or no feature has an edge; "
            "run `synsight ingest conceptnet`, or choose another --relation or a larger --share."
        )
    pairs = np.stack([every, graphs.node_of(task.anchors)], 1)
    vectors = gcn_align(
        graphs.nodes, graphs.triples, np.delete(pairs, held, 0), epochs=settings.epochs, seed=seed
    )
    outputs, features, placed = np.split(vectors, np.cumsum([len(every), len(graphs.features)]))
    rates = hit_rates(outputs, vectors[pairs[:, 1]], held, seed) if len(held) else {}
    return JointEmbedding(task.anchors, outputs, graphs.features, features, graphs.concepts, placed), rates


def nearest_concepts(embedding: JointEmbedding, features: int) -> np.ndarray:
    """[features]: the paper's name for each feature, or -1 for one that has no edge."""
    names, vectors = np.full(features, -1), embedding.concept_vectors
    nearness = 2 * embedding.feature_vectors @ vectors.T - (vectors**2).sum(1)
    names[embedding.features] = embedding.concepts[nearness.argmax(1)]
    return names


def _surroundings(task: Task) -> np.ndarray:
    """The anchors' ancestors and parts, and the synsets that ConceptNet relates to the most anchors."""
    knowledge = task.knowledge
    family = knowledge.ancestors(task.anchors)
    related = present(
        knowledge.pick(task.anchors) @ knowledge.words @ knowledge.related @ knowledge.means
    ).sum(0)
    most = np.argsort(-related, kind="stable")[:MOST_NEIGHBOURS]
    return np.union1d((family + family @ knowledge.has_part).tocsr().indices, most[related[most] > 0])
