"""Choose the few words that cover an image best, and join its segments into a region for each.

Each segment gets a probability for each word. A concept's evidence is its own probability plus its kinds',
so an image that could be any of ten dogs is a dog. A specific concept is worth more than a general one, and
the words are chosen greedily for the area-weighted worth that they add.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.special import softmax

from .segments import MARKS, Segments, unit
from .student import shipped_student
from .vocabulary import PHRASE, SCENE, Vocabulary

# These were chosen on the validation images of benchmarks/reasons.py.
MOST_REGIONS = 8
_TEMPERATURE = 0.025
_CONTEXT = 0.5  # the share of an image's mean embedding that is taken out of each of its segments
_GENERALITY = 0.3  # A concept with n kinds is worth n to the minus this power.
_LEAST_GAIN = 0.01  # in worth times area, for one more word
_LEAST_WORTH = 0.02  # for a segment to be named
_SURE = 0.6  # the probability at which a mark, a scene or a more specific word is believed
_SHARP = 0.01  # the temperature at which SigLIP itself compares a whole image with texts
_FOREIGN = -0.02  # An image is foreign if a foreign kind of picture comes this near to its best word.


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


def name_regions(segments: Segments, vocabulary: Vocabulary) -> Regions:
    whole = vocabulary.vectors @ segments.whole
    foreign = bool(
        (vocabulary.foreign @ segments.whole).max() - whole[vocabulary.roles != PHRASE].max() > _FOREIGN
    )
    evidence = evidence_for(segments, vocabulary)
    allowed = vocabulary.roles == PHRASE if foreign else vocabulary.roles != SCENE
    worth = evidence * (allowed * np.diff(vocabulary.kinds.indptr) ** -_GENERALITY)
    words = _cover(worth, segments.areas)
    for mark, probabilities in zip(MARKS, segments.marks.T, strict=True):
        marked = (probabilities > _SURE) & (not foreign)
        words[marked], evidence[marked, vocabulary.index[mark]] = (
            vocabulary.index[mark],
            probabilities[marked],
        )

    cells, grid, regions = words[segments.grid], np.full(segments.grid.shape, -1, np.int8), []
    found, sizes = np.unique(cells[cells >= 0], return_counts=True)
    for word in found[np.argsort(-sizes, kind="stable")]:
        grid[cells == word] = len(regions)
        regions.append(_region(vocabulary, word, cells == word, evidence[segments.grid, word]))
    return Regions(grid, tuple(regions), None if foreign else _scene(whole, vocabulary), foreign)


def evidence_for(segments: Segments, vocabulary: Vocabulary) -> np.ndarray:
    """[S, C]: the probability that each segment is each concept or a kind of it."""
    own = segments.embeddings - shipped_student().mean
    logits = vocabulary.similarities(unit(own - _CONTEXT * own.mean(0))) / _TEMPERATURE + vocabulary.priors
    logits[:, vocabulary.roles == SCENE] = -np.inf
    return (vocabulary.kinds @ softmax(logits, 1).T).T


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


def _region(vocabulary: Vocabulary, word: int, mask: np.ndarray, scores: np.ndarray) -> Region:
    strength = gaussian_filter(scores * mask, len(mask) / 16, mode="constant") * mask
    y, x = (np.array(np.unravel_index(strength.argmax(), mask.shape)) + 0.5) / len(mask)
    numbers = (round(float(number), 3) for number in (scores[mask].mean(), mask.mean(), x, y))
    return Region(str(vocabulary.concepts[word]), str(vocabulary.names[word]), *numbers)


def _scene(cosines: np.ndarray, vocabulary: Vocabulary) -> Region | None:
    """The most specific scene that the whole image surely is."""
    evidence = vocabulary.kinds @ softmax(cosines / _SHARP + vocabulary.priors / 2)
    sure = np.flatnonzero((evidence > _SURE) & (vocabulary.roles == SCENE))
    if not len(sure):
        return None
    word = sure[evidence[sure].argmin()]
    score = round(float(evidence[word]), 3)
    return Region(str(vocabulary.concepts[word]), str(vocabulary.names[word]), score, 1.0, 0.5, 0.5)
