"""Ask an image classifier why, in Cypher."""

from typing import TYPE_CHECKING, Any

from .errors import SynsightError

if TYPE_CHECKING:
    from .tasks.api import Synsight

__all__ = ["Synsight", "SynsightError"]


def __getattr__(name: str) -> Any:
    """The class is imported on first use, so that `synsight --help` does not wait for Neo4j's driver."""
    if name != "Synsight":
        raise AttributeError(f"module 'synsight' has no attribute {name!r}")
    from .tasks.api import Synsight

    return Synsight
