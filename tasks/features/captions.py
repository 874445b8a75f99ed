"""Each feature's names as data, and the DETECTS edges and the caption that are derived from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...graph.change import Edges
from ...graph.records.models import Model
from ...knowledge.taxonomy import Concepts
from ...ml.naming.verification import REFUTED, UNTESTED, VERIFIED
from .names import Names

ORDER = (VERIFIED, UNTESTED, REFUTED)


@dataclass(frozen=True)
class Name:
    """One name of one feature, as its DETECTS edge records it."""

    concept: int
    kind: str
    status: str
    rank: int | None  # 1 is the name that is shown; a refuted name has none
    auc: float | None = None
    p: float | None = None
    images: int | None = None
    dataset: str | None = None


def ranked(kinds: Sequence[Names], feature: int) -> list[Name]:
    """A feature's names, best first. A concept that several kinds propose keeps its best evidence."""

    def order(names: Names) -> tuple[int, bool, bool, float]:
        status, expected = names.status[feature], names.proposal.expected[feature]
        return ORDER.index(status), names.kind == "general", not names.tests.images[feature], -expected

    found: dict[int, Name] = {}
    for names in sorted(kinds, key=order):
        concept, status = int(names.proposal.concepts[feature]), str(names.status[feature])
        if concept >= 0 and concept not in found:
            auc, p, images = (each[feature].item() for each in (names.tests.auc, names.p, names.tests.images))
            test = (auc, p, images, names.datasets[feature]) if images else ()
            found[concept] = Name(
                concept, names.kind, status, None if status == REFUTED else len(found) + 1, *test
            )
    return list(found.values())


def detects(model: Model, concepts: Concepts, names: Sequence[Sequence[Name]]) -> Edges:
    starts = [key for key, own in zip(model.feature_keys, names, strict=True) for _ in own]
    every = [name for own in names for name in own]
    properties = ("kind", "status", "rank", "auc", "p", "images", "dataset")
    columns = {key: [getattr(name, key) for name in every] for key in properties}
    columns["verified"] = [name.status == VERIFIED for name in every]
    return Edges("DETECTS", "align", starts, [concepts.key(name.concept) for name in every], columns)


def captions(model: Model, concepts: Concepts, names: Sequence[Sequence[Name]]) -> list[str]:
    """Each feature's first name, with its general name if that has the same status.

    That reads `zebra (equine)`, or `zebra, fence` if the first is no kind of the second. `?` marks untested.
    """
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
