"""Label how a subject's parts look, from a text-image model's embeddings. No image's class is given.

The embedding of a whole image knows its colours but not where they are: it puts a goldfinch's yellow on
its black tail, and gives a pink flower pink leaves. So a part's colour is read mostly from its segments.
"""

from collections.abc import Iterable

import numpy as np
from scipy.special import softmax

from ..regions.segments import Segments
from ..regions.student import shipped_student
from ..regions.vocabulary import Vocabulary
from ..vectors import unit
from .calibration import sigmoid

# These were chosen on training images of CUB, and by eye on flowers.
_TEMPERATURE = 0.02
_WHOLE = 0.3  # the say that the whole image has in a part's colour
_SUBJECT = 0.3  # the share of all segments, those that fit the parts best, that are taken for the subject's
_OWN = 2  # the weight of fitting one part better than the others, beside that of fitting them all
_SHOWN = 0.2  # the share of the image at which a part is as likely in it as not
_MARGIN = 0.003  # in cosines: how far behind its best rival a colour still holds


def label_choices(cosines: np.ndarray, *, overlapping: bool) -> np.ndarray:
    """A phrase holds where it fits better than its rivals along the last axis, or nearly if they overlap."""
    if cosines.shape[-1] == 1:
        return np.ones_like(cosines)
    second, best = np.split(np.partition(cosines, -2)[..., -2:], 2, axis=-1)
    lead = (cosines - np.where(cosines == best, second, best)) / _MARGIN
    return sigmoid((lead + 1) / 2 if overlapping else lead)


def label_colours(cosines: np.ndarray) -> np.ndarray:
    """From and to [images, parts, colours].

    A text's own pull is taken out first: "blue feet" suits any bird, as some are named so.
    """
    return label_choices(cosines - cosines.mean(axis=0) + cosines.mean(axis=(0, 1)), overlapping=True)


def read_parts(
    wholes: np.ndarray,
    images: Iterable[Segments],
    parts: np.ndarray,
    phrases: np.ndarray,
    others: np.ndarray,
    vocabulary: Vocabulary,
) -> tuple[np.ndarray, np.ndarray]:
    """Labels [images, parts, colours] for the colours of parts, and [images, parts] for their being shown.

    These are embeddings: `parts` [parts, D] of their names, `phrases` [parts, colours, D] of each in every
    colour, and `others` [words, D] of what else a segment may be.
    """
    words, colours = unit(np.vstack([parts, others]) - vocabulary.mean_word).T, phrases.mean(axis=0).T
    fits, hues, featureless, shares = [], [], [], []
    for image in images:
        own = image.embeddings - shipped_student().mean
        fits.append(unit(own - own.mean(axis=0) / 2) @ words[:, : len(parts)])
        hues.append(image.embeddings @ colours)
        featureless.append(np.arange(len(own)) >= len(own) - image.plain)
        shares.append(image.areas @ softmax(unit(own) @ words / _TEMPERATURE, axis=1)[:, : len(parts)])

    every = np.vstack(fits)
    subject = every[every.mean(axis=1) >= np.quantile(every.mean(axis=1), 1 - _SUBJECT)]
    pull, seen = subject.mean(axis=0) - subject.mean(), []  # Some names suit every segment of the subject.
    for fit, hue, plain in zip(fits, hues, featureless, strict=True):
        all_parts = fit.mean(axis=1, keepdims=True)
        logits = all_parts + _OWN * (fit - all_parts - pull) - plain[:, None]
        seen.append(softmax(logits / _TEMPERATURE, axis=0).T @ hue)
    cosines = (1 - _WHOLE) * np.stack(seen) + _WHOLE * np.tensordot(wholes, phrases, (1, 2))
    return label_colours(cosines), np.square(shares) / (np.square(shares) + _SHOWN**2)
