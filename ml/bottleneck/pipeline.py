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
from .concepts import Taxonomy
from .familiarity import fit_familiarity
from .hierarchy import Hierarchy
from .layer import ROUGH, Examples, Layer, fit_layer, pulls, thin
from .model import PEOPLE, Heads, Memory, SceneModel
from .precision import halve
from .proposed import ModelLabels, learn_proposed
from .recipes import PAPER_IMAGES, Recipe
from .ridge import fit_ridge
from .table import ImageTable, allowed_reasons

FEWEST_IMAGES = 5  # a concept needs this many training images to get a head
MOST_CONCEPTS = 600
SLACK = 0.1  # an ancestor is redundant if it is in at most this share more images than one of its kinds
LOG_ODDS_SHIFT = 0.5  # added after calibration, as a missed concept misleads more than a doubtful one
REASONS = 20  # the most concepts that a scene of the sparse layer has a weight for
L1, L2 = 0.5, 3.0
_AMPLE = 600  # with fewer examples for each scene, L1 and L2 are scaled down, or the layer is underconfident
SOFT, HARD = 4.0, 2.0  # weights of an image's soft and thresholded scores, relative to an annotation
CORRECTED = 8.0  # the weight of an annotation beside proposed concepts, so that correcting it does no harm
REMEMBERED = 900  # training images whose scores are kept, evenly among the scenes, as negatives for teaching
_FLOOR = 0.3  # weight of an annotation whose scene has no image on disk, relative to the average one
_BLOCK = 4096  # rows that are dense at a time
_FAINT = 0.01  # a lower score is taken for 0 in training, which keeps the inputs sparse


@dataclass(frozen=True)
class Encoding:
    """A backbone's features for every file, and what fine-tuning it produced."""

    features: np.ndarray  # [images, features]
    heads: Layer | None = None  # the concept heads, if they were fine-tuned with the backbone
    network: Any = None  # the fine-tuned network
    proposed: ModelLabels | None = None  # concepts beyond those that people annotated


Encoder = Callable[[ImageTable, np.ndarray], Encoding]  # given training images and their targets


@dataclass(frozen=True)
class Fit:
    model: SceneModel
    encoding: Encoding
    concepts: np.ndarray  # the places in the taxonomy of people's concepts
    examples: Examples


