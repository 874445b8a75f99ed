"""Looks of a whole image, which no region holds: colour casts, greyscale, darkness and blur."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image, ImageFilter

CAST = "colour cast"
_SIDE = 128  # pixels along each side of the copy that is measured
_FLOOR = 30  # levels that are added to a pixel's brightness, so that noise in the shadows is no colour
_HUES = {
    "red": (2, -1, -1),
    "orange": (1, 0, -1),
    "yellow": (1, 1, -2),
    "green": (-1, 2, -1),
    "cyan": (-2, 1, 1),
    "blue": (-1, -1, 2),
    "magenta": (1, -2, 1),
}


@dataclass(frozen=True)
class Look:
    name: str
    concept: str
    family: str  # At most one of a family is reported for a class.
    measure: Callable[[np.ndarray], float]  # of float [_SIDE, _SIDE, 3]; greater with more of the look
    add: Callable[[np.ndarray, float], np.ndarray]  # to float [H, W, 3], so that the measure rises by so much
    least: float  # the smallest difference in the measure that the eye would notice
    floor: float  # the measure below which an image lacks the look, however others look
    reversible: bool = True  # whether a negative amount takes it away


def measure(pixels: np.ndarray) -> np.ndarray:
    """[len(LOOKS)], from uint8 [H, W, 3]."""
    small = np.asarray(Image.fromarray(pixels).resize((_SIDE, _SIDE), Image.Resampling.BOX), np.float32)
    return np.array([look.measure(small) for look in LOOKS])


def with_look(pixels: np.ndarray, look: Look, amount: float) -> np.ndarray:
    return look.add(pixels.astype(np.float32), amount).clip(0, 255).round().astype(np.uint8)


def _brightness(pixels: np.ndarray) -> np.ndarray:
    return pixels @ np.full(3, 1 / 3, np.float32)


def _cast(hue: np.ndarray, pixels: np.ndarray) -> float:
    """The hue of the pixels that have least of it. A lawn is green, but only a cast makes everything so."""
    pixels = pixels[::2, ::2]
    return float(np.quantile(pixels @ hue / (_brightness(pixels) + _FLOOR), 0.1))


def _tinted(hue: np.ndarray, pixels: np.ndarray, amount: float) -> np.ndarray:
    return pixels + amount * (_brightness(pixels) + _FLOOR)[..., None] * hue


def _greyness(pixels: np.ndarray) -> float:
    colour = np.abs(pixels[::2, ::2] - _brightness(pixels[::2, ::2])[..., None])
    return -float(np.log(np.quantile(colour, 0.95) + 1))


def _greyed(pixels: np.ndarray, amount: float) -> np.ndarray:
    grey = _brightness(pixels)[..., None]
    return grey + (pixels - grey) * np.exp(-amount)


def _darkness(pixels: np.ndarray) -> float:
    """By the highlights, which even a dark scene has."""
    return -float(np.log(np.quantile(_brightness(pixels), 0.99) + 1))


def _blurriness(pixels: np.ndarray) -> float:
    """By the sharpest edges, so that a soft background does not count."""
    grey = _brightness(pixels)
    fine, coarse = (np.abs(2 * grey[:, n:-n] - grey[:, 2 * n :] - grey[:, : -2 * n]) for n in (1, 4))
    return -float(np.log((np.quantile(fine, 0.995) + 0.1) / (np.quantile(coarse, 0.995) + 0.1)))


def _blurred(pixels: np.ndarray, amount: float) -> np.ndarray:
    image, wanted = Image.fromarray(pixels.astype(np.uint8)), measure(pixels.astype(np.uint8))[-1] + amount
    blurred = pixels
    for radius in np.geomspace(0.3, 3, 12).tolist():
        blurred = np.asarray(image.filter(ImageFilter.GaussianBlur(radius * image.width / _SIDE)))
        if measure(blurred)[-1] >= wanted:
            break
    return blurred.astype(np.float32)


def _colour_cast(name: str) -> Look:
    hue = (np.array(_HUES[name]) / np.linalg.norm(_HUES[name])).astype(np.float32)
    return Look(f"{name} cast", "tint.n.01", CAST, partial(_cast, hue), partial(_tinted, hue), 0.05, 0.01)


LOOKS = (
    *map(_colour_cast, _HUES),
    Look("greyscale", "gray.n.01", "greyscale", _greyness, _greyed, 0.7, -np.log(8), reversible=False),
    Look(
        "darkness",
        "dark.n.01",
        "darkness",
        _darkness,
        lambda pixels, by: pixels * np.exp(-by),
        0.25,
        -np.log(200),
    ),
    Look("blur", "blur.n.01", "blur", _blurriness, _blurred, 0.25, -np.inf, reversible=False),
)
