"""The file of a concept bottleneck model: a NumPy archive whose array names are spelt out here.

Format 1 has no `format` array, and lists its training images by digest alone. Format 2 adds fingerprints,
and format 3 who labelled each concept: until then, people labelled all.
"""

from typing import IO

import numpy as np

from ...errors import SynsightError
from ..copies import FINGERPRINT, SeenImages
from .familiarity import Familiarity
from .hierarchy import Hierarchy
from .model import PEOPLE, Heads, Memory, SceneModel
from .precision import halve

FORMAT = 3


def save(model: SceneModel, file: IO[bytes]) -> None:
    heads, fingerprints = model.heads, model.seen.fingerprints
    arrays = {
        "format": FORMAT,
        "heads.concepts": heads.concepts,
        "heads.weight": heads.weight,
        "heads.bias": heads.bias,
        "heads.hierarchy.size": heads.hierarchy.size,
        "heads.hierarchy.edges": heads.hierarchy.edges,
        "heads.refinement": heads.refinement,
        "heads.auc": heads.auc,
        "heads.p": heads.p,
        "heads.labelled_by": heads.labelled_by,
        "scenes": model.scenes,
        "weight": model.weight,
        "bias": model.bias,
        "familiarity.centre": model.familiarity.centre,
        "familiarity.landmarks": model.familiarity.landmarks,
        "familiarity.threshold": model.familiarity.threshold,
        "memory.scores": model.memory.scores,
        "memory.labels": model.memory.labels,
        "memory.trained": model.memory.trained,
        "seen": model.seen.digests,
        # Differences between neighbouring pixels compress better than the pixels do.
        "seen.luma": np.diff(fingerprints["luma"], prepend=np.uint8(0)),
        "seen.detail": fingerprints["detail"],
        "seen.chroma": fingerprints["chroma"],
        "seen.size": fingerprints["size"],
        "seen.step": fingerprints["step"],
    }
    np.savez_compressed(file, allow_pickle=False, **{name: _narrow(each) for name, each in arrays.items()})


def load(file: IO[bytes]) -> SceneModel:
    with np.load(file, allow_pickle=False) as archive:
        version = int(archive.get("format", 1))
        if version > FORMAT:
            raise SynsightError("A newer release of Synsight wrote this model; upgrade Synsight to use it.")
        arrays = {name: _widen(array) for name, array in archive.items()}
    fingerprints = np.zeros(len(arrays["seen.luma"]) if version > 1 else 0, FINGERPRINT)
    if len(fingerprints):
        fingerprints["luma"] = arrays["seen.luma"].cumsum(axis=-1, dtype=np.uint8)
        fingerprints["detail"] = arrays["seen.detail"]
        fingerprints["chroma"] = arrays["seen.chroma"]
        fingerprints["size"] = arrays["seen.size"]
        fingerprints["step"] = arrays["seen.step"]
    return SceneModel(
        Heads(
            arrays["heads.concepts"],
            arrays["heads.weight"],
            arrays["heads.bias"],
            Hierarchy(arrays["heads.hierarchy.size"].item(), arrays["heads.hierarchy.edges"]),
            arrays["heads.refinement"].item(),
            arrays["heads.auc"],
            arrays["heads.p"],
            arrays["heads.labelled_by"] if version > 2 else np.full(len(arrays["heads.p"]), PEOPLE),
        ),
        arrays["scenes"],
        arrays["weight"],
        arrays["bias"],
        Familiarity(
            arrays["familiarity.centre"],
            arrays["familiarity.landmarks"],
            arrays["familiarity.threshold"].item(),
        ),
        Memory(arrays["memory.scores"], arrays["memory.labels"], arrays["memory.trained"].item()),
        SeenImages(arrays["seen"], fingerprints),
    )


def _narrow(value: object) -> np.ndarray:
    """In half precision, where that loses nothing."""
    array = np.asarray(value)
    exact = array.dtype == np.float32 and np.array_equal(array, halve(array))
    return array.astype(np.float16) if exact else array


def _widen(array: np.ndarray) -> np.ndarray:
    return array.astype(np.float32) if array.dtype == np.float16 else array
