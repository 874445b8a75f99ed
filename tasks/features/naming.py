"""Name every feature of a network, test the names, and find each feature's top images."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from ...core.progress import some, warn
from ...graph.change import Columns, Edges
from ...graph.records.models import Model
from ...graph.records.wiring import Wiring
from ...graph.workspace import Workspace
from ...knowledge.labels import output_concepts, output_labels, with_labels
from ...knowledge.taxonomy import Concepts
from ...ml.align.recipes import JointEmbedding
from ...ml.naming.choose import Proposal
from ...ml.naming.verification import UNTESTED
from ..predictor import load_predictor
from . import names
from .captions import Name, captions, detects, ranked
from .evidence import Evidence, class_evidence, object_evidence
from .names import Names
from .top import TopImages


@dataclass(frozen=True)
class Named:
    columns: Columns  # properties of the features
    edges: list[Edges]
    summary: dict[str, Any]  # fields of the job's result


def name_features(
    space: Workspace,
    model: Model,
    concepts: Concepts,
    wiring: Wiring,
    embedding: JointEmbedding,
    datasets: Sequence[str],
    seed: int,
    *,
    nearest: np.ndarray | None = None,
    words: bool = True,
) -> Named:
    """`nearest` [F] gives each feature's concept, or -1, where a recipe names features by itself."""
    top = TopImages(space, len(model.features))
    concepts = with_labels(concepts, output_labels(model))
    if probe := class_evidence(space, model, concepts, seed):
        concepts = probe.concepts
        top.add(probe)
    if nearest is not None:
        kinds, baselines = [Names.of("nearest", Proposal.given(nearest), names.can_name(probe))], []
    else:
        kinds, baselines = _class_names(space, model, concepts, wiring, names.can_name(probe), seed)
        del probe
        concepts, objects = _object_names(space, model, concepts, datasets, top, seed)
        kinds += objects
    kinds = names.judged_together(kinds)
    named = [ranked(kinds, feature) for feature in range(len(model.features))]
    _warn_of_doubts(model, named)
    rows = {each.kind: each for each in kinds}
    if "general" in rows:
        rows = {"best": rows["specific"].or_better(rows["general"]), **rows}
    summary = {
        "features_without_name": sum(not own for own in named),
        "names": [names.summary(title, each) for title, each in rows.items()] + baselines,
    }
    edges = [detects(model, concepts, named), top.edges(model)]
    return Named({"name": captions(model, concepts, named)}, edges, summary)


def given_names(
    space: Workspace, model: Model, concepts: Concepts, title: str, nearest: np.ndarray, seed: int
) -> dict[str, Any]:
    """How well one concept for each feature, `nearest` [F], does on the probe's verifying half."""
    return names.baseline(title, nearest, names.can_name(class_evidence(space, model, concepts, seed)))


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
