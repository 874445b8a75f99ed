"""Measure a scene model, and how true its explanations are."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from ...core.progress import progress, warn
from ...errors import SynsightError
from ...graph.records.datasets import Image, images_on_disk
from ...graph.records.models import Model, load_model
from ...graph.workspace import Workspace
from ...knowledge.matching import matching_notes, truths, unmatched
from ...ml.bottleneck.evaluation import FoldResult, score_model, with_controls
from ...ml.bottleneck.pipeline import revisit, with_validation
from ...ml.bottleneck.recipes import RECIPES
from ...ml.bottleneck.summary import summarise
from ...ml.copies import SeenImages
from ...results.evaluations import BottleneckEvaluation
from .corpus import Corpus, read
from .seen import among, listed, training_images
from .storage import scene_model
from .train import encode, example_files, prepare


def evaluate_scenes(
    space: Workspace, model: str, dataset: str | None = None, *, folds: int | None = None
) -> BottleneckEvaluation:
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
    images, corpus = images_on_disk(space, dataset), read(space, dataset)
    if copies := len(images) - len(corpus.sources):
        warn(f"Left out {copies:,} files that are copies of other images of {dataset!r}.")
    if folds:
        results, scenes = _cross_validate(space, loaded, corpus, images, dataset, folds)
        tested, lacking = f"{folds}-fold cross-validation", {}
    else:
        split = corpus.held_out_split if dataset == loaded.dataset else None
        if split == "val":
            warn(f"{dataset!r} has no labelled test split, so these figures are on its val split.")
        candidates = [image for image in images if split in (None, image.split)]
        for note in matching_notes(loaded, candidates):
            warn(note)
        results, scenes = _hold_out(space, loaded, corpus, images, dataset, split)
        tested, lacking = (
            f"{split} split" if split else "all unseen images",
            unmatched(loaded, candidates),
        )
    about = {"model": model, "dataset": dataset, "on": tested, "copies": copies, "unmatched": lacking}
    return BottleneckEvaluation.of(about | summarise(results, scenes))


def _hold_out(
    space: Workspace, model: Model, corpus: Corpus, images: Sequence[Image], dataset: str, split: str | None
) -> tuple[list[FoldResult], Sequence[str]]:
    """Score the stored model on one split, or on every image if `split` is None."""
    trained = scene_model(model)
    corpus = corpus.relabel(trained.scenes.tolist(), truths(model, images))
    table = corpus.table
    held_out = (table.splits == split) | (split is None)
    candidates = held_out & table.on_disk & table.labelled
    tests = _unseen(space, training_images(model), corpus, images, candidates, "the model")
    # The training images are read too, for the controls.
    corpus, features = corpus.take(tests | (~held_out & tests.any())).with_features(model.network, space.home)
    held_out = (corpus.table.splits == split) | (split is None)
    test, training = corpus.table.take(held_out & corpus.table.on_disk), corpus.table.take(~held_out)
    if not len(test.labels):
        where = f"The {split} split of {dataset!r}" if split else repr(dataset)
        raise SynsightError(
            f"{where} has no unseen image of the model's classes; use --folds 5 or another --dataset."
        )
    result = score_model(trained, features, test, model.seed)
    if (training.on_disk & training.labelled).any():
        recipe, settings = RECIPES[model.settings["recipe"]], model.settings
        if settings.get(
            "borrowed"
        ):  # Earlier releases gave a data set without objects the concepts of `places`.
            settings = {**settings, "without": []}
        own, rows = corpus.take(~held_out), training.photos[training.on_disk]
        own, encoding, _ = encode(space, own, model.network, features[rows], settings, model.seed)
        # The test images follow the training images, whose numbers the proposed labels have.
        encoding = replace(encoding, features=np.vstack([features[rows], features[test.photos]]))
        test = replace(test, photos=len(rows) + np.arange(len(test.photos)))
        training = with_validation(own.table, recipe, model.seed)
        fitted = revisit(trained, training, recipe, encoding)
        result = with_controls(result, fitted, training, test, recipe, model.seed)
    return [result], test.scenes


def _cross_validate(
    space: Workspace, model: Model, corpus: Corpus, images: Sequence[Image], dataset: str, count: int
) -> tuple[list[FoldResult], Sequence[str]]:
    corpus, trainer = prepare(space, corpus, dataset, dict(model.settings), model.seed)
    table, results = corpus.table, []
    tests = table.on_disk & table.labelled
    if examples := example_files(model.settings):
        tests = _unseen(space, listed(space, examples), corpus, images, tests, "its concepts")
    if count > tests.sum():
        raise SynsightError(
            f"{dataset!r} has only {tests.sum()} labelled images that can test it; use fewer folds."
        )
    folds = np.full(len(tests), -1)
    folds[tests] = table.take(tests).folds(count, model.seed)
    for fold in progress("Cross-validating", range(count), unit=" folds"):
        training, test = table.take(folds != fold), table.take(folds == fold)
        fitted = trainer.fit(training)
        result = score_model(fitted.model, fitted.encoding.features, test, model.seed)
        training = with_validation(training, trainer.recipe, model.seed)
        results.append(with_controls(result, fitted, training, test, trainer.recipe, model.seed))
    return results, table.scenes


def _unseen(
    space: Workspace, seen: SeenImages, corpus: Corpus, images: Sequence[Image], rows: np.ndarray, who: str
) -> np.ndarray:
    """The mask `rows` without the images in `seen`. `images` are all files of the data set, copies too."""
    sources = [image.source for image in images]
    learnt = {source.sha256 for source in compress(sources, among(space, seen, sources))}
    left_out = rows & np.isin(
        corpus.table.photos, [at for at, source in enumerate(corpus.sources) if source.sha256 in learnt]
    )
    if left_out.any():
        warn(f"Left out {left_out.sum():,} images that {who} learnt from.")
    return rows & ~left_out
