"""A model at work: a source of activations, and a head that turns them into logits and contributions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Protocol

import numpy as np

from ..errors import SynsightError
from ..extract.photos import Source
from ..extract.pixels import Box
from ..extract.records import Batch
from ..ml.heads import Linear, top_two
from .models import Model
from .workspace import Workspace

Edits = Mapping[int, float]  # the value that each feature is set to, by its column

# The module that has each kind's `load`. Only the one in use is imported.
_KINDS = {"scenes": ".scenes.predictor", "network": ".features.predictor", "arrays": ".arrays.predictor"}


@dataclass(frozen=True)
class Verdicts:
    """A model's answers for N images. For both `classes`, logit = bias + contributions.sum()."""

    rows: np.ndarray  # [N], places in the list of files; unreadable images are left out
    activations: np.ndarray  # [N, features]
    logits: np.ndarray  # [N, outputs]
    classes: np.ndarray  # [N, 2], the winner and the runner-up
    contributions: np.ndarray  # [N, 2, features]
    bias: np.ndarray  # [N, 2]
    peaks: np.ndarray | None = None  # [N, features, 2], x and y from 0 to 1, where each feature fires most
    unfamiliar: np.ndarray | None = None  # [N], true for an image that is out of distribution


class ActivationSource(Protocol):
    def read(self, files: Sequence[Source], *, reasons: bool = False) -> Iterator[Batch]:
        """The images' activations, and the model's own logits. `reasons` adds whatever the head needs."""
        ...

    def maps(self, file: Source) -> tuple[np.ndarray, Box] | None:
        """A heat map for each feature [features, h, w], and the part of the image that they cover."""
        ...


class Head(Protocol):
    @property
    def linear(self) -> Linear | None:
        """The weights, which give the contributions to any class. None if the head is not linear."""
        ...

    def resolve(self, interventions: Mapping[str, float]) -> Edits:
        """The edits for features that are named as users type them. One that cannot be made is an error."""
        ...

    def decide(self, batch: Batch, files: Sequence[Source], edits: Edits) -> Verdicts: ...

    def counterfactual(self, activations: np.ndarray) -> tuple[Edits, int] | None:
        """The fewest edits that change one image's answer, and the new winner."""
        ...


@dataclass(frozen=True)
class Predictor:
    source: ActivationSource
    head: Head

    def predict(
        self, files: Sequence[Source], interventions: Mapping[str, float] | None = None
    ) -> Iterator[Verdicts]:
        edits = self.head.resolve(interventions) if interventions else {}
        for batch in self.source.read(files, reasons=True):
            verdicts = self.head.decide(batch, files, edits)
            if not (np.isfinite(verdicts.logits).all() and np.isfinite(verdicts.activations).all()):
                raise SynsightError(
                    "The model gives NaN or infinity; check its weights, and ingest it again."
                )
            yield verdicts

    def maps(self, file: Source) -> tuple[np.ndarray, Box] | None:
        return self.source.maps(file)


def load_predictor(space: Workspace, model: Model) -> Predictor:
    return import_module(_KINDS[model.kind], __package__).load(space, model)


def linear_verdicts(linear: Linear, batch: Batch, activations: np.ndarray) -> Verdicts:
    """The answers for the batch's own activations or for edited ones, which move the model's own logits."""
    assert batch.logits is not None
    logits = batch.logits
    if activations is not batch.features:
        logits = logits + (activations - batch.features) @ linear.weight.T
    classes = top_two(logits)
    contributions = linear.contributions(activations, classes)
    return Verdicts(
        batch.rows, activations, logits, classes, contributions, linear.bias[classes], batch.peaks
    )
