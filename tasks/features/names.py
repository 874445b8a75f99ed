"""Each feature's names, the evidence for them, and their edges."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from ...graph.change import Edges
from ...graph.schema import concept_key
from ...ml.align import names as choose
from ...ml.align.knowledge import Matrix
from ...ml.align.likeness import likeness
from ...ml.align.names import Proposal, Verdict
from ...ml.align.pearson import Pearson
from ...ml.align.ridge import whiten
from ...ml.verification import REFUTED, UNTESTED, VERIFIED, statuses, verify
from ..models import Model
from .concepts import Concepts, anchors_of
from .evidence import Evidence, Seen

ORDER = (VERIFIED, UNTESTED, REFUTED)
PROBIT = 0.4  # a class's images lie about this many deviations up for each that its output's edge does
ROWS = 256  # photographs in double precision at once


@dataclass(frozen=True)
class Names:
    """One kind of name, for every feature. `datasets` [F] holds the evidence for each, or nothing."""

    kind: str  # specific, general, object, or the paper's nearest
    proposal: Proposal
    verdict: Verdict
    datasets: np.ndarray

    @staticmethod
    def of(kind: str, proposal: Proposal, evidence: Evidence | None) -> "Names":
        count = len(proposal.concepts)
        verdict = (
            choose.verify(proposal.concepts, evidence.halves[1]) if evidence else Verdict.untested(count)
        )
        return Names(kind, proposal, verdict, np.full(count, evidence.dataset if evidence else "", object))

    @property
    def statuses(self) -> np.ndarray:
        return statuses(np.where(self.verdict.images > 0, self.verdict.p, np.nan))

    @property
    def verified(self) -> np.ndarray:
        return self.statuses == VERIFIED

    def or_better(self, other: "Names") -> "Names":
        """For each feature, the name that the choosing half expects more of."""
        better = other.proposal.expected > self.proposal.expected

        def mix(ours: Any, theirs: Any) -> Any:
            return replace(
                ours, **{key: np.where(better, vars(theirs)[key], each) for key, each in vars(ours).items()}
            )

        datasets = np.where(better, other.datasets, self.datasets)
        return Names(
            self.kind, mix(self.proposal, other.proposal), mix(self.verdict, other.verdict), datasets
        )


def can_name(evidence: Evidence | None) -> Evidence | None:
    """The probe, if it has classes to tell apart in both halves."""
    return evidence if evidence and len(evidence.labels) > 1 and len(evidence.seen[1].images) > 1 else None


def names_from_edges(model: Model, concepts: Concepts, strengths: np.ndarray) -> list[Names]:
    """With no labelled photograph: the outputs that a feature supports most, which nothing verifies."""
    outputs, anchors = anchors_of(model, concepts)
    classes, first = np.unique(anchors, return_index=True)
    expected = special.ndtr(PROBIT * choose.standardised(strengths[outputs[first]]))
    proposals = choose.name_by_classes(concepts.knowledge, classes, expected, np.ones(len(classes)))
    return [Names.of(kind, each, None) for kind, each in zip(("specific", "general"), proposals, strict=True)]


def names_from_classes(
    model: Model, concepts: Concepts, probe: Evidence, correlation: np.ndarray, head: np.ndarray
) -> list[Names]:
    """`correlation` [C, F] must come from the choosing half alone, and `head` [C, F] from no photograph."""
    classes, (choosing, verifying) = probe.labels, probe.halves
    own = np.searchsorted(classes, concepts.find(image.concept for image in probe.seen[0].images))
    members = Matrix((np.ones(len(own), np.float32), (own, np.arange(len(own)))))
    outputs, anchors = anchors_of(model, concepts)
    output_of = dict(zip(anchors.tolist(), outputs.tolist(), strict=True))
    rows = np.array([output_of.get(concept, -1) for concept in classes.tolist()])

    priors = [
        choose.standardised(edges)[rows] * (rows >= 0)[:, None]
        for edges in (correlation, whiten(correlation), head)
    ]
    kernel = likeness(concepts.knowledge, classes, classes[:0])
    expected = choose.foretell(choosing.percentiles, members, priors, kernel)
    testable = verifying.shows.sum(1) > 0
    proposals = choose.name_by_classes(concepts.knowledge, classes, expected, members.sum(1), testable)
    return [
        Names.of(kind, each, probe) for kind, each in zip(("specific", "general"), proposals, strict=True)
    ]


def names_from_objects(concepts: Concepts, evidence: Evidence) -> Names:
    return Names.of(
        "object", choose.name_by_objects(concepts.knowledge, evidence.labels, *evidence.halves), evidence
    )


def correlation_of(seen: Seen) -> np.ndarray:
    pearson = Pearson.empty(seen.features.shape[1], seen.logits.shape[1])
    for start in range(0, len(seen.images), ROWS):
        pearson.merge(Pearson.of(seen.features[start : start + ROWS], seen.logits[start : start + ROWS]))
    return pearson.correlation()


def with_corrected_p(kinds: Sequence[Names]) -> list[Names]:
    """All of a model's tests are one family."""
    p = np.stack([names.verdict.p for names in kinds])
    tested = np.stack([names.verdict.images > 0 for names in kinds])
    p[tested] = verify(p[tested])[0]
    return [
        replace(names, verdict=replace(names.verdict, p=row)) for names, row in zip(kinds, p, strict=True)
    ]


