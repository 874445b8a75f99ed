"""A trained scene model: features to concept scores to scenes. Needs nothing but numpy."""

from dataclasses import dataclass, field, fields, replace
from typing import IO, Any

import numpy as np

from .calibration import sigmoid
from .familiarity import Familiarity
from .hierarchy import Hierarchy
from .precision import halve
from .recipes import Refinement


@dataclass(frozen=True)
class Heads:
    """Calibrated linear concept heads, and the hierarchy that their scores must respect."""

    concepts: np.ndarray  # [concepts] of text: a synset's id, or an object's name where it has no synset
    weight: np.ndarray  # [features, concepts]
    bias: np.ndarray  # [concepts]
    hierarchy: Hierarchy
    refinement: Refinement
    auc: np.ndarray  # [concepts], on photographs that the head did not learn from
    p: np.ndarray  # [concepts], that the AUC is chance, corrected for the number of concepts

    def chances(self, features: np.ndarray) -> np.ndarray:
        """[images, concepts], before refinement."""
        return sigmoid(features @ self.weight + self.bias)

    def refine(self, chances: np.ndarray) -> np.ndarray:
        if self.refinement == "none":
            return chances
        solve = self.hierarchy.project if self.refinement == "projection" else self.hierarchy.penalise
        return solve(chances)

    def scores(self, features: np.ndarray) -> np.ndarray:
        return self.refine(self.chances(features))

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
    """The concept scores of a few photographs of each scene, against which a new scene is taught."""

    scores: np.ndarray  # [photographs, concepts] uint8: 255 is certainty
    labels: np.ndarray  # [photographs]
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
    # The first 8 bytes of the SHA-256 of each photograph that it learnt from: none of these may test it.
    seen: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))

    def logits(self, scores: np.ndarray) -> np.ndarray:
        return scores @ self.weight + self.bias

    def save(self, file: IO[bytes]) -> None:
        np.savez_compressed(file, allow_pickle=False, **_flatten(self))

    @staticmethod
    def load(file: IO[bytes]) -> "SceneModel":
        with np.load(file, allow_pickle=False) as arrays:
            return _build(SceneModel, arrays)


_PARTS = (Heads, Hierarchy, Familiarity, Memory)


def _flatten(part: Any, prefix: str = "") -> dict[str, np.ndarray]:
    arrays = {}
    for each in fields(part):
        value = getattr(part, each.name)
        if each.type in _PARTS:
            arrays |= _flatten(value, f"{prefix}{each.name}.")
        else:
            value = np.asarray(value)
            small = value.dtype == np.float32 and np.array_equal(value, halve(value))
            arrays[prefix + each.name] = value.astype(np.float16) if small else value
    return arrays


def _build(kind: Any, arrays: Any, prefix: str = "") -> Any:
    values = {}
    for each in fields(kind):
        if each.type in _PARTS:
            values[each.name] = _build(each.type, arrays, f"{prefix}{each.name}.")
        else:
            array = arrays[prefix + each.name]
            array = array.astype(np.float32) if array.dtype == np.float16 else array
            values[each.name] = array if array.ndim else array.item()
    return kind(**values)
