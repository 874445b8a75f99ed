"""One pass of a model over images, from which the views of its accuracy, examples and map are drawn."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ...graph.records.datasets import dataset_root
from ...graph.records.models import Model
from ...graph.schema import dataset_key, prediction_key
from ...graph.workspace import Workspace
from ...ml.overview import Overview
from ...report.chart import Chart
from ...results.views import Tile
from ..accuracy import Accuracy, accuracy
from ..predictor import load_predictor
from ..survey import Survey, survey

EXAMPLES = 12
MOST_POINTS = 20_000  # on the explorer's map
_KEPT = 8  # studies in memory

_studies: dict[Any, "Study"] = {}
_making = threading.Lock()


@dataclass(frozen=True)
class Study:
    model: Model
    found: Survey
    measured: Accuracy
    overview: Overview
    examples: list[int]  # rows of `found.images`
    charts: dict[str, Chart | None] = field(default_factory=dict)  # each laid out when it is first shown

    def tile(self, row: int) -> Tile:
        image, scores, outputs = self.found.images[row], self.found.scores, self.model.outputs
        silent = scores.task == "multilabel" and scores.confidences[row] <= 0.5
        label = ", ".join(outputs[at].name for at in scores.true_outputs(row))
        return Tile(
            key=image.key,
            name=image.file.name,
            answer="no label" if silent else outputs[scores.winners[row]].name,
            confidence=None if silent else float(scores.confidences[row]),
            label=(label or "none") if scores.known[row] else image.label,
            wrong=bool(scores.wrong[row]),
        )

    @cached_property
    def rows(self) -> dict[str, int]:
        """The row of each image, by its key."""
        return {image.key: row for row, image in enumerate(self.found.images)}


def make_study(space: Workspace, model: Model, found: Survey, points: int) -> Study:
    """Fills in the survey's scores. At most `points` images are kept for a map."""
    sources, predictor = [image.source for image in found.images], load_predictor(space, model)
    overview = Overview(len(model.features), np.random.default_rng(0).permutation(len(sources))[:points])
    for verdicts in predictor.predict(sources):
        found.scores.add(verdicts.rows, verdicts.logits)
        overview.add(verdicts.rows, verdicts.activations, verdicts.contributions[:, 0])
    measured = accuracy(space, model, found)
    preferred = np.isin(np.arange(len(sources)), measured.rows) if len(measured.rows) else ~measured.learnt
    examples = _examples(found, preferred)
    for verdicts in predictor.predict([sources[row] for row in examples]):
        overview.keep(np.array(examples)[verdicts.rows], verdicts.activations)
    return Study(model, found, measured, overview, examples)


def stored_study(
    space: Workspace, model: Model, dataset: str | None, waits: Callable[[], bool]
) -> Study | None:
    """Of the images of a data set that have a stored prediction. It is kept until those change.

    None if it has yet to be made, and `waits` says not to.
    """
    stamp = None
    if dataset:
        dataset_root(space, dataset)
        key = dataset_key(dataset)
        stamp = space.store.columns("views/stamp", dataset=key, scope=prediction_key(model.name, key))
    about = repr(
        (space.home, space.uri, model.name, model.run, model.aligned_embedding, model.outputs, stamp)
    )
    if (study := _studies.get(about)) or not waits():
        return study
    with _making:
        if about not in _studies:
            partly = not stamp or stamp["predictions"] < stamp["images"]
            study = make_study(space, model, survey(space, model, dataset, explained=partly), MOST_POINTS)
            if stamp and partly:
                study.measured.notes.append(
                    f"The model has explained {stamp['predictions']:,} of this data set's "
                    f"{stamp['images']:,} images, and only those count here."
                )
            _studies[about] = study
            if len(_studies) > _KEPT:
                del _studies[next(iter(_studies))]
        return _studies[about]


def _examples(found: Survey, preferred: np.ndarray) -> list[int]:
    """A sample of the answers, then the most confident errors: of many classes, and `preferred` first."""
    scores = found.scores
    order, wrong = np.random.default_rng(0).permutation(np.flatnonzero(scores.winners >= 0)), scores.wrong
    order = order[np.lexsort((np.where(wrong, -scores.confidences, 0)[order], ~preferred[order]))]

    def varied(rows: np.ndarray, count: int) -> list[int]:
        first = np.sort(np.unique(scores.winners[rows], return_index=True)[1])
        return list(dict.fromkeys([*rows[first].tolist(), *rows[:count].tolist()]))[:count]

    errors = varied(order[wrong[order]], EXAMPLES // 2)
    return varied(order[~wrong[order]], EXAMPLES - len(errors)) + errors
