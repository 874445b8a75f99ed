"""Align a network with the knowledge graph, and name its features."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits
from torch import nn
from torch_geometric.data import Data

from ...core.progress import some, warn
from ...errors import SynsightError, check_seed
from ...graph.records.models import Model
from ...graph.records.publish import draft_folder, publish_alignment
from ...graph.records.wiring import Wiring, load_network, load_wiring
from ...graph.workspace import Workspace
from ...knowledge.labels import object_labels
from ...knowledge.taxonomy import Concepts, anchors_of, read_knowledge
from ...ml.align import recipes
from ...ml.align.aligner import Aligner, Wrapped
from ...ml.align.default import KernelAligner
from ...ml.align.paper import GCNAlign, PaperSettings
from ...ml.align.recipes import JointEmbedding, Task
from ...results.training import Alignment
from ...sources.text import read_text
from .embedding import aligned_space, node_vectors, save_embedding, within
from .evidence import object_datasets
from .naming import name_features

RECIPES = {each.recipe: each for each in (KernelAligner, GCNAlign)}
_SMALL = 250_000  # features times outputs and probe images; below it, more BLAS threads only spin


def train_align(
    space: Workspace,
    model: str,
    *,
    recipe: str | nn.Module = "default",
    knowledge: str | Path | None = None,
    evidence: Sequence[str] | None = None,
    words: bool = True,
    seed: int = 0,
    **paper: Any,
) -> Alignment:
    """Store embeddings, names and top images, in place of any earlier alignment of the model.

    `recipe` is the name of an aligner, or a module. `knowledge` is a query, or a .cypher file with one,
    that returns the knowledge graph's edges as `r`.
    `evidence` names the data sets whose objects may name features; None means all that have
    objects. `words` lets the open vocabulary name them too. The paper's recipe takes `relation`, `matching`,
    `share`, `wordnet`, `inherit` and `epochs`.
    """
    aligner = _aligner(recipe, {name: value for name, value in paper.items() if value is not None})
    check_seed(seed)
    if isinstance(knowledge, Path) or (knowledge and knowledge.endswith(".cypher")):
        knowledge = read_text(Path(knowledge).expanduser())
    network = load_network(space, model)
    datasets = object_datasets(space, evidence)
    (concepts, graph), wiring = read_knowledge(space, knowledge), load_wiring(space, network)
    outputs, task = task_of(space, network, concepts, graph, wiring, datasets)
    if knowledge is not None:
        _check_reach(task, concepts)
    small = (len(network.outputs) + network.settings.get("images", 0)) * len(network.features) < _SMALL
    with threadpool_limits(1 if small else None, "blas"):
        embedding, result = aligned(aligner, task, concepts, seed)
        result |= {} if knowledge is None else {"knowledge": knowledge}

        nearest = (
            recipes.nearest_concepts(embedding, len(network.features)) if aligner.names_features else None
        )
        candidates = aligned_space(network, concepts, graph, embedding, result)
        named = name_features(
            space, network, concepts, wiring, candidates, datasets, seed, nearest=nearest, words=words
        )
    result |= _report(network, task, embedding) | named.summary

    with draft_folder(space) as folder:
        save_embedding(folder, embedding, concepts)
        vectors = node_vectors(network, concepts, outputs, embedding, aligner.similarity)
        publish_alignment(space, network, folder, result, named.columns, named.edges, vectors)
    return Alignment.of({"model": model, **result})


def task_of(
    space: Workspace, model: Model, concepts: Concepts, graph: Data, wiring: Wiring, datasets: Sequence[str]
) -> tuple[np.ndarray, Task]:
    """The outputs that take part, and what the aligners read. The objects of `datasets` are embedded too."""
    outputs, anchors = anchors_of(model, concepts)
    labels = (label for name in datasets for own in object_labels(space, name).values() for label in own)
    objects = concepts.find({label.concept for label in labels if label.concept})
    further = np.sort(objects[objects >= 0])
    return outputs, Task(wiring.strengths[outputs], wiring.agreement[outputs], anchors, further, graph)


def aligned(
    aligner: Aligner, task: Task, concepts: Concepts, seed: int
) -> tuple[JointEmbedding, dict[str, Any]]:
    """The embedding, and the start of the job's result."""
    embedding, found = recipes.align(aligner, task, seed)
    own = {"recipe": aligner.recipe, "similarity": aligner.similarity, "seed": seed}
    return within(embedding, concepts), own | found


def _aligner(recipe: str | nn.Module, paper: dict[str, Any]) -> Aligner:
    settings = PaperSettings(**paper)
    if not isinstance(recipe, nn.Module) and recipe not in list(RECIPES):
        raise SynsightError(
            f"There is no recipe {recipe!r}; choose {' or '.join(RECIPES)}, or give a module."
        )
    if paper and recipe != "paper":
        raise SynsightError(f"Only the paper's recipe takes {some(paper)}; add --recipe paper.")
    if isinstance(recipe, nn.Module):
        return recipe if isinstance(recipe, Aligner) else Wrapped(recipe)
    return GCNAlign(settings) if paper else RECIPES[recipe]()


def _check_reach(task: Task, concepts: Concepts) -> None:
    """A user's query may miss the concepts that the outputs mean."""
    apart = np.setdiff1d(task.anchors, np.asarray(task.graph.edge_index))
    if np.isin(task.anchors, apart).all():
        raise SynsightError(
            "No edge that the query returns touches a concept of the model's outputs, such as "
            f"{concepts.ids[apart[0]]}; widen the query."
        )
    if len(apart):
        warn(
            f"{len(apart):,} of the outputs' concepts have no edge in this knowledge graph, so they help to "
            f"place no other: {some(concepts.ids[at] for at in apart)}."
        )


def _report(model: Model, task: Task, embedding: JointEmbedding) -> dict[str, Any]:
    return {
        "outputs": len(task.anchors),
        "outputs_without_concept": len(model.outputs) - len(task.anchors),
        "features": len(model.features),
        "features_without_edge": len(model.features) - len(embedding.features),
        "concepts": len(embedding.concepts),
    }
