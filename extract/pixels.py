"""From an image file to the pixels that a network sees, resized and cropped as timm and torchvision do."""

import numpy as np
from PIL import Image

from .images import ImageFile, decode
from .network import Preprocessing, sides

Box = tuple[float, float, float, float]  # left, top, right, bottom; the upright image spans 0 to 1

# A JPEG is decoded at no less than this multiple of the size needed, so that the network's own filter
# still does the last of the shrinking.
HEADROOM = 2
LONGEST = 8  # a strip of more than this many times its width is too large to resize whole


def pixels(source: ImageFile, settings: Preprocessing) -> tuple[np.ndarray, Box]:
    """uint8 [height, width, channels], and the part of the image that it shows."""
    needed = max(sides(settings.resize))
    image, full_size = decode(source, at_least=HEADROOM * needed)
    if settings.channels == 1:
        image = image.convert("L")
    crop, (width, height) = (settings.shape[1], settings.shape[0]), _resized(full_size, settings)
    left, top = (
        round((side - size) / 2) if side >= size else -((size - side) // 2)
        for side, size in zip((width, height), crop, strict=True)
    )
    box = (left / width, top / height, (left + crop[0]) / width, (top + crop[1]) / height)
    method = Image.Resampling[settings.interpolation.upper()]
    if max(width, height) <= LONGEST * needed:
        # Where the image is smaller than the crop, as VOLO's is, only the border mode pads with the mean.
        ground = tuple(round(255 * value) for value in settings.mean) if settings.fit == "border" else "black"
        cropped = Image.new(image.mode, crop, ground)
        cropped.paste(image.resize((width, height), method), (-left, -top))
    else:  # resizing only the crop rounds a few pixels differently
        x, y = image.size
        cropped = image.resize(crop, method, box=(box[0] * x, box[1] * y, box[2] * x, box[3] * y))
    return np.atleast_3d(np.asarray(cropped)), box


def _resized(size: tuple[int, int], settings: Preprocessing) -> tuple[int, int]:
    """The width and height to which an image of this width and height is resized."""
    high, wide = sides(settings.resize)
    if settings.fit == "squash":
        return wide, high
    pick = max if settings.fit == "center" else min
    target, along = pick(zip((wide, high), size, strict=True), key=lambda pair: pair[0] / pair[1])
    if settings.fit == "center" and isinstance(settings.resize, int):  # torchvision rounds down
        width, height = (target * side // along for side in size)
    else:
        width, height = (max(1, round(target * side / along)) for side in size)
    return width, height
