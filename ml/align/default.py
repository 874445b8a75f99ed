"""The default aligner: concepts that are alike in the knowledge graph are near one another in the network.

The space is the network's own (network_space.py). Messages give several views of each concept, and the
weighted sum of their cosines is a kernel. The weights are learnt from the seeds, and kernel ridge regression
then puts each concept where its output would be. Regressing from concepts to outputs, and not the other way,
keeps any concept from becoming the nearest neighbour of everything (Shigeto et al. 2015).
"""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize
from torch_geometric.data import Data

from ...errors import SynsightError
from .aligner import Aligner, Vectors
from .knowledge import Knowledge, present
from .network_space import embed_network
from .views import Paths, View

# The views of the edges alone, with the weights that learning starts from. Alignments that store no weights
# were made with these.
STRUCTURE = {
    **{"ancestors": 1, "parts": 1, "senses": 2, "kinds of neighbours": 1, "two hops": 1},
    **{"kinds of two hops": 2, "parents' neighbours": 1, "children's neighbours": 1},
}
DEFINITION, RELATION = 1, 0.2  # the first weight of each view of the definitions, and of one relation
FEWEST_SEEDS, MOST_SEEDS = 20, 500  # that the weights are learnt from
MOST_KEPT = 2000  # anchors whose kernels stay in memory between runs
ROWS = 2000  # concepts whose views are held at once
MOST_NEIGHBOURS = 3000  # ConceptNet neighbours that are embedded


class Anchors:
    """The outputs' concepts, by every view that says anything of them."""

    def __init__(self, paths: Paths, nodes: Tensor, wanted: Collection[str] | None = None) -> None:
        self.paths, self.nodes = paths, nodes
        found = paths.views(nodes, wanted)
        self.views = {name: View(name, heard) for name, heard in found if len(heard.values())}

    def shares(self, weights: Mapping[str, float]) -> Tensor:
        """[views]: the weights, scaled to a sum of 1."""
        return normalize(torch.tensor([float(weights[name]) for name in self.views]), p=1, dim=0)

    def kernels(self, rows: Tensor) -> Tensor:
        """[views, rows, rows]"""
        if len(self.nodes) > MOST_KEPT:
            return torch.stack([view.kernel(rows) for view in self.views.values()])
        return torch.stack([kernel[rows].index_select(1, rows) for kernel in self._kept])

    def kernel(self, weights: Tensor) -> Tensor:
        """[anchors, anchors]"""
        if len(self.nodes) <= MOST_KEPT:
            return torch.tensordot(weights, self._kept, 1)
        total = torch.zeros(len(self.nodes), len(self.nodes))
        for weight, view in zip(weights.tolist(), self.views.values(), strict=True):
            total.add_(view.kernel(), alpha=weight)
        return total

    def gather(self, concepts: Tensor, weights: Tensor, values: Tensor) -> Tensor:
        """[concepts, D]: the kernel between concepts and anchors, times `values` [anchors, D]."""
        weight = dict(zip(self.views, weights.tolist(), strict=True))
        total = torch.zeros(len(concepts), values.shape[1])
        for part, rows in zip(concepts.split(ROWS), total.split(ROWS), strict=True):
            for name, heard in self.paths.views(part, self.views) if len(part) else ():
                rows.add_(self.views[name].gather(heard, values), alpha=weight[name])
        return total

    def regress(self, concepts: Tensor, weights: Tensor, outputs: Tensor) -> Tensor:
        """[concepts, D]: where their outputs would be, if the anchors' are at `outputs` [anchors, D]."""
        return self.gather(concepts, weights, _inverse(self.kernel(weights)) @ outputs)

    @cached_property
    def _kept(self) -> Tensor:
        return torch.stack([view.kernel() for view in self.views.values()])


