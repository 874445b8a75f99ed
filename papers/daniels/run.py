"""Daniels et al. 2020, "A Framework for Explainable Deep Neural Models Using External Knowledge Graphs"."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...core.progress import say
from ...extract import load
from ...graph.workspace import Workspace
from ...ml.bottleneck.concepts import Taxonomy
from ...ml.bottleneck.recipes import PAPER
from ...tasks.scenes.train import MOST_EPOCHS
from ...tasks.scenes.tuning import Tuner
from ..resume import Steps
from . import experiments
from .data import digest, load_data
from .figures import draw_figures
from .tables import tables

_TABLED = (400, 800)  # the thresholds in the paper's tables


def reproduce(
    space: Workspace, data: Path, out: Path, *, seed: int = 0, epochs: int | None = None
) -> dict[str, Any]:
    """Experiments 1 to 6. Five networks are fine-tuned, each for at most `epochs`."""
    found, epochs = load_data(space, Path(data), seed), epochs or MOST_EPOCHS
    say(found.sentence)
    tuner = Tuner(load.backbone(PAPER.backbone or ""), found.training.sources, space.home, seed, epochs)
    quick = replace(tuner, quick=True)  # for the networks whose training is not timed

    def step(name: str, compute: Callable[[], Any], objects: Taxonomy, **settings: Any) -> dict[str, Any]:
        """A step is kept until the data, its own object set or its settings change."""
        hierarchy = digest(np.array(objects.ids), objects.means, objects.above.indices)
        steps = Steps(Path(out), {"data": found.digest, "hierarchy": hierarchy, "seed": seed, **settings})
        return {name: steps.run(name, compute)}

    def recogniser(objects: str, thresholds: tuple[int, ...], tuner: Tuner) -> dict[str, Any]:
        compute = partial(experiments.recogniser, found, tuner, objects, thresholds)
        return step(f"{objects} {thresholds[0]}", compute, found.object_sets[objects], epochs=epochs)

    initial, expanded = found.object_sets["initial"], found.object_sets["expanded"]
    results = {
        **step("annotations", partial(experiments.annotations, found), expanded),
        **step("default", partial(experiments.default, found, space.home, seed), found.annotations.taxonomy),
        **recogniser("expanded", _TABLED, tuner),
        **recogniser("initial", _TABLED, quick),
        **step("end to end", partial(experiments.end_to_end, found, quick), initial, epochs=epochs),
        **recogniser("expanded", experiments.THRESHOLDS, quick),  # these two are for the figures
        **recogniser("initial", experiments.THRESHOLDS, quick),
    }
    return {
        "data": found.sentence,
        "unseen_scenes": ", ".join(found.unseen.table.scenes),
        "tables": tables(results, len(found.test.sources)),
        "figures": [str(path) for path in draw_figures(results, Path(out))],
    }
