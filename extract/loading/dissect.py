"""Finding the features, the head and the last map in a graph, and rewiring it to give what a Tap gives."""

from collections import deque
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from ...core.progress import some
from ...errors import SynsightError
from ..layers import POOLED
from ..network import Activation, Layer, Network
from ..outputs import choose_task
from ..tap import as_map, example, normalise
from ..toolkit import import_openvino
from .foreign import Graph, compiled
from .request import Request

RESHAPES = {"Reshape", "Squeeze", "Unsqueeze", "Convert", "Identity"}
AFFINE = RESHAPES | {"Add", "Subtract", "Multiply", "Divide", "BatchNormInference"}
WEIGHTED = {"MatMul", "Convolution"}
TAILS: dict[tuple[str, ...], Activation] = {
    (): "",
    ("Softmax",): "softmax",
    ("LogSoftmax",): "log_softmax",
    ("Log", "Softmax"): "log_softmax",
    ("Sigmoid",): "sigmoid",
}


@dataclass(frozen=True)
class _Head:
    """A last linear layer. Ports are OpenVINO's."""

    place: int  # among the graph's outputs
    activation: Activation
    logits: Any  # an output port
    entry: Any  # the input port at which the layer reads the features


def dissect(graph: Graph, network: Network, request: Request) -> tuple[Network, Any, dict[str, np.ndarray]]:
    """The described network, a graph from pixels to features, logits and a map, and the head's arrays."""
    if set(request.layers) - {POOLED}:
        raise SynsightError(f"A model in {graph.kind} form has only the layer {POOLED}; leave out --layer.")
    ov, settings = import_openvino(), network.preprocessing
    from openvino.passes import ConstantFolding, Manager

    op, passes = ov.opset13, Manager()
    passes.register_pass(ConstantFolding())
    passes.run_passes(graph.model)
    head = _choose(graph, request.output)
    source = head.entry.get_source_output()
    width, count = (int(np.prod(list(port.shape))) for port in (source, head.logits))
    task = choose_task(head.activation, count, request.task)

    features, logits = (op.reshape(op.convert(port, "f32"), [1, -1], False) for port in (source, head.logits))
    if task == "binary":
        logits = op.concat([op.negative(logits), logits], 1)
    cells = _last_map(op, source, width, settings.shape)
    shown = op.reshape(features, [1, width, 1, 1], False) if cells is None else op.convert(cells, "f32")
    layer = Layer(POOLED, width, "" if cells is None else "map", "head", (shown.shape[2], shown.shape[3]))
    network = replace(
        network, layers=(layer,), outputs=logits.shape[1], task=task, activation=head.activation
    )

    pixels = op.parameter([1, *settings.shape, settings.channels], ov.Type.u8)
    mean, std = (255 * np.array(values, np.float32) for values in (settings.mean, settings.std))
    images = op.divide(op.subtract(op.convert(pixels, "f32"), mean), std)
    images = images if graph.channels_last else op.transpose(images, [0, 3, 1, 2])
    old = graph.model.get_parameters()[0].output(0)
    for reader in old.get_target_inputs():
        reader.replace_source_output(op.convert(images, old.element_type).output(0))
    tapped = ov.Model([features, logits, shown], [pixels]).clone()

    arrays = _linear_map(ov, head, logits, width)
    _check(graph, tapped, network, head, arrays)
    return network, tapped, arrays


def _choose(graph: Graph, wanted: str | int | None) -> _Head:
    ports = graph.model.outputs
    names = [min(port.names, default=str(place)) for place, port in enumerate(ports)]
    places = [at for at, port in enumerate(ports) if wanted is None or str(wanted) in {str(at), *port.names}]
    if not places:
        raise SynsightError(f"The {graph.kind} model has no output {wanted!r}; choose from {some(names)}.")
    heads = sorted(filter(None, (_head(at, ports[at]) for at in places)), key=lambda head: head.activation)
    # Of logits and their probabilities, the probabilities are kept, since they tell the task.
    heads = list({head.entry.get_node().get_name(): head for head in heads}.values())
    if not heads:
        raise SynsightError(
            f"The {graph.kind} model does not end in a linear layer and at most a softmax or sigmoid;"
            " give the checkpoint or the module that it was made from."
        )
    if len(heads) > 1 and len(heads := [h for h in heads if names[h.place] == "logits"] or heads) > 1:
        choices = some(names[head.place] for head in heads)
        raise SynsightError(
            f"The {graph.kind} model has several heads; choose one of {choices} with --output."
        )
    return heads[0]


