"""The edges from features to outputs: all of them in a file, and each output's strongest in the graph."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...errors import SynsightError
from ..change import Edges
from ..workspace import Workspace
from .arrays import load_arrays, save_arrays
from .models import Model, load_model

STRONGEST = 32  # edges of each output that the graph holds


@dataclass(frozen=True)
class Wiring:
    strengths: np.ndarray  # [C, F]: correlations, gradient times activation, or the head's weights
    agreement: np.ndarray  # [C, C], correlations between logits; [C, 0] without a probe
    mean: np.ndarray  # [F], over the probe; 0 without one
    deviation: np.ndarray  # [F], over the probe; 1 without one, and 0 for a constant feature

    def save(self, folder: Path) -> None:
        arrays = {
            "strengths": self.strengths,
            "agreement": self.agreement,
            "mean": self.mean,
            "deviation": self.deviation,
        }
        save_arrays(folder, {name: array.astype(np.float32) for name, array in arrays.items()})

    def standardise(self, features: np.ndarray) -> np.ndarray:
        return (features - self.mean) / np.where(self.deviation > 0, self.deviation, np.float32(np.inf))


def load_network(space: Workspace, name: str) -> Model:
    model = load_model(space, name)
    if model.bottleneck:
        raise SynsightError(
            f"{name!r} is a scene model, whose features are concepts already; add a network with "
            "`synsight ingest model`."
        )
    return model


def supports(model: Model, strengths: np.ndarray, properties: Mapping[str, np.ndarray]) -> Edges:
    outputs, features = _strongest(strengths)
    feature_keys, output_keys = model.feature_keys, model.output_keys
    return Edges(
        "SUPPORTS",
        "model",
        [feature_keys[at] for at in features],
        [output_keys[at] for at in outputs],
        {name: _known(values[outputs, features]) for name, values in properties.items()},
    )


def _known(values: np.ndarray) -> list[float | None]:
    return [None if math.isnan(value) else value for value in values.tolist()]


def load_wiring(space: Workspace, model: Model) -> Wiring:
    """The file's edges, with those in the graph as a user has since changed, added or deleted them."""
    strengths, agreement, mean, deviation = load_arrays(
        model.folder, ("strengths", "agreement", "mean", "deviation")
    )
    wiring = Wiring(strengths, agreement, mean, deviation)
    read = "correlation" if model.settings["edges"] == "correlation" else "weight"
    found = space.store.columns("features/supports", model=model.key, property=read)
    wiring.strengths[_strongest(wiring.strengths)] = 0
    wiring.strengths[found["outputs"], found["features"]] = np.nan_to_num(
        found["strengths"], posinf=0, neginf=0
    )
    return wiring


def _strongest(strengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The outputs and features of each output's strongest positive edges."""
    outputs, features = [], []
    for output, row in enumerate(strengths):
        least = np.partition(row, -STRONGEST)[-STRONGEST] if len(row) > STRONGEST else 0
        strong = np.flatnonzero((row > 0) & (row >= least))[:STRONGEST]
        outputs.append(np.full(len(strong), output))
        features.append(strong)
    return np.concatenate(outputs), np.concatenate(features)
