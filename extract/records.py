"""The work on one batch, the same here and on a cluster: photographs to records, and records to a `Batch`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .cache import record_type
from .network import Layer, Network
from .photos import Source, Unreadable
from .pixels import pixels
from .runtime import Runtime, start


@dataclass(frozen=True)
class Batch:
    """The activations of N photographs. The last three arrays are there when reasons are asked for."""

    rows: np.ndarray  # [N], positions in `sources`
    features: np.ndarray  # [N, F]
    logits: np.ndarray | None  # [N, C]; None for a backbone
    peaks: np.ndarray | None  # [N, F, 2], x and y from 0 to 1 in the upright photograph
    classes: np.ndarray | None = None  # [N, 2], the winner and the runner-up
    contributions: np.ndarray | None = None  # [N, 2, F]
    bias: np.ndarray | None = None  # [N, 2]; logit = bias + contributions.sum(-1)


@dataclass(frozen=True)
class Job:
    """All that a worker needs to compute records."""

    network: Network
    home: Path
    precision: str
    gradients: bool

    def start(self, few: bool = False) -> Runtime:
        return start(self.network, self.home, self.precision, self.gradients, few)


def compute(job: Job, runtime: Runtime, sources: Sequence[Source]) -> tuple[dict[str, bytes], dict[str, str]]:
    """By SHA-256: the record of each photograph, and what is wrong with each that has none."""
    pictures, faults = {}, {}
    for source in sources:
        try:
            pictures[source.sha256] = pixels(source, job.network.preprocessing)
        except Unreadable as error:
            faults[source.sha256] = error.reason
    if not pictures:
        return {}, faults
    arrays = list(runtime.run(np.stack([picture for picture, _ in pictures.values()])))
    records = np.zeros(len(pictures), record_type(job.network, job.gradients))
    records["box"] = [box for _, box in pictures.values()]
    records["features"] = arrays.pop(0)
    if job.network.outputs:
        records["logits"] = arrays.pop(0)
    maps = {name: arrays.pop(0) for name in job.network.modules}
    records["cells"] = np.concatenate([_cells(layer, maps[layer.module]) for layer in job.network.layers], 1)
    if job.gradients:
        records["classes"], records["contributions"], records["bias"] = arrays
    return {key: record.tobytes() for key, record in zip(pictures, records, strict=True)}, faults


def to_batch(
    job: Job, rows: Sequence[int], stored: Sequence[bytes], head: tuple[np.ndarray, np.ndarray] | None = None
) -> Batch:
    """With reasons if the job has gradients, or if a linear head is given."""
    network = job.network
    records = np.frombuffer(b"".join(stored), record_type(network, job.gradients))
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
    elif head is not None and logits is not None:
        classes = np.argsort(-logits, axis=1, kind="stable")[:, [0, min(1, network.outputs - 1)]]
        reasons = classes, head[0][classes] * features[:, None], head[1][classes]
    return Batch(np.asarray(rows, np.int64), features, logits, peaks, *reasons)


def _cells(layer: Layer, maps: np.ndarray) -> np.ndarray:
    """[N, width, 2]: the column and row in which each feature is greatest, from maps [N, channels, h, w]."""
    flat = maps.reshape(*maps.shape[:2], -1)
    if layer.reading == "flatten":
        places = np.broadcast_to(np.arange(flat.shape[2]), flat.shape).reshape(len(maps), -1)
    else:
        places = flat.argmax(2)
    return np.stack([places % maps.shape[3], places // maps.shape[3]], axis=-1)
