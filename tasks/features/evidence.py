"""Labelled images and a network's activations on them, split into a choosing and a verifying half."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...core.progress import some, warn
from ...errors import SynsightError
from ...graph.records.copies import identities
from ...graph.records.datasets import Image, dataset_root, images_on_disk
from ...graph.records.models import Model
from ...graph.workspace import Workspace
from ...knowledge.labels import Label, class_labels, object_labels, with_labels
from ...knowledge.taxonomy import Concepts
from ...ml.align.knowledge import Matrix, present
from ...ml.naming.auc import percentiles
from ...ml.naming.choose import Half, halves
from ..predictor import load_predictor

MOST_OF_PROBE = 20_000  # images
MOST_WITH_OBJECTS = 2_000  # images of each data set
MOST_VALUES = 120_000_000  # images times features

Labels = Mapping[str, Sequence[Label]]  # by the key of an image


@dataclass(frozen=True)
class Activations:
    """What a network computes for N images."""

    images: list[Image]
    features: np.ndarray  # [N, F]
    logits: np.ndarray  # [N, C]
    peaks: np.ndarray  # [N, F, 2], in 255ths of the width and height
    located: bool  # false if the source does not tell where features are, so that `peaks` mean nothing


@dataclass(frozen=True)
class Evidence:
    """A data set's images, split into those that choose names and those that verify them."""

    dataset: str
    concepts: Concepts  # those that it was given, followed by its labels that stand for themselves
    activations: tuple[Activations, Activations]
    halves: tuple[Half, Half]
    labels: np.ndarray  # the concept of each label of each choosing image, in the order of the images

    @property
    def images(self) -> list[Image]:
        return [image for half in self.activations for image in half.images]


def activations_of(space: Workspace, model: Model, images: Sequence[Image]) -> Activations:
    network, count, located = model.network, 0, False
    features = np.empty((len(images), network.width), np.float32)
    logits = np.empty((len(images), network.outputs), np.float32)
    peaks, kept = np.empty((*features.shape, 2), np.uint8), []
    for batch in load_predictor(space, model).source.read([image.source for image in images]):
        rows = slice(count, count := count + len(batch.rows))
        features[rows], logits[rows] = batch.features, batch.logits
        located = batch.peaks is not None
        peaks[rows] = 0 if batch.peaks is None else np.rint(255 * batch.peaks)
        kept += [images[row] for row in batch.rows]
    return Activations(kept, features[:count], logits[:count], peaks[:count], located)


def class_evidence(space: Workspace, model: Model, concepts: Concepts, seed: int) -> Evidence | None:
    """The probe's images that have a class, or all if none has. None if the probe is absent or gone."""
    if not model.dataset:
        return None
    try:
        found = images_on_disk(space, model.dataset)
    except SynsightError:
        warn(
            f"Going on without the probe {model.dataset!r}, which was removed or has lost its images. "
            "To test names on its classes, ingest it again under that name."
        )
        return None
    classes = class_labels(space, model, model.dataset, found)
    labels = {image.key: [classes[image.label]] for image in found if image.label in classes}
    found = [image for image in found if image.key in labels] or found
    strata = {key: label.concept or label.name for key, [label] in labels.items()}
    parts = _split(space, found, strata, _most(model, MOST_OF_PROBE), seed)
    return _evidence(space, model, concepts, model.dataset, parts, labels)


def object_evidence(
    space: Workspace, model: Model, concepts: Concepts, dataset: str, used: Sequence[Image], seed: int
) -> Evidence:
    """Copies of `used` are left out, so that no image chooses in one data set and verifies in another."""
    found = [image for image in images_on_disk(space, dataset) if image.annotated]
    parts = _split(space, found, {}, _most(model, MOST_WITH_OBJECTS), seed, used)
    return _evidence(space, model, concepts, dataset, parts, object_labels(space, dataset))


def object_datasets(space: Workspace, wanted: Sequence[str] | None) -> list[str]:
    """The data sets named, or for None all that have linked objects."""
    known = [row["name"] for row in space.store.rows("features/annotated")]
    for name in wanted or ():
        if name not in known:
            images_on_disk(space, name)
            raise SynsightError(
                f"No image of {name!r} has an object with a concept; run `synsight link {name}`, "
                "or choose a data set with object labels."
            )
    if wanted is not None:
        return list(dict.fromkeys(wanted))
    if gone := [name for name in known if not dataset_root(space, name).is_dir()]:
        warn(f"Left out as evidence, because their folders are gone: {some(gone)}.")
    return [name for name in known if name not in gone]


def shown(concepts: Concepts, images: Sequence[Image], labels: Labels) -> Matrix:
    """[concepts, images]: 1 where an image is labelled with the concept, or with any kind of it."""
    rows = [row for row, image in enumerate(images) for _ in labels.get(image.key, ())]
    named, column = np.unique(_label_concepts(concepts, images, labels), return_inverse=True)
    own = Matrix(
        (np.ones(len(rows), np.float32), (np.array(rows, np.int64), column)), shape=(len(images), len(named))
    )
    return present(Matrix((own @ concepts.knowledge.ancestors(named)).T))


def unused(space: Workspace, images: Sequence[Image], used: Sequence[Image]) -> list[Image]:
    """One of each group of copies among `images`, without the groups that have a copy in `used`."""
    found = identities(space, [image.source for image in (*images, *used)])
    first: dict[str, Image] = {}
    for identity, image in zip(found, images, strict=False):
        first.setdefault(identity, image)
    taken = set(found[len(images) :])
    return [image for identity, image in first.items() if identity not in taken]


def _most(model: Model, images: int) -> int:
    return min(images, MOST_VALUES // model.network.width)


def _split(
    space: Workspace,
    images: Sequence[Image],
    strata: Mapping[str, str],
    most: int,
    seed: int,
    used: Sequence[Image] = (),
) -> list[list[Image]]:
    """Two halves with no copy among them. Sampling comes first, as finding copies reads every image."""

    def halve(images: Sequence[Image]) -> list[list[Image]]:
        hashes, labels = (
            [each.source.sha256 for each in images],
            [strata.get(each.key, "") for each in images],
        )
        return [[images[row] for row in rows] for rows in halves(hashes, labels, most, seed)]

    taken = {image.sha256 for image in used}
    choosing, verifying = halve([image for image in images if image.sha256 not in taken])
    return halve(unused(space, [*choosing, *verifying], used))


def _evidence(
    space: Workspace, model: Model, concepts: Concepts, dataset: str, parts: list[list[Image]], labels: Labels
) -> Evidence:
    concepts = with_labels(concepts, (label for own in labels.values() for label in own))
    choosing, verifying = (activations_of(space, model, images) for images in parts)
    first, second = (
        Half(percentiles(half.features), shown(concepts, half.images, labels))
        for half in (choosing, verifying)
    )
    named = _label_concepts(concepts, choosing.images, labels)
    return Evidence(dataset, concepts, (choosing, verifying), (first, second), named)


def _label_concepts(concepts: Concepts, images: Sequence[Image], labels: Labels) -> np.ndarray:
    return concepts.find(label.id for image in images for label in labels.get(image.key, ()))
