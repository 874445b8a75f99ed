"""Train the shipped model again: python -m synsight.tasks.scenes.rebuild ADE20K MINIPLACES."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from ...errors import SynsightError
from ...extract import load
from ...graph.workspace import Workspace
from ...ml.bottleneck.evaluation import score_model, with_controls
from ...ml.bottleneck.file import save
from ...ml.bottleneck.pipeline import Encoding, fit
from ...ml.bottleneck.recipes import DEFAULT
from ...ml.bottleneck.summary import summarise
from ...ml.bottleneck.table import ImageTable
from ...ml.copies import coarsened
from .corpus import Corpus, read, read_taxonomy
from .ready import CARD, FOLDER
from .seen import listed
from .storage import FILE
from .train import MOST_EPOCHS

RECIPE = replace(DEFAULT, balance=0.5)  # a user's image is not 30 times as likely a bedroom as a temple
FEWEST_IMAGES = 5  # of a scene, for training
SAME = 0.88  # a cosine above which two images are one, at another size or crop
SUBJECTS = ("structure.n.01", "geological_formation.n.01")
LEVELS = 8  # the fingerprints' rounding, which keeps the package under 2 MB and its thumbnails crude
SEED = 0


def rebuild(space: Workspace, datasets: list[str], folder: Path = FOLDER) -> dict[str, Any]:
    """Write the model and its card, from data sets in the graph. Returns its figures on their test splits."""
    network = load.backbone()
    corpus, features = read(space, *datasets, label_extra=True).with_features(network, space.home)
    table = corpus.table
    copies = _copies(table, features)
    training = ~copies & (table.splits != "test")
    sizes = np.bincount(table.labels[training & table.on_disk & table.labelled], minlength=len(table.scenes))
    scenes = [scene for scene, size in zip(table.scenes, sizes, strict=True) if size >= FEWEST_IMAGES]
    corpus = _with_subjects(space, corpus)
    table = corpus.relabel(scenes, {scene: at for at, scene in enumerate(scenes)}).table

    fitted = fit(table.take(training), RECIPE, lambda *_: Encoding(features), SEED)
    seen = listed(space, corpus.take(training | copies).sources)
    seen = replace(seen, fingerprints=coarsened(seen.fingerprints, LEVELS))
    test = table.take(~training & ~copies & table.on_disk & table.labelled)
    result = score_model(fitted.model, features, test, SEED)
    figures = summarise([with_controls(result, fitted, table.take(training), test, RECIPE, SEED)], scenes)
    card = {
        "settings": {"recipe": RECIPE.name, "backbone": network.architecture, "without": []}
        | {"epochs": MOST_EPOCHS, "propose": False},
        "seed": SEED,
        "photographs": int((training & table.on_disk).sum()),
        "network": json.loads(network.to_json()),
        "meanings": {scene: corpus.meanings[scene] for scene in scenes},
    }
    folder.mkdir(exist_ok=True)
    with (folder / FILE).open("wb") as file:
        save(replace(fitted.model, seen=seen), file)
    (folder / CARD).write_text(json.dumps(card, indent=1) + "\n")
    return figures


def _with_subjects(space: Workspace, corpus: Corpus) -> Corpus:
    """An outdoor image of a temple or a volcano shows one, though its list may say only `building`."""
    table, known = corpus.table, corpus.table.taxonomy
    subjects = {at: meaning for at, scene in enumerate(table.scenes) if (meaning := corpus.meanings[scene])}
    taxonomy = read_taxonomy(space, [*(known.ids[each] for each in known.means), *subjects.values()])
    kinds = np.isin(taxonomy.ids, SUBJECTS)
    things = (taxonomy.above @ kinds)[taxonomy.means[len(known.means) :]]
    sky = table.truth(known.places(["sky.n.01"])).toarray()
    members = (table.labels[:, None] == list(subjects)) & table.annotated[:, None]  # [images, subjects]
    outdoors = (members & sky)[table.splits != "test"].sum(axis=0) > 0.6 * members[
        table.splits != "test"
    ].sum(axis=0)
    objects = sparse.csr_array(sparse.hstack([table.objects, sparse.csr_array(members & things & outdoors)]))
    return replace(corpus, table=replace(table, taxonomy=taxonomy, objects=objects))


def _copies(table: ImageTable, features: np.ndarray) -> np.ndarray:
    """[images]: all but one of each group with nearly equal features, such as crops. A test image stays."""
    rows = np.flatnonzero(table.on_disk)
    rows = rows[np.lexsort((table.annotator[rows], ~table.annotated[rows], table.splits[rows] != "test"))]
    x = features[table.photos[rows]] - features.mean(axis=0)
    x /= np.linalg.norm(x, axis=1, keepdims=True)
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
