"""From objects to concepts: expand through the taxonomy, then prune (section 5.2 of Daniels et al.)."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .hierarchy import Hierarchy


@dataclass(frozen=True)
class Taxonomy:
    """All that a data set's objects mean, and all above that."""

    ids: tuple[str, ...]
    above: sparse.csr_array  # [ids, ids] bool: the column is the row or one of its ancestors
    means: np.ndarray  # [objects]: each object's place in `ids`

    @classmethod
    def of(cls, meanings: Sequence[str], parents: Mapping[str, Iterable[str]]) -> "Taxonomy":
        """`meanings` has an id for each object. An ancestor that several paths lead to counts once."""
        lineages: dict[str, set[str]] = {}
        waiting = set(meanings)
        while waiting:
            lineage = fresh = {start := waiting.pop()}
            while fresh := {parent for each in fresh for parent in parents.get(each, ())} - lineage:
                lineage = lineage | fresh
            lineages[start] = lineage
            waiting |= {each for each in lineage if each not in lineages}
        ids = tuple(sorted(lineages))
        place = {each: index for index, each in enumerate(ids)}
        above = incidence([[place[ancestor] for ancestor in lineages[each]] for each in ids], len(ids))
        return cls(ids, above, np.array([place[each] for each in meanings], dtype=int))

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
        """The wanted ids, less each whose count is at most `slack` above that of one of its own kinds."""
        candidates = np.flatnonzero(wanted)
        below, count = self._strictly_above(candidates).T, counts[candidates]
        kept = np.zeros(len(candidates), dtype=bool)
        named = np.isin(candidates, self.means)  # an object's own meaning goes only if it adds nothing at all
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
