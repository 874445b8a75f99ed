"""Choose the few words that cover an image best, and join its segments into a region for each.

Each segment gets a probability for each word. A concept's evidence is its own probability plus its kinds',
so an image that could be any of ten dogs is a dog. A specific concept is worth more than a general one, and
the words are chosen greedily for the area-weighted worth that they add. A second look at each whole region,
with the whole image, then makes its word as specific as is sure.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import distance_transform_edt, gaussian_filter, label
from scipy.special import log_softmax, logsumexp, softmax

from ..vectors import unit
from .segments import MARKS, Segments
from .student import shipped_student
from .vocabulary import PHRASE, SCENE, Vocabulary

# These were chosen on the validation images of benchmarks/reasons.py.
MOST_REGIONS = 8
_TEMPERATURE = 0.025
_CONTEXT = 0.5  # the share of an image's mean embedding that is taken out of each of its segments
_GENERALITY = 0.4  # A concept is worth its breadth to the minus this power.
_LEAST_GAIN = 0.015  # in worth times area, for one more word
_LEAST_WORTH = 0.1  # for a segment to be named
_SURE = 0.6  # the probability at which a mark, a scene or a more specific word is believed
_SECOND_LOOK = 0.015  # the temperature for a whole region, whose evidence is firmer than a segment's
_FAMILY = 60  # the most kinds of an ancestor among which a second look may choose another word
_SHARP = 0.01  # the temperature at which SigLIP itself compares a whole image with texts
_FOREIGN, _FOREIGN_SET = -0.005, -0.015  # the foreignness of one image, and the median of a set
_ANIMALS = 0.03  # the temperature at which the whole image says which animals it has
_SPECK = 0.004  # A piece of a region with less of the image than this joins its surroundings.
# What a featureless area can be, besides a user's phrase. With so few rivals, less evidence will do.
_EXPANSES = (
    *("sky.n.01", "cloud.n.02", "fog.n.01", "body_of_water.n.01", "snow.n.02", "sand.n.01", "road.n.01"),
    *("wall.n.01", "ceiling.n.01", "floor.n.01", "door.n.01", "table.n.02"),
)
_EXPANSE_GAIN = 4


@dataclass(frozen=True)
class Region:
    concept: str
    name: str
    score: float  # the mean probability of the concept, with its kinds, over the region
    area: float  # its share of the image
    x: float  # its strongest point, from 0 to 1 in the upright image
    y: float


@dataclass(frozen=True)
class Regions:
    grid: np.ndarray  # int8 [GRID, GRID] over the whole upright image: an index into `regions`, or -1
    regions: tuple[Region, ...]  # the largest first
    scene: Region | None  # a word for the whole image, which has no cells of its own
    foreign: bool  # whether the shipped words do not fit this kind of picture, and were left out

    @property
    def shown(self) -> tuple[Region, ...]:
        return (*self.regions, self.scene) if self.scene else self.regions


def foreignness(images: Sequence[Segments], vocabulary: Vocabulary) -> np.ndarray:
    """How much nearer each is to a foreign kind of picture than to its best shipped word, in cosines."""
    wholes = np.stack([segments.whole for segments in images])
    words = (wholes @ vocabulary.vectors.T)[:, vocabulary.roles != PHRASE]
    return (wholes @ vocabulary.foreign.T).max(1) - words.max(1)


def are_foreign(images: Iterable[Segments], vocabulary: Vocabulary) -> bool:
    """Whether most are foreign. One plain tile could be sky, but not among satellite tiles."""
    images = list(images)
    return bool(images and np.median(foreignness(images, vocabulary)) > _FOREIGN_SET)


def name_all(images: Sequence[Segments], vocabulary: Vocabulary, foreign: bool = False) -> list[Regions]:
    """The regions of a few dozen images, which share each pass over the vocabulary's 20 MB.

    `foreign` leaves the shipped words out, whatever the images look like.
    """
    if not images:
        return []
    foreigns = ((foreignness(images, vocabulary) > _FOREIGN) | foreign).tolist()
    evidences = [
        _first_look(own, vocabulary) for own in _similarities(list(map(_in_context, images)), vocabulary)
    ]
    covers = [
        _cover(evidence * _weights(segments, vocabulary, strange), segments.areas)
        for segments, evidence, strange in zip(images, evidences, foreigns, strict=True)
    ]
    seconds = _similarities(list(map(_region_embeddings, images, covers)), vocabulary)
    wholes = np.stack([segments.whole for segments in images]) @ vocabulary.vectors.T
    named = []
    for segments, strange, evidence, words, second, whole in zip(
        images, foreigns, evidences, covers, seconds, wholes, strict=True
    ):
        if not strange:
            words = _look_again(second, vocabulary, words, evidence)
            for mark, probabilities in zip(MARKS, segments.marks.T, strict=True):
                words[probabilities > _SURE] = vocabulary.index[mark]
                evidence[probabilities > _SURE, vocabulary.index[mark]] = probabilities[probabilities > _SURE]
        grid, regions = _joined(segments, vocabulary, words, evidence)
        named.append(Regions(grid, regions, None if strange else _scene(whole, vocabulary), strange))
    return named


def _joined(
    segments: Segments, vocabulary: Vocabulary, words: np.ndarray, evidence: np.ndarray
) -> tuple[np.ndarray, tuple[Region, ...]]:
    """The grid and the regions, each of all the segments that have one word."""
    cells = _without_specks(words[segments.grid])
    grid, regions = np.full(cells.shape, -1, np.int8), []
    found, sizes = np.unique(cells[cells >= 0], return_counts=True)
    for word in found[np.argsort(-sizes, kind="stable")]:
        grid[cells == word] = len(regions)
        regions.append(_region(vocabulary, word, cells == word, evidence[:, word][segments.grid]))
    return grid, tuple(regions)


def _similarities(embeddings: Sequence[np.ndarray], vocabulary: Vocabulary) -> list[np.ndarray]:
    """[rows, C] for each image's embeddings [rows, D]."""
    ends = np.cumsum([len(own) for own in embeddings])
    return np.split(vocabulary.similarities(unit(np.concatenate(embeddings))), ends[:-1])


