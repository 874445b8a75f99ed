"""Explain photographs with a model of either kind, and store the predictions with their reasons."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import SynsightError
from . import ad_hoc
from .datasets import Image, dataset_root, photographs, sources
from .matching import truths
from .models import Model, load_model
from .predictions import Prediction, chances, predictions, record
from .predictor import Predictor, Verdicts, load_predictor
from .summaries import refresh
from .workspace import Workspace

Explanation = dict[str, Any]
_CONTRASTS = 5


def explain(
    space: Workspace,
    photos: Iterable[str | Path],
    model: str,
    corrections: Mapping[str, float] | None = None,
    *,
    dataset: str | None = None,
) -> list[Explanation]:
    """The answer for each photograph, its reasons, why not the runner-up, and what would change it.

    `corrections` ask what if: they set concepts to values from 0 to 1, and then nothing is stored.
    With `dataset`, a photograph may be given by its path in that data set.
    """
    if dataset:
        root = dataset_root(space, dataset)
        photos = [photo if Path(photo).exists() else root / photo for photo in photos]
    files = sources(space, photos)
    if corrections:
        loaded = load_model(space, model)
        explained = list(_explain(space, loaded, ad_hoc.locate(space, files, dataset)[0], corrections))
    else:
        load_model(space, model)  # so that a wrong name leaves even an empty graph untouched
        with space.writing() as transaction:
            loaded = load_model(space, model)
            images, new = ad_hoc.locate(space, files, dataset)
            explained = list(_explain(space, loaded, images, {}))
            if not explained:
                raise SynsightError("No photograph could be read; check the files named above.")
            if new:
                ad_hoc.add(space, new)
            once = {each.image.key: each for each, _ in explained}  # a link and its target are one image
            if record(space, loaded, once.values()) and any(each.image.label for each in once.values()):
                refresh(transaction, [model])
    return _with_concepts(space, loaded, [explanation for _, explanation in explained])


def explain_dataset(space: Workspace, dataset: str, model: str) -> list[Explanation]:
    """Store a prediction with its reasons for every photograph of a data set. Returns one short row each."""
    load_model(space, model)
    rows = []
    with space.writing() as transaction:
        loaded, images = load_model(space, model), photographs(space, dataset)

        def predicted() -> Iterator[Prediction]:
            truth = truths(loaded, images)
            for verdicts in load_predictor(space, loaded).predict([image.source for image in images], {}):
                for prediction in predictions(verdicts, images, truth):
                    rows.append(_headline(loaded, prediction))
                    yield prediction

        record(space, loaded, predicted())
        if not rows:
            raise SynsightError(f"No photograph of {dataset!r} could be read; ingest it again.")
        refresh(transaction, [model])
    return rows


def explanations_of(space: Workspace, model: Model, images: Sequence[Image]) -> list[Explanation]:
    """As `explain`, for images that the graph has, and without storing anything."""
    return _with_concepts(space, model, [each for _, each in _explain(space, model, images, {})])


def _explain(
    space: Workspace, model: Model, images: Sequence[Image], corrections: Mapping[str, float]
) -> Iterator[tuple[Prediction, Explanation]]:
    predictor, truth = load_predictor(space, model), truths(model, images)
    for verdicts in predictor.predict([image.source for image in images], corrections):
        for at, prediction in enumerate(predictions(verdicts, images, truth)):
            details = {
                "runner_up": _runner_up(model, verdicts, at),
                "flip": _flip(model, predictor, prediction.embedding),
            }
            yield prediction, _headline(model, prediction) | _arithmetic(model, prediction) | details


def _headline(model: Model, prediction: Prediction) -> Explanation:
    return {
        "image": prediction.image.file.name,
        "path": str(prediction.image.file),
        "model": model.name,
        "prediction": model.outputs[prediction.output].name,
        "confidence": prediction.confidence,
        "label": prediction.image.label if prediction.truth is None else model.outputs[prediction.truth].name,
        "correct": prediction.correct,
        "unfamiliar": prediction.unfamiliar,
    }


def _arithmetic(model: Model, prediction: Prediction) -> Explanation:
    peaks = prediction.peaks or [[None, None]] * len(prediction.features)
    reasons = [
        _named(model, feature) | {"activation": activation, "contribution": contribution, "x": x, "y": y}
        for feature, activation, contribution, (x, y) in zip(
            prediction.features, prediction.activations, prediction.contributions, peaks, strict=True
        )
    ]
    whole = sum(map(abs, prediction.contributions)) + abs(prediction.rest)
    return {
        "logit": prediction.logit,
        "bias": prediction.bias,
        "rest": prediction.rest,
        "rest_share": abs(prediction.rest) / whole if whole else 0.0,
        "reasons": sorted(reasons, key=lambda reason: -reason["contribution"]),
    }


def _runner_up(model: Model, verdicts: Verdicts, at: int) -> Explanation:
    """The features that do most to put the winner ahead."""
    winner, second = verdicts.classes[at].tolist()
    lead = verdicts.contributions[at, 0] - verdicts.contributions[at, 1]
    return {
        "name": model.outputs[second].name,
        "confidence": float(chances(verdicts.logits[at])[second]),
        "margin": float(verdicts.logits[at, winner] - verdicts.logits[at, second]),
        "reasons": [
            _named(model, feature)
            | {"activation": float(verdicts.activations[at, feature]), "lead": float(lead[feature])}
            for feature in np.argsort(-lead, kind="stable")[:_CONTRASTS].tolist()
            if lead[feature] > 0
        ],
    }


def _flip(model: Model, predictor: Predictor, activations: np.ndarray) -> Explanation | None:
    if not (found := predictor.flip(activations)):
        return None
    changes = [
        _named(model, feature) | {"activation": float(activations[feature]), "to": float(value)}
        for feature, value in found[0].items()
    ]
    return {"becomes": model.outputs[found[1]].name, "changes": changes}


def _named(model: Model, column: int) -> Explanation:
    return {"name": model.features[column].name, "feature": model.features[column].id}


def _with_concepts(space: Workspace, model: Model, explanations: list[Explanation]) -> list[Explanation]:
    """Give each reason its concept and that concept's place in the hierarchy."""
    reasons = [reason for explanation in explanations for reason in explanation["reasons"]]
    keys = dict(zip((feature.id for feature in model.features), model.feature_keys, strict=True))
    wanted = sorted({keys[reason["feature"]] for reason in reasons})
    concepts = {row.pop("key"): row for row in space.store.rows("predictions/concepts", keys=wanted)}
    for reason in reasons:
        reason |= concepts.get(keys[reason["feature"]], {"concept": None, "verified": None, "hierarchy": []})
    return explanations
