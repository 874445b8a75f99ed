"""The experiments of Liu et al. Each returns what JSON can hold, so that it can be a step."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...extract import load
from ...extract.pixels import pixels
from ...graph.records.models import Model
from ...graph.records.wiring import Wiring
from ...graph.workspace import Workspace
from ...knowledge.taxonomy import Concepts
from ...ml.align import recipes, unseen
from ...ml.align.default import KernelAligner
from ...ml.align.paper import EmptySubgraph, GCNAlign, PaperSettings, neighbours
from ...ml.align.recipes import JointEmbedding, Runs, Task
from ...tasks.features.align import RECIPES, train_align
from ...tasks.features.embedding import aligned_space
from ...tasks.features.evaluate import paper_names, title
from ...tasks.features.unseen import Unseen, measure_unseen, unseen_objects
from .data import COCO

SHARES = [step / 10 for step in range(1, 11)]
MOST_K = 200
EXAMPLES = ("person.n.01", "truck.n.01")  # the labels of figure 4
SECTION = {"Concept": 14, "Output": 8, "Feature": 14}  # nodes in a section of the space


@dataclass(frozen=True, eq=False)
class Study:
    space: Workspace
    model: Model
    concepts: Concepts
    wiring: Wiring
    outputs: np.ndarray
    task: Task
    seed: int
    epochs: int
    _spaces: dict[str, unseen.Space] = field(default_factory=dict)

    @cached_property
    def coco(self) -> Unseen:
        return unseen_objects(self.space, self.model, self.concepts, COCO)

    @cached_property
    def default(self) -> Runs:
        return Runs(KernelAligner(), self.task)

    def paper(self, settings: PaperSettings) -> GCNAlign:
        return GCNAlign(replace(settings, epochs=self.epochs))

    def aligned(self, name: str) -> unseen.Space:
        """By recipe, or by a relation: section 4.2's space, from KG-to-CNN with half the edges."""
        if name not in self._spaces:
            settings = PaperSettings() if name in RECIPES else PaperSettings(name, "kg-to-cnn", 0.5)
            runs = self.default if name == "default" else Runs(self.paper(settings), self.task)
            embedding, result = runs.embedding(self.seed)
            result["recipe"] = runs.aligner.recipe
            self._spaces[name] = aligned_space(self.model, self.concepts, self.task.graph, embedding, result)
        return self._spaces[name]

    def embedding(self, name: str) -> JointEmbedding:
        return self.aligned(name).embedding

    def split(self, seed: int) -> dict[str, Any]:
        """Both recipes on one split of the outputs."""
        paper = recipes.align(self.paper(PaperSettings()), self.task, seed)[1]
        return {"paper": paper, "default": self.default.rates(seed, 1)[0]}


def sweep(study: Study, settings: PaperSettings) -> dict[str, Any]:
    """Figure 3: the paper's own Hit@1 as edges are added, or None where there is no edge."""

    def hit(share: float) -> float | None:
        try:
            runs = Runs(GCNAlign(replace(settings, share=share)), study.task)
            return runs.embedding(study.seed)[1]["hit1_copied"]
        except EmptySubgraph:
            return None

    around = neighbours(
        study.concepts.knowledge, study.task.anchors, settings.relation, wordnet=settings.wordnet
    )
    return {"shares": SHARES, "hit1": [hit(share) for share in SHARES], "edges": int(around.nnz)}


def names_and_unseen(study: Study) -> dict[str, Any]:
    """The default's names, which stay in the graph, and both recipes on COCO."""
    rows = train_align(study.space, study.model.name, evidence=[COCO], seed=study.seed)["names"]
    spaces = {title(recipe): study.aligned(recipe) for recipe in RECIPES}
    nearest = paper_names(study.space, study.model, study.concepts, study.embedding("paper"), study.seed)
    return {
        "names": [*rows, nearest],
        "unseen": measure_unseen(study.model, study.concepts, study.wiring, study.coco, spaces),
    }


