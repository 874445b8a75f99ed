"""Naming features with no image, after the outputs that they support most."""

import numpy as np
from scipy import special

from ..align.knowledge import Knowledge, Matrix

GENERAL = 5  # classes that a general concept spans, at least
LEAST_AUC = 0.6  # a name that is expected to do worse is not proposed
# A class's mean activation, in standard deviations, for each standard deviation of its output's edge.
PROBIT = 0.4


def name_by_outputs(
    knowledge: Knowledge, classes: np.ndarray, strengths: np.ndarray, allowed: np.ndarray
) -> np.ndarray:
    """[F, 2]: a specific and a general name, or -1, among `classes` [C] and their ancestors.

    `strengths` [C, F] are the edges of the classes' outputs, and `allowed` [concepts] marks possible names.
    """
    standard = (strengths - strengths.mean(0)) / np.maximum(strengths.std(0), 1e-12)
    percentiles = special.ndtr(PROBIT * standard)  # that each class's images should reach
    family = Matrix(knowledge.ancestors(classes).T)
    span = family.sum(1)
    # An ancestor of every class that has ancestors tells none apart: the others may be kinds of it too.
    telling = (span > 0) & (span < np.sum(family.sum(0) > 1))
    telling[classes] = span[classes] < len(classes)
    candidates = narrowest_first(knowledge, np.flatnonzero(telling & allowed))
    count = span[candidates, None]
    excess = family[candidates] @ (percentiles - percentiles.mean(0))
    expected, wide = 0.5 + excess * len(classes) / (count * (len(classes) - count)), count[:, 0] >= GENERAL
    return np.stack([_best(candidates[part], expected[part]) for part in (~wide, wide)], 1)


def narrowest_first(knowledge: Knowledge, concepts: np.ndarray) -> np.ndarray:
    """Of two concepts with the same images, the narrower says more."""
    return concepts[np.argsort(-knowledge.ancestors(concepts).sum(1), kind="stable")]


def _best(concepts: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """From the AUCs `expected` [len(concepts), F]. Among equals the first wins."""
    padded = np.vstack([np.full((1, expected.shape[1]), LEAST_AUC, np.float32), expected])
    return np.r_[-1, concepts].astype(np.int64)[padded.argmax(0)]
