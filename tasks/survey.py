"""The images that an evaluation, an audit or a report is about, and the truth about them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..graph.records.copies import distinct
from ..graph.records.datasets import Image, images, images_on_disk
from ..graph.records.models import Model
from ..graph.schema import DOUBTFUL, dataset_key, prediction_key
from ..graph.workspace import Workspace
from ..knowledge.matching import outputs_for, truths
from ..ml.scoring import MultiLabel, Scores, SingleLabel


@dataclass(frozen=True)
class Survey:
    dataset: str | None  # None: the images are those that the model has explained
    listed: list[Image]  # with their copies
    images: list[Image]  # one of each group of copies: the one in the earliest of train, val and test
    scores: Scores  # for `images`; empty until the model's logits are added


def survey(space: Workspace, model: Model, dataset: str | None, *, explained: bool = False) -> Survey:
    """Of the data set named, else of the model's own, else of whatever the model has explained.

    With `explained`, it leaves out the images that have no stored prediction.
    """
    dataset = dataset or own_dataset(space, model)
    listed = (
        images_on_disk(space, dataset) if dataset and not explained else _explained(space, model, dataset)
    )
    kept, classes = distinct(space, listed), truths(model, listed)
    truth = np.array([classes.get(image.label or "", -1) for image in kept], np.int64)
    task = model.network.task
    scores = _multi_label(space, model, kept, truth) if task == "multilabel" else SingleLabel(truth, task)
    return Survey(dataset, listed, kept, scores)


def own_dataset(space: Workspace, model: Model) -> str | None:
    """What the model was trained or probed on, unless that has been removed."""
    return next(
        (row["name"] for row in space.store.rows("datasets/all") if row["name"] == model.dataset), None
    )


def _explained(space: Workspace, model: Model, dataset: str | None) -> list[Image]:
    found, scope = [], prediction_key(model.name, dataset_key(dataset) if dataset else "")
    for row in space.store.rows("audit/explained", scope=scope):
        keys = set(row["keys"])
        found += [image for image in images(space, row["dataset"], absent=False) if image.key in keys]
    return found


def _multi_label(space: Workspace, model: Model, found: Sequence[Image], classes: np.ndarray) -> MultiLabel:
    """An output is true of an image that has it as an object or as its class.

    It is false only where the labels would have shown it: an image whose objects nobody listed is no
    negative example of an object.
    """
    places = {image.key: at for at, image in enumerate(found)}
    rows = space.store.rows("report/objects", keys=list(places), doubtful=DOUBTFUL)
    objects = outputs_for(model, {row["name"]: row["concept"] for row in rows})
    outputs = np.array(sorted({*objects.values(), *classes[classes >= 0].tolist()}), np.int64)
    truth = classes[:, None] == outputs
    for row in rows:
        if row["name"] in objects:
            truth[[places[key] for key in row["images"]], np.searchsorted(outputs, objects[row["name"]])] = (
                True
            )
    annotated = np.array([image.annotated for image in found], bool)
    as_object = annotated[:, None] & np.isin(outputs, list(objects.values()))
    as_class = (classes >= 0)[:, None] & np.isin(outputs, classes)
    return MultiLabel(outputs, truth, truth | as_object | as_class)
