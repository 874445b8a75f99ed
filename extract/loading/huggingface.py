"""Image classifiers of the transformers library. Only the library's own code runs, never a repository's."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image

from ...core.files import whole
from ...core.progress import some, warn
from ...errors import SynsightError
from ..network import Preprocessing
from .architectures import first_line
from .hub import CONFIG, PROCESSOR, read_config
from .request import Inputs

KERNEL_SETTING = re.compile(r"\w+_implementation\w*")


def read_model(folder: Path) -> Any:
    """The classifier that `save_pretrained` wrote, with every weight from the folder."""
    stored = read_config(folder / CONFIG)
    kind = str(stored.get("model_type"))
    if kind not in transformers.CONFIG_MAPPING or "AutoModelForImageClassification" in stored.get(
        "auto_map", {}
    ):
        raise SynsightError(
            f"{folder} needs its own code for the type {kind!r}, and Synsight runs no code from a file;"
            " load it yourself, and pass the module from Python."
        )
    if stored.get("quantization_config"):
        raise SynsightError(f"{folder} holds a quantised model; give the one that it was made from.")
    config_class: Any = transformers.CONFIG_MAPPING[kind]
    if config_class not in transformers.MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING:
        raise SynsightError(f"{folder} holds a {kind} model, which is no image classifier; give one that is.")
    try:
        with quiet():
            model, report = transformers.AutoModelForImageClassification.from_pretrained(
                folder,
                config=config_class.from_dict(_without_kernels(stored)),
                dtype=torch.float32,
                local_files_only=True,
                output_loading_info=True,
                ignore_mismatched_sizes=True,  # They are refused below, by name.
                trust_remote_code=False,
                use_kernels=False,
                weights_only=True,
            )
    except Exception as error:  # Each model type checks its config in its own way.
        raise SynsightError(
            f"Cannot load {folder} ({first_line(error)}); save it again with save_pretrained."
        ) from error
    if missing := sorted([*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])]):
        raise SynsightError(
            f"{folder} has no weights that fit {some(missing, 3)}; give a trained image classifier."
        )
    if unused := sorted(report["unexpected_keys"]):
        warn(f"Left out {some(unused, 3)}, which {type(model).__name__} does not use.")
    model.loss_type = "ForImageClassification"  # Tracing reads it, and transformers logs a warning if unset.
    return model.eval()


def write_model(model: Any, folder: Path) -> list[Path]:
    """Write the config and the weights, and return the files."""
    with whole(folder / CONFIG) as draft, quiet():
        model.save_pretrained(draft.parent)
        names = sorted(file.name for file in draft.parent.iterdir())
    return [folder / name for name in names]


def is_stock(model: Any) -> bool:
    """Whether transformers builds this very module from its config, so that saving it loses nothing."""
    if not type(model).__module__.startswith("transformers.models.") or "timm" in type(model).__module__:
        return False
    with torch.device("meta"), quiet():
        return type(model).__name__.endswith("ForImageClassification") and str(
            type(model)(model.config)
        ) == str(model)


def task_of(config: Any) -> str | None:
    if config.problem_type == "regression":
        raise SynsightError("The model's config says that it does regression; if it classifies, give --task.")
    return "multilabel" if config.problem_type == "multi_label_classification" else None


def inputs_of(config: Any, folder: Path | None) -> Inputs:
    """What the folder's image processor does, found by running it; without one, a guess."""
    if folder and any((folder / name).exists() for name in (PROCESSOR, "processor_config.json")):
        try:
            with quiet():
                processor = transformers.AutoImageProcessor.from_pretrained(
                    folder, local_files_only=True, trust_remote_code=False
                )
            settings = _measure(processor, getattr(config, "num_channels", 3))
        except SynsightError:
            raise
        except Exception as error:  # Each processor checks its settings in its own way.
            warn(f"Cannot use the image processor in {folder}: {first_line(error)}")
        else:
            return Inputs(settings, (), "the model's image processor")
    size = getattr(config, "image_size", None)
    return Inputs().knowing(size=size) if size else Inputs()


def _measure(processor: Any, channels: int) -> Preprocessing:
    """Processors that share a setting's name differ in what they do with it, so their output is measured."""

    def run(colour: str, **options: Any) -> np.ndarray:
        image = Image.new("RGB", (1024, 512), colour).convert("L" if channels == 1 else "RGB")
        return processor(images=image, return_tensors="pt", **options)["pixel_values"][0].numpy()

    black, white, red = (run(colour) for colour in ("black", "white", "red"))
    size = black.shape[1:]
    low, high, probe = (image[:, size[0] // 2, size[1] // 2].astype(float) for image in (black, white, red))
    if channels == 3 and not np.isclose(probe[0], high[0], atol=1e-4):
        raise SynsightError(
            "The model takes its colours as BGR, and Synsight gives RGB; pass a module that flips them."
        )
    std = 1 / (high - low)
    resized = run("black", do_center_crop=False).shape[1:]
    if resized[1] == 2 * resized[0] and not getattr(processor.size, "height", None):
        if size == resized:
            raise ValueError("it gives images of no fixed size")
        resize, fit = resized[0], "center"
    elif type(processor).__name__.startswith("ConvNext") and size[0] < 384:  # It crops while it resizes.
        resize, fit = int(size[0] / processor.crop_pct), "center"
    else:
        resize, fit = resized, "squash"
    method = Image.Resampling(processor.resample).name.lower()
    return Preprocessing(size, resize, fit, method, (-low * std).round(5) + 0, std.round(5)).checked()  # pyright: ignore


def _without_kernels(config: Any) -> Any:
    """A config may name an implementation of attention, which transformers would download and run."""
    if not isinstance(config, dict):
        return config
    return {
        name: _without_kernels(value) for name, value in config.items() if not KERNEL_SETTING.fullmatch(name)
    }


@contextmanager
def quiet() -> Iterator[None]:
    logging = transformers.logging
    level, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if had_bars:
            logging.enable_progress_bar()
