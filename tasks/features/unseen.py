"""How well an alignment finds the objects of a data set that the network has no output for."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...graph.records.copies import distinct
from ...graph.records.datasets import images_on_disk
from ...graph.records.models import Model
from ...graph.records.wiring import Wiring
from ...graph.workspace import Workspace
from ...knowledge.labels import object_labels
from ...knowledge.taxonomy import Concepts, anchors_of
from ...ml.align import unseen
from ...ml.align.knowledge import Matrix
from ...ml.heads import probabilities
from .evidence import MOST_OF_PROBE, MOST_VALUES, Activations, activations_of, shown

STEPS = (1, 2, 5, 10, 20, 50, 100, 200)
FEWEST_OBJECTS = 3  # images with the object, and without it


@dataclass(frozen=True)
class Unseen:
    seen: Activations
    concepts: np.ndarray  # [K], objects that no output means
    shows: Matrix  # [K, N]


def unseen_objects(space: Workspace, model: Model, concepts: Concepts, dataset: str) -> Unseen:
    annotated = {image.source.sha256: image for image in images_on_disk(space, dataset) if image.annotated}
    most = min(MOST_OF_PROBE, MOST_VALUES // len(model.features))
    seen = activations_of(space, model, distinct(space, [annotated[key] for key in sorted(annotated)[:most]]))
    # An object with a doubtful link is no ground truth for that concept.
    labels = {
        key: [each for each in own if each.concept] for key, own in object_labels(space, dataset).items()
    }
    shows = shown(concepts, seen.images, labels)
    labelled = concepts.find({label.concept for own in labels.values() for label in own})
    objects = np.setdiff1d(labelled, anchors_of(model, concepts)[1])
    count = shows.sum(1)[objects]
    objects = objects[np.minimum(count, len(seen.images) - count) >= FEWEST_OBJECTS]
    return Unseen(seen, objects, Matrix(shows[objects]))


def measure_unseen(
    model: Model, concepts: Concepts, wiring: Wiring, found: Unseen, spaces: Mapping[str, unseen.Space]
) -> dict[str, Any]:
    """AUCs by method and by concept, and Hit@k-NN, for spaces by method. Labels serve only to measure."""
    features, knowledge = found.seen.features, concepts.knowledge
    scorers = {method: each.scorer(found.concepts) for method, each in spaces.items()}
    standard = wiring.standardise(features)
    scores = {method: each.scores(standard) for method, each in scorers.items()}
    outputs, anchors = anchors_of(model, concepts)
    related = unseen.related_outputs(knowledge, anchors, found.concepts).T
    scores["sum of related outputs"] = (
        probabilities(found.seen.logits, model.network.task)[:, outputs] @ related
    )
    scores["sum of related logits"] = found.seen.logits[:, outputs] @ related
    aucs = {method: unseen.concept_aucs(each, found.shows) for method, each in scores.items()}

    shows, steps = found.shows.toarray() > 0, [k for k in STEPS if k <= len(model.features)]
    curves = []
    # Pooled features are nearly always above 0, so the paper's threshold alone would say little.
    for threshold, active in (("0", features > 0), ("its mean", standard > 0)):
        for method, scorer in scorers.items():
            for images, masks in (("with", shows), ("without", ~shows)):
                each = [
                    unseen.hit_curve(row, active[mask], steps[-1])
                    for row, mask in zip(scorer.near, masks, strict=True)
                ]
                curve = np.mean(each, 0)
                row = {
                    "method": method,
                    "active above": threshold,
                    "images": f"{images} the concept",
                }
                curves.append(row | {f"k={k}": float(curve[k - 1]) for k in steps})
    return {
        "images": len(features),
        "methods": [
            {"method": method, "auc": float(each.mean()), "deviation": float(each.std())}
            for method, each in aucs.items()
        ],
        "hit_at_k": curves,
        "concepts": [
            {"concept": concepts.ids[concept], "images": int(shows[at].sum())}
            | {method: float(each[at]) for method, each in aucs.items()}
            for at, concept in enumerate(found.concepts)
        ],
    }
