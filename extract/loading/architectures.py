"""Building timm and torchvision models, and finding their published weights and preprocessing."""

import difflib
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
import timm
import torch
import torchvision
from torch import nn

from ...core.files import whole
from ...core.progress import say, some
from ...errors import SynsightError
from ..network import Preprocessing

TORCHVISION = "torchvision/"


def build(
    architecture: str, shape: tuple[int, int], options: Mapping[str, Any], published: Path | None = None
) -> nn.Module:
    """An architecture for images of a height and width, with its published weights or with random ones.

    `options` go to the library's builder. `in_chans` works for torchvision's models as well as timm's.
    """
    builder = _build_torchvision if architecture.startswith(TORCHVISION) else _build_timm
    try:
        return builder(architecture, shape, dict(options), published).eval()
    except (TypeError, ValueError, AssertionError) as error:
        raise SynsightError(
            f"Cannot build {architecture} for images of {shape[0]} by {shape[1]} pixels"
            f" ({first_line(error)}); check --size, or pass the model itself from Python."
        ) from error


def _build_torchvision(
    architecture: str, shape: tuple[int, int], options: dict[str, Any], published: Path | None
) -> nn.Module:
    name, weights = base_name(architecture), _torchvision_weights(architecture)
    if published:  # The builders set other options, and rename old keys, only when given their weights.
        return torchvision.models.get_model(name, weights=weights)
    if name.startswith("vit_"):
        options["image_size"] = shape[0]
    channels = options.pop("in_chans", 3)
    model = torchvision.models.get_model(name, **options)
    if channels != 3:
        stem = next(module for module in model.modules() if isinstance(module, nn.Conv2d))
        stem.in_channels, stem.weight = channels, nn.Parameter(stem.weight[:, :channels].clone())
    return model


def _build_timm(
    architecture: str, shape: tuple[int, int], options: dict[str, Any], published: Path | None
) -> nn.Module:
    settings = timm_settings(architecture)
    if settings.fixed_input_size and tuple(settings.input_size[1:]) != shape:
        options["img_size"] = shape[0] if shape[0] == shape[1] else shape
    if published:
        options["pretrained_cfg_overlay"] = {
            "file": str(published),
            "custom_load": published.suffix == ".npz",
        }
    return timm.create_model(_timm_name(architecture), pretrained=published is not None, **options)


def base_name(architecture: str) -> str:
    """The name without its library and the tag of its weights."""
    return _timm_name(architecture).removeprefix(TORCHVISION).partition(".")[0]


def exists(architecture: str) -> bool:
    if architecture.startswith(TORCHVISION):
        return architecture.partition(".")[0] in _torchvision_names()
    return timm.is_model(_timm_name(architecture))


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0][:200] or type(error).__name__


def full_name(architecture: str) -> str:
    """With the tag of the weights, since the default ones change between releases of timm and torchvision."""
    if architecture.startswith(TORCHVISION):
        tag = _torchvision_weights(architecture).name
    else:
        architecture = _timm_name(architecture)
        tag = timm_settings(architecture).tag
    return f"{architecture}.{tag}" if tag and "." not in architecture else architecture


def preprocessing_of(architecture: str) -> Preprocessing:
    """The preprocessing that the makers of the weights evaluate with."""
    if architecture.startswith(TORCHVISION):
        steps = _torchvision_weights(architecture).transforms()
        sizes = steps.crop_size[0], steps.resize_size[0]
        return Preprocessing(*sizes, "center", steps.interpolation.value, tuple(steps.mean), tuple(steps.std))
    return timm_preprocessing(timm_settings(architecture).to_dict())


def timm_preprocessing(settings: dict[str, Any]) -> Preprocessing:
    """The evaluation transform of a timm `pretrained_cfg`."""
    data = timm.data.resolve_data_config(pretrained_cfg=settings)  # pyright: ignore
    height, width = data["input_size"][1:]
    resize = math.floor(height / data["crop_pct"]), math.floor(width / data["crop_pct"])
    mean, std = (values.tolist() for values in np.broadcast_arrays(data["mean"], data["std"]))
    return Preprocessing(
        (height, width), resize, data["crop_mode"], data["interpolation"], mean, std
    ).checked()


def download(architecture: str) -> Path:
    """The file of an architecture's published weights. Nobody is contacted once it is here."""
    if architecture.startswith(TORCHVISION):
        repository, file, url = None, "", _torchvision_weights(architecture).url
    else:
        settings = timm_settings(architecture)
        repository, file, url = (
            settings.hf_hub_id,
            settings.hf_hub_filename or "model.safetensors",
            settings.url,
        )
    if not (repository or url):
        raise SynsightError(f"{architecture} has no published weights; give a weights file for it.")
    path = Path(torch.hub.get_dir(), "checkpoints", str(url).rpartition("/")[2])
    found = (
        huggingface_hub.try_to_load_from_cache(repository, file)
        if repository
        else path.exists() and str(path)
    )
    if isinstance(found, str):
        return Path(found)
    say(f"Downloading the weights of {architecture}.")
    try:
        if repository:
            return Path(huggingface_hub.hf_hub_download(repository, file))
        with whole(path) as draft:
            _fetch(str(url), draft)
        return path
    except Exception as error:  # each HTTP client has its own
        cause = first_line(error.__cause__ or error)
        raise SynsightError(
            f"Cannot download the weights of {architecture} ({cause});"
            " check the connection, or give a weights file."
        ) from error


def _fetch(url: str, path: Path) -> None:
    checksum = torch.hub.HASH_REGEX.search(path.name)
    torch.hub.download_url_to_file(url, str(path), checksum[1] if checksum else None)


def _timm_name(architecture: str) -> str:
    """Model cards put the hub's prefix first, and timm keeps no preprocessing under a retired name."""
    name = re.sub(r"^(hf[-_]hub:)?timm/", "", architecture)
    return timm.models.get_deprecated_models().get(name) or name


def timm_settings(architecture: str) -> Any:
    architecture = _timm_name(architecture)
    if not timm.is_model(architecture):
        raise _unknown(architecture, [*timm.list_models(), *_torchvision_names()])
    try:
        return timm.models.get_pretrained_cfg(architecture) or timm.models.PretrainedCfg()
    except RuntimeError as error:
        tagged = timm.list_pretrained(architecture.partition(".")[0] + ".*")
        raise SynsightError(f"timm has no weights called {architecture}; try {some(tagged, 8)}.") from error


def _torchvision_weights(architecture: str) -> Any:
    name, _, tag = architecture.partition(".")
    names = _torchvision_names()
    if name not in names:
        raise _unknown(name, names)
    tagged = torchvision.models.get_model_weights(name.removeprefix(TORCHVISION)).__members__
    if tag and tag not in tagged:
        raise SynsightError(
            f"torchvision has no weights called {architecture}; end it in one of {some(tagged)}."
        )
    return tagged[tag or "DEFAULT"]


def _torchvision_names() -> list[str]:
    return [TORCHVISION + name for name in torchvision.models.list_models(torchvision.models)]


def _unknown(architecture: str, names: list[str]) -> SynsightError:
    twin = TORCHVISION + architecture
    close = [twin] if twin in names else difflib.get_close_matches(architecture, names)
    hint = f"did you mean {' or '.join(close)}?" if close else "give a timm name, torchvision/NAME or a file."
    return SynsightError(f"There is no architecture or weights file called {architecture}; {hint}")