def _in_context(segments: Segments) -> np.ndarray:
    """[S + 1, D]: what sets each segment apart within its image, and then the whole image."""
    own, whole = (vectors - shipped_student().mean for vectors in (segments.embeddings, segments.whole))
    return np.vstack([own - _CONTEXT * own.mean(0), whole])


def _first_look(similarities: np.ndarray, vocabulary: Vocabulary) -> np.ndarray:
    """[S, C]: the probability that each segment is each concept or a kind of it."""
    logits = similarities[:-1] / _TEMPERATURE + vocabulary.priors
    # A patch of fur could be any animal's, so the whole image has a say in which it is.
    animals = vocabulary.relatives(vocabulary.index["animal.n.01"], 0)
    among = log_softmax(logits[:, animals] + similarities[-1, animals] / _ANIMALS, 1)
    logits[:, animals] = among + logsumexp(logits[:, animals], 1, keepdims=True)
    return _evidence(logits, vocabulary)


def _weights(segments: Segments, vocabulary: Vocabulary, foreign: bool) -> np.ndarray:
    """[S, C]: what a unit of evidence is worth."""
    phrases, count = vocabulary.roles == PHRASE, len(segments.embeddings)
    allowed = phrases if foreign else vocabulary.roles != SCENE
    weights = np.tile((allowed * vocabulary.breadths**-_GENERALITY).astype(np.float32), (count, 1))
    expanses = phrases.copy()
    for concept in _EXPANSES:
        expanses[vocabulary.relatives(vocabulary.index[concept], 0)] = True
    weights[count - segments.plain :] *= _EXPANSE_GAIN * expanses
    return weights


