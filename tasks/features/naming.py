"""Name every feature of a network, test the names, and find each feature's top images."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.progress import some, warn
from ...graph.change import Columns, Edges
from ...graph.records.models import Model, load_model
from ...graph.records.wiring import Wiring
from ...graph.workspace import Workspace
from ...knowledge.labels import output_labels, with_labels
from ...knowledge.taxonomy import Concepts
from ...ml.align.unseen import Space
from ...ml.naming.formulas import Formulas, choose
from ...ml.naming.verification import UNTESTED
from ...report.tables import counted
from .captions import Term, captions, detects
from .evidence import Evidence, gather, object_datasets
from .names import Namer, summary, terms_from_outputs
from .top import fires_on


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
    aligned: Space,
    datasets: Sequence[str],
    seed: int,
    *,
    nearest: np.ndarray | None = None,
    words: bool = True,
) -> Named:
    """`nearest` [F] gives each feature's concept, or -1, where a recipe names features by itself."""
    concepts = with_labels(concepts, output_labels(model))
    evidence = gather(space, model, concepts, datasets, seed, words)
    concepts = evidence.concepts if evidence else concepts
    if nearest is not None:
        names, row = _given(evidence, "nearest", nearest)
        rows = [row]
    else:
        names, rows = _chosen(evidence, aligned, seed) if evidence else ([[] for _ in model.features], [])
        if not (evidence and len(evidence.classes) > 1):  # No image has tested what the outputs suggest.
            suggested = terms_from_outputs(model, concepts, wiring.strengths)
            names = [_or_else(*pair) for pair in zip(names, suggested, strict=True)]
            rows.append(summary("from the outputs", sum(bool(own) and not own[0].images for own in names)))
    _warn_of_doubts(model, names)
    return Named(
        {"name": captions(model, concepts, names)},
        [detects(model, concepts, names), fires_on(model, evidence, names)],
        {
            "features_without_name": sum(not (own and own[0].rank) for own in names),
            "evidence": list(datasets),
            "words": bool(evidence and len(evidence.words)),
            "names": rows,
        },
    )


def given_names(
    space: Workspace, model: Model, concepts: Concepts, title: str, nearest: np.ndarray, seed: int
) -> dict[str, Any]:
    """How one concept for each feature, `nearest` [F], does on the images that tested the stored names."""
    stored = load_model(space, model.name).alignment or {}
    datasets = [name for name in stored.get("evidence", ()) if name in object_datasets(space, None)]
    concepts = with_labels(concepts, output_labels(model))
    evidence = gather(space, model, concepts, datasets, seed, stored.get("words", False))
    return _given(evidence, title, nearest)[1]


def _chosen(evidence: Evidence, aligned: Space, seed: int) -> tuple[list[list[Term]], list[dict[str, Any]]]:
    """The best formulas, and their summary beside those of the baselines that they should beat."""
    namer, (features, presence) = Namer(evidence), evidence.first_half
    best = choose(features, presence, namer.candidates, nearness=aligned.nearness(namer.candidates))
    order = np.random.default_rng(seed).permutation(len(best.concepts))
    proposals = {"best": best, "one concept": Formulas(best.concepts[:, :1], best.weights[:, :1])}
    if len(evidence.classes):
        proposals["strongest class"] = choose(features, presence, evidence.classes, terms=1)
    proposals["shuffled"] = Formulas(best.concepts[order], best.weights[order])
    verdicts = {title: evidence.judge(each) for title, each in proposals.items()}
    rows = [summary(title, int(proposals[title].weights.any(1).sum()), v) for title, v in verdicts.items()]
    return namer.terms(verdicts["best"]), rows


def _given(
    evidence: Evidence | None, title: str, nearest: np.ndarray
) -> tuple[list[list[Term]], dict[str, Any]]:
    named = int((nearest >= 0).sum())
    if not evidence:
        names = [[Term(each, "nearest", UNTESTED, 1)] if each >= 0 else [] for each in nearest.tolist()]
        return names, summary(title, named)
    verdict = evidence.judge(Formulas.single(nearest))
    return Namer(evidence).terms(verdict, "nearest"), summary(title, named, verdict)


def _or_else(tested: list[Term], suggested: list[Term]) -> list[Term]:
    """The suggested name stands in where the images left none, unless they refuted it too."""
    refuted = {term.concept for term in tested}
    if any(term.rank for term in tested) or any(term.concept in refuted for term in suggested):
        return tested
    return suggested + tested


def _warn_of_doubts(model: Model, names: Sequence[Sequence[Term]]) -> None:
    if unlinked := [output.name for output in model.outputs if not output.concept]:
        count = counted(len(unlinked), "output has no concept, and is", "outputs have no concept, and are")
        warn(f"{count} not aligned: {some(unlinked)}.")
    if doubtful := [output.name for output in model.outputs if output.doubtful]:
        count, them = counted(len(doubtful), "output has", "outputs have"), "them" if doubtful[1:] else "it"
        warn(
            f"{count} a doubtful link, so features get your own words for {them}: "
            f"{some(doubtful)}. To settle a link, see `synsight link --help`."
        )
    if not any(term.images for own in names for term in own):
        warn(
            "No name is verified: for that, ingest the model with a --probe of a few hundred images or more."
        )
    elif undecided := sum(own[0].status == UNTESTED and bool(own[0].images) for own in names if own):
        warn(
            f"{undecided:,} of {len(names):,} features fire on the images of their name, but the test cannot "
            "tell it from a shuffled name, so it ends in '?'. A probe with more classes can tell more."
        )
