"""The data of Daniels et al.: ADE20K's 16 largest scene classes, and 26 others for few-shot learning."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...errors import SynsightError
from ...ml.scenes.concepts import Taxonomy
from ...ml.scenes.study import Study
from ..ingest import ingest_ade20k
from ..knowledge import has_wordnet, ingest_wordnet
from ..scenes.reading import Reading, read
from ..workspace import Workspace

DATASET = "daniels-2020"
CLASSES, UNSEEN_CLASSES = 16, 26
SHOTS, MOST_PHOTOS = 5, 50  # of each unseen class
PAPER_IMAGES = 8446


@dataclass(frozen=True)
class Data:
    annotations: Study  # every image of the 16 classes, in the given splits
    training: Reading  # train and val, for the experiments on photographs
    test: Reading
    unseen: Reading
    sentence: str  # which data this is
    digest: str

    def initial(self, study: Study) -> Study:
        """With the paper's initial object set: each name its own concept, and no hierarchy."""
        return replace(study, taxonomy=Taxonomy.of(self.training.objects, {}))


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
    held_out = photos.study.splits == "test"
    return Data(main.study, photos.take(~held_out), photos.take(held_out), unseen, sentence, _digest(whole))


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


def _digest(reading: Reading) -> str:
    study, taxonomy = reading.study, reading.study.taxonomy
    arrays = (
        *(study.objects.indices, study.objects.indptr, study.labels, study.splits, reading.digests()),
        *(np.array(taxonomy.ids), taxonomy.means, taxonomy.above.indices),
    )
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
