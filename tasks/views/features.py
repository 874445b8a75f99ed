"""A model's features, each with what it detects and the images that it fires on."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...errors import SynsightError
from ...graph.workspace import Workspace
from ...ml.overview import TOP
from ...report.chart import FEWEST
from ...results.views import Tile
from .reader import Reader

MOST_FEATURES = 30_000
_SHOWN = 24  # images on a feature's own page


def features(reader: Reader) -> dict[str, Any]:
    """The most used first. They are too many for HTML, so the page's script draws those that are in sight."""
    if not (study := reader.study()):
        return {"features": None}
    model, images, overview = reader.model, study.found.images, study.overview
    (found,) = reader.rows("views/features", model=model.name)
    stored = {column: (names, supports) for column, names, supports in found["features"]}
    order = np.argsort(-overview.use, kind="stable")[:MOST_FEATURES].tolist()
    if len(images) >= FEWEST:
        tops = [[images[row].key for row in overview.top(at)] for at in order]
    else:
        keys = model.feature_keys
        tiles = top_images(reader.space, keys)
        tops = [[tile.key for tile in tiles.get(keys[at], []) if reader.may_show(tile.key)] for at in order]
    rows = [(model.features[at].name, model.features[at].id, *stored[at]) for at in order]
    return {
        "model": model,
        "features": rows,
        "tops": tops,
        "used": bool(images),
        "outputs": [output.name for output in model.outputs],
        "kinds": reader.kinds(name["concept"] for _, _, names, _ in rows for name in names),
    }


def feature(reader: Reader) -> dict[str, Any]:
    model, own = reader.model_name, reader.arguments.get("id", "")
    if not (rows := reader.rows("views/feature", model=model, feature=own)):
        raise SynsightError(f"The model {model!r} has no feature {own!r}.")
    (found,) = rows
    fired = reader.rows("views/feature_images", feature=found["key"], limit=_SHOWN)
    groups = [
        (name["name"], [_marked(row) for row in fired if row["meaning"] == name["key"]])
        for name in found["names"]
        if name["status"] == "mixed"
    ]
    return found | {"tiles": list(map(_marked, fired)), "meanings": [each for each in groups if each[1]]}


def top_images(space: Workspace, keys: Sequence[str]) -> dict[str, list[Tile]]:
    """A few images that each of these features fires on."""
    rows = space.store.rows("views/top_images", keys=list(keys), limit=TOP) if keys else []
    return {row["key"]: list(map(Tile.of, row["tiles"])) for row in rows}


def _marked(row: dict[str, Any]) -> Tile:
    mark = "" if row["x"] is None else f"{row['x']:.3f},{row['y']:.3f}"
    return Tile(key=row["key"], name=row["name"], mark=mark)
