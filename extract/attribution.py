"""Split a network's logits over the regions of images.

Where the logits are a sum over the cells of the last map, that gives an exact split, which masking the
strongest regions then corrects. Any other network is run with each region masked, which needs neither its
code nor its gradients.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path

import numpy as np

from ..core.device import device_setting
from ..core.threads import batched, in_threads
from ..ml.attribution import (
    CHECKED,
    LEAST_SEEN,
    SIDE,
    compared,
    corrected,
    cropped,
    share_out,
    spread,
    totals,
)
from .cache import open_cache
from .images import ImageFile
from .network import Network
from .pixels import Box
from .records import Job, decoded, records_of
from .runtime import Runtime, chosen_precision, start

Falls = Callable[[np.ndarray], np.ndarray]  # from regions to the falls [2, regions] of two logits

# From two logits to the first and the margin, and back. A margin is shared out by itself, because the
# difference of two separate estimates would be mostly their noise.
_MARGIN = np.array([[1, 0], [1, -1]])
_MASK = 128  # the grey of a masked pixel
_FEWEST_CELLS = 4  # along a side of the map. With fewer, a cell says too little about where its evidence is.


@dataclass(frozen=True)
class Question:
    file: ImageFile
    grid: np.ndarray  # the region of each cell of the whole upright image, from 0; -1 is unnamed
    truth: int | None = None  # the right output
    checked: bool = True  # whether masking corrects an exact split, at up to three more passes


@dataclass(frozen=True)
class Split:
    """What the regions leave of a logit is the bias, and the part of the unnamed cells."""

    classes: list[int]  # the answer, and the true label or else the runner-up
    parts: np.ndarray  # [2, regions]: what each region adds to the logits of `classes`
    seen: np.ndarray  # [regions]: each one's share of the network's input
    heat: np.ndarray  # [SIDE, SIDE]: the answer's logit by place; if estimated, each region's part
    box: Box  # the part of the image that `heat` covers
    estimated: bool  # whether the parts come from masking alone


def splits(
    network: Network, home: Path, questions: Iterable[Question], *, few: bool
) -> Iterator[Split | None]:
    """One for each question, or None for an unreadable image. The images' activations are cached too."""
    questions = iter(questions)
    if (first := next(questions, None)) is None:
        return
    job = Job(network, home, chosen_precision(None), False, device_setting())
    splitter = _Splitter(job, start(network, home, job.precision, False, few, job.device))
    with open_cache(network, home, job.precision, False) as cache:
        work = (
            (group, cache.get([each.file.sha256 for each in group]))
            for group in batched(chain([first], questions), splitter.runtime.batch)
        )
        with closing(in_threads(lambda pair: splitter.split(*pair), work, splitter.runtime.threads)) as done:
            for found, records in done:
                cache.put(records.items())
                yield from found


