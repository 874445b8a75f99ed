"""From a photograph to the square of pixels that a network sees, as timm and torchvision cut it."""

import numpy as np
from PIL import Image

from .network import Preprocessing
from .photos import Source, decode

Box = tuple[float, float, float, float]  # left, top, right, bottom; the upright photograph spans 0 to 1

# A JPEG is decoded at no less than this multiple of the size needed, so that the network's own filter
# still does the last of the shrinking.
HEADROOM = 2
LONGEST = 8  # a strip of more than this many times its width is too large to resize whole


def pixels(source: Source, settings: Preprocessing) -> tuple[np.ndarray, Box]:
    """uint8 [size, size, 3], and the part of the photograph that it shows."""
    image, full_size = decode(source, at_least=HEADROOM * settings.resize)
    size, (width, height) = settings.size, _resized(full_size, settings)
    left, top = (
        round((side - size) / 2) if side >= size else -((size - side) // 2) for side in (width, height)
    )
    box = (left / width, top / height, (left + size) / width, (top + size) / height)
    method = Image.Resampling[settings.interpolation.upper()]
    if max(width, height) <= LONGEST * settings.resize:
        # Where the picture is smaller than the crop, as VOLO's is, only the border mode pads with the mean.
        ground = tuple(round(255 * value) for value in settings.mean) if settings.fit == "border" else "black"
        square = Image.new("RGB", (size, size), ground)
        square.paste(image.resize((width, height), method), (-left, -top))
    else:  # resizing only the crop rounds a few pixels differently
        x, y = image.size
        square = image.resize((size, size), method, box=(box[0] * x, box[1] * y, box[2] * x, box[3] * y))
    return np.asarray(square), box


def _resized(size: tuple[int, int], settings: Preprocessing) -> tuple[int, int]:
    if settings.fit == "squash":
        return settings.resize, settings.resize
    if settings.fit == "center":
        width, height = (settings.resize * side // min(size) for side in size)
    else:
        width, height = (max(1, round(settings.resize * side / max(size))) for side in size)
    return width, height
