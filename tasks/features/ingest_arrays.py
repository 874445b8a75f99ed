"""Load a model from arrays alone, for a network that Synsight cannot run."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...core.progress import some, warn
from ...errors import SynsightError
from ...extract.images import ImageFile
from ...extract.network import Layer, Network, Preprocessing, Task
from ...graph.records.datasets import dataset_root, images_on_disk
from ...graph.records.publish import check_model_name, draft_folder
from ...graph.workspace import Workspace
from ...knowledge.wordnet import has_wordnet
from ...results.loading import ModelLoaded
from ...sources.arrays import read_arrays
from ...sources.lookup import PathLookup
from ..predictor.arrays import ArraySource, save
from .array_head import head_of
from .outputs import check_outputs, listed_classes, name_outputs
from .register import Probe, register

LAYER = "features"


def ingest_arrays(
    space: Workspace,
    source: str | Path | Mapping[str, Any],
    name: str,
    dataset: str,
    classes: str | Path | Sequence[str] | None = None,
    task: Task | None = None,
) -> ModelLoaded:
    """`source` is an .npz file or its arrays, with a row for each of some images of `dataset`."""
    check_model_name(space, name, "arrays")
    arrays = read_arrays(source if isinstance(source, Mapping) else Path(source))
    rows, files = _find_images(space, dataset, arrays.images)
    logits, head, task = head_of(arrays, task)
    layer = Layer(LAYER, arrays.activations.shape[1])
    network = Network("", "", Preprocessing(), (layer,), logits.shape[1], published=False, task=task)
    listed = listed_classes(classes or arrays.classes)
    check_outputs(network, len(listed))
    outputs = name_outputs(space, network, listed, has_wordnet(space), name, dataset)
    stored = ArraySource(np.array([file.sha256 for file in files]), arrays.activations[rows], logits[rows])
    with draft_folder(space) as folder:
        save(folder, stored, head)
        probe = Probe(dataset, files, "correlation", "local")
        return register(space, name, network, outputs, folder, probe, (stored, head))


def _find_images(space: Workspace, dataset: str, names: Sequence[str]) -> tuple[list[int], list[ImageFile]]:
    """The rows of the arrays that name an image of the data set, and those images, each content once."""
    root = dataset_root(space, dataset)
    by_path = {image.file.relative_to(root).as_posix(): image for image in images_on_disk(space, dataset)}
    lookup = PathLookup(by_path)
    paths = [lookup.find_one(name, f"Row {row} of images") for row, name in enumerate(names)]
    if twice := [path for path, count in Counter(filter(None, paths)).items() if count > 1]:
        raise SynsightError(f"Several rows are of {some(twice)}; give each image once, by its whole path.")
    if unknown := [name for name, path in zip(names, paths, strict=True) if not path]:
        if len(unknown) == len(names):
            raise SynsightError(
                f"No row names an image of {dataset!r}: the arrays have {some(names, 2)}, and the data set "
                f"{some(by_path, 2)}. Give paths or file names."
            )
        warn(f"Left out the rows that name no image of {dataset!r} ({len(unknown):,}): {some(unknown)}.")
    found = {by_path[path].sha256: (row, by_path[path].source) for row, path in enumerate(paths) if path}
    return [row for row, _ in found.values()], [file for _, file in found.values()]
