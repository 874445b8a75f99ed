"""Setting features inside a network, and running the rest of it. Nothing here is cached."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import SynsightError
from .images import ImageFile
from .load import model_file, module
from .network import Layer, Network
from .records import Batch, Job, compute, to_batch
from .runtime import Runtime, graph_name
from .toolkit import import_openvino

# For some layers, a gain and a shift [2, width]: the layer's output x becomes x + gain * x + shift.
Changes = Mapping[Layer, np.ndarray]
Run = Callable[[np.ndarray, Changes], list[np.ndarray]]  # one image's pixels to the arrays of a Tap
LAYOUTS = ("Result", "Transpose", "Reshape", "Squeeze", "Unsqueeze", "Slice", "StridedSlice", "Convert")


def intervene(
    network: Network, home: Path, batch: Batch, files: Sequence[ImageFile], edits: Mapping[int, float]
) -> Batch:
    """The batch as it is when the feature in each column of `edits` has its value. Rows index `files`.

    A feature's channel is scaled, which keeps its pattern in the image. A channel that is all zero, or in
    a layer with negative values, is shifted instead, unless the value is 0.
    """
    job, start, wanted = Job(network, home, "float32", True, "cpu"), 0, {}
    for layer in network.layers:
        own = {column: value for column, value in edits.items() if start <= column < start + layer.width}
        wanted |= {layer: (start, own)} if own else {}
        start += layer.width
    last = wanted.pop(network.layers[-1], (0, {}))[1] if job.head else {}
    if vector := next((layer for layer in wanted if layer.pooling == "head"), None):
        raise SynsightError(
            f"The features of {vector.name} can be set only where it is the last layer; ingest it alone."
        )
    run = _in_torch(job) if network.architecture else _in_graph(job, list(wanted))

    def edited(pixels: np.ndarray) -> list[np.ndarray]:
        changes: dict[Layer, np.ndarray] = {}
        arrays = run(pixels, changes)
        for layer, (offset, values) in wanted.items():  # in order, as each edit moves the later layers
            cells = arrays[2 + network.modules.index(layer.module)][0].reshape(layer.width, -1)
            before, columns, targets = arrays[0][0], list(values), np.array(list(values.values()))
            places = np.array(columns) - offset
            changes[layer] = _change(layer, places, before[columns], targets, cells)
            arrays = run(pixels, changes)
            scale = max(np.abs(targets).max(), np.abs(before).max())
            if not np.allclose(arrays[0][0, columns], targets, atol=1e-3 * scale):
                raise _cannot_set(layer)
        if last and job.head:
            columns, targets = list(last), list(last.values())
            arrays[1] = arrays[1] + (targets - arrays[0][:, columns]) @ job.head.weight[:, columns].T
            arrays[0][:, columns] = targets
        return arrays

    rows, records = [(row, files[row].sha256) for row in batch.rows.tolist()], {}
    for row, key in rows:
        computed = compute(job, Runtime(edited, 1, 1), [files[row]])
        if computed.faults:
            raise SynsightError(f"Cannot read {files[row].path} again: {computed.faults[key]}. Check it.")
        records |= computed.records
    return to_batch(job, rows, records) or batch


def _change(
    layer: Layer, places: np.ndarray, features: np.ndarray, targets: np.ndarray, cells: np.ndarray
) -> np.ndarray:
    scaled = (targets == 0) | ((cells.min() >= 0) & (features > 1e-12) & (targets > 0))
    change = np.zeros((2, layer.width), np.float32)
    change[0, places] = np.where(scaled, targets / np.maximum(features, 1e-12) - 1, 0)
    change[1, places] = np.where(scaled, 0, targets - features)
    return change


def _laid_out(change: np.ndarray, layer: Layer, shape: Sequence[int]) -> np.ndarray:
    """A gain and a shift, each in a shape that broadcasts to that of the layer's output."""
    cells = change.reshape(2, 1, -1, *(layer.grid if layer.pooling == "flatten" else (1, 1)))
    channels = cells.shape[2]
    if len(shape) == 2:
        return cells.reshape(2, 1, -1)
    if len(shape) == 3:
        tokens = cells.reshape(2, 1, channels, -1).swapaxes(2, 3)
        extra = shape[1] - tokens.shape[2] if layer.pooling == "flatten" else 0
        return np.pad(tokens, ((0, 0), (0, 0), (extra, 0), (0, 0)))
    return cells if tuple(shape[1:]) == (channels, *layer.grid) else cells.transpose(0, 1, 3, 4, 2)


