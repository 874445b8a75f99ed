"""The seven steps of section 5.5 of Daniels et al. The first, linking, has been done in the graph."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from ...errors import SynsightError
from ..metrics import separation
from ..verification import verify
from .calibration import platt, sigmoid, soft_f1
from .familiarity import fit_familiarity
from .hierarchy import Hierarchy
from .layer import ROUGH, Examples, Layer, fit_layer, relevant, thin
from .model import Heads, Memory, SceneModel
from .precision import halve
from .recipes import PAPER_IMAGES, Recipe
from .ridge import fit_ridge
from .study import Study

FEWEST_PHOTOS = 5  # that show a concept, for its head to be learnt
MOST_CONCEPTS = 600
SLACK = 0.1  # an ancestor in so few more images than one of its kinds is that kind by another name
LEAN = 0.5  # log odds added to a calibrated score: a missed concept misleads more than a doubtful one
REASONS = 20  # the most concepts that a scene of the sparse layer has a weight for
L1, L2 = 0.5, 3.0
_AMPLE = 600  # examples of a scene; with fewer, those penalties would leave it too unsure
SOFT, HARD = 4.0, 2.0  # how many annotations a photograph's scores count as, whole and cut to 0 or 1
REMEMBERED = 900  # photographs, shared evenly among the scenes, against which a new one is taught
_FLOOR = 0.3  # of its weight is what an annotation keeps where its scene has no photograph
_FAINT = 0.01  # a lower score is taken for 0 in training, which keeps the inputs sparse


@dataclass(frozen=True)
class Sight:
    """What a network makes of the photographs."""

    features: np.ndarray  # [photographs, features]
    heads: Layer | None = None  # where they were fine-tuned with it
    network: Any = None  # the fine-tuned network


See = Callable[[Study, np.ndarray], Sight]  # given training photographs and their targets


@dataclass(frozen=True)
class Fit:
    model: SceneModel
    sight: Sight
    concepts: np.ndarray | None  # places in the taxonomy; None where the heads are borrowed
    examples: Examples


def fit(study: Study, recipe: Recipe, see: See, seed: int = 0) -> Fit:
    """Learn from every image of `study`, so hold the test images out first."""
    concepts = choose_concepts(study, recipe)
    photos = study.take(study.pictured & study.annotated)
    sight = see(photos, photos.truth(concepts).toarray())
    heads, scores = learn_heads(study, concepts, recipe, sight)
    return _finish(study, recipe, sight, heads, scores, concepts, seed)


def fit_on_heads(study: Study, recipe: Recipe, sight: Sight, heads: Heads, seed: int = 0) -> Fit:
    """Only the last step, on another model's concepts: for photographs whose objects nobody listed."""
    scores = heads.scores(sight.features[study.photos[study.pictured & study.labelled]])
    return _finish(study, recipe, sight, heads, scores, None, seed)


def revisit(model: SceneModel, study: Study, recipe: Recipe, features: np.ndarray, borrowed: bool) -> Fit:
    """What a stored model's scene layer learnt from, worked out again so that controls can learn from it."""
    concepts = study.taxonomy.places(model.heads.concepts.tolist())
    if borrowed or (concepts < 0).any():  # the second: objects were linked anew after training
        concepts = None
    if concepts is None or recipe.finetune:
        scores = model.heads.scores(features[study.photos[study.pictured & study.labelled]])
    else:
        scores = learn_heads(study, concepts, recipe, Sight(features))[1]
    return Fit(model, Sight(features), concepts, gather(study, concepts, scores, recipe))


def with_validation(study: Study, recipe: Recipe, seed: int) -> Study:
    """Fine-tuning stops on a val split. Where there is none, an eighth of the labelled images becomes one."""
    if not recipe.finetune or (study.pictured & (study.splits == "val")).any():
        return study
    return replace(study, splits=np.where(study.folds(8, seed) == 0, "val", study.splits))


