"""What a model's features are named after, as the audit and the report use it."""

from dataclasses import dataclass

from ..workspace import Workspace
from .models import Model


@dataclass(frozen=True, slots=True)
class Naming:
    column: int
    concept: str | None  # None: the name is the user's own word for an output, a class or an object
    name: str
    status: str  # verified, untested or refuted
    auc: float | None

    @property
    def verified(self) -> bool:
        return self.status == "verified"


def namings(space: Workspace, model: Model) -> list[Naming]:
    """By feature and then by rank. A refuted name is left out, unless the feature was trained on it."""
    return [Naming(*row) for row in space.store.columns("audit/names", model=model.key)["rows"]]
