"""Heat maps and thumbnails."""

import base64
import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from . import words

_REASONS, _AGAINST = 6, 2  # A card shows six reasons, of which at most two speak against the answer.
_SLIGHT = 0.03  # A reason against is left out below this share of the largest contribution.
_GLOW = np.array([255, 190, 20])

Reason = Mapping[str, Any]


@dataclass(frozen=True)
class Card:
    """An explanation, its image, and its chief reasons with where each is seen."""

    explanation: Mapping[str, Any]
    image: Image.Image
    reasons: list[Reason]
    heat_maps: list[Image.Image]  # one for each reason, or none if the model has no maps

    @property
    def caveat(self) -> str:
        """Why the answer at the top of the card is only the nearest, if it is."""
        if self.explanation["unfamiliar"]:
            return "like none of the scenes that it knows; this is the nearest"
        return "none of its labels; this is the nearest" if self.explanation.get("positives") == [] else ""

    @property
    def arithmetic(self) -> str:
        return words.arithmetic(self.explanation, self.reasons)

    @property
    def contrast(self) -> str:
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
    dark = np.asarray(image.convert("L"))[..., None] * np.array([0.42, 0.46, 0.56]) + (8, 12, 28)
    lit = np.asarray(image) * (1 - 0.55 * light) + _GLOW * 0.55 * light
    return Image.fromarray((dark + (lit - dark) * np.minimum(1, 1.5 * light)).round().astype(np.uint8))


def data_uri(picture: Image.Image, quality: int = 70) -> str:
    """A picture as a data URI, without metadata such as its place, time or camera."""
    content = io.BytesIO()
    picture.save(content, "WEBP", quality=quality, method=2, exif=b"", xmp=b"", icc_profile=b"")
    return "data:image/webp;base64," + base64.b64encode(content.getvalue()).decode()
