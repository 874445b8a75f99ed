"""A trained concept bottleneck model: features to concept scores to scenes. Needs nothing but numpy."""

from dataclasses import dataclass, field

import numpy as np

from ..copies import SeenImages
from .calibration import sigmoid
from .familiarity import Familiarity
from .hierarchy import Hierarchy
from .recipes import Refinement

PEOPLE, MODEL, EXAMPLES = "people", "model", "examples"  # who labelled a concept; examples steer the model


@dataclass(frozen=True)
class Heads:
    """Calibrated linear concept heads, and the hierarchy that their scores must respect."""

    concepts: np.ndarray  # [concepts] of text: the id of a synset or phrase, or an unlinked object's name
    weight: np.ndarray  # [features, concepts]
    bias: np.ndarray  # [concepts]
    hierarchy: Hierarchy
    refinement: Refinement
    auc: np.ndarray  # [concepts], on images that the head did not learn from
    p: np.ndarray  # [concepts], the AUC's p-value, adjusted for the number of concepts
    labelled_by: np.ndarray  # [concepts] of text. People's concepts come first.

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
