"""What a text-image model sees in each image, as SHOWS edges, and the phrases that a data set adds."""

from collections.abc import Iterable
from shlex import quote

from ...core.progress import warn
from ...core.threads import batched
from ...extract.regions import OwnWords
from ...ml.regions.naming import Regions
from ..schema import concept_key, dataset_key, phrase_id
from ..workspace import Workspace
from .datasets import Image

_IMAGES_A_WRITE = 256


def dataset_words(space: Workspace, dataset: str | None) -> OwnWords:
    if not dataset:
        return OwnWords()
    stored = space.store.columns("shows/words", key=dataset_key(dataset))
    return OwnWords({phrase_id(word): word for word in stored["words"]}, stored["foreign"])


def record_shows(space: Workspace, dataset: str, seen: Iterable[tuple[Image, Regions, str]]) -> None:
    """Store each image's edges whole, unless it has those of the same recipe. The caller is `predicting`."""
    stored = dict(zip(*space.store.columns("shows/stamps", scope=dataset_key(dataset)).values(), strict=True))
    rows = (
        {"key": image.key, "sha256": image.sha256, "digest": digest, "edges": _edges(regions)}
        for image, regions, recipe in seen
        if stored.get(image.key) != (digest := f"{image.sha256} {recipe}")
    )
    models = set()
    for batch in batched(rows, _IMAGES_A_WRITE):
        models.update(space.store.write("shows/write", rows=batch)[0]["models"])
    for model in sorted(models):
        warn(
            f"The predictions of {model!r} lost their regions, which have changed; "
            f"`synsight explain --model {quote(model)} --dataset {quote(dataset)}` renews them."
        )


def _edges(regions: Regions) -> list[list[str | float]]:
    return [[concept_key(r.concept), r.name, r.score, r.area, r.x, r.y] for r in regions.shown]
