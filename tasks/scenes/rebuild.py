"""Train the shipped model again: python -m synsight.tasks.scenes.rebuild ADE20K MINIPLACES."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import SynsightError
from ...extract import load
from ...graph.workspace import Workspace
from ...ml.bottleneck.evaluation import black_box, score_model
from ...ml.bottleneck.file import save
from ...ml.bottleneck.model import SceneModel
from ...ml.bottleneck.pipeline import fit
from ...ml.bottleneck.precision import halve
from ...ml.bottleneck.recipes import DEFAULT
from ...ml.bottleneck.summary import summarise
from ...ml.bottleneck.table import ImageTable
from ...ml.copies import coarsened
from ...ml.regions.vocabulary import shipped_vocabulary
from ...ml.vectors import unit
from .corpus import read
from .names import concept_name
from .ready import CARD, FOLDER
from .seen import listed
from .storage import FILE
from .train import MOST_EPOCHS, encode

RECIPE = replace(DEFAULT, balance=0.5)  # a user's image is not 30 times as likely a bedroom as a temple
FEWEST_IMAGES = 5  # of a scene, for training
SAME = 0.88  # a cosine above which two images are one, at another size or crop
LEVELS = 8  # the fingerprints' rounding, which keeps the package under 2 MB and its thumbnails crude
BITS = 3  # of each head weight's mantissa, for the same reason
SEED = 0


def rebuild(space: Workspace, datasets: list[str], folder: Path = FOLDER) -> dict[str, Any]:
    """Write the model and its card, from data sets in the graph. Returns its figures on their test splits."""
    network = load.backbone()
    corpus, features = read(space, *datasets, label_extra=True).with_features(network, space.home)
    copies = _copies(corpus.table, features)
    table, training = corpus.table, ~copies & (corpus.table.splits != "test")
    sizes = np.bincount(table.labels[training & table.on_disk & table.labelled], minlength=len(table.scenes))
    scenes = [scene for scene, size in zip(table.scenes, sizes, strict=True) if size >= FEWEST_IMAGES]
    corpus = corpus.relabel(scenes, {scene: at for at, scene in enumerate(scenes)})
    settings = {"recipe": RECIPE.name, "backbone": network.architecture, "without": [], "propose": True}

    known = features[table.photos[training & table.on_disk]]
    own, encoding, proposed = encode(space, corpus.take(training), network, known, settings, SEED)
    assert proposed
    # ADE20K's lists are full enough that people's concepts need not give way to the proposed ones.
    encoding = replace(encoding, proposed=replace(proposed.labels, needed=False))
    fitted = fit(own.table, RECIPE, lambda *_: encoding, SEED)
    seen = listed(space, corpus.take(training | copies).sources)
    model = _compact(replace(fitted.model, seen=seen), known)
    test = corpus.table.take(~training & ~copies & table.on_disk & corpus.table.labelled)
    probe = black_box(
        features, corpus.table.take(training & table.on_disk & corpus.table.labelled), test, SEED
    )
    result = score_model(model, features, test, SEED)
    figures = summarise([replace(result, hits=result.hits | {"black box": probe == test.labels})], scenes)
    card = {
        "settings": settings | {"epochs": MOST_EPOCHS},
        "seed": SEED,
        "photographs": int((training & table.on_disk).sum()),
        "network": json.loads(network.to_json()),
        "meanings": {scene: corpus.meanings[scene] for scene in scenes},
        "names": _names(model),
    }
    folder.mkdir(exist_ok=True)
    with (folder / FILE).open("wb") as file:
        save(model, file)
    (folder / CARD).write_text(json.dumps(card, indent=1) + "\n")
    return figures


def _names(model: SceneModel) -> dict[str, str]:
    """The everyday word for each concept that WordNet calls otherwise."""
    vocabulary, concepts = shipped_vocabulary(), set(model.heads.concepts.tolist())
    words = sorted(zip(vocabulary.concepts.tolist(), vocabulary.names.tolist(), strict=True))
    return {each: word for each, word in words if each in concepts and word != concept_name(each)}


def _compact(model: SceneModel, features: np.ndarray) -> SceneModel:
    """With its large arrays rounded, so that they compress. `features` are the training images'."""
    mantissas, exponents = np.frexp(model.heads.weight)
    weight = halve(np.ldexp(np.round(mantissas * 2**BITS) / 2**BITS, exponents))
    bias = model.heads.bias + features.mean(axis=0) @ (model.heads.weight - weight)
    return replace(
        model,
        heads=replace(model.heads, weight=weight, bias=bias),
        memory=replace(model.memory, scores=(np.round(model.memory.scores / 17) * 17).astype(np.uint8)),
        seen=replace(model.seen, fingerprints=coarsened(model.seen.fingerprints, LEVELS)),
    )


def _copies(table: ImageTable, features: np.ndarray) -> np.ndarray:
    """[images]: all but one of each group with nearly equal features, such as crops. A test image stays."""
    rows = np.flatnonzero(table.on_disk)
    rows = rows[np.lexsort((table.annotator[rows], ~table.annotated[rows], table.splits[rows] != "test"))]
    x = unit(features[table.photos[rows]] - features.mean(axis=0))
    copies = np.zeros(len(table.labels), dtype=bool)
    for start in range(0, len(rows), 1024):
        alike = np.tril(x[start : start + 1024] @ x.T > SAME, start - 1)
        copies[rows[start : start + 1024]] = alike.any(axis=1)
    return copies


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    try:
        with Workspace() as workspace:
            print(json.dumps(rebuild(workspace, sys.argv[1:]), indent=1))
    except SynsightError as error:
        sys.exit(str(error))
