"""The papers' experiments, run through the product's own pipeline."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from ..errors import SynsightError, check_seed
from ..results.evaluations import Reproduction

if TYPE_CHECKING:
    from ..graph.workspace import Workspace

Paper = Literal["daniels", "liu", "dbp15k"]


def reproduce(
    space: "Workspace",
    paper: Paper,
    data: str | Path,
    out: str | Path | None = None,
    *,
    seed: int = 0,
    epochs: int | None = None,
) -> Reproduction:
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
    run = import_module(f".{paper}.run", __package__)  # Each paper needs other slow imports.
    graph = () if paper == "dbp15k" else (space,)
    return Reproduction.of(run.reproduce(*graph, data, out, **settings))
