"""A model's accuracy, split by split. `evaluate` and the report both take theirs from here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.progress import some, warn
from ..errors import SynsightError
from ..graph.records.datasets import Image
from ..graph.records.models import Model
from ..graph.workspace import Workspace
from ..knowledge.matching import matching_notes, unmatched
from ..ml.scoring import MultiLabel
from ..sources.splits import SPLIT_NAMES, SPLITS
from .predictor import load_predictor
from .survey import Survey

_IN_EACH_SPLIT = ("accuracy", "interval", "baseline", "mean_average_precision", "macro_f1")


@dataclass(frozen=True)
class Accuracy:
    rows: np.ndarray  # the images that the headline figures are about
    figures: dict[str, Any]
    notes: list[str]  # what a reader of the figures must know
    learnt: np.ndarray  # [images], true for those that the model is known to have learnt from


def split_name(split: str) -> str:
    """One of `SPLITS` or "all", from any of its spellings."""
    name = SPLIT_NAMES.get(split.lower(), split.lower())
    if name not in (*SPLITS, "all"):
        raise SynsightError(f"There is no split {name!r}; choose {', '.join(SPLITS)} or all.")
    return name


def evaluate_accuracy(space: Workspace, model: Model, found: Survey, split: str | None) -> Accuracy:
    """Run the model on a survey's labelled images, and measure it."""
    wanted = found.scores.known & [split in (None, "all", image.split) for image in found.images]
    rows, predictor = np.flatnonzero(wanted), load_predictor(space, model)
    for batch in predictor.source.read([found.images[row].source for row in rows]):
        assert batch.logits is not None
        if not np.isfinite(batch.logits).all():
            raise SynsightError("The model gives NaN or infinity; check its weights, and ingest it again.")
        found.scores.add(rows[batch.rows], batch.logits)
    measured = accuracy(space, model, found, split)
    if split and found.scores.known.any() and not len(measured.rows):
        others = {image.split for image, known in zip(found.images, found.scores.known, strict=True) if known}
        choices = some(name for name in SPLITS if name in others - {split})
        raise SynsightError(
            f"The split {split!r} of {found.dataset!r} has no labelled image that is new to the model; "
            + (f"give --split one of {choices}." if choices else "use another --dataset.")
        )
    return measured


def accuracy(space: Workspace, model: Model, found: Survey, split: str | None = None) -> Accuracy:
    """From a survey that has its logits. The headline is on `split`, else on test, val or all images.

    A split that Synsight drew says nothing about a network that was trained elsewhere, so it counts only
    when it is asked for.
    """
    scores, known = found.scores, _learnt(space, model, found)
    trained_here, learnt = known is not None, np.zeros(len(found.images), bool) if known is None else known
    if split not in (None, "all") or (trained_here and found.dataset == model.dataset):
        stored = [image.split for image in found.images]
    else:
        stored = [None] * len(learnt) if trained_here else given_splits(space, found.images)
    splits = np.where(learnt, "train", np.array([name or "" for name in stored], str))
    groups = {name: np.flatnonzero(scores.scored & (splits == name)) for name in SPLITS}
    groups = {name: rows for name, rows in groups.items() if len(rows) and split in (None, "all", name)}
    chosen = split or next((name for name in ("test", "val") if name in groups), "all")
    rows = np.flatnonzero(scores.scored & (~learnt if chosen == "all" else splits == chosen))

    notes = _notes(model, found)
    if learnt.any() and chosen == "all":
        notes.append(f"The {learnt.sum():,} images that the model learnt from are left out of its accuracy.")
    if chosen == "all" and (training := (splits[rows] == "train").sum()):
        notes.append(f"The accuracy includes {training:,} images of the train split, so it may be too high.")
    elif chosen == "all" and len(rows) and not trained_here:
        notes.append("Synsight cannot tell whether the network was trained on these images.")
    refitted = model.settings.get("fitted_on", {}).get(found.dataset, ())
    if count := sum(found.images[row].split in refitted for row in rows):
        notes.append(
            f"The repair was fitted on the split of {count:,} of these images, so it may seem too good."
        )
    for note in notes:
        warn(note)

    figures: dict[str, Any] = {"accuracy": None, "images": 0}
    if len(rows):
        everything = "all unseen images" if trained_here else "all images"
        figures = {"on": everything if chosen == "all" else f"{chosen} split", "images": len(rows)}
        figures |= scores.summary(rows)
    if groups:
        figures["splits"] = [
            {"split": name, "images": len(own_rows)}
            | {key: value for key, value in scores.summary(own_rows).items() if key in _IN_EACH_SPLIT}
            for name, own_rows in groups.items()
        ]
    if isinstance(scores, MultiLabel):
        figures["classes"] = [
            row | {"class": model.outputs[row["class"]].name} for row in scores.classes(rows)
        ]
    left_out = {"copies": len(found.listed) - len(found.images), "unmatched": unmatched(model, found.listed)}
    return Accuracy(rows, figures | left_out, notes, learnt)


def _learnt(space: Workspace, model: Model, found: Survey) -> np.ndarray | None:
    """Which of the survey's images the model learnt from, or None if that is not known."""
    learnt = load_predictor(space, model).source.learnt([image.source for image in found.listed])
    if learnt is None:
        return None
    keys = {image.key for image, own in zip(found.listed, learnt, strict=True) if own}
    return np.array([image.key in keys for image in found.images], bool)


def _notes(model: Model, found: Survey) -> list[str]:
    notes = matching_notes(model, found.listed)
    if isinstance(found.scores, MultiLabel):
        known = set(found.scores.outputs.tolist())
        if left := [output.name for at, output in enumerate(model.outputs) if at not in known]:
            notes.append(
                f"Outputs that match no object or class are not scored ({len(left):,}): {some(left)}."
            )
    if copies := len(found.listed) - len(found.images):
        notes.append(
            f"Copies of other images are left out ({copies:,}). An image that is in two splits counts in the "
            "first of train, val and test."
        )
    return notes


def given_splits(space: Workspace, images: Sequence[Image]) -> list[str | None]:
    """Each image's split, or None where Synsight drew it.

    Releases up to 0.2.1 did not record which they drew. There a split counts as given if a folder names it.
    """
    drawn = {row["key"]: row["drawn"] for row in space.store.rows("report/drawn_splits")}
    splits, unsure = [], False
    for image in images:
        _, dataset, _, *path = image.key.split("/")  # dataset/NAME/image/PATH
        if (names := drawn[f"dataset/{dataset}/"]) is None:
            given = image.split in {SPLIT_NAMES.get(folder.lower()) for folder in path}
            unsure |= bool(image.split) and not given
        else:
            given = image.split not in names
        splits.append(image.split if given else None)
    if unsure:
        warn(
            "An older release ingested these images, and did not record whether their splits were given or "
            "drawn. Ingest them again, or measure one with `synsight evaluate --split`."
        )
    return splits
