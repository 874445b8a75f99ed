"""What a page keeps of the features, as a model passes over images. Its size does not grow with them."""

import numpy as np

TOP = 4  # images that are shown for a feature
_WIDTH = 256  # of a vector that is kept for a map


class Overview:
    def __init__(self, features: int, sample: np.ndarray) -> None:
        """The activations of the images in `sample` are kept, for a map."""
        self.use = np.zeros(features)  # each feature's positive contributions to the answers, summed
        self.vectors: dict[int, np.ndarray] = {}
        self._sample = sample
        self._top = np.empty((0, features), np.int64), np.empty((0, features), np.float32)
        self._least = np.full(features, np.inf)
        self._projection = None  # A random one keeps the angles between long vectors nearly as they are.
        if features > 2 * _WIDTH:
            self._projection = np.random.default_rng(0).standard_normal((features, _WIDTH), np.float32)

    def add(self, rows: np.ndarray, activations: np.ndarray, contributions: np.ndarray) -> None:
        """`activations` and `contributions`, which are to the winner, are [N, features]."""
        self.use += contributions.clip(0).sum(axis=0)
        kept = np.isin(rows, self._sample)
        self.keep(rows[kept], activations[kept])

        self._least = np.minimum(self._least, activations.min(axis=0))
        owners = np.vstack([self._top[0], np.broadcast_to(rows[:, None], activations.shape)])
        values = np.vstack([self._top[1], activations])
        best = np.argsort(-values, axis=0, kind="stable")[:TOP]
        self._top = np.take_along_axis(owners, best, 0), np.take_along_axis(values, best, 0)

    def keep(self, rows: np.ndarray, activations: np.ndarray) -> None:
        """Put these images on the map."""
        vectors = activations if self._projection is None else activations @ self._projection
        self.vectors |= dict(zip(rows.tolist(), vectors.astype(np.float32), strict=True))

    def top(self, feature: int) -> list[int]:
        """The images where a feature is most active, without any where it is at its minimum."""
        rows, values = (each[:, feature] for each in self._top)
        return rows[values > self._least[feature]].tolist()
