"""Draw one explanation, with a heat map for each of its chief reasons."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from ..core.files import whole
from ..core.progress import some, warn
from ..errors import SynsightError
from ..extract.images import ImageFile, decode
from ..graph.records.datasets import sources
from ..graph.records.models import Model, load_model
from ..graph.workspace import Workspace
from ..report.pictures import Card, chief_reasons, heat_map
from ..results.explanations import Explanation
from .destination import destination, warn_if_among_images
from .predictor import Predictor, load_predictor


def draw_card(space: Workspace, explanation: Explanation, out: str | Path | None = None) -> Image.Image:
    """The card of one of the results of `explain`. `out` is a PNG file to write it to."""
    from ..report.card import draw

    if out:
        out = Path(out).expanduser()
        if out.exists() and out.samefile(explanation.path):
            raise SynsightError(f"{out} is the image itself; give --out another name.")
        destination(space, out, ".png")
    model, (source,) = load_model(space, explanation.model), sources(space, [explanation.path])
    card, content = (
        make_card(model, load_predictor(space, model), source, explanation, 640, 320),
        io.BytesIO(),
    )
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


def make_card(
    model: Model, predictor: Predictor, source: ImageFile, explanation: Explanation, size: int, small: int
) -> Card:
    """The image's long side is `size` pixels, and each heat map's `small`."""
    image, reasons = decode(source, at_least=size)[0], chief_reasons(explanation["reasons"])
    image = image.resize(_fitted(image.size, size))
    ground = image.resize(_fitted(image.size, small))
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


def _fitted(size: tuple[int, int], longest: int) -> tuple[int, int]:
    width, height = (max(1, round(side * longest / max(size))) for side in size)
    return width, height
