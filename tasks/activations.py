"""A model's activations and logits, as arrays for a user's own analysis."""

from collections.abc import Sequence
from pathlib import Path

from ..extract.records import joined
from ..graph.records.datasets import chosen_files
from ..graph.records.models import load_model
from ..graph.workspace import Workspace
from ..results.explanations import Activations
from .predictor import load_predictor


def activations(space: Workspace, model: str, images: Sequence[Path], dataset: str | None) -> Activations:
    loaded, files = load_model(space, model), chosen_files(space, images, dataset)
    batches = load_predictor(space, loaded).source.read(files)
    rows, values, logits = joined(batches, "rows", "features", "logits")
    return Activations(
        paths=[str(files[row].path) for row in rows],
        features=[feature.id for feature in loaded.features],
        outputs=[output.name for output in loaded.outputs],
        activations=values,
        logits=logits,
    )
