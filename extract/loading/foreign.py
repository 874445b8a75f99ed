"""Models that come as a graph of operations, with no modules to hook: ONNX files and TorchScript modules."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ...errors import SynsightError
from ..network import Preprocessing
from ..outputs import members
from ..toolkit import import_openvino
from .formats import DOWNLOAD_AGAIN
from .request import Inputs, Request


@dataclass(frozen=True)
class Graph:
    kind: str  # the format, for messages
    model: Any  # in OpenVINO, with a batch of one
    channels_last: bool
    answers: Callable[[np.ndarray], Sequence[np.ndarray]]  # the untouched model's outputs for an input


def compiled(model: Any) -> Callable[[np.ndarray], Sequence[np.ndarray]]:
    runnable = import_openvino().Core().compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return lambda values: runnable(values).to_tuple()


def read_onnx(path: Path, request: Request) -> tuple[Graph, Inputs]:
    """An ONNX file fixes at most the size and the channels of its input; the rest is a guess."""
    ov = import_openvino()
    try:
        reader = ov.frontend.FrontEndManager().load_by_framework("onnx")
        content = reader.load(str(path))
    except Exception as error:  # The reader's errors have no common base.
        raise SynsightError(
            f"{path} is an ONNX file that is cut off or damaged; {DOWNLOAD_AGAIN}."
        ) from error
    try:
        model = reader.convert(content)
    except Exception as error:
        raise SynsightError(
            f"OpenVINO cannot read the ONNX file {path} ({_cause(error)}); keep any file of external data"
            " beside it, or give the checkpoint that it was exported from."
        ) from error
    shapes = [port.partial_shape for port in model.inputs]
    sides = (
        [side.get_length() if side.is_static else 0 for side in shapes[0]]
        if shapes and shapes[0].rank.is_static
        else []
    )
    if len(shapes) != 1 or len(sides) != 4 or not model.input().element_type.is_real():
        raise SynsightError(
            f"The ONNX file {path} does not take one batch of images as floats; export a model that does."
        )
    channels_last = sides[1] not in (1, 3) and sides[3] in (1, 3)
    channels, *fixed = (sides[3], *sides[1:3]) if channels_last else sides[1:]
    inputs = Inputs().knowing(size=fixed) if all(fixed) else Inputs()
    inputs = inputs.requested(request).with_channels(channels or 3)
    if all(fixed) and inputs.settings.shape != tuple(fixed):
        raise SynsightError(
            f"The ONNX file {path} takes images of {fixed[0]} by {fixed[1]} pixels; leave out --size."
        )
    try:
        model.reshape(_shape(inputs.settings, channels_last))
        return Graph("ONNX", model.clone(), channels_last, compiled(model)), inputs
    except RuntimeError as error:
        raise SynsightError(
            f"The ONNX file {path} does not run on one image of this size ({_cause(error)}); check --size,"
            " or export it with a batch of one."
        ) from error


def from_torchscript(module: torch.nn.Module, settings: Preprocessing) -> Graph:
    def answers(images: np.ndarray) -> list[np.ndarray]:
        with torch.no_grad():
            return [tensor.numpy() for tensor in members(module(torch.from_numpy(images))).values()]

    images = torch.zeros(_shape(settings, False))
    try:
        answers(images.numpy())
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            model = import_openvino().convert_model(module, example_input=images, input=[list(images.shape)])
    except Exception as error:  # This runs the module's own code.
        raise SynsightError(
            f"The TorchScript module cannot be read as a graph ({_cause(error)}); check its size, or pass the"
            " module that it was made from."
        ) from error
    return Graph("TorchScript", model, False, answers)


def _shape(settings: Preprocessing, channels_last: bool) -> list[int]:
    return (
        [1, *settings.shape, settings.channels] if channels_last else [1, settings.channels, *settings.shape]
    )


def _cause(error: Exception) -> str:
    """OpenVINO and TorchScript put the cause last, after the places in their own source."""
    return " ".join(str(error).strip().rpartition("\n")[2].split())[-200:]
