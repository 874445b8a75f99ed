"""Images that a notebook holds in memory. Each becomes a file, which the graph can point to."""

import hashlib
import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from ..core.files import whole
from ..errors import SynsightError


def is_one_image(value: Any) -> bool:
    """False for a list, a batch of pixels, or a column of paths."""
    single = isinstance(value, str | Path | Image.Image) or not isinstance(value, Iterable)
    return single or getattr(value, "ndim", 0) in (2, 3)


def save(image: Any, folder: Path) -> Path:
    """Write a PIL image, or an array or tensor of pixels, without loss and under a name of its content."""
    content = io.BytesIO()
    picture = ImageOps.exif_transpose(image) if isinstance(image, Image.Image) else _from_array(image)
    # PNG holds neither CMYK nor floats, and TIFF holds every mode.
    suffix = "png" if picture.mode in ("1", "L", "LA", "P", "RGB", "RGBA") else "tiff"
    picture.save(content, suffix)
    file = folder / f"{hashlib.sha256(content.getbuffer()).hexdigest()[:16]}.{suffix}"
    if not file.exists():
        with whole(file) as draft:
            draft.write_bytes(content.getbuffer())
    return file


def _from_array(image: Any) -> Image.Image:
    pixels = np.asarray(image.detach().cpu() if hasattr(image, "detach") else image)
    if pixels.ndim == 3 and pixels.shape[2] not in (1, 3, 4):  # torch puts the channels first
        pixels = np.moveaxis(pixels, 0, 2)
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[..., 0]
    shaped = pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] in (3, 4))
    if not (shaped and pixels.size and pixels.dtype.kind in "uif"):
        raise SynsightError(
            "An image is a path, a PIL image, or an array [height, width, 3], [3, height, width] or "
            f"[height, width]; this is a {type(image).__name__} of shape {list(np.shape(pixels))}."
        )
    white = 1 if pixels.dtype.kind == "f" else 255
    if not 0 <= pixels.min() <= pixels.max() <= white:
        raise SynsightError(
            "Pixels are integers from 0 to 255, or floats from 0 to 1; give the image as it is before it is "
            "normalised, as Synsight applies the model's preprocessing itself."
        )
    return Image.fromarray((pixels * (255 / white)).round().astype(np.uint8))