def choose_concepts(study: Study, recipe: Recipe) -> np.ndarray:
    """Steps 2 and 3: the places in the taxonomy of the concepts that are neither rare nor redundant."""
    taxonomy, shown = study.taxonomy, study.take(study.pictured & study.annotated)
    if recipe.threshold is None:
        counts = shown.counts()
        least = min(FEWEST_PHOTOS, max(2, len(shown.labels) // 20))
        wanted = (counts >= least) & (counts < len(shown.labels)) & ~taxonomy.vague()
        concepts = taxonomy.prune(counts, wanted, SLACK)
        concepts = np.sort(concepts[np.argsort(-counts[concepts], kind="stable")[:MOST_CONCEPTS]])
    else:
        training = study.take(study.annotated & (study.splits == "train"))
        least = max(1, round(recipe.threshold * len(training.labels) / PAPER_IMAGES))
        used = study.objects.sum(axis=0) > 0
        concepts = taxonomy.prune(taxonomy.breadth(used), training.counts() >= least)
    if not len(concepts):
        raise SynsightError(
            f"No object tells {least} or more training photographs from the rest; annotate more of them."
        )
    return concepts


def learn_heads(study: Study, concepts: np.ndarray, recipe: Recipe, sight: Sight) -> tuple[Heads, np.ndarray]:
    """Steps 4 to 6. Also the scores of the labelled photographs, each left out in turn where that is free."""
    shown = study.take(study.pictured)
    features, truth = sight.features[shown.photos], shown.truth(concepts).toarray()
    weight, bias = (
        np.zeros((features.shape[1], len(concepts)), np.float32),
        np.zeros(len(concepts), np.float32),
    )
    chances, evidence = np.zeros(truth.shape, np.float32), np.zeros((2, len(concepts)))
    for rows, columns in _vocabularies(shown, truth):
        if sight.heads is None:
            own_weight, own_bias, held_out = fit_ridge(features[rows], truth[rows][:, columns])
            logits = features @ own_weight + own_bias
            logits[rows] = held_out
        else:
            own_weight, own_bias = sight.heads[0][:, columns], sight.heads[1][columns]
            logits, rows = features @ own_weight + own_bias, rows & (shown.splits == "val")
        slope, offset = _CALIBRATIONS[recipe.calibration](logits[rows], truth[rows][:, columns])
        weight[:, columns], bias[columns] = own_weight * slope, own_bias * slope + offset
        chances[:, columns] = sigmoid(logits * slope + offset)
        evidence[:, columns] = separation(logits[rows], truth[rows][:, columns])
    rounded = halve(weight)
    bias += features.mean(axis=0) @ (weight - rounded)
    names = np.array([study.taxonomy.ids[concept] for concept in concepts])
    hierarchy, p = study.taxonomy.hierarchy(concepts), verify(evidence[1])[0]
    heads = Heads(names, rounded, bias, hierarchy, recipe.refinement, evidence[0], p)
    return heads, heads.refine(chances[shown.labelled])


def gather(study: Study, concepts: np.ndarray | None, scores: np.ndarray, recipe: Recipe) -> Examples:
    """What the scene layer learns from. `scores` are those of the labelled photographs."""
    shown = study.take(study.pictured & study.labelled)
    if not recipe.sparse:
        training = shown.splits != "val"
        return Examples(scores[training], shown.labels[training], np.ones(training.sum()), len(study.scenes))

    # Soft scores alone would let the layer read what no concept names. So it must also be right on the
    # same scores cut to 0 or 1, and on the annotations, with or without a photograph.
    soft, hard = sparse.csr_array(scores * (scores >= _FAINT)), sparse.csr_array(scores > 0.5)
    parts = [(soft, shown.labels, SOFT), (hard, shown.labels, HARD)]
    if concepts is not None:
        listed = study.take(study.annotated & study.labelled)
        # Annotations are weighted towards how common each scene is among the photographs.
        photos, lists = (np.bincount(each.labels, minlength=len(study.scenes)) for each in (shown, listed))
        weights = photos[listed.labels] / lists[listed.labels] + _FLOOR * photos.sum() / max(1, lists.sum())
        parts.append((listed.truth(concepts), listed.labels, weights * len(weights) / (weights.sum() or 1)))
    inputs, labels, weights = zip(*parts, strict=True)
    weights = np.concatenate([np.broadcast_to(w, len(rows)) for w, rows in zip(weights, labels, strict=True)])
    labels = np.concatenate(labels)
    evened = weights * np.bincount(labels, weights)[labels] ** -recipe.balance
    stacked = sparse.csr_array(sparse.vstack(inputs, dtype=np.float32))
    return Examples(stacked, labels, evened * weights.sum() / evened.sum(), len(study.scenes))


def learn_layer(examples: Examples, recipe: Recipe, hierarchy: Hierarchy) -> Layer:
    """Step 7."""
    if not recipe.sparse:
        return fit_layer(examples)
    l1, l2 = penalties(examples, hierarchy)
    rough = fit_layer(examples, l1=l1, l2=l2, allowed=relevant(examples, l1), tolerance=ROUGH)
    return thin(examples, rough, REASONS, l2)


def penalties(examples: Examples, hierarchy: Hierarchy) -> tuple[np.ndarray, np.ndarray]:
    """L1 and L2 for each concept. A general one pays more, so `stove` is preferred to `appliance`."""
    price = 1 + np.log2(hierarchy.above.sum(axis=0))
    strength = np.clip(examples.weights.sum() / examples.scenes / _AMPLE, 0.1, 1)
    return L1 * strength * price, L2 * strength * price


def _finish(
    study: Study,
    recipe: Recipe,
    sight: Sight,
    heads: Heads,
    scores: np.ndarray,
    concepts: np.ndarray | None,
    seed: int,
) -> Fit:
    examples = gather(study, concepts, scores, recipe)
    weight, bias = learn_layer(examples, recipe, heads.hierarchy)
    labels = study.labels[study.pictured & study.labelled]
    each = max(3, REMEMBERED // len(study.scenes))
    kept = np.concatenate([np.flatnonzero(labels == scene)[:each] for scene in range(len(study.scenes))])
    memory = Memory(Memory.pack(scores[kept]), labels[kept], len(study.scenes))
    familiarity = fit_familiarity(sight.features[study.photos[study.pictured]], seed)
    model = SceneModel(heads, np.array(study.scenes), weight, bias, familiarity, memory)
    return Fit(model, sight, concepts, examples)


def _vocabularies(shown: Study, truth: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Masks of photographs and of the concepts that are known for them.

    Where data sets are joined, one that never names a concept does not show that it is absent.
    """
    annotators = np.unique(shown.annotator[shown.annotated])
    named = np.stack([truth[shown.annotator == annotator].any(axis=0) for annotator in annotators], axis=1)
    named |= ~named.any(axis=1, keepdims=True)
    return [
        (np.isin(shown.annotator, annotators[pattern]), (named == pattern).all(axis=1))
        for pattern in np.unique(named, axis=0)
    ]


def _leaning(logits: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    slope, offset = platt(logits, truth)
    return slope, offset + LEAN


_CALIBRATIONS = {"Platt": _leaning, "soft F1": soft_f1, "none": lambda logits, truth: (1.0, 0.0)}
