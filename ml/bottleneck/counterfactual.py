"""Counterfactual explanations: the fewest interventions on concepts that change a prediction."""

from collections.abc import Iterator

import numpy as np

from .hierarchy import Hierarchy

MOST = 5  # the search is exhaustive up to this many interventions


def smallest_counterfactual(
    scores: np.ndarray, weight: np.ndarray, bias: np.ndarray, hierarchy: Hierarchy
) -> dict[int, float] | None:
    """Concepts to set to 0 or 1, each carried through the hierarchy, so that another scene wins.

    `scores` is [concepts] and `weight` [concepts, scenes]. None: no `MOST` interventions are enough.
    """
    logits = scores @ weight + bias
    winner, size = int(logits.argmax()), hierarchy.size
    # Edit c sets concept c to 1, and edit size + c sets it to 0. Both are [edits, concepts].
    touches = np.vstack([hierarchy.above, hierarchy.above.T])
    moves = touches * np.repeat([1 - scores, -scores], size, axis=0)
    leads = weight - weight[:, [winner]]
    # Edits overlap, so together they gain a rival at most the sum of the helpful parts of each.
    bounds = np.vstack([moves[:size] @ leads.clip(0), moves[size:] @ leads.clip(None, 0)])
    cost = np.abs(moves).sum(axis=1)

    for count in range(1, MOST + 1):
        found = []
        for rival in np.argsort(-logits, kind="stable").tolist():
            if rival == winner:
                continue
            edits = np.lexsort((cost, -bounds[:, rival]))[: np.count_nonzero(bounds[:, rival] > 0)]
            gap = logits[winner] - logits[rival] + 1e-4
            if bounds[edits[:count], rival].sum() > gap:
                gains = moves[edits] * leads[:, rival]
                search = _Search(edits < size, touches[edits], gains, gap)
                found += [edits[each] for each in search.first(count)]
            if found and count > 1:
                break
        if found:
            best = min(found, key=lambda edits: cost[edits].sum())  # the one that moves the scores least
            return {int(edit % size): float(edit < size) for edit in best}
    return None


class _Search:
    """Depth-first search for edits that together gain more than the gap to one rival."""

    def __init__(self, raises: np.ndarray, touches: np.ndarray, gains: np.ndarray, gap: float) -> None:
        self.raises, self.touches, self.gains, self.gap = raises, touches, gains, gap
        self.helpful = gains.clip(0)

    def first(self, count: int) -> list[list[int]]:
        """The answers that differ from the first one found in their last edit only."""
        untouched = np.zeros(self.touches.shape[1], dtype=bool)
        return next(self._extend([], np.arange(len(self.gains)), untouched, 0.0, count), [])

    def _extend(
        self, chosen: list[int], edits: np.ndarray, touched: np.ndarray, gain: float, left: int
    ) -> Iterator[list[list[int]]]:
        fresh = (~touched).astype(self.gains.dtype)
        gains = gain + self.gains[edits] @ fresh
        if left == 1:
            if (gains > self.gap).any():
                yield [[*chosen, edit] for edit in edits[gains > self.gap].tolist()]
            return
        bounds = self.helpful[edits] @ fresh
        order = np.argsort(-bounds, kind="stable")[: np.count_nonzero(bounds > 0)]
        edits, gains, bounds = edits[order], gains[order], bounds[order]
        for place, edit in enumerate(edits.tolist()):
            if gain + bounds[place : place + left].sum() <= self.gap:
                return
            rest = edits[place + 1 :]
            shared = self.touches[:, self.touches[edit]][rest].any(axis=1)
            rest = rest[~shared | (self.raises[rest] == self.raises[edit])]  # none may undo another
            yield from self._extend(
                [*chosen, edit], rest, touched | self.touches[edit], gains[place], left - 1
            )
