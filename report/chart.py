"""Lay out vectors as a map, with as many names as can be read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

WIDTH, HEIGHT = 1000, 620
FEWEST = 10  # points; fewer make no map
_PAD, _LETTER, _LINE, _NAMES, _LONGEST = 24, 6.6, 20, 70, 26


@dataclass(frozen=True, slots=True)
class Point:
    name: str  # points that share one share a caption
    note: str  # shown under the pointer
    group: int  # its place in the legend, or -1
    wrong: bool = False
    picture: int | None = None


@dataclass(frozen=True)
class Chart:
    title: str
    about: str
    legend: list[str]
    points: list[tuple[float, float, Point]]
    captions: list[tuple[float, float, str]]


def chart(title: str, about: str, legend: list[str], points: Sequence[Point], vectors: np.ndarray) -> Chart:
    """t-SNE of `vectors` [points, D], by their directions."""
    from sklearn.manifold import TSNE

    vectors = vectors - vectors.mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12
    vectors += np.random.default_rng(0).normal(0, 1e-6, vectors.shape)  # t-SNE cannot start from equal points
    start = "pca" if vectors.shape[1] > 1 else "random"
    embed = TSNE(perplexity=min(20, len(points) / 4), max_iter=500, angle=0.8, init=start, random_state=0)
    places = embed.fit_transform(vectors).astype(np.float64)
    places = (places - places.min(axis=0)) / (np.ptp(places, axis=0) + 1e-12)
    places = (_PAD + places * (np.array([WIDTH, HEIGHT]) - 2 * _PAD)).round(1)
    placed = [(x, y, point) for (x, y), point in zip(places.tolist(), points, strict=True)]
    return Chart(title, about, legend, placed, _captions(places, points))


def _captions(places: np.ndarray, points: Sequence[Point]) -> list[tuple[float, float, str]]:
    """Each name above its most central point, the commonest first, unless it would cover another."""
    rows: dict[str, list[int]] = {}
    for at, point in enumerate(points):
        rows.setdefault(point.name, []).append(at)
    rows.pop("", None)
    captions: list[tuple[float, float, str]] = []
    for name in sorted(rows, key=lambda name: -len(rows[name])):
        own, text = places[rows[name]], name if len(name) <= _LONGEST else name[: _LONGEST - 1] + "…"
        x, y = own[np.abs(own - np.median(own, axis=0)).sum(axis=1).argmin()].tolist()
        half = len(text) * _LETTER / 2
        x, y = min(max(x, half + 4), WIDTH - half - 4), y - 8
        if all(
            abs(y - v) > _LINE or abs(x - u) > half + (len(other) + 3) * _LETTER / 2
            for u, v, other in captions
        ):
            captions.append((round(x, 1), round(y, 1), text))
        if len(captions) == _NAMES:
            break
    return captions