def baseline(kind: str, concepts: np.ndarray, probe: Evidence | None) -> dict[str, Any]:
    """The summary of names [F] that serve only for comparison, so that their tests are a family apart."""
    [tested] = with_corrected_p([Names.of(kind, Proposal.given(concepts), probe)])
    return summary(kind, tested)


@dataclass(frozen=True)
class Name:
    """One name of one feature, as its DETECTS edge records it."""

    concept: int
    kind: str
    status: str
    rank: int | None  # 1 is the name that is shown; a refuted name has none
    auc: float | None
    p: float | None
    images: int | None
    dataset: str | None


def ranked(kinds: Sequence[Names]) -> list[list[Name]]:
    """Each feature's names, best first. A concept that several kinds propose keeps its best evidence."""
    statuses = [names.statuses.tolist() for names in kinds]

    def of_feature(at: int) -> list[Name]:
        proposed = sorted(
            ((names, status[at]) for names, status in zip(kinds, statuses, strict=True)),
            key=lambda pair: (
                ORDER.index(pair[1]),
                pair[0].kind == "general",
                -pair[0].proposal.expected[at],
            ),
        )
        found: dict[int, Name] = {}
        for names, status in proposed:
            concept, verdict = int(names.proposal.concepts[at]), names.verdict
            if concept >= 0 and concept not in found:
                test = (
                    verdict.auc[at].item(),
                    verdict.p[at].item(),
                    verdict.images[at].item(),
                    names.datasets[at],
                )
                rank = None if status == REFUTED else len(found) + 1
                found[concept] = Name(
                    concept, names.kind, status, rank, *((None,) * 4 if status == UNTESTED else test)
                )
        return list(found.values())

    return [of_feature(at) for at in range(len(statuses[0]))]


def detects(model: Model, concepts: Concepts, names: Sequence[Sequence[Name]]) -> Edges:
    starts = [key for key, own in zip(model.feature_keys, names, strict=True) for _ in own]
    every = [name for own in names for name in own]
    properties = ("kind", "status", "rank", "auc", "p", "images", "dataset")
    columns = {key: [getattr(name, key) for name in every] for key in properties}
    columns["verified"] = [name.status == VERIFIED for name in every]
    return Edges(
        "DETECTS", "align", starts, [concept_key(concepts.ids[name.concept]) for name in every], columns
    )


def captions(model: Model, concepts: Concepts, names: Sequence[Sequence[Name]]) -> list[str]:
    """The first name and a general one of the same status: `zebra (equine)`, or `zebra, fence` if the first
    is no kind of the second. A `?` marks untested names."""
    used = np.unique([name.concept for own in names for name in own]).astype(np.int64)
    rows, ancestors = concepts.knowledge.ancestors(used).nonzero()
    is_a = set(zip(used[rows].tolist(), ancestors.tolist(), strict=True))

    def caption(own: Sequence[Name]) -> str | None:
        if not own or own[0].rank is None:
            return None
        first, *others = own
        shown = [first, *(name for name in others if name.kind == "general" and name.status == first.status)]
        chosen = tuple(name.concept for name in shown)
        words = list(dict.fromkeys(concepts.names[concept] for concept in chosen))
        text = "{} ({})".format(*words) if len(words) == 2 and chosen in is_a else ", ".join(words)
        return text + ("" if first.status == VERIFIED else "?")

    return [caption(own) or f"{f.layer} {f.index}" for f, own in zip(model.features, names, strict=True)]


def summary(title: str, names: Names) -> dict[str, Any]:
    """Means over all features, in which one with no name counts 0.5."""
    named, tested = names.proposal.concepts >= 0, (names.verdict.images > 0).any()
    return {
        "name": title,
        "named": int(named.sum()),
        "verified": int(names.verified.sum()),
        "auc": float(names.verdict.auc.mean()) if tested else None,
        "auc_of_verified": float(np.where(names.verified, names.verdict.auc, 0.5).mean()) if tested else None,
    }
