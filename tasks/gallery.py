"""The report's thumbnails, its gallery of features, and its maps."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from PIL import ImageOps

from ..core.progress import progress
from ..extract.images import Unreadable, decode
from ..graph.records.arrays import load_arrays
from ..graph.records.datasets import Image
from ..graph.records.models import Model
from ..graph.records.namings import namings
from ..graph.workspace import Workspace
from ..ml.overview import Overview
from ..report.chart import FEWEST, Chart, Point, chart
from ..report.pictures import data_uri
from .predictor import load_predictor
from .survey import Survey

THUMBNAIL = 88  # pixels a side
THUMBNAIL_BYTES = 11_000_000
MOST_FEATURES = 30_000
MOST_POINTS = 1000
_COLOURS = 10


class Album:
    """Thumbnails, each stored once, until their budget is spent: ask first for what matters most."""

    def __init__(self, classes: Mapping[str, str]) -> None:
        """`classes` gives the model's name for a label, which may be a code."""
        self._classes = classes
        self.pictures: list[tuple[str, str]] = []  # data URI, caption
        self._places: dict[str, int | None] = {}
        self._left = THUMBNAIL_BYTES

    @property
    def full(self) -> bool:
        return self._left <= 0

    def place(self, image: Image) -> int | None:
        if image.key not in self._places and not self.full:
            try:
                picture = decode(image.source, at_least=THUMBNAIL)[0]
            except Unreadable:
                self._places[image.key] = None
            else:
                label = self._classes.get(image.label or "", image.label)
                caption = image.file.name + (f" ({label})" if label else "")
                self._places[image.key] = len(self.pictures)
                self.pictures.append((data_uri(ImageOps.fit(picture, (THUMBNAIL, THUMBNAIL)), 55), caption))
                self._left -= sum(map(len, self.pictures[-1]))
        return self._places.get(image.key)

    def places(self, images: Iterable[Image]) -> list[int]:
        return [at for image in images if (at := self.place(image)) is not None]


def gallery(
    space: Workspace, model: Model, overview: Overview, images: Sequence[Image], album: Album
) -> dict[str, Any]:
    """The features, most used first, as rows that the page's script reads: they are too many for HTML."""
    names: dict[int, list[tuple[str, float | None, bool]]] = {}
    for each in namings(space, model):
        names.setdefault(each.column, []).append((each.name, each.auc and round(each.auc, 2), each.verified))
    supports = dict(space.store.columns("report/supports", model=model.key)["rows"])
    rows = []
    for at in progress(
        "Making thumbnails", np.argsort(-overview.use, kind="stable")[:MOST_FEATURES].tolist()
    ):
        top = album.places(images[row] for row in overview.top(at)) if len(images) >= FEWEST else []
        feature = model.features[at]
        rows.append([feature.name, feature.id, names.get(at, []), supports.get(at, []), top])
    return {"features": rows, "outputs": [output.name for output in model.outputs]}


def image_map(model: Model, overview: Overview, found: Survey, album: Album) -> list[Chart]:
    rows, images, scores = list(overview.vectors), found.images, found.scores
    if len(rows) < FEWEST:
        return []
    silent = (scores.confidences <= 0.5) & (scores.task == "multilabel")
    answers = ["no label" if silent[row] else model.outputs[scores.winners[row]].name for row in rows]
    legend = [name for name, _ in Counter(answers).most_common(_COLOURS)]
    points = []
    for row, answer in zip(rows, answers, strict=True):
        wrong, label = (
            bool(scores.wrong[row]),
            ", ".join(model.outputs[at].name for at in scores.true_outputs(row)),
        )
        note = f"{images[row].file.name}: {answer}" + (f"; the label is {label or 'none'}" if wrong else "")
        group = legend.index(answer) if answer in legend else -1
        points.append(Point(answer, note, group, wrong, album.place(images[row])))
    about = (
        f"{len(rows):,} of {len(images):,} images, placed by their activations and named by the model's "
        "answer. A ring marks an error."
    )
    return [chart("Images", about, legend, points, np.stack(list(overview.vectors.values())))]


def model_map(space: Workspace, model: Model, overview: Overview) -> list[Chart]:
    """Outputs and features by their alignment; or, with none, the outputs by their weights."""
    if model.aligned_folder:
        title, legend = "Features and classes", ["features", "classes"]
        about = "The most used features and a sample of the classes, placed by the alignment."
        columns, vectors, classes = load_arrays(
            model.aligned_folder, ("features", "feature_vectors", "outputs")
        )
        used = np.argsort(-overview.use[columns], kind="stable")[: MOST_POINTS // 2]
        named = [output.name for output in model.outputs if output.concept]
        drawn = np.random.default_rng(0).permutation(min(len(named), len(classes)))[: MOST_POINTS // 2]
        features = [model.features[column] for column in columns[used]]
        points = [Point("", f"{feature.id}: {feature.name}", 0) for feature in features]
        points += [Point(named[at], named[at], 1) for at in drawn]
        vectors = np.vstack([vectors[used], classes[drawn]])
    elif linear := load_predictor(space, model).head.linear:
        title, about, legend = "Classes", "Placed by the weights that they give to features.", []
        points = [Point(output.name, output.name, 0) for output in model.outputs[:MOST_POINTS]]
        vectors = linear.weight[:MOST_POINTS]
    else:
        return []
    return [chart(title, about, legend, points, vectors)] if len(points) >= FEWEST else []
