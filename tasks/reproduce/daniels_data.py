"""The data of Daniels et al.: ADE20K's 16 largest scene classes, and 26 others for few-shot learning."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...errors import SynsightError
from ...graph.sources.tables import read_lines
from ...ml.scenes.concepts import Taxonomy
from ...ml.scenes.study import Study
from ..ingest import ingest_ade20k
from ..knowledge import has_wordnet, ingest_wordnet
from ..scenes.reading import Reading, read
from ..scenes.seen import digests
from ..workspace import Workspace

DATASET = "daniels-2020"
CLASSES, UNSEEN_CLASSES = 16, 26
SHOTS, MOST_PHOTOS = 5, 50  # of each unseen class
PAPER_IMAGES = 8446
TABLE = "hierarchy.csv"  # the paper's links and pruned hierarchy, beside its splits


@dataclass(frozen=True)
class Data:
    annotations: Study  # every image of the 16 classes, in the given splits
    training: Reading  # train and val, for the experiments on photographs
    test: Reading
    unseen: Reading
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

    study = whole.study
    main = _largest(whole, study.annotated & (study.splits != "extra"), CLASSES, least=1)
    others = study.pictured & ~np.isin(study.labels, [study.scenes.index(each) for each in main.study.scenes])
    unseen = _largest(whole, others, UNSEEN_CLASSES, least=SHOTS + 1)
    unseen = unseen.take(_places_in_class(unseen.study.labels) < MOST_PHOTOS)
    pictured, tests = main.study.pictured, main.study.splits == "test"
    if len(np.unique(main.study.labels[pictured])) < 2 or pictured.sum() < 20 or not tests.any():
        raise SynsightError(
            f"{folder} has too few annotated photographs; get more with `synsight fetch ade20k`."
        )

    sentence = (
        f"ADE20K in {folder}: {len(tests):,} annotated images of {len(main.study.scenes)} classes "
        f"(the paper has {PAPER_IMAGES:,}), in {'the given' if splits else 'seeded'} splits. "
    )
    if complete := 2 * pictured.sum() >= len(pictured):
        photos = main.take(pictured | ~tests)
    else:  # the given splits would leave a handful to test on
        folds = main.study.folds(10, seed)
        anew = np.select([folds < 0, folds < 3, folds == 3], [main.study.splits, "test", "val"], "train")
        photos = replace(main, study=replace(main.study, splits=anew)).take(pictured | ~tests)
    counts = [
        int((photos.study.pictured & (photos.study.splits == split)).sum())
        for split in ("train", "val", "test")
    ]
    sentence += (
        f"{pictured.sum():,} have a photograph on disk, {'in those' if complete else 'split anew'}: "
        f"{counts[0]:,} train, {counts[1]:,} val and {counts[2]:,} test. "
        f"Few-shot: {len(unseen.sources):,} photographs of {len(unseen.study.scenes)} other classes."
    )
    if splits and (splits / TABLE).is_file():
        parents, source = _table(splits / TABLE), f"the paper's own, {TABLE}"
    else:
        parents, source = _linked(whole), "that of the links in the graph"
    sentence += f" The hierarchy of the paper's recipe is {source}."
    sets = {"initial": Taxonomy.of(whole.objects, {}), "expanded": Taxonomy.of(whole.objects, parents)}
    held_out = photos.study.splits == "test"
    content = digest(
        study.objects.indices, study.objects.indptr, study.labels, study.splits, digests(whole.sources)
    )
    return Data(main.study, photos.take(~held_out), photos.take(held_out), unseen, sets, sentence, content)


def digest(*arrays: np.ndarray) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()


def _table(file: Path) -> dict[str, Iterable[str]]:
    """Under a header, each line is an object's name or a synset and then its parents, split by `;`."""
    rows = ([cell.strip() for cell in line.split(";")] for line in read_lines(file)[1:])
    parents: dict[str, Iterable[str]] = {name: list(filter(None, above)) for name, *above in rows}
    if not any(parents.values()):
        raise SynsightError(f"{file} has no line like `armchair; chair.n.01`; mend it, or move it away.")
    return parents


def _linked(reading: Reading) -> dict[str, Iterable[str]]:
    """The same from the graph: each name under its synset, and that under its ancestors."""
    taxonomy = reading.study.taxonomy
    ids = np.array(taxonomy.ids)
    above = (ids[row].tolist() for row in taxonomy.above.tolil().rows)
    meanings = ([meaning] for meaning in ids[taxonomy.means].tolist())
    return dict(zip([*taxonomy.ids, *reading.objects], [*above, *meanings], strict=True))


def _largest(reading: Reading, rows: np.ndarray, count: int, least: int) -> Reading:
    """These rows, as far as they belong to the classes that have most of them."""
    study = reading.study
    sizes = np.bincount(study.labels[rows & study.labelled], minlength=len(study.scenes))
    chosen = sorted(label for label in np.argsort(-sizes, kind="stable")[:count] if sizes[label] >= least)
    scenes = [study.scenes[label] for label in chosen]
    kept = reading.take(rows & np.isin(study.labels, chosen))
    return kept.relabel(scenes, {scene: at for at, scene in enumerate(scenes)})


def _places_in_class(labels: np.ndarray) -> np.ndarray:
    places = np.zeros(len(labels), dtype=int)
    for label in np.unique(labels):
        places[labels == label] = np.arange((labels == label).sum())
    return places
