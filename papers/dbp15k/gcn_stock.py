"""GCN-Align from stock `GCNConv` and autograd: what `gcn_align` is checked and timed against."""

import numpy as np
import torch
from torch_geometric.nn import GCNConv

from ...core.device import choose_device, gpu_memory
from ...ml.align.gcn import MARGIN, RATE, REDRAW, adjacency, draw_pairs, first_table


@gpu_memory()
def stock_gcn_align(
    nodes: int, triples: np.ndarray, seeds: np.ndarray, *, epochs: int, width: int = 200, seed: int = 0
) -> np.ndarray:
    """The same embeddings as `gcn_align`. The layer is spared its weight matrix and its normalisation."""
    rng = np.random.default_rng(seed)
    table = first_table(nodes, width, rng).requires_grad_()
    matrix = adjacency(nodes, triples).tocoo()
    index = torch.from_numpy(np.stack([matrix.col, matrix.row])).to(choose_device(), torch.int64)
    weight = torch.from_numpy(matrix.data).to(choose_device())
    layer = GCNConv(width, width, normalize=False, bias=False)
    layer.add_module("lin", torch.nn.Identity())
    optimiser = torch.optim.SGD([table], lr=RATE)

    def embed() -> torch.Tensor:
        return layer(layer(torch.nn.functional.normalize(table), index, weight).relu(), index, weight)

    for epoch in range(0, epochs, REDRAW):
        pairs = torch.from_numpy(draw_pairs(nodes, seeds, rng)).to(choose_device())
        for _ in range(min(REDRAW, epochs - epoch)):
            out = embed()
            distance = (out[pairs[..., 0]] - out[pairs[..., 1]]).abs().sum(-1)
            optimiser.zero_grad()
            (MARGIN + distance[:, :1] - distance[:, 1:]).relu().mean().backward()
            optimiser.step()
    return embed().detach().cpu().numpy()