@dataclass(frozen=True)
class _Splitter:
    job: Job
    runtime: Runtime

    def split(
        self, questions: Sequence[Question], cached: dict[str, bytes]
    ) -> tuple[list[Split | None], dict[str, bytes]]:
        """The splits, and the records that the cache lacks."""
        network = self.job.network
        crops, _ = decoded(self.job, [each.file for each in questions])
        if not crops:
            return [None] * len(questions), {}
        arrays = self.runtime.run(np.stack([crop for crop, _ in crops.values()]))
        records = records_of(self.job, crops, arrays)
        maps = dict(zip(crops, arrays[2 + network.modules.index(network.layers[-1].module)], strict=True))

        def one(question: Question) -> Split | None:
            if (key := question.file.sha256) not in crops:
                return None
            # Rounding may settle a tie otherwise than it did in the cached logits, which give the answer.
            record = np.frombuffer(cached.get(key, records[key]), self.job.record)[0]
            logits, (crop, box) = record["logits"], crops[key]
            classes = compared(logits, question.truth)
            grid, count = cropped(question.grid, box, (SIDE, SIDE)), int(question.grid.max()) + 1
            areas = totals(np.full(grid.shape, 1 / grid.size), grid, count)
            falls = partial(self._falls, crop, cropped(question.grid, box, crop.shape[:2]), logits, classes)
            if (cells := self._by_cell(maps[key], record["features"], classes)) is not None:
                heats = [spread(each, grid) for each in cells]
                parts, heat = np.stack([totals(each, grid, count) for each in heats]), heats[0]
                parts = _checked(parts, areas, falls) if question.checked else parts
            else:
                parts = _by_masking((logits - self._blank)[classes], areas, falls)
                heat = parts[0][grid]
            return Split(classes, parts[:, :-1], areas[:-1], heat, box, cells is None)

        return list(map(one, questions)), {key: records[key] for key in records.keys() - cached.keys()}

    def _by_cell(self, cells: np.ndarray, features: np.ndarray, classes: list[int]) -> np.ndarray | None:
        """[2, h, w]: the class activation maps, if the head is linear in the map `cells` [channels, h, w]."""
        layer = self.job.network.layers[-1]
        if self._weight is None or min(cells.shape[1:]) < _FEWEST_CELLS:
            return None
        weight, features = self._weight[classes, -layer.width :], features[-layer.width :]
        if _same(features, cells.mean((1, 2))):
            return np.tensordot(weight, cells, 1) / cells[0].size
        return (weight.reshape(2, *cells.shape) * cells).sum(1) if _same(features, cells.ravel()) else None

    def _falls(
        self, crop: np.ndarray, grid: np.ndarray, logits: np.ndarray, classes: list[int], regions: np.ndarray
    ) -> np.ndarray:
        """[2, regions]: how far the logits of `classes` fall as each region of `grid` is masked."""
        masked = (np.where(grid[..., None] == region, np.uint8(_MASK), crop) for region in regions)
        return (logits - self._logits(masked))[:, classes].T

    def _logits(self, images: Iterable[np.ndarray]) -> np.ndarray:
        batches = batched(images, self.runtime.batch)
        return np.concatenate([self.runtime.run(np.stack(batch))[1] for batch in batches])

    @cached_property
    def _blank(self) -> np.ndarray:
        inputs = self.job.network.preprocessing
        return self._logits([np.full((*inputs.shape, inputs.channels), _MASK, np.uint8)])[0]

    @cached_property
    def _weight(self) -> np.ndarray | None:
        head = replace(self.job, reasons=True).head
        return head.weight if head else None


def _checked(parts: np.ndarray, areas: np.ndarray, falls: Falls) -> np.ndarray:
    """An exact split [2, regions + 1], corrected among the named regions. The unnamed part stays as it is."""
    seen = np.flatnonzero(areas[:-1] >= LEAST_SEEN)
    if len(seen) > 1:
        strongest = np.argsort(-np.abs(parts[0, seen]), kind="stable")[:CHECKED]
        pairs = zip(_MARGIN @ parts[:, seen], _MARGIN @ falls(seen[strongest]), strict=True)
        parts[:, seen] = _MARGIN @ [corrected(own, strongest, fall) for own, fall in pairs]
    return parts


def _by_masking(wholes: np.ndarray, areas: np.ndarray, falls: Falls) -> np.ndarray:
    """[2, regions + 1], which adds up to `wholes`: the logits, less those of an image that is all masked."""
    measured, present = np.zeros((2, len(areas))), np.flatnonzero(areas)
    if len(present) > 1:
        measured[:, present] = falls(np.where(present < len(areas) - 1, present, -1))
    pairs = zip(_MARGIN @ measured, _MARGIN @ wholes, strict=True)
    return _MARGIN @ [share_out(fall, areas, whole) for fall, whole in pairs]


def _same(features: np.ndarray, values: np.ndarray) -> bool:
    """Whether they differ by no more than bfloat16's rounding."""
    length = np.linalg.norm
    return features.shape == values.shape and bool(length(features - values) <= 0.01 * length(features))
