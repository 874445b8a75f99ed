"""Each feature's name as data, and the DETECTS edges and the caption that are derived from it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from ...graph.change import Edges
from ...graph.records.models import Model
from ...knowledge.taxonomy import Concepts
from ...ml.naming.verification import EXCLUDED, MIXED, UNTESTED, VERIFIED


@dataclass(frozen=True)
class Term:
    """One concept of one feature's name, as its DETECTS edge records it."""

    concept: int
    kind: str
    status: str
    rank: int | None  # from 1, whose status is the feature's; a refuted or excluded term has none
    weight: float | None = None
    correlation: float | None = None  # of the whole name
    holds: float | None = None  # the share of the top unseen images that the whole name fits
    share: float | None = None  # and that this term does
    auc: float | None = None
    p: float | None = None
    images: int | None = None
    dataset: str | None = None


def detects(model: Model, concepts: Concepts, names: Sequence[Sequence[Term]]) -> Edges:
    starts = [key for key, own in zip(model.feature_keys, names, strict=True) for _ in own]
    every = [term for own in names for term in own]
    columns = {field.name: [getattr(term, field.name) for term in every] for field in fields(Term)[1:]}
    columns["verified"] = [term.status == VERIFIED for term in every]
    return Edges("DETECTS", "align", starts, [concepts.key(term.concept) for term in every], columns)


def captions(model: Model, concepts: Concepts, names: Sequence[Sequence[Term]]) -> list[str]:
    """Such as `zebra, also fence`, `dog (especially terrier), not puppy` and `mixed: fence, zebra`.

    `?` marks an untested name. One from the outputs alone has no weights, and reads `zebra (equine)?`.
    """
    used = np.unique([term.concept for own in names for term in own]).astype(np.int64)
    rows, ancestors = concepts.knowledge.ancestors(used).nonzero()
    is_a = {pair for pair in zip(used[rows].tolist(), ancestors.tolist(), strict=True) if len({*pair}) > 1}

    def listed(chosen: Sequence[int], joint: str) -> str:
        return joint.join(dict.fromkeys(concepts.names[concept] for concept in chosen))

    def with_kinds(concept: int, kinds: Sequence[int]) -> str:
        word = concepts.names[concept]
        own = [kind for kind in kinds if concepts.names[kind] != word]
        return f"{word} (especially {listed(own, ', ')})" if own else word

    def caption(own: Sequence[Term]) -> str | None:
        if not (shown := [term.concept for term in own if term.rank]):
            return None
        first = own[0]
        if first.weight is None:
            general = tuple(shown) in is_a and len({concepts.names[concept] for concept in shown}) > 1
            return f"{listed(shown, ' (')})?" if general else f"{listed(shown, ', ')}?"
        parts: dict[int, list[int]] = {}  # each term, with the later ones that are kinds of it
        for term in own[: len(shown)]:
            wider = [other for other in parts if (term.concept, other) in is_a]
            parts.setdefault(wider[0] if wider else term.concept, []).append(term.concept)
        leading = {term.concept for term in own if term.status == first.status}
        main, others = (
            dict.fromkeys(with_kinds(*part) for part in parts.items() if (part[0] in leading) == wanted)
            for wanted in (True, False)
        )
        text = f"mixed: {', '.join(main)}" if first.status == MIXED else " or ".join(main)
        text += "?" * (first.status == UNTESTED)
        if excluded := [term.concept for term in own if term.status == EXCLUDED]:
            text += f", not {listed(excluded, ' or ')}"
        return f"{text}, also {', '.join(others)}" if others else text

    return [caption(own) or f"{f.layer} {f.index}" for f, own in zip(model.features, names, strict=True)]
