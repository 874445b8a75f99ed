"""Daniels et al. 2020, "A Framework for Explainable Deep Neural Models Using External Knowledge Graphs"."""

from functools import partial
from pathlib import Path
from typing import Any

from ...console import say
from ...extract import load
from ...ml.scenes.recipes import PAPER
from ...report.daniels import draw_figures
from ..scenes.train import MOST_EPOCHS
from ..scenes.tuning import Tuner
from ..workspace import Workspace
from . import daniels_experiments as experiments
from .daniels_data import load_data
from .daniels_tables import tables
from .resume import Steps

_OBJECT_SETS = ("expanded", "initial")


def reproduce(
    space: Workspace, data: Path, out: Path, *, seed: int = 0, epochs: int | None = None
) -> dict[str, Any]:
    """Experiments 1 to 6. Five networks are fine-tuned, each for at most `epochs`."""
    found, epochs = load_data(space, Path(data), seed), epochs or MOST_EPOCHS
    say(found.sentence)
    steps = Steps(Path(out), {"data": found.digest, "seed": seed})
    tuning = Steps(Path(out), steps.settings | {"epochs": epochs})
    tuner = Tuner(load.backbone(PAPER.backbone or ""), found.training.sources, space.home, seed, epochs)

    def recognisers(thresholds: tuple[int, ...]) -> dict[str, Any]:
        names = {objects: f"{objects} {thresholds[0]}" for objects in _OBJECT_SETS}
        run = partial(experiments.recogniser, found, tuner, thresholds=thresholds)
        return {name: tuning.run(name, partial(run, objects)) for objects, name in names.items()}

    results = {
        "annotations": steps.run("annotations", partial(experiments.annotations, found)),
        "default": steps.run("default", partial(experiments.default, found, space.home, seed)),
        "end to end": tuning.run("end to end", partial(experiments.end_to_end, found, tuner)),
        **recognisers((400, 800)),  # for the tables
        **recognisers(experiments.THRESHOLDS),  # for the figures
    }
    return {
        "data": found.sentence,
        "unseen_scenes": ", ".join(found.unseen.study.scenes),
        "tables": tables(results, len(found.test.sources)),
        "figures": [str(path) for path in draw_figures(results, Path(out))],
    }
