"""Heat maps and thumbnails."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFilter

from . import words

_REASONS, _AGAINST = 6, 2  # A card shows six reasons, of which at most two speak against the answer.
_SLIGHT = 0.03  # A reason against is left out below this share of the largest contribution.
_TINT = 0.2
_GLOW = np.array([255, 190, 20])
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
    whole = Image.new("F", image.size)
    whole.paste(
        cells.resize((max(1, right - left), max(1, bottom - top)), Image.Resampling.BICUBIC), (left, top)
    )
    light = np.asarray(whole).clip(0, 1)[..., None] * strength
    dark = _dark(image)
    lit = np.asarray(image) * (1 - 0.55 * light) + _GLOW * 0.55 * light
    return Image.fromarray((dark + (lit - dark) * np.minimum(1, 1.5 * light)).round().astype(np.uint8))


def outline(image: Image.Image, masks: Sequence[np.ndarray]) -> Image.Image:
    """The image with a tint and a border for each of the masks [h, w], which cover all of it."""
    outlined = image.copy()
    for mask, colour in zip(masks, COLOURS, strict=False):
        inside = _smooth(mask, image.size)
        border = np.asarray(inside) > np.asarray(inside.filter(ImageFilter.MinFilter(5)))
        opacity = np.where(border, 255, np.asarray(inside) * _TINT).astype(np.uint8)
        outlined.paste(ImageColor.getrgb(colour), mask=Image.fromarray(opacity))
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
    dark = Image.fromarray(_dark(image).astype(np.uint8))
    return Image.composite(image, dark, _smooth(mask, image.size))


def lit(image: Image.Image, mask: np.ndarray) -> Image.Image:
    """The image with a border round a mask [h, w], and dimmed outside it, where it can still be made out."""
    inside = _smooth(mask, image.size)
    marked = Image.composite(image, Image.blend(image, spotlight(image, mask), 0.6), inside)
    border = np.asarray(inside) > np.asarray(inside.filter(ImageFilter.MinFilter(5)))
    marked.paste(tuple(_GLOW.tolist()), mask=Image.fromarray(border))
    return marked


def pointed(image: Image.Image, x: float, y: float) -> Image.Image:
    """The image with a ring round a point, whose x and y are from 0 to 1."""
    ringed, radius = image.copy(), max(image.size) / 9
    pen, width = ImageDraw.Draw(ringed), max(2, round(radius / 10))
    pen.circle((x * image.width, y * image.height), radius + 1, outline="black", width=width + 2)
    pen.circle((x * image.width, y * image.height), radius, outline=tuple(_GLOW.tolist()), width=width)
    return ringed


def greyed(image: Image.Image, mask: np.ndarray) -> Image.Image:
    """The image, plain grey inside a mask [h, w]."""
    return Image.composite(Image.new("RGB", image.size, "grey"), image, _smooth(mask, image.size))


def _dark(image: Image.Image) -> np.ndarray:
    return np.asarray(image.convert("L"))[..., None] * np.array([0.42, 0.46, 0.56]) + (8, 12, 28)


def _smooth(mask: np.ndarray, size: tuple[int, int]) -> Image.Image:
    """A mask of this size, 0 or 255, without the steps of its cells."""
    soft = Image.fromarray(mask.astype(np.uint8) * 255).filter(ImageFilter.GaussianBlur(0.7))
    return soft.resize(size, Image.Resampling.BICUBIC).point([0] * 128 + [255] * 128)


def data_uri(picture: Image.Image, quality: int = 70) -> str:
    """A picture as a data URI, without metadata such as its place, time or camera."""
    content = io.BytesIO()
    picture.save(content, "WEBP", quality=quality, method=2, exif=b"", xmp=b"", icc_profile=b"")
    return "data:image/webp;base64," + base64.b64encode(content.getvalue()).decode()
