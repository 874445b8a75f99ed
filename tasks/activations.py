"""A model's activations and logits, as arrays for a user's own analysis."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..errors import SynsightError
from ..graph.records.datasets import chosen_files
from ..graph.records.models import load_model
from ..graph.workspace import Workspace
from ..results.explanations import Activations
from .predictor import load_predictor


def activations(space: Workspace, model: str, images: Sequence[Path], dataset: str | None) -> Activations:
    loaded, files = load_model(space, model), chosen_files(space, images, dataset)
    batches = [(b.rows, b.features, b.logits) for b in load_predictor(space, loaded).source.read(files)]
    if not batches:
        raise SynsightError("No image could be read; check the files named above.")
    rows, values, logits = map(np.concatenate, zip(*batches, strict=True))
    return Activations(
        paths=[str(files[row].path) for row in rows],
        features=[feature.id for feature in loaded.features],
        outputs=[output.name for output in loaded.outputs],
        activations=values,
        logits=logits,
    )
