"""The order among a model's concepts: no child may outscore its parent."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

_TOLERANCE = 1e-6
_SWEEPS = 10  # between two searches for newly violated edges
_ROUNDS = 500
_OVERSHOOT = 1.3  # over-relaxation: the same limit in fewer sweeps
_BLOCK = 1024  # images at a time


@dataclass(frozen=True)
class Hierarchy:
    """A directed acyclic graph over `size` concepts."""

    size: int
    edges: np.ndarray  # [edges, 2]: child, parent

    @cached_property
    def above(self) -> np.ndarray:
        """[concepts, concepts]: whether the column is the row itself or one of its ancestors."""
        return self.lift(np.eye(self.size, dtype=bool))

    def violations(self, scores: np.ndarray) -> np.ndarray:
        """[images, edges]: where a child scores above its parent."""
        return scores[:, self.edges[:, 0]] > scores[:, self.edges[:, 1]]

    def project(self, scores: np.ndarray) -> np.ndarray:
        """The nearest scores that violate nothing: isotonic regression on the graph. [images, concepts]."""
        return self.lift(self._solve(scores, penalty=False))  # lifting mends only rounding

    def penalise(self, scores: np.ndarray) -> np.ndarray:
        """The minimum of eq. 5 of Daniels et al., distance plus violation, which may leave some violation."""
        return self._solve(scores, penalty=True)

    def lift(self, scores: np.ndarray) -> np.ndarray:
        """Raise each concept to the highest score among its kinds."""
        lifted = scores.T.copy()
        while (lifted[self.edges[:, 0]] > lifted[self.edges[:, 1]]).any():
            for child, parent in self._matchings:
                lifted[parent] = np.maximum(lifted[parent], lifted[child])
        return np.ascontiguousarray(lifted.T)

    def correct(self, scores: np.ndarray, values: Mapping[int, float]) -> np.ndarray:
        """Set concepts, raise their ancestors to at least that, and lower their kinds to at most that."""
        floor, ceiling = np.zeros(self.size, scores.dtype), np.ones(self.size, scores.dtype)
        for concept, value in values.items():
            floor[self.above[concept]] = np.maximum(floor[self.above[concept]], value)
            ceiling[self.above[:, concept]] = np.minimum(ceiling[self.above[:, concept]], value)
        return np.clip(scores, floor, ceiling)

    def set_to(self, scores: np.ndarray, truth: np.ndarray, told: np.ndarray) -> np.ndarray:
        """Set the `told` scores to the truth: a true concept's ancestors become 1, a false one's kinds 0."""
        above = self.above.astype(np.float32)
        present, absent = (told & truth) @ above > 0, (told & ~truth) @ above.T > 0
        return np.where(present, 1, np.where(absent, 0, scores)).astype(np.float32)

    @cached_property
    def _colours(self) -> np.ndarray:
        """A number for each edge, such that edges with the same number share no concept."""
        used: dict[int, set[int]] = defaultdict(set)
        colours = []
        for child, parent in self.edges.tolist():
            taken = used[child] | used[parent]
            colours.append(min(set(range(len(taken) + 1)) - taken))
            used[child].add(colours[-1])
            used[parent].add(colours[-1])
        return np.array(colours, dtype=int)

    @cached_property
    def _matchings(self) -> list[np.ndarray]:
        return [self.edges[self._colours == colour].T for colour in np.unique(self._colours)]

    def _solve(self, scores: np.ndarray, penalty: bool) -> np.ndarray:
        solved = np.empty(scores.shape, np.float32)
        for start in range(0, len(scores), _BLOCK):
            solved[start : start + _BLOCK] = self._ascend(scores[start : start + _BLOCK], penalty)
        return solved.clip(0, 1)

    def _ascend(self, scores: np.ndarray, penalty: bool) -> np.ndarray:
        """Hildreth's method: each edge in turn moves score from its child to its parent, or takes some back.

        The flows are the dual variables of the projection. Eq. 5 has the same dual, with each flow
        capped at the distance that its image has moved.
        """
        order = np.argsort(self._colours, kind="stable")
        (child, parent), colours = self.edges[order].T, self._colours[order]
        moved = scores.T.astype(np.float64, order="C")  # [concepts, images]
        flat, count = moved.reshape(-1), len(scores)
        flows = np.zeros((len(order), count))
        cap = np.full(count, np.inf)
        images = np.arange(count)  # those that have not settled
        for _ in range(_ROUNDS):
            now, flow = moved[:, images], flows[:, images]
            wanted = np.clip(flow + (now[child] - now[parent]) / 2, 0, cap[images])
            unsettled = (np.abs(wanted - flow) > _TOLERANCE).any(axis=0)
            if not unsettled.any():
                break
            edge, image = np.nonzero(((wanted > 0) | (flow > 0)) & unsettled)
            image, images = images[image], images[unsettled]
            low, high = child[edge] * count + image, parent[edge] * count + image
            flow, most = flows[edge, image], cap[image]
            cuts = [0, *(np.flatnonzero(np.diff(colours[edge])) + 1), len(edge)]
            for part in list(map(slice, cuts, cuts[1:])) * _SWEEPS:
                step = (flat[low[part]] - flat[high[part]]) * (_OVERSHOOT / 2)
                step = np.minimum(np.maximum(step, -flow[part]), most[part] - flow[part])
                flow[part] += step
                flat[low[part]] -= step
                flat[high[part]] += step
            flows[edge, image] = flow
            if penalty:
                cap[images] = np.linalg.norm(moved[:, images] - scores[images].T, axis=0)
        return moved.T
