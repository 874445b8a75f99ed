"""From whatever a user names as a classifier to its model, its preprocessing and its class names."""

import copy
import sys
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from torch import nn

from ...core.files import file_digest
from ...core.progress import warn
from ...errors import SynsightError
from ..load import TRANSFORMERS
from ..network import Network
from ..outputs import members
from ..tap import example, normalise
from . import architectures, hub
from .checkpoint import Checkpoint, listed_names, read_checkpoint
from .fitting import Fitted, Misfit, OtherSize, fit
from .foreign import Graph, from_torchscript, read_onnx
from .formats import SUFFIXES, TO_ONNX, format_of
from .recorded import recorded_architectures, recorded_inputs, recorded_options
from .request import Inputs, Request
from .skeleton import likely_architecture
from .tensor_names import unwrapped
from .weights import Design, assemble


@dataclass(frozen=True)
class Opened:
    model: nn.Module | Graph
    inputs: Inputs
    architecture: str = ""  # empty for a model that can be kept only as a graph
    design: Design | None = None
    digest: str = ""  # of published weights
    classes: list[str] = field(default_factory=list)  # as the source itself lists them
    task: str | None = None

    @property
    def network(self) -> Network:
        return Network(self.architecture, self.digest, self.inputs.settings, (), published=bool(self.digest))


def open_classifier(source: str | Path | nn.Module, request: Request) -> Opened:
    if not isinstance(source, str | Path):
        return _from_module(source, request)
    name, path = str(source), Path(str(source).removeprefix("local-dir:"))
    is_known = architectures.exists(name) and not request.architecture
    if path.is_dir() and not is_known:
        return _from_folder(path, request)
    on_hub = hub.HUB_ID.fullmatch(name)
    if path.is_file() or path.suffix.lower() in SUFFIXES or request.architecture:
        return _from_file(path, request)
    if is_known or name.startswith(architectures.TORCHVISION) or not on_hub or path.parent.is_dir():
        return _from_name(name, request)
    return _from_folder(hub.fetch(on_hub["repository"], on_hub["revision"]), request)


def _from_name(name: str, request: Request) -> Opened:
    name = architectures.full_name(name)
    inputs = Inputs(architectures.preprocessing_of(name), (), "the published weights").requested(request)
    file = architectures.download(name)
    model = architectures.build(name, inputs.settings.shape, {}, file)
    if getattr(model, "num_classes", None) == 0:
        raise SynsightError(
            f"{name} has no classes; choose a classifier, or use it as a scene model's backbone."
        )
    return Opened(model, inputs.with_channels(3), name, digest=file_digest(file))


def _from_folder(folder: Path, request: Request) -> Opened:
    """A folder that transformers' `save_pretrained` or timm's `save_for_hf` wrote."""
    if (folder / "saved_model.pb").exists():
        raise SynsightError(f"{folder} is a TensorFlow SavedModel; {TO_ONNX}.")
    files = [folder / name for name in hub.WEIGHTS_FILES if (folder / name).exists()]
    if not (files and (folder / hub.CONFIG).exists()):
        found = sorted(file.name for file in folder.iterdir() if file.suffix.lower() in SUFFIXES)
        raise SynsightError(
            f"{folder} is a folder without {hub.CONFIG if files else hub.WEIGHTS_FILES[0]};"
            f" give a model's file{f', such as {folder / found[0]}' if found else ''}."
        )
    if files[0].suffix != ".json":
        format_of(files[0])
    config = hub.read_config(folder / hub.CONFIG)
    classes = listed_names(config.get("id2label")) or _timm_classes(config)
    if "architecture" in config:  # Older timm folders have the preprocessing at the top of the config.
        settings = {"pretrained_cfg": config} | config
        opened = _from_checkpoint(
            files[0], Checkpoint(read_checkpoint(files[0]).tensors, settings, classes), request
        )
        return replace(
            opened, task="multilabel" if "multi_label" in str(config.get("problem_type")) else None
        )
    if "model_type" not in config:
        return _from_checkpoint(files[0], replace(read_checkpoint(files[0]), classes=classes), request)
    from .huggingface import read_model

    return _from_transformers(read_model(folder), folder, request)


def _timm_classes(config: dict[str, Any]) -> list[str]:
    places = config, config.get("pretrained_cfg", {})
    return next(
        filter(None, (listed_names(p.get(key)) for p in places for key in ("label_names", "labels"))), []
    )


def _from_transformers(model: Any, folder: Path | None, request: Request) -> Opened:
    from .huggingface import inputs_of, task_of

    config = model.config
    inputs = inputs_of(config, folder).requested(request).with_channels(getattr(config, "num_channels", 3))
    classes, task = listed_names(config.id2label), request.task or task_of(config)
    return Opened(model, inputs, TRANSFORMERS + config.model_type, classes=classes, task=task)


def _from_file(path: Path, request: Request) -> Opened:
    if format_of(path) == "onnx":
        return Opened(*read_onnx(path, request))
    if path.name in hub.WEIGHTS_FILES and path.with_name(hub.CONFIG).exists() and not request.architecture:
        return _from_folder(path.parent, request)
    return _from_checkpoint(path, read_checkpoint(path), request)


