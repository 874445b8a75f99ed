"""Explain images with any model, and store the predictions with their reasons."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..core.progress import warn
from ..errors import SynsightError
from ..extract.images import ImageFile
from ..graph.records import ad_hoc
from ..graph.records.datasets import Image, dataset_root, images_on_disk, sources
from ..graph.records.models import Model, load_model
from ..graph.records.predictions import Prediction, predictions, record
from ..graph.records.reliance import Reliance, record_regions
from ..graph.workspace import Workspace
from ..knowledge.matching import dataset_truths, matching_notes, truths
from ..ml.heads import Verdicts, probabilities
from ..results.explanations import Answer, Counterfactual, Explanation, Intervention, Lead, Reason, RunnerUp
from .predictor import load_predictor
from .regions import OnSplit, hierarchies, of_dataset, of_images, region_fields

_LEADS = 5  # reasons against the runner-up
_UNNAMED = {"concept": None, "verified": None, "hierarchy": []}


def explain(
    space: Workspace,
    photos: Iterable[str | Path],
    model: str,
    corrections: Mapping[str, float] | None = None,
    *,
    dataset: str | None = None,
    regions: bool = True,
    on_split: OnSplit | None = None,
) -> list[Explanation]:
    """The answer for each image, its regions and reasons, why not the runner-up, and what would change it.

    `corrections` ask what if: they set concepts or features, and then nothing is stored.
    With `dataset`, an image may be given by its path in that data set.
    """
    files = named_files(space, photos, dataset)
    loaded = load_model(space, model)
    located = ad_hoc.locate(space, files, dataset, loaded.dataset)
    explained, reliances = _explain(
        space, loaded, located[0], corrections, regions and not corrections, to_store=True, on_split=on_split
    )
    if not explained:
        raise SynsightError("No image could be read; check the files named above.")
    if not corrections:
        with space.predicting():
            now = load_model(space, model), ad_hoc.locate(space, files, dataset, loaded.dataset)
            if now != (loaded, located):  # another job changed them meanwhile
                loaded, located = now
                explained, reliances = _explain(space, loaded, located[0], None, regions, on_split=on_split)
            if new := located[1]:
                ad_hoc.add(space, new)
            # A symbolic link and its target are one image.
            record(space, loaded, {each.image.key: each for each, _ in explained}.values())
            record_regions(space, loaded, reliances)
    return [explanation for _, explanation in explained]


def named_files(space: Workspace, photos: Iterable[str | Path], dataset: str | None) -> list[ImageFile]:
    """With `dataset`, an image may be given by its path in that data set."""
    if dataset:
        root = dataset_root(space, dataset)
        photos = [photo if Path(photo).exists() else root / photo for photo in photos]
    return sources(space, photos)


def explain_dataset(space: Workspace, dataset: str, model: str, *, regions: bool = True) -> list[Answer]:
    """Store a prediction with its reasons for every image of a data set, and regions for the annotated."""
    # The slow part, running the network, needs no lock: it fills the cache that the second pass reads.
    before = loaded, images = load_model(space, model), images_on_disk(space, dataset)
    predictor = load_predictor(space, loaded)
    reliances = of_dataset(space, loaded, predictor, dataset, images) if regions else {}
    deque(predictor.source.read([image.source for image in images], reasons=True), maxlen=0)

    answers = []
    with space.predicting():
        now = loaded, images = load_model(space, model), images_on_disk(space, dataset)
        predictor = load_predictor(space, loaded)
        if regions and now != before:
            reliances = of_dataset(space, loaded, predictor, dataset, images)

        def predicted() -> Iterator[Prediction]:
            truth = truths(loaded, images)
            for verdicts in predictor.predict([image.source for image in images]):
                for prediction in predictions(loaded, verdicts, images, truth):
                    answers.append(Answer(**_answer(loaded, prediction)))
                    yield prediction

        record(space, loaded, predicted())
        record_regions(space, loaded, reliances)
    if not answers:
        raise SynsightError(f"No image of {dataset!r} could be read; ingest it again.")
    for note in matching_notes(loaded, images):
        warn(note)
    return answers


def explanations_of(space: Workspace, model: Model, images: Sequence[Image]) -> list[Explanation]:
    """As `explain`, for images that the graph has, and without storing anything."""
    return [explanation for _, explanation in _explain(space, model, images, None, True)[0]]


def _explain(
    space: Workspace,
    model: Model,
    images: Sequence[Image],
    interventions: Mapping[str, float] | None,
    regions: bool,
    to_store: bool = False,
    on_split: OnSplit | None = None,
) -> tuple[list[tuple[Prediction, Explanation]], dict[str, Reliance]]:
    predictor, truth, explained = load_predictor(space, model), dataset_truths(space, model, images), []
    # Regions come first, as their pass through the network caches the activations too.
    reliances = (
        of_images(space, model, predictor, images, to_store=to_store, on_split=on_split) if regions else {}
    )
    ancestors = hierarchies(space, reliances.values())
    for verdicts in predictor.predict([image.source for image in images], interventions):
        batch = list(predictions(model, verdicts, images, truth))
        concepts = _concepts(space, model, {column for each in batch for column in each.features})
        for at, prediction in enumerate(batch):
            whole = sum(map(abs, prediction.contributions)) + abs(prediction.rest)
            counterfactual = predictor.head.counterfactual(prediction.embedding)
            reliance = reliances.get(prediction.image.key)
            explanation = Explanation(
                **_answer(model, prediction),
                logit=prediction.logit,
                bias=prediction.bias,
                rest=prediction.rest,
                rest_share=abs(prediction.rest) / whole if whole else 0.0,
                reasons=_reasons(model, prediction, concepts),
                runner_up=_runner_up(model, verdicts, at) if prediction.positives is None else None,
                flip=counterfactual and _counterfactual(model, prediction.embedding, *counterfactual),
                **region_fields(model, prediction, verdicts.logits[at], reliance, ancestors),
            )
            explained.append((prediction, explanation))
    if regions and predictor.caveat:
        warn(predictor.caveat)
    return explained, reliances


def _answer(model: Model, prediction: Prediction) -> dict[str, Any]:
    """The fields of an `Answer`."""
    return {
        "image": prediction.image.file.name,
        "path": str(prediction.image.file),
        "model": model.name,
        "prediction": model.outputs[prediction.output].name,
        "confidence": prediction.confidence,
        "label": prediction.image.label if prediction.truth is None else model.outputs[prediction.truth].name,
        "correct": prediction.correct,
        "unfamiliar": prediction.unfamiliar,
        "positives": prediction.positives,
    }


def _concepts(space: Workspace, model: Model, columns: set[int]) -> dict[int, dict[str, Any]]:
    """The concept that each of these features is named after, with its place in the hierarchy."""
    keys = model.feature_keys
    column_of = {keys[column]: column for column in sorted(columns)}
    return {
        column_of[row.pop("key")]: row for row in space.store.rows("predictions/concepts", keys=[*column_of])
    }


def _reasons(model: Model, prediction: Prediction, concepts: Mapping[int, dict[str, Any]]) -> list[Reason]:
    peaks = prediction.peaks or [(None, None)] * len(prediction.features)
    reasons = [
        Reason(
            **_feature(model, column, prediction.embedding),
            contribution=contribution,
            x=x,
            y=y,
            **concepts.get(column, _UNNAMED),
        )
        for column, contribution, (x, y) in zip(
            prediction.features, prediction.contributions, peaks, strict=True
        )
    ]
    return sorted(reasons, key=lambda reason: -reason.contribution)


def _runner_up(model: Model, verdicts: Verdicts, at: int) -> RunnerUp:
    winner, second = verdicts.classes[at].tolist()
    lead, logits = verdicts.contributions[at, 0] - verdicts.contributions[at, 1], verdicts.logits[at]
    return RunnerUp(
        name=model.outputs[second].name,
        confidence=float(probabilities(logits, model.network.task)[second]),
        margin=float(logits[winner] - logits[second]),
        reasons=[
            Lead(**_feature(model, column, verdicts.activations[at]), lead=float(lead[column]))
            for column in np.argsort(-lead, kind="stable")[:_LEADS].tolist()
            if lead[column] > 0
        ],
    )


def _counterfactual(
    model: Model, activations: np.ndarray, edits: Mapping[int, float], winner: int
) -> Counterfactual:
    changes = [Intervention(**_feature(model, column, activations), to=to) for column, to in edits.items()]
    return Counterfactual(becomes=model.outputs[winner].name, changes=changes)


def _feature(model: Model, column: int, activations: np.ndarray) -> dict[str, Any]:
    """The fields of a `FeatureValue`."""
    feature = model.features[column]
    return {"name": feature.name, "feature": feature.id, "activation": float(activations[column])}
