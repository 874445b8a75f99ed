"""Propose each kind of name for every feature of a network, and test the proposals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from ...graph.records.models import Model
from ...knowledge.labels import output_concepts
from ...knowledge.taxonomy import Concepts
from ...ml.align.kernel import concept_kernel
from ...ml.align.knowledge import Matrix
from ...ml.align.pearson import Pearson
from ...ml.align.ridge import whiten
from ...ml.naming import choose as naming
from ...ml.naming.choose import Proposal, Tests
from ...ml.naming.verification import VERIFIED
from .evidence import Activations, Evidence

# A class's mean activation, in standard deviations, for each standard deviation of its output's edge.
PROBIT = 0.4
# The top of WordNet, which says nothing about an image.
VAGUE = (
    *("entity.n.01", "physical_entity.n.01", "abstraction.n.06", "object.n.01", "whole.n.02"),
    *("thing.n.12", "matter.n.03", "causal_agent.n.01", "group.n.01"),
)
ROWS = 256  # images held in double precision at once


@dataclass(frozen=True)
class Names:
    """One kind of name, for every feature. Each array is [F]."""

    kind: str  # specific, general, object, or the paper's nearest
    proposal: Proposal
    tests: Tests
    datasets: np.ndarray  # the name of the data set of each test
    p: np.ndarray  # adjusted within this kind, or after `judged_together` within the family
    status: np.ndarray

    @staticmethod
    def of(kind: str, proposal: Proposal, evidence: Evidence | None) -> "Names":
        count = len(proposal.concepts)
        tests = naming.measure(proposal.concepts, evidence.halves[1]) if evidence else Tests.none(count)
        [p], [status] = naming.judge([tests])
        return Names(kind, proposal, tests, np.full(count, evidence and evidence.dataset, object), p, status)

    def or_better(self, other: "Names") -> "Names":
        """For each feature, the name that the choosing half expects more of."""
        better = other.proposal.expected > self.proposal.expected

        def mix(ours: Any, theirs: Any) -> Any:
            if isinstance(ours, np.ndarray):
                return np.where(better, theirs, ours)
            if isinstance(ours, str):
                return ours
            return replace(ours, **{key: mix(each, vars(theirs)[key]) for key, each in vars(ours).items()})

        return mix(self, other)


def can_name(evidence: Evidence | None) -> Evidence | None:
    """The probe, if it has classes to tell apart in both halves."""
    usable = evidence and len(np.unique(evidence.labels)) > 1 and len(evidence.activations[1].images) > 1
    return evidence if usable else None


def names_from_edges(model: Model, concepts: Concepts, strengths: np.ndarray) -> list[Names]:
    """With no labelled image: the outputs that a feature supports most, which nothing verifies."""
    classes, first = np.unique(output_concepts(model, concepts), return_index=True)
    expected = special.ndtr(PROBIT * naming.standardised(strengths[first]))
    proposals = naming.name_by_classes(
        concepts.knowledge, classes, expected, np.ones(len(classes)), _nameable(concepts)
    )
    return [Names.of(kind, each, None) for kind, each in zip(("specific", "general"), proposals, strict=True)]


def names_from_classes(
    model: Model, probe: Evidence, correlation: np.ndarray, head: np.ndarray
) -> list[Names]:
    """`correlation` [C, F] must come from the choosing half alone, and `head` [C, F] from no image."""
    knowledge, (choosing, verifying) = probe.concepts.knowledge, probe.halves
    classes, own = np.unique(probe.labels, return_inverse=True)
    members = Matrix((np.ones(len(own), np.float32), (own, np.arange(len(own)))))
    output_of = {concept: at for at, concept in enumerate(output_concepts(model, probe.concepts).tolist())}
    rows = np.array([output_of.get(concept, -1) for concept in classes.tolist()])

    priors = [
        naming.standardised(edges)[rows] * (rows >= 0)[:, None]
        for edges in (correlation, whiten(correlation), head)
    ]
    kernel = concept_kernel(knowledge, classes, classes[:0])
    expected = naming.expected_percentiles(choosing.percentiles, members, priors, kernel)
    allowed = _nameable(probe.concepts) & (verifying.shows.sum(1) > 0)
    proposals = naming.name_by_classes(knowledge, classes, expected, members.sum(1), allowed)
    return [
        Names.of(kind, each, probe) for kind, each in zip(("specific", "general"), proposals, strict=True)
    ]


def names_from_objects(evidence: Evidence) -> Names:
    knowledge, objects = evidence.concepts.knowledge, np.unique(evidence.labels)
    return Names.of("object", naming.name_by_objects(knowledge, objects, *evidence.halves), evidence)


def correlation_of(half: Activations) -> np.ndarray:
    pearson = Pearson.empty(half.features.shape[1], half.logits.shape[1])
    for start in range(0, len(half.images), ROWS):
        pearson.merge(Pearson.of(half.features[start : start + ROWS], half.logits[start : start + ROWS]))
    return pearson.correlation()


def judged_together(kinds: Sequence[Names]) -> list[Names]:
    """All of a model's names are one family of tests."""
    judged = zip(kinds, *naming.judge([names.tests for names in kinds]), strict=True)
    return [replace(names, p=p, status=status) for names, p, status in judged]


def baseline(kind: str, concepts: np.ndarray, probe: Evidence | None) -> dict[str, Any]:
    """The summary of names [F] that serve only for comparison, so that their tests are a family apart."""
    return summary(kind, Names.of(kind, Proposal.given(concepts), probe))


def summary(title: str, names: Names) -> dict[str, Any]:
    """Means over all features, in which one with no name counts 0.5."""
    verified, tested = names.status == VERIFIED, (names.tests.images > 0).any()
    return {
        "name": title,
        "named": int((names.proposal.concepts >= 0).sum()),
        "verified": int(verified.sum()),
        "auc": float(names.tests.auc.mean()) if tested else None,
        "auc_of_verified": float(np.where(verified, names.tests.auc, 0.5).mean()) if tested else None,
    }


def _nameable(concepts: Concepts) -> np.ndarray:
    return ~np.isin(np.arange(len(concepts.ids)), concepts.find(VAGUE))
