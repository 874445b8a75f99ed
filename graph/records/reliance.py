"""Store the regions that predictions rely on."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...core.threads import batched
from ..schema import concept_key, prediction_key
from ..workspace import Workspace
from .models import Model

_PREDICTIONS_A_WRITE = 500


@dataclass(frozen=True, slots=True)
class Part:
    """One region's part in a prediction."""

    concept: str
    name: str
    contribution: float
    lead: float | None  # the contribution, less that to the rival's logit
    area: float
    x: float
    y: float


@dataclass(frozen=True, slots=True)
class Reliance:
    """One prediction's logit by region."""

    output: int
    rival: (
        int | None
    )  # the true label of a wrong answer, or else the runner-up; None if outputs do not compete
    parts: list[Part]  # the largest contribution first
    estimated: bool
    digest: str  # of the annotation and the true label, from which all this follows


def stored_digests(space: Workspace, model: Model, scope: str) -> dict[str, str]:
    """The digest of the stored regions of each image whose key starts with `scope`."""
    found = space.store.columns("predictions/digests", scope=prediction_key(model.name, scope))
    return {key.removeprefix(prediction_key(model.name)): digest for key, digest in found["rows"]}


def record_regions(space: Workspace, model: Model, found: Mapping[str, Reliance]) -> None:
    """Give the stored predictions of these images, by key, their regions. The caller is `predicting`."""
    rows = (
        {
            "key": prediction_key(model.name, key),
            "output": each.output,
            "rival": None if each.rival is None else model.outputs[each.rival].name,
            "estimated": each.estimated,
            "digest": each.digest,
            "parts": [
                [
                    concept_key(part.concept),
                    part.name,
                    part.contribution,
                    part.lead,
                    part.area,
                    part.x,
                    part.y,
                ]
                for part in each.parts
            ],
        }
        for key, each in found.items()
    )
    for batch in batched(rows, _PREDICTIONS_A_WRITE):
        space.store.write("predictions/regions", rows=batch)
