"""How accurate and how true a bottleneck of proposed concepts is, beside pytorch-concepts on the same labels.

python benchmarks/proposed_concepts.py DATA [cub eurosat miniplaces ade20k]

It uses the graph and caches of SYNSIGHT_HOME, and ingests a data set that the graph lacks.
"""

import csv
import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scene_training import alternative
from sklearn.metrics import roc_auc_score

from synsight.graph.workspace import Workspace
from synsight.knowledge.proposals import kinds_of
from synsight.knowledge.wordnet import load_lexicon
from synsight.ml.bottleneck.evaluation import score_model, with_controls
from synsight.ml.bottleneck.model import PEOPLE, SceneModel
from synsight.ml.bottleneck.pipeline import Fit
from synsight.ml.bottleneck.summary import summarise
from synsight.ml.bottleneck.table import ImageTable
from synsight.tasks.api import Synsight
from synsight.tasks.scenes.corpus import Corpus, read
from synsight.tasks.scenes.train import prepare

SOURCES = {
    "cub": "cub/images",
    "eurosat": "eurosat",
    "miniplaces": "miniplaces/labels.csv",
    "ade20k": "ade20k",
}
SHOWN = ("n", "baseline", "accuracy", "interval", "corrected")
# CUB's name for each part. Its attributes only score; nothing learns from them.
PARTS = {"plumage": "primary", "wings": "wing", "head": "crown", "neck": "nape", "tail": "upper_tail"}


def measure(space: Workspace, data: Path, name: str, corpus: Corpus) -> dict[str, Any]:
    if name == "ade20k":
        corpus = _sixteen_classes(corpus.take(corpus.table.on_disk), data)
    listed = corpus.table
    if name == "ade20k":  # Training sees no annotation.
        corpus = replace(corpus, table=replace(listed.unannotated(), objects=listed.objects.multiply(False)))
    settings = {"recipe": "default", "backbone": None, "without": [], "propose": None}
    own, trainer = prepare(space, corpus.training(), name, settings, 0)
    fitted = trainer.fit(own.table)

    rows = (listed.splits == "test") & listed.labelled & listed.on_disk
    tested = replace(corpus, table=listed).take(rows)
    tested = tested.relabel(own.table.scenes, {scene: at for at, scene in enumerate(own.table.scenes)})
    tested, features = tested.take(tested.table.labelled).with_features(trainer.backbone, space.home)
    test = replace(tested.table, photos=tested.table.photos + len(own.sources))
    fitted = replace(
        fitted, encoding=replace(fitted.encoding, features=np.vstack([fitted.encoding.features, features]))
    )
    result = score_model(fitted.model, fitted.encoding.features, test, 0)
    figures = summarise([with_controls(result, fitted, own.table, test, trainer.recipe, 0)], test.scenes)
    found = {key: value for key, value in figures.items() if key in SHOWN or key.endswith("_accuracy")}
    found["concepts"] = len(fitted.model.heads.concepts)
    if name == "cub":
        found |= _against_attributes(fitted.model, features, test, data)
    if name == "ade20k":
        found |= _against_objects(space, fitted.model, features, test)
    return found | {"pytorch_concepts_accuracy": _alternative(fitted, own.table, test)}


def _sixteen_classes(corpus: Corpus, data: Path) -> Corpus:
    """Those of Daniels et al. The other images stay, with no class."""
    names = {name for file in (data / "ade20k/daniels").glob("*.txt") for name in file.read_text().split()}
    pairs = zip(corpus.table.labels, corpus.sources, strict=True)
    scenes = sorted(
        {corpus.table.scenes[label] for label, file in pairs if file.path.name in names and label >= 0}
    )
    return corpus.relabel(scenes, {scene: at for at, scene in enumerate(scenes)})


def _strongest(model: SceneModel, features: np.ndarray) -> np.ndarray:
    """[images, 3]: the concepts that add most to each answer."""
    scores = model.heads.scores(features)
    return np.argsort(-scores * model.weight.T[model.logits(scores).argmax(axis=1)], axis=1)[:, :3]


