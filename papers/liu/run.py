"""Liu et al. 2021, "Wider Vision: Enriching Convolutional Neural Networks via Alignment to External
Knowledge Bases"."""

from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ...core.progress import progress, say
from ...errors import SynsightError
from ...graph.records.wiring import load_wiring
from ...graph.workspace import Workspace
from ...knowledge.taxonomy import read_knowledge
from ...ml.align.default import KernelAligner
from ...ml.align.paper import MATCHINGS, RELATIONS, PaperSettings
from ...tasks.features.align import task_of
from ..resume import Steps
from . import experiments, figures
from .copying import controls, with_siblings_joined
from .data import COCO, load_data
from .experiments import Study

NETWORK = "vgg16.tv_in1k"
SEEDS = 5
PICTURES = 4  # features whose deconvolution is shown beside a section
EPOCHS = 200  # a tenth of GCN-Align's own, as there are over 160 runs
KNOWLEDGE = {"ConceptNet": False, "WordNet and ConceptNet": True}
PUBLISHED = 0.43  # IsA, TOTAL and a tenth of the edges: the one figure that the paper's text gives
SECTIONS = {  # the space, and the concept at the middle, as in the paper
    "figure-5-isa": ("IsA", "television.n.02"),
    "figure-6-hasa": ("HasA", "book.n.02"),
    "figure-5-default": ("default", "television.n.02"),
}
MEASURES = {
    "hit1_copied": "nearest of the held out, edges copied",
    "hit1_nearest": "nearest of the held out",
    "hit1_all": "nearest of all outputs",
    "hit1": "one-to-one among the held out",
}


def reproduce(
    space: Workspace,
    data: Path,
    out: Path,
    *,
    seed: int = 0,
    epochs: int = EPOCHS,
    layer: str = "flatten",
    network: str = NETWORK,
) -> dict[str, Any]:
    """Figures 3 to 6, and the tables that the paper does not have. The model stays in the graph as `liu`."""
    found = load_data(space, Path(data), out := Path(out), network, layer)
    (concepts, graph), wiring = read_knowledge(space), load_wiring(space, found.model)
    outputs, task = task_of(space, found.model, concepts, graph, wiring, [COCO])
    study = Study(space, found.model, concepts, wiring, outputs, task, seed, epochs)
    edges = sum(matrix.nnz for matrix in concepts.knowledge.relations.values())
    sentence = f"{found.sentence} ({edges:,} edges). Each run of GCN-Align has {epochs:,} epochs."
    if epochs < PaperSettings.epochs:
        sentence += f" For its full training, give --epochs {PaperSettings.epochs}."
    say(sentence)
    if len(study.coco.concepts) < 2:
        raise SynsightError(f"{data} has too few COCO images; get more with `synsight fetch coco`.")
    known = [len(concepts.ids), edges, concepts.knowledge.is_a.nnz, float(wiring.strengths.sum())]
    inputs = {"data": found.digest, "run": found.model.run, "graph": known, "seed": seed, "epochs": epochs}
    inputs["default"] = KernelAligner.__name__  # Steps that another default aligner finished are run again.
    steps = Steps(out, inputs)

    seeds = range(seed, seed + SEEDS)
    splits = [steps.run(f"split {each}", partial(study.split, each)) for each in progress("Splits", seeds)]
    measured = steps.run("names", partial(experiments.names_and_unseen, study))
    copying = {
        name: steps.run(f"controls, {name}", partial(controls, each, epochs, seeds))
        for name, each in (("one hop", task), ("siblings joined", with_siblings_joined(task)))
    }
    sweeps = {}
    for key in progress("Figure 3", list(product(KNOWLEDGE, RELATIONS, MATCHINGS))):
        settings = PaperSettings(*key[1:], wordnet=KNOWLEDGE[key[0]], epochs=epochs)
        sweeps[key] = steps.run(" ".join(key), partial(experiments.sweep, study, settings))

    default = float(np.mean([each["default"]["hit1_nearest"] for each in splits]))
    drawn = {"figure-3-edges": figures.sweeps(sweeps, PUBLISHED, default), **_space_figures(study, steps)}
    for name, figure in drawn.items():
        figure.savefig(out / f"{name}.png", dpi=130)

    unseen = measured["unseen"]
    return {
        "data": sentence,
        "tables": {
            f"Hit@1, mean and deviation over {SEEDS} splits": _hit_table(splits),
            "The paper's Hit@1 on a tenth of the edges, with controls": _control_table(copying),
            "Figure 3: the paper's Hit@1 by share of edges": _sweep_table(sweeps),
            "Names: mean AUC on images that did not choose them": measured["names"],
            f"Mean AUC over {len(unseen['concepts'])} COCO categories with no output": unseen["methods"],
            "Figure 4: Hit@k-NN over those categories": unseen["hit_at_k"],
        },
        "figures": [str(out / f"{name}.png") for name in drawn],
    }


def _space_figures(study: Study, steps: Steps) -> dict[str, Figure]:
    """Figures 4 to 6, by the names of their files."""
    charts = steps.run("charts", partial(experiments.hit_charts, study))
    drawn = {"figure-4-hit-at-k": figures.hit_charts(**charts)}
    for name, (place, centre) in SECTIONS.items():
        part = steps.run(name, partial(experiments.section, study, place, centre))
        features = [node["number"] for node in part["nodes"] if node["kind"] == "Feature"]
        drawn[name] = figures.section(
            place, pictures=experiments.pictures(study, features[:PICTURES]), **part
        )
    return drawn


def _hit_table(splits: list[dict[str, Any]]) -> list[dict[str, Any]]:
    rows = []
    for rate, measure in MEASURES.items():
        row = {"measure": measure, "published": PUBLISHED if rate == "hit1_copied" else None}
        for recipe, title in (("paper", "paper's recipe"), ("default", "default")):
            values = [each[recipe][rate] for each in splits if rate in each[recipe]]
            row[title] = float(np.mean(values)) if values else None
            row[f"{recipe} deviation"] = float(np.std(values, ddof=1)) if values else None
        rows.append(row)
    return rows


def _control_table(copying: dict[str, dict[str, list[float]]]) -> list[dict[str, Any]]:
    return [
        {
            "graph": graph,
            "control": name,
            "hit1": float(np.mean(rates)),
            "deviation": float(np.std(rates, ddof=1)),
        }
        for graph, found in copying.items()
        for name, rates in found.items()
    ]


def _sweep_table(sweeps: dict[tuple[str, str, str], dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        {"knowledge": knowledge, "relation": relation, "edges": found["edges"], "matching": matching}
        | {f"{share:.0%}": hit for share, hit in zip(found["shares"], found["hit1"], strict=True)}
        for (knowledge, relation, matching), found in sweeps.items()
    ]
