"""An alignment's vectors: on the nodes for Cypher, and in files for scoring."""

from pathlib import Path
from typing import Literal

import numpy as np

from ...errors import SynsightError
from ...graph.embeddings import Embedding
from ...graph.records.arrays import load_arrays, save_arrays
from ...graph.records.models import Model
from ...graph.schema import concept_key
from ...knowledge.taxonomy import Concepts
from ...ml.align.recipes import JointEmbedding


def node_vectors(
    model: Model,
    concepts: Concepts,
    outputs: np.ndarray,
    embedding: JointEmbedding,
    similarity: Literal["cosine", "euclidean"],
) -> Embedding:
    output_keys, feature_keys = model.output_keys, model.feature_keys
    keys = [
        *(output_keys[at] for at in outputs),
        *(feature_keys[at] for at in embedding.features),
        *(concept_key(concepts.ids[at]) for at in embedding.concepts),
    ]
    vectors = np.vstack(
        [embedding.outputs, embedding.feature_vectors, embedding.concept_vectors], dtype=np.float32
    )
    kept = np.flatnonzero(vectors.any(1))  # a vector index skips zeros in silence
    return Embedding([keys[at] for at in kept], vectors[kept], similarity)


def save_embedding(folder: Path, embedding: JointEmbedding, concepts: Concepts) -> None:
    """Concepts are stored by id, as their numbers change with the graph."""
    arrays = {
        "anchors": np.array([concepts.ids[at] for at in embedding.anchors], str),
        "outputs": embedding.outputs,
        "features": embedding.features,
        "feature_vectors": embedding.feature_vectors,
        "concepts": np.array([concepts.ids[at] for at in embedding.concepts], str),
        "concept_vectors": embedding.concept_vectors,
    }
    save_arrays(folder, arrays)


def load_embedding(model: Model, concepts: Concepts) -> JointEmbedding:
    """The model's embedding, without the concepts that have since left the graph."""
    recipe_of(model)
    folder = Path(model.aligned_folder or "")

    def still_known(*names: str) -> tuple[np.ndarray, np.ndarray]:
        ids, vectors = load_arrays(folder, names)
        found = concepts.find(ids.tolist())
        return found[found >= 0], vectors[found >= 0]

    features, feature_vectors = load_arrays(folder, ("features", "feature_vectors"))
    return JointEmbedding(
        *still_known("anchors", "outputs"),
        features,
        feature_vectors,
        *still_known("concepts", "concept_vectors"),
    )


def recipe_of(model: Model) -> str:
    if not model.alignment:
        raise SynsightError(
            f"{model.name!r} is not aligned; run `synsight train align --model {model.name}` first."
        )
    return model.alignment["recipe"]