def _cover(worth: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """[S]: each segment's word among the few that are chosen, or -1."""
    candidates = np.flatnonzero(worth.max(0) > _LEAST_WORTH)
    worth, best, words = worth[:, candidates], np.zeros(len(areas)), np.full(len(areas), -1)
    for _ in range(min(MOST_REGIONS, len(candidates))):
        gains = areas @ (worth - best[:, None]).clip(0)
        if gains.max() < _LEAST_GAIN:
            break
        own = worth[:, gains.argmax()]
        words[own > best.clip(_LEAST_WORTH)], best = candidates[gains.argmax()], np.maximum(best, own)
    return words


def _region_embeddings(segments: Segments, words: np.ndarray) -> np.ndarray:
    """[words, D]: each word's whole region, with more of the whole image the larger it is."""
    chosen, mean = np.unique(words[words >= 0]), shipped_student().mean
    areas = (words == chosen[:, None]) * segments.areas
    whole = np.sqrt(areas.sum(1, keepdims=True)) * unit(segments.whole - mean)
    return unit(areas @ (segments.embeddings - mean)) + whole


def _look_again(
    similarities: np.ndarray, vocabulary: Vocabulary, words: np.ndarray, evidence: np.ndarray
) -> np.ndarray:
    """The words, each replaced by its most specific relative that is sure. That inherits its `evidence`."""
    chosen = np.unique(words[words >= 0])
    second = _evidence(similarities / _SECOND_LOOK + vocabulary.priors / 2, vocabulary)
    second[:, chosen] *= 2  # A word that the image has already needs half the evidence.
    refined = words.copy()
    for word, odds in zip(chosen, second * (vocabulary.roles != SCENE), strict=True):
        relatives = vocabulary.relatives(word, _FAMILY)
        if len(relatives := relatives[odds[relatives] > _SURE]):
            best = relatives[np.lexsort((-odds[relatives], vocabulary.sizes[relatives]))[0]]
            own = words == word
            refined[own], evidence[own, best] = best, evidence[own, word]
    return refined


def _evidence(logits: np.ndarray, vocabulary: Vocabulary) -> np.ndarray:
    return (vocabulary.kinds @ softmax(np.where(vocabulary.roles == SCENE, -np.inf, logits), 1).T).T


def _without_specks(cells: np.ndarray) -> np.ndarray:
    specks = np.zeros(cells.shape, bool)
    for word in np.unique(cells):
        pieces = np.asarray(label(cells == word)[0], int)  # pyright: ignore
        specks |= (pieces > 0) & (np.bincount(pieces.ravel())[pieces] < _SPECK * cells.size)
    rows, columns = np.asarray(distance_transform_edt(specks, return_distances=False, return_indices=True))
    return cells[rows, columns]


def _region(vocabulary: Vocabulary, word: int, mask: np.ndarray, scores: np.ndarray) -> Region:
    strength = gaussian_filter(scores * mask, len(mask) / 16, mode="constant") * mask
    y, x = (np.array(np.unravel_index(strength.argmax(), mask.shape)) + 0.5) / len(mask)
    numbers = (round(float(number), 3) for number in (scores[mask].mean(), mask.mean(), x, y))
    return Region(str(vocabulary.concepts[word]), str(vocabulary.names[word]), *numbers)


def _scene(cosines: np.ndarray, vocabulary: Vocabulary) -> Region | None:
    """The most specific scene that the whole image surely is, from its cosines [C] with the words."""
    logits = cosines / _SHARP + vocabulary.priors / 2
    evidence = vocabulary.kinds @ softmax(logits)
    sure = np.flatnonzero((evidence > _SURE) & (vocabulary.roles == SCENE))
    if not len(sure):
        return None
    word = sure[evidence[sure].argmin()]
    score = round(float(evidence[word]), 3)
    return Region(str(vocabulary.concepts[word]), str(vocabulary.names[word]), score, 1.0, 0.5, 0.5)
