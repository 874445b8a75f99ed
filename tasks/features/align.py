"""Align a network with the knowledge graph, and name its features."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import reduce
from typing import Any

import numpy as np

from ...core.progress import some, warn
from ...errors import SynsightError, check_seed
from ...graph.records.models import Model
from ...graph.records.publish import draft_folder, publish_alignment
from ...graph.records.wiring import Wiring, load_network, load_wiring
from ...graph.workspace import Workspace
from ...knowledge.labels import object_labels, output_concepts, output_labels, with_labels
from ...knowledge.taxonomy import Concepts, anchors_of, read_concepts
from ...ml.align import recipes
from ...ml.align.recipes import JointEmbedding, PaperSettings, Task
from ...ml.naming.choose import Proposal
from ...ml.naming.verification import UNTESTED
from ...results.training import Alignment
from ..predictor import load_predictor
from . import names
from .captions import Name, captions, detects, ranked
from .embedding import node_vectors, save_embedding
from .evidence import Evidence, class_evidence, object_datasets, object_evidence
from .names import Names
from .top import TopImages

RECIPES = ("default", "paper")


def train_align(
    space: Workspace,
    model: str,
    *,
    recipe: str = "default",
    evidence: Sequence[str] | None = None,
    seed: int = 0,
    **paper: Any,
) -> Alignment:
    """Store embeddings, names and top images, in place of any earlier alignment of the model.

    `evidence` names the data sets whose objects may name features; None means all that have objects. The
    paper's recipe takes `relation`, `matching`, `share`, `wordnet`, `inherit` and `epochs`.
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

    top = TopImages(space, len(network.features))
    concepts = with_labels(concepts, output_labels(network))
    if probe := class_evidence(space, network, concepts, seed):
        concepts = probe.concepts
        top.add(probe)
    if recipe == "paper":
        nearest = Proposal.given(recipes.nearest_concepts(embedding, len(network.features)))
        kinds, baselines = [Names.of("nearest", nearest, names.can_name(probe))], []
    else:
        kinds, baselines = _class_names(space, network, concepts, wiring, names.can_name(probe), seed)
        del probe
        concepts, objects = _object_names(space, network, concepts, datasets, top, seed)
        kinds += objects
    kinds = names.judged_together(kinds)
    named = [ranked(kinds, feature) for feature in range(len(network.features))]
    _warn_of_doubts(network, named)
    result |= _report(network, task, embedding, kinds, baselines)

    with draft_folder(space) as folder:
        save_embedding(folder, embedding, concepts)
        vectors = node_vectors(
            network, concepts, outputs, embedding, "euclidean" if recipe == "paper" else "cosine"
        )
        edges = [detects(network, concepts, named), top.edges(network)]
        columns = {"name": captions(network, concepts, named)}
        publish_alignment(space, network, folder, result, columns, edges, vectors)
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


def _class_names(
    space: Workspace, model: Model, concepts: Concepts, wiring: Wiring, probe: Evidence | None, seed: int
) -> tuple[list[Names], list[dict[str, Any]]]:
    """Specific and general names, and the baselines that they should beat."""
    if not probe:
        return names.names_from_edges(model, concepts, wiring.strengths), []
    correlation = names.correlation_of(probe.activations[0])
    head = load_predictor(space, model).head.weights()
    specific, general = names.names_from_classes(model, probe, correlation, head)
    strongest = np.where(correlation.any(0), output_concepts(model, concepts)[correlation.argmax(0)], -1)
    shuffled = np.random.default_rng(seed).permutation(specific.or_better(general).proposal.concepts)
    baselines = {"strongest class": strongest, "shuffled": shuffled}
    return [specific, general], [names.baseline(kind, each, probe) for kind, each in baselines.items()]


def _object_names(
    space: Workspace, model: Model, concepts: Concepts, datasets: Sequence[str], top: TopImages, seed: int
) -> tuple[Concepts, list[Names]]:
    """The concepts with the objects that stand for themselves, and each feature's best object, if any."""
    found, used = [], []
    for dataset in datasets:
        evidence = object_evidence(space, model, concepts, dataset, used, seed)
        concepts = evidence.concepts
        found.append(names.names_from_objects(evidence))
        used += evidence.images
        top.add(evidence)
    return concepts, [reduce(Names.or_better, found)] if found else []


def _warn_of_doubts(model: Model, named: Sequence[Sequence[Name]]) -> None:
    if unlinked := [output.name for output in model.outputs if not output.concept]:
        warn(f"{len(unlinked):,} outputs have no concept, and are not aligned: {some(unlinked)}.")
    if doubtful := [output.name for output in model.outputs if output.doubtful]:
        warn(
            f"{len(doubtful):,} outputs have a doubtful link, so features get your own words for them: "
            f"{some(doubtful)}. To settle a link, see `synsight link --help`."
        )
    if not any(name.images for own in named for name in own):
        warn("No name is verified: for that, ingest the model with a --probe whose images have classes.")
    elif undecided := sum(own[0].status == UNTESTED and bool(own[0].images) for own in named if own):
        warn(
            f"{undecided:,} of {len(named):,} features fire on the images of their name, but the test cannot "
            "tell it from a shuffled name, so it ends in '?'. A probe with more classes can tell more."
        )


def _report(
    model: Model, task: Task, embedding: JointEmbedding, kinds: list[Names], baselines: list[dict[str, Any]]
) -> dict[str, Any]:
    rows = {each.kind: each for each in kinds}
    if "general" in rows:
        rows = {"best": rows["specific"].or_better(rows["general"]), **rows}
    named = np.any([each.proposal.concepts >= 0 for each in kinds], axis=0)
    return {
        "outputs": len(task.anchors),
        "outputs_without_concept": len(model.outputs) - len(task.anchors),
        "features": len(model.features),
        "features_without_edge": len(model.features) - len(embedding.features),
        "features_without_name": int((~named).sum()),
        "concepts": len(embedding.concepts),
        "names": [names.summary(title, each) for title, each in rows.items()] + baselines,
    }
