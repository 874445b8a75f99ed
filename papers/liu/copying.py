"""How much of Liu et al.'s Hit@1 comes from the network, and how much from the edges that they copy.

An edge between two outputs' concepts is copied into the network's graph, for held-out outputs too. Where
there are many, each graph holds a copy of the other, and they can be aligned with no help from the features.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from ...ml.align.knowledge import links, present
from ...ml.align.paper import neighbours
from ...ml.align.recipes import PaperSettings, Task, paper_recipe

SHARE = 0.1  # of the edges, as for the published figure


def controls(task: Task, epochs: int, seeds: range) -> dict[str, Any]:
    """The paper's measure on each split: as it is, with a useless network, and with nothing copied."""
    settings, found = PaperSettings(share=SHARE, epochs=epochs), {}
    for seed in seeds:
        shuffled = replace(task, strengths=np.random.default_rng(seed).permutation(task.strengths))
        for name, each, copy in (
            ("as in the paper", task, True),
            ("outputs' features shuffled", shuffled, True),
            ("nothing copied", task, False),
        ):
            found.setdefault(name, []).append(
                paper_recipe(each, settings, seed, copy=copy)[1]["hit1_nearest"]
            )
    return found


def with_siblings_joined(task: Task) -> Task:
    """With an IsA edge between any two outputs' concepts that share a neighbour."""
    knowledge = task.knowledge
    around = present(neighbours(knowledge, task.anchors, "IsA"))
    first, second = sparse.triu(around @ around.T, 1).nonzero()
    joined = links(task.anchors[first], task.anchors[second], knowledge.size)
    return replace(task, knowledge=replace(knowledge, is_a=present(knowledge.is_a + joined)))
