"""Data sets and images, as the graph holds them."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...core.progress import some, warn
from ...errors import SynsightError
from ...extract.images import ImageFile, Unreadable, inspect
from ..schema import DOUBTFUL, dataset_key
from ..workspace import Workspace


@dataclass(frozen=True, slots=True)
class Image:
    key: str
    file: Path
    sha256: str | None  # None: the source lists it, and it is not on disk
    split: str | None = None  # train, val, test or extra
    label: str | None = None  # the name of its class
    concept: str | None = None  # the synset that its class means
    annotated: bool = False  # whether its objects are known, even if it has none
    doubtful: bool = False  # whether the link from its class to `concept` is doubtful
    corrected: bool = False  # whether a user made that link

    @property
    def source(self) -> ImageFile:
        assert self.sha256
        return ImageFile(self.file, self.sha256)


def dataset_root(space: Workspace, name: str) -> Path:
    roots = {row["name"]: row["root"] for row in space.store.rows("datasets/all")}
    if name not in roots:
        known = f" There is: {some(roots)}." if roots else ""
        raise SynsightError(
            f"There is no data set {name!r}; make it with `synsight ingest images DIR --name NAME`.{known}"
        )
    return Path(roots[name])


def images(space: Workspace, dataset: str, *, absent: bool = True) -> list[Image]:
    """A data set's images in the order of their paths; with `absent`, also those that have no file."""
    root = dataset_root(space, dataset)
    found = space.store.columns(
        "datasets/images", dataset=dataset_key(dataset), absent=absent, doubtful=DOUBTFUL
    )
    rows = sorted(zip(*found.values(), strict=True))
    return [
        Image(key, root / path, sha256 or None, split or None, label or None, concept or None, *flags)
        for key, path, sha256, split, label, concept, *flags in rows
    ]


def images_on_disk(space: Workspace, dataset: str) -> list[Image]:
    """The images of a data set that have a file."""
    found = images(space, dataset, absent=False)
    if not found:
        raise SynsightError(f"The data set {dataset!r} has no image on disk; ingest a folder that has some.")
    if not any(image.file.exists() for image in found):
        raise SynsightError(
            f"The images of {dataset!r} are no longer in {dataset_root(space, dataset)}. "
            "Ingest their new folder under the same name."
        )
    return found


def chosen_files(space: Workspace, paths: Sequence[str | Path], dataset: str | None) -> list[ImageFile]:
    """For a job that takes either some images or a whole data set."""
    if bool(dataset) == bool(paths):
        raise SynsightError("Give either images or --dataset.")
    return [image.source for image in images_on_disk(space, dataset)] if dataset else sources(space, paths)


def usable(space: Workspace, files: Iterable[Path], total: int) -> Iterator[ImageFile | Unreadable]:
    """Each file that can join the graph, and what is wrong with each other."""
    for found in inspect(files, space.home, total):
        unnamable = isinstance(found, ImageFile) and shown(found.path) != str(found.path)
        yield Unreadable(found.path, "its path is not UTF-8; rename it") if unnamable else found


def shown(file: Path) -> str:
    return os.fsencode(file).decode(errors="replace")


def sources(space: Workspace, photos: Iterable[str | Path]) -> list[ImageFile]:
    """The files that a user named, and those in the folders named. Bad ones are skipped, unless all are."""
    from ...sources.images import find_photos

    paths = [Path(os.path.abspath(Path(photo).expanduser())) for photo in photos]  # noqa: PTH100, keeps links
    if not paths:
        raise SynsightError("The list of images is empty; give files or folders.")
    if missing := [str(path) for path in paths if not path.exists()]:
        raise SynsightError(f"There is no file {some(missing)}; check the path.")
    files = dict.fromkeys(file for path in paths for file in (find_photos(path) if path.is_dir() else [path]))
    found = list(usable(space, files, len(files)))
    faults = [f"{each.path}: {each.reason}" for each in found if isinstance(each, Unreadable)]
    if not found:
        raise SynsightError(f"There is no image in {some(map(str, paths))}.")
    if len(faults) == len(found):
        raise SynsightError(f"Cannot read {some(faults)}.")
    for fault in faults:
        warn(f"Skipped {fault}.")
    return [each for each in found if isinstance(each, ImageFile)]