def _against_attributes(
    model: SceneModel, features: np.ndarray, test: ImageTable, data: Path
) -> dict[str, Any]:
    """A species has an attribute if half of the people saw it."""
    with (data / "cub/class_attributes.csv").open() as file:
        table = {row["class"]: row for row in csv.DictReader(file)}
    shares, scores = {}, model.heads.scores(features)
    for at, concept in enumerate(model.heads.concepts.tolist()):
        look, _, part = concept.removeprefix("phrase/").replace("gray", "grey").rpartition(" ")
        for key in (f"has_{PARTS.get(part, part)}_{kind}::{look}" for kind in ("color", "pattern")):
            if key in table["Cardinal"]:
                shares[at] = np.array([float(table[scene][key]) for scene in test.scenes])[test.labels]
    aucs = [
        roc_auc_score(own >= 50, scores[:, at]) for at, own in shares.items() if 0 < (own >= 50).mean() < 1
    ]
    reasons = [(row, at) for row, own in enumerate(_strongest(model, features)) for at in own if at in shares]
    return {
        "attributes": len(aucs),
        "attribute_auc": np.mean(aucs),
        "attribute_auc_deviation": np.std(aucs),
        "reasons_with_attribute": len(reasons) / 3 / len(features),
        "of_those_a_quarter_of_people_saw": np.mean([shares[at][row] >= 25 for row, at in reasons]),
    }


def _against_objects(
    space: Workspace, model: SceneModel, features: np.ndarray, test: ImageTable
) -> dict[str, Any]:
    """Confirmed as in reasons.py: listed, or one IS_A step away and with at most 500 kinds."""
    lexicon, ids = load_lexicon(space), np.array(test.taxonomy.ids)
    listed = [set(ids[test.taxonomy.means[row]].tolist()) for row in test.objects.toarray()]
    reasons = model.heads.concepts[_strongest(model, features)].tolist()

    def near(concept: str) -> set[str]:
        narrow = lexicon.get(concept) and len(kinds_of(lexicon, [concept])) <= 500
        return (
            {concept, *lexicon[concept].parents, *lexicon.children.get(concept, ())} if narrow else {concept}
        )

    def confirmed(objects: list[set[str]], meant: Any) -> np.ndarray:
        return np.array(
            [
                np.mean([bool(meant(each) & own) for each in three])
                for three, own in zip(reasons, objects, strict=True)
            ]
        )

    shares = confirmed(listed, near)
    return {
        "confirmed": shares.mean(),
        "confirmed_error": shares.std() / len(shares) ** 0.5,
        "confirmed_exactly": confirmed(listed, lambda each: {each}).mean(),
        "confirmed_by_another_image": confirmed(listed[1:] + listed[:1], near).mean(),
    }


def _alternative(fitted: Fit, training: ImageTable, test: ImageTable) -> float:
    """On the same features, concepts and labels. An eighth of the training images tells it when to stop."""
    labels, heads = fitted.encoding.proposed, fitted.model.heads
    assert labels
    shown = training.take(np.isin(training.photos, labels.photos))
    proposed = labels.values[:, np.isin(labels.concepts, heads.concepts[heads.labelled_by != PEOPLE])] > 0.5
    truth = np.hstack([shown.truth(fitted.concepts).toarray(), proposed])
    splits = np.where(shown.labelled, np.where(shown.folds(8, 0) == 0, "val", "train"), "extra")
    arrays = {
        "features": fitted.encoding.features[np.r_[shown.photos, test.photos]],
        "truth": np.pad(truth, ((0, len(test.labels)), (0, 0))),
        "labels": np.r_[shown.labels, test.labels],
        "splits": np.r_[splits, ["test"] * len(test.labels)],
    }
    return alternative(arrays)["accuracy"]


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    folder = Path(sys.argv[1])
    with Synsight() as graph:
        for each in sys.argv[2:] or SOURCES:
            if each not in (graph.status().datasets or ()):
                (graph.ingest_ade20k if each == "ade20k" else graph.ingest_images)(
                    folder / SOURCES[each], each
                )
            print(each, json.dumps(measure(graph, folder, each, read(graph, each))), flush=True)
