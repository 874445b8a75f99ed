"""Group the segments of some images into things, and name them. No label takes part.

Segments are grouped by their embeddings and named afterwards. So sea, lake and ocean are one thing, and an
object that gets another word in each image is one too.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.ndimage import label
from scipy.spatial.distance import squareform
from scipy.special import softmax

from ..regions.segments import MARKS, Segments
from ..regions.student import shipped_student
from ..regions.vocabulary import SCENE, Vocabulary
from ..vectors import unit

TEXT, WATERMARK, BORDER = PICTURE_MARKS = MARKS[:3]  # Blur is measured on the whole image, as a look.
_ALIKE = 0.3  # the least mean cosine between the segments of two groups that are joined
_MEMBER = 0.35  # the least cosine between a segment and the centre of its group
_MOST_SEGMENTS = 3000  # that are clustered; the others then join the nearest group
_TEMPERATURE, _SHARP = 0.025, 0.015  # for a segment, and for close-ups, whose evidence is firmer
_WORDS = 6  # that are kept for a segment
_SURE = 0.5  # the probability at which a segment's own word overrules its group
_NAMED = 0.25  # the probability from which a group has a word, and can be joined to others by it
_SYNONYMS = 0.7  # the cosine of their words' probabilities from which two groups are one thing
_RELATED = 0.1  # the least cosine between the embeddings of a name and of its near-synonyms
_GENERALITY = 0.5  # A name is worth its number of kinds to the minus this power.


@dataclass(frozen=True)
class Reading:
    """One image's segments, with words."""

    grid: np.ndarray  # [GRID, GRID]: the segment of each cell
    areas: np.ndarray  # [S]
    vectors: np.ndarray  # [S, D]: unit embeddings, less what all images and half of what this one's share
    words: np.ndarray  # [S, _WORDS]: the likeliest words of the vocabulary, the best first
    probabilities: np.ndarray  # [S, _WORDS]


def read(segments: Segments, vocabulary: Vocabulary, allowed: np.ndarray) -> Reading:
    """`allowed` [C] says which words count. The others still compete, so that a poor word names nothing."""
    own = segments.embeddings - shipped_student().mean
    vectors = unit(own - own.mean(0) / 2)
    logits = vocabulary.similarities(vectors) / _TEMPERATURE + vocabulary.priors
    probabilities = softmax(np.where(vocabulary.roles == SCENE, -np.inf, logits), 1) * allowed
    text, watermark, border = segments.marks.T[:3]
    probabilities *= (1 - text - watermark - border).clip(0)[:, None]
    # Text and watermarks are hard to tell apart, so the likelier takes the probability of both.
    written = np.where(text >= watermark, vocabulary.index[TEXT], vocabulary.index[WATERMARK])
    probabilities[np.arange(len(vectors)), written] += text + watermark
    probabilities[:, vocabulary.index[BORDER]] += border
    best = np.argpartition(-probabilities, _WORDS, axis=1)[:, :_WORDS]
    best = np.take_along_axis(best, np.argsort(-np.take_along_axis(probabilities, best, 1), axis=1), 1)
    return Reading(segments.grid, segments.areas, vectors, best, np.take_along_axis(probabilities, best, 1))


@dataclass(frozen=True)
class Things:
    centres: np.ndarray  # [groups, D]
    owners: np.ndarray  # [groups]: the thing that each group belongs to
    by_word: np.ndarray  # [C]: the thing that a word stands for, or -1

    def __len__(self) -> int:
        return int(self.owners.max()) + 1

    def find(self, image: Reading) -> np.ndarray:
        """[S]: the thing that each segment is, or -1."""
        cosines = image.vectors @ self.centres.T
        found = np.where(cosines.max(1) >= _MEMBER, self.owners[cosines.argmax(1)], -1)
        named = np.where(image.probabilities[:, 0] >= _SURE, self.by_word[image.words[:, 0]], -1)
        return np.where(named >= 0, named, found)


