"""The images that name a network's features: what each shows, and what the network computes for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.progress import some, warn
from ...errors import SynsightError
from ...graph.records.copies import identities
from ...graph.records.datasets import Image, dataset_root, images_on_disk
from ...graph.records.models import Model
from ...graph.schema import dataset_of
from ...graph.workspace import Workspace
from ...knowledge.labels import Label, class_labels, object_labels, with_labels
from ...knowledge.taxonomy import Concepts
from ...ml.align.knowledge import Matrix, present
from ...ml.naming.halves import halves
from ...ml.naming.judge import Judge
from ..predictor import load_predictor
from .words import words_shown, worth_reading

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
    """The images of all data sets as one pool. The first of them choose names, and the rest test them."""

    concepts: Concepts  # those that it was given, then the labels and phrases that stand for themselves
    seen: Activations
    choosing: int  # images
    presence: Matrix  # [concepts, N], from 0 to 1: whether each image shows the concept or a kind of it
    classes: np.ndarray  # the concepts of the probe's classes
    objects: np.ndarray  # those of the objects that people listed
    words: np.ndarray  # those of the open vocabulary, or none if it is not in use

    @property
    def first_half(self) -> tuple[np.ndarray, Matrix]:
        return self.seen.features[: self.choosing], Matrix(self.presence[:, : self.choosing])

    @cached_property
    def judge(self) -> Judge:
        return Judge(self.seen.features[self.choosing :], Matrix(self.presence[:, self.choosing :]))

    @cached_property
    def datasets(self) -> np.ndarray:
        """[N]: the name of each image's data set."""
        return np.array([dataset_of(image.key) for image in self.seen.images], object)


def gather(
    space: Workspace, model: Model, concepts: Concepts, datasets: Sequence[str], seed: int, words: bool
) -> Evidence | None:
    """The probe with its classes, and `datasets` with their objects. None if there are too few images."""
    probe, classes = _probe(space, model)
    objects = {key: own for dataset in datasets for key, own in object_labels(space, dataset).items()}
    sources = [
        ([image for image in images_on_disk(space, dataset) if image.annotated], MOST_WITH_OBJECTS)
        for dataset in datasets
    ]
    names = [*datasets, *([model.dataset] if probe and model.dataset else [])]
    count = len({image.sha256 for images in (probe, *(each for each, _ in sources)) for image in images})
    words = words and worth_reading(space, names, count)
    # Of several copies the first is kept, so labelled images come first. With no words, others show nothing.
    if classes:
        sources.insert(0, ([image for image in probe if image.key in classes], MOST_OF_PROBE))
    elif words or not sources:
        sources.append((probe, MOST_OF_PROBE))

    choosing, verifying = _split(space, sources, classes, MOST_VALUES // model.network.width, seed)
    if not verifying:
        return None
    seen, first = activations_of(space, model, [*choosing, *verifying]), {image.key for image in choosing}
    if not 0 < (count := sum(image.key in first for image in seen.images)) < len(seen.images):
        return None
    concepts = with_labels(
        concepts, (label for labels in (classes, objects) for own in labels.values() for label in own)
    )
    vocabulary, presence = np.empty(0, np.int64), None
    if words:
        owners = np.array([dataset_of(image.key) for image in seen.images], object)
        rows = {dataset: np.flatnonzero(owners == dataset) for dataset in dict.fromkeys(owners)}
        concepts, vocabulary, presence = words_shown(space, concepts, [i.source for i in seen.images], rows)
    labelled = shown(concepts, seen.images, classes).maximum(shown(concepts, seen.images, objects))
    return Evidence(
        concepts,
        seen,
        count,
        Matrix(labelled if presence is None else labelled.maximum(presence)),
        *(np.unique(_label_concepts(concepts, seen.images, labels)) for labels in (classes, objects)),
        words=vocabulary,
    )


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


def _probe(space: Workspace, model: Model) -> tuple[list[Image], Labels]:
    """The probe's images, and the class of each that has one."""
    if not model.dataset:
        return [], {}
    try:
        found = images_on_disk(space, model.dataset)
    except SynsightError:
        warn(
            f"Going on without the probe {model.dataset!r}, which was removed or has lost its images. "
            "To test names on its classes, ingest it again under that name."
        )
        return [], {}
    classes = class_labels(space, model, model.dataset, found)
    return found, {image.key: [classes[image.label]] for image in found if image.label in classes}


def _split(
    space: Workspace, sources: Sequence[tuple[Sequence[Image], int]], classes: Labels, most: int, seed: int
) -> tuple[list[Image], list[Image]]:
    """Two halves with no copy among them, and `most` images in all. Each source has its own limit too."""
    strata = {key: label.concept or label.name for key, [label] in classes.items()}

    def halve(images: Sequence[Image], limit: int) -> list[list[Image]]:
        hashes, labels = [i.source.sha256 for i in images], [strata.get(i.key, "") for i in images]
        return [[images[row] for row in rows] for rows in halves(hashes, labels, limit, seed)]

    limits = [min(len(images), limit) for images, limit in sources]
    choosing, verifying = [], []
    for (images, _), limit in zip(sources, limits, strict=True):
        used = [*choosing, *verifying]
        taken, limit = {image.sha256 for image in used}, min(limit, limit * most // max(sum(limits), 1))
        # Sampling comes first, as finding copies reads every image.
        first, second = halve([image for image in images if image.sha256 not in taken], limit)
        if first:
            first, second = halve(unused(space, [*first, *second], used), limit)
        choosing += first
        verifying += second
    return choosing, verifying


def _label_concepts(concepts: Concepts, images: Sequence[Image], labels: Labels) -> np.ndarray:
    return concepts.find(label.id for image in images for label in labels.get(image.key, ()))
