"""An alignment's vectors: on the nodes for Cypher, and in files for scoring."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from torch_geometric.data import Data

from ...graph.embeddings import Embedding
from ...graph.records.arrays import load_arrays, save_arrays
from ...graph.records.models import Model
from ...graph.schema import concept_key
from ...knowledge.taxonomy import Concepts, trusted_anchors
from ...ml.align.recipes import JointEmbedding
from ...ml.align.unseen import OpenSpace, Space
from .stored import alignment_of


def aligned_space(
    model: Model, concepts: Concepts, graph: Data, embedding: JointEmbedding, result: Mapping[str, Any]
) -> Space:
    """`result` is that of `train_align`. Up to 0.3 it had neither `weights` nor `similarity`."""
    features, recipe = len(model.features), result["recipe"]
    if recipe != "default":
        return Space(embedding, features, result.get("similarity", "euclidean"), graph)
    return OpenSpace(
        embedding, features, "cosine", graph, result.get("weights"), trusted_anchors(model, concepts)
    )


def within(embedding: JointEmbedding, concepts: Concepts) -> JointEmbedding:
    """Without a user's own nodes, which pass messages but are not Synsight's to write to."""
    kept = embedding.concepts < len(concepts.ids)
    return replace(
        embedding, concepts=embedding.concepts[kept], concept_vectors=embedding.concept_vectors[kept]
    )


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
    alignment_of(model)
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
