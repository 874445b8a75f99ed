"""The seven steps of section 5.5 of Daniels et al. The first, linking, has been done in the graph."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from ...errors import SynsightError
from ..metrics import separation
from ..naming.verification import verify
from .calibration import platt, sigmoid, soft_f1
from .familiarity import fit_familiarity
from .hierarchy import Hierarchy
from .layer import ROUGH, Examples, Layer, fit_layer, relevant, thin
from .model import Heads, Memory, SceneModel
from .precision import halve
from .recipes import PAPER_IMAGES, Recipe
from .ridge import fit_ridge
from .table import ImageTable

FEWEST_IMAGES = 5  # a concept needs this many training images to get a head
MOST_CONCEPTS = 600
SLACK = 0.1  # an ancestor is redundant if it is in at most this share more images than one of its kinds
LOG_ODDS_SHIFT = 0.5  # added after calibration, as a missed concept misleads more than a doubtful one
REASONS = 20  # the most concepts that a scene of the sparse layer has a weight for
L1, L2 = 0.5, 3.0
_AMPLE = 600  # with fewer examples for each scene, L1 and L2 are scaled down, or the layer is underconfident
SOFT, HARD = 4.0, 2.0  # weights of an image's soft and thresholded scores, relative to an annotation
REMEMBERED = 900  # training images whose scores are kept, evenly among the scenes, as negatives for teaching
_FLOOR = 0.3  # weight of an annotation whose scene has no image on disk, relative to the average one
_FAINT = 0.01  # a lower score is taken for 0 in training, which keeps the inputs sparse


@dataclass(frozen=True)
class Encoding:
    """A backbone's features for every file, and what fine-tuning it produced."""

    features: np.ndarray  # [images, features]
    heads: Layer | None = None  # the concept heads, if they were fine-tuned with the backbone
    network: Any = None  # the fine-tuned network


Encoder = Callable[[ImageTable, np.ndarray], Encoding]  # given training images and their targets


@dataclass(frozen=True)
class Fit:
    model: SceneModel
    encoding: Encoding
    concepts: np.ndarray | None  # places in the taxonomy; None where the heads are borrowed
    examples: Examples


def fit(table: ImageTable, recipe: Recipe, encode: Encoder, seed: int = 0) -> Fit:
    """Learn from every image of `table`, so hold the test images out first."""
    concepts = choose_concepts(table, recipe)
    photos = table.take(table.on_disk & table.annotated)
    encoding = encode(photos, photos.truth(concepts).toarray())
    heads, scores = learn_heads(table, concepts, recipe, encoding)
    return _finish(table, recipe, encoding, heads, scores, concepts, seed)


def fit_on_heads(table: ImageTable, recipe: Recipe, encoding: Encoding, heads: Heads, seed: int = 0) -> Fit:
    """Only the last step, on another model's concepts: for images whose objects nobody listed."""
    scores = heads.scores(encoding.features[table.photos[table.on_disk & table.labelled]])
    return _finish(table, recipe, encoding, heads, scores, None, seed)


def revisit(
    model: SceneModel, table: ImageTable, recipe: Recipe, features: np.ndarray, borrowed: bool
) -> Fit:
    """What a stored model's scene layer learnt from, worked out again so that controls can learn from it."""
    concepts = table.taxonomy.places(model.heads.concepts.tolist())
    if borrowed or (concepts < 0).any():  # the second: objects were linked anew after training
        concepts = None
    if concepts is None or recipe.finetune:
        scores = model.heads.scores(features[table.photos[table.on_disk & table.labelled]])
    else:
        scores = learn_heads(table, concepts, recipe, Encoding(features))[1]
    return Fit(model, Encoding(features), concepts, gather(table, concepts, scores, recipe))


def with_validation(table: ImageTable, recipe: Recipe, seed: int) -> ImageTable:
    """Fine-tuning stops on a val split. Where there is none, an eighth of the labelled images becomes one."""
    if not recipe.finetune or (table.on_disk & (table.splits == "val")).any():
        return table
    return replace(table, splits=np.where(table.folds(8, seed) == 0, "val", table.splits))


