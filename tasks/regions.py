"""A network's answers by named region: an image's annotation, joined with the split of its logits.

The annotator imports scipy, so it is imported only once there are regions to read.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from itertools import groupby, tee
from shlex import quote
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.progress import progress, say, some, warn
from ..errors import Cancelled, SynsightError
from ..extract.attribution import Question, Split
from ..extract.runtime import FEW
from ..graph.records.datasets import Image
from ..graph.records.models import Model
from ..graph.records.predictions import Prediction
from ..graph.records.reliance import Part, Reliance, stored_digests
from ..graph.schema import AD_HOC, concept_key, dataset_key, dataset_of
from ..graph.workspace import Workspace
from ..knowledge.matching import dataset_truths, truths
from ..ml.attribution import LEAST_SEEN
from ..ml.heads import probabilities
from ..results.explanations import Region, Rival
from .predictor import Predictor

if TYPE_CHECKING:
    from ..ml.regions.naming import Regions

OnSplit = Callable[[Image, "Regions", Split], object]

_VERSION = 2  # Raise it when the split changes, and `explain` renews what is stored.
_NOTABLE = 0.05  # the share of images with no named region above which the user is told


def annotations(
    space: Workspace, model: Model, images: Sequence[Image], *, to_store: bool = False
) -> list["Regions | None"]:
    """Each image's regions, computed if need be. None for an image that cannot be read.

    `to_store` also puts their concepts into the graph, so the caller must hold no lock.
    """
    from .shows import ensure_concepts, regions_of

    found: list[Regions | None] = []
    try:
        for dataset, group in groupby(images, partial(_words_of, model)):
            found += regions_of(space, [image.source for image in group], dataset=dataset, compute=True)
        if to_store and any(each and each.regions for each in found):
            ensure_concepts(space)
    except Cancelled:
        raise
    except SynsightError as error:  # Both are downloads, and a network can be explained without them.
        warn(f"The reasons are by feature only, as regions could not be named. {error}")
        return [None] * len(images)
    return found


def of_images(
    space: Workspace,
    model: Model,
    predictor: Predictor,
    images: Sequence[Image],
    *,
    to_store: bool = False,
    on_split: OnSplit | None = None,
) -> dict[str, Reliance]:
    """By the image's key. Empty for a model that has no regions. `on_split` is shown what a card needs."""
    if not predictor.splits:
        return {}
    annotated = list(zip(images, annotations(space, model, images, to_store=to_store), strict=True))
    if unnamed := [image for image, found in annotated if found and not found.regions]:
        _no_words(some(image.file.name for image in unnamed), _words_of(model, unnamed[0]))
    truth = dataset_truths(space, model, images)
    return _reliances(model, predictor, annotated, len(images), truth, {}, on_split)


def of_dataset(
    space: Workspace, model: Model, predictor: Predictor, dataset: str, images: Sequence[Image]
) -> dict[str, Reliance]:
    """As `of_images`, but only for images that are annotated, and whose stored regions are not up to date."""
    if not predictor.splits:
        return {}
    scope = dataset_key(dataset)
    if not (keys := set(space.store.columns("shows/stamps", scope=scope)["keys"])):
        say(f"The reasons are features. For named regions, first run `synsight annotate {quote(dataset)}`.")
        return {}
    from .shows import regions_of

    own, stored = [image for image in images if image.key in keys], stored_digests(space, model, scope)
    annotated = zip(own, regions_of(space, [image.source for image in own], dataset=dataset), strict=True)
    lost: list[Image] = []

    def cached() -> Iterator[tuple[Image, "Regions | None"]]:
        for image, found in annotated:
            lost.extend([] if found or image.key in stored else [image])
            yield image, found

    reliances = _reliances(model, predictor, cached(), len(own), truths(model, images), stored)
    if (unnamed := sum(not each.parts for each in reliances.values())) > _NOTABLE * len(own):
        _no_words(f"{unnamed:,} of the {len(own):,} images", dataset)
    if lost:
        warn(
            f"This home's cache lacks the regions of {some(image.file.name for image in lost)}; "
            f"run `synsight annotate {quote(dataset)}`, and then this again."
        )
    return reliances


