"""What a feature can be named after: a label's concept where that is certain, and otherwise the label itself.

A label is an output, a class or an object, as the user spells it. One that stands for itself joins the
concepts under its graph key, so that choosing and testing names treat it like any other concept.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..graph.records.datasets import Image
from ..graph.records.models import Model
from ..graph.schema import DOUBTFUL, dataset_key
from ..graph.workspace import Workspace
from .matching import truths
from .taxonomy import Concepts


@dataclass(frozen=True)
class Label:
    key: str
    name: str
    concept: str | None  # None if the label has no link, or a doubtful one
    shared: bool = False  # whether another class of the same list has the same concept

    @property
    def id(self) -> str:
        """The id of what names a feature that detects this label."""
        return self.concept if self.concept and not self.shared else self.key


def with_labels(concepts: Concepts, labels: Iterable[Label]) -> Concepts:
    """The concepts, followed by the labels that stand for themselves, each a kind of its concept if any."""
    new = sorted({label for label in labels if label.id not in concepts.index}, key=lambda label: label.key)
    if not new:
        return concepts
    return Concepts(
        [*concepts.ids, *(label.key for label in new)],
        [*concepts.names, *(label.name for label in new)],
        concepts.knowledge.with_children(concepts.find(label.concept for label in new)),
        concepts.labels | {label.key for label in new},
    )


def output_labels(model: Model) -> list[Label]:
    return _kept_apart(
        [
            Label(key, output.name, None if output.doubtful else output.concept)
            for key, output in zip(model.output_keys, model.outputs, strict=True)
        ]
    )


def output_concepts(model: Model, concepts: Concepts) -> np.ndarray:
    """[C]: the number of what each output is called. `concepts` must include `output_labels(model)`."""
    return concepts.find(label.id for label in output_labels(model))


def class_labels(space: Workspace, model: Model, dataset: str, images: Sequence[Image]) -> dict[str, Label]:
    """Each class by name. One that alone stands for an output has its label, unless their concepts differ."""
    outputs, output_of = output_labels(model), truths(model, images)
    claims, labels = Counter(output_of.values()), {}
    for label in _kept_apart(_stored(space, dataset, "class")):
        at = output_of.get(label.name, -1)
        same = claims[at] == 1 and label.concept in (None, outputs[at].concept)
        labels[label.name] = outputs[at] if same else label
    return labels


def object_labels(space: Workspace, dataset: str) -> dict[str, list[Label]]:
    """The linked objects in each image, by its key. Synonyms, such as sofa and couch, have one id."""
    labels = {label.key: label for label in _stored(space, dataset, "object")}
    found, objects = space.store.columns("features/objects", dataset=dataset_key(dataset)), {}
    for image, key in zip(found["images"], found["objects"], strict=True):
        if key in labels:
            objects.setdefault(image, []).append(labels[key])
    return objects


def _stored(space: Workspace, dataset: str, kind: str) -> list[Label]:
    rows = space.store.rows("features/labels", scope=f"{dataset_key(dataset)}{kind}/", doubtful=DOUBTFUL)
    return [Label(row["key"], row["name"], None if row["doubtful"] else row["concept"]) for row in rows]


def _kept_apart(classes: Sequence[Label]) -> list[Label]:
    """Classes are different things even where they share a concept, as fresh and rotten apples do."""
    uses = Counter(label.concept for label in classes)
    return [Label(label.key, label.name, label.concept, uses[label.concept] > 1) for label in classes]
