"""A concept bottleneck model as a source of concept scores and a head. Imports neither torch nor scipy."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core.progress import some
from ...errors import SynsightError
from ...extract import run
from ...extract.images import ImageFile
from ...extract.records import Batch
from ...graph.records.models import Model
from ...graph.workspace import Workspace
from ...ml.bottleneck.counterfactual import smallest_counterfactual
from ...ml.bottleneck.model import SceneModel
from ...ml.heads import Linear, Verdicts
from ..scenes.names import find_concepts
from ..scenes.storage import scene_model, shown_names
from . import Edits, HeatMaps, Predictor, linear_verdicts


@dataclass(frozen=True)
class ConceptBatch(Batch):
    """Its features are the concept scores."""

    unfamiliar: np.ndarray | None = None  # [N]


@dataclass(frozen=True)
class ConceptSource:
    space: Workspace
    stored: Model
    model: SceneModel

    def read(self, files: Sequence[ImageFile], *, reasons: bool = False) -> Iterator[ConceptBatch]:
        model = self.model
        for batch in run.activations(self.stored.network, files, self.space.home):
            scores = model.heads.scores(batch.features).astype(np.float64)
            unfamiliar = model.familiarity.unfamiliar(batch.features)
            yield ConceptBatch(batch.rows, scores, model.logits(scores), None, unfamiliar=unfamiliar)

    def maps(self, file: ImageFile) -> HeatMaps:
        """Each concept's head applied to every cell of the backbone's map, less its mean over the image."""
        cells, box = run.maps(self.stored.network, file, self.space.home)  # [channels, h, w]
        weight = self.model.heads.weight.reshape(len(self.stored.network.layers), len(cells), -1).sum(axis=0)
        heat = np.tensordot(weight, cells, (0, 0))
        (batch,) = self.read([file])
        return HeatMaps((heat - heat.mean(axis=(1, 2), keepdims=True)).clip(0), box, batch.features[0])

    def learnt(self, files: Sequence[ImageFile]) -> np.ndarray:
        from ..scenes.seen import learnt_from

        return learnt_from(self.space, self.stored, files)


@dataclass(frozen=True)
class ConceptHead:
    """A linear head on concept scores. An intervention on a concept is carried through the hierarchy."""

    space: Workspace
    model: SceneModel
    names: Mapping[str, str]  # of the concepts, by id

    @property
    def linear(self) -> Linear:
        return Linear(self.model.weight.T, self.model.bias)

    def weights(self) -> np.ndarray:
        return self.linear.weight

    def decide(self, batch: Batch, files: Sequence[ImageFile], edits: Edits) -> Verdicts:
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
    return Predictor(ConceptSource(space, model, trained), ConceptHead(space, trained, shown_names(model)))
