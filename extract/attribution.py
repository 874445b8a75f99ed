"""Split a network's logits over the regions of images.

Where the logits are a sum over the cells of the last map, that gives an exact split, which masking the
strongest regions then corrects. Any other network is run with each region masked, which needs neither its
code nor its gradients.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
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
    worth_checking,
)
from .cache import open_cache
from .images import ImageFile
from .network import Network
from .pixels import Box
from .records import Job, decoded, records_of
from .runtime import Runtime, chosen_precision, start

# From the falls [2, masked] of two logits, as each region is masked, to parts [2, regions + 1].
Share = Callable[[np.ndarray], np.ndarray]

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
class _Plan:
    """A question's masked images, and what makes its split from their logits."""

    masked: Iterator[np.ndarray]
    count: int
    finish: Callable[[Sequence[np.ndarray]], Split]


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

        def plan(question: Question) -> _Plan:
            # Rounding may settle a tie otherwise than it did in the cached logits, which give the answer.
            key = question.file.sha256
            record = np.frombuffer(cached.get(key, records[key]), self.job.record)[0]
            return self._plan(question, *crops[key], record, maps[key])

        plans = {at: plan(each) for at, each in enumerate(questions) if each.file.sha256 in crops}
        # The masked images of all the questions share batches, as a short batch costs as much as a full one.
        logits = self._logits(image for each in plans.values() for image in each.masked)
        found = {at: each.finish([next(logits) for _ in range(each.count)]) for at, each in plans.items()}
        new = {key: records[key] for key in records.keys() - cached.keys()}
        return list(map(found.get, range(len(questions)))), new

    def _plan(
        self, question: Question, crop: np.ndarray, box: Box, record: np.void, cells: np.ndarray
    ) -> _Plan:
        logits = record["logits"]
        classes = compared(logits, question.truth)
        grid, count = cropped(question.grid, box, (SIDE, SIDE)), int(question.grid.max()) + 1
        areas = totals(np.full(grid.shape, 1 / grid.size), grid, count)
        if (exact := self._by_cell(cells, record["features"], classes)) is not None:
            heats = [spread(each, grid) for each in exact]
            parts = np.stack([totals(each, grid, count) for each in heats])
            regions, share = _checked(parts, areas, CHECKED if question.checked else 0)
        else:
            heats = None
            regions, share = _by_masking((logits - self._blank)[classes], areas)

        def finish(masked: Sequence[np.ndarray]) -> Split:
            parts = share((logits - np.reshape(masked, (-1, len(logits))))[:, classes].T)
            heat = heats[0] if heats else parts[0][grid]
            return Split(classes, parts[:, :-1], areas[:-1], heat, box, not heats)

        fine = cropped(question.grid, box, crop.shape[:2])[..., None]
        images = (np.where(fine == region, np.uint8(_MASK), crop) for region in regions)
        return _Plan(images, len(regions), finish)

    def _by_cell(self, cells: np.ndarray, features: np.ndarray, classes: list[int]) -> np.ndarray | None:
        """[2, h, w]: the class activation maps, if the head is linear in the map `cells` [channels, h, w]."""
        layer = self.job.network.layers[-1]
        if self._weight is None or min(cells.shape[1:]) < _FEWEST_CELLS:
            return None
        weight, features = self._weight[classes, -layer.width :], features[-layer.width :]
        if _same(features, cells.mean((1, 2))):
            return np.tensordot(weight, cells, 1) / cells[0].size
        return (weight.reshape(2, *cells.shape) * cells).sum(1) if _same(features, cells.ravel()) else None

    def _logits(self, images: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        for batch in batched(images, self.runtime.batch):
            yield from self.runtime.run(np.stack(batch))[1]

    @cached_property
    def _blank(self) -> np.ndarray:
        inputs = self.job.network.preprocessing
        return next(self._logits([np.full((*inputs.shape, inputs.channels), _MASK, np.uint8)]))

    @cached_property
    def _weight(self) -> np.ndarray | None:
        head = replace(self.job, reasons=True).head
        return head.weight if head else None


def _checked(parts: np.ndarray, areas: np.ndarray, most: int) -> tuple[np.ndarray, Share]:
    """The regions to mask, and the correction of an exact split. The unnamed part stays as it is."""
    seen = np.flatnonzero(areas[:-1] >= LEAST_SEEN)
    strongest = worth_checking(parts[0, seen], most)

    def share(falls: np.ndarray) -> np.ndarray:
        if len(strongest):
            pairs = zip(_MARGIN @ parts[:, seen], _MARGIN @ falls, strict=True)
            parts[:, seen] = _MARGIN @ [corrected(own, strongest, fall) for own, fall in pairs]
        return parts

    return seen[strongest], share


def _by_masking(wholes: np.ndarray, areas: np.ndarray) -> tuple[np.ndarray, Share]:
    """The regions to mask, and parts that add up to `wholes`: the logits, less those of a grey image."""
    present = np.flatnonzero(areas)
    present = present if len(present) > 1 else present[:0]

    def share(falls: np.ndarray) -> np.ndarray:
        measured = np.zeros((2, len(areas)))
        measured[:, present] = falls
        pairs = zip(_MARGIN @ measured, _MARGIN @ wholes, strict=True)
        return _MARGIN @ [share_out(fall, areas, whole) for fall, whole in pairs]

    return np.where(present < len(areas) - 1, present, -1), share


def _same(features: np.ndarray, values: np.ndarray) -> bool:
    """Whether they differ by no more than bfloat16's rounding."""
    length = np.linalg.norm
    return features.shape == values.shape and bool(length(features - values) <= 0.01 * length(features))
