"""The first page: what the graph holds."""

from typing import Any

from ...results.views import Tile
from .reader import Reader

_SHOWN = 6  # images of each data set


def home(reader: Reader) -> dict[str, Any]:
    datasets = reader.rows("views/datasets", limit=_SHOWN)
    return {
        "models": reader.rows("library/models"),
        "datasets": [row | {"tiles": list(map(Tile.of, row["tiles"]))} for row in datasets],
    }
