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
from ...ml.copies import coarsened
from ...ml.scenes.file import save
from ...ml.scenes.pipeline import Sight, fit
from ...ml.scenes.recipes import DEFAULT
from ...ml.scenes.study import Study
from ...ml.scenes.summary import summarise
from ...ml.scenes.trial import try_model, with_controls
from ..workspace import Workspace
from .reading import Reading, read, read_taxonomy
from .ready import CARD, FOLDER
from .seen import listed
from .storage import FILE
from .train import MOST_EPOCHS

RECIPE = replace(DEFAULT, balance=0.5)  # a user's photograph is not 30 times as likely a bedroom as a temple
FEWEST_PHOTOS = 5  # of a scene, for training
SAME = 0.88  # a cosine above which two photographs are one, at another size or crop
SUBJECTS = ("structure.n.01", "geological_formation.n.01")
LEVELS = 8  # the fingerprints' rounding, which keeps the package under 2 MB and its thumbnails crude
SEED = 0


def rebuild(space: Workspace, datasets: list[str], folder: Path = FOLDER) -> dict[str, Any]:
    """Write the model and its card, from data sets in the graph. Returns its figures on their test splits."""
    network = load.backbone()
    reading, features = read(space, *datasets, label_extra=True).look(network, space.home)
    study = reading.study
    copies = _copies(study, features)
    training = ~copies & (study.splits != "test")
    sizes = np.bincount(study.labels[training & study.pictured & study.labelled], minlength=len(study.scenes))
    scenes = [scene for scene, size in zip(study.scenes, sizes, strict=True) if size >= FEWEST_PHOTOS]
    reading = _with_subjects(space, reading)
    study = reading.relabel(scenes, {scene: at for at, scene in enumerate(scenes)}).study

    fitted = fit(study.take(training), RECIPE, lambda *_: Sight(features), SEED)
    seen = listed(space, reading.take(training | copies).sources)
    seen = replace(seen, fingerprints=coarsened(seen.fingerprints, LEVELS))
    test = study.take(~training & ~copies & study.pictured & study.labelled)
    trial = try_model(fitted.model, features, test, SEED)
    figures = summarise([with_controls(trial, fitted, study.take(training), test, RECIPE, SEED)], scenes)
    card = {
        "settings": {"recipe": RECIPE.name, "backbone": network.architecture, "without": []}
        | {"epochs": MOST_EPOCHS, "borrowed": False},
        "seed": SEED,
        "photographs": int((training & study.pictured).sum()),
        "network": json.loads(network.to_json()),
        "meanings": {scene: reading.meanings[scene] for scene in scenes},
    }
    folder.mkdir(exist_ok=True)
    with (folder / FILE).open("wb") as file:
        save(replace(fitted.model, seen=seen), file)
    (folder / CARD).write_text(json.dumps(card, indent=1) + "\n")
    return figures


def _with_subjects(space: Workspace, reading: Reading) -> Reading:
    """An outdoor photograph of a temple or a volcano shows one, though its list may say only `building`."""
    study, known = reading.study, reading.study.taxonomy
    subjects = {at: meaning for at, scene in enumerate(study.scenes) if (meaning := reading.meanings[scene])}
    taxonomy = read_taxonomy(space, [*(known.ids[each] for each in known.means), *subjects.values()])
    kinds = np.isin(taxonomy.ids, SUBJECTS)
    things = (taxonomy.above @ kinds)[taxonomy.means[len(known.means) :]]
    sky = study.truth(known.places(["sky.n.01"])).toarray()
    members = (study.labels[:, None] == list(subjects)) & study.annotated[:, None]  # [images, subjects]
    outdoors = (members & sky)[study.splits != "test"].sum(axis=0) > 0.6 * members[
        study.splits != "test"
    ].sum(axis=0)
    objects = sparse.csr_array(sparse.hstack([study.objects, sparse.csr_array(members & things & outdoors)]))
    return replace(reading, study=replace(study, taxonomy=taxonomy, objects=objects))


def _copies(study: Study, features: np.ndarray) -> np.ndarray:
    """[images]: all but one of each photograph that several data sets have. A tested one stays."""
    rows = np.flatnonzero(study.pictured)
    rows = rows[np.lexsort((study.annotator[rows], ~study.annotated[rows], study.splits[rows] != "test"))]
    x = features[study.photos[rows]] - features.mean(axis=0)
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    copies = np.zeros(len(study.labels), dtype=bool)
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
