"""Which words of the open vocabulary each image shows."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from ..align.knowledge import Matrix
from ..regions.naming import Regions
from ..regions.student import shipped_student
from ..regions.vocabulary import Vocabulary
from ..vectors import unit

_TEMPERATURE = 0.02
_LARGE = 0.2  # the share of an image from which a region's size no longer adds to its word
_SLIGHT = 0.02  # A lesser presence counts as none, which keeps the matrix sparse.


def word_presence(wholes: np.ndarray, regions: Sequence[Regions], vocabulary: Vocabulary) -> Matrix:
    """[words, N], from 0 to 1: whether each image shows the word or a kind of it.

    The whole image's embedding, in `wholes` [N, D], knows its subject best, and the regions know the rest.
    """
    similarities = vocabulary.similarities(unit(wholes - shipped_student().mean))
    subjects = softmax(similarities / _TEMPERATURE + vocabulary.priors / 2, 1).astype(np.float32)
    subjects[[each.foreign for each in regions]] = 0
    parts = np.zeros_like(subjects)
    for row, each in zip(parts, regions, strict=True):
        for region in each.shown:
            row[vocabulary.index[region.concept]] = region.score * min(1, region.area / _LARGE) ** 0.5
    presence = np.maximum(vocabulary.kinds @ subjects.T, vocabulary.kinds @ parts.T).clip(0, 1)
    return Matrix(presence * (presence > _SLIGHT))
