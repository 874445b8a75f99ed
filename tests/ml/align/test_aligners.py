from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from synsight.errors import SynsightError
from synsight.ml.align import default, paper, recipes
from synsight.ml.align.aligner import Aligner
from synsight.ml.align.default import KernelAligner
from synsight.ml.align.graph import knowledge_graph, matrices
from synsight.ml.align.knowledge import Knowledge, links
from synsight.ml.align.paper import GCNAlign, PaperSettings
from synsight.ml.align.recipes import Runs, Task
from synsight.ml.align.views import Paths
from synsight.papers.liu.deconvolution import deconvolve

NONE = np.array([], np.int64)


@pytest.fixture
def task(tree):
    knowledge, leaves, strengths = tree
    return Task(
        strengths,
        strengths[:, :0],
        leaves,
        NONE,
        knowledge_graph({"IS_A": knowledge.is_a}, np.ones(255, bool)),
    )


def graphs_of(task, matching, blind=NONE, share=0.5):
    """Each output's degree in both graphs, and the copied edges. Inner concepts are outputs too."""
    anchors = np.arange(15, 15 + len(task.anchors))
    around = paper.neighbours(matrices(task.graph), anchors, "IsA", inherit=True)
    graphs = paper.build_graphs(
        task.strengths, around, anchors, matching=matching, share=share, blind=blind, seed=0
    )
    head, relation, tail = graphs.triples.T
    degrees = np.bincount(head[(relation == 0) | (head >= graphs.outputs)], minlength=graphs.nodes)
    copied = graphs.triples[(relation == 1) & (head < graphs.outputs)][:, [0, 2]]
    assert (
        task.strengths[head[relation == 0], graphs.features[tail[relation == 0] - graphs.outputs]] > 0
    ).all()
    return degrees[: graphs.outputs], degrees[graphs.node_of(anchors)], copied, around


def test_total_matches_only_the_sum(task):
    network, known, _, around = graphs_of(task, "total")
    assert network.sum() == known.sum() == round(around.nnz / 2)
    assert (network != known).any()


def test_the_other_matchings_match_each_output(task):
    network, known, _, around = graphs_of(task, "cnn-to-kg")
    assert (network == known).all()
    network, known, _, around = graphs_of(task, "kg-to-cnn")
    assert (known == np.minimum(network, (around > 0).sum(1))).all()


@pytest.mark.parametrize("matching", ["total", "cnn-to-kg"])
def test_tied_edges_do_not_exceed_the_count(task, matching):
    network, known, _, _ = graphs_of(replace(task, strengths=np.sign(task.strengths)), matching)
    assert network.sum() == known.sum()


def test_a_blind_output_gets_nothing_from_its_concept(task):
    blind = np.array([0, 1, 120, 127])
    assert np.isin(graphs_of(task, "cnn-to-kg", share=1)[2], blind).any()
    network, known, copied, _ = graphs_of(task, "cnn-to-kg", blind, share=1)
    assert len(set(network[blind])) == 1 < len(set(known[blind]))
    assert len(copied) and not np.isin(copied, blind).any()


def test_conceptnet_reaches_a_synset_through_its_lemma():
    """0 and 1 are synsets, spelt by the terms 2 and 3; the term 4 has no synset."""
    none = links([], [], 5)
    words, means = links([0, 1], [2, 3], 5), links([2, 3], [0, 1], 5)
    knowledge = Knowledge(none, none, words, means, {"IS_A": links([2, 4], [3, 2], 5, [3, 1])})
    assert paper.neighbours(knowledge, np.array([0]), "IsA").toarray().tolist() == [[0, 3, 0, 0, 1]]


def test_the_paper_takes_one_hop_either_way(task):
    assert sorted(paper.neighbours(matrices(task.graph), np.array([3]), "IsA").indices) == [1, 7, 8]
    assert sorted(paper.neighbours(matrices(task.graph), np.array([3]), "IsA", inherit=True).indices) == [
        0,
        1,
    ]


def default_hit1(task):
    return np.mean([fold["hit1"] for fold in Runs(KernelAligner(), task).rates(0, 4)])


def test_both_recipes_find_held_out_outputs(task):
    chance = 1 / 13
    settings = PaperSettings(matching="cnn-to-kg", inherit=True, epochs=200)
    trained = Runs(GCNAlign(settings), task).rates(0)[0]["hit1"]
    assert default_hit1(task) > max(0.8, trained) and trained > 3 * chance


def test_the_default_is_at_chance_when_outputs_have_the_wrong_concepts(task):
    wrong = replace(task, anchors=np.random.default_rng(0).permutation(task.anchors))
    assert default_hit1(wrong) < 0.2


def test_order_says_nothing_to_the_default(task):
    order = np.random.default_rng(0).permutation(len(task.anchors))
    moved = replace(task, strengths=task.strengths[order], anchors=task.anchors[order])
    first, second = (Runs(KernelAligner(), each).embedding(0)[0] for each in (task, moved))
    # The root is left out: it is like every output, so its direction is rounding.
    cosines = [each.concept_vectors[1:] @ each.feature_vectors.T for each in (first, second)]
    assert cosines[0] == pytest.approx(cosines[1], abs=1e-2)


