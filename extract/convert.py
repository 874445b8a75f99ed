"""From a torch model to an OpenVINO graph, which runs without torch and holds no code."""

import hashlib
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from ..core.files import file_digest, whole
from ..errors import SynsightError
from .backward import unroll
from .gradients import Explainer
from .layers import disagreement
from .network import Network
from .runtime import graph_name
from .tap import Tap, example
from .toolkit import import_openvino


class Inconvertible(SynsightError):
    """OpenVINO lacks an operation that the model uses, or computes something else."""


def convert(model: nn.Module, network: Network, gradients: bool, path: Path) -> Any:
    """Write the graph of a model's Tap or Explainer, once it has been seen to give what torch gives."""
    ov = import_openvino()
    from openvino.tools.ovc import convert_model

    tap = (Explainer if gradients else Tap)(model, network)
    pixels = example(network.preprocessing, 1 if gradients else 2)
    try:
        with warnings.catch_warnings(), torch.no_grad():
            warnings.simplefilter("ignore")
            if gradients:
                graph = convert_model(torch.export.export(unroll(tap, pixels), (pixels,)))
            else:
                traced = torch.jit.trace(tap, pixels, check_trace=False)
                graph = convert_model(
                    traced, example_input=pixels, input=[([-1, *pixels.shape[1:]], ov.Type.u8)]
                )
            pixels = 255 - pixels[:1]
            expected = tap(pixels)
        found = ov.Core().compile_model(graph, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})(pixels.numpy())
    except Exception as error:  # tracing runs the model's own code
        raise Inconvertible(" ".join(str(error).split())[-200:]) from error
    for wanted, got in zip(expected, found.to_tuple(), strict=True):
        if not np.allclose(got, wanted.numpy(), atol=1e-3 * float(wanted.abs().max())):
            raise Inconvertible("its graph gives other numbers")
    if network.outputs and (gap := disagreement(model, network, pixels, torch.tensor(found[1]))):
        raise Inconvertible(f"its probabilities differ from the model's own by {gap:.2g}")
    save_graph(graph, path)
    return graph


def keep(model: nn.Module, network: Network, folder: Path) -> str:
    """Write the graphs of a module that cannot be built again, and return their digest."""
    path = folder / graph_name(False)
    try:
        graph = convert(model, network, False, path)
        if network.tail != "linear":
            convert(model, network, True, folder / graph_name(True))
    except Inconvertible as error:
        raise SynsightError(
            f"The module cannot be kept without its code ({error}); name its architecture."
        ) from error
    return _digest(graph, path)


def keep_graph(graph: Any, folder: Path) -> str:
    """Write a graph that comes without a module, such as an ONNX file's, and return its digest."""
    path = folder / graph_name(False)
    save_graph(graph, path)
    return _digest(graph, path)


def save_graph(graph: Any, path: Path) -> None:
    with whole(path) as draft:
        try:
            import_openvino().save_model(graph, draft, compress_to_fp16=False)
        except RuntimeError as error:
            raise OSError(str(error).strip().rpartition("\n")[2]) from error


def _digest(graph: Any, path: Path) -> str:
    operations = [(op.get_type_name(), op.get_attributes()) for op in graph.get_ordered_ops()]
    return hashlib.sha256(f"{operations}{file_digest(path.with_suffix('.bin'))}".encode()).hexdigest()
