"""A model at work: a source of activations, and a head that turns them into logits and contributions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Protocol

import numpy as np

from ...errors import SynsightError
from ...extract.attribution import Question, Split
from ...extract.images import ImageFile
from ...extract.pixels import Box
from ...extract.records import Batch
from ...graph.records.models import Model
from ...graph.workspace import Workspace
from ...ml.heads import Linear, Verdicts, top_two

Edits = Mapping[int, float]  # the value that each feature is set to, by its column

# The module that has each kind's `load`. Only the one in use is imported.
_KINDS = {"scenes": ".bottleneck", "network": ".network", "arrays": ".arrays"}


@dataclass(frozen=True)
class HeatMaps:
    values: np.ndarray  # [features, h, w]
    box: Box  # the part of the image that they cover
    presence: np.ndarray | None = None  # [features], how likely each is in the image, where that is known


class ActivationSource(Protocol):
    def read(self, files: Sequence[ImageFile], *, reasons: bool = False) -> Iterator[Batch]:
        """The images' activations, and the model's own logits. `reasons` adds whatever the head needs."""
        ...

    def maps(self, file: ImageFile) -> HeatMaps | None:
        """Where each feature is in an image. None if the source cannot tell."""
        ...

    def learnt(self, files: Sequence[ImageFile]) -> np.ndarray | None:
        """[files], true for those that the model was trained on. None if its training is not known."""
        ...


class Head(Protocol):
    @property
    def linear(self) -> Linear | None:
        """The weights, which give the contributions to any class. None if the head is not linear."""
        ...

    def weights(self) -> np.ndarray:
        """[outputs, features]: a linear head's, or else gradients that stand in for them."""
        ...

    def resolve(self, interventions: Mapping[str, float]) -> Edits:
        """The edits for features that are named as users type them. One that cannot be made is an error."""
        ...

    def decide(self, batch: Batch, files: Sequence[ImageFile], edits: Edits) -> Verdicts: ...

    def counterfactual(self, activations: np.ndarray) -> tuple[Edits, int] | None:
        """The fewest edits that change one image's answer, and the new winner."""
        ...


class Splits(Protocol):
    def __call__(self, questions: Iterable[Question], *, few: bool) -> Iterator[Split | None]:
        """Each image's logits by region. With `few`, starting quickly matters more than throughput."""
        ...


@dataclass(frozen=True)
class Predictor:
    source: ActivationSource
    head: Head
    splits: Splits | None = None  # None for a model that is not explained by regions
    caveat: str = ""  # what its explanations lack, as a sentence
    runs: bool = True  # whether it can read an image that it has not met

    def predict(
        self, files: Sequence[ImageFile], interventions: Mapping[str, float] | None = None
    ) -> Iterator[Verdicts]:
        edits = self.head.resolve(interventions) if interventions else {}
        for batch in self.source.read(files, reasons=True):
            verdicts = self.head.decide(batch, files, edits)
            if not (np.isfinite(verdicts.logits).all() and np.isfinite(verdicts.activations).all()):
                raise SynsightError(
                    "The model gives NaN or infinity; check its weights, and ingest it again."
                )
            yield verdicts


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
