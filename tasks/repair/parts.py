"""Which of a data set's images fit a new head, and which are held out to check it."""

from dataclasses import dataclass

import numpy as np

from ...core.progress import some, warn
from ...errors import SynsightError
from ...graph.records.datasets import Image
from ...graph.records.models import Model
from ...graph.workspace import Workspace
from ...knowledge.matching import matching_notes
from ...ml.scoring import SingleLabel
from ..accuracy import given_splits, split_name
from ..predictor import load_predictor
from ..survey import survey

MOST_IMAGES = 20_000  # in either part
FEWEST_IMAGES = 20  # to fit on
_HELD_OUT = 5  # Where no split is set aside, one image in so many is.


@dataclass(frozen=True)
class Part:
    """Readable, labelled images in the order of their hashes, so that the first few are a random sample."""

    name: str
    images: list[Image]
    features: np.ndarray  # [images, F], what the head reads
    labels: np.ndarray  # [images]
    unseen: np.ndarray  # [images], true for those that their split keeps out of the model's training


def divide(space: Workspace, model: Model, dataset: str, fit_on: str | None) -> tuple[Part, Part]:
    """The test split is held out, or else val. All the rest is for fitting, unless `fit_on` names a split."""
    found, fit_on = survey(space, model, dataset), split_name(fit_on or "all")
    assert isinstance(found.scores, SingleLabel)
    labels = found.scores.truth
    rows = np.array(sorted(np.flatnonzero(labels >= 0), key=lambda row: found.images[row].source.sha256), int)
    if len(np.unique(labels[rows])) < 2:
        raise SynsightError(
            f"A repair needs images of two of the model's classes ({some(o.name for o in model.outputs)}), "
            f"and {dataset!r} has fewer; make the names agree, or give another --dataset."
        )
    for note in matching_notes(model, found.listed):
        warn(note)
    splits = np.array([found.images[row].split or "" for row in rows])
    unseen = np.array([split in ("val", "test") for split in given_splits(space, found.images)], bool)
    last = next((split for split in ("test", "val") if split in splits and split != fit_on), None)
    if fit_on == "test":
        raise SynsightError("The test split checks a repair, and never fits one; give --fit-on train or val.")
    held = splits == last if last else np.arange(len(rows)) % _HELD_OUT == 0
    fitted = ~held & ((splits == fit_on) | (fit_on == "all"))
    if fitted.sum() < FEWEST_IMAGES:
        where = "outside the held-out ones" if fit_on == "all" else f"in the split {fit_on}"
        raise SynsightError(
            f"A repair needs {FEWEST_IMAGES} labelled images to fit on, and {dataset!r} has {fitted.sum()} "
            f"{where}; add some, or ingest it with --resplit."
        )
    if not unseen[rows[held]].all():
        warn(
            "The model may have been trained on the held-out images, so its accuracy before may be too high."
        )

    def part(name: str, own: np.ndarray) -> Part:
        # Past the limit, those that the model has not seen are worth most.
        own = own[np.sort(np.argsort(~unseen[own], kind="stable")[:MOST_IMAGES])]
        source, width = load_predictor(space, model).source, model.network.layers[-1].width
        files = [found.images[row].source for row in own]
        read = [(own[batch.rows], batch.features[:, -width:]) for batch in source.read(files)]
        if not read:
            raise SynsightError(f"No image of the {name} of {dataset!r} could be read; ingest it again.")
        own, features = map(np.concatenate, zip(*read, strict=True))
        if not np.isfinite(features).all():
            raise SynsightError("The model gives NaN or infinity; check its weights, and ingest it again.")
        return Part(name, [found.images[row] for row in own], features, labels[own], unseen[own])

    return part("training images", rows[fitted]), part(
        f"{last} split" if last else "held-out fifth", rows[held]
    )
