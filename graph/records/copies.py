"""Which images are copies of one another: the same file, or one that was re-saved or resized."""

from collections.abc import Sequence

from ...extract.images import ImageFile, fingerprints
from ...ml.copies import copy_groups
from ...sources.splits import SPLITS
from ..workspace import Workspace
from .datasets import Image


def identities(space: Workspace, sources: Sequence[ImageFile]) -> list[str]:
    """For each source, the least SHA-256 among its copies in `sources`, so equal for copies of one image."""
    ordered = sorted(sources, key=lambda source: source.sha256)
    firsts = copy_groups(fingerprints(ordered, space.home))
    least: dict[str, str] = {}
    for source, first in zip(ordered, firsts.tolist(), strict=True):
        least[source.sha256] = min(ordered[first].sha256, least.get(source.sha256, source.sha256))
    return [least[source.sha256] for source in sources]


def distinct(space: Workspace, images: Sequence[Image]) -> list[Image]:
    """One of each group of copies, in the order given.

    It is the one in the earliest of train, val and test. Pass all splits and choose among the result, and
    no image is scored whose copy was trained on.
    """
    found = identities(space, [image.source for image in images])
    kept: dict[str, int] = {}
    for at in sorted(range(len(images)), key=lambda at: precedence(images[at])):
        kept.setdefault(found[at], at)
    return [images[at] for at in sorted(kept.values())]


def precedence(image: Image) -> tuple[int, bool]:
    """Of several copies, the one with the least of this stands for all."""
    return SPLITS.index(image.split) if image.split in SPLITS else 0, not image.label
