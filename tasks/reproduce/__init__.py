"""The papers' experiments, run through the product's own pipeline."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from ...errors import SynsightError, check_seed

if TYPE_CHECKING:
    from ..workspace import Workspace

Paper = Literal["daniels", "liu", "dbp15k"]


def reproduce(
    space: "Workspace",
    paper: Paper,
    data: str | Path,
    out: str | Path | None = None,
    *,
    seed: int = 0,
    epochs: int | None = None,
) -> dict[str, Any]:
    """Tables of published, paper's recipe and default results, and the paths of the figures."""
    if paper not in get_args(Paper):
        raise SynsightError(f"There is no paper {paper!r}; choose from {', '.join(get_args(Paper))}.")
    check_seed(seed)
    if epochs is not None and epochs < 1:
        raise SynsightError("Give at least 1 epoch.")
    data = Path(data).resolve()
    if not data.is_dir():
        raise SynsightError(f"{data} is not a folder; give the folder of the data with --data.")
    out = Path(out) if out else space.home / "reproduce" / paper / data.name
    settings: dict[str, Any] = {"seed": seed} | ({"epochs": epochs} if epochs else {})
    if paper == "dbp15k":
        from . import dbp15k

        return dbp15k.reproduce(data, out, **settings)
    if paper == "daniels":
        from . import daniels

        return daniels.reproduce(space, data, out, **settings)
    from . import liu

    return liu.reproduce(space, data, out, **settings)
