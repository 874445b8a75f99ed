"""A data set as the scene pipeline sees it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from .concepts import Taxonomy


@dataclass(frozen=True)
class Study:
    """One row for each image. An image may lack its class, its objects or its photograph."""

    taxonomy: Taxonomy
    scenes: tuple[str, ...]
    objects: sparse.csr_array  # [images, objects] bool
    annotator: np.ndarray  # [images]: the data set whose vocabulary lists its objects, or -1
    labels: np.ndarray  # [images]: place in `scenes`, or -1
    photos: np.ndarray  # [images]: the number of its photograph, or -1
    splits: np.ndarray  # [images]: train, val, test or extra

    @property
    def annotated(self) -> np.ndarray:
        return self.annotator >= 0

    @property
    def labelled(self) -> np.ndarray:
        return self.labels >= 0

    @property
    def pictured(self) -> np.ndarray:
        return self.photos >= 0

    def take(self, rows: np.ndarray) -> "Study":
        columns = ("objects", "annotator", "labels", "photos", "splits")
        return replace(self, **{name: getattr(self, name)[rows] for name in columns})

    def truth(self, concepts: np.ndarray) -> sparse.csr_array:
        """[images, concepts] bool, for places in the taxonomy."""
        return self.objects @ self.taxonomy.above[self.taxonomy.means][:, concepts]

    def counts(self) -> np.ndarray:
        """For each id of the taxonomy, the number of images that have it."""
        return self.taxonomy.expand(self.objects).sum(axis=0)

    def without(self, concepts: np.ndarray) -> "Study":
        """As if nobody had annotated these concepts or their kinds, so no ancestor stands in for them."""
        gone = self.taxonomy.above[self.taxonomy.means][:, concepts].sum(axis=1) > 0
        return replace(self, objects=self.objects @ sparse.diags_array(~gone, dtype=bool, format="csr"))

    def shuffled(self, seed: int) -> "Study":
        """Each annotated image with the objects of another, which makes every concept meaningless."""
        order, random = np.arange(len(self.labels)), np.random.default_rng(seed)
        groups = np.where(self.annotated, 2 * self.annotator + self.pictured, -1)
        for group in np.unique(groups[groups >= 0]):
            order[groups == group] = random.permutation(order[groups == group])
        return replace(self, objects=self.objects[order])

    def folds(self, count: int, seed: int) -> np.ndarray:
        """[images]: a fold for each labelled photograph, stratified by class; -1 for the other images."""
        rows = np.random.default_rng(seed).permutation(np.flatnonzero(self.labelled & self.pictured))
        folds = np.full(len(self.labels), -1)
        folds[rows[np.argsort(self.labels[rows], kind="stable")]] = np.arange(len(rows)) % count
        return folds