def group(images: Sequence[Reading], vocabulary: Vocabulary) -> Things:
    vectors = np.concatenate([image.vectors for image in images])
    some = vectors[np.random.default_rng(0).permutation(len(vectors))[:_MOST_SEGMENTS]]
    tree = linkage(squareform((1 - some @ some.T).clip(0), checks=False), "average")
    labels = fcluster(tree, 1 - _ALIKE, "distance") - 1
    centres = unit((labels == np.arange(labels.max() + 1)[:, None]).astype(np.float32) @ some)
    by_word = np.full(len(vocabulary.names), -1)
    groups = Things(centres, np.arange(len(centres)), by_word.copy())
    words = word_shares(images, [groups.find(image) for image in images], len(groups), vocabulary)
    synonyms = np.arange(len(by_word))
    synonyms[vocabulary.index[WATERMARK]] = vocabulary.index[TEXT]
    words[:, vocabulary.index[TEXT]] += words[:, vocabulary.index[WATERMARK]]
    words[:, vocabulary.index[WATERMARK]] = 0
    best, named, profiles = words.argmax(1), words.max(1) >= _NAMED, unit(words)
    leaders, larger = np.arange(len(centres)), []
    for at in np.argsort(-np.bincount(labels), kind="stable").tolist():
        if named[at]:
            near = [to for to in larger if leaders[to] == to and profiles[to] @ profiles[at] >= _SYNONYMS]
            alike = iter([to for to in larger if best[to] == best[at]] + near)
            leaders[at] = leaders[next(alike, at)]
            larger.append(at)
    owners = np.unique(leaders, return_inverse=True)[1]
    by_word[best[larger[::-1]]] = owners[larger[::-1]]
    return Things(centres, owners, by_word[synonyms])


def word_shares(
    images: Sequence[Reading], found: Sequence[np.ndarray], count: int, vocabulary: Vocabulary
) -> np.ndarray:
    """[count, C]: the mean probability of each word over each thing. `found` is by image and segment."""
    things, areas = np.concatenate(found) % (count + 1), np.concatenate([image.areas for image in images])
    words = np.concatenate([image.words for image in images])
    mass = areas[:, None] * np.concatenate([image.probabilities for image in images])
    cells = (mass.ravel(), (things.repeat(_WORDS), words.ravel()))
    totals = sparse.coo_array(cells, shape=(count + 1, len(vocabulary.names))).toarray()
    return (totals / np.bincount(things, areas, count + 1).clip(1e-9)[:, None])[:count]


def close_up(pixels: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The middle of the largest piece of a mask [GRID, GRID], cut from the image."""
    pieces = np.asarray(label(mask)[0], int)  # pyright: ignore
    cells = np.argwhere(pieces == np.bincount(pieces[mask]).argmax())
    corners = (np.quantile(cells, (0.04, 0.96), axis=0) + np.array([[0], [1]])) * pixels.shape[:2] / len(mask)
    (top, left), (bottom, right) = corners.round().astype(int)
    return pixels[top:bottom, left:right]


def whole_shares(vectors: np.ndarray, vocabulary: Vocabulary) -> np.ndarray:
    """[C]: the probability of each word for what some close-ups [N, D] have in common."""
    # What all images share is taken out first, or the mean of any close-ups would fit a general word best.
    common = unit(unit(vectors - shipped_student().mean).mean(0, keepdims=True))
    logits = vocabulary.similarities(common)[0] / _SHARP + vocabulary.priors / 2
    return softmax(np.where(vocabulary.roles == SCENE, -np.inf, logits))


def names(shares: np.ndarray, vocabulary: Vocabulary, most: int = 4) -> list[int]:
    """The best word for a thing with these word shares [C], then its near-synonyms. Empty if none fits.

    A general word also counts its kinds, so what is now an apple and now a pear is a fruit.
    """
    worth = (vocabulary.kinds @ shares) * vocabulary.sizes**-_GENERALITY
    first = int(np.maximum(worth, shares).argmax())
    if max(worth[first], shares[first]) < 0.02:
        return []
    others = np.argsort(-shares)[:most]
    vectors = unit(vocabulary.vectors[[first, *others]] - vocabulary.mean_word)
    kept = (shares[others] >= max(0.06, shares.max() / 8)) & (vectors[1:] @ vectors[0] >= _RELATED)
    return list(dict.fromkeys([first, *others[kept].tolist()]))[:most]
