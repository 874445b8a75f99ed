"""The work on one batch, the same here and on a cluster: images to records, and records to a `Batch`."""

from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from ..core.threads import groups, in_threads
from ..errors import SynsightError
from ..ml.heads import Linear, top_two
from .cache import record_type
from .images import ImageFile, Unreadable
from .load import head
from .network import Layer, Network
from .pixels import Box, pixels
from .runtime import Runtime, start

Crops = dict[str, tuple[np.ndarray, Box]]  # by SHA-256: the pixels that the network sees, and their place


@dataclass(frozen=True)
class Batch:
    """The activations of N images. The last three arrays are there when `reasons` is set."""

    rows: np.ndarray  # [N], positions in `sources`
    features: np.ndarray  # [N, F]
    logits: np.ndarray | None  # [N, C]; None for a backbone
    peaks: np.ndarray | None  # [N, F, 2], x and y from 0 to 1 in the upright image
    classes: np.ndarray | None = None  # [N, 2], the winner and the runner-up
    contributions: np.ndarray | None = None  # [N, 2, F]
    bias: np.ndarray | None = None  # [N, 2]; logit = bias + contributions.sum(-1)


@dataclass(frozen=True)
class Job:
    """All that a worker needs to compute batches."""

    network: Network
    home: Path
    precision: str
    reasons: bool
    device: str  # the setting of SYNSIGHT_DEVICE where the job was started

    @property
    def gradients(self) -> bool:
        return self.reasons and self.network.tail != "linear"

    @cached_property
    def head(self) -> Linear | None:
        arrays = head(self.network, self.home) if self.reasons else None
        return Linear(*arrays) if arrays else None

    @cached_property
    def record(self) -> np.dtype:
        return record_type(self.network, self.gradients)

    @property
    def rows(self) -> int:
        """The most images in a batch."""
        return max(1, min(256, 2**23 // self.network.width))


@dataclass(frozen=True)
class Computed:
    """By SHA-256: the record of each image, and what is wrong with each that has none."""

    records: dict[str, bytes] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)

    def add(self, other: "Computed") -> None:
        self.records.update(other.records)
        self.faults.update(other.faults)


def compute_all(job: Job, sources: Sequence[ImageFile], few: bool) -> Generator[Computed, None, None]:
    """Each thread decodes a few images and then runs them, so the two kinds of work overlap."""
    runtime = start(job.network, job.home, job.precision, job.gradients, few, job.device)
    yield from in_threads(partial(compute, job, runtime), groups(sources, runtime.batch), runtime.threads)


def compute(job: Job, runtime: Runtime, sources: Sequence[ImageFile]) -> Computed:
    crops, faults = decoded(job, sources)
    if not crops:
        return Computed({}, faults)
    arrays = runtime.run(np.stack([crop for crop, _ in crops.values()]))
    return Computed(records_of(job, crops, arrays), faults)


def decoded(job: Job, sources: Sequence[ImageFile]) -> tuple[Crops, dict[str, str]]:
    """The readable images, and what is wrong with each of the others."""
    crops, faults = {}, {}
    for source in sources:
        try:
            crops[source.sha256] = pixels(source, job.network.preprocessing)
        except Unreadable as error:
            faults[source.sha256] = error.reason
    return crops, faults


def records_of(job: Job, crops: Crops, arrays: Sequence[np.ndarray]) -> dict[str, bytes]:
    """`arrays` are what the runtime gives for these images."""
    arrays, records = list(arrays), np.zeros(len(crops), job.record)
    records["box"] = [box for _, box in crops.values()]
    records["features"] = arrays.pop(0)
    if job.network.outputs:
        records["logits"] = arrays.pop(0)
    maps = {name: arrays.pop(0) for name in job.network.modules}
    records["cells"] = np.concatenate([_cells(layer, maps[layer.module]) for layer in job.network.layers], 1)
    if job.gradients:
        records["classes"], records["contributions"], records["bias"] = arrays
    return {key: record.tobytes() for key, record in zip(crops, records, strict=True)}


def to_batch(job: Job, wanted: Sequence[tuple[int, str]], stored: Mapping[str, bytes]) -> Batch | None:
    """The batch of those rows whose SHA-256 has a record, or None if none has."""
    network, found = job.network, {row: stored[key] for row, key in wanted if key in stored}
    if not found:
        return None
    records = np.frombuffer(b"".join(found.values()), job.record)
    features, logits = records["features"].copy(), records["logits"].copy() if network.outputs else None
    grids = np.concatenate(
        [np.full((layer.width, 2), layer.grid[::-1], np.float32) for layer in network.layers]
    )
    corner, far = records["box"][:, None, :2], records["box"][:, None, 2:]
    peaks = (corner + (far - corner) * (records["cells"] + np.float32(0.5)) / grids).clip(0, 1)
    reasons = ()
    if job.gradients:
        earlier = network.width - network.layers[-1].width
        contributions = np.pad(records["contributions"], ((0, 0), (0, 0), (earlier, 0)))
        reasons = records["classes"].astype(np.int64), contributions, records["bias"].copy()
    elif job.head is not None and logits is not None:
        classes = top_two(logits)
        reasons = classes, job.head.contributions(features, classes), job.head.bias[classes]
    return Batch(np.fromiter(found, np.int64), features, logits, peaks, *reasons)


def joined(batches: Iterable[Batch], *fields: str) -> list[np.ndarray]:
    """These fields of `Batch`, each as one array over all batches. The other fields are not kept."""
    if not (parts := [[getattr(batch, name) for name in fields] for batch in batches]):
        raise SynsightError("No image could be read; check the files named above.")
    return list(map(np.concatenate, zip(*parts, strict=True)))


def _cells(layer: Layer, maps: np.ndarray) -> np.ndarray:
    """[N, width, 2]: the column and row in which each feature is greatest, from maps [N, channels, h, w]."""
    flat = maps.reshape(*maps.shape[:2], -1)
    if layer.pooling == "flatten":
        places = np.broadcast_to(np.arange(flat.shape[2]), flat.shape).reshape(len(maps), -1)
    else:
        places = np.tile(flat.argmax(2), layer.width // maps.shape[1])  # two heads may each read one token
    return np.stack([places % maps.shape[3], places // maps.shape[3]], axis=-1)
