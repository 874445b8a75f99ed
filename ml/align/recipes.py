"""Running any aligner: the embedding that is stored, and the hit rates that compare aligners."""

from copy import copy, deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch_geometric.data import Data

from .aligner import Aligner, Vectors
from .ranks import assigned_hits, hits, ranks

FOLDS = 10  # the paper holds out a tenth of the outputs
MANY = 2000  # outputs, above which one tenth is enough to measure by
RATES = ("hit1", "hit1_nearest", "hit1_all")


@dataclass(frozen=True)
class Task:
    """A network, a knowledge graph, and all the pairs. An aligner sees only the pairs that are its seeds."""

    strengths: np.ndarray  # [A, F], the edges of the outputs that have a concept
    agreement: np.ndarray  # [A, C], the correlation of their logits with each other; [A, 0] with no probe
    anchors: np.ndarray  # [A], those concepts
    further: np.ndarray  # concepts that no output means, and that should be embedded too
    graph: Data

    def data(self) -> Data:
        """The concepts come sorted, so that their order does not tell whose they are."""
        data = copy(self.graph)
        data.strengths, data.agreement = torch.tensor(self.strengths), torch.tensor(self.agreement)
        data.anchors = torch.from_numpy(np.sort(self.anchors))
        data.concepts = torch.from_numpy(np.union1d(self.anchors, self.further))
        return data

    def pairs(self, outputs: np.ndarray) -> torch.Tensor:
        """[2, len(outputs)]: each of these outputs, and the node of its concept."""
        return torch.from_numpy(np.stack([outputs, self.anchors[outputs]]))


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


class Runs:
    """An aligner, prepared for a task. Each run fits a fresh copy of it to the seeds of that run."""

    def __init__(self, aligner: Aligner, task: Task) -> None:
        self.aligner, self.task = deepcopy(aligner), task
        self.data = self.aligner.prepare(task.data())

    def embedding(self, seed: int) -> tuple[JointEmbedding, dict[str, Any]]:
        """The embedding from every pair, and what the aligner says of itself.

        One that copies is given the first fold in that way alone, and `hit1_copied` measures it there.
        """
        folds = held_out(len(self.task.anchors), seed)
        held = folds[0] if folds and self.aligner.copies else np.empty(0, np.int64)
        fitted, data = self._fit(held, seed, copied=True)
        with torch.no_grad():
            vectors = fitted.vectors(data)
        settings = fitted.settings()
        if fitted.copies:
            settings["hit1_copied"] = (
                self._rates(vectors, data, held, seed)["hit1_nearest"] if folds else None
            )
        outputs, features, concepts = (each.detach().float().cpu().numpy() for each in vectors)
        wired, placed = np.flatnonzero(features.any(1)), concepts.any(1)
        nodes = data.concepts.numpy()[placed]
        return JointEmbedding(
            self.task.anchors, outputs, wired, features[wired], nodes, concepts[placed]
        ), settings

    def rates(self, seed: int, folds: int | None = None) -> list[dict[str, float]]:
        """The hit rates of each of the first `folds`, held out in turn, with nothing copied."""
        outputs, found = len(self.task.anchors), []
        for held in held_out(outputs, seed)[: folds or (self.aligner.folds if outputs <= MANY else 1)]:
            fitted, data = self._fit(held, seed, copied=False)
            with torch.no_grad():
                found.append(self._rates(fitted.rivals(data), data, held, seed))
        return found

    def _fit(self, held: np.ndarray, seed: int, *, copied: bool) -> tuple[Aligner, Data]:
        aligner, data = deepcopy(self.aligner), copy(self.data)
        data.seeds = self.task.pairs(np.delete(np.arange(len(self.task.anchors)), held))
        data.copied, data.random_seed = self.task.pairs(held if copied else held[:0]), seed
        with torch.random.fork_rng([]):
            torch.manual_seed(seed % 2**64)
            aligner.train().fit(data)
        return aligner.eval(), data

    def _rates(self, vectors: Vectors, data: Data, held: np.ndarray, seed: int) -> dict[str, float]:
        """How often a held-out output finds its own concept."""
        anchors = vectors.concepts[np.searchsorted(data.concepts.numpy(), self.task.anchors)]
        nearness = self.aligner.nearness(vectors.outputs[held].double(), anchors.double())
        scores, own = nearness.cpu().numpy().round(6), np.arange(len(held))
        return {
            "hit1": assigned_hits(scores[:, held], own, seed),
            "hit1_nearest": hits(ranks(scores[:, held], own)),
            "hit1_all": hits(ranks(scores, held)),
        }


def align(aligner: Aligner, task: Task, seed: int) -> tuple[JointEmbedding, dict[str, Any]]:
    """The embedding, with the aligner's settings and its mean hit rates."""
    runs = Runs(aligner, task)
    embedding, settings = runs.embedding(seed)
    return embedding, settings | mean_rates(runs.rates(seed), len(task.anchors))


def held_out(outputs: int, seed: int) -> list[np.ndarray]:
    """Up to ten disjoint sets of at least two outputs. Under four outputs there is none."""
    folds = min(FOLDS, outputs // 2)
    return np.array_split(np.random.default_rng(seed).permutation(outputs), folds) if folds > 1 else []


def mean_rates(folds: list[dict[str, float]], outputs: int) -> dict[str, Any]:
    """With too few outputs to hold any out, the rates are None."""
    rates = {name: float(np.mean([fold[name] for fold in folds])) if folds else None for name in RATES}
    held = held_out(outputs, 0)
    spread = float(np.std([fold["hit1"] for fold in folds], ddof=1)) if len(folds) > 1 else None
    return rates | {"hit1_deviation": spread, "folds": len(folds), "held_out": len(held[0]) if held else 0}


def nearest_concepts(embedding: JointEmbedding, features: int) -> np.ndarray:
    """[features]: the paper's name for each feature, or -1 for one that has no edge."""
    names, vectors = np.full(features, -1), embedding.concept_vectors
    nearness = 2 * embedding.feature_vectors @ vectors.T - (vectors**2).sum(1)
    names[embedding.features] = embedding.concepts[nearness.argmax(1)]
    return names