class KernelAligner(Aligner):
    """Its parameters are the logarithms of the views' weights, whose sum is one over the ridge penalty."""

    recipe, folds = "default", 10
    epochs, rate, temperature = 12, 0.15, 0.05

    def prepare(self, data: Data) -> Data:
        outputs, features = embed_network(data.strengths.numpy(), data.agreement.numpy())
        if not outputs.size:
            raise SynsightError(
                "The model's edges are the same for every output; ingest it with another --probe."
            )
        data.network = (normalize(torch.from_numpy(outputs)), normalize(torch.from_numpy(features)))
        data.heard = heard = Anchors(Paths(data), data.anchors)
        around = _surroundings(heard.paths.knowledge, data.anchors.numpy())
        data.concepts = torch.from_numpy(np.union1d(data.concepts, around))
        self.views, relations = list(heard.views), heard.paths.knowledge.relations
        start = {
            name: STRUCTURE.get(name, RELATION if name in relations else DEFINITION) for name in self.views
        }
        self.log_weights = nn.Parameter(heard.shares(start).log())
        return data

    def fit(self, data: Data) -> None:
        """At each step some seeds are placed by the others, and their outputs should tell them apart."""
        if data.seeds.shape[1] < FEWEST_SEEDS:
            return
        rows, places = _pairs(data)
        sample = torch.randperm(len(rows))[:MOST_SEEDS]
        outputs, kernels = data.network[0][rows[sample]], data.heard.kernels(places[sample])
        optimiser = torch.optim.Adam(self.parameters(), self.rate)
        for _ in range(self.epochs):
            asked, known = torch.randperm(len(sample)).tensor_split([len(sample) // 3])
            kernel = torch.tensordot(self.log_weights.exp(), kernels, 1).index_select(1, known)
            solved = torch.linalg.solve(kernel.index_select(0, known) + torch.eye(len(known)), outputs[known])
            nearness = self.nearness(outputs[asked], kernel.index_select(0, asked) @ solved)
            optimiser.zero_grad()
            cross_entropy(nearness / self.temperature, torch.arange(len(asked))).backward()
            optimiser.step()

    def forward(self, data: Data) -> Vectors:
        rows, places = _pairs(data)
        (outputs, features), weights = data.network, self.log_weights.exp()
        kernel = data.heard.kernel(weights)
        values = torch.zeros_like(outputs)
        values[places] = _inverse(kernel[places][:, places]) @ outputs[rows]
        placed, others = _of_anchors(data, kernel @ values), ~torch.isin(data.concepts, data.anchors)
        placed[others] = data.heard.gather(data.concepts[others], weights, values)
        return Vectors(outputs, features, normalize(placed))

    def rivals(self, data: Data) -> Vectors:
        """Each seed's concept is placed by the other seeds alone, as a held-out one is."""
        rows, places = _pairs(data)
        outputs, features = data.network
        kernel = data.heard.kernel(self.log_weights.exp())[:, places]
        inverse = _inverse(kernel[places])
        values = inverse @ outputs[rows]
        placed = (kernel @ values).index_copy(0, places, outputs[rows] - values / inverse.diagonal()[:, None])
        return Vectors(outputs, features, normalize(_of_anchors(data, placed)))

    def settings(self) -> dict[str, Any]:
        weights = (float(f"{weight:.4g}") for weight in self.log_weights.exp().tolist())
        return {"weights": dict(zip(self.views, weights, strict=True))}


def _pairs(data: Data) -> tuple[Tensor, Tensor]:
    """Each seed's output, and a place of its own in `data.anchors`, where a shared concept is repeated."""
    rows, nodes = data.seeds[:, data.seeds[1].argsort(stable=True)]
    repeats = torch.arange(len(nodes)) - torch.searchsorted(nodes, nodes)
    return rows, torch.searchsorted(data.anchors, nodes) + repeats


def _of_anchors(data: Data, vectors: Tensor) -> Tensor:
    """The anchors' `vectors` in the rows of `data.concepts`, with zeros for the other concepts."""
    places = torch.searchsorted(data.anchors, data.concepts).clamp(max=len(vectors) - 1)
    return vectors[places] * (data.anchors[places] == data.concepts)[:, None]


def _inverse(kernel: Tensor) -> Tensor:
    return torch.cholesky_inverse(torch.linalg.cholesky(kernel + torch.eye(len(kernel))))


def _surroundings(knowledge: Knowledge, anchors: np.ndarray) -> np.ndarray:
    """The anchors' ancestors and parts, and the synsets that ConceptNet relates to the most anchors."""
    family = knowledge.ancestors(anchors)
    related = present(knowledge.pick(anchors) @ knowledge.words @ knowledge.related @ knowledge.means).sum(0)
    most = np.argsort(-related, kind="stable")[:MOST_NEIGHBOURS]
    return np.union1d((family + family @ knowledge.has_part).tocsr().indices, most[related[most] > 0])
