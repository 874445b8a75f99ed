"""Measure an aligned network: its alignment, its names, and the concepts that it has no output for."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ...core.progress import say, warn
from ...graph.records.datasets import dataset_root
from ...graph.records.models import Model
from ...graph.records.wiring import load_wiring
from ...graph.workspace import Workspace
from ...knowledge.taxonomy import Concepts, read_knowledge
from ..survey import own_dataset
from .evidence import object_datasets

if TYPE_CHECKING:
    from ...ml.align.recipes import JointEmbedding

RATES = ("hit1", "hit1_nearest", "hit1_all", "hit1_copied")
PAPER = "paper's recipe"


def evaluate_alignment(
    space: Workspace, network: Model, dataset: str | None = None, *, compare: bool = False
) -> dict[str, Any]:
    """What `train_align` measured, and the scores of the objects of `dataset` that have no output.

    With `compare`, the other recipes are trained on the same graph and seed, and shown beside its own.
    """
    result = dict(network.alignment or {})
    objects = [dataset] if dataset and dataset in object_datasets(space, None) else []
    if not (compare or objects):
        return result
    # torch_geometric takes seconds to import, which the stored figures do not need.
    from ...ml.align.recipes import Runs
    from .align import RECIPES, aligned, task_of
    from .embedding import aligned_space, load_embedding
    from .unseen import measure_unseen, unseen_objects

    (concepts, graph), wiring = read_knowledge(space, result.get("knowledge")), load_wiring(space, network)
    runs = {result["recipe"]: (load_embedding(network, concepts), result)}
    if compare:
        task, seed = task_of(space, network, concepts, graph, wiring, objects)[1], result["seed"]
        for recipe in (each for each in RECIPES if each not in runs):
            say(f"Training the {title(recipe)} for comparison.")
            runs[recipe] = aligned(RECIPES[recipe](), task, concepts, seed)
        # The default's own rates are a mean over all folds, and the others' are of the first.
        first = {"default": next(iter(Runs(RECIPES["default"](), task).rates(seed, 1)), {})}
        result["first_fold"] = [_row(recipe, first.get(recipe, own)) for recipe, (_, own) in runs.items()]
        probe = own_dataset(space, network)
        if result["recipe"] != "paper" and probe and dataset_root(space, probe).is_dir():
            result["names"].append(paper_names(space, network, concepts, runs["paper"][0], seed))
    for name in objects:
        found = unseen_objects(space, network, concepts, name)
        if len(found.concepts):
            spaces = {
                title(each): aligned_space(network, concepts, graph, *run) for each, run in runs.items()
            }
            unseen = measure_unseen(network, concepts, wiring, found, spaces)
            result |= {"unseen_auc": unseen["methods"][0]["auc"], "unseen": unseen}
        else:
            warn(f"{name!r} has too few images of any object that the network has no output for.")
    return result


def paper_names(
    space: Workspace, model: Model, concepts: Concepts, embedding: "JointEmbedding", seed: int
) -> dict[str, Any]:
    """How well the paper's names do on the half of the probe that tests the default's."""
    from ...ml.align.recipes import nearest_concepts
    from .naming import given_names

    return given_names(space, model, concepts, PAPER, nearest_concepts(embedding, len(model.features)), seed)


def title(recipe: str) -> str:
    return PAPER if recipe == "paper" else recipe


def _row(recipe: str, rates: Mapping[str, Any]) -> dict[str, Any]:
    return {"method": title(recipe), **{rate: rates.get(rate) for rate in RATES}}
