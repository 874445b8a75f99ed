"""Measure an aligned network: its alignment, its names, and the concepts that it has no output for."""

from typing import Any

from ...core.progress import warn
from ...graph.records.datasets import dataset_root
from ...graph.records.models import Model
from ...graph.records.wiring import load_wiring
from ...graph.workspace import Workspace
from ...knowledge.taxonomy import Concepts, read_concepts
from ...ml.align import recipes
from ...ml.align.recipes import JointEmbedding, PaperSettings
from ..survey import own_dataset
from .align import paper_with_rates, task_of
from .embedding import load_embedding, recipe_of
from .evidence import object_datasets
from .naming import given_names
from .unseen import METHODS, measure_unseen, unseen_objects

RATES = ("hit1", "hit1_nearest", "hit1_all", "hit1_copied")


def evaluate_alignment(space: Workspace, network: Model, dataset: str | None = None) -> dict[str, Any]:
    """What `train_align` measured, and the scores of the objects of `dataset` that have no output.

    The other recipe is run on the same graph and seed, and shown beside the model's own.
    """
    recipe, result = recipe_of(network), dict(network.alignment or {})
    objects = [dataset] if dataset and dataset in object_datasets(space, None) else []

    concepts, wiring = read_concepts(space), load_wiring(space, network)
    embeddings = {recipe: load_embedding(network, concepts)}
    task, seed = task_of(space, network, concepts, wiring, objects)[1], result["seed"]
    if recipe == "paper":
        embeddings["default"], paper = recipes.default_recipe(task), result
    else:
        embeddings["paper"], paper = paper_with_rates(task, PaperSettings(), seed)
        if (probe := own_dataset(space, network)) and dataset_root(space, probe).is_dir():
            result["names"].append(paper_names(space, network, concepts, embeddings["paper"], seed))
    folds = recipes.default_rates(embeddings["default"], task.knowledge, seed)
    rates = {"default": folds[0] if folds else {}, "paper": paper}
    result["first_fold"] = [
        {"method": METHODS[each], **{rate: rates[each].get(rate) for rate in RATES}} for each in embeddings
    ]
    for name in objects:
        found = unseen_objects(space, network, concepts, name)
        if len(found.concepts):
            unseen = measure_unseen(network, concepts, wiring, found, embeddings)
            result |= {"unseen_auc": unseen["methods"][0]["auc"], "unseen": unseen}
        else:
            warn(f"{name!r} has too few images of any object that the network has no output for.")
    return result


def paper_names(
    space: Workspace, model: Model, concepts: Concepts, embedding: JointEmbedding, seed: int
) -> dict[str, Any]:
    """How well the paper's names do on the half of the probe that tests the default's."""
    nearest = recipes.nearest_concepts(embedding, len(model.features))
    return given_names(space, model, concepts, METHODS["paper"], nearest, seed)
