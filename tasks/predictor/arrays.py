"""A model's stored arrays, as a source of activations and a head."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...core.progress import some, warn
from ...core.threads import groups
from ...errors import SynsightError
from ...extract.images import ImageFile
from ...extract.records import Batch
from ...graph.records.arrays import load_arrays, save_arrays
from ...graph.records.models import Model
from ...graph.workspace import Workspace
from ...ml.heads import Linear, Verdicts
from . import Edits, Predictor
from .network import FeatureHead

_STORED = ("hashes", "activations", "logits", "weight", "bias")
_ROWS = 256
_NO_REGIONS = (
    "A model from arrays has no regions, as its activations do not say where anything is; "
    "for those, load the network itself with `synsight ingest model`."
)


@dataclass(frozen=True)
class ArraySource:
    """Each image is known by its content, so one that has changed is not given its old activations."""

    hashes: np.ndarray  # [images], each file's SHA-256
    activations: np.ndarray  # [images, features]
    logits: np.ndarray  # [images, outputs]

    def read(self, files: Sequence[ImageFile], *, reasons: bool = False) -> Iterator[Batch]:
        row_of = {digest: row for row, digest in enumerate(self.hashes.tolist())}
        known = np.flatnonzero([file.sha256 in row_of for file in files])
        if unknown := [file.path.name for file in files if file.sha256 not in row_of]:
            lacking = f"The model's arrays have no activations of {some(unknown)}"
            if not len(known):
                raise SynsightError(f"{lacking}; export those too, and run `synsight ingest arrays` again.")
            warn(f"{lacking}, which are left out.")
        for rows in groups(known, _ROWS):
            stored = [row_of[files[row].sha256] for row in rows.tolist()]
            yield Batch(rows, np.asarray(self.activations[stored]), np.asarray(self.logits[stored]), None)

    def maps(self, file: ImageFile) -> None:
        """Pooled activations do not say where a feature is."""

    def learnt(self, files: Sequence[ImageFile]) -> None:
        """The network was trained elsewhere."""


class FittedHead(FeatureHead):
    def decide(self, batch: Batch, files: Sequence[ImageFile], edits: Edits) -> Verdicts:
        """The bias is whatever the contributions leave of the model's own logit."""
        verdicts = super().decide(batch, files, edits)
        logits = np.take_along_axis(verdicts.logits, verdicts.classes, 1)
        return replace(verdicts, bias=logits - verdicts.contributions.sum(2))


def save(folder: Path, source: ArraySource, head: Linear) -> None:
    weight, bias = head.weight.astype(np.float32), head.bias.astype(np.float32)
    arrays = (source.hashes, source.activations, source.logits, weight, bias)
    save_arrays(folder, dict(zip(_STORED, arrays, strict=True)))


def load(space: Workspace, model: Model) -> Predictor:
    hashes, activations, logits, weight, bias = load_arrays(model.folder, _STORED)
    source, head = ArraySource(hashes, activations, logits), FittedHead(space, model, Linear(weight, bias))
    return Predictor(source, head, caveat=_NO_REGIONS, runs=False)
