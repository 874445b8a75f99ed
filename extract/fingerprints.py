"""A perceptual fingerprint of an image: a tiny thumbnail, and what is needed to judge a copy of it."""

import numpy as np
from PIL import Image

SIDE, COLOUR_SIDE = 16, 4
DECODED_SIDE = 8 * SIDE  # the least size to which a JPEG is reduced while it is decoded
FINGERPRINT = np.dtype(
    [
        ("luma", "u1", (SIDE, SIDE)),
        ("chroma", "u1", (2, COLOUR_SIDE, COLOUR_SIDE)),
        ("size", "<u4", 2),  # width and height of the upright image; 0 where the file could not be read
        ("step", "u1"),  # the encoder's quantisation step at low frequencies; 0 for a lossless file
    ]
)
# WebP, AVIF and HEIC files do not state their quality, so each is taken for a JPEG of about quality 30.
_UNKNOWN_STEP = 24
_LOSSLESS = ("PNG", "BMP", "TIFF")


def fingerprint(thumbnail: Image.Image, size: tuple[int, int], step: int) -> bytes:
    """One `FINGERPRINT` record, from an upright RGB thumbnail of `SIDE` pixels."""
    colours = thumbnail.convert("YCbCr")
    chroma = np.asarray(colours.reduce(SIDE // COLOUR_SIDE)).transpose(2, 0, 1)[1:]
    return np.array((np.asarray(colours)[..., 0], chroma, size, step), FINGERPRINT).tobytes()


def quantisation_step(image: Image.Image) -> int:
    if tables := getattr(image, "quantization", None):
        luma = tables[min(tables)]
        return min(255, max(luma[0], luma[1], luma[8]))
    return 0 if image.format in _LOSSLESS else _UNKNOWN_STEP
