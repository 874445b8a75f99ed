"""What explaining needs of a model, of either kind."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..extract.photos import Source
from .models import Model
from .workspace import Workspace


@dataclass(frozen=True)
class Verdicts:
    """A model's answers for N photographs. For both `classes`, logit = bias + contributions.sum()."""

    rows: np.ndarray  # [N], places in the list of sources; unreadable photographs are left out
    activations: np.ndarray  # [N, features]
    logits: np.ndarray  # [N, outputs]
    classes: np.ndarray  # [N, 2], the winner and the runner-up
    contributions: np.ndarray  # [N, 2, features]
    bias: np.ndarray  # [N, 2]
    peaks: np.ndarray | None = None  # [N, features, 2], x and y from 0 to 1, where each feature fires most
    unfamiliar: np.ndarray | None = None  # [N], true for a photograph like none that the model knows


class Predictor(Protocol):
    def predict(self, sources: Sequence[Source], corrections: Mapping[str, float]) -> Iterator[Verdicts]:
        """`corrections` set concepts, named as users type them. One that cannot be set is an error."""
        ...

    def maps(self, source: Source) -> tuple[np.ndarray, tuple[float, float, float, float]]:
        """A heat map for each feature [features, h, w], and the box of the photograph that they cover."""
        ...

    def flip(self, activations: np.ndarray) -> tuple[dict[int, float], int] | None:
        """A smallest change that alters the answer, as new values by feature, and the new winner."""
        ...


def load_predictor(space: Workspace, model: Model) -> Predictor:
    if model.kind == "scenes":
        from .scenes.predictor import load
    else:
        from .features.predictor import load
    return load(space, model)
