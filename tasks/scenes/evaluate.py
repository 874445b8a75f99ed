"""Measure a scene model, and how true its explanations are."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...console import progress, say
from ...errors import SynsightError
from ...ml.scenes.pipeline import revisit
from ...ml.scenes.recipes import RECIPES
from ...ml.scenes.summary import summarise
from ...ml.scenes.trial import Trial, try_model, with_controls
from ..datasets import photographs
from ..matching import outputs_for
from ..models import Model, load_model
from ..workspace import Workspace
from .reading import Reading, read
from .storage import scene_model
from .train import prepare


def evaluate_scenes(
    space: Workspace, model: str, dataset: str | None = None, *, folds: int | None = None
) -> dict[str, Any]:
    """On the test split of the model's own data set, or on all of another that the model never saw.

    With `folds`, cross-validate the model's settings over all labelled photographs instead. The controls
    need training, so they are None for a stored model on another data set.
    """
    loaded = load_model(space, model)
    scene_model(loaded)
    if not (dataset := dataset or loaded.dataset):
        raise SynsightError(f"{model!r} has no data set of its own in this graph; name one with --dataset.")
    if folds is not None and folds < 2:
        raise SynsightError(f"Cross-validation needs two folds or more, not {folds}.")
    photographs(space, dataset)
    reading = read(space, dataset)
    if folds:
        trials, scenes = _cross_validate(space, loaded, reading, dataset, folds)
        tested = f"{folds}-fold cross-validation"
    else:
        trials, scenes = _hold_out(space, loaded, reading, dataset)
        tested = "test split" if dataset == loaded.dataset else "all unseen photographs"
    return {"model": model, "dataset": dataset, "on": tested, **summarise(trials, scenes)}


def _hold_out(
    space: Workspace, model: Model, reading: Reading, dataset: str
) -> tuple[list[Trial], Sequence[str]]:
    trained, own = scene_model(model), dataset == model.dataset
    scenes, labelled = trained.scenes.tolist(), reading.study.labelled
    reading = reading.relabel(scenes, outputs_for(model, reading.meanings))

    def candidates(reading: Reading) -> np.ndarray:
        return reading.study.pictured & ((reading.study.splits == "test") | (not own))

    def tests(reading: Reading) -> np.ndarray:
        return candidates(reading) & reading.study.labelled & ~np.isin(reading.digests(), trained.seen)

    reasons = {
        "of a class that the model lacks": candidates(reading) & labelled & ~reading.study.labelled,
        "that the model learnt from": candidates(reading) & reading.study.labelled & ~tests(reading),
    }
    for why, rows in reasons.items():
        if rows.any():
            say(f"Left out {rows.sum():,} photographs {why}.")
    rows = tests(reading) | (own & tests(reading).any() & (reading.study.splits != "test"))
    reading, features = reading.take(rows).look(model.network, space.home)
    if not tests(reading).any():
        where = f"The test split of {dataset!r}" if own else repr(dataset)
        raise SynsightError(
            f"{where} has no unseen photograph of the model's classes; use --folds 5 or another --dataset."
        )
    test, training = reading.study.take(tests(reading)), reading.study.take(~tests(reading))
    trial = try_model(trained, features, test, model.seed)
    if (training.pictured & training.labelled).any():
        if not model.settings["borrowed"]:
            training = reading.without(space, model.settings["without"]).study.take(~tests(reading))
        recipe = RECIPES[model.settings["recipe"]]
        fitted = revisit(trained, training, recipe, features, model.settings["borrowed"])
        trial = with_controls(trial, fitted, training, test, recipe, model.seed)
    return [trial], scenes


def _cross_validate(
    space: Workspace, model: Model, reading: Reading, dataset: str, count: int
) -> tuple[list[Trial], Sequence[str]]:
    reading, trainer = prepare(space, reading, dataset, dict(model.settings), model.seed)
    study, trials = reading.study, []
    folds = study.folds(count, model.seed)
    if count > (folds >= 0).sum():
        raise SynsightError(
            f"{dataset!r} has only {(folds >= 0).sum()} labelled photographs; use fewer folds."
        )
    for fold in progress("Cross-validating", range(count), unit=" folds"):
        training, test = study.take(folds != fold), study.take(folds == fold)
        fitted = trainer.fit(training)
        trial = try_model(fitted.model, fitted.sight.features, test, model.seed)
        trials.append(with_controls(trial, fitted, training, test, trainer.recipe, model.seed))
    return trials, study.scenes
