"""The experiments of Daniels et al., each a step whose result is plain values."""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.naive_bayes import BernoulliNB, GaussianNB

from ...extract import load
from ...extract.runtime import chosen_precision
from ...ml.bottleneck.evaluation import black_box, from_true_concepts
from ...ml.bottleneck.fewshot import add_scenes
from ...ml.bottleneck.layer import fit_layer
from ...ml.bottleneck.model import Heads
from ...ml.bottleneck.pipeline import Encoding, choose_concepts, fit, gather, learn_heads
from ...ml.bottleneck.recipes import DEFAULT, PAPER, Recipe
from ...ml.bottleneck.table import ImageTable
from ...ml.metrics import average_precision, f1
from ...tasks.scenes.names import concept_name
from ...tasks.scenes.tuning import Tuner
from .data import SHOTS, Data

Result = dict[str, Any]

THRESHOLDS = (25, 50, 100, 200, 400, 800, 1600)
STAGES = {
    "raw": replace(PAPER, calibration="none", refinement="none"),
    "calibrated": replace(PAPER, refinement="none"),
    "refined": PAPER,
}
_DRAWN = 1600  # the threshold of the hierarchy in figure 4
_FOLDS = 10


def annotations(data: Data) -> Result:
    """Experiment 1 and the left of figure 7: scenes from true objects. Also figures 1 and 4."""
    sets = {name: replace(data.annotations, taxonomy=own) for name, own in data.object_sets.items()}
    expanded = sets["expanded"]
    training = expanded.take(expanded.splits == "train")
    drawn = choose_concepts(training, replace(PAPER, threshold=_DRAWN))
    counts = expanded.objects.sum(axis=0)
    return {
        **{name: {k: _from_truth(table, k) for k in (0, *THRESHOLDS)} for name, table in sets.items()},
        "n": int((expanded.splits == "test").sum()),
        "objects": sorted(counts[counts > 0].tolist(), reverse=True),
        "classes": dict(zip(expanded.scenes, np.bincount(expanded.labels).tolist(), strict=True)),
        "hierarchy": {
            "names": [concept_name(expanded.taxonomy.ids[concept]).partition(",")[0] for concept in drawn],
            "objects": np.isin(drawn, expanded.taxonomy.means[counts > 0]).tolist(),
            "edges": expanded.taxonomy.hierarchy(drawn).edges.tolist(),
        },
    }


def end_to_end(data: Data, tuner: Tuner) -> Result:
    """The paper's black box: the same network, fine-tuned straight on the scenes."""
    photos = data.training.table.take(data.training.table.on_disk)
    network = (encoding := tuner(photos, photos.labels)).network
    assert encoding.heads
    answers = (network.features(data.test.sources) @ encoding.heads[0] + encoding.heads[1]).argmax(axis=1)
    return {
        "accuracy": float(np.mean(answers == data.test.table.labels)),
        "few_shot": _few_shot(
            data, _bayes(GaussianNB, network.features(data.unseen.sources), data), tuner.seed
        ),
    }


def recogniser(data: Data, tuner: Tuner, objects: str, thresholds: Sequence[int]) -> Result:
    """Experiments 2 to 6. One network learns the concepts of the lowest threshold, which hold the others'."""
    training, test = (
        replace(each.table, taxonomy=data.object_sets[objects]) for each in (data.training, data.test)
    )
    with _timed() as cost:
        fitted = fit(training, replace(PAPER, threshold=thresholds[0]), tuner, tuner.seed)
    encoding, learnt = fitted.encoding, fitted.concepts
    assert encoding.heads and learnt is not None
    features, unseen = (encoding.network.features(each.sources) for each in (data.test, data.unseen))

    def stage(recipe: Recipe) -> Result:
        assert encoding.heads
        concepts = choose_concepts(training, recipe)
        columns = np.searchsorted(learnt, concepts)
        own = Encoding(encoding.features, (encoding.heads[0][:, columns], encoding.heads[1][columns]))
        heads, scores = learn_heads(training, concepts, recipe, own)
        weight, bias = fit_layer(gather(training, concepts, scores, recipe, heads.hierarchy))
        present = heads.scores(unseen) > 0.5
        few_shot = _few_shot(data, _bayes(BernoulliNB, present, data), tuner.seed)
        return _measure(heads, features, test, concepts, weight, bias) | {"few_shot": few_shot}

    stages = {
        str(threshold): {name: stage(replace(recipe, threshold=threshold)) for name, recipe in STAGES.items()}
        for threshold in thresholds
    }
    return {"cost": cost, **stages}


