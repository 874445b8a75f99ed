import numpy as np
import pytest
import timm
import torch
from PIL import Image
from torch import nn

from synsight.extract.images import inspect
from synsight.extract.load import classifier
from synsight.extract.network import Preprocessing


@pytest.fixture(scope="module", autouse=True)
def own_shared_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SYNSIGHT_CACHE", str(tmp_path_factory.getbasetemp() / "extract-cache"))
        patch.delenv("SYNSIGHT_PRECISION", raising=False)
        yield


@pytest.fixture(scope="session")
def picture():
    """Makes smooth, colourful pictures that look different from every side."""

    def make(seed=0, size=(96, 72)):
        blocks = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8)
        return Image.fromarray(blocks).resize(size, Image.Resampling.BICUBIC)

    return make


@pytest.fixture(scope="session")
def sources(tmp_path_factory, picture):
    folder = tmp_path_factory.mktemp("photos")
    paths = [folder / f"{seed}.png" for seed in range(21)]
    for seed, path in enumerate(paths):
        picture(seed).save(path)
    return list(inspect(paths, folder))


@pytest.fixture(scope="session")
def small():
    return Preprocessing(64, 64, "squash")


@pytest.fixture(scope="session")
def tiny():
    """Makes one of timm's tiny models, with batch norms that do something."""

    def make(name="test_resnet", seed=0, **options):
        torch.manual_seed(seed)
        model = timm.create_model(name, num_classes=7, **options).eval().requires_grad_(False)
        for module in model.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.weight.uniform_(0.5, 1.5)
                module.bias.normal_(0, 0.2)
                module.running_mean.normal_(0, 0.2)
        return model

    return make


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    return tmp_path_factory.mktemp("models")


@pytest.fixture(scope="session")
def resnet(tiny, models, small):
    return classifier(tiny(), folder=models / "resnet", home=models.parent, preprocessing=small)


@pytest.fixture
def home(tmp_path, models):
    """A home with the session's models and no activations."""
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / models.name).symlink_to(models)
    return tmp_path / "home"
