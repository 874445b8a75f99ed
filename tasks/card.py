"""Draw one explanation, with a heat map for each of its chief reasons."""

from pathlib import Path

import numpy as np

from ..console import some, warn
from ..errors import SynsightError
from ..extract.disk import whole
from ..extract.photos import Source, decode
from ..report.pictures import Card, chief_reasons, heat_map
from .datasets import sources
from .destination import destination, warn_if_among_images
from .explain import Explanation
from .models import Model, load_model
from .predictor import Predictor, load_predictor
from .workspace import Workspace


def draw_card(space: Workspace, explanation: Explanation, out: str | Path) -> None:
    """Write a PNG file of one of the results of `explain`."""
    from ..report.card import draw

    out = Path(out).expanduser()
    if out.exists() and out.samefile(explanation["path"]):
        raise SynsightError(f"{out} is the image itself; give --out another name.")
    destination(space, out, ".png")
    model, (source,) = load_model(space, explanation["model"]), sources(space, [explanation["path"]])
    card = make_card(model, load_predictor(space, model), source, explanation, 640, 320)
    with whole(out) as draft, draft.open("wb") as file:
        missing = draw(card, file)
    if missing:
        warn(
            f"No installed font has {some(missing)}, so the card shows Unicode escapes in their place. "
            "Install a font for that script, such as one of the Noto family."
        )
    warn_if_among_images(space, out)


def make_card(
    model: Model, predictor: Predictor, source: Source, explanation: Explanation, size: int, small: int
) -> Card:
    """The image's long side is `size` pixels, and each heat map's `small`."""
    image, reasons = decode(source, at_least=size)[0], chief_reasons(explanation["reasons"])
    image = image.resize(_fitted(image.size, size))
    ground = image.resize(_fitted(image.size, small))
    columns, pictures = {feature.id: at for at, feature in enumerate(model.features)}, []
    if drawn := predictor.maps(source):
        maps, box = drawn
        for reason in reasons:
            heat, activation = maps[columns[reason["feature"]]], reason["activation"]
            strength = activation**0.5 if model.kind == "scenes" else 1  # An unlikely concept is faint.
            pictures.append(heat_map(ground, heat * np.sign(activation), box, strength))
    return Card(explanation, image, reasons, pictures)


def _fitted(size: tuple[int, int], longest: int) -> tuple[int, int]:
    width, height = (max(1, round(side * longest / max(size))) for side in size)
    return width, height
