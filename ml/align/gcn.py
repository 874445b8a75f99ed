"""GCN-Align (Wang et al. 2018), as its authors' code has it: the paper's text alone does not learn.

The network has no layer weights. It is a table of embeddings, scaled to unit length, then propagated twice
with a ReLU between. The gradient is written out, because autograd's temporaries cost more than the products,
and each step touches only the rows and pairs that the loss depends on. `gcn_stock` is the plain version.
"""

from dataclasses import dataclass
from typing import cast

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch_geometric import EdgeIndex
from torch_geometric.nn import MessagePassing
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from ...core.device import choose_device, gpu_memory
from ...core.progress import progress

MARGIN = 3.0
NEGATIVES = 5  # for each side of a seed
REDRAW = 10  # epochs between draws of negatives
RATE = 20.0
LEAST_WEIGHT = 0.3
CHUNK = 1024  # pairs whose differences fit the processor's cache


class Propagation(MessagePassing):
    """Each node takes the weighted sum of its neighbours: `GCNConv` without a weight matrix."""

    SUPPORTS_FUSED_EDGE_INDEX = True  # pyright: ignore[reportGeneralTypeIssues]

    def forward(self, x: Tensor, edge_index: EdgeIndex, weight: Tensor) -> Tensor:
        return self.propagate(edge_index, x=x, weight=weight)

    def message_and_aggregate(self, edge_index: EdgeIndex, x: Tensor, weight: Tensor) -> Tensor:  # pyright: ignore[reportIncompatibleMethodOverride]
        # This is the CSR product, and on a CPU several times as fast as torch.sparse's own.
        (starts, sources), _ = edge_index.get_csc()
        return torch.nn.functional.embedding_bag(
            sources, x, starts, mode="sum", per_sample_weights=weight, include_last_offset=True
        )


_propagate = Propagation()


@dataclass(frozen=True)
class Linear:
    """A sparse matrix and its transpose, each sorted once for `Propagation`."""

    edges: tuple[EdgeIndex, Tensor]
    reverse: tuple[EdgeIndex, Tensor]

    @staticmethod
    def of(matrix: sparse.csr_array) -> "Linear":
        return Linear(_edges(matrix), _edges(matrix.T))

    def scaled(self, scale: Tensor) -> "Linear":
        """With each column times `scale` [senders], which saves a pass over the vectors both ways."""
        (index, weight), (reverse, reverse_weight) = self.edges, self.reverse
        return Linear(
            (index, weight * scale.index_select(0, index.as_tensor()[0])),
            (reverse, reverse_weight * scale.index_select(0, reverse.as_tensor()[1])),
        )

    def forward(self, x: Tensor) -> Tensor:
        return _propagate(x, *self.edges)

    def backward(self, gradient: Tensor) -> Tensor:
        return _propagate(gradient, *self.reverse)


@dataclass(frozen=True)
class Draw:
    """One draw of negatives, and the network cut to the nodes that their loss depends on."""

    rows: Tensor  # [R] of the table
    first: Linear  # from those rows
    last: Linear  # to the nodes in `pairs`
    pairs: Tensor  # [S, 1 + 2 * NEGATIVES, 2] as rows of `last`

    @staticmethod
    def of(matrix: sparse.csr_array, pairs: np.ndarray) -> "Draw":
        read, place = np.unique(pairs, return_inverse=True)
        hidden, last = _senders(matrix[read])
        rows, first = _senders(matrix[hidden])
        rows, place = (torch.from_numpy(ids).to(choose_device()) for ids in (rows, place))
        return Draw(rows, Linear.of(first), Linear.of(last), place)


@gpu_memory()
def gcn_align(
    nodes: int, triples: np.ndarray, seeds: np.ndarray, *, epochs: int = 2000, width: int = 200, seed: int = 0
) -> np.ndarray:
    """Embeddings [nodes, width] in which matching nodes are near in L1 distance.

    `triples` [E, 3] holds head, relation and tail, and `seeds` [S, 2] the known matches. Both graphs share
    one id space.
    """
    rng = np.random.default_rng(seed)
    table = first_table(nodes, width, rng)
    matrix = adjacency(nodes, triples)
    for epoch in progress("GCN-Align", range(0, epochs if len(seeds) else 0, REDRAW), unit_scale=REDRAW):
        draw = Draw.of(matrix, draw_pairs(nodes, seeds, rng))
        part = table.index_select(0, draw.rows)
        for _ in range(min(REDRAW, epochs - epoch)):
            if not descend(part, draw):
                break
        table.index_copy_(0, draw.rows, part)
    layer = Linear.of(matrix)
    return layer.forward(layer.scaled(1 / table.norm(dim=1)).forward(table).relu_()).cpu().numpy()