def fit(table: ImageTable, recipe: Recipe, encode: Encoder, seed: int = 0) -> Fit:
    """Learn from every image of `table`, so hold the test images out first."""
    concepts = choose_concepts(table, recipe)
    photos = table.take(table.on_disk & table.annotated)
    encoding = (
        encode(photos, photos.truth(concepts).toarray()) if len(concepts) or not recipe.finetune else None
    )
    if not encoding or not (len(concepts) or encoding.proposed):
        raise SynsightError("No object tells enough training images from the rest; annotate more of them.")
    if encoding.proposed:
        concepts = beside(table.taxonomy, concepts, encoding.proposed)
    heads, scores = learn_heads(table, concepts, recipe, encoding)
    examples = _priced(gather(table, concepts, scores, recipe, heads.hierarchy), heads, encoding)
    allowed = allowed_reasons(heads.concepts, table.scenes, table.barred)
    weight, bias = learn_layer(examples, recipe, heads.hierarchy, allowed)
    labels = table.labels[table.on_disk & table.labelled]
    each = max(3, REMEMBERED // len(table.scenes))
    kept = np.concatenate([np.flatnonzero(labels == scene)[:each] for scene in range(len(table.scenes))])
    memory = Memory(Memory.pack(scores[kept]), labels[kept], len(table.scenes))
    familiarity = fit_familiarity(encoding.features[table.photos[table.on_disk]], seed)
    model = SceneModel(heads, np.array(table.scenes), weight, bias, familiarity, memory)
    return Fit(model, encoding, concepts, examples)


def revisit(model: SceneModel, table: ImageTable, recipe: Recipe, encoding: Encoding) -> Fit:
    """What a stored model's scene layer learnt from, worked out again so that controls can learn from it."""
    heads = model.heads
    concepts = table.taxonomy.places(heads.concepts[heads.labelled_by == PEOPLE].tolist())
    scores = heads.scores(encoding.features[table.photos[table.on_disk & table.labelled]])
    if (concepts < 0).any():  # Objects were linked anew after training, or the heads are another model's.
        concepts = concepts[:0]
    if not recipe.finetune and (len(concepts) or encoding.proposed):
        again, held_out = learn_heads(table, concepts, recipe, encoding)
        _, own, other = np.intersect1d(heads.concepts, again.concepts, return_indices=True)
        scores[:, own] = held_out[:, other]
    return Fit(
        model,
        encoding,
        concepts,
        _priced(gather(table, concepts, scores, recipe, heads.hierarchy), heads, encoding),
    )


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
        wanted = (counts >= fewest(len(shown.labels))) & (counts < len(shown.labels)) & ~taxonomy.vague()
        concepts = taxonomy.prune(counts, wanted, SLACK)
        concepts = np.sort(concepts[np.argsort(-counts[concepts], kind="stable")[:MOST_CONCEPTS]])
    else:
        training = table.take(table.annotated & (table.splits == "train"))
        least = max(1, round(recipe.threshold * len(training.labels) / PAPER_IMAGES))
        used = table.objects.sum(axis=0) > 0
        concepts = taxonomy.prune(taxonomy.breadth(used), training.counts() >= least)
    return concepts


def beside(taxonomy: Taxonomy, concepts: np.ndarray, labels: ModelLabels) -> np.ndarray:
    """People's concepts, without the ancestors that they never named and that have a proposed kind.

    Where their list lacks `stadium`, an image with no listed `structure` may well show one.
    """
    new = (taxonomy.places(labels.concepts.tolist()) < 0) & (
        (labels.values > 0.5).sum(axis=0) >= FEWEST_IMAGES
    )
    above = labels.taxonomy.above[labels.taxonomy.places(labels.concepts[new].tolist())].sum(axis=0) > 0
    open_ended = above[labels.taxonomy.places([taxonomy.ids[concept] for concept in concepts])]
    return concepts[np.isin(concepts, taxonomy.means) | ~open_ended]


def fewest(images: int) -> int:
    """How many of so many images must show a concept for it to get a head."""
    return min(FEWEST_IMAGES, max(2, images // 20))


def learn_heads(
    table: ImageTable, concepts: np.ndarray, recipe: Recipe, encoding: Encoding
) -> tuple[Heads, np.ndarray]:
    """Steps 4 to 6. Also returns the labelled images' scores, which are leave-one-out for ridge heads."""
    shown = table.take(table.on_disk)
    features, taxonomy = encoding.features[shown.photos], table.taxonomy
    names, labelled_by = [taxonomy.ids[concept] for concept in concepts], [PEOPLE] * len(concepts)
    arrays = _annotated_heads(shown, features, concepts, recipe, encoding)
    if labels := encoding.proposed:
        # People's annotations win: a concept that they listed often enough is theirs, even if it was pruned.
        theirs = np.array(taxonomy.ids)[shown.take(shown.annotated).counts() >= FEWEST_IMAGES]
        open_to = replace(labels, values=labels.values * ~np.isin(labels.concepts, [*names, *theirs]))
        more = learn_proposed(shown, features, open_to, fewest(len(features)))
        added = more.weight, more.bias, sigmoid(more.logits), more.evidence
        arrays = [
            np.concatenate(pair, axis=-1, dtype=pair[0].dtype) for pair in zip(arrays, added, strict=True)
        ]
        names += labels.concepts[more.columns].tolist()
        labelled_by += labels.labelled_by[more.columns].tolist()
        taxonomy = labels.taxonomy
    if not names:
        raise SynsightError(
            "No word was found that tells these classes apart; give more images, or your own with --words."
        )
    weight, bias, probabilities, evidence = arrays
    rounded = halve(weight)
    bias += features.mean(axis=0) @ (weight - rounded)
    hierarchy, p = taxonomy.hierarchy(taxonomy.places(names)), verify(evidence[1])[0]
    heads = Heads(
        np.array(names), rounded, bias, hierarchy, recipe.refinement, evidence[0], p, np.array(labelled_by)
    )
    return heads, heads.refine(probabilities[shown.labelled])


def _annotated_heads(
    shown: ImageTable, features: np.ndarray, concepts: np.ndarray, recipe: Recipe, encoding: Encoding
) -> list[np.ndarray]:
    """Weight, bias, the images' probabilities, and AUC with its p-value. Concepts are the last axis."""
    truth = shown.truth(concepts).toarray()
    weight, bias = (
        np.zeros((features.shape[1], len(concepts)), np.float32),
        np.zeros(len(concepts), np.float32),
    )
    probabilities, evidence = np.zeros(truth.shape, np.float32), np.zeros((2, len(concepts)))
    for rows, columns in _vocabularies(shown, truth) if len(concepts) else ():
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
    return [weight, bias, probabilities, evidence]


def gather(
    table: ImageTable, concepts: np.ndarray, scores: np.ndarray, recipe: Recipe, hierarchy: Hierarchy
) -> Examples:
    """What the scene layer learns from. `scores` are those of the labelled images, `concepts` first."""
    shown = table.take(table.on_disk & table.labelled)
    if not recipe.sparse:
        training = shown.splits != "val"
        return Examples(scores[training], shown.labels[training], np.ones(training.sum()), len(table.scenes))

    # Soft scores can leak information that no concept names. So the layer must also be right on the
    # same scores cut to 0 or 1, and on the annotations, whether or not their image is on disk.
    soft, hard = sparse.csr_array(scores * (scores >= _FAINT)), sparse.csr_array(scores > 0.5)
    parts = [(soft, shown.labels, SOFT), (hard, shown.labels, HARD)]
    if len(concepts):
        listed = table.take(table.annotated & table.labelled)
        # Annotations are weighted towards how common each scene is among the images on disk.
        photos, lists = (np.bincount(each.labels, minlength=len(table.scenes)) for each in (shown, listed))
        weights = photos[listed.labels] / lists[listed.labels] + _FLOOR * photos.sum() / max(1, lists.sum())
        truth, weights = listed.truth(concepts), weights * len(weights) / (weights.sum() or 1)
        if len(concepts) < scores.shape[1]:
            truth = _beside_scores(truth, soft, _stand_ins(listed, shown), hierarchy)
            weights *= CORRECTED * listed.on_disk.sum() / max(1, len(weights))
        parts.append((truth, listed.labels, weights))
    inputs, labels, weights = zip(*parts, strict=True)
    weights = np.concatenate([np.broadcast_to(w, len(rows)) for w, rows in zip(weights, labels, strict=True)])
    labels = np.concatenate(labels)
    evened = weights * np.bincount(labels, weights)[labels] ** -recipe.balance
    stacked = sparse.csr_array(sparse.vstack(inputs, dtype=np.float32))
    return Examples(stacked, labels, evened * weights.sum() / evened.sum(), len(table.scenes))


def _stand_ins(listed: ImageTable, shown: ImageTable) -> np.ndarray:
    """For each annotation, a row of `shown`: its own image, else one of its class, else -1."""
    order, sizes = (
        np.argsort(shown.labels, kind="stable"),
        np.bincount(shown.labels, minlength=len(shown.scenes)),
    )
    turn = (np.cumsum(sizes) - sizes)[listed.labels] + np.arange(len(listed.labels)) % sizes[
        listed.labels
    ].clip(1)
    rows = np.where(sizes[listed.labels] > 0, order[turn.clip(max=len(order) - 1)], -1)
    rows[listed.on_disk] = np.flatnonzero(shown.annotated)
    return rows


def _beside_scores(
    truth: sparse.csr_array, scores: sparse.csr_array, rows: np.ndarray, hierarchy: Hierarchy
) -> sparse.csr_array:
    """The `rows` of the scores with people's concepts set to the truth, as an intervention would."""
    blocks = [scores[:0]]
    for start in range(0, len(rows), _BLOCK):
        some, known = rows[start : start + _BLOCK], truth[start : start + _BLOCK].toarray()
        rest = (0, 0), (0, hierarchy.size - known.shape[1])
        own = scores[some].toarray() * (some >= 0)[:, None]
        blocks.append(
            sparse.csr_array(hierarchy.set_to(own, np.pad(known, rest), np.pad(np.ones_like(known), rest)))
        )
    return sparse.csr_array(sparse.vstack(blocks))


def learn_layer(
    examples: Examples, recipe: Recipe, hierarchy: Hierarchy, allowed: np.ndarray | bool = True
) -> Layer:
    """Step 7. In the sparse layer, only the `allowed` [concepts, scenes] weights can be positive."""
    if not recipe.sparse:
        return fit_layer(examples)
    l1, l2 = penalties(examples, hierarchy)
    pull = pulls(examples)
    wanted = (np.abs(pull) > l1[:, None]) & (allowed | (pull < 0))
    weight, bias = thin(
        examples, fit_layer(examples, l1=l1, l2=l2, allowed=wanted, tolerance=ROUGH), REASONS, l2
    )
    return np.where(allowed, weight, weight.clip(max=0)), bias


def penalties(examples: Examples, hierarchy: Hierarchy) -> tuple[np.ndarray, np.ndarray]:
    """L1 and L2 for each concept. A general one pays more, so `stove` is preferred to `appliance`."""
    price = (1 + np.log2(hierarchy.above.sum(axis=0))) * examples.prices
    strength = np.clip(examples.weights.sum() / examples.scenes / _AMPLE, 0.1, 1)
    return L1 * strength * price, L2 * strength * price


def _priced(examples: Examples, heads: Heads, encoding: Encoding) -> Examples:
    return replace(examples, prices=encoding.proposed.prices_of(heads)) if encoding.proposed else examples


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
