"""What runs a network: OpenVINO on a processor; torch on a GPU, or for a model that will not convert."""

import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ..core.device import choose_device, gpu_memory
from ..core.paths import shared_cache
from ..core.progress import say
from ..core.threads import cores
from ..errors import SynsightError
from .load import head_logits, model_file, module
from .network import Network
from .rewrite import rewrite
from .toolkit import import_openvino

PRECISIONS = {"float32": "f32", "bfloat16": "bf16"}
GRAPH_VERSION = 1  # raise it when conversion changes
FEW = 16  # up to this many images, starting quickly matters more than throughput


@dataclass(frozen=True)
class Runtime:
    run: Callable[
        [np.ndarray], Sequence[np.ndarray]
    ]  # uint8 [N <= batch, H, W, channels] to the arrays of a Tap
    batch: int
    threads: int  # how many should decode and call `run` at once


def chosen_precision(precision: str | None) -> str:
    precision = precision or os.environ.get("SYNSIGHT_PRECISION") or "float32"
    if precision not in PRECISIONS:
        raise SynsightError(f"There is no precision {precision}; choose {' or '.join(PRECISIONS)}.")
    return precision


@lru_cache(maxsize=2)
def start(
    network: Network, home: Path, precision: str, gradients: bool, few: bool, setting: str = "auto"
) -> Runtime:
    """`setting` is that of SYNSIGHT_DEVICE. A few images, and a kept graph, always run on the processor."""
    device = "cpu" if few or not network.architecture else choose_device(setting)
    if device == "cpu" and (path := graph_file(network, home, gradients)):
        runtime = _openvino(path, network, precision, gradients, few)
    else:
        runtime = _torch(network, home, precision, gradients, device)
    if not (logits := head_logits(network, home)):
        return runtime

    def run(pixels: np.ndarray) -> list[np.ndarray]:
        """The graph may have been converted with another head, and the cache gives logits in this way."""
        features, _, *maps = runtime.run(pixels)
        return [features, logits(features), *maps]

    return replace(runtime, run=run)


def graph_name(gradients: bool) -> str:
    return "network-gradients.xml" if gradients else "network.xml"


def graph_file(network: Network, home: Path, gradients: bool) -> Path | None:
    """The network's OpenVINO graph, converted on first use, or None if it cannot be."""
    if not network.architecture:
        return model_file(network, home, graph_name(gradients))
    path = shared_cache() / "networks" / f"{network.cache_key}-{GRAPH_VERSION}" / graph_name(gradients)
    if not (path.exists() and path.with_suffix(".bin").exists()):
        from .convert import Inconvertible, convert

        say(f"Preparing {network.architecture}; this is done once.")
        try:
            convert(module(network, home), network, gradients, path)
        except Inconvertible as error:
            say(f"Running {network.architecture} in torch, which is slower. OpenVINO says: {error}")
            return None
    return path


def _openvino(path: Path, network: Network, precision: str, gradients: bool, few: bool) -> Runtime:
    core, inputs = import_openvino().Core(), network.preprocessing
    batch, streams = 1 if few else 4, 1 if few else cores()
    graph = core.read_model(path)
    if gradients or graph.input().partial_shape[0].is_static:  # these hold their batch size as a constant
        batch = 1
    graph.reshape([batch, *inputs.shape, inputs.channels])
    rewrite(graph, winograd=precision == "float32" and not few)
    return Runtime(compiled(graph, precision, streams), batch, streams)


def compiled(graph: Any, precision: str, streams: int) -> Callable[..., list[np.ndarray]]:
    """A function that runs a graph on a batch, which may be short. `streams` threads may call it at once."""
    settings = {
        "INFERENCE_PRECISION_HINT": PRECISIONS[precision],
        "NUM_STREAMS": str(streams),
        "INFERENCE_NUM_THREADS": cores(),
        "ENABLE_CPU_PINNING": False,
    }
    ov = import_openvino()
    model, local = ov.Core().compile_model(graph, "CPU", settings), threading.local()
    # OpenVINO sets up its view of numpy on the first use of `data`. Two threads that do so at once deadlock.
    _ = [ov.Tensor(port.element_type, [1]).data for port in (*model.inputs, *model.outputs)]

    def run(*arrays: np.ndarray) -> list[np.ndarray]:
        if not hasattr(local, "request"):
            local.request = model.create_infer_request()
        for tensor, array in zip(local.request.input_tensors, arrays, strict=True):
            tensor.data[: len(array)] = array
        local.request.start_async()
        local.request.wait()
        return [tensor.data[: len(arrays[0])].copy() for tensor in local.request.output_tensors]

    return run


def _torch(network: Network, home: Path, precision: str, gradients: bool, device: str) -> Runtime:
    import torch

    from .gradients import Explainer
    from .tap import Tap

    tap, lock = (Explainer if gradients else Tap)(module(network, home), network), threading.Lock()
    with gpu_memory():
        tap.to(device)

    def run(pixels: np.ndarray) -> list[np.ndarray]:
        reduced = torch.autocast(device, torch.bfloat16, enabled=precision == "bfloat16")
        # cuDNN would round float32 convolutions to TF32 unasked.
        exact = torch.backends.cudnn.flags(enabled=True, allow_tf32=False)
        with lock, gpu_memory(), torch.no_grad(), reduced, exact:
            return [array.float().cpu().numpy() for array in tap(torch.from_numpy(pixels).to(device))]

    return Runtime(run, 8 if device == "cpu" else 32, cores())
