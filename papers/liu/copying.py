"""How much of Liu et al.'s Hit@1 comes from the network, and how much from the edges that they copy.

An edge between two outputs' concepts is copied into the network's graph, for held-out outputs too. Where
there are many, each graph holds a copy of the other, and they can be aligned with no help from the features.
"""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from scipy import sparse

from ...ml.align.graph import matrices
from ...ml.align.knowledge import present
from ...ml.align.paper import GCNAlign, PaperSettings, neighbours
from ...ml.align.recipes import Runs, Task

SHARE = 0.1  # of the edges, as for the published figure


def controls(task: Task, epochs: int, seeds: range) -> dict[str, Any]:
    """The paper's measure on each split: as it is, with a useless network, and with nothing copied."""
    aligner, found = GCNAlign(PaperSettings(share=SHARE, epochs=epochs)), {}
    runs = Runs(aligner, task)
    for seed in seeds:
        shuffled = replace(task, strengths=np.random.default_rng(seed).permutation(task.strengths))
        for name, rate in (
            ("as in the paper", runs.embedding(seed)[1]["hit1_copied"]),
            ("outputs' features shuffled", Runs(aligner, shuffled).embedding(seed)[1]["hit1_copied"]),
            ("nothing copied", runs.rates(seed)[0]["hit1_nearest"]),
        ):
            found.setdefault(name, []).append(rate)
    return found


def with_siblings_joined(task: Task) -> Task:
    """With an IsA edge between any two outputs' concepts that share a neighbour."""
    graph = copy(task.graph)
    around = present(neighbours(matrices(graph), task.anchors, "IsA"))
    joined = torch.from_numpy(task.anchors[np.stack(sparse.triu(around @ around.T, 1).nonzero())])
    count = joined.shape[1]
    graph.edge_index = torch.cat([graph["edge_index"], joined], 1)
    graph.edge_type = torch.cat([graph.edge_type, torch.full((count,), graph.types.index("IS_A"))])
    graph.edge_weight = torch.cat([graph["edge_weight"], torch.ones(count)])
    return replace(task, graph=graph)
