"""A network's predictions, in the shape that explaining takes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...errors import SynsightError
from ...extract import run
from ...extract.network import Network
from ...extract.photos import Source
from ...extract.pixels import Box
from ..models import Model
from ..predictor import Verdicts
from ..workspace import Workspace


@dataclass(frozen=True)
class NetworkPredictor:
    network: Network
    home: Path

    def predict(self, sources: Sequence[Source], corrections: Mapping[str, float]) -> Iterator[Verdicts]:
        if corrections:
            raise SynsightError("Only a scene model's concepts can be set; leave out --set for a network.")
        for batch in run.activations(self.network, sources, self.home, reasons=True):
            arrays = (batch.logits, batch.classes, batch.contributions, batch.bias, batch.peaks)
            yield Verdicts(batch.rows, batch.features, *arrays)  # pyright: ignore[reportArgumentType]

    def maps(self, source: Source) -> tuple[np.ndarray, Box]:
        return run.maps(self.network, source, self.home)

    def flip(self, activations: np.ndarray) -> None:
        """A hidden feature has no value that means present or absent, so there is nothing to set it to."""


def load(space: Workspace, model: Model) -> NetworkPredictor:
    return NetworkPredictor(model.network, space.home)
