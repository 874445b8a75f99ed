"""What training asks of its own images: whether the annotated objects suffice, and whether the words fit.

Leave-one-out scores stand in for held-out images, so no head is trained twice.
"""

from dataclasses import dataclass, replace

import numpy as np

from .evaluation import from_true_concepts
from .layer import thin
from .pipeline import Encoding, choose_concepts, gather, learn_heads, learn_layer, penalties
from .recipes import Recipe
from .ridge import fit_ridge
from .table import ImageTable, allowed_reasons

_FOLDS = 3
_IMAGES, _LISTS = 3000, 20_000  # the most images, and annotations, that a check reads
_CLASSES = 30  # the most that the words are tried on
_SHORTFALL = 0.05  # how far the annotated objects may trail a black box


@dataclass(frozen=True)
class WordFit:
    """Accuracies on a third of the training images, with five concepts a class. Each is a share of `n`."""

    words: float
    random_words: float
    black_box: float
    n: int


def objects_suffice(table: ImageTable, features: np.ndarray, recipe: Recipe) -> bool:
    """False if a black box is clearly ahead of a classifier that is told which objects each image has."""
    concepts, shown = choose_concepts(table, recipe), _sample(table)
    tested = shown.take(shown.annotated & (np.arange(len(shown.labels)) % _FOLDS == 0))
    training = table.take(table.annotated & table.labelled & ~np.isin(table.photos, tested.photos))
    if not (len(concepts) and len(tested.labels) and len(training.labels)):
        return bool(len(concepts))
    told = from_true_concepts(training.take(np.arange(min(_LISTS, len(training.labels)))), tested, concepts)
    probe = _probe(shown, features)[np.isin(shown.photos, tested.photos)]
    lead = (probe == tested.labels).astype(int) - (told == tested.labels)
    return bool(lead.mean() - 2 * lead.std() / len(lead) ** 0.5 <= _SHORTFALL)


def fit_of_words(table: ImageTable, encoding: Encoding, used: np.ndarray, recipe: Recipe) -> WordFit | None:
    """Set the concepts `used` beside as many random words, and a black box. None with too few images."""
    labels = encoding.proposed
    assert labels
    shown = _sample(table.take(np.isin(table.photos, labels.photos))).unannotated()
    classes = np.sort(np.argsort(-np.bincount(shown.labels), kind="stable")[:_CLASSES])
    shown = shown.take(np.isin(shown.labels, classes))
    shown = replace(
        shown, scenes=tuple(shown.scenes[at] for at in classes), labels=np.searchsorted(classes, shown.labels)
    )
    held_out, none = np.zeros(len(shown.labels), bool), np.zeros(0, int)
    held_out[np.argsort(shown.labels, kind="stable")[::_FOLDS]] = True
    if held_out.sum() < 30:
        return None

    def five(own: Encoding) -> float:
        heads, scores = learn_heads(shown, none, recipe, own)
        examples = gather(shown.take(~held_out), none, scores[~held_out], recipe, heads.hierarchy)
        layer = learn_layer(
            examples, recipe, heads.hierarchy, allowed_reasons(heads.concepts, shown.scenes, shown.barred)
        )
        weight, bias = thin(examples, layer, 5, penalties(examples, heads.hierarchy)[1])
        return float(((scores[held_out] @ weight + bias).argmax(axis=1) == shown.labels[held_out]).mean())

    probe = (_probe(shown, encoding.features) == shown.labels)[held_out].mean()
    random = replace(encoding, proposed=labels.of_random_words(used))
    return WordFit(five(encoding), five(random), float(probe), int(held_out.sum()))


def _sample(table: ImageTable) -> ImageTable:
    return table.take(np.flatnonzero(table.on_disk & table.labelled)[:_IMAGES])


def _probe(shown: ImageTable, features: np.ndarray) -> np.ndarray:
    """Each image's class by a ridge classifier on the features of all the others."""
    return fit_ridge(features[shown.photos], shown.labels[:, None] == np.arange(len(shown.scenes)))[2].argmax(
        axis=1
    )
