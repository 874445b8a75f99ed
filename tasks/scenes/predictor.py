"""Predictions of a scene model, with their exact reasons. Imports neither torch nor scipy."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...console import some
from ...errors import SynsightError
from ...extract import run
from ...extract.network import Network
from ...extract.photos import Source
from ...extract.pixels import Box
from ...ml.scenes.flip import smallest_flip
from ...ml.scenes.model import SceneModel
from ..models import Model
from ..predictor import Verdicts
from ..workspace import Workspace
from .names import concept_name, find_concepts
from .storage import scene_model


@dataclass(frozen=True)
class ScenePredictor:
    space: Workspace
    network: Network
    model: SceneModel

    def predict(self, sources: Sequence[Source], corrections: Mapping[str, float]) -> Iterator[Verdicts]:
        model, values = self.model, self._values(corrections)
        for batch in run.activations(self.network, sources, self.space.home):
            scores = model.heads.hierarchy.correct(model.heads.scores(batch.features), values)
            logits = scores.astype(np.float64) @ model.weight + model.bias
            classes = np.argsort(-logits, axis=1, kind="stable")[:, :2]
            contributions = scores[:, None].astype(np.float64) * model.weight.T[classes]
            unfamiliar = model.familiarity.unfamiliar(batch.features)
            yield Verdicts(
                batch.rows, scores, logits, classes, contributions, model.bias[classes], None, unfamiliar
            )

    def maps(self, source: Source) -> tuple[np.ndarray, Box]:
        """Each head read at every cell of the backbone's map, less its mean over the photograph."""
        cells, box = run.maps(self.network, source, self.space.home)  # [channels, h, w]
        weight = self.model.heads.weight.reshape(len(self.network.layers), len(cells), -1).sum(axis=0)
        heat = np.tensordot(weight, cells, (0, 0))
        return (heat - heat.mean(axis=(1, 2), keepdims=True)).clip(0), box

    def flip(self, activations: np.ndarray) -> tuple[dict[int, float], int] | None:
        model, hierarchy = self.model, self.model.heads.hierarchy
        changes = smallest_flip(activations, model.weight, model.bias, hierarchy)
        if changes is None:
            return None
        return changes, int(model.logits(hierarchy.correct(activations, changes)).argmax())

    def _values(self, corrections: Mapping[str, float]) -> dict[int, float]:
        """By concept. Corrections that contradict one another are refused."""
        concepts, above = self.model.heads.concepts.tolist(), self.model.heads.hierarchy.above
        values: list[tuple[int, float]] = []
        for (text, value), found in zip(
            corrections.items(), find_concepts(self.space, list(corrections), concepts), strict=True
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
                    child, parent = concept_name(concepts[kind]), concept_name(concepts[general])
                    raise SynsightError(
                        f"{child}={high:g} contradicts {parent}={low:g}, as one is a kind of the other; "
                        "set only one."
                    )
        return dict(values)


def load(space: Workspace, model: Model) -> ScenePredictor:
    return ScenePredictor(space, model.network, scene_model(model))
