"""The edges that a change replaces, as arrays of 17 bytes an edge."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from ..core.threads import groups
from .store import Row, Store, side_by_side

_STARTS = 2_000  # nodes a query, whose edges are Python objects for a moment


def pair_numbers(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """One number for each pair of node ids, which sorts by the start."""
    return starts.astype(np.uint64) << np.uint64(32) | ends.astype(np.uint64)


class StoredEdges:
    """The edges of `sources` that start at the nodes `starts`. Each is unwanted until it is kept."""

    def __init__(self, store: Store, starts: list[int], sources: Sequence[str]) -> None:
        def read(ids: list[int]) -> list[tuple[tuple[str, str], _Run]]:
            rows = store.rows("writer/edges", ids=ids, sources=list(sources))
            return [((row["type"], row["source"]), _Run(row)) for row in rows]

        self._runs: dict[tuple[str, str], list[_Run]] = defaultdict(list)
        for found in side_by_side(read, groups(sorted(starts), _STARTS)):
            for group, run in found:
                self._runs[group].append(run)

    def keep(self, type: str, source: str, pairs: np.ndarray) -> np.ndarray:
        """The id of the stored edge for each of these sorted pairs, or -1."""
        ids, runs = np.full(len(pairs), -1), self._runs[type, source]
        first = bisect_left(runs, pairs[0], key=lambda run: run.pairs[-1]) if len(pairs) else len(runs)
        for run in takewhile(lambda run: run.pairs[0] <= pairs[-1], runs[first:]):
            among = slice(pairs.searchsorted(run.pairs[0]), pairs.searchsorted(run.pairs[-1], "right"))
            at = run.pairs.searchsorted(pairs[among])
            same = run.pairs[at] == pairs[among]
            ids[among][same] = run.ids[at[same]]
            run.kept[at[same]] = True
        return ids

    def unwanted(self) -> np.ndarray:
        ids = (run.ids[~run.kept] for runs in self._runs.values() for run in runs)
        return np.concatenate([np.empty(0, np.int64), *ids])


class _Run:
    """The edges of one type and source from a range of node ids, sorted."""

    def __init__(self, row: Row) -> None:
        pairs = pair_numbers(np.array(row["starts"]), np.array(row["ends"]))
        order = pairs.argsort()
        self.pairs, self.ids = pairs[order], np.array(row["ids"])[order]
        self.kept = np.zeros(len(pairs), bool)
