"""Heads for the concepts that a model labelled. Only those that can be recognised and that matter stay."""

from dataclasses import dataclass, replace

import numpy as np

from ..metrics import separation
from .calibration import platt
from .concepts import Taxonomy
from .labelling import label_relative
from .model import MODEL, PEOPLE, Heads
from .ridge import fit_ridge
from .table import ImageTable

MOST_PROPOSED = 400
_RECOGNISED = 0.8  # the AUC that a head must reach on images that it did not learn from
_TELLING = 0.05  # the share of a concept's variance that must lie between classes, beyond chance
_SHIFT = 1.0  # added to the log odds, as the labeller misses more than people do
_LEAKY = 3  # the price of people's concepts where they do not suffice
_ALIKE = 0.95  # Above this correlation the labeller does not tell two words apart, so the later one goes.


@dataclass(frozen=True)
class ModelLabels:
    """What a text-image model says of some of the files."""

    concepts: np.ndarray  # [concepts] of text, the preferred ones first
    photos: np.ndarray  # [rows]: places in the list of files
    values: np.ndarray  # [rows, concepts]: soft labels
    labelled_by: np.ndarray  # [concepts] of text
    prices: np.ndarray  # [concepts]: more for a word that is less often right, so a surer one is used first
    asked: np.ndarray  # [concepts] bool: the user's own, which need not tell classes apart
    taxonomy: Taxonomy  # has these concepts and those that people annotated
    random: np.ndarray  # [rows, words]: the fit of words drawn at random, as a control
    needed: bool = True  # whether the annotated objects, if any, fail to tell the classes apart

    def prices_of(self, heads: Heads) -> np.ndarray:
        """Where objects do not tell the classes apart, a layer that leans on them lives off leaks."""
        own = dict(zip(self.concepts.tolist(), self.prices, strict=True))
        prices = [own.get(concept, 1) for concept in heads.concepts.tolist()]
        return np.where(heads.labelled_by == PEOPLE, _LEAKY if self.needed else 1, prices)

    def of_random_words(self, like: np.ndarray) -> "ModelLabels":
        """As many random words as the concepts `like`, and each true of as many images as one of those."""
        rates = (self.values[:, np.isin(self.concepts, like)] > 0.5).mean(axis=0)[: self.random.shape[1]]
        ids = [f"random {at}" for at in range(len(rates))]
        return replace(
            self,
            concepts=np.array(ids),
            values=label_relative(self.random[:, : len(ids)], rates),
            labelled_by=np.full(len(ids), MODEL),
            prices=np.ones(len(ids)),
            asked=np.ones(len(ids), bool),
            taxonomy=Taxonomy.of(ids, {}),
        )


@dataclass(frozen=True)
class ProposedHeads:
    columns: np.ndarray  # [concepts]: places in the labels
    weight: np.ndarray  # [features, concepts]
    bias: np.ndarray  # [concepts]
    logits: np.ndarray  # [images, concepts], leave-one-out where the image had labels
    evidence: np.ndarray  # [2, concepts]: AUC and p-value


def learn_proposed(shown: ImageTable, features: np.ndarray, labels: ModelLabels, least: int) -> ProposedHeads:
    """`features` are those of the images `shown`. A concept needs `least` images with it, and without."""
    rows = np.flatnonzero(np.isin(shown.photos, labels.photos))
    values = labels.values[np.searchsorted(labels.photos, shown.photos[rows])]
    counts = (values > 0.5).sum(axis=0)
    columns = np.flatnonzero((counts >= least) & (counts <= len(rows) - least))
    values, asked = values[:, columns], labels.asked[columns]
    weight, bias, held_out = fit_ridge(features[rows], values)
    evidence, telling = separation(held_out, values > 0.5), _between_classes(held_out, shown.labels[rows])

    kept = _distinct(values, asked | ((evidence[0] >= _RECOGNISED) & (telling >= _TELLING)), asked)
    kept = np.sort(kept[np.argsort(-(telling + asked)[kept], kind="stable")[:MOST_PROPOSED]])
    slope, offset = platt(held_out[:, kept], values[:, kept] > 0.5)
    offset += _SHIFT
    weight, bias = weight[:, kept] * slope, bias[kept] * slope + offset
    logits = features @ weight + bias
    logits[rows] = held_out[:, kept] * slope + offset
    return ProposedHeads(columns[kept], weight, bias, logits, evidence[:, kept])


def _between_classes(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """[concepts]: the share of variance that the class accounts for (adjusted R squared)."""
    scores, (_, places, sizes) = (
        scores[labels >= 0],
        np.unique(labels[labels >= 0], return_inverse=True, return_counts=True),
    )
    means = (places == np.arange(len(sizes))[:, None]) @ scores / sizes[:, None]
    within = np.square(scores - means[places]).sum(axis=0) / max(1, len(scores) - len(sizes))
    return 1 - within / (scores.var(axis=0) + 1e-12)


def _distinct(values: np.ndarray, wanted: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """The wanted columns, without each that repeats an earlier one."""
    standard = (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-9)
    alike, kept = standard.T @ standard / len(values) > _ALIKE, np.zeros(len(wanted), bool)
    for column in np.flatnonzero(wanted):
        kept[column] = asked[column] or not (alike[column] & kept).any()
    return np.flatnonzero(kept)
