"""The images on which each feature fires most, and those of each meaning of a mixed feature."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...graph.change import Edges
from ...graph.records.models import Model
from ...ml.align.knowledge import Matrix
from ...ml.naming.judge import SHOWN, fitting
from ...ml.naming.verification import EXCLUDED, MIXED
from .captions import Term
from .evidence import Evidence

TOP = 6
OF_A_MEANING = 3


def fires_on(model: Model, evidence: Evidence | None, names: Sequence[Sequence[Term]]) -> Edges:
    if not evidence:
        return Edges("FIRES_ON", "align", [], [])
    seen, shown, keys = evidence.seen, Matrix(evidence.presence >= SHOWN), model.feature_keys
    found = [
        (feature, *edge)
        for feature, terms in enumerate(names)
        for edge in _images(seen.features[:, feature], terms, shown)
    ]
    features, rows = [edge[0] for edge in found], [edge[1] for edge in found]
    x, y = (seen.peaks[rows, features] / 255).round(3).T.tolist()
    return Edges(
        "FIRES_ON",
        "align",
        [keys[feature] for feature in features],
        [seen.images[row].key for row in rows],
        {
            "rank": [rank for _, _, rank, _ in found],
            "activation": seen.features[rows, features].tolist(),
            **({"x": x, "y": y} if seen.located else {}),
            "meaning": [None if each is None else evidence.concepts.key(each) for *_, each in found],
            "sha256": [seen.images[row].sha256 for row in rows],
        },
    )


def _images(
    values: np.ndarray, terms: Sequence[Term], shown: Matrix
) -> Iterator[tuple[int, int | None, int | None]]:
    """Each image's row, its rank if it is among the top, and the concept of the name that it shows."""
    order = np.argsort(-values, kind="stable")
    order = order[values[order] > values.min()]  # A feature at its least is not firing.
    ranks = {row: rank for rank, row in enumerate(order[:TOP].tolist(), 1)}
    meanings: dict[int, int] = {}
    if terms := [term for term in terms if term.weight and (term.rank or term.status == EXCLUDED)]:
        fits = fitting(np.array([t.concept for t in terms]), np.array([t.weight for t in terms]), shown)
        # The rarest meaning goes first, as `dog` would otherwise take every image of `terrier`.
        for at in np.argsort(fits.sum(1), kind="stable"):
            rows = [row for row in order[fits[at, order]].tolist() if row not in meanings]
            further = rows[:OF_A_MEANING] if terms[at].status == MIXED else []
            meanings |= dict.fromkeys([*further, *(row for row in rows if row in ranks)], terms[at].concept)
    return ((row, ranks.get(row), meanings.get(row)) for row in {**ranks, **meanings})
