"""Building timm and torchvision models, with published weights or a user's file. No file runs code."""

import difflib
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import huggingface_hub
import safetensors.torch
import timm
import torch
import torchvision
from torch import nn

from ..console import say, some
from ..errors import SynsightError
from .disk import whole
from .network import Preprocessing

TORCHVISION = "torchvision/"
WRAPPERS = ("state_dict", "model_state_dict", "model", "net", "state_dict_ema", "model_ema")
PREFIXES = ("module.", "_orig_mod.", "model.", "net.")


def build(architecture: str, size: int, outputs: int | None, published: Path | None = None) -> nn.Module:
    """An architecture for pictures of a size, with the weights of its published file or with random ones."""
    options: dict[str, Any] = {} if outputs is None else {"num_classes": outputs}
    if architecture.startswith(TORCHVISION):
        name = architecture.removeprefix(TORCHVISION).partition(".")[0]
        if name.startswith("vit_") and not published:
            options["image_size"] = size
        if published:  # its builders set other options, and rename old keys, only when given their weights
            return torchvision.models.get_model(name, weights=_torchvision_weights(architecture)).eval()
        return torchvision.models.get_model(name, **options).eval()
    settings = _timm_settings(architecture)
    if settings.fixed_input_size and settings.input_size[-1] != size:
        options["img_size"] = size
    if outputs is None and not published and not settings.num_classes:
        options["num_classes"] = 1000  # a user's weights have a head even where the published ones have none
    if published:
        options["pretrained_cfg_overlay"] = {
            "file": str(published),
            "custom_load": published.suffix == ".npz",
        }
    return timm.create_model(_timm_name(architecture), pretrained=published is not None, **options).eval()


def full_name(architecture: str) -> str:
    """With the tag of the weights, since the default ones change between releases of timm and torchvision."""
    if architecture.startswith(TORCHVISION):
        tag = _torchvision_weights(architecture).name
    else:
        architecture = _timm_name(architecture)
        tag = _timm_settings(architecture).tag
    return f"{architecture}.{tag}" if tag and "." not in architecture else architecture


def preprocessing_of(architecture: str) -> Preprocessing:
    """The preprocessing that the makers of the weights evaluate with."""
    if architecture.startswith(TORCHVISION):
        steps = _torchvision_weights(architecture).transforms()
        sizes = steps.crop_size[0], steps.resize_size[0]
        return Preprocessing(*sizes, "center", steps.interpolation.value, tuple(steps.mean), tuple(steps.std))
    return timm_preprocessing(_timm_settings(architecture).to_dict())


def timm_preprocessing(settings: dict[str, Any]) -> Preprocessing:
    data = timm.data.resolve_data_config(pretrained_cfg=settings)  # pyright: ignore
    size = data["input_size"][-1]
    resize = math.floor(size / data["crop_pct"])
    mean, std = (tuple(map(float, data[name])) for name in ("mean", "std"))
    return Preprocessing(size, resize, data["crop_mode"], data["interpolation"], mean, std)


def download(architecture: str) -> Path:
    """The file of an architecture's published weights. Nobody is contacted once it is here."""
    if architecture.startswith(TORCHVISION):
        repository, file, url = None, "", _torchvision_weights(architecture).url
    else:
        settings = _timm_settings(architecture)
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
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise SynsightError(
            f"Cannot download the weights of {architecture} ({cause});"
            " check the connection, or give a weights file."
        ) from error


def _fetch(url: str, path: Path) -> None:
    checksum = torch.hub.HASH_REGEX.search(path.name)
    torch.hub.download_url_to_file(url, str(path), checksum[1] if checksum else None)


def read_state(path: Path) -> dict[str, torch.Tensor]:
    """The tensors of a safetensors file or a checkpoint, without the wrappers that training adds."""
    try:
        with path.open("rb") as file:
            is_safetensors = file.read(9)[8:] == b"{"
        if is_safetensors:
            state = safetensors.torch.load_file(path)
        else:
            state = torch.load(path, map_location="cpu", weights_only=True)
    except OSError as error:
        raise SynsightError(f"Cannot read {path}: {error.strerror or error}. Check the file.") from error
    except Exception as error:  # the unpickler raises all sorts
        raise SynsightError(
            f"{path} is damaged or holds more than weights, and Synsight runs no code from a file;"
            " save `model.state_dict()` with torch.save or safetensors."
        ) from error
    while isinstance(state, Mapping) and (key := next((k for k in WRAPPERS if k in state), None)):
        state = state[key]
    if not (isinstance(state, Mapping) and state and all(map(torch.is_tensor, state.values()))):
        raise SynsightError(
            f"{path} holds no weights; save `model.state_dict()` with torch.save or safetensors."
        )
    while prefix := next((p for p in PREFIXES if all(str(name).startswith(p) for name in state)), None):
        state = {name.removeprefix(prefix): tensor for name, tensor in state.items()}
    return dict(state)


def with_state(
    architecture: str, size: int, state: dict[str, torch.Tensor], outputs: int | None
) -> nn.Module:
    """An architecture with these weights. Unless given, the number of outputs is read from them."""
    model = build(architecture, size, outputs)
    wanted = model.state_dict()
    if outputs is None and (
        resized := [n for n in wanted if n in state and state[n].shape != wanted[n].shape]
    ):
        return with_state(architecture, size, state, len(state[resized[-1]]))
    wrong = [name for name in wanted if name not in state or state[name].shape != wanted[name].shape]
    wrong = [name for name in wrong if not name.endswith("num_batches_tracked")]
    if wrong := wrong + [name for name in state if name not in wanted]:
        raise SynsightError(
            f"The weights do not fit {architecture} ({some(wrong, 3)} differ);"
            " name the architecture that they were trained with."
        )
    model.load_state_dict(state, strict=False)
    return model


def write_state(model: nn.Module, path: Path) -> None:
    state = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in model.state_dict().items()}
    with whole(path) as draft:
        draft.write_bytes(safetensors.torch.save(state))


def _timm_name(architecture: str) -> str:
    """Model cards put the hub's prefix first, and timm keeps no preprocessing under a retired name."""
    name = re.sub(r"^(hf[-_]hub:)?timm/", "", architecture)
    return timm.models.get_deprecated_models().get(name) or name


def _timm_settings(architecture: str) -> Any:
    architecture = _timm_name(architecture)
    if not timm.is_model(architecture):
        raise _unknown(architecture, timm.list_models())
    try:
        return timm.models.get_pretrained_cfg(architecture) or timm.models.PretrainedCfg()
    except RuntimeError as error:
        tagged = timm.list_pretrained(architecture.partition(".")[0] + ".*")
        raise SynsightError(f"timm has no weights called {architecture}; try {some(tagged, 8)}.") from error


def _torchvision_weights(architecture: str) -> Any:
    name, _, tag = architecture.partition(".")
    names = [TORCHVISION + known for known in torchvision.models.list_models(torchvision.models)]
    if name not in names:
        raise _unknown(name, names)
    tagged = torchvision.models.get_model_weights(name.removeprefix(TORCHVISION)).__members__
    if tag and tag not in tagged:
        raise SynsightError(
            f"torchvision has no weights called {architecture}; end it in one of {some(tagged)}."
        )
    return tagged[tag or "DEFAULT"]


def _unknown(architecture: str, names: list[str]) -> SynsightError:
    close = difflib.get_close_matches(architecture, names)
    hint = f"did you mean {' or '.join(close)}?" if close else "give a timm name, torchvision/NAME or a file."
    return SynsightError(f"There is no architecture or weights file called {architecture}; {hint}")
