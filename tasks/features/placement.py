"""An alignment's vectors: on the nodes for Cypher, and in files for scoring."""

from pathlib import Path
from typing import Literal

import numpy as np

from ...errors import SynsightError
from ...graph.embeddings import Embedding
from ...graph.schema import concept_key
from ...ml.align.recipes import Placement
from ..models import Model
from .concepts import Concepts
from .edges import load_array

ARRAYS = ("outputs", "features", "feature_vectors", "concept_vectors")
BY_ID = {"anchors": "outputs", "concepts": "concept_vectors"}  # concepts, and the array that holds their rows


def embedding_of(
    model: Model,
    concepts: Concepts,
    outputs: np.ndarray,
    placement: Placement,
    similarity: Literal["cosine", "euclidean"],
) -> Embedding:
    output_keys, feature_keys = model.output_keys, model.feature_keys
    keys = [
        *(output_keys[at] for at in outputs),
        *(feature_keys[at] for at in placement.features),
        *(concept_key(concepts.ids[at]) for at in placement.concepts),
    ]
    vectors = np.vstack(
        [placement.outputs, placement.feature_vectors, placement.concept_vectors], dtype=np.float32
    )
    kept = np.flatnonzero(vectors.any(1))  # a vector index skips zeros in silence
    return Embedding([keys[at] for at in kept], vectors[kept], similarity)


def save_placement(folder: Path, placement: Placement, concepts: Concepts) -> None:
    for name in ARRAYS:
        np.save(folder / f"{name}.npy", getattr(placement, name))
    for name in BY_ID:
        np.save(folder / f"{name}.npy", np.array([concepts.ids[at] for at in getattr(placement, name)], str))


def load_placement(model: Model, concepts: Concepts) -> Placement:
    """Without the concepts that have since left the graph."""
    recipe_of(model)
    arrays = {name: load_array(Path(model.aligned_folder or "", f"{name}.npy")) for name in (*ARRAYS, *BY_ID)}
    for name, rows in BY_ID.items():
        found = concepts.find(arrays[name].tolist())
        arrays[name], arrays[rows] = found[found >= 0], arrays[rows][found >= 0]
    return Placement(**arrays)


def recipe_of(model: Model) -> str:
    if not model.alignment:
        raise SynsightError(
            f"{model.name!r} is not aligned; run `synsight train align --model {model.name}` first."
        )
    return model.alignment["recipe"]
