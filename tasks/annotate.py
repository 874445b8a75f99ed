"""Find what each image of a data set shows, and where."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from shlex import quote

from ..core.device import choose_device
from ..core.progress import progress, say, some, warn
from ..errors import SynsightError
from ..extract.cluster import check_engine
from ..extract.regions import OwnWords, RegionCache, open_regions
from ..extract.segments import time_for
from ..graph import writer
from ..graph.records.datasets import Image, images_on_disk
from ..graph.records.shows import dataset_words, record_shows
from ..graph.schema import dataset_key, phrase_id
from ..graph.workspace import Workspace
from ..knowledge.phrases import phrase_change
from ..knowledge.wordnet import load_lexicon
from ..ml.regions.naming import Regions
from ..results.annotations import Annotation, ConceptSeen
from ..sources.words import read_words
from .senses import settle_senses
from .shows import NO_WORDS, ensure_concepts

_SMALL = 300  # images, which SigLIP reads in well under a minute
_KILOBYTES = 39  # that the caches take for an image
_NOTABLE = 0.05  # the share of foreign images above which the user is told


def annotate(
    space: Workspace,
    dataset: str,
    words: str | Path | Iterable[str] | None = None,
    *,
    quick: bool | None = None,
    engine: str = "local",
) -> Annotation:
    """Store SHOWS edges. `words` replace the data set's own phrases.

    With `quick` only the student reads the images, and with False SigLIP does too. By default SigLIP reads a
    small data set, and one with phrases, which are often of things that the student does not know.
    """
    check_engine(engine)
    given = None if words is None else {phrase_id(phrase): phrase for phrase in read_words(words)}
    files = [image.source for image in images_on_disk(space, dataset)]
    phrases = dataset_words(space, dataset).phrases if given is None else given
    teacher = (bool(phrases) or len(files) <= _SMALL) if quick is None else not quick
    with open_regions(space.home, OwnWords(phrases)) as cache:
        unread = len(cache.lacking(files, teacher))
        _say_cost(unread, len(cache.new_phrases()), teacher)
        if unread and quick is None and not teacher:
            say("The small shipped model reads them. --thorough knows rarer words, at three times the cost.")
        ensure_concepts(space)
        cache.fill(files, teacher, engine)
        own = OwnWords(phrases, cache.are_foreign(files))
    with open_regions(space.home, own) as cache:
        # Naming fills the cache first, so that the lock is held only for writing.
        deque(progress("Naming regions", cache.regions(files), len(files)), maxlen=0)
        _store_words(space, dataset, own)
        totals = _Totals()
        with space.predicting():
            record_shows(space, dataset, totals.add(_seen(cache, images_on_disk(space, dataset))))
        if not (quick or own.foreign):
            settle_senses(space, dataset, cache, files, every=teacher)
        read = unread - len(cache.lacking(files, teacher))
    if not totals.images:
        raise SynsightError(f"No image of {dataset!r} could be read; ingest it again.")
    if totals.foreign > _NOTABLE * totals.images and not phrases:
        warn(NO_WORDS.format(f"{totals.foreign:,} of the {totals.images:,} images", quote(dataset)))
    if unseen := [name for concept, name in phrases.items() if (concept, name) not in totals.counts]:
        warn(f"No image was found to show {some(map(repr, unseen))}.")
    return Annotation(
        dataset=dataset,
        images=totals.images,
        read=read,
        foreign=totals.foreign,
        named=round(totals.named / totals.images, 3),
        words=list(phrases.values()),
        concepts=totals.concepts(),
    )


def _say_cost(images: int, phrases: int, teacher: bool) -> None:
    if images:
        time, place = time_for(images, teacher), "processor" if choose_device() == "cpu" else "GPU"
        say(
            f"Images to read: {images:,}. That takes {time} on this {place}, and "
            f"{max(1, images * _KILOBYTES // 1000):,} MB of cache. A stopped run can be resumed."
        )
    if phrases or (images and teacher):
        other = "" if phrases else "; --quick does without it, and is faster"
        say(f"SigLIP 2 is a download of 1.5 GB the first time{other}.")


def _store_words(space: Workspace, dataset: str, own: OwnWords) -> None:
    """A phrase that the graph has already is left as it is, with the user's edits to its edges."""
    known = writer.find(space.store, list(own.phrases))
    new = {concept: phrase for concept, phrase in own.phrases.items() if concept not in known}
    if not new and own == dataset_words(space, dataset):
        return
    change = phrase_change(load_lexicon(space), new) if new else None
    with space.writing() as transaction:
        if change:
            writer.stage(space.store, change).switch(transaction)
        words = list(own.phrases.values()) or None
        transaction.run("shows/set_words", key=dataset_key(dataset), words=words, foreign=own.foreign or None)


def _seen(cache: RegionCache, images: list[Image]) -> Iterator[tuple[Image, Regions, str]]:
    files = [image.source for image in images]
    teachers = cache.teachers(files)
    for image, regions in zip(progress("Writing to Neo4j", images), cache.regions(files), strict=True):
        if regions:
            yield (
                image,
                regions,
                f"{cache.recipe} {'siglip' if teachers.get(image.source.sha256) else 'student'}",
            )


class _Totals:
    def __init__(self) -> None:
        self.images, self.foreign, self.named = 0, 0, 0.0
        self.counts: Counter[tuple[str, str]] = Counter()
        self._areas: dict[tuple[str, str], float] = defaultdict(float)

    def add(self, seen: Iterable[tuple[Image, Regions, str]]) -> Iterator[tuple[Image, Regions, str]]:
        """Count each as it passes."""
        for image, regions, recipe in seen:
            self.images += 1
            self.foreign += regions.foreign
            self.named += sum(region.area for region in regions.regions)
            for region in regions.shown:
                self.counts[region.concept, region.name] += 1
                self._areas[region.concept, region.name] += region.area
            yield image, regions, recipe

    def concepts(self) -> list[ConceptSeen]:
        return [
            ConceptSeen(
                name=name, concept=concept, images=count, area=round(self._areas[concept, name] / count, 3)
            )
            for (concept, name), count in self.counts.most_common()
        ]
