"""Run a model over the photographs that an audit or a report is about. Stores nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import SynsightError
from ..graph.schema import prediction_key
from .datasets import Image, images, photographs
from .matching import truths
from .models import Model
from .predictor import Verdicts, load_predictor
from .workspace import Workspace


@dataclass(frozen=True, slots=True)
class Naming:
    """A concept that a feature is named after."""

    column: int
    concept: str
    name: str
    verified: bool
    auc: float | None  # None: no photograph has tested it


def subjects(space: Workspace, model: Model, dataset: str | None) -> tuple[str | None, list[Image]]:
    """The data set named, else the model's own, else no data set and whatever the model has explained.

    Copies of a photograph count once.
    """
    if not dataset and any(row["name"] == model.dataset for row in space.store.rows("datasets/all")):
        dataset = model.dataset
    found = photographs(space, dataset) if dataset else []
    if not dataset:
        for row in space.store.rows("audit/explained", scope=prediction_key(model.name)):
            keys = set(row["keys"])
            found += [image for image in images(space, row["dataset"], absent=False) if image.key in keys]
    return dataset, list({image.sha256: image for image in found}.values())


def survey(space: Workspace, model: Model, photos: Sequence[Image]) -> Iterator[tuple[Verdicts, np.ndarray]]:
    """Batches of verdicts, each with the right output [N] of its photographs, or -1."""
    truth = truths(model, photos)
    right = np.array([truth.get(image.label or "", -1) for image in photos], np.int64)
    for verdicts in load_predictor(space, model).predict([image.source for image in photos], {}):
        if not (np.isfinite(verdicts.logits).all() and np.isfinite(verdicts.activations).all()):
            raise SynsightError("The model gives NaN or infinity; check its weights, and ingest it again.")
        yield verdicts, right[verdicts.rows]


def namings(space: Workspace, model: Model) -> list[Naming]:
    """Without the names of hidden features that photographs have refuted."""
    found = [Naming(*row) for row in space.store.columns("audit/names", model=model.key)["rows"]]
    kept = [each for each in found if model.kind == "scenes" or each.verified or each.auc is None]
    return sorted(kept, key=lambda each: (each.column, each.concept))
