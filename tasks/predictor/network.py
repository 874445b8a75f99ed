"""A network as a source of activations and a head."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ...errors import SynsightError
from ...extract import load as networks
from ...extract import run
from ...extract.attribution import splits
from ...extract.images import ImageFile
from ...extract.network import Network
from ...extract.records import Batch
from ...graph.records.models import Model
from ...graph.schema import plain_name
from ...graph.workspace import Workspace
from ...ml.heads import Linear, Verdicts
from . import Edits, HeatMaps, Predictor, linear_verdicts


@dataclass(frozen=True)
class NetworkSource:
    network: Network
    home: Path

    def read(self, files: Sequence[ImageFile], *, reasons: bool = False) -> Iterator[Batch]:
        gradients = reasons and self.network.tail != "linear"
        return run.activations(self.network, files, self.home, reasons=gradients)

    def maps(self, file: ImageFile) -> HeatMaps:
        return HeatMaps(*run.maps(self.network, file, self.home))

    def learnt(self, files: Sequence[ImageFile]) -> None:
        """The network was trained elsewhere."""


@dataclass(frozen=True)
class FeatureHead:
    """A linear head on hidden features, which may be set to any number."""

    space: Workspace
    model: Model
    linear: Linear | None

    def weights(self) -> np.ndarray:
        if self.linear:
            return self.linear.weight
        return networks.effective_weights(self.model.network, self.space.home)

    def resolve(self, interventions: Mapping[str, float]) -> Edits:
        edits: dict[int, float] = {}
        for text, value in interventions.items():
            if not math.isfinite(value):
                raise SynsightError(f"A feature is set to a number, not {text}={value}.")
            for column in self._columns(str(text)):
                if edits.setdefault(column, value) != value:
                    raise SynsightError(f"{self.model.features[column].id} is given two values; keep one.")
        return edits

    def decide(self, batch: Batch, files: Sequence[ImageFile], edits: Edits) -> Verdicts:
        assert self.linear
        activations = batch.features
        if edits:
            activations = activations.copy()
            activations[:, list(edits)] = list(edits.values())
        return linear_verdicts(self.linear, batch, activations)

    def counterfactual(self, activations: np.ndarray) -> None:
        """A hidden feature has no value that means present or absent, so there is nothing to search among."""

    def _columns(self, text: str) -> list[int]:
        """The feature with this id or number, or else all that are named after this concept."""
        features, plain = self.model.features, plain_name(text)
        found = [at for at, each in enumerate(features) if text in (each.id, str(each.index))]
        if len(found) > 1:
            raise SynsightError(f"Several layers have a feature {text}; write it as {features[found[0]].id}.")
        found = found or [at for at, each in enumerate(features) if plain == plain_name(each.name)]
        named = self.space.store.columns("models/features_named", model=self.model.key, name=plain)["columns"]
        if not (found or named):
            raise SynsightError(
                f"{self.model.name!r} has no feature {text!r}; give its number, LAYER/NUMBER, or the concept "
                "that it is named after, as `synsight query features` lists them."
            )
        return sorted({*found, *named})


@dataclass(frozen=True)
class NetworkHead(FeatureHead):
    """Where the weights alone cannot tell what an edit does, the rest of the network is run."""

    def decide(self, batch: Batch, files: Sequence[ImageFile], edits: Edits) -> Verdicts:
        network = self.model.network
        earlier_layer = any(column < network.width - network.layers[-1].width for column in edits)
        if edits and (earlier_layer or not self.linear):
            from ...extract.intervene import intervene

            batch, edits = intervene(network, self.space.home, batch, files, edits), {}
        if self.linear:
            return super().decide(batch, files, edits)
        arrays = (batch.logits, batch.classes, batch.contributions, batch.bias, batch.peaks)
        return Verdicts(batch.rows, batch.features, *arrays)  # pyright: ignore[reportArgumentType]


def load(space: Workspace, model: Model) -> Predictor:
    weights = networks.head(model.network, space.home)
    head = NetworkHead(space, model, Linear(*weights) if weights else None)
    return Predictor(
        NetworkSource(model.network, space.home), head, partial(splits, model.network, space.home)
    )
