"""The photographs on which each feature fires most."""

import numpy as np

from ...graph.change import Edges
from ..datasets import Image
from ..models import Model
from .evidence import Seen

TOP = 6


class TopImages:
    """Keeps the best so far, so that no data set's activations need outlive its turn."""

    def __init__(self, features: int) -> None:
        self._images: list[Image] = []
        self._rows = np.empty((0, features), np.int64)
        self._values = np.empty((0, features), np.float32)
        self._peaks = np.empty((0, features, 2), np.uint8)
        self._least = np.full(features, np.inf, np.float32)

    def add(self, seen: Seen) -> None:
        known = {image.sha256 for image in self._images}
        new = np.flatnonzero([image.sha256 not in known for image in seen.images])
        if not len(new):
            return
        self._least = np.minimum(self._least, seen.features.min(0))
        columns = np.arange(seen.features.shape[1])
        blocks = np.array_split(seen.features, -(-len(columns) // 2048), axis=1)
        best = np.hstack([new[np.argsort(-block[new], axis=0, kind="stable")[:TOP]] for block in blocks])
        rows = np.vstack([self._rows, best + len(self._images)])
        values = np.vstack([self._values, seen.features[best, columns]])
        peaks = np.vstack([self._peaks, seen.peaks[best, columns]])
        keep = np.argsort(-values, axis=0, kind="stable")[:TOP], columns
        self._rows, self._values, self._peaks = rows[keep], values[keep], peaks[keep]
        self._images += seen.images

    def edges(self, model: Model) -> Edges:
        """A feature at its least is not firing, so a constant one has no top image."""
        rank, feature = fires = np.nonzero(self._values > self._least)
        keys, (x, y) = model.feature_keys, (self._peaks[fires] / 255).round(3).T.tolist()
        return Edges(
            "FIRES_ON",
            "align",
            [keys[at] for at in feature],
            [self._images[row].key for row in self._rows[fires]],
            {"rank": (rank + 1).tolist(), "activation": self._values[fires].tolist(), "x": x, "y": y},
        )
