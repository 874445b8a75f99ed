"""The architecture, options and preprocessing that a training script or a timm folder records."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .architectures import TORCHVISION, base_name, exists, preprocessing_of, timm_preprocessing, timm_settings
from .request import Inputs

NAME_KEYS = ("model", "arch", "architecture", "model_name", "backbone", "backbone_name", "encoder")
SIZE_KEYS = ("img_size", "image_size", "input_size")
TIMM_OPTIONS = {"gp": "global_pool", "bn_eps": "bn_eps"}
# These options of timm's builder read other files, and a file may not ask for that.
FORBIDDEN = ("pretrained", "checkpoint", "cache_dir", "model_name", "device", "dtype", "features_only")


def recorded_architectures(settings: Mapping[str, Any]) -> list[str]:
    """The architectures that the recorded name can mean, the likelier first."""
    for name in (settings.get(key) for key in NAME_KEYS):
        if isinstance(name, str):
            names = [name] if _by_timm(settings) else [name, TORCHVISION + name]
            if _by_torchvision(settings) or "best_acc1" in settings:  # The latter is PyTorch's own example.
                names.reverse()
            if found := list(filter(exists, names)):
                return found
    return []


def recorded_options(settings: Mapping[str, Any], architecture: str) -> dict[str, Any]:
    if architecture.startswith(TORCHVISION):
        # Given pretrained weights, torchvision builds its Inceptions to rescale their input.
        is_inception = base_name(architecture) in ("googlenet", "inception_v3")
        return (
            {"transform_input": True}
            if is_inception and _by_torchvision(settings) and settings.get("weights")
            else {}
        )
    if not _by_timm(settings):
        return {}
    options = {option: settings[key] for key, option in TIMM_OPTIONS.items() if settings.get(key) is not None}
    for key in ("model_kwargs", "model_args"):
        options |= settings[key] if isinstance(settings.get(key), Mapping) else {}
    return {
        name: value
        for name, value in options.items()
        if isinstance(name, str)
        and not name.startswith(FORBIDDEN)
        and name != "num_classes"
        and _is_plain(value)
    }


def recorded_inputs(settings: Mapping[str, Any], architecture: str) -> Inputs:
    """The script's own preprocessing if it is timm's or torchvision's, and otherwise a guess."""
    usual = Inputs(
        preprocessing_of(architecture), origin=f"the settings of {architecture}'s published weights"
    )
    if _by_torchvision(settings):
        inputs = Inputs().knowing(size=settings["val_crop_size"], resize=settings["val_resize_size"])
        method = str(settings.get("interpolation", "bilinear"))
        return Inputs(
            replace(inputs.settings, interpolation=method).checked(), (), "the checkpoint's arguments"
        )
    if _by_timm(settings) and not architecture.startswith(TORCHVISION):
        config = settings.get("pretrained_cfg")
        data = timm_settings(architecture).to_dict() | dict(config if isinstance(config, Mapping) else {})
        if not config:  # train.py reads these arguments, and leaves the rest to the architecture.
            keys = ("crop_pct", "crop_mode", "interpolation", "mean", "std")
            data |= {key: settings[key] for key in keys if settings.get(key) and _is_plain(settings[key])}
            if size := _size(settings, ("input_size", "img_size")):
                data["input_size"] = (3, *size)
        return Inputs(
            timm_preprocessing(data), (), "the model's config" if config else "the checkpoint's arguments"
        )
    known = {name: settings.get(name) for name in ("mean", "std")}
    known = {name: values for name, values in known.items() if _is_normalisation(values)}
    size = _size(settings, SIZE_KEYS)
    return usual.knowing(**known | ({"size": size} if size else {}))


def _is_normalisation(values: Any) -> bool:
    is_sequence = isinstance(values, list | tuple) and len(values) in (1, 3)
    return is_sequence and all(isinstance(value, float) and 0 < value <= 1 for value in values)


def _by_timm(settings: Mapping[str, Any]) -> bool:
    return "pretrained_cfg" in settings or "crop_pct" in settings or {"gp", "model"} <= settings.keys()


def _by_torchvision(settings: Mapping[str, Any]) -> bool:
    return {"val_crop_size", "val_resize_size"} <= settings.keys()


def _size(settings: Mapping[str, Any], keys: tuple[str, ...]) -> tuple[int, int] | None:
    """The first of these settings that is a side, (height, width) or (channels, height, width)."""
    for value in (settings.get(key) for key in keys):
        pair = list(value[-2:]) if isinstance(value, list | tuple) else [value, value]
        if len(pair) == 2 and all(isinstance(side, int) and 8 <= side <= 4096 for side in pair):
            return pair[0], pair[1]  # pyright: ignore
    return None


def _is_plain(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return isinstance(value, str | int | float | None)
