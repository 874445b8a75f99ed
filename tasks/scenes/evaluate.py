"""Measure a scene model, and how true its explanations are."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from ...console import progress, say
from ...errors import SynsightError
from ...ml.copies import SeenImages
from ...ml.scenes.pipeline import revisit, with_validation
from ...ml.scenes.recipes import RECIPES
from ...ml.scenes.summary import summarise
from ...ml.scenes.trial import Trial, try_model, with_controls
from ..datasets import Image, photographs
from ..matching import matching_notes, truths, unmatched
from ..models import Model, load_model
from ..workspace import Workspace
from .reading import Reading, read
from .seen import among, training_images
from .storage import scene_model
from .train import prepare


def evaluate_scenes(
    space: Workspace, model: str, dataset: str | None = None, *, folds: int | None = None
) -> dict[str, Any]:
    """Evaluate on the held-out split of the model's own data set, or on all unseen images of another.

    With `folds`, cross-validate the model's settings over all labelled images instead. The controls
    need training, so they are None for a stored model on another data set.
    """
    loaded = load_model(space, model)
    scene_model(loaded)
    if not (dataset := dataset or loaded.dataset):
        raise SynsightError(f"{model!r} has no data set of its own in this graph; name one with --dataset.")
    if folds is not None and folds < 2:
        raise SynsightError(f"Cross-validation needs two folds or more, not {folds}.")
    images, reading = photographs(space, dataset), read(space, dataset)
    if copies := len(images) - len(reading.sources):
        say(f"Left out {copies:,} files that are copies of other images of {dataset!r}.")
    if folds:
        trials, scenes = _cross_validate(space, loaded, reading, images, dataset, folds)
        tested, lacking = f"{folds}-fold cross-validation", {}
    else:
        split = reading.held_out_split if dataset == loaded.dataset else None
        if split == "val":
            say(f"{dataset!r} has no labelled test split, so these figures are on its val split.")
        candidates = [image for image in images if split in (None, image.split)]
        for note in matching_notes(loaded, candidates):
            say(note)
        trials, scenes = _hold_out(space, loaded, reading, images, dataset, split)
        tested, lacking = (
            f"{split} split" if split else "all unseen photographs",
            unmatched(loaded, candidates),
        )
    figures = summarise(trials, scenes)
    return {
        "model": model,
        "dataset": dataset,
        "on": tested,
        **figures,
        "copies": copies,
        "unmatched": lacking,
    }


def _hold_out(
    space: Workspace, model: Model, reading: Reading, images: Sequence[Image], dataset: str, split: str | None
) -> tuple[list[Trial], Sequence[str]]:
    """Score the stored model on one split, or on every image if `split` is None."""
    trained = scene_model(model)
    reading = reading.relabel(trained.scenes.tolist(), truths(model, images))
    study = reading.study
    held_out = (study.splits == split) | (split is None)
    candidates = held_out & study.pictured & study.labelled
    tests = _unseen(space, training_images(model), reading, images, candidates, "the model")
    # The training images are read too, for the controls.
    reading, features = reading.take(tests | (~held_out & tests.any())).look(model.network, space.home)
    held_out = (reading.study.splits == split) | (split is None)
    test, training = reading.study.take(held_out & reading.study.pictured), reading.study.take(~held_out)
    if not len(test.labels):
        where = f"The {split} split of {dataset!r}" if split else repr(dataset)
        raise SynsightError(
            f"{where} has no unseen image of the model's classes; use --folds 5 or another --dataset."
        )
    trial = try_model(trained, features, test, model.seed)
    if (training.pictured & training.labelled).any():
        if not model.settings["borrowed"]:
            training = reading.without(space, model.settings["without"]).study.take(~held_out)
        recipe = RECIPES[model.settings["recipe"]]
        training = with_validation(training, recipe, model.seed)
        fitted = revisit(trained, training, recipe, features, model.settings["borrowed"])
        trial = with_controls(trial, fitted, training, test, recipe, model.seed)
    return [trial], test.scenes


def _cross_validate(
    space: Workspace, model: Model, reading: Reading, images: Sequence[Image], dataset: str, count: int
) -> tuple[list[Trial], Sequence[str]]:
    reading, trainer = prepare(space, reading, dataset, dict(model.settings), model.seed)
    study, trials = reading.study, []
    tests = study.pictured & study.labelled
    if trainer.borrowed:
        tests = _unseen(space, trainer.seen, reading, images, tests, "the borrowed concept heads")
    if count > tests.sum():
        raise SynsightError(
            f"{dataset!r} has only {tests.sum()} labelled images that can test it; use fewer folds."
        )
    folds = np.full(len(tests), -1)
    folds[tests] = study.take(tests).folds(count, model.seed)
    for fold in progress("Cross-validating", range(count), unit=" folds"):
        training, test = study.take(folds != fold), study.take(folds == fold)
        fitted = trainer.fit(training)
        trial = try_model(fitted.model, fitted.sight.features, test, model.seed)
        training = with_validation(training, trainer.recipe, model.seed)
        trials.append(with_controls(trial, fitted, training, test, trainer.recipe, model.seed))
    return trials, study.scenes


def _unseen(
    space: Workspace, seen: SeenImages, reading: Reading, images: Sequence[Image], rows: np.ndarray, who: str
) -> np.ndarray:
    """The mask `rows` without the images in `seen`. `images` are all files of the data set, copies too."""
    sources = [image.source for image in images]
    learnt = {source.sha256 for source in compress(sources, among(space, seen, sources))}
    left_out = rows & np.isin(
        reading.study.photos, [at for at, source in enumerate(reading.sources) if source.sha256 in learnt]
    )
    if left_out.any():
        say(f"Left out {left_out.sum():,} images that {who} learnt from.")
    return rows & ~left_out
