"""Measure a model of either kind."""

from typing import Any

from ..errors import SynsightError
from .models import load_model
from .workspace import Workspace


def evaluate(
    space: Workspace, model: str, dataset: str | None = None, *, folds: int | None = None
) -> dict[str, Any]:
    """A scene model's accuracy and the truth of its reasons, or a network's alignment and names."""
    if load_model(space, model).kind == "scenes":
        from .scenes.evaluate import evaluate_scenes

        return evaluate_scenes(space, model, dataset, folds=folds)
    if folds:
        raise SynsightError(
            f"Only a scene model can be cross-validated, and {model!r} is a network; drop --folds."
        )
    from .features.evaluate import evaluate_network

    return evaluate_network(space, model, dataset)
