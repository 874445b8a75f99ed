"""The data of Daniels et al.: ADE20K's 16 largest scene classes, and 26 others for few-shot learning."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...errors import SynsightError
from ...graph.workspace import Workspace
from ...knowledge.wordnet import has_wordnet
from ...ml.bottleneck.concepts import Taxonomy
from ...ml.bottleneck.table import ImageTable
from ...sources.tables import read_lines
from ...tasks.ingest import ingest_ade20k
from ...tasks.ingest_knowledge import ingest_wordnet
from ...tasks.scenes.corpus import Corpus, read
from ...tasks.scenes.seen import digests

DATASET = "daniels-2020"
CLASSES, UNSEEN_CLASSES = 16, 26
SHOTS, MOST_IMAGES = 5, 50  # of each unseen class
PAPER_IMAGES = 8446
TABLE = "hierarchy.csv"  # the paper's links and pruned hierarchy, beside its splits


@dataclass(frozen=True)
class Data:
    annotations: ImageTable  # every image of the 16 classes, in the given splits
    training: Corpus  # train and val, for the experiments that need image files
    test: Corpus
    unseen: Corpus
    # The paper's "initial" and "expanded" object sets. In both, each object's name is a concept of its own.
    object_sets: Mapping[str, Taxonomy]
    sentence: str  # which data this is
    digest: str  # of the images and their labels, whatever the objects are linked to


def load_data(space: Workspace, folder: Path, seed: int) -> Data:
    """`folder` is a release of ADE20K, a folder with one and the splits in `daniels`, or the folder above."""
    folder = folder / "ade20k" if (folder / "ade20k").is_dir() else folder
    places = (folder / "daniels", folder.resolve().parent / "daniels")
    splits = next((place for place in places if (place / "train.txt").is_file()), None)
    if not folder.is_dir():
        raise SynsightError(f"{folder} is not a folder; give the folder of an unpacked ADE20K release.")
    if not has_wordnet(space):
        ingest_wordnet(space)
    ingest_ade20k(space, folder, DATASET, splits=splits, seed=seed)
    whole = read(space, DATASET, label_extra=True)

    table = whole.table
    main = _largest(whole, table.annotated & (table.splits != "extra"), CLASSES, least=1)
    others = table.on_disk & ~np.isin(table.labels, [table.scenes.index(each) for each in main.table.scenes])
    unseen = _largest(whole, others, UNSEEN_CLASSES, least=SHOTS + 1)
    unseen = unseen.take(_places_in_class(unseen.table.labels) < MOST_IMAGES)
    on_disk, tests = main.table.on_disk, main.table.splits == "test"
    if len(np.unique(main.table.labels[on_disk])) < 2 or on_disk.sum() < 20 or not tests.any():
        raise SynsightError(
            f"{folder} has too few annotated images on disk; get more with `synsight fetch ade20k`."
        )

    sentence = (
        f"ADE20K in {folder}: {len(tests):,} annotated images of {len(main.table.scenes)} classes "
        f"(the paper has {PAPER_IMAGES:,}), in {'the given' if splits else 'seeded'} splits. "
    )
    if complete := 2 * on_disk.sum() >= len(on_disk):
        photos = main.take(on_disk | ~tests)
    else:  # the given splits would leave a handful to test on
        folds = main.table.folds(10, seed)
        anew = np.select([folds < 0, folds < 3, folds == 3], [main.table.splits, "test", "val"], "train")
        photos = replace(main, table=replace(main.table, splits=anew)).take(on_disk | ~tests)
    counts = [
        int((photos.table.on_disk & (photos.table.splits == split)).sum())
        for split in ("train", "val", "test")
    ]
    sentence += (
        f"{on_disk.sum():,} are on disk, {'in those' if complete else 'split anew'}: "
        f"{counts[0]:,} train, {counts[1]:,} val and {counts[2]:,} test. "
        f"Few-shot: {len(unseen.sources):,} images of {len(unseen.table.scenes)} other classes."
    )
    if splits and (splits / TABLE).is_file():
        parents, source = _table(splits / TABLE), f"the paper's own, {TABLE}"
    else:
        parents, source = _linked(whole), "that of the links in the graph"
    sentence += f" The hierarchy of the paper's recipe is {source}."
    sets = {"initial": Taxonomy.of(whole.objects, {}), "expanded": Taxonomy.of(whole.objects, parents)}
    held_out = photos.table.splits == "test"
    content = digest(
        table.objects.indices, table.objects.indptr, table.labels, table.splits, digests(whole.sources)
    )
    return Data(main.table, photos.take(~held_out), photos.take(held_out), unseen, sets, sentence, content)


def digest(*arrays: np.ndarray) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()


def _table(file: Path) -> dict[str, Iterable[str]]:
    """Under a header, each line is an object's name or a synset and then its parents, split by `;`."""
    rows = ([cell.strip() for cell in line.split(";")] for line in read_lines(file)[1:])
    parents: dict[str, Iterable[str]] = {name: list(filter(None, above)) for name, *above in rows}
    if not any(parents.values()):
        raise SynsightError(f"{file} has no line like `armchair; chair.n.01`; mend it, or move it away.")
    return parents


def _linked(corpus: Corpus) -> dict[str, Iterable[str]]:
    """The same from the graph: each name under its synset, and that under its ancestors."""
    taxonomy = corpus.table.taxonomy
    ids = np.array(taxonomy.ids)
    above = (ids[row].tolist() for row in taxonomy.above.tolil().rows)
    meanings = ([meaning] for meaning in ids[taxonomy.means].tolist())
    return dict(zip([*taxonomy.ids, *corpus.objects], [*above, *meanings], strict=True))


def _largest(corpus: Corpus, rows: np.ndarray, count: int, least: int) -> Corpus:
    """These rows, as far as they belong to the classes that have most of them."""
    table = corpus.table
    sizes = np.bincount(table.labels[rows & table.labelled], minlength=len(table.scenes))
    chosen = sorted(label for label in np.argsort(-sizes, kind="stable")[:count] if sizes[label] >= least)
    scenes = [table.scenes[label] for label in chosen]
    kept = corpus.take(rows & np.isin(table.labels, chosen))
    return kept.relabel(scenes, {scene: at for at, scene in enumerate(scenes)})


def _places_in_class(labels: np.ndarray) -> np.ndarray:
    places = np.zeros(len(labels), dtype=int)
    for label in np.unique(labels):
        places[labels == label] = np.arange((labels == label).sum())
    return places
