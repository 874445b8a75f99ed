"""A perceptual fingerprint of an image: a tiny thumbnail, and what is needed to judge a copy of it."""

import numpy as np
from PIL import Image

from ..ml.copies import COLOUR_SIDE, FINGERPRINT, SIDE, UNKNOWN_STEP

THUMBNAIL_SIDE = 4 * SIDE
DECODED_SIDE = 2 * THUMBNAIL_SIDE  # the least size to which a JPEG is reduced while it is decoded
# This filter responds to text and texture, but not to the straight edges of a page's layout.
_DETAIL = np.outer([1, 1, -1, -1], [1, -1, -1, 1]) / 4
_LOSSLESS = ("PNG", "BMP", "TIFF")


def fingerprint(thumbnail: Image.Image, size: tuple[int, int], step: int) -> bytes:
    """One `FINGERPRINT` record, from an upright RGB thumbnail of `THUMBNAIL_SIDE` pixels."""
    grey = thumbnail.convert("F")
    luma = np.asarray(grey.resize((SIDE, SIDE), Image.Resampling.BILINEAR))
    detail = np.einsum("yixj,ij->yx", np.asarray(grey).reshape(SIDE, 4, SIDE, 4), _DETAIL).clip(-127, 127)
    colours = np.asarray(thumbnail.reduce(THUMBNAIL_SIDE // COLOUR_SIDE).convert("YCbCr"))
    chroma = colours.transpose(2, 0, 1)[1:]
    return np.array((luma.round(), detail.round(), chroma, size, step), FINGERPRINT).tobytes()


def quantisation_step(image: Image.Image) -> int:
    if tables := getattr(image, "quantization", None):
        luma = tables[min(tables)]
        return min(255, max(luma[0], luma[1], luma[8]))
    return 0 if image.format in _LOSSLESS else UNKNOWN_STEP
