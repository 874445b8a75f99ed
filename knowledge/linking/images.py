"""What the images of a label say about its senses."""

from collections.abc import Iterable, Sequence

import numpy as np

from ...ml.regions.segments import Segments
from ...ml.regions.student import shipped_student
from ...ml.regions.vocabulary import PROMPT, shipped_vocabulary
from ...ml.vectors import unit
from ...sources.records import Synset

MOST_IMAGES = 24  # of one label
_WEIGHT = 20  # log odds for a cosine; chosen on the development names of benchmarks/linking.py
_HALF = 2  # With this many images, their evidence counts half.


def caption(synset: Synset) -> str:
    return PROMPT.format(f"{', '.join(synset.lemmas[:3])}: {synset.gloss.partition(';')[0]}").rstrip(".")


def sense_odds(senses: Sequence[str], captions: np.ndarray, images: Iterable[Segments]) -> dict[str, float]:
    """Log odds for each sense, from 0 up, by how well its caption fits each image's best segment."""
    texts, mean = unit(captions - shipped_vocabulary().mean_word), shipped_student().mean
    fits = np.array([(unit(image.embeddings - mean) @ texts.T).max(0) for image in images])
    odds = _WEIGHT * fits.sum(0) / (len(fits) + _HALF)
    return {sense: round(float(each - odds.min()), 2) for sense, each in zip(senses, odds, strict=True)}
