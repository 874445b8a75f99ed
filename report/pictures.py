"""Heat maps and thumbnails."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from . import words

_REASONS, _AGAINST = 6, 2  # A card shows six reasons, of which at most two speak against the answer.
_SLIGHT = 0.03  # A reason against is left out below this share of the largest contribution.
_TINT = 0.2
_GLOW = (255, 190, 20)
_DUSK = [
    round(level * gain + lift) for gain, lift in ((0.42, 8), (0.46, 12), (0.56, 28)) for level in range(256)
]
# One for each region of a card. Most are Okabe and Ito's, which colour-blind readers tell apart.
COLOURS = ("#e69f00", "#56b4e9", "#009e73", "#f0e442", "#cc79a7", "#6a3d9a", "#d55e00", "#e8e8e8")

Reason = Mapping[str, Any]


@dataclass(frozen=True)
class Card:
    """An explanation, its image, and its chief reasons with where each is seen."""

    explanation: Mapping[str, Any]
    image: Image.Image
    reasons: list[Reason]
    heat_maps: list[Image.Image]  # one for each reason, or none if the model has no maps
    # A card of regions has these three, and each of its reasons is a region.
    outlined: Image.Image | None = None  # the image, with each region in its colour
    decision: Image.Image | None = None  # the heat map of the answer's logit
    middles: Sequence[tuple[float, float]] = ()  # x and y of each region's label, from 0 to 1

    @property
    def caveat(self) -> str:
        """Why the answer at the top of the card is only the nearest, if it is."""
        if self.explanation["unfamiliar"]:
            return "like none of the scenes that it knows; this is the nearest"
        return "none of its labels; this is the nearest" if self.explanation.get("positives") == [] else ""

    @property
    def arithmetic(self) -> str:
        if self.decision:
            return words.region_arithmetic(self.explanation)
        return words.arithmetic(self.explanation, self.reasons)

    @property
    def contrast(self) -> str:
        if self.decision:
            return words.region_contrast(self.explanation, ".0%")
        return " ".join(words.contrast(self.explanation, ".0%"))


def chief_reasons(reasons: list[Reason]) -> list[Reason]:
    """The strongest for and against, given all in falling order of contribution."""
    least = _SLIGHT * max((abs(each["contribution"]) for each in reasons), default=0)
    against = [each for each in reasons if each["contribution"] < -least][-_AGAINST:]
    return [each for each in reasons if each["contribution"] > 0][: _REASONS - len(against)] + against


def heat_map(
    image: Image.Image, heat: np.ndarray, box: tuple[float, float, float, float], strength: float = 1
) -> Image.Image:
    """The image, lit where `heat` [h, w] is high and dark elsewhere. `heat` covers `box`."""
    left, top, right, bottom = (round(edge * side) for edge, side in zip(box, image.size * 2, strict=True))
    cells = Image.fromarray(((heat - heat.min()) / (np.ptp(heat) or 1)).astype(np.float32))
    cells = cells.resize((max(1, right - left), max(1, bottom - top)), Image.Resampling.BICUBIC)
    light = Image.new("L", image.size)
    light.paste(cells.point(lambda value: value * 255).convert("L"), (left, top))
    lit = image.copy()
    lit.paste(_GLOW, mask=_scaled(light, 0.55 * strength))
    return Image.composite(lit, _dark(image), _scaled(light, 1.5 * strength))


def outline(image: Image.Image, masks: Sequence[np.ndarray]) -> Image.Image:
    """The image with a tint and a border for each of the masks [h, w], which cover all of it."""
    outlined = image.copy()
    for mask, colour in zip(masks, COLOURS, strict=False):
        inside = np.asarray(_smooth(mask, image.size))
        opacity = np.maximum(inside - _eroded(inside), inside // round(1 / _TINT))
        outlined.paste(colour, mask=Image.fromarray(opacity))
    return outlined


def middle(mask: np.ndarray) -> tuple[float, float]:
    """x and y, from 0 to 1, of a point deep inside a mask [h, w]."""
    padded = Image.fromarray(np.pad(mask, 1).astype(np.uint8) * 255)
    depth = np.asarray(padded.filter(ImageFilter.GaussianBlur(len(mask) / 14)))[1:-1, 1:-1] * mask
    y, x = np.argwhere(depth == depth.max())[np.count_nonzero(depth == depth.max()) // 2]
    return (x + 0.5) / mask.shape[1], (y + 0.5) / mask.shape[0]


def frame(image: Image.Image, box: tuple[float, float, float, float]) -> Image.Image:
    """The image with a thin line round the part `box`."""
    framed = image.copy()
    edges = [edge * side for edge, side in zip(box, image.size * 2, strict=True)]
    ImageDraw.Draw(framed, "RGBA").rectangle(edges, outline=(255, 255, 255, 150))
    return framed


def spotlight(image: Image.Image, mask: np.ndarray) -> Image.Image:
    """The image, dark outside a mask [h, w]."""
    return Image.composite(image, _dark(image), _smooth(mask, image.size))


def lit(image: Image.Image, mask: np.ndarray) -> Image.Image:
    """A spotlight with a border. The inside gets no tint, which would make snow look like sand."""
    inside, marked = np.asarray(_smooth(mask, image.size)), spotlight(image, mask)
    marked.paste(_GLOW, mask=Image.fromarray(inside - _eroded(inside)))
    return marked


def pointed(image: Image.Image, x: float, y: float) -> Image.Image:
    """The image with a ring round a point, whose x and y are from 0 to 1."""
    ringed, radius = image.copy(), max(image.size) / 9
    pen, width = ImageDraw.Draw(ringed), max(2, round(radius / 10))
    pen.circle((x * image.width, y * image.height), radius + 1, outline="black", width=width + 2)
    pen.circle((x * image.width, y * image.height), radius, outline=_GLOW, width=width)
    return ringed


def greyed(image: Image.Image, mask: np.ndarray) -> Image.Image:
    """The image, plain grey inside a mask [h, w]."""
    return Image.composite(Image.new("RGB", image.size, "grey"), image, _smooth(mask, image.size))


def _dark(image: Image.Image) -> Image.Image:
    return image.convert("L").convert("RGB").point(_DUSK)


def _scaled(levels: Image.Image, factor: float) -> Image.Image:
    return levels.point(np.minimum(255, np.arange(256) * factor).round().astype(int).tolist())


def _eroded(mask: np.ndarray) -> np.ndarray:
    """A mask without the two pixels inside its border. Pillow's MinFilter is far slower."""
    (height, width), padded = mask.shape, np.pad(mask, 2, "edge")
    rows = np.minimum.reduce([padded[at : at + height] for at in range(5)])
    return np.minimum.reduce([rows[:, at : at + width] for at in range(5)])


def _smooth(mask: np.ndarray, size: tuple[int, int]) -> Image.Image:
    """A mask of this size, from 0 to 255, without the steps of its cells or of its pixels."""
    soft = Image.fromarray(mask.astype(np.uint8) * 255).filter(ImageFilter.GaussianBlur(0.7))
    return soft.resize(size, Image.Resampling.BICUBIC).point([0] * 120 + [*range(0, 256, 16)] + [255] * 120)


def data_uri(picture: Image.Image, quality: int = 70) -> str:
    """A picture as a data URI, without metadata such as its place, time or camera."""
    content = io.BytesIO()
    picture.save(content, "WEBP", quality=quality, method=2, exif=b"", xmp=b"", icc_profile=b"")
    return "data:image/webp;base64," + base64.b64encode(content.getvalue()).decode()
