"""A trained concept bottleneck model: features to concept scores to scenes. Needs nothing but numpy."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..copies import SeenImages
from .calibration import sigmoid
from .familiarity import Familiarity
from .hierarchy import Hierarchy
from .recipes import Refinement


@dataclass(frozen=True)
class Heads:
    """Calibrated linear concept heads, and the hierarchy that their scores must respect."""

    concepts: np.ndarray  # [concepts] of text: a synset's id, or an object's name where it has no synset
    weight: np.ndarray  # [features, concepts]
    bias: np.ndarray  # [concepts]
    hierarchy: Hierarchy
    refinement: Refinement
    auc: np.ndarray  # [concepts], on images that the head did not learn from
    p: np.ndarray  # [concepts], the AUC's p-value, adjusted for the number of concepts

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        """[images, concepts], before refinement."""
        return sigmoid(features @ self.weight + self.bias)

    def refine(self, probabilities: np.ndarray) -> np.ndarray:
        if self.refinement == "none":
            return probabilities
        solve = self.hierarchy.project if self.refinement == "projection" else self.hierarchy.penalise
        return solve(probabilities)

    def scores(self, features: np.ndarray) -> np.ndarray:
        return self.refine(self.probabilities(features))

    def without(self, concepts: np.ndarray) -> "Heads":
        """Without these concepts and their kinds."""
        kept = self.hierarchy.above[:, concepts].sum(axis=1) == 0
        edges = (np.cumsum(kept) - 1)[self.hierarchy.edges[kept[self.hierarchy.edges].all(axis=1)]]
        columns = {
            name: getattr(self, name)[..., kept] for name in ("concepts", "weight", "bias", "auc", "p")
        }
        return replace(self, hierarchy=Hierarchy(int(kept.sum()), edges), **columns)


@dataclass(frozen=True)
class Memory:
    """The concept scores of a few images of each scene, against which a new scene is taught."""

    scores: np.ndarray  # [images, concepts] uint8: 255 is certainty
    labels: np.ndarray  # [images]
    trained: int  # the scenes after the first `trained` were taught

    @staticmethod
    def pack(scores: np.ndarray) -> np.ndarray:
        return (scores * 255).round().astype(np.uint8)


@dataclass(frozen=True)
class SceneModel:
    heads: Heads
    scenes: np.ndarray  # [scenes] of text
    weight: np.ndarray  # [concepts, scenes]
    bias: np.ndarray  # [scenes]
    familiarity: Familiarity
    memory: Memory
    seen: SeenImages = field(default_factory=SeenImages)  # its training images, and those of borrowed heads

    def logits(self, scores: np.ndarray) -> np.ndarray:
        return scores @ self.weight + self.bias