def default(data: Data, home: Path, seed: int) -> Result:
    """The default on the same images, timed from an empty cache of features."""
    with _timed() as cost, tempfile.TemporaryDirectory() as empty:
        network = load.backbone()
        training, known = data.training.with_features(network, Path(empty))
        fitted = fit(training.table, DEFAULT, lambda *_: Encoding(known), seed)
    (tested, features), (_, others) = (
        data.test.with_features(network, home),
        data.unseen.with_features(network, home),
    )
    model, test, unseen = fitted.model, tested.table, data.unseen.table
    assert fitted.concepts is not None

    def taught(support: np.ndarray) -> np.ndarray:
        lessons = {scene: others[support & (unseen.labels == at)] for at, scene in enumerate(unseen.scenes)}
        return add_scenes(model, lessons).logits(scores)[:, len(model.scenes) :]

    scores = model.heads.scores(others)
    shown = training.table.take(training.table.on_disk)
    answers = black_box(
        np.vstack([known, features]), shown, replace(test, photos=test.photos + len(known)), seed
    )
    return _measure(model.heads, features, test, fitted.concepts, model.weight, model.bias) | {
        "cost": cost,
        "precision": chosen_precision(None),
        "black_box": float(np.mean(answers == test.labels)),
        "few_shot": _few_shot(data, taught, seed),
        "few_shot_bayes": _few_shot(data, _bayes(BernoulliNB, scores > 0.5, data), seed),
    }


def _from_truth(table: ImageTable, threshold: int) -> Result:
    training, test = (table.take(table.splits == split) for split in ("train", "test"))
    concepts = choose_concepts(table, replace(PAPER, threshold=threshold))
    right = from_true_concepts(training, test, concepts) == test.labels
    return {"concepts": len(concepts), "accuracy": float(right.mean())}


def _measure(
    heads: Heads,
    features: np.ndarray,
    test: ImageTable,
    concepts: np.ndarray,
    weight: np.ndarray,
    bias: np.ndarray,
) -> Result:
    probabilities, truth = heads.probabilities(features), test.truth(concepts).toarray()
    scores = heads.refine(probabilities)
    precisions = average_precision(scores, truth)
    # Section 6.5 counts a violation where a child is said to be present and its parent absent.
    violated = heads.hierarchy.violations(probabilities > 0.5)
    involved = np.zeros(truth.shape, dtype=bool)
    images, edges = np.nonzero(violated)
    involved[images[:, None], heads.hierarchy.edges[edges]] = True
    return {
        "concepts": len(concepts),
        "accuracy": float(np.mean((scores @ weight + bias).argmax(axis=1) == test.labels)),
        "map": float(precisions.mean()),
        "precisions": precisions.round(4).tolist(),
        "f1": float(f1(scores, truth).mean()),
        "predictions": truth.size,
        "violations": int(violated.sum()),
        "involved": int(involved.sum()),
        "right_before": int(((probabilities > 0.5) == truth)[involved].sum()),
        "right_after": int(((scores > 0.5) == truth)[involved].sum()),
        "violations_after": int(heads.hierarchy.violations(scores > 0.5).sum()),
    }


# From a mask of support images to scores [images, classes].
Learner = Callable[[np.ndarray], np.ndarray]


def _bayes(kind: Any, features: np.ndarray, data: Data) -> Learner:
    labels = data.unseen.table.labels
    return lambda support: kind().fit(features[support], labels[support]).predict_joint_log_proba(features)


def _few_shot(data: Data, learn: Learner, seed: int) -> Result:
    """Top-k accuracy in each of ten draws of five images a class. Every method gets the same draws."""
    labels, random = data.unseen.table.labels, np.random.default_rng(seed)
    found: Result = {"top1": [], "top3": [], "top5": []}
    for _ in range(_FOLDS if len(data.unseen.table.scenes) > 1 else 0):
        support = np.zeros(len(labels), dtype=bool)
        for label in np.unique(labels):
            support[random.choice(np.flatnonzero(labels == label), SHOTS, replace=False)] = True
        hits = np.argsort(-learn(support), axis=1, kind="stable")[~support] == labels[~support, None]
        for name, folds in found.items():
            folds.append(float(hits[:, : int(name[-1])].any(axis=1).mean()))
    return found


@contextmanager
def _timed() -> Iterator[Result]:
    cost, wall, cpu = {}, time.perf_counter(), time.process_time()
    yield cost
    cost |= {"seconds": time.perf_counter() - wall, "cpu_seconds": time.process_time() - cpu}