def hierarchies(space: Workspace, reliances: Iterable[Reliance]) -> dict[str, list[str]]:
    """The ancestors of the regions' concepts, nearest first."""
    concepts = {concept_key(part.concept): part.concept for each in reliances for part in each.parts}
    rows = space.store.rows("predictions/hierarchy", keys=[*concepts]) if concepts else []
    return {concepts[row["key"]]: row["names"] for row in rows}


def region_fields(
    model: Model,
    prediction: Prediction,
    logits: np.ndarray,
    reliance: Reliance | None,
    ancestors: Mapping[str, list[str]],
) -> dict[str, Any]:
    """The fields that regions add to an `Explanation`."""
    if not reliance or reliance.output != prediction.output:
        return {}
    regions = [Region(**asdict(part), hierarchy=ancestors.get(part.concept, [])) for part in reliance.parts]
    unnamed = prediction.logit - prediction.bias - sum(region.contribution for region in regions)
    fields = {"regions": regions, "unnamed": unnamed, "estimated": reliance.estimated}
    if (other := reliance.rival) is not None:
        fields["rival"] = Rival(
            name=model.outputs[other].name,
            confidence=float(probabilities(logits, model.network.task)[other]),
            margin=prediction.logit - float(logits[other]),
        )
    return fields


def _words_of(model: Model, image: Image) -> str | None:
    """The data set whose phrases may name an image's regions."""
    dataset = dataset_of(image.key)
    return model.dataset if dataset == AD_HOC else dataset


def _no_words(images: str, dataset: str | None) -> None:
    from .shows import NO_WORDS

    warn(NO_WORDS.format(images, quote(dataset) if dataset else "DATASET"))


def _reliances(
    model: Model,
    predictor: Predictor,
    annotated: Iterable[tuple[Image, "Regions | None"]],
    count: int,
    truth: Mapping[str, int],
    stored: Mapping[str, str],
    on_split: OnSplit | None = None,
) -> dict[str, Reliance]:
    """For each annotated image whose digest is not the `stored` one."""
    assert predictor.splits
    competing = model.network.task != "multilabel"

    def outdated() -> Iterator[tuple[Image, "Regions", str, Question]]:
        for image, regions in progress("Weighing regions", annotated, count):
            if regions is None:
                continue
            right = truth.get(image.label or "") if competing else None
            if (digest := _digest(regions, right)) != stored.get(image.key):
                yield image, regions, digest, Question(image.source, regions.grid, right)

    asked, kept = tee(outdated())
    splits = predictor.splits((question for *_, question in asked), few=count <= FEW)
    reliances = {}
    for split, (image, regions, digest, _) in zip(splits, kept, strict=True):
        if split:
            reliances[image.key] = _reliance(regions, split, digest, competing)
            if on_split:
                on_split(image, regions, split)
    return reliances


def _reliance(regions: "Regions", split: Split, digest: str, competing: bool) -> Reliance:
    answer, rival = split.classes
    competing = competing and answer != rival
    parts = [
        Part(each.concept, each.name, own, own - other if competing else None, each.area, each.x, each.y)
        for each, seen, own, other in zip(regions.regions, split.seen, *split.parts.tolist(), strict=False)
        if seen >= LEAST_SEEN
    ]
    parts.sort(key=lambda part: -part.contribution)
    return Reliance(answer, rival if competing else None, parts, split.estimated, digest)


def _digest(regions: "Regions", truth: int | None) -> str:
    words = repr((_VERSION, truth, [(each.concept, each.name) for each in regions.regions]))
    return hashlib.sha256(words.encode() + regions.grid.tobytes()).hexdigest()[:16]
