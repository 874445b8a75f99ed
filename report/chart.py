"""Lay out vectors as a map."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..ml.vectors import unit

FEWEST = 10  # points; fewer make no map
_LANDMARKS = 1000  # points that t-SNE places
_NEIGHBOURS = 4
_REACH = 0.02  # of the map's side: how far a neighbour can draw a point from its nearest landmark


class Point(NamedTuple):
    caption: str  # points that share one share a caption
    name: str
    note: str
    group: int  # its place in the legend, or -1
    concepts: Sequence[str] = ()  # by which a search finds it
    wrong: bool = False


@dataclass(frozen=True)
class Chart:
    title: str
    about: str
    legend: list[str]
    points: list[Point]
    targets: list[str]  # the key of the node that each leads to
    places: list[list[float]]  # x and y of each, from 0 to 1


def layout(vectors: np.ndarray) -> list[list[float]]:
    """t-SNE of `vectors` [points, D] by direction. Of many, a sample is placed, and the rest follow it."""
    from sklearn.manifold import TSNE
    from threadpoolctl import threadpool_limits

    random = np.random.default_rng(0)
    vectors = unit(vectors - vectors.mean(axis=0))
    chosen, rest = np.split(random.permutation(len(vectors)), [_LANDMARKS])
    start = "pca" if vectors.shape[1] > 1 else "random"
    embed = TSNE(perplexity=min(20, len(chosen) / 4), max_iter=500, angle=0.8, init=start, random_state=0)
    noise = random.normal(0, 1e-6, vectors[chosen].shape)  # t-SNE cannot start from equal points
    with threadpool_limits(1):  # Threads meet at each of its small steps, so one busy core stalls them all.
        landmarks = embed.fit_transform(vectors[chosen] + noise).astype(np.float64)
    landmarks = (landmarks - landmarks.min(axis=0)) / (np.ptp(landmarks, axis=0) + 1e-12)
    places = np.empty((len(vectors), 2))
    places[chosen] = landmarks
    for rows in np.array_split(rest, 1 + len(rest) // _LANDMARKS):
        cosines = vectors[rows] @ vectors[chosen].T
        near = landmarks[np.argpartition(-cosines, range(_NEIGHBOURS), axis=1)[:, :_NEIGHBOURS]]
        pull = (near - near[:, :1]).clip(-_REACH, _REACH).mean(axis=1)
        places[rows] = near[:, 0] + pull + random.normal(0, _REACH / 5, pull.shape)
    return places.clip(0, 1).round(4).tolist()
