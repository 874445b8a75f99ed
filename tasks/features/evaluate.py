"""Measure a network: its accuracy, its alignment, its names, and the concepts that it has no output for."""

from typing import Any

import numpy as np

from ...console import say
from ...extract import run
from ...ml.align import recipes
from ...ml.align.recipes import PaperSettings, Placement
from ..datasets import photographs
from ..matching import outputs_for
from ..models import Model
from ..workspace import Workspace
from . import names
from .align import paper_with_rates, task_of
from .concepts import Concepts, read_concepts
from .edges import load_network, load_wiring
from .evidence import class_evidence, object_datasets
from .placement import load_placement, recipe_of
from .unseen import METHODS, measure_unseen, unseen_objects

RATES = ("hit1", "hit1_nearest", "hit1_all", "hit1_copied")


def evaluate_network(
    space: Workspace, model: str, dataset: str | None = None, *, compare: bool = True
) -> dict[str, Any]:
    """What `train_align` measured, with accuracy on `dataset` or else the probe, and on its unseen objects.

    With `compare`, the other recipe is run on the same graph and seed, and shown beside the model's own.
    """
    network = load_network(space, model)
    measured_on = dataset or network.dataset
    accuracy = {"dataset": measured_on, **_accuracy(space, network, measured_on)} if measured_on else {}
    if accuracy.get("accuracy") is not None and not network.alignment:
        say(f"For more than accuracy, run `synsight train align --model {model}`.")
        return {"model": model, **accuracy}
    recipe = recipe_of(network)
    result = {"model": model, **accuracy, **(network.alignment or {})}
    result["names"] = [{"name": row["name"]} | row for row in result["names"]]  # the graph stores keys sorted
    objects = [dataset] if dataset and dataset in object_datasets(space, None) else []
    if not compare and not objects:
        return result

    concepts, wiring = read_concepts(space), load_wiring(space, network)
    placements = {recipe: load_placement(network, concepts)}
    if compare:
        task, seed = task_of(space, network, concepts, wiring, objects)[1], result["seed"]
        if recipe == "paper":
            placements["default"], paper = recipes.default_recipe(task), result
        else:
            placements["paper"], paper = paper_with_rates(task, PaperSettings(), seed)
            result["names"].append(paper_names(space, network, concepts, placements["paper"], seed))
        folds = recipes.default_rates(placements["default"], task.knowledge, seed)
        rates = {"default": folds[0] if folds else {}, "paper": paper}
        result["first_fold"] = [
            {"method": METHODS[each], **{rate: rates[each].get(rate) for rate in RATES}}
            for each in placements
        ]
    for name in objects:
        found = unseen_objects(space, network, concepts, name)
        if len(found.concepts):
            unseen = measure_unseen(network, concepts, wiring, found, placements)
            result |= {"unseen_auc": unseen["methods"][0]["auc"], "unseen": unseen}
        else:
            say(f"{name!r} has too few photographs of any object that the network has no output for.")
    return result


def paper_names(
    space: Workspace, model: Model, concepts: Concepts, placement: Placement, seed: int
) -> dict[str, Any]:
    """How well the paper's names do on the half of the probe that tests the default's."""
    probe = names.can_name(class_evidence(space, model, concepts, seed))
    return names.baseline(METHODS["paper"], recipes.nearest_concepts(placement, len(model.features)), probe)


def _accuracy(space: Workspace, model: Model, dataset: str) -> dict[str, Any]:
    """Over the photographs whose class is one of the outputs, each counted once."""
    found = photographs(space, dataset)
    output_of = outputs_for(model, {image.label: image.concept for image in found if image.label})
    images = list({image.sha256: image for image in found if image.label in output_of}.values())
    truth, ranks = np.array([output_of[image.label or ""] for image in images], np.int64), []
    for batch in run.activations(model.network, [image.source for image in images], space.home):
        logits = np.asarray(batch.logits)
        ranks += ((logits >= logits[np.arange(len(logits)), truth[batch.rows], None]).sum(1)).tolist()
    if not ranks:
        return {"accuracy": None, "images": 0}
    top = {name: float(np.mean(np.array(ranks) <= k)) for name, k in (("accuracy", 1), ("top5", 5))}
    return top | {"images": len(ranks)}
