"""Draw one explanation, with its regions and heat map, or with a heat map for each of its chief features."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from ..core.files import whole
from ..core.progress import some, warn
from ..errors import SynsightError
from ..extract.attribution import Question, Split
from ..extract.images import ImageFile, decode
from ..graph.records import ad_hoc, datasets
from ..graph.records.datasets import sources
from ..graph.records.models import Model, load_model
from ..graph.workspace import Workspace
from ..report.pictures import Card, chief_reasons, frame, heat_map, middle, outline, spotlight
from ..report.words import chief_regions
from ..results.explanations import Explanation
from .destination import destination, warn_if_among_images
from .predictor import Predictor, load_predictor
from .regions import annotations

_SIZES = (640, 320)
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
    from ..report.card import draw

    if out:
        out = Path(out).expanduser()
        if out.exists() and out.samefile(explanation.path):
            raise SynsightError(f"{out} is the image itself; give --out another name.")
        destination(space, out, ".png")
    model, (source,) = load_model(space, explanation.model), sources(space, [explanation.path])
    (file,), _ = ad_hoc.locate(space, [source], dataset, model.dataset)
    predictor = load_predictor(space, model)
    card = None if features else region_card(space, model, predictor, file, explanation, *_SIZES)
    card = card or make_card(model, predictor, source, explanation, *_SIZES)
    content = io.BytesIO()
    if missing := draw(card, content):
        warn(
            f"No installed font has {some(missing)}, so the card shows Unicode escapes in their place. "
            "Install a font for that script, such as one of the Noto family."
        )
    if out:
        with whole(out) as draft:
            draft.write_bytes(content.getbuffer())
        warn_if_among_images(space, out)
    return Image.open(content)


def region_card(
    space: Workspace,
    model: Model,
    predictor: Predictor,
    file: datasets.Image,
    explanation: Explanation,
    size: int,
    small: int,
) -> Card | None:
    """As `make_card`, but of regions, with one heat map for the decision. None where there are no regions."""
    (found,) = [None] if explanation.regions is None else annotations(space, model, [file])
    if not (found and (split := _split(predictor, file.source, found.grid))):
        return None
    image, ground = _pictures(file.source, size, small)
    number, shown = (
        {region.concept: at for at, region in enumerate(found.regions)},
        chief_regions(explanation),
    )
    masks = [found.grid == number.get(region["concept"]) for region in shown]
    pictures = [spotlight(ground, mask) for mask in masks]
    decision = frame(heat_map(image, _evidence(split.heat), split.box), split.box)
    return Card(explanation, image, shown, pictures, outline(image, masks), decision, [*map(middle, masks)])


def _split(predictor: Predictor, source: ImageFile, grid: np.ndarray) -> Split | None:
    """An image with no named region is cut into tiles, so that masking still shows where the evidence is."""
    assert predictor.splits
    (split,) = predictor.splits([Question(source, grid, checked=False)], few=True)
    if split and split.estimated and not split.seen.any():
        (split,) = predictor.splits([Question(source, _TILES)], few=True)
    return split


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
