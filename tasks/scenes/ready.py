"""The scene model that ships with the package."""

import json
from pathlib import Path
from typing import Any

from ...extract.network import Network
from ...graph.records.models import READY, Model, load_model, model_names
from ...graph.records.publish import draft_folder
from ...graph.workspace import Workspace
from ...knowledge.wordnet import has_wordnet
from ...ml.bottleneck.model import SceneModel
from ..ingest_knowledge import ingest_wordnet
from .storage import read_file, store

FOLDER = Path(__file__).parent.parent / "ready"
CARD = "card.json"


def install(space: Workspace) -> Model:
    """Put the model into a graph, with WordNet. A model of that name, perhaps taught since, is kept."""
    if READY in model_names(space):
        return load_model(space, READY)
    if not has_wordnet(space):
        ingest_wordnet(space)
    card = _card()
    with draft_folder(space) as folder:
        model = Model(READY, "scenes", backbone(), [], [], folder, card["settings"], card["seed"])
        return store(space, model, shipped(), card["meanings"], card["names"])


def shipped() -> SceneModel:
    return read_file(FOLDER)


def backbone() -> Network:
    return Network.from_json(json.dumps(_card()["network"]))


def _card() -> dict[str, Any]:
    return json.loads((FOLDER / CARD).read_bytes())
