"""Images of known colours, and networks that read the colours: every figure can be worked out by hand."""

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

from synsight.extract.network import Preprocessing
from synsight.tasks.features.ingest import ingest_model

ANIMALS = ("cat", "dog", "horse")


@pytest.fixture(scope="session")
def paint():
    """Save a new texture in which the colour channels given are bright, and the others dark."""
    random = np.random.default_rng(0)

    def run(path, *channels):
        path.parent.mkdir(parents=True, exist_ok=True)
        pixels = random.integers(0, 90, (8, 8, 1)) + [160 * (at in channels) for at in range(3)]
        Image.fromarray(pixels.astype(np.uint8)).resize((32, 32), Image.Resampling.BICUBIC).save(path)
        return path

    return run


@pytest.fixture(scope="session")
def add_network(space):
    """Ingest a network whose features are the means of red, green and blue, and whose head is given."""

    def run(name, weight=None, bias=0.0, tail=(), classes=ANIMALS, **options):
        weight = torch.eye(3) if weight is None else torch.tensor(weight, dtype=torch.float32)
        colours, head = nn.Conv2d(3, 3, 1, bias=False), nn.Linear(3, len(weight))
        with torch.no_grad():
            colours.weight[:], head.weight[:], head.bias[:] = torch.eye(3)[..., None, None], weight, bias
        module = nn.Sequential(colours, nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), head, *tail).eval()
        plain = Preprocessing(size=32, resize=32, mean=(0, 0, 0), std=(1, 1, 1))
        ingest_model(space, module, name, classes=list(classes), preprocessing=plain, **options)
        return name

    return run