def hit_charts(study: Study) -> dict[str, Any]:
    """Figure 4: the first image with both labels, and the mean over all images with each label."""
    found, ids = study.coco, [study.concepts.ids[at] for at in study.coco.concepts]
    shows = found.shows.toarray() > 0
    rows = [ids.index(each) for each in EXAMPLES if each in ids]
    rows = (rows + [row for row in np.argsort(-shows.sum(1), kind="stable").tolist() if row not in rows])[:2]
    example = int(shows[rows].sum(0).argmax())
    # The paper's threshold of 0 suits a sparse layer; a pooled feature is nearly always above it.
    sparse = bool((found.seen.features > 0).mean() < 0.5)
    active = (found.seen.features if sparse else study.wiring.standardise(found.seen.features)) > 0
    k = np.arange(1, min(MOST_K, len(study.model.features)) + 1)
    charts = []
    for name in ("IsA", "HasA", "default"):
        for row, near in zip(rows, study.aligned(name).scorer(found.concepts[rows]).near, strict=True):
            masks = {"example": [example], "with": shows[row], "without": ~shows[row]}
            curves = {
                key: unseen.hit_curve(near, active[mask], len(k)).tolist() for key, mask in masks.items()
            }
            charts.append({"space": name, "label": study.concepts.names[found.concepts[row]], **curves})
    return {
        "photo": str(found.seen.images[example].file),
        "threshold": "0" if sparse else "their own mean",
        "perfect": np.minimum(active[example].sum() / k, 1).tolist(),
        "charts": charts,
    }


def section(study: Study, name: str, centre: str) -> dict[str, Any]:
    """Figures 5 and 6: t-SNE of the nodes nearest to a concept, or to the first anchor if it has no place."""
    from sklearn.manifold import TSNE

    embedding, concepts = study.embedding(name), study.concepts
    wanted = concepts.index.get(centre, -1)
    wanted = wanted if wanted in embedding.concepts else int(embedding.anchors[0])
    middle = embedding.concept_vectors[np.searchsorted(embedding.concepts, wanted)]
    members = {
        "Concept": (embedding.concepts, embedding.concept_vectors),
        "Output": (study.outputs, embedding.outputs),
        "Feature": (embedding.features, embedding.feature_vectors),
    }
    labels = {"Concept": concepts.names, "Output": [output.name for output in study.model.outputs]}
    nodes, vectors = [], []
    for kind, (numbers, table) in members.items():
        nearest = np.argsort(np.linalg.norm(table - middle, axis=1), kind="stable")[: SECTION[kind]]
        vectors.append(table[nearest])
        for number in numbers[nearest].tolist():
            anchor = kind == "Concept" and number in embedding.anchors
            label = labels[kind][number] if kind in labels else str(number)
            nodes.append({"kind": "Anchor" if anchor else kind, "number": number, "label": label})
    tsne = TSNE(perplexity=min(8, len(nodes) - 1), method="exact", random_state=study.seed)
    for node, point in zip(nodes, tsne.fit_transform(np.vstack(vectors)).tolist(), strict=True):
        node["point"] = point
    return {"centre": concepts.names[wanted], "nodes": nodes}


def pictures(study: Study, features: list[int]) -> dict[int, tuple[np.ndarray, np.ndarray]]:
    """For each feature, the COCO image on which it fires most and its deconvolution, both [S, S, 3]."""
    import torch

    from ...extract.tap import normalise
    from .deconvolution import deconvolve

    network, seen = study.model.network, study.coco.seen
    photos = [
        pixels(seen.images[row].source, network.preprocessing)[0]
        for row in seen.features[:, features].argmax(0)
    ]
    layer = network.layers[0]
    positions = layer.grid[0] * layer.grid[1]
    cells = [divmod(at, positions) if layer.pooling == "flatten" else (at, None) for at in features]
    images = normalise(torch.from_numpy(np.stack(photos)), network.preprocessing)
    traced = deconvolve(load.module(network, study.space.home), layer.module, images, list(cells))
    return dict(zip(features, zip(photos, traced.permute(0, 2, 3, 1).numpy(), strict=True), strict=True))
