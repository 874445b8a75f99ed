from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from synsight.errors import SynsightError
from synsight.ml.align import paper, recipes, ridge
from synsight.ml.align.kernel import concept_kernel
from synsight.ml.align.knowledge import Knowledge, links
from synsight.ml.align.recipes import PaperSettings, Task
from synsight.papers.liu.deconvolution import deconvolve

NONE = np.array([], np.int64)


@pytest.fixture
def task(tree):
    knowledge, leaves, strengths = tree
    return Task(strengths, strengths[:, :0], leaves, NONE, knowledge)


def graphs_of(task, matching, blind=NONE, share=0.5):
    """Each output's degree in both graphs, and the copied edges. Inner concepts are outputs too."""
    anchors = np.arange(15, 15 + len(task.anchors))
    around = paper.neighbours(task.knowledge, anchors, "IsA", inherit=True)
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
    assert sorted(paper.neighbours(task.knowledge, np.array([3]), "IsA").indices) == [1, 7, 8]
    assert sorted(paper.neighbours(task.knowledge, np.array([3]), "IsA", inherit=True).indices) == [0, 1]


def default_hit1(task):
    folds = recipes.default_rates(recipes.default_recipe(task), task.knowledge, 0)
    return np.mean([fold["hit1"] for fold in folds])


def test_both_recipes_find_held_out_outputs(task):
    chance = 1 / 13
    settings = PaperSettings(matching="cnn-to-kg", inherit=True, epochs=200)
    trained = recipes.paper_recipe(task, settings, 0)[1]["hit1"]
    assert default_hit1(task) > max(0.8, trained) and trained > 3 * chance


def test_the_default_is_at_chance_when_outputs_have_the_wrong_concepts(task):
    wrong = replace(task, anchors=np.random.default_rng(0).permutation(task.anchors))
    assert default_hit1(wrong) < 0.2


def test_order_says_nothing_to_the_default(task):
    order = np.random.default_rng(0).permutation(len(task.anchors))
    moved = replace(task, strengths=task.strengths[order], anchors=task.anchors[order])
    first, second = (recipes.default_recipe(each) for each in (task, moved))
    # The root is left out: it is like every output, so its direction is rounding.
    cosines = [each.concept_vectors[1:] @ each.feature_vectors.T for each in (first, second)]
    assert cosines[0] == pytest.approx(cosines[1], abs=1e-3)


def test_leaving_one_out_in_closed_form_is_refitting_without_it(task):
    kernel, values = concept_kernel(task.knowledge, task.anchors, NONE), ridge.unit(task.strengths)
    refitted = ridge.embed_concepts(kernel, values, np.arange(1, len(values)))
    assert ridge.from_others(kernel, values)[0] == pytest.approx(refitted[0], abs=1e-4)


def test_an_empty_subgraph_is_reported(task):
    with pytest.raises(SynsightError, match=r"HasA subgraph .* is empty"):
        recipes.paper_recipe(task, PaperSettings("HasA"), 0)


def test_deconvolution_rectifies_the_signal_and_ignores_the_forward_gate():
    model = nn.Sequential(nn.ReLU(inplace=True), nn.Conv2d(3, 1, 1, bias=False))
    model[1].weight.data = torch.tensor([2.0, -3.0, 5.0]).view(1, 3, 1, 1)
    images = torch.tensor([[1.0, 0.0], [1.0, 0.0], [-1.0, 0.0]]).view(1, 3, 1, 2)
    assert deconvolve(model, "1", images, [(0, 0)]).view(3, 2).tolist() == [[2, 0], [0, 0], [5, 0]]