def choose_concepts(table: ImageTable, recipe: Recipe) -> np.ndarray:
    """Steps 2 and 3: the places in the taxonomy of the concepts that are neither rare nor redundant."""
    taxonomy, shown = table.taxonomy, table.take(table.on_disk & table.annotated)
    if recipe.threshold is None:
        counts = shown.counts()
        least = min(FEWEST_IMAGES, max(2, len(shown.labels) // 20))
        wanted = (counts >= least) & (counts < len(shown.labels)) & ~taxonomy.vague()
        concepts = taxonomy.prune(counts, wanted, SLACK)
        concepts = np.sort(concepts[np.argsort(-counts[concepts], kind="stable")[:MOST_CONCEPTS]])
    else:
        training = table.take(table.annotated & (table.splits == "train"))
        least = max(1, round(recipe.threshold * len(training.labels) / PAPER_IMAGES))
        used = table.objects.sum(axis=0) > 0
        concepts = taxonomy.prune(taxonomy.breadth(used), training.counts() >= least)
    if not len(concepts):
        raise SynsightError(
            f"No object tells {least} or more training images from the rest; annotate more of them."
        )
    return concepts


def learn_heads(
    table: ImageTable, concepts: np.ndarray, recipe: Recipe, encoding: Encoding
) -> tuple[Heads, np.ndarray]:
    """Steps 4 to 6. Also returns the labelled images' scores, which are leave-one-out for ridge heads."""
    shown = table.take(table.on_disk)
    features, truth = encoding.features[shown.photos], shown.truth(concepts).toarray()
    weight, bias = (
        np.zeros((features.shape[1], len(concepts)), np.float32),
        np.zeros(len(concepts), np.float32),
    )
    probabilities, evidence = np.zeros(truth.shape, np.float32), np.zeros((2, len(concepts)))
    for rows, columns in _vocabularies(shown, truth):
        if encoding.heads is None:
            own_weight, own_bias, held_out = fit_ridge(features[rows], truth[rows][:, columns])
            logits = features @ own_weight + own_bias
            logits[rows] = held_out
        else:
            own_weight, own_bias = encoding.heads[0][:, columns], encoding.heads[1][columns]
            logits, rows = features @ own_weight + own_bias, rows & (shown.splits == "val")
        slope, offset = _CALIBRATIONS[recipe.calibration](logits[rows], truth[rows][:, columns])
        weight[:, columns], bias[columns] = own_weight * slope, own_bias * slope + offset
        probabilities[:, columns] = sigmoid(logits * slope + offset)
        evidence[:, columns] = separation(logits[rows], truth[rows][:, columns])
    rounded = halve(weight)
    bias += features.mean(axis=0) @ (weight - rounded)
    names = np.array([table.taxonomy.ids[concept] for concept in concepts])
    hierarchy, p = table.taxonomy.hierarchy(concepts), verify(evidence[1])[0]
    heads = Heads(names, rounded, bias, hierarchy, recipe.refinement, evidence[0], p)
    return heads, heads.refine(probabilities[shown.labelled])


def gather(table: ImageTable, concepts: np.ndarray | None, scores: np.ndarray, recipe: Recipe) -> Examples:
    """What the scene layer learns from. `scores` are those of the labelled images."""
    shown = table.take(table.on_disk & table.labelled)
    if not recipe.sparse:
        training = shown.splits != "val"
        return Examples(scores[training], shown.labels[training], np.ones(training.sum()), len(table.scenes))

    # Soft scores can leak information that no concept names. So the layer must also be right on the
    # same scores cut to 0 or 1, and on the annotations, whether or not their image is on disk.
    soft, hard = sparse.csr_array(scores * (scores >= _FAINT)), sparse.csr_array(scores > 0.5)
    parts = [(soft, shown.labels, SOFT), (hard, shown.labels, HARD)]
    if concepts is not None:
        listed = table.take(table.annotated & table.labelled)
        # Annotations are weighted towards how common each scene is among the images on disk.
        photos, lists = (np.bincount(each.labels, minlength=len(table.scenes)) for each in (shown, listed))
        weights = photos[listed.labels] / lists[listed.labels] + _FLOOR * photos.sum() / max(1, lists.sum())
        parts.append((listed.truth(concepts), listed.labels, weights * len(weights) / (weights.sum() or 1)))
    inputs, labels, weights = zip(*parts, strict=True)
    weights = np.concatenate([np.broadcast_to(w, len(rows)) for w, rows in zip(weights, labels, strict=True)])
    labels = np.concatenate(labels)
    evened = weights * np.bincount(labels, weights)[labels] ** -recipe.balance
    stacked = sparse.csr_array(sparse.vstack(inputs, dtype=np.float32))
    return Examples(stacked, labels, evened * weights.sum() / evened.sum(), len(table.scenes))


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
    table: ImageTable,
    recipe: Recipe,
    encoding: Encoding,
    heads: Heads,
    scores: np.ndarray,
    concepts: np.ndarray | None,
    seed: int,
) -> Fit:
    examples = gather(table, concepts, scores, recipe)
    weight, bias = learn_layer(examples, recipe, heads.hierarchy)
    labels = table.labels[table.on_disk & table.labelled]
    each = max(3, REMEMBERED // len(table.scenes))
    kept = np.concatenate([np.flatnonzero(labels == scene)[:each] for scene in range(len(table.scenes))])
    memory = Memory(Memory.pack(scores[kept]), labels[kept], len(table.scenes))
    familiarity = fit_familiarity(encoding.features[table.photos[table.on_disk]], seed)
    model = SceneModel(heads, np.array(table.scenes), weight, bias, familiarity, memory)
    return Fit(model, encoding, concepts, examples)


def _vocabularies(shown: ImageTable, truth: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Masks of images and of the concepts that are known for them.

    Where data sets are joined, one that never names a concept does not show that it is absent.
    """
    annotators = np.unique(shown.annotator[shown.annotated])
    named = np.stack([truth[shown.annotator == annotator].any(axis=0) for annotator in annotators], axis=1)
    named |= ~named.any(axis=1, keepdims=True)
    return [
        (np.isin(shown.annotator, annotators[pattern]), (named == pattern).all(axis=1))
        for pattern in np.unique(named, axis=0)
    ]


def _shifted_platt(logits: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    slope, offset = platt(logits, truth)
    return slope, offset + LOG_ODDS_SHIFT


_CALIBRATIONS = {"Platt": _shifted_platt, "soft F1": soft_f1, "none": lambda logits, truth: (1.0, 0.0)}
