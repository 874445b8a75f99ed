"""Turn a model's verdicts into predictions with their reasons, and store them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...core.threads import batched
from ...ml.heads import Verdicts, probabilities
from .. import embeddings, writer
from ..schema import prediction_key
from ..store import side_by_side
from ..workspace import Workspace
from .datasets import Image
from .models import Model

REASONS = 20  # how many contributions a prediction keeps, the largest for or against
_NUMBERS_A_WRITE = 50_000


@dataclass(frozen=True, slots=True)
class Prediction:
    image: Image
    output: int
    confidence: float
    truth: int | None  # the right output; None if the image has no class, or the model no output for it
    positives: list[str] | None  # a multi-label model's outputs above 0.5
    unfamiliar: bool | None
    logit: float
    bias: float
    rest: float  # the sum of the contributions that are not listed
    features: list[int]
    activations: list[float]
    contributions: list[float]
    peaks: list[list[float]] | None
    embedding: np.ndarray

    @property
    def correct(self) -> bool | None:
        return None if self.truth is None else self.truth == self.output


def predictions(
    model: Model, verdicts: Verdicts, images: Sequence[Image], truth: dict[str, int]
) -> Iterator[Prediction]:
    confidences = probabilities(verdicts.logits, model.network.task)
    multilabel = model.network.task == "multilabel"
    for at, row in enumerate(verdicts.rows.tolist()):
        image, output, shares = images[row], int(verdicts.classes[at, 0]), verdicts.contributions[at, 0]
        order = np.argsort(-np.abs(shares), kind="stable")
        kept = order[:REASONS][shares[order[:REASONS]] != 0]
        yield Prediction(
            image,
            output,
            float(confidences[at, output]),
            None if multilabel else truth.get(image.label or ""),
            [model.outputs[each].name for each in _above_half(confidences[at])] if multilabel else None,
            None if verdicts.unfamiliar is None else bool(verdicts.unfamiliar[at]),
            float(verdicts.logits[at, output]),
            float(verdicts.bias[at, 0]),
            float(shares[order[REASONS:]].sum(dtype=np.float64)),
            kept.tolist(),
            verdicts.activations[at, kept].tolist(),
            shares[kept].tolist(),
            None if verdicts.peaks is None else verdicts.peaks[at, kept].astype(np.float64).round(3).tolist(),
            verdicts.activations[at],
        )


def _above_half(confidences: np.ndarray) -> list[int]:
    """The surest first."""
    return np.argsort(-confidences, kind="stable")[: np.count_nonzero(confidences > 0.5)].tolist()


def record(space: Workspace, model: Model, found: Iterable[Prediction]) -> int:
    """Store predictions as they come, each whole, and return how many the graph did not have.

    The caller is `predicting`.
    """
    store = space.store
    ids = writer.find(store, [*model.feature_keys, *model.output_keys])
    features, outputs = ([ids[key] for key in keys] for keys in (model.feature_keys, model.output_keys))

    def write(batch: list[Prediction]) -> int:
        keyed = {prediction_key(model.name, each.image.key): each for each in batch}
        stored = writer.find(store, list(keyed))
        if stored:
            store.write("predictions/mark", keys=list(stored))
        rows = [
            [
                *(key, each.image.key, outputs[each.output], each.image.label, each.confidence),
                *(each.correct, each.unfamiliar, each.logit, each.bias, each.rest, each.embedding.tolist()),
                *([features[at] for at in each.features], each.activations, each.contributions),
                *(each.peaks, each.truth, each.positives),
            ]
            for key, each in keyed.items()
            if key not in stored
        ]
        if rows:
            store.write("predictions/create", rows=rows, model=model.name, embedding=model.embedding)
        return len(rows)

    size = 1 + _NUMBERS_A_WRITE // (len(features) + 5 * REASONS)
    created = sum(side_by_side(write, batched(found, size)))
    embeddings.index(store, model.embedding, "Image", len(features))
    return created
