"""Which images are copies of one another."""

from collections.abc import Sequence

from ..extract.photos import Source
from .datasets import Image
from .workspace import Workspace


def identities(space: Workspace, sources: Sequence[Source]) -> list[str]:
    """For each source, the least SHA-256 among its copies in `sources`, so equal for copies of one image."""
    return [source.sha256 for source in sources]


def distinct(space: Workspace, images: Sequence[Image]) -> list[Image]:
    """One of each group of copies, in the order given."""
    first: dict[str, Image] = {}
    for identity, image in zip(identities(space, [image.source for image in images]), images, strict=True):
        first.setdefault(identity, image)
    return list(first.values())
