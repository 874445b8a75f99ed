"""From the values that a notebook has at hand to those that jobs take."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from PIL import Image

    from .ingest import Options

Place = str | Path
Confirm = Callable[[str], bool]  # is asked a question, and says whether to go on
Classes = Place | Mapping[Any, Any] | Iterable[str]  # a file, a map such as `class_to_idx`, or a list
Images: TypeAlias = "Place | Image.Image | ArrayLike | Iterable[Place | Image.Image | ArrayLike]"


def path(place: Any) -> Any:
    """Expand a `~`, as a shell would. Whatever is no path stays as it is."""
    return os.path.expanduser(place) if isinstance(place, Place) else place  # noqa: PTH111, it may be a name


def several(items: Place | Iterable[Any] | None) -> list[Any]:
    return [] if items is None else [items] if isinstance(items, Place) else list(items)


def class_names(classes: Classes | None) -> Place | list[str] | None:
    if isinstance(classes, Mapping):
        from ..sources.class_list import names_in_order

        return names_in_order(classes)
    return path(classes) if classes is None or isinstance(classes, Place) else list(classes)


def dataset_options(
    splits: Place | None, resplit: bool, seed: int, force: bool, overwrite: bool | Confirm
) -> "Options":
    options: Options = {"splits": path(splits), "resplit": resplit, "seed": seed, "force": force}
    options["confirm"] = overwrite if callable(overwrite) else None
    options["overwrite"] = bool(overwrite) and not callable(overwrite)
    return options


def image_files(home: Path, images: Any) -> list[Path]:
    """The paths of one image or several. One that is held in memory is saved in the home."""
    from ..sources.in_memory import is_one_image, save

    listed = [images] if is_one_image(images) else images
    return [Path(path(each)) if isinstance(each, Place) else save(each, home / "images") for each in listed]
