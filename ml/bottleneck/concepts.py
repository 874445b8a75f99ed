"""From objects to concepts: expand through the taxonomy, then prune (section 5.2 of Daniels et al.)."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy import sparse

from ..closure import ancestors
from .hierarchy import Hierarchy


@dataclass(frozen=True)
class Taxonomy:
    """The concepts that a data set's objects are linked to, and all their ancestors."""

    ids: tuple[str, ...]
    above: sparse.csr_array  # [ids, ids] bool: the column is the row or one of its ancestors
    means: np.ndarray  # [objects]: each object's place in `ids`

    @classmethod
    def of(cls, meanings: Sequence[str], parents: Mapping[str, Iterable[str]]) -> "Taxonomy":
        """`meanings` has an id for each object. An ancestor that several paths lead to counts once."""
        ids = sorted({*meanings, *parents, *chain.from_iterable(parents.values())})
        place = {each: index for index, each in enumerate(ids)}
        edges = incidence(
            [list({place[parent] for parent in parents.get(each, ())}) for each in ids], len(ids)
        )
        means = np.array([place[each] for each in meanings], dtype=int)
        above = sparse.csr_array(ancestors(edges), dtype=bool)
        kept = np.unique(above[means].indices)
        above = above[kept][:, kept].sorted_indices()
        return cls(tuple(ids[index] for index in kept), above, np.searchsorted(kept, means))

    def places(self, ids: Sequence[str]) -> np.ndarray:
        """-1 for an id that is not here."""
        place = {each: index for index, each in enumerate(self.ids)}
        return np.array([place.get(each, -1) for each in ids], dtype=int)

    def expand(self, objects: sparse.csr_array) -> sparse.csr_array:
        """[images, objects] to [images, ids]: an image with a chair has a seat, and furniture."""
        return objects @ self.above[self.means]

    def breadth(self, objects: np.ndarray | slice = slice(None)) -> np.ndarray:
        """For each id, how many different meanings of these objects are it or a kind of it."""
        return self.above[np.unique(self.means[objects])].sum(axis=0)

    def vague(self) -> np.ndarray:
        """Ids such as `matter` or `artifact`, so near the root or so broad that they explain nothing."""
        breadth, named = self.breadth(), np.isin(np.arange(len(self.ids)), self.means)
        depth, share = self.above.sum(axis=1), breadth / max(1, named.sum())
        many = (breadth > 20) & ((depth <= 3) | (share > 0.1))
        return many | (~named & ((depth <= 3) | ((depth <= 6) & (share > 0.5))))

    def prune(self, counts: np.ndarray, wanted: np.ndarray, slack: float = 0.0) -> np.ndarray:
        """The wanted ids, without each ancestor whose count is within the share `slack` of a descendant's."""
        candidates = np.flatnonzero(wanted)
        below, count = self._strictly_above(candidates).T, counts[candidates]
        kept = np.zeros(len(candidates), dtype=bool)
        named = np.isin(candidates, self.means)  # an object's own concept is pruned without slack
        for index in np.argsort(below.sum(axis=1), kind="stable"):  # kinds come before their ancestors
            largest = count[below[index] & kept].max(initial=0)
            kept[index] = count[index] > largest * (1 if named[index] else 1 + slack)
        return candidates[kept]

    def hierarchy(self, chosen: np.ndarray) -> Hierarchy:
        """The edges from each chosen id to its nearest chosen ancestors."""
        above = self._strictly_above(chosen)
        steps = sparse.csr_array(above)
        return Hierarchy(len(chosen), np.argwhere(above & ~sparse.csr_array(steps @ steps).toarray()))

    def _strictly_above(self, chosen: np.ndarray) -> np.ndarray:
        above = self.above[chosen][:, chosen].toarray()
        return above & ~above.T  # this also breaks any cycle that an edit of the graph has made


def incidence(rows: Sequence[Sequence[int]], width: int) -> sparse.csr_array:
    """A boolean matrix from the columns that each row has."""
    columns = np.fromiter((column for row in rows for column in sorted(row)), dtype=np.int32)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    return sparse.csr_array((np.ones(len(columns), dtype=bool), columns, starts), shape=(len(rows), width))