def _from_checkpoint(path: Path, checkpoint: Checkpoint, request: Request) -> Opened:
    names = [request.architecture] if request.architecture else recorded_architectures(checkpoint.settings)
    faults = []
    for name in names:
        try:
            fitted, inputs = _fit_checkpoint(name, checkpoint, request)
        except Misfit as misfit:
            faults.append(str(misfit))
            continue
        for note in fitted.notes:
            warn(note)
        model = assemble(name, inputs.settings.shape, fitted.design, fitted.state)
        return Opened(model, inputs, name, fitted.design, classes=checkpoint.classes)
    fault = faults[0] if faults else f"{path} holds only weights"
    if likely := likely_architecture(unwrapped(checkpoint.tensors), names[0] if names else ""):
        raise SynsightError(f"{fault}; name their architecture, which looks like --architecture {likely}.")
    raise SynsightError(
        f"{fault}; name their architecture, such as --architecture resnet18, or pass the module from Python."
    )


def _fit_checkpoint(name: str, checkpoint: Checkpoint, request: Request) -> tuple[Fitted, Inputs]:
    recorded, options = (
        recorded_inputs(checkpoint.settings, name),
        recorded_options(checkpoint.settings, name),
    )
    shape = recorded.requested(request).settings.shape
    try:
        fitted = fit(name, shape, checkpoint.tensors, options, request)
    except OtherSize as other:
        if not other.size or "size" not in recorded.requested(request).guessed:
            raise
        recorded = recorded.knowing(size=other.size)
        fitted = fit(name, recorded.settings.shape, checkpoint.tensors, options, request)
    inputs = recorded.knowing(**fitted.normalisation).requested(request)
    return fitted, inputs.with_channels(fitted.design.options.get("in_chans", 3))


def _from_module(source: nn.Module, request: Request) -> Opened:
    """A module that its library can build again is kept as weights, and any other as a graph."""
    if not isinstance(source, nn.Module):
        raise SynsightError(f"A {type(source).__name__} is no model; give an nn.Module, a name or a file.")
    if isinstance(source, nn.DataParallel | nn.parallel.DistributedDataParallel):
        source = source.module
    # With gradients on, the copy of a TorchScript module would stay tied to the original's.
    with torch.no_grad():
        model: Any = copy.deepcopy(getattr(source, "_orig_mod", source)).float().cpu().eval()
    if "transformers" in sys.modules and hasattr(getattr(model, "config", None), "id2label"):
        from .huggingface import is_stock

        opened = _from_transformers(model, None, request)
        return opened if is_stock(model) else replace(opened, architecture="")
    known = getattr(model, "pretrained_cfg", {})
    name = request.architecture or known.get("architecture", "")
    inputs = recorded_inputs({}, name) if request.architecture else Inputs()
    if known and not request.architecture:
        inputs = Inputs(architectures.timm_preprocessing(known), origin="the module's pretrained_cfg")
    inputs = inputs.requested(request)
    inputs = inputs.with_channels(_channels(model, inputs))
    if any(isinstance(module, torch.jit.ScriptModule) for module in model.modules()):
        return Opened(from_torchscript(model, inputs.settings), inputs)
    try:
        return _rebuilt(model, name, inputs, request) if name else Opened(model, inputs)
    except SynsightError:
        if request.architecture:
            raise
        return Opened(model, inputs)


def _channels(model: nn.Module, inputs: Inputs) -> int:
    """What the first convolution reads, unless the module turns RGB or grey into that by itself."""
    weights = (w for name, w in model.state_dict().items() if w.ndim == 4 and name.endswith("weight"))
    first = next((weight.shape[1] for weight in weights), 3)
    if first == inputs.settings.channels:
        return first
    for channels in (inputs.settings.channels, 3, first):
        with suppress(RuntimeError, AssertionError, ValueError, TypeError), torch.no_grad():
            model(torch.zeros(2, channels, *inputs.settings.shape))
            return channels
    return first if first == 1 else inputs.settings.channels


def _rebuilt(model: nn.Module, name: str, inputs: Inputs, request: Request) -> Opened:
    settings = inputs.settings
    options = {"transform_input": True} if getattr(model, "transform_input", False) else {}
    try:
        fitted = fit(name, settings.shape, model.state_dict(), options, request)
    except Misfit as misfit:
        raise SynsightError(f"{misfit}; name no architecture.") from misfit
    rebuilt = assemble(name, settings.shape, fitted.design, fitted.state)
    images = normalise(example(settings, 1), settings)
    with torch.no_grad(), suppress(RuntimeError, AssertionError):  # `describe` reports a model that fails.
        own = members(model(images))
        if list(own) == [""] and torch.allclose(rebuilt(images), own[""], rtol=1e-3, atol=1e-5):
            return Opened(rebuilt, inputs, name, fitted.design)
    raise SynsightError(f"The module does not compute what {name} does; name no architecture.")
