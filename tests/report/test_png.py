import io

import numpy as np
import pytest
from PIL import Image

from synsight.report.png import as_png


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (37, 5), (300, 401)])
def test_pillow_reads_back_every_pixel(shape):
    pixels = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    content = as_png(Image.fromarray(pixels))
    Image.open(io.BytesIO(content)).verify()
    assert np.array_equal(Image.open(io.BytesIO(content)), pixels)
