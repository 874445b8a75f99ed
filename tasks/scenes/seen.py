"""The images that a scene model learnt from. None of them, and no copy of one, may test it."""

from collections.abc import Sequence

import numpy as np

from ...extract.images import ImageFile, fingerprints
from ...graph.records.models import READY, Model
from ...graph.workspace import Workspace
from ...ml.copies import SeenImages
from .ready import shipped
from .storage import scene_model


def learnt_from(space: Workspace, model: Model, sources: Sequence[ImageFile]) -> np.ndarray:
    """[sources] bool. Give all of a data set: an old model knows a copy only beside the file itself."""
    return among(space, training_images(model), sources)


def training_images(model: Model) -> SeenImages:
    seen = scene_model(model).seen
    has_shipped_heads = model.settings.get("borrowed") or (model.name == READY and not model.dataset)
    if has_shipped_heads and not len(seen.fingerprints):  # format 1 of the model file left these out
        return seen | shipped().seen
    return seen


def listed(space: Workspace, sources: Sequence[ImageFile]) -> SeenImages:
    return SeenImages() | SeenImages(digests(sources), fingerprints(sources, space.home))


def among(space: Workspace, seen: SeenImages, sources: Sequence[ImageFile]) -> np.ndarray:
    return seen.contains(digests(sources), fingerprints(sources, space.home))


def digests(sources: Sequence[ImageFile]) -> np.ndarray:
    return np.array([int(source.sha256[:16], 16) for source in sources], dtype=np.uint64)
