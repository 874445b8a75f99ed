import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from torch_geometric.nn import GCNConv

from synsight.core.device import choose_device
from synsight.ml.align import gcn
from synsight.ml.align.ranks import hits, ranks
from synsight.papers.dbp15k.gcn_stock import stock_gcn_align

NODES = 30


def random_triples(nodes, count):
    return np.random.default_rng(0).integers([nodes, 3, nodes], size=(count, 3))


@pytest.fixture
def triples():
    """With a repeated edge, a loop and nodes that have no edge."""
    return np.vstack([random_triples(NODES - 3, 150), [[1, 7, 2], [1, 7, 2], [4, 7, 4]]])


def slow_weights(triples):
    """[sender, receiver]"""
    weights = np.zeros((NODES, NODES))
    for head, relation, tail in triples:
        same = triples[triples[:, 1] == relation]
        if head != tail:
            weights[head, tail] += max(len(set(same[:, 2])) / len(same), 0.3)
            weights[tail, head] += max(len(set(same[:, 0])) / len(same), 0.3)
    return weights


def slow_adjacency(triples):
    weights = slow_weights(triples).T + np.eye(NODES)
    degree = weights.sum(1)
    return torch.tensor(weights / np.sqrt(np.outer(degree, degree)), dtype=torch.float32)


def test_layer_and_its_gradient_follow_the_formula(triples):
    layer, matrix = gcn.Linear.of(gcn.adjacency(NODES, triples)), slow_adjacency(triples)
    x = torch.randn(NODES, 8, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(layer.forward(x.to(choose_device())).cpu(), matrix @ x)
    torch.testing.assert_close(layer.backward(x.to(choose_device())).cpu(), matrix.T @ x)


def test_layer_and_its_gradient_match_stock_gcnconv(triples):
    layer = gcn.Linear.of(gcn.adjacency(NODES, triples))
    weights = torch.tensor(slow_weights(triples), dtype=torch.float32).to_sparse()
    stock = GCNConv(8, 8, bias=False)
    stock.lin = torch.nn.Identity()
    x, upstream = torch.randn(2, NODES, 8, generator=torch.Generator().manual_seed(0))
    expected = stock(x.requires_grad_(), weights.indices(), weights.values())
    expected.backward(upstream)
    torch.testing.assert_close(layer.forward(x.to(choose_device())).cpu(), expected)
    torch.testing.assert_close(layer.backward(upstream.to(choose_device())).cpu(), x.grad)


@pytest.mark.parametrize(("edges", "seeds"), [(153, 4), (12, 1)], ids=["whole graph", "part of it"])
def test_a_step_is_what_autograd_makes_of_the_loss(triples, edges, seeds, monkeypatch):
    monkeypatch.setattr(gcn, "CHUNK", 7)
    triples = triples[:edges]
    pairs = gcn.draw_pairs(NODES, np.arange(2 * seeds).reshape(-1, 2), np.random.default_rng(0))
    table = torch.randn(NODES, 200, generator=torch.Generator().manual_seed(0), requires_grad=True)
    dense = slow_adjacency(triples)
    out = dense @ (dense @ torch.nn.functional.normalize(table)).relu()
    distance = (out[pairs[..., 0]] - out[pairs[..., 1]]).abs().sum(-1)
    (3 + distance[:, :1] - distance[:, 1:]).relu().mean().backward()

    draw = gcn.Draw.of(gcn.adjacency(NODES, triples), pairs)
    stepped = table.detach().clone().to(choose_device())
    part = stepped[draw.rows]
    assert gcn.descend(part, draw)
    stepped[draw.rows] = part
    assert table.grad.abs().max() > 1e-4
    torch.testing.assert_close(stepped.cpu(), table - 20 * table.grad)


def test_the_table_starts_from_a_normal_cut_at_two_deviations():
    table = gcn.first_table(400, 200, np.random.default_rng(0)) * 20
    assert 1.99 < table.abs().max() <= 2
    assert table.std().item() == pytest.approx(0.88, abs=0.01)


def test_a_graph_is_aligned_with_its_copy():
    half = random_triples(300, 900)
    pairs = np.arange(600).reshape(2, 300).T
    out = gcn.gcn_align(600, np.vstack([half, half + np.array([300, 3, 300])]), pairs[:150], epochs=100)
    scores = -cdist(out[pairs[150:, 0]], out[pairs[150:, 1]], "cityblock")
    assert hits(ranks(scores, np.arange(150))) > 0.9


def test_the_seed_decides_the_result(triples):
    first, again, other = (
        gcn.gcn_align(NODES, triples, np.array([[0, 1]]), epochs=12, seed=seed) for seed in (0, 0, 1)
    )
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


@pytest.mark.parametrize("seeds", [0, 2])
@pytest.mark.parametrize("edges", [0, 3])
def test_missing_edges_or_seeds_give_no_nan(edges, seeds):
    out = gcn.gcn_align(NODES, random_triples(5, edges), np.arange(2 * seeds).reshape(-1, 2), epochs=5)
    assert (out.shape, out.dtype) == ((NODES, 200), np.float32)
    assert np.isfinite(out).all()


def test_training_gives_what_stock_gcnconv_gives(triples):
    seeds = np.arange(8).reshape(4, 2)
    fast, stock, untrained = (
        align(NODES, triples, seeds, epochs=epochs)
        for align, epochs in [(gcn.gcn_align, 13), (stock_gcn_align, 13), (gcn.gcn_align, 0)]
    )
    assert np.abs(fast - stock).mean() < 0.01 * np.abs(fast - untrained).mean()
