"""What an audit sees in an image: its segments with their words, its looks, and its pixels."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from ...core.progress import say
from ...extract.images import ImageFile, decode
from ...extract.regions import OwnWords, open_regions
from ...extract.segments import time_for
from ...knowledge.relations import Thing
from ...ml.audit import looks
from ...ml.audit.things import Reading, read
from ...ml.regions.vocabulary import PHRASE, PROMPT, Vocabulary

_KEPT, _KEPT_PIXELS = 3000, 400  # images whose readings, and whose pixels, stay in memory
_SMALLEST, _LONGEST = 112, 3  # a picture's least short side, and its longest side as a multiple of that


class Reader:
    """`side` is the short side at which the model takes its images."""

    def __init__(self, home: Path, words: OwnWords, side: int) -> None:
        self._home, self._words, self._side = home, words, side
        self._announced = False
        self.wanted: Sequence[int] = ()  # words that count even where the shipped ones do not fit
        self.foreign = words.foreign  # whether the shipped words do not fit these images
        self.reading, self.pixels = lru_cache(_KEPT)(self._reading), lru_cache(_KEPT_PIXELS)(self._pixels)
        self.looks = lru_cache(None)(lambda file: looks.measure(self.pixels(file)))

    def prepare(self, files: Sequence[ImageFile], *, judge: bool = False) -> list[bool]:
        """Find the segments that the cache lacks. Gives whether each file could be read.

        With `judge`, these images decide whether the shipped words fit.
        """
        with open_regions(self._home, self._words) as cache:
            if unread := len(cache.lacking(files, False)):
                time = time_for(unread, False)
                say(f"Finding what {unread:,} images show. That takes {time}, and is done once.")
            cache.fill(files, False)
            self.foreign = self.foreign or (judge and cache.are_foreign(files))
            known = cache.teachers(files)
        return [file.sha256 in known for file in files]

    @cached_property
    def vocabulary(self) -> Vocabulary:
        with open_regions(self._home, self._words) as cache:
            return cache.vocabulary

    def embed(self, phrase: str) -> np.ndarray:
        text = PROMPT.format(phrase)
        with open_regions(self._home, OwnWords({phrase: phrase})) as cache:
            if cache.new_phrases():
                say(f"SigLIP 2 reads {phrase!r}. It is a download of 1.5 GB, unless it has been used before.")
            return cache.embed([text])[text]

    def embed_images(self, files: Sequence[ImageFile]) -> np.ndarray:
        """[files, D], by SigLIP itself."""
        with open_regions(self._home) as cache:
            if cache.lacking(files, True) and not self._announced:
                say("Naming objects with SigLIP 2, a download of 1.5 GB unless it has been used before.")
                self._announced = True
            cache.fill(files, True)
            return np.stack([each.whole for each in cache.segments(files).values()])

    def thing(self, word: int) -> Thing:
        return Thing(str(self.vocabulary.names[word]), str(self.vocabulary.concepts[word]))

    def _reading(self, file: ImageFile) -> Reading:
        with open_regions(self._home, self._words) as cache:
            segments = cache.segments([file])[file.sha256]
        allowed = (self.vocabulary.roles == PHRASE) | (not self.foreign)
        allowed[list(self.wanted)] = True
        return read(segments, self.vocabulary, allowed)

    def _pixels(self, file: ImageFile) -> np.ndarray:
        """uint8 [H, W, 3]: the whole upright image, no larger than the model needs."""
        image, size = decode(file, self._side)
        short = max(_SMALLEST, min(self._side, *size))
        width, height = (round(short * min(side / min(size), _LONGEST)) for side in size)
        return np.asarray(image.resize((width, height), Image.Resampling.BICUBIC))
