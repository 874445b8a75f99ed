"""A scene model's file, and its nodes."""

import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...errors import SynsightError
from ...graph.change import Edges
from ...graph.records.models import Feature, Model, Output
from ...graph.schema import concept_key
from ...graph.workspace import Workspace
from ...ml.bottleneck.file import load, save
from ...ml.bottleneck.model import SceneModel
from .names import UNLINKED, concept_name

FILE = "scenes.npz"
LAYER = "concepts"


def read_file(folder: Path) -> SceneModel:
    try:
        with (folder / FILE).open("rb") as file:
            return load(file)
    except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile, zlib.error) as error:
        raise SynsightError(
            f"{folder / FILE} is missing or damaged; restore it from a backup, or train the model again."
        ) from error


def shown_names(model: Model) -> dict[str, str]:
    """The name of each concept of a stored model, by the concept's id."""
    return {feature.id.removeprefix(f"{LAYER}/"): feature.name for feature in model.features}


def scene_model(model: Model) -> SceneModel:
    if not model.bottleneck:
        raise SynsightError(f"{model.name!r} is no scene model; make one with `synsight train scenes`.")
    return read_file(model.folder)


def store(
    space: Workspace,
    model: Model,
    trained: SceneModel,
    meanings: Mapping[str, str | None],
    own_words: Mapping[str, str] | None = None,
) -> Model:
    """Publish `trained` as `model`, whose folder is a draft and whose features and outputs are set here.

    `meanings` has each scene's synset, and `own_words` the names that concepts have in place of WordNet's.
    A `model` that was loaded from the graph replaces only the run that it was loaded from.
    """
    from ...graph.records.publish import publish
    from ...ml.naming.verification import VERIFIED, statuses

    with (model.folder / FILE).open("wb") as file:
        save(trained, file)
    heads, concepts = trained.heads, trained.heads.concepts.tolist()
    names = [(own_words or {}).get(concept) or concept_name(concept) for concept in concepts]
    model = replace(
        model,
        features=[Feature(f"{LAYER}/{own}", LAYER, at, names[at]) for at, own in enumerate(concepts)],
        outputs=[Output(scene, scene, meanings.get(scene)) for scene in trained.scenes.tolist()],
    )
    features, outputs = model.feature_keys, model.output_keys
    linked = [at for at, concept in enumerate(concepts) if not concept.startswith(UNLINKED)]
    p = heads.p[linked]
    status = statuses(p)
    evidence = {
        "auc": heads.auc[linked].round(4).tolist(),
        "p": p.tolist(),
        "verified": (status == VERIFIED).tolist(),
        "status": status.tolist(),
        "rank": [1] * len(linked),
    }
    starts, ends = np.nonzero(trained.weight)
    weights = {"weight": trained.weight[starts, ends].tolist()}
    edges = [
        Edges(
            "DETECTS",
            "model",
            [features[at] for at in linked],
            [concept_key(concepts[at]) for at in linked],
            evidence,
        ),
        Edges("SUPPORTS", "model", [features[at] for at in starts], [outputs[at] for at in ends], weights),
    ]
    return publish(
        space,
        model,
        edges,
        {"labelled_by": heads.labelled_by.tolist()},
        weights=trained.weight.T,
        replaces=model.run or None,
    )
