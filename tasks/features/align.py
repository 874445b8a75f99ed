"""Align a network with the knowledge graph, and name its features."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from ...core.progress import some
from ...errors import SynsightError, check_seed
from ...graph.records.models import Model
from ...graph.records.publish import draft_folder, publish_alignment
from ...graph.records.wiring import Wiring, load_network, load_wiring
from ...graph.workspace import Workspace
from ...knowledge.labels import object_labels
from ...knowledge.taxonomy import Concepts, anchors_of, read_concepts
from ...ml.align import recipes
from ...ml.align.recipes import JointEmbedding, PaperSettings, Task
from ...results.training import Alignment
from .embedding import node_vectors, save_embedding
from .evidence import object_datasets
from .naming import name_features

RECIPES = ("default", "paper")


def train_align(
    space: Workspace,
    model: str,
    *,
    recipe: str = "default",
    evidence: Sequence[str] | None = None,
    words: bool = True,
    seed: int = 0,
    **paper: Any,
) -> Alignment:
    """Store embeddings, names and top images, in place of any earlier alignment of the model.

    `evidence` names the data sets whose objects may name features; None means all that have objects.
    `words` lets the open vocabulary name them too. The paper's recipe takes `relation`, `matching`, `share`,
    `wordnet`, `inherit` and `epochs`.
    """
    paper = {name: value for name, value in paper.items() if value is not None}
    settings = PaperSettings(**paper)
    if recipe not in RECIPES:
        raise SynsightError(f"There is no recipe {recipe!r}; choose {' or '.join(RECIPES)}.")
    if paper and recipe != "paper":
        raise SynsightError(f"Only the paper's recipe takes {some(paper)}; add --recipe paper.")
    check_seed(seed)
    network = load_network(space, model)
    datasets = object_datasets(space, evidence)
    concepts, wiring = read_concepts(space), load_wiring(space, network)
    outputs, task = task_of(space, network, concepts, wiring, datasets)
    result: dict[str, Any] = {"recipe": recipe, "seed": seed}

    if recipe == "paper":
        embedding, rates = paper_with_rates(task, settings, seed)
        result |= asdict(settings) | rates
    else:
        embedding = recipes.default_recipe(task)
        result |= mean_rates(recipes.default_rates(embedding, task.knowledge, seed), len(outputs))

    nearest = recipes.nearest_concepts(embedding, len(network.features)) if recipe == "paper" else None
    named = name_features(
        space, network, concepts, wiring, embedding, datasets, seed, nearest=nearest, words=words
    )
    result |= _report(network, task, embedding) | named.summary

    with draft_folder(space) as folder:
        save_embedding(folder, embedding, concepts)
        vectors = node_vectors(
            network, concepts, outputs, embedding, "euclidean" if recipe == "paper" else "cosine"
        )
        publish_alignment(space, network, folder, result, named.columns, named.edges, vectors)
    return Alignment.of({"model": model, **result})


def task_of(
    space: Workspace, model: Model, concepts: Concepts, wiring: Wiring, datasets: Sequence[str]
) -> tuple[np.ndarray, Task]:
    """The outputs that take part, and what the aligners read. The objects of `datasets` are embedded too."""
    outputs, anchors = anchors_of(model, concepts)
    labels = (label for name in datasets for own in object_labels(space, name).values() for label in own)
    objects = {label.concept for label in labels if label.concept}
    return outputs, Task(
        wiring.strengths[outputs],
        wiring.agreement[outputs],
        anchors,
        np.sort(concepts.find(objects)),
        concepts.knowledge,
    )


def mean_rates(folds: list[dict[str, float]], outputs: int) -> dict[str, Any]:
    """With too few outputs to hold any out, the rates are None."""
    rates = {
        name: float(np.mean([fold[name] for fold in folds])) if folds else None
        for name in ("hit1", "hit1_nearest", "hit1_all")
    }
    held = recipes.held_out(outputs, 0)
    spread = float(np.std([fold["hit1"] for fold in folds], ddof=1)) if len(folds) > 1 else None
    return rates | {"hit1_deviation": spread, "folds": len(folds), "held_out": len(held[0]) if held else 0}


def paper_with_rates(task: Task, settings: PaperSettings, seed: int) -> tuple[JointEmbedding, dict[str, Any]]:
    """The paper's own embedding and measure, `hit1_copied`. A run that copies nothing gives the others."""
    embedding, copied = recipes.paper_recipe(task, settings, seed)
    folds = [recipes.paper_recipe(task, settings, seed, copy=False)[1]] if copied else []
    return embedding, mean_rates(folds, len(task.anchors)) | {"hit1_copied": copied.get("hit1_nearest")}


def _report(model: Model, task: Task, embedding: JointEmbedding) -> dict[str, Any]:
    return {
        "outputs": len(task.anchors),
        "outputs_without_concept": len(model.outputs) - len(task.anchors),
        "features": len(model.features),
        "features_without_edge": len(model.features) - len(embedding.features),
        "concepts": len(embedding.concepts),
    }
