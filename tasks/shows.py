"""Named regions for the jobs that build on them."""

from collections.abc import Iterator, Sequence

from ..core.progress import say
from ..extract.images import ImageFile
from ..extract.regions import open_regions
from ..graph.records.shows import dataset_words
from ..graph.workspace import Workspace
from ..knowledge.wordnet import has_wordnet
from ..ml.regions.naming import Regions
from .ingest_knowledge import ingest_wordnet

NO_WORDS = (
    "Everyday words do not fit {}, so regions stay unnamed; "
    "give words of your own, one on each line, with `synsight annotate {} --words FILE`."
)


def regions_of(
    space: Workspace, sources: Sequence[ImageFile], *, dataset: str | None = None, compute: bool = False
) -> Iterator[Regions | None]:
    """Each image's regions, in words that include those of `dataset`, or None if it has not been read.

    With `compute`, the student reads the images that the cache lacks.
    """
    with open_regions(space.home, dataset_words(space, dataset)) as cache:
        if compute:
            cache.fill(sources, teacher=False)
        yield from cache.regions(sources)


def ensure_concepts(space: Workspace) -> None:
    """Make every concept that can name a region a node. The caller holds no lock."""
    if not has_wordnet(space):
        say("Loading WordNet")
        ingest_wordnet(space)
