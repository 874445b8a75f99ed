"""Vectors on nodes. Each space is one property, with a vector index for each label in it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..core.threads import groups
from ..errors import SynsightError
from .store import Store, side_by_side

LABELS = ("Image", "Feature", "Output", "Concept")
WIDEST_INDEX = 4096  # Neo4j's limit
_NUMBERS_A_BATCH = 100_000


@dataclass(frozen=True)
class Embedding:
    keys: Sequence[str]
    vectors: np.ndarray  # [keys, width]
    similarity: Literal["cosine", "euclidean"] = "cosine"


def write(store: Store, name: str, keys: Sequence[str], vectors: np.ndarray) -> None:
    """Set the property `name`. A vector with a NaN is refused, as an index would skip it in silence."""
    if not np.isfinite(vectors).all():
        raise SynsightError(
            "An embedding holds NaN or infinity, and was not stored. Check the model's weights."
        )

    def put(rows: range) -> None:
        part = slice(rows.start, rows.stop)
        store.write("embeddings/write", property=name, keys=list(keys[part]), vectors=vectors[part].tolist())

    side_by_side(put, groups(range(len(keys)), max(1, _NUMBERS_A_BATCH // vectors.shape[1])))


def index(store: Store, name: str, label: str, width: int, similarity: str = "cosine") -> None:
    """Make the index `<name>_<label>`. Neo4j fills it in the background, faster than under writes."""
    if width <= WIDEST_INDEX:
        parts = {"property": _checked(name), "label": label, "width": str(width), "similarity": similarity}
        store.write("embeddings/index", parts)


def erase(store: Store, name: str) -> None:
    for label in LABELS:
        store.write("embeddings/drop_index", {"property": _checked(name), "label": label})
    store.write_in_batches("embeddings/erase", property=name)


def _checked(name: str) -> str:
    """The name comes from a node that users can edit, and goes into a query's text."""
    if not re.fullmatch(r"embedding_[0-9a-f]+(_costs)?", name):
        raise SynsightError(f"{name!r} is not the name of an embedding. Undo the edit that stored it.")
    return name
