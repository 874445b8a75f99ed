"""Draw an explanation, with its regions and heat map, or with a heat map for each of its chief features."""

import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from ..core.files import whole
from ..core.progress import progress, some, warn
from ..core.threads import cores, groups, in_threads
from ..errors import SynsightError
from ..extract.attribution import Question, Split
from ..extract.images import ImageFile, decode
from ..graph.records import ad_hoc, datasets
from ..graph.records.datasets import images_on_disk, sources
from ..graph.records.models import Model, load_model
from ..graph.workspace import Workspace
from ..report.pictures import Card, chief_reasons, frame, heat_map, middle, outline, spotlight
from ..report.words import chief_regions
from ..results.explanations import Explanation
from .destination import destination, warn_if_among_images
from .explain import explain, named_files
from .predictor import Predictor, load_predictor
from .regions import annotations

if TYPE_CHECKING:
    from ..ml.regions.naming import Regions

_SIZES = (640, 320)
_REGION_SIZE = 428  # pixels: the width of a picture on a card of regions
_AT_ONCE = 256  # images whose heat maps are held
_TILES = np.arange(16).reshape(4, 4)


def draw_card(
    space: Workspace,
    explanation: Explanation,
    out: str | Path | None = None,
    *,
    dataset: str | None = None,
    features: bool = False,
) -> Image.Image:
    """The card of one of the results of `explain`. `out` is a PNG file to write it to."""
    if out:
        out = Path(out).expanduser()
        if out.exists() and out.samefile(explanation.path):
            raise SynsightError(f"{out} is the image itself; give --out another name.")
        destination(space, out, ".png")
    model, (source,) = load_model(space, explanation.model), sources(space, [explanation.path])
    (file,), _ = ad_hoc.locate(space, [source], dataset, model.dataset)
    predictor = load_predictor(space, model)
    card = None if features else region_card(space, model, predictor, file, explanation, _REGION_SIZE)
    content = _png(
        card or make_card(model, predictor, source, explanation, *_SIZES), Path(out) if out else None
    )
    if out:
        warn_if_among_images(space, out)
    return Image.open(content)


def draw_cards(
    space: Workspace,
    folder: Path,
    model: str,
    paths: Sequence[Path],
    *,
    dataset: str | None = None,
    features: bool = False,
) -> list[Explanation]:
    """Explain these images, or else all of a data set. The card of `cat/a.jpg` is `cat/a.jpg.png`."""
    if folder.exists() and not folder.is_dir():
        raise SynsightError(f"{folder} is a file; give --cards a folder.")
    if not (paths or dataset):
        raise SynsightError("Give images, or --dataset.")
    predictor = load_predictor(space, loaded := load_model(space, model))
    files = (
        named_files(space, paths, dataset)
        if paths
        else [image.source for image in images_on_disk(space, str(dataset))]
    )
    root = Path(os.path.commonpath([file.path.parent for file in files]))
    found: dict[str, tuple[ImageFile, Regions, Split]] = {}

    def keep(image: datasets.Image, regions: "Regions", split: Split) -> None:
        found[str(image.file)] = image.source, regions, split

    def write(explanation: Explanation) -> None:
        out = folder / f"{Path(explanation.path).relative_to(root)}.png"
        if out.exists():
            destination(space, out, ".png")
        if explanation.path in found and not features:
            card = _region_card(predictor, *found[explanation.path], explanation, _REGION_SIZE, None)
        else:
            (source,) = sources(space, [explanation.path])
            card = make_card(loaded, predictor, source, explanation, *_SIZES)
        _png(card, out)

    explanations = []
    with progress("Drawing cards", total=len(files)) as bar:
        for group in groups([file.path for file in files], _AT_ONCE):
            explanations += (own := explain(space, group, model, dataset=dataset, on_split=keep))
            for _ in in_threads(write, own, cores()):
                bar.update()
            found.clear()
    warn_if_among_images(space, folder)
    return explanations


def _png(card: Card, out: Path | None) -> io.BytesIO:
    from ..report.card import draw

    content = io.BytesIO()
    if missing := draw(card, content):
        warn(
            f"No installed font has {some(missing)}, so the card shows Unicode escapes in their place. "
            "Install a font for that script, such as one of the Noto family."
        )
    if out:
        with whole(out) as draft:
            draft.write_bytes(content.getbuffer())
    return content


def region_card(
    space: Workspace,
    model: Model,
    predictor: Predictor,
    file: datasets.Image,
    explanation: Explanation,
    size: int,
    small: int | None = None,
) -> Card | None:
    """As `make_card`, but of regions, with one heat map for the decision. None where there are no regions."""
    (found,) = [None] if explanation.regions is None else annotations(space, model, [file])
    if not (found and predictor.splits):
        return None
    (split,) = predictor.splits([Question(file.source, found.grid, checked=False)], few=True)
    return split and _region_card(predictor, file.source, found, split, explanation, size, small)


def _region_card(
    predictor: Predictor,
    source: ImageFile,
    found: "Regions",
    split: Split,
    explanation: Explanation,
    size: int,
    small: int | None,
) -> Card:
    """Without `small`, no region gets a picture of its own."""
    if predictor.splits and split.estimated and not split.seen.any():
        # An image with no named region is cut into tiles, so that masking still shows where the evidence is.
        split = next(predictor.splits([Question(source, _TILES)], few=True)) or split
    image, ground = _pictures(source, size, small or size)
    number, shown = (
        {region.concept: at for at, region in enumerate(found.regions)},
        chief_regions(explanation),
    )
    masks = [found.grid == number.get(region["concept"]) for region in shown]
    pictures = [spotlight(ground, mask) for mask in masks] if small else []
    decision = frame(heat_map(image, _evidence(split.heat), split.box), split.box)
    return Card(explanation, image, shown, pictures, outline(image, masks), decision, [*map(middle, masks)])


def _evidence(heat: np.ndarray) -> np.ndarray:
    """The map, without the steps at the borders of regions. Evidence against is as dark as none."""
    smooth = np.lib.stride_tricks.sliding_window_view(np.pad(heat, 1, "edge"), (3, 3)).mean((2, 3))
    return (smooth.clip(0) if smooth.max() > 0 else smooth - smooth.min()) ** 0.7


def make_card(
    model: Model, predictor: Predictor, source: ImageFile, explanation: Explanation, size: int, small: int
) -> Card:
    """A card of features. The image's long side is `size` pixels, and each reason's picture's `small`."""
    (image, ground), reasons = _pictures(source, size, small), chief_reasons(explanation["reasons"])
    columns, pictures = {feature.id: at for at, feature in enumerate(model.features)}, []
    if maps := predictor.source.maps(source):
        for reason in reasons:
            column = columns[reason["feature"]]
            strength = (
                1 if maps.presence is None else maps.presence[column] ** 0.5
            )  # An unlikely one is faint.
            heat = maps.values[column] * np.sign(reason["activation"])
            pictures.append(heat_map(ground, heat, maps.box, strength))
    return Card(explanation, image, reasons, pictures)


def _pictures(source: ImageFile, size: int, small: int) -> tuple[Image.Image, Image.Image]:
    image = decode(source, at_least=size)[0]
    image = image.resize(_fitted(image.size, size))
    return image, image.resize(_fitted(image.size, small))


def _fitted(size: tuple[int, int], longest: int) -> tuple[int, int]:
    width, height = (max(1, round(side * longest / max(size))) for side in size)
    return width, height