def first_table(nodes: int, width: int, rng: np.random.Generator) -> Tensor:
    """The authors' truncated normal. A shorter row turns faster, so its scale sets the size of a step."""
    generator = torch.Generator().manual_seed(int(rng.integers(2**63)))
    table = torch.nn.init.trunc_normal_(torch.empty(nodes, width), a=-2, b=2, generator=generator)
    return table.div_(nodes**0.5).to(choose_device())


def adjacency(nodes: int, triples: np.ndarray) -> sparse.csr_array:
    """The normalised matrix [receiver, sender]. An edge weighs more the fewer others share its receiver.

    The authors build it so, and their normalising then transposes it, which costs Hit@1 on DBP15K.
    """
    head, relation, tail = np.asarray(triples, dtype=np.int64).reshape(-1, 3).T
    relation = np.unique(relation, return_inverse=True)[1]

    def functionality(end: np.ndarray) -> np.ndarray:
        distinct = np.bincount(np.unique(relation * nodes + end) // nodes)
        return np.maximum(distinct / np.bincount(relation), LEAST_WEIGHT)[relation]

    edges = np.stack([np.r_[head, tail], np.r_[tail, head]])
    weight = np.r_[functionality(tail), functionality(head)].astype(np.float32)
    proper = edges[0] != edges[1]
    index, value = gcn_norm(torch.from_numpy(edges[:, proper]), torch.from_numpy(weight[proper]), nodes)  # pyright: ignore[reportGeneralTypeIssues]
    senders, receivers = np.asarray(index)
    return sparse.csr_array((np.asarray(value), (receivers, senders)), shape=(nodes, nodes))


def draw_pairs(nodes: int, seeds: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """[S, 1 + 2 * NEGATIVES, 2]: each seed, then copies of it with one side replaced by any node."""
    pairs = np.repeat(seeds[:, None].astype(np.int64), 1 + 2 * NEGATIVES, axis=1)
    pairs[:, 1 : 1 + NEGATIVES, 0] = rng.integers(nodes, size=(len(seeds), NEGATIVES))
    pairs[:, 1 + NEGATIVES :, 1] = rng.integers(nodes, size=(len(seeds), NEGATIVES))
    return pairs


def descend(table: Tensor, draw: Draw) -> bool:
    """One step of SGD, in place. False if the loss is zero, so that no further step would move anything."""
    scale = 1 / table.norm(dim=1)
    first = draw.first.scaled(scale)
    hidden = first.forward(table).relu_()
    out = draw.last.forward(hidden)
    pairs, slope = _slopes(out, draw.pairs)
    if not len(pairs):
        return False
    pull = _differences(out, pairs).sign_().mul_(-RATE * slope[:, None])
    step = out.zero_().index_add_(0, pairs[:, 0], pull).index_add_(0, pairs[:, 1], pull.neg_())
    step = draw.last.backward(step)
    step = first.backward(torch.ops.aten.threshold_backward(step, hidden, 0, grad_input=step))  # the ReLU's
    # Scaling to unit length undoes any step along a row, so the gradient has no such part.
    along = torch.einsum("rw,rw->r", step, table) * scale**2
    torch.addcmul(step, table, 1 - along[:, None], out=table)
    return True


def _slopes(out: Tensor, pairs: Tensor) -> tuple[Tensor, Tensor]:
    """The pairs [M, 2] that the loss depends on, which are soon few, and its slope [M] in their distances.

    The loss is the mean of relu(MARGIN + seed's distance - negative's distance).
    """
    pairs = pairs.view(-1, 2)
    distance = torch.cat([_differences(out, some).abs_().sum(1) for some in pairs.split(CHUNK)])
    distance = distance.view(-1, 1 + 2 * NEGATIVES)
    active = (MARGIN + distance[:, :1] > distance[:, 1:]).float()
    slope = torch.cat([active.sum(1, keepdim=True), -active], 1).view(-1) / active.numel()
    moving = slope.nonzero().view(-1)
    return pairs[moving], slope[moving]


def _differences(out: Tensor, pairs: Tensor) -> Tensor:
    signs = out.new_tensor([1, -1]).repeat(len(pairs), 1)
    return torch.nn.functional.embedding_bag(pairs, out, mode="sum", per_sample_weights=signs)


def _senders(matrix: sparse.csr_array) -> tuple[np.ndarray, sparse.csr_array]:
    """The columns that hold an entry, and the matrix of those alone."""
    used = np.flatnonzero(np.bincount(matrix.indices))
    return used, matrix[:, used]


def _edges(matrix: sparse.csr_array | sparse.csc_array) -> tuple[EdgeIndex, Tensor]:
    entries = matrix.tocsr().tocoo()
    index = torch.from_numpy(np.stack([entries.col, entries.row])).to(choose_device(), torch.int64)
    receivers, senders = cast(tuple[int, int], entries.shape)
    edge_index = EdgeIndex(index, sparse_size=(senders, receivers), sort_order="col")  # pyright: ignore[reportCallIssue]
    return edge_index, torch.from_numpy(entries.data).to(choose_device())