def _in_torch(job: Job) -> Run:
    import torch

    from .gradients import Explainer
    from .tap import Tap, first, hooked

    model = module(job.network, job.home)
    tap, uses = (Explainer if job.gradients else Tap)(model, job.network), Counter()

    def edit(changes: Changes, calls: Counter, name: str, _: Any, inputs: tuple, output: Any) -> Any:
        calls[name] += 1
        if calls[name] != uses[name]:  # a module that runs several times is read at its last use
            return output
        values = first(output)
        for layer in (layer for layer in changes if layer.module == name):
            gain, shift = torch.tensor(_laid_out(changes[layer], layer, values.shape))
            values = values + gain * values + shift
        return values if isinstance(output, torch.Tensor) else (values, *output[1:])

    def run(pixels: np.ndarray, changes: Changes) -> list[np.ndarray]:
        nonlocal uses
        calls = Counter()
        with torch.no_grad(), hooked(model, set(job.network.modules) - {""}, partial(edit, changes, calls)):
            arrays = [array.numpy().copy() for array in tap(torch.tensor(pixels))]
        uses = calls
        return arrays

    return run


def _in_graph(job: Job, layers: Sequence[Layer]) -> Run:
    """A kept graph has no hooks, so each layer's gain and shift become two more inputs."""
    ov, network, shapes = import_openvino(), job.network, {}
    core, op = ov.Core(), ov.opset13
    graph = core.read_model(model_file(network, job.home, graph_name(job.gradients)))
    graph.reshape([1, *network.preprocessing.shape, network.preprocessing.channels])
    for layer in layers:
        tensor = _tapped(graph, layer, 2 + network.modules.index(layer.module))
        shapes[layer], readers = list(tensor.shape), tensor.get_target_inputs()
        shape = _laid_out(np.zeros((2, layer.width)), layer, shapes[layer]).shape[1:]
        if any(own not in (1, whole) for own, whole in zip(shape, shapes[layer], strict=True)):
            raise _cannot_set(layer)
        gain, shift = (op.parameter(shape, np.float32) for _ in range(2))
        changed = op.add(op.add(tensor, op.multiply(tensor, gain)), shift)
        for reader in readers:
            reader.replace_source_output(changed.output(0))
        graph.add_parameters([gain, shift])
    compiled = core.compile_model(graph, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})

    def run(pixels: np.ndarray, changes: Changes) -> list[np.ndarray]:
        inputs = [pixels]
        for layer, shape in shapes.items():
            change = changes.get(layer, np.zeros((2, layer.width), np.float32))
            inputs.extend(np.ascontiguousarray(_laid_out(change, layer, shape)))
        return list(compiled(inputs).to_tuple())

    return run


def _tapped(graph: Any, layer: Layer, result: int) -> Any:
    """The tensor on the way to the logits of which a map among the graph's results is a rearrangement."""
    feeding, waiting = set(), [graph.get_results()[1]]
    while waiting:
        node = waiting.pop()
        if node.get_name() not in feeding and node.get_type_name() != "ShapeOf":
            feeding.add(node.get_name())
            waiting.extend(value.get_node() for value in node.input_values())
    node = graph.get_results()[result]
    while node.get_type_name() in LAYOUTS:
        tensor = node.input_value(0)
        node = tensor.get_node()
        if node.get_name() in feeding and tensor.partial_shape.is_static and 2 <= len(tensor.shape) <= 4:
            return tensor
    raise _cannot_set(layer)


def _cannot_set(layer: Layer) -> SynsightError:
    return SynsightError(
        f"The features of {layer.name} cannot be set, because the rest of the network does not read that"
        " layer as one tensor; ingest the model with another --layer."
    )
