"""A concept bottleneck model as a source of concept scores and a head. Imports neither torch nor scipy."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...console import some
from ...errors import SynsightError
from ...extract import run
from ...extract.network import Network
from ...extract.photos import Source
from ...extract.pixels import Box
from ...extract.records import Batch
from ...ml.heads import Linear
from ...ml.scenes.counterfactual import smallest_counterfactual
from ...ml.scenes.model import SceneModel
from ..models import Model
from ..predictor import Edits, Predictor, Verdicts, linear_verdicts
from ..workspace import Workspace
from .names import find_concepts
from .storage import scene_model, shown_names


@dataclass(frozen=True)
class ConceptBatch(Batch):
    """Its features are the concept scores."""

    unfamiliar: np.ndarray | None = None  # [N]


@dataclass(frozen=True)
class ConceptSource:
    backbone: Network
    home: Path
    model: SceneModel

    def read(self, files: Sequence[Source], *, reasons: bool = False) -> Iterator[ConceptBatch]:
        model = self.model
        for batch in run.activations(self.backbone, files, self.home):
            scores = model.heads.scores(batch.features).astype(np.float64)
            unfamiliar = model.familiarity.unfamiliar(batch.features)
            yield ConceptBatch(batch.rows, scores, model.logits(scores), None, unfamiliar=unfamiliar)

    def maps(self, file: Source) -> tuple[np.ndarray, Box]:
        """Each concept's head applied to every cell of the backbone's map, less its mean over the image."""
        cells, box = run.maps(self.backbone, file, self.home)  # [channels, h, w]
        weight = self.model.heads.weight.reshape(len(self.backbone.layers), len(cells), -1).sum(axis=0)
        heat = np.tensordot(weight, cells, (0, 0))
        return (heat - heat.mean(axis=(1, 2), keepdims=True)).clip(0), box


@dataclass(frozen=True)
class ConceptHead:
    """A linear head on concept scores. An intervention on a concept is carried through the hierarchy."""

    space: Workspace
    model: SceneModel
    names: Mapping[str, str]  # of the concepts, by id

    @property
    def linear(self) -> Linear:
        return Linear(self.model.weight.T, self.model.bias)

    def decide(self, batch: Batch, files: Sequence[Source], edits: Edits) -> Verdicts:
        assert isinstance(batch, ConceptBatch)
        scores = self.model.heads.hierarchy.correct(batch.features, edits)
        return replace(linear_verdicts(self.linear, batch, scores), unfamiliar=batch.unfamiliar)

    def counterfactual(self, activations: np.ndarray) -> tuple[Edits, int] | None:
        model, hierarchy = self.model, self.model.heads.hierarchy
        edits = smallest_counterfactual(activations, model.weight, model.bias, hierarchy)
        if edits is None:
            return None
        return edits, int(model.logits(hierarchy.correct(activations, edits)).argmax())

    def resolve(self, interventions: Mapping[str, float]) -> Edits:
        concepts, above = self.model.heads.concepts.tolist(), self.model.heads.hierarchy.above
        values: list[tuple[int, float]] = []
        for (text, value), found in zip(
            interventions.items(),
            find_concepts(self.space, list(interventions), concepts, self.names),
            strict=True,
        ):
            if not 0 <= value <= 1:
                raise SynsightError(f"A concept is set to a value from 0 to 1, not {text}={value:g}.")
            if len(found) > 1:
                raise SynsightError(
                    f"{text!r} may be {some(concepts[at] for at in found)}; give one of those."
                )
            values.append((found[0], value))
        for kind, high in values:
            for general, low in values:
                if above[kind, general] and high > low:
                    child, parent = self.names[concepts[kind]], self.names[concepts[general]]
                    raise SynsightError(
                        f"{child}={high:g} contradicts {parent}={low:g}, as one is a kind of the other; "
                        "set only one."
                    )
        return dict(values)


def load(space: Workspace, model: Model) -> Predictor:
    trained = scene_model(model)
    return Predictor(
        ConceptSource(model.network, space.home, trained), ConceptHead(space, trained, shown_names(model))
    )