def _head(place: int, output: Any) -> _Head | None:
    """Walk back from an output, through its tail and what only scales or shifts it, to a layer's weights."""
    port = logits = output.get_node().input_value(0)
    tail: list[str] = []
    is_scaled = False
    while len(entries := _varying(port.get_node())) == 1 and port.partial_shape.is_static:
        kind, source = port.get_node().get_type_name(), entries[0].get_source_output()
        if kind in WEIGHTED:
            is_vector = all(sum(side > 1 for side in end.shape) <= 1 for end in (source, port))
            return _Head(place, TAILS[*tail], logits, entries[0]) if is_vector and (*tail,) in TAILS else None
        if kind in AFFINE:
            is_scaled |= kind not in RESHAPES
        elif is_scaled:
            return None
        else:
            tail.append(kind)
            logits = source
        port = source
    return None


def _varying(node: Any) -> list[Any]:
    """The input ports of a node that depend on the image."""
    return [
        port for port in node.inputs() if port.get_source_output().get_node().get_type_name() != "Constant"
    ]


def _last_map(op: Any, features: Any, width: int, image: tuple[int, int]) -> Any:
    """[1, width, rows, columns]: the map or tokens that the features are directly pooled from, if any."""
    queue, seen = deque([features]), set()
    while queue:
        port = queue.popleft()
        shape = list(port.shape) if port.partial_shape.is_static else []
        if np.prod(shape) > width:
            if len(shape) == 4 and width in (shape[1], shape[3]):
                return port if shape[1] == width else op.transpose(port, [0, 3, 1, 2])
            if len(shape) == 3 and shape[::2] == [1, width]:
                rows, columns = as_map(torch.empty(shape), image).shape[2:]
                patches = op.gather(port, np.arange(shape[1] - rows * columns, shape[1]), 1)
                return op.reshape(op.transpose(patches, [0, 2, 1]), [1, width, rows, columns], False)
        node = port.get_node()
        if node.get_type_name() not in WEIGHTED and node.get_name() not in seen:
            seen.add(node.get_name())
            queue += [entry.get_source_output() for entry in _varying(node)]
    return None


def _linear_map(ov: Any, head: _Head, logits: Any, width: int) -> dict[str, np.ndarray]:
    """Cut the head loose, and read its weight and bias from its answers to zero and to each unit vector."""
    source = head.entry.get_source_output()
    features = ov.opset13.parameter(source.shape, ov.Type.f32)
    head.entry.replace_source_output(ov.opset13.convert(features, source.element_type).output(0))
    run, shape = compiled(ov.Model([logits], [features])), list(source.shape)
    bias = run(np.zeros(shape, np.float32))[0][0]
    units = (np.eye(1, width, at, dtype=np.float32).reshape(shape) for at in range(width))
    return {"weight": np.stack([run(unit)[0][0] - bias for unit in units], 1), "bias": bias}


def _check(graph: Graph, tapped: Any, network: Network, head: _Head, arrays: dict[str, np.ndarray]) -> None:
    """Refuse unless both the logits and the features, through the head, give the untouched model's answer."""
    pixels = example(network.preprocessing, 1)
    images = normalise(pixels, network.preprocessing)
    images = images.permute(0, 2, 3, 1) if graph.channels_last else images
    own = graph.answers(images.contiguous().numpy())[head.place].astype(np.float32).ravel()
    if not np.isfinite(own).all():
        raise SynsightError("The model gives logits that are not numbers; check its weights for NaN.")
    features, logits, _ = compiled(tapped)(pixels.numpy())
    for values in (logits, features @ arrays["weight"].T + arrays["bias"]):
        found = torch.tensor(values[0, -len(own) :])
        if head.activation:
            found = found.sigmoid() if head.activation == "sigmoid" else getattr(found, head.activation)(0)
        if not np.allclose(found.numpy(), own, atol=2e-3 * max(1, np.abs(own).max())):
            raise SynsightError(
                f"Synsight cannot repeat the answers of this {graph.kind} model;"
                " give the checkpoint or the module that it was made from."
            )
