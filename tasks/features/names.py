"""Each feature's names, the evidence for them, and their edges."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from ...graph.change import Edges
from ...graph.schema import concept_key
from ...ml.align import names as choose
from ...ml.align.auc import corrected
from ...ml.align.knowledge import Matrix
from ...ml.align.likeness import likeness
from ...ml.align.names import Proposal, Verdict
from ...ml.align.pearson import Pearson
from ...ml.align.ridge import whiten
from ..models import Model
from .concepts import Concepts, anchors_of
from .evidence import Evidence, Seen

FALSE_DISCOVERIES = 0.05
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
    def verified(self) -> np.ndarray:
        return self.verdict.p <= FALSE_DISCOVERIES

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
    p[tested] = corrected(p[tested])
    return [
        replace(names, verdict=replace(names.verdict, p=row)) for names, row in zip(kinds, p, strict=True)
    ]


def baseline(kind: str, concepts: np.ndarray, probe: Evidence | None) -> dict[str, Any]:
    """The summary of names [F] that serve only for comparison, so that their tests are a family apart."""
    [tested] = with_corrected_p([Names.of(kind, Proposal.given(concepts), probe)])
    return summary(kind, tested)


def detects(model: Model, concepts: Concepts, kinds: Sequence[Names]) -> Edges:
    keys, rows = model.feature_keys, {}
    for names in kinds:
        verdict, verified = names.verdict, names.verified
        for at in np.flatnonzero(names.proposal.concepts >= 0):
            evidence = (
                verdict.auc[at].item(),
                verdict.p[at].item(),
                verdict.images[at].item(),
                names.datasets[at],
            )
            pair = keys[at], concept_key(concepts.ids[names.proposal.concepts[at]])
            rows.setdefault(
                pair, (names.kind, verified[at].item(), *(evidence if verdict.images[at] else [None] * 4))
            )
    properties = ("kind", "verified", "auc", "p", "images", "dataset")
    columns = {name: [row[at] for row in rows.values()] for at, name in enumerate(properties)}
    return Edges("DETECTS", "align", [start for start, _ in rows], [end for _, end in rows], columns)


def captions(model: Model, concepts: Concepts, kinds: Sequence[Names]) -> list[str]:
    """`zebra (equine)`, or `zebra, fence` if it is no kind of the second. A `?` marks names never tested."""
    verified = {names.kind: names.verified for names in kinds}
    used = np.setdiff1d([names.proposal.concepts for names in kinds], [-1])
    rows, ancestors = concepts.knowledge.ancestors(used).nonzero()
    is_a = set(zip(used[rows].tolist(), ancestors.tolist(), strict=True))

    def caption(at: int) -> str | None:
        given = [names for names in kinds if names.proposal.concepts[at] >= 0]
        sure = [names for names in given if verified[names.kind][at]]
        usable = sure or [names for names in given if not names.verdict.images[at]]
        usable.sort(key=lambda names: (names.kind == "general", -names.proposal.expected[at]))
        shown = [*usable[:1], *(names for names in usable[1:] if names.kind == "general")]
        chosen = tuple(int(names.proposal.concepts[at]) for names in shown)
        words = list(dict.fromkeys(concepts.names[concept] for concept in chosen))
        text = "{} ({})".format(*words) if len(words) == 2 and chosen in is_a else ", ".join(words)
        return text + ("" if sure else "?") if words else None

    return [caption(at) or f"{feature.layer} {feature.index}" for at, feature in enumerate(model.features)]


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
