"""The labels, objects and splits of a data set's images, as arrays."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from .concepts import Taxonomy

_SPARED = 50  # images of each class that a sample takes before any others


@dataclass(frozen=True)
class ImageTable:
    """One row for each image. An image may lack its class, its objects or its file."""

    taxonomy: Taxonomy
    scenes: tuple[str, ...]
    objects: sparse.csr_array  # [images, objects] bool
    annotator: np.ndarray  # [images]: the number of the data set that annotated its objects, or -1
    labels: np.ndarray  # [images]: place in `scenes`, or -1
    photos: np.ndarray  # [images]: its place in the list of files, or -1
    splits: np.ndarray  # [images]: train, val, test or extra
    barred: Mapping[str, Collection[str]] = field(
        default_factory=dict
    )  # for each scene, what may not be its reason

    @property
    def annotated(self) -> np.ndarray:
        return self.annotator >= 0

    @property
    def labelled(self) -> np.ndarray:
        return self.labels >= 0

    @property
    def on_disk(self) -> np.ndarray:
        return self.photos >= 0

    def take(self, rows: np.ndarray) -> "ImageTable":
        columns = ("objects", "annotator", "labels", "photos", "splits")
        return replace(self, **{name: getattr(self, name)[rows] for name in columns})

    def truth(self, concepts: np.ndarray) -> sparse.csr_array:
        """[images, concepts] bool, for places in the taxonomy."""
        return self.objects @ self.taxonomy.above[self.taxonomy.means][:, concepts]

    def counts(self) -> np.ndarray:
        """For each id of the taxonomy, the number of images that have it."""
        return self.taxonomy.expand(self.objects).sum(axis=0)

    def without(self, concepts: np.ndarray) -> "ImageTable":
        """As if nobody had annotated these concepts or their kinds, so no ancestor stands in for them."""
        gone = self.taxonomy.above[self.taxonomy.means][:, concepts].sum(axis=1) > 0
        return replace(self, objects=self.objects @ sparse.diags_array(~gone, dtype=bool, format="csr"))

    def unannotated(self) -> "ImageTable":
        return replace(self, annotator=np.full(len(self.labels), -1))

    def shuffled(self, seed: int) -> "ImageTable":
        """Each annotated image with the objects of another, which makes every concept meaningless."""
        order, random = np.arange(len(self.labels)), np.random.default_rng(seed)
        groups = np.where(self.annotated, 2 * self.annotator + self.on_disk, -1)
        for group in np.unique(groups[groups >= 0]):
            order[groups == group] = random.permutation(order[groups == group])
        return replace(self, objects=self.objects[order])

    def sample(self, files: int, others: int, seed: int) -> np.ndarray:
        """[images] bool: at most so many with a file, and without. Classes keep their shares."""
        kept, random = np.zeros(len(self.labels), bool), np.random.default_rng(seed)
        for among, most in ((self.on_disk, files), (~self.on_disk, others)):
            rows = random.permutation(np.flatnonzero(among))
            rows = rows[np.argsort(self.labels[rows], kind="stable")]
            _, firsts, sizes = np.unique(self.labels[rows], return_index=True, return_counts=True)
            turns = np.arange(len(rows)) - firsts.repeat(sizes)
            urgency = np.where(turns < _SPARED, turns - _SPARED, turns / sizes.repeat(sizes))
            kept[rows[np.argsort(urgency, kind="stable")[:most]]] = True
        return kept

    def folds(self, count: int, seed: int) -> np.ndarray:
        """[images]: a fold for each labelled image on disk, stratified by class; -1 for the other images."""
        from sklearn.model_selection import KFold, StratifiedKFold  # slow to import, and training needs none

        rows, folds = np.flatnonzero(self.labelled & self.on_disk), np.full(len(self.labels), -1)
        labels, count = self.labels[rows], min(count, len(rows))
        if count < 2:
            return folds
        kind = StratifiedKFold if count <= np.bincount(labels).max() else KFold
        splitter = kind(count, shuffle=True, random_state=seed % 2**32)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # a class may miss some folds
            for fold, (_, test) in enumerate(splitter.split(rows, labels)):
                folds[rows[test]] = fold
        return folds


def allowed_reasons(
    concepts: np.ndarray, scenes: Sequence[str], barred: Mapping[str, Collection[str]]
) -> np.ndarray:
    """[concepts, scenes] bool: where a concept may speak for a scene."""
    return ~np.stack([np.isin(concepts, list(barred.get(scene, ()))) for scene in scenes], axis=1)
