"""What a text-image model sees in the images that name a network's features."""

from collections.abc import Mapping, Sequence
from shlex import quote

import numpy as np
from scipy import sparse

from ...core.progress import progress, say, warn
from ...core.threads import groups
from ...errors import SynsightError
from ...extract.images import ImageFile
from ...extract.regions import OwnWords, RegionCache, open_regions
from ...extract.segments import time_for
from ...graph.records.shows import dataset_words
from ...graph.schema import dataset_key
from ...graph.workspace import Workspace
from ...knowledge.labels import Label, with_labels
from ...knowledge.taxonomy import Concepts
from ...ml.align.knowledge import Matrix
from ...ml.naming.words import word_presence

# Fewer images can hardly choose among thousands of words, so they are not read just for that.
FEWEST_IMAGES = 200
_AT_ONCE = 256  # images


def worth_reading(space: Workspace, datasets: Sequence[str], images: int) -> bool:
    """Whether there are enough images, or the user has annotated them anyway."""
    return images >= FEWEST_IMAGES or any(
        space.store.columns("shows/stamps", scope=dataset_key(dataset))["keys"] for dataset in datasets
    )


def words_shown(
    space: Workspace, concepts: Concepts, files: Sequence[ImageFile], rows: Mapping[str, np.ndarray]
) -> tuple[Concepts, np.ndarray, Matrix]:
    """The concepts with the data sets' phrases, those that are words, and their presence [concepts, files].

    `rows` gives each data set's places in `files`. The student reads what `annotate` has not.
    """
    own_words = {dataset: dataset_words(space, dataset) for dataset in rows}
    phrases = {key: text for words in own_words.values() for key, text in words.phrases.items()}
    concepts = with_labels(concepts, (Label(key, text, None) for key, text in phrases.items()))
    foreign = _read(space, files, rows)
    used = [np.empty(0, np.int64)]
    cells: list[tuple[np.ndarray, ...]] = [(np.empty(0, np.float32), *np.empty((2, 0), np.int64))]
    for dataset, places in rows.items():
        if foreign[dataset] and not own_words[dataset].phrases:
            warn(
                f"Everyday words do not fit {dataset!r}, so only its labels name features; give words of "
                f"your own, one on each line, with `synsight annotate {quote(dataset)} --words FILE`."
            )
            continue
        with open_regions(space.home, OwnWords(own_words[dataset].phrases, foreign[dataset])) as cache:
            words = concepts.find(cache.vocabulary.concepts.tolist())
            used.append(known := words[words >= 0])  # A user may have deleted a concept.
            for group in progress("Matching words", list(groups(places.tolist(), _AT_ONCE))):
                if read := _presence(cache, files, group):
                    found = sparse.coo_array(read[1][words >= 0])
                    cells.append((found.data, known[found.row], read[0][found.col]))
    values, *at = map(np.concatenate, zip(*cells, strict=True))
    return concepts, np.unique(np.concatenate(used)), Matrix((values, at), (len(concepts.ids), len(files)))


def _read(space: Workspace, files: Sequence[ImageFile], rows: Mapping[str, np.ndarray]) -> dict[str, bool]:
    """Fill the cache, and tell for each data set whether everyday words miss its kind of image."""
    with open_regions(space.home) as cache:
        if unread := len(cache.lacking(files, teacher=False)):
            time = time_for(unread, teacher=False)
            say(f"Finding words in {unread:,} images takes {time}; --no-words skips it.")
        try:
            cache.fill(files, teacher=False)
        except SynsightError as error:
            raise SynsightError(f"{error} To name features after labels alone, add --no-words.") from error
        return {dataset: cache.are_foreign([files[row] for row in own]) for dataset, own in rows.items()}


def _presence(
    cache: RegionCache, files: Sequence[ImageFile], rows: Sequence[int]
) -> tuple[np.ndarray, Matrix] | None:
    """Those of `rows` that could be read, and the presence of each word in them."""
    segments = cache.segments([files[row] for row in rows])
    if not (rows := [row for row in rows if files[row].sha256 in segments]):
        return None
    wholes = np.stack([segments[files[row].sha256].whole for row in rows])
    regions = [each for each in cache.regions([files[row] for row in rows]) if each]
    return np.array(rows), word_presence(wholes, regions, cache.vocabulary)