@pytest.mark.parametrize(
    "aligner", [KernelAligner(), GCNAlign(PaperSettings("IsA", "cnn-to-kg", 0.5, epochs=10))]
)
def test_held_out_pairs_reach_no_aligner(task, aligner, monkeypatch):
    """Giving the held-out outputs one another's concepts changes no vector."""
    held, anchors, measured = recipes.held_out(len(task.anchors), 0)[0], task.anchors.copy(), []
    anchors[held] = np.roll(anchors[held], 1)
    monkeypatch.setattr(Runs, "_rates", lambda _, vectors, *__: measured.append(torch.cat(vectors)))
    for each in (task, replace(task, anchors=anchors)):
        Runs(aligner, each).rates(0, 1)
    assert torch.equal(*measured)


def test_the_default_learns_which_relation_tells_of_the_network():
    """Each output is the sum of two things' vectors. Its concept is joined to those, and to two at random."""
    rng, heads = np.random.default_rng(0), np.repeat(np.arange(80), 2)
    true, random = rng.integers(80, 100, (2, 160))
    edges = {"LOOKS_LIKE": links(heads, true, 100), "RHYMES_WITH": links(heads, random, 100)}
    strengths = (edges["LOOKS_LIKE"][:80] @ rng.normal(size=(100, 40))).astype(np.float32)
    task = Task(strengths, strengths[:, :0], np.arange(80), NONE, knowledge_graph(edges, np.ones(100, bool)))
    weights = Runs(KernelAligner(), task).embedding(0)[1]["weights"]
    assert weights["LOOKS_LIKE"] > 3 * weights["RHYMES_WITH"]


def test_messages_fade_along_a_path_and_a_cycle_ends():
    edges = {"IS_A": links([0, 1, 2], [1, 2, 0], 4)}
    graph = knowledge_graph(
        edges, np.ones(4, bool), {0: ("", "red dogs"), 1: ("", "a small dog"), 3: ("", "red")}
    )
    views = {name: heard.to_dense()[0].tolist() for name, heard in Paths(graph).views(torch.tensor([0]))}
    assert views["ancestors"] == [1, 1, 1, 0]
    assert views["parts"] == pytest.approx([1, 0.7, 0.49, 0])
    assert views["parents' definitions"] == pytest.approx([1, 1.4, 0.4])  # red, dog and small


def test_a_rival_is_placed_as_if_it_were_no_seed(task):
    runs = Runs(KernelAligner(), task)
    aligner, data, every = runs.aligner, runs.data, np.arange(len(task.anchors))
    with torch.no_grad():
        data.seeds = task.pairs(every)
        rivals = aligner.rivals(data).concepts
        data.seeds = task.pairs(every[1:])
        refitted = aligner(data).concepts
    own = np.searchsorted(data.concepts.numpy(), task.anchors[0])
    assert rivals[own].numpy() == pytest.approx(refitted[own].numpy(), abs=1e-4)


def test_many_outputs_and_concepts_are_done_in_parts_with_the_same_result(task, monkeypatch):
    whole = Runs(KernelAligner(), task).embedding(0)[0]
    monkeypatch.setattr(default, "MOST_KEPT", 10)
    monkeypatch.setattr(default, "ROWS", 100)
    parts = Runs(KernelAligner(), task).embedding(0)[0]
    assert parts.concept_vectors[1:] == pytest.approx(whole.concept_vectors[1:], abs=1e-2)


class Ancestry(Aligner):
    """A concept is the sum of its ancestors' vectors, which are learnt."""

    def __init__(self):
        super().__init__()
        self.nodes, self.epochs = nn.Parameter(torch.zeros(255, 96).normal_(std=0.01)), 40

    def forward(self, data):
        above = torch.from_numpy(matrices(data).ancestors(data.concepts.numpy()).toarray())
        return data.strengths, torch.eye(96), above @ self.nodes


def test_a_users_module_is_trained_on_the_seeds_and_left_as_it_was(task):
    torch.manual_seed(0)
    before = (module := Ancestry()).nodes.clone()
    assert recipes.align(module, task, 0)[1]["hit1"] > 0.5  # chance is 1 in 13
    assert torch.equal(module.nodes, before)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda found: found[2], "must return three matrices"),
        (lambda found: (*found[:2], found[2][1:]), "must return three matrices"),
        (lambda found: (*found[:2], found[2] / 0), "NaN or infinity"),
    ],
)
def test_a_module_that_returns_something_else_is_refused(task, spoil, message):
    class Spoilt(Ancestry):
        def forward(self, data):
            return spoil(super().forward(data))

    with pytest.raises(SynsightError, match=message):
        recipes.align(Spoilt(), task, 0)


def test_an_empty_subgraph_is_reported(task):
    with pytest.raises(SynsightError, match=r"HasA subgraph .* is empty"):
        recipes.align(GCNAlign(PaperSettings("HasA")), task, 0)


def test_deconvolution_rectifies_the_signal_and_ignores_the_forward_gate():
    model = nn.Sequential(nn.ReLU(inplace=True), nn.Conv2d(3, 1, 1, bias=False))
    model[1].weight.data = torch.tensor([2.0, -3.0, 5.0]).view(1, 3, 1, 1)
    images = torch.tensor([[1.0, 0.0], [1.0, 0.0], [-1.0, 0.0]]).view(1, 3, 1, 2)
    assert deconvolve(model, "1", images, [(0, 0)]).view(3, 2).tolist() == [[2, 0], [0, 0], [5, 0]]
