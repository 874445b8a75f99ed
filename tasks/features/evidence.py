"""Labelled photographs, as a network sees them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...console import say, some
from ...errors import SynsightError
from ...extract import run
from ...graph.schema import dataset_key
from ...ml.align.auc import percentiles
from ...ml.align.knowledge import Matrix, present
from ...ml.align.names import Half, halves
from ..datasets import Image, dataset_root, photographs
from ..models import Model
from ..workspace import Workspace
from .concepts import Concepts

MOST_OF_PROBE = 20_000  # photographs
MOST_WITH_OBJECTS = 2_000  # photographs of each data set
MOST_VALUES = 120_000_000  # photographs times features


@dataclass(frozen=True)
class Seen:
    """The activations of N photographs."""

    images: list[Image]
    features: np.ndarray  # [N, F]
    logits: np.ndarray  # [N, C]
    peaks: np.ndarray  # [N, F, 2], in 255ths of the width and height


@dataclass(frozen=True)
class Evidence:
    """A data set's photographs, split into those that choose names and those that verify them."""

    dataset: str
    seen: tuple[Seen, Seen]
    halves: tuple[Half, Half]
    labels: np.ndarray  # the concepts that its labels name


def see(space: Workspace, model: Model, images: Sequence[Image]) -> Seen:
    network, count = model.network, 0
    features = np.empty((len(images), network.width), np.float32)
    logits = np.empty((len(images), network.outputs), np.float32)
    peaks, kept = np.empty((*features.shape, 2), np.uint8), []
    for batch in run.activations(network, [image.source for image in images], space.home):
        rows = slice(count, count := count + len(batch.rows))
        features[rows], logits[rows] = batch.features, batch.logits
        peaks[rows] = np.rint(255 * np.asarray(batch.peaks))
        kept += [images[row] for row in batch.rows]
    return Seen(kept, features[:count], logits[:count], peaks[:count])


def class_evidence(space: Workspace, model: Model, concepts: Concepts, seed: int) -> Evidence | None:
    """The probe's photographs whose class has a concept; where there is none, all of them, for top images."""
    if not model.dataset:
        return None
    found = photographs(space, model.dataset)
    found = [image for image in found if image.concept] or found
    labels = {image.key: [image.concept] for image in found if image.concept}
    strata = [image.concept or "" for image in found]
    return _evidence(space, model, concepts, model.dataset, found, labels, strata, MOST_OF_PROBE, seed)


def object_datasets(space: Workspace, wanted: Sequence[str] | None) -> list[str]:
    """The data sets named, or for None all that have linked objects."""
    known = [row["name"] for row in space.store.rows("features/annotated")]
    for name in wanted or ():
        if name not in known:
            photographs(space, name)
            raise SynsightError(
                f"No photograph of {name!r} has an object with a concept; run `synsight link {name}`, "
                "or choose a data set with object labels."
            )
    if wanted is not None:
        return list(dict.fromkeys(wanted))
    if gone := [name for name in known if not dataset_root(space, name).is_dir()]:
        say(f"Left out as evidence, because their folders are gone: {some(gone)}.")
    return [name for name in known if name not in gone]


def objects_of(space: Workspace, dataset: str) -> dict[str, list[str]]:
    """The concepts of the objects in each photograph, by its key."""
    found, objects = space.store.columns("features/objects", dataset=dataset_key(dataset)), {}
    for key, concept in zip(found["images"], found["concepts"], strict=True):
        objects.setdefault(key, []).append(concept)
    return objects


def object_evidence(
    space: Workspace, model: Model, concepts: Concepts, dataset: str, used: set[str | None], seed: int
) -> Evidence:
    """Hashes in `used` are left out, so no photograph chooses in one set and verifies in another."""
    found = [image for image in photographs(space, dataset) if image.annotated and image.sha256 not in used]
    labels = objects_of(space, dataset)
    return _evidence(
        space, model, concepts, dataset, found, labels, [""] * len(found), MOST_WITH_OBJECTS, seed
    )


def shown(concepts: Concepts, images: Sequence[Image], labels: dict[str, list[str]]) -> Matrix:
    """[concepts, images]: 1 where an image is labelled with the concept, or with any kind of it."""
    rows = [row for row, image in enumerate(images) for _ in labels.get(image.key, ())]
    named = concepts.find(concept for image in images for concept in labels.get(image.key, ()))
    distinct, column = np.unique(named, return_inverse=True)
    own = Matrix(
        (np.ones(len(rows), np.float32), (np.array(rows, np.int64), column)),
        shape=(len(images), len(distinct)),
    )
    return present(Matrix((own @ concepts.knowledge.ancestors(distinct)).T))


def _evidence(
    space: Workspace,
    model: Model,
    concepts: Concepts,
    dataset: str,
    images: list[Image],
    labels: dict[str, list[str]],
    strata: list[str],
    most: int,
    seed: int,
) -> Evidence:
    most = min(most, MOST_VALUES // model.network.width)
    parts = halves([image.source.sha256 for image in images], strata, most, seed)
    choosing, verifying = (see(space, model, [images[row] for row in rows]) for rows in parts)
    first, second = (
        Half(percentiles(seen.features), shown(concepts, seen.images, labels))
        for seen in (choosing, verifying)
    )
    named = concepts.find({concept for image in choosing.images for concept in labels.get(image.key, ())})
    return Evidence(dataset, (choosing, verifying), (first, second), np.sort(named))
