"""What a model's features are named after, as the audit and the report use it."""

from dataclasses import dataclass

from ..workspace import Workspace
from .models import Model


@dataclass(frozen=True, slots=True)
class Naming:
    column: int
    concept: str | None  # None: the name is the user's own word for an output, a class or an object
    name: str
    status: str  # verified, mixed, untested or refuted
    auc: float | None
    # These three are None where no image tested the name, or an earlier release did.
    correlation: float | None = None  # of the feature's whole name, on unseen images
    weight: float | None = None
    share: float | None = None  # of the feature's top unseen images, that show this concept

    @property
    def verified(self) -> bool:
        return self.status == "verified"


def namings(space: Workspace, model: Model) -> list[Naming]:
    """By feature and then by rank. NOT terms are left out, and a refuted one unless the unit learnt it."""
    return [Naming(*row) for row in space.store.columns("features/names", model=model.key)["rows"]]
