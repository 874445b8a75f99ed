import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

from synsight.extract.network import Preprocessing
from synsight.tasks.features.ingest import ingest_model
from synsight.tasks.ingest import ingest_images

ANIMALS = ("zebra", "giraffe", "elephant", "rabbit", "squirrel", "otter")
FRUITS = ("lemon", "apricot", "grapefruit", "peach", "mango", "pear")
KNOWN = (*ANIMALS, *FRUITS)
ANIMAL, FRUIT, UMBRELLA, NOISE, DEAD = range(len(KNOWN), len(KNOWN) + 5)
SIZE = 20


def stripes(rng, *lit):
    """A picture whose column n is bright where feature n should fire."""
    levels = rng.uniform(0, 60, SIZE)
    levels[list(lit)] += 150
    return Image.fromarray(np.tile(levels.astype(np.uint8), (SIZE, 1))).convert("RGB")


class Stripes(nn.Module):
    """Feature n is the brightness of column n. Each class has one, as do animals and fruit."""

    def __init__(self):
        super().__init__()
        self.read, self.head = nn.Linear(SIZE, DEAD + 1, bias=False), nn.Linear(DEAD + 1, len(KNOWN) + 1)
        with torch.no_grad():
            self.read.weight.copy_(torch.eye(DEAD + 1, SIZE))[DEAD] = 0
            self.head.bias.zero_()
            weight = self.head.weight.zero_()
            weight[: len(KNOWN), : len(KNOWN)] = torch.eye(len(KNOWN))
            weight[: len(ANIMALS), ANIMAL] = weight[len(ANIMALS) : len(KNOWN), FRUIT] = 1
            weight[-1, NOISE] = 0.1

    def forward(self, images):
        return self.head(self.read(images.mean((1, 2))))


@pytest.fixture(scope="session")
def zoo(space, tmp_path_factory):
    """The data set `zoo`: 12 pictures a class, in another order than the outputs, some with an umbrella."""
    folder, rng, rows = tmp_path_factory.mktemp("zoo"), np.random.default_rng(0), ["image,class,objects"]
    for at, name in reversed(list(enumerate(KNOWN))):
        for number in range(12):
            lit = [at, ANIMAL if name in ANIMALS else FRUIT, *([UMBRELLA] if number % 3 == 0 else [])]
            stripes(rng, *lit).save(folder / f"{name}{number}.png")
            rows.append(f"{name}{number}.png,{name},{'umbrella|sky' if number % 3 == 0 else 'sky'}")
    (folder / "labels.csv").write_text("\n".join(rows))
    ingest_images(space, folder / "labels.csv", "zoo")
    return "zoo"


@pytest.fixture(scope="session")
def farm(space, tmp_path_factory):
    """The data set `farm`: animals and fruit that the network has no output for."""
    folder, rng, rows = tmp_path_factory.mktemp("farm"), np.random.default_rng(1), ["image,objects"]
    for name, stripe in (("donkey", ANIMAL), ("plum", FRUIT)):
        for number in range(6):
            stripes(rng, stripe).save(folder / f"{name}{number}.png")
            rows.append(f"{name}{number}.png,{name}")
    (folder / "labels.csv").write_text("\n".join(rows))
    ingest_images(space, folder / "labels.csv", "farm")
    return "farm"


@pytest.fixture(scope="session")
def add_stripes(space, zoo):
    """Ingest the network under a name. Its last output has no concept."""
    settings = Preprocessing(SIZE, SIZE, "squash", mean=(0, 0, 0), std=(1, 1, 1))

    def add(name, **options):
        options = {"probe": zoo, "classes": [*KNOWN, "qzxv"]} | options
        return ingest_model(space, Stripes(), name, preprocessing=settings, **options)

    return add
