"""A concept's place in the hierarchy, and all that is under it."""

from typing import Any

from ...graph.schema import concept_key, model_key
from ...knowledge.lookup import Lookup
from ...results.views import Tile
from .features import top_images
from .query import pictured
from .reader import Reader

_SHOWN, _KINDS, _CLASSES = 12, 60, 60


def concept(reader: Reader) -> dict[str, Any]:
    """The concept with this `id`, or the sense of a `word` that the model or the labels use most."""
    store, word, senses = reader.space.store, reader.arguments.get("word"), []
    if word:
        senses = Lookup(store).resolve([{"name": "word", "type": "word"}], {"word": word})["word"]
    own = _sense(reader, senses) if word else reader.arguments.get("id", "")
    own = Lookup(store).resolve([{"name": "id", "type": "concept"}], {"id": own})["id"][0]
    (found,) = reader.rows("views/concept", concept=own, limit=_KINDS)
    above = store.rows("views/ancestors", key=concept_key(own))
    content = found | {
        "ancestors": above[0]["ancestors"] if above else [],
        "senses": [row for row in store.rows("library/senses", word=senses) if row["concept"] != own],
        "images": [Tile.of(row) for row in reader.rows("views/concept_images", concept=own, limit=_SHOWN)],
    }
    if not reader.models:
        return content
    about = {"model": reader.model_name, "concept": own}
    classes = reader.rows("views/concept_classes", **about)
    features = reader.rows("views/concept_features", **about)
    tops = top_images(reader.space, [row["key"] for row in features[:_SHOWN]])
    outputs = [row["index"] for row in classes]
    errors = reader.rows("views/class_errors", model=reader.model_name, classes=outputs, limit=_SHOWN)
    content |= {
        "classes": classes[:_CLASSES],
        "class_count": len(classes),
        "features": [row | {"tiles": tops.get(row["key"], [])} for row in features[:_SHOWN]],
        "feature_count": len(features),
        "errors": [Tile.of(row) for row in errors],
        "resting": None,
    }
    if reader.waits():  # This looks at the reasons of every error.
        about |= {"concept": [own], "dataset": None, "limit": _SHOWN}
        rows = reader.rows("library/concept-errors", **about)
        content["resting"] = pictured(reader, ["image", "prediction", "label", "reason"], rows, about)
    return content


def _sense(reader: Reader, senses: list[str]) -> str:
    """The first sense that the model has a class or a feature under; else the commonest."""
    if len(senses) == 1 or not reader.models:
        return senses[0]
    asked = [{"id": sense, "word": reader.arguments["word"].lower()} for sense in senses]
    uses = reader.space.store.rows("library/find/uses", senses=asked, scope=model_key(reader.model_name))
    return max(uses, key=lambda row: (row["uses"], row["named"]))["id"]
