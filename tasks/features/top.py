"""The images on which each feature fires most."""

import numpy as np

from ...graph.change import Edges
from ...graph.records.datasets import Image
from ...graph.records.models import Model
from ...graph.workspace import Workspace
from .evidence import Activations, Evidence, unused

TOP = 6


class TopImages:
    """Keeps the best so far, so that no data set's activations need outlive its turn."""

    def __init__(self, space: Workspace, features: int) -> None:
        self._space = space
        self._images: list[Image] = []
        self._rows = np.empty((0, features), np.int64)
        self._values = np.empty((0, features), np.float32)
        self._peaks = np.empty((0, features, 2), np.uint8)
        self._located = False
        self._least = np.full(features, np.inf, np.float32)

    def add(self, evidence: Evidence) -> None:
        """Leave out the copies of images that were added before."""
        new = unused(self._space, evidence.images, self._images) if self._images else evidence.images
        keys = {image.key for image in new}
        for half in evidence.activations:
            self._add(half, np.flatnonzero([image.key in keys for image in half.images]))

    def _add(self, half: Activations, new: np.ndarray) -> None:
        if not len(new):
            return
        self._located = half.located
        self._least = np.minimum(self._least, half.features.min(0))
        columns = np.arange(half.features.shape[1])
        blocks = np.array_split(half.features, -(-len(columns) // 2048), axis=1)
        best = np.hstack([new[np.argsort(-block[new], axis=0, kind="stable")[:TOP]] for block in blocks])
        rows = np.vstack([self._rows, best + len(self._images)])
        values = np.vstack([self._values, half.features[best, columns]])
        peaks = np.vstack([self._peaks, half.peaks[best, columns]])
        keep = np.argsort(-values, axis=0, kind="stable")[:TOP], columns
        self._rows, self._values, self._peaks = rows[keep], values[keep], peaks[keep]
        self._images += half.images

    def edges(self, model: Model) -> Edges:
        """A feature at its least is not firing, so a constant one has no top image."""
        rank, feature = fires = np.nonzero(self._values > self._least)
        keys, (x, y) = model.feature_keys, (self._peaks[fires] / 255).round(3).T.tolist()
        images = [self._images[row] for row in self._rows[fires]]
        return Edges(
            "FIRES_ON",
            "align",
            [keys[at] for at in feature],
            [image.key for image in images],
            {
                "rank": (rank + 1).tolist(),
                "activation": self._values[fires].tolist(),
                **({"x": x, "y": y} if self._located else {}),
                "sha256": [image.sha256 for image in images],
            },
        )
