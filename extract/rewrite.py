"""Rewrites of an OpenVINO graph that give the same numbers with less arithmetic."""

from typing import Any

import numpy as np

from .toolkit import import_openvino, instructions

# F(4x4, 3x3) of Lavin and Gray: a 4x4 tile of outputs from 36 products where convolution takes 144.
INPUT = np.array(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ]
)
KERNEL = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
RESULT = np.array([[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]])
# The least channels and the least tiles in a batch, with AVX-512 and without it, where products cost twice as
# much. With fewer channels, moving the tiles costs more than the products that are saved. With fewer tiles,
# reading the weights does, as they become four times as large.
LEAST = {True: (128, 48), False: (64, 16)}
MOST_NARROW_TILES = 1024  # with under 128 channels; more tiles outgrow the processor's caches


def rewrite(graph: Any, winograd: bool) -> None:
    """Change a graph of fixed shapes in place. Winograd's rounding is too coarse for bfloat16."""
    ov = import_openvino()
    least_channels, least_tiles = LEAST[winograd and "avx512" in instructions()]
    for node in graph.get_ordered_ops():
        if node.get_type_name() != "Convolution" or node.get_output_partial_shape(0).is_dynamic:
            continue
        source, kernel = node.input_values()
        settings = node.get_attributes()
        if kernel.get_node().get_type_name() != "Constant" or settings["dilations"] != [1, 1]:
            continue
        weights = kernel.get_node().data  # [K, C, h, w]
        count, _, height, width = source.shape
        padding = {*settings["pads_begin"], *settings["pads_end"]}
        channels, tiles = min(weights.shape[:2]), count * -(-height // 4) * -(-width // 4)
        if weights.shape[2:] == (height, width) and padding == {0} and weights.size > 2**22:
            replacement = _dense(ov.opset13, source, kernel)
        elif (
            winograd
            and (weights.shape[2:], settings["strides"], padding) == ((3, 3), [1, 1], {1})
            and channels >= (least_channels if tiles <= MOST_NARROW_TILES else 128)
            and tiles >= least_tiles
        ):
            replacement = _winograd(ov.opset13, source, weights)
        else:
            continue
        node.output(0).replace(replacement.output(0))


def _dense(op: Any, source: Any, kernel: Any) -> Any:
    """A kernel as large as its input, as in the head of timm's VGG, is a matrix product."""
    flat, matrix = (op.reshape(array, [0, -1], True) for array in (source, kernel))
    return op.unsqueeze(op.matmul(flat, matrix, False, True), [2, 3])


def _winograd(op: Any, source: Any, weights: np.ndarray) -> Any:
    count, channels, height, width = source.shape
    filters, down, across = len(weights), -(-height // 4), -(-width // 4)

    def transform(matrix: np.ndarray, tiles: Any) -> Any:
        both_axes = op.constant(np.kron(matrix, matrix).astype(np.float32))
        return op.matmul(both_axes, op.reshape(tiles, [36, -1], False), False, False)

    # One row for each pixel, and a last row of zeros that all the padding points to.
    rows = op.reshape(op.transpose(source, [0, 2, 3, 1]), [-1, channels], False)
    rows = op.concat([rows, op.constant(np.zeros((1, channels), np.float32))], 0)
    i, j, n, y, x = np.ix_(range(6), range(6), range(count), range(down), range(across))
    y, x = 4 * y + i - 1, 4 * x + j - 1
    inside = (y >= 0) & (y < height) & (x >= 0) & (x < width)
    places = np.where(inside, (n * height + y) * width + x, count * height * width)
    tiles = transform(INPUT, op.gather(rows, places.astype(np.int32).ravel(), 0))

    kernels = np.kron(KERNEL, KERNEL).astype(np.float32) @ weights.transpose(2, 3, 1, 0).reshape(9, -1)
    kernels = op.constant(kernels.reshape(36, channels, filters))
    products = op.matmul(op.reshape(tiles, [36, -1, channels], False), kernels, False, False)

    rows = op.reshape(transform(RESULT, products), [-1, filters], False)
    n, y, x = np.ix_(range(count), range(height), range(width))
    places = (((y % 4 * 4 + x % 4) * count + n) * down + y // 4) * across + x // 4
    return op.transpose(op.gather(rows, places.astype(np.int32), 0), [0, 3, 1, 2])
