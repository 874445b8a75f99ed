"""Which concepts may name a feature, and each feature's terms once the images have judged them."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...graph.records.models import Model
from ...knowledge.labels import output_concepts
from ...knowledge.taxonomy import Concepts
from ...ml.align.knowledge import Matrix
from ...ml.naming.judge import ORDER, SHOWN, Verdict
from ...ml.naming.outputs import GENERAL, name_by_outputs, narrowest_first
from ...ml.naming.verification import EXCLUDED, MIXED, REFUTED, UNTESTED, VERIFIED
from .captions import Term
from .evidence import Evidence

# The top of WordNet, which says nothing about an image.
VAGUE = (
    *("entity.n.01", "physical_entity.n.01", "abstraction.n.06", "object.n.01", "whole.n.02"),
    *("thing.n.12", "matter.n.03", "causal_agent.n.01", "group.n.01"),
)


@dataclass(frozen=True)
class Namer:
    evidence: Evidence

    @cached_property
    def candidates(self) -> np.ndarray:
        """What some images of each half show, and some do not. Of equals, only the narrowest."""
        evidence, concepts = self.evidence, self.evidence.concepts
        allowed = _nameable(concepts)
        if len(evidence.words):  # The vocabulary has those ancestors that can be seen: no `instrumentality`.
            allowed &= np.isin(
                np.arange(len(allowed)), np.r_[evidence.words, evidence.classes, evidence.objects]
            )
        for half in (self._shown[:, : evidence.choosing], self._shown[:, evidence.choosing :]):
            allowed &= (half.sum(1) > 0) & (half.sum(1) < half.shape[1])
        distinct: dict[bytes, int] = {}
        for concept in narrowest_first(concepts.knowledge, np.flatnonzero(allowed)).tolist():
            distinct.setdefault(np.sort(self._images(concept)).tobytes(), concept)
        return np.array(list(distinct.values()), np.int64)

    def terms(self, verdict: Verdict, kind: str | None = None) -> list[list[Term]]:
        """Each feature's terms: the verified first, and among equals the strongest."""
        return [self._terms(verdict, feature, kind) for feature in range(len(verdict.status))]

    def _terms(self, verdict: Verdict, feature: int, kind: str | None) -> list[Term]:
        terms, places = [], np.flatnonzero(verdict.formulas.concepts[feature] >= 0)
        for at in sorted(places, key=lambda at: ORDER.index(verdict.status[feature, at])):
            concept = int(verdict.formulas.concepts[feature, at])
            weight = float(verdict.formulas.weights[feature, at])
            status, images = str(verdict.status[feature, at]), int(verdict.images[feature, at])
            if weight < 0 and status != EXCLUDED:
                continue
            measured: dict[str, Any] = {}
            if images:
                numbers = {name: getattr(verdict, name)[feature, at] for name in ("share", "auc", "p")}
                if status != REFUTED:
                    numbers |= {"correlation": verdict.correlation[feature], "holds": verdict.holds[feature]}
                measured = {name: float(number) for name, number in numbers.items()}
                measured |= {"weight": round(weight, 3), "images": images, "dataset": self._dataset(concept)}
            rank = None if status in (REFUTED, EXCLUDED) else len(terms) + 1
            terms.append(Term(concept, kind or str(self._kinds[concept]), status, rank, **measured))
        return terms

    @cached_property
    def _shown(self) -> Matrix:
        return Matrix(self.evidence.presence >= SHOWN)

    @cached_property
    def _kinds(self) -> np.ndarray:
        """[concepts]: where each comes from."""
        evidence, ancestors = self.evidence, self.evidence.concepts.knowledge.ancestors
        span, listed = ancestors(evidence.classes).sum(0), ancestors(evidence.objects).sum(0)
        return np.select([span >= GENERAL, span > 0, listed > 0], ["general", "specific", "object"], "word")

    def _images(self, concept: int) -> np.ndarray:
        return self._shown.indices[self._shown.indptr[concept] : self._shown.indptr[concept + 1]]

    def _dataset(self, concept: int) -> str:
        """The data set that has most of the images that tested a concept."""
        rows = self._images(concept)
        return Counter(self.evidence.datasets[rows[rows >= self.evidence.choosing]]).most_common(1)[0][0]


def terms_from_outputs(model: Model, concepts: Concepts, strengths: np.ndarray) -> list[list[Term]]:
    """With no image: the outputs that a feature supports most, which nothing tests."""
    classes, first = np.unique(output_concepts(model, concepts), return_index=True)
    names = []
    for pair in name_by_outputs(concepts.knowledge, classes, strengths[first], _nameable(concepts)).tolist():
        found = [(concept, kind) for concept, kind in zip(pair, ("specific", "general"), strict=True)]
        found = [each for each in found if each[0] >= 0]
        names.append([Term(*each, UNTESTED, rank) for rank, each in enumerate(found, 1)])
    return names


def summary(title: str, named: int, verdict: Verdict | None = None) -> dict[str, Any]:
    """Means over all features. One with no name counts as a correlation of 0, and an AUC of 0.5."""
    row = {"name": title, "named": named, "verified": 0, "mixed": 0}
    if not (verdict and verdict.images.any()):
        return row | dict.fromkeys(("correlation", "auc", "auc_of_verified"))
    return row | {
        "verified": int(verdict.has(VERIFIED).sum()),
        "mixed": int(verdict.has(MIXED).sum()),
        "correlation": float(np.nan_to_num(verdict.correlation).mean()),
        "auc": float(verdict.whole_auc.mean()),
        "auc_of_verified": float(np.where(verdict.has(VERIFIED), verdict.whole_auc, 0.5).mean()),
    }


def _nameable(concepts: Concepts) -> np.ndarray:
    return ~np.isin(np.arange(len(concepts.ids)), concepts.find(VAGUE))
